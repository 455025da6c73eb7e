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

const INSERTED: &str =
    r"(?:\r?\n[ \t]*| )(?:(?:@\S+ )?red\.global\.add\.u32 \t\[load_count\], 1|\.visible \.global \.u32 load_count);";
/// A global load, and the counter if one comes directly before it.
const LOAD: &str = r"(\[load_count\], 1;\s*)?(?:@\s*!?\s*[\w%$]+\s+)?\bldu?(?:\s*\.[\w:]+)*\s*\.global\b";

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    crate::output_of(crate::cargo(crate::root()).args(["build", "--example", "count_loads", "--profile", profile]))?;
    let example = std::env::current_exe()?.with_file_name("examples").join("count_loads");
    let patterns = [Regex::new(INSERTED)?, Regex::new(LOAD)?];
    examine_files(context, outcome, &PROPERTIES, |subject| examine(subject, &example, &patterns))
}

fn examine(subject: &Subject, example: &Path, [inserted, load]: &[Regex; 2]) -> Result<Vec<Finding>> {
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
    let counted: Vec<_> = load.captures_iter(&flat).map(|load| load.get(1).is_some()).collect();
    let fault = if inserted.replace_all(&output, "") != subject.text {
        Some("more has changed")
    } else if counted.contains(&false) || counted.len() != flat.matches("[load_count]").count() {
        Some("the counters are not those of the loads")
    } else {
        None
    };
    Ok(vec![(0, fault.map(String::from)), (1, subject.objection(&output)?)])
}
