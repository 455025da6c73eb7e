//! Makes one module of several.

use ptx::analysis::LinkFault;
use ptx::parser::Options;
use ptx_tools::shared::{render_all, render_fault};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::document::Document;
use crate::failure::{Class, Failure, Fallible, shown};
use crate::input::Input;
use crate::module::Module;
use crate::source::{Source, UNNAMED};
use crate::text::unescape;

/// A new module that is made of several, as nvlink would join them. What is lost on the way is a `LinkWarning`.
#[pyfunction]
pub fn link(modules: &Bound<'_, PyAny>) -> PyResult<Module> {
    if modules.is_instance_of::<PyString>() || modules.is_instance_of::<PyBytes>() {
        return Err(PyTypeError::new_err("link() takes a list of modules, not one text"));
    }
    let inputs = modules.try_iter()?.map(|module| module?.extract()).collect::<PyResult<Vec<Input>>>()?;
    if inputs.is_empty() {
        return Err(PyValueError::new_err("there is no module to link"));
    }
    let py = modules.py();
    let (module, warnings) = py.detach(|| link_inputs(&inputs))?;
    for warning in warnings {
        py.import("warnings")?.call_method1("warn", (warning, py.import("ptx_tools")?.getattr("LinkWarning")?))?;
    }
    Ok(module)
}

fn link_inputs(inputs: &[Input]) -> Fallible<(Module, Vec<String>)> {
    let parse = |(input, number): (&Input, usize)| {
        let name = input.name.clone().unwrap_or_else(|| format!("<module {number}>"));
        Source::parse(&name, input.bytes(), input.options)
    };
    let (sources, modules): (Vec<_>, Vec<_>) = inputs.iter().zip(1..).map(parse).collect::<Fallible<_>>()?;
    let reports: Vec<_> = sources.iter().map(Source::report).collect();
    let render = |fault: &LinkFault| render_fault(fault, &reports, sources[fault.module].name());

    let linked = ptx::link_with_warnings(modules).map_err(|error| {
        let diagnostics = error.faults.iter().map(|fault| sources[fault.module].diagnostic(&fault.diagnostic));
        Failure::rendered(Class::Link, render_all("link", &error.faults, render), diagnostics.collect())
    })?;
    let mut options = Options::default();
    options.unknown_instructions = inputs.iter().any(|input| input.options.unknown_instructions);
    let document = Document::parse(UNNAMED, &unescape(ptx::print(&linked.module)), options)?;
    Ok((Module(document), linked.warnings.iter().map(render).map(shown).collect()))
}
