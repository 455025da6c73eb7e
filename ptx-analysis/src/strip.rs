//! Removes debug data, and what nothing uses.

use std::borrow::Cow;

use ptx_ast::reach::References;
use ptx_ast::{Function, ItemKind, Linkage, Module, Name, SectionEntry, Statement, StatementKind, Visit, visit};
use rustc_hash::FxHashSet;

use crate::prune::{body_statements, drop_debug_option, for_each_block, keep_symbols};

/// Removes every `.section`, `.file` and `.loc`, intermediate source, the `debug` target option, and the labels that
/// only DWARF named.
pub fn strip_debug(module: &mut Module) {
    let described = names_in_dwarf(module).into_iter().cloned().collect::<FxHashSet<_>>();
    module.items.retain_mut(|item| match item.kind {
        ItemKind::Section(_) | ItemKind::File(_) | ItemKind::IntermediateSource(_) => false,
        _ => drop_debug_option(item),
    });
    for function in module.functions_mut() {
        let needed = if described.is_empty() { FxHashSet::default() } else { used_among(function, &described) };
        let is_kept = |statement: &Statement| match &statement.kind {
            StatementKind::Loc(_) | StatementKind::LocIntermediate(_) => false,
            StatementKind::Label(label) => !described.contains(label) || needed.contains(label),
            _ => true,
        };
        function.body.iter_mut().for_each(|body| for_each_block(body, &mut |block| block.retain(is_kept)));
    }
}

/// Removes the functions and variables that no kernel reaches, nor anything that is `.visible`, `.weak` or `.common`.
///
/// What DWARF describes counts as reached: call [`strip_debug`] first to remove that too. A variable without linkage that
/// only the host uses is removed.
pub fn strip_unused(module: &mut Module) {
    let described = names_in_dwarf(module);
    let is_exported = |linkage: Option<Linkage>| linkage.is_some_and(|linkage| linkage != Linkage::Extern);
    let mut roots: Vec<_> = described.iter().copied().cloned().collect();
    for item in &module.items {
        match &item.kind {
            ItemKind::Function(function) => {
                let is_kernel = function.is_kernel() && function.body.is_some();
                let is_root = is_kernel || is_exported(function.linkage) || declares_any(function, &described);
                roots.extend(is_root.then(|| function.name.clone()));
            }
            ItemKind::Declaration(declaration) if is_exported(declaration.linkage) => {
                let first =
                    |it: &ptx_ast::Variable| it.range.map_or_else(|| it.name.clone(), |_| it.name.with_number(0));
                roots.extend(declaration.variables.iter().map(first));
            }
            _ => {}
        }
    }
    let kept = References::new(module).reached_from(&roots);
    let items = keep_symbols(std::mem::take(&mut module.items).into_iter().map(Cow::Owned), &kept);
    module.items = items.into_iter().map(Cow::into_owned).collect();
}

/// The names that rows of sections refer to.
pub(crate) fn names_in_dwarf(module: &Module) -> FxHashSet<&Name> {
    let sections =
        module.items.iter().filter_map(|item| if let ItemKind::Section(it) = &item.kind { Some(it) } else { None });
    sections.flat_map(|section| &section.entries).flat_map(|entry| names_in(&entry.kind)).collect()
}

/// The names that a row refers to.
pub(crate) fn names_in(entry: &SectionEntry) -> &[Name] {
    match entry {
        SectionEntry::Address(_, name, _) => std::slice::from_ref(name),
        SectionEntry::Difference(_, names) => &names[..],
        _ => &[],
    }
}

fn declares_any(function: &Function, names: &FxHashSet<&Name>) -> bool {
    let declares = |statement: &Statement| match &statement.kind {
        StatementKind::Label(label) => names.contains(label),
        StatementKind::Declaration(declaration) => declaration.variables.iter().any(|it| names.contains(&it.name)),
        _ => false,
    };
    let mut parameters = function.signature.results.iter().chain(&function.signature.parameters);
    !names.is_empty() && (parameters.any(|it| names.contains(&it.kind.name)) || body_statements(function).any(declares))
}

/// Those of some names that a function's code uses.
fn used_among(function: &Function, names: &FxHashSet<Name>) -> FxHashSet<Name> {
    struct Search<'a> {
        names: &'a FxHashSet<Name>,
        found: FxHashSet<Name>,
        /// A range of labels is no longer than the function.
        most_labels: usize,
    }

    impl Visit<'_> for Search<'_> {
        fn visit_name(&mut self, name: &Name) {
            self.found.extend(self.names.get(name).cloned());
        }

        fn visit_branch_target(&mut self, target: &ptx_ast::BranchTarget) {
            target.names().take(self.most_labels).for_each(|name| self.visit_name(&name));
        }
    }
    let mut search = Search { names, found: FxHashSet::default(), most_labels: body_statements(function).count() };
    visit::visit_function(&mut search, function);
    search.found
}
