//! `cargo xtask conform`: compares the library with ptxas. See `docs/conformance.md`.

mod assembly;
mod cache;
mod compare;
mod context;
mod files;
mod ours;
mod outcome;
mod progress;
mod scan;
mod snapshot;
mod suites;
mod tally;
pub mod tools;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};

use self::context::Context;
use self::outcome::Outcome;
use self::suites::SUITES;

/// The seed of the committed snapshots.
const DEFAULT_SEED: u64 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// Folders of PTX files, or files, to use in place of the corpus. Only the suites that read files then run.
    #[arg(value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The suites to run [default: all].
    #[arg(short, long, value_delimiter = ',', value_name = "NAME,...", value_parser = suite_names())]
    suite: Vec<String>,
    /// Only the instructions whose names start with one of these; `ld.` is `ld` without `ldu`.
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    only: Vec<String>,
    /// The seed of all random choices.
    #[arg(long, default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Try many more cases than the slice that CI runs.
    #[arg(long)]
    full: bool,
    /// Write the pass counts to xtask/snapshots.
    #[arg(long, conflicts_with_all = ["seed", "full", "ptxas"])]
    bless: bool,
    /// Judge with this ptxas alone, in place of the pinned builds.
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    /// Where NVIDIA's programs are installed and their answers cached [default: target/tools].
    #[arg(long, value_name = "DIR", env = "PTX_XTASK_TOOLS")]
    tools: Option<PathBuf>,
    /// The folder that holds `corpus` and `conformance` [default: ../shared].
    #[arg(long, value_name = "DIR", env = "PTX_XTASK_SHARED")]
    shared: Option<PathBuf>,
}

fn suite_names() -> PossibleValuesParser {
    PossibleValuesParser::new(SUITES.iter().map(|suite| PossibleValue::new(suite.name).help(suite.about)))
}

/// Runs the chosen suites, and tells whether all passed.
pub fn run(options: Options) -> Result<bool> {
    let context = Context::new(options)?;
    let Options { suite: named, dirs, only, seed, .. } = &context.options;
    println!("ptxas {}, seed {seed}", context.ptxas.release());

    let (mut failed, mut gaps) = (Vec::new(), Vec::new());
    for suite in SUITES {
        let fits_input = match suite.input {
            suites::Input::Files => !dirs.is_empty() || only.is_empty(),
            suites::Input::Instructions => dirs.is_empty() || !only.is_empty(),
            suites::Input::Own => dirs.is_empty() && only.is_empty(),
        };
        let is_chosen = if named.is_empty() { fits_input } else { named.iter().any(|name| name == suite.name) };
        if !is_chosen {
            continue;
        }
        println!("\n== {}: {}", suite.name, suite.about);
        let (start, mut outcome) = (Instant::now(), Outcome::new(suite.name));
        if let Err(error) = (suite.run)(&context, &mut outcome) {
            outcome.require(false, format!("{error:#}"));
        }
        println!("      {:.1} s", start.elapsed().as_secs_f32());
        failed.extend(outcome.failed.then_some(suite.name));
        gaps.extend(outcome.gaps.iter().map(|gap| format!("not done in {}: {gap}", suite.name)));
    }

    println!();
    gaps.iter().for_each(|gap| println!("{gap}"));
    if failed.is_empty() {
        println!("passed");
    } else {
        println!("FAILED: {}", failed.join(", "));
    }
    Ok(failed.is_empty())
}
