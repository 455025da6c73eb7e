//! Renames what one module keeps to itself, where another has the same name.

use ptx_ast::names::{SymbolKind, split_member};
use ptx_ast::{Diagnostic, Module, Name, Origin, StatementKind, Visit, codes};
use rustc_hash::{FxHashMap, FxHashSet};

use super::LinkFault;
use super::symbols::{Declared, Strength, mentions};
use crate::prune::{Key, body_statements};
use crate::rename_with;

/// Of the modules with one name, a private symbol keeps it only in the first, and only if no other exports or imports it.
pub(super) fn rename_private(modules: &mut [Module], faults: &mut Vec<LinkFault>) {
    let all: Vec<_> = modules.iter().enumerate().map(|(index, module)| mentions(index, module)).collect();
    // The module that keeps each name, or `None` for a shared name. For a range, the modules with a name in it.
    let (mut keepers, mut stems) =
        (FxHashMap::<Key, Option<usize>>::default(), FxHashMap::<Name, FxHashSet<usize>>::default());
    for mention in all.iter().flatten() {
        let (key, keeper) = (mention.key(), (mention.strength() == Strength::Private).then_some(mention.module));
        if let Some((prefix, _)) = split_member(&key.0).filter(|_| !key.1) {
            stems.entry(prefix.into()).or_default().insert(mention.module);
        }
        keepers.entry(key).and_modify(|first| *first = keeper.and(*first)).or_insert(keeper);
    }

    let mut clashing: Vec<FxHashSet<Key>> = Vec::new();
    for (index, (module, mentions)) in modules.iter().zip(&all).enumerate() {
        let is_foreign = |key: &Key| keepers.get(key).is_some_and(|&keeper| keeper != Some(index));
        let has_foreign_member =
            |key: &Key| key.1 && stems.get(&key.0).is_some_and(|users| users.iter().any(|&user| user != index));
        let private = mentions.iter().filter(|it| it.strength() == Strength::Private);
        let private: Vec<_> = private.filter(|it| is_foreign(&it.key()) || has_foreign_member(&it.key())).collect();
        for kernel in
            private.iter().filter(|it| matches!(it.declared, Declared::Function(function) if function.is_kernel()))
        {
            let message =
                format!("another module has the name `{}`, so this kernel gets a number after it", kernel.key().0);
            faults.push(LinkFault::new(index, Diagnostic::warning(codes::LINK, kernel.origin, message)));
        }
        // A branch ahead to a label would go to a symbol of the module instead.
        let labels = module.functions().flat_map(body_statements).filter_map(|statement| match &statement.kind {
            StatementKind::Label(label) => Some((label.clone(), false)).filter(is_foreign),
            _ => None,
        });
        clashing.push(private.iter().map(|it| it.key()).chain(labels).collect());
    }
    if clashing.iter().all(FxHashSet::is_empty) {
        return;
    }

    let private: Vec<FxHashSet<Key>> = all
        .iter()
        .map(|it| it.iter().filter(|it| it.strength() == Strength::Private).map(|it| it.key()).collect())
        .collect();
    let mut fresh = FreshNames::default();
    modules.iter().for_each(|module| fresh.visit_module(module));
    for (index, module) in modules.iter_mut().enumerate().filter(|(index, _)| !clashing[*index].is_empty()) {
        let renamed = rename_with(module, |declared| {
            let key = (declared.symbol.name.clone(), declared.symbol.range.is_some());
            let is_own = match declared.depth {
                0 => private[index].contains(&key),
                _ => matches!(declared.symbol.kind, SymbolKind::Label),
            };
            (is_own && clashing[index].contains(&key)).then(|| fresh.like(&key))
        });
        if let Err(error) = renamed {
            let message = format!("a name that another module has too cannot be changed: {error}");
            faults.push(LinkFault::new(index, Diagnostic::error(codes::LINK, Origin::Unknown, message)));
        }
    }
}

/// Makes names that nothing in any module declares.
#[derive(Default)]
pub(super) struct FreshNames {
    taken: FxHashSet<Name>,
    /// The last number that each name was given.
    numbers: FxHashMap<Name, usize>,
}

impl FreshNames {
    /// Whether the name was free.
    pub fn take(&mut self, name: &Name) -> bool {
        self.taken.insert(name.clone())
    }

    /// `f_2` for `f`, and `f_2_` for a prefix.
    pub fn like(&mut self, (name, is_range): &Key) -> Name {
        let stem = Name::new(&format!("{}_", name.as_str().replace('.', "_")));
        // With a range of that prefix, the number would make it a member.
        let end = if *is_range || self.taken.contains(&stem) { "_" } else { "" };
        loop {
            let number = self.numbers.entry(name.clone()).and_modify(|number| *number += 1).or_insert(2);
            let candidate = Name::new(&format!("{stem}{number}{end}"));
            if self.take(&candidate) {
                return candidate;
            }
        }
    }
}

impl Visit<'_> for FreshNames {
    fn visit_declared_name(&mut self, name: &Name) {
        self.take(name);
    }

    fn visit_instruction(&mut self, _: &ptx_ast::Instruction) {}
}
