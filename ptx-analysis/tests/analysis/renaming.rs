use std::assert_matches;

use ptx_analysis::{RenameError, rename, rename_with};
use ptx_ast::Module;

use crate::module;

/// The module after one renaming. A refusal must leave it as it was.
fn renamed(items: &str, function: Option<&str>, old: &str, new: &str) -> Result<Module, RenameError> {
    let mut edited = module(items);
    rename(&mut edited, function, old, new).inspect_err(|_| assert_eq!(edited, module(items)))?;
    Ok(edited)
}

#[test]
fn a_global_is_renamed_wherever_nothing_hides_it() {
    let text = |g: &str| {
        format!(
            ".global .u32 {g}; .global .u64 p = generic({g});
            .entry k() {{ .reg .u32 r; ld.u32 r, [{g}+4]; {{ .reg .u64 g; ld.u32 r, [g]; }} }}"
        )
    };
    assert_eq!(renamed(&text("g"), None, "g", "new"), Ok(module(&text("new"))));
}

#[test]
fn a_function_is_renamed_with_its_prototypes_and_lists() {
    let text = |f: &str| {
        format!(
            ".func {f}(); .func a(); .entry k() {{ t: .calltargets {f}; call {f}; }} .func {f}() {{}} .alias a, {f};"
        )
    };
    assert_eq!(renamed(&text("f"), None, "f", "new"), Ok(module(&text("new"))));
}

#[test]
fn a_member_of_a_range_gets_its_own_declaration() {
    let before = ".entry k() { .reg .b32 %r<4>; mov.b32 %r1, %r01; { .reg .b32 %r1; mov.b32 %r1, %r2; } }";
    let after = ".entry k() { .reg .b32 %r<4>, sum; mov.b32 sum, sum; { .reg .b32 %r1; mov.b32 %r1, %r2; } }";
    assert_eq!(renamed(before, Some("k"), "%r1", "sum"), Ok(module(after)));
    assert_matches!(renamed(before, Some("k"), "%r1", "%r3"), Err(RenameError::Conflict { .. }));
}

#[test]
fn names_change_at_once_and_a_prefix_renames_its_range() {
    let mut edited = module(".entry k() { .reg .b32 a<20>, b<20>; mov.b32 a1, b19; }");
    let swap = |name: &str| {
        [("a", "b"), ("b", "a_long_prefix_")].into_iter().find(|pair| pair.0 == name).map(|pair| pair.1.into())
    };
    rename_with(&mut edited, |declared| swap(declared.symbol.name.as_str())).unwrap();
    assert_eq!(edited, module(".entry k() { .reg .b32 b<20>, a_long_prefix_<20>; mov.b32 b1, a_long_prefix_19; }"));
}

#[test]
fn a_change_of_meaning_is_refused() {
    let items = ".global .u32 g; .entry k() { .reg .b32 a, b, unused, %r<4>; ld.u32 a, [g]; mov.u32 b, %tid.x;
        { .reg .b32 inner, twice; mov.b32 inner, a; } { .reg .b32 twice; } t: .branchtargets L<1>; L0: ret; }";
    for (old, new) in
        [("a", "b"), ("a", "g"), ("a", "inner"), ("inner", "a"), ("unused", "%tid"), ("a", "%r2"), ("L0", "M")]
    {
        assert_matches!(renamed(items, Some("k"), old, new), Err(RenameError::Conflict { .. }), "{old} to {new}");
    }
    assert_eq!(renamed(items, Some("k"), "a", "x; trap"), Err(RenameError::InvalidName("x; trap".into())));
    assert_eq!(renamed(items, Some("k"), "g", "x"), Err(RenameError::NotFound("g".into())));
    assert_eq!(renamed(items, Some("k"), "twice", "x"), Err(RenameError::Ambiguous("twice".into())));
}

/// Two functions whose DWARF data puts a variable in `%r1`, unless `first` spells another register for the first.
fn with_dwarf(declared: &str, used: &str, label: &str, first: &str) -> String {
    format!(
        ".func f() {{ .reg .b32 {declared}; {label}: mov.b32 {used}, 0; }}
        .func g() {{ .reg .b32 %r<2>; begin_g: mov.b32 %r1, 0; }}
        .section .debug_info {{ .b64 {label} .b8 5 .b8 144 // DW_OP_regx
            .b8 {first} .b64 begin_g .b8 5, 144, 177, 228, 149, 1 }}"
    )
}

#[test]
fn dwarf_data_follows_labels_and_the_registers_of_the_right_function() {
    const R1: &str = "177, 228, 149, 1";
    const X1: &str = "177, 240, 149, 1";
    let before = with_dwarf("%r<2>", "%r1", "begin_f", R1);
    assert_eq!(renamed(&before, Some("f"), "begin_f", "start"), Ok(module(&with_dwarf("%r<2>", "%r1", "start", R1))));
    assert_eq!(renamed(&before, Some("f"), "%r1", "%x1"), Ok(module(&with_dwarf("%r<2>, %x1", "%x1", "begin_f", X1))));
    assert_eq!(renamed(&before, Some("f"), "%r1", "%long"), Err(RenameError::SpelledInDebugData("%r1".into())));
    assert_eq!(
        renamed(&before, Some("f"), "begin_f", "begin_g"),
        Err(RenameError::AmbiguousInDebugData("begin_g".into()))
    );
    assert!(renamed(&before, Some("f"), "%r0", "%long").is_ok());
}

#[test]
fn a_name_that_ptxas_keeps_is_refused_at_module_scope() {
    let mut module = module(".global .u32 g; .entry k() { .reg .b32 r; }");
    assert_eq!(rename(&mut module, None, "g", "A7"), Err(RenameError::InvalidName("A7".into())));
    assert_eq!(rename(&mut module, Some("k"), "r", "A7"), Ok(()));
}

#[test]
fn many_names_change_in_one_pass() {
    let before = ".entry a() { .reg .b32 %r<4>; mov.b32 %r1, %r2; } .entry b() { .reg .b32 x; L: bra L; }";
    let mut changed = module(before);
    let renamings = [
        (None, "a", "b"),
        (None, "b", "a"),
        (Some("a"), "%r2", "from"),
        (Some("a"), "%r1", "to"),
        (Some("b"), "L", "top"),
    ];
    ptx_analysis::rename_all(&mut changed, renamings).unwrap();
    assert_eq!(
        changed,
        module(".entry b() { .reg .b32 %r<4>, from, to; mov.b32 to, from; } .entry a() { .reg .b32 x; top: bra top; }")
    );

    let mut refused = module(before);
    let twice = ptx_analysis::rename_all(&mut refused, [(Some("a"), "%r1", "p"), (Some("a"), "%r01", "q")]);
    assert_eq!(twice, Err(RenameError::ListedTwice("%r01".into())));
    assert!(ptx_analysis::rename_all(&mut refused, [(Some("a"), "%r1", "same"), (Some("a"), "%r2", "same")]).is_err());
    assert_eq!(refused, module(before));
}
