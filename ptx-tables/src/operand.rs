//! What a form says about its operands.

use crate::{Expr, Word};

/// One operand of a form, or one named part of such an operand.
#[derive(Debug)]
pub struct OperandInfo {
    /// The name. An operand with parts has the name of the first.
    pub name: &'static str,
    /// What it is for; empty if the spec does not say.
    pub summary: &'static str,
    /// For an operand, its index in [`InstructionInfo::operands`](crate::InstructionInfo::operands); for a part, its
    /// position among the parts.
    pub field: u8,
    /// Its brackets.
    pub shape: Shape,
    /// The parts of a [`Shape::Tuple`], [`Shape::Pair`] or [`Shape::Vector`]. They hold the attributes.
    pub parts: &'static [&'static OperandInfo],
    /// 0 if it is required, or else a number that it shares with the operands that are present along with it.
    pub group: u8,
    /// For an optional operand, when it is present, if the modifiers decide that.
    pub present: Option<&'static Expr>,
    /// Whether it is read or written.
    pub role: Role,
    /// What it takes.
    pub accepts: Accepts,
    /// Its type, as a [`Word`]. For an address, the type of the base register.
    pub ty: Option<&'static Expr>,
    /// The type that its value has, where `ty` only says what ptxas takes.
    pub value_ty: Option<&'static Expr>,
    /// The vector lengths allowed, with 0 for a scalar. Empty for a scalar.
    pub lengths: &'static [&'static Expr],
    /// The ranges of constants allowed, both ends included. Empty for any.
    pub values: &'static [(i64, i64)],
    /// The state space of an address or variable, as a [`Word`].
    pub space: Option<&'static Expr>,
    /// The opaque types whose variables it takes.
    pub handles: &'static [Word],
    /// The selectors that may follow it, with their dots; `[0-3]` in one stands for a digit in that range.
    pub selectors: &'static [&'static str],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl OperandInfo {
    /// The type that its value has. [`TypeInfo::real`](crate::TypeInfo::real) turns the result into a PTX type.
    pub fn real_type(&self) -> Option<&'static Expr> {
        self.value_ty.or(self.ty)
    }

    /// The operand itself if it has no parts, or else those of its parts that have none.
    pub fn leaves(&self) -> Vec<&Self> {
        if self.parts.is_empty() { vec![self] } else { self.parts.iter().flat_map(|part| part.leaves()).collect() }
    }

    /// Whether `selector`, with its dot, may follow the operand.
    pub fn takes_selector(&self, selector: &str) -> bool {
        fn fits(pattern: &[u8], text: &[u8]) -> bool {
            match (pattern, text) {
                ([b'[', low, b'-', high, b']', pattern @ ..], [first, text @ ..]) => {
                    (low..=high).contains(&first) && fits(pattern, text)
                }
                ([expected, pattern @ ..], [first, text @ ..]) => expected == first && fits(pattern, text),
                _ => pattern.is_empty() && text.is_empty(),
            }
        }
        self.selectors.iter().any(|pattern| fits(pattern.as_bytes(), selector.as_bytes()))
    }
}

/// How a form writes an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// `a`: a scalar, or a vector of like elements.
    Value,
    /// `[a]`.
    Address,
    /// `[a, b]`. With only its first part, it is written like an address.
    Tuple,
    /// `{a, b}`, with named parts.
    Vector,
    /// `d|p`. With only its first part, it is written like that part.
    Pair,
    /// `(a)`: any number of values.
    List,
}

/// How an actual operand is written, as far as that tells optional operands apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Brackets {
    /// A name or a constant.
    None,
    /// `a[i]`, which is a value or an address.
    Index,
    /// `[a]` or `[a, b]`.
    Square,
    /// `{a, b}`.
    Curly,
    /// `(a, b)`.
    Round,
    /// `d|p`.
    Bar,
}

/// Whether an instruction reads or writes an operand. The registers in an address are always read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Read.
    In,
    /// Written.
    Out,
    /// Read and written.
    InOut,
}

bitflags::bitflags! {
    /// What an operand takes; the names follow the spec language.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Accepts: u32 {
        /// A register.
        const REG = 1;
        /// A constant.
        const IMM = 1 << 1;
        /// The registers in [`TypeInfo::wider`](crate::TypeInfo::wider).
        const WIDER = 1 << 2;
        /// `_`, also as a vector element.
        const SINK = 1 << 3;
        /// A special register.
        const SREG = 1 << 4;
        /// The address of a variable.
        const SYMBOL = 1 << 5;
        /// The address of a function or kernel.
        const FUNCTION = 1 << 6;
        /// `{r}` for `r`, and the reverse.
        const BRACED = 1 << 7;
        /// A vector whose elements differ in type.
        const MIXED = 1 << 8;
        /// A vector whose elements together have the size of the type.
        const PACK = 1 << 9;
        /// A code label.
        const LABEL = 1 << 10;
        /// A `.branchtargets` label.
        const TARGETS = 1 << 11;
        /// A function, or a pointer to one, to call.
        const CALLEE = 1 << 12;
        /// A `.callprototype` or `.calltargets` label, or a table of functions.
        const PROTOTYPE = 1 << 13;
        /// A `.metadata_label`.
        const METADATA = 1 << 14;
        /// Anything whose names are declared.
        const ANY = 1 << 15;
        /// `-a`.
        const MINUS = 1 << 16;
        /// `[a].unified`.
        const UNIFIED = 1 << 17;
        /// Only with one of [`OperandInfo::selectors`].
        const NEEDS_SELECTOR = 1 << 18;
        /// With a warning: an address without its brackets, a vector for a scalar, or a scalar for a vector.
        const LAX = 1 << 19;
    }
}
