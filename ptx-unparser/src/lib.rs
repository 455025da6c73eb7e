//! Turns the tree of `ptx-ast` into tokens or text.
//!
//! One walk writes tokens and the white space between them to a sink. Text is one sink, and a list of tokens another.
//! The layout is nvcc's: a statement to a line, with all comments and single blank lines kept.

mod debug;
mod declaration;
mod expr;
mod function;
mod sink;
mod statement;
mod writer;

use ptx_ast::lexer::Token;
use ptx_ast::{Expr, Function, Instruction, Item, ItemKind, Module, Node, Operand, Parameter, StatementKind};

use crate::sink::{Sink, Text};
use crate::writer::Writer;

mod generated {
    use ptx_ast::{Instruction, instructions};

    use crate::sink::Sink;
    use crate::writer::Writer;

    include!(concat!(env!("OUT_DIR"), "/unparsers.rs"));
}

/// The text of a module.
pub fn print(module: &Module) -> String {
    Printer::default().print(module)
}

/// The text of any part of a tree. Only that of a module ends with a line feed, and only statements have their `;`.
pub fn to_text(node: &impl Unparse) -> String {
    Printer::default().to_text(node)
}

/// The tokens of any part of a tree: those that the lexer finds in its text.
pub fn to_tokens(node: &impl Unparse) -> Vec<Token> {
    Printer::default().to_tokens(node)
}

/// Settings for printing. Its methods are like the functions of the same names.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Printer {
    /// Leaves comments out. Line markers stay.
    pub strip_comments: bool,
}

impl Printer {
    /// Leaves comments out.
    #[must_use]
    pub fn without_comments(mut self) -> Self {
        self.strip_comments = true;
        self
    }

    /// See [`print()`].
    pub fn print(self, module: &Module) -> String {
        self.to_text(module)
    }

    /// See [`to_text`].
    pub fn to_text(self, node: &impl Unparse) -> String {
        self.text(node.part())
    }

    /// See [`to_tokens`].
    pub fn to_tokens(self, node: &impl Unparse) -> Vec<Token> {
        self.tokens(node.part())
    }

    fn text(self, part: Part<'_>) -> String {
        self.write(part, Text::with_capacity(part.guess_length())).finish()
    }

    fn tokens(self, part: Part<'_>) -> Vec<Token> {
        self.write(part, Vec::new())
    }

    fn write<S: Sink>(self, part: Part<'_>, sink: S) -> S {
        let mut out = Writer::new(sink, self.strip_comments);
        match part {
            Part::Module(module) => out.module(module),
            Part::Item(kind) => out.item(kind),
            Part::Function(function) => out.function(function),
            Part::Parameter(parameter) => out.parameter(parameter),
            Part::Statement(kind) => out.statement(kind),
            Part::Instruction(instruction) => generated::unparse(instruction, &mut out),
            Part::Operand(operand) => out.operand(operand),
            Part::Expr(expr) => out.expr(expr),
        }
        out.sink
    }
}

/// A part of a tree that can be printed.
pub trait Unparse {
    /// Which part it is. This keeps the printer out of users' generic code.
    #[doc(hidden)]
    fn part(&self) -> Part<'_>;
}

#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Module(&'a Module),
    Item(&'a ItemKind),
    Function(&'a Function),
    Parameter(&'a Parameter),
    Statement(&'a StatementKind),
    Instruction(&'a Instruction),
    Operand(&'a Operand),
    Expr(&'a Expr),
}

impl Part<'_> {
    /// Enough room for most text, so that it is not moved while it grows.
    fn guess_length(self) -> usize {
        const LINE: usize = 48;
        let Part::Module(module) = self else { return LINE };
        let parsed = |item: &Item| item.origin().span().map(|span| span.range().len() * 9 / 8);
        let built = |item: &Item| match &item.kind {
            ItemKind::Function(function) => function.body.as_ref().map_or(0, Vec::len) * LINE,
            _ => 0,
        };
        module.items.iter().map(|item| LINE + parsed(item).unwrap_or_else(|| built(item))).sum()
    }
}

macro_rules! unparse {
    ($($variant:ident($ty:ty)),*) => {$(
        impl Unparse for $ty {
            fn part(&self) -> Part<'_> {
                Part::$variant(self)
            }
        }
    )*};
}

unparse!(
    Module(Module),
    Item(ItemKind),
    Function(Function),
    Parameter(Parameter),
    Statement(StatementKind),
    Instruction(Instruction),
    Operand(Operand),
    Expr(Expr)
);

impl<Kind: Unparse> Unparse for Node<Kind> {
    fn part(&self) -> Part<'_> {
        self.kind.part()
    }
}
