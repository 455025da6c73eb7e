//! `Function`: a handle to a kernel or device function.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ptx::ast::Span;
use pyo3::prelude::*;

use crate::body::Place;
use crate::document::{Document, State};
use crate::failure::Fallible;
use crate::statements::Statements;
use crate::text::{Str, Text};

/// A kernel or device function of a module. `str` gives its text in the standard layout.
#[pyclass(module = "ptx_tools", frozen, eq, hash)]
#[derive(Clone)]
pub struct Function {
    pub document: Arc<Document>,
    pub span: Span,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span.hash(state);
    }
}

impl Function {
    fn read<T>(&self, py: Python<'_>, read: impl FnOnce(&ptx::ast::Function) -> T) -> Fallible<T> {
        self.present(self.document.briefly(py, |state| state.function(self.span).map(|it| read(it))))
    }

    fn present<T>(&self, found: Option<T>) -> Fallible<T> {
        found.ok_or_else(|| self.document.removed("function", self.span))
    }

    fn list(&self, py: Python<'_>, only_instructions: bool) -> Fallible<Statements> {
        let list = |state: &mut State| state.list(self.span, only_instructions);
        let ready = self.document.briefly(py, |state| state.is_listed(self.span).then(|| list(state)));
        let listed = self.present(ready.unwrap_or_else(|| self.document.at_length(py, list)))?;
        Ok(Statements { function: self.clone(), listed })
    }
}

#[pymethods]
impl Function {
    /// Its name.
    #[getter]
    fn name(&self, py: Python<'_>) -> Fallible<String> {
        self.read(py, |function| function.name.to_string())
    }

    /// Whether it is an `.entry`.
    #[getter]
    fn is_kernel(&self, py: Python<'_>) -> Fallible<bool> {
        self.read(py, ptx::ast::Function::is_kernel)
    }

    /// Its linkage, such as ".visible".
    #[getter]
    fn linkage(&self, py: Python<'_>) -> Fallible<Option<&'static str>> {
        self.read(py, |function| function.linkage.map(|linkage| linkage.as_str()))
    }

    /// The line on which it starts in the text that was parsed, from 1; None if it was added.
    #[getter]
    fn line(&self, py: Python<'_>) -> Fallible<Option<usize>> {
        self.read(py, |_| self.document.source.position(self.span).map(|position| position.line))
    }

    /// The instructions that it has now, in order, with those in nested blocks.
    #[getter]
    fn instructions(&self, py: Python<'_>) -> Fallible<Statements> {
        self.list(py, true)
    }

    /// Its instructions, labels, declarations, directives and blocks. A block comes before the statements in it.
    #[getter]
    fn statements(&self, py: Python<'_>) -> Fallible<Statements> {
        self.list(py, false)
    }

    /// Inserts statements, such as declarations of registers, at the very start of its body.
    fn prepend(&self, py: Python<'_>, text: Text) -> Fallible<()> {
        self.document.insert(py, self.span, Place::Start, text.as_ref())
    }

    fn __str__(&self, py: Python<'_>) -> Fallible<Str> {
        self.present(self.document.at_length(py, |state| {
            state.apply(self.span);
            state.function(self.span).map(Str::of)
        }))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        format!("<ptx_tools.Function {}>", self.name(py).unwrap_or_else(|_| "(removed)".into()))
    }
}
