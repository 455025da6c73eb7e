//! What follows when a resumed function gets another parameter, result or linkage.

use std::assert_matches;

use ptx::analysis::print_preserving;
use ptx::ast::Type::U32;
use ptx::ast::{Linkage, Origin};
use ptx::emit::ModuleBuilder;

use crate::{refusal_of, reread};

fn source(items: &str) -> String {
    format!(".version 8.8\n.target sm_90\n.address_size 64\n{items}\n")
}

fn resumed(items: &str) -> ModuleBuilder {
    ModuleBuilder::resume(ptx::parse(&source(items)).unwrap())
}

#[test]
fn prototypes_follow() {
    let text = source(".visible .entry k(.param .u64 p);\n.visible .entry k(.param .u64 p) { ret; }");
    let module = ModuleBuilder::resume(ptx::parse(&text).unwrap());
    module.edit("k").unwrap().param("extra", U32);
    let module = module.finish().unwrap();
    reread(&module);
    assert!(module.functions().map(|function| function.signature.parameters.len()).eq([2, 2]));
    assert_eq!(ptx::parse(&print_preserving(&module, &text)).unwrap(), module);

    let module = resumed(".func f(); .entry k() { .func f(); ret; } .func f() {}");
    let f = module.edit("f").unwrap().returns(&[U32]).linkage(Linkage::Weak);
    f.ret([f.param("x", U32)]);
    assert_eq!(reread(&module.finish().unwrap()).matches(".weak .func (.param .b32 $arg0) f(").count(), 3);
}

const CALLEE: &str = ".func f(.param .u64 p) { ret; }";

fn caller(call: &str) -> String {
    format!("{CALLEE} .entry k() {{ .reg .b64 a; .param .u64 x; st.param.u64 [x], 0; {call} ret; }}")
}

#[test]
fn a_call_that_lacks_the_argument_is_an_error_at_the_line_that_added_it() {
    let module = resumed(&caller("call f, (x);"));
    let (_, line) = (module.edit("f").unwrap().param("extra", U32), line!());
    let error = module.finish().unwrap_err();
    let [fault] = error.diagnostics() else { panic!("{error}") };
    assert_eq!(fault.message, "`f` has 2 arguments, but the call has 1");
    assert_matches!(fault.origin, Origin::Rust(place) if (place.file(), place.line()) == (file!(), line));
    assert_matches!(fault.related, Some((Origin::Text(_), _)));
}

#[test]
fn so_is_a_call_through_a_pointer() {
    for (items, start) in [
        (caller("mov.u64 a, f; list: .calltargets f; call a, (x), list;"), "call: `list` has 2 arguments"),
        (
            caller("mov.u64 a, f; sig: .callprototype _ (.param .b64 _); call a, (x), sig;"),
            "call: the address of `f` is taken",
        ),
        (format!("{CALLEE} .func g(.param .u64 p); .alias g, f;"), "directive: `g` differs from `f`"),
    ] {
        let module = resumed(&items);
        module.edit("f").unwrap().param("extra", U32);
        assert!(refusal_of(module).starts_with(start), "{items}");
    }
    // Nothing takes the address of `f` here.
    let module = resumed(&caller("sig: .callprototype _ (.param .b64 _); call a, (x), sig;"));
    module.edit("f").unwrap().param("extra", U32);
    reread(&module.finish().unwrap());
}

#[test]
fn the_calls_can_be_edited_too() {
    let module = resumed(&format!("{CALLEE} .entry k() {{ {{ .param .u64 x; call f, (x); }} ret; }}"));
    let (f, k) = (module.edit("f").unwrap(), module.edit("k").unwrap());
    f.param("extra", U32);
    k.take_statements();
    k.call(f, (0, 7));
    assert!(reread(&module.finish().unwrap()).contains("f, ($arg0, $arg1);"));
}
