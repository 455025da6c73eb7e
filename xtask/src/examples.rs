//! The examples that print a module. They are compiled in, so that the program needs no cargo to run them.

#![allow(dead_code, reason = "each has a `main`")]

#[path = "../../examples/mma_gemm.rs"]
mod mma_gemm;
#[path = "../../examples/reduce.rs"]
mod reduce;
#[path = "../../examples/saxpy.rs"]
mod saxpy;
#[path = "../../examples/softmax.rs"]
mod softmax;
#[path = "../../examples/ssa_backend.rs"]
mod ssa_backend;
#[path = "../../examples/tcgen05.rs"]
mod tcgen05;
#[path = "../../examples/tiny_compiler/main.rs"]
mod tiny_compiler;
#[path = "../../examples/tma_wgmma.rs"]
mod tma_wgmma;

use anyhow::{Result, anyhow};

#[derive(Clone, Copy)]
pub struct Example {
    pub name: &'static str,
    build: fn() -> Result<ptx::Module>,
}

pub const ALL: [Example; 8] = [
    Example { name: "saxpy", build: || Ok(saxpy::build()?) },
    Example { name: "reduce", build: || Ok(reduce::build()?) },
    Example { name: "mma_gemm", build: || Ok(mma_gemm::build()?) },
    Example { name: "tma_wgmma", build: || Ok(tma_wgmma::build()?) },
    Example { name: "tcgen05", build: || Ok(tcgen05::build()?) },
    Example { name: "tiny_compiler", build: || tiny_compiler::build(None).map_err(|error| anyhow!("{error}")) },
    Example { name: "softmax", build: || Ok(softmax::build()?) },
    Example { name: "ssa_backend", build: || ssa_backend::build().map_err(|error| anyhow!(error)) },
];

impl Example {
    /// What it prints.
    pub fn text(&self) -> Result<String> {
        Ok(ptx::print(&(self.build)()?))
    }
}
