//! Which writes of a register each read can see.
//!
//! Listing every pair could take quadratic room, so a question follows the links between [`Versions`].

use ptx_ast::Function;
use ptx_ast::meaning::Through;
use rustc_hash::FxHashSet;

use crate::data_flow::Event;
use crate::versions::{Source, Version, Versions};
use crate::{Cfg, CfgError, DataFlow, Register};

/// One read or write of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The [index](crate::instructions()) of the instruction.
    pub instruction: usize,
    /// The operand that names the register, or the guard.
    pub through: Through,
    /// The register.
    pub register: Register,
    /// Its place among all reads, or all writes.
    position: usize,
    is_write: bool,
}

/// Where the value that a read sees can come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definitions {
    /// The writes, in source order. One under a guard, or of part of a vector, lets earlier ones through.
    pub writes: Vec<Site>,
    /// Whether it can be what the register held when the function began: an argument, or nothing defined.
    pub from_entry: bool,
}

/// The def-use chains of a function.
#[derive(Clone, Debug)]
pub struct DefUse<'a> {
    cfg: Cfg<'a>,
    flow: DataFlow<'a>,
    reads: Vec<Site>,
    writes: Vec<Site>,
    versions: Versions,
    /// Each version with those that can turn out to be it, and the reverse. These lists are sorted.
    forward: Vec<(Version, Version)>,
    backward: Vec<(Version, Version)>,
    /// Each version with the positions of its reads.
    readers: Vec<(Version, usize)>,
}

impl<'a> DefUse<'a> {
    /// Analyses a function.
    ///
    /// # Errors
    /// If it has no [`Cfg`], or far more meetings of values than instructions.
    pub fn new(function: &'a Function) -> Result<Self, CfgError> {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let flow = DataFlow::with_observer(function, |event| {
            if let Event::Register { instruction, through, register, is_write, .. } = event {
                let sites = if is_write { &mut writes } else { &mut reads };
                sites.push(Site { instruction, through, register, position: sites.len(), is_write });
            }
        });
        let cfg = Cfg::with_effects(function, |index, _| flow.step(index).effects)?;
        let versions = Versions::new(&cfg, &flow)?;
        let (forward, backward) = (sorted(versions.links()), sorted(versions.links().map(|(from, to)| (to, from))));
        let readers = sorted((0..reads.len()).filter_map(|read| Some((versions.seen_by(read)?, read))));
        Ok(Self { cfg, flow, reads, writes, versions, forward, backward, readers })
    }

    /// The control-flow graph.
    pub fn cfg(&self) -> &Cfg<'a> {
        &self.cfg
    }

    /// The instructions, and the names of the registers.
    pub fn flow(&self) -> &DataFlow<'a> {
        &self.flow
    }

    /// What the instruction with this [index](crate::instructions()) reads.
    pub fn reads(&self, instruction: usize) -> &[Site] {
        &self.reads[self.versions.reads(instruction)]
    }

    /// What it may write.
    pub fn writes(&self, instruction: usize) -> &[Site] {
        &self.writes[self.versions.writes(instruction)]
    }

    /// The writes that a read can see.
    pub fn definitions(&self, read: Site) -> Definitions {
        let mut found = Definitions::default();
        let start = if read.is_write { Versions::kept_by } else { Versions::seen_by }(&self.versions, read.position);
        for version in linked(start, &self.backward) {
            match self.versions.source(version) {
                Source::Write(position) => found.writes.push(self.writes[position]),
                Source::Entry => found.from_entry = true,
                Source::Merge(_) => {}
            }
        }
        found
    }

    /// The reads that can see a write, in source order. A return reads [results](DataFlow::results) without a site.
    pub fn uses(&self, write: Site) -> Vec<Site> {
        let versions = linked(write.is_write.then(|| self.versions.made_by(write.position)), &self.forward);
        let positions = sorted(versions.into_iter().flat_map(|version| paired_with(version, &self.readers)));
        positions.into_iter().map(|position| self.reads[position]).collect()
    }
}

/// The versions that links lead to from `start`, which is among them, in order.
fn linked(start: Option<Version>, links: &[(Version, Version)]) -> Vec<Version> {
    let (mut seen, mut pending) = (FxHashSet::from_iter(start), Vec::from_iter(start));
    while let Some(version) = pending.pop() {
        pending.extend(paired_with(version, links).filter(|&next| seen.insert(next)));
    }
    let mut versions: Vec<_> = seen.into_iter().collect();
    versions.sort_unstable();
    versions
}

fn paired_with<T: Copy>(version: Version, sorted: &[(Version, T)]) -> impl Iterator<Item = T> {
    let rest = &sorted[sorted.partition_point(|pair| pair.0 < version)..];
    rest.iter().take_while(move |pair| pair.0 == version).map(|pair| pair.1)
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items
}
