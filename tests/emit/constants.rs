//! A constant in `emit`, `asm` or `push` takes the type of its operand, or is refused.

use ptx::ast::Type::{self, *};
use ptx::ast::{Operand, StateSpace, Statement, Vector};
use ptx::emit::{FunctionBuilder, Prototype, Ptr, Value};
use ptx::instructions::{Add, And, Call, Mma, Mov, Mul, Selp, Shfl, St};
use ptx::modifiers::Layout::{Col, Row};
use ptx::modifiers::{MulMode, Shape, ShflMode};

use crate::{emitted, refusal};

/// What each way of adding an instruction makes of `add` with a constant. They must agree.
fn sum(ty: Type, constant: impl Into<Operand>) -> String {
    let constant = constant.into();
    let add = |k: FunctionBuilder| {
        let x = k.reg(ty);
        Add::new(ty, x, x, &constant)
    };
    let direct = emitted("sm_90", |k| k.emit(add(k)));
    assert_eq!(emitted("sm_90", |k| k.push(add(k))), direct);
    assert_eq!(emitted("sm_90", |k| k.push(Statement::block([add(k).into()]))), direct);
    assert_eq!(emitted("sm_90", |k| k.restore_statements(vec![add(k).into()])), direct);
    assert_eq!(emitted("sm_90", |k| k.asm(&format!("{{ add{ty} %0, %0, %1; }}"), (k.reg(ty), &constant))), direct);
    assert_eq!(emitted("sm_90", |k| k.when(k.reg(Pred)).emit(add(k))).replace("@%p0 ", ""), direct);
    direct
}

#[test]
fn a_number_is_converted_to_the_float_type() {
    assert_eq!(sum(F64, 1.0f32), "add.f64 %fd0, %fd0, 0d3FF0000000000000;");
    assert_eq!(sum(F64, -2), "add.f64 %fd0, %fd0, 0dC000000000000000;");
    assert_eq!(sum(F32, 0.1), "add.f32 %f0, %f0, 0f3DCCCCCD;");
    assert_eq!(sum(F32, 1), "add.f32 %f0, %f0, 0f3F800000;");
    assert_eq!(sum(F16, 1.5), "mov.b16 %h1, 0x3E00; add.f16 %h0, %h0, %h1;");
    assert_eq!(sum(Bf16, 1), "mov.b16 %bs1, 0x3F80; add.bf16 %bs0, %bs0, %bs1;");
}

#[test]
fn a_packed_constant_has_a_number_in_each_lane() {
    assert_eq!(sum(F16x2, 1.0), "mov.b32 %b1, 0x3C003C00; add.f16x2 %b0, %b0, %b1;");
    assert_eq!(emitted("sm_90", |k| k.add(k.reg(S16x2), -2)), "mov.b32 %b1, 0xFFFEFFFE; add.s16x2 %b2, %b0, %b1;");
    assert_eq!(emitted("sm_90", |k| k.pack(Bf16x2, [1.0, -2.0])), "mov.b32 %b0, 0xC0003F80;");
    let bits = |value: Value| emitted("sm_90", |k| k.var(value.ty(), value));
    assert_eq!(bits(Value::packed(S8x4, [1, -1, 127, -128])), "mov.b32 %b0, 0x807FFF01;");
    assert_eq!(bits(Value::packed(E2m1x4, [0.5, 1.0, 6.0, -6.0])), "mov.b16 %bs0, 0xF721;");
    assert_eq!(bits(Value::packed(E2m3x2, (7.5, -1))), "mov.b16 %bs0, 0x281F;");
    assert_eq!(bits(Value::packed(F32x2, [1, 2])), "mov.b64 %bd0, 0x400000003F800000;");
    for wrong in [Value::packed(U16x2, [1, -1]), Value::packed(F16x2, [1, 2, 3]), Value::packed(U32, [1])] {
        assert_eq!(bits(wrong), "refused", "{wrong:?}");
    }
}

#[test]
fn an_integer_fits_if_its_bits_do() {
    assert_eq!(sum(U16, 65535), "add.u16 %rs0, %rs0, 65535;");
    assert_eq!(sum(U16, -32768), "add.u16 %rs0, %rs0, -32768;");
    assert_eq!(sum(S32, u32::MAX), "add.s32 %r0, %r0, 4294967295;");
    assert_eq!(sum(S64, u64::MAX), "add.s64 %rd0, %rd0, 18446744073709551615;");
    let shuffle = |k: FunctionBuilder| Shfl::new(ShflMode::Idx, B32, k.reg(F32), 1.0f32, 0, 31).sync().member_mask(-1);
    assert_eq!(emitted("sm_90", |k| k.emit(shuffle(k))), "shfl.sync.idx.b32 %f0, 0f3F800000, 0, 31, -1;");
    assert_eq!(emitted("sm_90", |k| k.asm("and.b32 %0, %0, ~0xFF;", [k.reg(U32)])), "and.b32 %r0, %r0, ~0xFF;");
}

#[test]
fn what_would_be_cut_is_refused() {
    for (ty, constant) in [
        (U16, Operand::from(70000)),
        (U16, 65536.into()),
        (S16, (-32769).into()),
        (U32, ((1u64 << 32) + 1).into()),
        (U32, u64::MAX.into()),
        (U32, 0.5.into()),
        (F32, 1e300.into()),
        (F32, 1e-300.into()),
        (F32, 16_777_217.into()),
        (F16, 65520.0.into()),
        (F16x2, 65520.0.into()),
    ] {
        assert_eq!(sum(ty, &constant), "refused", "{ty} {constant}");
    }
    let cut = "operand-value: the constant 70000 is outside the range of `.u16`";
    assert_eq!(refusal(|k| k.emit(Add::new(U16, k.reg(U16), 1, 70000))), cut);
    assert_eq!(refusal(|k| k.emit(Mul::new(U16, k.reg(U32), 1, 70000).mode(MulMode::Wide))), cut);
    assert_eq!(refusal(|k| k.asm("add.u16 %0, %0, 70000;", [k.reg(U16)])), cut);
    assert_eq!(refusal(|k| k.asm("add.u16 %0, %0, %1 * 10000;", (k.reg(U16), 7))), cut);
    assert_eq!(refusal(|k| k.asm("cvt.u32.u16 %0, %1;", (k.reg(U32), 70000))), cut);
    assert!(refusal(|k| k.emit(And::new(B64, k.reg(B64), 1, 1.0f32))).ends_with("1.0 is not a `.b64` value"));
    assert!(refusal(|k| k.emit(Selp::new(B32, k.reg(B32), 1, 0, 2))).ends_with("outside the range of `.pred`"));
    assert!(refusal(|k| k.asm("add.f64 %0, %0, -(%1);", (k.reg(F64), 1.0f32))).starts_with("float-bits"));
}

#[test]
fn each_element_of_a_vector_is_fitted() {
    let store = |ty, values: [Operand; 2]| {
        emitted("sm_90", |k| {
            let pointer = Ptr::new(StateSpace::Global, ty, k.reg(U64));
            k.emit(St::new(ty, pointer, Operand::vector(values)).vector(Vector::V2));
        })
    };
    let doubles = "st.global.v2.f64 [%rd0], {0d3FF0000000000000, 0d4000000000000000};";
    assert_eq!(store(F64, [1.0f32.into(), 2.into()]), doubles);
    assert_eq!(store(U8, [1.into(), 256.into()]), "refused");

    let pack = |parts: [i32; 2]| emitted("sm_90", |k| k.emit(Mov::new(B32, k.reg(B32), Operand::vector(parts))));
    assert_eq!(pack([-1, 65535]), "mov.b32 %b0, {-1, 65535};");
    assert_eq!(pack([1, 65536]), "refused");

    let product = emitted("sm_90", |k| {
        let (d, a) = (Operand::vector(k.regs::<4>(F32)), Operand::vector(k.regs::<2>(F16x2)));
        let (b, c) = (Operand::vector([k.reg(F16x2)]), Operand::vector([0, 1, 0, 0]));
        k.emit(Mma::new(Shape::M16n8k8, Row, Col, F32, F16, F16, F32, d, a, b, c));
    });
    assert!(product.ends_with("{0f00000000, 0f3F800000, 0f00000000, 0f00000000};"), "{product}");
}

#[test]
fn an_offset_must_fit_its_base() {
    let store = |base| emitted("sm_90", |k| k.asm("st.shared.u8 [%0+%1], 0;", (k.reg(base), 1u64 << 32)));
    assert_eq!([store(U32), store(U64)], ["refused", "st.shared.u8 [%rd0+4294967296], 0;"]);
}

#[test]
fn a_negative_number_fills_128_bits() {
    let moved = |number: i32| emitted("sm_90", |k| k.emit(Mov::new(B128, k.reg(B128), number)));
    assert_eq!(moved(-2), "mov.b128 %bq1, {-2, -1}; mov.b128 %bq0, %bq1;");
    assert_eq!(moved(2), "mov.b128 %bq0, 2;");
}

#[test]
fn an_argument_takes_the_type_of_its_parameter() {
    let call = |argument: Operand| {
        emitted("sm_90", |k| {
            let f = k.module().extern_function("f", &Prototype::new(&[U32]));
            k.emit(Call::new(f.name()).arguments(Operand::list([argument])));
        })
    };
    assert_eq!(call((-1).into()), "call f, (-1);");
    assert_eq!(call((1u64 << 32).into()), "refused");
    assert_eq!(call(1.0.into()), "refused");

    let template = "{ sig: .callprototype _ (.param .f64 _); call %0, (%1), sig; }";
    assert_eq!(emitted("sm_90", |k| k.asm(template, (k.reg(U64), 1.0f32))), "call %rd0, (0d3FF0000000000000), sig;");
}

#[test]
fn a_literal_in_a_template_stays_as_it_is_written() {
    assert_eq!(emitted("sm_90", |k| k.asm("add.f32 %0, %0, 0.5;", [k.reg(F32)])), "add.f32 %f0, %f0, 0.5;");
    assert!(refusal(|k| k.asm("add.f64 %0, %0, 0f3F800000;", [k.reg(F64)])).starts_with("float-bits"));
}
