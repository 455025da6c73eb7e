//! What it means for the scanner to equal the lexer's rules. The fuzz target `scan` runs this too.

use ptx_ast::glue::{float_from_token, integer_from_token};
use ptx_ast::lexer::{TokenKind, first_token, scan};
use ptx_ast::{FloatKind, Radix};

/// Compares the two at every character of `text`, and at its end.
pub fn assert_agreement(text: &str) {
    for at in (0..=text.len()).filter(|&at| text.is_char_boundary(at)) {
        let rest = &text[at..];
        let gap = scan::gap(text, at);
        let blanks = &text[at..gap.end];
        assert_eq!(first_token(&format!("{blanks};")), (Some(TokenKind::Punctuation), blanks.len() + 1), "{rest:?}");
        assert_eq!(gap.line_feeds as usize, blanks.matches('\n').count(), "{rest:?}");
        assert_eq!(gap.next, text.as_bytes().get(gap.end).copied().unwrap_or(0), "{rest:?}");
        // The token after the gap has its own turn.
        if blanks.is_empty() {
            assert_token_agrees(text, at, gap.may_precede_trivia);
        } else {
            assert_eq!(gap.may_precede_trivia, scan::gap(text, gap.end).may_precede_trivia, "{rest:?}");
            assert_eq!((scan::identifier(text, at), scan::dot_word(text, at)), (0, ""), "{rest:?}");
        }
    }
}

fn assert_token_agrees(text: &str, at: usize, may_be_trivia: bool) {
    let rest = &text[at..];
    let (kind, length) = first_token(rest);
    let token = |wanted| (kind == Some(wanted)).then(|| &rest[..length]);
    let first = rest.chars().next().map(String::from);
    assert!(first.is_none_or(|first| ptx_ast::lexer::tokenize(&first).next().is_some()), "{rest:?} starts blank");
    assert!(may_be_trivia || !matches!(kind, Some(TokenKind::Comment | TokenKind::LineMarker)), "{rest:?}");
    assert_eq!(scan::identifier(text, at), token(TokenKind::Identifier).map_or(0, str::len), "{rest:?}");
    assert_eq!(scan::dot_word(text, at), token(TokenKind::DotWord).unwrap_or_default(), "{rest:?}");

    let is_touched = rest[length..].starts_with(|c: char| c.is_ascii_alphanumeric() || "._$".contains(c));
    let integer = token(TokenKind::Integer).and_then(|token| integer_from_token(token).ok());
    // A longer literal may wrap round to a small value.
    let decimal = integer.filter(|it| it.radix == Radix::Decimal && !it.unsigned && !is_touched && length <= 10);
    let small = decimal.and_then(|it| Some((u32::try_from(it.magnitude()).ok()?, length)));
    assert_eq!(scan::small_decimal(text, at), small, "{rest:?}");

    let float = token(TokenKind::Float).and_then(|token| float_from_token(token).ok());
    let hexadecimal = float.filter(|it| it.kind() != FloatKind::Decimal).map(|it| (it, length));
    assert_eq!(scan::hexadecimal_float(text, at), hexadecimal, "{rest:?}");
}
