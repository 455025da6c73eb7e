//! Prints the kernel `tcgen05(a, b, c, n, k)`, which sets `C = A * transpose(B)` in the tensor memory of sm_100a.
//!
//! `A` is `m` by `k` and `B` is `n` by `k`, both `f16`; `C` is `m` by `n` and `f32`. All are stored by rows. `m` is a
//! multiple of 128, and `n` and `k` are positive multiples of 64. Launch a grid of `n / 64` by `m / 128` blocks of 128
//! threads.

use ptx::ast::StateSpace::{Global, Shared, SharedCluster, SharedCta};
use ptx::ast::Type::{B32, B64, F16, F32, Pred, U32, U64};
use ptx::ast::{Address, Operand, Vector};
use ptx::emit::{BuildError, Data, FunctionBuilder, ModuleBuilder, Ptr, Reg};
use ptx::instructions::{
    Bar, FenceProxy, MbarrierInit, MbarrierTryWait, Tcgen05Alloc, Tcgen05Commit, Tcgen05Dealloc, Tcgen05FenceAfter,
    Tcgen05FenceBefore, Tcgen05Ld, Tcgen05Mma, Tcgen05RelinquishAllocPermit, Tcgen05WaitLd,
};
use ptx::modifiers::CtaGroup::CtaGroup1;
use ptx::modifiers::{BarrierMode, MmaKind, Proxy, Repeat, TmemShape};

const THREADS: u32 = 128;
/// The rows and columns of a tile of `C`.
const ROWS: u32 = 128;
const COLUMNS: u32 = 64;
/// The columns of a tile of `A` or `B`. A row of 64 halves is as long as the swizzle is wide.
const DEPTH: u32 = 64;
/// The instruction descriptor: `f32` sums of `f16` products, nothing transposed, and the shape.
const INSTRUCTION: u32 = 1 << 4 | (COLUMNS / 8) << 17 | (ROWS / 16) << 24;

fn main() -> Result<(), BuildError> {
    print!("{}", ptx::print(&build()?));
    Ok(())
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_100a");
    let f = module.kernel("tcgen05").block_shape(&[THREADS]);
    let [a, b, c] = [("a", F16), ("b", F16), ("c", F32)].map(|(name, ty)| f.pointer_param(name, Global, ty, 16));
    let (n, k) = (f.param("n", U32), f.param("k", U32));
    // The swizzle repeats every 1024 bytes, and the descriptors assume that a tile starts with it.
    let tile = |name, rows: u32| f.declare(Data::shared(name, F16).array((rows * DEPTH).into()).align(1024));
    let (a_tile, b_tile) = (tile("a_tile", ROWS), tile("b_tile", COLUMNS));
    let (multiplied, allocation) =
        (f.declare(Data::shared("multiplied", B64)), f.declare(Data::shared("columns", B32)));

    let thread = f.special("%tid.x");
    let (warp, is_first) = (f.div(thread, 32), f.eq(thread, 0));
    f.if_then(f.eq(warp, 0), || {
        f.emit(Tcgen05Alloc::new(CtaGroup1, B32, allocation, COLUMNS).space(SharedCta));
        f.emit(Tcgen05RelinquishAllocPermit::new(CtaGroup1));
    });
    f.when(is_first).emit(MbarrierInit::new(B64, multiplied, 1).space(Shared));
    synchronize(f);
    let sums = f.load(allocation);

    let (first_row, first_column) = (f.mul(f.special("%ctaid.y"), ROWS), f.mul(f.special("%ctaid.x"), COLUMNS));
    let descriptors = [a_tile, b_tile].map(|tile| descriptor(f, tile));
    let (instruction, phase) = (f.var(U32, INSTRUCTION), f.var(U32, 0));
    f.for_range(0, k, DEPTH, |depth| {
        copy_tile(f, a_tile, f.index(a, f.mad(first_row, k, depth)), k, ROWS);
        copy_tile(f, b_tile, f.index(b, f.mad(first_column, k, depth)), k, COLUMNS);
        // The tensor core reads shared memory through another proxy than the one that wrote it.
        f.emit(FenceProxy::new().proxy(Proxy::Async));
        synchronize(f);
        f.if_then(is_first, || {
            for step in 0..DEPTH / 16 {
                // Sixteen halves are two units of the address. The very first product overwrites the sums.
                let [a, b] = descriptors.map(|descriptor| f.add(descriptor, 2 * step));
                let accumulate = f.ne(f.add(depth, step), 0);
                let mma = Tcgen05Mma::new(CtaGroup1, MmaKind::KindF16, Address::new(sums), b, instruction, accumulate);
                f.emit(mma.a_descriptor(a));
            }
            f.emit(Tcgen05Commit::new(CtaGroup1, B64, multiplied).space(SharedCluster));
        });
        f.do_while(|| {
            let done = f.reg(Pred);
            f.emit(MbarrierTryWait::new(B64, done, multiplied, phase).parity().space(Shared));
            !done
        });
        f.assign(phase, f.xor(phase, 1));
    });

    // Row `i` of the tile is lane `i` of tensor memory, and a warp reads its own 32. The lane is the address's upper
    // half.
    let (row, warp_lanes) = (f.regs::<{ COLUMNS as usize }>(F32), f.mad(warp, 32 << 16, f.bitcast(U32, sums)));
    f.emit(Tcgen05FenceAfter::new());
    f.emit(Tcgen05Ld::new(TmemShape::Shape32x32b, Repeat::X64, B32, Operand::vector(row), Address::new(warp_lanes)));
    f.emit(Tcgen05WaitLd::new());
    let destination = f.index(c, f.mad(f.add(first_row, thread), n, first_column));
    for (values, offset) in row.chunks(4).zip((0..).step_by(4)) {
        f.store_vector(destination.at(offset), values);
    }

    synchronize(f);
    f.if_then(f.eq(warp, 0), || f.emit(Tcgen05Dealloc::new(CtaGroup1, B32, sums, COLUMNS)));

    module.finish()
}

/// A barrier for the block that also orders its `tcgen05` instructions.
fn synchronize(f: FunctionBuilder) {
    f.emit(Tcgen05FenceBefore::new());
    f.emit(Bar::new(BarrierMode::Sync, 0));
    f.emit(Tcgen05FenceAfter::new());
}

/// Copies `rows` rows, which are `stride` halves apart, into a tile. Eight threads share a row, with 16 bytes each.
fn copy_tile(f: FunctionBuilder, tile: Ptr, source: Ptr, stride: Reg, rows: u32) {
    let thread = f.special("%tid.x");
    let chunk = f.rem(thread, 8);
    f.for_range(f.div(thread, 8), rows, THREADS / 8, |row| {
        let words = f.load_vector(f.index(source, f.mad(row, stride, f.mul(chunk, 8))).cast(B32), Vector::V4);
        let swizzled = f.xor(chunk, f.rem(row, 8));
        f.store_vector(f.index(tile, f.mad(row, DEPTH, f.mul(swizzled, 8))).cast(B32), words);
    });
}

/// Describes a swizzled tile in shared memory. Addresses and strides are in units of 16 bytes.
fn descriptor(f: FunctionBuilder, tile: Ptr) -> Reg {
    const UNUSED_LEADING_STRIDE: u64 = 1 << 16;
    const EIGHT_ROWS_APART: u64 = (1024 / 16) << 32;
    const FORMAT: u64 = 1 << 46;
    const SWIZZLE_128_BYTES: u64 = 2 << 61;
    let address = f.shr(f.and(f.address_value(tile), 0x3FFFF), 4);
    f.or(f.convert(U64, address), UNUSED_LEADING_STRIDE | EIGHT_ROWS_APART | FORMAT | SWIZZLE_128_BYTES)
}
