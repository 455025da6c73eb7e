//! `ptx-tools check`.

use ptx::ast::tables::{Release, TargetInfo};
use ptx::parser::Options;
use ptx::{Checker, Diagnostic};

use super::retarget;
use crate::output::Status;
use crate::parts;
use crate::verdict::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    modules: verdict::Modules,
    /// Answer as the ptxas or driver of this CUDA release, such as `12.4`.
    #[arg(long, value_name = "X.Y", value_parser = retarget::release)]
    cuda: Option<&'static Release>,
    /// The architecture to make code for, such as `sm_86`. Without `--cuda`, the last release that has it answers.
    #[arg(long, value_name = "NAME", value_parser = retarget::architecture)]
    arch: Option<&'static TargetInfo>,
    /// Nothing will be linked to the module: warn of the `.extern` names that it uses and the driver lacks.
    #[arg(long)]
    complete: bool,
}

pub fn run(args: &Args) -> Status {
    let mut checker = Checker::default();
    (checker.cuda, checker.architecture, checker.is_complete) = (args.cuda, args.arch, args.complete);
    args.modules.run(|text| {
        let in_parts =
            parts::fold(text, Options::default(), |part| part, checker.in_parts(), |all, part| all.add(part));
        let (module, diagnostics) =
            in_parts.and_then(|all| all.finish(text)).unwrap_or_else(|| checker.check_text(text));
        Verdict { has_faults: diagnostics.iter().any(Diagnostic::is_error), module, diagnostics }
    })
}
