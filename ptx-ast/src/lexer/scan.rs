//! The commonest tokens, scanned by hand for the parser. Nothing else in the project scans by hand.
//!
//! Each function takes the text and an offset in it, and finds what [`TokenKind`]'s rules find there, only faster.
//! A property test and a fuzz target hold the two equal.

use super::{TokenKind, first_token};
use crate::{Float, FloatKind};

/// The byte at an offset, or 0 after the end.
#[inline(always)]
pub fn byte_at(text: &str, at: usize) -> u8 {
    text.as_bytes().get(at).copied().unwrap_or(0)
}

/// What a byte does between tokens. The value of white space is the number of line feeds in it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Between {
    Blank,
    LineFeed,
    MayStartTrivia,
    Other,
}

/// A table with the value of an expression for each byte.
macro_rules! by_byte {
    ($first:expr, |$byte:ident| $value:expr) => {{
        let (mut table, mut index) = ([$first; 256], 0);
        while index < table.len() {
            let $byte = index as u8;
            table[index] = $value;
            index += 1;
        }
        table
    }};
}

const BETWEEN: &[Between; 256] = &by_byte!(Between::Other, |byte| match byte {
    b' ' | b'\t' | b'\r' | 0x0c | 0x1a => Between::Blank,
    b'\n' => Between::LineFeed,
    b'/' | b'#' => Between::MayStartTrivia,
    _ => Between::Other,
});
const IN_NAME: &[bool; 256] = &by_byte!(false, |byte| continues_name(byte));
const STARTS_NAME: &[bool; 256] =
    &by_byte!(false, |byte| byte == b'%' || continues_name(byte) && !byte.is_ascii_digit());

/// Whether this byte can continue a name: a letter, a digit, `_` or `$`.
#[inline(always)]
pub fn is_in_name(byte: u8) -> bool {
    IN_NAME[usize::from(byte)]
}

/// Has no branches, so that a loop over it compiles to vector instructions.
#[inline(always)]
const fn continues_name(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_') | (byte == b'$')
}

/// White space, which may be empty.
#[derive(Clone, Copy)]
pub struct Gap {
    /// The offset after it.
    pub end: usize,
    /// The byte there, or 0.
    pub next: u8,
    /// The line feeds in it.
    pub line_feeds: u32,
    /// Whether a comment or line marker may be next.
    pub may_precede_trivia: bool,
}

/// The white space at `at`.
#[inline(always)]
pub fn gap(text: &str, at: usize) -> Gap {
    let (mut end, mut line_feeds) = (at, 0);
    while let Some(&next) = text.as_bytes().get(end) {
        let between = BETWEEN[usize::from(next)];
        if between > Between::LineFeed {
            return Gap { end, next, line_feeds, may_precede_trivia: between == Between::MayStartTrivia };
        }
        line_feeds += between as u32;
        end += 1;
    }
    Gap { end, next: 0, line_feeds, may_precede_trivia: false }
}

/// The length of the identifier at `at`, or 0.
#[inline(always)]
pub fn identifier(text: &str, at: usize) -> usize {
    let first = byte_at(text, at);
    if !STARTS_NAME[usize::from(first)] {
        return 0;
    }
    match word_length(&text.as_bytes()[at..]) {
        1 if !first.is_ascii_alphabetic() => 0,
        length => length,
    }
}

/// The dot word at `at`, or "".
#[inline(always)]
pub fn dot_word(text: &str, at: usize) -> &str {
    /// A word that ends within this many bytes is too short for `.source_begin`, which starts a longer token.
    const SHORT: usize = 13;
    match text.as_bytes().get(at..).and_then(<[u8]>::first_chunk::<SHORT>) {
        Some(start @ [b'.', second, ..]) if second.is_ascii_alphabetic() => {
            match (2..SHORT).find(|&index| !is_in_name(start[index])) {
                // `.shared::cta` and `.const[2]` go on.
                Some(length) if !matches!(start[length], b':' | b'[') => text.get(at..at + length).unwrap_or_default(),
                _ => any_dot_word(text, at),
            }
        }
        Some([first, ..]) if *first != b'.' => "",
        _ => any_dot_word(text, at),
    }
}

#[inline(never)]
fn any_dot_word(text: &str, at: usize) -> &str {
    match (byte_at(text, at) == b'.').then(|| first_token(&text[at..])) {
        Some((Some(TokenKind::DotWord), length)) => &text[at..at + length],
        _ => "",
    }
}

/// The length of the first byte together with those after it that can continue a name.
#[inline(always)]
fn word_length(bytes: &[u8]) -> usize {
    let Some(start) = bytes.first_chunk::<16>() else { return long_word_length(bytes, 1) };
    (1..start.len()).find(|&index| !is_in_name(start[index])).unwrap_or_else(|| long_word_length(bytes, start.len()))
}

/// The same, where `known` bytes have been tested. Mangled names are long, so this tests sixteen at a time.
#[inline(never)]
fn long_word_length(bytes: &[u8], known: usize) -> usize {
    let (chunks, rest) = bytes[known..].as_chunks::<16>();
    for (index, chunk) in chunks.iter().enumerate() {
        let mut others = [0; 16];
        for lane in 0..others.len() {
            others[lane] = if continues_name(chunk[lane]) { 0 } else { 0xff };
        }
        if let others @ 1.. = u128::from_le_bytes(others) {
            return known + 16 * index + others.trailing_zeros() as usize / 8;
        }
    }
    bytes.len() - rest.len() + rest.iter().take_while(|&&byte| is_in_name(byte)).count()
}

/// The value and length of the token at `at`, if it is a decimal integer of 32 bits with no suffix.
///
/// Where a letter or dot touches the digits, this leaves the decision to the rules and gives `None`.
#[inline(always)]
pub fn small_decimal(text: &str, at: usize) -> Option<(u32, usize)> {
    const TOO_LARGE: u64 = 1 << 32;
    let (mut value, mut end) = (u64::from(byte_at(text, at).wrapping_sub(b'0')), at + 1);
    if value > 9 {
        return None;
    }
    loop {
        match byte_at(text, end) {
            // A leading 0 makes it octal.
            digit @ b'0'..=b'9' if (1..TOO_LARGE).contains(&value) => value = value * 10 + u64::from(digit - b'0'),
            next if next == b'.' || is_in_name(next) => return None,
            _ => return Some((value.try_into().ok()?, end - at)),
        }
        end += 1;
    }
}

/// The value and length of the token at `at`, if it is a `0f` or `0d` literal.
#[inline]
pub fn hexadecimal_float(text: &str, at: usize) -> Option<(Float, usize)> {
    let (kind, digits) = match text.as_bytes().get(at..)? {
        [b'0', b'f' | b'F', rest @ ..] => (FloatKind::Single, rest.get(..8)?),
        [b'0', b'd' | b'D', rest @ ..] => (FloatKind::Double, rest.get(..16)?),
        _ => return None,
    };
    let bits =
        digits.iter().try_fold(0, |bits, &digit| Some(bits << 4 | u64::from(char::from(digit).to_digit(16)?)))?;
    Some((Float::from_bits(bits, kind), 2 + digits.len()))
}

/// The length of the rest of the line at `at`, without its line end. The rules for comments call this too.
#[inline]
pub fn line_length(text: &str, at: usize) -> usize {
    let bytes = &text.as_bytes()[at..];
    let mut line = &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())];
    while let [rest @ .., b'\r'] = line {
        line = rest;
    }
    line.len()
}
