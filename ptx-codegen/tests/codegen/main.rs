//! The generator and its command line, through their public interfaces.

#[cfg(feature = "cli")]
mod commands;
mod errors;
mod file_order;
mod generated;
#[cfg(feature = "cli")]
mod manuals;
mod paste;
mod stored;

use ptx_codegen::{Source, SpecError};
use ptx_tables::Isa;

/// The built-in spec.
fn spec() -> Vec<Source> {
    Source::embedded(ptx_spec::FILES)
}

/// Only the types, shared enums, versions and targets, which load much faster.
fn vocabulary() -> Vec<Source> {
    let names = ["language/modifiers.ptxspec", "language/targets.ptxspec", "language/types.ptxspec"];
    spec().into_iter().filter(|source| names.contains(&source.name)).collect()
}

/// Adds a user's file to `base`.
fn extend(base: Vec<Source>, text: &str) -> Result<&'static Isa, SpecError> {
    ptx_codegen::load_extended(base, vec![Source::new("extra.ptxspec", text)])
}
