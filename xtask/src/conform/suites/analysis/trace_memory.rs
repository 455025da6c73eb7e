//! Runs the example `trace_memory` on each file.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use ptx::Version;
use regex_lite::Regex;

use super::{Finding, Subject, examine_files};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 2] = [
    "files that can have `atom` give an output that passes the checker and ptxas",
    "outputs have a record before each load, store, atomic or copy that can be global, and before no other",
];

/// What the spelling of a statement says about its accesses. This is written without the spec, to test it.
struct Spelling {
    access: Regex,
    other_space: Regex,
}

impl Spelling {
    /// Whether a statement can reach global memory, if it is one of the everyday accesses.
    fn may_be_global(&self, statement: &str) -> Option<bool> {
        let mnemonic = self.access.captures(statement)?.get(1)?.as_str();
        Some(mnemonic.contains(".global") || !self.other_space.is_match(mnemonic))
    }
}

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let example = context.build_example("trace_memory")?;
    let spelling = Spelling {
        access: Regex::new(
            r"(?:^|[\s{}]|[^:]:)((?:ldu?|st|atom|red|cp\.async\.c[ag]|wmma\.(?:load|store))(?:\s*\.[\w:]+)+)",
        )?,
        other_space: Regex::new(r"\.(shared|local|const|param)")?,
    };
    examine_files(context, outcome, &PROPERTIES, |subject| examine(subject, &example, &spelling))
}

fn examine(subject: &Subject, example: &Path, spelling: &Spelling) -> Result<Vec<Finding>> {
    let has_atom = subject.module.version() >= Some(Version::new(1, 1))
        && subject.module.target().is_some_and(|it| it.number >= 11);
    if !has_atom {
        return Ok(Vec::new());
    }
    let output = match crate::output_of(Command::new(example).arg(&subject.file.path)) {
        Ok(output) => output,
        Err(error) => return Ok(vec![(0, Some(error.to_string()))]),
    };
    Ok(vec![(0, subject.objection(&output)?), (1, misplaced_record(&subject.text, &output, spelling))])
}

/// The first of the original statements that has a record before it and should not, or the other way round.
fn misplaced_record(original: &str, output: &str, spelling: &Spelling) -> Option<String> {
    let (original, output) = (scan(original).flat, scan(output).flat);
    let mut pieces = output.split(';');
    for statement in original.split_inclusive(';').filter_map(|piece| piece.strip_suffix(';')) {
        // New code may stand between a statement and the label or brace before it.
        let own_text = statement.rsplit(['{', '}', ':']).next().unwrap_or(statement).trim();
        let access = spelling.access.captures(statement).and_then(|found| found.get(1));
        let code = access.map_or(own_text, |mnemonic| statement[mnemonic.start()..].trim());
        let mut has_record = false;
        let is_kept = pieces.any(|piece| {
            has_record |= piece.contains("trace_count") && !piece.contains(".global .u32");
            piece.trim_end().ends_with(code)
        });
        if !is_kept || spelling.may_be_global(statement).is_some_and(|is_global| is_global != has_record) {
            return Some(format!("`{}` is {}", statement.trim(), if is_kept { "traced wrongly" } else { "lost" }));
        }
    }
    None
}
