//! Runs the threads of a block. Each goes on alone until it comes to an instruction that needs others.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use ptx::Instruction;
use ptx::ast::Type;
use ptx::modifiers::{BarrierMode, BarrierOp, ShflMode, VoteMode};

use super::memory::GARBAGE;
use super::{Program, Thread, compute, write_results};

const LANES: usize = 32;

pub fn is_collective(instruction: &Instruction) -> bool {
    use Instruction::*;
    matches!(instruction, Shfl(_) | Vote(_) | Redux(_) | BarWarp(_) | Bar(_))
}

impl<'a> Program<'a> {
    pub fn run_block(&mut self, mut threads: Vec<Thread<'a>>) -> Result<()> {
        loop {
            threads.iter_mut().filter(|thread| thread.waiting.is_none()).try_for_each(|thread| self.advance(thread))?;
            let waiting: Vec<_> = (0..threads.len()).filter(|&index| threads[index].waiting.is_some()).collect();
            if waiting.is_empty() {
                return Ok(());
            }
            let mut has_moved = false;
            for index in waiting {
                has_moved |= release(&mut threads, index)?;
            }
            ensure!(has_moved, "the threads wait for others that never come");
        }
    }
}

/// Runs the instruction that a thread waits at, if all that it needs are there.
fn release(threads: &mut [Thread], index: usize) -> Result<bool> {
    let Some(own) = &threads[index].waiting else { return Ok(false) };
    let (statement, operands) = &threads[index].code.clone()[threads[index].next - 1];
    let instruction = statement.instruction().context("it waits at no instruction")?;
    let warp: Range<usize> = index / LANES * LANES..index / LANES * LANES + LANES;
    let members: Vec<_> = match (instruction, own.last()) {
        (Instruction::Bar(_), _) | (_, None) => (0..threads.len()).collect(),
        (_, Some(&(mask, _))) => warp.clone().filter(|other| mask >> (other % LANES) & 1 != 0).collect(),
    };
    ensure!(members.contains(&index), "thread {index} is not in the mask of `{instruction}`");
    let source_of = |&other: &usize| {
        let thread = threads.get(other).filter(|thread| thread.next == threads[index].next)?;
        let has_same_mask = |sources: &&Vec<_>| instruction.as_bar().is_some() || sources.last() == own.last();
        Some((other, thread.waiting.as_ref().filter(has_same_mask)?.iter().map(|source| source.0).collect()))
    };
    let Some(sources) = members.iter().map(source_of).collect::<Option<Vec<(usize, Vec<u128>)>>>() else {
        return Ok(false);
    };

    let ty = own[0].1;
    for (member, own) in &sources {
        let result = result(instruction, ty, member % LANES, own, &sources)?;
        write_results(operands, &result.to_le_bytes(), &mut threads[*member].frame)?;
        threads[*member].waiting = None;
    }
    Ok(true)
}

/// What one lane gets, given its own sources and those of each member with its index in the block.
fn result(instruction: &Instruction, ty: Type, lane: usize, own: &[u128], all: &[(usize, Vec<u128>)]) -> Result<u128> {
    let firsts = || all.iter().map(|(_, sources)| sources[0]);
    let holding = || all.iter().filter(|(_, sources)| sources.last() == Some(&1)).count();
    Ok(match instruction {
        Instruction::Shfl(shfl) => {
            let source = source_lane(shfl.mode, lane as i32, own[1] as i32, own[2] as i32) as usize;
            all.iter().find(|(member, _)| member % LANES == source).map_or(GARBAGE, |(_, sources)| sources[0])
        }
        Instruction::Vote(vote) => match vote.mode {
            VoteMode::All => firsts().all(|vote| vote == 1).into(),
            VoteMode::Any => firsts().any(|vote| vote == 1).into(),
            VoteMode::Ballot => all.iter().fold(0, |votes, (member, sources)| votes | sources[0] << (member % LANES)),
            other => bail!("the model lacks `{other}`"),
        },
        Instruction::Redux(redux) => {
            let combine = |total, value| compute::named(&redux.op.to_string()[1..], ty, [total, value, 0]);
            firsts().skip(1).try_fold(all[0].1[0], combine)?
        }
        Instruction::Bar(bar) if bar.thread_count.is_some() || bar.mode == BarrierMode::Arrive => {
            bail!("the model lacks barriers for a part of a block")
        }
        Instruction::Bar(bar) => match bar.op {
            Some(BarrierOp::And) => (holding() == all.len()).into(),
            Some(BarrierOp::Or) => (holding() > 0).into(),
            _ => holding() as u128,
        },
        _ => 0,
    })
}

/// `bounds` has the last lane, or for `.up` the first, and above it the bits that number the groups.
fn source_lane(mode: ShflMode, lane: i32, amount: i32, bounds: i32) -> i32 {
    let (amount, group) = (amount & 31, bounds >> 8 & 31);
    let limit = lane & group | bounds & 31 & !group;
    let source = match mode {
        ShflMode::Up => lane - amount,
        ShflMode::Down => lane + amount,
        ShflMode::Bfly => lane ^ amount,
        _ => lane & group | amount & !group,
    };
    let is_in_range = if mode == ShflMode::Up { source >= limit } else { source <= limit };
    if is_in_range { source } else { lane }
}
