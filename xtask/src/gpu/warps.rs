//! Indices, barriers, shuffles, votes and reductions. Each row is a thread, and a block has two warps.

use anyhow::Result;
use ptx::ast::Type::{self, *};
use ptx::emit::{Axis, Data, FunctionBuilder, Reg, Warp};
use ptx::modifiers::ReduceOp;

use super::case::{Case, Writer};
use super::numbers::{edges, pattern};
use super::operations;
use super::typed::{TYPES, is_taken};

const LANES: usize = 32;
const THREADS: usize = 2 * LANES;
/// Lanes with gaps of every size, and with a group of eight that has none.
const SOME: u32 = 0xB100_4E6D;

/// Some lanes of each warp, in groups of a width.
#[derive(Clone, Copy, Debug)]
struct Shape {
    mask: u32,
    width: usize,
}

const SHAPES: [Shape; 4] = [
    Shape { mask: u32::MAX, width: LANES },
    Shape { mask: u32::MAX, width: 8 },
    Shape { mask: SOME, width: LANES },
    Shape { mask: SOME, width: 4 },
];

impl Shape {
    fn has(self, row: usize) -> bool {
        self.mask >> (row % LANES) & 1 != 0
    }

    /// The rows of a row's group, with or without those that take no part.
    fn group(self, row: usize) -> std::ops::Range<usize> {
        row / self.width * self.width..(row / self.width + 1) * self.width
    }

    /// Has the lanes of the mask compute something. The others' results are not looked at.
    fn expect(
        self,
        writer: &mut Writer,
        name: &str,
        compute: impl FnOnce(Warp) -> Reg,
        expected: impl Fn(usize) -> Option<u128>,
    ) -> Result<()> {
        let (k, is_member) = (writer.k, writer.input(Pred, |row| self.has(row).into()));
        let warp = k.warp().width(self.width as u32);
        let warp = if self.mask == u32::MAX { warp } else { warp.mask(writer.input(U32, |_| self.mask.into())) };
        let expected = |row| self.has(row).then(|| expected(row)).flatten();
        k.if_then(is_member, || writer.expect(&format!("{name} in {self:x?}"), compute(warp), expected)).value
    }
}

pub fn cases() -> Result<Vec<Case>> {
    let mut cases = vec![block()?, votes()?];
    for ty in TYPES {
        cases.push(shuffles(ty)?);
        // The second has `redux` and `bf16`, and the third more arithmetic on packed types.
        for target in ["sm_75", "sm_80", "sm_90"] {
            cases.extend(reductions(target, ty)?);
        }
    }
    Ok(cases)
}

fn block() -> Result<Case> {
    Case::in_blocks("indices and barriers".into(), "sm_75", [3, THREADS], |writer| {
        let k = writer.k;
        let mut expect =
            |name, found, cpu: fn(usize) -> usize| writer.expect(name, found, |row| Some(cpu(row) as u128));
        expect("thread", k.thread_index(Axis::X), |row| row % THREADS)?;
        expect("block", k.block_index(Axis::X), |row| row / THREADS)?;
        expect("sizes", k.mul(k.block_size(Axis::X), k.grid_size(Axis::X)), |_| 3 * THREADS)?;
        expect("other axes", k.add(k.global_index(U32, Axis::Y), k.grid_size(Axis::Z)), |_| 1)?;
        expect("global", k.global_index(S64, Axis::X), |row| row)?;
        expect("lane", k.lane_index(), |row| row % LANES)?;
        expect("warp", k.warp_index(), |row| row % THREADS / LANES)?;

        // It holds nowhere in the first block, in a part of the second, and everywhere in the third.
        let is_late = k.ge(k.global_index(U32, Axis::X), 2 * THREADS - 5);
        expect("count", k.barrier_count(!is_late), |row| [THREADS, THREADS - 5, 0][row / THREADS])?;
        expect("all", k.barrier_all(is_late), |row| usize::from(row >= 2 * THREADS))?;
        expect("any", k.barrier_any(is_late), |row| usize::from(row >= THREADS))?;

        let (cells, thread) = (k.declare(Data::shared("cells", U32).array(THREADS as u64)), k.thread_index(Axis::X));
        k.store(k.index(cells, thread), thread);
        k.warp_barrier();
        expect("a neighbour's store", k.load(k.index(cells, k.xor(thread, 1))), |row| (row % THREADS) ^ 1)?;
        k.barrier();
        expect("the other warp's store", k.load(k.index(cells, k.xor(thread, LANES))), |row| (row % THREADS) ^ LANES)
    })
}

fn votes() -> Result<Case> {
    Case::in_blocks("votes".into(), "sm_75", [2, THREADS], |writer| {
        let holds = |row: usize| [0, SOME, 0x00F0_FF01, u32::MAX][row / LANES] >> (row % LANES) & 1 != 0;
        let condition = writer.input(Pred, |row| holds(row).into());
        for shape in SHAPES {
            let members = |row| shape.group(row).filter(|&other| shape.has(other));
            let ballot = |row| members(row).map(|other| u128::from(!holds(other)) << (other % shape.width)).sum();
            shape.expect(writer, "all", |warp| warp.vote_all(condition), |row| Some(members(row).all(holds).into()))?;
            shape.expect(writer, "any", |warp| warp.vote_any(condition), |row| Some(members(row).any(holds).into()))?;
            shape.expect(writer, "ballot", |warp| warp.ballot(!condition), |row| Some(ballot(row)))?;
        }
        Ok(())
    })
}

fn shuffles(ty: Type) -> Result<Case> {
    Case::in_blocks(format!("shuffles of {ty}"), "sm_75", [1, THREADS], |writer| {
        let (value, lane) = (writer.input(ty, |row| pattern(ty, row)), writer.input(U8, |row| (row * 7 % 64) as u128));
        for shape in SHAPES {
            let from = |source: usize| shape.has(source).then(|| pattern(ty, source));
            let within = |row, source| from(if shape.group(row).contains(&source) { source } else { row });
            let chosen = |row| from(shape.group(row).start + row * 7 % shape.width);
            shape.expect(writer, "idx", |warp| warp.shuffle(value, lane), chosen)?;
            shape.expect(writer, "up", |warp| warp.shuffle_up(value, 3), |row| within(row, row.wrapping_sub(3)))?;
            shape.expect(writer, "down", |warp| warp.shuffle_down(value, 2), |row| within(row, row + 2))?;
            shape.expect(writer, "xor", |warp| warp.shuffle_xor(value, 3), |row| from(row ^ 3))?;
        }
        Ok(())
    })
}

/// One warp has the edges of the type, and the other has values that no NaN swallows.
fn reductions(target: &str, ty: Type) -> Result<Option<Case>> {
    use ReduceOp::*;
    let takes = |&operation: &ReduceOp| is_taken(target, |k: FunctionBuilder| k.warp_reduce(operation, k.reg(ty)));
    let (taken, edges) = ([Add, Min, Max, And, Or, Xor].into_iter().filter(takes).collect::<Vec<_>>(), edges(ty));
    let bits = |row: usize| if row < LANES { edges[row * 5 % edges.len()] } else { pattern(ty, row) };
    let case = Case::in_blocks(format!("reductions of {ty} for {target}"), target, [1, THREADS], |writer| {
        let value = writer.input(ty, bits);
        for (&operation, shape) in taken.iter().flat_map(|operation| SHAPES.map(|shape| (operation, shape))) {
            let cpu = operations::find(&operation.to_string()[1..])?;
            let combine = |pair: &[Option<u128>]| match *pair {
                [Some(a), Some(b)] => cpu.expected(ty, [a, b, 0]),
                _ => pair[0].or(pair[1]),
            };
            let total = |first: usize| {
                let mut level: Vec<_> = shape.group(first).map(|row| shape.has(row).then(|| bits(row))).collect();
                while level.len() > 1 {
                    level = level.chunks(2).map(combine).collect();
                }
                level[0]
            };
            let totals: Vec<_> = (0..THREADS).step_by(shape.width).map(total).collect();
            shape.expect(writer, cpu.name, |warp| warp.reduce(operation, value), |row| totals[row / shape.width])?;
        }
        Ok(())
    })?;
    Ok((!taken.is_empty()).then_some(case))
}
