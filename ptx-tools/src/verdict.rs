//! Shows what `check` or `lint` finds in each module.

use std::path::PathBuf;

use ptx::ast::{Origin, Position};
use ptx::{Diagnostic, Module, codes};

use crate::input::{Input, Unreadable};
use crate::output::{Outcome, Status, for_each_module};

#[derive(clap::Args)]
pub struct Modules {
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

/// What a command says of one module.
pub struct Verdict {
    pub module: Module,
    pub diagnostics: Vec<Diagnostic>,
    pub has_faults: bool,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    severity: &'a str,
    code: &'a str,
    message: &'a str,
    help: Option<&'a str>,
    related: Option<Related<'a>>,
}

#[derive(serde::Serialize)]
struct Related<'a> {
    line: usize,
    column: usize,
    message: &'a str,
}

impl Modules {
    /// Judges the text of each module, and shows the verdicts.
    pub fn run(&self, judge: impl Fn(&str) -> Verdict + Sync) -> Status {
        for_each_module(&self.files, |input, is_only_file| {
            let input = input.map_err(|unreadable| self.refuse(unreadable))?;
            let Verdict { module, diagnostics, has_faults } = judge(&input.text);
            let outcome = self.show(&input, &module, diagnostics);
            if is_only_file {
                // The process is about to end, which frees the tree faster than dropping it does.
                std::mem::forget(module);
            }
            Ok(Outcome { status: if has_faults { Status::Faults } else { Status::Fine }, ..outcome })
        })
    }

    fn show(&self, input: &Input, module: &Module, mut diagnostics: Vec<Diagnostic>) -> Outcome {
        if self.format == Format::Human {
            // Warnings must not push the errors off the screen.
            diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
            return input.faults(module, &diagnostics);
        }
        let report = input.report(module);
        let lines = diagnostics.iter().map(|fault| {
            let related = fault.related.as_ref().and_then(|(origin, message)| {
                report.position_of(*origin).map(|Position { line, column }| Related { line, column, message })
            });
            json(&input.name, report.position(fault), fault, related)
        });
        Outcome::text(lines.collect::<String>())
    }

    /// A file that cannot be PTX is a fault like any other to a program that reads the JSON.
    fn refuse(&self, unreadable: Unreadable) -> Outcome {
        if self.format == Format::Human || unreadable.status != Status::Faults {
            return unreadable.into();
        }
        let fault = Diagnostic::error(codes::SYNTAX, Origin::Unknown, unreadable.message);
        Outcome { status: Status::Faults, ..Outcome::text(json(&unreadable.name, None, &fault, None)) }
    }
}

fn json(file: &str, position: Option<Position>, fault: &Diagnostic, related: Option<Related<'_>>) -> String {
    let Position { line, column } = position.unwrap_or(Position { line: 1, column: 1 });
    let severity = if fault.is_error() { "error" } else { "warning" };
    let (code, message, help) = (fault.code, &*fault.message, fault.help.as_deref());
    let line = Line { file, line, column, severity, code, message, help, related };
    serde_json::to_string(&line).expect("strings and numbers always serialise") + "\n"
}
