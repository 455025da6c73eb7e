//! The command line for working on the spec.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Parser, Subcommand};
use ptx_codegen::{Output, Source, SpecError, api, emit};
use ptx_tables::Isa;

/// Works on the PTX spec and the code generated from it.
#[derive(Parser)]
#[command(version)]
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
    fn load(&self) -> anyhow::Result<&'static Isa> {
        let base = self.spec.as_deref().map_or_else(|| Ok(Source::embedded(ptx_spec::FILES)), Source::read)?;
        let extra = self.extra.as_deref().map_or_else(|| Ok(Vec::new()), Source::read)?;
        Ok(ptx_codegen::load_extended(base, extra)?)
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse().command) else { return ExitCode::SUCCESS };
    if error.is::<SpecError>() {
        eprintln!("{error}");
        return ExitCode::from(1);
    }
    eprintln!("error: {error:#}");
    ExitCode::from(2)
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Check(spec) => {
            let instructions = spec.load()?.instructions;
            let forms: usize = instructions.iter().map(|info| info.forms.len()).sum();
            println!("{} instructions, {forms} forms", instructions.len());
        }
        Command::Expand { spec, out } => {
            let isa = spec.load()?;
            fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
            for output in Output::ALL {
                let (path, code) = (out.join(output.file_name()), emit::pretty(output.tokens(isa)));
                fs::write(&path, &code).with_context(|| format!("cannot write {}", path.display()))?;
                println!("{}: {} lines", path.display(), code.lines().count());
            }
        }
        Command::Api(spec) => print!("{}", api::listing(spec.load()?)),
    }
    Ok(())
}
