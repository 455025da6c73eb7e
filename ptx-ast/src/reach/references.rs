//! Which functions and variables each function and variable of a module refers to, and which functions it calls.

use std::sync::LazyLock;

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, VisitMap, Visitable, Walker};
use ptx_tables::{Accepts, InstructionInfo};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_shared;
use crate::names::{Observer, Occurrence, Place, Scopes, Symbol, SymbolId, SymbolKind, resolve_item};
use crate::{Function, FunctionKind, ISA, Instruction, ItemKind, Module, Name, Operand, StatementKind};

/// Why one node of a call graph leads to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Call {
    /// It calls it by name.
    Direct,
    /// It may call it through a pointer.
    Indirect,
    /// It is an `.alias` for it.
    Alias,
}

/// A symbol, or with `None` whatever a pointer can lead to.
pub type Party = Option<SymbolId>;

/// The references between the symbols at module scope.
pub struct References<'a> {
    /// The scopes at the end of the module.
    pub scopes: Scopes,
    /// An edge leads to each symbol that a body or initialiser names, to a function's own `.shared` variables, and to
    /// an aliasee. A call through a pointer leads to the functions whose address is taken, and the variables that hold
    /// those addresses. See [`node`].
    pub graph: DiGraph<(), ()>,
    /// Each caller, callee and kind of call, once.
    pub calls: Vec<(Party, Party, Call)>,
    /// Each function, or its first prototype if the module does not define it, in order of definition.
    pub functions: Vec<(SymbolId, &'a Function)>,
}

/// The place in [`References::graph`].
pub fn node(party: impl Into<Party>) -> NodeIndex {
    NodeIndex::new(party.into().map_or(0, |id| id.index() + 1))
}

fn party(node: NodeIndex) -> Party {
    node.index().checked_sub(1).map(SymbolId::from_index)
}

impl<'a> References<'a> {
    /// All that a part of the module needs in order to assemble and run.
    pub fn new(module: &'a Module) -> Self {
        Self::collect(module, Collector::default())
    }

    /// What ptxas follows when it gives a kernel its memory. To it, a call through a pointer reaches every function whose
    /// address is taken, whatever `.calltargets` says, and neither a prototype nor a pointer to a table leads anywhere.
    pub fn of_ptxas(module: &'a Module) -> Self {
        Self::collect(module, Collector { follows_ptxas: true, ..Collector::default() })
    }

    fn collect(module: &'a Module, mut collector: Collector<'a>) -> Self {
        let (mut scopes, mut functions) = (Scopes::new(), Vec::new());
        for item in &module.items {
            (collector.owner, collector.context) = (None, Context::Value);
            resolve_item(item, &mut scopes, &mut collector);
            match &item.kind {
                ItemKind::Function(function) => functions.push(&**function),
                ItemKind::Alias(alias) => collector.alias(&alias.name, &alias.aliasee, &scopes),
                _ => {}
            }
        }

        let symbols = scopes.symbols().count();
        let mut graph = DiGraph::with_capacity(symbols + 1, collector.uses.len());
        (0..=symbols).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(collector.uses);

        functions.append(&mut collector.prototypes);
        functions.sort_by_key(|function| function.body.is_none());
        let mut is_listed = vec![false; symbols];
        let with_ids = functions.into_iter().filter_map(|it| Some((scopes.resolve(&it.name)?.symbol, it)));
        let functions = with_ids.filter(|(id, _)| !std::mem::replace(&mut is_listed[id.index()], true)).collect();
        Self { scopes, graph, calls: collector.calls, functions }
    }

    /// A kernel and all that it leads to, short of other kernels.
    pub fn reached_by(&self, kernel: SymbolId) -> Vec<SymbolId> {
        let is_kernel = |id: SymbolId| matches!(self.scopes[id].kind, SymbolKind::Function(FunctionKind::Entry));
        let graph = EdgeFiltered::from_fn(&self.graph, |edge| !party(edge.target()).is_some_and(is_kernel));
        Dfs::new(&graph, node(kernel)).iter(&graph).filter_map(party).collect()
    }

    /// The first function or variable that refers to a name at module scope.
    pub fn first_user(&self, name: &Name) -> Option<&Symbol> {
        let users = self.graph.neighbors_directed(node(self.scopes.resolve(name)?.symbol), Incoming);
        users.filter_map(party).min().map(|id| &self.scopes[id])
    }

    /// The symbols with these names, and all that they lead to: the name of each, and whether it is a range.
    pub fn reached_from(&self, roots: &[Name]) -> FxHashSet<(Name, bool)> {
        let roots = roots.iter().filter_map(|name| Some(node(self.scopes.resolve(name)?.symbol)));
        let mut search = Dfs::from_parts(roots.collect(), self.graph.visit_map());
        while search.next(&self.graph).is_some() {}
        let is_reached = |id: SymbolId| search.discovered.is_visited(&node(id)) && self.scopes.depth_of(id) == 0;
        self.scopes
            .symbols()
            .filter(|(id, _)| is_reached(*id))
            .map(|(_, it)| (it.name.clone(), it.range.is_some()))
            .collect()
    }
}

#[derive(Default)]
struct Collector<'a> {
    /// See [`References::of_ptxas`].
    follows_ptxas: bool,
    uses: Vec<(NodeIndex, NodeIndex)>,
    /// The node that last named each node, which keeps most repeats out of `uses`.
    last_user: Vec<Option<NodeIndex>>,
    calls: Vec<(Party, Party, Call)>,
    known_calls: FxHashSet<(Party, Party, Call)>,
    /// The function or variable that the walk is in, and whether it is a function.
    owner: Option<(SymbolId, bool)>,
    context: Context<'a>,
    /// The variables that hold the address of a function.
    tables: FxHashSet<SymbolId>,
    /// The prototypes in function bodies.
    prototypes: Vec<&'a Function>,
    /// The functions of each `.calltargets` list that no call has used yet. A list has only one caller.
    lists: FxHashMap<SymbolId, Vec<SymbolId>>,
}

/// What it means that the current statement names a function.
#[derive(Clone, Copy, Default)]
enum Context<'a> {
    /// It takes its address.
    #[default]
    Value,
    /// The same, except for this name, which it calls.
    Call(&'a Name),
    /// Nothing more.
    Mention,
}

impl<'a> Collector<'a> {
    fn add(&mut self, user: NodeIndex, used: NodeIndex) {
        if self.last_user.len() <= used.index() {
            self.last_user.resize(used.index() + 1, None);
        }
        if self.last_user[used.index()].replace(user) != Some(user) {
            self.uses.push((user, used));
        }
    }

    fn call(&mut self, caller: Party, callee: Party, call: Call) {
        if self.known_calls.insert((caller, callee, call)) {
            self.calls.push((caller, callee, call));
            self.add(node(caller), node(callee));
        }
    }

    fn alias(&mut self, name: &Name, aliasee: &Name, scopes: &Scopes) {
        if let (Some(name), Some(aliasee)) = (scopes.resolve(name), scopes.resolve(aliasee)) {
            self.call(Some(name.symbol), Some(aliasee.symbol), Call::Alias);
        }
    }

    /// A call to a name that is not declared counts as one through a pointer.
    fn instruction(&mut self, (target, description): Callee<'a>, scopes: &Scopes) -> Option<Context<'a>> {
        let (caller, symbol) = (self.owner.map(|owner| owner.0), |name| Some(scopes.resolve(name)?.symbol));
        let direct = target.as_name().and_then(|name| Some((name, symbol(name)?)));
        if let Some((name, id)) = direct.filter(|&(_, id)| matches!(scopes[id].kind, SymbolKind::Function(_))) {
            self.call(caller, Some(id), Call::Direct);
            return Some(Context::Call(name));
        }
        let list = description.and_then(Operand::as_name).and_then(symbol);
        match list.and_then(|list| self.lists.get_mut(&list)).map(std::mem::take) {
            Some(targets) => targets.into_iter().for_each(|id| self.call(caller, Some(id), Call::Indirect)),
            None => self.call(caller, None, Call::Indirect),
        }
        None
    }

    fn takes_address(&self, name: &Name) -> bool {
        match self.context {
            Context::Value => true,
            Context::Call(callee) => !std::ptr::eq(callee, name),
            Context::Mention => false,
        }
    }
}

/// The operands of a call that say whom it calls: the function or pointer, and the description of an indirect call.
type Callee<'a> = (&'a Operand, Option<&'a Operand>);

#[inline]
fn callee(instruction: &Instruction) -> Option<Callee<'_>> {
    static CAN_CALL: LazyLock<Vec<bool>> = LazyLock::new(|| {
        let operands = |info: &InstructionInfo| info.forms.iter().flat_map(|form| form.operands);
        ISA.instructions.iter().map(|info| operands(info).any(|it| it.accepts.contains(Accepts::CALLEE))).collect()
    });
    if CAN_CALL[instruction.opcode() as usize] { callee_of_call(instruction) } else { None }
}

#[inline(never)]
fn callee_of_call(instruction: &Instruction) -> Option<Callee<'_>> {
    let (fields, resolved) = (instruction.operand_fields(), instruction.resolved());
    let form = resolved.form_for(&fields)?;
    Some((form.operand_taking(&fields, Accepts::CALLEE)?, form.operand_taking(&fields, Accepts::PROTOTYPE)))
}

impl<'a> Observer<'a> for Collector<'a> {
    #[inline]
    fn statement(&mut self, &Place { statement, scopes, .. }: &Place<'a, '_>) {
        self.context = Context::Mention;
        match &statement.kind {
            StatementKind::Instruction { instruction, .. } => {
                self.context = callee(instruction).and_then(|it| self.instruction(it, scopes)).unwrap_or_default();
            }
            StatementKind::Function(prototype) => self.prototypes.push(prototype),
            StatementKind::Alias(alias) => self.alias(&alias.name, &alias.aliasee, scopes),
            StatementKind::CallTargets(_) if self.follows_ptxas => {}
            StatementKind::CallTargets(list) => {
                let symbol = |name: &Name| scopes.resolve(name).map(|binding| binding.symbol);
                self.lists.extend(symbol(&list.label).zip(Some(list.functions.iter().filter_map(symbol).collect())));
            }
            _ => self.context = Context::Value,
        }
    }

    #[inline]
    fn name(&mut self, name: &'a Name, meaning: Occurrence, scopes: &Scopes) {
        // Nearly every name is a register.
        if !matches!(meaning, Occurrence::Uses(used) if scopes.depth_of(used.symbol) > 0) {
            self.other_name(name, meaning, scopes);
        }
    }
}

impl<'a> Collector<'a> {
    #[inline(never)]
    fn other_name(&mut self, name: &'a Name, meaning: Occurrence, scopes: &Scopes) {
        match (meaning, self.owner) {
            (Occurrence::Declares(id), None | Some((_, false))) => {
                self.owner = Some((id, matches!(scopes[id].kind, SymbolKind::Function(_))));
            }
            (Occurrence::Declares(id), Some((function, true))) => {
                let is_shared = scopes[id].as_variable().is_some_and(|variable| is_shared(variable.space));
                if is_shared || scopes.depth_of(id) == 0 && !self.follows_ptxas {
                    self.add(node(function), node(id));
                }
            }
            (Occurrence::Uses(used), Some((owner, is_function))) => {
                let is_callable = matches!(scopes[used.symbol].kind, SymbolKind::Function(FunctionKind::Func));
                let is_overlooked = if is_function {
                    matches!(self.context, Context::Mention)
                } else {
                    self.tables.contains(&used.symbol)
                };
                if !(self.follows_ptxas && is_overlooked) {
                    self.add(node(owner), node(used.symbol));
                }
                if is_callable && self.takes_address(name) {
                    self.call(None, Some(used.symbol), Call::Indirect);
                    if !is_function {
                        self.add(node(None), node(owner));
                        self.tables.insert(owner);
                    }
                }
            }
            _ => {}
        }
    }
}
