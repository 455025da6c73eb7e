//! Prints and collects what a suite finds.

use std::fmt::Display;
use std::fs;

use anyhow::Result;

/// How many faults are printed; the rest go to a file only.
const SHOWN_FAULTS: usize = 20;

pub struct Outcome {
    pub suite: &'static str,
    pub failed: bool,
    pub gaps: Vec<String>,
}

impl Outcome {
    pub fn new(suite: &'static str) -> Self {
        Self { suite, failed: false, gaps: Vec::new() }
    }

    /// Reports a measure; the run fails unless it `holds`.
    pub fn require(&mut self, holds: bool, measure: impl Display) {
        println!("{} {measure}", if holds { "ok   " } else { "FAIL " });
        self.failed |= !holds;
    }

    /// Reports that `total` cases were tried for a property, such as `files parse`. Each fault fails the run.
    pub fn require_all(&mut self, total: usize, property: &str, faults: &[String]) -> Result<()> {
        self.require(faults.is_empty(), format!("{} of {total} {property}", total.saturating_sub(faults.len())));
        self.list(property, faults)
    }

    /// Prints the first few of a list, and saves all if there are more.
    pub fn list(&self, title: &str, entries: &[String]) -> Result<()> {
        entries.iter().take(SHOWN_FAULTS).for_each(|entry| self.note(format!("  {entry}")));
        if entries.len() > SHOWN_FAULTS {
            let slug: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
            self.save(&format!("{}-{}", self.suite, slug.join("-")), &(entries.join("\n") + "\n"))?;
        }
        Ok(())
    }

    pub fn note(&self, text: impl Display) {
        text.to_string().lines().for_each(|line| println!("      {line}"));
    }

    /// Says what could not be done. The end of the run says it again.
    pub fn gap(&mut self, what: impl Display) {
        println!("skip  {what}");
        self.gaps.push(what.to_string());
    }

    /// Writes a full list to `target/conform/NAME.txt`.
    pub fn save(&self, name: &str, text: &str) -> Result<()> {
        let path = format!("target/conform/{name}.txt");
        fs::create_dir_all(crate::root().join("target/conform"))?;
        fs::write(crate::root().join(&path), text)?;
        if !text.is_empty() {
            self.note(format!("the full list is in {path}"));
        }
        Ok(())
    }
}
