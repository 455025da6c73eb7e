//! The names that a template declares, guards around it, and the macro's own hygiene.

use ptx::ast::Type::*;
use ptx::emit::{Data, FunctionBuilder, ModuleBuilder, Reg};
use ptx::ptx;

use crate::common::{one_line, text_of};
use crate::{emitted, refusal};

/// The statements of a kernel after its declarations, with labels and braces.
fn body(build: impl FnOnce(FunctionBuilder)) -> String {
    let module = ModuleBuilder::new("sm_90");
    build(module.kernel("k"));
    let text = text_of(module);
    one_line(text.rsplit_once("\n\n").unwrap().1).trim_end_matches(" ret; }").into()
}

#[test]
fn each_use_has_its_own_labels_and_registers() {
    let twice = body(|k| {
        let (x, ty) = (k.reg(U32), U32);
        for _ in 0..2 {
            ptx!(k, ".reg .#ty %r<1>; .reg .pred p;  again: mov.u32 %r0, #x; // #no_variable\n @p bra again;");
        }
    });
    let once = "{ .reg .u32 %$r<1>; .reg .pred $$p; $$again: mov.u32 %$r0, %r0; @$$p bra $$again; }";
    assert_eq!(twice, format!("{once} {once}"));
}

#[test]
fn a_declaration_hides_no_variable() {
    let loaded = emitted("sm_90", |k| {
        let (outer, x) = (k.module().declare(Data::global("t", U32)), k.reg(U32));
        ptx!(
            k,
            "{ .local .align 4 .b8 t[4]; ld.global.u32 #x, [#outer]; st.local.u32 [t], #x; } st.global.u32 [t], 0;"
        );
    });
    assert_eq!(loaded, "ld.global.u32 %r0, [t]; st.local.u32 [$$t], %r0; st.global.u32 [t], 0;");
}

#[test]
fn the_text_cannot_name_a_register_of_the_builder() {
    let captured = refusal(|k| {
        let x = k.reg(U32);
        ptx!(k, "mov.u32 #x, %envreg3;");
        ptx!(k, "mov.u32 %r0, 0;");
    });
    assert_eq!(captured, "undeclared: `%r0` is not declared");
}

#[test]
fn the_builders_labels_can_be_targets_and_be_placed() {
    let table = body(|k| {
        let (index, labels, start) = (k.reg(U32), [k.label(), k.label()], k.label());
        ptx!(k, "#start: .pragma \"nounroll\";");
        ptx!(k, "list: .branchtargets #labels, #start; brx.idx #index, list;");
        labels.into_iter().for_each(|label| k.place(label));
    });
    let expected =
        "$L2: .pragma \"nounroll\"; { $$list: .branchtargets $L0, $L1, $L2; brx.idx %r0, $$list; } $L0: $L1:";
    assert_eq!(table, expected);
    let twice = refusal(|k| {
        let label = k.label();
        ptx!(k, "#label: #label:");
    });
    assert_eq!(twice, "duplicate: the label `$L0` is placed twice");
}

#[test]
fn an_indirect_call() {
    let call = emitted("sm_90", |k| {
        let (f, x, half) = (k.reg(U64), k.reg(F64), 0.5f32);
        ptx!(k, "type: .callprototype (.param .f64 _) _ (.param .f64 _);  call (#x), #f, (#half), type;");
    });
    assert_eq!(call, "call (%fd0), %rd0, (0d3FE0000000000000), $$type;");
}

#[test]
fn a_guard_covers_the_whole_template() {
    let guarded = |build: fn(FunctionBuilder, Reg, Reg)| body(|k| build(k, k.reg(Pred), k.reg(U32)));
    let each = "@!%p0 mov.u32 %r0, 1; @!%p0 setp.eq.u32 %p0, %r0, 0;";
    assert_eq!(guarded(|k, p, x| ptx!(k.when(!p), "mov.u32 #x, 1; setp.eq.u32 #p, #x, 0;")), each);
    assert_eq!(guarded(|k, p, x| k.when(!p).asm("mov.u32 %1, 1; setp.eq.u32 %0, %1, 0;", (p, x))), each);
    assert_eq!(
        guarded(|k, p, x| ptx!(k.when(p), "setp.eq.u32 #p, #x, 0; mov.u32 #x, 1;")),
        "@!%p0 bra $L0; setp.eq.u32 %p0, %r0, 0; mov.u32 %r0, 1; $L0:"
    );
    assert_eq!(guarded(|k, p, _| ptx!(k.when(p), "@!#p trap;")), "@!%p0 bra $L0; @!%p0 trap; $L0:");
    assert_eq!(guarded(|k, p, _| ptx!(k.when(p), "spin: bra spin;")), "@!%p0 bra $L0; { $$spin: bra $$spin; } $L0:");
}

#[test]
#[allow(dead_code, reason = "the items are there to be mistaken for others")]
fn the_macro_works_in_other_macros_and_among_any_names() {
    macro_rules! twice {
        ($k:expr, $template:literal) => {{
            let _x = "not this one";
            ::ptx::ptx!($k, $template);
            ::ptx::ptx!(&$k, $template,);
        }};
    }
    mod ptx {}
    struct Option;
    struct Box;
    let code = emitted("sm_90", |k| {
        let (_x, größe) = (k.reg(U32), 4);
        twice!(k, r"mov.u32 #_x, #größe;");
    });
    assert_eq!(code, "mov.u32 %r0, 4; mov.u32 %r0, 4;");
}
