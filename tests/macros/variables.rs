//! What `#name` can be, and that it has the protection of `emit`.

use ptx::ast::StateSpace::{Global, Shared};
use ptx::ast::Type::*;
use ptx::ast::Vector;
use ptx::emit::{Data, FunctionBuilder, Prototype, Ptr, Value};
use ptx::modifiers::{Compare, MulMode, Rounding};
use ptx::ptx;

use crate::{emitted, refusal};

fn code<T>(build: impl FnOnce(FunctionBuilder) -> T) -> String {
    emitted("sm_90a", build)
}

#[test]
fn registers_arrays_and_slices() {
    let moved = code(|k| {
        let (words, wide, second) = (k.regs::<4>(B16), k.reg(B64), 1);
        let (low, high) = (&words[..2], words[2..].to_vec());
        ptx!(k, "mov.b64 #words, #wide;  mov.b64 #wide, {#high, #low};  mov.b16 #words[0], #words[#second];");
    });
    let expected =
        "mov.b64 {%bs0, %bs1, %bs2, %bs3}, %bd0; mov.b64 %bd0, {%bs2, %bs3, %bs0, %bs1}; mov.b16 %bs0, %bs1;";
    assert_eq!(moved, expected);
    let beyond = refusal(|k| {
        let pair = k.regs::<2>(U32);
        ptx!(k, "mov.u32 #pair[2], 0;");
    });
    assert_eq!(beyond, "operand-value: `#pair[2]` has 2 elements, and none is at 2");
}

#[test]
fn a_number_takes_the_type_of_its_operand_and_a_literal_stays() {
    let sums = code(|k| {
        let (x, h, one, value) = (k.reg(F64), k.reg(F16), 1.0f32, Value::from(2));
        ptx!(k, "fma.rn.f64 #x, #one, -#value, 0.5;  add.f16 #h, #h, -#one;");
    });
    let expected = "fma.rn.f64 %fd0, 0d3FF0000000000000, 0dC000000000000000, 0.5; \
        mov.b16 %h1, 0xBC00; add.f16 %h0, %h0, %h1;";
    assert_eq!(sums, expected);
    let cut = refusal(|k| {
        let (x, n) = (k.reg(U16), 7);
        ptx!(k, "add.u16 #x, #x, #n * 10000;");
    });
    assert_eq!(cut, "operand-value: the constant 70000 is outside the range of `.u16`");
    let padded = refusal(|k| {
        let x = k.reg(F64);
        ptx!(k, "add.f64 #x, #x, 0f3F800000;");
    });
    assert!(padded.starts_with("float-bits"), "{padded}");
}

#[test]
fn numbers_in_expressions() {
    const STEP: u32 = 4;
    let computed = code(|k| {
        let (x, n) = (k.reg(S32), -3);
        ptx!(k, "mad.lo.s32 #x, #n + 1, (#STEP + 1) << 2, 1 - #n;  and.b32 #x, ~#STEP, #STEP | 1;");
    });
    assert_eq!(computed, "mad.lo.s32 %r0, -3 + 1, (4 + 1) << 2, 1 - -3; and.b32 %r0, ~4, 4 | 1;");
    let ambiguous = refusal(|k| {
        let x = k.reg(U32);
        ptx!(k, "mov.u32 #x, #STEP + 1 << 2;");
    });
    assert!(ambiguous.contains("needs parentheses"), "{ambiguous}");
    let register = refusal(|k| {
        let (x, p) = (k.reg(U32), k.global_param("p", U32));
        ptx!(k, "ld.u32 #x, [#p + #x];");
    });
    assert_eq!(register, "operand-kind: `#x` must be a number where it stands");
}

#[test]
fn a_pointer_brings_its_space_with_or_without_brackets() {
    let loads = code(|k| {
        let (x, base, step) = (k.reg(U32), k.reg(U32), 8);
        let p = Ptr::new(Shared, U32, base).at(1);
        ptx!(k, "ld.u32 #x, #p;  ld.u32 #x, [#p];  st.u32 [#p + 2 * #step], #x;  st.shared.u32 [#base+-#step], 0;");
    });
    let expected = "ld.shared.u32 %r0, [%r1+4]; ld.shared.u32 %r0, [%r1+4]; \
        st.shared.u32 [%r1+20], %r0; st.shared.u32 [%r1+-8], 0;";
    assert_eq!(loads, expected);

    let on_global = |build: fn(FunctionBuilder, Ptr)| refusal(|k| build(k, k.pointer_param("p", Global, U32, 16)));
    assert!(on_global(|k, p| ptx!(k, "st.shared.u32 [#p], 0;")).starts_with("state-space"));
    assert!(on_global(|k, p| ptx!(k, "st.v2.u32 [#p+4], {0, 0};")).contains("misaligned"));
}

#[test]
fn a_vector_that_the_target_lacks_is_split() {
    let loaded = code(|k| {
        let (x, p) = (k.regs::<8>(F32), Ptr::new(Global, F32, k.reg(U64)));
        ptx!(k, "ld.v8.f32 #x, [#p];");
    });
    assert_eq!(
        loaded,
        "ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%rd0]; ld.global.v4.f32 {%f4, %f5, %f6, %f7}, [%rd0+16];"
    );
}

#[test]
fn handles_of_another_function_are_refused() {
    let foreign = refusal(|k| {
        let x = k.module().function("f").reg(U32);
        ptx!(k, "mov.u32 #x, 0;");
    });
    assert_eq!(foreign, "undeclared: `%r0` was made for another function than `k`");
}

#[test]
fn conditions() {
    let guarded = code(|k| {
        let (p, never) = (k.reg(Pred), false);
        let q = !p;
        ptx!(k, "@#q trap;  @!#q vote.sync.all.pred #p, !#q, -1;  @!#never setp.eq.and.u32 #p|_, 1, 2, !#never;");
    });
    let expected =
        "@!%p0 trap; @%p0 vote.sync.all.pred %p0, %p0, -1; mov.pred %p1, 1; @%p1 setp.eq.and.u32 %p0|_, 1, 2, 1;";
    assert_eq!(guarded, expected);
}

#[test]
fn functions_and_variables_of_the_module() {
    let called = code(|k| {
        let f = k.module().extern_function("f", &Prototype::new(&[U32, U32]));
        let (table, r#in) = (k.module().declare(Data::global("table", U32).array(4)), k.regs::<2>(B32));
        ptx!(k, "ld.global.v2.b32 #in, [#table+8];  ld.global.b32 #in[0], #table[1];  call #f, (#in);");
    });
    assert_eq!(called, "ld.global.v2.b32 {%b0, %b1}, [table+8]; ld.global.b32 %b0, table[1]; call f, (%b0, %b1);");
}

#[test]
fn modifiers() {
    let sum = |ty, rounding: Option<Rounding>| {
        code(|k| {
            let (x, one) = (k.reg(ty), 1);
            ptx!(k, "add.#rounding.#ty #x, #x, #one;");
        })
    };
    let found = [sum(U32, None), sum(F32, Some(Rounding::Rz)), sum(U32, Some(Rounding::Rz))];
    assert_eq!(found, ["add.u32 %r0, %r0, 1;", "add.rz.f32 %f0, %f0, 0f3F800000;", "refused"]);

    let several = code(|k| {
        let (x, wide, p, pointer) = (k.regs::<2>(S32), k.reg(S64), k.reg(Pred), Ptr::new(Global, S32, k.reg(U64)));
        let (mode, relation, length, space, from, to) =
            (MulMode::Wide, &Compare::Lt, Vector::V2, pointer.space(), S32, S64);
        ptx!(k, "ld.#space.#length.#from #x, #pointer;  mul.#mode.s32 #wide, #x[0], 3;");
        ptx!(k, "cvt.#to.#from #wide, #x[1];  setp.#relation.#to #p, #wide, 0;");
    });
    let expected = "ld.global.v2.s32 {%r0, %r1}, [%rd1]; mul.wide.s32 %rd0, %r0, 3; \
        cvt.s64.s32 %rd0, %r1; setp.lt.s64 %p0, %rd0, 0;";
    assert_eq!(several, expected);

    let wrong = refusal(|k| {
        let (x, ty) = (k.reg(U32), U32);
        ptx!(k, "sqrt.rn.#ty #x, #x;");
    });
    assert_eq!(wrong, "unknown-modifier: `sqrt` has no `.u32`");
}

#[test]
fn the_kind_of_a_variable_picks_the_field() {
    let module = ptx::emit::ModuleBuilder::new("sm_100a");
    let k = module.kernel("k");
    let (sums, descriptor, kind) = (k.reg(B32), k.reg(U64), k.reg(U32));
    for a in [ptx::ast::Operand::from(descriptor), Ptr::new(None, B32, sums).into()] {
        ptx!(k, "tcgen05.mma.cta_group::1.kind::f16 [#sums], #a, #descriptor, #kind, 1;");
    }
    let module = module.finish().unwrap();
    crate::common::reread(&module);
}
