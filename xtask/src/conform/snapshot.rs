//! Keeps a suite's counts per instruction in `xtask/snapshots`, so that a regression is a diff.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context as _, Result};

use super::{Context, Outcome};

/// Compares `rows` with the snapshot, or with `--bless` writes them. Rows that `--only` leaves out stay as they are.
pub fn compare(context: &Context, outcome: &mut Outcome, heading: &str, rows: BTreeMap<String, String>) -> Result<()> {
    if !context.has_snapshot_settings() {
        return Ok(());
    }
    let name = format!("xtask/snapshots/{}.tsv", outcome.suite);
    let path = crate::root().join(&name);
    let text = fs::read_to_string(&path).with_context(|| format!("cannot read {name}"))?;
    let stored = text.lines().skip(1).filter_map(|line| line.split_once('\t'));
    let (old, mut kept): (BTreeMap<_, _>, BTreeMap<_, _>) =
        stored.map(|(name, row)| (name.to_owned(), row.to_owned())).partition(|(name, _)| context.selects(name));

    if context.options.bless {
        kept.extend(rows);
        let lines: String = kept.iter().flat_map(|(name, row)| [name, "\t", row, "\n"]).collect();
        fs::write(&path, format!("{heading}\n{lines}"))?;
        outcome.note(format!("wrote {name}"));
        return Ok(());
    }

    let names: BTreeSet<_> = old.keys().chain(rows.keys()).filter(|&name| old.get(name) != rows.get(name)).collect();
    let show = |row: Option<&String>| row.map_or("nothing".into(), |row| row.replace('\t', " "));
    let change = |name: &&String| format!("{name}: was {}, is {}\n", show(old.get(*name)), show(rows.get(*name)));
    if names.is_empty() {
        outcome.require(true, format!("the counts are those in {name}"));
    } else {
        outcome.require(false, format!("{} rows differ from {name}; `--bless` takes the new counts", names.len()));
    }
    outcome.save(&format!("{}-changes", outcome.suite), &names.iter().map(change).collect::<String>())
}
