//! Prints each file against its source, as it is and with every register renamed.

use anyhow::Result;
use ptx::Module;
use ptx::analysis::{RenameError, print_preserving, rename_with};
use ptx::ast::{ItemKind, Name, TargetEntry};
use ptx::names::{SymbolKind, VariableRole};

use super::{Finding, Subject, examine_files};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 3] = [
    "files print as their source when nothing is edited",
    "give the identical cubin with every register renamed",
    "with a `debug` target, where names change the code, assemble with every register renamed",
];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    examine_files(context, outcome, &PROPERTIES, examine)
}

fn examine(subject: &Subject) -> Result<Vec<Finding>> {
    let Subject { text, module, .. } = subject;
    let unedited = (print_preserving(module, text) != *text).then(|| "the texts differ".into());
    let is_debug = module.target_entries().any(|entry| *entry == TargetEntry::Debug);
    Ok(vec![(0, unedited), (1 + usize::from(is_debug), renaming_fault(subject, is_debug)?)])
}

fn renaming_fault(subject: &Subject, is_debug: bool) -> Result<Option<String>> {
    let mut module = subject.module.clone();
    let renamed = match rename_registers(&mut module) {
        Ok(renamed) => renamed,
        Err(error) => return Ok(Some(error.to_string())),
    };
    let text = print_preserving(&module, &subject.text);
    if renamed == (text == subject.text) || ptx::parse(&text).is_ok_and(|again| again != module) {
        return Ok(Some("the text does not show the renamed tree".into()));
    }
    let cubin = subject.cubin(&text)?;
    if cubin.is_err() || is_debug || cubin == subject.cubin(&subject.text)? {
        return Ok(cubin.err());
    }
    // ptxas names a function's own `.shared` variables after their line.
    let (before, after) = (scan(&subject.text).flat, scan(&text).flat);
    let is_same = before.contains(".shared")
        && subject.cubin(&before)?.is_ok()
        && subject.cubin(&before)? == subject.cubin(&after)?;
    Ok((!is_same).then(|| "the cubins differ".into()))
}

/// Gives each register a name that no other has, or, as DWARF data needs, one of the same length. Says if there are
/// any.
fn rename_registers(module: &mut Module) -> Result<bool, RenameError> {
    let has_dwarf = module.items.iter().any(|item| matches!(item.kind, ItemKind::Section(_)));
    let swap_case = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    let mut count = 0;
    rename_with(module, |declared| {
        declared.symbol.as_register().filter(|_| declared.symbol.name != "_")?;
        count += 1;
        Some(Name::from(match has_dwarf {
            true => declared.symbol.name.as_str().chars().map(swap_case).collect(),
            false => format!("%n{count}_"),
        }))
    })?;
    Ok(count > 0)
}

/// Gives each register and label of a function, but for parameters, a name that no other has.
pub fn rename_locals(module: &mut Module) -> Result<(), RenameError> {
    let mut count = 0;
    rename_with(module, |declared| {
        let is_register =
            declared.symbol.as_register().is_some_and(|it| it.role == VariableRole::Plain && !it.is_array);
        count += 1;
        (declared.depth > 0 && (is_register || matches!(declared.symbol.kind, SymbolKind::Label)))
            .then(|| format!("n{count}_").into())
    })
}
