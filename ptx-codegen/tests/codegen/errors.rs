//! The messages for faults in a spec file.

use ptx_codegen::Source;

use crate::{extend, vocabulary};

const BASE: &str = r#"
@instruction copy "Copies a value.";
copy{.global}.sync.type  d, [address];
.type = { .b32, .b64 };
"#;

const FAULTS: &[&str] = &[
    "frob.type d, a;\n.type = { .u32, , .s32 };",
    "frob{.abs.}.f32 d, a;",
    "frob.{relu}.f32 d, a;",
    "frob.f32 d a;",
    "frob.atype d, a;\n.type = { .u32 };",
    "frob d, a{.asel};",
    "@since 7.8;\nfrob d;",
    "frob d;\n@since 19.9;",
    "frob d;\n@since 7.8 sm_91;",
    "frob d;\n@effects reads;",
    "@instruction frob;\nfrob.u32 d;\n@x: out ty;",
    "@instruction frob;\nfrob.u32 d;\n@d: out typ;",
    "@instruction frob;\nfrob.u32 d;\n@forbid .sat;",
    "@instruction frob;\nfrob.u32 d, a;\n@a: if(has(d));",
    "@instruction frob;\nknob.u32 d;",
    "@instruction frob;",
    "@instruction frob \"Frobs.\";\nfrob d, a;\nfrob a, d;",
    "@instruction frob \"Frobs.\";\nfrob{.sat} sat;",
    "@instruction frob;\n@let a = a;\nfrob d;\n@require a;",
    "frob_up d;\n@instruction frob.up;\nfrob.up d;",
    "option d;",
    "frob.mode d;\n.mode = { .a_b, .a::b };",
    "@type .u32 unsigned 32;",
    "@target sm_90 7.8;",
    "f\0r\0o\0b\0",
    // Each of these would change what exists.
    "copy.sync.u32 d;",
    "copy.u32 d, [a];",
    "copy.sync d, [a];",
    "@instruction copy as Duplicate;\ncopy.sync.u32 d, [a];",
    "@instruction copy;\n@field width: Type;\ncopy.sync.u32 d, [a];",
    "@instruction copy.global;\ncopy.global.u32 d, [a];",
];

fn message(text: &str) -> String {
    let base = vocabulary().into_iter().chain([Source::new("base.ptxspec", BASE)]).collect();
    extend(base, text).map(drop).expect_err(text).to_string()
}

#[test]
fn messages() {
    let messages = FAULTS.iter().map(|text| message(text)).collect::<Vec<_>>().join("\n\n");
    insta::assert_snapshot!(messages);
}

#[test]
fn limits_are_refused_at_once() {
    let many = |count, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let sets = many(7, &|level| format!(".s{level} = {{ {} }};\n", format!(".s{},", level + 1).repeat(50)));
    let lets = many(3, &|level| format!("@let v{level} = {} 1;\n", format!("v{} + ", level + 1).repeat(200)));
    for (text, limit) in [
        (format!("frob d, {};", "{".repeat(200_000)), "nest 8 brackets"),
        (format!("frob d; @require 1 \"\"; @require {}1;", "(".repeat(200_000)), "nest 8 brackets"),
        (format!("frob d; @require {}1;", "(/* ) */".repeat(200_000)), "nest 8 brackets"),
        (format!("frob d; @require {}1;", "!".repeat(200_000)), "256 operators"),
        (format!("frob{} d;", ".x".repeat(20_000)), "at most 32 modifiers"),
        (format!("frob{} d;", "{.x.y}".repeat(14)), "more than 4096 sequences"),
        (format!("frob.s0 d;\n{sets}.s7 = {{ none }};"), "more than 65536 words"),
        (format!("frob d;\n{lets}@let v3 = 1;\n@require v0;"), "more than 512 terms"),
        ("frob d;\n".repeat(2000), "at most 512 forms"),
        (format!("frob d{};", many(100, &|index| format!(", a{index}"))), "at most 16 operands"),
    ] {
        let message = message(&text);
        assert!(message.lines().next().is_some_and(|title| title.contains(limit)), "{limit}: {message:.200}");
    }
}
