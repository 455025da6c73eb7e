//! The command line for working on the spec.

mod diff;
mod grid;
mod import;
mod lookup;
mod notation;
mod probe;

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, Parser, Subcommand};
use ptx_codegen::{Output, Source, SpecError, api, emit, load_extended};
use ptx_tables::Isa;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Works on the PTX spec and the code generated from it.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 fine; 1 faults, findings or breaking changes; 2 wrong usage or I/O.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Checks the spec without building anything from it.
    Check(Spec),
    /// Writes the generated code where one can read it.
    Expand {
        #[command(flatten)]
        spec: Spec,
        /// The folder to write to.
        #[arg(long, default_value = "target/expanded")]
        out: PathBuf,
    },
    /// Lists the generated types, one to a line.
    Api(Spec),
    /// Reports the instructions, forms and modifiers that a manual has and the spec lacks.
    Import(import::Options),
    /// Prints drafts with the versions, targets and operand types that a ptxas takes for them.
    Probe(probe::Options),
    /// Lists what changes between two specs, and marks what would break a user's code.
    Diff(diff::Options),
}

#[derive(Args)]
struct Spec {
    /// A spec file or folder to use instead of the built-in spec.
    #[arg(long, value_name = "PATH")]
    spec: Option<PathBuf>,
    /// A spec file or folder to add, as `PTX_EXTRA_SPEC` does.
    #[arg(long, value_name = "PATH")]
    extra: Option<PathBuf>,
}

impl Spec {
    /// The files of the spec, and the extra ones.
    fn sources(&self) -> Result<(Vec<Source>, Vec<Source>)> {
        let base = self.spec.as_deref().map_or_else(|| Ok(Source::embedded(ptx_spec::FILES)), read_spec)?;
        Ok((base, self.extra.as_deref().map_or_else(|| Ok(Vec::new()), read_spec)?))
    }

    fn load(&self) -> Result<&'static Isa> {
        let (base, extra) = self.sources()?;
        Ok(load_extended(base, extra)?)
    }
}

/// The file at `path`, or those with these extensions below it.
fn read(path: &Path, extensions: &[&str]) -> Result<Vec<Source>> {
    // The message has its cause in it already.
    Source::read_with_extensions(path, extensions).map_err(|error| anyhow!("{error}"))
}

fn read_spec(path: &Path) -> Result<Vec<Source>> {
    let sources = read(path, &["ptxspec"])?;
    ensure!(!sources.is_empty(), "there is no `.ptxspec` file in {}", path.display());
    Ok(sources)
}

/// What a command prints, and whether it found something that needs attention.
#[derive(Default)]
struct Report {
    text: String,
    has_findings: bool,
}

impl Report {
    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }
}

fn main() -> ExitCode {
    let mut report = Report::default();
    let result = run(Cli::parse().command, &mut report);
    let printed = match io::stdout().write_all(report.text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    };
    match result.and(printed) {
        Ok(()) => ExitCode::from(u8::from(report.has_findings)),
        Err(error) if error.is::<SpecError>() => {
            eprintln!("{error}");
            ExitCode::from(1)
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Unlike the global pool, which panics if threads cannot start, this one makes do with the calling thread.
fn thread_pool() -> Result<ThreadPool> {
    let alone = |_| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
    Ok(ThreadPoolBuilder::new().build().or_else(alone)?)
}

fn run(command: Command, report: &mut Report) -> Result<()> {
    match command {
        Command::Check(spec) => {
            let instructions = spec.load()?.instructions;
            let forms: usize = instructions.iter().map(|info| info.forms.len()).sum();
            report.line(format!("{} instructions, {forms} forms", instructions.len()));
        }
        Command::Expand { spec, out } => {
            let isa = spec.load()?;
            fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
            for output in Output::ALL {
                let (path, code) = (out.join(output.file_name()), emit::pretty(output.tokens(isa)));
                fs::write(&path, &code).with_context(|| format!("cannot write {}", path.display()))?;
                report.line(format!("{}: {} lines", path.display(), code.lines().count()));
            }
        }
        Command::Api(spec) => report.text = api::listing(spec.load()?),
        Command::Import(options) => import::run(&options, report)?,
        Command::Probe(options) => thread_pool()?.install(|| probe::run(&options, report))?,
        Command::Diff(options) => diff::run(&options, report)?,
    }
    Ok(())
}
