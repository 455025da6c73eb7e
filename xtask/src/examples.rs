//! The examples that print a module.

use anyhow::Result;

pub const NAMES: [&str; 6] = ["saxpy", "reduce", "mma_gemm", "tma_wgmma", "tcgen05", "tiny_compiler"];

/// Builds and runs an example, and gives what it prints.
pub fn text(name: &str) -> Result<String> {
    crate::output_of(crate::cargo(crate::root()).args(["run", "--quiet", "--package", "ptx", "--example", name]))
}
