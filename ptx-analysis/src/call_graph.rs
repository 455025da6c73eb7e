//! Which functions call which.

use petgraph::graph::{DiGraph, NodeIndex};
use ptx_ast::reach::{Call, References};
use ptx_ast::{Function, Module};
use rustc_hash::FxHashMap;

/// A node of a [`CallGraph`].
#[derive(Clone, Copy, Debug)]
pub enum Callee<'a> {
    /// A kernel or function. For one that the module does not define, its prototype.
    Function(&'a Function),
    /// Whatever a call through a pointer reaches when no `.calltargets` list says. It leads to every device function
    /// whose address the module takes.
    Pointer,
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
        let references = References::new(module);
        let (mut graph, mut nodes) = (DiGraph::new(), FxHashMap::default());
        let mut by_symbol = FxHashMap::from_iter([(None, graph.add_node(Callee::Pointer))]);
        for &(id, function) in &references.functions {
            let node = graph.add_node(Callee::Function(function));
            nodes.insert(function.name.as_bytes(), node);
            by_symbol.insert(Some(id), node);
        }
        for (from, to, call) in references.calls {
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
