use std::assert_matches;

use ptx_ast::{Guard, StatementKind, UnknownInstruction};
use ptx_parser::{Options, parse_operand, parse_statement};

fn keep(text: &str) -> Result<StatementKind, ptx_parser::ParseError> {
    Options::default().keep_unknown_instructions().parse_statement(text).map(|statement| statement.kind)
}

fn unknown(text: &str) -> UnknownInstruction {
    assert!(parse_statement(text).is_err(), "{text} is an error by default");
    let Ok(StatementKind::UnknownInstruction(unknown)) = keep(text) else { panic!("{text}: {:?}", keep(text)) };
    *unknown
}

#[test]
fn an_unknown_opcode_keeps_its_guard_modifiers_and_parsed_operands() {
    let found = unknown("@!p warp9.go::fast .f32 {a, b}, [c+4], (1+2)*3, (x, y);");
    assert_eq!(found.guard, Some(Guard::unless("p")));
    assert_eq!(found.opcode, "warp9");
    assert_eq!(found.modifiers, [".go::fast", ".f32"]);
    assert_eq!(found.operands, ["{a, b}", "[c+4]", "(1+2)*3", "(x, y)"].map(|text| parse_operand(text).unwrap()));
}

#[test]
fn a_known_opcode_may_have_a_new_modifier_or_more_operands() {
    assert_eq!(unknown("add.f33 d, a, b;").modifiers, [".f33"]);
    assert_eq!(unknown(&format!("add.s32 d{};", ", %r1".repeat(39))).operands.len(), 40);
}

#[test]
fn a_known_name_with_a_space_in_it_stays_an_error() {
    assert!(keep("mul .wide.s32 d, a, b;").is_err());
    assert_eq!(unknown("mul .wide.s33 d, a, b;").modifiers, [".wide", ".s33"]);
}

#[test]
fn known_instructions_stay_typed_and_bad_grammar_stays_an_error() {
    assert_matches!(keep("add.s32 d, a, b;"), Ok(StatementKind::Instruction { .. }));
    assert!(keep("warp9 a b;").is_err());
}

#[test]
fn source_begin_is_never_a_modifier_or_a_selector() {
    let options = ptx_parser::Options::default().keep_unknown_instructions();
    assert!(options.parse_statement("ret.source_start;").is_ok());
    for text in ["ret.source_begin;", "frob .source_begin;", "mov.b32 a, b.source_begin;"] {
        assert!(options.parse_statement(text).is_err(), "{text}");
    }
}
