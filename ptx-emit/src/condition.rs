//! What a guard, a branch or a loop tests.

use std::ops::Not;

use ptx_ast::{Guard, Operand, Type};

use crate::constant::Number;
use crate::{Reg, Value};

/// A predicate `p`, or its opposite `!p`. A register, a [`Value`] and a `bool` convert into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub(crate) predicate: Value,
    pub(crate) negated: bool,
}

impl From<Value> for Condition {
    #[inline]
    fn from(predicate: Value) -> Self {
        Self { predicate, negated: false }
    }
}

impl From<Reg> for Condition {
    #[inline]
    fn from(predicate: Reg) -> Self {
        Value::from(predicate).into()
    }
}

impl From<bool> for Condition {
    fn from(constant: bool) -> Self {
        Value::from(constant).into()
    }
}

/// The opposite of a predicate, as a condition. It emits nothing.
impl Not for Reg {
    type Output = Condition;

    fn not(self) -> Condition {
        !Condition::from(self)
    }
}

/// The opposite of a predicate, as a condition. It emits nothing.
impl Not for Value {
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
        if let Some(Number::Bool(constant)) = condition.predicate.number() {
            return (constant != condition.negated).into();
        }
        operand(condition.into())
    }
}

fn operand(Guard { predicate, negated }: Guard) -> Operand {
    if negated { Operand::Not(Box::new(predicate.into())) } else { predicate.into() }
}

impl From<Condition> for Guard {
    #[inline]
    fn from(Condition { predicate, negated }: Condition) -> Self {
        let predicate = if predicate.is_loose() { Value::typed(Type::Pred, predicate) } else { predicate };
        Self { predicate: predicate.name(), negated }
    }
}

/// A condition in a predicate register of the function, for the builder's own instructions.
#[derive(Clone, Copy)]
pub(crate) struct Predicate {
    pub register: Reg,
    pub negated: bool,
}

impl Predicate {
    #[inline]
    pub fn guard(self) -> Guard {
        Guard { predicate: self.register.plain_name(), negated: self.negated }
    }

    pub fn operand(self) -> Operand {
        operand(self.guard())
    }
}

/// What the closure that tests a loop may return: a condition, or a `Result` with one.
///
/// `T` is what the loop's body returns. Beside a `Result`, that is `()` or a `Result` with the same error.
pub trait LoopCondition<T> {
    /// What the loop gives: `T`, or a `Result` with the first error.
    type Output;

    /// Calls `rest` with the condition, if there is one.
    #[doc(hidden)]
    fn then(self, rest: impl FnOnce(Condition) -> T) -> Self::Output;
}

impl<C: Into<Condition>, T> LoopCondition<T> for C {
    type Output = T;

    fn then(self, rest: impl FnOnce(Condition) -> T) -> T {
        rest(self.into())
    }
}

impl<C: Into<Condition>, E> LoopCondition<()> for Result<C, E> {
    type Output = Result<(), E>;

    fn then(self, rest: impl FnOnce(Condition)) -> Self::Output {
        self.map(|condition| rest(condition.into()))
    }
}

impl<C: Into<Condition>, T, E> LoopCondition<Result<T, E>> for Result<C, E> {
    type Output = Result<T, E>;

    fn then(self, rest: impl FnOnce(Condition) -> Result<T, E>) -> Self::Output {
        rest(self?.into())
    }
}
