//! Finds registers that are touched while an asynchronous instruction holds them, and missing fences, commits and waits.
//!
//! Two branches may depend on one condition, so a finding needs every path between its two places to be wrong.

use ptx_ast::tables::{QueueAction, QueueStep};
use ptx_ast::{Diagnostic, Effects, ISA, codes};
use rustc_hash::FxHashSet;

use super::code::Code;
use super::findings::Findings;
use super::values::Values;
use crate::Register;
use crate::cfg::size_limit;
use crate::holds::groups_left_by;

/// After this many groups, an operation counts as done at any wait.
const MOST_GROUPS: u8 = 16;

const ONCE_FOR_A_KERNEL: usize = 0;

/// An instruction, or the end of a block, with the rank of the block.
type Point = (usize, usize);

struct Holder<'a> {
    values: &'a Values<'a>,
    code: &'a Code<'a>,
    at: Point,
    queue: &'static str,
    /// For each register, the latest holder that has been looked at and has it.
    holder_of: &'a [usize],
    /// How many more instructions may be looked at in this function.
    room: &'a mut usize,
}

/// Looks at these holders. It fails if that takes far longer than the function is.
pub(super) fn check(values: &Values<'_>, holders: &[Point], findings: &mut Findings) -> Option<()> {
    let code = values.code;
    let mut holder_of = vec![usize::MAX; if holders.is_empty() { 0 } else { code.flow.registers().count() }];
    let mut room = size_limit(code.versions.count());
    for &at in holders {
        let queue = code.plan(at.1).queue_step?.queue;
        code.flow.held_by(at.1).for_each(|register| holder_of[register.index()] = at.1);
        let mut holder = Holder { values, code, at, queue, holder_of: &holder_of, room: &mut room };
        holder.check_what_follows(findings)?;
        holder.check_fence(fence_of(queue)?, findings)?;
    }
    Some(())
}

/// Whether it holds registers that the hardware does not keep track of, which is why their queue has a fence. A use of
/// other held registers simply waits.
pub(super) fn is_unprotected(step: &QueueStep) -> bool {
    matches!(step.action, QueueAction::Hold(_)) && fence_of(step.queue).is_some()
}

fn fence_of(queue: &str) -> Option<&'static str> {
    instruction_that(queue, |action| action == QueueAction::Fence)
}

/// The name of an instruction that does this to a queue.
fn instruction_that(queue: &str, does: impl Fn(QueueAction) -> bool) -> Option<&'static str> {
    static STEPS: std::sync::LazyLock<Vec<(QueueStep, &str)>> = std::sync::LazyLock::new(|| {
        let steps =
            ISA.instructions.iter().map(|info| Some((info.forms.iter().find_map(|form| form.queue_step)?, info.name)));
        steps.flatten().collect()
    });
    STEPS.iter().find(|(step, _)| step.queue == queue && does(step.action)).map(|step| step.1)
}

/// What an instruction means to an operation that is under way.
enum Outcome {
    /// It goes on, with this many groups made since it began.
    GoesOn(u8),
    /// It is done, or no longer this holder's business.
    Ends,
    Touches(Register),
}

impl Holder<'_> {
    fn held(&self, registers: &[Register]) -> Option<Register> {
        registers.iter().copied().find(|register| self.holder_of[register.index()] == self.at.1)
    }

    fn action(&self, index: usize) -> Option<QueueAction> {
        self.code.plan(index).queue_step.filter(|step| step.queue == self.queue).map(|step| step.action)
    }

    fn may_do_anything(&self, index: usize) -> bool {
        let effects = self.code.flow.step(index).effects;
        effects.contains(Effects::CALL) || effects.contains(Effects::UNKNOWN)
    }

    fn spend(&mut self) -> Option<()> {
        *self.room = self.room.checked_sub(1)?;
        Some(())
    }

    fn outcome(&self, index: usize, groups: u8) -> Outcome {
        let step = self.code.flow.step(index);
        match self.action(index) {
            Some(QueueAction::Hold(_)) if self.code.flow.held_by(index).eq(self.code.flow.held_by(self.at.1)) => {
                Outcome::Ends
            }
            Some(QueueAction::Commit) => Outcome::GoesOn((groups + 1).min(MOST_GROUPS)),
            Some(QueueAction::Wait) => Outcome::Ends,
            Some(QueueAction::WaitLeaving(operand))
                if groups == MOST_GROUPS || u64::from(groups) > groups_left_by(step.statement, operand) =>
            {
                Outcome::Ends
            }
            Some(_) => Outcome::GoesOn(groups),
            None if self.may_do_anything(index) => Outcome::Ends,
            None => self.held(step.reads).or(self.held(step.writes)).map_or(Outcome::GoesOn(groups), Outcome::Touches),
        }
    }

    fn check_what_follows(&mut self, findings: &mut Findings) -> Option<()> {
        let (code, (rank, index)) = (self.code, self.at);
        let (mut pending, mut seen) = (vec![((rank, index + 1), 0)], FxHashSet::default());
        let (mut ends, mut touches, mut is_committed) = (Vec::new(), Vec::new(), false);
        'paths: while let Some(((rank, start), mut groups)) = pending.pop() {
            for index in start..code.block(rank).end {
                self.spend()?;
                match self.outcome(index, groups) {
                    Outcome::GoesOn(now) => (groups, is_committed) = (now, is_committed || now > 0),
                    _ if index == self.at.1 => continue 'paths,
                    Outcome::Ends => {
                        ends.push((rank, index));
                        continue 'paths;
                    }
                    Outcome::Touches(register) => {
                        touches.push(((rank, index), register));
                        continue 'paths;
                    }
                }
            }
            for next in code.successors(rank).filter(|&next| self.values.leads(rank, next)) {
                self.spend()?;
                pending.extend(seen.insert((next, groups)).then(|| ((next, code.block(next).start), groups)));
            }
        }

        let after_an_end = if touches.is_empty() { FxHashSet::default() } else { self.blocks_after(&ends)? };
        let is_past_the_holder = |&(rank, index): &Point| rank == self.at.0 && index > self.at.1;
        let touch = touches.iter().filter(|(at, _)| !after_an_end.contains(&at.0) || is_past_the_holder(at)).min();
        if let Some(&((_, index), register)) = touch {
            findings.add_once((codes::IN_FLIGHT, index), || self.report_touch(index, register, is_committed));
        } else if ends.is_empty() && code.is_kernel {
            findings.add_once((codes::MISSING_WAIT, ONCE_FOR_A_KERNEL), || {
                let message = format!("nothing waits for this `{}`", code.opcode(index));
                Diagnostic::warning(codes::MISSING_WAIT, code.origin(index), message)
                    .with_help(self.remedy(is_committed))
            });
        }
        Some(())
    }

    /// The blocks that can be entered after one of these points, without the holder starting again.
    fn blocks_after(&mut self, points: &[Point]) -> Option<FxHashSet<usize>> {
        let is_before_the_holder = |&&(rank, index): &&Point| rank == self.at.0 && index < self.at.1;
        let mut pending: Vec<_> =
            points.iter().filter(|point| !is_before_the_holder(point)).map(|point| point.0).collect();
        let mut entered = FxHashSet::default();
        while let Some(rank) = pending.pop() {
            for next in self.code.successors(rank) {
                self.spend()?;
                pending.extend((entered.insert(next) && next != self.at.0).then_some(next));
            }
        }
        Some(entered)
    }

    fn remedy(&self, is_committed: bool) -> String {
        let commit = instruction_that(self.queue, |action| action == QueueAction::Commit);
        let wait =
            instruction_that(self.queue, |action| matches!(action, QueueAction::Wait | QueueAction::WaitLeaving(_)));
        match (commit, wait.unwrap_or("a wait")) {
            (Some(commit), wait) if !is_committed => {
                format!("no `{commit}` follows it; it takes one, and then `{wait}`")
            }
            (Some(_), wait) => {
                format!("it takes a `{wait}` that leaves fewer groups pending than were committed since")
            }
            (None, wait) => format!("it takes a `{wait}`"),
        }
    }

    fn report_touch(&self, index: usize, register: Register, is_committed: bool) -> Diagnostic {
        let (code, name) = (self.code, self.name(register));
        let verb = if code.flow.step(index).writes.contains(&register) { "written" } else { "read" };
        let message = format!("`{name}` is {verb} while `{}` is still using it", code.opcode(self.at.1));
        let finding = Diagnostic::warning(codes::IN_FLIGHT, code.origin(index), message).with_focus(name);
        finding.with_related(code.origin(self.at.1), "this is asynchronous").with_help(self.remedy(is_committed))
    }

    fn name(&self, register: Register) -> &str {
        self.code.flow.name(register).map_or("", |name| name.as_str())
    }

    /// Goes backwards until each path meets a fence, a write of a held register, or the start of the kernel.
    fn check_fence(&mut self, fence: &str, findings: &mut Findings) -> Option<()> {
        let (code, mut pending, mut seen) = (self.code, vec![self.at], FxHashSet::default());
        let (mut write, mut meets_the_start) = (None, false);
        'paths: while let Some((rank, end)) = pending.pop() {
            for index in (code.block(rank).start..end).rev() {
                self.spend()?;
                match self.action(index) {
                    Some(QueueAction::Fence) => return Some(()),
                    Some(_) => {}
                    None if self.may_do_anything(index) => return Some(()),
                    // Compilers copy into the registers after the fence, and ptxas moves the copies before it.
                    None if code.plan(index).is_copy() => {}
                    None => {
                        if let Some(register) = self.held(code.flow.step(index).writes) {
                            write = write.or(Some((index, register)));
                            continue 'paths;
                        }
                    }
                }
            }
            meets_the_start |= rank == 0;
            for &from in code.versions.tree.predecessors[rank].iter().filter(|&&from| self.values.leads(from, rank)) {
                self.spend()?;
                pending.extend(seen.insert(from).then(|| (from, code.block(from).end)));
            }
        }
        if meets_the_start && !code.is_kernel && write.is_none() {
            return Some(());
        }
        let (opcode, origin) = (code.opcode(self.at.1), code.origin(self.at.1));
        findings.add_once((codes::MISSING_FENCE, self.at.0), || match write {
            Some((index, register)) => {
                let name = self.name(register);
                let message = format!("`{opcode}` needs a `{fence}` after `{name}` is written");
                let finding = Diagnostic::warning(codes::MISSING_FENCE, origin, message).with_focus(name);
                finding.with_related(code.origin(index), format!("`{name}` is written here"))
            }
            None => Diagnostic::warning(
                codes::MISSING_FENCE,
                origin,
                format!("the first `{opcode}` needs a `{fence}` before it"),
            ),
        });
        Some(())
    }
}
