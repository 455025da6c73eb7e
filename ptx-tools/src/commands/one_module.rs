//! The arguments of the commands that inspect one module.

use std::path::PathBuf;

use ptx::Module;
use ptx::analysis::UnknownFunction;
use ptx::parser::Options;

use crate::input::Input;
use crate::output::{Outcome, Status, for_each_input};

#[derive(clap::Args)]
pub struct OneModule {
    /// The module.
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Keep instructions that this version does not know, instead of refusing them.
    #[arg(long)]
    keep_unknown: bool,
}

impl OneModule {
    /// Parses the module, and prints the text that `command` makes of it.
    pub fn print(&self, command: impl Fn(&Input, &Module) -> Result<String, Outcome> + Sync) -> Status {
        let mut options = Options::default();
        options.unknown_instructions = self.keep_unknown;
        for_each_input(std::slice::from_ref(&self.file), |input| {
            command(input, &input.parse_with(options)?).map(Outcome::text)
        })
    }
}

/// The outcome of a `--kernel` that the module lacks, which is wrong usage.
pub fn unknown_kernel(input: &Input, error: &UnknownFunction) -> Outcome {
    Outcome::error(Status::Failed, format!("{}: {error}", input.name))
}
