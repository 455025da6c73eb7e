//! Prints the kernel `tcgen05(a, b, c, n, k)`, which sets `C = A * transpose(B)` in the tensor memory of sm_100a.
//!
//! `A` is `m` by `k` and `B` is `n` by `k`, both `f16`; `C` is `m` by `n` and `f32`. All are stored by rows. `m` is a
//! multiple of 128, and `n` and `k` are positive multiples of 64. Launch a grid of `n / 64` by `m / 128` blocks of 128
//! threads.

use ptx::ast::{StateSpace::Global, Type::*, Vector};
use ptx::emit::{Axis, BuildError, Data, ModuleBuilder};
use ptx::ptx;

/// The rows and columns of a tile of `C`. Each row has a thread.
const ROWS: u32 = 128;
const COLUMNS: u32 = 64;
/// The columns of a tile of `A` or `B`. A row of 64 halves is as long as the swizzle is wide.
const DEPTH: u32 = 64;
/// The instruction descriptor: `f32` sums of `f16` products, nothing transposed, and the shape.
const INSTRUCTION: u32 = 1 << 4 | (COLUMNS / 8) << 17 | (ROWS / 16) << 24;
/// A tile's descriptor without its address, in units of 16 bytes: the two strides, the format and the 128-byte swizzle.
const LAYOUT: u64 = 1 << 16 | (1024 / 16) << 32 | 1 << 46 | 2 << 61;

fn main() -> Result<(), BuildError> {
    build().map(|module| print!("{}", ptx::print(&module)))
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_100a");
    let f = module.kernel("tcgen05").block_shape(&[ROWS]);
    let [a, b, c] = [("a", F16), ("b", F16), ("c", F32)].map(|(name, ty)| f.pointer_param(name, Global, ty, 16));
    let (n, k) = (f.param("n", U32), f.param("k", U32));
    // The swizzle repeats every 1024 bytes, and the descriptors assume that a tile starts with it.
    let tile = |name, rows: u32| f.declare(Data::shared(name, F16).array((rows * DEPTH).into()).align(1024));
    let tiles = [tile("a_tile", ROWS), tile("b_tile", COLUMNS)];
    let descriptors = tiles.map(|tile| f.or(f.convert(U64, f.extract_bits(f.address_value(tile), 4, 14)), LAYOUT));
    let [multiplied, columns] = [("multiplied", B64), ("columns", B32)].map(|it| f.declare(Data::shared(it.0, it.1)));
    let synchronize = || ptx!(f, "tcgen05.fence::before_thread_sync;  bar.sync 0;  tcgen05.fence::after_thread_sync;");

    let (thread, warp) = (f.thread_index(Axis::X), f.warp_index());
    let (is_first, in_first_warp) = (f.eq(thread, 0), f.when(f.eq(warp, 0)));
    ptx!(in_first_warp, "tcgen05.alloc.cta_group::1.sync.aligned.b32 [#columns], #COLUMNS;");
    ptx!(in_first_warp, "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
    ptx!(f.when(is_first), "mbarrier.init.b64 [#multiplied], 1;");
    synchronize();

    let (first_row, first_column) = (f.mul(f.block_index(Axis::Y), ROWS), f.mul(f.block_index(Axis::X), COLUMNS));
    let (sums, instruction, phase, chunk) = (f.load(columns), f.var(U32, INSTRUCTION), f.var(U32, 0), f.rem(thread, 8));
    f.for_range(0, k, DEPTH, |depth| {
        // Eight threads copy a row, with 16 bytes each.
        for (tile, matrix, first, rows) in [(tiles[0], a, first_row, ROWS), (tiles[1], b, first_column, COLUMNS)] {
            f.for_range(f.div(thread, 8), rows, ROWS / 8, |row| {
                let source = f.index(matrix, f.mad(f.add(first, row), k, f.mad(chunk, 8, depth)));
                let swizzled = f.index(tile, f.mad(row, DEPTH, f.mul(f.xor(chunk, f.rem(row, 8)), 8)));
                f.store_vector(swizzled.cast(B32), f.load_vector(source.cast(B32), Vector::V4));
            });
        }
        // The tensor core reads shared memory through another proxy than the one that wrote it.
        ptx!(f, "fence.proxy.async;");
        synchronize();
        f.if_then(is_first, || {
            for step in 0..DEPTH / 16 {
                // Sixteen halves are two units of the address. The very first product overwrites the sums.
                let ([a, b], accumulate) = (descriptors.map(|it| f.add(it, 2 * step)), f.ne(f.add(depth, step), 0));
                ptx!(f, "tcgen05.mma.cta_group::1.kind::f16 [#sums], #a, #b, #instruction, #accumulate;");
            }
            ptx!(f, "tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [#multiplied];");
        });
        ptx!(f, ".reg .pred done;  wait: mbarrier.try_wait.parity.b64 done, [#multiplied], #phase;  @!done bra wait;");
        f.assign(phase, f.xor(phase, 1));
    });

    // Row `i` of the tile is lane `i` of tensor memory, in the upper half of an address. A warp reads its own 32.
    let (row, lanes) = (f.regs::<{ COLUMNS as usize }>(F32), f.mad(warp, 32 << 16, f.bitcast(U32, sums)));
    ptx!(f, "tcgen05.fence::after_thread_sync;  tcgen05.ld.sync.aligned.32x32b.x64.b32 #row, [#lanes];");
    ptx!(f, "tcgen05.wait::ld.sync.aligned;");
    let destination = f.index(c, f.mad(f.add(first_row, thread), n, first_column));
    row.chunks(4).zip((0..).step_by(4)).for_each(|(values, offset)| f.store_vector(destination.at(offset), values));

    synchronize();
    ptx!(in_first_warp, "tcgen05.dealloc.cta_group::1.sync.aligned.b32 #sums, #COLUMNS;");
    module.finish()
}
