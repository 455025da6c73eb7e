//! Works out values thread by thread, for one launch that the kernel surely allows.
//!
//! It takes the first block of the grid, and the first turn of each loop. A fault that shows there is a real one.

use std::rc::Rc;

use ptx_ast::tables::{Coordinate, Operation};
use ptx_ast::{Operand, OperandFields};
use rustc_hash::FxHashMap;

use super::code::Named;
use super::number::{calculate, cut};
use super::plan::Term;
use super::value::Kind;
use super::values::Values;
use crate::Loops;
use crate::versions::{Merge, Source, Version};

pub(super) const WARP: usize = 32;
/// The most that a block can have.
pub(super) const MOST_THREADS: usize = 1024;
/// How many instructions back a value is followed.
const DEEPEST: usize = 24;
/// How many values are worked out for a function. Each takes up to 8 KiB.
const MOST_VALUES: usize = 2048;

/// A set of a block's threads: the lanes of each warp.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ThreadSet([u32; MOST_THREADS / WARP]);

impl ThreadSet {
    pub fn of(count: usize, contains: impl Fn(usize) -> bool) -> Self {
        let lanes = |first: usize| {
            (first..count.min(first + WARP)).fold(0, |set, it| set | u32::from(contains(it)) << (it - first))
        };
        Self(std::array::from_fn(|warp| lanes(warp * WARP)))
    }

    pub fn in_each_warp(lanes: u32) -> Self {
        Self([lanes; MOST_THREADS / WARP])
    }

    pub fn combine(self, other: Self, lanes: impl Fn(u32, u32) -> u32) -> Self {
        Self(std::array::from_fn(|warp| lanes(self.0[warp], other.0[warp])))
    }

    pub fn and(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    pub fn or(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    pub fn without(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    /// Those of its threads that share a warp with one of `other`.
    pub fn beside(self, other: Self) -> Self {
        self.combine(other, |a, b| if b == 0 { 0 } else { a })
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn first(self) -> Option<usize> {
        let warp = self.0.iter().position(|&lanes| lanes != 0)?;
        Some(warp * WARP + self.0[warp].trailing_zeros() as usize)
    }
}

/// A value in each thread.
#[derive(Clone)]
pub(super) struct Each {
    /// One for all, or one for each.
    values: Rc<[i64]>,
    in_first_turn: bool,
}

impl Each {
    fn new(values: impl IntoIterator<Item = i64>) -> Self {
        Self { values: values.into_iter().collect(), in_first_turn: false }
    }

    #[inline]
    pub fn of(&self, thread: usize) -> i64 {
        self.values[thread.min(self.values.len() - 1)]
    }

    fn is_zero(&self) -> bool {
        *self.values == [0]
    }

    fn cut(self, width: u32, is_signed: bool) -> Self {
        let is_unchanged = self.values.iter().all(|&value| cut(value, width, is_signed) == value);
        if is_unchanged {
            self
        } else {
            Self { values: self.values.iter().map(|&it| cut(it, width, is_signed)).collect(), ..self }
        }
    }

    fn combine(parts: &[&Self], value: impl Fn(usize) -> Option<i64>) -> Option<Self> {
        let (count, mut is_defined) = (parts.iter().map(|part| part.values.len()).max()?, true);
        let values = (0..count).map(|thread| {
            value(thread).unwrap_or_else(|| {
                is_defined = false;
                0
            })
        });
        let values = values.collect();
        let in_first_turn = parts.iter().any(|it| it.in_first_turn);
        is_defined.then_some(Self { values, in_first_turn })
    }
}

/// The threads in which a condition may be true, and those in which it may be false.
#[derive(Clone, Copy)]
pub(super) struct Sides {
    pub yes: ThreadSet,
    pub no: ThreadSet,
}

impl Sides {
    fn negated(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

/// An instruction, with the rank of its block and how far back it is from the question.
#[derive(Clone, Copy)]
struct At {
    rank: usize,
    index: usize,
    depth: usize,
}

pub(super) struct Threads<'a> {
    pub values: &'a Values<'a>,
    pub loops: Loops,
    pub all: ThreadSet,
    shape: [usize; 3],
    /// Whether what holds only in the first block or turn counts as known.
    takes_first: bool,
    known: FxHashMap<Version, Option<Each>>,
    conditions: FxHashMap<Version, Sides>,
}

impl<'a> Threads<'a> {
    /// A block that is large enough for each test of the thread's index to have a point.
    pub fn likely(values: &'a Values<'a>) -> Self {
        let code = values.code;
        let most =
            code.bounds.max_threads.map(|shape| shape.iter().fold(1usize, |all, &it| all.saturating_mul(it as usize)));
        // A row of a block with several may be shorter than a warp, and a test of its length always true.
        Self::new(values, if code.reads_other_axes() { 2 } else { most.unwrap_or(MOST_THREADS) }, true)
    }

    /// The threads of any launch, and values that hold in any block and turn.
    pub fn certain(values: &'a Values<'a>) -> Self {
        Self::new(values, 2, false)
    }

    fn new(values: &'a Values<'a>, row: usize, takes_first: bool) -> Self {
        let required = values.code.bounds.required_threads.map(|shape| shape.map(|it| it as usize));
        let shape = required.unwrap_or([row, 1, 1]).map(|length| length.clamp(1, MOST_THREADS));
        let (all, loops) = (
            ThreadSet::of(shape.iter().product(), |_| true),
            Loops::with_tree(&values.code.cfg, &values.code.versions.tree),
        );
        Self { values, loops, all, shape, takes_first, known: FxHashMap::default(), conditions: FxHashMap::default() }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product::<usize>().min(MOST_THREADS)
    }

    /// The offsets in its variable of an address that an instruction uses.
    pub fn offsets(&mut self, rank: usize, index: usize, address: &Operand) -> Option<Each> {
        self.operand(At { rank, index, depth: 0 }, address)
    }

    /// The threads in which an instruction may run and may not, if they get there.
    pub fn guard(&mut self, rank: usize, index: usize) -> Sides {
        let Some(guard) = self.values.code.guard(index) else {
            return Sides { yes: self.all, no: ThreadSet::default() };
        };
        let sides = self.condition(At { rank, index, depth: 0 }, guard.predicate);
        if guard.is_negated { sides.negated() } else { sides }
    }

    /// Unlike a number, a condition can be known in part: `a && b` is false wherever one of them is.
    fn condition(&mut self, at: At, named: Named) -> Sides {
        let unknown = Sides { yes: self.all, no: self.all };
        let Named::Register(version) = named else { return unknown };
        if let Some(each) = self.version(at, version) {
            let yes = ThreadSet::of(self.count(), |thread| each.of(thread) != 0);
            return Sides { yes, no: self.all.without(yes) };
        }
        let Some((writer, term, fields)) =
            self.formula(at, version).filter(|it| it.0.rank == at.rank || self.stays_in_loop(it.0.rank, at.rank))
        else {
            return unknown;
        };
        if let Some(&sides) = self.conditions.get(&version) {
            return sides;
        }
        let sides = self.logic(writer, term, &fields).unwrap_or(unknown);
        self.conditions.insert(version, sides);
        sides
    }

    fn logic(&mut self, at: At, term: &Term, fields: &OperandFields<'_>) -> Option<Sides> {
        let unknown = Sides { yes: self.all, no: self.all };
        match term {
            Term::Operand(leaf) if leaf.width == 1 => match leaf.of(fields)? {
                Operand::Not(inner) => {
                    Some(self.condition(at, self.values.code.named(at.index, inner.as_name()?)).negated())
                }
                plain => Some(self.condition(at, self.values.code.named(at.index, plain.as_name()?))),
            },
            Term::Apply {
                operation: operation @ (Operation::And | Operation::Or | Operation::Xor), arguments, ..
            } => {
                let [a, b] = [0, 1].map(|side| self.logic(at, &arguments[side], fields).unwrap_or(unknown));
                Some(match operation {
                    Operation::And => Sides { yes: a.yes.and(b.yes), no: a.no.or(b.no) },
                    Operation::Or => Sides { yes: a.yes.or(b.yes), no: a.no.and(b.no) },
                    _ => Sides { yes: a.yes.and(b.no).or(a.no.and(b.yes)), no: a.yes.and(b.yes).or(a.no.and(b.no)) },
                })
            }
            _ => {
                let each = self.term(at, term, fields)?;
                let yes = ThreadSet::of(self.count(), |thread| each.of(thread) & 1 != 0);
                Some(Sides { yes, no: self.all.without(yes) })
            }
        }
    }

    /// The unguarded instruction that writes a version, and its formula.
    fn formula(&self, at: At, version: Version) -> Option<(At, &'a Term, OperandFields<'a>)> {
        let code = self.values.code;
        let Source::Write(write) = code.versions.source(version) else { return None };
        let index = code.versions.writer(write);
        let fields =
            code.statement(index).instruction().filter(|_| code.versions.kept_by(write).is_none())?.operand_fields();
        let (_, term) = code.formula_of(write, code.plan(index), &fields).filter(|_| at.depth < DEEPEST)?;
        Some((At { rank: code.rank_of(index), index, depth: at.depth + 1 }, term, fields))
    }

    /// Whether every loop around one block is also around another.
    fn stays_in_loop(&self, from: usize, to: usize) -> bool {
        let blocks = &self.values.code.versions.tree.blocks;
        self.loops.left_by(blocks[from], blocks[to]).next().is_none()
    }

    fn version(&mut self, at: At, version: Version) -> Option<Each> {
        let (code, value) = (self.values.code, self.values.of(version));
        if let Some(constant) =
            value.number.constant().filter(|_| value.kind == Kind::Plain || value.variable().is_some())
        {
            return Some(Each::new([constant]));
        } else if value.kind != Kind::Plain && value.variable().is_none() {
            return None;
        }
        if !self.known.contains_key(&version) && self.known.len() < MOST_VALUES {
            let each = match code.versions.source(version) {
                Source::Merge(merge) => self.first_turn(at, merge),
                _ => self.written(at, version),
            };
            self.known.insert(version, each);
        }
        let each = self.known.get(&version)?.clone()?;
        let made_in = || match code.versions.source(version) {
            Source::Merge(merge) => merge.rank,
            _ => code.writer(Named::Register(version)).map_or(0, |index| code.rank_of(index)),
        };
        (!each.in_first_turn || self.stays_in_loop(made_in(), at.rank)).then_some(each)
    }

    fn written(&mut self, at: At, version: Version) -> Option<Each> {
        let code = self.values.code;
        let (writer, term, fields) = self.formula(at, version)?;
        // An offset can stand for an address only as long as it stays one.
        let stays_in_variable = self.values.of(version).variable().is_some();
        if !stays_in_variable && code.sources(writer.index).any(|source| self.values.of(source).kind != Kind::Plain) {
            return None;
        }
        let Source::Write(write) = code.versions.source(version) else { return None };
        let result = code.formula_of(write, code.plan(writer.index), &fields)?.0;
        Some(self.term(writer, term, &fields)?.cut(result.width, result.is_signed || stays_in_variable))
    }

    fn first_turn(&mut self, at: At, merge: &Merge) -> Option<Each> {
        let tree = &self.values.code.versions.tree;
        let mut from_outside =
            merge.inputs.iter().filter(|input| input.0.is_none_or(|from| !tree.dominates(merge.rank, from)));
        let first = from_outside.next()?.1;
        if !self.takes_first || at.depth == DEEPEST || from_outside.any(|input| input.1 != first) {
            return None;
        }
        Some(Each { in_first_turn: true, ..self.version(At { rank: merge.rank, depth: at.depth + 1, ..at }, first)? })
    }

    fn term(&mut self, at: At, term: &Term, fields: &OperandFields<'_>) -> Option<Each> {
        let (operation, is_signed, arguments) = match term {
            Term::Operand(leaf) => {
                let operand = leaf.of(fields)?;
                let is_offset = self.values.operand(at.index, operand).variable().is_some();
                return Some(self.operand(at, operand)?.cut(leaf.width, leaf.is_signed || is_offset));
            }
            Term::Constant(value) => return Some(Each::new([*value])),
            Term::Apply { operation, is_signed, arguments } => (*operation, *is_signed, arguments),
        };
        let mut argument = |position: usize| self.term(at, &arguments[position], fields);
        match operation {
            Operation::ToGeneric | Operation::FromGeneric | Operation::InOtherBlock => argument(0),
            // Which lane is picked makes no difference to a finding.
            Operation::IsElected => {
                let mask = argument(0)?;
                Some(Each::new((0..self.count()).map(|it| (mask.of(it).trailing_zeros() as usize == it % WARP).into())))
            }
            Operation::Select => {
                let (condition, a, b) = (argument(0)?, argument(1)?, argument(2)?);
                Each::combine(&[&condition, &a, &b], |it| Some(if condition.of(it) != 0 { a.of(it) } else { b.of(it) }))
            }
            _ if arguments.len() != 2 => None,
            Operation::Multiply => match (argument(0), argument(1)) {
                (Some(zero), _) | (_, Some(zero)) if zero.is_zero() => Some(zero),
                (a, b) => apply(operation, &a?, &b?, is_signed),
            },
            _ => {
                // The second is more often what nobody knows, and then the first need not be worked out.
                let b = argument(1)?;
                apply(operation, &argument(0)?, &b, is_signed)
            }
        }
    }

    fn operand(&mut self, at: At, operand: &Operand) -> Option<Each> {
        let (code, value) = (self.values.code, self.values.operand(at.index, operand));
        if let Some(constant) =
            value.number.constant().filter(|_| value.kind == Kind::Plain || value.variable().is_some())
        {
            return Some(Each::new([constant]));
        }
        let (name, axis, offset) = match operand {
            Operand::Not(inner) => return apply(Operation::Xor, &self.operand(at, inner)?, &Each::new([-1]), true),
            Operand::Name(name) => (name, None, None),
            Operand::Select(select) => (&select.name, select.component().map(usize::from), None),
            Operand::Address(address) => (address.base.as_ref()?, None, address.offset.as_ref()),
            _ => return None,
        };
        let (threads, shape) = (0..self.count(), self.shape);
        let base = match (code.named(at.index, name), axis) {
            (Named::Register(version), None) => self.version(at, version)?,
            (Named::Special(special), _) => match (special.coordinate?, axis) {
                (Coordinate::Thread, Some(axis @ 0..3)) => {
                    let stride: usize = shape[..axis].iter().product();
                    let positions = (0..shape[axis] as i64).flat_map(|it| std::iter::repeat_n(it, stride));
                    Each::new(positions.cycle().take(threads.len()))
                }
                (Coordinate::Lane, _) => Each::new(threads.map(|it| (it % WARP) as i64)),
                (Coordinate::Block, _) if self.takes_first => Each::new([0]),
                _ => return None,
            },
            _ => return None,
        };
        let Some(offset) = offset else { return Some(base) };
        apply(Operation::Add, &base, &Each::new([offset.evaluate().ok()?.as_integer()?]), true)
    }
}

fn apply(operation: Operation, a: &Each, b: &Each, is_signed: bool) -> Option<Each> {
    Each::combine(&[a, b], |thread| calculate(operation, a.of(thread), b.of(thread), is_signed))
}
