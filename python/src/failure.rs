//! Diagnostics, and the exceptions that carry them.

use std::fmt::Display;

use ptx::Report;
use ptx::ast::Position;
use pyo3::prelude::*;

use crate::record::record;
use crate::text::{readable, unescape};

record! {
    /// A fault, with its place.
    Diagnostic {
        file: String,
        line: usize,
        column: usize,
        severity: String,
        code: String,
        message: String,
        help: Option<String>,
        related: Option<Related>,
    }

    fn __str__(&self) -> String {
        let Self { file, line, column, severity, code, message, .. } = self;
        format!("{file}:{line}:{column}: {severity}[{code}]: {message}")
    }
}

record! {
    /// Another place in the same text that explains a fault.
    Related { line: usize, column: usize, message: String }
}

impl Diagnostic {
    /// A fault of the text of `report`. One without a place there is at its start.
    pub fn new(file: &str, report: &Report<'_>, fault: &ptx::Diagnostic) -> Self {
        let Position { line, column } = report.position(fault).unwrap_or(Position { line: 1, column: 1 });
        Self {
            file: file.into(),
            line,
            column,
            severity: fault.severity.to_string(),
            code: fault.code.into(),
            message: fault.message.clone(),
            help: fault.help.clone(),
            related: fault.related.as_ref().and_then(|(origin, message)| {
                let Position { line, column } = report.position_of(*origin)?;
                Some(Related { line, column, message: message.to_string() })
            }),
        }
    }
}

/// The subclasses of `ptx_tools.Error`, without that word.
#[derive(Clone, Copy, Debug)]
pub enum Class {
    Parse,
    Header,
    Link,
    Rename,
    UnknownFunction,
    Removed,
    Unpack,
}

/// An exception that can be made without the GIL.
pub struct Failure {
    class: Class,
    text: String,
    code: String,
    diagnostics: Vec<Diagnostic>,
}

pub type Fallible<T> = Result<T, Failure>;

impl Failure {
    /// One that has no place in a text.
    pub fn new(class: Class, code: impl Into<String>, message: impl Display) -> Self {
        Self { class, text: message.to_string(), code: code.into(), diagnostics: Vec::new() }
    }

    /// `rendered` shows the diagnostics with their excerpts.
    pub fn rendered(class: Class, rendered: String, diagnostics: Vec<Diagnostic>) -> Self {
        let code = diagnostics.first().map(|first| first.code.clone()).unwrap_or_default();
        Self { class, text: shown(rendered), code, diagnostics }
    }
}

/// Rendered diagnostics as a message, which any stream must be able to print.
pub fn shown(rendered: String) -> String {
    readable(&unescape(rendered)).trim_end().into()
}

impl From<Failure> for PyErr {
    fn from(Failure { class, text, code, diagnostics }: Failure) -> Self {
        Python::attach(|py| {
            let class = py.import("ptx_tools").and_then(|package| package.getattr(format!("{class:?}Error")));
            class.and_then(|class| class.call1((text, code, diagnostics))).map_or_else(|error| error, Self::from_value)
        })
    }
}
