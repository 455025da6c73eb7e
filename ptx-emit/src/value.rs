//! Registers, constants and conditions.

use std::fmt;
use std::ops::Not;

use ptx_ast::{Guard, Name, Operand, Type};

use crate::constant::Number;
use crate::names::ShortName;

/// A virtual register with its type. It converts into an [`Operand`] of any instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub(crate) name: ShortName,
    pub(crate) ty: Type,
    /// The identity of its function.
    pub(crate) owner: u32,
}

impl Reg {
    /// The type of the value that it holds.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// Its name in the text.
    #[inline]
    pub fn name(self) -> Name {
        self.name.name()
    }

    /// The same register, read as another type that its declaration allows.
    pub(crate) fn view(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl From<Reg> for Operand {
    #[inline]
    fn from(register: Reg) -> Self {
        Self::Name(register.name())
    }
}

impl From<&Reg> for Operand {
    #[inline]
    fn from(register: &Reg) -> Self {
        (*register).into()
    }
}

impl From<Reg> for Name {
    #[inline]
    fn from(register: Reg) -> Self {
        register.name()
    }
}

/// A register or a constant: what the type-driven operations take. Registers, numbers and `bool` convert into one.
///
/// A constant takes the type of the registers beside it, and it is an error if it does not fit. Where an operation has
/// only constants, the Rust type of the first decides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value(pub(crate) Source);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Reg(Reg),
    /// A number with its Rust type, which yields to any other.
    Loose(Number, Type),
    Typed(Number, Type),
}

impl Value {
    /// A constant that has this type wherever it is used, as a register has.
    ///
    /// A register keeps its own type.
    pub fn typed(ty: Type, constant: impl Into<Value>) -> Self {
        match constant.into().0 {
            Source::Loose(number, _) | Source::Typed(number, _) => Self(Source::Typed(number, ty)),
            register => Self(register),
        }
    }

    /// Its type; for a plain number, the one that matches its Rust type.
    #[inline]
    pub fn ty(&self) -> Type {
        let (Source::Reg(Reg { ty, .. }) | Source::Loose(_, ty) | Source::Typed(_, ty)) = self.0;
        ty
    }

    #[inline]
    pub(crate) fn is_loose(&self) -> bool {
        matches!(self.0, Source::Loose(..))
    }

    #[inline]
    pub(crate) fn number(&self) -> Option<Number> {
        if let Source::Loose(number, _) | Source::Typed(number, _) = self.0 { Some(number) } else { None }
    }

    /// The type of an operation on these values, of which there is at least one.
    #[inline]
    pub(crate) fn common_type(values: &[Self]) -> Type {
        values.iter().find(|value| !value.is_loose()).unwrap_or(&values[0]).ty()
    }
}

impl From<Reg> for Value {
    #[inline]
    fn from(register: Reg) -> Self {
        Self(Source::Reg(register))
    }
}

impl<T: Copy + Into<Value>> From<&T> for Value {
    #[inline]
    fn from(value: &T) -> Self {
        (*value).into()
    }
}

macro_rules! from_numbers {
    ($($rust:ty => $variant:ident $ty:ident),*) => {$(
        impl From<$rust> for Value {
            #[inline]
            fn from(number: $rust) -> Self {
                Self(Source::Loose(Number::$variant(number as _), Type::$ty))
            }
        }
    )*};
}

from_numbers! {
    u8 => Unsigned U8, u16 => Unsigned U16, u32 => Unsigned U32, u64 => Unsigned U64, usize => Unsigned U64,
    i8 => Signed S8, i16 => Signed S16, i32 => Signed S32, i64 => Signed S64, isize => Signed S64,
    f32 => Single F32, f64 => Double F64, bool => Bool Pred
}

/// A predicate register `p`, or its opposite `!p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub(crate) predicate: Reg,
    pub(crate) negated: bool,
}

impl From<Reg> for Condition {
    #[inline]
    fn from(predicate: Reg) -> Self {
        Self { predicate, negated: false }
    }
}

/// The opposite of a predicate, as a condition. It emits nothing.
impl Not for Reg {
    type Output = Condition;

    fn not(self) -> Condition {
        !Condition::from(self)
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Self {
        let predicate = condition.predicate.into();
        if condition.negated { Self::Not(Box::new(predicate)) } else { predicate }
    }
}

impl From<Condition> for Guard {
    fn from(condition: Condition) -> Self {
        Self { predicate: condition.predicate.name(), negated: condition.negated }
    }
}
