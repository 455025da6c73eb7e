//! `Module`, and the operations on a whole one.

use std::sync::Arc;

use ptx::analysis::{
    RenameError, UnknownFunction, extract_all, print_preserving, rename_all, renumber, strip_debug, strip_unused,
    undefined_names,
};
use ptx::parser::Options;
use ptx::unparser::Printer;
use ptx::{Retarget, codes};
use ptx_tools::shared;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMapping, PyTuple, PyType};

use crate::document::Document;
use crate::failure::{Class, Failure, Fallible};
use crate::function::Function;
use crate::kernels::Kernel;
use crate::source::{Source, UNNAMED};
use crate::text::{Str, Text, unescape};

/// A parsed module. `str` and `bytes` give its text, in which all that was not edited is as it was.
#[pyclass(module = "ptx_tools", frozen)]
pub struct Module(pub Arc<Document>);

/// Parses a module, or raises `ParseError` with every syntax fault.
#[pyfunction]
#[pyo3(signature = (text, *, name = None, keep_unknown = false))]
pub fn parse(py: Python<'_>, text: Text, name: Option<&str>, keep_unknown: bool) -> Fallible<Module> {
    let mut options = Options::default();
    options.unknown_instructions = keep_unknown;
    let parsed = py.detach(|| Source::parse_argument(name.unwrap_or(UNNAMED), text, options))?;
    Ok(Module(Document::new(parsed, options)))
}

/// Reads an argument as the command line reads the option of that name.
pub fn option<T>(name: &str, text: Option<&str>, read: fn(&str) -> Result<T, String>) -> PyResult<Option<T>> {
    let read = |text| read(text).map_err(|cause| PyValueError::new_err(format!("{name}={text:?}: {cause}")));
    text.map(read).transpose()
}

#[pymethods]
impl Module {
    /// Its name in messages.
    #[getter]
    pub fn name(&self) -> &str {
        self.0.source.name()
    }

    /// Its `.version`, such as "8.4".
    #[getter]
    fn version(&self, py: Python<'_>) -> Option<String> {
        self.0.briefly(py, |state| state.header().version().map(|version| version.to_string()))
    }

    /// The architecture in its `.target`, such as "sm_90a".
    #[getter]
    fn target(&self, py: Python<'_>) -> Option<String> {
        self.0.briefly(py, |state| state.header().target_name().map(ToString::to_string))
    }

    /// The other entries of its `.target`, such as "debug".
    #[getter]
    fn target_options(&self, py: Python<'_>) -> Vec<String> {
        self.0.briefly(py, |state| {
            let options = state.header().target_entries().filter(|entry| entry.architecture().is_none());
            options.map(|entry| entry.as_str().into()).collect()
        })
    }

    /// Its `.address_size`.
    #[getter]
    fn address_size(&self, py: Python<'_>) -> Option<u32> {
        self.0.briefly(py, |state| state.header().address_size())
    }

    /// The kernels and device functions that it defines, in order.
    #[getter]
    fn functions(&self, py: Python<'_>) -> Vec<Function> {
        let spans = self.0.briefly(py, |state| state.functions());
        spans.into_iter().map(|span| Function { document: self.0.clone(), span }).collect()
    }

    /// The kernel or device function with this name, or `UnknownFunctionError` with the near ones.
    fn function(&self, py: Python<'_>, name: &str) -> Fallible<Function> {
        let span = self.0.briefly(py, |state| state.function_named(name)).map_err(unknown_function)?;
        Ok(Function { document: self.0.clone(), span })
    }

    /// What a launch needs to know of each kernel, when it is assembled for `arch` or else for its own target.
    #[pyo3(signature = (*, arch = None))]
    fn kernels(&self, py: Python<'_>, arch: Option<&str>) -> PyResult<Vec<Kernel>> {
        let arch = option("arch", arch, shared::architecture)?;
        let kernels = self.0.at_length(py, |state| {
            let tree = state.tree();
            Some(ptx::analysis::kernels(tree, arch.or(tree.target())?).iter().map(Kernel::new).collect())
        });
        let message = "the module has no `.target` with a known architecture; name one with `arch=`";
        Ok(kernels.ok_or_else(|| Failure::new(Class::Header, codes::HEADER, message))?)
    }

    /// The functions and variables that it uses and does not define.
    fn undefined_names(&self, py: Python<'_>) -> Vec<String> {
        self.0.at_length(py, |state| undefined_names(state.tree()).iter().map(|it| it.name.to_string()).collect())
    }

    /// Adds variables or functions after the header, and after those that earlier calls have added.
    fn declare(&self, py: Python<'_>, text: Text) -> Fallible<()> {
        self.0.declare(py, text.as_ref())
    }

    /// Changes the header in place. `HeaderError` lists what stands in the way, and the module then stays as it was.
    #[pyo3(signature = (*, version = None, target = None, cuda = None, drop_debug = false, allow_changed_results = false))]
    fn retarget(
        &self,
        py: Python<'_>,
        version: Option<&str>,
        target: Option<&str>,
        cuda: Option<&str>,
        drop_debug: bool,
        allow_changed_results: bool,
    ) -> PyResult<()> {
        let mut change = Retarget::default();
        change.version = option("version", version, shared::version)?.unwrap_or_default();
        change.target = option("target", target, shared::target)?.and(target);
        change.cuda = option("cuda", cuda, shared::release)?;
        (change.drop_debug, change.allow_changed_results) = (drop_debug, allow_changed_results);
        Ok(self.0.at_length(py, |state| {
            let was_edited = state.is_edited();
            let Err(obstacles) = change.apply(state.tree_mut()) else { return Ok(()) };
            if !was_edited {
                return Err(self.0.source.failure(Class::Header, &obstacles));
            }
            // Inserted statements have a place only in the printed text.
            let (source, mut printed) = Source::parse(self.name(), &self.0.print(state), self.0.options)?;
            Err(source.failure(Class::Header, &change.apply(&mut printed).err().unwrap_or(obstacles)))
        })?)
    }

    /// Removes debug data, or what no kernel and no visible symbol reaches, in place.
    #[pyo3(signature = (*, debug = false, unused = false))]
    fn strip(&self, py: Python<'_>, debug: bool, unused: bool) -> PyResult<()> {
        if !debug && !unused {
            return Err(PyTypeError::new_err("strip() needs debug=True, unused=True or both"));
        }
        self.0.at_length(py, |state| {
            if debug {
                strip_debug(state.tree_mut());
            }
            if unused {
                strip_unused(state.tree_mut());
            }
        });
        Ok(())
    }

    /// A new module with these kernels or functions, and only what they reach.
    #[pyo3(signature = (name, /, *names))]
    fn extract(&self, py: Python<'_>, name: String, names: Vec<String>) -> Fallible<Self> {
        self.0.at_length(py, |state| {
            let part = extract_all(state.tree(), [name].into_iter().chain(names)).map_err(unknown_function)?;
            let text = unescape(print_preserving(&part, self.0.source.text()));
            Document::parse(self.name(), &text, self.0.options).map(Self)
        })
    }

    /// Renames a symbol of the module, or of the function with that name, in place.
    #[pyo3(signature = (old, new, *, function = None))]
    fn rename(&self, py: Python<'_>, old: &str, new: &str, function: Option<&str>) -> Fallible<()> {
        self.0.at_length(py, |state| rename_all(state.tree_mut(), [(function, old, new)]).map_err(refused_renaming))
    }

    /// `rename` for each old name and its new one, all at once.
    #[pyo3(signature = (names, *, function = None))]
    fn rename_all(&self, py: Python<'_>, names: Bound<'_, PyMapping>, function: Option<&str>) -> PyResult<()> {
        let names: Vec<(String, String)> = names.items()?.extract()?;
        let renamings = names.iter().map(|(old, new)| (function, old.as_str(), new.as_str()));
        Ok(self.0.at_length(py, |state| rename_all(state.tree_mut(), renamings).map_err(refused_renaming))?)
    }

    /// Its text in the standard layout, as from `ptx-tools fmt`. The module stays as it is.
    #[pyo3(signature = (*, strip_comments = false, renumber = false))]
    fn format(&self, py: Python<'_>, strip_comments: bool, renumber: bool) -> Str {
        let mut printer = Printer::default();
        printer.strip_comments = strip_comments;
        self.0.at_length(py, |state| {
            let renumbered = renumber.then(|| state.tree().clone()).map(|mut copy| {
                self::renumber(&mut copy);
                copy
            });
            Str(unescape(printer.print(renumbered.as_ref().unwrap_or(state.tree()))))
        })
    }

    fn __str__(&self, py: Python<'_>) -> Str {
        Str(self.print(py))
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.print(py))
    }

    fn __repr__(&self) -> String {
        format!("<ptx_tools.Module {}>", self.name())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, module) = (this.py(), this.get());
        let arguments = (module.__bytes__(py), module.name(), module.0.options.unknown_instructions);
        (this.getattr("_restore")?, arguments).into_pyobject(py)
    }

    #[classmethod]
    fn _restore(class: &Bound<'_, PyType>, text: Text, name: &str, keep_unknown: bool) -> Fallible<Self> {
        parse(class.py(), text, Some(name), keep_unknown)
    }
}

impl Module {
    pub fn print(&self, py: Python<'_>) -> Vec<u8> {
        self.0.at_length(py, |state| self.0.print(state))
    }
}

fn unknown_function(error: UnknownFunction) -> Failure {
    Failure::new(Class::UnknownFunction, codes::UNDEFINED, error)
}

fn refused_renaming(error: RenameError) -> Failure {
    let code = match error {
        RenameError::NotFound(_) => codes::UNDECLARED,
        RenameError::InvalidName(_) => codes::BAD_NAME,
        RenameError::AmbiguousInDebugData(_) | RenameError::SpelledInDebugData(_) => codes::DEBUG_INFO,
        _ => codes::DUPLICATE,
    };
    Failure::new(Class::Rename, code, error)
}
