//! Labels, branches and conditionals.

use ptx_ast::instructions::{Bra, BrxIdx};
use ptx_ast::names::split_member;
use ptx_ast::{BranchTarget, BranchTargets, Diagnostic, Name, Operand, Origin, Statement, StatementKind, Type};
use ptx_check::codes;

use super::draft::LABELS;
use super::{Emitter, FunctionBuilder};
use crate::error::{Caller, Fault, Result};
use crate::mark::Mark;
use crate::names::ShortName;
use crate::{Condition, Relation, Value};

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

impl<T, E> If<'_, std::result::Result<T, E>> {
    /// [`If::otherwise`] for arms that can fail.
    ///
    /// # Errors
    /// The first arm's, and then `body` is not called; or else the second's.
    #[track_caller]
    pub fn try_otherwise<U>(self, body: impl FnOnce() -> std::result::Result<U, E>) -> std::result::Result<(T, U), E> {
        let Self { value, function, skip } = self;
        let (first, second) = If { value: value?, function, skip }.otherwise(body);
        Ok((first, second?))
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

    /// Runs what `body` emits where the condition holds. [`If::otherwise`] adds a second arm.
    #[track_caller]
    pub fn if_then<T>(self, condition: impl Into<Condition>, body: impl FnOnce() -> T) -> If<'m, T> {
        let skip = self.label();
        self.when(!condition.into()).branch(skip);
        let value = body();
        self.place(skip);
        If { value, function: self, skip }
    }
}

impl Emitter<'_> {
    pub fn label(&mut self) -> Label {
        let name = self.fresh_name(LABELS);
        let name = self.report(name).unwrap_or(ShortName::INVALID);
        self.draft.labels.push(LabelState { name, made: self.caller, used: None, placed: None });
        Label { name, index: self.draft.labels.len() - 1, owner: self.draft.id }
    }

    pub fn place(&mut self, label: Label) -> Result<()> {
        self.expect_own(label.name, label.owner)?;
        if let Some(first) = self.draft.labels[label.index].placed.replace(self.caller) {
            let fault = Fault::new(codes::DUPLICATE, format!("the label `{:?}` is placed twice", label.name));
            return Err(fault.related(Origin::Rust(first), "it was placed here before"));
        }
        self.statement(StatementKind::Label(label.name.name()));
        Ok(())
    }

    /// The label of the builder's that has this name.
    pub fn label_named(&self, name: &Name) -> Option<Label> {
        let Mark::Local(owner) = Mark::of(name)? else { return None };
        let number = |name: &Name| split_member(name).map(|(_, member)| member);
        let index = self.draft.labels.partition_point(|label| number(&label.name.name()) < number(name));
        Some(Label { name: ShortName::new(name).ok()?, index, owner })
    }

    fn target(&mut self, label: Label) -> Result<Name> {
        self.expect_own(label.name, label.owner)?;
        self.draft.labels[label.index].used.get_or_insert(self.caller);
        Ok(label.name.name())
    }

    pub fn branch(&mut self, label: Label) -> Result<()> {
        self.target(label).map(|name| self.push(Bra::new(name)))
    }

    pub fn branch_if(&mut self, relation: Relation, a: Value, b: Value, label: Label) -> Result<()> {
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
}
