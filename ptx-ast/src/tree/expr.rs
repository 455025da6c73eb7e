//! Literals and constant expressions.

use std::fmt;

/// The base in which an integer is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Radix {
    /// `0b101`.
    Binary = 2,
    /// `017`.
    Octal = 8,
    /// `42`.
    Decimal = 10,
    /// `0xFF`.
    Hexadecimal = 16,
}

/// An integer literal, with the minus sign that stands directly before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Integer {
    // Bytes have no alignment, which lets an `Operand` hold this in 16 bytes.
    magnitude: [u8; 8],
    /// The base.
    pub radix: Radix,
    /// Whether it has the suffix `U`.
    pub unsigned: bool,
    /// Whether it has a minus sign.
    pub negative: bool,
}

impl Integer {
    /// A literal without sign or suffix.
    #[inline]
    pub const fn new(magnitude: u64, radix: Radix) -> Self {
        Self { magnitude: magnitude.to_le_bytes(), radix, unsigned: false, negative: false }
    }

    /// A hexadecimal literal.
    pub const fn hex(magnitude: u64) -> Self {
        Self::new(magnitude, Radix::Hexadecimal)
    }

    /// The value of the digits.
    #[inline]
    pub const fn magnitude(self) -> u64 {
        u64::from_le_bytes(self.magnitude)
    }

    /// The value with its sign, in two's complement.
    #[inline]
    pub const fn bits(self) -> u64 {
        if self.negative { self.magnitude().wrapping_neg() } else { self.magnitude() }
    }

    /// The value, if converting it back gives this very literal.
    #[inline]
    pub fn as_plain_decimal(self) -> Option<i64> {
        let value = self.bits() as i64;
        (self.radix == Radix::Decimal && !self.unsigned && self.negative == (value < 0)).then_some(value)
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, suffix) = (if self.negative { "-" } else { "" }, if self.unsigned { "U" } else { "" });
        let magnitude = self.magnitude();
        match self.radix {
            Radix::Binary => write!(f, "{sign}0b{magnitude:b}{suffix}"),
            Radix::Octal => write!(f, "{sign}0{magnitude:o}{suffix}"),
            Radix::Decimal => write!(f, "{sign}{magnitude}{suffix}"),
            Radix::Hexadecimal => write!(f, "{sign}0x{magnitude:X}{suffix}"),
        }
    }
}

/// How a float is written, which decides how ptxas converts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum FloatKind {
    /// `0f3F800000`: 32 bits, which are not converted where 64 are needed.
    Single,
    /// `0d3FF0000000000000`: 64 bits.
    Double,
    /// `1.0`: 64 bits.
    Decimal,
}

/// A floating-point literal. Two are equal if their kinds and bits are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    bits: [u8; 8],
    kind: FloatKind,
}

impl Float {
    /// A literal with these bits. A value that no decimal literal has (negative, subnormal, not finite) becomes `0d`.
    #[inline]
    pub fn from_bits(bits: u64, kind: FloatKind) -> Self {
        let value = f64::from_bits(bits);
        let (bits, kind) = match kind {
            FloatKind::Single => (bits & u64::from(u32::MAX), kind),
            FloatKind::Decimal if bits == 0 || value.is_normal() && value > 0.0 => (bits, kind),
            _ => (bits, FloatKind::Double),
        };
        Self { bits: bits.to_le_bytes(), kind }
    }

    /// The bits; for [`FloatKind::Single`], the low 32.
    #[inline]
    pub fn bits(self) -> u64 {
        u64::from_le_bytes(self.bits)
    }

    /// How it is written.
    #[inline]
    pub fn kind(self) -> FloatKind {
        self.kind
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            FloatKind::Single => write!(f, "0f{:08X}", self.bits()),
            FloatKind::Double => write!(f, "0d{:016X}", self.bits()),
            // `Debug` gives the shortest text with the same bits, and always a dot or an exponent.
            FloatKind::Decimal => write!(f, "{:?}", f64::from_bits(self.bits())),
        }
    }
}

impl fmt::Debug for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A constant expression, as written. [`Expr::evaluate`] gives its value.
#[derive(Clone, Debug, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(remote = "Self"))]
pub enum Expr {
    /// An integer.
    Int(Integer),
    /// A float.
    Float(Float),
    /// `WARP_SZ`.
    WarpSize,
    /// `(inner)`.
    Parenthesized(Box<Expr>),
    /// An operator or cast before its operand.
    Unary(UnaryOp, Box<Expr>),
    /// Binary operators, applied from the left.
    Chain(Box<Chain>),
    /// `condition ? then : otherwise`.
    Conditional(Box<[Expr; 3]>),
}

impl Expr {
    /// The value of `WARP_SZ`.
    pub const WARP_SIZE: u32 = 32;

    /// A chain without operators stands for its only operand.
    pub(crate) fn without_lone_chains(&self) -> &Self {
        match self {
            Self::Chain(chain) if chain.rest.is_empty() => chain.first.without_lone_chains(),
            _ => self,
        }
    }

    /// `left op right`. The printer adds the parentheses that precedence needs.
    pub fn binary(left: impl Into<Expr>, op: BinaryOp, right: impl Into<Expr>) -> Self {
        match left.into() {
            Self::Chain(mut chain) if chain.precedence() == op.precedence() => {
                chain.rest.push((op, right.into()));
                Self::Chain(chain)
            }
            first => Self::Chain(Box::new(Chain { first, rest: vec![(op, right.into())] })),
        }
    }
}

/// `a + b - c`, evaluated from the left. It is flat so that a long sum needs no deep recursion.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Chain {
    /// The leftmost operand.
    pub first: Expr,
    /// Each operator with its right operand.
    pub rest: Vec<(BinaryOp, Expr)>,
}

impl Chain {
    /// The precedence of its last operator. In a parsed chain, all have the same.
    pub fn precedence(&self) -> u8 {
        self.rest.last().map_or(u8::MAX, |(op, _)| op.precedence())
    }
}

/// An operator before one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum UnaryOp {
    /// `+`.
    Plus,
    /// `-`.
    Minus,
    /// `!`.
    Not,
    /// `~`.
    Complement,
    /// `(.s64)`.
    ToSigned,
    /// `(.u64)`.
    ToUnsigned,
}

macro_rules! binary_operators {
    ($($name:ident $text:literal $precedence:literal),*) => {
        /// An operator between two operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum BinaryOp {
            $(#[doc = concat!("`", $text, "`.")] $name),*
        }

        impl BinaryOp {
            /// The operator with this spelling.
            pub fn new(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The spelling.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text),*
                }
            }

            /// How tightly it binds, from 1 for `||`.
            pub fn precedence(self) -> u8 {
                match self {
                    $(Self::$name => $precedence),*
                }
            }
        }
    };
}

binary_operators! {
    Multiply "*" 10, Divide "/" 10, Remainder "%" 10, Add "+" 9, Subtract "-" 9, ShiftLeft "<<" 8, ShiftRight ">>" 8,
    Less "<" 7, LessOrEqual "<=" 7, Greater ">" 7, GreaterOrEqual ">=" 7, Equal "==" 6, NotEqual "!=" 6,
    BitAnd "&" 5, BitXor "^" 4, BitOr "|" 3, And "&&" 2, Or "||" 1
}

impl From<Integer> for Expr {
    #[inline]
    fn from(integer: Integer) -> Self {
        Self::Int(integer)
    }
}

impl From<Float> for Expr {
    #[inline]
    fn from(float: Float) -> Self {
        Self::Float(float)
    }
}

macro_rules! from_numbers {
    ($literal:ident: $($number:ty),* => |$value:ident| $convert:expr) => {$(
        impl From<$number> for $literal {
            #[inline]
            fn from($value: $number) -> Self {
                $convert
            }
        }

        impl From<$number> for Expr {
            #[inline]
            fn from(value: $number) -> Self {
                $literal::from(value).into()
            }
        }
    )*};
}

from_numbers!(Integer: bool, u8, u16, u32, u64, usize => |value| Self::new(value as _, Radix::Decimal));
from_numbers!(Integer: i8, i16, i32, i64, isize => |value| Self { negative: value < 0, ..value.unsigned_abs().into() });
from_numbers!(Float: f32 => |value| Self::from_bits(value.to_bits().into(), FloatKind::Single));
from_numbers!(Float: f64 => |value| Self::from_bits(value.to_bits(), FloatKind::Double));
