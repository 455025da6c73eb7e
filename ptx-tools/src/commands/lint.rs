//! `ptx-tools lint`.

use clap::builder::PossibleValuesParser;
use ptx::codes;
use ptx::parser::Options;

use crate::output::Status;
use crate::verdict::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    modules: verdict::Modules,
    /// Do not report findings with these codes; `explain CODE` describes one.
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(codes::ALL.iter().filter(|it| it.is_lint()).map(|it| it.name)))]
    allow: Vec<String>,
    /// Keep instructions that this version does not know, instead of refusing them.
    #[arg(long)]
    keep_unknown: bool,
}

pub fn run(args: &Args) -> Status {
    let mut options = Options::default();
    options.unknown_instructions = args.keep_unknown;
    args.modules.run(|text| {
        let parsed = options.parse_recovering(text);
        // A statement that did not parse would look like a missing write.
        let mut diagnostics = if parsed.errors.is_empty() { ptx::lint(&parsed.module) } else { parsed.errors };
        diagnostics.retain(|finding| !args.allow.iter().any(|code| code == finding.code));
        Verdict { has_faults: !diagnostics.is_empty(), module: parsed.module, diagnostics }
    })
}
