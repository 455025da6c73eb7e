//! Which functions and variables each function and variable of a module refers to.

use ptx_ast::names::{Scopes, SymbolId, SymbolKind};
use ptx_ast::{Function, ItemKind, Module, Name, StateSpace, Statement, StatementKind};

use ptx_ast::names::{Observer, Occurrence, Place, resolve_item};

/// The references between the symbols at module scope. Tables are indexed by [`SymbolId::index`].
pub(crate) struct References<'a> {
    /// The scopes at the end of the module.
    pub scopes: Scopes,
    /// The symbols that a function's body or a variable's initialiser names, and the aliasee of an alias. A function's
    /// own `.shared` variables count too.
    uses: Vec<Vec<SymbolId>>,
    /// Each function, or its first prototype if the module does not define it, in order of definition.
    pub functions: Vec<(SymbolId, &'a Function)>,
}

impl<'a> References<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self::with_observer(module, |_, _, _| {})
    }

    /// Also calls `observe` with each statement, its function and its scopes.
    pub fn with_observer(module: &'a Module, observe: impl FnMut(SymbolId, &'a Statement, &Scopes)) -> Self {
        let mut collector =
            Collector { uses: Vec::new(), owner: None, last_user: Vec::new(), prototypes: Vec::new(), observe };
        let (mut scopes, mut functions) = (Scopes::new(), Vec::new());
        for item in &module.items {
            collector.owner = None;
            resolve_item(item, &mut scopes, &mut collector);
            match &item.kind {
                ItemKind::Function(function) => functions.push(&**function),
                ItemKind::Alias(alias) => collector.alias(&alias.name, &alias.aliasee, &scopes),
                _ => {}
            }
        }

        functions.append(&mut collector.prototypes);
        functions.sort_by_key(|function| function.body.is_none());
        let mut is_listed = vec![false; scopes.symbols().count()];
        let with_ids = functions.into_iter().filter_map(|it| Some((scopes.resolve(&it.name)?.symbol, it)));
        let functions = with_ids.filter(|(id, _)| !std::mem::replace(&mut is_listed[id.index()], true)).collect();
        Self { scopes, uses: collector.uses, functions }
    }

    pub fn uses(&self, id: SymbolId) -> &[SymbolId] {
        self.uses.get(id.index()).map_or(&[], Vec::as_slice)
    }

    /// For each symbol, whether it is `root` or is referred to by one that is reached.
    pub fn reached_from(&self, root: SymbolId) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.scopes.symbols().count()], vec![root]);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[id.index()], true) {
                pending.extend(self.uses(id));
            }
        }
        reached
    }
}

struct Collector<'a, F> {
    uses: Vec<Vec<SymbolId>>,
    /// The function or variable that the walk is in, and whether it is a function.
    owner: Option<(SymbolId, bool)>,
    /// The owner that last named each symbol, which keeps repeats out of `uses`.
    last_user: Vec<Option<SymbolId>>,
    /// The prototypes in function bodies.
    prototypes: Vec<&'a Function>,
    observe: F,
}

impl<F> Collector<'_, F> {
    fn add(&mut self, user: SymbolId, used: SymbolId) {
        if slot(&mut self.last_user, used).replace(user) != Some(user) {
            slot(&mut self.uses, user).push(used);
        }
    }

    fn alias(&mut self, name: &Name, aliasee: &Name, scopes: &Scopes) {
        if let (Some(name), Some(aliasee)) = (scopes.resolve(name), scopes.resolve(aliasee)) {
            self.add(name.symbol, aliasee.symbol);
        }
    }
}

fn slot<T: Default>(table: &mut Vec<T>, id: SymbolId) -> &mut T {
    if table.len() <= id.index() {
        table.resize_with(id.index() + 1, T::default);
    }
    &mut table[id.index()]
}

impl<'a, F: FnMut(SymbolId, &'a Statement, &Scopes)> Observer<'a> for Collector<'a, F> {
    #[inline]
    fn statement(&mut self, &Place { statement, scopes, .. }: &Place<'a, '_>) {
        match &statement.kind {
            StatementKind::Function(prototype) => self.prototypes.push(prototype),
            StatementKind::Alias(alias) => self.alias(&alias.name, &alias.aliasee, scopes),
            _ => {}
        }
        if let Some((function, _)) = self.owner {
            (self.observe)(function, statement, scopes);
        }
    }

    #[inline]
    fn name(&mut self, _: &'a Name, meaning: Occurrence, scopes: &Scopes) {
        match (meaning, self.owner) {
            (Occurrence::Declares(id), None | Some((_, false))) => {
                self.owner = Some((id, matches!(scopes[id].kind, SymbolKind::Function(_))));
            }
            (Occurrence::Declares(id), Some((function, true))) => {
                let is_shared = scopes[id].as_variable().is_some_and(|variable| is_shared(variable.space));
                if is_shared || scopes.depth_of(id) == 0 {
                    self.add(function, id);
                }
            }
            (Occurrence::Uses(used), Some((owner, _))) if scopes.depth_of(used.symbol) == 0 => {
                self.add(owner, used.symbol)
            }
            _ => {}
        }
    }
}

pub(crate) fn is_shared(space: StateSpace) -> bool {
    space.declared() == StateSpace::Shared
}
