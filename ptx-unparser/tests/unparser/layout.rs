use ptx_parser::{parse_instruction, parse_operand, parse_statement};
use ptx_unparser::to_text;

use crate::{LANGUAGE, formatted};

#[test]
fn the_whole_language_prints_as_it_is_written() {
    for (found, expected) in formatted(LANGUAGE).lines().zip(LANGUAGE.lines()) {
        assert_eq!(found, expected);
    }
    assert_eq!(formatted(&LANGUAGE.replace('\n', "\r\n").replace('\t', "  ")), LANGUAGE);
}

#[test]
fn a_module_on_one_line_gets_the_layout_of_nvcc() {
    insta::assert_snapshot!(formatted(
        ".version 8.0 .target sm_80 .extern.func(.param.b32 r)f(.param.b32 a).func g{ret;}.visible.entry k(.param.u64 p,\
        .param.u32 n).maxntid 64{.reg.b32%r<2>;top:ld.u32.global%r1,[ p + 0 ];{@ ! p bra top;}ret;}.global.u32 x;"
    ));
}

#[test]
fn blank_lines_are_kept_but_not_repeated() {
    let text = "\n\n.version 8.0\n\n\n\n.func f()\n\n{\ntrap;\n \n\t\nret;\n\n}\n\n\n";
    assert_eq!(formatted(text), ".version 8.0\n\n.func f()\n{\n\ttrap;\n\n\tret;\n}\n");
    assert_eq!(formatted(" \n"), "");
}

#[test]
fn literals_keep_their_kind_radix_and_bits() {
    for (written, printed) in [
        ("0Xff", "0xFF"),
        ("0017U", "017U"),
        ("00", "00"),
        ("-0", "-0"),
        ("0B10", "0b10"),
        ("18446744073709551615", "18446744073709551615"),
        ("0F7fc00001", "0f7FC00001"),
        ("0d8000000000000000", "0d8000000000000000"),
        ("1.", "1.0"),
        (".1e1", "1.0"),
        ("0.30000000000000004", "0.30000000000000004"),
        ("7% 4", "7 % 4"),
        ("[a + 0]", "[a+0]"),
        ("a [ 3 ]", "a[3]"),
    ] {
        assert_eq!(to_text(&parse_operand(written).unwrap()), printed);
    }
}

#[test]
fn pieces_print_without_a_line_end_and_only_statements_with_a_semicolon() {
    assert_eq!(to_text(&parse_instruction("fma.f32.ftz.rn d,a,b,c;").unwrap()), "fma.rn.ftz.f32 \td, a, b, c");
    assert_eq!(to_text(&parse_statement("@p ret;").unwrap()), "@p ret;");
}

#[test]
fn unknown_instructions_print_like_known_ones() {
    let text =
        ".func f()\n{\n\t@p warp9.go::fast.f32 \t{a, b}, [c+4], (x, y);\n\tmul.lo.s33 \td, a, b;\n\tnothing;\n}\n";
    assert_eq!(formatted(text), text);
}

#[test]
fn words_that_would_join_stay_apart() {
    assert!(formatted(".func f() { mov.b32 d, mul .lo; }").contains("mul .lo"));
}

#[test]
fn every_kind_of_row_keeps_its_dwarf_mark() {
    for row in [".byte 1, 2", ".4byte -1, 0x10", ".quad a", ".quad a+4", ".quad a-b"] {
        let text = format!("@@DWARF {row}\n@@DWARF {row}\n");
        assert_eq!(formatted(&text), text);
    }
}
