//! Walks statements, and feeds the resolver on the way.

use super::{Scopes, Symbol, SymbolId};
use crate::{Function, ItemKind, Loc, Module, Name, SourcePosition, Statement, StatementKind, Visit};

/// A statement during a [`walk`], with what is known there.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Place<'a, 's> {
    /// The statement. It is never a block, since the walk goes into those.
    pub statement: &'a Statement,
    /// The function that it is in.
    pub function: &'a Function,
    /// For an instruction, its [index](crate::instructions()).
    pub index: Option<usize>,
    /// The last `.loc` so far in the function, whichever block it stood in.
    pub loc: Option<&'a Loc>,
    /// The symbols that the statement declares.
    pub declared: &'s [SymbolId],
    /// The names that are visible, those included.
    pub scopes: &'s Scopes,
}

impl<'a, 's> Place<'a, 's> {
    /// The declaration that a name refers to here.
    #[inline]
    pub fn lookup(&self, name: &Name) -> Option<&'s Symbol> {
        self.scopes.symbol(name)
    }

    /// Each name that the statement uses, in order, with its declaration.
    pub fn uses(&self) -> impl Iterator<Item = (&'a Name, Option<&'s Symbol>)> + use<'a, 's> {
        struct Uses<'a>(Vec<&'a Name>);

        impl<'a> Visit<'a> for Uses<'a> {
            fn visit_name(&mut self, name: &'a Name) {
                self.0.push(name);
            }
        }
        let (mut uses, place) = (Uses(Vec::new()), *self);
        uses.visit_statement(self.statement);
        uses.0.into_iter().map(move |name| (name, place.lookup(name)))
    }

    /// Where in the source the statement came from. [`Module::files`] has the file's path.
    pub fn position(&self) -> Option<SourcePosition> {
        self.loc.map(|loc| loc.position)
    }
}

/// Calls `visit` at each statement of each function, in source order and in nested blocks too.
pub fn walk<'a>(module: &'a Module, mut visit: impl FnMut(&Place<'a, '_>)) {
    let mut scopes = Scopes::new();
    for item in &module.items {
        scopes.declare_item(item);
        if let ItemKind::Function(function) = &item.kind {
            walk_function(function, &mut scopes, &mut visit);
        }
    }
}

/// [`walk`] for one function. `scopes` has the names around it; with [`Scopes::new`], those are unknown.
pub fn walk_function<'a>(function: &'a Function, scopes: &mut Scopes, visit: impl FnMut(&Place<'a, '_>)) {
    scopes.enter_function(function);
    walk_entered(function, scopes, visit);
}

/// Walks and then leaves a function that `scopes` has entered.
pub(super) fn walk_entered<'a>(function: &'a Function, scopes: &mut Scopes, visit: impl FnMut(&Place<'a, '_>)) {
    Walk { function, scopes, visit, instructions: 0, loc: None }.block(function.body.as_deref().unwrap_or_default());
    scopes.leave_block();
}

struct Walk<'a, 's, F> {
    function: &'a Function,
    scopes: &'s mut Scopes,
    visit: F,
    /// How many there have been.
    instructions: usize,
    loc: Option<&'a Loc>,
}

impl<'a, F: FnMut(&Place<'a, '_>)> Walk<'a, '_, F> {
    fn block(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            match &statement.kind {
                StatementKind::Instruction { .. } | StatementKind::UnknownInstruction(_) => {
                    self.instructions += 1;
                    self.visit(statement, Some(self.instructions - 1), &[]);
                }
                StatementKind::Block(inner) => {
                    self.scopes.enter_block(inner);
                    self.block(inner);
                    self.scopes.leave_block();
                }
                StatementKind::Loc(loc) => {
                    self.loc = Some(loc);
                    self.visit(statement, None, &[]);
                }
                _ => {
                    let declared = self.scopes.declare_statement(statement);
                    self.visit(statement, None, &declared);
                }
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, statement: &'a Statement, index: Option<usize>, declared: &[SymbolId]) {
        (self.visit)(&Place {
            statement,
            function: self.function,
            index,
            loc: self.loc,
            declared,
            scopes: self.scopes,
        });
    }
}
