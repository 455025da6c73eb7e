//! Comparisons.

use ptx_ast::instructions::Setp;
use ptx_ast::modifiers::Compare;
use ptx_ast::{Operand, Type};

use super::logic::Logic;
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::{Reg, Value};

/// What a comparison asks. The first six mean what Rust's operators do; on integers, so do the next six.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `a == b`; false for NaN.
    Eq,
    /// `a != b`; true for NaN.
    Ne,
    /// `a < b`; false for NaN.
    Lt,
    /// `a <= b`; false for NaN.
    Le,
    /// `a > b`; false for NaN.
    Gt,
    /// `a >= b`; false for NaN.
    Ge,
    /// `a == b`, or either is NaN.
    EqOrNan,
    /// `a != b`, and neither is NaN.
    LtOrGt,
    /// `a < b`, or either is NaN.
    LtOrNan,
    /// `a <= b`, or either is NaN.
    LeOrNan,
    /// `a > b`, or either is NaN.
    GtOrNan,
    /// `a >= b`, or either is NaN.
    GeOrNan,
    /// Either float is NaN.
    Nan,
    /// Neither float is NaN.
    NotNan,
}

impl Relation {
    /// The operator that asks this of a type.
    fn operator(self, ty: Type) -> Result<Compare> {
        use Compare::*;
        let (float, integer) = match self {
            Self::Eq => (Eq, Some((Eq, Eq))),
            Self::Ne => (Neu, Some((Ne, Ne))),
            Self::Lt => (Lt, Some((Lt, Lo))),
            Self::Le => (Le, Some((Le, Ls))),
            Self::Gt => (Gt, Some((Gt, Hi))),
            Self::Ge => (Ge, Some((Ge, Hs))),
            Self::EqOrNan => (Equ, Some((Eq, Eq))),
            Self::LtOrGt => (Ne, Some((Ne, Ne))),
            Self::LtOrNan => (Ltu, Some((Lt, Lo))),
            Self::LeOrNan => (Leu, Some((Le, Ls))),
            Self::GtOrNan => (Gtu, Some((Gt, Hi))),
            Self::GeOrNan => (Geu, Some((Ge, Hs))),
            Self::Nan => (Nan, None),
            Self::NotNan => (Num, None),
        };
        let name = || format!("Relation::{self:?}");
        match (Kind::of(ty), integer) {
            (Kind::Float, _) => Ok(float),
            (Kind::Signed, Some((signed, _))) => Ok(signed),
            (Kind::Unsigned, Some((_, unsigned))) => Ok(unsigned),
            (Kind::Bits | Kind::Pred, Some((equality @ (Eq | Ne), _))) => Ok(equality),
            (Kind::Bits, _) => Err(Fault::needs_sign(&name(), ty)),
            _ => Err(Fault::unsupported(&name(), ty)),
        }
    }
}

macro_rules! shorthands {
    ($($method:ident $relation:ident $operator:literal),*) => {$(
        #[doc = concat!("`a ", $operator, " b`, as in Rust.")]
        #[inline]
        #[track_caller]
        pub fn $method(self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
            self.compare(Relation::$relation, a, b)
        }
    )*};
}

impl FunctionBuilder<'_> {
    /// A predicate that says whether two values are in a relation. Predicates and untyped bits have no order.
    #[inline]
    #[track_caller]
    pub fn compare(self, relation: Relation, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        let values = [a.into(), b.into()];
        self.operate(Type::Pred, &values, |emitter| emitter.compare(relation, &values))
    }

    shorthands!(eq Eq "==", ne Ne "!=", lt Lt "<", le Le "<=", gt Gt ">", ge Ge ">=");
}

impl Emitter<'_> {
    /// Compares two values.
    pub fn compare(&mut self, relation: Relation, values: &[Value]) -> Result<Reg> {
        let ty = Value::common_type(values);
        let operator = relation.operator(ty)?;
        let wide = match ty {
            Type::Pred => {
                let differ = self.logic(Logic::Xor, values)?;
                return if operator == Compare::Ne { Ok(differ) } else { self.logic(Logic::Not, &[differ.into()]) };
            }
            Type::B128 => {
                let [low, high] = self.halves(values)?;
                let both = [self.compare(relation, &low)?.into(), self.compare(relation, &high)?.into()];
                return self.logic(if operator == Compare::Ne { Logic::Or } else { Logic::And }, &both);
            }
            Type::F16 | Type::Bf16 => {
                let native = Setp::new(operator, ty, Operand::Sink, Operand::Sink, Operand::Sink);
                (!self.module.has(&native.into())).then_some(Type::F32)
            }
            _ => types::promoted_byte(ty),
        };
        if let Some(wide) = wide {
            let values = self.promote(ty, wide, values)?;
            return self.compare(relation, &values);
        }
        let (a, b) = (self.operand(ty, values[0])?, self.operand(ty, values[1])?);
        self.result(Type::Pred, |p| Setp::new(operator, ty, p, a, b))
    }
}
