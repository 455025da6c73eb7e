//! Calls follow the convention of nvcc. The declarations here are those that it writes for the C++ in the comments.

use ptx::ast::Type::{self, *};
use ptx::emit::{Aggregate, ModuleBuilder, Prototype};

use crate::{code_of, emitted, one_line, refusal, reread};

/// The declaration of a function, without names.
fn declared(prototype: Prototype) -> String {
    let module = ModuleBuilder::new("sm_90");
    module.extern_function("f", &prototype);
    let module = module.finish().unwrap();
    let text = one_line(&ptx::to_text(module.items.last().unwrap()));
    (0..3)
        .fold(text, |text, index| text.replace(&format!(" f_param_{index}"), ""))
        .replace(".param ", "")
        .replace(".extern .func ", "")
}

fn both_ways(aggregate: &Aggregate) -> String {
    declared(Prototype::default().aggregate_param(aggregate).returns_aggregate(aggregate))
}

#[test]
fn each_type_is_passed_as_its_type_in_cuda() {
    let cases: [(&[Type], &str); 7] = [
        (&[Pred, S8, U16, S32, F32, Tf32], ".b32"),
        (&[U64, F64], ".b64"),
        // __int128
        (&[B128], ".align 16 .b8[16]"),
        // __nv_fp8_e4m3, __nv_fp4x2_e2m1
        (&[E4m3, E2m1x2], ".align 1 .b8[1]"),
        // __half, __nv_bfloat16, __nv_fp8x2_e5m2
        (&[F16, Bf16, E5m2x2], ".align 2 .b8[2]"),
        // __nv_fp8x4_e4m3, ushort2, char4
        (&[E4m3x4, U16x2, S8x4], ".align 4 .b8[4]"),
        // float2
        (&[F32x2], ".align 8 .b8[8]"),
    ];
    for (types, slot) in cases {
        for &ty in types {
            assert_eq!(declared(Prototype::new(&[ty]).returns(&[ty])), format!("({slot}) f( {slot} );"), "{ty}");
        }
    }
    // __half2 and __nv_bfloat162, with the address of the result first
    assert_eq!(declared(Prototype::new(&[S32, F16x2]).returns(&[Bf16x2])), "f( .b64, .b32, .b64 );");
}

#[test]
fn a_structure_states_its_size_and_alignment() {
    let float4 = Aggregate::new(&[F32; 4]).align(16);
    for (aggregate, align, size) in [
        (Aggregate::new(&[]), 1, 1),
        (Aggregate::new(&[S32]), 4, 4),
        (Aggregate::new(&[F32; 4]), 4, 16),
        (float4.clone(), 16, 16),
        (Aggregate::new(&[F64]).align(2), 8, 8),
        (Aggregate::new(&[S32]).align(128), 128, 128),
        (Aggregate::new(&[U8; 300]), 1, 300),
        (Aggregate::packed(&[S8, S32]), 1, 5),
        // struct { char a; float4 b; char3 c; short d; }
        (Aggregate::new(&[S8]).member(&float4).member(&Aggregate::new(&[S8; 3])).field(S16), 16, 48),
    ] {
        let slot = format!(".align {align} .b8[{size}]");
        assert_eq!(both_ways(&aggregate), format!("({slot}) f( {slot} );"));
    }
    assert_eq!(both_ways(&Aggregate::new(&[S32, F16x2])), "f( .b64, .b64 );");
    assert_eq!(both_ways(&Aggregate::new(&[S8]).member(&float4.by_reference())), "f( .b64, .b64 );");
}

#[test]
fn an_impossible_alignment_is_an_error() {
    for align in [0, 3, 256, 1 << 31] {
        let aggregate = Aggregate::new(&[U8]).align(align).field(U64);
        let message = refusal(|k| k.module().function("f").aggregate_param("x", &aggregate));
        assert!(message.contains("align"), "{message}");
    }
}

/// The code of a function that returns its argument, and of a kernel that calls it.
fn round_trip(aggregate: &Aggregate) -> [String; 2] {
    let module = ModuleBuilder::new("sm_90");
    let f = module.function("f");
    let fields = f.aggregate_param("x", aggregate);
    f.returns_aggregate(aggregate).ret(&fields);
    let k = module.kernel("k");
    let results = k.call(f, k.aggregate_param("x", aggregate));
    assert!(results.iter().map(|it| it.ty()).eq(fields.iter().map(|it| it.ty())));
    let module = module.finish().unwrap();
    reread(&module);
    ["f", "k"].map(|name| code_of(&module, name))
}

#[test]
fn all_128_bits_are_passed() {
    let [callee, caller] = round_trip(&Aggregate::new(&[B128]));
    assert_eq!(
        callee,
        "ld.param.b64 %bd0, [x]; ld.param.b64 %bd1, [x+8]; mov.b128 %bq0, {%bd0, %bd1}; \
        mov.b128 {%bd2, %bd3}, %bq0; st.param.b64 [$arg0], %bd2; st.param.b64 [$arg0+8], %bd3; ret;"
    );
    assert!(caller.contains("[$arg0+8]") && caller.contains("[$arg1+8]") && !caller.contains("param.b128"), "{caller}");
    assert!(!emitted("sm_90", |k| k.param("x", B128)).contains("param.b128"));
}

#[test]
fn a_misaligned_field_moves_in_pieces() {
    let [callee, _] = round_trip(&Aggregate::packed(&[U16, F32]).align(2));
    assert_eq!(
        callee,
        "ld.param.u16 %rs0, [x]; ld.param.b16 %bs0, [x+2]; ld.param.b16 %bs1, [x+4]; mov.b32 %f0, {%bs0, %bs1}; \
        mov.b32 {%bs2, %bs3}, %f0; st.param.u16 [$arg0], %rs0; st.param.b16 [$arg0+2], %bs2; \
        st.param.b16 [$arg0+4], %bs3; ret;"
    );
}

#[test]
fn a_pair_of_halves_goes_through_the_memory_of_the_caller() {
    let [callee, caller] = round_trip(&Aggregate::new(&[F16x2]));
    assert_eq!(
        callee,
        "ld.param.u64 %rd0, [x]; ld.b32 %b0, [%rd0]; ld.param.u64 %rd1, [$arg0]; st.b32 [%rd1], %b0; ret;"
    );
    assert_eq!(
        caller,
        "ld.param.b32 %b0, [x]; cvta.local.u64 %rd0, $arg0; st.local.b32 [$arg0], %b0; cvta.local.u64 %rd1, $arg1; \
        st.param.u64 [$arg2], %rd1; st.param.u64 [$arg3], %rd0; call f, ($arg2, $arg3); ld.local.b32 %b1, [$arg1]; ret;"
    );
}
