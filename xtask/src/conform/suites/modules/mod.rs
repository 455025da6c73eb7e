//! Mutants of whole modules: their declarations, directives, prototypes, calls and scopes.

mod draft;
mod grammar;
mod moves;
mod report;
mod verdict;

use std::collections::HashSet;
use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use self::draft::Draft;
use self::grammar::Grammar;
use crate::conform::cache::digest;
use crate::conform::compare::Theirs;
use crate::conform::files::{self, Expected};
use crate::conform::{Context, Outcome, progress};

/// Valid mutants become parents in the next round, so that changes add up.
const ROUNDS: usize = 5;
/// Larger files take ptxas longer, and have only more instructions.
const LARGEST_FILE: usize = 5000;

/// A mutant with both verdicts.
struct Case {
    parent: String,
    text: String,
    theirs: Theirs,
    /// The first error, as `code: message`.
    ours: Option<String>,
}

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (own, files) = (own_modules(context)?, small_files(context, outcome)?);
    outcome.note(format!("mutants of {} modules in xtask/modules and of {} other files", own.len(), files.len()));
    let (grammar, mut rng) = (Grammar::new(), Rng::with_seed(digest((context.options.seed, "modules"))));
    let mut seen: HashSet<_> = own.iter().chain(&files).map(|draft| digest(draft.to_string())).collect();
    let (mut cases, mut survivors) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let pools: Vec<_> = [&own, &files, &survivors].into_iter().filter(|pool| !pool.is_empty()).collect();
        let mut mutants = Vec::new();
        while mutants.len() < context.amount(10_000, 100_000) / ROUNDS {
            let [parent, donor] = [(); 2].map(|()| {
                let pool = pools[rng.usize(..pools.len())];
                &pool[rng.usize(..pool.len())]
            });
            let mutant = moves::mutant(parent, donor, &grammar, &mut rng);
            if seen.insert(digest(mutant.to_string())) {
                mutants.push((parent, mutant));
            }
        }
        let judged = progress::map("mutants", &mutants, |(parent, mutant)| judge(context, parent, mutant))?;
        let valid = mutants.into_iter().zip(&judged).filter(|(_, case)| case.theirs == Theirs::Valid);
        let valid: Vec<_> = valid.map(|((_, mutant), _)| mutant).collect();
        survivors.extend(valid);
        cases.extend(judged);
    }
    report::report(outcome, &cases)
}

fn judge(context: &Context, parent: &Draft, mutant: &Draft) -> Result<Case> {
    let text = mutant.to_string();
    let error = ptx::check_text(&text).1.into_iter().find(ptx::Diagnostic::is_error);
    let ours = error.map(|error| format!("{}: {}", error.code, error.message));
    Ok(Case { parent: parent.to_string(), theirs: verdict::ask(context, &text, ours.is_some())?, text, ours })
}

/// Modules that are written to have much to mutate.
fn own_modules(context: &Context) -> Result<Vec<Draft>> {
    let mut modules = Vec::new();
    for entry in walkdir::WalkDir::new(crate::root().join("xtask/modules")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "ptx") {
            let draft = Draft::new(&fs::read_to_string(&path)?);
            let is_valid = verdict::ask(context, &draft.to_string(), false)? == Theirs::Valid;
            ensure!(is_valid || context.options.ptxas.is_some(), "ptxas refuses `{}`", path.display());
            modules.extend(is_valid.then_some(draft));
        }
    }
    Ok(modules)
}

fn small_files(context: &Context, outcome: &mut Outcome) -> Result<Vec<Draft>> {
    let mut files = files::find(context, outcome)?;
    files.retain(|file| file.bytes.len() <= LARGEST_FILE && !matches!(file.expected, Expected::Invalid(_)));
    let drafts = progress::map("files", &files, |file| {
        let draft = Draft::new(&file.text());
        Ok((verdict::ask(context, &draft.to_string(), false)? == Theirs::Valid).then_some(draft))
    })?;
    Ok(drafts.into_iter().flatten().collect())
}
