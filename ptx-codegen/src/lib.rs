//! Generates typed PTX instructions from `.ptxspec` files.
//!
//! [`load`] reads the files with a pest grammar and resolves them into one [`Isa`]. The emitters in [`emit`] read that
//! and nothing else. [`build`] does both for a build script.

pub mod api;
pub mod emit;
pub mod syntax;

mod build_script;
mod error;
mod extend;
mod file_order;
mod naming;
mod resolve;
mod source;

pub use build_script::build;
pub use emit::Output;
pub use error::SpecError;
pub use extend::load_extended;
use ptx_tables::Isa;
pub use resolve::{Expansion, Slot, Variant, expand, resolve, targets_meant_by};
pub use source::Source;

/// Resolves spec files into tables. Their names and their order do not matter.
///
/// The tables are the types that `ptx-ast` holds as statics, so they and the sources are never freed.
///
/// # Errors
/// The first fault, with its file, line and excerpt.
pub fn load(sources: impl IntoIterator<Item = Source>) -> Result<&'static Isa, SpecError> {
    resolve(&file_order::parse_in_order(sources)?.1)
}
