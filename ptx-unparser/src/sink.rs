//! Where tokens go.

use ptx_ast::Name;
use ptx_ast::lexer::{Token, TokenKind};

/// Takes tokens, and the white space that the layout puts between them. All bytes are UTF-8.
pub(crate) trait Sink {
    /// Starts a token.
    fn token(&mut self, kind: TokenKind, text: &[u8]);

    /// Adds to the last token.
    fn append(&mut self, text: &[u8]);

    fn space(&mut self, text: &[u8]);

    /// A token whose text is the first `length` bytes of `padded`.
    #[inline]
    fn padded<const N: usize>(&mut self, kind: TokenKind, padded: &[u8; N], length: usize) {
        self.token(kind, &padded[..length]);
    }

    /// A name or opcode. Each dot in it starts a token.
    fn words(&mut self, text: &[u8]) {
        let mut words = text.split(|&byte| byte == b'.');
        match words.next().unwrap_or_default() {
            b"" => {}
            b"_" => self.token(TokenKind::Punctuation, b"_"),
            first => self.token(TokenKind::Identifier, first),
        }
        for word in words {
            self.token(TokenKind::DotWord, b".");
            self.append(word);
        }
    }

    #[inline]
    fn name(&mut self, name: &Name) {
        self.words(name.as_bytes());
    }
}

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

impl Sink for Vec<Token> {
    fn token(&mut self, kind: TokenKind, text: &[u8]) {
        self.push(Token { kind, text: String::from_utf8_lossy(text).into_owned() });
    }

    fn append(&mut self, text: &[u8]) {
        if let Some(token) = self.last_mut() {
            token.text += &String::from_utf8_lossy(text);
        }
    }

    fn space(&mut self, _: &[u8]) {}
}
