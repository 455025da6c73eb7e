//! What the model lacks, so that only a GPU can judge it: threads that really run at once, and cache policies.

use anyhow::Result;
use ptx::ast::FunctionDirective::ReqNctaPerCluster;
use ptx::ast::Type::{B64, Pred, U32};
use ptx::emit::{AccessMode, Axis, Data};
use ptx::modifiers::{ReduceOp, Scope, Semantics};
use ptx::ptx;

use super::case::Case;

const LANES: usize = 32;

pub fn cases() -> Result<Vec<Case>> {
    [active_mask(), named_barriers(), cluster_barrier(), relay(), cache_policy()].into_iter().collect()
}

/// Lanes that branch together need not stay together, so only the two sure things are compared.
fn active_mask() -> Result<Case> {
    const MEMBERS: u32 = 0xB100_4E6D;
    Case::in_blocks("the active mask".into(), "sm_75", [1, LANES], |writer| {
        let (k, is_member) = (writer.k, |row: usize| MEMBERS >> row & 1 != 0);
        let condition = writer.input(Pred, |row| is_member(row).into());
        let inside = k.if_then(condition, || {
            let mask = k.active_mask();
            writer.expect("lanes that took no part", k.and(mask, !MEMBERS), |row| is_member(row).then_some(0))?;
            writer.expect("the own lane", k.and(k.shr(mask, k.lane_index()), 1), |row| is_member(row).then_some(1))
        });
        inside.value
    })
}

/// Each pair of warps has a barrier of its own.
fn named_barriers() -> Result<Case> {
    const THREADS: usize = 4 * LANES;
    Case::in_blocks("named barriers".into(), "sm_75", [1, THREADS], |writer| {
        let k = writer.k;
        let (cells, thread) = (k.declare(Data::shared("cells", U32).array(THREADS as u64)), k.thread_index(Axis::X));
        k.store(k.index(cells, thread), thread);
        k.named_barrier(k.add(k.shr(k.warp_index(), 1), 1), 2 * LANES);
        let found = k.load(k.index(cells, k.xor(thread, LANES)));
        writer.expect("the other warp's store", found, |row| Some((row ^ LANES) as u128))
    })
}

fn cluster_barrier() -> Result<Case> {
    const BLOCKS: usize = 4;
    Case::in_blocks("a barrier of a cluster".into(), "sm_90", [BLOCKS, LANES], |writer| {
        let k = writer.k.directive(ReqNctaPerCluster(vec![2]));
        let cells = k.address(&k.module().declare(Data::global("cells", U32).array((BLOCKS * LANES) as u64)));
        let row = k.global_index(U32, Axis::X);
        k.store(k.index(cells, row), row);
        k.cluster_barrier();
        let found = k.load(k.index(cells, k.xor(row, LANES)));
        writer.expect("the other block's store", found, |row| Some((row ^ LANES) as u128))
    })
}

/// Each block waits for its turn, and adds to a sum with plain accesses. It has read that sum before, so its cache
/// holds a stale copy unless the wait acquires.
fn relay() -> Result<Case> {
    /// A wrong build then gives a wrong sum, instead of hanging the GPU.
    const MOST_TRIES: u32 = 1 << 22;
    Case::new("a relay of release and acquire".into(), "sm_75", 16, |writer| {
        let k = writer.k;
        let cell = |name| k.address(&k.module().declare(Data::global(name, U32).align(256).value(0)));
        let (turn, sum, block, tries) = (cell("turn"), cell("sum"), k.block_index(Axis::X), k.var(U32, 0));
        let early = k.load(sum);
        k.do_while(|| {
            k.assign(tries, k.add(tries, 1));
            let current = k.load_with(AccessMode::ordered(Semantics::Acquire, Scope::Gpu), turn);
            k.and(k.ne(current, block), k.lt(tries, MOST_TRIES))
        });
        let before = k.load(sum);
        k.store(sum, k.add(before, 3));
        k.store_with(AccessMode::ordered(Semantics::Release, Scope::Gpu), turn, k.add(block, 1));
        writer.expect("the sum has not shrunk", k.le(early, before), |_| Some(1))?;
        writer.expect("the sum of the earlier blocks", before, |row| Some(3 * row as u128))
    })
}

fn cache_policy() -> Result<Case> {
    Case::new("a cache policy".into(), "sm_80", 1, |writer| {
        let (k, value, place) = (writer.k, writer.input(U32, |_| 40), writer.scratch(16).cast(U32));
        let policy = k.reg(B64);
        ptx!(k, "createpolicy.fractional.L2::evict_last.b64 #policy, 1.0;");
        let mode = AccessMode::default().policy(policy);
        k.store_with(mode, place, value);
        writer.expect("an atomic sum", k.atomic_with(mode, ReduceOp::Add, place, 2), |_| Some(40))?;
        writer.expect("a load", k.load_with(mode, place), |_| Some(42))
    })
}
