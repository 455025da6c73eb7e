//! What a form computes, and which threads must execute it together.

use crate::Expr;

/// The value that a form gives one of its results.
#[derive(Debug)]
pub struct Computation {
    /// The name of the operand, or part of one, that is written.
    pub result: &'static str,
    /// Its value, which is then cut to its type. This says nothing where an operand is a vector.
    pub formula: &'static Formula,
    /// When it applies, if not always. For each result, the first that applies counts.
    pub when: Option<&'static Expr>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// Integer arithmetic on operands.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Formula {
    /// The operand with this name, extended to 64 bits with its sign if its type has one.
    Operand(&'static str),
    /// A number that the modifiers give.
    Number(&'static Expr),
    /// The first formula if the condition on the modifiers holds, and otherwise the second.
    If(&'static Expr, &'static Formula, &'static Formula),
    /// An operation on these arguments.
    Apply(Operation, &'static [&'static Formula]),
}

/// A step of a [`Formula`]. It is signed if the first operand in it is. A comparison gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "most names say it all")]
#[non_exhaustive]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Minimum,
    Maximum,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// The second argument if the first is not 0, and otherwise the third.
    Select,
    /// The generic address for one in the instruction's state space.
    ToGeneric,
    /// The address in the instruction's state space for a generic one.
    FromGeneric,
    /// Whether a generic address lies in the instruction's state space.
    IsInSpace,
    /// The same place in another block's shared memory.
    InOtherBlock,
    /// Whether this thread is the one that is picked from the lanes in a mask.
    IsElected,
}

impl Operation {
    /// How the spec language writes each, and its number of arguments.
    pub const ALL: &[(Self, &str, usize)] = &[
        (Self::Add, "+", 2),
        (Self::Subtract, "-", 2),
        (Self::Multiply, "*", 2),
        (Self::Divide, "/", 2),
        (Self::Remainder, "%", 2),
        (Self::Minimum, "min", 2),
        (Self::Maximum, "max", 2),
        (Self::And, "and", 2),
        (Self::Or, "or", 2),
        (Self::Xor, "xor", 2),
        (Self::ShiftLeft, "shl", 2),
        (Self::ShiftRight, "shr", 2),
        (Self::Equal, "==", 2),
        (Self::NotEqual, "!=", 2),
        (Self::Less, "<", 2),
        (Self::LessOrEqual, "<=", 2),
        (Self::Select, "select", 3),
        (Self::ToGeneric, "to_generic", 1),
        (Self::FromGeneric, "from_generic", 1),
        (Self::IsInSpace, "is_in_space", 1),
        (Self::InOtherBlock, "in_other_block", 1),
        (Self::IsElected, "is_elected", 1),
    ];
}

/// Threads of a warp must execute a form together.
#[derive(Debug)]
pub struct Convergence {
    /// The operand that names their lanes, which may then meet at different statements. Without one, the whole warp
    /// must execute the same statement.
    pub mask: Option<&'static str>,
    /// When that is so, if not always.
    pub when: Option<&'static Expr>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// What a special register says about where a thread is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Coordinate {
    /// Its position in its block.
    Thread,
    /// Its position in its warp.
    Lane,
    /// A set of lanes that depends on its own.
    LaneMask,
    /// The position of its block in the grid.
    Block,
}
