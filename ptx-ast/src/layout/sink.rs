//! Where tokens go.

use super::Writer;
use crate::lexer::TokenKind;
use crate::{Instruction, Name};

/// Takes tokens, and the white space that the layout puts between them. All bytes are UTF-8.
pub trait Sink: Sized {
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

    /// Writes an instruction. Generated code can do that faster.
    fn instruction(out: &mut Writer<Self>, instruction: &Instruction) {
        out.instruction_from_tables(instruction);
    }
}
