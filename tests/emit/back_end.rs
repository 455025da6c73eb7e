//! What a compiler needs that keeps its values in tables and can fail.

use ptx::ast::StateSpace::{Global, Shared};
use ptx::ast::Type::*;
use ptx::ast::{Linkage, Operand};
use ptx::emit::{Condition, Data, FunctionBuilder, ModuleBuilder, Prototype, Reg, Value};
use ptx::instructions::{Add, Mov, Selp};

use crate::{emitted, refusal, reread};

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

#[test]
fn a_pointer_is_assigned() {
    let moved = emitted("sm_90", |k| {
        let cursor = k.index(k.global_param("x", F32).at(2), k.reg(U32));
        k.when(k.reg(Pred)).assign(cursor, cursor.at(3));
        k.load(cursor)
    });
    let expected = "add.s64 %rd2, %rd1, 12; @%p0 mov.u64 %rd1, %rd2; ld.global.f32 %f0, [%rd1+8];";
    assert!(moved.ends_with(expected), "{moved}");

    let tile = |k: FunctionBuilder| k.declare(Data::shared("tile", F32).array(8));
    let generic = emitted("sm_90", |k| k.assign(k.pointer_param("any", None, F32, 4), tile(k)));
    assert!(generic.ends_with("cvta.shared.u64 %rd2, %rd1; mov.u64 %rd0, %rd2;"), "{generic}");
    assert!(refusal(|k| k.assign(tile(k), k.global_param("x", F32))).starts_with("state-space"));
    assert!(refusal(|k| k.assign(k.global_param("x", U32), k.global_param("y", F32))).starts_with("operand-type"));
    // It would move `x` itself, unlike the same call with a register for an index.
    let view = refusal(|k| k.assign(k.index(k.global_param("x", F32), 0), k.global_param("y", F32)));
    assert!(view.contains("shares its register"), "{view}");
}

#[test]
fn a_pointer_is_selected() {
    let same = emitted("sm_90", |k| {
        let tile = k.declare(Data::shared("tile", F32).array(8));
        k.load(k.select(!k.reg(Pred), tile, tile.at(4)))
    });
    assert!(same.ends_with("add.s32 %r2, %r0, 16; selp.u32 %r3, %r2, %r1, %p0; ld.shared.f32 %f0, [%r3];"), "{same}");
    let mixed = emitted("sm_90", |k| {
        k.load(k.select(k.reg(Pred), k.declare(Data::local("frame", F32)), k.global_param("x", F32)))
    });
    assert!(mixed.contains("cvta.local") && mixed.contains("cvta.global") && mixed.contains("ld.f32"), "{mixed}");
    // The result of two numbers has a type before theirs is settled.
    emitted("sm_90", |k| assert_eq!(k.select(true, 1, 2).ty(), S32));
}

#[test]
fn a_pointer_is_passed_in_the_space_of_its_parameter() {
    let pass = |prototype: Prototype| {
        emitted("sm_90", |k| k.call(k.module().extern_function("f", &prototype), [k.declare(Data::shared("s", U32))]))
    };
    assert!(pass(Prototype::new(&[U64])).contains("cvta.shared.u64 %rd1, %rd0; st.param.u64 [$arg0], %rd1;"));
    assert!(
        pass(Prototype::default().pointer_param(Shared)).contains("cvt.u64.u32 %rd0, %r1; st.param.u64 [$arg0], %rd0;")
    );
    assert_eq!([pass(Prototype::default().pointer_param(Global)), pass(Prototype::new(&[U32]))], ["refused"; 2]);

    let wrong_space = refusal(|k| {
        let f = k.module().function("f").returns(&[U64]);
        f.ret([f.index(f.global_param("x", F32), f.param("n", U32))]);
        k.call(f, (k.pointer_param("any", None, F32, 4), 1))
    });
    assert_eq!(wrong_space, "state-space: a `.global` pointer is needed, but this one is generic");
}

#[test]
fn modules_from_several_threads_join_in_any_order() {
    let build = |own: &'static str, other: Option<&'static str>| {
        // A builder can also be begun on one thread and finished on another.
        let module = ModuleBuilder::new("sm_75");
        std::thread::spawn(move || {
            let f = module.function(own).linkage(Linkage::Visible);
            let text = f.pointer_param("text", Shared, U8, 1);
            f.printf(&format!("{own}: %s"), [text]);
            other.map(|name| f.call(module.extern_function(name, &Prototype::default().pointer_param(Shared)), [text]));
            module.finish().unwrap()
        })
    };
    let modules = [build("f", Some("g")), build("g", Some("h")), build("h", None)].map(|it| it.join().unwrap());
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let text = reread(&ptx::link(order.map(|index| modules[index].clone())).unwrap());
        assert_eq!((text.matches(".extern").count(), text.matches(".global .u8").count()), (1, 3), "{text}");
    }
}
