//! The shared variables that each kernel reaches.

use ptx_ast::names::{Symbol, SymbolId, SymbolKind};
use ptx_ast::{FunctionKind, Name};

use crate::references::{References, is_shared};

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
        Some(Self { name: symbol.name.clone(), size, align: variable.align })
    }
}

/// The references of a module, cut down to those where the paths to shared variables fork.
///
/// Many kernels may use one large library, and must not each search all of it.
pub(crate) struct SharedMemory<'a> {
    references: &'a References<'a>,
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
struct Node {
    is_seen: bool,
    /// A symbol that reaches the same variables as this one, or `None` if this one reaches none.
    stand_in: Option<SymbolId>,
    /// The stand-ins of what it refers to.
    next: Vec<SymbolId>,
    /// The kernel whose search last came here.
    visitor: Option<SymbolId>,
}

impl<'a> SharedMemory<'a> {
    pub fn new(references: &'a References<'a>) -> Self {
        Self { references, nodes: vec![Node::default(); references.scopes.symbols().count()] }
    }

    /// The variables that a kernel reaches, in source order.
    pub fn of(&mut self, kernel: SymbolId) -> Vec<SharedVariable> {
        self.explore(kernel);
        let (mut found, mut pending) = (Vec::new(), vec![kernel]);
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id.index()];
            if node.visitor.replace(kernel) != Some(kernel) {
                found.push(id);
                pending.extend(&node.next);
            }
        }
        found.sort_unstable();
        found.into_iter().filter_map(|id| SharedVariable::new(&self.references.scopes[id])).collect()
    }

    /// Fills in the nodes that `kernel` reaches, each after those that it refers to.
    fn explore(&mut self, kernel: SymbolId) {
        let References { scopes, .. } = self.references;
        // A kernel that another one launches has shared memory of its own.
        let is_followed = |id: &SymbolId| !matches!(scopes[*id].kind, SymbolKind::Function(FunctionKind::Entry));
        let uses = |id| self.references.uses(id).iter().copied().filter(is_followed);
        let mut pending = vec![(kernel, false)];
        while let Some((id, is_leaving)) = pending.pop() {
            if is_leaving {
                let mut next: Vec<_> = uses(id).filter_map(|used| self.nodes[used.index()].stand_in).collect();
                next.sort_unstable();
                next.dedup();
                let node = &mut self.nodes[id.index()];
                if next.len() < 2 && SharedVariable::new(&scopes[id]).is_none() {
                    node.stand_in = next.first().copied();
                }
                node.next = next;
            } else if !std::mem::replace(&mut self.nodes[id.index()].is_seen, true) {
                // Until it is left, a recursive call must lead back to the function itself.
                self.nodes[id.index()].stand_in = Some(id);
                pending.push((id, true));
                pending.extend(uses(id).map(|used| (used, false)));
            }
        }
    }
}
