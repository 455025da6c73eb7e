//! `ptx-tools dump`.

use super::one_module::OneModule;
use crate::output::{Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    module: OneModule,
    /// Indent the JSON, instead of printing it on one line.
    #[arg(long)]
    pretty: bool,
}

pub fn run(args: &Args) -> Status {
    args.module.print(|_, module| {
        let json = if args.pretty { serde_json::to_string_pretty(module) } else { serde_json::to_string(module) };
        Ok(json.map_err(|error| Outcome::error(Status::Failed, error))? + "\n")
    })
}
