//! A pointer in `emit` or `asm` brings its state space.

use ptx::ast::StateSpace::{self, *};
use ptx::ast::Type::*;
use ptx::ast::{Address, Operand};
use ptx::emit::{Data, FunctionBuilder, Ptr};
use ptx::instructions::{Atom, Ld, MbarrierInit, St};
use ptx::modifiers::ReduceOp;

use crate::{emitted, refusal};

fn pointer(k: FunctionBuilder, space: impl Into<Option<StateSpace>>) -> Ptr {
    Ptr::new(space, U32, k.reg(U64))
}

#[test]
fn an_instruction_without_a_space_gets_that_of_its_pointer() {
    for space in [Global, Shared, SharedCta, SharedCluster, Local, Const, Param] {
        let expected = format!("ld{space}.u32 %r0, [%rd0+4];");
        assert_eq!(emitted("sm_90", |k| k.emit(Ld::new(U32, k.reg(U32), pointer(k, space).at(1)))), expected);
        assert_eq!(emitted("sm_90", |k| k.push(Ld::new(U32, k.reg(U32), pointer(k, space).at(1)))), expected);
        assert_eq!(emitted("sm_90", |k| k.asm("ld.u32 %0, %1;", (k.reg(U32), pointer(k, space).at(1)))), expected);
    }
    assert_eq!(emitted("sm_90", |k| k.emit(St::new(U32, pointer(k, None), 1))), "st.u32 [%rd0], 1;");

    let atomic = |k: FunctionBuilder| Atom::new(ReduceOp::Add, U32, k.reg(U32), pointer(k, Shared), 1);
    assert_eq!(emitted("sm_90", |k| k.when(!k.reg(Pred)).emit(atomic(k))), "@!%p0 atom.shared.add.u32 %r0, [%rd0], 1;");
    let local = emitted("sm_90", |k| k.emit(St::new(U32, k.declare(Data::local("s", U32)), 5)));
    assert_eq!(local, "mov.u64 %rd0, s; st.local.u32 [%rd0], 5;");
}

#[test]
fn the_space_is_spelled_as_the_instruction_has_it() {
    let shared = |target, template| emitted(target, |k| k.asm(template, [pointer(k, Shared)]));
    let allocation = shared("sm_100a", "tcgen05.alloc.cta_group::1.sync.aligned.b32 %0, 32;");
    assert!(allocation.contains(".shared::cta"), "{allocation}");
    let reduction = shared("sm_90", "red.async.relaxed.cluster.mbarrier::complete_tx::bytes.add.u32 %0, 1, %0;");
    assert!(reduction.contains(".shared"), "{reduction}");
    assert_eq!(shared("sm_90", "st.shared::cluster.u32 %0, 1;"), "st.shared::cluster.u32 [%rd0], 1;");
}

#[test]
fn one_register_can_be_pointers_into_two_spaces() {
    let both = emitted("sm_90", |k| {
        let base = k.reg(U64);
        k.asm(
            "st.u32 %0, 1; st.u32 %1, 2; st.u32 [%2], 3;",
            (Ptr::new(Local, U32, base), Ptr::new(Shared, U32, base), base),
        );
    });
    assert_eq!(both, "st.local.u32 [%rd0], 1; st.shared.u32 [%rd0], 2; st.u32 [%rd0], 3;");
}

#[test]
fn naming_another_space_is_an_error() {
    let load = |own, named| refusal(|k| k.emit(Ld::new(U32, k.reg(U32), pointer(k, own)).space(named)));
    let message = "state-space: operand `address` of `ld.global.u32` is a `.global` address, but the pointer is";
    assert_eq!(load(Some(Const), Global), format!("{message} `.const`"));
    assert_eq!(load(None, Global), format!("{message} generic"));
    assert!(load(Some(SharedCluster), Shared).starts_with("state-space"));

    let swapped = refusal(|k| k.asm("cp.async.ca.shared.global %0, %1, 4;", [pointer(k, Global), pointer(k, Shared)]));
    assert!(swapped.starts_with("state-space: operand `dst`"), "{swapped}");
}

#[test]
fn a_space_that_the_instruction_lacks_is_an_error() {
    assert_eq!(
        refusal(|k| k.emit(St::new(U32, pointer(k, Const), 1))),
        "state-space: `st.u32` cannot access `.const` memory"
    );
    assert!(refusal(|k| k.emit(MbarrierInit::new(B64, pointer(k, Global), 1))).ends_with("`.global` memory"));
    assert!(refusal(|k| k.asm("red.add.u32 %0, 1;", [pointer(k, Local)])).ends_with("`.local` memory"));
    let template = "tcgen05.st.sync.aligned.32x32b.x1.b32 %0, {%1};";
    let tensor_memory = |space| emitted("sm_100a", |k| k.asm(template, (Ptr::new(space, B32, k.reg(U32)), k.reg(B32))));
    assert_eq!(tensor_memory(Some(Shared)), "refused");
    assert!(tensor_memory(None).ends_with("[%r0], {%b0};"));
}

#[test]
fn a_pointer_is_converted_where_the_address_must_be_generic() {
    let hint = emitted("sm_90", |k| k.asm("prefetchu.L1 %0;", [pointer(k, Const).at(1)]));
    assert_eq!(hint, "add.s64 %rd1, %rd0, 4; cvta.const.u64 %rd2, %rd1; prefetchu.L1 [%rd2];");

    // The other address is generic, and shares the modifier.
    let template = "st.async.mbarrier::complete_tx::bytes.u32 %0, 1, %1;";
    let mixed = emitted("sm_90", |k| k.asm(template, (pointer(k, Shared), Address::new(k.reg(U64)))));
    assert!(
        mixed.ends_with("cvta.shared.u64 %rd3, %rd2; st.async.mbarrier::complete_tx::bytes.u32 [%rd3], 1, [%rd1];"),
        "{mixed}"
    );

    let tensor = emitted("sm_90", |k| {
        let map = Operand::tuple([pointer(k, Param).into(), Operand::vector([k.reg(S32)])]);
        k.emit(
            ptx::parse_instruction("cp.async.bulk.prefetch.tensor.1d.L2.global [m, {c}]")
                .map(|mut it| {
                    *it.operands_mut().next().unwrap() = map;
                    it
                })
                .unwrap(),
        );
    });
    assert!(tensor.contains("cvta.param.u64 %rd2, %rd1;") && tensor.ends_with("[%rd2, {%r0}];"), "{tensor}");
}

#[test]
fn an_offset_beyond_32_bits_is_added() {
    let store = emitted("sm_90", |k| k.emit(St::new(U32, pointer(k, Global).at(1 << 30), 1)));
    assert_eq!(store, "add.s64 %rd1, %rd0, 4294967296; st.global.u32 [%rd1], 1;");
}
