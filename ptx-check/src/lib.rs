//! Checks NVIDIA PTX as ptxas does, without CUDA: names, operands, declarations, versions and targets.
//!
//! [`check`] lists the faults of a module. [`requires`] says which headers it could have, and [`retarget`] gives it
//! another. [`Scopes`] is the name resolution that they are built on.

pub use ptx_ast::codes;

mod call;
mod debug;
mod declaration;
mod directive;
mod faults;
mod header;
mod initializer;
mod instruction;
mod linkage;
mod namesakes;
mod needs;
mod pass;
mod pragma;
mod printable;
mod requirements;
mod retarget;
mod signature;
mod storage;
mod support;
mod text;
mod undeclared;
mod walk;

pub use needs::Need;
pub use ptx_ast::names::{Binding, Duplicate, Scopes, Symbol, SymbolId, SymbolKind, VariableInfo, VariableRole};
pub use requirements::{Requirements, requires};
pub use retarget::{NewVersion, Retarget, retarget, unify_headers};
pub use text::check_text;

use ptx_ast::{Diagnostic, Module};

/// Every fault of a module, parsed or built. ptxas refuses the module if any of them [is an error](Diagnostic::is_error).
///
/// What the recovering parser left as [`Invalid`](ptx_ast::Invalid) is not reported again.
pub fn check(module: &Module) -> Vec<Diagnostic> {
    walk::run(module, None).0
}
