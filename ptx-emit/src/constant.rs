//! Writes a Rust number as a literal of a PTX type, or refuses. ptxas would cut or reinterpret it without a word.

use std::fmt;

use ptx_ast::tables::Literals;
use ptx_ast::{Integer, Operand, Type};
use ptx_check::codes;

use crate::error::{Fault, Result};
use crate::types::Kind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Unsigned(u64),
    Signed(i64),
    Single(f32),
    Double(f64),
    Bool(bool),
    /// The bits of a 16-bit float, which has no literals.
    Half(u16),
}

impl Number {
    #[inline]
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Unsigned(value) => Some(value.into()),
            Self::Signed(value) => Some(value.into()),
            _ => None,
        }
    }

    /// The upper 64 bits of an integer as a `.b128`, which no literal holds.
    pub fn upper_half(self) -> i64 {
        if let Self::Signed(value) = self { value >> 63 } else { 0 }
    }

    /// The kind of its literal.
    pub fn literal(self) -> Literals {
        match self {
            Self::Single(_) => Literals::SINGLE,
            Self::Double(_) => Literals::DOUBLE,
            _ => Literals::INT,
        }
    }

    /// Its variant and its bits.
    #[inline(always)]
    pub fn to_parts(self) -> (u8, u64) {
        match self {
            Self::Unsigned(value) => (0, value),
            Self::Signed(value) => (1, value as u64),
            Self::Single(value) => (2, value.to_bits().into()),
            Self::Double(value) => (3, value.to_bits()),
            Self::Bool(value) => (4, value.into()),
            Self::Half(bits) => (5, bits.into()),
        }
    }

    #[inline(always)]
    pub fn from_parts(variant: u8, bits: u64) -> Self {
        match variant {
            0 => Self::Unsigned(bits),
            1 => Self::Signed(bits as i64),
            2 => Self::Single(f32::from_bits(bits as u32)),
            3 => Self::Double(f64::from_bits(bits)),
            4 => Self::Bool(bits != 0),
            _ => Self::Half(bits as u16),
        }
    }

    /// The literal for it, as it is.
    #[inline]
    pub fn operand(self) -> Operand {
        match self {
            Self::Unsigned(value) => Operand::Int(value.into()),
            Self::Signed(value) => Operand::Int(value.into()),
            Self::Single(value) => Operand::Float(value.into()),
            Self::Double(value) => Operand::Float(value.into()),
            Self::Bool(value) => Operand::Int(value.into()),
            Self::Half(bits) => Operand::Int(Integer::hex(bits.into())),
        }
    }

    /// The number whose literal means this one as a `ty`.
    #[inline]
    pub fn fit(self, ty: Type) -> Result<Self> {
        match (Kind::of(ty), self) {
            (Kind::Pred, Self::Bool(_)) => Ok(self),
            (kind, Self::Unsigned(value)) if kind.takes_integers() => self.check_range(value.into(), kind, ty),
            (kind, Self::Signed(value)) if kind.takes_integers() => self.check_range(value.into(), kind, ty),
            (_, Self::Single(_)) if ty == Type::F32 => Ok(self),
            (Kind::Float, Self::Single(value)) => self.fit_float(value.into(), ty),
            (Kind::Float, Self::Double(value)) => self.fit_float(value, ty),
            (Kind::Float, Self::Unsigned(value)) => self.fit_float(value as f64, ty),
            (Kind::Float, Self::Signed(value)) => self.fit_float(value as f64, ty),
            _ => Err(self.wrong_kind(ty)),
        }
    }

    /// [`Number::fit`] for an instruction of the user's, where an integer or a float also fits if its bits do.
    pub fn fit_bits(self, ty: Type) -> Result<Self> {
        match (self.as_integer(), self, ty) {
            (Some(value), ..) if Kind::of(ty).takes_integers() => self.check_range(value, Kind::Bits, ty),
            (_, Self::Single(_), Type::B32) | (_, Self::Double(_), Type::B64) => Ok(self),
            _ => self.fit(ty),
        }
    }

    #[inline]
    fn check_range(self, value: i128, kind: Kind, ty: Type) -> Result<Self> {
        let count = 1i128 << ty.bits().min(64);
        let (low, end) = match kind {
            Kind::Signed => (-count / 2, count / 2),
            Kind::Bits => (-count / 2, count),
            _ => (0, count),
        };
        if (low..end).contains(&value) {
            return Ok(self);
        }
        Err(self.does_not_fit(ty).help(format!("`{ty}` holds {low} to {}", end - 1)))
    }

    /// A float is rounded to the nearest, as a Rust literal is. An integer must be exact.
    fn fit_float(self, value: f64, ty: Type) -> Result<Self> {
        let narrowed = |exponent, fraction| narrow(value, exponent, fraction).ok_or_else(|| self.does_not_fit(ty));
        let (fitted, is_exact) = match ty {
            Type::F64 => (Self::Double(value), true),
            Type::F32 => narrowed(8, 23).map(|(bits, is_exact)| (Self::Single(f32::from_bits(bits)), is_exact))?,
            _ => {
                let (bits, is_exact) = if ty == Type::F16 { narrowed(5, 10) } else { narrowed(8, 7) }?;
                (Self::Half(bits as u16), is_exact)
            }
        };
        if self.as_integer().is_some_and(|integer| !is_exact || value as i128 != integer) {
            let message = format!("the constant {self} has no exact `{ty}` value");
            return Err(Fault::new(codes::OPERAND_VALUE, message).help("write it as a float to have it rounded"));
        }
        Ok(fitted)
    }

    #[cold]
    fn does_not_fit(self, ty: Type) -> Fault {
        Fault::new(codes::OPERAND_VALUE, format!("the constant {self} is outside the range of `{ty}`"))
    }

    #[cold]
    pub fn wrong_kind(self, ty: Type) -> Fault {
        let fault = Fault::new(codes::OPERAND_TYPE, format!("the constant {self} is not a `{ty}` value"));
        match Kind::of(ty) {
            Kind::Packed => fault.help("this type has no constants: use `pack`, `convert` or `bitcast`"),
            Kind::Bits if ty == Type::B32 && self.literal() == Literals::DOUBLE => fault.help("write it as an `f32`"),
            _ => fault,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Signed(value) => write!(f, "{value}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Half(bits) => write!(f, "{bits:#X}"),
            Self::Bool(value) => write!(f, "{value}"),
        }
    }
}

/// The bits of the nearest float with fields of these widths, and whether it is equal. Ties go to even.
///
/// Gives `None` if the value would overflow to infinity or underflow to zero.
fn narrow(value: f64, exponent_bits: u32, fraction_bits: u32) -> Option<(u32, bool)> {
    const BIAS: i32 = f64::MAX_EXP - 1;
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let sign = u32::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    if !value.is_finite() {
        return Some((sign | infinity | u32::from(value.is_nan()) << (fraction_bits - 1), true));
    }
    let lowest = 2 - (1 << (exponent_bits - 1));
    let exponent = ((value.abs().to_bits() >> FRACTION_BITS) as i32 - BIAS).max(lowest);
    let steps = value.abs() / f64::from_bits(((exponent - fraction_bits as i32 + BIAS) as u64) << FRACTION_BITS);
    // The leading one of a normal number, and any carry from rounding, add to the exponent field.
    let bits = (((exponent - lowest) as u64) << fraction_bits) + steps.round_ties_even() as u64;
    (bits < infinity.into() && (bits != 0 || value == 0.0)).then_some((sign | bits as u32, steps.fract() == 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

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
                assert_eq!(narrow(value, 8, 23), expected, "{value:e}");
            }
        }
    }

    #[test]
    fn halves_are_rounded_once() {
        let half = |value| narrow(value, 5, 10).map(|(bits, _)| bits);
        assert_eq!([1.0, -2.0, 0.1, 65519.0].map(half), [0x3C00, 0xC000, 0x2E66, 0x7BFF].map(Some));
        assert_eq!([-0.0, 2f64.powi(-24), f64::INFINITY, f64::NAN].map(half), [0x8000, 1, 0x7C00, 0x7E00].map(Some));
        assert_eq!([65520.0, 2f64.powi(-25)].map(half), [None, None]);
        // Through `f32` this would become a tie and round down.
        assert_eq!(half(1.0 + 2f64.powi(-11) + 2f64.powi(-40)), Some(0x3C01));
        assert_eq!(narrow(std::f64::consts::PI, 8, 7), Some((0x4049, false)));
    }
}
