//! Finds instructions that a warp must execute together, and that only some of its threads get to.

use ptx_ast::{Diagnostic, Effects, codes};

use super::code::{Code, Named};
use super::findings::Findings;
use super::paths::{Arrival, Paths};
use super::plan::Meeting;
use super::threads::{ThreadSet, Threads};
use super::values::Values;

/// How many different parts of warps are compared with each other.
const MOST_PARTS: usize = 64;

/// Such an instruction, with the threads that may run it.
#[derive(Clone, Copy)]
struct Gathering {
    rank: usize,
    index: usize,
    arrival: Arrival,
    /// The lanes that its mask names. Without a mask, it needs the whole warp at this one statement.
    members: Option<u32>,
}

/// Looks at these instructions, each with the rank of its block.
pub(super) fn check(values: &Values<'_>, sites: &[(usize, usize)], findings: &mut Findings) {
    let code = values.code;
    let varies = |index: usize| {
        let predicate = code.guard(index).map(|guard| guard.predicate);
        matches!(predicate, Some(Named::Register(version)) if values.of(version).inputs.thread)
    };
    let mut guarded =
        (0..code.versions.tree.blocks.len()).filter_map(|rank| code.fork(rank)).chain(sites.iter().map(|site| site.1));
    if sites.is_empty() || !guarded.any(varies) {
        return;
    }
    let mut threads = Threads::likely(values);
    let mut ranks: Vec<_> = sites.iter().map(|site| site.0).collect();
    ranks.dedup();
    let Some(paths) = Paths::new(&mut threads, &ranks) else { return };

    let (mut gatherings, mut parts) = (Vec::new(), Vec::<Gathering>::new());
    for &(rank, index) in sites {
        let Some(gathering) = Gathering::new(&mut threads, &paths, rank, index) else { continue };
        let present = gathering.arrival.threads;
        let is_same = |other: &Gathering| {
            other.arrival.threads == present && code.opcode(other.index) == code.opcode(gathering.index)
        };
        if parts.len() < MOST_PARTS && is_partial(present, threads.all) && !parts.iter().any(is_same) {
            parts.push(gathering);
        }
        let again = gathering.in_next_turn(&threads, &paths);
        gatherings.extend(
            [Some(gathering), again].into_iter().flatten().filter(|it| is_partial(it.arrival.threads, threads.all)),
        );
    }
    if gatherings.is_empty() {
        return;
    }
    let later = at_work_later(values, &paths);
    for gathering in gatherings {
        if let Some((absent, split)) =
            gathering.missing(code, later[gathering.rank], &parts).first().zip(gathering.arrival.split)
        {
            findings.add_once((codes::DIVERGENT, split), || gathering.report(code, absent, split));
        }
    }
}

fn is_partial(present: ThreadSet, all: ThreadSet) -> bool {
    !all.without(present).beside(present).is_empty()
}

/// For each rank, the threads that may do more than leave from there on.
fn at_work_later(values: &Values<'_>, paths: &Paths) -> Vec<ThreadSet> {
    let code = values.code;
    let mut later = vec![ThreadSet::default(); paths.blocks.len()];
    for rank in (0..later.len()).rev() {
        let has_work = code.block(rank).any(|index| !code.flow.step(index).effects.intersects(Effects::LEAVING));
        let own = if has_work { paths.blocks[rank].threads } else { ThreadSet::default() };
        later[rank] = code.successors(rank).filter(|&next| next > rank).fold(own, |all, next| all.or(later[next]));
    }
    later
}

impl Gathering {
    fn new(threads: &mut Threads<'_>, paths: &Paths, rank: usize, index: usize) -> Option<Self> {
        let (values, code) = (threads.values, threads.values.code);
        let members = match code.plan(index).meeting? {
            Meeting::Warp => None,
            Meeting::Members(mask) => {
                let fields = code.statement(index).instruction()?.operand_fields();
                Some(values.operand(index, mask.of(&fields)?).as_constant()? as u32)
            }
        };
        let mut arrival = paths.blocks[rank];
        if code.guard(index).is_some() {
            let running = arrival.threads.and(threads.guard(rank, index).yes);
            arrival.split = if is_partial(running, arrival.threads) { Some(index) } else { arrival.split };
            arrival.threads = running;
        }
        Some(Self { rank, index, arrival, members })
    }

    /// The same instruction in the second turn of its loop, if every turn has it. The loop's header stands for its place.
    fn in_next_turn(self, threads: &Threads<'_>, paths: &Paths) -> Option<Self> {
        let tree = &threads.values.code.versions.tree;
        let around = threads.loops.innermost(tree.blocks[self.rank])?;
        let header = tree.rank(around.header)?;
        let is_in_every_turn =
            || around.latches.iter().filter_map(|&it| tree.rank(it)).all(|it| tree.dominates(self.rank, it));
        let mut arrival = paths.again[header];
        arrival.threads = arrival.threads.and(self.arrival.threads);
        let has_fewer = is_partial(arrival.threads, self.arrival.threads);
        (has_fewer && self.is_unguarded(threads) && is_in_every_turn()).then_some(Self {
            rank: header,
            arrival,
            ..self
        })
    }

    fn is_unguarded(&self, threads: &Threads<'_>) -> bool {
        threads.values.code.statement(self.index).guard().is_none()
    }

    /// The threads that it needs, and that have not left: they are at work later, or wait somewhere else.
    fn missing(&self, code: &Code<'_>, later: ThreadSet, parts: &[Gathering]) -> ThreadSet {
        let present = self.arrival.threads;
        let (mut active, mut partners) = (later, ThreadSet::default());
        for other in parts.iter().filter(|other| other.index != self.index) {
            let elsewhere = other.arrival.threads.beside(present.without(other.arrival.threads));
            match other.members {
                None => active = active.or(elsewhere),
                Some(_) if other.members == self.members && code.opcode(other.index) == code.opcode(self.index) => {
                    partners = partners.or(elsewhere);
                }
                Some(_) => {}
            }
        }
        let needed = ThreadSet::in_each_warp(self.members.unwrap_or(u32::MAX));
        active.without(present).without(partners).and(needed).beside(present)
    }

    fn report(&self, code: &Code<'_>, absent: usize, split: usize) -> Diagnostic {
        let opcode = code.opcode(self.index);
        let (needs, help) = match self.members {
            None => ("its whole warp".into(), "move it to where the paths have met again"),
            Some(mask) => (
                format!("the lanes {mask:#x}"),
                "move it to where the paths have met again, or name only the lanes that get here",
            ),
        };
        let message =
            format!("`{opcode}` needs {needs}, but thread {absent} takes another path than others of that warp");
        let finding = Diagnostic::warning(codes::DIVERGENT, code.origin(self.index), message).with_help(help);
        let Some(guard) = code.guard(split) else { return finding };
        let source = code.writer(guard.predicate).unwrap_or(split);
        finding.with_related(code.origin(source), format!("`{}` differs between the threads of a warp", guard.name))
    }
}
