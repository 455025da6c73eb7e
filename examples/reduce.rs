//! Prints the kernel `reduce(n, x, total)`, which adds the `n` floats of `x` to `*total`.
//!
//! Launch it with any number of blocks of 256 threads. Each warp sums with shuffles, each block through shared memory,
//! and the grid with an atomic addition.

use ptx::ast::Type::{B32, F32, U32};
use ptx::emit::{BuildError, Data, FunctionBuilder, ModuleBuilder, Reg};
use ptx::instructions::{Bar, Shfl};
use ptx::modifiers::{BarrierMode, ReduceOp, ShflMode};

const THREADS: u32 = 256;
const LANES: u32 = 32;
const WARPS: u32 = THREADS / LANES;

fn main() -> Result<(), BuildError> {
    print!("{}", ptx::print(&build()?));
    Ok(())
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_75");
    let k = module.kernel("reduce").block_shape(&[THREADS]);
    let (n, x, total) = (k.param("n", U32), k.global_param("x", F32), k.global_param("total", F32));
    let warp_sums = k.declare(Data::shared("warp_sums", F32).array(WARPS.into()));

    let thread = k.special("%tid.x");
    let (first, stride) = (k.mad(k.special("%ctaid.x"), THREADS, thread), k.mul(k.special("%nctaid.x"), THREADS));
    let sum = k.var(F32, 0.0);
    k.for_range(first, n, stride, |i| k.assign(sum, k.add(sum, k.load(k.index(x, i)))));

    let (warp, lane) = (k.div(thread, LANES), k.rem(thread, LANES));
    let is_leader = k.eq(lane, 0);
    k.when(is_leader).store(k.index(warp_sums, warp), sum_over_warp(k, sum));
    k.emit(Bar::new(BarrierMode::Sync, 0));

    k.if_then(k.eq(warp, 0), || {
        let warp_sum = k.var(F32, 0.0);
        k.if_then(k.lt(lane, WARPS), || k.assign(warp_sum, k.load(k.index(warp_sums, lane))));
        let block_sum = sum_over_warp(k, warp_sum);
        k.if_then(is_leader, || k.atomic(ReduceOp::Add, total, block_sum));
    });

    module.finish()
}

/// The sum of `value` over all lanes, in every lane.
fn sum_over_warp(k: FunctionBuilder, value: Reg) -> Reg {
    [16, 8, 4, 2, 1].into_iter().fold(value, |sum, distance| {
        let other = k.reg(F32);
        k.emit(Shfl::new(ShflMode::Bfly, B32, other, sum, distance, LANES - 1).sync().member_mask(u32::MAX));
        k.add(sum, other)
    })
}
