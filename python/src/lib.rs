//! The native part of the Python package `ptx_tools`. Its doc comments are Python's docstrings.
//!
//! It converts values and keeps handles valid. All that knows PTX is in the crates `ptx` and `ptx-tools`.

#![cfg(feature = "extension")]

mod body;
mod checking;
mod document;
mod failure;
mod function;
mod input;
mod instruction;
mod kernels;
mod link;
mod module;
mod operand;
mod record;
mod source;
mod statement;
mod statements;
mod text;
mod unpack;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        checking::{Need, Requirements, check, lint, requires},
        failure::{Diagnostic, Related},
        function::Function,
        instruction::{Access, Instruction},
        kernels::{Kernel, Param, Pointer, SharedVariable},
        link::link,
        module::{Module, parse},
        operand::Operand,
        statement::Statement,
        statements::Statements,
        unpack::{PackedModule, unpack},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The instruction set as data: what `ptx-tools spec` prints.
    #[pyfunction]
    fn spec(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let json = py.detach(|| ptx_tools::shared::spec().to_string());
        py.import("json")?.call_method1("loads", (json,))
    }

    /// Runs the command line, and gives its exit status.
    #[pyfunction]
    fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| ptx_tools::run(arguments))
    }
}
