use ptx_analysis::renumber;

use crate::module;

#[track_caller]
fn assert_renumbers(items: &str, expected: &str) {
    let mut changed = module(items);
    renumber(&mut changed);
    assert!(changed == module(expected), "{changed}");
    renumber(&mut changed);
    assert!(changed == module(expected), "the second time: {changed}");
}

#[test]
fn names_follow_first_use_in_each_function() {
    let body = "{ .reg .b32 %r<99>, unused; .reg .pred stop; .reg .v2 .u16 v; top: mov.b32 %r70, %r3;
        @stop bra out; { .reg .f32 %r3; mov.b32 %r3, %r70; } mov.u16 v.x, 0; bra top; out: }";
    let expected =
        "{ .reg .b32 %r<2>; .reg .pred %p<1>; .reg .f32 %f<1>; .reg .v2 .u16 %v2u16_<1>; $L__0: mov.b32 %r0, %r1;
        @%p0 bra $L__1; { mov.b32 %f0, %r0; } mov.u16 %v2u16_0.x, 0; bra $L__0; $L__1: }";
    assert_renumbers(
        &format!(".entry a() {body} .entry b() {body}"),
        &format!(".entry a() {expected} .entry b() {expected}"),
    );
}

#[test]
fn new_names_keep_clear_of_those_that_stay() {
    assert_renumbers(
        ".global .u32 $L__0; .func f(.reg .b32 %r0) { .reg .b32 a; x: add.u32 a, %r0, %r_0; }",
        ".global .u32 $L__0; .func f(.reg .b32 %r0) { .reg .b32 %r__<1>; $L___0: add.u32 %r__0, %r0, %r_0; }",
    );
}

#[test]
fn what_dwarf_or_a_range_of_labels_names_stays() {
    // DW_OP_regx, and `%r7` as a number.
    let dwarf = ".section .debug_info { .b64 begin .b8 144, 183, 228, 149, 1 }";
    assert_renumbers(
        &format!(".entry k() {{ .reg .b32 %r<9>; begin: mov.b32 %r7, %r8; t: .branchtargets L<1>; L0: end: }} {dwarf}"),
        &format!(
            ".entry k() {{ .reg .b32 %r_<1>; .reg .b32 %r<9>; begin: mov.b32 %r7, %r_0; $L__0: .branchtargets L<1>; L0: $L__1: }} {dwarf}"
        ),
    );
}
