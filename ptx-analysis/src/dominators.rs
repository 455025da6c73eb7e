//! Which blocks every path to a block goes through.

use std::cmp::Reverse;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::{DfsPostOrder, IntoNeighborsDirected, NodeCount, Reversed, Visitable, Walker};

use crate::Cfg;

/// The dominator tree of the blocks that the entry reaches. A block's *rank* is its place in reverse postorder.
///
/// This is the algorithm of Cooper, Harvey and Kennedy. petgraph has it too, but takes predecessors in any order, which
/// is quadratic where many branches lead to one label.
#[derive(Clone, Debug)]
pub(crate) struct Dominators {
    /// The blocks, by rank.
    pub blocks: Vec<NodeIndex>,
    /// For each block of the graph.
    ranks: Vec<Option<usize>>,
    /// For each rank, the ranks of the predecessors, highest first.
    pub predecessors: Vec<Vec<usize>>,
    /// For each rank, that of the nearest dominator. The entry is its own.
    pub parents: Vec<usize>,
    /// For each rank, its place in a preorder of the tree, and the size of its subtree.
    subtrees: Vec<(usize, usize)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg<'_>) -> Self {
        Self::of(cfg.graph(), cfg.entry())
    }

    /// The tree of the graph with its edges turned round: which blocks every path to the exit goes through.
    pub fn towards_exit(cfg: &Cfg<'_>) -> Self {
        Self::of(Reversed(cfg.graph()), cfg.exit())
    }

    fn of(graph: impl IntoNeighborsDirected<NodeId = NodeIndex> + Visitable + NodeCount, root: NodeIndex) -> Self {
        let mut blocks: Vec<_> = DfsPostOrder::new(graph, root).iter(graph).collect();
        blocks.reverse();
        let mut ranks = vec![None; graph.node_count()];
        blocks.iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = Some(rank));
        let predecessors_of = |&block: &NodeIndex| {
            let mut found: Vec<_> =
                graph.neighbors_directed(block, Incoming).filter_map(|it| ranks[it.index()]).collect();
            found.sort_unstable_by_key(|&rank| Reverse(rank));
            found.dedup();
            found
        };
        let predecessors: Vec<_> = blocks.iter().map(predecessors_of).collect();
        let parents = parents(&predecessors);
        Self { subtrees: subtrees(&parents), blocks, ranks, predecessors, parents }
    }

    pub fn rank(&self, block: NodeIndex) -> Option<usize> {
        self.ranks[block.index()]
    }

    /// Whether every path to `inner` goes through `outer`, which it does if they are the same.
    pub fn dominates(&self, outer: usize, inner: usize) -> bool {
        let (start, size) = self.subtrees[outer];
        (start..start + size).contains(&self.subtrees[inner].0)
    }

    /// The ranks, each directly before those that it dominates.
    pub fn preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self.blocks.len()];
        self.subtrees.iter().enumerate().for_each(|(rank, &(place, _))| order[place] = rank);
        order
    }

    /// For each rank, the blocks where its paths first meet others; `None` if those are more than `room` in all.
    pub fn frontiers(&self, mut room: usize) -> Option<Vec<Vec<usize>>> {
        let mut frontiers = vec![Vec::new(); self.blocks.len()];
        for (meeting, predecessors) in self.predecessors.iter().enumerate() {
            for mut rank in predecessors.iter().copied() {
                // The entry is also reached from outside, so nothing dominates it.
                while (meeting == 0 || rank != self.parents[meeting]) && frontiers[rank].last() != Some(&meeting) {
                    room = room.checked_sub(1)?;
                    frontiers[rank].push(meeting);
                    rank = self.parents[rank];
                }
            }
        }
        Some(frontiers)
    }
}

fn parents(predecessors: &[Vec<usize>]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; predecessors.len()];
    parents[0] = 0;
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for rank in 1..parents.len() {
            let common_ancestor = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (parents[a.max(b)], a.min(b));
                }
                a
            };
            let known = predecessors[rank].iter().copied().filter(|&other| parents[other] != UNKNOWN);
            let parent = known.reduce(common_ancestor).unwrap_or(0);
            has_changed |= std::mem::replace(&mut parents[rank], parent) != parent;
        }
    }
    parents
}

/// A parent has a lower rank than its children.
fn subtrees(parents: &[usize]) -> Vec<(usize, usize)> {
    let mut subtrees = vec![(0, 1); parents.len()];
    (1..parents.len()).rev().for_each(|rank| subtrees[parents[rank]].1 += subtrees[rank].1);
    let mut next_free = vec![1; parents.len()];
    for rank in 1..parents.len() {
        let place = next_free[parents[rank]];
        next_free[parents[rank]] += subtrees[rank].1;
        (subtrees[rank].0, next_free[rank]) = (place, place + 1);
    }
    subtrees
}
