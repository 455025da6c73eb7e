//! `Statement`: a handle to anything in a function's body.

use ptx::ast::{Position, Span, StatementKind};
use pyo3::prelude::*;

use crate::body::Place;
use crate::failure::Fallible;
use crate::function::Function;
use crate::text::{Str, Text};

/// A statement of a function. It stays the same one through all edits, and raises `RemovedError` once that is gone.
#[pyclass(module = "ptx_tools", frozen, subclass, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct Statement {
    /// The function that it is in.
    #[pyo3(get)]
    pub function: Function,
    pub span: Span,
}

impl Statement {
    pub fn read<T>(&self, py: Python<'_>, read: impl FnOnce(&ptx::ast::Statement) -> T) -> Fallible<T> {
        let document = &self.function.document;
        let found = document.briefly(py, |state| state.statement(self.function.span, self.span).map(read));
        found.ok_or_else(|| document.removed("statement", self.span))
    }

    fn position(&self, py: Python<'_>) -> Fallible<Option<Position>> {
        self.read(py, |_| self.function.document.source.position(self.span))
    }

    fn insert(&self, py: Python<'_>, place: fn(Span) -> Place, text: &[u8]) -> Fallible<()> {
        self.function.document.insert(py, self.function.span, place(self.span), text)
    }
}

#[pymethods]
impl Statement {
    /// "instruction", "label", "declaration", "block" or "directive".
    #[getter]
    fn kind(&self, py: Python<'_>) -> Fallible<&'static str> {
        self.read(py, |statement| match statement.kind {
            _ if statement.is_instruction() => "instruction",
            StatementKind::Label(_) => "label",
            StatementKind::Declaration(_) | StatementKind::Function(_) => "declaration",
            StatementKind::Block(_) => "block",
            _ => "directive",
        })
    }

    /// The name, if it is a label.
    #[getter]
    fn label(&self, py: Python<'_>) -> Fallible<Option<String>> {
        self.read(py, |it| if let StatementKind::Label(name) = &it.kind { Some(name.to_string()) } else { None })
    }

    /// Its line in the text that was parsed, from 1; None if it was inserted.
    #[getter]
    fn line(&self, py: Python<'_>) -> Fallible<Option<usize>> {
        Ok(self.position(py)?.map(|position| position.line))
    }

    /// Its column there, from 1.
    #[getter]
    fn column(&self, py: Python<'_>) -> Fallible<Option<usize>> {
        Ok(self.position(py)?.map(|position| position.column))
    }

    /// Whether it, or what it was in, has been removed or replaced.
    #[getter]
    fn is_removed(&self, py: Python<'_>) -> bool {
        self.function.document.briefly(py, |state| state.statement(self.function.span, self.span).is_none())
    }

    /// Inserts statements directly before it, and so after its labels.
    fn insert_before(&self, py: Python<'_>, text: Text) -> Fallible<()> {
        self.insert(py, Place::Before, text.as_ref())
    }

    /// Inserts statements directly after it and the comments on its line.
    fn insert_after(&self, py: Python<'_>, text: Text) -> Fallible<()> {
        self.insert(py, Place::After, text.as_ref())
    }

    /// Puts statements in its place. They do not inherit its guard.
    fn replace(&self, py: Python<'_>, text: Text) -> Fallible<()> {
        self.insert(py, Place::Instead, text.as_ref())
    }

    /// Removes it, and the comments on its line.
    fn remove(&self, py: Python<'_>) -> Fallible<()> {
        self.insert(py, Place::Instead, b"")
    }

    fn __str__(&self, py: Python<'_>) -> Fallible<Str> {
        let document = &self.function.document;
        let text = document.briefly(py, |state| state.text(self.function.span, self.span));
        text.ok_or_else(|| document.removed("statement", self.span))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let text = if this.get().is_removed(this.py()) { "(removed)".into() } else { this.str()?.repr()?.to_string() };
        Ok(format!("<ptx_tools.{} {text}>", this.get_type().name()?))
    }
}
