//! ptxas must assemble what the builder makes.

mod programs;

use anyhow::{Context as _, Result};

use crate::conform::assembly::{Assembly, assemble};
use crate::conform::{Context, Outcome, progress};
use crate::examples;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let examples = examples::ALL.map(|example| (example.name.into(), example.text()));
    require_assembled(context, outcome, "examples assemble", examples.into())?;

    let printed = |module: Result<_, _>| Ok(ptx::print(&module?));
    let conversions = programs::TARGETS.map(|target| (target.into(), printed(programs::conversions(target))));
    require_assembled(context, outcome, "kernels with every conversion assemble", conversions.into())?;

    // Consecutive seeds go through all targets.
    let first = context.generator("emit").rng.u64(..1 << 32);
    let seeds = (first..).take(context.amount(16, 400));
    let random = seeds.map(|seed| (format!("seed {seed}"), printed(programs::random(seed))));
    require_assembled(context, outcome, "random programs assemble", random.collect())
}

pub fn require_assembled(
    context: &Context,
    outcome: &mut Outcome,
    property: &str,
    modules: Vec<(String, Result<String>)>,
) -> Result<()> {
    let faults = progress::map("modules", &modules, |(name, text)| match text {
        Ok(text) => Ok(examine(context, text)?.map(|fault| format!("{name}: {fault}"))),
        Err(error) => Ok(Some(format!("{name}: {error}"))),
    })?;
    outcome.require_all(modules.len(), property, &faults.into_iter().flatten().collect::<Vec<_>>())
}

/// The fault, if there is one.
fn examine(context: &Context, text: &str) -> Result<Option<String>> {
    let target = ptx::parse(text)?.target().context("the module has no target")?;
    let architecture = context.ptxas.architecture(target).with_context(|| format!("ptxas lacks {}", target.name))?;
    Ok(match assemble(context, &context.ptxas, text.as_bytes(), &[&format!("-arch=sm_{architecture}")])? {
        Assembly::Done { .. } => None,
        failure @ Assembly::Refused { line: Some(line), .. } => {
            Some(format!("{failure}: {}", text.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim()))
        }
        failure => Some(failure.to_string()),
    })
}
