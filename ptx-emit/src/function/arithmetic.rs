//! Arithmetic. Integers wrap, and floats are rounded to the nearest at each step.

use ptx_ast::instructions::{Abs, Add, Div, Fma, Mad, Max, Min, Mul, Neg, Rem, Sqrt, Sub};
use ptx_ast::modifiers::{MulMode, Rounding};
use ptx_ast::tables::TypeKind;
use ptx_ast::{Instruction, Operand, Type};

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::{Reg, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Mad,
    Div,
    Rem,
    Min,
    Max,
    Neg,
    Abs,
    Sqrt,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $method:ident($($operand:ident),*) => $operation:ident;)*) => {
        #[allow(clippy::should_implement_trait, reason = "the operands are the arguments, not the builder")]
        impl FunctionBuilder<'_> {$(
            $(#[$doc])*
            #[inline]
            #[track_caller]
            pub fn $method(self, $($operand: impl Into<Value>),*) -> Reg {
                self.arithmetic(Arithmetic::$operation, &[$($operand.into()),*])
            }
        )*}

        impl Arithmetic {
            fn name(self) -> &'static str {
                match self { $(Self::$operation => stringify!($method)),* }
            }
        }
    };
}

operations! {
    /// `a + b`.
    add(a, b) => Add;
    /// `a - b`.
    sub(a, b) => Sub;
    /// `a * b`; for integers, the low half.
    mul(a, b) => Mul;
    /// `a * b + c`; for floats, `fma`, which rounds once.
    mad(a, b, c) => Mad;
    /// `a / b`; for integers, rounded towards zero, and not defined if `b` is 0 or the result overflows.
    div(a, b) => Div;
    /// The remainder of an integer division.
    rem(a, b) => Rem;
    /// The smaller value; of a NaN and a number, the number.
    min(a, b) => Min;
    /// The larger value; of a NaN and a number, the number.
    max(a, b) => Max;
    /// `-a`; an unsigned value wraps.
    neg(a) => Neg;
    /// The absolute value.
    abs(a) => Abs;
    /// The square root of a float.
    sqrt(a) => Sqrt;
}

impl FunctionBuilder<'_> {
    #[track_caller]
    fn arithmetic(self, operation: Arithmetic, values: &[Value]) -> Reg {
        self.operate(Value::common_type(values), values, |emitter| emitter.arithmetic(operation, values))
    }
}

impl Emitter<'_> {
    pub fn arithmetic(&mut self, operation: Arithmetic, values: &[Value]) -> Result<Reg> {
        let ty = Value::common_type(values);
        let written = operation.instruction_type(ty)?;
        if operation == Arithmetic::Abs && Kind::of(ty) == Kind::Unsigned {
            return self.copy(ty, values[0]);
        }
        if operation == Arithmetic::Neg && written == Type::S16 {
            return self.arithmetic(Arithmetic::Sub, &[Value::typed(ty, 0), values[0]]);
        }
        if let Some(wide) = self.wider_type(operation, ty) {
            let values = self.promote(ty, wide, values)?;
            let result = self.arithmetic(operation, &values)?;
            return self.convert(ty, result.into());
        }
        let mut source = |index: usize| self.operand(ty, values[index]);
        let a = source(0)?;
        let sources = [a, if values.len() > 1 { source(1)? } else { a }, if values.len() > 2 { source(2)? } else { a }];
        self.result(ty, |d| operation.instruction(written, d, sources))
    }

    /// The type to compute in, if it is another.
    #[inline]
    fn wider_type(&mut self, operation: Arithmetic, ty: Type) -> Option<Type> {
        match (ty, operation) {
            (Type::S8 | Type::S16, Arithmetic::Abs) => Some(Type::S32),
            // `f32` has more than twice the digits of either half, so rounding twice is harmless for all but `fma`.
            (Type::F16 | Type::Bf16, _) => {
                (operation != Arithmetic::Mad && !self.has_arithmetic(operation, ty)).then_some(Type::F32)
            }
            _ => types::promoted_byte(ty),
        }
    }

    fn has_arithmetic(&mut self, operation: Arithmetic, ty: Type) -> bool {
        self.module.has(&operation.instruction(ty, Operand::Sink, [const { Operand::Sink }; 3]))
    }
}

impl Arithmetic {
    /// The type that the instruction is written with.
    ///
    /// Where ptxas 13.0 and older can see that they negate, `neg.s16`, `abs.s16` and `sub.s16` make -32768 a positive
    /// number of 17 bits. So none of the three is used.
    #[inline]
    fn instruction_type(self, ty: Type) -> Result<Type> {
        match (Kind::of(ty), self) {
            (Kind::Float, Self::Rem) | (Kind::Pred, _) => Err(Fault::unsupported(self.name(), ty)),
            (Kind::Float | Kind::Packed, _) => Ok(ty),
            _ if self == Self::Sqrt || ty == Type::B128 => Err(Fault::unsupported(self.name(), ty)),
            (_, Self::Neg) => Ok(types::signed(ty)),
            (_, Self::Sub) if ty == Type::S16 => Ok(Type::U16),
            (Kind::Bits, Self::Add | Self::Sub | Self::Mul | Self::Mad) => Ok(types::unsigned(ty)),
            (Kind::Bits, _) => Err(Fault::needs_sign(self.name(), ty)),
            _ => Ok(ty),
        }
    }

    /// Floats get an explicit `.rn`, without which ptxas may fuse a product and a sum.
    #[inline(always)]
    fn instruction(self, ty: Type, d: impl Into<Operand>, [a, b, c]: [impl Into<Operand>; 3]) -> Instruction {
        let is_float = ty.kind() == TypeKind::Float;
        let (rounding, mode) = (is_float.then_some(Rounding::Rn), (!is_float).then_some(MulMode::Lo));
        macro_rules! with {
            ($instruction:expr, $($field:ident),*) => {{
                let mut instruction = $instruction;
                $(instruction.$field = $field;)*
                instruction.into()
            }};
        }
        match self {
            Self::Add => with!(Add::new(ty, d, a, b), rounding),
            Self::Sub => with!(Sub::new(ty, d, a, b), rounding),
            Self::Mul => with!(Mul::new(ty, d, a, b), rounding, mode),
            Self::Mad if is_float => with!(Fma::new(ty, d, a, b, c), rounding),
            Self::Mad => with!(Mad::new(ty, d, a, b, c), mode),
            Self::Div => with!(Div::new(ty, d, a, b), rounding),
            Self::Rem => Rem::new(ty, d, a, b).into(),
            Self::Min => Min::new(ty, d, a, b).into(),
            Self::Max => Max::new(ty, d, a, b).into(),
            Self::Neg => Neg::new(ty, d, a).into(),
            Self::Abs => Abs::new(ty, d, a).into(),
            Self::Sqrt => with!(Sqrt::new(ty, d, a), rounding),
        }
    }
}
