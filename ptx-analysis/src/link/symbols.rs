//! Chooses one definition of each symbol that the modules share, and declares it once before its uses.

use std::cmp::Reverse;

use ptx_ast::{
    Declaration, Diagnostic, Function, Initializer, Item, ItemKind, Linkage, Module, Name, Origin, Storage, Variable,
    Visit, codes,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::LinkFault;
use super::agreement::{Uses, disagreement};
use crate::prune::{Chains, Key, with_kind};

/// How firmly a module holds a symbol. Of two, the stronger counts, and of two alike the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Undefined,
    Common,
    Weak,
    Strong,
    /// No other module sees it.
    Private,
}

#[derive(Clone, Copy)]
pub(super) enum Declared<'a> {
    Function(&'a Function),
    Variable(&'a Storage, &'a Variable),
}

/// What one module says about one symbol.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub module: usize,
    /// The definition, or else the first declaration.
    pub declared: Declared<'a>,
    pub origin: Origin,
    pub linkage: Option<Linkage>,
    is_defined: bool,
}

impl Mention<'_> {
    pub fn strength(&self) -> Strength {
        match self.linkage {
            // A prototype without linkage or definition is of a function that the driver supplies.
            _ if !self.is_defined => Strength::Undefined,
            Some(Linkage::Common) => Strength::Common,
            Some(Linkage::Weak) => Strength::Weak,
            Some(_) => Strength::Strong,
            None => Strength::Private,
        }
    }

    pub fn key(&self) -> Key {
        match self.declared {
            Declared::Function(function) => (function.name.clone(), false),
            Declared::Variable(_, variable) => key_of(variable),
        }
    }
}

fn key_of(variable: &Variable) -> Key {
    (variable.name.clone(), variable.range.is_some())
}

/// The symbols of a module, in order of first declaration.
pub(super) fn mentions(index: usize, module: &Module) -> Vec<Mention<'_>> {
    let (mut found, mut positions) = (Vec::<Mention>::new(), FxHashMap::<Key, usize>::default());
    for item in &module.items {
        let mut add = |declared, linkage: Option<Linkage>, is_defined| {
            let new = Mention { module: index, declared, origin: item.origin(), linkage, is_defined };
            let position = *positions.entry(new.key()).or_insert(found.len());
            match found.get_mut(position) {
                None => found.push(new),
                // A definition without linkage has that of its prototype.
                Some(old) if is_defined => *old = Mention { linkage: linkage.or(old.linkage), ..new },
                Some(_) => {}
            }
        };
        match &item.kind {
            ItemKind::Function(it) => add(Declared::Function(it), it.linkage, it.body.is_some()),
            ItemKind::Declaration(Declaration { linkage, storage, variables }) => {
                let is_defined = *linkage != Some(Linkage::Extern);
                variables.iter().for_each(|variable| add(Declared::Variable(storage, variable), *linkage, is_defined));
            }
            ItemKind::Alias(alias) => {
                positions.get(&(alias.name.clone(), false)).into_iter().for_each(|&at| found[at].is_defined = true);
            }
            _ => {}
        }
    }
    found
}

/// A symbol that several modules mention.
struct Shared {
    /// The module whose definition counts.
    winner: usize,
    /// What takes the place of the first declaration, until it has done so.
    declaration: Option<ItemKind>,
    /// Whether that is not the definition itself, which then stays where it is.
    definition_stays: bool,
    /// The largest that any module asks for.
    align: Option<u32>,
}

pub(super) struct Symbols(FxHashMap<Key, Shared>);

impl Symbols {
    /// No private name may be in two modules.
    pub fn resolve(modules: &[Module], faults: &mut Vec<LinkFault>) -> Self {
        let mut groups = FxHashMap::<Key, Vec<Mention>>::default();
        for mention in modules.iter().enumerate().flat_map(|(index, module)| mentions(index, module)) {
            groups.entry(mention.key()).or_default().push(mention);
        }
        let (mut uses, known) = (Uses::new(modules), faults.len());
        let shared = groups.into_iter().filter(|(_, group)| group.len() > 1);
        let shared = shared.map(|(key, group)| (key.clone(), choose(&key.0, &group, &mut uses, faults))).collect();
        faults[known..]
            .sort_by_cached_key(|it| (it.module, it.diagnostic.origin.span().map(|span| span.start), it.to_string()));
        Self(shared)
    }

    /// Appends a module's items, with each shared symbol declared where the first module had it.
    pub fn append(&mut self, index: usize, module: Module, output: &mut Vec<Item>) {
        let loses =
            |function: &Function| self.0.get(&(function.name.clone(), false)).is_some_and(|it| it.winner != index);
        let mut chains = module.functions().any(|it| it.body.is_some() && loses(it)).then(Chains::default);
        let aliases = module
            .items
            .iter()
            .filter_map(|it| if let ItemKind::Alias(it) = &it.kind { Some(it.name.clone()) } else { None });
        let lost_aliases: FxHashSet<_> =
            aliases.filter(|name| self.0.get(&(name.clone(), false)).is_some_and(|it| it.winner != index)).collect();

        for mut item in module.items {
            match &mut item.kind {
                ItemKind::Function(function) => {
                    let shared = self.0.get_mut(&(function.name.clone(), false));
                    let stays = shared.as_ref().is_none_or(|it| it.winner == index && function.body.is_some());
                    match (&mut chains, &mut function.body) {
                        (Some(chains), Some(body)) if stays => chains.keep_block(body),
                        (Some(chains), _) => chains.drop_function(function),
                        _ => {}
                    }
                    match shared.and_then(|shared| shared.declaration.take()) {
                        Some(prototype) if !stays => output.push(with_kind(&item, prototype)),
                        _ if !stays => {}
                        prototype => {
                            // Its own prototype, which may have given it a linkage, is gone.
                            if let Some(ItemKind::Function(prototype)) = prototype {
                                function.linkage = prototype.linkage;
                            }
                            output.push(item);
                        }
                    }
                }
                ItemKind::Declaration(it) if it.variables.iter().any(|it| self.0.contains_key(&key_of(it))) => {
                    let (linkage, storage, variables) =
                        (it.linkage, it.storage.clone(), std::mem::take(&mut it.variables));
                    let single =
                        |variable| Declaration { linkage, storage: storage.clone(), variables: vec![variable] };
                    let kinds = variables.into_iter().filter_map(|variable| self.declare(index, single(variable)));
                    output.extend(kinds.map(|kind| with_kind(&item, kind)));
                }
                ItemKind::Alias(alias) if lost_aliases.contains(&alias.name) => {}
                _ => output.push(item),
            }
        }
    }

    /// What becomes of a module's declaration of one variable.
    fn declare(&mut self, module: usize, mut own: Declaration) -> Option<ItemKind> {
        let Some(shared) = self.0.get_mut(&key_of(&own.variables[0])) else { return Some(own.into()) };
        let forward = shared.declaration.take();
        if shared.winner == module && shared.definition_stays && own.linkage != Some(Linkage::Extern) {
            own.storage.align = shared.align;
            return Some(own.into());
        }
        forward
    }
}

fn choose(name: &Name, group: &[Mention], uses: &mut Uses, faults: &mut Vec<LinkFault>) -> Shared {
    let ranked = group.iter().zip(uses.weights(name, group));
    let (winner, _) = ranked.min_by_key(|&(it, weight)| Reverse((it.strength(), weight))).expect("a group has two");

    for other in group.iter().filter(|other| other.module != winner.module) {
        let (message, label) = match disagreement(name, winner, other, uses) {
            _ if other.strength() == Strength::Strong => (format!("`{name}` is defined twice"), "first defined here"),
            Some(difference) => (format!("two modules disagree on `{name}`: {difference}"), "the other is here"),
            None => continue,
        };
        let error = Diagnostic::error(codes::LINK, other.origin, message).with_focus(name.as_str());
        faults.push(LinkFault::new(other.module, error).with_related(winner.module, winner.origin, label));
    }

    let alignments = group
        .iter()
        .filter_map(|it| if let Declared::Variable(storage, _) = it.declared { storage.align } else { None });
    let align = alignments.max();
    let (declaration, definition_stays) = match winner.declared {
        Declared::Function(function) => {
            let mut prototype = Function { linkage: winner.linkage, ..function.prototype() };
            // A kernel's directives need its body.
            prototype.signature.directives.retain(|_| !function.is_kernel());
            (prototype.into(), true)
        }
        Declared::Variable(storage, variable) => {
            // An initial value may name what is not declared so early.
            let must_wait = variable.initializer.as_ref().is_some_and(has_names);
            let mut variable = variable.clone();
            if must_wait {
                let listed = variable.initializer.take().and_then(|it| it.list_length()).map(|it| it as u64);
                variable.dimensions.iter_mut().take(1).for_each(|length| *length = length.or(listed));
            }
            let linkage = if must_wait { Some(Linkage::Extern) } else { winner.linkage };
            (
                Declaration { linkage, storage: Storage { align, ..storage.clone() }, variables: vec![variable] }
                    .into(),
                must_wait,
            )
        }
    };
    Shared { winner: winner.module, declaration: Some(declaration), definition_stays, align }
}

fn has_names(initializer: &Initializer) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_name(&mut self, _: &Name) {
            self.0 = true;
        }
    }
    let mut search = Search(false);
    search.visit_initializer(initializer);
    search.0
}
