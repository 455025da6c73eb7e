//! Instances of every form, at and just below the versions and targets that they need.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use ptx::ast::tables::{Form, InstructionInfo};
use ptx_oracle::{Generator, Header, Instance, Style};

use crate::conform::compare::{self, Candidate, Theirs};
use crate::conform::{Context, Outcome, progress, tally};

/// Even a form with one mnemonic gets this many instances, since its operands vary too.
const FEWEST_INSTANCES: usize = 12;

struct Enumeration {
    form: &'static Form,
    candidates: Vec<Candidate>,
    /// The mnemonics for which no operands or no header meet the rules.
    unwritten: Vec<String>,
}

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let per_instruction = progress::map("instructions", &context.instructions(), |info| {
        let mut generator = context.generator(("enumerate", info.name));
        Ok(info.forms.iter().map(|form| enumerate(context, &mut generator, info, form)).collect::<Vec<_>>())
    })?;
    let forms: Vec<_> = per_instruction.into_iter().flatten().collect();
    let cases = compare::judge(context, forms.iter().flat_map(|form| form.candidates.iter().cloned()))?;
    tally::report(context, outcome, &cases)?;

    // Agreement proves nothing about a form whose instances both sides refuse.
    let agreed = cases.iter().filter(|case| case.theirs == Theirs::Valid && case.ours.is_none());
    let agreed: HashSet<_> = agreed.map(|case| &case.candidate).collect();
    let unproven = forms.iter().filter(|form| !form.candidates.iter().any(|candidate| agreed.contains(candidate)));
    let (unproven, too_new): (Vec<_>, Vec<_>) =
        unproven.partition(|form| !form.candidates.is_empty() || context.options.ptxas.is_none());
    let unproven: Vec<_> = unproven.iter().map(|form| form.form.syntax.to_owned()).collect();
    outcome.require_all(forms.len() - too_new.len(), "forms have an instance that both take", &unproven)?;

    let unwritten: Vec<_> = forms.into_iter().flat_map(|form| form.unwritten).collect();
    if !unwritten.is_empty() {
        outcome.note(format!("no operands and header meet the rules of {} mnemonics that parse:", unwritten.len()));
    }
    outcome.save("enumerate-unwritten", &unwritten.join("\n"))
}

fn enumerate(
    context: &Context,
    generator: &mut Generator,
    info: &'static InstructionInfo,
    form: &'static Form,
) -> Enumeration {
    let mut result = Enumeration { form, candidates: Vec::new(), unwritten: Vec::new() };
    let mut add = |instance: &Instance, headers: &[Header]| {
        let line = instance.to_string();
        let candidate = |&header| Candidate { instruction: info.name, header, line: line.clone() };
        result.candidates.extend(headers.iter().map(candidate));
    };
    let mnemonics = generator.mnemonics(info, form, context.amount(100, 4000));
    let mut surveyed = HashSet::new();
    for &mnemonic in mnemonics.iter().cycle().take(mnemonics.len().max(FEWEST_INSTANCES)) {
        let Some(plain) = generator.instance(mnemonic, form, Style::Plain) else {
            result.unwritten.push(mnemonic.to_string());
            continue;
        };
        let boundaries = generator.boundaries(&plain);
        add(&plain, &boundaries.lowest);
        // The first instance with these gates meets every target; the others share the work.
        if surveyed.insert(Rc::as_ptr(&boundaries)) {
            add(&plain, &boundaries.all);
        } else {
            let sample = generator.rng.choose_multiple(boundaries.all.iter().copied(), context.amount(1, 4));
            add(&plain, &sample);
        }

        let Some(varied) = generator.instance(mnemonic, form, Style::Varied) else { continue };
        let boundaries = generator.boundaries(&varied);
        add(&varied, generator.rng.choice(&boundaries.homes).copied().as_slice());
        if surveyed.insert(Rc::as_ptr(&boundaries)) {
            add(&varied, &boundaries.lowest);
        }
    }
    result.unwritten.dedup();
    result
}
