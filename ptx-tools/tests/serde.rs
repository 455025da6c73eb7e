//! The tree through serde and back. This package is the one that always has that feature.

use ptx::ast::{Comment, Name, StringLiteral};
use ptx::{Instruction, Module};
use serde_json::{from_value, json};

#[test]
fn every_valid_case_keeps_its_tree_and_its_text() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases/accept")).unwrap() {
        let path = entry.unwrap().path();
        let module = ptx::parse(&String::from_utf8_lossy(&std::fs::read(&path).unwrap())).unwrap();
        // Reading from a `Value` has no limit on depth.
        let again: Module = from_value(serde_json::to_value(&module).unwrap()).unwrap();
        assert!(again == module && ptx::print(&again) == ptx::print(&module), "{}", path.display());
    }
}

#[test]
fn an_instruction_is_written_by_field_names() {
    let instruction = ptx::parse_instruction("ld.global.nc.u32 r, [a]").unwrap();
    let expected = json!({
        "opcode": "ld",
        "modifiers": {"space": ".global", "nc": ".nc", "ty": ".u32"},
        "operands": {"d": {"Name": "r"}, "address": {"Address": {"base": "a", "offset": null, "unified": false}}},
    });
    assert_eq!(serde_json::to_value(&instruction).unwrap(), expected);
}

#[test]
fn a_faulty_instruction_is_an_error_that_names_the_field() {
    let operands = json!({"d": "Sink", "address": "Sink"});
    for (opcode, modifiers, operands, message) in [
        ("lod", json!({}), json!({}), "there is no opcode \"lod\""),
        ("ld", json!({}), operands.clone(), "`ld` needs the field `ty`"),
        ("ld", json!({"ty": ".u32"}), json!({"d": "Sink"}), "`ld` needs the field `address`"),
        ("ld", json!({"ty": ".global"}), operands.clone(), "the field `ty` of `ld` cannot hold \".global\""),
        ("ld", json!({"ty": ".u32", "x": ".x"}), operands, "`ld` has no field \"x\""),
    ] {
        let written = json!({"opcode": opcode, "modifiers": modifiers, "operands": operands});
        assert_eq!(from_value::<Instruction>(written).unwrap_err().to_string(), message);
    }
}

#[test]
fn text_that_is_read_stays_in_its_place() {
    assert_eq!(from_value::<Name>(json!("a;b")).unwrap(), "a$3Bb");
    assert_eq!(from_value::<StringLiteral>(json!("a\"b")).unwrap(), "a'b");
    let comment: Comment = from_value(json!({"text": "a\n*/ trap;", "block": false})).unwrap();
    assert_eq!((comment.text(), comment.is_block()), ("a\n* / trap;", true));
}

/// The JSON is what `dump` of the first release printed for the text beside it.
#[test]
fn json_of_format_1_opens_whole() {
    let stored: Module = serde_json::from_str(include_str!("stored/format_1.json")).unwrap();
    let expected = ptx::parse(include_str!("stored/format_1.ptx")).unwrap();
    assert_eq!(ptx::print(&stored), ptx::print(&expected));
    assert_eq!(stored, expected);
}
