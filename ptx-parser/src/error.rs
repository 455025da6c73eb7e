//! Syntax errors.

use ptx_ast::lexer::TokenKind;
use ptx_ast::tables::quoted;
use ptx_ast::{Diagnostic, Origin, Position, Report, SourceId};

use crate::cursor::Parser;

/// The diagnostic codes of the parser, besides those of [`Mismatch`](ptx_ast::tables::Mismatch).
pub mod codes {
    pub use ptx_ast::codes::{LIMIT, SYNTAX, UNSUPPORTED};
}

/// Why a text does not parse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {}{}", diagnostic.message, one_line_help(diagnostic))]
#[non_exhaustive]
pub struct ParseError {
    /// The physical line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The cause.
    pub diagnostic: Box<Diagnostic>,
}

fn one_line_help(diagnostic: &Diagnostic) -> String {
    let words = diagnostic.help.iter().flat_map(|help| help.split_whitespace());
    words.enumerate().flat_map(|(index, word)| [if index == 0 { "; " } else { " " }, word]).collect()
}

impl ParseError {
    pub(crate) fn new(diagnostic: Box<Diagnostic>, text: &str, source: SourceId) -> Self {
        let position = Report::new("", text, Some(source)).position(&diagnostic);
        let Position { line, column } = position.unwrap_or(Position { line: 1, column: 1 });
        Self { line, column, diagnostic }
    }

    /// The error with an excerpt of `text`, which must be the text that was parsed, under the file name `name`.
    pub fn render(&self, name: &str, text: &str) -> String {
        Report::new(name, text, self.diagnostic.origin.span().map(|span| span.source)).render(&self.diagnostic)
    }
}

pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

impl Parser<'_> {
    /// The token at the cursor, or its first character if it is none.
    pub(crate) fn here(&self) -> Origin {
        let (kind, text) = self.peek();
        let length = if kind.is_some() { text.len() } else { self.rest().chars().next().map_or(0, char::len_utf8) };
        if self.at_end() { self.span(self.token_end, self.token_end) } else { self.span(self.at, self.at + length) }
    }

    /// A syntax error at the cursor.
    #[cold]
    pub(crate) fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(codes::SYNTAX, self.here(), message))
    }

    /// A syntax error in the tokens from `start` up to the cursor.
    #[cold]
    pub(crate) fn error_since(&self, start: usize, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(codes::SYNTAX, self.since(start), message))
    }

    /// The cursor is not at `what`. Where the text there is wrong in any place, the message says that instead.
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Box<Diagnostic> {
        let (kind, text) = self.peek();
        let rest = self.rest();
        match (kind, rest.chars().next()) {
            (_, None) => self.error(format!("expected {what}, but the text ends")),
            _ if self.is_at_dwarf_line() => self.error(format!("expected {what}, found `@@DWARF`")),
            _ if matches!(text, ".struct" | ".union") => {
                let message = format!("`{text}` belongs to early PTX and is not supported: no current ptxas takes it");
                Box::new(Diagnostic::error(codes::UNSUPPORTED, self.here(), message))
            }
            (Some(TokenKind::LineMarker), _) => {
                self.error("PTX has no preprocessor: a `#` line must be `#line N \"file\"` or `# N \"file\" flags`")
            }
            (None, _) if rest.starts_with("/*") => self.error("this comment has no `*/`"),
            (None, Some('"')) => self.error("this string has no closing quote; note that `\\` escapes nothing"),
            (None, _) if rest.starts_with(".source_begin") => self.error("no line with only `.source_end` follows"),
            (None, Some(c)) if !c.is_ascii_graphic() => {
                self.error(format!("the character U+{:04X} may stand only in a comment", u32::from(c)))
            }
            (None, Some(c)) => self.error(format!("expected {what}, found `{c}`")),
            _ => self.error(format!("expected {what}, found {}", quoted(text))),
        }
    }

    /// Like [`Parser::expected`], and suggests the nearest of `directives`.
    #[cold]
    pub(crate) fn expected_directive(&self, what: &str, directives: &[&str]) -> Box<Diagnostic> {
        let mut error = self.expected(what);
        error.help = ptx_ast::tables::nearest(self.peek().1, directives.iter().copied())
            .filter(|_| self.byte == b'.' && !directives.contains(&self.peek().1))
            .map(|directive| format!("did you mean `{directive}`?"));
        error
    }
}
