//! The sinks for text and for tokens.

use ptx_ast::layout::{Sink, Writer};
use ptx_ast::lexer::{Token, TokenKind};
use ptx_ast::{Instruction, Name};

use crate::generated;

/// Collects text.
pub(crate) struct Text(Vec<u8>);

impl Text {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub(crate) fn finish(self) -> String {
        String::from_utf8(self.0).expect("every token is UTF-8")
    }
}

impl Sink for Text {
    #[inline]
    fn instruction(out: &mut Writer<Self>, instruction: &Instruction) {
        generated::unparse(instruction, out);
    }

    #[inline(always)]
    fn token(&mut self, _: TokenKind, text: &[u8]) {
        self.0.extend_from_slice(text);
    }

    #[inline(always)]
    fn append(&mut self, text: &[u8]) {
        self.0.extend_from_slice(text);
    }

    #[inline(always)]
    fn space(&mut self, text: &[u8]) {
        self.0.extend_from_slice(text);
    }

    /// Copying a fixed size and cutting it is much faster than copying an unknown size.
    #[inline(always)]
    fn padded<const N: usize>(&mut self, _: TokenKind, padded: &[u8; N], length: usize) {
        let end = self.0.len() + length;
        self.0.extend_from_slice(padded);
        self.0.truncate(end);
    }

    #[inline(always)]
    fn words(&mut self, text: &[u8]) {
        self.0.extend_from_slice(text);
    }

    #[inline(always)]
    fn name(&mut self, name: &Name) {
        match name.padded() {
            Some((padded, length)) => self.padded(TokenKind::Identifier, padded, length),
            None => self.words(name.as_bytes()),
        }
    }
}

/// Collects tokens.
pub(crate) struct Tokens(pub Vec<Token>);

impl Sink for Tokens {
    #[inline]
    fn instruction(out: &mut Writer<Self>, instruction: &Instruction) {
        generated::unparse(instruction, out);
    }

    fn token(&mut self, kind: TokenKind, text: &[u8]) {
        self.0.push(Token { kind, text: String::from_utf8_lossy(text).into_owned() });
    }

    fn append(&mut self, text: &[u8]) {
        if let Some(token) = self.0.last_mut() {
            token.text += &String::from_utf8_lossy(text);
        }
    }

    fn space(&mut self, _: &[u8]) {}
}
