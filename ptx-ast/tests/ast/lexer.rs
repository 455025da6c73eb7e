use ptx_ast::lexer::{TokenKind, tokenize};

#[test]
fn each_of_these_is_one_token() {
    let cases: &[(TokenKind, &[&str])] = &[
        (TokenKind::Identifier, &["a", "%r1", "%4", "$L__BB0_1", "__", "_Z5scalePfi"]),
        (TokenKind::DotWord, &[".reg", ".shared::cta", ".16x64b", ".sp::2:4", ".L2::128B", ".2d", ".const[10]"]),
        (TokenKind::Integer, &["0", "42U", "017", "0xFF", "0XffU", "0b101"]),
        (TokenKind::Float, &["1.", ".5", "09.5", "1e5", "1.E-5", "0f3F800000", "0D3ff0000000000000"]),
        (TokenKind::String, &["\"\"", "\"dir\\\"", "\"two\nlines // /*\""]),
        (TokenKind::Comment, &["//", "// a\rb \"", "/**/", "/*/ /* é\n*/"]),
        (TokenKind::LineMarker, &["#line 1 \"a\"", "# 1 \"a\" 2 3"]),
        (TokenKind::SourceText, &[".source_begin\n\" /* .source_end\n  .source_end"]),
        (TokenKind::Punctuation, &["_", "%", "<<", ">=", "&&", "||", "@"]),
    ];
    for &(kind, texts) in cases {
        for &text in texts {
            let tokens: Vec<_> = tokenize(text).map(|token| token.map(|token| (token.kind, token.text))).collect();
            assert_eq!(tokens, [Ok((kind, text.into()))]);
        }
    }
}

#[test]
fn tokens_that_touch_split_as_in_ptxas() {
    for (text, expected) in [
        ("add.s32%r1,7%4;", "add .s32 %r1 , 7 %4 ;"),
        (".align 8.u32", ".align 8. u32"),
        ("[a+-4]", "[ a + - 4 ]"),
        ("1u 1.0f", "1 u 1.0 f"),
        ("a\x0cb\x1ac\rd", "a b c d"),
        ("a//b\r\nc", "a //b c"),
        ("/* /* */ */", "/* /* */ * /"),
    ] {
        assert_eq!(tokenize(text).map(|token| token.unwrap().text).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn text_that_is_no_token_gives_its_range() {
    for (text, range) in [("a é b", 2..4), ("a \x0b", 2..3), ("a \"b", 2..4), ("a /* b", 2..6), ("$ a", 0..1)] {
        assert_eq!(tokenize(text).find_map(Result::err), Some(range), "{text:?}");
    }
}
