use ptx_ast::lexer::{TokenKind, tokenize};
use ptx_ast::{Comment, Name, StringLiteral};

const HOSTILE: &[&str] =
    &["a; trap", "a\ntrap;", "a\r\n", "*/ trap; /*", "**//", "a*", "\"; trap; \"", "a\0b", "é", "//"];

fn kinds(text: &str) -> Vec<TokenKind> {
    assert!(!text.contains('\0'), "{text:?}");
    tokenize(text).map(|token| token.unwrap().kind).collect()
}

#[test]
fn no_text_breaks_out_of_a_name() {
    for text in HOSTILE {
        assert_eq!(kinds(Name::new(text).as_str()), [TokenKind::Identifier], "{text:?}");
    }
    assert_eq!(Name::new("a; b"), "a$3B$20b");
}

#[test]
fn no_text_breaks_out_of_a_string() {
    for text in HOSTILE {
        let string = StringLiteral::new(text);
        assert_eq!(kinds(&format!("\"{string}\"")), [TokenKind::String], "{text:?}");
        assert!(string.as_str().is_ascii());
        assert_eq!(StringLiteral::can_hold(text), string == *text);
    }
    assert_eq!(StringLiteral::new("C:\\\"é\""), "C:\\'?'");
}

#[test]
fn no_text_breaks_out_of_a_comment() {
    for comment in HOSTILE.iter().flat_map(|text| [Comment::line(text), Comment::block(text)]) {
        let (open, close) = if comment.is_block() { ("/*", "*/") } else { ("//", "\n") };
        let text = format!("{open}{}{close};", comment.text());
        assert_eq!(kinds(&text), [TokenKind::Comment, TokenKind::Punctuation], "{text:?}");
    }
}

#[test]
fn a_name_is_the_same_value_however_it_was_made() {
    let letters = "abcdefghijklmnopqrstuvwxyz";
    for length in 1..=letters.len() {
        let made = Name::new(&letters[..length]);
        assert_eq!(made.as_str(), &letters[..length]);
        assert_eq!(made.padded().is_some(), length <= Name::INLINE);
        for end in length..=letters.len() {
            assert_eq!(ptx_ast::glue::name_from_token(&letters[..end], 0, length), made);
        }
    }
}

#[test]
fn identifiers_are_what_a_program_may_declare() {
    for text in ["a", "%r1", "$0", "__", "add", "mul.lo"] {
        assert!(Name::is_identifier(text), "{text}");
    }
    for text in ["", "_", "%", "1a", "a b", " a", "a%b", "a.b", "ld.global", "WARP_SZ", "inlined_at", "é"] {
        assert!(!Name::is_identifier(text), "{text}");
    }
}

#[test]
fn a_mark_changes_nothing_else_about_a_name() {
    use std::hash::{BuildHasher, RandomState};

    use ptx_ast::glue::{mark_of, marked, unmark};

    let (letters, hasher) = ("abcdefghijklmnopqrstuvwxyz", RandomState::new());
    for length in 1..=letters.len() {
        let plain = Name::new(&letters[..length]);
        let mut name = marked(&marked(&plain, 1), u32::MAX);
        assert_eq!((mark_of(&plain), mark_of(&name.clone())), (0, u32::MAX));
        assert_eq!((&name, name.as_str(), hasher.hash_one(&name)), (&plain, plain.as_str(), hasher.hash_one(&plain)));
        assert_ne!(name, Name::new(&letters[1..length]));
        unmark(&mut name);
        assert_eq!((mark_of(&name), name.padded()), (0, plain.padded()));
    }
}
