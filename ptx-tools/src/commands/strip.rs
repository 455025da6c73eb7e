//! `ptx-tools strip`.

use std::path::PathBuf;

use ptx::analysis::{strip_debug, strip_unused};
use ptx::parser::Options;

use crate::output::{Outcome, Status, for_one_module};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["debug", "unused"]).multiple(true).required(true))]
pub struct Args {
    /// The module.
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Remove DWARF, line information and the option `debug`.
    #[arg(long)]
    debug: bool,
    /// Remove what no kernel, no visible symbol and no DWARF reaches.
    #[arg(long)]
    unused: bool,
    /// Keep instructions that this version does not know, instead of refusing them.
    #[arg(long)]
    keep_unknown: bool,
}

pub fn run(args: &Args) -> Status {
    let mut options = Options::default();
    options.unknown_instructions = args.keep_unknown;
    for_one_module(&args.file, |input| {
        let mut module = input.parse_with(options)?;
        if args.debug {
            strip_debug(&mut module);
        }
        if args.unused {
            strip_unused(&mut module);
        }
        Ok(Outcome::text(ptx::print(&module)))
    })
}
