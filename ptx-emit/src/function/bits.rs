//! Counts and fields of bits, and the parts of a product that `mul` drops.

use ptx_ast::Type;
use ptx_ast::instructions::{Bfe, Bfi, Brev, Clz, Mul};
use ptx_ast::modifiers::MulMode;

use super::arithmetic::Arithmetic;
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::value::Checked;
use crate::{Reg, Relation, Value};

impl FunctionBuilder<'_> {
    /// The number of zeros above the highest bit that is set, as a `.u32`.
    #[track_caller]
    pub fn leading_zeros(self, a: impl Into<Value>) -> Reg {
        let a = a.into();
        self.operate(Type::U32, &[a], |emitter| expect_bits("leading_zeros", a).and_then(|()| emitter.leading_zeros(a)))
    }

    /// The number of zeros below the lowest bit that is set, as a `.u32`.
    #[track_caller]
    pub fn trailing_zeros(self, a: impl Into<Value>) -> Reg {
        let a = a.into();
        self.operate(Type::U32, &[a], |emitter| {
            expect_bits("trailing_zeros", a).and_then(|()| emitter.trailing_zeros(a))
        })
    }

    /// The bits in the opposite order.
    #[track_caller]
    pub fn reverse_bits(self, a: impl Into<Value>) -> Reg {
        let a = a.into();
        self.operate(a.ty(), &[a], |emitter| expect_bits("reverse_bits", a).and_then(|()| emitter.reverse_bits(a)))
    }

    /// The `length` bits of `a` from `position` on, extended with their sign if `a` is signed.
    ///
    /// The two have any integer type, and a negative one counts as huge. Beyond its top, `a` is zeros or its sign.
    #[track_caller]
    pub fn extract_bits(self, a: impl Into<Value>, position: impl Into<Value>, length: impl Into<Value>) -> Reg {
        let values @ [a, position, length] = [a.into(), position.into(), length.into()];
        self.operate(a.ty(), &values, |emitter| emitter.extract_bits(a, position, length))
    }

    /// `a` with the low bits of `field` in place of those that [`extract_bits`](Self::extract_bits) would read.
    #[track_caller]
    pub fn insert_bits(
        self,
        a: impl Into<Value>,
        field: impl Into<Value>,
        position: impl Into<Value>,
        length: impl Into<Value>,
    ) -> Reg {
        let values @ [a, field, position, length] = [a.into(), field.into(), position.into(), length.into()];
        self.operate(Value::common_type(&[a, field]), &values, |emitter| {
            emitter.insert_bits(&[a, field], position, length)
        })
    }

    /// The upper half of the product of two integers.
    #[track_caller]
    pub fn mul_hi(self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        let values = [a.into(), b.into()];
        self.operate(Value::common_type(&values), &values, |emitter| emitter.mul_hi(&values))
    }

    /// The whole product of two integers, in the type of twice their size. That of 64 bits is a `.b128`.
    #[track_caller]
    pub fn mul_wide(self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        let values = [a.into(), b.into()];
        self.operate(doubled(Value::common_type(&values)), &values, |emitter| emitter.mul_wide(&values))
    }
}

pub(super) fn expect_integer(operation: &str, ty: Type) -> Result<()> {
    if types::is_integer(ty) { Ok(()) } else { Err(Fault::unsupported(operation, ty)) }
}

fn expect_bits(operation: &str, a: Value) -> Result<()> {
    if a.ty() == Type::B128 { Ok(()) } else { expect_integer(operation, a.ty()) }
}

fn expect_sign(operation: &str, ty: Type) -> Result<()> {
    if Kind::of(ty) == Kind::Bits { Err(Fault::needs_sign(operation, ty)) } else { expect_integer(operation, ty) }
}

/// The integer type of twice the size, with the same sign.
fn doubled(ty: Type) -> Type {
    with_sign_of(ty, Type::untyped(2 * ty.bits()).unwrap_or(ty))
}

fn with_sign_of(ty: Type, size: Type) -> Type {
    if Kind::of(ty) == Kind::Signed { types::signed(size) } else { types::unsigned(size) }
}

impl Emitter<'_> {
    /// A short integer with zeros above it.
    pub fn zero_extended(&mut self, a: Value) -> Result<Value> {
        let bits = self.register(a.ty(), a)?.view(types::unsigned(a.ty()));
        self.convert(Type::U32, bits.into()).map(Value::from)
    }

    fn leading_zeros(&mut self, a: Value) -> Result<Reg> {
        let ty = a.ty();
        match ty.bits() {
            128 => {
                let [low, high] = self.halves(&[a])?;
                let (in_low, in_high) = (self.leading_zeros(low[0])?, self.leading_zeros(high[0])?);
                let in_both = self.arithmetic(Arithmetic::Add, &[in_low.into(), 64.into()])?;
                let is_short = self.compare(Relation::Eq, &[in_high.into(), 64.into()])?;
                self.select(is_short.into(), [in_both.into(), in_high.into()])
            }
            bits @ ..32 => {
                let count = self.zero_extended(a).and_then(|word| self.leading_zeros(word))?;
                self.arithmetic(Arithmetic::Sub, &[count.into(), (32 - bits).into()])
            }
            _ => {
                let a = self.operand(ty, a)?;
                self.result(Type::U32, |d| Clz::new(types::untyped(ty), d, a))
            }
        }
    }

    pub fn trailing_zeros(&mut self, a: Value) -> Result<Reg> {
        let reversed = self.reverse_bits(a)?;
        self.leading_zeros(reversed.into())
    }

    fn reverse_bits(&mut self, a: Value) -> Result<Reg> {
        let ty = a.ty();
        match ty.bits() {
            128 => {
                let [low, high] = self.halves(&[a])?;
                let swapped = [self.reverse_bits(high[0])?.into(), self.reverse_bits(low[0])?.into()];
                self.pack(ty, &swapped)
            }
            bits @ ..32 => {
                let reversed = self.zero_extended(a).and_then(|word| self.reverse_bits(word))?;
                let lowered = self.shift(false, reversed.into(), (32 - bits).into())?;
                self.convert(ty, lowered.into())
            }
            _ => {
                let a = self.operand(ty, a)?;
                self.result(ty, |d| Brev::new(types::untyped(ty), d, a))
            }
        }
    }

    pub fn extract_bits(&mut self, a: Value, position: Value, length: Value) -> Result<Reg> {
        let ty = a.ty();
        [ty, position.ty(), length.ty()].into_iter().try_for_each(|ty| expect_integer("extract_bits", ty))?;
        if ty.bits() < 32 {
            let word = self.convert(with_sign_of(ty, Type::B32), a)?;
            let field = self.extract_bits(word.into(), position, length)?;
            return self.convert(ty, field.into());
        }
        let (a, position, length) = (self.operand(ty, a)?, self.bit_count(position)?, self.bit_count(length)?);
        self.result(ty, |d| Bfe::new(types::numeric(ty), d, a, position, length))
    }

    fn insert_bits(&mut self, values: &[Value], position: Value, length: Value) -> Result<Reg> {
        let ty = Value::common_type(values);
        [ty, position.ty(), length.ty()].into_iter().try_for_each(|ty| expect_integer("insert_bits", ty))?;
        if ty.bits() < 32 {
            let words = self.promote(ty, Type::U32, values)?;
            let word = self.insert_bits(&words, position, length)?;
            return self.convert(ty, word.into());
        }
        let (a, field) = (self.operand(ty, values[0])?, self.operand(ty, values[1])?);
        let (position, length) = (self.bit_count(position)?, self.bit_count(length)?);
        self.result(ty, |d| Bfi::new(types::untyped(ty), d, field, a, position, length))
    }

    /// A position or length of at most 64. The instructions would read only its low byte.
    fn bit_count(&mut self, count: Value) -> Result<Checked> {
        const MOST: u32 = 64;
        let ty = count.ty();
        if let Some(number) = count.number() {
            let number = number.fit(if count.is_loose() { Type::U64 } else { ty })?.to_parts().1;
            return self.operand(Type::U32, number.min(MOST.into()).into());
        }
        let count = if ty.bits() < 32 { self.zero_extended(count)? } else { count };
        let unsigned = self.register(count.ty(), count)?.view(types::unsigned(count.ty()));
        let clamped = self.arithmetic(Arithmetic::Min, &[unsigned.into(), MOST.into()])?;
        self.restore(Type::U32, clamped).map(Checked::from)
    }

    fn mul_hi(&mut self, values: &[Value]) -> Result<Reg> {
        let ty = Value::common_type(values);
        expect_sign("mul_hi", ty)?;
        if ty.bits() > 8 {
            return self.product(MulMode::Hi, ty, values);
        }
        let whole = self.mul_wide(values)?;
        let upper = self.shift(false, whole.into(), ty.bits().into())?;
        self.convert(ty, upper.into())
    }

    fn mul_wide(&mut self, values: &[Value]) -> Result<Reg> {
        let ty = Value::common_type(values);
        expect_sign("mul_wide", ty)?;
        match ty.bits() {
            8 => self.promote(ty, doubled(ty), values).and_then(|wide| self.arithmetic(Arithmetic::Mul, &wide)),
            64 => {
                let halves = [self.arithmetic(Arithmetic::Mul, values)?.into(), self.mul_hi(values)?.into()];
                self.pack(Type::B128, &halves)
            }
            _ => self.product(MulMode::Wide, doubled(ty), values),
        }
    }

    fn product(&mut self, mode: MulMode, result: Type, values: &[Value]) -> Result<Reg> {
        let ty = Value::common_type(values);
        let (a, b) = (self.operand(ty, values[0])?, self.operand(ty, values[1])?);
        self.result(result, |d| Mul::new(ty, d, a, b).mode(mode))
    }
}
