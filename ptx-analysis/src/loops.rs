//! The natural loops of a function.

use petgraph::graph::NodeIndex;

use crate::Cfg;
use crate::dominators::Dominators;

/// A cycle of blocks that is entered only at its header. All such cycles with one header are one loop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The block that every iteration starts in.
    pub header: NodeIndex,
    /// The blocks that go back to the header.
    pub latches: Vec<NodeIndex>,
    /// Its blocks, without those of the loops inside it. [`Loops::blocks`] has all.
    pub own_blocks: Vec<NodeIndex>,
    /// The position in [`Loops::all`] of the loop directly around it.
    pub parent: Option<usize>,
    /// The positions of the loops directly inside it.
    pub children: Vec<usize>,
    /// 1 for an outermost loop.
    pub depth: usize,
}

/// The natural loops of a function. A cycle with several entries is none, and nor is one that nothing reaches.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: Vec<Loop>,
    /// For each block.
    innermost: Vec<Option<usize>>,
}

impl Loops {
    /// Finds them.
    pub fn new(cfg: &Cfg<'_>) -> Self {
        Self::with_tree(cfg, &Dominators::new(cfg))
    }

    pub(crate) fn with_tree(cfg: &Cfg<'_>, tree: &Dominators) -> Self {
        let latches = |header: usize| {
            let predecessors = tree.predecessors[header].iter().copied();
            predecessors.filter(|&rank| tree.dominates(header, rank)).collect::<Vec<_>>()
        };
        let headers: Vec<_> = (0..tree.blocks.len()).filter(|&rank| !latches(rank).is_empty()).collect();
        let new_loop = |&header: &usize| {
            let mut latches: Vec<_> = latches(header).into_iter().map(|rank| tree.blocks[rank]).collect();
            latches.sort_unstable();
            Loop {
                header: tree.blocks[header],
                latches,
                own_blocks: Vec::new(),
                parent: None,
                children: Vec::new(),
                depth: 1,
            }
        };
        let mut this =
            Self { loops: headers.iter().map(new_loop).collect(), innermost: vec![None; cfg.graph().node_count()] };

        // Inner loops come first, and each then stands for all its blocks.
        let mut stand_ins: Vec<usize> = (0..tree.blocks.len()).collect();
        for (position, &header) in headers.iter().enumerate().rev() {
            this.innermost[tree.blocks[header].index()] = Some(position);
            let mut pending = latches(header);
            while let Some(rank) = pending.pop().map(|rank| stand_in(&mut stand_ins, rank)) {
                if rank == header {
                    continue;
                }
                match &mut this.innermost[tree.blocks[rank].index()] {
                    Some(inner) => this.loops[*inner].parent = Some(position),
                    none => *none = Some(position),
                }
                stand_ins[rank] = header;
                pending.extend(&tree.predecessors[rank]);
            }
        }
        this.fill_in_lists();
        this
    }

    fn fill_in_lists(&mut self) {
        for position in 0..self.loops.len() {
            if let Some(parent) = self.loops[position].parent {
                self.loops[parent].children.push(position);
                self.loops[position].depth = self.loops[parent].depth + 1;
            }
        }
        for (block, innermost) in self.innermost.iter().enumerate() {
            innermost.iter().for_each(|&position| self.loops[position].own_blocks.push(NodeIndex::new(block)));
        }
    }

    /// Every loop, each before those inside it.
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    /// The smallest loop that a block is in.
    pub fn innermost(&self, block: NodeIndex) -> Option<&Loop> {
        Some(&self.loops[self.innermost[block.index()]?])
    }

    /// The loops that have one block and not another, from the inside out.
    pub fn left_by(&self, from: NodeIndex, to: NodeIndex) -> impl Iterator<Item = &Loop> {
        let outwards = |block| std::iter::successors(self.innermost(block), |it| Some(&self.loops[it.parent?]));
        let mut around_target = outwards(to).peekable();
        outwards(from).take_while(move |it| {
            while around_target.next_if(|other| other.depth > it.depth).is_some() {}
            around_target.peek().is_none_or(|other| other.header != it.header)
        })
    }

    /// The blocks of a loop and of the loops inside it, in source order.
    pub fn blocks(&self, outer: &Loop) -> Vec<NodeIndex> {
        let (mut blocks, mut pending) = (Vec::new(), vec![outer]);
        while let Some(next) = pending.pop() {
            blocks.extend(&next.own_blocks);
            pending.extend(next.children.iter().map(|&position| &self.loops[position]));
        }
        blocks.sort_unstable();
        blocks
    }
}

/// Follows stand-ins to the last, and shortens the way for the next time.
fn stand_in(stand_ins: &mut [usize], mut rank: usize) -> usize {
    while stand_ins[rank] != rank {
        stand_ins[rank] = stand_ins[stand_ins[rank]];
        rank = stand_ins[rank];
    }
    rank
}
