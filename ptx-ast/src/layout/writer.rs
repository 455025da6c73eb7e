//! Single tokens, lists and lines.

use core::fmt::NumBuffer;

use super::Sink;
use crate::lexer::TokenKind;
use crate::{Modifier, Name, Spacing, StringLiteral, Trivia};

/// A line feed is written when the next line starts, so that a comment can still join the line before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    /// Nothing has been written.
    First,
    /// The line can take a comment.
    Open,
    /// It ends in a `//` comment or is a line marker.
    Closed,
}

/// Writes nodes to a sink.
pub struct Writer<S> {
    pub sink: S,
    pub(super) indent: usize,
    /// Whether the next line follows a blank one, whatever its own spacing.
    pub(super) wants_blank: bool,
    line: Line,
    strip_comments: bool,
}

impl<S: Sink> Writer<S> {
    pub fn new(sink: S, strip_comments: bool) -> Self {
        Self { sink, indent: 0, wants_blank: false, line: Line::First, strip_comments }
    }

    #[inline(always)]
    pub(super) fn punct(&mut self, text: &str) {
        self.sink.token(TokenKind::Punctuation, text.as_bytes());
    }

    #[inline(always)]
    pub(super) fn space(&mut self, text: &str) {
        self.sink.space(text.as_bytes());
    }

    #[inline(always)]
    pub(super) fn comma(&mut self) {
        self.punct(",");
        self.space(" ");
    }

    /// A token with a space on both sides.
    pub(super) fn infix(&mut self, text: &str) {
        self.space(" ");
        self.punct(text);
        self.space(" ");
    }

    #[inline(always)]
    pub(super) fn dot_word(&mut self, text: &str) {
        self.sink.token(TokenKind::DotWord, text.as_bytes());
    }

    /// A directive and the space after it.
    #[inline(always)]
    pub(super) fn directive(&mut self, text: &str) {
        self.dot_word(text);
        self.space(" ");
    }

    /// A keyword, or an instruction's name.
    #[inline(always)]
    pub fn opcode(&mut self, text: &str) {
        self.sink.words(text.as_bytes());
    }

    #[inline(always)]
    pub(super) fn name(&mut self, name: &Name) {
        self.sink.name(name);
    }

    #[inline(always)]
    pub fn flag(&mut self, present: bool, text: &str) {
        if present {
            self.spelling(text);
        }
    }

    #[inline(always)]
    pub fn modifier(&mut self, modifier: Option<impl Modifier>) {
        if let Some(modifier) = modifier {
            self.spelling(modifier.as_str());
        }
    }

    /// Kept out of line, since generated code calls it in a thousand places.
    #[inline(never)]
    fn spelling(&mut self, text: &str) {
        match <&[u8; 4]>::try_from(text.as_bytes()) {
            Ok(most_types) => self.sink.token(TokenKind::DotWord, most_types),
            Err(_) => self.dot_word(text),
        }
    }

    #[inline]
    pub(super) fn number(&mut self, value: impl Into<u64>) {
        /// The digits of each number below 1000, and in the last byte how many there are.
        static SMALL: [[u8; 4]; 1000] = {
            let (mut table, mut value) = ([[0; 4]; 1000], 0);
            while value < table.len() {
                let [a, b, c] = [b'0' + (value / 100) as u8, b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8];
                table[value] = match value {
                    0..10 => [c, 0, 0, 1],
                    10..100 => [b, c, 0, 2],
                    _ => [a, b, c, 3],
                };
                value += 1;
            }
            table
        };
        match value.into() {
            value @ 0..1000 => {
                let digits = &SMALL[value as usize];
                self.sink.padded(TokenKind::Integer, digits, digits[3].into());
            }
            value => self.large_number(value),
        }
    }

    fn large_number(&mut self, value: u64) {
        self.sink.token(TokenKind::Integer, value.format_into(&mut NumBuffer::new()).as_bytes());
    }

    pub(super) fn string(&mut self, string: &StringLiteral) {
        self.sink.token(TokenKind::String, b"\"");
        self.sink.append(string.as_str().as_bytes());
        self.sink.append(b"\"");
    }

    #[inline]
    pub(super) fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.comma();
            }
            write(self, item);
        }
    }

    #[inline]
    pub(super) fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T),
    ) {
        self.punct(open);
        self.separated(items, write);
        self.punct(close);
    }

    /// Ends the current line and indents the next.
    #[inline]
    pub(super) fn start_line(&mut self, spacing: Spacing, indent: usize) {
        if self.line != Line::First {
            self.space("\n");
            if spacing == Spacing::BlankLine || self.wants_blank {
                self.space("\n");
            }
        }
        (self.line, self.wants_blank) = (Line::Open, false);
        for _ in 0..indent {
            self.space("\t");
        }
    }

    /// Starts a line within something that has begun, such as the `{` of a function.
    pub(super) fn next_line(&mut self, indent: usize) {
        (self.line, self.wants_blank) = (Line::Open, false);
        self.start_line(Spacing::NewLine, indent);
    }

    /// `{`, and deeper indentation for the lines after it.
    pub(super) fn open_braces(&mut self) {
        self.punct("{");
        (self.line, self.indent) = (Line::Open, self.indent + 1);
    }

    /// `}` on a line of its own.
    pub(super) fn close_braces(&mut self) {
        self.indent -= 1;
        self.next_line(self.indent);
        self.punct("}");
    }

    pub(super) fn end_text(&mut self) {
        if self.line != Line::First {
            self.space("\n");
        }
    }

    /// Whether any of these will be printed.
    pub(super) fn shows<'a>(&self, trivia: impl IntoIterator<Item = &'a Trivia>) -> bool {
        trivia.into_iter().any(|trivia| !self.strip_comments || matches!(trivia, Trivia::LineMarker(_)))
    }

    fn joins_line(&self, spacing: Spacing) -> bool {
        spacing == Spacing::SameLine && self.line == Line::Open
    }

    /// Whether [`Writer::placed_trivia`] would start a line for this.
    pub(super) fn starts_line(&self, trivia: &Trivia, spacing: Spacing) -> bool {
        matches!(trivia, Trivia::LineMarker(_)) || !(self.strip_comments || self.joins_line(spacing))
    }

    /// A comment or marker in a list: at the end of the current line, or on a line of its own.
    pub(super) fn placed_trivia(&mut self, trivia: &Trivia, spacing: Spacing) {
        match trivia {
            Trivia::Comment(_) if self.strip_comments => return self.wants_blank |= spacing == Spacing::BlankLine,
            Trivia::Comment(_) if self.joins_line(spacing) => self.space(" "),
            Trivia::Comment(_) => self.start_line(spacing, self.indent),
            Trivia::LineMarker(_) => self.start_line(spacing, 0),
        }
        self.trivia(trivia);
    }

    pub(super) fn trivia(&mut self, trivia: &Trivia) {
        match trivia {
            Trivia::Comment(comment) if comment.is_block() => {
                self.sink.token(TokenKind::Comment, b"/*");
                self.sink.append(comment.as_bytes());
                return self.sink.append(b"*/");
            }
            Trivia::Comment(comment) => {
                self.sink.token(TokenKind::Comment, b"//");
                self.sink.append(comment.as_bytes());
            }
            Trivia::LineMarker(marker) => {
                let keyword = if marker.flags.is_some() { "#" } else { "#line" };
                let start = format!("{keyword} {} \"{}\"", marker.line, marker.file.as_str().replace('\n', " "));
                let text = marker.flags.iter().flatten().fold(start, |text, flag| text + " " + &flag.to_string());
                self.sink.token(TokenKind::LineMarker, text.as_bytes());
            }
        }
        self.line = Line::Closed;
    }
}
