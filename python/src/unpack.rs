//! The PTX inside binaries.

use std::fs::File;
use std::io::Cursor;
use std::path::PathBuf;

use ptx::binaries::{self, ErrorKind, Format, Options};
use ptx_tools::shared::variant_name;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::failure::{Class, Failure};
use crate::text::{Str, Text};

/// A module in a container. `bytes` and `str` read and decompress it.
#[pyclass(module = "ptx_tools", frozen)]
pub struct PackedModule {
    module: binaries::PackedModule<'static>,
    /// The container's name in messages.
    container: String,
}

/// The PTX modules in a fatbin, object file, archive, executable, library or text from cuobjdump.
///
/// `file` is a path or the contents.
#[pyfunction]
#[pyo3(signature = (file, *, scan = false, any_size = false))]
pub fn unpack(file: &Bound<'_, PyAny>, scan: bool, any_size: bool) -> PyResult<Vec<PackedModule>> {
    let (py, mut options) = (file.py(), Options::default());
    (options.scan, options.any_size) = (scan, any_size);
    let is_contents =
        |text: &Text| !file.is_instance_of::<PyString>() || Format::of(text.as_ref()) == Some(Format::Printout);
    let (container, modules) = match file.extract::<Text>().ok().filter(is_contents) {
        Some(contents) => ("<bytes>".into(), py.detach(|| options.unpack(Cursor::new(contents)))),
        None => {
            let path: PathBuf = file.extract()?;
            let container = path.display().to_string();
            let named = |error: std::io::Error| std::io::Error::new(error.kind(), format!("{container}: {error}"));
            let modules = py.detach(|| File::open(&path).map(|file| options.unpack(file))).map_err(named)?;
            (container, modules)
        }
    };
    let modules = modules.map_err(|error| exception(&container, &error))?;
    Ok(modules.into_iter().map(|module| PackedModule { module, container: container.clone() }).collect())
}

fn exception(place: &str, error: &binaries::Error) -> PyErr {
    let message = format!("{place}: {error}");
    match error.kind() {
        ErrorKind::Io => PyOSError::new_err(message),
        kind => Failure::new(Class::Unpack, variant_name(kind).replace('_', "-"), message).into(),
    }
}

impl PackedModule {
    fn read(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let place = || format!("{}, module {}", self.container, self.module.number);
        py.detach(|| self.module.bytes()).map_err(|error| exception(&place(), &error))
    }
}

#[pymethods]
impl PackedModule {
    /// Its position among the container's modules, from 1.
    #[getter]
    fn number(&self) -> usize {
        self.module.number
    }

    /// The architecture that it was compiled for.
    #[getter]
    fn arch(&self) -> Option<String> {
        self.module.architecture.map(|architecture| architecture.to_string())
    }

    /// Its version of the PTX ISA.
    #[getter]
    fn version(&self) -> Option<String> {
        self.module.version.map(|version| version.to_string())
    }

    /// The member of an archive that holds it. This can be any text, so make no path of it.
    #[getter]
    fn member(&self) -> Option<&str> {
        self.module.member.as_deref()
    }

    /// Its name in the fatbin, which can be any text too.
    #[getter]
    fn identifier(&self) -> Option<&str> {
        self.module.identifier.as_deref()
    }

    /// The options for ptxas, such as "--compile-only".
    #[getter]
    fn ptxas_options(&self) -> Option<&str> {
        self.module.ptxas_options.as_deref()
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.read(py)?))
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<Str> {
        self.read(py).map(Str)
    }

    fn __repr__(&self) -> String {
        format!("<ptx_tools.PackedModule {} of {}>", self.module.number, self.container)
    }
}
