use ptx_analysis::extract;
use ptx_parser::parse;

use crate::{accepted_cases, module};

#[test]
fn only_what_the_kernel_reaches_stays() {
    let whole = module(
        ".extern .func unused(); .func pointed(); .func other(); .global .u32 a, b, hidden, range<4>;
        .global .u64 table = pointed, spare = unused;
        .entry first() { .extern .func inner(); call unused; }
        .func real() { ld.u32 r, [range2]; } .alias other, real;
        .entry k() { .reg .u64 hidden; ld.u64 hidden, [table]; call other; call inner; }
        .func pointed() { st.u32 [b], 1; }",
    );
    let expected = module(
        ".func pointed(); .func other(); .global .u32 b, range<4>; .global .u64 table = pointed; .extern .func inner();
        .func real() { ld.u32 r, [range2]; } .alias other, real;
        .entry k() { .reg .u64 hidden; ld.u64 hidden, [table]; call other; call inner; }
        .func pointed() { st.u32 [b], 1; }",
    );
    assert_eq!(extract(&whole, "k").unwrap(), expected);
}

#[test]
fn a_debug_build_keeps_its_line_numbers_and_loses_its_dwarf() {
    let whole = r#".version 8.0 .target sm_80, debug
        .entry other() { .loc 1 9 9 begin: ret; }
        .entry k() { .loc 2 1 1 .loc 2 5 1, function_name b, inlined_at 2 1 1 .loc 2 7 1, function_name a, inlined_at 1 9 9 ret; }
        .file 1 "one" .file 2 "two"
        .section .debug_info { .b64 begin } .section .debug_str { a: .b8 97, 0 b: .b8 98, 0 c: .b8 99, 0 }"#;
    let expected = r#".version 8.0 .target sm_80
        .entry k() { .loc 2 1 1 .loc 2 5 1, function_name b, inlined_at 2 1 1 .loc 1 9 9 .loc 2 7 1, function_name a, inlined_at 1 9 9 ret; }
        .file 1 "one" .file 2 "two" .section .debug_str { a: .b8 97, 0 b: .b8 98, 0 }"#;
    assert_eq!(extract(&parse(whole).unwrap(), "k").unwrap(), parse(expected).unwrap());
}

#[test]
fn a_chain_of_inlining_through_another_function_stays_whole() {
    let kernel =
        ".loc 3 7 1, function_name b, inlined_at 2 6 1 trap; .loc 3 8 1, function_name b, inlined_at 2 6 1 ret;";
    let chain = ".loc 1 5 1 .loc 2 6 1, function_name a, inlined_at 1 5 1";
    let data = r#".file 1 "a" .file 2 "b" .file 3 "c" .section .debug_str { a: .b8 97, 0 b: .b8 98, 0 }"#;
    let whole = module(&format!(
        ".entry other() {{ {chain} ret; .loc 1 5 1, function_name b, inlined_at 2 6 1 }} .entry k() {{ {kernel} }} {data}"
    ));
    assert_eq!(extract(&whole, "k").unwrap(), module(&format!(".entry k() {{ {chain} {kernel} }} {data}")));
}

#[test]
fn the_numbers_of_files_get_no_gap() {
    let kept = r#".file 1 "a" .file 2 "b" .entry k() { .loc 2 1 1 ret; }"#;
    assert_eq!(extract(&module(&format!(r#"{kept} .file 3 "c""#)), "k").unwrap(), module(kept));
}

#[test]
fn a_string_goes_on_to_its_nul() {
    let kernel = r#".file 1 "a" .entry k() { .loc 1 5 1 .loc 1 6 1, function_name used, inlined_at 1 5 1 ret; }"#;
    for (strings, kept) in [
        ("before: .b8 1 used: .b8 2 inner: .b8 3, 0 after: .b8 4, 0", "used: .b8 2 inner: .b8 3, 0"),
        ("used: .b8 2 } .section .debug_str { .b8 0x0 after: .b8 4, 0", "used: .b8 2 } .section .debug_str { .b8 0x0"),
    ] {
        let with = |strings| module(&format!("{kernel} .section .debug_str {{ {strings} }}"));
        assert_eq!(extract(&with(strings), "k").unwrap(), with(kept));
    }
}

#[test]
fn a_call_through_a_pointer_reaches_the_functions_whose_address_is_taken() {
    let reached = ".func f() {} .global .u64 table = f; .func g() {}
        .entry k() { .reg .b64 d; t: .callprototype _ (); call d, t; }";
    let others = ".func h() {} .entry other() { .reg .b64 d; mov.b64 d, g; call h; }";
    assert_eq!(extract(&module(&format!("{reached} {others}")), "k").unwrap(), module(reached));
}

#[test]
fn an_unknown_name_lists_the_near_ones() {
    let whole = module(".entry _Z5saxpyPf() {} .entry reduce() {} .func helper() {} .extern .func outside();");
    let near = |name| extract(&whole, name).unwrap_err().near;
    assert_eq!(near("saxpy"), ["_Z5saxpyPf"]);
    assert_eq!(near("redcue"), ["reduce"]);
    assert_eq!(near("outside"), ["_Z5saxpyPf", "reduce"]);
}

#[test]
fn every_function_of_the_valid_cases_extracts_without_a_new_fault() {
    for (path, text) in accepted_cases() {
        let whole = parse(&text).unwrap();
        let known = ptx_check::check(&whole);
        for function in whole.functions().filter(|function| function.body.is_some()) {
            let mut faults = ptx_check::check(&extract(&whole, function.name.as_str()).unwrap());
            faults.retain(|fault| !known.contains(fault));
            assert_eq!(faults, [], "{} of {path}", function.name);
        }
    }
}
