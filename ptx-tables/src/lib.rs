//! The resolved spec as plain tables, and the logic that reads them.
//!
//! `ptx-codegen` builds an [`Isa`] from spec files and writes it out as the static `ptx_ast::ISA`. Both sides use
//! the same types, so whatever works on the compiled spec also works on a draft that was never built.

mod expr;
mod instruction;
mod isa;
mod matcher;
mod mismatch;
mod operand;
mod version;

pub use expr::{Expr, Fact, Facts, Function, Operator};
pub use instruction::{
    EffectRule, Effects, Field, FieldKind, Form, Gate, GateKind, InstructionInfo, MAX_FIELDS, MAX_OPERANDS, Modifiers,
    Rule, Stage,
};
pub use isa::{
    EnumInfo, Feature, Isa, Literals, SpecialRegister, TargetInfo, TargetSet, TypeInfo, TypeKind, Word, WordInfo,
};
pub use matcher::{Mnemonic, Presence};
pub use mismatch::{Mismatch, nearest, quoted};
pub use operand::{Accepts, Brackets, OperandInfo, Role, Shape};
pub use version::{InvalidVersion, Version};
