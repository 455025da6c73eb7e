//! Names and comments from text that the lexer or the builder has already vouched for.

use std::borrow::Cow;

use arcstr::ArcStr;

use crate::text::{MARKED_INLINE, Text};
use crate::{Comment, Name};

/// The `length` bytes at `start` in `source`, which the lexer has found to be a name.
#[inline(always)]
pub fn name_from_token(source: &str, start: usize, length: usize) -> Name {
    if length > Name::INLINE {
        return Name(Text::Shared(shared(&source[start..start + length]), 0));
    }
    let rest = &source.as_bytes()[start..];
    name_from_window(rest.first_chunk().map_or_else(|| last_window(rest), |chunk| u128::from_le_bytes(*chunk)), length)
}

/// The low `length` bytes of `window`, which are a short name.
///
/// Masking is much faster than a copy of unknown length, as long as each piece goes from a register to its place.
#[inline(always)]
fn name_from_window(window: u128, length: usize) -> Name {
    const MASKS: [u128; 16] = {
        let (mut masks, mut length) = ([0; 16], 0);
        while length < masks.len() {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let word = window & MASKS[length];
    let mut bytes = [0; Name::INLINE];
    bytes[..8].copy_from_slice(&(word as u64).to_le_bytes());
    bytes[8..12].copy_from_slice(&((word >> 64) as u32).to_le_bytes());
    bytes[12..].copy_from_slice(&((word >> 96) as u16).to_le_bytes());
    name_from_padded(bytes, length as u8)
}

/// The inverse of [`Name::padded`], for bytes that are known to be a name.
#[inline]
pub fn name_from_padded(bytes: [u8; Name::INLINE], length: u8) -> Name {
    Name(Text::Inline(bytes, length))
}

/// The name with a number that is not 0, by which the builder knows who made it after it has become an operand.
///
/// Like an [`Origin`](crate::Origin), a mark takes no part in equality, hashing or printing.
#[inline(always)]
pub fn marked(name: &Name, mark: u32) -> Name {
    match name.padded().and_then(|(bytes, length)| Some((bytes.first_chunk()?, length))) {
        Some((&bytes, length @ ..=MARKED_INLINE)) => Name(Text::Marked(bytes, length as u8, mark.to_le_bytes())),
        _ => Name(Text::Shared(shared(name.as_str()), mark)),
    }
}

/// The mark of a name, or 0.
#[inline(always)]
pub fn mark_of(name: &Name) -> u32 {
    match name.0 {
        Text::Inline(..) => 0,
        Text::Marked(_, _, mark) => u32::from_le_bytes(mark),
        Text::Shared(_, mark) => mark,
    }
}

/// Takes any mark off a name.
#[inline(always)]
pub fn unmark(name: &mut Name) {
    match name.0 {
        Text::Inline(..) | Text::Shared(_, 0) => {}
        Text::Marked(short, length, _) => {
            let mut bytes = [0; Name::INLINE];
            bytes[..MARKED_INLINE].copy_from_slice(&short);
            *name = name_from_padded(bytes, length);
        }
        Text::Shared(..) => *name = Name::new(name.as_str()),
    }
}

#[inline(never)]
fn shared(text: &str) -> ArcStr {
    text.into()
}

#[cold]
fn last_window(fewer_than_sixteen: &[u8]) -> u128 {
    fewer_than_sixteen.iter().rev().fold(0, |window, &byte| window << 8 | u128::from(byte))
}

/// The line comment whose text is the `length` bytes at `start` in `source`, as the lexer has delimited it.
#[inline(always)]
pub fn comment_from_token(source: &str, start: usize, length: usize) -> Comment {
    const INLINE: usize = Comment::INLINE;
    const ONES_THEN_ZEROS: &[u8] = [[0xff; INLINE], [0; INLINE]].as_flattened();
    let text = match source.as_bytes()[start..].first_chunk::<INLINE>() {
        Some(window) if length <= INLINE => {
            let mask = &ONES_THEN_ZEROS[INLINE - length..][..INLINE];
            Text::Inline(std::array::from_fn(|index| window[index] & mask[index]), length as u8)
        }
        _ => Text::new(&source[start..start + length]),
    };
    Comment { text, block: false }
}

/// The text without the carriage returns that precede its line feeds.
pub fn unix_lines(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    let lines = text.split_inclusive('\n');
    lines
        .flat_map(|line| line.strip_suffix('\n').map_or([line, ""], |line| [line.trim_end_matches('\r'), "\n"]))
        .collect()
}
