//! A module with its pending edits, which it and all its handles share.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

use ptx::analysis::{UnknownFunction, end_of_header, find_function, print_preserving};
use ptx::ast::{Function, Item, ItemKind, MAX_NESTING, Node, Origin, Spacing, Span, Statement, StatementKind};
use ptx::parser::Options;
use ptx::{Diagnostic, Module, codes};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use rustc_hash::FxHashMap;

use crate::body::{Body, Listed, Place, identify};
use crate::failure::{Class, Failure, Fallible};
use crate::source::{Source, parse_piece};
use crate::text::{Str, unescape, work_on};

pub struct Document {
    pub source: Source,
    pub options: Options,
    /// No Python code runs under this lock, since that could ask for it again.
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    tree: Module,
    is_edited: bool,
    /// The index among the items of each function that has a body, once one has been asked for.
    functions: Option<FxHashMap<Span, usize>>,
    /// The first such function of each name, once one has been asked for.
    names: Option<FxHashMap<String, Span>>,
    bodies: FxHashMap<Span, Body>,
    /// Items that wait to be put after the header.
    declared: Vec<Item>,
}

impl Document {
    pub fn parse(name: &str, bytes: &[u8], options: Options) -> Fallible<Arc<Self>> {
        Ok(Self::new(Source::parse(name, bytes, options)?, options))
    }

    pub fn new((source, tree): (Source, Module), options: Options) -> Arc<Self> {
        Arc::new(Self { source, options, state: Mutex::new(State { tree, ..State::default() }) })
    }

    /// For work that is over at once. It waits for other threads without the GIL.
    pub fn briefly<T>(&self, py: Python<'_>, work: impl FnOnce(&mut State) -> T) -> T {
        work(&mut self.state.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
    }

    /// For work on the whole module, during which other threads run.
    pub fn at_length<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut State) -> T + Send) -> T {
        py.detach(|| work(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// The module's text as it is now.
    pub fn print(&self, state: &mut State) -> Vec<u8> {
        let text = self.source.text();
        unescape(if state.is_edited { print_preserving(state.tree(), text) } else { text.into() })
    }

    /// The exception for a handle to what is gone.
    pub fn removed(&self, what: &str, span: Span) -> Failure {
        let fault = Diagnostic::error("gone", Origin::Text(span), format!("this {what} has been removed or replaced"));
        match self.source.position(span) {
            Some(_) => self.source.failure(Class::Removed, &[fault]),
            None => Failure::new(Class::Removed, fault.code, fault.message),
        }
    }

    /// Parses statements, and puts them at a place in a function.
    pub fn insert(&self, py: Python<'_>, function: Span, place: Place, text: &[u8]) -> Fallible<()> {
        let parse = || parse_piece(text, |text| self.options.parse_statements(text));
        let statements = on_new_line(work_on(py, text.len(), parse)?);
        self.briefly(py, |state| {
            let gone = || match place {
                Place::Start => self.removed("function", function),
                Place::Before(span) | Place::After(span) | Place::Instead(span) => self.removed("statement", span),
            };
            let (_, body) = state.open(function).ok_or_else(gone)?;
            if body.depth(place).ok_or_else(gone)? + nesting(&statements) > MAX_NESTING {
                let message = format!("the inserted blocks would nest more than {MAX_NESTING} levels deep");
                return Err(Failure::new(Class::Parse, codes::LIMIT, message));
            }
            body.insert(place, statements);
            state.is_edited = true;
            Ok(())
        })
    }

    /// Parses items, and puts them after the header and after those that were put there earlier.
    pub fn declare(&self, py: Python<'_>, text: &[u8]) -> Fallible<()> {
        let parsed = work_on(py, text.len(), || parse_piece(text, |text| self.options.parse(text)))?;
        self.briefly(py, |state| {
            state.declare(parsed.items);
            state.is_edited = true;
        });
        Ok(())
    }
}

fn on_new_line<Kind>(mut nodes: Vec<Node<Kind>>) -> Vec<Node<Kind>> {
    nodes.iter_mut().take(1).for_each(|first| first.set_spacing(Spacing::NewLine));
    // The parser leaves room to grow, which would add up over many small edits.
    nodes.shrink_to_fit();
    nodes
}

fn nesting(block: &[Statement]) -> usize {
    let depth = |it: &Statement| if let StatementKind::Block(inner) = &it.kind { 1 + nesting(inner) } else { 0 };
    block.iter().map(depth).max().unwrap_or(0)
}

fn definition(item: &mut Item) -> Option<&mut Function> {
    if let ItemKind::Function(it) = &mut item.kind { it.body.is_some().then_some(it) } else { None }
}

/// The span and the index of each function that has a body.
fn definitions(tree: &mut Module) -> impl Iterator<Item = (Span, usize)> {
    tree.items
        .iter_mut()
        .zip(0..)
        .filter_map(|(item, index)| definition(item).is_some().then(|| (identify(item), index)))
}

impl State {
    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// The tree with every edit made.
    pub fn tree(&mut self) -> &Module {
        let edited: Vec<_> = self.bodies.iter().filter(|(_, body)| body.has_edits()).map(|(&span, _)| span).collect();
        edited.into_iter().for_each(|function| self.apply(function));
        self.outline()
    }

    /// The tree, of which only the header is sure to be up to date.
    pub fn header(&self) -> &Module {
        &self.tree
    }

    fn declare(&mut self, items: Vec<Item>) {
        use ItemKind::{AddressSize, Target, Version};
        let changes_header = items.iter().any(|item| matches!(item.kind, Version(_) | Target(_) | AddressSize(_)));
        let mut items = on_new_line(items);
        if items.iter_mut().any(|item| definition(item).is_some()) {
            self.names = None;
        }
        self.declared.extend(items);
        if changes_header {
            self.outline();
        }
    }

    /// The tree, in which edits inside functions may still be pending.
    fn outline(&mut self) -> &Module {
        if !self.declared.is_empty() {
            let (header, own) = (end_of_header(&self.tree), self.tree.source);
            let is_new = |item: &&Item| item.origin().span().map(|span| span.source) != own;
            let place = header + self.tree.items[header..].iter().take_while(is_new).count();
            self.tree.items.splice(place..place, self.declared.drain(..));
            self.functions = None;
        }
        &self.tree
    }

    /// The tree, for any change that leaves each function and statement its origin.
    pub fn tree_mut(&mut self) -> &mut Module {
        self.tree();
        (self.is_edited, self.functions, self.names, self.bodies) = (true, None, None, FxHashMap::default());
        &mut self.tree
    }

    /// The functions that have a body, in order.
    pub fn functions(&mut self) -> Vec<Span> {
        self.outline();
        definitions(&mut self.tree).map(|(span, _)| span).collect()
    }

    /// The function with this name that has a body.
    pub fn function_named(&mut self, name: &str) -> Result<Span, UnknownFunction> {
        if self.names.is_none() {
            let named = self.functions().into_iter().rev();
            self.names = Some(named.filter_map(|it| Some((self.function(it)?.name.to_string(), it))).collect());
        }
        let found = self.names.as_ref().and_then(|names| names.get(name)).copied();
        found.ok_or_else(|| find_function(self.outline(), name).expect_err("each definition is among the names"))
    }

    fn index(&mut self, function: Span) -> Option<usize> {
        self.functions.get_or_insert_with(|| definitions(&mut self.tree).collect()).get(&function).copied()
    }

    /// A function, without its pending edits.
    pub fn function(&mut self, function: Span) -> Option<&mut Function> {
        let index = self.index(function)?;
        definition(&mut self.tree.items[index])
    }

    fn open(&mut self, span: Span) -> Option<(&Function, &mut Body)> {
        let index = self.index(span)?;
        let function = definition(&mut self.tree.items[index])?;
        let body = self.bodies.entry(span).or_insert_with(|| Body::new(function));
        Some((function, body))
    }

    pub fn statement(&mut self, function: Span, statement: Span) -> Option<&Statement> {
        let (function, body) = self.open(function)?;
        body.find(function, statement)
    }

    /// Makes the pending edits of one function.
    pub fn apply(&mut self, function: Span) {
        if let Entry::Occupied(entry) = self.bodies.entry(function)
            && entry.get().has_edits()
        {
            let body = entry.remove();
            if let Some(function) = self.function(function) {
                body.apply(function);
            }
        }
    }

    /// The text of a statement, with the pending edits inside it.
    pub fn text(&mut self, function: Span, statement: Span) -> Option<Str> {
        let (function, body) = self.open(function)?;
        body.edited(function, statement).map(Str::of)
    }

    /// Whether [`State::list`] has no pass over the function to make.
    pub fn is_listed(&self, function: Span) -> bool {
        self.bodies.get(&function).is_some_and(|body| !body.has_edits())
    }

    /// The statements that a function has now.
    pub fn list(&mut self, function: Span, only_instructions: bool) -> Option<Arc<[Listed]>> {
        self.apply(function);
        Some(self.open(function)?.1.list(only_instructions))
    }
}
