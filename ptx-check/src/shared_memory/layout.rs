//! The order in which ptxas places a kernel's shared variables, which decides the padding between them.

use ptx_ast::names::{Binding, Observer, Occurrence, Scopes, SymbolId, VariableInfo, resolve_item};
use ptx_ast::reach::{References, is_shared};
use ptx_ast::{ItemKind, Module, Name};
use rustc_hash::{FxHashMap, FxHashSet};

/// The parts of a kernel's shared memory, in order. A function or variable is linked if it has a linkage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Linked,
    OfLinkedFunction,
    Private,
    OfPrivateFunction,
    /// ptxas drops an unused variable only at module scope.
    UnusedOfKernel,
    UnusedOfFunction,
}

pub(super) struct Layout<'a> {
    references: &'a References<'a>,
    names: SharedNames,
}

/// What one walk over the module finds out about its shared variables.
#[derive(Default)]
struct SharedNames {
    /// The functions and variables that have a linkage.
    linked: FxHashSet<SymbolId>,
    /// The function of each variable that is declared in one.
    owners: FxHashMap<SymbolId, SymbolId>,
    /// What each function uses.
    uses: FxHashMap<SymbolId, FxHashSet<Binding>>,
    /// The order in which ptxas makes them: a variable at its declaration, and a member of a range at its first use.
    ranks: FxHashMap<Binding, usize>,
    /// The function that the walk is in.
    function: Option<SymbolId>,
    /// Whether it is in a declaration that has a linkage.
    has_linkage: bool,
}

impl Observer<'_> for SharedNames {
    fn name(&mut self, _: &Name, meaning: Occurrence, scopes: &Scopes) {
        let (binding, is_use) = match meaning {
            Occurrence::Declares(symbol) => (Binding { symbol, member: None }, false),
            Occurrence::Uses(binding) => (binding, true),
            _ => return,
        };
        if !scopes[binding.symbol].as_variable().is_some_and(|variable| is_shared(variable.space)) {
            return;
        }
        let rank = self.ranks.len();
        self.ranks.entry(binding).or_insert(rank);
        if self.has_linkage && !is_use {
            self.linked.insert(binding.symbol);
        }
        let Some(function) = self.function else { return };
        if is_use {
            self.uses.entry(function).or_default().insert(binding);
        } else {
            self.owners.insert(binding.symbol, function);
        }
    }
}

impl<'a> Layout<'a> {
    pub fn new(module: &Module, references: &'a References<'a>) -> Self {
        let (mut names, mut scopes) = (SharedNames::default(), Scopes::new());
        for item in &module.items {
            (names.function, names.has_linkage) = (None, false);
            match &item.kind {
                ItemKind::Function(function) => {
                    names.function = references.scopes.resolve(&function.name).map(|binding| binding.symbol);
                    names.linked.extend(function.linkage.and(names.function));
                }
                ItemKind::Declaration(declaration) => names.has_linkage = declaration.linkage.is_some(),
                _ => {}
            }
            resolve_item(item, &mut scopes, &mut names);
        }
        Self { references, names }
    }

    /// The variables of a kernel, in order. A range stands for each member that is used, and in a function for one more.
    pub fn variables_of(&self, kernel: SymbolId) -> Vec<SymbolId> {
        let SharedNames { linked, owners, uses, ranks, .. } = &self.names;
        let reached = self.references.reached_by(kernel);
        let used: FxHashSet<_> = reached.iter().filter_map(|function| uses.get(function)).flatten().copied().collect();
        let declared = reached.iter().filter(|id| owners.contains_key(id));
        let unused = declared.map(|&symbol| Binding { symbol, member: None }).filter(|it| !used.contains(it));
        let mut variables: Vec<_> = used.iter().copied().chain(unused).collect();
        variables.sort_by_cached_key(|variable| {
            let owner = owners.get(&variable.symbol);
            let part = match owner {
                None if linked.contains(&variable.symbol) => Part::Linked,
                None => Part::Private,
                Some(&owner) if !used.contains(variable) && owner == kernel => Part::UnusedOfKernel,
                Some(_) if !used.contains(variable) => Part::UnusedOfFunction,
                Some(owner) if linked.contains(owner) => Part::OfLinkedFunction,
                Some(_) => Part::OfPrivateFunction,
            };
            (part, owner, ranks.get(variable))
        });
        variables.into_iter().map(|variable| variable.symbol).collect()
    }

    /// The size of these variables in this order. Dynamic shared memory has none.
    pub fn bytes(&self, variables: &[SymbolId]) -> u64 {
        let append = |end: u64, info: &VariableInfo| {
            end.checked_next_multiple_of(info.true_align().into()).unwrap_or(end).saturating_add(info.size)
        };
        let infos = variables.iter().filter_map(|&id| self.references.scopes[id].as_variable());
        infos.filter(|info| info.size != 0).fold(0, append)
    }
}
