//! The line of Rust that made each register, for the errors that name one.

use std::collections::VecDeque;

use ptx_ast::names::split_member;
use ptx_ast::{Diagnostic, Module, Name, Origin, statements};
use rustc_hash::FxHashMap;

use crate::error::Caller;

/// For each series of names in a function, its prefix and the line that made each member.
pub(crate) type Makers = Vec<(Name, Vec<Caller>)>;

/// The related place of an error about a register, given the makers of each series of its function.
pub(crate) fn made_at<'a>(
    name: &Name,
    mut series: impl Iterator<Item = (&'a Name, &'a [Caller])>,
) -> Option<(Origin, String)> {
    let (prefix, member) = split_member(name)?;
    let maker = series.find(|(own, _)| **own == prefix)?.1.get(member as usize)?;
    Some((Origin::Rust(maker), format!("`{name}` was made here")))
}

/// Adds those lines to the checker's errors about the builder's registers.
///
/// An error does not say which function it is in, but its line and its excerpt do. Errors that agree in both come in
/// the order of their statements.
pub(super) fn name_makers(module: &Module, makers: &FxHashMap<Name, Makers>, errors: Vec<&mut Diagnostic>) {
    let mut waiting: FxHashMap<Origin, FxHashMap<String, VecDeque<_>>> = FxHashMap::default();
    for error in errors {
        // A range of registers is declared at the line that made its first member, which says nothing of the others.
        error.related = None;
        let excerpt = start_of(error.excerpt.as_deref().unwrap_or_default());
        waiting.entry(error.origin).or_default().entry(excerpt).or_default().push_back(error);
    }
    if waiting.is_empty() {
        return;
    }
    for function in module.functions() {
        let series = || makers.get(&function.name).into_iter().flatten().map(|(prefix, lines)| (prefix, &lines[..]));
        for statement in statements(function.body.as_deref().unwrap_or_default()) {
            let of_line = waiting.get_mut(&statement.origin());
            if let Some(error) = of_line.and_then(|it| it.get_mut(&start_of(&statement.to_string()))?.pop_front()) {
                error.related = error.focus.as_deref().and_then(|name| made_at(&name.into(), series()));
            }
        }
    }
}

/// The part of a statement that every excerpt of it has.
fn start_of(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).take(100).collect()
}
