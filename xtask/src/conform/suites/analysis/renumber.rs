//! Renumbers the registers and labels of each file.

use anyhow::Result;
use ptx::analysis::renumber;

use super::{Finding, Subject, examine_files};
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 4] = [
    "files pass the checker and ptxas once renumbered",
    "do not change when renumbered again",
    "without DWARF give the same text whatever their registers were called",
    "give the same machine code",
];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    examine_files(context, outcome, &PROPERTIES, examine)
}

fn examine(subject: &Subject) -> Result<Vec<Finding>> {
    let renumbered = |mut module| {
        renumber(&mut module);
        module
    };
    let fault = |holds: bool| (!holds).then(|| "they differ".to_owned());
    let module = renumbered(subject.module.clone());
    let text = ptx::print(&module);
    let mut findings = vec![(0, subject.objection(&text)?), (1, fault(renumbered(module.clone()) == module))];

    let mut renamed = subject.module.clone();
    if !subject.text.contains(".debug_info") && super::rename::rename_locals(&mut renamed).is_ok() {
        findings.push((2, fault(renumbered(renamed) == module)));
    }
    // Symbols may have the names of labels, and the lines of variables.
    let is_same = subject.cubin(&text)? == subject.cubin(&subject.text)?
        || subject.recipe.machine_code(&text)? == subject.recipe.machine_code(&subject.text)?;
    findings.push((3, fault(is_same)));
    Ok(findings)
}
