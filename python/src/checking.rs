//! What finds the faults and the needs of a module.

use std::collections::BTreeMap;

use ptx::ast::ISA;
use ptx::ast::tables::TargetInfo;
use ptx::{Checker, Report, Version};
use ptx_tools::shared::{architecture, lint_codes, lint_text, release};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::failure::{Class, Diagnostic, Fallible};
use crate::input::Input;
use crate::module::option;
use crate::record::record;
use crate::source::{Source, refusal};
use crate::text::readable;

/// Every fault that ptxas would refuse or warn of, in order. Syntax faults are among them.
///
/// `cuda` is the release that answers, and `arch` the architecture to make code for. `complete` says that nothing will
/// be linked to the module.
#[pyfunction]
#[pyo3(signature = (text, *, name = None, cuda = None, arch = None, complete = false))]
pub fn check(
    py: Python<'_>,
    text: Input,
    name: Option<&str>,
    cuda: Option<&str>,
    arch: Option<&str>,
    complete: bool,
) -> PyResult<Vec<Diagnostic>> {
    let mut checker = Checker::default();
    checker.cuda = option("cuda", cuda, release)?;
    checker.architecture = option("arch", arch, architecture)?;
    checker.is_complete = complete;
    Ok(py.detach(|| judge(&text, name, |readable| checker.check_text(readable))))
}

/// What assembles and then crashes, hangs or computes garbage, in order; or else the syntax faults.
#[pyfunction]
#[pyo3(signature = (text, *, name = None, allow = None))]
pub fn lint(py: Python<'_>, text: Input, name: Option<&str>, allow: Option<Vec<String>>) -> PyResult<Vec<Diagnostic>> {
    let allowed = allow.unwrap_or_default();
    if let Some(unknown) = allowed.iter().find(|code| !lint_codes().any(|known| known == *code)) {
        let known = lint_codes().collect::<Vec<_>>().join(", ");
        return Err(PyValueError::new_err(format!("allow has {unknown:?}, but the codes of findings are {known}")));
    }
    Ok(py.detach(|| judge(&text, name, |readable| lint_text(readable, text.options, &allowed))))
}

fn judge(
    input: &Input,
    name: Option<&str>,
    find_faults: impl FnOnce(&str) -> (ptx::Module, Vec<ptx::Diagnostic>),
) -> Vec<Diagnostic> {
    let (name, bytes) = (input.name(name), input.bytes());
    let text = readable(bytes);
    let (module, faults) = match refusal(bytes, &text) {
        Some(refusal) => (ptx::Module::default(), vec![refusal]),
        None => find_faults(&text),
    };
    let report = Report::new(name, &text, module.source);
    faults.iter().map(|fault| Diagnostic::new(name, &report, fault)).collect()
}

record! {
    /// The headers that a module could have.
    Requirements {
        version: Option<String>,
        documented_version: Option<String>,
        cuda: Option<String>,
        targets: Vec<String>,
        versions: BTreeMap<String, String>,
        needs: Vec<Need>,
    }
}

record! {
    /// A part of a module that rules out some headers.
    Need { what: String, line: usize, version: Option<String>, highest_version: Option<String>, targets: Vec<String> }
}

/// The lowest `.version` and the targets that can take a module, and why.
#[pyfunction]
#[pyo3(signature = (text, *, name = None))]
pub fn requires(py: Python<'_>, text: Input, name: Option<&str>) -> Fallible<Requirements> {
    py.detach(|| {
        let (source, module) = Source::parse(text.name(name), text.bytes(), text.options)?;
        let found = ptx::requires(&module);
        let target = module.target().filter(|_| found.is_complete());
        let target = target.ok_or_else(|| source.failure(Class::Header, found.diagnostics()))?;

        let text = |version: Option<Version>| version.map(|version| version.to_string());
        let name = |target: &TargetInfo| target.name.to_owned();
        let need = |need: &ptx::checker::Need| Need {
            what: need.to_string(),
            line: source.report().position_of(need.origin()).map_or(1, |position| position.line),
            version: text(need.lowest_version(target)),
            highest_version: text(need.highest_version(target).filter(|it| Some(it) != ISA.versions.last())),
            targets: ISA.targets_in(need.targets()).map(name).collect(),
        };
        Ok(Requirements {
            version: text(found.lowest_version(target)),
            documented_version: text(found.lowest_documented_version(target)),
            cuda: text(found.lowest_release(target).map(|release| release.cuda)),
            targets: found.targets().map(name).collect(),
            versions: found.targets().filter_map(|it| Some((name(it), text(found.lowest_version(it))?))).collect(),
            needs: found.needs().iter().map(need).collect(),
        })
    })
}
