//! A vector that the target lacks is packed or split.

use ptx::Inspect;
use ptx::ast::StateSpace::{self, *};
use ptx::ast::Type::{self, *};
use ptx::ast::{Opcode, Operand, Vector, Version};
use ptx::emit::{FunctionBuilder, ModuleBuilder, Ptr};
use ptx::instructions::{Ld, St};
use ptx::meaning::Size;

use crate::{emitted, reread};

fn pointer(k: FunctionBuilder, space: impl Into<Option<StateSpace>>, ty: Type) -> Ptr {
    Ptr::new(space, ty, k.reg(U64))
}

/// The offset and size of each store, when a vector is copied. The loads must be the same.
fn pieces(module: ModuleBuilder, space: Option<StateSpace>, ty: Type, length: Vector) -> Vec<(i64, u64)> {
    let k = module.kernel("k");
    let place = pointer(k, space, ty);
    k.store_vector(place, k.load_vector(place, length));
    let module = module.finish().unwrap();
    reread(&module);
    let [loads, stores] = [Opcode::Ld, Opcode::St].map(|opcode| {
        let all = ptx::ast::instructions(module.functions().next().unwrap()).filter_map(|it| it.instruction());
        let piece = |instruction: &ptx::Instruction| {
            let (access, elements) = (instruction.accesses()[0], instruction.typed_operands());
            assert!(elements.iter().all(|it| it.length != Some(8) || it.ty.unwrap().bits() == 32), "{instruction}");
            let offset = access.address.as_address().unwrap().offset.as_ref();
            let Size::Bytes(size) = access.size else { panic!("{instruction} has no size") };
            (offset.map_or(0, |offset| offset.evaluate().unwrap().as_integer().unwrap()), size)
        };
        all.filter(|it| it.opcode() == opcode).map(piece).collect::<Vec<_>>()
    });
    assert_eq!(loads, stores);
    stores
}

#[test]
fn every_vector_moves_all_its_bytes_in_the_fewest_accesses() {
    for ty in [Pred, U8, S8, E4m3, S16, F16, Bf16, F32, F16x2, U64, F64, B128] {
        for length in [Vector::V2, Vector::V4, Vector::V8] {
            for (target, space) in
                [("sm_90", Some(Global)), ("sm_100", Some(Global)), ("sm_100", Some(Shared)), ("sm_100", None)]
            {
                let total = u64::from(ty.bits().max(8) / 8 * length.lanes());
                let widest = if (target, space) == ("sm_100", Some(Global)) && ty != B128 { 32 } else { 16 };
                let expected: Vec<_> =
                    (0..total as i64).step_by(widest).map(|at| (at, total.min(widest as u64))).collect();
                assert_eq!(
                    pieces(ModuleBuilder::new(target), space, ty, length),
                    expected,
                    "{target} {space:?} {length}{ty}"
                );
            }
        }
    }
    let old = ModuleBuilder::new("sm_100").with_version(Version::new(8, 7));
    assert_eq!(pieces(old, Some(Global), F32, Vector::V8), [(0, 16), (16, 16)]);
}

#[test]
fn eight_halves_are_packed_in_order() {
    assert_eq!(
        emitted("sm_90", |k| k.load_vector(pointer(k, Global, F16), Vector::V8)),
        "ld.global.v4.b32 {%b0, %b1, %b2, %b3}, [%rd0]; \
        mov.b32 {%h0, %h1}, %b0; mov.b32 {%h2, %h3}, %b1; mov.b32 {%h4, %h5}, %b2; mov.b32 {%h6, %h7}, %b3;"
    );
    assert_eq!(
        emitted("sm_90", |k| k.store_vector(pointer(k, Shared, U8), [1, 2, 3, 4, 5, 6, 7, 8])),
        "mov.b32 %b0, {1, 2, 3, 4}; mov.b32 %b1, {5, 6, 7, 8}; st.shared.v2.b32 [%rd0], {%b0, %b1};"
    );
}

#[test]
fn each_piece_keeps_the_guard_and_the_modifiers() {
    let store = emitted("sm_90", |k| {
        let store = St::new(F64, pointer(k, Global, F64).at(4), Operand::vector(k.regs::<4>(F64))).vector(Vector::V4);
        k.when(k.reg(Pred)).emit(store.semantics(ptx::modifiers::Semantics::Volatile));
    });
    let expected = "@%p0 st.volatile.global.v2.f64 [%rd0+32], {%fd0, %fd1}; \
        @%p0 st.volatile.global.v2.f64 [%rd0+48], {%fd2, %fd3};";
    assert_eq!(store, expected);
}

#[test]
fn wider_registers_are_loaded_in_two_halves() {
    let load = |k: FunctionBuilder| Ld::new(S16, Operand::vector(k.regs::<8>(S32)), pointer(k, Global, S16));
    assert_eq!(
        emitted("sm_90", |k| k.emit(load(k).vector(Vector::V8))),
        "ld.global.v4.s16 {%r0, %r1, %r2, %r3}, [%rd0]; ld.global.v4.s16 {%r4, %r5, %r6, %r7}, [%rd0+8];"
    );
}

#[test]
fn a_split_load_may_overwrite_its_own_address() {
    let load = emitted("sm_90", |k| {
        let words = k.regs::<4>(U64);
        k.asm("ld.v4.u64 %0, %1;", (Operand::vector(words), Ptr::new(Global, U64, words[0])));
    });
    assert_eq!(
        load,
        "mov.b64 %rd4, %rd0; ld.global.v2.u64 {%rd0, %rd1}, [%rd4]; ld.global.v2.u64 {%rd2, %rd3}, [%rd4+16];"
    );
}

#[test]
fn skipped_elements_are_not_stored() {
    let template = "st.global.v4.u64 [%0], {_, %0, _, _};";
    assert_eq!(emitted("sm_90", |k| k.asm(template, [k.reg(U64)])), "st.global.u64 [%rd0+8], %rd0;");
    assert_eq!(emitted("sm_100", |k| k.asm(template, [k.reg(U64)])), "st.global.v4.u64 [%rd0], {_, %rd0, _, _};");
}

#[test]
fn a_parameter_of_128_bits_moves_in_halves() {
    let template = "{ .param .align 16 .b8 x[16]; st.param.b128 [x], %0; }";
    let store = emitted("sm_90", |k| k.asm(template, [k.reg(B128)]));
    assert_eq!(store, "mov.b128 {%bd0, %bd1}, %bq0; st.param.v2.b64 [x], {%bd0, %bd1};");
    let load = emitted("sm_90", |k| k.load(pointer(k, Param, B128)));
    assert_eq!(load, "ld.param.v2.b64 {%bd0, %bd1}, [%rd0]; mov.b128 %bq0, {%bd0, %bd1};");
}
