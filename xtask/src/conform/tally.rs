//! Counts the agreements on single lines, and lists the disagreements by instruction and cause.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, bail};
use regex_lite::Regex;

use super::compare::{Case, Theirs};
use super::{Context, Outcome, snapshot};

/// The most valid lines in a thousand that may get an error, and the most invalid ones that may get none.
const REFUSED_PER_MILLE: usize = 2;
const MISSED_PER_MILLE: usize = 5;
const SHOWN_GROUPS: usize = 40;
const SHOWN_EXAMPLES: usize = 3;

/// The lines of one instruction, or of all.
#[derive(Clone, Copy, Default)]
struct Counts {
    valid: usize,
    refused: usize,
    invalid: usize,
    missed: usize,
}

/// The ways in which a case needs a look, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Unparsed,
    Refused,
    Missed,
    OnPurpose,
    Undecided,
}

impl Finding {
    fn title(self) -> &'static str {
        match self {
            Self::Unparsed => "valid, but does not parse",
            Self::Refused => "valid, but we refuse it",
            Self::Missed => "invalid, but we take it",
            Self::OnPurpose => "refused on purpose",
            Self::Undecided => "not counted",
        }
    }
}

/// An entry of `xtask/refused.tsv`.
struct Refusal {
    line: Regex,
    error: Regex,
    reason: &'static str,
}

fn refusals() -> Result<Vec<Refusal>> {
    let rows = include_str!("../../refused.tsv").lines().skip(1);
    rows.map(|row| match row.split('\t').collect::<Vec<_>>()[..] {
        [line, error, reason] => Ok(Refusal { line: Regex::new(line)?, error: Regex::new(error)?, reason }),
        _ => bail!("a row of xtask/refused.tsv does not have three columns: {row}"),
    })
    .collect()
}

/// Reports the disagreements, holds their share to the limits, and compares the counts with the snapshot.
/// Returns how many valid lines do not parse.
pub fn report(context: &Context, outcome: &mut Outcome, cases: &[Case]) -> Result<usize> {
    let refusals = refusals()?;
    let particulars = Regex::new(r"`[^`]*`|'[^']*'|sm_\w+")?;
    let mut counts = BTreeMap::<_, Counts>::new();
    let mut groups = BTreeMap::<_, Vec<&Case>>::new();
    for case in cases {
        let count = counts.entry(case.candidate.instruction).or_default();
        count.valid += usize::from(case.theirs == Theirs::Valid);
        count.invalid += usize::from(matches!(case.theirs, Theirs::Invalid(_)));
        let (finding, cause) = match (&case.theirs, &case.ours) {
            (Theirs::Valid, None) | (Theirs::Invalid(_), Some(_)) => continue,
            (Theirs::Undecided(message), _) => (Finding::Undecided, message.as_str()),
            (Theirs::Invalid(message), None) => (Finding::Missed, message.as_str()),
            (Theirs::Valid, Some(fault)) => {
                let covers = |r: &&Refusal| r.line.is_match(&case.candidate.line) && r.error.is_match(&fault.text);
                let finding = if fault.from_parser { Finding::Unparsed } else { Finding::Refused };
                refusals.iter().find(covers).map_or((finding, &*fault.text), |entry| (Finding::OnPurpose, entry.reason))
            }
        };
        count.refused += usize::from(finding <= Finding::Refused);
        count.missed += usize::from(finding == Finding::Missed);
        let key = (finding > Finding::Missed, case.candidate.instruction, finding, particulars.replace_all(cause, "_"));
        groups.entry(key).or_default().push(case);
    }

    let mut all = String::new();
    for ((_, instruction, finding, _), cases) in &groups {
        all += &describe(instruction, *finding, cases, usize::MAX);
    }
    let mut largest: Vec<_> = groups.iter().filter(|(key, _)| key.2 <= Finding::Missed).collect();
    largest.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    let hidden = largest.split_off(SHOWN_GROUPS.min(largest.len())).len();
    largest.sort_by_key(|(key, _)| *key);
    for ((_, instruction, finding, _), cases) in largest {
        outcome.note(describe(instruction, *finding, cases, SHOWN_EXAMPLES));
    }
    if hidden > 0 {
        outcome.note(format!("... and {hidden} smaller groups"));
    }
    outcome.save(outcome.suite, &all)?;

    let sum = |field: fn(&Counts) -> usize| counts.values().map(field).sum::<usize>();
    let found = |finding| groups.iter().filter(|(key, _)| key.2 == finding).map(|(_, all)| all.len()).sum::<usize>();
    hold_to_limit(outcome, sum(|c| c.refused), sum(|c| c.valid), REFUSED_PER_MILLE, "valid lines get an error");
    hold_to_limit(outcome, sum(|c| c.missed), sum(|c| c.invalid), MISSED_PER_MILLE, "invalid lines get none");
    let (on_purpose, undecided) = (found(Finding::OnPurpose), found(Finding::Undecided));
    if on_purpose + undecided > 0 {
        outcome.note(format!("{on_purpose} refused on purpose; {undecided} crash ptxas or fail in code generation"));
    }

    let row = |c: &Counts| format!("{}\t{}\t{}\t{}", c.valid, c.refused, c.invalid, c.missed);
    let rows = counts.iter().map(|(&name, counts)| (name.to_owned(), row(counts))).collect();
    snapshot::compare(context, outcome, "instruction\tvalid\trefused\tinvalid\tmissed", rows)?;
    Ok(found(Finding::Unparsed))
}

pub fn hold_to_limit(outcome: &mut Outcome, wrong: usize, total: usize, per_mille: usize, what: &str) {
    let (share, limit) = (100.0 * wrong as f64 / total.max(1) as f64, per_mille as f64 / 10.0);
    outcome
        .require(wrong * 1000 <= total * per_mille, format!("{wrong} of {total} {what}: {share:.3}%, limit {limit}%"));
}

/// A heading and the shortest examples, each with the message of the side that refuses it.
fn describe(instruction: &str, finding: Finding, cases: &[&Case], examples: usize) -> String {
    let mut cases = cases.to_vec();
    cases.sort_by_key(|case| case.candidate.line.len());
    let mut text = format!("{instruction}: {} ({})\n", finding.title(), cases.len());
    let mut last_message = String::new();
    for case in cases.into_iter().take(examples) {
        let message = match (&case.theirs, &case.ours) {
            (Theirs::Invalid(message) | Theirs::Undecided(message), _) => format!("ptxas: {message}"),
            (Theirs::Valid, ours) => format!("ours: {}", ours.as_ref().map_or("", |fault| &fault.text)),
        };
        if message != last_message {
            _ = writeln!(text, "  {message}");
            last_message = message;
        }
        _ = writeln!(text, "    {}  // {}", case.candidate.line, case.candidate.header);
    }
    text
}
