//! The parser looks ahead by fixed amounts, builds common operands in place and remembers mnemonics, so
//! its result must not depend on spacing, on the distance to the end of the text, or on what was parsed before.

use ptx_ast::lexer::{TokenKind, tokenize};
use ptx_parser::{Options, parse, parse_instruction, parse_statements};

/// The same tokens, with a rare kind of white space between them. The words of a mnemonic stay together.
fn spaced(text: &str) -> String {
    let gap = |kind| if kind == TokenKind::DotWord { "" } else { "\x0c" };
    let (mut result, mut rest) = (String::new(), text);
    for token in tokenize(text).map(Result::unwrap) {
        let (before, after) = rest.split_once(&token.text).unwrap();
        result.extend([before, gap(token.kind), &token.text]);
        rest = after;
    }
    result + "\x0c"
}

fn assert_paths_agree<T: PartialEq + std::fmt::Debug>(text: &str, parse: impl Fn(&str) -> Option<T>) -> bool {
    let general = parse(&spaced(text));
    for padding in 0..=32 {
        assert_eq!(parse(&format!("{text}{}", " ".repeat(padding))), general, "{text:?} and {padding} spaces");
    }
    general.is_some()
}

const NUMBERS: &[&str] = &[
    "0",
    "7",
    "00",
    "017",
    "08",
    "255",
    "256",
    "1U",
    "0x1F",
    "0b1",
    "1.",
    "1e3",
    "1+2",
    "1 +2",
    "-1",
    "-0",
    "999999999",
    "1000000000",
    "4294967295",
    "4294967296",
    "9223372036854775808",
    "0f3F800000",
    "WARP_SZ",
];

#[test]
fn operands() {
    let names = (1..=20).flat_map(|length| ["%", "r", "$"].map(|start| format!("{start}{}", "1".repeat(length))));
    let others = ["%tid.x", "%r1+4", "%r1[2]", "%p|%q", "!%p", "-%r1", "{%r1, %r2}", "(1)", ".5", "_", "%", "mul.lo"];
    let mut parsed = 0;
    for operand in names.chain(others.iter().chain(NUMBERS).map(|text| text.to_string())) {
        for form in ["add.s32 \t?, ?, ?;", "add.s32 %r1, ?,%r2;\n\tret;", "ld.u32 \t%r1, [?];", "st.u32 [%rd1+?], ?;"] {
            parsed += usize::from(assert_paths_agree(&form.replace('?', &operand), |text| parse_statements(text).ok()));
        }
    }
    assert!(parsed > 250, "{parsed}");
}

#[test]
fn any_number_of_operands() {
    let options = Options::default().keep_unknown_instructions();
    for count in 0..24 {
        let text = format!("add.s32 \t%r0{};\n\tadd.s32 \t%r1, %r2, %r3;", ", %r1".repeat(count));
        assert!(assert_paths_agree(&text, |text| options.parse_statements(text).ok()));
    }
}

#[test]
fn numbers_in_directives_and_data() {
    for form in [
        ".global .u8 a[] = {1, ?, ?,2};",
        ".section .debug_info {\n.b8 1,?\n\t.b32 ?\n.b8 ?\n,2\n.b8 3\n}",
        ".func f() {.loc 1 ? ?\n}",
    ] {
        let agrees = |number: &&&str| assert_paths_agree(&form.replace('?', number), |text| parse(text).ok());
        assert!(NUMBERS.iter().filter(agrees).count() > 10);
    }
}

#[test]
fn a_remembered_mnemonic_means_what_a_new_one_does() {
    let texts = [
        "ret;",
        "ret.uni;",
        "ret .uni;",
        "ret : ret;",
        "ret.unix;",
        "ld.global.u32 %r1, [%rd1];",
        "ld.global.u32 .nc %r1, [%rd1];",
        "ld.global.u32\n%r1, [%rd1];",
        "ld.global.u32%r1, [%rd1];",
        "ld.global.u32 : ret;",
        "ld.volatile.shared.u32 %r1, [%rd1];",
        "ld.relaxed.gpu.v2.u32 {%r1, %r2}, [%rd1];",
        "ld.global.nc.L2::64B.u8 %r1, [%rd1];",
        "ld.global.nc.L2::64B.u32 %r1, [%rd1];",
        "ld.global.nc.L2::64B.u64 %r1, [%rd1];",
        "ld.global.nc.L2::128B.u64\n%r1, [%rd1];",
        "ld.global.nc.L2::128B .u64 %r1, [%rd1];",
        "ld.global.nc.L2::128B.u64 .v2 {%r1, %r2}, [%rd1];",
    ];
    let parse = |text: &str| parse_statements(&format!("{text:80}")).map_err(|error| error.to_string());
    let fresh = texts.map(|text| std::thread::spawn(move || parse(text)).join().unwrap());
    assert_eq!(fresh.iter().filter(|result| result.is_err()).count(), 2);
    for _ in 0..2 {
        assert_eq!(texts.map(parse), fresh);
    }
}

#[test]
fn more_spellings_than_are_remembered_parse_alike() {
    let expected = parse_instruction("add.sat.s32 d, a, b").unwrap();
    for pattern in 0..5000 {
        let text = format!("add{}.s32{} d, a, b", ".sat".repeat(pattern % 71), ".sat".repeat(1 + pattern / 71));
        assert_eq!(parse_instruction(&text).unwrap(), expected);
    }
}
