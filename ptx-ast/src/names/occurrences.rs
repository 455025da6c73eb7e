//! Says of every name in an item what it declares or refers to, for passes that rename or follow references.

use super::walk::walk_entered;
use super::{Binding, Place, Scopes, SymbolId};
use crate::{Function, Item, ItemKind, Name, Visit};

/// What a name means where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occurrence {
    /// It declares this symbol, or repeats its declaration.
    Declares(SymbolId),
    /// It refers to this.
    Uses(Binding),
    /// It is undeclared, or names a parameter of a prototype in a body.
    Nothing,
}

/// Hears of everything in a module, with its names resolved.
pub trait Observer<'a> {
    /// Comes before the statement's names.
    fn statement(&mut self, _place: &Place<'a, '_>) {}

    /// Is called for each declared and each used name, in the order of [`Visit`].
    fn name(&mut self, name: &'a Name, occurrence: Occurrence, scopes: &Scopes);
}

/// Declares an item, and tells `observer` of all that is in it.
pub fn resolve_item<'a>(item: &'a Item, scopes: &mut Scopes, observer: &mut impl Observer<'a>) {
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
    walk_entered(function, scopes, |place| {
        observer.statement(place);
        Names { declared: place.declared.iter(), scopes: place.scopes, observer }.visit_statement(place.statement);
    });
}

struct Names<'s, O> {
    declared: std::slice::Iter<'s, SymbolId>,
    scopes: &'s Scopes,
    observer: &'s mut O,
}

impl<'a, O: Observer<'a>> Visit<'a> for Names<'_, O> {
    #[inline]
    fn visit_name(&mut self, name: &'a Name) {
        self.observer.name(name, self.scopes.resolve(name).map_or(Occurrence::Nothing, Occurrence::Uses), self.scopes);
    }

    fn visit_declared_name(&mut self, name: &'a Name) {
        self.observer.name(
            name,
            self.declared.next().map_or(Occurrence::Nothing, |&id| Occurrence::Declares(id)),
            self.scopes,
        );
    }
}
