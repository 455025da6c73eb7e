//! What stands in a function's body.

use super::node::node_from;
use crate::{
    Alias, Comment, Declaration, Function, Instruction, Invalid, Loc, Name, Node, Operand, Pragma, Signature,
    SourcePosition, Target, Trivia,
};

/// Something in a function's body.
pub type Statement = Node<StatementKind>;

/// What a [`Statement`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(remote = "Self"))]
pub enum StatementKind {
    /// An instruction.
    Instruction {
        /// The predicate that it depends on. Few instructions have one, hence the box.
        guard: Option<Box<Guard>>,
        /// The instruction.
        instruction: Instruction,
    },
    /// An instruction that the spec lacks. The parser keeps these only on request.
    UnknownInstruction(Box<UnknownInstruction>),
    /// `name:`.
    Label(Name),
    /// Variables.
    Declaration(Declaration),
    /// `{ ... }`, which is a scope.
    Block(Vec<Statement>),
    /// `.loc`.
    Loc(Loc),
    /// `.loc_intermediate`.
    LocIntermediate(SourcePosition),
    /// `.pragma`.
    Pragma(Pragma),
    /// `label: .callprototype`.
    CallPrototype(Box<CallPrototype>),
    /// `label: .calltargets`.
    CallTargets(CallTargets),
    /// `label: .branchtargets`.
    BranchTargets(BranchTargets),
    /// The prototype of a function.
    Function(Box<Function>),
    /// `.alias`.
    Alias(Alias),
    /// `.target`.
    Target(Target),
    /// A comment or line marker.
    Trivia(Trivia),
    /// Text that failed to parse.
    Invalid(Invalid),
}

node_from!(StatementKind: Declaration(Declaration), Loc(Loc), Pragma(Pragma), CallPrototype(CallPrototype),
    CallTargets(CallTargets), BranchTargets(BranchTargets), Trivia(Trivia), Trivia(Comment));

impl<T: Into<Instruction>> From<T> for StatementKind {
    #[inline]
    fn from(instruction: T) -> Self {
        Self::Instruction { guard: None, instruction: instruction.into() }
    }
}

impl<T: Into<Instruction>> From<T> for Statement {
    #[inline]
    fn from(instruction: T) -> Self {
        Self::new(instruction)
    }
}

impl Statement {
    /// `@p instruction`.
    pub fn guarded(guard: Guard, instruction: impl Into<Instruction>) -> Self {
        Self::new(StatementKind::Instruction { guard: Some(Box::new(guard)), instruction: instruction.into() })
    }

    /// `name:`.
    pub fn label(name: impl Into<Name>) -> Self {
        Self::new(StatementKind::Label(name.into()))
    }

    /// `{ statements }`.
    pub fn block(statements: impl IntoIterator<Item = Statement>) -> Self {
        Self::new(StatementKind::Block(statements.into_iter().collect()))
    }

    /// Whether it is an instruction, known to the spec or not.
    #[inline]
    pub fn is_instruction(&self) -> bool {
        matches!(self.kind, StatementKind::Instruction { .. } | StatementKind::UnknownInstruction(_))
    }

    /// The instruction, if it is one that the spec knows.
    #[inline]
    pub fn instruction(&self) -> Option<&Instruction> {
        if let StatementKind::Instruction { instruction, .. } = &self.kind { Some(instruction) } else { None }
    }

    /// The instruction, for editing.
    #[inline]
    pub fn instruction_mut(&mut self) -> Option<&mut Instruction> {
        if let StatementKind::Instruction { instruction, .. } = &mut self.kind { Some(instruction) } else { None }
    }

    /// The guard, if it is a guarded instruction.
    #[inline]
    pub fn guard(&self) -> Option<&Guard> {
        match &self.kind {
            StatementKind::Instruction { guard, .. } => guard.as_deref(),
            StatementKind::UnknownInstruction(unknown) => unknown.guard.as_ref(),
            _ => None,
        }
    }
}

/// `@p` or `@!p`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Guard {
    /// The predicate register.
    pub predicate: Name,
    /// Whether the instruction runs where the predicate is false.
    pub negated: bool,
}

impl Guard {
    /// `@predicate`.
    pub fn when(predicate: impl Into<Name>) -> Self {
        Self { predicate: predicate.into(), negated: false }
    }

    /// `@!predicate`.
    pub fn unless(predicate: impl Into<Name>) -> Self {
        Self { predicate: predicate.into(), negated: true }
    }
}

/// An instruction whose opcode, modifiers or number of operands the spec lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct UnknownInstruction {
    /// The guard.
    pub guard: Option<Guard>,
    /// The first word.
    pub opcode: Name,
    /// The other words, in order and with their dots.
    pub modifiers: Vec<String>,
    /// The operands.
    pub operands: Vec<Operand>,
}

/// `label: .callprototype (results) _ (parameters);`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CallPrototype {
    /// The name by which an indirect call refers to it.
    pub label: Name,
    /// The results, parameters and directives.
    pub signature: Signature,
}

/// `label: .calltargets f, g;`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CallTargets {
    /// The name by which an indirect call refers to it.
    pub label: Name,
    /// The functions that the call may reach.
    pub functions: Vec<Name>,
}

/// `label: .branchtargets a, b<4>;`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BranchTargets {
    /// The name by which `brx.idx` refers to it.
    pub label: Name,
    /// The labels that the branch may reach.
    pub targets: Vec<BranchTarget>,
}

/// A label, or a numbered range of labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BranchTarget {
    /// The label, or the prefix of the range.
    pub name: Name,
    /// The `n` of `name<n>`.
    pub range: Option<u32>,
}

impl BranchTarget {
    /// The labels that it stands for.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        let members = (0..self.range.unwrap_or(0)).map(|member| self.name.with_number(member));
        members.chain(self.range.is_none().then(|| self.name.clone()))
    }
}
