//! Messages give the remedy, and point at the right word.

use ptx_ast::{Diagnostic, Report};

/// The only fault of a line in a kernel, and its column.
fn fault(line: &str) -> (Diagnostic, usize) {
    let text = format!(
        ".version 8.0 .target sm_80 .func two(.reg .b32 a, .reg .b64 b) {{}} .entry k() {{
        .reg .f32 f, add, s32; .reg .b32 r; .reg .b64 a; .reg .pred p; .reg .b16 h;\n{line}\n}}"
    );
    let (module, mut faults) = ptx_check::check_text(&text);
    assert_eq!(faults.len(), 1, "{line}: {faults:?}");
    let column = Report::new("", &text, module.source).position(&faults[0]).unwrap().column;
    (faults.remove(0), column)
}

#[test]
fn a_bit_type_is_offered_wherever_it_would_do() {
    for (line, ty, mnemonic) in [
        ("st.global.v2.bf16 [a], {h, h};", ".b16", "st.global.v2.b16"),
        ("ld.shared.f16x2 r, [a];", ".b32", "ld.shared.b32"),
        ("and.u64 a, a, a;", ".b64", "and.b64"),
        ("shfl.sync.down.f32 f, f, 1, 31, -1;", ".b32", "shfl.sync.down.b32"),
        ("atom.global.cas.f32 f, [a], f, f;", ".b32", "atom.global.cas.b32"),
    ] {
        assert_eq!(fault(line).0.help.unwrap(), format!("use `{ty}`, which has the same size: `{mnemonic}`"));
    }
    assert!(fault("popc.f16 r, h;").0.help.unwrap().starts_with("the nearest form"));
}

#[test]
fn a_missing_modifier_is_named() {
    for (line, message, help) in [
        ("ex2.f32 f, f;", "`ex2.f32` needs `.approx` with", "write `ex2.approx.f32`"),
        ("ex2.f16 h, h;", "`ex2.f16` needs `.approx`", "write `ex2.approx.f16`"),
        ("div.f32 f, f, f;", "`div.f32` needs `.full`, `.approx`, `.rn`,", "for example, write `div.full.f32`"),
        ("mad.f32 f, f, f, f;", "`mad.f32` needs `.rn`, `.rz`, `.rm` or `.rp`", "for example, write `mad.rn.f32`"),
        (
            "vote.all.pred p, p;",
            "`vote.all.pred` needs `.sync`",
            "write `vote.sync.all.pred`, and add `member_mask` to the operands",
        ),
        (
            "shfl.down.b32 r, r, 1, 31;",
            "`shfl.down.b32` needs `.sync`",
            "write `shfl.sync.down.b32`, and add `member_mask` to the operands",
        ),
        ("shfl.down.b32 r, r, 1, 31, -1;", "`shfl.down.b32` takes 4 operands", "`shfl.sync.down.b32` takes 5"),
    ] {
        let (fault, _) = fault(line);
        assert!(fault.message.starts_with(message), "{}", fault.message);
        assert_eq!(fault.help.unwrap(), help);
    }
}

#[test]
fn the_caret_is_at_the_occurrence_that_is_at_fault() {
    for marked in [
        "shl.b64 a, a, ^a;",
        "shl.b64 a, /* a */ a, ^a;",
        "@p selp.b32 r, r, ^p, p;",
        "@^r add.s32 r, r, r;",
        "add.s32 r, r, ^add;",
        "add.s32 r, r, ^s32;",
        "ld.global.u32 r, [^r];",
        "call two, (r, ^r);",
        ".reg .b32 u, v, ^u;",
    ] {
        assert_eq!(fault(&marked.replace('^', "")).1, marked.find('^').unwrap() + 1, "{marked}");
    }
}
