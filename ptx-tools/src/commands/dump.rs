//! `ptx-tools dump`.

use std::io::Write;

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
    let is_pretty = args.pretty;
    args.module.run(|_, module| {
        // The JSON is several times as large as the text.
        Ok(Outcome::stream(move |out| {
            match is_pretty {
                true => serde_json::to_writer_pretty(&mut *out, &module)?,
                false => serde_json::to_writer(&mut *out, &module)?,
            }
            out.write_all(b"\n")
        }))
    })
}
