//! Which threads of a block may get to each part of a function, in the first turn of each loop.

use super::code::Named;
use super::threads::{Sides, ThreadSet, Threads};
use crate::cfg::size_limit;
use crate::dominators::Dominators;

pub(super) struct Paths {
    /// For each rank.
    pub blocks: Vec<Arrival>,
    /// For the header of each loop, the threads that may go round again.
    pub again: Vec<Arrival>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Arrival {
    pub threads: ThreadSet,
    /// The latest branch on the way that parts the threads of a warp.
    pub split: Option<usize>,
    /// Whether a condition that is not known may keep some of these threads away, and let others through.
    is_unsure: bool,
}

impl Paths {
    /// Follows only the branches that decide whether the blocks with these ranks run. There is no answer if none of
    /// them matters, or for a cycle with several entries.
    pub fn new(threads: &mut Threads<'_>, ranks: &[usize]) -> Option<Self> {
        let (code, tree) = (threads.values.code, &threads.values.code.versions.tree);
        let enters_a_cycle_sideways =
            |rank: usize| tree.predecessors[rank].iter().any(|&from| from >= rank && !tree.dominates(rank, from));
        if ranks.is_empty() || (0..tree.blocks.len()).any(enters_a_cycle_sideways) {
            return None;
        }
        let deciders = Deciders::new(threads, ranks)?;
        let sides = |rank| code.fork(rank).filter(|_| deciders.matters[rank]).map(|last| threads.guard(rank, last));
        let sides: Vec<_> = (0..tree.blocks.len()).map(sides).collect();

        // Who may leave a loop in a later turn is known only once who may go round again is.
        let everyone = Arrival { threads: threads.all, ..Arrival::default() };
        let mut paths = Self { blocks: Vec::new(), again: vec![everyone; tree.blocks.len()] };
        for _ in 0..if threads.loops.all().is_empty() { 1 } else { 2 } {
            paths = paths.refined(threads, &sides);
        }
        for rank in 0..tree.blocks.len() {
            let is_unsure = |&from: &usize| {
                let is_settled =
                    code.fork(from).is_some_and(|last| sides[from].is_some_and(|it| is_settled(threads, last, it)));
                from < rank && (paths.blocks[from].is_unsure || !is_settled)
            };
            paths.blocks[rank].is_unsure = deciders.of[rank].as_ref().is_none_or(|of| of.iter().any(is_unsure));
        }
        Some(paths)
    }

    fn refined(&self, threads: &Threads<'_>, sides: &[Option<Sides>]) -> Self {
        let (code, tree) = (threads.values.code, &threads.values.code.versions.tree);
        let nobody = vec![Arrival::default(); tree.blocks.len()];
        let mut new = Self { blocks: nobody.clone(), again: nobody };
        new.blocks[0].threads = threads.all;
        for (rank, sides) in sides.iter().enumerate() {
            let above = new.blocks[tree.parents[rank]];
            if new.blocks[rank].threads == above.threads {
                new.blocks[rank].split = above.split;
            }
            let here = new.blocks[rank];
            let has_two_ways = code.successors(rank).nth(2).is_none();
            for next in code.successors(rank).filter(|&next| threads.values.leads(rank, next)) {
                let mut going = here;
                if let Some(sides) = sides.filter(|_| has_two_ways) {
                    going.threads = here.threads.and(if code.is_next(rank, next) { sides.no } else { sides.yes });
                    let is_split = !here.threads.without(going.threads).beside(going.threads).is_empty();
                    going.split = if is_split { code.fork(rank) } else { here.split };
                }
                for header in
                    threads.loops.left_by(tree.blocks[rank], tree.blocks[next]).filter_map(|it| tree.rank(it.header))
                {
                    going.threads = going.threads.or(self.again[header].threads.and(new.blocks[header].threads));
                }
                let arrival = if next <= rank { &mut new.again[next] } else { &mut new.blocks[next] };
                (arrival.threads, arrival.split) = (arrival.threads.or(going.threads), going.split.or(arrival.split));
            }
        }
        new
    }

    /// The threads that run an instruction whenever any does.
    pub fn surely_running(&self, threads: &mut Threads<'_>, rank: usize, index: usize) -> ThreadSet {
        let sides = threads.guard(rank, index);
        let is_sure = !self.blocks[rank].is_unsure && is_settled(threads, index, sides);
        if is_sure { self.blocks[rank].threads.and(sides.yes) } else { ThreadSet::default() }
    }
}

/// Whether an instruction's guard is known in each thread, or is the same in all.
fn is_settled(threads: &Threads<'_>, index: usize, sides: Sides) -> bool {
    let predicate = threads.values.code.guard(index).map(|guard| guard.predicate);
    let is_uniform = matches!(predicate, Some(Named::Register(version)) if !threads.values.of(version).inputs.thread);
    is_uniform || sides.yes.and(sides.no).is_empty()
}

/// The branches that decide whether a block runs: its control dependences.
struct Deciders {
    /// For each rank, those of the blocks that end with such a branch; none for a block that leads to no exit.
    of: Vec<Option<Vec<usize>>>,
    /// For each rank, whether its branch decides about the blocks in question, or about a branch that does.
    matters: Vec<bool>,
}

impl Deciders {
    fn new(threads: &Threads<'_>, ranks: &[usize]) -> Option<Self> {
        let (code, tree) = (threads.values.code, &threads.values.code.versions.tree);
        let backwards = Dominators::towards_exit(&code.cfg);
        let frontiers = backwards.frontiers(size_limit(code.flow.steps().len()))?;
        let ranks_of = |back: usize| frontiers[back].iter().filter_map(|&it| tree.rank(backwards.blocks[it])).collect();
        let of: Vec<Option<Vec<_>>> = tree.blocks.iter().map(|&block| backwards.rank(block).map(ranks_of)).collect();
        // In a function with a loop that never ends, any branch may matter.
        let (mut matters, mut pending) = (vec![of.contains(&None); of.len()], ranks.to_vec());
        while let Some(rank) = pending.pop() {
            pending.extend(of[rank].iter().flatten().filter(|&&from| !std::mem::replace(&mut matters[from], true)));
        }
        Some(Self { of, matters })
    }
}
