//! Writes a Rust number as a literal of a PTX type, or refuses. ptxas would cut or reinterpret it without a word.

use std::fmt;

use ptx_ast::tables::Literals;
use ptx_ast::{Integer, Operand, Type};
use ptx_check::codes;

use crate::error::{Fault, Result};
use crate::format::{self, Format};
use crate::types::Kind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Unsigned(u64),
    Signed(i64),
    Single(f32),
    Double(f64),
    Bool(bool),
    /// The bits of a 16-bit float or a packed value, which have no literals.
    Encoded(u64),
    /// What [`Value::packed`](crate::Value::packed) makes of a list that is not one number for each lane.
    BadLanes,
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
            Self::Encoded(bits) => (5, bits),
            Self::BadLanes => (6, 0),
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
            5 => Self::Encoded(bits),
            _ => Self::BadLanes,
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
            Self::Encoded(_) | Self::BadLanes => Operand::Int(Integer::hex(self.to_parts().1)),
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
            (Kind::Float, _) => self.fit_float(ty),
            (Kind::Packed, Self::Encoded(_)) => Ok(self),
            (Kind::Packed, _) => self.fit_packed(ty),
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
    fn fit_float(self, ty: Type) -> Result<Self> {
        let value = match self {
            Self::Single(value) => value.into(),
            Self::Double(value) => value,
            _ => self.as_integer().ok_or_else(|| self.wrong_kind(ty))? as f64,
        };
        let (fitted, is_exact) = match Format::of(ty).map(|format| format.encode(value)) {
            None => (Self::Double(value), true),
            Some(None) => return Err(self.does_not_fit(ty)),
            Some(Some((bits, is_exact))) if ty == Type::F32 => (Self::Single(f32::from_bits(bits)), is_exact),
            Some(Some((bits, is_exact))) => (Self::Encoded(bits.into()), is_exact),
        };
        if self.as_integer().is_some_and(|integer| !is_exact || value as i128 != integer) {
            let message = format!("the constant {self} has no exact `{ty}` value");
            return Err(Fault::new(codes::OPERAND_VALUE, message).help("write it as a float to have it rounded"));
        }
        Ok(fitted)
    }

    /// The same number in each lane of a packed type.
    fn fit_packed(self, ty: Type) -> Result<Self> {
        let (_, count) = format::lanes(ty).ok_or_else(|| self.wrong_kind(ty))?;
        (0..count).try_fold(0, |bits, index| Ok(bits | self.in_lane(ty, index)?)).map(Self::Encoded)
    }

    /// Its bits as one lane of a packed type, in their place.
    pub fn in_lane(self, ty: Type, index: u32) -> Result<u64> {
        let (lane, count) = format::lanes(ty).ok_or_else(|| self.wrong_kind(ty))?;
        let fitted = if Kind::of(lane) == Kind::Packed { self.fit_float(lane) } else { self.fit(lane) }?;
        let width = ty.bits() / count;
        Ok((fitted.to_parts().1 & u64::MAX >> (64 - width)) << (index * width))
    }

    #[cold]
    fn does_not_fit(self, ty: Type) -> Fault {
        Fault::new(codes::OPERAND_VALUE, format!("the constant {self} is outside the range of `{ty}`"))
    }

    #[cold]
    pub fn wrong_kind(self, ty: Type) -> Fault {
        if self == Self::BadLanes {
            return Fault::new(
                codes::OPERAND_TYPE,
                "`Value::packed` needs a packed type, and one number for each lane",
            );
        }
        let fault = Fault::new(codes::OPERAND_TYPE, format!("the constant {self} is not a `{ty}` value"));
        match Kind::of(ty) {
            Kind::Packed => fault.help("use `pack`, `convert` or `bitcast`"),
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
            Self::Encoded(bits) => write!(f, "{bits:#X}"),
            Self::BadLanes => f.write_str("list"),
            Self::Bool(value) => write!(f, "{value}"),
        }
    }
}
