//! `ptx-tools retarget --version min` must give a module that ptxas takes, and refuses one version lower.

use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};
use ptx::ast::ISA;

use crate::conform::assembly::{Assembly, assemble, find_recipe};
use crate::conform::files::{self, Expected, File};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome, progress};

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (tool, mut files) = (context.build_ptx_tools()?, files::find(context, outcome)?);
    files.retain(|file| !matches!(file.expected, Expected::Invalid(_)));
    let results = progress::map("files", &files, |file| match find_recipe(context, file)? {
        Ok(recipe) if recipe.ptxas.release() == context.ptxas.release() => {
            examine(context, &tool, file, &recipe.architecture).map(Some)
        }
        _ => Ok(None),
    })?;
    let tried: Vec<_> = results.into_iter().flatten().collect();
    let faults: Vec<_> = tried.iter().flatten().cloned().collect();
    outcome.require_all(tried.len(), "files are taken at the version found, and refused one below", &faults)
}

/// The fault, if there is one.
fn examine(context: &Context, tool: &Path, file: &File, architecture: &str) -> Result<Option<String>> {
    let mut command = Command::new(tool);
    let text = match crate::output_of(command.args(["retarget", "--version", "min", "--"]).arg(&file.path)) {
        Ok(text) => text,
        Err(error) => return Ok(Some(file.fault(error))),
    };
    // Versions are checked while parsing. `-c` itself needs 3.1, so only a module that must have it gets it.
    let architecture = format!("-arch=compute_{architecture}");
    let mut options = vec![architecture.as_str()];
    if !matches!(assemble(context, &context.ptxas, &file.bytes, &options)?, Assembly::Done { .. }) {
        options.push("-c");
    }
    let judge = |text: &str| assemble(context, &context.ptxas, text.as_bytes(), &options);

    let flat = scan(&text).flat;
    let number = flat.split_whitespace().skip_while(|&word| word != ".version").nth(1);
    let version = number.with_context(|| file.fault("the result has no .version"))?.parse()?;
    let verdict = judge(&text)?;
    if !matches!(verdict, Assembly::Done { .. }) {
        return Ok(Some(file.fault(format!("at {version}, {verdict}"))));
    }
    let Some(below) = ISA.versions.iter().rfind(|&&other| other < version) else { return Ok(None) };
    let verdict = judge(&flat.replacen(&format!(".version {version}"), &format!(".version {below}"), 1))?;
    Ok((!matches!(verdict, Assembly::Refused { .. })).then(|| file.fault(format!("at {below} too, {verdict}"))))
}
