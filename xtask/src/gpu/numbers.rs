//! The values of each type on the CPU, as their bits. The arithmetic shares no code with the builder.

use ptx::ast::Operand;
use ptx::ast::Type::{self, *};
use ptx::ast::tables::TypeKind;
use ptx::emit::{FunctionBuilder, Reg, Value};
use ptx::instructions::Mov;

/// The type of each number in a value, which is its own unless it is packed.
pub fn lane(ty: Type) -> Type {
    match ty {
        F16x2 => F16,
        Bf16x2 => Bf16,
        F32x2 => F32,
        U16x2 => U16,
        S16x2 => S16,
        S8x4 => S8,
        E4m3x2 | E4m3x4 => E4m3,
        E5m2x2 => E5m2,
        _ => ty,
    }
}

pub fn lanes(ty: Type, bits: u128) -> impl Iterator<Item = u128> {
    (0..ty.bits()).step_by(lane(ty).bits() as usize).map(move |shift| cut(lane(ty), bits >> shift))
}

pub fn from_lanes(lane: Type, lanes: impl IntoIterator<Item = u128>) -> u128 {
    lanes.into_iter().zip((0..).step_by(lane.bits() as usize)).fold(0, |all, (bits, shift)| all | bits << shift)
}

pub fn is_float(ty: Type) -> bool {
    ty.kind() == TypeKind::Float
}

/// The low bits that a type has room for.
pub fn cut(ty: Type, bits: u128) -> u128 {
    bits & u128::MAX >> (128 - ty.bits())
}

/// The value of an integer, a predicate or untyped bits.
pub fn integer(ty: Type, bits: u128) -> i128 {
    let unused = 128 - ty.bits();
    if ty.kind() == TypeKind::Signed { (bits << unused) as i128 >> unused } else { cut(ty, bits) as i128 }
}

/// The lowest and highest value of an integer type.
pub fn range(ty: Type) -> (i128, i128) {
    let top = 1 << (ty.bits() - 1);
    if ty.kind() == TypeKind::Signed { (-top, top - 1) } else { (0, 2 * top - 1) }
}

/// A binary floating-point format.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The zeros below the fraction.
    padding: u32,
}

impl Format {
    fn of(ty: Type) -> Self {
        let (exponent_bits, fraction_bits) = match ty {
            E4m3 => (4, 3),
            E5m2 => (5, 2),
            F16 => (5, 10),
            Bf16 => (8, 7),
            Tf32 => (8, 10),
            F32 => (8, 23),
            _ => (11, 52),
        };
        Self { exponent_bits, fraction_bits, padding: ty.bits() - 1 - exponent_bits - fraction_bits }
    }

    /// The code after that of the largest number. `e4m3` has NaN there, and no infinity.
    fn end(self) -> u64 {
        let infinity = ((1 << self.exponent_bits) - 1) << self.fraction_bits;
        if self.exponent_bits == 4 { infinity | 7 } else { infinity }
    }

    /// The number that a code without its sign would be if the format had no infinity.
    fn magnitude(self, code: u64) -> f64 {
        let (exponent, one) = ((code >> self.fraction_bits) as i32, 1 << self.fraction_bits);
        let digits = code % one + if exponent == 0 { 0 } else { one };
        let bias = (1 << (self.exponent_bits - 1)) - 1;
        digits as f64 * 2f64.powi(exponent.max(1) - bias - self.fraction_bits as i32)
    }
}

pub fn float(ty: Type, bits: u128) -> f64 {
    if ty == F64 {
        return f64::from_bits(bits as u64);
    }
    let (format, sign) = (Format::of(ty), 1 << (ty.bits() - 1));
    let code = (bits as u64 % sign) >> format.padding;
    let magnitude = match code.cmp(&format.end()) {
        std::cmp::Ordering::Less => format.magnitude(code),
        std::cmp::Ordering::Equal if ty != E4m3 => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits as u64 & sign == 0 { magnitude } else { -magnitude }
}

/// The nearest float, with ties to even. The formats of 8 bits stop at their largest number.
pub fn rounded(ty: Type, value: f64) -> u128 {
    if ty == F64 {
        return value.to_bits().into();
    }
    let (format, sign) = (Format::of(ty), 1 << (ty.bits() - 1));
    if value.is_nan() {
        return (sign - 1) >> format.padding << format.padding;
    }
    let (mut below, mut above) = (0, format.end());
    while above - below > 1 {
        let middle = below.midpoint(above);
        *if format.magnitude(middle) <= value.abs() { &mut below } else { &mut above } = middle;
    }
    let tie = format.magnitude(below).midpoint(format.magnitude(above));
    let code = if value.abs() < tie || value.abs() == tie && below % 2 == 0 { below } else { above };
    let code = if ty.bits() == 8 { code.min(format.end() - 1) } else { code };
    u128::from(code) << format.padding | if value.is_sign_negative() { sign } else { 0 }
}

/// [`rounded`] for a number that is `near` plus a `rest` too small for an `f64` to hold.
pub fn rounded_once(ty: Type, near: f64, rest: f64) -> u128 {
    // With its last bit set, an inexact `f64` can be no tie of a shorter format.
    let is_settled = ty == F64 || rest == 0.0 || !near.is_finite() || near.to_bits() % 2 == 1;
    let odd = if rest > 0.0 { near.next_up() } else { near.next_down() };
    rounded(ty, if is_settled { near } else { odd })
}

/// Whether two values are the same, where any NaN is as good as another.
pub fn are_same(ty: Type, a: u128, b: u128) -> bool {
    let has_nan = matches!(lane(ty), E4m3 | E5m2 | F16 | Bf16 | Tf32 | F32 | F64);
    let is_nan = |bits| has_nan && float(lane(ty), bits).is_nan();
    lanes(ty, a).zip(lanes(ty, b)).all(|(a, b)| a == b || is_nan(a) && is_nan(b))
}

/// Whether a float is within the loosest bounds that the manual gives an approximation, and one step of its type.
pub fn are_near(ty: Type, found: u128, expected: u128) -> bool {
    let is_near = |(a, b): (u128, u128)| {
        let (found, expected) = (float(lane(ty), a), float(lane(ty), b));
        let bound = expected.abs() * 2f64.powi(if lane(ty) == Bf16 { -7 } else { -9 }) + 2f64.powf(-14.7);
        are_same(lane(ty), a, b) || expected.is_finite() && (found - expected).abs() <= bound
    };
    lanes(ty, found).zip(lanes(ty, expected)).all(is_near)
}

/// The values of a type at which operations tend to go wrong.
pub fn edges(ty: Type) -> Vec<u128> {
    let top = 1u128 << (ty.bits() - 1);
    let mut edges = if lane(ty) != ty {
        let (each, count) = (edges(lane(ty)), lanes(ty, 0).count());
        let packed = |start| from_lanes(lane(ty), each.iter().cycle().skip(start).step_by(3).take(count).copied());
        (0..each.len()).map(packed).collect()
    } else if is_float(ty) {
        let format = Format::of(ty);
        let numbers = [0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let code = |number| rounded(ty, number) >> format.padding;
        // The least subnormal, the least normal number, the one before a half, the one after 1, and the largest.
        let codes = [1, 1 << format.fraction_bits, code(0.5) - 1, code(1.0) + 1, u128::from(format.end()) - 1];
        numbers.map(|number| rounded(ty, number)).into_iter().chain(codes.map(|code| code << format.padding)).collect()
    } else {
        let width = u128::from(ty.bits());
        vec![0, 1, 3, width - 1, width, u128::MAX / 3, top - 1, top, top + 1, u128::MAX - 6, u128::MAX]
    };
    edges.iter_mut().for_each(|bits| *bits = cut(ty, *bits));
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// A value as a constant, if Rust numbers stand for it.
pub fn constant(ty: Type, bits: u128) -> Option<Value> {
    match ty {
        Pred => Some((bits != 0).into()),
        F16 | Bf16 | F32 | F64 => Some(float(ty, bits).into()),
        _ if is_float(ty) || lane(ty) != ty => {
            let number = |bits| {
                if is_float(ty) { Value::from(float(lane(ty), bits)) } else { (integer(lane(ty), bits) as i64).into() }
            };
            Some(Value::packed(ty, lanes(ty, bits).map(number).collect::<Vec<_>>()))
        }
        _ => {
            let number = integer(ty, bits);
            i64::try_from(number).map(Value::from).or(u64::try_from(number).map(Value::from)).ok()
        }
    }
}

/// Bits that differ from byte to byte and from seed to seed. They are no NaN, which would stand for any other.
pub fn pattern(ty: Type, seed: usize) -> u128 {
    let bytes = std::array::from_fn(|index| ((seed * 37 + index * 11) % 0x5F + 1) as u8 | (seed % 2 * 0x80) as u8);
    if ty == Pred { (seed % 3 % 2) as u128 } else { cut(ty, u128::from_le_bytes(bytes)) }
}

/// A register with any bits.
pub fn with_bits(k: FunctionBuilder, ty: Type, bits: u128) -> Reg {
    match Type::untyped(ty.bits()) {
        None => k.var(Pred, bits != 0),
        Some(B128) => {
            let whole = k.reg(ty);
            k.emit(Mov::new(B128, whole, Operand::vector([bits as u64, (bits >> 64) as u64])));
            whole
        }
        Some(untyped) => k.bitcast(ty, Value::typed(untyped, bits as u64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singles_are_read_and_rounded_as_rust_does() {
        for bits in (0..f32::INFINITY.to_bits()).step_by(1_000_003).chain([1, f32::MAX.to_bits()]) {
            let low = f64::from(f32::from_bits(bits));
            assert_eq!(float(F32, bits.into()), low);
            let tie = low.midpoint(f64::from(f32::from_bits(bits + 1)).min(2f64.powi(128)));
            for value in [low, -tie, tie.next_down(), tie.next_up()] {
                assert_eq!(rounded(F32, value), (value as f32).to_bits().into(), "{value:e}");
            }
        }
    }

    #[test]
    fn the_short_formats_have_their_known_values() {
        assert_eq!([1.0, 65519.0, 65520.0, 0.1].map(|it| rounded(F16, it)), [0x3C00, 0x7BFF, 0x7C00, 0x2E66]);
        assert_eq!([1.0, 448.0, f64::INFINITY].map(|it| rounded(E4m3, it)), [0x38, 0x7E, 0x7E]);
        assert_eq!([1.0, -1e9].map(|it| rounded(E5m2, it)), [0x3C, 0xFB]);
        let ties = [1.0, 3.0].map(|steps| rounded(Tf32, 1.0 + steps / 2048.0));
        assert_eq!(ties, [0x3F80_0000, 0x3F80_4000]);
        assert_eq!([0.0, 1e-30].map(|rest| rounded_once(Bf16, 1.0 + 1.0 / 256.0, rest)), [0x3F80, 0x3F81]);
    }
}
