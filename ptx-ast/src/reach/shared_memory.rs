//! The shared variables that each kernel reaches.

use std::collections::BTreeMap;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;
use petgraph::visit::{EdgeFiltered, EdgeRef, IntoNeighborsDirected};

use super::{References, node};
use crate::names::{Symbol, SymbolId, SymbolKind};
use crate::{FunctionKind, Name, StateSpace};

/// A variable in shared memory, or a range of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedVariable {
    /// The name.
    pub name: Name,
    /// The size in bytes, or `None` for an array without a length, which is dynamic shared memory.
    pub size: Option<u64>,
    /// The alignment in bytes.
    pub align: u32,
}

impl SharedVariable {
    fn new(symbol: &Symbol) -> Option<Self> {
        let variable = symbol.as_variable().filter(|variable| is_shared(variable.space))?;
        let size = (variable.size != 0).then(|| variable.size.saturating_mul(symbol.range.unwrap_or(1).into()));
        Some(Self { name: symbol.name.clone(), size, align: variable.true_align() })
    }
}

/// Whether a variable in this space is in shared memory.
pub fn is_shared(space: StateSpace) -> bool {
    space.declared() == StateSpace::Shared
}

/// For each kernel, the variables that it reaches, in source order.
pub fn shared_of_kernels(references: &References<'_>, kernels: &[SymbolId]) -> Vec<Vec<SharedVariable>> {
    let mut found = vec![Vec::new(); kernels.len()];
    for_each_shared(references, kernels, |kernel, variable| found[kernel].push(variable));
    let describe = |mut ids: Vec<SymbolId>| {
        ids.sort_unstable();
        ids.into_iter().filter_map(|id| SharedVariable::new(&references.scopes[id])).collect()
    };
    found.into_iter().map(describe).collect()
}

/// Calls `reaches` with the position of each kernel and each shared variable that it reaches, in no set order.
pub fn for_each_shared(references: &References<'_>, kernels: &[SymbolId], mut reaches: impl FnMut(usize, SymbolId)) {
    let shared = references.scopes.symbols().filter(|(_, it)| it.as_variable().is_some_and(|it| is_shared(it.space)));
    let ids: Vec<_> = shared.map(|(id, _)| id).collect();
    if ids.is_empty() {
        return;
    }
    // Many kernels may use one large library, and one kernel may have many variables. The searches start from the fewer.
    let paths = Paths::new(references);
    if kernels.len() <= ids.len() {
        paths.connect(kernels, Outgoing, &ids, |kernel, variable| reaches(kernel, ids[variable]));
    } else {
        paths.connect(&ids, Incoming, kernels, |variable, kernel| reaches(kernel, ids[variable]));
    }
}

/// The references of a module, with each cycle as one group. A group refers only to earlier ones.
struct Paths<'a> {
    references: &'a References<'a>,
    /// By node. A kernel that another one launches has shared memory of its own, so no path leads into one.
    is_kernel: Vec<bool>,
    groups: Vec<Vec<NodeIndex>>,
    /// By node.
    group_of: Vec<usize>,
}

impl<'a> Paths<'a> {
    fn new(references: &'a References<'a>) -> Self {
        let mut is_kernel = vec![false; references.graph.node_count()];
        for (id, symbol) in references.scopes.symbols() {
            is_kernel[node(id).index()] = matches!(symbol.kind, SymbolKind::Function(FunctionKind::Entry));
        }
        let groups = kosaraju_scc(&EdgeFiltered::from_fn(&references.graph, |edge| !is_kernel[edge.target().index()]));
        let mut group_of = vec![0; is_kernel.len()];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|member| group_of[member.index()] = group);
        }
        Self { references, is_kernel, groups, group_of }
    }

    /// Calls `connected` with the positions of each start and each goal that it leads to.
    ///
    /// One search serves 64 starts, each of which is a bit, and passes through a group once.
    fn connect(
        &self,
        starts: &[SymbolId],
        direction: Direction,
        goals: &[SymbolId],
        mut connected: impl FnMut(usize, usize),
    ) {
        const AT_ONCE: usize = u64::BITS as usize;
        let graph = EdgeFiltered::from_fn(&self.references.graph, |edge| !self.is_kernel[edge.target().index()]);
        let mut goal_at = vec![None; self.group_of.len()];
        goals.iter().enumerate().for_each(|(position, &goal)| goal_at[node(goal).index()] = Some(position));

        for (batch, starts) in starts.chunks(AT_ONCE).enumerate() {
            let mut pending = BTreeMap::<usize, u64>::new();
            for (bit, &start) in starts.iter().enumerate() {
                *pending.entry(self.group_of[node(start).index()]).or_default() |= 1 << bit;
            }
            while let Some((group, bits)) = if direction == Outgoing { pending.pop_last() } else { pending.pop_first() }
            {
                for &member in &self.groups[group] {
                    if let Some(goal) = goal_at[member.index()] {
                        (0..AT_ONCE)
                            .filter(|bit| bits >> bit & 1 != 0)
                            .for_each(|bit| connected(batch * AT_ONCE + bit, goal));
                    }
                    let next = graph.neighbors_directed(member, direction).map(|it| self.group_of[it.index()]);
                    next.filter(|&next| next != group).for_each(|next| *pending.entry(next).or_default() |= bits);
                }
            }
        }
    }
}
