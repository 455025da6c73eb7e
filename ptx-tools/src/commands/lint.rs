//! `ptx-tools lint`.

use clap::builder::PossibleValuesParser;
use ptx::parser::Options;
use ptx::{Diagnostic, Module, codes};

use crate::output::Status;
use crate::parsing::Parsing;
use crate::verdict::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    modules: verdict::Modules,
    /// Do not report findings with these codes; `explain CODE` describes one.
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(lint_codes()))]
    allow: Vec<String>,
    #[command(flatten)]
    parsing: Parsing,
}

pub fn run(args: &Args) -> Status {
    args.modules.run(|text| {
        let (module, diagnostics) = lint_text(text, args.parsing.options(), &args.allow);
        Verdict { has_faults: !diagnostics.is_empty(), module, diagnostics }
    })
}

/// The codes that can be allowed.
pub fn lint_codes() -> impl Iterator<Item = &'static str> {
    codes::ALL.iter().filter(|it| it.is_lint()).map(|it| it.name)
}

/// The findings whose codes are not allowed, or else the syntax faults.
pub fn lint_text(text: &str, options: Options, allowed: &[String]) -> (Module, Vec<Diagnostic>) {
    let parsed = options.parse_recovering(text);
    // A statement that did not parse would look like a missing write.
    let mut diagnostics = if parsed.errors.is_empty() { ptx::lint(&parsed.module) } else { parsed.errors };
    diagnostics.retain(|finding| !allowed.iter().any(|code| code == finding.code));
    (parsed.module, diagnostics)
}
