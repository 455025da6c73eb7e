//! Follows constants, addresses and what nothing writes through a function, and finds the code that cannot run.
//!
//! It starts from "nothing is reached" and passes over the blocks until nothing changes.

use ptx_ast::meaning::Size;
use ptx_ast::names::VariableRole;
use ptx_ast::tables::{Coordinate, Operation, SpecialRegister};
use ptx_ast::{Effects, Expr, Inspect, Name, Operand, OperandFields, StateSpace};

use super::code::{Code, Named};
use super::number::Number;
use super::plan::{Plan, Term};
use super::threads::{MOST_THREADS, WARP};
use super::value::{Address, Inputs, Kind, Value};
use crate::versions::{Merge, Version};

/// Each level of loops takes about one pass. After this many, whatever still changes is unknown.
const MOST_PASSES: u8 = 12;

pub(super) struct Values<'a> {
    pub code: &'a Code<'a>,
    /// For each version, its value and the pass that last changed it.
    values: Vec<(Value, u8)>,
    /// For each rank.
    blocks: Vec<Block>,
    pass: u8,
    has_changed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Block {
    is_reached: bool,
    /// Whether the branch at its end is always taken, or never.
    is_taken: Option<bool>,
    /// Whether it takes a test of a minimum or maximum to get here.
    is_behind_a_clamp: bool,
}

impl<'a> Values<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        let at_entry = code.flow.registers().map(|register| match code.flow.info(register) {
            Some(info) if info.role != VariableRole::Parameter => {
                Value { kind: Kind::Unwritten { register, is_copy: true }, ..Value::ANY }
            }
            _ => Value::ANY,
        });
        let mut values = Vec::with_capacity(code.versions.count());
        values.extend(at_entry.map(|value| (value, 0)));
        values.resize(code.versions.count(), (Value::UNREACHED, 0));
        let tree = &code.versions.tree;
        let mut this =
            Self { code, values, blocks: vec![Block::default(); tree.blocks.len()], pass: 0, has_changed: true };
        let most_passes = if code.has_cycles() { MOST_PASSES } else { 1 };
        while std::mem::take(&mut this.has_changed) && this.pass < most_passes {
            this.pass += 1;
            (0..tree.blocks.len()).for_each(|rank| this.visit(rank));
        }
        this
    }

    /// Each instruction that may run, with the rank of its block, in the order of the ranks.
    pub fn reached(&self) -> impl Iterator<Item = (usize, usize)> {
        let ranks = (0..self.blocks.len()).filter(|&rank| self.blocks[rank].is_reached);
        let instructions = ranks.flat_map(|rank| self.code.block(rank).map(move |index| (rank, index)));
        instructions.filter(|&(_, index)| self.runs(index) != Some(false))
    }

    pub fn is_behind_a_clamp(&self, rank: usize) -> bool {
        self.blocks[rank].is_behind_a_clamp
    }

    /// Whether control may pass along the edge between these ranks.
    pub fn leads(&self, from: usize, to: usize) -> bool {
        let Block { is_reached, is_taken, .. } = self.blocks[from];
        // A list of targets may include the next block.
        let is_among_targets = || !self.code.is_next(from, to) || self.code.successors(from).nth(2).is_some();
        is_reached
            && is_taken.is_none_or(|is_taken| if is_taken { is_among_targets() } else { self.code.is_next(from, to) })
    }

    /// Whether an instruction's guard is always true, or always false.
    #[inline]
    pub fn runs(&self, index: usize) -> Option<bool> {
        let Some(guard) = self.code.guard(index) else { return Some(true) };
        let Named::Register(version) = guard.predicate else { return None };
        Some((self.of(version).as_constant()? != 0) != guard.is_negated)
    }

    #[inline]
    pub fn of(&self, version: Version) -> &Value {
        &self.values[version.index()].0
    }

    fn set(&mut self, version: Version, value: Value) {
        if *self.of(version) != value {
            (self.values[version.index()], self.has_changed) = ((value, self.pass), true);
        }
    }

    fn visit(&mut self, rank: usize) {
        let (code, before, gives_up) = (self.code, self.blocks[rank], self.pass == MOST_PASSES);
        let predecessors = &code.versions.tree.predecessors[rank];
        let is_open = |&from: &usize| gives_up && from >= rank || self.leads(from, rank);
        if !before.is_reached && rank != 0 && !predecessors.iter().any(is_open) {
            return;
        }
        let closes_a_cycle = predecessors.first() >= Some(&rank);
        for merge in code.versions.merges_in(rank) {
            let value = if gives_up && closes_a_cycle { Value::MIXED } else { self.merged(merge, closes_a_cycle) };
            self.set(merge.version, value);
        }
        if !before.is_reached || self.has_changed {
            for index in code.block(rank) {
                if !before.is_reached || self.has_new_input(index) {
                    self.execute(index);
                }
            }
        }
        let is_behind_a_clamp = self.blocks[code.versions.tree.parents[rank]].is_behind_a_clamp
            || matches!(predecessors[..], [only] if self.tests_a_clamp(only));
        let is_taken = code.fork(rank).and_then(|last| self.runs(last));
        self.blocks[rank] = Block { is_reached: true, is_taken, is_behind_a_clamp };
        self.has_changed |= self.blocks[rank] != before;
    }

    fn tests_a_clamp(&self, rank: usize) -> bool {
        let predicate = self.code.fork(rank).and_then(|last| self.code.guard(last)).map(|guard| guard.predicate);
        matches!(predicate, Some(Named::Register(version)) if self.of(version).inputs.clamp)
    }

    fn has_new_input(&self, index: usize) -> bool {
        let versions = &self.code.versions;
        let seen = versions.reads(index).map(|read| versions.seen_by(read));
        let mut inputs = seen.chain(versions.writes(index).map(|write| versions.kept_by(write))).flatten();
        inputs.any(|version| self.values[version.index()].1 == self.pass)
    }

    fn merged(&self, merge: &Merge, closes_a_cycle: bool) -> Value {
        let old = *self.of(merge.version);
        let open = merge.inputs.iter().filter(|(from, _)| from.is_none_or(|from| self.leads(from, merge.rank)));
        let join = |all: Value, input: &(_, Version)| all.join(*self.of(input.1), &self.code.variables);
        let mut value = open.fold(if closes_a_cycle { old } else { Value::UNREACHED }, join);
        let had_a_value = !matches!(old.kind, Kind::Unreached | Kind::Unwritten { .. });
        if closes_a_cycle && had_a_value && value.number != old.number {
            let is_offset = value.variable().is_some();
            value.number = if is_offset { value.number.widened_offset(old.number) } else { value.number.widened() };
        }
        if value.as_constant().is_none() {
            // Threads that took different paths bring different values.
            let is_plain_loop = closes_a_cycle && merge.inputs.len() == 2;
            value.inputs = value.inputs.and(if is_plain_loop { Inputs::UNIFORM } else { Inputs::ANY });
        }
        value
    }

    fn execute(&mut self, index: usize) {
        let (code, plan) = (self.code, self.code.plan(index));
        let writes = code.versions.writes(index);
        if writes.is_empty() {
            return;
        }
        let fields =
            code.statement(index).instruction().filter(|_| !plan.results.is_empty()).map(|it| it.operand_fields());
        let (runs, mut otherwise) = (self.runs(index), None);
        for write in writes {
            let computed = fields.as_ref().and_then(|fields| self.computed(index, write, plan, fields));
            let new = computed.unwrap_or_else(|| *otherwise.get_or_insert_with(|| self.without_formula(index, plan)));
            let kept = code.versions.kept_by(write).map(|version| *self.of(version));
            let value = match (kept, runs) {
                (Some(kept), Some(false)) => kept,
                (Some(kept), None) => Value { inputs: Inputs::ANY, ..kept.join(new, &code.variables) },
                (Some(kept), Some(true)) if computed.is_none() => kept.join(new, &code.variables),
                _ => new,
            };
            self.set(code.versions.made_by(write), value);
        }
    }

    #[inline]
    fn computed(&self, index: usize, write: usize, plan: &Plan, fields: &OperandFields<'_>) -> Option<Value> {
        let (result, term) = self.code.formula_of(write, plan, fields)?;
        // A register that is wider than its result gets the bits that the result's type would have there.
        let fills_register = result.width >= 64 || result.width >= self.code.register_width(index, write);
        Some(self.term(index, term, plan, fields)?.cut(result.width, result.is_signed || fills_register))
    }

    fn without_formula(&self, index: usize, plan: &Plan) -> Value {
        let step = self.code.flow.step(index);
        if plan.space == Some(StateSpace::Param) && step.effects == Effects::LOAD {
            return self.parameter(index).unwrap_or(Value::ANY);
        } else if !step.effects.difference(Effects::READS_CARRY | Effects::WRITES_CARRY).is_empty() {
            return Value::ANY;
        }
        let (mut result, mut unwritten, mut has_written_source) = (Value::ANY, None, false);
        result.inputs.thread = self.code.sources(index).next().is_none();
        for source in self.code.sources(index).map(|version| self.of(version)) {
            result.inputs = result.inputs.and(source.inputs);
            match source.kind {
                Kind::Unwritten { .. } => unwritten = Some(*source),
                Kind::Plain | Kind::Unreached => has_written_source = true,
                _ => (result.kind, has_written_source) = (Kind::Mixed, true),
            }
        }
        // Its operands may include constants, so it takes a copy to be sure that no defined bits are in the result.
        match unwritten {
            Some(unwritten) if plan.is_copy() && !has_written_source && !self.has_constant(index) => unwritten,
            Some(unwritten) if !plan.may_drop_bits => unwritten.derived(),
            _ => result,
        }
    }

    fn has_constant(&self, index: usize) -> bool {
        let mut elements = self.code.statement(index).roles().flat_map(|(_, operand)| operand.children());
        elements.any(|element| element.evaluate().is_some())
    }

    /// What a load from a kernel's parameter gives.
    fn parameter(&self, index: usize) -> Option<Value> {
        let access = *self.code.statement(index).accesses().first()?;
        let address = self.operand(index, access.address);
        let variable = self.code.variables.get(address.variable()? as usize).filter(|it| it.is_kernel_parameter)?;
        let mut value = Value { inputs: address.inputs.and(Inputs::UNIFORM), ..Value::ANY };
        if let Some(pointer) = variable.pointer.filter(|_| access.size == Size::Bytes(variable.info.size)) {
            value.number = Number::multiple_of(pointer.align.unwrap_or(1));
            let address = |space| Address { space, is_generic: false, variable: None, made_at: index as u32 };
            value.kind = pointer.space.map_or(Kind::Plain, |space| Kind::Address(address(space.declared())));
        }
        Some(value)
    }

    pub fn term(&self, index: usize, term: &Term, plan: &Plan, fields: &OperandFields<'_>) -> Option<Value> {
        let (operation, is_signed, arguments) = match term {
            Term::Operand(leaf) => return Some(self.operand(index, leaf.of(fields)?).cut(leaf.width, leaf.is_signed)),
            Term::Constant(value) => return Some(Value::constant(*value)),
            Term::Apply { operation, is_signed, arguments } => (*operation, *is_signed, arguments),
        };
        let argument = |position: usize| self.term(index, &arguments[position], plan, fields);
        let (first, variables) = (argument(0)?, &self.code.variables);
        Some(match (arguments.len(), first.kind) {
            (2, _) => match argument(1)? {
                // `x - x` and `x ^ x` are ways to write 0.
                second if second.kind == first.kind && is_unwritten(&first) && cancels(operation) => Value::ANY,
                second => Value::apply(operation, first, second, is_signed, variables),
            },
            (_, Kind::Unwritten { .. }) => first.derived(),
            (1, _) => convert(operation, first, plan.space, index),
            _ => match first.as_constant() {
                Some(condition) => argument(if condition != 0 { 1 } else { 2 })?,
                None => {
                    let either = argument(1)?.join(argument(2)?, variables);
                    Value { inputs: either.inputs.and(first.inputs), ..either }
                }
            },
        })
    }

    /// The value of an operand that this instruction reads; for an address, where it points.
    #[inline]
    pub fn operand(&self, index: usize, operand: &Operand) -> Value {
        let apply = |operation, a, b| Value::apply(operation, a, b, true, &self.code.variables);
        let constant =
            |it: Result<ptx_ast::Value, _>| it.ok().and_then(|it| it.as_integer()).map_or(Value::ANY, Value::constant);
        let sum = |name: Option<&Name>, offset: Option<&Expr>| {
            let base = name.map_or(Value::constant(0), |name| self.name(index, name, None));
            offset.map_or(base, |offset| apply(Operation::Add, base, constant(offset.evaluate())))
        };
        match operand {
            Operand::Name(name) => self.name(index, name, None),
            Operand::Select(select) => match self.name(index, &select.name, select.component()) {
                value if is_unwritten(&value) || matches!(self.code.named(index, &select.name), Named::Special(_)) => {
                    value
                }
                _ => Value::MIXED,
            },
            Operand::Not(inner) => apply(Operation::Xor, self.operand(index, inner), Value::constant(-1)),
            Operand::Offset(offset) => sum(Some(&offset.name), Some(&offset.offset)),
            Operand::Address(address) => sum(address.base.as_ref(), address.offset.as_ref()),
            Operand::Element(element) => {
                let array = self.name(index, &element.array, None);
                let Some(info) = array.variable().map(|it| self.code.variables[it as usize].info) else {
                    return Value::MIXED;
                };
                let size = Value::constant((info.ty.bits() / 8 * u32::from(info.lanes.max(1))).into());
                let position = sum(element.index.base.as_ref(), element.index.offset.as_ref());
                apply(Operation::Add, array, apply(Operation::Multiply, position, size))
            }
            _ => operand.evaluate().map_or(Value::MIXED, constant),
        }
    }

    #[inline]
    fn name(&self, index: usize, name: &Name, component: Option<u8>) -> Value {
        match self.code.named(index, name) {
            Named::Register(version) => *self.of(version),
            Named::Variable(number) => {
                let variable = &self.code.variables[number as usize];
                // The address of a device function's parameter is that of a copy in local memory.
                let is_copied = variable.info.space == StateSpace::Param && !variable.is_kernel_parameter;
                if is_copied && !self.code.plan(index).has_accesses {
                    return Value::MIXED;
                }
                let space = variable.info.space.declared();
                let address = Address { space, is_generic: false, variable: Some(number), made_at: index as u32 };
                Value { kind: Kind::Address(address), ..Value::constant(0) }
            }
            Named::Special(special) => self.special(special, component),
            Named::Other => Value::MIXED,
        }
    }

    fn special(&self, special: &SpecialRegister, component: Option<u8>) -> Value {
        let below = |count: u32| Value::new(Kind::Plain, Number::between(0, count.max(1) as i64 - 1), Inputs::POSITION);
        match (special.coordinate, component) {
            (Some(Coordinate::Thread), Some(axis @ 0..3)) => {
                below(self.code.bounds.required_threads.map_or(MOST_THREADS as u32, |shape| shape[axis as usize]))
            }
            (Some(Coordinate::Lane), _) => below(WARP as u32),
            (Some(Coordinate::Block), Some(_)) => Value { inputs: Inputs::UNIFORM, ..below(i32::MAX as u32) },
            (None, _) if !special.volatile => Value { inputs: Inputs::UNIFORM, ..Value::ANY },
            _ => Value::ANY,
        }
    }
}

fn is_unwritten(value: &Value) -> bool {
    matches!(value.kind, Kind::Unwritten { .. })
}

fn cancels(operation: Operation) -> bool {
    matches!(operation, Operation::Subtract | Operation::Xor)
}

/// An operation on one address, by the instruction at `index` with this state space.
fn convert(operation: Operation, value: Value, space: Option<StateSpace>, index: usize) -> Value {
    let is_generic = operation == Operation::ToGeneric;
    let converted = |space, variable| Kind::Address(Address { space, is_generic, variable, made_at: index as u32 });
    match (operation, value.kind, space) {
        (_, Kind::Unreached, _) => value,
        (Operation::InOtherBlock, Kind::Address(_) | Kind::Misconverted(_), _) => {
            Value { inputs: Inputs::ANY, ..value }
        }
        (Operation::IsInSpace, Kind::Address(address), Some(space)) if address.has_form(true) => {
            // Constants and parameters lie in global memory, and shared memory may be another block's.
            let is_in_global = !matches!(address.space, StateSpace::Shared | StateSpace::Local);
            match space {
                _ if space == address.space && space != StateSpace::Shared => Value::constant(1),
                StateSpace::Shared | StateSpace::Local if space != address.space => Value::constant(0),
                _ if space != address.space && !is_in_global => Value::constant(0),
                _ => Value::ANY,
            }
        }
        (Operation::ToGeneric | Operation::FromGeneric, kind, Some(space)) => match kind {
            Kind::Address(address) if address.space == space && address.has_form(!is_generic) => {
                Value { kind: converted(space, address.variable), ..value }
            }
            Kind::Address(_) => Value { kind: Kind::Misconverted(index as u32), ..value },
            Kind::Misconverted(_) => value,
            _ => {
                /// The windows of the state spaces start at multiples of at least this.
                const WINDOW_ALIGNMENT: u32 = 256;
                Value::new(converted(space, None), value.number.modulo(WINDOW_ALIGNMENT), value.inputs)
            }
        },
        _ => Value::ANY,
    }
}
