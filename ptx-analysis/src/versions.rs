//! Numbers the values of a function's registers, as SSA form does.
//!
//! Each read sees one *version* of its register: what it held at the entry, a write, or a merge of the versions that
//! meet in a block.

use std::ops::Range;

use crate::cfg::size_limit;
use crate::dominators::Dominators;
use crate::{Cfg, CfgError, DataFlow, Register};

/// One value of a register. The entry values come first, then the writes in source order, then the merges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Version(u32);

impl Version {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a version comes from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'v> {
    Entry,
    /// The write at this position among all of the function.
    Write(usize),
    Merge(&'v Merge),
}

#[derive(Clone, Debug)]
pub(crate) struct Merge {
    pub register: Register,
    pub version: Version,
    /// The rank of its block.
    pub rank: usize,
    /// Each version that comes in, with the rank of the block that it comes from; none for the function's entry.
    pub inputs: Vec<(Option<usize>, Version)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Versions {
    pub tree: Dominators,
    registers: usize,
    /// For each instruction and the end, how many reads and writes come before it.
    starts: Vec<[u32; 2]>,
    /// For each read, in source order. No value comes into a block that nothing reaches.
    seen: Vec<Option<Version>>,
    /// For each write, the version that stays where its guard is false or it covers only a part.
    kept: Vec<Option<Version>>,
    /// In the order of their ranks.
    merges: Vec<Merge>,
    /// For each rank and the end, how many merges come before it.
    merge_starts: Vec<usize>,
}

impl Versions {
    pub fn new(cfg: &Cfg<'_>, flow: &DataFlow<'_>) -> Result<Self, CfgError> {
        let (mut starts, mut total) = (Vec::with_capacity(flow.steps().len() + 1), [0, 0]);
        for step in flow.steps() {
            starts.push(total);
            total = [total[0] + step.reads.len() as u32, total[1] + step.writes.len() as u32];
        }
        starts.push(total);
        let mut this = Self {
            tree: Dominators::new(cfg),
            registers: flow.registers().count(),
            starts,
            seen: vec![None; total[0] as usize],
            kept: vec![None; total[1] as usize],
            merges: Vec::new(),
            merge_starts: Vec::new(),
        };
        // A long function has more room for each instruction than the graph has, since it also has more registers.
        let limit = 4 * size_limit(flow.steps().len());
        this.place_merges(cfg, flow, limit).ok_or_else(|| CfgError::TooLarge {
            function: cfg.function.name.clone(),
            limit,
            origin: flow.step(0).statement.origin(),
        })?;
        this.link(cfg, flow);
        Ok(this)
    }

    pub fn count(&self) -> usize {
        self.registers + self.kept.len() + self.merges.len()
    }

    /// The positions of an instruction's reads among all of the function.
    #[inline]
    pub fn reads(&self, instruction: usize) -> Range<usize> {
        self.starts[instruction][0] as usize..self.starts[instruction + 1][0] as usize
    }

    /// The positions of its writes.
    #[inline]
    pub fn writes(&self, instruction: usize) -> Range<usize> {
        self.starts[instruction][1] as usize..self.starts[instruction + 1][1] as usize
    }

    /// The instruction that has the write at this position.
    pub fn writer(&self, write: usize) -> usize {
        self.starts.partition_point(|start| start[1] as usize <= write) - 1
    }

    #[inline]
    pub fn seen_by(&self, read: usize) -> Option<Version> {
        self.seen[read]
    }

    #[inline]
    pub fn kept_by(&self, write: usize) -> Option<Version> {
        self.kept[write]
    }

    #[inline]
    pub fn made_by(&self, write: usize) -> Version {
        Version((self.registers + write) as u32)
    }

    pub fn merges_in(&self, rank: usize) -> &[Merge] {
        &self.merges[self.merge_starts[rank]..self.merge_starts[rank + 1]]
    }

    pub fn source(&self, version: Version) -> Source<'_> {
        match version.index().checked_sub(self.registers) {
            None => Source::Entry,
            Some(write) if write < self.kept.len() => Source::Write(write),
            Some(beyond) => Source::Merge(&self.merges[beyond - self.kept.len()]),
        }
    }

    /// Each version that another can turn out to be, with that other.
    pub fn links(&self) -> impl Iterator<Item = (Version, Version)> {
        let kept = self.kept.iter().enumerate().filter_map(|(write, &kept)| Some((kept?, self.made_by(write))));
        kept.chain(self.merges.iter().flat_map(|merge| merge.inputs.iter().map(|input| (input.1, merge.version))))
    }

    /// For each register that needs merges, the ranks of the blocks that write it.
    fn writers(&self, cfg: &Cfg<'_>, flow: &DataFlow<'_>) -> Vec<(Register, usize)> {
        // In the order of ranks, a read needs no merge if it follows a whole write in its own block, or if the only
        // write is whole and dominates it. Compilers write most registers once.
        #[derive(Clone, Copy, Default)]
        struct Usage {
            writes: u32,
            killed_in: Option<u32>,
            crosses_blocks: bool,
            escapes_its_write: bool,
        }
        let (mut usages, mut writers) = (vec![Usage::default(); self.registers], Vec::new());
        for (rank, &block) in self.tree.blocks.iter().enumerate() {
            for step in cfg.graph()[block].instructions.clone().map(|index| flow.step(index)) {
                let is_whole = step.kills.len() == step.writes.len();
                let partly_written = if is_whole { &[] } else { step.writes };
                for register in step.reads.iter().chain(partly_written) {
                    let usage = &mut usages[register.index()];
                    if usage.killed_in != Some(rank as u32) {
                        usage.crosses_blocks = true;
                        usage.escapes_its_write |=
                            usage.killed_in.is_none_or(|writer| !self.tree.dominates(writer as usize, rank));
                    }
                }
                step.kills.iter().for_each(|it| usages[it.index()].killed_in = Some(rank as u32));
                step.writes.iter().for_each(|it| usages[it.index()].writes += 1);
                writers.extend(step.writes.iter().map(|&register| (register, rank)));
            }
        }
        writers.retain(|(register, _)| {
            let usage = usages[register.index()];
            usage.crosses_blocks && (usage.writes > 1 || usage.escapes_its_write)
        });
        writers.sort_unstable();
        writers.dedup();
        writers
    }

    /// Fails if the work, or the inputs of the merges, would pass the limit.
    fn place_merges(&mut self, cfg: &Cfg<'_>, flow: &DataFlow<'_>, limit: usize) -> Option<()> {
        let (writers, exit) = (self.writers(cfg, flow), self.tree.rank(cfg.exit()));
        let frontiers = if writers.is_empty() { Vec::new() } else { self.tree.frontiers(limit)? };
        let (mut places, mut latest, mut room) = (Vec::new(), vec![None; self.tree.blocks.len()], limit);
        for writers in writers.chunk_by(|a, b| a.0 == b.0) {
            let (register, mut pending) = (writers[0].0, writers.iter().map(|it| it.1).collect::<Vec<_>>());
            while let Some(rank) = pending.pop() {
                room = room.checked_sub(frontiers[rank].len())?;
                for &meeting in frontiers[rank].iter().filter(|&&meeting| Some(meeting) != exit) {
                    if latest[meeting].replace(register) != Some(register) {
                        room = room.checked_sub(self.tree.predecessors[meeting].len())?;
                        places.push((meeting, register));
                        pending.push(meeting);
                    }
                }
            }
        }
        places.sort_unstable();
        self.merge_starts = (0..=latest.len()).map(|rank| places.partition_point(|place| place.0 < rank)).collect();
        let merge = |((rank, register), number): ((usize, Register), u32)| {
            let inputs = if rank == 0 { vec![(None, Version(register.0))] } else { Vec::new() };
            Merge { register, version: Version(number), rank, inputs }
        };
        self.merges = places.into_iter().zip(self.count() as u32..).map(merge).collect();
        Some(())
    }

    /// Walks the dominator tree with the current version of each register.
    fn link(&mut self, cfg: &Cfg<'_>, flow: &DataFlow<'_>) {
        let at_entry = flow.registers().map(|register| Some(Version(register.0)));
        let mut current = Current { versions: at_entry.collect(), replaced: Vec::new() };
        let mut open: Vec<(usize, usize)> = Vec::new();
        for rank in self.tree.preorder() {
            while let Some((_, mark)) = open.pop_if(|(outer, _)| !self.tree.dominates(*outer, rank)) {
                current.go_back_to(mark);
            }
            open.push((rank, current.replaced.len()));
            self.merges_in(rank).iter().for_each(|merge| current.set(merge.register, merge.version));
            let block = self.tree.blocks[rank];
            self.link_block(cfg.graph()[block].instructions.clone(), flow, &mut current);
            for next in cfg.graph().neighbors(block).filter_map(|block| self.tree.rank(block)) {
                let merges = &mut self.merges[self.merge_starts[next]..self.merge_starts[next + 1]];
                if merges.first().is_some_and(|it| it.inputs.last().is_none_or(|last| last.0 != Some(rank))) {
                    merges
                        .iter_mut()
                        .for_each(|it| it.inputs.extend(current.of(it.register).map(|it| (Some(rank), it))));
                }
            }
        }

        current.versions.fill(None);
        current.replaced.clear();
        for block in cfg.graph().node_indices() {
            if self.tree.rank(block).is_none() {
                self.link_block(cfg.graph()[block].instructions.clone(), flow, &mut current);
                current.go_back_to(0);
            }
        }
    }

    fn link_block(&mut self, instructions: Range<usize>, flow: &DataFlow<'_>, current: &mut Current) {
        for index in instructions {
            let step = flow.step(index);
            self.reads(index).zip(step.reads).for_each(|(read, &register)| self.seen[read] = current.of(register));
            // The kills are in the order of the writes.
            let mut kills = step.kills.iter().peekable();
            for (write, register) in self.writes(index).zip(step.writes) {
                if kills.next_if_eq(&register).is_none() {
                    self.kept[write] = current.of(*register);
                }
                current.set(*register, self.made_by(write));
            }
        }
    }
}

/// The version of each register at one point of the walk.
struct Current {
    versions: Vec<Option<Version>>,
    /// What each change replaced.
    replaced: Vec<(Register, Option<Version>)>,
}

impl Current {
    fn of(&self, register: Register) -> Option<Version> {
        self.versions[register.index()]
    }

    fn set(&mut self, register: Register, version: Version) {
        self.replaced.push((register, self.versions[register.index()].replace(version)));
    }

    fn go_back_to(&mut self, changes: usize) {
        self.replaced.drain(changes..).rev().for_each(|(register, version)| self.versions[register.index()] = version);
    }
}
