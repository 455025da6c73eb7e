//! `cargo xtask conform -s constants` compares random expressions with ptxas; these pin the rules.

use ptx_ast::Value::{Double, Signed, Single, Unsigned};
use ptx_ast::{EvalError, Value};

fn evaluate(text: &str) -> Result<Value, EvalError> {
    ptx_parser::parse_expr(text).unwrap().evaluate()
}

fn assert_values(cases: &[(&str, Value)]) {
    for &(text, value) in cases {
        assert_eq!(evaluate(text), Ok(value), "{text}");
    }
}

#[test]
fn literals_are_signed_unless_marked_or_too_large() {
    assert_values(&[
        ("0x10 + 010 + 0b10 + 10", Signed(36)),
        ("1U", Unsigned(1)),
        ("9223372036854775807", Signed(i64::MAX)),
        ("9223372036854775808", Unsigned(1 << 63)),
        ("18446744073709551616", Signed(0)),
        ("WARP_SZ", Signed(32)),
    ]);
}

#[test]
fn operators_bind_as_in_c() {
    assert_values(&[
        ("1 + 2 * 3", Signed(7)),
        ("10 - 3 - 2", Signed(5)),
        ("1 << 2 + 1", Signed(8)),
        ("1 | 2 ^ 3 & 5", Signed(3)),
        ("2 == 2 < 3", Signed(0)),
        ("1 || 0 && 0", Signed(1)),
        ("0 ? 1 : 0 ? 2 : 3", Signed(3)),
        ("!0 + !7", Signed(1)),
    ]);
}

#[test]
fn signedness_decides_division_shifts_and_comparison() {
    assert_values(&[
        ("-7 / 2", Signed(-3)),
        ("-2 / 2U", Unsigned(u64::MAX / 2)),
        ("-7 % 4", Unsigned(1)),
        ("-8 >> 1U", Signed(-4)),
        ("(.u64)-8 >> 61", Unsigned(7)),
        ("1 << 65", Signed(2)),
        ("-1 < 0", Signed(1)),
        ("-1 < 0U", Signed(0)),
        ("~0", Unsigned(u64::MAX)),
        ("(.s64)~0", Signed(-1)),
        ("1 ? -1 : 0U", Signed(-1)),
        ("9223372036854775807 + 1", Signed(i64::MIN)),
    ]);
}

#[test]
fn floats_are_doubles_and_a_0f_literal_is_not_converted() {
    assert_values(&[
        ("1. / 4. - .5", Double(-0.25)),
        ("-0d3FF0000000000000", Double(-1.0)),
        ("1e1 > 9.5", Signed(1)),
        ("0f3F800000", Single(1.0)),
        ("-(0f3F800000)", Double(-f64::from_bits(0x3f80_0000))),
    ]);
}

#[test]
fn what_ptxas_refuses_has_no_value() {
    for (text, error) in [
        ("1 / 0", EvalError::DivisionByZero),
        ("1 % 0", EvalError::DivisionByZero),
        ("1.0 / 0.0", EvalError::DivisionByZero),
        ("1 ? 2 : 1 / 0", EvalError::DivisionByZero),
        ("0 && 1 / 0", EvalError::DivisionByZero),
        ("(-9223372036854775807 - 1) / -1", EvalError::Overflow),
        ("1 + 2.0", EvalError::MixedTypes),
        ("1.0 << 2.0", EvalError::NotInteger),
        ("1 ? 1.0 : 2.0", EvalError::NotInteger),
        ("~1.0", EvalError::NotInteger),
    ] {
        assert_eq!(evaluate(text), Err(error), "{text}");
    }
}

#[test]
fn a_long_sum_needs_no_deep_recursion() {
    assert_eq!(evaluate(&format!("0{}", "+1".repeat(100_000))), Ok(Signed(100_000)));
}
