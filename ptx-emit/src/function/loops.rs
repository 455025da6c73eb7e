//! Loops.

use std::panic::Location;

use ptx_check::codes;

use super::arithmetic::Arithmetic;
use super::{Emitter, FunctionBuilder};
use crate::error::{Caller, Fault, Result};
use crate::types::{self, Kind};
use crate::{Condition, Label, LoopCondition, Reg, Relation, Value};

/// The two places that code in a loop may [branch](FunctionBuilder::branch) to.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The start of the next round: `continue`.
    pub start: Label,
    /// The code after the loop: `break`.
    pub exit: Label,
}

impl FunctionBuilder<'_> {
    /// Runs what `body` emits until it branches to [`Loop::exit`].
    #[track_caller]
    pub fn repeat<T>(self, body: impl FnOnce(Loop) -> T) -> T {
        let this = Loop { start: self.label(), exit: self.label() };
        self.place(this.start);
        let value = body(this);
        self.branch(this.start);
        self.place(this.exit);
        value
    }

    /// Runs what `body` emits for as long as what `condition` emits, before each round, holds.
    ///
    /// If `condition` returns an error, that is the result, and `body` is not called.
    #[track_caller]
    pub fn while_loop<C: LoopCondition<T>, T>(
        self,
        condition: impl FnOnce() -> C,
        body: impl FnOnce() -> T,
    ) -> C::Output {
        let (start, exit, caller) = (self.label(), self.label(), Location::caller());
        self.place(start);
        let value = condition().then(|condition| {
            self.branch_for(caller, !condition, exit);
            body()
        });
        self.branch(start);
        self.place(exit);
        value
    }

    /// Runs what `body` emits once, and again for as long as the condition that it returns holds.
    #[track_caller]
    pub fn do_while<C: LoopCondition<()>>(self, body: impl FnOnce() -> C) -> C::Output {
        let (start, caller) = (self.label(), Location::caller());
        self.place(start);
        body().then(|condition| self.branch_for(caller, condition, start))
    }

    /// A closure does not pass its caller on.
    fn branch_for(self, caller: Caller, condition: Condition, label: Label) {
        self.with(|emitter| {
            emitter.caller = caller;
            let branched = emitter.guarded(condition, |emitter| emitter.branch(label));
            emitter.report(branched);
        });
    }

    /// Runs what `body` emits for the integers `start`, `start + step` and so on, below `end`.
    ///
    /// The step is positive. `end` and `step` are read once, and the counter does not wrap.
    #[track_caller]
    pub fn for_range<T>(
        self,
        start: impl Into<Value>,
        end: impl Into<Value>,
        step: impl Into<Value>,
        body: impl FnOnce(Reg) -> T,
    ) -> T {
        let values = [start.into(), end.into(), step.into()];
        let range = self.attempt(|emitter| emitter.start_range(values));
        let value = body(range.map_or_else(|| self.reg(Value::common_type(&values)), |range| range.counter));
        self.attempt(|emitter| range.map(|range| emitter.end_range(range)).transpose());
        value
    }
}

/// A counting loop whose body is being emitted.
#[derive(Clone, Copy)]
struct Range {
    counter: Reg,
    end: Reg,
    step: Reg,
    labels: Loop,
}

impl Emitter<'_> {
    fn start_range(&mut self, values: [Value; 3]) -> Result<Range> {
        let ty = Value::common_type(&values);
        if !matches!(Kind::of(ty), Kind::Signed | Kind::Unsigned) {
            return Err(Fault::unsupported("for_range", ty).among(&values));
        }
        if let Some(step @ ..=0) = values[2].number().and_then(|step| step.as_integer()) {
            return Err(Fault::new(
                codes::OPERAND_VALUE,
                format!("the step of a loop is {step}, which is not positive"),
            ));
        }
        let (counter, end, step) = (self.copy(ty, values[0])?, self.copy(ty, values[1])?, self.copy(ty, values[2])?);
        let labels = Loop { start: self.label(), exit: self.label() };
        self.branch_if(Relation::Ge, counter.into(), end.into(), labels.exit)?;
        self.place(labels.start)?;
        Ok(Range { counter, end, step, labels })
    }

    /// Compares the step with the distance that is left, since the next value itself may have wrapped.
    fn end_range(&mut self, Range { counter, end, step, labels }: Range) -> Result<()> {
        let unsigned = types::unsigned(counter.ty());
        let left = self.arithmetic(Arithmetic::Sub, &[end.into(), counter.into()])?;
        let next = self.arithmetic(Arithmetic::Add, &[counter.into(), step.into()])?;
        self.assign(counter, next.into())?;
        self.branch_if(Relation::Gt, left.view(unsigned).into(), step.view(unsigned).into(), labels.start)?;
        self.place(labels.exit)
    }
}
