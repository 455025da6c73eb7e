//! Gets the verdicts of ptxas and of the library on generated lines.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use ptx_oracle::{Depth, Header, Verdict};

use super::ours::{self, Fault};
use super::{Context, progress};

/// How many lines make one job.
const BATCH: usize = 2048;
/// Keeps a run on a broken checker short. The lines beyond it count against us.
const MOST_CONFIRMED: usize = 5000;

/// A line to judge.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub instruction: &'static str,
    pub header: Header,
    pub line: String,
}

/// A line with both verdicts.
pub struct Case {
    pub candidate: Candidate,
    pub theirs: Theirs,
    pub ours: Option<Fault>,
}

/// What ptxas says.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Theirs {
    Valid,
    Invalid(String),
    /// It crashes, hangs, or fails only in code generation, so either verdict of ours will do.
    Undecided(String),
}

impl From<Verdict> for Theirs {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Accepted => Self::Valid,
            Verdict::Refused(message) | Verdict::Fatal(message) => Self::Invalid(message),
            Verdict::Crashed => Self::Undecided("crashes or hangs".into()),
        }
    }
}

/// Judges each distinct candidate.
pub fn judge(context: &Context, candidates: impl IntoIterator<Item = Candidate>) -> Result<Vec<Case>> {
    let mut seen = HashSet::new();
    let mut by_header = BTreeMap::<_, Vec<_>>::new();
    for candidate in candidates.into_iter().filter(|candidate| seen.insert(super::cache::digest(candidate))) {
        let Header { version, target, samplers } = candidate.header;
        by_header.entry((version, target.index, samplers)).or_default().push(candidate);
    }
    let batches: Vec<_> = by_header.values().flat_map(|candidates| candidates.chunks(BATCH)).collect();
    let cases = progress::map("batches of lines", &batches, |batch| judge_batch(context, batch))?;
    let mut cases: Vec<_> = cases.into_iter().flatten().collect();
    confirm(context, &mut cases)?;
    Ok(cases)
}

fn judge_batch(context: &Context, batch: &[Candidate]) -> Result<Vec<Case>> {
    let header = batch[0].header;
    let lines: Vec<_> = batch.iter().map(|candidate| candidate.line.as_str()).collect();
    let module = header.module(&lines);
    let faults = ours::faults(&module.text);
    if let Some(fault) = faults.first().filter(|fault| (1..module.first_line).contains(&fault.line)) {
        let declaration = module.text.lines().nth(fault.line - 1).unwrap_or_default();
        anyhow::bail!("we refuse `{declaration}` in the frame for {header}: {}", fault.text);
    }

    let mut cases = Vec::new();
    for (index, theirs) in ask(context, header, &lines, Depth::Parse)?.into_iter().enumerate() {
        let mut ours = ours::on_line(&faults, module.first_line + index);
        // A rule over the whole kernel, or recovery from a syntax error, may involve other lines.
        if ours.is_some() == (theirs == Theirs::Valid) {
            ours = ours::faults(&header.module(&[lines[index]]).text).into_iter().next();
        }
        cases.push(Case { candidate: batch[index].clone(), theirs, ours });
    }

    Ok(cases)
}

/// Assembles the lines that only we refuse, since ptxas may do so too in code generation. Each is alone in its module:
/// there, a neighbour can hide a fault such as a 32-bit address.
fn confirm(context: &Context, cases: &mut [Case]) -> Result<()> {
    let is_doubtful =
        |case: &&mut Case| case.theirs == Theirs::Valid && case.ours.is_some() && case.candidate.header.is_64_bit();
    let doubtful: Vec<_> = cases.iter_mut().filter(is_doubtful).take(context.amount(1, 10) * MOST_CONFIRMED).collect();
    let assemble = |case: &&mut Case| ask(context, case.candidate.header, &[&case.candidate.line], Depth::Assemble);
    let answers = progress::map("lines to confirm", &doubtful, assemble)?;
    for (case, answer) in doubtful.into_iter().zip(answers.into_iter().flatten()) {
        if let Theirs::Invalid(message) | Theirs::Undecided(message) = answer {
            case.theirs = Theirs::Undecided(format!("in code generation: {message}"));
        }
    }
    Ok(())
}

/// The verdicts of ptxas. Only those that take runs of their own are cached: it gives the others as fast as we read.
pub fn ask(context: &Context, header: Header, lines: &[&str], depth: Depth) -> Result<Vec<Theirs>> {
    let frame = super::cache::digest((context.ptxas.release(), header.module(&[]).text, depth));
    let mut answers: Vec<Option<Theirs>> = lines.iter().map(|line| context.cache.get((frame, line))).collect();
    let open: Vec<_> = (0..lines.len()).filter(|&index| answers[index].is_none()).collect();
    let verdicts = context.ptxas.judge(header, &open.iter().map(|&index| lines[index]).collect::<Vec<_>>(), depth)?;
    for (index, verdict) in open.into_iter().zip(verdicts) {
        let is_costly = depth == Depth::Assemble || matches!(verdict, Verdict::Fatal(_) | Verdict::Crashed);
        let answer = answers[index].insert(verdict.into());
        if is_costly {
            context.cache.put((frame, lines[index]), answer)?;
        }
    }
    Ok(answers.into_iter().flatten().collect())
}
