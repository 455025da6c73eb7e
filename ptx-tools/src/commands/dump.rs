//! `ptx-tools dump`.

use std::io::{BufWriter, Write};

use super::one_module::OneModule;
use crate::output::{Outcome, Status};

/// As much as a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;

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
        Ok(Outcome::stream(move |stdout| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, stdout);
            match is_pretty {
                true => serde_json::to_writer_pretty(&mut out, &module)?,
                false => serde_json::to_writer(&mut out, &module)?,
            }
            out.write_all(b"\n")?;
            out.flush()
        }))
    })
}
