//! `ptx-tools extract`.

use ptx::analysis::extract;

use super::one_module::{OneModule, unknown_kernel};
use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    module: OneModule,
    /// The kernel or device function, by the name that the module has for it.
    #[arg(long, value_name = "NAME")]
    kernel: String,
}

pub fn run(args: &Args) -> Status {
    args.module.print(|input, module| {
        extract(module, &args.kernel).map(|part| ptx::print(&part)).map_err(|error| unknown_kernel(input, &error))
    })
}
