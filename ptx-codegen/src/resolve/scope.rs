//! Where a form looks for sets, definitions and annotations.

use crate::syntax::{Annotation, Entry, Expr, File, Scope, Set, Text};

/// The scopes that a form can see, nearest first.
#[derive(Clone, Default)]
pub(super) struct Scopes<'a> {
    visible: Vec<&'a Scope>,
    /// How many of them annotate the form: its block and its entry's head.
    own: usize,
}

impl<'a> Scopes<'a> {
    pub(super) fn of_head(file: &'a File, entry: &'a Entry) -> Self {
        Self { visible: vec![&entry.head, &file.head], own: 1 }
    }

    /// The manual defines a set after the forms that use it, and often only once for several blocks.
    pub(super) fn of_block(file: &'a File, entry: &'a Entry, block: usize) -> Self {
        let others = entry.blocks[block + 1..].iter().chain(entry.blocks[..block].iter().rev());
        let nearest = [&entry.blocks[block].scope, &entry.head, &file.head];
        Self { visible: nearest.into_iter().chain(others.map(|block| &block.scope)).collect(), own: 2 }
    }

    /// The definitions of a set in the nearest scope that has any. Several add up.
    pub(super) fn sets(&self, name: &str) -> Vec<&'a Set> {
        let is_named = |set: &&Set| set.names.iter().any(|other| **other == *name);
        let scope = self.visible.iter().find(|scope| scope.sets.iter().any(|set| is_named(&set)));
        scope.into_iter().flat_map(|scope| &scope.sets).filter(is_named).collect()
    }

    pub(super) fn definition(&self, name: &str) -> Option<&'a Expr> {
        self.visible.iter().flat_map(|scope| &scope.annotations).find_map(|(_, annotation)| match annotation {
            Annotation::Let { name: other, value } if **other == *name => Some(value),
            _ => None,
        })
    }

    /// The annotations that apply, those of the entry's head first.
    pub(super) fn annotations(&self) -> impl DoubleEndedIterator<Item = &'a (Text, Annotation)> {
        self.visible[..self.own].iter().rev().flat_map(|scope| &scope.annotations)
    }
}
