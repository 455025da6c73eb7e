//! The registers that each instruction of a function reads and writes.

use ptx_ast::meaning::{NameUse, Through, for_each_use};
use ptx_ast::names::{Binding, Scopes, Symbol, VariableInfo, VariableRole, walk_function};
use ptx_ast::{Effects, Function, Name, Origin, StateSpace, Statement};
use rustc_hash::FxHashMap;

/// A register of one function, or its carry flag. Registers with one name in different scopes are different.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub(crate) u32);

impl Register {
    /// The carry flag of `add.cc` and `addc`.
    pub const CARRY: Self = Self(0);

    /// A small number for indexing a table: registers are numbered in the order of their first use.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What one instruction does to registers. Each list is in the order of the operands, and may have repeats.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The instruction.
    pub statement: &'a Statement,
    /// The registers that it reads: its guard, sources, address bases and accumulators, and the carry flag.
    pub reads: &'a [Register],
    /// The registers that it may write. A call counts as writing the carry flag.
    pub writes: &'a [Register],
    /// Those of `writes` whose old value is certainly gone: not under a guard, and not one component of a vector.
    pub kills: &'a [Register],
    /// Its [effects](crate::Inspect::effects).
    pub effects: Effects,
}

/// The reads, writes and effects of every instruction in a function, with names resolved.
///
/// Special registers are not [`Register`]s, since nothing writes them.
#[derive(Clone, Debug)]
pub struct DataFlow<'a> {
    rows: Vec<Row<'a>>,
    /// The reads, writes and kills of all rows.
    lists: Vec<Register>,
    /// The name and declaration of each register after the carry flag.
    registers: Vec<(&'a Name, Option<VariableInfo>, Origin)>,
    outer: Option<Register>,
    /// Each asynchronous instruction's index with each register that it holds, in order.
    held: Vec<(usize, Register)>,
}

#[derive(Clone, Debug)]
struct Row<'a> {
    statement: &'a Statement,
    /// Where its reads, its writes and its kills end in `lists`.
    ends: [u32; 3],
    effects: Effects,
}

impl<'a> DataFlow<'a> {
    /// Analyses a function.
    pub fn new(function: &'a Function) -> Self {
        Self::with_observer(function, |_| {})
    }

    /// Also tells `observe` of each name that an instruction uses, and of the carry flag.
    pub(crate) fn with_observer(function: &'a Function, observe: impl FnMut(Event<'a, '_>)) -> Self {
        let body = function.body.as_deref().unwrap_or_default();
        let (rows, lists) = (Vec::with_capacity(body.len()), Vec::with_capacity(4 * body.len()));
        let flow = Self { rows, lists, registers: Vec::new(), outer: None, held: Vec::new() };
        let mut collector = Collector { flow, numbers: Numbers::default(), writes: Vec::new(), observe };
        collector.numbers.room = 16 * body.len();
        walk_function(function, &mut Scopes::new(), |place| {
            if place.index.is_some() {
                collector.add(place.statement, place.scopes);
            }
        });
        collector.flow
    }

    /// The instruction with this [index](crate::instructions()).
    ///
    /// # Panics
    /// If the function has no such instruction.
    #[inline]
    pub fn step(&self, index: usize) -> Step<'_> {
        let Row { statement, ends, effects } = self.rows[index];
        let start = index.checked_sub(1).map_or(0, |previous| self.rows[previous].ends[2]);
        let list = |from: u32, to: u32| &self.lists[from as usize..to as usize];
        let [reads, writes, kills] = ends;
        Step { statement, reads: list(start, reads), writes: list(reads, writes), kills: list(writes, kills), effects }
    }

    #[inline]
    pub(crate) fn statement(&self, index: usize) -> &'a Statement {
        self.rows[index].statement
    }

    /// Every instruction, in source order.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = Step<'_>> + ExactSizeIterator {
        (0..self.rows.len()).map(|index| self.step(index))
    }

    /// The carry flag, and every register that an instruction names.
    pub fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        (0..=self.registers.len() as u32).map(Register)
    }

    /// A register's name. The carry flag has none.
    pub fn name(&self, register: Register) -> Option<&'a Name> {
        Some(self.registers.get(register.index().checked_sub(1)?)?.0)
    }

    /// A register's type and other properties. The carry flag has none.
    pub fn info(&self, register: Register) -> Option<&VariableInfo> {
        self.registers.get(register.index().checked_sub(1)?)?.1.as_ref()
    }

    /// Where a register is declared.
    pub fn declaration(&self, register: Register) -> Origin {
        register.index().checked_sub(1).and_then(|index| self.registers.get(index)).map_or(Origin::Unknown, |it| it.2)
    }

    /// If the function writes names that it does not declare, the one register that stands for all of them.
    ///
    /// Early PTX has registers at module scope. Anything may read those, so this one is never killed and always live.
    pub fn outer(&self) -> Option<Register> {
        self.outer
    }

    /// The indexes of the instructions that hold registers, with repeats.
    pub(crate) fn holders(&self) -> impl Iterator<Item = usize> {
        self.held.iter().map(|held| held.0)
    }

    /// The registers that the instruction with this [index](crate::instructions()) goes on using until its wait.
    pub fn held_by(&self, index: usize) -> impl Iterator<Item = Register> {
        let rest = &self.held[self.held.partition_point(|held| held.0 < index)..];
        rest.iter().take_while(move |held| held.0 == index).map(|held| held.1)
    }

    /// The registers in which the function returns its results.
    pub fn results(&self) -> impl Iterator<Item = Register> {
        self.registers().filter(|&register| self.info(register).is_some_and(|info| info.role == VariableRole::Result))
    }
}

/// What an instruction uses. Reads come in the order of [`Step::reads`], and writes in that of [`Step::writes`].
pub(crate) enum Event<'a, 's> {
    /// A register, which has no name if it is the carry flag or [`DataFlow::outer`].
    Register { instruction: usize, name: Option<&'a Name>, through: Through, register: Register, is_write: bool },
    /// Any other name, with its symbol if it is a special register or the function declares it.
    Other { name: &'a Name, found: Option<(Binding, &'s Symbol)> },
}

struct Collector<'a, F> {
    flow: DataFlow<'a>,
    numbers: Numbers,
    /// The writes of the current instruction, and whether each replaces the whole register.
    writes: Vec<(Register, bool)>,
    observe: F,
}

impl<'a, F: FnMut(Event<'a, '_>)> Collector<'a, F> {
    fn add(&mut self, statement: &'a Statement, scopes: &Scopes) {
        let effects = for_each_use(statement, &mut |name| self.name(name, scopes));
        if effects.contains(Effects::READS_CARRY) {
            self.read(None, Through::Implicit, Register::CARRY);
        }
        if effects.contains(Effects::WRITES_CARRY) {
            self.write(None, Through::Implicit, Register::CARRY, true);
        }

        let lists = &mut self.flow.lists;
        let reads = lists.len() as u32;
        lists.extend(self.writes.iter().map(|&(register, _)| register));
        let writes = lists.len() as u32;
        if statement.guard().is_none() && !effects.contains(Effects::UNKNOWN) {
            lists.extend(self.writes.iter().filter(|(_, whole)| *whole).map(|&(register, _)| register));
        }
        self.writes.clear();
        self.flow.rows.push(Row { statement, ends: [reads, writes, lists.len() as u32], effects });
    }

    #[inline]
    fn name(&mut self, it: NameUse<'a>, scopes: &Scopes) {
        let found = scopes.lookup(it.name);
        let Some((binding, info)) = found.and_then(|(binding, symbol)| Some((binding, symbol.as_register()?))) else {
            (self.observe)(Event::Other { name: it.name, found });
            // What a call returns in `.param` variables is covered by its effects.
            let variable = found.and_then(|(_, symbol)| symbol.as_variable());
            if it.is_written() && variable.is_none_or(|variable| variable.space != StateSpace::Param) {
                self.write_outer(it);
            }
            return;
        };
        let slot = self.numbers.slot(binding);
        if *slot == Register::CARRY {
            self.flow.registers.push((
                it.name,
                Some(*info),
                found.map_or(Origin::Unknown, |(_, symbol)| symbol.origin),
            ));
            *slot = Register(self.flow.registers.len() as u32);
        }
        let register = *slot;
        if it.is_read() {
            self.read(Some(it.name), it.through, register);
        }
        if it.is_written() {
            // On a scalar, a selector belongs to a video instruction, which fills the rest from another operand.
            self.write(Some(it.name), it.through, register, !it.is_selected || info.lanes == 0 && !info.is_array);
        }
        if it.is_held {
            self.flow.held.push((self.flow.rows.len(), register));
        }
    }

    #[cold]
    fn write_outer(&mut self, it: NameUse<'a>) {
        let outer = *self.flow.outer.get_or_insert_with(|| {
            self.flow.registers.push((it.name, None, Origin::Unknown));
            Register(self.flow.registers.len() as u32)
        });
        self.write(None, it.through, outer, false);
    }

    #[inline]
    fn read(&mut self, name: Option<&'a Name>, through: Through, register: Register) {
        (self.observe)(Event::Register { instruction: self.flow.rows.len(), name, through, register, is_write: false });
        self.flow.lists.push(register);
    }

    #[inline]
    fn write(&mut self, name: Option<&'a Name>, through: Through, register: Register, is_whole: bool) {
        (self.observe)(Event::Register { instruction: self.flow.rows.len(), name, through, register, is_write: true });
        self.writes.push((register, is_whole));
    }
}

/// The number of each register so far; [`Register::CARRY`] for one that has none yet.
#[derive(Default)]
struct Numbers {
    /// For each symbol, a table of its members.
    dense: Vec<Vec<Register>>,
    /// How many more entries those tables may have, since a range may be huge and barely used.
    room: usize,
    sparse: FxHashMap<Binding, Register>,
}

impl Numbers {
    #[inline]
    fn slot(&mut self, binding: Binding) -> &mut Register {
        let (symbol, member) = (binding.symbol.index(), binding.member.unwrap_or(0) as usize);
        if self.dense.len() <= symbol {
            self.dense.resize_with(symbol + 1, Vec::new);
        }
        let table = &mut self.dense[symbol];
        if table.len() <= member {
            // `room` only shrinks, so a member that has been refused once is refused again.
            let Some(left) = self.room.checked_sub(member + 1 - table.len()) else {
                return self.sparse.entry(binding).or_insert(Register::CARRY);
            };
            self.room = left;
            table.resize(member + 1, Register::CARRY);
        }
        &mut table[member]
    }
}
