//! Renames symbols that are given by name, which may be members of ranges.

use ptx_ast::names::{Binding, Occurrence, SymbolId, split_member};
use ptx_ast::{Declaration, ItemKind, Module, Name, Variable};
use rustc_hash::FxHashMap;

use super::{Plan, RenameError, Resolved};
use crate::VisitMut;

/// Starts the name of a variable that is about to get its real one. No text can spell that, so it captures no use.
const PLACEHOLDER: char = '.';

/// [`rename_all`] for one symbol.
///
/// # Errors
/// As for [`rename_all`].
pub fn rename(module: &mut Module, function: Option<&str>, old: &str, new: &str) -> Result<(), RenameError> {
    rename_all(module, [(function, old, new)])
}

/// For each `(function, old, new)`, renames the symbol `old` of that function, or of the module if that is `None`.
///
/// All names change at once, in one pass, and functions go by their old names. Of several symbols in a function the
/// outermost is meant, and those that hide it keep their name. A member of a range, such as `%r5`, gets a declaration of
/// its own beside the range.
///
/// # Errors
/// If there is no such symbol or it is listed twice, and otherwise as [`rename_with`](crate::rename_with).
pub fn rename_all<'a>(
    module: &mut Module,
    renamings: impl IntoIterator<Item = (Option<&'a str>, &'a str, &'a str)>,
) -> Result<(), RenameError> {
    let renamings: Vec<_> = renamings.into_iter().collect();
    if let Some((.., new)) = renamings.iter().find(|(.., new)| !Name::is_identifier(new)) {
        return Err(RenameError::InvalidName((*new).into()));
    }
    let resolved = Resolved::new(module);
    let found = find_all(module, &resolved, &renamings)?;
    let mut members = FxHashMap::<SymbolId, Vec<usize>>::default();
    found
        .iter()
        .filter(|(binding, _)| binding.member.is_some())
        .for_each(|(it, index)| members.entry(it.symbol).or_default().push(*index));
    if members.is_empty() {
        return apply(module, &resolved, &renamings, &found);
    }

    AddPlaceholders { meanings: resolved.meanings.iter(), members, pending: Vec::new() }.visit_module_mut(module);
    let resolved = Resolved::new(module);
    let result = find_all(module, &resolved, &renamings).and_then(|found| apply(module, &resolved, &renamings, &found));
    if result.is_err() {
        RemovePlaceholders.visit_module_mut(module);
    }
    result
}

type Renaming<'a> = (Option<&'a str>, &'a str, &'a str);

fn placeholder(index: usize) -> Name {
    format!("{PLACEHOLDER}{index}{PLACEHOLDER}").into()
}

fn apply(
    module: &mut Module,
    resolved: &Resolved,
    renamings: &[Renaming],
    found: &[(Binding, usize)],
) -> Result<(), RenameError> {
    let placeholders = resolved.scopes.symbols().filter(|(_, symbol)| symbol.name.as_str().starts_with(PLACEHOLDER));
    let placeholders: FxHashMap<_, _> = placeholders.map(|(id, symbol)| (&symbol.name, id)).collect();
    let mut plan = Plan::new(resolved);
    for &(binding, index) in found {
        let own = binding.member.and_then(|_| placeholders.get(&placeholder(index)).copied());
        plan.redirects.extend(own.map(|own| (binding, own)));
        plan.set(resolved, own.unwrap_or(binding.symbol), renamings[index].2.into())?;
    }
    plan.apply(module, resolved)
}

/// What each renaming that changes anything is about, with its position in the list.
fn find_all(
    module: &Module,
    resolved: &Resolved,
    renamings: &[Renaming],
) -> Result<Vec<(Binding, usize)>, RenameError> {
    // The symbols by their function and their name or prefix.
    let mut symbols = FxHashMap::<_, Vec<_>>::default();
    for ((id, declared), &(_, item)) in resolved.declared(module).zip(&resolved.symbols) {
        let is_in_prototype = matches!(&module.items[item].kind, ItemKind::Function(it) if it.body.is_none());
        if declared.function.is_none() || !is_in_prototype {
            let key = (declared.function.map(Name::as_str), declared.symbol.name.as_str());
            symbols.entry(key).or_default().push((declared.depth, id));
        }
    }
    let mut found = FxHashMap::default();
    for (index, &(function, old, new)) in renamings.iter().enumerate() {
        let name = Name::new(old);
        let spellings = [name.as_str()].into_iter().chain(split_member(&name).map(|(prefix, _)| prefix));
        let declared = spellings.filter_map(|spelling| symbols.get(&(function, spelling))).flatten();
        let binding = |&(depth, symbol): &(usize, SymbolId)| {
            Some((depth, Binding { symbol, member: resolved.scopes[symbol].declares(&name)? }))
        };
        let mut candidates: Vec<_> = declared.filter_map(binding).collect();
        candidates.sort_unstable();
        match candidates[..] {
            [] => return Err(RenameError::NotFound(name)),
            [(outermost, _), (next, _), ..] if next == outermost => return Err(RenameError::Ambiguous(name)),
            [(_, binding), ..] if old != new && found.insert(binding, index).is_some() => {
                return Err(RenameError::ListedTwice(name));
            }
            _ => {}
        }
    }
    let mut found = Vec::from_iter(found);
    found.sort_unstable_by_key(|&(_, index)| index);
    Ok(found)
}

/// Adds a variable for each member of a range to the declaration of that range.
struct AddPlaceholders<'a> {
    /// Of the names that are still to come.
    meanings: std::slice::Iter<'a, Occurrence>,
    /// For each range, the positions of its members in the list of renamings.
    members: FxHashMap<SymbolId, Vec<usize>>,
    /// Those of the ranges in the current declaration.
    pending: Vec<usize>,
}

impl VisitMut for AddPlaceholders<'_> {
    fn visit_name_mut(&mut self, _: &mut Name) {
        self.meanings.next();
    }

    fn visit_declared_name_mut(&mut self, _: &mut Name) {
        if let Some(Occurrence::Declares(id)) = self.meanings.next() {
            self.pending.extend(self.members.remove(id).into_iter().flatten());
        }
    }

    fn visit_declaration_mut(&mut self, declaration: &mut Declaration) {
        crate::visit_mut::visit_declaration_mut(self, declaration);
        declaration.variables.extend(self.pending.drain(..).map(|index| Variable::new(placeholder(index))));
    }
}

struct RemovePlaceholders;

impl VisitMut for RemovePlaceholders {
    fn visit_declaration_mut(&mut self, declaration: &mut Declaration) {
        declaration.variables.retain(|variable| !variable.name.as_str().starts_with(PLACEHOLDER));
    }
}
