//! `Statements`: a list that makes its handles on demand.

use std::sync::Arc;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice, PyType};

use crate::body::Listed;
use crate::function::Function;
use crate::instruction::Instruction;
use crate::statement::Statement;

/// The statements that a function had when they were asked for. A loop skips those that have been removed since.
#[pyclass(module = "ptx_tools", frozen, sequence)]
#[derive(Clone)]
pub struct Statements {
    pub function: Function,
    pub listed: Arc<[Listed]>,
}

impl Statements {
    fn handle<'py>(&self, py: Python<'py>, listed: Listed) -> PyResult<Bound<'py, PyAny>> {
        let statement = Statement { function: self.function.clone(), span: listed.span };
        Ok(if listed.is_instruction {
            Bound::new(py, PyClassInitializer::from(statement).add_subclass(Instruction))?.into_any()
        } else {
            Bound::new(py, statement)?.into_any()
        })
    }

    fn walk(&self, is_reversed: bool) -> StatementIterator {
        StatementIterator { statements: self.clone(), rest: 0..self.listed.len(), is_reversed }
    }
}

#[pymethods]
impl Statements {
    fn __len__(&self) -> usize {
        self.listed.len()
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, length) = (index.py(), self.listed.len() as isize);
        if let Ok(slice) = index.cast::<PySlice>() {
            let range = slice.indices(length)?;
            let chosen = (0..range.slicelength as isize).map(|step| (range.start + step * range.step) as usize);
            let handles = chosen.map(|index| self.handle(py, self.listed[index])).collect::<PyResult<Vec<_>>>()?;
            return Ok(PyList::new(py, handles)?.into_any());
        }
        let index: isize = index.extract()?;
        let position = usize::try_from(if index < 0 { index + length } else { index }).ok();
        let listed = position.and_then(|position| self.listed.get(position));
        self.handle(py, *listed.ok_or_else(|| PyIndexError::new_err(format!("no index {index} among {length}")))?)
    }

    fn __iter__(&self) -> StatementIterator {
        self.walk(false)
    }

    fn __reversed__(&self) -> StatementIterator {
        self.walk(true)
    }

    fn __repr__(&self) -> String {
        format!("<{} ptx_tools.Statements>", self.listed.len())
    }

    /// Lets `Statements[Instruction]` stand in annotations.
    #[classmethod]
    #[pyo3(signature = (item, /))]
    fn __class_getitem__<'py>(class: &Bound<'py, PyType>, item: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        class.py().import("types")?.call_method1("GenericAlias", (class, item))
    }
}

#[pyclass(module = "ptx_tools")]
struct StatementIterator {
    statements: Statements,
    rest: std::ops::Range<usize>,
    is_reversed: bool,
}

#[pymethods]
impl StatementIterator {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Statements { function, listed } = &self.statements;
        let next = function.document.briefly(py, |state| {
            let is_present = |&index: &usize| state.statement(function.span, listed[index].span).is_some();
            if self.is_reversed { self.rest.rfind(is_present) } else { self.rest.find(is_present) }
        });
        next.map(|index| self.statements.handle(py, listed[index])).transpose()
    }
}
