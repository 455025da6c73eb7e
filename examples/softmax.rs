//! Prints the kernel `softmax(x, y, rows, columns)`, which sets each row of `y` to the softmax of that row of `x`.
//!
//! Both matrices are `f16`, stored by rows and aligned to 16 bytes, and `columns` is a multiple of 8. A warp takes one
//! row, so launch `rows / 4` blocks of 128 threads, rounded up.

use ptx::ast::StateSpace::Global;
use ptx::ast::Type::{F16, F32, U32};
use ptx::ast::Vector::V8;
use ptx::emit::{Axis, BuildError, ModuleBuilder, Reg};
use ptx::modifiers::ReduceOp;

const THREADS: u32 = 128;
const LANES: u32 = 32;
/// The halves in one load of 128 bits.
const CHUNK: u32 = 8;

fn main() -> Result<(), BuildError> {
    print!("{}", ptx::print(&build()?));
    Ok(())
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_80");
    let k = module.kernel("softmax").block_shape(&[THREADS]);
    let [x, y] = ["x", "y"].map(|name| k.pointer_param(name, Global, F16, 16));
    let (rows, columns) = (k.param("rows", U32), k.param("columns", U32));

    let row = k.mad(k.block_index(Axis::X), THREADS / LANES, k.warp_index());
    k.when(k.ge(row, rows)).ret();
    let start = k.mul_wide(row, columns);
    let (x, y, first) = (k.index(x, start), k.index(y, start), k.mul(k.lane_index(), CHUNK));
    let chunk_at = |column| -> Vec<Reg> {
        k.load_vector(k.index(x, column), V8).into_iter().map(|half| k.convert(F32, half)).collect()
    };
    let exp_below = |value, top| k.exp2(k.mul(k.sub(value, top), std::f32::consts::LOG2_E));

    // Each lane keeps its sum relative to its largest value so far. That starts finite, since -inf less -inf is NaN.
    let (largest, sum) = (k.var(F32, f32::MIN), k.var(F32, 0.0));
    k.for_range(first, columns, LANES * CHUNK, |column| {
        let values = chunk_at(column);
        let top = values.iter().fold(largest, |top, value| k.max(top, value));
        let rescaled = k.mul(sum, exp_below(largest, top));
        k.assign(sum, values.iter().fold(rescaled, |sum, &value| k.add(sum, exp_below(value, top))));
        k.assign(largest, top);
    });

    // Both reductions are shuffles.
    let top = k.warp_reduce(ReduceOp::Max, largest);
    let scale = k.div(1.0, k.warp_reduce(ReduceOp::Add, k.mul(sum, exp_below(largest, top))));
    k.for_range(first, columns, LANES * CHUNK, |column| {
        let share = |value| k.convert(F16, k.mul(exp_below(value, top), scale));
        k.store_vector(k.index(y, column), chunk_at(column).into_iter().map(share).collect::<Vec<_>>());
    });

    module.finish()
}
