//! Evaluates constant expressions as ptxas does, which is not always as the manual says.

use ptx_tables::TypeKind;

use crate::{BinaryOp, Expr, Float, FloatKind, Integer, Type, UnaryOp};

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// An `.s64`.
    Signed(i64),
    /// A `.u64`.
    Unsigned(u64),
    /// A `0f` literal. In arithmetic its bits are zero-extended, not converted.
    Single(f32),
    /// An `.f64`.
    Double(f64),
}

/// Why a constant expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EvalError {
    /// `/` or `%` by zero, even in an arm that is not chosen.
    #[error("division by zero in a constant expression")]
    DivisionByZero,
    /// The smallest `.s64` divided by -1.
    #[error("the quotient does not fit in 64 bits")]
    Overflow,
    /// An operator has one integer and one float.
    #[error("a constant expression cannot mix integers and floats")]
    MixedTypes,
    /// A float where only an integer will do.
    #[error("this operator takes integers only")]
    NotInteger,
}

impl From<Integer> for Value {
    #[inline]
    fn from(integer: Integer) -> Self {
        Self::integer(integer.bits(), integer.unsigned || i64::try_from(integer.magnitude()).is_err())
    }
}

impl From<Float> for Value {
    #[inline]
    fn from(float: Float) -> Self {
        match float.kind() {
            FloatKind::Single => Self::Single(f32::from_bits(float.bits() as u32)),
            FloatKind::Double | FloatKind::Decimal => Self::Double(f64::from_bits(float.bits())),
        }
    }
}

impl Value {
    /// The bits of an integer, read as signed.
    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Signed(value) => Some(value),
            Self::Unsigned(value) => Some(value as i64),
            Self::Single(_) | Self::Double(_) => None,
        }
    }

    /// The value that an operand of this type gets from the constant, if it takes one of its kind.
    ///
    /// An integer is cut to the type's size, and then extended by its sign or with zeros. A `.b128` gets zeros above
    /// the 64 bits. A 64-bit float is rounded for `.f32`, but the bits of a `0f` literal are not converted for `.f64`.
    /// Untyped bits and predicates give [`Value::Unsigned`].
    pub fn in_type(self, ty: Type) -> Option<Self> {
        let unused = u64::BITS.saturating_sub(ty.bits()) % u64::BITS;
        Some(match (ty.kind(), self, self.as_integer()) {
            (TypeKind::Pred, _, Some(integer)) => Self::Unsigned((integer != 0).into()),
            (TypeKind::Signed, _, Some(integer)) => Self::Signed(integer << unused >> unused),
            (TypeKind::Unsigned | TypeKind::Bits, _, Some(integer)) => {
                Self::Unsigned((integer as u64) << unused >> unused)
            }
            (TypeKind::Bits, Self::Single(single), _) if ty == Type::B32 => Self::Unsigned(single.to_bits().into()),
            (TypeKind::Bits, Self::Double(double), _) if ty == Type::B64 => Self::Unsigned(double.to_bits()),
            (_, Self::Single(_), _) if ty == Type::F32 => self,
            (_, Self::Double(double), _) if ty == Type::F32 => Self::Single(double as f32),
            _ if ty == Type::F64 => Self::Double(self.as_double()?),
            _ => return None,
        })
    }

    fn as_double(self) -> Option<f64> {
        match self {
            Self::Single(value) => Some(f64::from_bits(value.to_bits().into())),
            Self::Double(value) => Some(value),
            Self::Signed(_) | Self::Unsigned(_) => None,
        }
    }

    #[inline]
    fn integer(bits: u64, unsigned: bool) -> Self {
        if unsigned { Self::Unsigned(bits) } else { Self::Signed(bits as i64) }
    }

    fn bits(self) -> Result<u64, EvalError> {
        self.as_integer().map(|value| value as u64).ok_or(EvalError::NotInteger)
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::Unsigned(_))
    }

    fn unary(self, op: UnaryOp) -> Result<Self, EvalError> {
        Ok(match (op, self.as_double()) {
            (UnaryOp::Plus, _) => self,
            (UnaryOp::Minus, Some(value)) => Self::Double(-value),
            (UnaryOp::Minus, None) => Self::integer(self.bits()?.wrapping_neg(), self.is_unsigned()),
            (UnaryOp::Not, _) => Self::Signed((self.bits()? == 0).into()),
            (UnaryOp::Complement, _) => Self::Unsigned(!self.bits()?),
            (UnaryOp::ToSigned, _) => Self::integer(self.bits()?, false),
            (UnaryOp::ToUnsigned, _) => Self::Unsigned(self.bits()?),
        })
    }

    fn binary(self, op: BinaryOp, right: Self) -> Result<Self, EvalError> {
        match (self.as_double(), right.as_double()) {
            (None, None) => self.integer_binary(op, right),
            (Some(a), Some(b)) => match op {
                BinaryOp::Add => Ok(Self::Double(a + b)),
                BinaryOp::Subtract => Ok(Self::Double(a - b)),
                BinaryOp::Multiply => Ok(Self::Double(a * b)),
                BinaryOp::Divide if b == 0.0 => Err(EvalError::DivisionByZero),
                BinaryOp::Divide => Ok(Self::Double(a / b)),
                _ => compare(op, a, b),
            },
            _ => Err(EvalError::MixedTypes),
        }
    }

    fn integer_binary(self, op: BinaryOp, right: Self) -> Result<Self, EvalError> {
        let (a, b) = (self.bits()?, right.bits()?);
        let unsigned = self.is_unsigned() || right.is_unsigned();
        let bits = match op {
            BinaryOp::Divide | BinaryOp::Remainder if b == 0 => return Err(EvalError::DivisionByZero),
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Subtract => a.wrapping_sub(b),
            BinaryOp::Multiply => a.wrapping_mul(b),
            BinaryOp::Divide if unsigned => a / b,
            BinaryOp::Divide => (a as i64).checked_div(b as i64).ok_or(EvalError::Overflow)? as u64,
            BinaryOp::BitAnd => a & b,
            BinaryOp::BitXor => a ^ b,
            BinaryOp::BitOr => a | b,
            BinaryOp::Remainder => return Ok(Self::Unsigned(a % b)),
            BinaryOp::ShiftLeft => return Ok(Self::integer(a << (b % 64), self.is_unsigned())),
            BinaryOp::ShiftRight if self.is_unsigned() => return Ok(Self::Unsigned(a >> (b % 64))),
            BinaryOp::ShiftRight => return Ok(Self::Signed(a as i64 >> (b % 64))),
            BinaryOp::And => return Ok(Self::Signed((a != 0 && b != 0).into())),
            BinaryOp::Or => return Ok(Self::Signed((a != 0 || b != 0).into())),
            _ if unsigned => return compare(op, a, b),
            _ => return compare(op, a as i64, b as i64),
        };
        Ok(Self::integer(bits, unsigned))
    }
}

fn compare<T: PartialOrd + Copy>(op: BinaryOp, a: T, b: T) -> Result<Value, EvalError> {
    let holds = match op {
        BinaryOp::Less => a < b,
        BinaryOp::LessOrEqual => a <= b,
        BinaryOp::Greater => a > b,
        BinaryOp::GreaterOrEqual => a >= b,
        BinaryOp::Equal => a == b,
        BinaryOp::NotEqual => a != b,
        _ => return Err(EvalError::NotInteger),
    };
    Ok(Value::Signed(holds.into()))
}

impl Expr {
    /// The value.
    ///
    /// # Errors
    /// Where ptxas refuses the expression.
    pub fn evaluate(&self) -> Result<Value, EvalError> {
        match self {
            Self::Int(integer) => Ok((*integer).into()),
            Self::Float(float) => Ok((*float).into()),
            Self::WarpSize => Ok(Value::Signed(Self::WARP_SIZE.into())),
            Self::Parenthesized(inner) => inner.evaluate(),
            Self::Unary(op, inner) => inner.evaluate()?.unary(*op),
            Self::Chain(chain) => chain
                .rest
                .iter()
                .try_fold(chain.first.evaluate()?, |left, (op, right)| left.binary(*op, right.evaluate()?)),
            Self::Conditional(parts) => {
                let integer = |part: &Expr| part.evaluate().and_then(|value| value.bits().map(|_| value));
                let (condition, then, otherwise) = (integer(&parts[0])?, integer(&parts[1])?, integer(&parts[2])?);
                Ok(if condition.bits()? != 0 { then } else { otherwise })
            }
        }
    }
}
