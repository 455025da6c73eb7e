//! Times other PTX parsers, and ptxas, beside this project on the same files.

mod chart;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use clap::Parser;
use ptx_bench::{Sample, Table, best_times, job, yardstick};

/// Times other PTX parsers beside this one.
#[derive(Parser)]
struct Cli {
    /// The modules to measure, instead of the usual ones.
    files: Vec<PathBuf>,
    /// The ptxas to compare with.
    #[arg(long)]
    ptxas: PathBuf,
    /// A release build of `ptx-tools`.
    #[arg(long)]
    ptx_tools: PathBuf,
    /// Where to write a chart of the means, as SVG.
    #[arg(long)]
    chart: Option<PathBuf>,
}

const PARSERS: [&str; 4] = ["ptx", "ptx-ir", "ptxas", "ptx-syntax"];

fn main() -> Result<()> {
    let cli = Cli::parse();
    let samples = ptx_bench::samples(cli.files)?;
    println!("\nParsing, in MB/s; `-` where a parser refuses the file. The last column compares whole processes.");
    let mut table = Table::new(&[&["File", "Yardstick"], &PARSERS[..], &["ptxas ÷ `ptx-tools check`"]].concat());
    for Sample { name, path, text } in &samples {
        let module = ptx::parse(text).with_context(|| name.clone())?;
        let target = module.target().with_context(|| format!("{name} has no known target"))?;
        // A virtual architecture stops ptxas before code generation. The oldest that it has is 75.
        let arch = format!("-arch=compute_{}{}", target.number.max(75), String::from_iter(target.suffix));
        let ptxas = || succeeds(&cli.ptxas, &[&arch, "-c", "-o", "/dev/null"], path);

        let [scan, ours] = best_times([&mut job(|| yardstick::scan(black_box(text))), &mut job(|| ptx::parse(text))]);
        let ir = time_if_accepted(|| ptx_ir::Module::from_ptx_path(path).is_ok());
        let syntax = time_if_accepted(|| ptx_syntax::parse_ptx(text).is_ok());
        let (ptxas, check) = (time_if_accepted(ptxas), time_if_accepted(|| succeeds(&cli.ptx_tools, &["check"], path)));
        let speeds = [scan, ours, ir, ptxas, syntax].map(|seconds| text.len() as f64 / seconds / 1e6);
        table.row(name, &[&speeds[..], &[ptxas / check]].concat());
    }
    let means = table.finish();
    if let Some(path) = cli.chart {
        let bars: Vec<_> = PARSERS.into_iter().zip(means[1..].iter().copied()).collect();
        std::fs::write(&path, chart::bars("Parsing, MB/s (geometric mean over the files that each accepts)", bars))?;
    }
    Ok(())
}

fn succeeds(program: &Path, arguments: &[&str], file: &Path) -> bool {
    let status = Command::new(program).args(arguments).arg(file).stdout(Stdio::null()).stderr(Stdio::null()).status();
    status.unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display())).success()
}

/// The time in seconds, or NaN if the parser refuses the file or panics.
fn time_if_accepted(accepts: impl Fn() -> bool + std::panic::RefUnwindSafe) -> f64 {
    if std::panic::catch_unwind(&accepts).unwrap_or(false) { best_times([&mut job(accepts)])[0] } else { f64::NAN }
}
