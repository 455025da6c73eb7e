//! Each thread remembers the instructions that have passed. That must never change a verdict.

use std::thread;

use ptx_check::check_text;

const INSTRUCTIONS: [&str; 7] = [
    "add.f64 d, d, #;",
    "mov.b64 d, #;",
    "mov.u16 h, #;",
    "ld.param.u32 r, #;",
    "@p st.param.u32 #, r;",
    "ld.shared::cta.u32 r, #;",
    "bar.sync #;",
];
const OPERANDS: [&str; 26] = [
    "r",
    "d",
    "h",
    "v",
    "p",
    "0",
    "16",
    "1.0",
    "0f00000000",
    "0f3F800000",
    "%tid.x",
    "%clusterid.x",
    "{r, r}",
    "{h, h}",
    "{r, h}",
    "tile",
    "argument",
    "L",
    "[d]",
    "[p]",
    "[L]",
    "[tile]",
    "[table]",
    "[input]",
    "[result]",
    "[argument]",
];

fn verdict(text: &str) -> Vec<String> {
    check_text(text).1.into_iter().map(|diagnostic| diagnostic.message).collect()
}

#[test]
fn earlier_modules_leave_no_trace() {
    let declarations = ".reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 d; .reg .v2 .b32 v; .shared .u32 tile;
        .const .u32 table; .param .u32 result, argument; L: call (result), f;";
    let mut texts = Vec::new();
    for header in [".version 8.0 .target sm_90", ".version 7.0 .target sm_80"] {
        for line in INSTRUCTIONS.iter().flat_map(|line| OPERANDS.map(|operand| line.replace('#', operand))) {
            let callee = ".extern .func (.param .u32 x) f();";
            texts.push(format!("{header} {callee} .entry k(.param .u32 input) {{ {declarations} {line} }}"));
        }
    }
    let alone: Vec<_> = texts.iter().map(|text| thread::scope(|s| s.spawn(|| verdict(text)).join().unwrap())).collect();
    assert!(alone.iter().any(Vec::is_empty) && !alone.iter().all(Vec::is_empty));
    for (text, expected) in texts.iter().zip(&alone).cycle().take(2 * texts.len()) {
        assert_eq!(&verdict(text), expected, "{text}");
    }
}
