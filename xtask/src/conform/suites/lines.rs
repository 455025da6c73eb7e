//! `conformance/lines`: modules of one instruction a line, each with a list of the lines that ptxas refuses.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use ptx::ast::ISA;
use ptx_oracle::{Depth, Header, Module};

use crate::conform::compare::{Candidate, Case, Theirs};
use crate::conform::{Context, Outcome, ours, progress, tally};

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let Some(shared) = &context.shared else {
        outcome.gap("there is no ../shared/conformance/lines");
        return Ok(());
    };
    let entries = fs::read_dir(shared.join("conformance/lines"))?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ptx"));
    paths.sort();
    ensure!(!paths.is_empty(), "conformance/lines holds no PTX");

    let judge = |path: &std::path::PathBuf| judge_file(context, path).with_context(|| path.display().to_string());
    let cases: Vec<_> = progress::map("files", &paths, judge)?.into_iter().flatten().collect();
    let unparsed = tally::report(context, outcome, &cases)?;
    outcome.require(unparsed == 0, format!("{unparsed} valid lines do not parse"));
    Ok(())
}

fn judge_file(context: &Context, path: &Path) -> Result<Vec<Case>> {
    let text = fs::read_to_string(path)?;
    let rejected = fs::read_to_string(path.with_extension("rejected"))?;
    let rejected = rejected.lines().map(str::parse).collect::<Result<HashSet<usize>, _>>()?;
    let directive = |name| text.lines().find_map(|line| line.strip_prefix(name)).context("the header is incomplete");
    let target = ISA.target(directive(".target ")?).context("the spec lacks the target")?;
    let header = Header::new(directive(".version ")?.parse()?, target);

    let frame = &text[..=text.find("\n{ ").context("no line is a block")?];
    let module = |lines: &[&str]| Module {
        text: lines.iter().fold(frame.to_owned(), |text, line| text + "{ " + line + " }\n") + "ret;\n}\n",
        first_line: frame.lines().count() + 1,
    };
    let mut cases = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let Some(line) = line.strip_circumfix("{ ", " }") else { continue };
        let mnemonic = line.split([' ', ';']).find(|word| !word.starts_with('@')).unwrap_or_default();
        let instruction = ISA.longest_name(mnemonic).map_or("(unknown)", |(_, info)| info.name);
        if context.selects(instruction) {
            let theirs = if rejected.contains(&number) { Theirs::Invalid(String::new()) } else { Theirs::Valid };
            cases.push(Case { candidate: Candidate { instruction, header, line: line.into() }, theirs, ours: None });
        }
    }

    let all = module(&cases.iter().map(|case| case.candidate.line.as_str()).collect::<Vec<_>>());
    let faults = ours::faults(&all.text);
    let numbers = all.first_line..all.first_line + cases.len();
    if let Some(stray) = faults.iter().find(|fault| !numbers.contains(&fault.line)) {
        anyhow::bail!("an error outside the instructions: {}", stray.text);
    }
    cases.iter_mut().zip(numbers).for_each(|(case, number)| case.ours = ours::on_line(&faults, number));

    // The lists give no reasons, so ask for those of the lines that we miss.
    let missed: Vec<_> = cases.iter_mut().filter(|case| case.theirs != Theirs::Valid && case.ours.is_none()).collect();
    let lines: Vec<_> = missed.iter().map(|case| case.candidate.line.as_str()).collect();
    let verdicts = context.ptxas.judge_in(&module, target, &lines, Depth::Parse)?;
    for (case, verdict) in missed.into_iter().zip(verdicts) {
        case.theirs = match verdict.into() {
            Theirs::Valid => Theirs::Invalid("(recorded as refused, but taken with -arch=compute_XX)".into()),
            Theirs::Invalid(message) | Theirs::Undecided(message) => Theirs::Invalid(message),
        };
    }
    Ok(cases)
}
