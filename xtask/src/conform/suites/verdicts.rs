//! `ptx-tools check` on whole files, against ptxas.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::conform::assembly::{Assembly, find_recipe};
use crate::conform::files::{self, Expected, File};
use crate::conform::{Context, Outcome, progress};

/// The share of invalid files whose first error must be on the line that ptxas blames.
const SAME_LINE_PERCENT: usize = 97;

/// A line of `check --format json`.
#[derive(serde::Deserialize)]
struct Diagnostic {
    line: Option<usize>,
    severity: String,
    message: String,
}

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (tool, files) = (context.build_ptx_tools()?, files::find(context, outcome)?);
    let results = progress::map("files", &files, |file| Ok((find_recipe(context, file)?, first_error(&tool, file)?)))?;

    let (mut valid, mut invalid, mut located, mut uncounted) = (0, 0, 0, 0);
    let [mut misfiled, mut refused, mut missed, mut elsewhere] = [const { Vec::new() }; 4];
    for (file, (theirs, ours)) in files.iter().zip(results) {
        let describe = |error: &Diagnostic| format!("line {}: {}", error.line.unwrap_or(0), error.message);
        match (theirs, file.expected) {
            (Ok(_), Expected::Invalid(_)) => misfiled.push(file.fault("ptxas takes it")),
            (Err(refusal), Expected::Valid) if context.options.ptxas.is_none() => misfiled.push(file.fault(refusal)),
            (Ok(recipe), _) if recipe.ptxas.release() == context.ptxas.release() => {
                valid += 1;
                refused.extend(ours.map(|error| file.fault(describe(&error))));
            }
            (Err(refusal @ Assembly::Refused { line, .. }), Expected::Invalid(_) | Expected::Unknown) => {
                invalid += 1;
                let blamed = if let Expected::Invalid(Some(listed)) = file.expected { Some(listed) } else { line };
                located += usize::from(blamed.is_some());
                match ours {
                    None => missed.push(file.fault(&refusal)),
                    Some(error) if blamed.is_some() && error.line != blamed => {
                        elsewhere.push(file.fault(format!("{refusal}; we refuse {}", describe(&error))));
                    }
                    Some(_) => {}
                }
            }
            _ => uncounted += 1,
        }
    }

    outcome.require_all(files.len(), "files get the verdict from ptxas that their folder says", &misfiled)?;
    outcome.require_all(valid, "valid files get no error", &refused)?;
    outcome.require_all(invalid, "invalid files are refused", &missed)?;
    let same = located.saturating_sub(elsewhere.len() + missed.len());
    let measure = format!("{same} of {located} have their first error on the blamed line, limit {SAME_LINE_PERCENT}%");
    outcome.require(same * 100 >= located * SAME_LINE_PERCENT, measure);
    outcome.list("elsewhere", &elsewhere)?;
    if uncounted > 0 {
        outcome.note(format!("{uncounted} files are for another build of ptxas, or crash this one, and do not count"));
    }
    Ok(())
}

fn first_error(tool: &Path, file: &File) -> Result<Option<Diagnostic>> {
    let output = Command::new(tool).args(["check", "--format", "json", "--"]).arg(&file.path).output()?;
    let all = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Diagnostic>();
    let errors = all.collect::<Result<Vec<_>, _>>()?.into_iter().filter(|diagnostic| diagnostic.severity == "error");
    let first = errors.min_by_key(|error| error.line);
    ensure!(
        output.status.code() == Some(first.is_some().into()),
        file.fault(format!("`check` ended with {}: {}", output.status, String::from_utf8_lossy(&output.stderr)))
    );
    Ok(first)
}
