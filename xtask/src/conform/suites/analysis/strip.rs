//! Strips each file of its debug data, of what is unused, and of both.

use anyhow::Result;
use ptx::Module;
use ptx::analysis::{instructions, strip_debug, strip_unused};

use super::{Finding, Subject, examine_files};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 3] = [
    "files keep their kernels, and pass the checker and ptxas without their debug data",
    "do so without what is unused",
    "do so without both",
];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    examine_files(context, outcome, &PROPERTIES, examine)
}

fn examine(subject: &Subject) -> Result<Vec<Finding>> {
    let stripped = |module: &Module, strip: fn(&mut Module)| {
        let mut module = module.clone();
        strip(&mut module);
        module
    };
    let (bare, lean) = (stripped(&subject.module, strip_debug), stripped(&subject.module, strip_unused));
    let both = stripped(&bare, strip_unused);
    let flat = scan(&ptx::print(&bare)).flat;
    let left = flat.split_whitespace().find(|word| [".loc", ".file", ".section"].contains(word));
    Ok(vec![
        (0, left.map(|word| format!("a `{word}` is left")).or(fault(subject, &bare)?)),
        (1, fault(subject, &lean)?),
        (2, fault(subject, &both)?),
    ])
}

fn fault(subject: &Subject, module: &Module) -> Result<Option<String>> {
    if !kernels(module).eq(kernels(&subject.module)) {
        return Ok(Some("the kernels have changed".into()));
    }
    if *module == subject.module { Ok(None) } else { subject.objection_to_part(&ptx::print(module)) }
}

/// Each kernel's name, signature and instructions.
pub fn kernels(module: &Module) -> impl Iterator<Item = impl PartialEq> {
    let defined = module.functions().filter(|function| function.is_kernel() && function.body.is_some());
    defined.map(|kernel| (&kernel.name, &kernel.signature, instructions(kernel).collect::<Vec<_>>()))
}
