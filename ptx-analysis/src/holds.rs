//! Where asynchronous instructions are still using their registers.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::graph::NodeIndex;
use ptx_ast::tables::{QueueAction, QueueStep};
use ptx_ast::{Inspect, Statement};

use crate::{Cfg, DataFlow, Register};

/// For each register and the queue that holds it, the fewest groups that have been committed since.
type InFlight = BTreeMap<(Register, &'static str), u64>;

/// The registers that are held at each point of a function. It is empty for a function that holds none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Holds {
    /// For each block.
    at_start: Vec<InFlight>,
}

/// After the instruction with this index, a register is held or, if not, released.
pub(crate) struct Change {
    pub index: usize,
    pub register: Register,
    pub is_held: bool,
}

impl Holds {
    pub fn new(cfg: &Cfg<'_>, flow: &DataFlow<'_>) -> Self {
        let mut pending: BTreeSet<_> = flow.holders().filter_map(|index| cfg.block_of(index)).collect();
        let mut holds =
            Self { at_start: vec![InFlight::new(); if pending.is_empty() { 0 } else { cfg.graph().node_count() }] };
        while let Some(block) = pending.pop_first() {
            let (at_end, _) = holds.run(cfg, flow, block);
            for next in cfg.graph().neighbors(block) {
                for (&key, &groups) in &at_end {
                    let known = holds.at_start[next.index()].entry(key).or_insert(u64::MAX);
                    if groups < *known {
                        *known = groups;
                        pending.insert(next);
                    }
                }
            }
        }
        holds
    }

    pub fn at_start(&self, block: NodeIndex) -> impl Iterator<Item = Register> {
        self.at_start.get(block.index()).into_iter().flat_map(InFlight::keys).map(|key| key.0)
    }

    /// The registers that are held at the end of a block, and the changes on the way there.
    pub fn through(&self, cfg: &Cfg<'_>, flow: &DataFlow<'_>, block: NodeIndex) -> (Vec<Register>, Vec<Change>) {
        let (at_end, changes) = self.run(cfg, flow, block);
        (at_end.into_keys().map(|key| key.0).collect(), changes)
    }

    fn run(&self, cfg: &Cfg<'_>, flow: &DataFlow<'_>, block: NodeIndex) -> (InFlight, Vec<Change>) {
        let Some(mut state) = self.at_start.get(block.index()).cloned() else { return Default::default() };
        let mut changes = Vec::new();
        for (index, &statement) in cfg.graph()[block].instructions.clone().zip(cfg.instructions(block)) {
            let Some(QueueStep { queue, action }) = statement.instruction().and_then(|it| it.resolved().queue_step)
            else {
                continue;
            };
            let groups_that_stay = match action {
                QueueAction::Hold(_) => {
                    for register in flow.held_by(index) {
                        changes.extend((!is_held(&state, register)).then_some(Change {
                            index,
                            register,
                            is_held: true,
                        }));
                        state.insert((register, queue), 0);
                    }
                    continue;
                }
                QueueAction::Fence => continue,
                // What may not run cannot be counted on.
                _ if statement.guard().is_some() => continue,
                QueueAction::Commit => {
                    state.iter_mut().filter(|(key, _)| key.1 == queue).for_each(|(_, groups)| *groups += 1);
                    continue;
                }
                QueueAction::WaitLeaving(operand) => Some(groups_left_by(statement, operand)),
                _ => None,
            };
            let is_done =
                |&(key, &groups): &(&(Register, &str), &u64)| key.1 == queue && Some(groups) > groups_that_stay;
            for register in state.iter().filter(is_done).map(|(key, _)| key.0).collect::<Vec<_>>() {
                state.remove(&(register, queue));
                changes.extend((!is_held(&state, register)).then_some(Change { index, register, is_held: false }));
            }
        }
        (state, changes)
    }
}

fn is_held(state: &InFlight, register: Register) -> bool {
    state.range((register, "")..).next().is_some_and(|(key, _)| key.0 == register)
}

/// How many groups a wait leaves pending, by its operand with this name.
pub(crate) fn groups_left_by(wait: &Statement, name: &str) -> u64 {
    let operand = wait.typed_operands().into_iter().find(|operand| operand.name == name);
    operand.and_then(|operand| operand.constant()?.as_integer()?.try_into().ok()).unwrap_or(u64::MAX)
}
