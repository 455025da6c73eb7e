use ptx_analysis::{ParameterError, add_parameter};
use ptx_ast::Type;

use crate::module;

#[test]
fn the_value_goes_from_each_kernel_down_to_where_it_is_needed() {
    let mut changed = module(
        ".func leaf(); .func other() {} .func also(); .func leaf() {} .alias also, leaf;
        .func (.reg .b32 r) middle(.reg .b32 a) { call other; { call also; } call (r), middle, (a); }
        .entry k() { .reg .b32 r; call (r), middle, (1); } .entry apart() { call other; }",
    );
    let functions = add_parameter(&mut changed, "log", Type::U64, |function| function.name == "leaf").unwrap();
    assert_eq!(functions, ["leaf", "middle", "k", "also"]);

    let (new, load) = (".param .u64 log", ".reg .u64 log_value; ld.param.u64 log_value, [log];");
    let expected = module(&format!(
        ".func leaf({new}); .func other() {{}} .func also({new}); .func leaf({new}) {{}} .alias also, leaf;
        .func (.reg .b32 r) middle(.reg .b32 a, {new}) {{
            {load} call other; {{ call also, (log_value); }} call (r), middle, (a, log_value);
        }}
        .entry k({new}) {{ {load} .reg .b32 r; call (r), middle, (1, log_value); }} .entry apart() {{ call other; }}"
    ));
    assert!(changed == expected, "{changed}");
    assert_eq!(ptx_check::check(&changed), []);
}

#[test]
fn what_cannot_follow_is_refused() {
    let f = || "f".into();
    for (items, expected) in [
        (".func f() {} .global .u64 table = f;", ParameterError::AddressTaken(f())),
        (".func f() {} .entry k() { t: .calltargets f; call p, t; }", ParameterError::AddressTaken(f())),
        (".entry f() {} .entry k() { mov.u64 a, f; }", ParameterError::AddressTaken(f())),
        (".func f(.param .b8 rest[]) {}", ParameterError::Variadic(f())),
        (".func f() { { .reg .b32 x<2>; } }", ParameterError::NameTaken { name: "x1".into(), function: f() }),
        (
            ".global .u32 x1; .func f() { st.u32 [x1], 0; }",
            ParameterError::NameTaken { name: "x1".into(), function: f() },
        ),
    ] {
        let mut changed = module(items);
        assert_eq!(add_parameter(&mut changed, "x1", Type::U32, |function| function.name == "f"), Err(expected));
        assert_eq!(changed, module(items));
    }
    assert_eq!(add_parameter(&mut module(""), "x", Type::U8, |_| true), Err(ParameterError::UnsupportedType(Type::U8)));
}
