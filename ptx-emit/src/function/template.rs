//! Appends the statements of a template, whether `asm` has parsed them or `ptx!` has built them.

use ptx_ast::names::{Scopes, SymbolKind, walk_function};
use ptx_ast::{Function, Inspect, Name, Signature, Statement, StatementKind};
use ptx_check::codes;

use super::admit::take;
use super::{Emitter, FunctionBuilder};
use crate::Condition;
use crate::condition::Predicate;
use crate::error::{Fault, Result};
use crate::mark::Mark;
use crate::template::{Template, Variable};

impl FunctionBuilder<'_> {
    /// Appends a template, or reports its fault.
    #[track_caller]
    pub(crate) fn append_template(
        self,
        guard: Option<Condition>,
        template: &Template,
        statements: &mut [Statement],
        variables: &[&dyn Variable],
    ) {
        self.attempt(|emitter| {
            template.fault.take().map_or(Ok(()), Err)?;
            template.numbered.borrow().iter().try_for_each(|name| emitter.expect_declared(name))?;
            emitter.template(guard, statements, variables)
        });
    }
}

impl Emitter<'_> {
    #[inline]
    pub fn template(
        &mut self,
        guard: Option<Condition>,
        statements: &mut [Statement],
        variables: &[&dyn Variable],
    ) -> Result<()> {
        if !statements.iter().all(Statement::is_instruction) {
            self.refuse_hidden(statements, variables)?;
        }
        let mut skip = None;
        if let Some(condition) = guard
            && !guard_each(self.condition(condition)?, statements)
        {
            let label = *skip.insert(self.label());
            self.guarded(!condition, |emitter| emitter.branch(label))?;
        }
        for statement in statements {
            if statement.instruction().is_some() {
                let admitted = self.admit_from(statement, variables);
                self.report(admitted);
            } else {
                self.adopt(take(statement), Some(variables));
            }
        }
        skip.map_or(Ok(()), |label| self.place(label))
    }

    /// A name that nothing else declares would silently mean whichever register or label the builder gives it to.
    fn expect_declared(&self, name: &Name) -> Result<()> {
        self.existing(name)
            .map(drop)
            .map_err(|fault| fault.help("declare it in the template, or write `#name` for a variable"))
    }

    /// A declaration in the template would silently take the place of an operand with the same name.
    fn refuse_hidden(&self, statements: &[Statement], variables: &[&dyn Variable]) -> Result<()> {
        let operands: Vec<_> = variables.iter().map(|variable| variable.operand()).collect();
        let mut handles = Vec::new();
        operands.iter().for_each(|operand| operand.for_each_name(&mut |name| handles.push(name)));
        // A clash with the builder's own names is reported where they are declared.
        handles.retain(|name| Mark::of(name).is_some() && !self.draft.prefixes.made(name.as_str()));
        if handles.is_empty() {
            return Ok(());
        }

        let (template, mut hidden) = (Function::func("template", Signature::default(), statements.to_vec()), None);
        walk_function(&template, &mut Scopes::new(), |place| {
            let declared = place.uses().filter(|(_, symbol)| {
                symbol.is_some_and(|symbol| !matches!(symbol.kind, SymbolKind::Special(_) | SymbolKind::Function(_)))
            });
            hidden = hidden.or(declared.map(|(name, _)| name).find(|name| handles.contains(name)));
        });
        hidden.map_or(Ok(()), |name| {
            Err(Fault::new(codes::DUPLICATE, format!("the template hides its operand `{name}`")))
        })
    }
}

/// Puts a guard on each statement, if that is the same as a branch around them all.
fn guard_each(predicate: Predicate, statements: &mut [Statement]) -> bool {
    let guard = predicate.guard();
    let code = || statements.iter().filter(|statement| !matches!(statement.kind, StatementKind::Trivia(_)));
    let is_plain = |statement: &Statement| statement.instruction().is_some() && statement.guard().is_none();
    let changes_guard = |statement: &Statement| statement.writes().into_iter().any(|name| *name == guard.predicate);
    if !code().all(is_plain) || code().rev().skip(1).any(changes_guard) {
        return false;
    }
    for statement in statements {
        if let StatementKind::Instruction { guard: place, .. } = &mut statement.kind {
            *place = Some(Box::new(guard.clone()));
        }
    }
    true
}
