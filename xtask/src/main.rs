//! The project's own tasks. Run `cargo xtask --help`.

mod bench;
mod conform;
mod examples;
mod gpu;
mod limits;
mod package;
mod python;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure speed, memory and build time.
    Bench(bench::Options),
    /// Compare the library with ptxas.
    Conform(conform::Options),
    /// Launch the examples and the builder's operations and calls on a GPU, and compare their results with the CPU's.
    Gpu,
    /// The part of `gpu` whose output it reads.
    #[command(hide = true)]
    GpuPrintf,
    /// Run every command on huge and hostile input, under caps on time and memory.
    Limits(limits::Options),
    /// Package the crates, and use them from outside the checkout.
    Package,
    /// Build the Python package from its source distribution, and test it in a fresh environment.
    Python(python::Options),
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Bench(options) => bench::run(&options).map(|()| true),
        Task::Conform(options) => conform::run(options),
        Task::Gpu => gpu::run(),
        Task::GpuPrintf => gpu::printing::launch(),
        Task::Limits(options) => limits::run(options),
        Task::Package => package::run().map(|()| true),
        Task::Python(options) => python::run(&options),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// The root of the workspace.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// The cargo that runs this task, in a folder.
fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command
}

/// Runs a command to its end and gives its standard output. Its standard error is part of any failure.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed ({}):\n{errors}", output.status);
    Ok(String::from_utf8_lossy_owned(output.stdout))
}
