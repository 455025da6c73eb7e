//! `ptx-tools`: the command line of the `ptx` library. It is a library too, so that the Python package can install it.

mod commands;
mod container;
mod folders;
mod hidden_code;
mod input;
mod naming;
mod output;
mod parsing;
mod parts;
mod progress;
mod replace;
mod threads;
mod verdict;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use crate::output::{Outcome, Status};

/// What the Python package has in common with the commands. It may change in any release.
#[doc(hidden)]
pub mod shared {
    pub use crate::commands::info::{architecture, demangle, directives, pointee, type_text};
    pub use crate::commands::link::render_fault;
    pub use crate::commands::lint::{lint_codes, lint_text};
    pub use crate::commands::retarget::{release, target, version};
    pub use crate::commands::spec::spec;
    pub use crate::hidden_code::whole_module as hidden_module;
    pub use crate::input::render_all;
    pub use crate::naming::{flag_names, role_name, variant_name};
}

/// Format, check, retarget and inspect NVIDIA PTX.
#[derive(Parser)]
#[command(
    version,
    after_help = "A FILE of `-` is standard input. Exit status: 0 if all is well, 1 if the input has \
    faults, 2 for wrong usage or a failure to read or write."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print modules in the standard layout.
    Fmt(commands::fmt::Args),
    /// Report what ptxas would refuse.
    Check(commands::check::Args),
    /// Report what assembles and then crashes, hangs or computes garbage.
    Lint(commands::lint::Args),
    /// Show the lowest `.version` and the targets that can take a module, and why.
    Requires(commands::requires::Args),
    /// Print a module with another `.version` or `.target`.
    Retarget(commands::retarget::Args),
    /// Show a module's kernels, functions, undefined names and instruction counts.
    Info(commands::info::Args),
    /// Print a module with some kernels and only what they reach.
    Extract(commands::extract::Args),
    /// Print a module without its debug data, or without what nothing uses.
    Strip(commands::strip::Args),
    /// Print one module that is made of several.
    Link(commands::link::Args),
    /// List or write the PTX inside a fatbin, object file, archive, executable or shared library.
    Unpack(commands::unpack::Args),
    /// Print a control-flow graph in Graphviz's DOT language.
    Cfg(commands::cfg::Args),
    /// Print the syntax tree as JSON.
    Dump(commands::dump::Args),
    /// Describe an instruction, a special register or a diagnostic code.
    Explain(commands::explain::Args),
    /// Print the whole instruction set as JSON, to generate bindings or tables from.
    Spec(commands::spec::Args),
    /// Print a completion script for a shell.
    Completions {
        /// The shell.
        shell: clap_complete::Shell,
    },
}

/// Runs a command line, whose first word is the program's name, and gives the exit status.
///
/// The process should then end: not all memory is freed.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let status = match Cli::try_parse_from(arguments) {
        Ok(cli) => dispatch(cli.command),
        // `--help` and `--version` come this way too.
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Status::Failed } else { Status::Fine }
        }
    };
    status as u8
}

fn dispatch(command: Command) -> Status {
    match command {
        Command::Fmt(args) => commands::fmt::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Lint(args) => commands::lint::run(&args),
        Command::Requires(args) => commands::requires::run(&args),
        Command::Retarget(args) => commands::retarget::run(&args),
        Command::Info(args) => commands::info::run(&args),
        Command::Extract(args) => commands::extract::run(&args),
        Command::Strip(args) => commands::strip::run(&args),
        Command::Link(args) => commands::link::run(&args),
        Command::Unpack(args) => commands::unpack::run(&args),
        Command::Cfg(args) => commands::cfg::run(&args),
        Command::Dump(args) => commands::dump::run(&args),
        Command::Explain(args) => commands::explain::run(&args),
        Command::Spec(args) => commands::spec::run(&args),
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    Outcome::text(script).emit()
}
