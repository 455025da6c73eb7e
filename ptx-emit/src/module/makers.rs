//! The line of Rust that made each register, for the errors that name one.
//!
//! That is the line of the first statement that writes it, so only the registers that start out empty need a note.

use std::collections::VecDeque;

use ptx_ast::{Diagnostic, Function, Inspect, Module, Name, Origin, statements};
use rustc_hash::FxHashMap;

use crate::Reg;
use crate::error::Caller;

#[derive(Debug, Default)]
pub(crate) struct Makers {
    /// One list for all functions, since many small ones would scatter the module over the heap.
    empty: Vec<Empty>,
    /// The builder's errors that are about a register, by their position.
    subjects: Vec<(usize, Reg)>,
    /// The identity of each function.
    functions: FxHashMap<Name, u32>,
}

/// Registers with consecutive names that one line has asked for.
#[derive(Debug)]
struct Empty {
    first: Reg,
    count: u32,
    caller: Caller,
}

type Lines = FxHashMap<Name, Origin>;

impl Makers {
    #[inline]
    pub fn note_empty(&mut self, first: Reg, count: usize, caller: Caller) {
        self.empty.push(Empty { first, count: count as u32, caller });
    }

    pub fn note_error(&mut self, position: usize, subject: Reg) {
        self.subjects.push((position, subject));
    }

    pub fn note_function(&mut self, name: &Name, id: u32) {
        self.functions.insert(name.clone(), id);
    }

    /// Adds the lines to the builder's own errors, and to those of the checker that focus on one of its names.
    pub(super) fn explain(&self, module: &Module, own: &mut [Diagnostic], of_checker: Vec<&mut Diagnostic>) {
        if self.subjects.is_empty() && of_checker.is_empty() {
            return;
        }
        let (mut subjects, mut empty) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        self.subjects.iter().for_each(|subject| subjects.entry(subject.1.owner()).or_default().push(subject));
        self.empty.iter().for_each(|run| empty.entry(run.first.owner()).or_default().push(run));
        let mut waiting = Waiting::new(of_checker);

        for function in module.functions().filter(|function| function.body.is_some()) {
            let Some(id) = self.functions.get(&function.name) else { continue };
            let (subjects, checked) = (subjects.remove(id).unwrap_or_default(), waiting.take_those_in(function));
            if subjects.is_empty() && checked.is_empty() {
                continue;
            }
            let lines = lines_of(function, empty.remove(id).unwrap_or_default());
            let related = |name: Name| Some((*lines.get(&name)?, format!("`{name}` was made here")));
            subjects.into_iter().for_each(|&(position, subject)| own[position].related = related(subject.plain_name()));
            for error in checked {
                error.related = error.focus.as_deref().map(Name::new).and_then(related);
            }
        }
    }
}

fn lines_of(function: &Function, empty: Vec<&Empty>) -> Lines {
    let mut lines = Lines::default();
    for run in empty {
        let first = run.first.plain_name();
        let Some((prefix, start)) = ptx_ast::names::split_member(&first) else { continue };
        let names = (start..start.saturating_add(run.count)).map(|member| Name::new(prefix).with_number(member));
        lines.extend(names.map(|name| (name, Origin::Rust(run.caller))));
    }
    for statement in ptx_ast::instructions(function).filter(|it| matches!(it.origin(), Origin::Rust(_))) {
        statement.writes().into_iter().for_each(|name| _ = lines.entry(name.clone()).or_insert(statement.origin()));
    }
    lines
}

/// The checker's errors, until their statements are found.
///
/// An error does not say which function it is in, but its line and its excerpt do. Errors that agree in both come in
/// the order of their statements.
struct Waiting<'a>(FxHashMap<Origin, FxHashMap<String, VecDeque<&'a mut Diagnostic>>>);

impl<'a> Waiting<'a> {
    fn new(errors: Vec<&'a mut Diagnostic>) -> Self {
        let mut waiting = Self(FxHashMap::default());
        for error in errors {
            // A range is declared at the line that made its first member, which says nothing of the others.
            error.related = None;
            let excerpt = start_of(error.excerpt.as_deref().unwrap_or_default());
            waiting.0.entry(error.origin).or_default().entry(excerpt).or_default().push_back(error);
        }
        waiting
    }

    fn take_those_in(&mut self, function: &Function) -> Vec<&'a mut Diagnostic> {
        let all = statements(function.body.as_deref().unwrap_or_default());
        all.filter_map(|it| self.0.get_mut(&it.origin())?.get_mut(&start_of(&it.to_string()))?.pop_front()).collect()
    }
}

/// The part of a statement that every excerpt of it has.
fn start_of(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).take(100).collect()
}
