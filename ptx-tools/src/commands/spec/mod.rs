//! `ptx-tools spec`. `spec.schema.json` describes what it prints.

mod instruction;
mod language;
mod value;

use ptx::ast::ISA;
use serde_json::{Value, json};

use crate::output::{Outcome, Status};

/// Goes up when a key is removed or changes its meaning.
const FORMAT: u32 = 1;
const SCHEMA: &str = include_str!("../../../spec.schema.json");

#[derive(clap::Args)]
pub struct Args {
    /// Indent the JSON, instead of printing it on one line.
    #[arg(long)]
    pretty: bool,
    /// Print the JSON Schema that describes each key.
    #[arg(long)]
    schema: bool,
}

pub fn run(args: &Args) -> Status {
    let text = match args {
        Args { schema: true, .. } => SCHEMA.into(),
        Args { pretty: true, .. } => format!("{:#}\n", spec()),
        _ => format!("{}\n", spec()),
    };
    Outcome::text(text).emit()
}

/// The ISA as data.
pub fn spec() -> Value {
    let mut spec = json!({
        "format": FORMAT,
        "versions": list(ISA.versions, |version| version.to_string().into()),
        "targets": list(ISA.targets, language::target),
        "releases": list(ISA.releases, language::release),
        "types": language::types(),
        "enums": list(ISA.enums, |info| language::modifier_enum(info)),
        "special_registers": list(ISA.specials, language::special_register),
        "features": list(ISA.features, |feature| language::feature(feature)),
    });
    // `json!` would copy them.
    spec["instructions"] = list(ISA.instructions, |info| instruction::of(info));
    spec
}

fn list<Item>(items: impl IntoIterator<Item = Item>, describe: impl FnMut(Item) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}
