use ptx_ast::lexer::{TokenKind, tokenize};

use crate::{LANGUAGE, formatted, stripped};

const COMMENTED: &str = "// head

/* two
   lines */
.version 8.0 // after
.target /* inside */ sm_80
// above
.entry k( // first
// above a
.param .u32 a, // of a
// above b
.param .u32 b /* of b */
) // before the body
{ // opens
add.s32 d, /* one */ a, // two
b; /* three */

// above a label
top: // label
#line 4 \"a.cu\"
ret;
// last
} // closes
.section .debug_info {
.b8 1 // row
.b8 2
}
// end";

#[test]
fn comments_stay_on_their_lines() {
    insta::assert_snapshot!(formatted(COMMENTED));
}

#[test]
fn stripping_keeps_line_markers_and_blank_lines() {
    insta::assert_snapshot!(stripped(COMMENTED));
    assert_eq!(stripped("// only\n/* comments */"), "");
}

/// The offsets before and after each token, except within what is one token to ptxas.
fn gaps(text: &str) -> Vec<usize> {
    let (mut gaps, mut end) = (vec![0], 0);
    for token in tokenize(text).map(Result::unwrap) {
        end += text[end..].find(&token.text).unwrap() + token.text.len();
        let is_joined = token.kind == TokenKind::Identifier && text[end..].starts_with('.');
        let ends_line = matches!(token.kind, TokenKind::LineMarker | TokenKind::SourceText);
        gaps.extend((!is_joined && token.text != ".version").then_some(end + usize::from(ends_line)));
    }
    gaps
}

#[test]
fn a_comment_or_marker_between_any_two_tokens_survives() {
    let tokens = |text: &str| tokenize(text).map(Result::unwrap).collect::<Vec<_>>();
    let expected = tokens(LANGUAGE);
    let inserts = ["/*here*/", " //here\n", "\n\n//here\n\n", "\n#line 1 \"here\"\n/**/"];
    for (index, gap) in gaps(LANGUAGE).into_iter().enumerate() {
        let text = [&LANGUAGE[..gap], inserts[index % inserts.len()], &LANGUAGE[gap..]].concat();
        assert_eq!(formatted(&text).matches("here").count(), 1, "{text}");
        let mut found = tokens(&stripped(&text));
        found.retain(|token| token.text != "#line 1 \"here\"");
        assert!(found == expected, "{text}");
    }
}

#[test]
fn comments_between_all_tokens_keep_their_order() {
    for (open, close) in [("/*", "*/"), (" //", "\n"), ("\n\n/*", "*/"), ("\n# 1 \"", "\"\n")] {
        let (mut text, gaps) = (String::from(LANGUAGE), gaps(LANGUAGE));
        for (index, &gap) in gaps.iter().enumerate().rev() {
            text.insert_str(gap, &format!("{open}\x7f{index}\x7f{close}"));
        }
        let order: Vec<usize> = formatted(&text).split('\x7f').skip(1).step_by(2).map(|n| n.parse().unwrap()).collect();
        assert_eq!(order, Vec::from_iter(0..gaps.len()));
        stripped(&text);
    }
}

#[test]
fn a_comment_that_has_to_move_down_gives_a_fixed_point() {
    for text in [
        ".global //a\n.u32 x; /*b*/ .func f() {}",
        "/*a*/ .func f() {}",
        ".func f() {} /*a*/ /*b*/ .func g() {}",
        ".func f() {} //a\n#line 1 \"b\"\n/*c*/ .func g() {}",
        ".global\n#line 1 \"a\"\n.u32 x; //b\n.func f() {}",
    ] {
        formatted(text);
        stripped(text);
    }
}
