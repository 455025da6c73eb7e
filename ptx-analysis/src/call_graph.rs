//! Which functions call which.

use petgraph::graph::{DiGraph, NodeIndex};
use ptx_ast::meaning::for_each_use;
use ptx_ast::names::{Scopes, SymbolId, SymbolKind};
use ptx_ast::tables::Accepts;
use ptx_ast::{Effects, Function, FunctionKind, Instruction, Module, Name, Operand, Statement, StatementKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Visit;
use crate::references::References;

/// A node of a [`CallGraph`].
#[derive(Clone, Copy, Debug)]
pub enum Callee<'a> {
    /// A kernel or function. For one that the module does not define, its prototype.
    Function(&'a Function),
    /// Whatever a call through a pointer reaches when no `.calltargets` list says. It leads to every device function
    /// whose address the module takes.
    Pointer,
}

/// Why one node of a [`CallGraph`] leads to another.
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

/// The calls of a module, with one edge for each caller, callee and kind of call.
#[derive(Clone, Debug)]
pub struct CallGraph<'a> {
    graph: DiGraph<Callee<'a>, Call>,
    nodes: FxHashMap<&'a [u8], NodeIndex>,
}

impl<'a> CallGraph<'a> {
    /// Builds the graph. A call to a name that is not declared counts as one through a pointer.
    pub fn new(module: &'a Module) -> Self {
        let mut calls = Calls::default();
        let references =
            References::with_observer(module, |caller, statement, scopes| calls.add(caller, statement, scopes));

        let (mut graph, mut nodes) = (DiGraph::new(), FxHashMap::default());
        let mut by_symbol = FxHashMap::from_iter([(None, graph.add_node(Callee::Pointer))]);
        for &(id, function) in &references.functions {
            let node = graph.add_node(Callee::Function(function));
            nodes.insert(function.name.as_bytes(), node);
            by_symbol.insert(Some(id), node);
            // A prototype refers to nothing unless it is an alias.
            if function.body.is_none() {
                references.uses(id).iter().for_each(|&aliasee| calls.edge(Some(id), Some(aliasee), Call::Alias));
            }
        }
        let variables = references.scopes.symbols().filter(|(_, symbol)| symbol.as_variable().is_some());
        for &used in variables.flat_map(|(id, _)| references.uses(id)) {
            calls.take_address(used, &references.scopes);
        }
        for (from, to, call) in calls.edges {
            if let (Some(&from), Some(&to)) = (by_symbol.get(&from), by_symbol.get(&to)) {
                graph.add_edge(from, to, call);
            }
        }
        Self { graph, nodes }
    }

    /// The graph, for petgraph's algorithms.
    pub fn graph(&self) -> &DiGraph<Callee<'a>, Call> {
        &self.graph
    }

    /// The node of the function with this name.
    pub fn node(&self, name: &str) -> Option<NodeIndex> {
        self.nodes.get(name.as_bytes()).copied()
    }
}

/// The caller, the callee and the kind of call, with `None` for [`Callee::Pointer`].
type Edge = (Option<SymbolId>, Option<SymbolId>, Call);

#[derive(Default)]
struct Calls {
    edges: Vec<Edge>,
    seen: FxHashSet<Edge>,
    /// The functions of each `.calltargets` list that no call has used yet. A list has only one caller.
    lists: FxHashMap<SymbolId, Vec<SymbolId>>,
}

impl Calls {
    fn edge(&mut self, from: Option<SymbolId>, to: Option<SymbolId>, call: Call) {
        if self.seen.insert((from, to, call)) {
            self.edges.push((from, to, call));
        }
    }

    fn take_address(&mut self, id: SymbolId, scopes: &Scopes) {
        if let SymbolKind::Function(FunctionKind::Func) = scopes[id].kind {
            self.edge(None, Some(id), Call::Indirect);
        }
    }

    fn add(&mut self, caller: SymbolId, statement: &Statement, scopes: &Scopes) {
        let symbol = |name: &Name| scopes.resolve(name).map(|binding| binding.symbol);
        match &statement.kind {
            StatementKind::CallTargets(list) => {
                self.lists.extend(symbol(&list.label).zip(Some(list.functions.iter().filter_map(symbol).collect())));
            }
            StatementKind::Declaration(declaration) => Addresses { calls: self, scopes }.visit_declaration(declaration),
            _ => self.add_instruction(caller, statement, scopes),
        }
    }

    fn add_instruction(&mut self, caller: SymbolId, statement: &Statement, scopes: &Scopes) {
        let mut functions = Vec::new();
        let effects = for_each_use(statement, &mut |access| {
            if let Some((binding, symbol)) = scopes.lookup(access.name)
                && matches!(symbol.kind, SymbolKind::Function(_))
            {
                functions.push((access.name, binding.symbol));
            }
        });
        let call = statement.instruction().filter(|_| effects.contains(Effects::CALL)).and_then(callee);
        let target = call.and_then(|(target, _)| target.as_name());
        let mut is_direct = false;
        for (name, id) in functions {
            if target.is_some_and(|target| std::ptr::eq(target, name)) {
                is_direct = true;
                self.edge(Some(caller), Some(id), Call::Direct);
            } else {
                self.take_address(id, scopes);
            }
        }

        let Some((_, description)) = call.filter(|_| !is_direct) else { return };
        let list = description.and_then(Operand::as_name).and_then(|name| scopes.resolve(name));
        match list.and_then(|list| self.lists.get_mut(&list.symbol)).map(std::mem::take) {
            Some(targets) => targets.into_iter().for_each(|id| self.edge(Some(caller), Some(id), Call::Indirect)),
            None => self.edge(Some(caller), None, Call::Indirect),
        }
    }
}

/// The operands of a call that say whom it calls: the function or pointer, and the description of an indirect call.
fn callee(instruction: &Instruction) -> Option<(&Operand, Option<&Operand>)> {
    let (fields, resolved) = (instruction.operand_fields(), instruction.resolved());
    let form = resolved.form_for(&fields)?;
    Some((form.operand_taking(&fields, Accepts::CALLEE)?, form.operand_taking(&fields, Accepts::PROTOTYPE)))
}

/// Notes the functions in initial values.
struct Addresses<'s> {
    calls: &'s mut Calls,
    scopes: &'s Scopes,
}

impl Visit<'_> for Addresses<'_> {
    fn visit_name(&mut self, name: &Name) {
        if let Some(binding) = self.scopes.resolve(name) {
            self.calls.take_address(binding.symbol, self.scopes);
        }
    }
}
