//! An access that is certain to be misaligned is an error, and no other.

use ptx::ast::StateSpace::Global;
use ptx::ast::Type::*;
use ptx::ast::{Address, Vector};
use ptx::emit::{Data, FunctionBuilder, Ptr};
use ptx::instructions::Ld;
use ptx::modifiers::ReduceOp;

use crate::{emitted, refusal};

fn aligned(k: FunctionBuilder, bytes: u32) -> Ptr {
    k.pointer_param("x", Global, F32, bytes)
}

#[track_caller]
fn assert_misaligned<T>(build: impl FnOnce(FunctionBuilder) -> T) {
    let error = refusal(build);
    assert!(error.contains("misaligned"), "{error}");
}

#[test]
fn each_kind_of_access_is_checked() {
    assert_eq!(
        refusal(|k| k.load(aligned(k, 4).offset(2))),
        "operand-value: the access is misaligned: it needs a multiple of 4 bytes, but has the offset 2"
    );
    assert_misaligned(|k| k.when(true).store(aligned(k, 8).at(-1).cast(F64), 0.0));
    assert_misaligned(|k| k.atomic(ReduceOp::Add, aligned(k, 4).offset(1), 1.0));
    assert_misaligned(|k| k.load_vector(aligned(k, 16).at(2), Vector::V4));
    assert_misaligned(|k| k.store_vector(aligned(k, 8).at(1), [1.0; 4]));
    assert_misaligned(|k| k.emit(Ld::new(F64, k.reg(F64), aligned(k, 16).at(1))));
    assert_misaligned(|k| {
        let tile = k.declare(Data::shared("tile", F32).array(64));
        k.asm("cp.async.ca.shared.global %0, %1, 16;", [tile.at(2), aligned(k, 16)]);
    });
    assert_misaligned(|k| {
        let table = k.module().declare(Data::global("table", U32).array(4));
        k.emit(Ld::new(U32, k.reg(U32), Address::new(table.name()).offset(1)).space(Global));
    });
}

#[test]
fn what_is_known_follows_the_pointer() {
    assert_misaligned(|k| k.load(k.index(aligned(k, 16), k.reg(U32)).offset(2)));
    assert_misaligned(|k| k.load(k.to_space(None, aligned(k, 16)).offset(2)));
    assert_misaligned(|k| {
        let x = aligned(k, 16);
        let cursor = k.pointer_var(k.select(k.reg(Pred), x, x.at(4)));
        k.assign(cursor, cursor.at(4));
        k.load_vector(cursor.at(1), Vector::V4)
    });
}

#[test]
fn an_access_that_may_be_aligned_is_taken() {
    let taken = |build: fn(FunctionBuilder)| assert_ne!(emitted("sm_90", build), "refused");
    taken(|k| _ = k.load_vector(aligned(k, 4).at(1), Vector::V4));
    taken(|k| _ = k.load_vector(k.index(aligned(k, 16), k.reg(U32)).at(3), Vector::V4));
    taken(|k| _ = k.load(Ptr::new(Global, F32, k.reg(U64)).offset(1)));
    taken(|k| _ = k.load_vector(aligned(k, 32).at(4), Vector::V8));
    taken(|k| {
        let cursor = aligned(k, 16);
        k.repeat(|_| {
            k.if_then(k.reg(Pred), || k.load_vector(cursor.at(3), Vector::V4));
            k.assign(cursor, cursor.at(1));
        });
    });
}
