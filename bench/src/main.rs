//! The benchmarks of the library. `docs/performance.md` has the method and the figures.

mod analysis;
mod core;
mod emit;
mod heap;
mod python;
mod whole;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

/// Times the library on one thread.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Cli {
    /// The modules to measure, instead of the usual ones.
    files: Vec<PathBuf>,
    /// The benchmarks to run, instead of all.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Suite>,
    /// An interpreter that has ptx-tools and pyptx.
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Parse, print, check, heap and JSON.
    Core,
    /// Analyses and rewrites, against the parse.
    Analysis,
    /// Link, strip and the other operations on whole modules, against the parse.
    Whole,
    /// Build, check and print, beside `write!`.
    Emit,
    /// The Python package, against Rust and pyptx.
    Python,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    let samples = ptx_bench::samples(cli.files.clone())?;
    for suite in if cli.only.is_empty() { Suite::value_variants() } else { &cli.only } {
        match suite {
            Suite::Core => core::run(&ptx_bench::groups(&cli.files)?)?,
            Suite::Analysis => analysis::run(&samples)?,
            Suite::Whole => whole::run(&samples)?,
            Suite::Emit => emit::run()?,
            Suite::Python => python::run(&samples, &cli.python)?,
        }
    }
    Ok(())
}
