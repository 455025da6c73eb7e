//! `Instruction`: what the spec says of a statement.

use ptx::Inspect;
use ptx::ast::{ISA, Name, StatementKind, UnknownInstruction};
use ptx::meaning::Size;
use ptx_tools::shared::{flag_names, variant_name};
use pyo3::prelude::*;
use pyo3::types::PyFrozenSet;

use crate::failure::Fallible;
use crate::operand::{Operand, Operands};
use crate::record::record;
use crate::statement::Statement;

/// A statement that is an instruction.
#[pyclass(module = "ptx_tools", frozen, extends = Statement)]
pub struct Instruction;

record! {
    /// One access of an instruction to memory, as one thread makes it.
    Access {
        kind: String,
        space: String,
        address: Operand,
        size: Option<u64>,
        size_operand: Option<Operand>,
        limit: Option<Operand>,
        value: Option<Operand>,
        align: Option<u32>,
        ordering: String,
        scope: Option<String>,
        asynchronous: bool,
    }
}

fn read<T>(this: &Bound<'_, Instruction>, read: impl FnOnce(&ptx::ast::Statement) -> T) -> Fallible<T> {
    this.as_super().get().read(this.py(), read)
}

fn unknown(statement: &ptx::ast::Statement) -> Option<&UnknownInstruction> {
    if let StatementKind::UnknownInstruction(unknown) = &statement.kind { Some(unknown) } else { None }
}

fn strings(names: Vec<&Name>) -> Vec<String> {
    names.into_iter().map(|name| name.as_str().into()).collect()
}

#[pymethods]
impl Instruction {
    /// Its name, such as "ld" or "tcgen05.ld".
    #[getter]
    fn opcode(this: &Bound<'_, Self>) -> Fallible<Option<String>> {
        read(this, |it| {
            let known = it.instruction().map(|known| known.opcode().as_str());
            known.or_else(|| Some(unknown(it)?.opcode.as_str())).map(String::from)
        })
    }

    /// Its modifiers with their dots, in the standard order.
    #[getter]
    fn modifiers(this: &Bound<'_, Self>) -> Fallible<Option<Vec<String>>> {
        read(this, |it| {
            let known = it.instruction().map(|it| it.mnemonic().words().map(|word| ISA.text(word).into()).collect());
            known.or_else(|| Some(unknown(it)?.modifiers.clone()))
        })
    }

    /// Its name with its modifiers, such as "ld.global.u32".
    #[getter]
    fn mnemonic(this: &Bound<'_, Self>) -> Fallible<Option<String>> {
        read(this, |it| {
            let known = it.instruction().map(|known| known.mnemonic().to_string());
            known.or_else(|| unknown(it).map(|unknown| format!("{}{}", unknown.opcode, unknown.modifiers.concat())))
        })
    }

    /// Its guard as it is written, such as "@!%p1".
    #[getter]
    fn guard(this: &Bound<'_, Self>) -> Fallible<Option<String>> {
        read(this, |it| it.guard().map(ToString::to_string))
    }

    /// Its operands, in order.
    #[getter]
    fn operands(this: &Bound<'_, Self>) -> Fallible<Vec<Operand>> {
        read(this, |it| {
            let operands = Operands::of(it);
            it.roles().map(|(role, operand)| operands.describe(operand, role)).collect()
        })
    }

    /// The names that it reads, in order and with repeats: its guard, its sources and the bases of its addresses.
    #[getter]
    fn reads(this: &Bound<'_, Self>) -> Fallible<Vec<String>> {
        read(this, |it| strings(it.reads()))
    }

    /// The names that it may write, in order.
    #[getter]
    fn writes(this: &Bound<'_, Self>) -> Fallible<Vec<String>> {
        read(this, |it| strings(it.writes()))
    }

    /// What it does besides writing its operands, such as "load", "barrier" or "branch".
    #[getter]
    fn effects<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(this.py(), flag_names(read(this, Inspect::effects)?.iter_names()))
    }

    /// Its accesses to memory, in the order of the operands.
    #[getter]
    fn accesses(this: &Bound<'_, Self>) -> Fallible<Vec<Access>> {
        read(this, |statement| {
            let accesses = statement.accesses();
            if accesses.is_empty() {
                return Vec::new();
            }
            let operands = Operands::of(statement);
            let source = |operand: &ptx::ast::Operand| operands.describe(operand, ptx::ast::Role::In);
            let access = |it: ptx::meaning::Access<'_>| Access {
                kind: variant_name(it.kind),
                space: variant_name(it.space),
                address: source(it.address),
                size: if let Size::Bytes(bytes) = it.size { Some(bytes) } else { None },
                size_operand: if let Size::Operand(operand) = it.size { Some(source(operand)) } else { None },
                limit: it.limit.map(source),
                value: it.value.map(source),
                align: it.align,
                ordering: it.ordering.to_string(),
                scope: it.scope.map(|scope| scope.to_string()),
                asynchronous: it.asynchronous,
            };
            accesses.into_iter().map(access).collect()
        })
    }
}
