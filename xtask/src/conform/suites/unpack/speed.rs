//! Unpacking and the analyses of `info` must cost little beside the parse, and grow linearly.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::conform::Outcome;
use crate::output_of;

const MOST_PARSES: f64 = 3.0;
/// How much longer ten times the input may take. Quadratic work makes it 100.
const MOST_GROWTH: f64 = 30.0;

/// The path of the example `time_unpack`.
pub struct Timer(pub PathBuf);

#[derive(serde::Deserialize)]
struct Seconds {
    unpack: f64,
    parse: f64,
    info: f64,
}

impl Timer {
    fn time(&self, file: &Path) -> Result<Seconds> {
        Ok(serde_json::from_str(&output_of(Command::new(&self.0).arg(file))?)?)
    }

    pub fn require_near_parse(&self, outcome: &mut Outcome, file: &Path) -> Result<()> {
        let Seconds { unpack, parse, info } = self.time(file)?;
        for (work, seconds) in [("unpacking takes", unpack), ("the analyses of `info` take", info)] {
            let measure = format!("{work} {:.2} times the parse of {:.0} ms", seconds / parse, parse * 1e3);
            outcome.require(seconds <= MOST_PARSES * parse, measure);
        }
        Ok(())
    }

    /// `fatbins` is a file that stays sound when it is repeated.
    pub fn require_linear(&self, outcome: &mut Outcome, fatbins: &Path) -> Result<()> {
        // Each module is parsed on its own, so the parse is linear. As the unit, it cancels the load of the machine.
        let parses = |copies| {
            let file = fatbins.with_extension("repeated");
            fs::write(&file, fs::read(fatbins)?.repeat(copies))?;
            self.time(&file).map(|seconds| seconds.unpack / seconds.parse)
        };
        let growth = 10.0 * parses(200)? / parses(20)?;
        outcome.require(growth <= MOST_GROWTH, format!("ten times the modules take {growth:.1} times as long"));
        Ok(())
    }
}
