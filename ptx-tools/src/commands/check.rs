//! `ptx-tools check`.

use std::path::PathBuf;

use ptx::ast::{Origin, Position};
use ptx::{Diagnostic, Severity, codes};

use crate::input::{Input, Unreadable};
use crate::output::{Outcome, Status, for_each_module};

#[derive(clap::Args)]
pub struct Args {
    /// The modules, folders of `.ptx` files, or anything that `unpack` takes.
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// How to report faults.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// A screenful of excerpts for each file, on standard error.
    #[default]
    Human,
    /// Every fault, as one JSON object per line on standard output.
    Json,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    severity: &'a str,
    code: &'a str,
    message: &'a str,
}

pub fn run(args: &Args) -> Status {
    for_each_module(&args.files, |input, is_alone| check(input, args.format, is_alone))
}

fn check(input: Result<Input, Unreadable>, format: Format, is_only_file: bool) -> Result<Outcome, Outcome> {
    let input = input.map_err(|unreadable| refuse(unreadable, format))?;
    let (module, mut diagnostics) = ptx::check_text(&input.text);
    let status = if diagnostics.iter().any(Diagnostic::is_error) { Status::Faults } else { Status::Fine };
    let outcome = if format == Format::Json {
        let report = input.report(&module);
        let lines = diagnostics.iter().map(|fault| json(&input.name, report.position(fault), fault));
        Outcome::text(lines.collect::<String>())
    } else {
        // Warnings must not push the errors off the screen.
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        input.faults(&module, &diagnostics)
    };
    if is_only_file {
        // The process is about to end, which frees the tree faster than dropping it does.
        std::mem::forget(module);
    }
    Ok(Outcome { status, ..outcome })
}

/// A file that cannot be PTX is a fault like any other to a program that reads the JSON.
fn refuse(unreadable: Unreadable, format: Format) -> Outcome {
    if format == Format::Human || unreadable.status != Status::Faults {
        return unreadable.into();
    }
    let fault = Diagnostic::error(codes::SYNTAX, Origin::Unknown, unreadable.message);
    Outcome { status: Status::Faults, ..Outcome::text(json(&unreadable.name, None, &fault)) }
}

fn json(file: &str, position: Option<Position>, fault: &Diagnostic) -> String {
    let Position { line, column } = position.unwrap_or(Position { line: 1, column: 1 });
    let severity = if fault.severity == Severity::Error { "error" } else { "warning" };
    let line = Line { file, line, column, severity, code: fault.code, message: &fault.message };
    serde_json::to_string(&line).expect("strings and numbers always serialise") + "\n"
}
