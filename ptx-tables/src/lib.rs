//! The resolved spec as plain tables, and the logic that reads them.
//!
//! `ptx-codegen` builds an [`Isa`] from spec files and writes it out as the static `ptx_ast::ISA`. Both sides use
//! the same types, so whatever works on the compiled spec also works on a draft that was never built.
//!
//! The tables grow with the spec language. Their enums are `#[non_exhaustive]`. Their structs cannot be, since other
//! crates of this project make them, so each has a hidden last field that keeps users from listing every field.

mod access;
mod describe;
mod expr;
mod formula;
mod instruction;
mod isa;
mod matcher;
mod mismatch;
mod notation;
mod operand;
mod outcomes;
mod release;
mod remedy;
mod version;

pub use access::{AccessInfo, AccessKind, Amount, QueueAction, QueueStep, Space};
pub use describe::{Describer, either};
pub use expr::{Expr, Fact, Facts, Function, Operator};
pub use formula::{Computation, Convergence, Coordinate, Formula, Operation};
pub use instruction::{
    EffectRule, Effects, Field, FieldKind, FieldQuirk, Form, Gate, GateKind, InstructionInfo, MAX_FIELDS, MAX_OPERANDS,
    Modifiers, OperandField, Rule, Stage,
};
pub use isa::{
    Change, EnumInfo, Feature, Ignored, Isa, Literals, SpecialRegister, TargetInfo, TargetSet, TypeInfo, TypeKind,
    Word, WordInfo,
};
pub use matcher::{Mnemonic, Presence};
pub use mismatch::{Mismatch, nearest, quoted, quoted_list};
pub use notation::{Kind as ValueKind, Notation};
pub use operand::{Accepts, Brackets, OperandInfo, Role, Shape};
pub use release::{Constructs, Release};
pub use version::{InvalidVersion, Version};
