//! Extracts a seeded sample of each file's kernels.

use anyhow::Result;
use ptx::analysis::extract;
use ptx::ast::Function;

use super::{Finding, Subject, examine_files};
use crate::conform::cache::digest;
use crate::conform::{Context, Outcome};

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    examine_files(context, outcome, &["extracted kernels are unchanged, and pass the checker and ptxas"], examine)
}

fn examine(subject: &Subject) -> Result<Vec<Finding>> {
    let mut kernels: Vec<_> = subject.module.functions().filter(|it| it.is_kernel() && it.body.is_some()).collect();
    kernels.sort_by_cached_key(|kernel| digest((subject.context.options.seed, kernel.name.as_str())));
    kernels.truncate(subject.context.amount(1, 10));
    let finding = |kernel: &Function| Ok((0, fault(subject, kernel)?.map(|fault| format!("{}: {fault}", kernel.name))));
    kernels.into_iter().map(finding).collect()
}

fn fault(subject: &Subject, kernel: &Function) -> Result<Option<String>> {
    let part = extract(&subject.module, kernel.name.as_str())?;
    let is_same = |other: &Function| {
        let instructions = ptx::analysis::instructions;
        other.name == kernel.name && other.signature == kernel.signature && instructions(other).eq(instructions(kernel))
    };
    if !part.functions().any(is_same) {
        return Ok(Some("the kernel has changed".into()));
    }
    subject.objection_to_part(&ptx::print(&part))
}
