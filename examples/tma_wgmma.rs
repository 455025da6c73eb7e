//! Prints the kernel `tma_wgmma(a, b, c, n, k)`, which sets `C = A * transpose(B)` with the tensor memory accelerator
//! and the warpgroup instructions of sm_90a.
//!
//! `A` is `m` by `k` and `B` is `n` by `k`, both `f16`; `C` is `m` by `n` and `f32`. All are stored by rows, and all
//! sizes are multiples of 64. `a` and `b` are tensor maps, passed by value, with a box of 64 by 64 and the 128-byte
//! swizzle. Launch a grid of `n / 64` by `m / 64` blocks of 128 threads.

use ptx::ast::Operand;
use ptx::ast::StateSpace::{Global, Shared, SharedCluster};
use ptx::ast::Type::{B64, F16, F32, Pred, U32, U64};
use ptx::emit::{BuildError, Data, FunctionBuilder, ModuleBuilder, Ptr, Reg};
use ptx::instructions::{
    Bar, CpAsyncBulkTensor, FenceProxy, MbarrierArrive, MbarrierInit, MbarrierTryWait, WgmmaCommitGroup, WgmmaFence,
    WgmmaMmaAsync, WgmmaWaitGroup,
};
use ptx::modifiers::{BarrierMode, BulkCompletion, Geometry, Proxy, WgmmaShape};

/// The side of a tile. A row of 64 halves is as long as the swizzle is wide.
const TILE: u32 = 64;
const TILE_BYTES: u32 = TILE * TILE * 2;

fn main() -> Result<(), BuildError> {
    print!("{}", ptx::print(&build()?));
    Ok(())
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_90a");
    let f = module.kernel("tma_wgmma").block_shape(&[128]);
    let maps = ["a", "b"].map(|name| f.address_value(f.to_space(None, f.bytes_param(name, 128, 64))));
    let (c, n, k) = (f.pointer_param("c", Global, F32, 8), f.param("n", U32), f.param("k", U32));
    // The swizzle repeats every 1024 bytes, and the descriptors assume that a tile starts with it.
    let tiles = ["a_tile", "b_tile"].map(|name| f.declare(Data::shared(name, F16).array(64 * 64).align(1024)));
    let loaded = f.declare(Data::shared("loaded", B64));

    let thread = f.special("%tid.x");
    let is_first = f.eq(thread, 0);
    f.when(is_first).emit(MbarrierInit::new(B64, loaded, 1).space(Shared));
    f.emit(FenceProxy::new().proxy(Proxy::Async));
    f.emit(Bar::new(BarrierMode::Sync, 0));

    let [first_row, first_column] = ["%ctaid.y", "%ctaid.x"].map(|block| f.mul(f.special(block), TILE));
    let descriptors = tiles.map(|tile| descriptor(f, tile));
    let sums = [(); 32].map(|()| f.var(F32, 0.0));
    let phase = f.var(U32, 0);
    f.for_range(0, k, TILE, |depth| {
        f.if_then(is_first, || {
            f.emit(MbarrierArrive::new(B64, "_", loaded).expect_tx().space(Shared).count(2 * TILE_BYTES));
            for ((map, tile), row) in maps.into_iter().zip(tiles).zip([first_row, first_column]) {
                let source = Operand::tuple([map.into(), Operand::vector([depth, row])]);
                let completion = BulkCompletion::MbarrierCompleteTxBytes;
                let copy = CpAsyncBulkTensor::new(Geometry::Geometry2d, SharedCluster, Global, completion, source);
                f.emit(copy.dst(tile).mbarrier(loaded));
            }
        });
        f.do_while(|| {
            let done = f.reg(Pred);
            f.emit(MbarrierTryWait::new(B64, done, loaded, phase).parity().space(Shared));
            !done
        });
        f.assign(phase, f.xor(phase, 1));
        multiply_tiles(f, sums, descriptors);
        // No warp may still be reading the tiles when the next copy starts.
        f.emit(Bar::new(BarrierMode::Sync, 0));
    });

    // A warp has 16 rows. Of each 8 columns, a lane holds two in one row and the same two 8 rows further down.
    let (warp, lane) = (f.div(thread, 32), f.rem(thread, 32));
    let (row, column) = (f.add(first_row, f.mad(warp, 16, f.div(lane, 4))), f.mad(f.rem(lane, 4), 2, first_column));
    let [upper, lower] = [row, f.add(row, 8)].map(|row| f.index(c, f.mad(row, n, column)));
    for (sums, offset) in sums.chunks(4).zip((0..).step_by(8)) {
        f.store_vector(upper.at(offset), &sums[..2]);
        f.store_vector(lower.at(offset), &sums[2..]);
    }

    module.finish()
}

/// Describes a swizzled tile in shared memory. Addresses and strides are in units of 16 bytes.
fn descriptor(f: FunctionBuilder, tile: Ptr) -> Reg {
    const UNUSED_LEADING_STRIDE: u64 = 1 << 16;
    const EIGHT_ROWS_APART: u64 = (1024 / 16) << 32;
    const SWIZZLE_128_BYTES: u64 = 1 << 62;
    let address = f.shr(f.and(f.address_value(tile), 0x3FFFF), 4);
    f.or(f.convert(U64, address), UNUSED_LEADING_STRIDE | EIGHT_ROWS_APART | SWIZZLE_128_BYTES)
}

/// Adds the product of the two tiles to `sums`, 16 columns at a time.
fn multiply_tiles(f: FunctionBuilder, sums: [Reg; 32], descriptors: [Reg; 2]) {
    f.emit(WgmmaFence::new().aligned());
    for step in 0..TILE / 16 {
        // Sixteen halves are two units of the address.
        let [a, b] = descriptors.map(|descriptor| f.add(descriptor, 2 * step));
        let mma = WgmmaMmaAsync::new(WgmmaShape::M64n64k16, F32, F16, F16, Operand::vector(sums), b, true);
        f.emit(mma.aligned().a_descriptor(a).scale_a(1).scale_b(1).transpose_a(0).transpose_b(0));
    }
    f.emit(WgmmaCommitGroup::new().aligned());
    f.emit(WgmmaWaitGroup::new(0).aligned());
}
