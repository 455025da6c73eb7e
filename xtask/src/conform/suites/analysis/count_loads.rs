//! Runs the example `count_loads` on each file.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use ptx::Version;
use regex_lite::Regex;

use super::{Finding, Subject, examine_files};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 2] = [
    "files that can have `red` differ from the output only by a counter before each global load",
    "outputs pass the checker and ptxas",
];

const DECLARATION: &str = ".visible .global .u32 load_count;";
const COUNTER: &str = "red.global.add.u32 \t[load_count], 1;";

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let example = context.build_example("count_loads")?;
    let load = Regex::new(r"\bldu?(?:\s*\.[\w:]+)*\s*\.global\b")?;
    examine_files(context, outcome, &PROPERTIES, |subject| examine(subject, &example, &load))
}

fn examine(subject: &Subject, example: &Path, load: &Regex) -> Result<Vec<Finding>> {
    let has_red = subject.module.version() >= Some(Version::new(1, 2))
        && subject.module.target().is_some_and(|it| it.number >= 11);
    // The example reads its file as a `String`.
    if !has_red || subject.text.as_bytes() != subject.file.bytes {
        return Ok(Vec::new());
    }
    let output = match crate::output_of(Command::new(example).arg(&subject.file.path)) {
        Ok(output) => output,
        Err(error) => return Ok(vec![(0, Some(error.to_string()))]),
    };
    let flat = scan(&output).flat;
    let statements: Vec<_> = flat.split(';').collect();
    let is_load =
        |statement: &str| statement.contains("ld") && statement.contains(".global") && load.is_match(statement);
    let fault = if without(&without(&output, COUNTER), DECLARATION) != subject.text {
        Some("more has changed")
    } else if statements.array_windows().any(|[one, next]| one.contains("[load_count]") != is_load(next)) {
        Some("the counters are not those of the loads")
    } else {
        None
    };
    Ok(vec![(0, fault.map(String::from)), (1, subject.objection(&output)?)])
}

/// The text without each `statement`, its guard, and the new line or the space before it.
fn without(text: &str, statement: &str) -> String {
    let pieces = text.split_inclusive(statement).map(|piece| {
        let Some(before) = piece.strip_suffix(statement) else { return piece };
        let guard = before
            .rsplit_once('@')
            .filter(|(_, name)| name.strip_suffix(' ').is_some_and(|name| !name.contains([' ', '\n', ';'])));
        let before = guard.map_or(before, |(before, _)| before);
        match before.trim_end_matches([' ', '\t', '\x0c', '\x1a']).strip_suffix('\n') {
            Some(lines) => lines.trim_suffix('\r'),
            None => before.trim_suffix(' '),
        }
    });
    pieces.collect()
}
