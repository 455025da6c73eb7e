//! The arguments that say how to parse, which most commands share.

use ptx::Module;
use ptx::parser::Options;

use crate::input::Input;
use crate::output::Outcome;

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
