//! Which registers hold a value that may still be read.

use std::collections::{BTreeMap, BinaryHeap};

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use ptx_ast::Function;

use crate::holds::{Change, Holds};
use crate::{Cfg, CfgError, DataFlow, Edge, Register};

/// A set of registers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet {
    /// One bit for each register, in words of 64. No word is 0.
    words: BTreeMap<u32, u64>,
}

impl RegisterSet {
    /// Whether `register` is in the set.
    pub fn contains(&self, register: Register) -> bool {
        let (word, bit) = place(register);
        self.words.get(&word).is_some_and(|bits| bits & bit != 0)
    }

    /// The number of registers.
    pub fn len(&self) -> usize {
        self.words.values().map(|bits| bits.count_ones() as usize).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The registers, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = Register> {
        self.words.iter().flat_map(|(&word, &bits)| {
            (0..u64::BITS).filter(move |bit| bits >> bit & 1 != 0).map(move |bit| Register(word * u64::BITS + bit))
        })
    }

    fn add_bits(&mut self, (word, bits): (u32, u64)) {
        *self.words.entry(word).or_default() |= bits;
    }

    fn insert(&mut self, register: Register) {
        self.add_bits(place(register));
    }

    fn remove(&mut self, register: Register) {
        let (word, bit) = place(register);
        if let Some(bits) = self.words.get_mut(&word) {
            *bits &= !bit;
            if *bits == 0 {
                self.words.remove(&word);
            }
        }
    }
}

fn place(register: Register) -> (u32, u64) {
    (register.0 / u64::BITS, 1 << (register.0 % u64::BITS))
}

/// The registers that are live at each point of a function.
///
/// A guarded or partial write does not end the life of the old value. Results in registers are live at every return.
/// An asynchronous instruction keeps the registers that it [holds](DataFlow::held_by) live until its wait.
#[derive(Clone, Debug)]
pub struct Liveness<'a> {
    cfg: Cfg<'a>,
    flow: DataFlow<'a>,
    /// For each block, the words of a [`RegisterSet`].
    live_in: Vec<Vec<(u32, u64)>>,
    results: Vec<Register>,
    holds: Holds,
}

/// The live registers during a walk backwards through a block.
struct Live {
    all: RegisterSet,
    held: RegisterSet,
    /// Those that would not be live if they were not held.
    only_held: RegisterSet,
}

impl Live {
    fn new(needed: RegisterSet, held: Vec<Register>) -> Self {
        let mut live = Self { all: needed, held: RegisterSet::default(), only_held: RegisterSet::default() };
        held.into_iter().for_each(|register| live.hold(register));
        live
    }

    fn hold(&mut self, register: Register) {
        self.held.insert(register);
        if !self.all.contains(register) {
            self.all.insert(register);
            self.only_held.insert(register);
        }
    }

    fn undo(&mut self, Change { register, is_held, .. }: Change) {
        if !is_held {
            return self.hold(register);
        }
        self.held.remove(register);
        if self.only_held.contains(register) {
            self.only_held.remove(register);
            self.all.remove(register);
        }
    }

    fn kill(&mut self, register: Register) {
        if self.held.contains(register) { self.only_held.insert(register) } else { self.all.remove(register) }
    }

    fn read(&mut self, register: Register) {
        self.only_held.remove(register);
        self.all.insert(register);
    }
}

/// What one block does to the 64 registers of one word.
#[derive(Clone, Copy)]
struct Transfer {
    block: NodeIndex,
    /// Read before the block kills them.
    exposed: u64,
    killed: u64,
}

impl<'a> Liveness<'a> {
    /// Analyses a function.
    ///
    /// # Errors
    /// If a branch has no label to go to.
    pub fn new(function: &'a Function) -> Result<Self, CfgError> {
        let flow = DataFlow::new(function);
        let cfg = Cfg::with_effects(function, |index, _| flow.step(index).effects)?;
        let mut liveness =
            Self { results: flow.results().collect(), holds: Holds::new(&cfg, &flow), cfg, flow, live_in: Vec::new() };
        liveness.live_in = liveness.solve();
        Ok(liveness)
    }

    /// The control-flow graph.
    pub fn cfg(&self) -> &Cfg<'a> {
        &self.cfg
    }

    /// The reads and writes.
    pub fn flow(&self) -> &DataFlow<'a> {
        &self.flow
    }

    /// The registers that are live before a block.
    pub fn live_in(&self, block: NodeIndex) -> RegisterSet {
        let mut live = RegisterSet { words: self.live_in[block.index()].iter().copied().collect() };
        self.holds.at_start(block).chain(self.flow.outer()).for_each(|register| live.insert(register));
        live
    }

    /// The registers that are live after a block.
    pub fn live_out(&self, block: NodeIndex) -> RegisterSet {
        Live::new(self.needed_after(block), self.holds.through(&self.cfg, &self.flow, block).0).all
    }

    /// The registers whose value after a block may be read.
    fn needed_after(&self, block: NodeIndex) -> RegisterSet {
        let mut live = RegisterSet::default();
        let successors = self.cfg.graph().neighbors(block);
        successors.flat_map(|next| &self.live_in[next.index()]).for_each(|&word| live.add_bits(word));
        self.returned_by(block).iter().copied().chain(self.flow.outer()).for_each(|register| live.insert(register));
        live
    }

    /// Calls `visit` with the [index](crate::instructions()) of each instruction and the registers live after it, from
    /// the last instruction to the first.
    pub fn for_each_instruction(&self, mut visit: impl FnMut(usize, &RegisterSet)) {
        for block in self.cfg.graph().node_indices().rev() {
            let (held, mut changes) = self.holds.through(&self.cfg, &self.flow, block);
            let mut live = Live::new(self.needed_after(block), held);
            for index in self.cfg.graph()[block].instructions.clone().rev() {
                visit(index, &live.all);
                while let Some(change) = changes.pop_if(|change| change.index == index) {
                    live.undo(change);
                }
                let step = self.flow.step(index);
                step.kills.iter().for_each(|&register| live.kill(register));
                step.reads.iter().for_each(|&register| live.read(register));
            }
        }
    }

    fn returned_by(&self, block: NodeIndex) -> &[Register] {
        let returns = self.cfg.graph().edges(block).any(|edge| *edge.weight() == Edge::Return);
        if returns { &self.results } else { &[] }
    }

    /// For each word, the blocks that touch it.
    fn transfers(&self) -> Vec<Vec<Transfer>> {
        let mut transfers = vec![Vec::<Transfer>::new(); self.flow.registers().count().div_ceil(u64::BITS as usize)];
        for block in self.cfg.graph().node_indices() {
            let mut note = |register: Register, is_read: bool| {
                let (word, bit) = place(register);
                let list = &mut transfers[word as usize];
                let mut transfer =
                    list.pop_if(|last| last.block == block).unwrap_or(Transfer { block, exposed: 0, killed: 0 });
                match is_read {
                    true => transfer.exposed |= bit & !transfer.killed,
                    false => transfer.killed |= bit,
                }
                list.push(transfer);
            };
            for step in self.cfg.graph()[block].instructions.clone().map(|index| self.flow.step(index)) {
                step.reads.iter().for_each(|&register| note(register, true));
                step.kills.iter().for_each(|&register| note(register, false));
            }
            self.returned_by(block).iter().for_each(|&register| note(register, true));
        }
        transfers
    }

    /// Spreads one word at a time backwards from its reads, so that the work follows the size of the result and not
    /// the product of all blocks and all registers.
    fn solve(&self) -> Vec<Vec<(u32, u64)>> {
        let graph = self.cfg.graph();
        let mut live_in = vec![Vec::new(); graph.node_count()];
        let (mut live, mut killed) = (vec![0u64; graph.node_count()], vec![0u64; graph.node_count()]);
        let (mut reached, mut pending) = (Vec::new(), BinaryHeap::new());
        for (transfers, word) in self.transfers().iter().zip(0..) {
            for transfer in transfers {
                (live[transfer.block.index()], killed[transfer.block.index()]) = (transfer.exposed, transfer.killed);
                reached.push(transfer.block);
            }
            pending.extend(transfers.iter().filter(|it| it.exposed != 0).map(|transfer| transfer.block));
            while let Some(block) = pending.pop() {
                for previous in graph.edges_directed(block, Incoming).map(|edge| edge.source()) {
                    let new = live[block.index()] & !killed[previous.index()] & !live[previous.index()];
                    if new != 0 {
                        live[previous.index()] |= new;
                        reached.push(previous);
                        pending.push(previous);
                    }
                }
            }
            for block in reached.drain(..).map(NodeIndex::index) {
                killed[block] = 0;
                let bits = std::mem::take(&mut live[block]);
                live_in[block].extend((bits != 0).then_some((word, bits)));
            }
        }
        live_in
    }
}
