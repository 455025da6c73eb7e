//! Function bodies.

use ptx_ast::lexer::{TokenKind, first_token};
use ptx_ast::{Guard, Name, Statement, StatementKind, UnknownInstruction};

use crate::generated;
use crate::sink::Sink;
use crate::writer::Writer;

impl<S: Sink> Writer<S> {
    pub(crate) fn block(&mut self, statements: &[Statement]) {
        self.open_braces();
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
    pub(crate) fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Instruction { guard, instruction } => {
                self.guard(guard.as_deref());
                generated::unparse(instruction, self);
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

    pub(crate) fn label(&mut self, name: &Name) {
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
    fn guard(&mut self, guard: Option<&Guard>) {
        if let Some(guard) = guard {
            self.punct("@");
            if guard.negated {
                self.punct("!");
            }
            self.name(&guard.predicate);
            self.space(" ");
        }
    }

    fn unknown_instruction(&mut self, unknown: &UnknownInstruction) {
        self.guard(unknown.guard.as_ref());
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
