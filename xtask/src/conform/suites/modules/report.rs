//! Counts the agreements on mutants, and lists the disagreements by cause.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, bail};
use regex_lite::Regex;

use super::Case;
use crate::conform::Outcome;
use crate::conform::compare::Theirs;
use crate::conform::tally::hold_to_limit;

/// The most valid mutants in a thousand that may get an error, and the most invalid ones that may get none.
const REFUSED_PER_MILLE: usize = 2;
const MISSED_PER_MILLE: usize = 1;
const SHOWN_GROUPS: usize = 20;
const SHOWN_LINES: usize = 6;

const REFUSED: &str = "valid, but we refuse it";
const MISSED: &str = "invalid, but we take it";

/// A row of `xtask/modules/uncounted.tsv`: a kind of disagreement that is meant.
struct Exception {
    /// Whether it is the checker that refuses, and not ptxas.
    is_ours: bool,
    message: Regex,
    reason: &'static str,
}

fn exceptions() -> Result<Vec<Exception>> {
    let rows = include_str!("../../../../modules/uncounted.tsv").lines().skip(1);
    rows.map(|row| match row.split('\t').collect::<Vec<_>>()[..] {
        [who, message, reason] => Ok(Exception { is_ours: who == "we", message: Regex::new(message)?, reason }),
        _ => bail!("a row of xtask/modules/uncounted.tsv does not have three columns: {row}"),
    })
    .collect()
}

pub fn report(outcome: &mut Outcome, cases: &[Case]) -> Result<()> {
    let (exceptions, particulars) = (exceptions()?, Regex::new(r"`[^`]*`|'[^']*'|\d+")?);
    let (mut valid, mut invalid) = (0, 0);
    let (mut wrong, mut uncounted) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for case in cases {
        let is_valid = case.theirs == Theirs::Valid;
        let differs = is_valid == case.ours.is_some();
        let covers = |row: &&Exception| differs && row.is_ours == is_valid && row.message.is_match(message(case));
        let reason = match &case.theirs {
            Theirs::Undecided(why) => Some(why.as_str()),
            _ => exceptions.iter().find(covers).map(|row| row.reason),
        };
        if let Some(reason) = reason {
            uncounted.entry(reason).or_default().push(case);
            continue;
        }
        *if is_valid { &mut valid } else { &mut invalid } += 1;
        if differs {
            let finding = if is_valid { REFUSED } else { MISSED };
            wrong.entry((finding, particulars.replace_all(message(case), "_"))).or_default().push(case);
        }
    }

    let mut groups: Vec<_> = wrong.iter().map(|((finding, _), cases)| (*finding, cases)).collect();
    groups.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    for (finding, cases) in groups.iter().take(SHOWN_GROUPS) {
        outcome.note(format!("{finding} ({}): {}\n{}", cases.len(), message(cases[0]), changes(cases[0])));
    }
    let mut all = String::new();
    for (title, cases) in groups.iter().copied().chain(uncounted.iter().map(|(reason, cases)| (*reason, cases))) {
        for case in cases {
            _ = writeln!(all, "// ---- {title}: {}\n{}{}", message(case), changes(case), case.text);
        }
    }
    outcome.save(outcome.suite, &all)?;

    let count = |wanted| groups.iter().filter(|group| group.0 == wanted).map(|group| group.1.len()).sum();
    hold_to_limit(outcome, count(REFUSED), valid, REFUSED_PER_MILLE, "valid mutants get an error");
    hold_to_limit(outcome, count(MISSED), invalid, MISSED_PER_MILLE, "invalid mutants get none");
    uncounted
        .iter()
        .for_each(|(reason, cases)| outcome.note(format!("{} more are not counted: {reason}", cases.len())));
    Ok(())
}

/// What the side that refuses says.
fn message(case: &Case) -> &str {
    match &case.theirs {
        Theirs::Invalid(message) | Theirs::Undecided(message) => message,
        Theirs::Valid => case.ours.as_deref().unwrap_or_default(),
    }
}

/// The lines that only the parent has, and those that only the mutant has, as comments.
fn changes(Case { parent, text, .. }: &Case) -> String {
    let mut shown = String::new();
    for (sign, one, other) in [('-', parent, text), ('+', text, parent)] {
        let mut others: Vec<_> = other.lines().collect();
        let is_own = |line: &&str| others.iter().position(|it| it == line).map(|at| others.swap_remove(at)).is_none();
        one.lines().filter(is_own).take(SHOWN_LINES).for_each(|line| _ = writeln!(shown, "// {sign} {line}"));
    }
    shown
}
