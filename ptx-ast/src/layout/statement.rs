//! Function bodies.

use super::{Sink, Writer};
use crate::lexer::{TokenKind, first_token};
use crate::{Guard, ISA, Instruction, Name, Statement, StatementKind, UnknownInstruction};

impl<S: Sink> Writer<S> {
    fn block(&mut self, statements: &[Statement]) {
        self.open_braces();
        self.rest_of_block(statements);
    }

    /// What follows the `{`.
    pub(super) fn rest_of_block(&mut self, statements: &[Statement]) {
        for statement in statements {
            let indent = match &statement.kind {
                StatementKind::Trivia(trivia) => {
                    self.placed_trivia(trivia, statement.spacing());
                    continue;
                }
                StatementKind::Label(_) => self.indent - 1,
                _ => self.indent,
            };
            self.start_line(statement.spacing(), indent);
            self.statement(&statement.kind);
        }
        self.close_braces();
    }

    #[inline]
    pub(super) fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Instruction { guard, instruction } => {
                self.guard_before(guard.as_deref());
                S::instruction(self, instruction);
                self.punct(";");
            }
            _ => self.other_statement(statement),
        }
    }

    fn other_statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Instruction { .. } => self.statement(statement),
            StatementKind::UnknownInstruction(unknown) => self.unknown_instruction(unknown),
            StatementKind::Label(name) => self.label(name),
            StatementKind::Declaration(declaration) => self.declaration(declaration),
            StatementKind::Block(statements) => self.block(statements),
            StatementKind::Loc(loc) => self.loc(loc),
            StatementKind::LocIntermediate(position) => {
                self.directive(".loc_intermediate");
                self.source_position(*position);
            }
            StatementKind::Pragma(pragma) => self.pragma(pragma),
            StatementKind::CallPrototype(prototype) => self.labelled(&prototype.label, ".callprototype", |this| {
                this.results(&prototype.signature);
                this.punct("_");
                this.signature_end(&prototype.signature, false);
            }),
            StatementKind::CallTargets(list) => {
                self.labelled(&list.label, ".calltargets", |this| this.separated(&list.functions, Self::name));
            }
            StatementKind::BranchTargets(list) => self.labelled(&list.label, ".branchtargets", |this| {
                this.separated(&list.targets, |this, target| {
                    this.name(&target.name);
                    this.range(target.range);
                });
            }),
            StatementKind::Function(function) => self.function(function),
            StatementKind::Alias(alias) => self.alias(alias),
            StatementKind::Target(target) => self.target(target),
            StatementKind::Trivia(trivia) => self.trivia(trivia),
            StatementKind::Invalid(_) => self.punct("?"),
        }
    }

    pub(super) fn label(&mut self, name: &Name) {
        self.name(name);
        self.punct(":");
    }

    fn labelled(&mut self, label: &Name, directive: &str, write: impl FnOnce(&mut Self)) {
        self.label(label);
        self.space(" ");
        self.directive(directive);
        write(self);
        self.punct(";");
    }

    #[inline]
    fn guard_before(&mut self, guard: Option<&Guard>) {
        if let Some(guard) = guard {
            self.guard(guard);
            self.space(" ");
        }
    }

    #[inline]
    pub(super) fn guard(&mut self, guard: &Guard) {
        self.punct("@");
        if guard.negated {
            self.punct("!");
        }
        self.name(&guard.predicate);
    }

    pub fn instruction_from_tables(&mut self, instruction: &Instruction) {
        let mnemonic = instruction.mnemonic();
        self.opcode(mnemonic.info.name);
        mnemonic.words().for_each(|word| self.dot_word(ISA.text(word)));
        self.operand_fields(&instruction.operand_fields());
    }

    fn unknown_instruction(&mut self, unknown: &UnknownInstruction) {
        self.guard_before(unknown.guard.as_ref());
        self.name(&unknown.opcode);
        for modifier in &unknown.modifiers {
            // A built tree can hold any text here.
            match modifier.starts_with('.') && first_token(modifier) == (Some(TokenKind::DotWord), modifier.len()) {
                true => self.dot_word(modifier),
                false => self.name(&format!(".{}", modifier.trim_start_matches('.')).into()),
            }
        }
        self.operand_fields(&unknown.operands.iter().map(Some).collect::<Vec<_>>());
        self.punct(";");
    }
}
