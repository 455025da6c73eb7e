//! Which blocks every path to a block goes through.

use std::cmp::Reverse;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::{DfsPostOrder, IntoNeighborsDirected, NodeCount, Reversed, Visitable, Walker};

use crate::Cfg;

/// The dominator tree of the blocks that the entry reaches. A block's *rank* is its place in reverse postorder.
///
/// petgraph has dominators too, but takes quadratic time where many branches lead to one label, or loops nest deeply.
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
        let successors = |rank: usize| graph.neighbors(blocks[rank]).filter_map(|it| ranks[it.index()]);
        let parents = parents(&Search::new(blocks.len(), successors), &predecessors);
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

/// A depth-first search from the entry, which numbers the blocks as it meets them.
struct Search {
    /// For each number, the block's rank and the number of the block from which it was met.
    met: Vec<(usize, usize)>,
    /// For each rank.
    numbers: Vec<usize>,
}

impl Search {
    fn new<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Self {
        const UNMET: usize = usize::MAX;
        let (mut met, mut numbers, mut pending) = (Vec::with_capacity(count), vec![UNMET; count], vec![(0, 0)]);
        while let Some((rank, from)) = pending.pop() {
            if numbers[rank] == UNMET {
                numbers[rank] = met.len();
                pending.extend(successors(rank).map(|next| (next, met.len())));
                met.push((rank, from));
            }
        }
        Self { met, numbers }
    }
}

/// The nearest dominator of each rank, by the algorithm of Lengauer and Tarjan. It works on the numbers of the search.
fn parents(Search { met, numbers }: &Search, predecessors: &[Vec<usize>]) -> Vec<usize> {
    let links = (0..met.len()).map(|number| Link { semidominator: number, lowest: number, ancestor: None });
    let mut forest = Forest { links: links.collect(), path: Vec::new() };
    let (mut dominators, mut waiting) = (vec![0; met.len()], vec![Vec::new(); met.len()]);
    for (number, &(rank, from)) in met.iter().enumerate().skip(1).rev() {
        let candidates = predecessors[rank].iter().map(|&before| forest.lowest_above(numbers[before]).0);
        let semidominator = candidates.fold(number, usize::min);
        forest.links[number] = Link { semidominator, lowest: number, ancestor: Some(from) };
        waiting[semidominator].push(number);
        for below in std::mem::take(&mut waiting[from]) {
            let (least, lowest) = forest.lowest_above(below);
            dominators[below] = if least < from { lowest } else { from };
        }
    }
    for number in 1..met.len() {
        if dominators[number] != forest.links[number].semidominator {
            dominators[number] = dominators[dominators[number]];
        }
    }
    numbers.iter().map(|&number| met[dominators[number]].0).collect()
}

/// The part of the search's tree that is done, with short cuts.
struct Forest {
    links: Vec<Link>,
    path: Vec<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Link {
    semidominator: usize,
    /// The block with the least semidominator from this one up to just below `ancestor`.
    lowest: usize,
    ancestor: Option<usize>,
}

impl Forest {
    /// The least semidominator from a block up to just below its root, and the block that has it.
    fn lowest_above(&mut self, number: usize) -> (usize, usize) {
        let (links, mut top) = (&mut self.links, number);
        while let Some(next) = links[top].ancestor.filter(|&next| links[next].ancestor.is_some()) {
            self.path.push((std::mem::replace(&mut top, next), next));
        }
        for (below, above) in self.path.drain(..).rev() {
            if links[links[above].lowest].semidominator < links[links[below].lowest].semidominator {
                links[below].lowest = links[above].lowest;
            }
            links[below].ancestor = links[above].ancestor;
        }
        let lowest = links[number].lowest;
        (links[lowest].semidominator, lowest)
    }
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

#[cfg(test)]
mod tests {
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::DiGraph;

    use super::*;

    #[test]
    fn random_graphs_have_the_dominators_that_petgraph_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        for size in (1..40).cycle().take(2000) {
            let graph = DiGraph::<(), ()>::from_edges((0..2 * size).map(|_| (rng.u32(..size), rng.u32(..size))));
            let root = NodeIndex::new(0);
            let (ours, theirs) = (Dominators::of(&graph, root), simple_fast(&graph, root));
            for (&block, &parent) in ours.blocks.iter().zip(&ours.parents) {
                assert_eq!(ours.blocks[parent], theirs.immediate_dominator(block).unwrap_or(root), "{graph:?}");
            }
        }
    }
}
