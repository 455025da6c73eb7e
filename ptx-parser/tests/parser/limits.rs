//! `cargo xtask limits` tries these and more at full size, with caps on time and memory.

use ptx_ast::MAX_NESTING;
use ptx_parser::{codes, parse, parse_recovering};

use crate::kernel;

/// Each kind of nesting, this deep.
fn nested(depth: usize) -> [String; 7] {
    let wrap = |open: &str, middle: &str, close: &str| open.repeat(depth) + middle + &close.repeat(depth);
    let variable = |value: String| format!(".global .u32 x = {value};");
    [
        kernel(&wrap("{", "ret;", "}")),
        variable(wrap("{", "1", "}")),
        variable(wrap("(", "1", ")")),
        variable(wrap("~", "1", "")),
        variable(wrap("(.u64)", "1", "")),
        variable(wrap("1 ? 1 : ", "1", "")),
        variable(wrap("1 || 1 && 1 | 1 ^ 1 & 1 == 1 < 1 << 1 + 1 * (", "1", ")")),
    ]
}

#[test]
fn the_deepest_nesting_fits_the_stack_of_a_test_thread() {
    for text in nested(MAX_NESTING) {
        let module = parse(&text).unwrap();
        assert!(module.clone() == module);
    }
}

#[test]
fn deeper_nesting_is_one_fault() {
    for text in [nested(MAX_NESTING + 1), nested(20_000)].concat() {
        assert_eq!(parse(&text).unwrap_err().diagnostic.code, codes::LIMIT);
        assert_eq!(parse_recovering(&text).errors.len(), 1);
    }
}

#[test]
fn a_fault_gives_its_depth_back() {
    let text = kernel(&"{ mov.u32 r, ((1 +)); }\n".repeat(2 * MAX_NESTING));
    let errors = parse_recovering(&text).errors;
    assert_eq!(errors.iter().filter(|error| error.code == codes::SYNTAX).count(), 2 * MAX_NESTING);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_text_past_2_gib_is_refused() {
    // Zeros that are only read take no memory.
    let text = String::from_utf8(vec![0; ptx_parser::MAX_INPUT + 1]).unwrap();
    assert_eq!(parse(&text).unwrap_err().diagnostic.code, codes::LIMIT);
}
