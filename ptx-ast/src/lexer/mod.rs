//! The tokens of PTX, shared by the parser and the unparser.

#[doc(hidden)]
pub mod scan;

use std::ops::Range;

use logos::{Lexer, Logos};

/// What a token is. White space is the only text that has no token.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[logos(skip r"[ \t\r\n\x0c\x1a]+")]
pub enum TokenKind {
    /// A name or an opcode's first word: `%r1`, `add`, `$L__BB0_1`.
    #[regex(r"[a-zA-Z][a-zA-Z0-9_$]*|[_$%][a-zA-Z0-9_$]+")]
    Identifier,
    /// A directive, modifier, selector or section name: `.reg`, `.shared::cta`, `.16x64b`, `.sp::2:4`, `.const[2]`.
    #[regex(r"\.([a-zA-Z_]|[0-9]+[a-df-zA-DF-Z])[a-zA-Z0-9_$]*(::[a-zA-Z0-9_]+(:[0-9]+)?)*")]
    #[regex(r"\.const\[[0-9]+\]")]
    DotWord,
    /// An integer in any base, without a sign.
    #[regex(r"([0-9]+|0[xX][0-9a-fA-F]+|0[bB][01]+)U?")]
    Integer,
    /// A float in hexadecimal or decimal, without a sign.
    #[regex(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")]
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    Float,
    /// A string, with its quotes. There are no escapes.
    #[token("\"", |lexer| bump_past(lexer, "\""))]
    String,
    /// A `//` comment without its line end, or a `/* */` comment.
    #[token("//", bump_line)]
    #[token("/*", |lexer| bump_past(lexer, "*/"))]
    Comment,
    /// A line that starts with `#`, without its line end.
    #[token("#", bump_line)]
    LineMarker,
    /// Everything from `.source_begin` to `.source_end`.
    #[token(".source_begin", bump_source)]
    SourceText,
    /// An operator, a bracket, a separator or `_`.
    #[regex(r"[,;:\[\]{}()<>+\-=@!|*/&~^?%_]|<<|>>|<=|>=|==|!=|&&|\|\|")]
    Punctuation,
}

fn bump_past(lexer: &mut Lexer<'_, TokenKind>, end: &str) -> bool {
    let rest = lexer.remainder().as_bytes();
    let found = memchr::memchr_iter(end.as_bytes()[0], rest).find(|&at| rest[at..].starts_with(end.as_bytes()));
    lexer.bump(found.map_or(lexer.remainder().len(), |start| start + end.len()));
    found.is_some()
}

fn bump_line(lexer: &mut Lexer<'_, TokenKind>) {
    lexer.bump(scan::line_length(lexer.remainder(), 0));
}

/// The text ends at the first line that holds nothing but `.source_end`.
fn bump_source(lexer: &mut Lexer<'_, TokenKind>) -> bool {
    for line in lexer.remainder().split_inclusive('\n') {
        if line.trim_ascii() == ".source_end" {
            lexer.bump(line.trim_ascii_end().len());
            return true;
        }
        lexer.bump(line.len());
    }
    false
}

/// A token with its text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// How it is spelled.
    pub text: String,
}

/// Splits text into tokens, comments included. An error is the byte range of text that is no token.
pub fn tokenize(text: &str) -> impl Iterator<Item = Result<Token, Range<usize>>> {
    TokenKind::lexer(text).spanned().map(|(kind, span)| match kind {
        Ok(kind) => Ok(Token { kind, text: text[span].into() }),
        Err(()) => Err(span),
    })
}

/// The kind and place of each token, comments included. Text that is no token is skipped.
pub fn spanned_tokens(text: &str) -> impl Iterator<Item = (TokenKind, Range<usize>)> {
    TokenKind::lexer(text).spanned().filter_map(|(kind, span)| Some((kind.ok()?, span)))
}

/// The kind and the length of the token at the start of `text`, which must not be white space.
///
/// The kind is `None` for text that is no token, and at the end, where the length is 0.
#[inline]
pub fn first_token(text: &str) -> (Option<TokenKind>, usize) {
    let mut lexer = TokenKind::lexer(text);
    (lexer.next().and_then(Result::ok), lexer.span().end)
}
