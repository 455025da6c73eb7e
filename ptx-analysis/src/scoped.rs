//! Walks that feed the name resolver as they go.

use ptx_ast::{BranchTarget, Function, Item, ItemKind, Name, Statement, StatementKind};
use ptx_check::{Binding, Scopes, SymbolId};

use crate::Visit;

/// Calls `visit` with each statement but the blocks, the symbols that it declares, and the scopes at that point.
///
/// The statements' own scope must be open.
pub(crate) fn walk_statements<'a>(
    statements: &'a [Statement],
    scopes: &mut Scopes,
    visit: &mut impl FnMut(&'a Statement, &[SymbolId], &Scopes),
) {
    for statement in statements {
        match &statement.kind {
            StatementKind::Instruction { .. } => visit(statement, &[], scopes),
            StatementKind::Block(inner) => {
                scopes.enter_block(inner);
                walk_statements(inner, scopes, visit);
                scopes.leave_block();
            }
            _ => visit(statement, &scopes.declare_statement(statement), scopes),
        }
    }
}

/// The names that an entry of `.branchtargets` stands for.
pub(crate) fn target_names(target: &BranchTarget) -> impl Iterator<Item = Name> {
    let members = (0..target.range.unwrap_or(0)).map(|member| Name::new(&format!("{}{member}", target.name)));
    members.chain(target.range.is_none().then(|| target.name.clone()))
}

/// What a name means where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    Declares(SymbolId),
    Uses(Binding),
    /// It is undeclared, or names a parameter of a prototype in a body.
    Nothing,
}

/// Hears of everything in a module, with its names resolved.
pub(crate) trait Observer<'a> {
    /// Comes before the statement's names.
    fn statement(&mut self, _statement: &'a Statement, _scopes: &Scopes) {}

    /// Is called for each declared and each used name, in the order of [`Visit`].
    fn name(&mut self, name: &'a Name, meaning: Meaning, scopes: &Scopes);
}

/// Declares an item, and tells `observer` of all that is in it.
pub(crate) fn resolve_item<'a>(item: &'a Item, scopes: &mut Scopes, observer: &mut impl Observer<'a>) {
    let declared = scopes.declare_item(item);
    let mut names = Names { declared: declared.iter(), scopes, observer };
    match &item.kind {
        ItemKind::Function(function) => {
            names.visit_declared_name(&function.name);
            resolve_function(function, scopes, observer);
        }
        ItemKind::Section(_) => {}
        _ => names.visit_item(item),
    }
}

fn resolve_function<'a>(function: &'a Function, scopes: &mut Scopes, observer: &mut impl Observer<'a>) {
    let declared = scopes.enter_function(function);
    Names { declared: declared.iter(), scopes, observer }.visit_signature(&function.signature);
    walk_statements(function.body.as_deref().unwrap_or_default(), scopes, &mut |statement, declared, scopes| {
        observer.statement(statement, scopes);
        Names { declared: declared.iter(), scopes, observer }.visit_statement(statement);
    });
    scopes.leave_block();
}

struct Names<'s, O> {
    declared: std::slice::Iter<'s, SymbolId>,
    scopes: &'s Scopes,
    observer: &'s mut O,
}

impl<'a, O: Observer<'a>> Visit<'a> for Names<'_, O> {
    #[inline]
    fn visit_name(&mut self, name: &'a Name) {
        self.observer.name(name, self.scopes.resolve(name).map_or(Meaning::Nothing, Meaning::Uses), self.scopes);
    }

    fn visit_declared_name(&mut self, name: &'a Name) {
        self.observer.name(
            name,
            self.declared.next().map_or(Meaning::Nothing, |&id| Meaning::Declares(id)),
            self.scopes,
        );
    }
}
