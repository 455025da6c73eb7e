//! The syntax tree of PTX, its lexer, and the instruction types generated from the spec.
//!
//! A [`Module`] is plain, owned data: a list of [`Item`]s, whose functions hold [`Statement`]s. Each instruction has
//! one struct in [`instructions`](mod@instructions), with its modifiers as enums from [`modifiers`] and its operands as [`Operand`]s.
//!
//! [`Inspect`] says what any instruction [means](meaning), and [`names`] what each name refers to. [`Visit`],
//! [`VisitMut`] and [`instructions()`] walk a tree. Nodes print with `Display`.

pub mod codes;
pub mod lexer;
pub mod meaning;
pub mod names;
pub mod tree;

mod body;
mod diagnostic;
mod eval;
mod instruction;
mod report;
#[cfg(feature = "serde")]
mod serialize;
mod text;
mod traversal;

#[doc(hidden)]
pub mod glue;
#[doc(hidden)]
#[allow(missing_docs, reason = "only `ptx-unparser` uses it")]
pub mod layout;
#[cfg(feature = "reach")]
#[doc(hidden)]
pub mod reach;

pub use body::{instructions, statements};
pub use diagnostic::{Diagnostic, Severity};
pub use eval::{EvalError, Value};
pub use generated::{Instruction, Opcode, instructions, modifiers};
pub use instruction::{Modifier, OperandFields, OperandFieldsMut};
pub use meaning::Inspect;
pub use modifiers::{StateSpace, Type, Vector};
pub use ptx_tables::{self as tables, Effects, Mnemonic, Role, Version};
pub use report::{Position, Report};
pub use spec::{ISA, features};
pub use text::{Name, StringLiteral};
pub use thin_vec::{ThinVec, thin_vec};
pub use traversal::visit::{self, Visit};
pub use traversal::visit_mut::{self, VisitMut};
pub use tree::*;

/// The deepest that blocks, parentheses, unary operators and initialiser braces may nest.
pub const MAX_NESTING: usize = 256;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}

mod spec {
    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}
