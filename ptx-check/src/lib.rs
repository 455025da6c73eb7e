//! Checks NVIDIA PTX as ptxas does, without CUDA: names, operands, declarations, versions and targets.
//!
//! [`check`] lists the faults of a module, and a [`Checker`] does so for a chosen release and architecture. [`requires`]
//! says which headers it could have, and [`retarget`] gives it another.
//! [`Scopes`] is the name resolution that they are built on.

pub use ptx_ast::codes;

mod call;
mod checker;
mod debug;
mod declaration;
mod directive;
mod faults;
mod focus;
mod header;
mod initializer;
mod instruction;
mod linkage;
mod namesakes;
mod needs;
mod parts;
mod pass;
mod pragma;
mod printable;
mod release;
mod requirements;
mod retarget;
mod shared_memory;
mod signature;
mod storage;
mod support;
mod text;
mod undeclared;
mod unresolved;
mod walk;

pub use checker::Checker;
pub use needs::Need;
pub use parts::PartChecker;
pub use ptx_ast::names::{Binding, Duplicate, Scopes, Symbol, SymbolId, SymbolKind, VariableInfo, VariableRole};
pub use requirements::{Requirements, requires};
pub use retarget::{NewVersion, Retarget, retarget, unify_headers};

use ptx_ast::{Diagnostic, Module};

/// Every fault of a module, parsed or built. ptxas refuses the module if any of them [is an error](Diagnostic::is_error).
///
/// What the recovering parser left as [`Invalid`](ptx_ast::Invalid) is not reported again.
pub fn check(module: &Module) -> Vec<Diagnostic> {
    Checker::default().check(module)
}

/// Parses and checks a module, and gives every fault in order: what ptxas would say of a file with these bytes.
///
/// Unlike the parser, this refuses a byte order mark and a final NUL, and warns of a comment that is not ASCII. Where
/// there are syntax faults, the tree has [`Invalid`](ptx_ast::Invalid) nodes.
pub fn check_text(text: &str) -> (Module, Vec<Diagnostic>) {
    Checker::default().check_text(text)
}
