//! `ptx-tools check`.

use ptx::Diagnostic;

use crate::output::Status;
use crate::verdict::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    modules: verdict::Modules,
}

pub fn run(args: &Args) -> Status {
    args.modules.run(|text| {
        let (module, diagnostics) = ptx::check_text(text);
        Verdict { has_faults: diagnostics.iter().any(Diagnostic::is_error), module, diagnostics }
    })
}
