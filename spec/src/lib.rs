//! The `.ptxspec` files that describe PTX, embedded so that build scripts can read them from a published package.

/// The relative path and the text of each spec file, sorted by path.
pub static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
