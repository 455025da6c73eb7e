//! The suites for `ptx::analysis`. They work on the files that the newest ptxas takes.

pub mod count_loads;
pub mod dead_code;
pub mod extract;
pub mod link;
pub mod rename;
pub mod renumber;
pub mod signatures;
pub mod strip;
pub mod trace_memory;

use anyhow::{Context as _, Result};
use ptx::Module;

use crate::conform::assembly::{Assembly, NO_DEBUG_INFO, Recipe, assemble, find_recipe};
use crate::conform::files::{self, Expected, File};
use crate::conform::{Context, Outcome, ours, progress};

/// A file, with its tree and the way to assemble it.
struct Subject<'a> {
    context: &'a Context,
    file: &'a File,
    text: String,
    module: Module,
    recipe: Recipe<'a>,
}

impl Subject<'_> {
    /// The digest of the cubin of a text, or what ptxas has against it.
    fn cubin(&self, text: &str) -> Result<Result<u64, String>> {
        Ok(match self.recipe.assemble(self.context, text.as_bytes(), &[NO_DEBUG_INFO])? {
            Assembly::Done { cubin, .. } => Ok(cubin),
            failure => Err(failure.to_string()),
        })
    }

    /// What the checker or ptxas has against a text.
    fn objection(&self, text: &str) -> Result<Option<String>> {
        Ok(self.cubin(text)?.err().or_else(|| our_objection(text)))
    }

    /// [`Subject::objection`] for a part of the file.
    fn objection_to_part(&self, text: &str) -> Result<Option<String>> {
        match self.objection(text)? {
            // ptxas lets `-c` pass for some old modules, and then refuses it for a part of the same module.
            Some(objection) if objection.contains("'Compile only(-c)' requires") => {
                let options = ["-O0", &format!("-arch=sm_{}", self.recipe.architecture)];
                let linked = assemble(self.context, self.recipe.ptxas, text.as_bytes(), &options)?;
                Ok(if let Assembly::Done { .. } = linked { our_objection(text) } else { Some(linked.to_string()) })
            }
            objection => Ok(objection),
        }
    }
}

fn our_objection(text: &str) -> Option<String> {
    ours::faults(text).first().map(|fault| format!("we refuse line {}: {}", fault.line, fault.text))
}

/// One case of a property, which is the index of its description, with its fault.
type Finding = (usize, Option<String>);

/// Examines each file, and requires that no case of any of the `properties` has a fault.
fn examine_files(
    context: &Context,
    outcome: &mut Outcome,
    properties: &[&str],
    examine: impl Fn(&Subject) -> Result<Vec<Finding>> + Sync,
) -> Result<()> {
    let mut files = files::find(context, outcome)?;
    files.retain(|file| !matches!(file.expected, Expected::Invalid(_)));
    let results = progress::map("files", &files, |file| {
        let recipe =
            find_recipe(context, file)?.ok().filter(|recipe| recipe.ptxas.release() == context.ptxas.release());
        let Some(recipe) = recipe else { return Ok(Vec::new()) };
        let text = file.text();
        let findings = match ptx::parse(&text) {
            Ok(module) => {
                examine(&Subject { context, file, text, module, recipe }).with_context(|| file.fault("failed"))?
            }
            Err(error) => vec![(0, Some(error.to_string()))],
        };
        Ok(findings.into_iter().map(|(property, fault)| (property, fault.map(|fault| file.fault(fault)))).collect())
    })?;
    for (property, description) in properties.iter().enumerate() {
        let cases: Vec<_> = results.iter().flatten().filter(|finding| finding.0 == property).collect();
        let faults: Vec<_> = cases.iter().filter_map(|finding| finding.1.clone()).collect();
        outcome.require_all(cases.len(), description, &faults)?;
    }
    Ok(())
}
