//! Runs the benchmarks in `bench/`, and times a user's clean build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::conform::tools::{PTXAS, Tools};
use crate::python::Environment;
use crate::{cargo, output_of, root};

#[derive(clap::Args)]
pub struct Options {
    /// The modules to measure [default: for `core` all of ../shared/corpus; else its bench_*.ptx and kernels/*.ptx].
    files: Vec<PathBuf>,
    /// The benchmarks to run, instead of all.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Suite>,
    /// Draw the chart of `peers` in this SVG file.
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Where NVIDIA's programs are installed [default: target/tools].
    #[arg(long, value_name = "DIR", env = "PTX_XTASK_TOOLS")]
    tools: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Parse, print, check, heap and JSON.
    Core,
    /// Analyses and rewrites, against the parse.
    Analysis,
    /// Link, strip and the other operations on whole modules, against the parse.
    Whole,
    /// Build, check and print, against `write!`.
    Emit,
    /// ptx-syntax, ptx-ir and ptxas.
    Peers,
    /// The Python package, against Rust and pyptx.
    Python,
    /// A user's clean release build, against that of ptx-syntax.
    Build,
}

pub fn run(options: &Options) -> Result<()> {
    for &suite in if options.only.is_empty() { Suite::value_variants() } else { &options.only } {
        match suite {
            Suite::Core => run_benchmark(release_run("bench").args(["--only", "core"]), options)?,
            Suite::Analysis => run_benchmark(release_run("bench").args(["--only", "analysis"]), options)?,
            Suite::Whole => run_benchmark(release_run("bench").args(["--only", "whole"]), options)?,
            Suite::Emit => run_benchmark(release_run("bench").args(["--only", "emit"]), options)?,
            Suite::Peers => peers(options)?,
            Suite::Python => python(options)?,
            Suite::Build => clean_builds()?,
        }
    }
    Ok(())
}

/// Runs the package in this folder of the project, from the user's folder.
fn release_run(package: &str) -> Command {
    let mut command = cargo(Path::new("."));
    command.args(["run", "--release", "--manifest-path"]).arg(root().join(package).join("Cargo.toml"));
    command.arg("--target-dir").arg(root().join("target")).arg("--");
    command
}

fn run_benchmark(command: &mut Command, options: &Options) -> Result<()> {
    ensure!(command.args(&options.files).status()?.success(), "the benchmark failed");
    Ok(())
}

fn peers(options: &Options) -> Result<()> {
    let folder = options.tools.clone().unwrap_or_else(|| root().join("target/tools"));
    fs::create_dir_all(&folder)?;
    output_of(cargo(root()).args(["build", "--release", "--package", "ptx-tools", "--target-dir", "target"]))?;
    let mut command = release_run("bench/peers");
    command.arg("--ptxas").arg(Tools::new(folder).program(&PTXAS)?);
    command.arg("--ptx-tools").arg(root().join("target/release/ptx-tools"));
    if let Some(chart) = &options.chart {
        command.arg("--chart").arg(chart);
    }
    run_benchmark(&mut command, options)
}

fn python(options: &Options) -> Result<()> {
    let environment = Environment::new()?;
    environment.install(&environment.build_wheel()?)?;
    output_of(environment.module("pip").args(["install", "pyptx==0.1.1"]))?;
    run_benchmark(release_run("bench").args(["--only", "python", "--python"]).arg(environment.interpreter()), options)
}

fn clean_builds() -> Result<()> {
    let ours = clean_build(&format!("ptx = {{ path = {:?} }}", root()))?;
    let least = clean_build(&format!("ptx = {{ path = {:?}, default-features = false }}", root()))?;
    let theirs = clean_build("ptx-syntax = \"=0.5.0\"")?;
    println!("\nA clean release build: ptx {ours:.0} s, ptx-syntax {theirs:.0} s, ratio {:.2}", ours / theirs);
    println!("With only the parser and the printer: {least:.0} s");
    Ok(())
}

/// The seconds that a new project with this one dependency takes to build, once its downloads are there.
fn clean_build(dependency: &str) -> Result<f64> {
    let project = tempfile::tempdir()?;
    let manifest = "[package]\nname = \"user\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[dependencies]\n";
    fs::write(project.path().join("Cargo.toml"), format!("{manifest}{dependency}\n"))?;
    fs::write(project.path().join("lib.rs"), "")?;
    output_of(cargo(project.path()).arg("fetch"))?;
    let start = Instant::now();
    output_of(cargo(project.path()).args(["build", "--release", "--target-dir", "target"]))?;
    Ok(start.elapsed().as_secs_f64())
}
