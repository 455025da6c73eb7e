//! The instructions for threads, warps, ordered accesses and `printf`. `xtask` runs what they compute.

use ptx::ast::StateSpace::{Global, Shared};
use ptx::ast::Type::*;
use ptx::ast::Vector;
use ptx::emit::{AccessMode, Axis, Data, FunctionBuilder, ModuleBuilder, Ptr, Value};
use ptx::modifiers::{CacheOp, L1Eviction, PrefetchSize, ReduceOp, Scope, Semantics};

use crate::{emitted, refusal, text_of};

fn global(k: FunctionBuilder, ty: ptx::ast::Type) -> Ptr {
    Ptr::new(Global, ty, k.reg(U64))
}

#[test]
fn indices() {
    let all = emitted("sm_75", |k| {
        [k.thread_index(Axis::X), k.block_size(Axis::Y), k.block_index(Axis::Z), k.grid_size(Axis::X)]
    });
    assert_eq!(all, "mov.u32 %r0, %tid.x; mov.u32 %r1, %ntid.y; mov.u32 %r2, %ctaid.z; mov.u32 %r3, %nctaid.x;");
    assert!(emitted("sm_75", |k| k.global_index(U64, Axis::X)).contains("mul.wide.u32"));
    assert!(refusal(|k| k.global_index(F32, Axis::X)).starts_with("operand-type"));
}

#[test]
fn barriers_and_fences() {
    let barriers = emitted("sm_90", |k| {
        k.barrier();
        k.barrier_count(!k.reg(Pred));
        k.named_barrier(1, 64);
        k.warp().mask(0xFFFF).barrier();
        k.cluster_barrier();
    });
    let expected = "bar.sync 0; bar.red.popc.u32 %r0, 0, !%p0; barrier.sync 1, 64; bar.warp.sync 65535; \
        barrier.cluster.arrive; barrier.cluster.wait;";
    assert_eq!(barriers, expected);
    assert_eq!(emitted("sm_90", |k| k.active_mask()), "activemask.b32 %r0;");
    assert_eq!(emitted("sm_90", |k| k.named_barrier(16, 48)), "refused");

    let fences = ["sm_60", "sm_80", "sm_90"].map(|target| emitted(target, |k| k.fence(Semantics::Acquire, Scope::Gpu)));
    assert_eq!(fences, ["membar.gl;", "fence.acq_rel.gpu;", "fence.acquire.gpu;"]);
    assert!(refusal(|k| k.fence(Semantics::Relaxed, Scope::Gpu)).starts_with("bad-modifiers"));
}

#[test]
fn a_warp_uses_the_shortest_code_that_the_target_has() {
    let sum = |target| emitted(target, |k| k.warp_reduce(ReduceOp::Add, k.reg(S32)));
    assert_eq!(sum("sm_80"), "redux.sync.add.s32 %r1, %r0, 4294967295;");
    assert_eq!(sum("sm_75").matches("shfl.sync.bfly.b32").count(), 5);
    let up = emitted("sm_75", |k| k.warp().width(8).shuffle_up(k.reg(F32), 1));
    assert_eq!(up, "shfl.sync.up.b32 %f1, %f0, 1, 6144, 4294967295;");
}

#[test]
fn what_a_warp_cannot_do() {
    assert!(refusal(|k| k.shuffle(k.reg(U32), 32)).ends_with("no lane 32"));
    assert!(refusal(|k| k.shuffle_down(k.reg(U32), k.reg(F32))).starts_with("operand-type"));
    assert!(refusal(|k| k.warp().width(12).ballot(true)).contains("no power of two"));
    assert!(refusal(|k| k.warp().mask(0).vote_any(true)).ends_with("no lane"));
    assert!(refusal(|k| k.warp().mask(k.reg(U64)).barrier()).starts_with("operand-type"));
    assert!(refusal(|k| k.warp_reduce(ReduceOp::Min, k.reg(B32))).contains("does not take `.b32`"));
    assert!(refusal(|k| k.warp_reduce(ReduceOp::Exch, k.reg(U32))).starts_with("bad-modifiers"));
}

#[test]
fn orderings() {
    let access = |semantics| {
        emitted("sm_80", |k| {
            let (mode, cell) = (AccessMode::ordered(semantics, Scope::Sys), global(k, U32));
            k.store_with(mode, cell, k.load_with(mode, cell));
            k.compare_and_swap_with(mode, cell, 1, 2);
        })
    };
    let relaxed = "ld.relaxed.sys.global.u32 %r0, [%rd0]; st.relaxed.sys.global.u32 [%rd0], %r0; \
        atom.relaxed.sys.global.cas.b32 %r1, [%rd0], 1, 2;";
    let consistent = "fence.sc.sys; ld.acquire.sys.global.u32 %r0, [%rd0]; \
        fence.sc.sys; st.relaxed.sys.global.u32 [%rd0], %r0; \
        fence.sc.sys; atom.acquire.sys.global.cas.b32 %r1, [%rd0], 1, 2;";
    assert_eq!([Semantics::Relaxed, Semantics::Sc, Semantics::Acquire].map(access), [relaxed, consistent, "refused"]);
    let flag = emitted("sm_80", |k| k.when(k.reg(Pred)).store_with(AccessMode::volatile(), global(k, U32), 1));
    assert_eq!(flag, "@%p0 st.volatile.global.u32 [%rd0], 1;");
}

#[test]
fn cache_hints() {
    let streamed = AccessMode::read_only().eviction(L1Eviction::L1NoAllocate).prefetch(PrefetchSize::L2_128B);
    let halves = emitted("sm_80", |k| k.load_vector_with(streamed, global(k, F16), Vector::V8));
    assert!(halves.starts_with("ld.global.nc.L1::no_allocate.L2::128B.v4.b32 "), "{halves}");
    let policy =
        emitted("sm_80", |k| k.atomic_with(AccessMode::default().policy(k.reg(B64)), ReduceOp::Add, global(k, F32), 1));
    assert_eq!(policy, "atom.global.add.L2::cache_hint.f32 %f0, [%rd0], 0f3F800000, %bd0;");

    let cached = AccessMode::default().cache(CacheOp::Cg);
    assert!(refusal(|k| k.store_with(streamed, global(k, U32), 0)).starts_with("bad-modifiers"));
    assert!(refusal(|k| k.atomic_with(cached, ReduceOp::Add, global(k, U32), 1)).starts_with("bad-modifiers"));
    assert!(refusal(|k| k.load_with(streamed, Ptr::new(Shared, U32, k.reg(U32)))).starts_with("bad-modifiers"));
    assert!(refusal(|k| k.compare_and_swap(global(k, U8), 0, 1)).starts_with("operand-type"));
}

#[test]
fn no_double_is_approximated_with_fewer_digits() {
    assert_eq!(refusal(|k| k.exp2(k.reg(F64))), "operand-type: `exp2` does not take `.f64` values");
    assert_eq!(emitted("sm_75", |k| k.rsqrt(k.reg(F64))), "rsqrt.approx.f64 %fd1, %fd0;");
}

#[test]
fn printf_promotes_and_lays_out_its_arguments() {
    let module = ModuleBuilder::new("sm_75");
    module.declare(Data::global("$str0", U8));
    let k = module.kernel("k");
    let tile = k.declare(Data::shared("tile", U8));
    k.printf("%d %.2f %*llu %p%%\n", (k.reg(S8), k.reg(F16), 4, k.reg(U64), tile));
    for _ in 0..2 {
        k.printf("\"é\n", ());
    }
    insta::assert_snapshot!(text_of(module));
}

#[test]
fn printf_checks_its_format() {
    let print = |format: &str, ty| refusal(|k| k.printf(format, [k.reg(ty)]));
    assert_eq!(print("%d %d", U32), "operand-count: the format \"%d %d\" takes 2 values, but got 1");
    assert_eq!(print("%5d", S64), "operand-type: `%5d` takes an integer of at most 32 bits, but gets a `.s64` value");
    for (format, ty) in [("%f", U32), ("%u", F32), ("%llx", U32), ("%s", U32), ("%f", F16x2), ("%lld", B128)] {
        assert!(print(format, ty).starts_with("operand-type"), "{format}");
    }
    for format in ["%", "%n", "%hhd", "%zu", "%.*f", "%é", "%d\0"] {
        assert!(print(format, U32).starts_with("syntax"), "{format}");
    }
    assert!(refusal(|k| k.printf("%d", [1u64 << 32])).starts_with("operand-value"));
    assert!(refusal(|k| k.printf(&"%d".repeat(33), [Value::from(0); 33])).starts_with("limit"));
}
