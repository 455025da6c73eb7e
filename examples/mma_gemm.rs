//! Prints the kernel `mma_gemm(a, b, c, n, k)`, which sets `C = A * transpose(B)` on the tensor cores of sm_80.
//!
//! `A` is `m` by `k` and `B` is `n` by `k`, both `f16`; `C` is `m` by `n` and `f32`. All are stored by rows. `m` and
//! `k` are multiples of 16, and `n` of 8. Launch a grid of `n / 8` by `m / 16` blocks of one warp.

use ptx::ast::Type::{F16, F16x2, F32, U32};
use ptx::ast::{Operand, StateSpace};
use ptx::emit::{BuildError, ModuleBuilder};
use ptx::instructions::Mma;
use ptx::modifiers::Layout::{Col, Row};
use ptx::modifiers::Shape;

fn main() -> Result<(), BuildError> {
    print!("{}", ptx::print(&build()?));
    Ok(())
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_80");
    let f = module.kernel("mma_gemm").block_shape(&[32]);
    let [a, b] = ["a", "b"].map(|name| f.pointer_param(name, StateSpace::Global, F16, 4));
    let c = f.pointer_param("c", StateSpace::Global, F32, 8);
    let (n, k) = (f.param("n", U32), f.param("k", U32));

    // In each 8 by 8 part of a tile, a lane holds two neighbours of one row: `group`, from column `pair` on.
    let lane = f.special("%tid.x");
    let (group, pair) = (f.div(lane, 4), f.mul(f.rem(lane, 4), 2));
    let (upper_row, first_column) = (f.mad(f.special("%ctaid.y"), 16, group), f.mul(f.special("%ctaid.x"), 8));
    let rows = [upper_row, f.add(upper_row, 8)];
    let a_rows = rows.map(|row| f.index(a, f.mad(row, k, pair)));
    let b_row = f.index(b, f.mad(f.add(first_column, group), k, pair));

    let sums = [(); 4].map(|()| f.var(F32, 0.0));
    f.for_range(0, k, 16, |depth| {
        let [upper, lower, b_row] = [a_rows[0], a_rows[1], b_row].map(|row| f.index(row, depth));
        let a = Operand::vector([upper, lower, upper.at(8), lower.at(8)].map(|pair| f.load(pair.cast(F16x2))));
        let b = Operand::vector([b_row, b_row.at(8)].map(|pair| f.load(pair.cast(F16x2))));
        let sums = Operand::vector(sums);
        f.emit(Mma::new(Shape::M16n8k16, Row, Col, F32, F16, F16, F32, &sums, a, b, &sums));
    });

    let column = f.add(first_column, pair);
    for (row, sums) in rows.into_iter().zip(sums.chunks(2)) {
        f.store_vector(f.index(c, f.mad(row, n, column)), sums);
    }

    module.finish()
}
