//! Finds where the text of a changed node must differ from its old text.

use std::ops::Range;

use ptx_ast::lexer::{TokenKind, first_token};

use super::lines::is_blank;

type Token = (Option<TokenKind>, Range<usize>);

/// The tokens in one part of a text.
pub(super) fn tokens(text: &str, Range { mut start, end }: Range<usize>) -> impl Iterator<Item = Token> {
    std::iter::from_fn(move || {
        start += text.as_bytes()[start..end].iter().position(|&byte| !is_blank(byte))?;
        let (kind, length) = first_token(&text[start..end]);
        start += length;
        Some((kind, start - length..start))
    })
}

/// The replacements, in order, that give the part `old` of `text` the tokens of `new`.
///
/// The tokens at offsets that are `skipped` count as white space. If only numbers differ, each is replaced, as suits a
/// table. Otherwise all from the first difference to the last is.
pub(super) fn differences<'n>(
    text: &str,
    old: Range<usize>,
    is_skipped: impl Fn(usize) -> bool,
    new: &'n str,
) -> Vec<(Range<usize>, &'n str)> {
    let before: Vec<_> = tokens(text, old.clone()).filter(|(_, token)| !is_skipped(token.start)).collect();
    let after: Vec<_> = tokens(new, 0..new.len()).collect();
    let is_same = |(old, fresh): &(&Token, &Token)| text[old.1.clone()] == new[fresh.1.clone()];
    let pairs = || before.iter().zip(&after);

    let changed = || pairs().filter(|pair| !is_same(pair));
    let is_number = |token: &Token| token.0 == Some(TokenKind::Integer);
    // A number may touch the next token, which another number could swallow.
    let stands_apart = |token: &Token| !text[token.1.end..].starts_with(|c: char| c == '.' || c.is_ascii_alphabetic());
    if before.len() == after.len()
        && changed().all(|(old, fresh)| is_number(old) && is_number(fresh) && stands_apart(old))
    {
        return changed().map(|(old, fresh)| (old.1.clone(), &new[fresh.1.clone()])).collect();
    }

    let common_start = pairs().take_while(is_same).count();
    let (rest_before, rest_after) = (&before[common_start..], &after[common_start..]);
    let mut common_end = rest_before.iter().rev().zip(rest_after.iter().rev()).take_while(is_same).count();
    // White space matters between the words of an opcode, so these are replaced together.
    while common_end > 0 && after[after.len() - common_end].0 == Some(TokenKind::DotWord) {
        common_end -= 1;
    }
    let middle = |tokens: &[Token], whole: Range<usize>| {
        let start = tokens[..common_start].last().map_or(whole.start, |token| token.1.end);
        start..tokens[tokens.len() - common_end..].first().map_or(whole.end, |token| token.1.start)
    };
    vec![(middle(&before, old), &new[middle(&after, 0..new.len())])]
}
