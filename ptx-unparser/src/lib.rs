//! Turns the tree of `ptx-ast` into tokens or text.
//!
//! The layout of `ptx-ast` writes tokens and the white space between them to a sink. Text is one sink here, and a list
//! of tokens another; both write instructions with generated code. The layout is nvcc's: a statement to a line, with all
//! comments and single blank lines kept. A node's `Display` gives the same text, more slowly.

mod sink;

use ptx_ast::layout::{Layout, Sink, Writer};
use ptx_ast::lexer::Token;
use ptx_ast::{
    Address, Declaration, Expr, Function, Guard, Initializer, Instruction, Item, ItemKind, Module, Name, Node, Operand,
    Parameter, SectionEntry, StatementKind,
};

use crate::sink::{Text, Tokens};

mod generated {
    use ptx_ast::layout::{Sink, Writer};
    use ptx_ast::{Instruction, instructions};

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

/// The text of a function up to and including its `{`.
pub fn function_head(function: &Function) -> String {
    Printer::default().text(Part::FunctionHead(function))
}

/// The text of a section with this name, up to and including its `{`.
pub fn section_head(name: &Name) -> String {
    Printer::default().text(Part::SectionHead(name))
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

    /// Inline, so that only a program that wants tokens compiles the layout for them.
    #[inline]
    fn tokens(self, part: Part<'_>) -> Vec<Token> {
        self.write(part, Tokens(Vec::new())).0
    }

    fn write<S: Sink>(self, part: Part<'_>, sink: S) -> S {
        let mut out = Writer::new(sink, self.strip_comments);
        part.write(&mut out);
        out.sink
    }
}

/// A part of a tree that can be printed.
pub trait Unparse {
    /// Which part it is. This keeps the printer out of users' generic code.
    #[doc(hidden)]
    fn part(&self) -> Part<'_>;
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

macro_rules! parts {
    ($($ty:ident),*) => {
        #[doc(hidden)]
        #[derive(Clone, Copy)]
        pub enum Part<'a> {
            $($ty(&'a $ty),)*
            FunctionHead(&'a Function),
            SectionHead(&'a Name),
        }

        impl Part<'_> {
            fn write(self, out: &mut Writer<impl Sink>) {
                match self {
                    $(Self::$ty(node) => node.write(out),)*
                    Self::FunctionHead(function) => out.function_head(function),
                    Self::SectionHead(name) => out.section_head(name),
                }
            }
        }

        $(impl Unparse for $ty {
            fn part(&self) -> Part<'_> {
                Part::$ty(self)
            }
        })*
    };
}

parts! {
    Module, ItemKind, Function, Parameter, Declaration, Initializer, SectionEntry, StatementKind, Guard, Instruction,
    Operand, Address, Expr
}

impl<Kind: Unparse> Unparse for Node<Kind> {
    fn part(&self) -> Part<'_> {
        self.kind.part()
    }
}
