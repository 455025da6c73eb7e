//! Parses PTX text into the tree of `ptx-ast`.
//!
//! The parser takes whatever some ptxas takes. It refuses bad tokens and grammar, unknown opcodes, modifiers that no
//! form combines, and wrong numbers of operands. Names, types, versions and the order of directives are left to
//! `ptx-check`. A leading byte order mark and a trailing NUL are skipped.

mod cursor;
mod debug;
mod declaration;
mod error;
mod expr;
mod function;
mod instruction;
mod item;
mod keywords;
mod mistakes;
mod operand;
mod parts;
mod recovery;
mod section;
mod statement;
mod workspace;

pub use error::{ParseError, codes};
pub use parts::Parts;
use ptx_ast::glue;
use ptx_ast::tables::Presence;
use ptx_ast::{Diagnostic, Expr, Instruction, Item, Mnemonic, Module, Operand, SourceId, Statement};

use crate::cursor::Parser;

mod generated {
    use ptx_ast::glue::Parts;
    use ptx_ast::{Instruction, instructions};

    include!(concat!(env!("OUT_DIR"), "/parsers.rs"));
}

/// The longest text that is parsed, in bytes: 2 GiB.
pub const MAX_INPUT: usize = 1 << 31;

// The entry points are inline because each drops a tree. The code for that is large, and their callers have it anyway.

/// Parses a module.
///
/// # Errors
/// The first fault.
#[inline]
pub fn parse(text: &str) -> Result<Module, ParseError> {
    Options::default().parse(text)
}

/// Parses a module, and goes on at the next statement after each fault.
#[inline]
pub fn parse_recovering(text: &str) -> Parsed {
    Options::default().parse_recovering(text)
}

/// Parses a module one item at a time, so that only the current item is in memory. It ends after the first error.
#[inline]
pub fn items(text: &str) -> Items<'_> {
    Options::default().items(text)
}

/// Parses the statements of a function's body, without braces around them.
///
/// # Errors
/// The first fault.
#[inline]
pub fn parse_statements(text: &str) -> Result<Vec<Statement>, ParseError> {
    Options::default().parse_statements(text)
}

/// Parses one statement, such as `@p bra done;`. Comments are dropped.
///
/// # Errors
/// If the text is anything else.
#[inline]
pub fn parse_statement(text: &str) -> Result<Statement, ParseError> {
    Options::default().parse_statement(text)
}

/// Parses one instruction without a guard. The `;` is optional.
///
/// # Errors
/// If the text is anything else.
#[inline]
pub fn parse_instruction(text: &str) -> Result<Instruction, ParseError> {
    Options::default().whole(text, Parser::lone_instruction)
}

/// Parses one operand.
///
/// # Errors
/// If the text is anything else.
#[inline]
pub fn parse_operand(text: &str) -> Result<Operand, ParseError> {
    Options::default().whole(text, |parser| parser.operand(operand::Parentheses::Either))
}

/// Parses one constant expression.
///
/// # Errors
/// If the text is anything else.
#[inline]
pub fn parse_expr(text: &str) -> Result<Expr, ParseError> {
    Options::default().whole(text, Parser::expr)
}

/// The struct for a mnemonic, with `operands` in the fields of `presence`. Some form must have both.
#[doc(hidden)]
#[inline]
pub fn assemble(mnemonic: &Mnemonic, presence: Presence, operands: impl IntoIterator<Item = Operand>) -> Instruction {
    let mut parts = glue::Parts { modifiers: mnemonic.modifiers, ..glue::Parts::default() };
    parts.operands.iter_mut().zip(operands).for_each(|(place, operand)| *place = operand);
    parts.arrange(presence);
    parts.assemble(generated::PARSERS[usize::from(mnemonic.info.index)])
}

/// A module with all the faults that were found in it.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The tree, with an [`Invalid`](ptx_ast::Invalid) node in place of each item or statement that failed.
    pub module: Module,
    /// The faults, in order. [`Report`](ptx_ast::Report) locates and renders them.
    pub errors: Vec<Diagnostic>,
}

/// Settings for the parser. Its methods are like the functions of the same names.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Keeps an instruction that matches no form as an [`UnknownInstruction`](ptx_ast::UnknownInstruction).
    pub unknown_instructions: bool,
}

impl Options {
    /// Keeps unknown instructions, for PTX that is newer than the spec.
    #[must_use]
    pub fn keep_unknown_instructions(mut self) -> Self {
        self.unknown_instructions = true;
        self
    }

    /// See [`parse`].
    ///
    /// # Errors
    /// The first fault.
    #[inline]
    pub fn parse(self, text: &str) -> Result<Module, ParseError> {
        self.whole(text, |parser| {
            let mut items = Vec::new();
            parser.module(&mut items)?;
            Ok(Module { items, source: Some(parser.source) })
        })
    }

    /// See [`parse_recovering`].
    #[inline]
    pub fn parse_recovering(self, text: &str) -> Parsed {
        let (source, mut items) = (SourceId::fresh(), Vec::new());
        let errors = Parser::new(text, source, self).map_or_else(
            |error| vec![*error],
            |mut parser| {
                parser.errors = Some(Vec::new());
                let fatal = parser.module(&mut items).err().map(|error| *error);
                parser.invalidate_dotted_uses(&mut items);
                parser.errors.take().into_iter().flatten().chain(fatal).collect()
            },
        );
        Parsed { module: Module { items, source: Some(source) }, errors }
    }

    /// See [`items`].
    #[inline]
    pub fn items(self, text: &str) -> Items<'_> {
        let source = SourceId::fresh();
        Items { text, source, parser: Some(Parser::new(text, source, self)), ready: Vec::new() }
    }

    /// Cuts a text between functions, into parts of `size` bytes or more.
    pub fn parts(self, text: &str, size: usize) -> Parts<'_> {
        Parts::new(text, size, self)
    }

    /// See [`parse_statements`].
    ///
    /// # Errors
    /// The first fault.
    #[inline]
    pub fn parse_statements(self, text: &str) -> Result<Vec<Statement>, ParseError> {
        let mut statements = Vec::new();
        self.whole(text, |parser| parser.statements(&mut statements))?;
        Ok(statements)
    }

    /// See [`parse_statement`].
    ///
    /// # Errors
    /// If the text is not one statement.
    #[inline]
    pub fn parse_statement(self, text: &str) -> Result<Statement, ParseError> {
        self.whole(text, |parser| {
            let mut statements = Vec::with_capacity(1);
            parser.pending.clear();
            let start = parser.at;
            parser.statement(&mut statements).map_err(|error| parser.with_cause(start, error))?;
            Ok(statements.swap_remove(0))
        })
    }

    fn whole<'a, T>(
        self,
        text: &'a str,
        parse: impl FnOnce(&mut Parser<'a>) -> error::Result<T>,
    ) -> Result<T, ParseError> {
        let source = SourceId::fresh();
        let read = || {
            let mut parser = Parser::new(text, source, self)?;
            let value = parse(&mut parser)?;
            if parser.at_end() { Ok(value) } else { Err(parser.expected("the end of the text")) }
        };
        read().map_err(|diagnostic| ParseError::new(diagnostic, text, source))
    }
}

/// The iterator of [`items`].
pub struct Items<'a> {
    text: &'a str,
    source: SourceId,
    /// `None` after an error.
    parser: Option<error::Result<Parser<'a>>>,
    /// What has been parsed and not yet given out, the last first.
    ready: Vec<Item>,
}

impl Items<'_> {
    /// The identity of the text in the items' spans.
    pub fn source(&self) -> SourceId {
        self.source
    }
}

impl Iterator for Items<'_> {
    type Item = Result<Item, ParseError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() {
            let result = match self.parser.as_mut()? {
                Ok(parser) => parser.comments_or_item(&mut self.ready),
                Err(error) => Err(error.clone()),
            };
            if let Err(error) = result {
                self.parser = None;
                return Some(Err(ParseError::new(error, self.text, self.source)));
            }
            self.ready.reverse();
        }
        self.ready.pop().map(Ok)
    }
}
