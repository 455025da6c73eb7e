//! `ptx-tools link`.

use std::borrow::Borrow;
use std::path::PathBuf;

use ptx::analysis::LinkFault;
use ptx::{Module, Report};

use crate::folders;
use crate::input::{Input, render_all, with_colors};
use crate::output::{Outcome, Status};
use crate::parsing::Parsing;

#[derive(clap::Args)]
pub struct Args {
    /// The modules, or folders of `.ptx` files. Of several `.weak` definitions, the first counts.
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    parsing: Parsing,
}

pub fn run(args: &Args) -> Status {
    let (files, search) = folders::expand(&args.files);
    match search.emit() {
        Status::Fine => link(&files, args).unwrap_or_else(|outcome| outcome).emit(),
        failure => failure,
    }
}

fn link(files: &[PathBuf], args: &Args) -> Result<Outcome, Outcome> {
    let inputs = files.iter().map(|path| Input::read(path)).collect::<Result<Vec<_>, _>>()?;
    let modules = inputs.iter().map(|input| args.parsing.parse(input)).collect::<Result<Vec<Module>, _>>()?;
    let reports: Vec<Report> =
        inputs.iter().zip(&modules).map(|(input, module)| with_colors(input.report(module))).collect();

    let render = |fault: &LinkFault| render_fault(fault, &reports, &inputs[fault.module].name);
    match ptx::link_with_warnings(modules) {
        Ok(linked) => Ok(Outcome {
            messages: render_all("link", &linked.warnings, render),
            ..Outcome::text(ptx::print(&linked.module))
        }),
        Err(error) => Err(Outcome {
            messages: render_all("link", &error.faults, render),
            status: Status::Faults,
            ..Outcome::default()
        }),
    }
}

/// A fault of the module `name` with its excerpts, given a report on each input.
pub fn render_fault<'a>(fault: &LinkFault, reports: &[impl Borrow<Report<'a>>], name: &str) -> String {
    let [own, other] = [fault.module, fault.related_module.unwrap_or(fault.module)].map(|it| reports[it].borrow());
    match own.position(&fault.diagnostic) {
        Some(_) => own.render_with(&fault.diagnostic, other),
        None => format!("{}\n --> {name}", fault.diagnostic),
    }
}
