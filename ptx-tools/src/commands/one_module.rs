//! The arguments of the commands that inspect one module.

use std::path::PathBuf;

use ptx::Module;
use ptx::analysis::UnknownFunction;

use crate::input::Input;
use crate::output::{Outcome, Status, for_one_module};
use crate::parsing::Parsing;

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
        self.run(|input, module| command(input, &module).map(Outcome::text))
    }

    /// Parses the module, and hands it to `command`.
    pub fn run(&self, command: impl Fn(&Input, Module) -> Result<Outcome, Outcome> + Sync) -> Status {
        for_one_module(&self.file, |input| command(input, self.parsing.parse(input)?))
    }
}

/// The outcome of a `--kernel` that the module lacks, which is wrong usage.
pub fn unknown_kernel(input: &Input, error: &UnknownFunction) -> Outcome {
    Outcome::error(Status::Failed, format!("{}: {error}", input.name))
}
