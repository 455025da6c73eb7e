//! Actions under a guard.

use ptx_ast::instructions::Ret;
use ptx_ast::{Instruction, Operand, StatementKind};

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::{AccessMode, Assign, Condition, Label, List, Ptr, Value};

/// Emits one action under a guard: `@p` or `@!p`. The macro `ptx!` takes one too.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Guarded<'m> {
    pub(crate) function: FunctionBuilder<'m>,
    pub(crate) condition: Condition,
}

impl Guarded<'_> {
    /// [`FunctionBuilder::emit`] under the guard.
    #[track_caller]
    pub fn emit(self, instruction: impl Into<Instruction>) {
        let instruction = instruction.into();
        self.function.attempt(|emitter| {
            let guard = emitter.condition(self.condition)?.guard();
            emitter.admit(Some(guard), instruction)
        });
    }

    /// [`FunctionBuilder::asm`] under the guard.
    ///
    /// Each instruction gets the guard. A template with more to it than that, or that writes the predicate before its
    /// end, gets a branch around it.
    #[track_caller]
    pub fn asm(self, template: &str, operands: impl List<Operand>) {
        let operands = operands.into_vec();
        self.function.attempt(|emitter| emitter.asm(Some(self.condition), template, &operands));
    }

    /// [`FunctionBuilder::assign`] under the guard.
    #[track_caller]
    pub fn assign<T>(self, place: impl Assign<T>, value: T) {
        place.assign_in(self.function, Some(self.condition), value);
    }

    /// [`FunctionBuilder::store`] under the guard.
    #[track_caller]
    pub fn store(self, pointer: Ptr, value: impl Into<Value>) {
        let value = value.into();
        self.guard(|emitter| emitter.store(pointer, value));
    }

    /// [`FunctionBuilder::store_with`] under the guard.
    #[track_caller]
    pub fn store_with(self, mode: AccessMode, pointer: Ptr, value: impl Into<Value>) {
        let value = value.into();
        self.function.attempt(|emitter| emitter.write(Some(self.condition), mode, pointer, None, &[value]));
    }

    /// [`FunctionBuilder::store_vector`] under the guard.
    #[track_caller]
    pub fn store_vector(self, pointer: Ptr, values: impl List<Value>) {
        let (values, mode) = (values.into_vec(), AccessMode::default());
        self.function.attempt(|emitter| emitter.write_vector(Some(self.condition), mode, pointer, &values));
    }

    /// [`FunctionBuilder::branch`] under the guard.
    #[track_caller]
    pub fn branch(self, label: Label) {
        self.guard(|emitter| emitter.branch(label));
    }

    /// Returns under the guard, from a kernel or a function without return values.
    #[track_caller]
    pub fn ret(self) {
        self.guard(|emitter| match emitter.draft.prototype.results.iter().map(|slot| slot.fields.len()).sum() {
            0 => {
                emitter.push(Ret::new());
                Ok(())
            }
            wanted => Err(Fault::count("`ret`", wanted, 0).help("return them inside `if_then`")),
        });
    }

    #[track_caller]
    fn guard(self, action: impl FnOnce(&mut Emitter) -> Result<()>) {
        self.function.attempt(|emitter| emitter.guarded(self.condition, action));
    }
}

impl<'m> FunctionBuilder<'m> {
    /// Guards one action by a predicate `p` or its opposite `!p`.
    pub fn when(self, condition: impl Into<Condition>) -> Guarded<'m> {
        Guarded { function: self, condition: condition.into() }
    }
}

impl Emitter<'_> {
    #[inline]
    pub fn guarded_if(&mut self, guard: Option<Condition>, action: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match guard {
            Some(condition) => self.guarded(condition, action),
            None => action(self),
        }
    }

    /// Guards the last instruction of an action. Any before it only prepare its operands in fresh registers.
    pub fn guarded(&mut self, condition: Condition, action: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let condition = self.condition(condition)?;
        action(self)?;
        if let Some(StatementKind::Instruction { guard, .. }) = self.draft.body.last_mut().map(|last| &mut last.kind) {
            *guard = Some(Box::new(condition.guard()));
        }
        Ok(())
    }
}
