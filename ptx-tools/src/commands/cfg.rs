//! `ptx-tools cfg`.

use ptx::Module;
use ptx::analysis::{Cfg, find_function};
use ptx::ast::Function;

use super::one_module::{OneModule, unknown_kernel};
use crate::input::Input;
use crate::output::{Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    module: OneModule,
    /// The kernel or device function [default: one graph for each].
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
}

pub fn run(args: &Args) -> Status {
    args.module.print(|input, module| match &args.kernel {
        Some(name) => dot(input, module, find_function(module, name).map_err(|error| unknown_kernel(input, &error))?),
        None => {
            module.functions().filter(|it| it.body.is_some()).map(|function| dot(input, module, function)).collect()
        }
    })
}

fn dot(input: &Input, module: &Module, function: &Function) -> Result<String, Outcome> {
    Cfg::new(function).map(|cfg| cfg.dot().to_string()).map_err(|error| input.faults(module, &[error.into()]))
}
