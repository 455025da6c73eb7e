//! Operations on bits and predicates.

use ptx_ast::Type;
use ptx_ast::instructions::{And, Not, Or, Popc, Selp, Shl, Shr, Xor};

use super::arithmetic::Arithmetic;
use super::{Emitter, FunctionBuilder};
use crate::condition::Predicate;
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::{Condition, Reg, Select, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Logic {
    And,
    Or,
    Xor,
    Not,
}

#[allow(clippy::should_implement_trait, reason = "the operands are the arguments, not the builder")]
impl FunctionBuilder<'_> {
    /// `a & b`, of integers or predicates.
    #[inline]
    #[track_caller]
    pub fn and(self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.logic(Logic::And, &[a.into(), b.into()])
    }

    /// `a | b`, of integers or predicates.
    #[inline]
    #[track_caller]
    pub fn or(self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.logic(Logic::Or, &[a.into(), b.into()])
    }

    /// `a ^ b`, of integers or predicates.
    #[inline]
    #[track_caller]
    pub fn xor(self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.logic(Logic::Xor, &[a.into(), b.into()])
    }

    /// `!a`, of an integer or predicate.
    #[inline]
    #[track_caller]
    pub fn not(self, a: impl Into<Value>) -> Reg {
        self.logic(Logic::Not, &[a.into()])
    }

    /// `a << amount`. The amount has any integer type; one that is negative, or the width or more, leaves zero.
    #[inline]
    #[track_caller]
    pub fn shl(self, a: impl Into<Value>, amount: impl Into<Value>) -> Reg {
        let (a, amount) = (a.into(), amount.into());
        self.operate(a.ty(), &[a, amount], |emitter| emitter.shift(true, a, amount))
    }

    /// `a >> amount`, which copies the sign of a signed `a`. The amount is as for [`shl`](Self::shl).
    #[inline]
    #[track_caller]
    pub fn shr(self, a: impl Into<Value>, amount: impl Into<Value>) -> Reg {
        let (a, amount) = (a.into(), amount.into());
        self.operate(a.ty(), &[a, amount], |emitter| emitter.shift(false, a, amount))
    }

    /// The number of bits that are set, as a `.u32`.
    #[track_caller]
    pub fn popc(self, a: impl Into<Value>) -> Reg {
        let a = a.into();
        self.operate(Type::U32, &[a], |emitter| emitter.popc(a))
    }

    /// `a` where the condition holds, and `b` elsewhere. Two pointers into different state spaces give a generic one.
    #[inline]
    #[track_caller]
    pub fn select<A: Select<B>, B>(self, condition: impl Into<Condition>, a: A, b: B) -> A::Output {
        a.select_in(self, condition.into(), b)
    }

    #[track_caller]
    fn logic(self, operation: Logic, values: &[Value]) -> Reg {
        self.operate(Value::common_type(values), values, |emitter| emitter.logic(operation, values))
    }
}

impl Emitter<'_> {
    pub fn logic(&mut self, operation: Logic, values: &[Value]) -> Result<Reg> {
        let ty = Value::common_type(values);
        if matches!(Kind::of(ty), Kind::Float | Kind::Packed) {
            let fault = Fault::unsupported(["and", "or", "xor", "not"][operation as usize], ty);
            return Err(fault.help("use `bitcast` to work on its bits"));
        }
        if ty == Type::B128 || types::promoted_byte(ty).is_some() {
            return self.in_other_width(ty, values, |emitter, values| emitter.logic(operation, values));
        }
        let (written, a) = (types::untyped(ty), self.operand(ty, values[0])?);
        let Some(&b) = values.get(1) else { return self.result(ty, |d| Not::new(written, d, a)) };
        let b = self.operand(ty, b)?;
        match operation {
            Logic::And => self.result(ty, |d| And::new(written, d, a, b)),
            Logic::Or => self.result(ty, |d| Or::new(written, d, a, b)),
            Logic::Xor | Logic::Not => self.result(ty, |d| Xor::new(written, d, a, b)),
        }
    }

    /// Does an operation that treats each bit alike on 8 bits as 16, or on 128 bits as two halves.
    fn in_other_width(
        &mut self,
        ty: Type,
        values: &[Value],
        operation: impl Fn(&mut Self, &[Value]) -> Result<Reg>,
    ) -> Result<Reg> {
        if ty == Type::B128 {
            let [low, high] = self.halves(values)?;
            let parts = [operation(self, &low)?.into(), operation(self, &high)?.into()];
            return self.pack(ty, &parts);
        }
        let wide = self.promote(ty, Type::U16, values)?;
        let result = operation(self, &wide)?;
        self.convert(ty, result.into())
    }

    /// The low halves of 128-bit values, and their high halves.
    pub fn halves(&mut self, values: &[Value]) -> Result<[Vec<Value>; 2]> {
        let mut halves = [Vec::new(), Vec::new()];
        for &value in values {
            let whole = self.register(Type::B128, value)?;
            let parts = self.unpack(Type::B64, whole.into())?;
            halves.iter_mut().zip(parts).for_each(|(half, part)| half.push(part.into()));
        }
        Ok(halves)
    }

    pub fn shift(&mut self, is_left: bool, a: Value, amount: Value) -> Result<Reg> {
        let ty = a.ty();
        if let Some(&wrong) = [ty, amount.ty()].iter().find(|&&ty| !types::is_integer(ty)) {
            return Err(Fault::unsupported(if is_left { "shl" } else { "shr" }, wrong));
        }
        if let Some(wide) = types::promoted_byte(ty) {
            let a = self.convert(wide, a)?;
            let result = self.shift(is_left, a.into(), amount)?;
            return self.convert(ty, result.into());
        }
        let amount = match amount.ty().bits() {
            _ if amount.is_loose() => self.operand(Type::U32, amount)?,
            32 => self.operand(amount.ty(), amount)?,
            // Cutting a 64-bit amount would turn a huge one into a small one.
            64 => {
                let amount = self.register(amount.ty(), amount)?.view(Type::U64);
                let clamped = self.arithmetic(Arithmetic::Min, &[amount.into(), 64.into()])?;
                self.convert(Type::U32, clamped.into())?.into()
            }
            _ => self.convert(Type::U32, amount)?.into(),
        };
        let a = self.operand(ty, a)?;
        if is_left {
            self.result(ty, |d| Shl::new(types::untyped(ty), d, a, amount))
        } else {
            self.result(ty, |d| Shr::new(ty, d, a, amount))
        }
    }

    fn popc(&mut self, a: Value) -> Result<Reg> {
        let ty = a.ty();
        if ty == Type::B128 {
            let [low, high] = self.halves(&[a])?;
            let counts = [self.popc(low[0])?.into(), self.popc(high[0])?.into()];
            return self.arithmetic(Arithmetic::Add, &counts);
        }
        if !types::is_integer(ty) {
            return Err(Fault::unsupported("popc", ty));
        }
        if ty.bits() < 32 {
            return self.zero_extended(a).and_then(|word| self.popc(word));
        }
        let a = self.operand(ty, a)?;
        self.result(Type::U32, |d| Popc::new(types::untyped(ty), d, a))
    }

    pub fn select(&mut self, condition: Condition, mut values: [Value; 2]) -> Result<Reg> {
        let ty = Value::common_type(&values);
        let Predicate { register: predicate, negated } = self.condition(condition)?;
        if negated {
            values.reverse();
        }
        match types::moved(ty) {
            Type::Pred => {
                let otherwise = self.logic(Logic::Not, &[predicate.into()])?;
                let a = self.logic(Logic::And, &[predicate.into(), values[0]])?;
                let b = self.logic(Logic::And, &[otherwise.into(), values[1]])?;
                self.logic(Logic::Or, &[a.into(), b.into()])
            }
            Type::B8 if Kind::of(ty) == Kind::Packed => {
                let registers = [self.register(ty, values[0])?, self.register(ty, values[1])?];
                Ok(self.select(predicate.into(), registers.map(|register| register.view(Type::B8).into()))?.view(ty))
            }
            Type::B8 | Type::U8 | Type::S8 | Type::B128 => self
                .in_other_width(ty, &values, |emitter, parts| emitter.select(predicate.into(), [parts[0], parts[1]])),
            moved => {
                let (a, b) = (self.operand(ty, values[0])?, self.operand(ty, values[1])?);
                self.result(ty, |d| Selp::new(moved, d, a, b, predicate.plain()))
            }
        }
    }
}
