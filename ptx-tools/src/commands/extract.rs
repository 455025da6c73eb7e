//! `ptx-tools extract`.

use ptx::analysis::extract_all;

use super::one_module::{OneModule, unknown_kernel};
use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    module: OneModule,
    /// A kernel or device function, by the name that the module has for it. Give several with commas, or repeat this.
    #[arg(long, value_name = "NAME", required = true, value_delimiter = ',')]
    kernel: Vec<String>,
}

pub fn run(args: &Args) -> Status {
    args.module.print(|input, module| {
        extract_all(module, &args.kernel).map(|part| ptx::print(&part)).map_err(|error| unknown_kernel(input, &error))
    })
}
