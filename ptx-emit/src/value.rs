//! Registers and constants.

use std::fmt;

use ptx_ast::{Modifier, Name, Operand, Type};

use crate::List;
use crate::constant::Number;
use crate::error::Result;
use crate::format;
use crate::mark::Mark;
use crate::names::ShortName;
use crate::types::Kind;

/// A name of [`ShortName::CAPACITY`] bytes, a type in one byte and a function's identity in three.
///
/// Two plain words travel in the processor's registers, while a struct of small fields is slow to copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Words {
    low: u64,
    high: u64,
}

impl Words {
    /// The owner of a constant, whose `low` holds its bits, and whose name's last four bytes say what it is.
    const NO_OWNER: u32 = 0;

    #[inline(always)]
    fn new(low: u64, middle: u32, ty: Type, owner: u32) -> Self {
        Self { low, high: u64::from(middle) | (ty.index() as u64) << 32 | u64::from(owner) << 40 }
    }

    #[inline(always)]
    fn middle(self) -> u32 {
        self.high as u32
    }

    #[inline(always)]
    fn ty(self) -> Type {
        Type::ALL[usize::from((self.high >> 32) as u8)]
    }

    #[inline(always)]
    fn owner(self) -> u32 {
        (self.high >> 40) as u32
    }
}

/// A virtual register with its type. It converts into an [`Operand`] of any instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(Words);

impl Reg {
    #[inline(always)]
    pub(crate) fn new(name: ShortName, ty: Type, owner: u32) -> Self {
        Self(Words::new(name.0 as u64, (name.0 >> 64) as u32, ty, owner))
    }

    /// The type of the value that it holds.
    #[inline(always)]
    pub fn ty(self) -> Type {
        self.0.ty()
    }

    /// Its name in the text.
    #[inline(always)]
    pub fn name(self) -> Name {
        Mark::Local(self.owner()).on(&self.plain_name())
    }

    #[inline(always)]
    pub(crate) fn plain_name(self) -> Name {
        self.short_name().name()
    }

    /// The register as an operand of the builder's own instructions, which needs no mark.
    #[inline(always)]
    pub(crate) fn plain(self) -> Checked {
        self.into()
    }

    #[inline(always)]
    pub(crate) fn short_name(self) -> ShortName {
        ShortName(u128::from(self.0.low) | u128::from(self.0.middle()) << 64)
    }

    /// The identity of its function.
    #[inline(always)]
    pub(crate) fn owner(self) -> u32 {
        self.0.owner()
    }

    /// The same register, read as another type that its declaration allows.
    #[inline]
    pub(crate) fn view(self, ty: Type) -> Self {
        Self::new(self.short_name(), ty, self.owner())
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}: {}", self.ty())
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain_name().fmt(f)
    }
}

impl From<Reg> for Operand {
    #[inline(always)]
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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(Words);

impl Value {
    /// Marks a number with its Rust type, which yields to any other.
    const LOOSE: u32 = 1 << 8;

    /// A constant that has this type wherever it is used, as a register has.
    ///
    /// A register, or a constant from [`Value::packed`], keeps its own type.
    pub fn typed(ty: Type, constant: impl Into<Value>) -> Self {
        let value = constant.into();
        let number = value.number().filter(|number| !matches!(number, Number::Encoded(_)));
        number.map_or(value, |number| Self::constant(number, ty, 0))
    }

    /// A constant of a packed type such as `f16x2`, with a number for each lane and the first in the lowest bits.
    ///
    /// A single number stands for the same one in each lane, and needs no such call.
    pub fn packed(ty: Type, lanes: impl List<Value>) -> Self {
        let (lanes, layout) = (lanes.into_vec(), format::lanes(ty));
        let fits = |(lane, count): (Type, u32)| {
            lanes.len() == count as usize && lanes.iter().all(|value| value.is_loose() || value.ty() == lane)
        };
        let encode = |bits: u64, (value, index): (&Value, u32)| {
            let number = value.number().ok_or(Number::BadLanes)?;
            number.in_lane(ty, index).map(|lane| bits | lane).map_err(|_| number)
        };
        // A number that does not fit is kept, so that the line which uses the value reports it.
        let encoded = lanes.iter().zip(0..).try_fold(0, encode).map_or_else(|culprit| culprit, Number::Encoded);
        Self::constant(if layout.is_some_and(fits) { encoded } else { Number::BadLanes }, ty, 0)
    }

    /// A number that takes the type of its place.
    pub(crate) fn loose(number: Number) -> Self {
        let ty = match number {
            Number::Single(_) => Type::F32,
            Number::Double(_) => Type::F64,
            _ => Type::S64,
        };
        Self::constant(number, ty, Self::LOOSE)
    }

    #[inline(always)]
    fn constant(number: Number, ty: Type, flags: u32) -> Self {
        let (kind, bits) = number.to_parts();
        Self(Words::new(bits, u32::from(kind) | flags, ty, Words::NO_OWNER))
    }

    /// Its type; for a plain number, the one that matches its Rust type.
    #[inline(always)]
    pub fn ty(self) -> Type {
        self.0.ty()
    }

    /// The register, unless it is a constant.
    #[inline]
    pub fn as_reg(self) -> Option<Reg> {
        if let Source::Reg(register) = self.source() { Some(register) } else { None }
    }

    /// The name of its register. For a constant, a name that spells it out and stands in for one.
    #[inline]
    pub(crate) fn name(self) -> Name {
        let Words { low, high } = self.0;
        let stand_in = || Mark::Constant.on(&format!("$constant${low:x}${high:x}").into());
        self.as_reg().map_or_else(stand_in, Reg::name)
    }

    /// The constant that a name stands in for.
    pub(crate) fn behind(name: &Name) -> Option<Self> {
        let mut words = name.as_str().rsplit('$').map(|digits| u64::from_str_radix(digits, 16).ok());
        (Mark::of(name)? == Mark::Constant).then(|| Some(Self(Words { high: words.next()??, low: words.next()?? })))?
    }

    #[inline(always)]
    pub(crate) fn is_loose(self) -> bool {
        self.0.owner() == Words::NO_OWNER && self.0.middle() & Self::LOOSE != 0
    }

    #[inline(always)]
    pub(crate) fn source(self) -> Source {
        match self.0.owner() {
            Words::NO_OWNER => Source::Number(Number::from_parts(self.0.middle() as u8, self.0.low)),
            _ => Source::Reg(Reg(self.0)),
        }
    }

    #[inline(always)]
    pub(crate) fn number(self) -> Option<Number> {
        if let Source::Number(number) = self.source() { Some(number) } else { None }
    }

    /// The type of an operation on these values, of which there is at least one.
    #[inline]
    pub(crate) fn common_type(values: &[Self]) -> Type {
        values.iter().find(|value| !value.is_loose()).unwrap_or(&values[0]).ty()
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source() {
            Source::Reg(register) => register.fmt(f),
            Source::Number(number) => write!(f, "{number}: {}", self.ty()),
        }
    }
}

/// What a [`Value`] is.
pub(crate) enum Source {
    Reg(Reg),
    Number(Number),
}

/// A value that has been checked against its instruction, and is written as it is.
#[derive(Clone, Copy)]
pub(crate) struct Checked(Value);

impl From<Reg> for Checked {
    #[inline(always)]
    fn from(register: Reg) -> Self {
        Self(register.into())
    }
}

impl Checked {
    #[inline]
    pub fn constant(number: Number, ty: Type) -> Result<Self> {
        Ok(Self(Value::constant(number.fit(ty)?, ty, 0)))
    }
}

impl From<Checked> for Operand {
    #[inline(always)]
    fn from(checked: Checked) -> Self {
        match checked.0.source() {
            Source::Reg(register) => Self::Name(register.plain_name()),
            Source::Number(number) => number.operand(),
        }
    }
}

impl From<Reg> for Value {
    #[inline]
    fn from(register: Reg) -> Self {
        Self(register.0)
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
                Self::constant(Number::$variant(number as _), Type::$ty, Self::LOOSE)
            }
        }
    )*};
}

from_numbers! {
    u8 => Unsigned U8, u16 => Unsigned U16, u32 => Unsigned U32, u64 => Unsigned U64, usize => Unsigned U64,
    i8 => Signed S8, i16 => Signed S16, i32 => Signed S32, i64 => Signed S64, isize => Signed S64,
    f32 => Single F32, f64 => Double F64, bool => Bool Pred
}

/// A constant gives a literal where one means the same. Any other is put in a register when its instruction is emitted.
impl From<Value> for Operand {
    #[inline]
    fn from(value: Value) -> Self {
        match value.source() {
            Source::Reg(register) => register.into(),
            Source::Number(number) if value.is_loose() => number.operand(),
            // The literal of untyped bits would be read as a number.
            Source::Number(number) => match number.fit(value.ty()) {
                Ok(fitted) if !matches!(fitted, Number::Encoded(_)) && Kind::of(value.ty()) != Kind::Bits => {
                    fitted.operand()
                }
                _ => Self::Name(value.name()),
            },
        }
    }
}

/// Fails for a constant, and gives it back. [`FunctionBuilder::to_reg`](crate::FunctionBuilder::to_reg) takes both.
impl TryFrom<Value> for Reg {
    type Error = Value;

    fn try_from(value: Value) -> std::result::Result<Self, Value> {
        value.as_reg().ok_or(value)
    }
}
