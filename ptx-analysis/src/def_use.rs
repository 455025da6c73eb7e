//! Which writes of a register each read can see.
//!
//! Listing every pair could take quadratic room. So each read points to one *version* of its register, as in SSA form:
//! a write, or a merge of the versions that meet in a block. A question follows those links.

use std::ops::Range;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use ptx_ast::Function;
use ptx_ast::meaning::Through;
use rustc_hash::FxHashSet;

use crate::dominators::Dominators;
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
    node: NodeIndex,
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
    /// An edge leads from a version to a read of it, or to a version that can be the same value.
    values: DiGraph<Value, ()>,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Entry,
    Merge,
    /// With a position in the list of reads, or of writes.
    Read(usize),
    Write(usize),
}

const ENTRY: u32 = 0;

impl<'a> DefUse<'a> {
    /// Analyses a function.
    ///
    /// # Errors
    /// If it has no [`Cfg`].
    pub fn new(function: &'a Function) -> Result<Self, CfgError> {
        let (cfg, mut reads, mut writes, mut values) = (Cfg::new(function)?, Vec::new(), Vec::new(), DiGraph::new());
        values.add_node(Value::Entry);
        let flow = DataFlow::with_observer(function, |instruction, through, register, is_write| {
            let (value, sites) = if is_write {
                (Value::Write(writes.len()), &mut writes)
            } else {
                (Value::Read(reads.len()), &mut reads)
            };
            sites.push(Site { instruction, through, register, node: values.add_node(value) });
        });
        let mut this = Self { cfg, flow, reads, writes, values };
        this.link();
        Ok(this)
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
        sites_in(&self.reads, instruction..instruction + 1)
    }

    /// What it may write.
    pub fn writes(&self, instruction: usize) -> &[Site] {
        sites_in(&self.writes, instruction..instruction + 1)
    }

    /// The writes that a read can see.
    pub fn definitions(&self, read: Site) -> Definitions {
        let mut found = Definitions::default();
        for value in self.linked(read, Incoming) {
            match value {
                Value::Write(position) => found.writes.push(self.writes[position]),
                Value::Entry => found.from_entry = true,
                Value::Merge | Value::Read(_) => {}
            }
        }
        found
    }

    /// The reads that can see a write, in source order. A return reads [results](DataFlow::results) without a site.
    pub fn uses(&self, write: Site) -> Vec<Site> {
        let read = |value| if let Value::Read(position) = value { Some(self.reads[position]) } else { None };
        self.linked(write, Outgoing).filter_map(read).collect()
    }

    /// All that links lead to from a site. Sites come in source order.
    fn linked(&self, site: Site, direction: Direction) -> impl Iterator<Item = Value> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![site.node]);
        while let Some(node) = pending.pop() {
            pending.extend(self.values.neighbors_directed(node, direction).filter(|&next| seen.insert(next)));
        }
        let mut nodes: Vec<_> = seen.into_iter().collect();
        nodes.sort_unstable();
        nodes.into_iter().map(|node| self.values[node])
    }

    /// Walks the dominator tree with the current version of each register.
    fn link(&mut self) {
        let tree = Dominators::new(&self.cfg);
        let merges = self.place_merges(&tree);
        let mut versions =
            Versions { current: vec![Some(ENTRY.into()); self.flow.registers().count()], replaced: Vec::new() };
        merges[0].iter().for_each(|&(_, merge)| _ = self.values.add_edge(ENTRY.into(), merge, ()));
        let mut open: Vec<(usize, usize)> = Vec::new();
        for rank in tree.preorder() {
            while let Some((_, mark)) = open.pop_if(|(outer, _)| !tree.dominates(*outer, rank)) {
                versions.go_back_to(mark);
            }
            open.push((rank, versions.replaced.len()));
            merges[rank].iter().for_each(|&(register, merge)| versions.set(register, merge));
            self.link_block(tree.blocks[rank], &mut versions);
            let successors = self.cfg.graph().neighbors(tree.blocks[rank]).filter_map(|block| tree.rank(block));
            for &(register, merge) in successors.flat_map(|next| &merges[next]) {
                versions.flow_into(&mut self.values, register, merge);
            }
        }

        // No value comes into a block that nothing reaches.
        versions.current.fill(None);
        versions.replaced.clear();
        for block in self.cfg.graph().node_indices().filter(|&block| tree.rank(block).is_none()) {
            self.link_block(block, &mut versions);
            versions.go_back_to(0);
        }
    }

    fn link_block(&mut self, block: NodeIndex, versions: &mut Versions) {
        for index in self.cfg.graph()[block].instructions.clone() {
            for read in sites_in(&self.reads, index..index + 1) {
                versions.flow_into(&mut self.values, read.register, read.node);
            }
            let kills = self.flow.step(index).kills;
            for write in sites_in(&self.writes, index..index + 1) {
                if !kills.contains(&write.register) {
                    versions.flow_into(&mut self.values, write.register, write.node);
                }
                versions.set(write.register, write.node);
            }
        }
    }

    /// For each rank, the registers whose versions meet at the start of that block.
    fn place_merges(&mut self, tree: &Dominators) -> Vec<Vec<(Register, NodeIndex)>> {
        let count = self.flow.registers().count();
        let (mut writers, mut killed_in, mut crosses_blocks) =
            (vec![Vec::new(); count], vec![None; count], vec![false; count]);
        for (rank, &block) in tree.blocks.iter().enumerate() {
            for step in self.cfg.graph()[block].instructions.clone().map(|index| self.flow.step(index)) {
                step.reads.iter().for_each(|it| crosses_blocks[it.index()] |= killed_in[it.index()] != Some(rank));
                step.kills.iter().for_each(|it| killed_in[it.index()] = Some(rank));
                step.writes.iter().for_each(|it| writers[it.index()].push(rank));
            }
        }

        let (frontiers, exit) = (tree.frontiers(), tree.rank(self.cfg.exit()));
        let mut merges = vec![Vec::<(Register, NodeIndex)>::new(); tree.blocks.len()];
        for (register, mut pending) in self.flow.registers().zip(writers).filter(|(it, _)| crosses_blocks[it.index()]) {
            pending.dedup();
            while let Some(rank) = pending.pop() {
                for &meeting in frontiers[rank].iter().filter(|&&meeting| Some(meeting) != exit) {
                    if merges[meeting].last().is_none_or(|last| last.0 != register) {
                        merges[meeting].push((register, self.values.add_node(Value::Merge)));
                        pending.push(meeting);
                    }
                }
            }
        }
        merges
    }
}

fn sites_in(sites: &[Site], instructions: Range<usize>) -> &[Site] {
    let position = |index| sites.partition_point(|site| site.instruction < index);
    &sites[position(instructions.start)..position(instructions.end)]
}

/// The version of each register at one point of the walk.
struct Versions {
    current: Vec<Option<NodeIndex>>,
    /// What each change replaced.
    replaced: Vec<(Register, Option<NodeIndex>)>,
}

impl Versions {
    fn set(&mut self, register: Register, version: NodeIndex) {
        self.replaced.push((register, self.current[register.index()].replace(version)));
    }

    fn go_back_to(&mut self, changes: usize) {
        self.replaced.drain(changes..).rev().for_each(|(register, version)| self.current[register.index()] = version);
    }

    fn flow_into(&self, values: &mut DiGraph<Value, ()>, register: Register, node: NodeIndex) {
        if let Some(version) = self.current[register.index()] {
            values.add_edge(version, node, ());
        }
    }
}
