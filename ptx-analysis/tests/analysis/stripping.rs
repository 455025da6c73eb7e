use ptx_analysis::{extract_all, strip_debug, strip_unused};
use ptx_ast::Module;
use ptx_parser::parse;

use crate::{accepted_cases, module};

fn stripped(mut module: Module, strip: fn(&mut Module)) -> Module {
    strip(&mut module);
    module
}

#[test]
fn debug_data_goes_with_the_labels_that_only_it_names() {
    let whole = r#".version 8.0 .target sm_80, debug .file 1 "a"
        .entry k() { begin: .loc 1 1 1 { .loc 1 2 1 again: bra again; } unused: L0: t: .branchtargets L<1>; end: }
        .section .debug_info { .b64 begin .b32 end-again .b64 L0 }"#;
    let expected =
        ".version 8.0 .target sm_80 .entry k() { { again: bra again; } unused: L0: t: .branchtargets L<1>; }";
    assert_eq!(stripped(parse(whole).unwrap(), strip_debug), parse(expected).unwrap());
}

#[test]
fn what_kernels_and_other_modules_can_reach_stays() {
    let kept =
        ".func called() {} .func pointed() {} .visible .global .u64 table = pointed; .common .global .u32 common;
        .weak .func weak() {} .visible .func prototyped(); .func prototyped() {} .entry k() { call called; }";
    let unused = ".extern .func outside(); .global .u32 a; .func cycle() { st.u32 [a], 0; call cycle; call outside; }";
    assert_eq!(stripped(module(&format!("{unused} {kept}")), strip_unused), module(kept));
}

#[test]
fn comments_go_with_their_item() {
    let whole =
        module("// about a\n.global .u32 a; // beside a\n// about k\n.entry k() {} // beside k\n.func f() {}\n// end");
    assert_eq!(stripped(whole, strip_unused), module("// about k\n.entry k() {} // beside k\n// end"));
}

#[test]
fn what_dwarf_describes_stays_until_the_dwarf_goes() {
    let whole = module(".global .u32 g; .func f() { begin: ret; } .section .debug_info { .b64 begin .b64 g }");
    assert_eq!(stripped(whole.clone(), strip_unused), whole);
    assert_eq!(stripped(stripped(whole, strip_debug), strip_unused), module(""));
}

#[test]
fn several_roots_are_extracted_at_once() {
    let kept = ".func shared() {} .entry a() { call shared; } .entry c() { call shared; }";
    let whole = module(&format!(".entry b() {{}} {kept}"));
    assert_eq!(extract_all(&whole, ["c", "a", "c"]).unwrap(), module(kept));
    assert_eq!(extract_all(&whole, ["a", "d"]).unwrap_err().name, "d");
}

#[test]
fn the_valid_cases_get_no_new_fault() {
    for (path, text) in accepted_cases() {
        let whole = parse(&text).unwrap();
        let known = ptx_check::check(&whole);
        for change in [strip_debug, strip_unused, ptx_analysis::renumber] {
            let mut faults = ptx_check::check(&stripped(whole.clone(), change));
            faults.retain(|fault| !known.iter().any(|old| (old.code, old.origin) == (fault.code, fault.origin)));
            assert_eq!(faults, [], "{path}");
        }
    }
}
