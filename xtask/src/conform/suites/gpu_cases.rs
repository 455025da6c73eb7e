//! What can be said of the cases of `cargo xtask gpu` without a GPU.

use anyhow::Result;

use super::emit::require_assembled;
use crate::conform::{Context, Outcome, progress};
use crate::gpu::{self, Case};

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    // A case that needs too new a `.version`, or has an operation without a result on the CPU, fails to build.
    let mut cases = gpu::cases()?;
    let on_model = cases.len();
    cases.extend(gpu::hardware::cases()?);
    cases.push(gpu::printing::case()?);
    outcome.note(format!(
        "{} cases have {} values from the CPU",
        cases.len(),
        cases.iter().map(Case::values).sum::<usize>()
    ));

    let mut faults = Vec::new();
    for case in &cases {
        let found = ptx::check(&ptx::parse(&case.modules[0])?);
        faults.extend(found.first().map(|fault| format!("{}: {fault}", case.name)));
    }
    outcome.require_all(cases.len(), "cases pass `check` without a warning", &faults)?;

    let run = |case: &Case| Ok(case.run_on_model().err().map(|error| format!("{}: {error:#}", case.name)));
    let faults: Vec<_> = progress::map("cases", &cases[..on_model], run)?.into_iter().flatten().collect();
    outcome.require_all(on_model, "cases give those values on the model", &faults)?;

    // The suite `calls` assembles and links the other kind.
    let single = cases.into_iter().filter(|case| case.modules.len() == 1);
    let modules = single.map(|mut case| (case.name, Ok(case.modules.remove(0))));
    require_assembled(context, outcome, "cases of one module assemble", modules.collect())
}
