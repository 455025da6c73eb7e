//! How floats are encoded, and which numbers share a register.

use ptx_ast::Type::{self, *};

/// The type of each number in a packed value, and how many there are. Each has an equal share of the bits.
pub(crate) fn lanes(ty: Type) -> Option<(Type, u32)> {
    Some(match ty {
        Tf32 | E4m3 | E5m2 => (ty, 1),
        U16x2 => (U16, 2),
        S16x2 => (S16, 2),
        F16x2 => (F16, 2),
        Bf16x2 => (Bf16, 2),
        F32x2 => (F32, 2),
        E4m3x2 => (E4m3, 2),
        E5m2x2 => (E5m2, 2),
        E2m1x2 => (E2m1, 2),
        E2m3x2 => (E2m3, 2),
        E3m2x2 => (E3m2, 2),
        U8x4 => (U8, 4),
        S8x4 => (S8, 4),
        E4m3x4 => (E4m3, 4),
        E5m2x4 => (E5m2, 4),
        E2m1x4 => (E2m1, 4),
        E2m3x4 => (E2m3, 4),
        E3m2x4 => (E3m2, 4),
        _ => return None,
    })
}

/// A binary floating-point format that is shorter than `f64`.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The zeros below the fraction.
    padding: u32,
    top: Top,
}

/// What the highest exponent stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    InfinityAndNan,
    /// Numbers, but for the very last code.
    OneNan,
    Numbers,
}

impl Format {
    pub fn of(ty: Type) -> Option<Self> {
        let (exponent_bits, fraction_bits, top) = match ty {
            F32 => (8, 23, Top::InfinityAndNan),
            Tf32 => (8, 10, Top::InfinityAndNan),
            Bf16 => (8, 7, Top::InfinityAndNan),
            F16 => (5, 10, Top::InfinityAndNan),
            E5m2 => (5, 2, Top::InfinityAndNan),
            E4m3 => (4, 3, Top::OneNan),
            E3m2 => (3, 2, Top::Numbers),
            E2m3 => (2, 3, Top::Numbers),
            E2m1 => (2, 1, Top::Numbers),
            _ => return None,
        };
        Some(Self { exponent_bits, fraction_bits, padding: ty.bits() - 1 - exponent_bits - fraction_bits, top })
    }

    /// The bits of the nearest float, and whether it is equal. Ties go to even.
    ///
    /// Gives `None` if the value would overflow or underflow to zero, or if the format has no code for it.
    pub fn encode(self, value: f64) -> Option<(u32, bool)> {
        let sign = u32::from(value.is_sign_negative()) << (self.exponent_bits + self.fraction_bits);
        let (code, is_exact) = match self.top {
            _ if value.is_finite() => self.magnitude(value.abs())?,
            Top::InfinityAndNan => (self.end() | u32::from(value.is_nan()) << (self.fraction_bits - 1), true),
            Top::OneNan if value.is_nan() => (self.end(), true),
            _ => return None,
        };
        Some(((sign | code) << self.padding, is_exact))
    }

    /// The code after that of the largest number.
    fn end(self) -> u32 {
        let all = 1 << (self.exponent_bits + self.fraction_bits);
        match self.top {
            Top::InfinityAndNan => all - (1 << self.fraction_bits),
            Top::OneNan => all - 1,
            Top::Numbers => all,
        }
    }

    fn magnitude(self, value: f64) -> Option<(u32, bool)> {
        const BIAS: i32 = f64::MAX_EXP - 1;
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        let lowest = 2 - (1 << (self.exponent_bits - 1));
        let exponent = ((value.to_bits() >> FRACTION_BITS) as i32 - BIAS).max(lowest);
        let steps = value / f64::from_bits(((exponent - self.fraction_bits as i32 + BIAS) as u64) << FRACTION_BITS);
        // The leading one of a normal number, and any carry from rounding, add to the exponent field.
        let code = (((exponent - lowest) as u64) << self.fraction_bits) + steps.round_ties_even() as u64;
        (code < self.end().into() && (code != 0 || value == 0.0)).then_some((code as u32, steps.fract() == 0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(ty: Type) -> impl Fn(f64) -> Option<u32> {
        move |value| Format::of(ty).unwrap().encode(value).map(|(bits, _)| bits)
    }

    #[test]
    fn narrowing_to_single_agrees_with_rust() {
        // Each `f32`'s neighbourhood: itself, the tie with the next, and both sides of the tie.
        for bits in (0..f32::INFINITY.to_bits()).step_by(104_729).chain([1, 0x7F_FFFF, f32::MAX.to_bits()]) {
            let low = f64::from(f32::from_bits(bits));
            let tie = low.midpoint(f64::from(f32::from_bits(bits + 1)).min(2f64.powi(128)));
            for value in [low, -low, tie, tie.next_down(), tie.next_up()] {
                let single = value as f32;
                let fits = single.is_finite() && (single != 0.0 || value == 0.0);
                let expected = fits.then_some((single.to_bits(), f64::from(single) == value));
                assert_eq!(Format::of(F32).unwrap().encode(value), expected, "{value:e}");
            }
        }
    }

    #[test]
    fn halves_are_rounded_once() {
        let half = bits(F16);
        assert_eq!([1.0, -2.0, 0.1, 65519.0].map(&half), [0x3C00, 0xC000, 0x2E66, 0x7BFF].map(Some));
        assert_eq!([-0.0, 2f64.powi(-24), f64::INFINITY, f64::NAN].map(&half), [0x8000, 1, 0x7C00, 0x7E00].map(Some));
        assert_eq!([65520.0, 2f64.powi(-25)].map(&half), [None, None]);
        // Through `f32` this would become a tie and round down.
        assert_eq!(half(1.0 + 2f64.powi(-11) + 2f64.powi(-40)), Some(0x3C01));
        assert_eq!(bits(Bf16)(std::f64::consts::PI), Some(0x4049));
    }

    #[test]
    fn the_smallest_formats_end_where_they_should() {
        assert_eq!([448.0, f64::NAN, 480.0, f64::INFINITY].map(bits(E4m3)), [Some(0x7E), Some(0x7F), None, None]);
        assert_eq!([57344.0, f64::INFINITY, 61440.0].map(bits(E5m2)), [Some(0x7B), Some(0x7C), None]);
        assert_eq!([28.0, -0.0625, 30.0, f64::NAN].map(bits(E3m2)), [Some(0x1F), Some(0x21), None, None]);
        assert_eq!([7.5, 0.125, 7.75].map(bits(E2m3)), [Some(0x1F), Some(1), None]);
        assert_eq!([0.5, 1.0, -6.0, 7.0].map(bits(E2m1)), [Some(1), Some(2), Some(0xF), None]);
        assert_eq!(bits(Tf32)(1.0 + 3.0 / 2048.0), Some(0x3F80_4000));
    }
}
