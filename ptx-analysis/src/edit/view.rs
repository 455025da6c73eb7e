//! Resolves names at the cursor. Most passes ask for none, so the resolver only catches up when one does.

use std::cell::RefCell;

use ptx_ast::names::{Scopes, Symbol};
use ptx_ast::{Name, Signature, Statement};

/// What lies around the cursor in one block.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub before: &'a [Statement],
    pub after: &'a [Statement],
    /// Tells the block from the others of its function.
    pub block: usize,
    /// 1 directly in the function.
    pub depth: usize,
    pub outer: Option<&'a Frame<'a>>,
}

/// The names of one function, and of what is around it.
pub(super) struct View<'a> {
    signature: &'a Signature,
    outside: &'a dyn Fn(&Name) -> Option<Symbol>,
    resolver: RefCell<Option<Box<Resolver>>>,
}

#[derive(Default)]
struct Resolver {
    scopes: Scopes,
    /// Each open block, and how many of its statements have been declared.
    open: Vec<(usize, usize)>,
}

impl<'a> View<'a> {
    pub fn new(signature: &'a Signature, outside: &'a dyn Fn(&Name) -> Option<Symbol>) -> Self {
        Self { signature, outside, resolver: RefCell::new(None) }
    }

    pub fn lookup(&self, frame: &Frame<'_>, current: &Statement, name: &Name) -> Option<Symbol> {
        let mut resolver = self.resolver.borrow_mut();
        let resolver = resolver.get_or_insert_default();
        resolver.catch_up(self.signature, frame, Some(current));
        resolver.scopes.symbol(name).cloned().or_else(|| (self.outside)(name))
    }
}

impl Resolver {
    /// `current` is `None` in the blocks around the cursor, where it is a block and so declares nothing.
    fn catch_up(&mut self, signature: &Signature, frame: &Frame<'_>, current: Option<&Statement>) {
        if self.open.get(frame.depth - 1).is_none_or(|open| open.0 != frame.block) {
            frame.outer.iter().for_each(|outer| self.catch_up(signature, outer, None));
            self.close_to(frame.depth - 1);
            self.scopes.enter_block(frame.before.iter().chain(current).chain(frame.after));
            if frame.outer.is_none() {
                self.scopes.declare_signature(signature);
            }
            self.open.push((frame.block, 0));
        }
        self.close_to(frame.depth);
        let declared = std::mem::replace(&mut self.open[frame.depth - 1].1, frame.before.len() + 1);
        if let Some(earlier) = frame.before.get(declared..) {
            earlier.iter().chain(current).for_each(|statement| _ = self.scopes.declare_statement(statement));
        }
    }

    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            self.open.pop();
            self.scopes.leave_block();
        }
    }
}
