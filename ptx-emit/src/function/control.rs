//! Labels, branches, guards, conditionals and loops.

use ptx_ast::instructions::{Bra, BrxIdx, Ret};
use ptx_ast::{
    BranchTarget, BranchTargets, Diagnostic, Instruction, Name, Operand, Origin, Statement, StatementKind, Type,
};
use ptx_check::codes;

use super::arithmetic::Arithmetic;
use super::draft::LABELS;
use super::{Emitter, FunctionBuilder};
use crate::error::{Caller, Fault, Result};
use crate::mark::Mark;
use crate::names::ShortName;
use crate::types::{self, Kind};
use crate::{Condition, Ptr, Reg, Relation, Value};

/// A place in the code. It converts into an [`Operand`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    name: ShortName,
    index: usize,
    owner: u32,
}

impl From<Label> for Name {
    fn from(label: Label) -> Self {
        Mark::Local(label.owner).on(&label.name.name())
    }
}

impl From<Label> for Operand {
    fn from(label: Label) -> Self {
        Self::Name(label.into())
    }
}

/// The lines that made a label, first branched to it, and placed it.
#[derive(Debug)]
pub(super) struct LabelState {
    name: ShortName,
    made: Caller,
    used: Option<Caller>,
    placed: Option<Caller>,
}

impl LabelState {
    /// If it is used but not placed: the error, and a label that keeps the checker from reporting it again.
    pub fn missing(&self) -> Option<(Diagnostic, Statement)> {
        let used = self.used.filter(|_| self.placed.is_none())?;
        let fault = Fault::new(codes::UNDECLARED, format!("the label `{:?}` is never placed", self.name));
        let fault = fault.related(Origin::Rust(self.made), "it was made here").help("call `place` where it belongs");
        Some((fault.at(used), Statement::label(self.name.name())))
    }
}

/// The two places that code in a loop may [branch](FunctionBuilder::branch) to.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The start of the next round: `continue`.
    pub start: Label,
    /// The code after the loop: `break`.
    pub exit: Label,
}

/// A conditional that may get a second arm.
#[derive(Debug)]
pub struct If<'m, T> {
    /// What the first arm's closure returned.
    pub value: T,
    function: FunctionBuilder<'m>,
    skip: Label,
}

impl<T> If<'_, T> {
    /// Adds the code that runs where the condition is false, and gives what both closures returned.
    ///
    /// Nothing may be emitted between the two arms.
    #[track_caller]
    pub fn otherwise<U>(self, body: impl FnOnce() -> U) -> (T, U) {
        let end = self.function.attempt(|emitter| {
            let is_skip = |last: &mut Statement| last.kind == StatementKind::Label(self.skip.into());
            let late = || Fault::new(codes::SYNTAX, "`otherwise` must directly follow its `if_then`");
            let skip = emitter.draft.body.pop_if(is_skip).ok_or_else(late)?;
            let end = emitter.draft.falls_through().then(|| emitter.label());
            end.map(|end| emitter.branch(end)).transpose()?;
            emitter.draft.body.push(skip);
            Ok(end)
        });
        let value = body();
        if let Some(end) = end.flatten() {
            self.function.place(end);
        }
        (self.value, value)
    }
}

/// Emits one action under a guard: `@p` or `@!p`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Guarded<'m> {
    function: FunctionBuilder<'m>,
    condition: Condition,
}

impl Guarded<'_> {
    /// [`FunctionBuilder::emit`] under the guard.
    #[track_caller]
    pub fn emit(self, instruction: impl Into<Instruction>) {
        let instruction = instruction.into();
        self.function.attempt(|emitter| {
            let guard = emitter.condition(self.condition)?.plain();
            emitter.admit(Some(guard), instruction)
        });
    }

    /// [`FunctionBuilder::assign`] under the guard.
    #[track_caller]
    pub fn assign(self, register: Reg, value: impl Into<Value>) {
        let value = value.into();
        self.guard(|emitter| emitter.assign(register, value));
    }

    /// [`FunctionBuilder::store`] under the guard.
    #[track_caller]
    pub fn store(self, pointer: Ptr, value: impl Into<Value>) {
        let value = value.into();
        self.guard(|emitter| emitter.store(pointer, value));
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
    /// A fresh label, to be [placed](Self::place) once.
    #[track_caller]
    pub fn label(self) -> Label {
        self.with(|emitter| emitter.label())
    }

    /// Puts a label here.
    #[track_caller]
    pub fn place(self, label: Label) {
        self.attempt(|emitter| emitter.place(label));
    }

    /// Continues at a label.
    #[track_caller]
    pub fn branch(self, label: Label) {
        self.attempt(|emitter| emitter.branch(label));
    }

    /// Continues at `labels[index]`, or at `default` if there is no such entry. The index is a `.u32`.
    #[track_caller]
    pub fn switch(self, index: impl Into<Value>, labels: &[Label], default: Label) {
        let index = index.into();
        self.attempt(|emitter| emitter.switch(index, labels, default));
    }

    /// Guards one action by a predicate `p` or its opposite `!p`.
    pub fn when(self, condition: impl Into<Condition>) -> Guarded<'m> {
        Guarded { function: self, condition: condition.into() }
    }

    /// Runs what `body` emits where the condition holds. [`If::otherwise`] adds a second arm.
    #[track_caller]
    pub fn if_then<T>(self, condition: impl Into<Condition>, body: impl FnOnce() -> T) -> If<'m, T> {
        let skip = self.label();
        self.when(!condition.into()).branch(skip);
        let value = body();
        self.place(skip);
        If { value, function: self, skip }
    }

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
    #[track_caller]
    pub fn while_loop<C: Into<Condition>, T>(self, condition: impl FnOnce() -> C, body: impl FnOnce() -> T) -> T {
        let (start, exit) = (self.label(), self.label());
        self.place(start);
        self.when(!condition().into()).branch(exit);
        let value = body();
        self.branch(start);
        self.place(exit);
        value
    }

    /// Runs what `body` emits once, and again for as long as the condition that it returns holds.
    #[track_caller]
    pub fn do_while<C: Into<Condition>>(self, body: impl FnOnce() -> C) {
        let start = self.label();
        self.place(start);
        self.when(body()).branch(start);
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
    pub fn label(&mut self) -> Label {
        let name = self.fresh_name(LABELS);
        let name = self.report(name).unwrap_or(ShortName::INVALID);
        self.draft.labels.push(LabelState { name, made: self.caller, used: None, placed: None });
        Label { name, index: self.draft.labels.len() - 1, owner: self.draft.id }
    }

    fn place(&mut self, label: Label) -> Result<()> {
        self.expect_own(label.name, label.owner)?;
        if let Some(first) = self.draft.labels[label.index].placed.replace(self.caller) {
            let fault = Fault::new(codes::DUPLICATE, format!("the label `{:?}` is placed twice", label.name));
            return Err(fault.related(Origin::Rust(first), "it was placed here before"));
        }
        self.statement(StatementKind::Label(label.name.name()));
        Ok(())
    }

    fn target(&mut self, label: Label) -> Result<Name> {
        self.expect_own(label.name, label.owner)?;
        self.draft.labels[label.index].used.get_or_insert(self.caller);
        Ok(label.name.name())
    }

    fn branch(&mut self, label: Label) -> Result<()> {
        self.target(label).map(|name| self.push(Bra::new(name)))
    }

    /// Guards the last instruction of an action. Any before it only prepare its operands in fresh registers.
    fn guarded(&mut self, condition: Condition, action: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let condition = self.condition(condition)?;
        action(self)?;
        if let Some(StatementKind::Instruction { guard, .. }) = self.draft.body.last_mut().map(|last| &mut last.kind) {
            *guard = Some(Box::new(condition.plain()));
        }
        Ok(())
    }

    fn branch_if(&mut self, relation: Relation, a: Value, b: Value, label: Label) -> Result<()> {
        let condition = self.compare(relation, &[a, b])?;
        self.guarded(condition.into(), |emitter| emitter.branch(label))
    }

    fn switch(&mut self, index: Value, labels: &[Label], default: Label) -> Result<()> {
        let index = self.register(Type::U32, index)?;
        if labels.is_empty() {
            return self.branch(default);
        }
        self.branch_if(Relation::Ge, index.into(), labels.len().into(), default)?;
        let targets = labels.iter().map(|&label| Ok(BranchTarget { name: self.target(label)?, range: None }));
        let (targets, list) = (targets.collect::<Result<_>>()?, self.fresh_name(LABELS)?);
        self.statement(BranchTargets { label: list.name(), targets });
        self.push(BrxIdx::new(index.plain(), list.name()));
        Ok(())
    }

    fn start_range(&mut self, values: [Value; 3]) -> Result<Range> {
        let ty = Value::common_type(&values);
        if !matches!(Kind::of(ty), Kind::Signed | Kind::Unsigned) {
            return Err(Fault::unsupported("for_range", ty));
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
