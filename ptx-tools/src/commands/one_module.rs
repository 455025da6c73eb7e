//! The arguments of the commands that inspect one module.

use std::path::PathBuf;

use ptx::Module;
use ptx::analysis::UnknownFunction;
use ptx::parser::Options;

use crate::input::Input;
use crate::output::{Outcome, Status, for_one_module};

#[derive(clap::Args)]
pub struct OneModule {
    /// The module.
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    parsing: Parsing,
}

impl OneModule {
    /// Parses the module, and prints the text that `command` makes of it.
    pub fn print(&self, command: impl Fn(&Input, &Module) -> Result<String, Outcome> + Sync) -> Status {
        for_one_module(&self.file, |input| command(input, &self.parsing.parse(input)?).map(Outcome::text))
    }
}

#[derive(clap::Args)]
pub struct Parsing {
    /// Keep instructions that this version does not know, instead of refusing them.
    #[arg(long)]
    keep_unknown: bool,
}

impl Parsing {
    /// Parses the input as the arguments ask.
    pub fn parse(&self, input: &Input) -> Result<Module, Outcome> {
        input.parse_with(self.options())
    }

    /// What the arguments ask of the parser.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.unknown_instructions = self.keep_unknown;
        options
    }
}

/// The outcome of a `--kernel` that the module lacks, which is wrong usage.
pub fn unknown_kernel(input: &Input, error: &UnknownFunction) -> Outcome {
    Outcome::error(Status::Failed, format!("{}: {error}", input.name))
}
