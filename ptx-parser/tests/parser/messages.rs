use ptx_parser::{codes, parse};

use crate::kernel;

fn rendered(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().map(|text| parse(&text).expect_err(&text).render("k.ptx", &text) + "\n\n").collect()
}

#[test]
fn an_error_has_line_column_and_cause() {
    let error = parse(&kernel("/* é */ add.f33 d, a, b;")).unwrap_err();
    assert_eq!(error.to_string(), "3:12: `add` has no `.f33`; did you mean `.f32`?");
}

#[test]
fn instructions() {
    let statements = [
        "add.f33 d, a, b;",
        "add.rn.s32 d, a, b;",
        "add.rn.rz.f32 d, a, b;",
        "add.ftz.ftz.f32 d, a, b;",
        "mul.s32.lo d, a, b;",
        "popc d, a;",
        "addd.s32 d, a, b;",
        "ADD.s32 d, a, b;",
        "popc.b32 d, a, b;",
        "popc.b32 d a;",
        "ret\nexit;",
    ];
    insta::assert_snapshot!(rendered(statements.map(kernel)));
}

#[test]
fn operands_and_statements() {
    let statements = [
        "ld.u32 r, [a-4];",
        "mov.f32 f, -0f3F800000;",
        "mov.u32 r, 089;",
        "mov.u64 r, 999999999999999999999999999999;",
        "mov.f64 f, 1e999;",
        "mov.u32 r, (.u32)1;",
        "mov.u32 r, ;",
        ".rge .b32 r;",
        ".reg .b33 r;",
        ".reg .b32 r<4294967296>;",
        ".branchtargets a;",
        "WARP_SZ: ret;",
        ".entry inner() {}",
        "{",
    ];
    insta::assert_snapshot!(rendered(statements.map(kernel)));
}

#[test]
fn items_and_tokens() {
    let texts = [
        ".version\n8.0",
        ".verison 8.0",
        ".entry k() .maxntid 1, 2, 3, 4 {}",
        ".entry k() .maxtnid 1 {}",
        "#define N 4\n",
        "/* open",
        ".file 1 \"a\\\"b\"",
        ".file 1 \"é\"",
        ".global\u{a0}.u32 x;",
        ".global .u32",
    ];
    insta::assert_snapshot!(rendered(texts.map(String::from)));
}

#[test]
fn early_ptx_that_is_not_supported_is_named() {
    let text = ".struct s { .u32 a; };";
    for text in [text.into(), kernel(text)] {
        let error = parse(&text).unwrap_err().diagnostic;
        assert_eq!(error.code, codes::UNSUPPORTED);
        assert!(error.message.starts_with("`.struct`"), "{error}");
    }
}
