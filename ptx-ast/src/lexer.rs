//! The tokens of PTX, shared by the parser and the unparser.

use std::ops::Range;

use logos::{Lexer, Logos};

/// What a token is. White space is the only text that has no token.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[logos(skip r"[ \t\r\n\x0c\x1a]+")]
pub enum TokenKind {
    /// A name or an opcode's first word: `%r1`, `add`, `$L__BB0_1`.
    #[regex(r"[a-zA-Z]|[_$%][a-zA-Z0-9_$]", |lexer| lexer.bump(name_bytes(lexer.remainder().as_bytes())))]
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

/// How many bytes at the start can continue a name: letters, digits, `_` and `$`.
///
/// Names are most of all PTX, and mangled ones are long, so this tests sixteen bytes at a time.
#[inline(always)]
pub fn name_bytes(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let Some((chunk, after)) = rest.split_first_chunk::<16>() {
        // Without branches, this compiles to vector instructions.
        let (mut others, mut index) = ([0; 16], 0);
        while index < others.len() {
            others[index] = if continues_name(chunk[index]) { 0 } else { 0xff };
            index += 1;
        }
        let others = u128::from_le_bytes(others);
        if others != 0 {
            return bytes.len() - rest.len() + others.trailing_zeros() as usize / 8;
        }
        rest = after;
    }
    bytes.len() - rest.len() + last_name_bytes(rest)
}

#[cold]
fn last_name_bytes(fewer_than_sixteen: &[u8]) -> usize {
    fewer_than_sixteen.iter().take_while(|&&byte| continues_name(byte)).count()
}

#[inline(always)]
fn continues_name(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_') | (byte == b'$')
}

fn bump_past(lexer: &mut Lexer<'_, TokenKind>, end: &str) -> bool {
    let found = lexer.remainder().find(end);
    lexer.bump(found.map_or(lexer.remainder().len(), |start| start + end.len()));
    found.is_some()
}

/// The length of the first line, without its line end.
#[inline]
pub fn line_length(bytes: &[u8]) -> usize {
    let mut line = &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())];
    while let [rest @ .., b'\r'] = line {
        line = rest;
    }
    line.len()
}

fn bump_line(lexer: &mut Lexer<'_, TokenKind>) {
    lexer.bump(line_length(lexer.remainder().as_bytes()));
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
