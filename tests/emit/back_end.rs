//! What a compiler needs that keeps its values in tables and can fail.

use ptx::ast::Operand;
use ptx::ast::Type::*;
use ptx::emit::{Condition, FunctionBuilder, Reg, Value};
use ptx::instructions::{Add, Mov, Selp};

use crate::{emitted, refusal};

#[test]
fn a_value_is_an_operand_with_its_own_type() {
    let sum = |ty, value: Value| {
        let direct = emitted("sm_90", |k| k.emit(Add::new(ty, k.reg(ty), k.reg(ty), value)));
        assert_eq!(emitted("sm_90", |k| k.asm(&format!("add{ty} %0, %1, %2;"), (k.reg(ty), k.reg(ty), value))), direct);
        direct
    };
    assert_eq!(Operand::from(Value::typed(U32, 5)), 5.into());
    assert_eq!(sum(F32, 1.into()), "add.f32 %f0, %f1, 0f3F800000;");
    assert_eq!(sum(F32, Value::typed(B32, 0x3F80_0000)), "mov.b32 %b0, 1065353216; add.f32 %f0, %f1, %b0;");
    assert_eq!(sum(F16x2, Value::packed(F16x2, [1, 2])), "mov.b32 %b2, 0x40003C00; add.f16x2 %b0, %b1, %b2;");
    assert_eq!(sum(U32, Value::typed(U8, 256)), "refused");
    assert_eq!(sum(F32, Value::typed(F16, 1)), "refused");

    let bits = |ty, value| emitted("sm_90", |k| k.emit(Mov::new(ty, k.reg(ty), value)));
    assert_eq!(bits(B32, Value::typed(F32, 1)), "mov.b32 %b0, 0f3F800000;");
    assert_eq!(bits(B16, Value::typed(F16, 1)), "mov.b16 %h0, 0x3C00; mov.b16 %bs0, %h0;");
    let foreign = refusal(|k| k.emit(Mov::new(U32, k.reg(U32), Value::from(k.module().function("f").reg(U32)))));
    assert!(foreign.contains("another function"), "{foreign}");
}

#[test]
fn a_value_is_a_condition() {
    assert_eq!(emitted("sm_90", |k| k.when(!Value::from(k.reg(Pred))).ret()), "@!%p0 ret;");
    assert_eq!(emitted("sm_90", |k| k.when(Value::from(false)).ret()), "mov.pred %p0, 0; @%p0 ret;");
    let choice = emitted("sm_90", |k| k.emit(Selp::new(U32, k.reg(U32), 1, 2, !Condition::from(true))));
    assert_eq!(choice, "selp.u32 %r0, 1, 2, 0;");
    assert!(refusal(|k| k.select(Value::from(0.5), 1, 2)).starts_with("operand-type"));
}

#[test]
fn a_value_is_a_register() {
    let code = emitted("sm_90", |k| {
        let (register, constant) = (k.reg(U32), Value::typed(F64, 2));
        assert_eq!((k.to_reg(register), Reg::try_from(Value::from(register))), (register, Ok(register)));
        assert_eq!((constant.as_reg(), k.to_reg(constant).ty()), (None, F64));
    });
    assert_eq!(code, "mov.f64 %fd0, 0d4000000000000000;");
}

/// A function with each kind of closure, of which the one with this number fails.
fn lower(k: FunctionBuilder, failing: u32) -> Result<(), u32> {
    let step = |number| if number == failing { Err(number) } else { Ok(k.reg(Pred)) };
    k.if_then(step(0)?, || step(1)).value?;
    k.if_then(true, || step(2)).try_otherwise(|| step(3))?;
    k.while_loop(|| step(4), || step(5))?;
    k.while_loop(|| Ok::<_, u32>(!step(6)?), || k.comment("cannot fail"))?;
    k.while_loop(|| k.reg(Pred), || step(7))?;
    k.do_while(|| step(8))?;
    k.repeat(|_| step(9))?;
    k.for_range(0, 4, 1, |_| step(10))?;
    k.block(|| step(11)).map(drop)
}

#[test]
fn every_closure_can_fail_and_leaves_no_other_error() {
    for failing in 0..=12 {
        let expected = if failing < 12 { Err(failing) } else { Ok(()) };
        assert_ne!(emitted("sm_90", |k| assert_eq!(lower(k, failing), expected)), "refused");
    }
    assert!(refusal(|k| k.do_while(|| Ok::<_, ()>(k.reg(U32)))).starts_with("operand-type"));
}
