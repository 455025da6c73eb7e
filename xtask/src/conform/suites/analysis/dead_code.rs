//! A trial pass that removes dead code, which tests reads, writes, effects and liveness together.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use ptx::analysis::{Liveness, edit, print_preserving};
use ptx::ast::{Effects, Function};

use super::{Finding, Subject, examine_files};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 2] =
    ["files keep their stores, atomics, calls and barriers without their dead code", "pass the checker and ptxas"];

/// The first words of the instructions that must stay. They are listed here because the spec is what is on trial.
const MUST_STAY: &[&str] = &[
    "st",
    "stmatrix",
    "sust",
    "cp",
    "atom",
    "red",
    "sured",
    "call",
    "bar",
    "barrier",
    "membar",
    "fence",
    "mbarrier",
    "bra",
    "brx",
    "ret",
    "exit",
    "trap",
    "tensormap",
];

/// Each round may make more code dead.
const ROUNDS: usize = 3;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let removed = AtomicUsize::new(0);
    examine_files(context, outcome, &PROPERTIES, |subject| examine(subject, &removed))?;
    let removed = removed.into_inner();
    outcome.require(removed > 0 || !context.options.dirs.is_empty(), format!("{removed} instructions were dead"));
    Ok(())
}

fn examine(subject: &Subject, removed: &AtomicUsize) -> Result<Vec<Finding>> {
    let mut module = subject.module.clone();
    for function in module.functions_mut() {
        for _ in 0..ROUNDS {
            match remove_dead_code(function) {
                Ok(0) => break,
                Ok(count) => removed.fetch_add(count, Ordering::Relaxed),
                Err(error) => return Ok(vec![(0, Some(error.to_string()))]),
            };
        }
    }
    let text = print_preserving(&module, &subject.text);
    let (before, after) = (scan(&subject.text).flat, scan(&text).flat);
    let mut kept = lasting(&after);
    let lost = lasting(&before).find(|&word| kept.next() != Some(word)).map(|word| format!("a `{word}` was removed"));
    Ok(vec![(0, lost), (1, subject.objection(&text)?)])
}

fn lasting(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_ascii_whitespace() || "{};".contains(c));
    // `mbarrier.pending_count` only decodes a register.
    words.filter(|word| !word.contains(".pending_count")).filter(|word| {
        MUST_STAY.contains(&word.split('.').next().unwrap_or(word)) || word.contains(".st.") || word.contains(".store.")
    })
}

fn remove_dead_code(function: &mut Function) -> Result<usize> {
    let harmless = Effects::LOAD | Effects::READS_CARRY | Effects::WRITES_CARRY;
    let liveness = Liveness::new(function)?;
    let mut is_dead = vec![false; liveness.flow().steps().len()];
    liveness.for_each_instruction(|index, live| {
        let step = liveness.flow().step(index);
        is_dead[index] =
            harmless.contains(step.effects) && !step.writes.iter().any(|&register| live.contains(register));
    });
    edit(function, |cursor| {
        if cursor.index().is_some_and(|index| is_dead[index]) {
            cursor.remove();
        }
    });
    Ok(is_dead.iter().filter(|&&is_dead| is_dead).count())
}
