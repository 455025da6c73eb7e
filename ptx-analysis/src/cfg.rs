//! The control-flow graph of a function.

use std::ops::Range;

use petgraph::graph::{DiGraph, NodeIndex};
use ptx_ast::meaning::for_each_use;
use ptx_ast::names::{Place, Scopes, SymbolId, SymbolKind, walk_function};
use ptx_ast::{BranchTarget, Diagnostic, Effects, Function, Name, Origin, Statement, StatementKind, codes};
use rustc_hash::FxHashMap;

/// A run of instructions that is entered only at its start and left only at its end. A call does not end one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BasicBlock<'a> {
    /// The labels at its start.
    pub labels: Vec<&'a Name>,
    /// The [indexes](crate::instructions()) of its instructions.
    pub instructions: Range<usize>,
}

/// How control passes from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// To the next block in the text.
    FallThrough,
    /// By a branch to a label.
    Branch,
    /// By an indexed branch, for this index.
    Case(u32),
    /// To [`Cfg::exit`], by a return or off the end of the body.
    Return,
    /// To [`Cfg::exit`], by ending the thread.
    Exit,
}

/// Why a function has no control-flow graph.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CfgError {
    /// A branch names something that is no label in its scope.
    #[error("a branch in `{function}` goes to `{name}`, which is not a label in its scope")]
    UnknownLabel {
        /// The function.
        function: Name,
        /// The name.
        name: Name,
        /// The statement that has it.
        origin: Origin,
    },
    /// Ranges and shared lists let a short text stand for a huge number of `brx.idx` cases. For
    /// [`DefUse`](crate::DefUse), each place where values of a register meet counts with its edges.
    #[error(
        "`{function}` has more than {limit} branch targets, edges or meetings of values, the limit for a function of its size"
    )]
    TooLarge {
        /// The function.
        function: Name,
        /// The limit.
        limit: usize,
        /// The statement that passed it.
        origin: Origin,
    },
}

impl From<CfgError> for Diagnostic {
    fn from(error: CfgError) -> Self {
        match &error {
            CfgError::UnknownLabel { name, origin, .. } => {
                Self::error(codes::UNDECLARED, *origin, error.to_string()).with_focus(name.as_str())
            }
            CfgError::TooLarge { origin, .. } => Self::error(codes::LIMIT, *origin, error.to_string()),
        }
    }
}

/// How large a graph may be for a text of this many parts: 64 for each, and at least 65,536.
pub(crate) fn size_limit(parts: usize) -> usize {
    (64 * parts).max(1 << 16)
}

/// The number of statements and written branch targets.
fn count_parts(body: &[Statement]) -> usize {
    let size = |statement: &Statement| match &statement.kind {
        StatementKind::BranchTargets(list) => list.targets.len(),
        _ => 1,
    };
    ptx_ast::statements(body).map(size).sum()
}

/// The control-flow graph of a function. Blocks are numbered in source order, and the last is an empty exit block.
///
/// An instruction that the spec lacks may continue with the next one, or at any label that it names.
#[derive(Clone, Debug)]
pub struct Cfg<'a> {
    pub(crate) function: &'a Function,
    graph: DiGraph<BasicBlock<'a>, Edge>,
    instructions: Vec<&'a Statement>,
}

impl<'a> Cfg<'a> {
    /// Builds the graph. That of a prototype has one empty block besides the exit.
    ///
    /// # Errors
    /// If a branch has no label to go to, or the graph would be far larger than the function.
    pub fn new(function: &'a Function) -> Result<Self, CfgError> {
        // Operands have no say in where control goes.
        Self::with_effects(function, |_, statement| {
            statement.instruction().map_or(Effects::UNKNOWN, |instruction| instruction.resolved().effects)
        })
    }

    /// For a caller that already has the effects of each instruction, by its index.
    pub(crate) fn with_effects(
        function: &'a Function,
        effects_of: impl Fn(usize, &Statement) -> Effects,
    ) -> Result<Self, CfgError> {
        let body = function.body.as_deref().unwrap_or_default();
        let mut builder = Builder {
            cfg: Self { function, graph: DiGraph::new(), instructions: Vec::with_capacity(body.len()) },
            open: None,
            falls_from: None,
            jumps: Vec::new(),
            labels: FxHashMap::default(),
            lists: FxHashMap::default(),
            listed: 0,
        };
        builder.current();
        let (limit, mut result) = (size_limit(count_parts(body)), Ok(()));
        walk_function(function, &mut Scopes::new(), |&Place { statement, declared, scopes, index, .. }| {
            if result.is_err() {
                return;
            }
            let place = || (function.name.clone(), statement.origin());
            let added = match index {
                Some(index) => builder.add_instruction(statement, effects_of(index, statement), scopes),
                None => builder.add(statement, declared, scopes, limit + 1),
            };
            if let Err(name) = added {
                let (function, origin) = place();
                result = Err(CfgError::UnknownLabel { function, name, origin });
            } else if builder.listed + builder.jumps.len() > limit {
                let (function, origin) = place();
                result = Err(CfgError::TooLarge { function, limit, origin });
            }
        });
        result.map(|()| builder.finish())
    }

    /// The graph, for petgraph's algorithms.
    pub fn graph(&self) -> &DiGraph<BasicBlock<'a>, Edge> {
        &self.graph
    }

    /// The first block.
    pub fn entry(&self) -> NodeIndex {
        NodeIndex::new(0)
    }

    /// The empty block that every return and exit leads to.
    pub fn exit(&self) -> NodeIndex {
        NodeIndex::new(self.graph.node_count() - 1)
    }

    /// The instructions of a block.
    pub fn instructions(&self, block: NodeIndex) -> &[&'a Statement] {
        &self.instructions[self.graph[block].instructions.clone()]
    }

    /// The block that holds the instruction with this [index](crate::instructions()).
    pub fn block_of(&self, index: usize) -> Option<NodeIndex> {
        let blocks = self.graph.raw_nodes();
        let position = blocks.partition_point(|block| block.weight.instructions.end <= index);
        (position < blocks.len()).then(|| NodeIndex::new(position))
    }
}

struct Builder<'a> {
    cfg: Cfg<'a>,
    /// The block that the next instruction joins.
    open: Option<NodeIndex>,
    /// The closed block that continues with whichever comes next.
    falls_from: Option<NodeIndex>,
    /// The edges to labels and, without one, to the exit.
    jumps: Vec<(NodeIndex, Option<SymbolId>, Edge)>,
    labels: FxHashMap<SymbolId, NodeIndex>,
    /// The labels of each `.branchtargets` list.
    lists: FxHashMap<SymbolId, Vec<SymbolId>>,
    /// The number of labels in all lists.
    listed: usize,
}

impl<'a> Builder<'a> {
    fn current(&mut self) -> NodeIndex {
        *self.open.get_or_insert_with(|| {
            let start = self.cfg.instructions.len();
            let block = self.cfg.graph.add_node(BasicBlock { labels: Vec::new(), instructions: start..start });
            if let Some(previous) = self.falls_from.take() {
                self.cfg.graph.add_edge(previous, block, Edge::FallThrough);
            }
            block
        })
    }

    /// Fails with the name that should be a label. A list is cut to `room` labels.
    fn add(
        &mut self,
        statement: &'a Statement,
        declared: &[SymbolId],
        scopes: &Scopes,
        room: usize,
    ) -> Result<(), Name> {
        match &statement.kind {
            StatementKind::Label(name) => {
                if self.open.is_some_and(|block| !self.cfg.graph[block].instructions.is_empty()) {
                    self.falls_from = self.open.take();
                }
                let block = self.current();
                self.cfg.graph[block].labels.push(name);
                self.labels.entry(declared[0]).or_insert(block);
            }
            StatementKind::BranchTargets(list) => {
                let label = |name: Name| match scopes.lookup(&name) {
                    Some((binding, symbol)) if matches!(symbol.kind, SymbolKind::Label) => Ok(binding.symbol),
                    _ => Err(name),
                };
                let labels: Vec<_> = list
                    .targets
                    .iter()
                    .flat_map(BranchTarget::names)
                    .map(label)
                    .take(room)
                    .collect::<Result<_, _>>()?;
                self.listed += labels.len();
                self.lists.insert(declared[0], labels);
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn add_instruction(&mut self, statement: &'a Statement, effects: Effects, scopes: &Scopes) -> Result<(), Name> {
        let block = self.current();
        self.cfg.instructions.push(statement);
        self.cfg.graph[block].instructions.end += 1;

        let earlier_jumps = self.jumps.len();
        let is_unknown = effects.contains(Effects::UNKNOWN);
        if is_unknown || effects.contains(Effects::BRANCH) {
            let last_name = self.add_branches(block, statement, scopes);
            if !is_unknown && self.jumps.len() == earlier_jumps {
                return Err(last_name.cloned().unwrap_or_else(|| Name::new("_")));
            }
        }
        for (effect, edge) in [(Effects::RETURN, Edge::Return), (Effects::EXIT, Edge::Exit)] {
            if effects.contains(effect) {
                self.jumps.push((block, None, edge));
            }
        }
        if self.jumps.len() > earlier_jumps {
            self.open = None;
            self.falls_from = (is_unknown || statement.guard().is_some()).then_some(block);
        }
        Ok(())
    }

    /// Adds an edge for each label that an instruction names, and gives the last name in it.
    fn add_branches(&mut self, block: NodeIndex, statement: &'a Statement, scopes: &Scopes) -> Option<&'a Name> {
        let mut last_name = None;
        for_each_use(statement, &mut |access| {
            last_name = Some(access.name);
            match scopes.lookup(access.name).map(|(binding, symbol)| (binding.symbol, symbol.kind)) {
                Some((label, SymbolKind::Label)) => self.jumps.push((block, Some(label), Edge::Branch)),
                Some((list, SymbolKind::BranchTargets)) => {
                    let cases = self.lists.get(&list).into_iter().flatten().zip(0..);
                    self.jumps.extend(cases.map(|(&label, index)| (block, Some(label), Edge::Case(index))));
                }
                _ => {}
            }
        });
        last_name
    }

    fn finish(mut self) -> Cfg<'a> {
        self.jumps.extend(self.open.or(self.falls_from).map(|last| (last, None, Edge::Return)));
        let end = self.cfg.instructions.len();
        let exit = self.cfg.graph.add_node(BasicBlock { labels: Vec::new(), instructions: end..end });
        for (from, label, edge) in self.jumps {
            // Only a label that repeats another name of its scope has no block.
            let to = label.and_then(|label| self.labels.get(&label)).copied().unwrap_or(exit);
            self.cfg.graph.add_edge(from, to, edge);
        }
        self.cfg
    }
}
