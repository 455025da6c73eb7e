//! One function, with its graph, the versions of its registers and what each name in it stands for.

use ptx_ast::names::{Binding, Scopes, Symbol, SymbolKind, VariableInfo, VariableRole};
use ptx_ast::tables::{Coordinate, SpecialRegister, TypeKind};
use ptx_ast::{
    Effects, Function, FunctionKind, Item, ItemKind, Linkage, Name, Operand, OperandFields, Origin, Pointer,
    StateSpace, Statement,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Leaf, Plan, Plans, Term};
use crate::data_flow::Event;
use crate::versions::{Source, Version, Versions};
use crate::{Cfg, CfgError, DataFlow, LaunchBounds};

/// What the module has declared before a function.
pub(super) struct Surroundings<'a> {
    scopes: Scopes,
    /// The variables whose real size and alignment another module may decide.
    foreign: FxHashSet<&'a Name>,
}

impl<'a> Surroundings<'a> {
    pub fn new() -> Self {
        Self { scopes: Scopes::new(), foreign: FxHashSet::default() }
    }

    pub fn declare(&mut self, item: &'a Item) {
        self.scopes.declare_item(item);
        if let ItemKind::Declaration(declaration) = &item.kind
            && declaration.linkage.is_some_and(|linkage| linkage != Linkage::Visible)
        {
            self.foreign.extend(declaration.variables.iter().map(|variable| &variable.name));
        }
    }
}

/// A variable in memory.
pub(super) struct Variable<'a> {
    pub name: &'a Name,
    pub info: VariableInfo,
    pub origin: Origin,
    /// Whether the declaration has the last word on its size and alignment.
    pub is_complete: bool,
    pub is_kernel_parameter: bool,
    /// What a kernel's parameter says of the memory that it points to.
    pub pointer: Option<Pointer>,
}

/// What a name in an instruction stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Register(Version),
    /// With its position in [`Code::variables`].
    Variable(u32),
    Special(&'static SpecialRegister),
    Other,
}

/// An instruction's guard.
#[derive(Clone, Copy)]
pub(super) struct Guard<'a> {
    pub name: &'a Name,
    pub predicate: Named,
    pub is_negated: bool,
}

pub(super) struct Code<'a> {
    pub is_kernel: bool,
    pub bounds: LaunchBounds,
    pub cfg: Cfg<'a>,
    pub flow: DataFlow<'a>,
    pub versions: Versions,
    pub variables: Vec<Variable<'a>>,
    plans: &'a [Plan],
    /// For each instruction.
    plan_numbers: Vec<u32>,
    /// The name in each read and in each write. These and `others` go by the place of a name, not by its text.
    read_names: Vec<Option<&'a Name>>,
    write_names: Vec<Option<&'a Name>>,
    others: FxHashMap<*const Name, Named>,
}

impl<'a> Code<'a> {
    pub fn new(function: &'a Function, around: &Surroundings<'_>, plans: &'a mut Plans) -> Result<Self, CfgError> {
        let is_kernel = function.kind == FunctionKind::Entry;
        let parameters = function.signature.parameters.iter();
        let pointers: FxHashMap<_, _> = parameters.filter_map(|it| Some((&it.kind.name, it.kind.pointer?))).collect();
        let length = function.body.as_ref().map_or(0, Vec::len);
        let (mut read_names, mut write_names) = (Vec::with_capacity(2 * length), Vec::with_capacity(length));
        let mut others = FxHashMap::default();
        let (mut variables, mut numbers) = (Vec::new(), FxHashMap::<(bool, Binding), u32>::default());
        let mut name_other = |name: &'a Name, is_local, (binding, symbol): (Binding, &Symbol)| match symbol.kind {
            SymbolKind::Special(special) => Some(Named::Special(special)),
            SymbolKind::Variable(info) if info.space != StateSpace::Reg && info.ty.kind() != TypeKind::Opaque => {
                let is_kernel_parameter = is_kernel && info.role == VariableRole::Parameter;
                Some(Named::Variable(*numbers.entry((is_local, binding)).or_insert_with(|| {
                    variables.push(Variable {
                        name,
                        info,
                        origin: symbol.origin,
                        is_complete: info.size != 0 && (is_local || !around.foreign.contains(&symbol.name)),
                        is_kernel_parameter,
                        pointer: pointers.get(name).copied().filter(|_| is_kernel_parameter),
                    });
                    variables.len() as u32 - 1
                })))
            }
            _ => None,
        };
        let flow = DataFlow::with_observer(function, |event| match event {
            Event::Register { name, is_write: false, .. } => read_names.push(name),
            Event::Register { name, .. } => write_names.push(name),
            Event::Other { name, found } => {
                let declared = found.or_else(|| around.scopes.lookup(name));
                let named = declared.and_then(|declared| name_other(name, found.is_some(), declared));
                others.extend(named.map(|named| (std::ptr::from_ref(name), named)));
            }
        });
        let cfg = Cfg::with_effects(function, |index, _| flow.step(index).effects)?;
        let versions = Versions::new(&cfg, &flow)?;
        let plan_numbers = flow.steps().map(|step| plans.number_of(step.statement.instruction())).collect();
        let (bounds, plans) = (LaunchBounds::new(function), &plans.all);
        Ok(Self {
            is_kernel,
            bounds,
            cfg,
            flow,
            versions,
            variables,
            plans,
            plan_numbers,
            read_names,
            write_names,
            others,
        })
    }

    #[inline]
    pub fn plan(&self, index: usize) -> &'a Plan {
        &self.plans[self.plan_numbers[index] as usize]
    }

    pub fn statement(&self, index: usize) -> &'a Statement {
        self.flow.statement(index)
    }

    pub fn origin(&self, index: usize) -> Origin {
        self.statement(index).origin()
    }

    /// The instruction's name, for a message.
    pub fn opcode(&self, index: usize) -> &'static str {
        self.statement(index).instruction().map_or("the instruction", |it| it.opcode().as_str())
    }

    /// The instructions of the block with this rank.
    pub fn block(&self, rank: usize) -> std::ops::Range<usize> {
        self.cfg.graph()[self.versions.tree.blocks[rank]].instructions.clone()
    }

    /// The rank of the block that has a reachable instruction.
    pub fn rank_of(&self, index: usize) -> usize {
        self.cfg.block_of(index).and_then(|block| self.versions.tree.rank(block)).unwrap_or(0)
    }

    pub fn successors(&self, rank: usize) -> impl Iterator<Item = usize> {
        let tree = &self.versions.tree;
        self.cfg.graph().neighbors(tree.blocks[rank]).filter_map(|block| tree.rank(block))
    }

    pub fn has_cycles(&self) -> bool {
        self.versions.tree.predecessors.iter().enumerate().any(|(rank, before)| before.first() >= Some(&rank))
    }

    /// Whether it is a kernel that ends, and neither touches memory nor meets other threads: nothing can go wrong.
    pub fn does_nothing(&self) -> bool {
        self.is_kernel && self.flow.steps().all(|step| Effects::LEAVING.contains(step.effects)) && !self.has_cycles()
    }

    /// The guarded instruction that picks between the next block in the text and others, if the block ends with one.
    pub fn fork(&self, rank: usize) -> Option<usize> {
        let last = self.block(rank).next_back()?;
        let has_a_choice = self.successors(rank).any(|next| !self.is_next(rank, next));
        let transfers = self.flow.step(last).effects.intersects(Effects::LEAVING);
        (self.statement(last).guard().is_some() && has_a_choice && transfers).then_some(last)
    }

    /// Whether one block follows another in the text, so that a branch that is not taken leads there.
    pub fn is_next(&self, rank: usize, other: usize) -> bool {
        self.versions.tree.blocks[rank].index() + 1 == self.versions.tree.blocks[other].index()
    }

    /// What a name that stands in this instruction, and is read, stands for.
    #[inline]
    pub fn named(&self, index: usize, name: &Name) -> Named {
        match self.versions.reads(index).find(|&read| is_same(self.read_names[read], name)) {
            Some(read) => self.versions.seen_by(read).map_or(Named::Other, Named::Register),
            None => self.others.get(&std::ptr::from_ref(name)).copied().unwrap_or(Named::Other),
        }
    }

    /// Whether it reads the thread's position along the second or third axis of its block.
    pub fn reads_other_axes(&self) -> bool {
        let is_other_axis = |index, operand: &Operand| match operand {
            Operand::Select(select) if select.component() != Some(0) => {
                matches!(self.named(index, &select.name), Named::Special(it) if it.coordinate == Some(Coordinate::Thread))
            }
            _ => false,
        };
        let mut without_sources = (0..self.plan_numbers.len()).filter(|&index| self.versions.reads(index).is_empty());
        without_sources.any(|index| {
            self.statement(index).instruction().is_some_and(|it| it.operands().any(|it| is_other_axis(index, it)))
        })
    }

    /// The result that is the write at this position, with its formula.
    #[inline]
    pub fn formula_of<'p>(&self, write: usize, plan: &'p Plan, fields: &OperandFields<'_>) -> Option<&'p (Leaf, Term)> {
        let is_written = |name| is_same(self.write_names[write], name);
        plan.results.iter().find(|(result, _)| result.of(fields).and_then(Operand::as_name).is_some_and(is_written))
    }

    /// The bits of the register that an instruction writes at this position.
    pub fn register_width(&self, index: usize, write: usize) -> u32 {
        let register = self.flow.step(index).writes[write - self.versions.writes(index).start];
        self.flow.info(register).map_or(0, |info| info.ty.bits())
    }

    #[inline]
    pub fn guard(&self, index: usize) -> Option<Guard<'a>> {
        let guard = self.statement(index).guard()?;
        Some(Guard {
            name: &guard.predicate,
            predicate: self.named(index, &guard.predicate),
            is_negated: guard.negated,
        })
    }

    /// The versions that an instruction reads, after that of its guard.
    #[inline]
    pub fn sources(&self, index: usize) -> impl Iterator<Item = Version> {
        let guard = self.statement(index).guard();
        let is_guard = move |read: usize| guard.is_some_and(|it| is_same(self.read_names[read], &it.predicate));
        self.versions
            .reads(index)
            .skip_while(move |&read| is_guard(read))
            .filter_map(|read| self.versions.seen_by(read))
    }

    /// The instruction that writes a version, unless it is a merge or an entry value.
    pub fn writer(&self, named: Named) -> Option<usize> {
        let Named::Register(version) = named else { return None };
        let Source::Write(write) = self.versions.source(version) else { return None };
        Some(self.versions.writer(write))
    }
}

#[inline]
fn is_same(known: Option<&Name>, name: &Name) -> bool {
    known.is_some_and(|known| std::ptr::eq(known, name))
}
