//! `ptx::link`.

use std::assert_matches;

use ptx::{Module, check, codes, link, link_with_warnings, parse};

const HEADER: &str = ".version 8.0 .target sm_80 .address_size 64";

fn module(text: &str) -> Module {
    let header = if text.starts_with(".version") { "" } else { HEADER };
    parse(&format!("{header} {text}")).unwrap()
}

#[track_caller]
fn assert_links(inputs: &[&str], expected: &str) {
    let linked = link(inputs.iter().copied().map(module)).unwrap();
    assert!(linked == module(expected), "{linked}");
    assert_eq!(check(&linked), [], "{linked}");
}

#[track_caller]
fn assert_refused(inputs: &[&str], code: &str, words: &str) {
    let error = link(inputs.iter().copied().map(module)).unwrap_err();
    assert!(error.faults[0].diagnostic.code == code && error.to_string().contains(words), "{error}");
}

#[test]
fn a_function_is_declared_before_its_use_in_any_order() {
    let (caller, callee) =
        (".extern .func f(); .visible .entry k() { call f; }", ".visible .func f() .noreturn { trap; }");
    assert_links(
        &[caller, callee],
        &format!(".visible .func f() .noreturn; .visible .entry k() {{ call f; }} {callee}"),
    );
    assert_links(&[callee, caller], &format!("{callee} .visible .entry k() {{ call f; }}"));
    assert_links(
        &[callee, ".entry k() { { .extern .func f(); call f; } }"],
        &format!("{callee} .entry k() {{ {{ call f; }} }}"),
    );
}

#[test]
fn a_variable_is_defined_where_it_was_first_declared() {
    assert_links(
        &[".extern .global .align 16 .b8 x[], y[];", ".visible .global .u32 own, x = 7;"],
        ".visible .global .align 16 .u32 x = 7; .extern .global .align 16 .b8 y[]; .visible .global .u32 own;",
    );
}

#[test]
fn initial_values_may_name_each_other() {
    assert_links(
        &[
            ".extern .global .u64 b[]; .visible .global .u64 a = b;",
            ".extern .global .u64 a; .visible .global .u64 b[] = {a};",
        ],
        ".extern .global .u64 b[1]; .visible .global .u64 a = b; .visible .global .u64 b[] = {a};",
    );
}

#[test]
fn the_strongest_definition_counts_and_then_the_first() {
    let function = |linkage: &str, time: u32| format!("{linkage} .func f() {{ nanosleep.u32 {time}; }}");
    let (weak, other, strong) = (function(".weak", 1), function(".weak", 2), function(".visible", 3));
    assert_links(&[&weak, &other], &weak);
    assert_links(&[&weak, &strong, &other], &format!(".visible .func f(); {strong}"));
    assert_links(&[".weak .global .u32 x = 1;", ".visible .global .u32 x = 2;"], ".visible .global .u32 x = 2;");
    assert_links(&[".common .global .b8 x[4];", ".common .global .b8 x[8];"], ".common .global .b8 x[8];");
    assert_links(&[".common .global .b8 x[4];", ".weak .global .b64 x = 1;"], ".weak .global .b64 x = 1;");
}

#[test]
fn what_nothing_defines_stays_extern_once() {
    let print = ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);";
    let (narrow, wide) = (".extern .shared .align 4 .b8 s[];", ".extern .shared .align 16 .b8 s[];");
    assert_links(&[&format!("{print} {narrow}"), &format!("{wide} {print}")], &format!("{print} {wide}"));
}

#[test]
fn private_names_that_clash_get_a_number() {
    let user = |kernel: &str, f: &str, g: &str| {
        format!(
            ".global .u32 {g}; .func {f}() {{ st.global.u32 [{g}], 1; }} .visible .entry {kernel}() {{ call {f}; }}"
        )
    };
    assert_links(&[&user("a", "f", "g"), &user("b", "f", "g")], &(user("a", "f", "g") + &user("b", "f_2", "g_2")));
    assert_links(
        &[".func f() {} .global .u32 f_2;", ".extern .func f();"],
        ".func f_3() {} .global .u32 f_2; .extern .func f();",
    );
    assert_links(
        &[".global .u32 x<4>;", ".visible .global .u32 x1;"],
        ".global .u32 x_2_<4>; .visible .global .u32 x1;",
    );
    assert_links(
        &[".global .u32 done;", ".entry k() { bra done; done: ret; }"],
        ".global .u32 done; .entry k() { bra done_2; done_2: ret; }",
    );
}

#[test]
fn a_kernel_that_is_renamed_gets_a_warning() {
    let linked = link_with_warnings([".entry k() {}"; 2].map(module)).unwrap();
    assert_eq!(linked.module, module(".entry k() {} .entry k_2() {}"));
    assert_matches!(&linked.warnings[..], [only] if only.module == 1 && only.diagnostic.message.contains("`k`"));
}

#[test]
fn errors_show_both_places() {
    let inputs = ["", ".visible .func f() {}", ".visible .func f() {}"].map(module);
    let origins = [1, 2].map(|index| inputs[index].items[3].origin());
    let [fault] = &link(inputs).unwrap_err().faults[..] else { panic!() };
    assert_eq!((fault.module, fault.related_module), (2, Some(1)));
    assert_eq!([fault.diagnostic.related.as_ref().unwrap().0, fault.diagnostic.origin], origins);
}

#[test]
fn declarations_must_agree() {
    let caller = |parameter: &str| format!(".extern .func f({parameter}); .entry k() {{ {parameter}; call f, (a); }}");
    for (first, second, words) in [
        (&*caller(".param .b32 a"), ".visible .func f(.param .f32 a) {}", "parameter 1 is `.param .b32 a` here"),
        (&caller(".param .align 4 .b8 a[16]"), ".visible .func f(.param .align 16 .b8 a[16]) {}", "parameter 1"),
        (&caller(".param .b32 a"), ".visible .func f() {}", "number of parameters"),
        (".weak .func f() {}", ".visible .entry f() {}", "kernel in only one"),
        (".extern .global .u32 f;", ".visible .func f() {}", "a variable in the other"),
        (".extern .const .u32 x;", ".visible .global .u32 x;", "`.const` here"),
        (".extern .global .u64 x;", ".visible .global .u32 x;", "8 bytes here and 4"),
        (".common .global .u64 x;", ".visible .global .u32 x;", "8 bytes here and 4"),
        (".extern .global .b8 x[]; .entry k() { st.global.b8 x[1], 0; }", ".visible .global .u32 x[4];", "indexed"),
    ] {
        assert_refused(&[first, second], codes::LINK, words);
    }
    assert_links(
        &[".extern .func f(.param .b32 a);", ".visible .func f() {}"],
        ".visible .func f(); .visible .func f() {}",
    );
    assert_refused(&[], codes::LINK, "no module");
}

#[test]
fn the_header_suits_all() {
    let shuffle = ".entry old() { .reg .b32 r; shfl.up.b32 r, r, 1, 0; }";
    for (first, second, expected) in [
        (
            ".version 7.0 .target sm_75",
            ".version 6.5 .target sm_70 .address_size 64",
            ".version 7.0 .target sm_75 .address_size 64",
        ),
        (".version 8.4 .target sm_90", ".version 8.0 .target sm_90a", ".version 8.4 .target sm_90a"),
        (".version 8.0 .target sm_90a", ".version 8.6 .target sm_100", ".version 8.6 .target sm_100"),
        (
            ".version 8.0 .target sm_80",
            ".version 8.0 .target sm_80, texmode_independent",
            ".version 8.0 .target sm_80, texmode_independent",
        ),
        (
            ".version 8.0 .target sm_70",
            &format!(".version 6.0 .target sm_70 {shuffle}"),
            &format!(".version 6.3 .target sm_70 {shuffle}"),
        ),
    ] {
        assert_links(&[first, second], expected);
    }
}

#[test]
fn a_refused_header_says_why() {
    let hopper = ".version 8.0 .target sm_90a .entry k() { wgmma.fence.sync.aligned; }";
    assert_refused(&[hopper, ".version 8.6 .target sm_100"], codes::TARGET, "together need `.version` 8.6 and sm_100");
    let in_step = ".version 6.0 .target sm_61 .entry k() { .reg .b32 r; ld.volatile.shared.u32 r, [r]; }";
    assert_refused(&[in_step, ""], codes::CHANGES_RESULTS, "in step");
    assert_refused(&[".version 8.0 .target sm_80 .address_size 32", ""], codes::ADDRESS_SIZE, "32-bit");
    assert_refused(&[".entry k() { .target sm_75 }", ""], codes::CHANGES_RESULTS, "would override");
}

#[test]
fn line_information_stays_and_dwarf_goes() {
    let kernel = |name: &str, own: u32, shared: u32, string: &str| {
        format!(
            ".entry {name}() {{ .loc {own} 1 1 .loc {shared} 2 1, function_name {string}, inlined_at {own} 1 1 ret; }}"
        )
    };
    let first = kernel("a", 1, 2, "s") + r#".file 1 "a.c" .file 2 "both.h" .section .debug_str { s: .b8 97, 0 }"#;
    let second = kernel("b", 2, 1, "s") + &kernel("c", 2, 1, ".debug_str+1");
    let data =
        r#".file 1 "both.h" .file 2 "b.c" .section .debug_str { s: .b8 98, 99, 0 } .section .debug_info { .b64 b }"#;
    let expected = format!(
        r#"{first} {} {} .file 3 "b.c" .section .debug_str {{ $L__strings_2: s_2: .b8 98, 99, 0 }}"#,
        kernel("b", 3, 2, "s_2"),
        kernel("c", 3, 2, "$L__strings_2+1"),
    );
    let second = format!(".version 8.0 .target sm_80, debug .address_size 64 {second} {data}");
    assert_links(&[&first, &second], &expected);
    assert!(link_with_warnings([module(&first), module(&second)]).unwrap().warnings[0].to_string().contains("DWARF"));
}
