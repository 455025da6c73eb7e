//! Prints the kernel `tma_wgmma(a, b, c, n, k)`, which sets `C = A * transpose(B)` with tensor copies and `wgmma`.
//!
//! `A` is `m` by `k` and `B` is `n` by `k`, both `f16`; `C` is `m` by `n` and `f32`. All are stored by rows, and all
//! sizes are multiples of 64. `a` and `b` are tensor maps, passed by value, with a box of 64 by 64 and the 128-byte
//! swizzle. Launch a grid of `n / 64` by `m / 64` blocks of 128 threads.

use ptx::ast::{StateSpace::Global, Type::*};
use ptx::emit::{Axis, BuildError, Data, ModuleBuilder};
use ptx::ptx;

/// The side of a tile. A row of 64 halves is as long as the swizzle is wide.
const TILE: u32 = 64;
/// A tile's descriptor without its address, in units of 16 bytes: the two strides, and the 128-byte swizzle.
const LAYOUT: u64 = 1 << 16 | (1024 / 16) << 32 | 1 << 62;

fn main() -> Result<(), BuildError> {
    build().map(|module| print!("{}", ptx::print(&module)))
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_90a");
    let f = module.kernel("tma_wgmma").block_shape(&[128]);
    let maps = ["a", "b"].map(|name| f.to_space(None, f.bytes_param(name, 128, 64)));
    let (c, n, k) = (f.pointer_param("c", Global, F32, 8), f.param("n", U32), f.param("k", U32));
    // The swizzle repeats every 1024 bytes, and the descriptors assume that a tile starts with it.
    let tiles = ["a_tile", "b_tile"].map(|name| f.declare(Data::shared(name, F16).array(64 * 64).align(1024)));
    let descriptors = tiles.map(|tile| f.or(f.convert(U64, f.extract_bits(f.address_value(tile), 4, 14)), LAYOUT));
    let (loaded, is_first) = (f.declare(Data::shared("loaded", B64)), f.eq(f.thread_index(Axis::X), 0));
    ptx!(f, "@#is_first mbarrier.init.b64 [#loaded], 1;  fence.proxy.async;  bar.sync 0;");

    let corner @ [first_row, first_column] = [Axis::Y, Axis::X].map(|axis| f.mul(f.block_index(axis), TILE));
    let (sums, phase) = ([(); 32].map(|()| f.var(F32, 0.0)), f.var(U32, 0));
    f.for_range(0, k, TILE, |depth| {
        f.if_then(is_first, || {
            ptx!(f, "mbarrier.arrive.expect_tx.b64 _, [#loaded], 2 * #TILE * #TILE * 2;");
            for ((map, tile), row) in maps.into_iter().zip(tiles).zip(corner) {
                ptx!(
                    f,
                    "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
                             [#tile], [#map, {#depth, #row}], [#loaded];"
                );
            }
        });
        ptx!(f, ".reg .pred done;  wait: mbarrier.try_wait.parity.b64 done, [#loaded], #phase;  @!done bra wait;");
        ptx!(f, "xor.b32 #phase, #phase, 1;  wgmma.fence.sync.aligned;");
        for step in 0..TILE / 16 {
            // Sixteen halves are two units of the address.
            let [a, b] = descriptors.map(|descriptor| f.add(descriptor, 2 * step));
            ptx!(f, "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 #sums, #a, #b, 1, 1, 1, 0, 0;");
        }
        // No warp may still be reading the tiles when the next copy starts.
        ptx!(f, "wgmma.commit_group.sync.aligned;  wgmma.wait_group.sync.aligned 0;  bar.sync 0;");
    });

    // A warp has 16 rows. Of each 8 columns, a lane holds two in one row and the same two 8 rows further down.
    let (warp, lane) = (f.warp_index(), f.lane_index());
    let (row, column) = (f.add(first_row, f.mad(warp, 16, f.div(lane, 4))), f.mad(f.rem(lane, 4), 2, first_column));
    let [upper, lower] = [row, f.add(row, 8)].map(|row| f.index(c, f.mad(row, n, column)));
    for (sums, offset) in sums.chunks(4).zip((0..).step_by(8)) {
        f.store_vector(upper.at(offset), &sums[..2]);
        f.store_vector(lower.at(offset), &sums[2..]);
    }

    module.finish()
}
