//! Device functions, undefined names and counts of opcodes.

use ptx_analysis::{count_opcodes, device_functions, kernels, undefined_names};
use ptx_ast::{ISA, StateSpace};
use ptx_parser::{Options, parse};

/// Each undefined name, with a `?` if it is not even declared.
fn undefined(text: &str) -> Vec<String> {
    let module = parse(text).unwrap();
    let names = undefined_names(&module).into_iter();
    names.map(|it| format!("{}{}", it.name, if it.declaration.is_some() { "" } else { "?" })).collect()
}

#[test]
fn device_functions_are_those_with_bodies() {
    let module = parse(".func g(); .extern .func e(); .entry k() {} .func f() {} .func g() {}").unwrap();
    assert!(device_functions(&module).map(|function| function.name.as_str()).eq(["f", "g"]));
}

#[test]
fn undefined_names_come_once_in_order_of_use() {
    let text = ".extern .global .u32 x, unused; .extern .func f(); .extern .func g(); .func promised();
        .global .u64 table[] = {g, nowhere};
        .entry k() { .reg .b32 r; call f; ld.u32 r, [x]; call f; call promised; call builtin; bra lost;
            { .extern .func inner(.param .b32 a); call inner, (r); } }";
    assert_eq!(undefined(text), ["g", "nowhere?", "f", "x", "promised", "builtin?", "lost?", "inner"]);
}

#[test]
fn what_the_module_or_the_launch_provides_is_defined() {
    let text = ".func later(); .func other(); .extern .global .u32 x, hidden; .extern .shared .b8 dynamic[];
        .global .samplerref s = {filter_mode = linear};
        .entry k() { .reg .b64 r; .reg .b32 hidden; call later; call other; ld.u64 r, [x]; ld.u8 r, [dynamic];
            mov.b32 hidden, %tid.x; mov.b32 hidden, WARP_SZ; mov.b64 {hidden, _}, r;
            p: .callprototype _ (.param .b32 _, .param .b32 named); bra ahead; ahead: ret; }
        .func later() {} .alias other, later; .visible .global .u32 x;";
    assert_eq!(undefined(text), [""; 0]);
    assert_eq!(undefined(".extern .shared .b8 sized[4]; .entry k() { st.u8 [sized], 0; }"), ["sized"]);
}

#[test]
fn opcodes_are_counted_through_blocks_with_the_commonest_first() {
    let mut options = Options::default();
    options.unknown_instructions = true;
    let text = ".func f() { ret; } .entry k() { add.s32 a, a, 1; { @p add.f32 a, a, a; novel.x a; } add.f33 a; ret; }";
    let module = options.parse(text).unwrap();
    assert_eq!(count_opcodes(module.functions()), [("add", 3), ("ret", 2), ("novel", 1)]);
    assert_eq!(count_opcodes(device_functions(&module)), [("ret", 1)]);
}

#[test]
fn a_parameter_has_what_it_points_to() {
    let module = parse(".entry k(.param .u64 .ptr .shared .align 16 a, .param .u64 n) {}").unwrap();
    let parameters = kernels(&module, ISA.target("sm_80").unwrap()).remove(0).parameters;
    let pointers = parameters.iter().map(|it| it.pointer.map(|pointer| (pointer.space, pointer.align)));
    assert!(pointers.eq([Some((Some(StateSpace::Shared), Some(16))), None]));
}
