//! Renames one symbol, which may be one member of a range.

use ptx_ast::names::{Binding, SymbolId};
use ptx_ast::{Declaration, Module, Name, Variable};

use super::{Plan, RenameError, Resolved};
use crate::VisitMut;
use ptx_ast::names::Occurrence;

/// The name of a variable that is about to get its real one. No text can spell it, so it captures no use.
const PLACEHOLDER: &str = ".";

/// Renames the symbol `old` of the function called `function`, or of the module if that is `None`.
///
/// Of several in a function the outermost is meant, and those that hide it keep their name. A member of a range, such
/// as `%r5`, gets a declaration of its own beside the range.
///
/// # Errors
/// If there is no such symbol, and otherwise as [`rename_with`](crate::rename_with).
pub fn rename(module: &mut Module, function: Option<&str>, old: &str, new: &str) -> Result<(), RenameError> {
    if !Name::is_identifier(new) {
        return Err(RenameError::InvalidName(new.into()));
    }
    let resolved = Resolved::new(module);
    let found = find(module, &resolved, function, old)?;
    if old == new {
        return Ok(());
    }
    if found.member.is_none() {
        let mut plan = Plan::new(&resolved);
        plan.set(&resolved, found.symbol, new.into())?;
        return plan.apply(module, &resolved);
    }

    let position = resolved.meanings.iter().position(|&meaning| meaning == Occurrence::Declares(found.symbol));
    AddPlaceholder { names_before: position }.visit_module_mut(module);
    let result = rename_member(module, function, old, new);
    if result.is_err() {
        RemovePlaceholder.visit_module_mut(module);
    }
    result
}

fn rename_member(module: &mut Module, function: Option<&str>, old: &str, new: &str) -> Result<(), RenameError> {
    let resolved = Resolved::new(module);
    let placeholder: SymbolId = find(module, &resolved, function, PLACEHOLDER)?.symbol;
    let mut plan =
        Plan { redirect: Some((find(module, &resolved, function, old)?, placeholder)), ..Plan::new(&resolved) };
    plan.set(&resolved, placeholder, new.into())?;
    plan.apply(module, &resolved)
}

fn find(module: &Module, resolved: &Resolved, function: Option<&str>, name: &str) -> Result<Binding, RenameError> {
    let is_defined = |item: usize| match &module.items[item].kind {
        ptx_ast::ItemKind::Function(function) => function.body.is_some(),
        _ => false,
    };
    let (name, mut candidates) = (Name::new(name), Vec::new());
    for ((symbol, declared), &(_, item)) in resolved.declared(module).zip(&resolved.symbols) {
        if let Some(member) = declared.symbol.declares(&name)
            && declared.function.map(Name::as_str) == function
            && (function.is_none() || is_defined(item))
        {
            candidates.push((declared.depth, Binding { symbol, member }));
        }
    }
    candidates.sort_unstable();
    match candidates[..] {
        [] => Err(RenameError::NotFound(name)),
        [(outermost, _), (next, _), ..] if next == outermost => Err(RenameError::Ambiguous(name)),
        [(_, binding), ..] => Ok(binding),
    }
}

/// Adds a variable to the declaration that holds the name at some position.
struct AddPlaceholder {
    /// How many names are still to come before that one, or `None` once it has been seen.
    names_before: Option<usize>,
}

impl VisitMut for AddPlaceholder {
    fn visit_name_mut(&mut self, _: &mut Name) {
        self.names_before = self.names_before.and_then(|count| count.checked_sub(1));
    }

    fn visit_declared_name_mut(&mut self, name: &mut Name) {
        self.visit_name_mut(name);
    }

    fn visit_declaration_mut(&mut self, declaration: &mut Declaration) {
        let was_ahead = self.names_before.is_some();
        crate::visit_mut::visit_declaration_mut(self, declaration);
        if was_ahead && self.names_before.is_none() {
            declaration.variables.push(Variable::new(PLACEHOLDER));
        }
    }
}

struct RemovePlaceholder;

impl VisitMut for RemovePlaceholder {
    fn visit_declaration_mut(&mut self, declaration: &mut Declaration) {
        declaration.variables.pop_if(|variable| variable.name == PLACEHOLDER);
    }
}
