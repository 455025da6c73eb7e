//! `ptx-tools strip`.

use std::path::PathBuf;

use ptx::analysis::{strip_debug, strip_unused};

use crate::output::{Outcome, Status, for_one_module};
use crate::parsing::Parsing;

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
    #[command(flatten)]
    parsing: Parsing,
}

pub fn run(args: &Args) -> Status {
    for_one_module(&args.file, |input| {
        let mut module = args.parsing.parse(input)?;
        if args.debug {
            strip_debug(&mut module);
        }
        if args.unused {
            strip_unused(&mut module);
        }
        Ok(Outcome::text(ptx::print(&module)))
    })
}
