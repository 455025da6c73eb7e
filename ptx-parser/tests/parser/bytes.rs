use ptx_parser::{parse, parse_recovering};

use crate::kernel;

const CLEAN: &str = "// one\n/* two\nlines */\n.version 8.0\n# 1 \"a\" 2\n.pragma \"a\nb\";\n.entry k()\n{\n\tret; // end\n}\n\
    .nv_intermediate_source_section { .code_block { .ir_name: \"x\" .sourceFileName: 1\n.source_begin\ntext\n.source_end\n} }\n\
    // last\n";

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let crlf = CLEAN.replace('\n', "\r\n");
    let cut = CLEAN.trim_end();
    for text in [&crlf, cut, &format!("\u{feff}{CLEAN}"), &format!("{CLEAN}\0"), &format!("\u{feff}{cut}\0\r\n")] {
        assert_eq!(parse(text).unwrap(), parse(CLEAN).unwrap(), "{text:?}");
    }
}

#[test]
fn a_text_may_hold_nothing() {
    for text in ["", "\u{feff}", "\0", " \t\r\n\x0c\x1a"] {
        assert_eq!(parse(text).unwrap().items, []);
    }
}

#[test]
fn nothing_after_a_nul_is_dropped_in_silence() {
    for text in [".version 8.0\0.target sm_80", ".version 8.0 // \0\n.target sm_80", ".\0v\0e\0r\0"] {
        assert!(parse(text).unwrap_err().to_string().contains("NUL"), "{text:?}");
    }
}

#[test]
fn positions_skip_a_byte_order_mark_and_carriage_returns() {
    let position = |text: &str| parse(text).map_err(|error| (error.line, error.column)).unwrap_err();
    assert_eq!(position("\u{feff}.version x"), (1, 10));
    assert_eq!(position(&kernel("\tbad;").replace('\n', "\r\n")), (3, 2));
}

#[test]
fn a_truncated_text_parses_or_gives_an_error_that_can_be_shown() {
    for cut in (0..CLEAN.len()).map(|end| &CLEAN[..end]) {
        let first = parse(cut).err();
        assert_eq!(first.is_none(), parse_recovering(cut).errors.is_empty(), "{cut:?}");
        assert!(first.is_none_or(|error| error.render("k.ptx", cut).contains("k.ptx")), "{cut:?}");
    }
}

#[test]
fn line_markers_are_those_of_ptxas() {
    for marker in ["#1 \"a\"", "# line\t1 \"\" ", "#line1 \"a\" 3", "# 1 \"a\" 1 2 3 4", "#line 99999999999 \"a\""] {
        assert_eq!(parse(&format!("{marker}\n")).unwrap().items.len(), 1, "{marker}");
    }
    for marker in ["#", "#line 1", "#line 1\"a\"", "#line +1 \"a\"", "# 1 \"a\"1", "# 1 \"a\" 12", "# 1 \"a\" // b"] {
        assert!(parse(&format!("{marker}\n")).is_err(), "{marker}");
    }
}
