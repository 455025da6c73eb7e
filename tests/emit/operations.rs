//! The instructions that the type-driven operations pick.

use std::fmt::Write;

use ptx::ast::Type::{self, *};
use ptx::ast::{StateSpace, Vector};
use ptx::emit::{FunctionBuilder, Ptr, Reg, Relation, Value};

use crate::emitted;

#[test]
fn operations_by_type() {
    type Operation = fn(FunctionBuilder, Reg, Reg) -> Reg;
    let operations: [(&str, Operation); 12] = [
        ("mul", |f, a, b| f.mul(a, b)),
        ("mad", |f, a, b| f.mad(a, b, a)),
        ("div", |f, a, b| f.div(a, b)),
        ("neg", |f, a, _| f.neg(a)),
        ("and", |f, a, b| f.and(a, b)),
        ("shr", |f, a, b| f.shr(a, b)),
        ("popc", |f, a, _| f.popc(a)),
        ("lt", |f, a, b| f.lt(a, b)),
        ("ne", |f, a, b| f.ne(a, b)),
        ("ge or NaN", |f, a, b| f.compare(Relation::GeOrNan, a, b)),
        ("select", |f, a, b| f.select(!f.reg(Pred), a, b)),
        ("copy", |f, a, _| f.var(a.ty(), a)),
    ];
    let mut table = String::new();
    for (name, operation) in operations {
        for ty in [Pred, S8, U16, B32, U32, S64, B128, F16, Bf16, F32, F16x2] {
            let text = emitted("sm_80", |f| operation(f, f.reg(ty), f.reg(ty)));
            writeln!(table, "{name} {ty}: {text}").unwrap();
        }
    }
    insta::assert_snapshot!(table);
}

#[test]
fn conversions() {
    let mut table = String::new();
    let types = [Pred, S8, U32, S64, F16, Bf16, F32, F64];
    let pairs = types.into_iter().flat_map(|from| types.map(|to| ("sm_80", from, to)));
    let formats = [(F64, Bf16), (F32, Tf32), (F16x2, E4m3x2), (E4m3x2, F16x2)].map(|(from, to)| ("sm_90", from, to));
    for (target, from, to) in pairs.chain(formats).chain([("sm_80", F32, Tf32)]) {
        writeln!(table, "{target} {from} to {to}: {}", emitted(target, |f| f.convert(to, f.reg(from)))).unwrap();
    }
    insta::assert_snapshot!(table);
}

#[test]
fn constants_take_the_type_of_their_place() {
    let cases: [(Type, Value, &str); 12] = [
        (F32, f32::from_bits(0xFFA0_0001).into(), "mov.f32 %f0, 0fFFA00001;"),
        (F64, f64::from_bits(0xFFF0_0000_0000_0001).into(), "mov.f64 %fd0, 0dFFF0000000000001;"),
        (F64, 1.5f32.into(), "mov.f64 %fd0, 0d3FF8000000000000;"),
        (F32, 0.1.into(), "mov.f32 %f0, 0f3DCCCCCD;"),
        (F32, (-2).into(), "mov.f32 %f0, 0fC0000000;"),
        (F16, 1.into(), "mov.b16 %h0, 0x3C00;"),
        (Bf16, (-0.0).into(), "mov.b16 %bs0, 0x8000;"),
        (B32, 1.0f32.into(), "mov.f32 %b0, 0f3F800000;"),
        (S8, (-128).into(), "cvt.s8.s8 %rc0, -128;"),
        (U64, u64::MAX.into(), "mov.u64 %rd0, 18446744073709551615;"),
        (B128, (-2).into(), "mov.b128 %bq0, {-2, -1};"),
        (Pred, true.into(), "mov.pred %p0, 1;"),
    ];
    for (ty, value, expected) in cases {
        assert_eq!(emitted("sm_80", |f| f.var(ty, value)), expected);
    }
}

#[test]
fn halves_are_computed_as_floats_only_where_the_target_cannot() {
    let sum = |target| emitted(target, |f| f.add(f.reg(F16), f.reg(F16)));
    assert_eq!(sum("sm_53"), "add.rn.f16 %h2, %h0, %h1;");
    assert!(sum("sm_52").ends_with("add.rn.f32 %f2, %f0, %f1; cvt.rn.f16.f32 %h2, %f2;"));
}

#[test]
fn indices_are_extended_by_their_sign() {
    let load =
        |space, base, index| emitted("sm_80", |f| f.load(f.index(Ptr::new(space, F64, f.reg(base)), f.reg(index))));
    let (global, shared) = (Some(StateSpace::Global), Some(StateSpace::Shared));
    assert_eq!(load(global, U64, S32), "mad.wide.s32 %rd1, %r0, 8, %rd0; ld.global.f64 %fd0, [%rd1];");
    assert_eq!(load(None, U64, U64), "mad.lo.u64 %rd2, %rd1, 8, %rd0; ld.f64 %fd0, [%rd2];");
    assert_eq!(load(shared, U32, S8), "cvt.s32.s8 %r1, %rc0; mad.lo.s32 %r2, %r1, 8, %r0; ld.shared.f64 %fd0, [%r2];");
}

#[test]
fn a_constant_index_moves_as_far_as_a_register_would() {
    let load = |space, base, index| emitted("sm_80", |f| f.load(f.index(Ptr::new(space, U8, f.reg(base)), index)));
    assert_eq!(load(None, U64, Value::typed(B8, -1)), "ld.u8 %rc0, [%rd0+255];");
    assert_eq!(load(None, U64, Value::typed(B16, -2)), "ld.u8 %rc0, [%rd0+65534];");
    assert_eq!(load(None, U64, Value::typed(S8, -1)), "ld.u8 %rc0, [%rd0+-1];");
    assert_eq!(load(None, U64, Value::typed(B32, -1)), "add.s64 %rd1, %rd0, 4294967295; ld.u8 %rc0, [%rd1];");
    assert_eq!(load(Some(StateSpace::Shared), U32, Value::typed(B32, -1)), "ld.shared.u8 %rc0, [%r0+-1];");
}

#[test]
fn negating_16_bits_avoids_what_ptxas_gets_wrong() {
    assert_eq!(emitted("sm_80", |f| f.neg(f.reg(S16))), "sub.u16 %rs1, 0, %rs0;");
    assert_eq!(emitted("sm_80", |f| f.abs(-3i8)), "abs.s32 %r0, -3; cvt.s8.s32 %rc0, %r0;");
    assert_eq!(emitted("sm_80", |f| f.sub(0, f.reg(S16))), "sub.u16 %rs1, 0, %rs0;");
    assert_eq!(
        emitted("sm_80", |f| f.abs(f.reg(S16))),
        "cvt.s32.s16 %r0, %rs0; abs.s32 %r1, %r0; cvt.s16.s32 %rs1, %r1;"
    );
}

#[test]
fn offsets_beyond_32_bits_are_added() {
    let load = |index: i64| emitted("sm_80", |f| f.load(f.index(Ptr::new(None, U16, f.reg(U64)), index)));
    assert_eq!(load(-2), "ld.u16 %rs0, [%rd0+-4];");
    assert_eq!(load(1 << 30), "add.s64 %rd1, %rd0, 2147483648; ld.u16 %rs0, [%rd1];");
}

#[test]
fn a_guard_covers_only_the_action() {
    let store = emitted("sm_80", |f| f.when(!f.reg(Pred)).store(Ptr::new(None, Pred, f.reg(U64)), f.reg(Pred)));
    assert_eq!(store, "selp.u16 %rs0, 1, 0, %p1; cvt.u8.u16 %rc0, %rs0; @!%p0 st.u8 [%rd0], %rc0;");
}

#[test]
fn vectors() {
    let copy = emitted("sm_80", |f| {
        let pointer = Ptr::new(StateSpace::Global, F16, f.reg(U64));
        f.store_vector(pointer.at(2), f.load_vector(pointer, Vector::V2));
    });
    assert_eq!(copy, "ld.global.v2.b16 {%h0, %h1}, [%rd0]; st.global.v2.b16 [%rd0+4], {%h0, %h1};");
}
