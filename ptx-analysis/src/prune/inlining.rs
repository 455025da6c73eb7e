//! Keeps the chains of `inlined_at` whole when functions go.
//!
//! `inlined_at` names the latest `.loc` with that position, which may stand in another function.

use ptx_ast::{Function, Loc, SourcePosition, Statement, StatementKind, statements};
use rustc_hash::FxHashMap;

/// Is shown every function of a module, in order.
#[derive(Default)]
pub(crate) struct Chains {
    /// Each `.loc` so far, with the index of the one that it was inlined at.
    locs: Vec<(Loc, Option<usize>)>,
    /// The latest `.loc` with each position: in the module, and in what is kept of it.
    latest: FxHashMap<SourcePosition, usize>,
    latest_kept: FxHashMap<SourcePosition, usize>,
}

impl Chains {
    pub fn drop_function(&mut self, function: &Function) {
        for statement in statements(function.body.as_deref().unwrap_or_default()) {
            if let StatementKind::Loc(loc) = &statement.kind {
                self.add(loc);
            }
        }
    }

    /// Repeats, before each `.loc` of a block that stays, the links of its chain that have gone.
    pub fn keep_block(&mut self, block: &mut Vec<Statement>) {
        let mut repeats = Vec::new();
        for (position, statement) in block.iter_mut().enumerate() {
            match &mut statement.kind {
                StatementKind::Block(inner) => self.keep_block(inner),
                StatementKind::Loc(loc) => repeats.extend(self.keep(loc).into_iter().map(|loc| (position, loc))),
                _ => {}
            }
        }
        if repeats.is_empty() {
            return;
        }
        let mut repeats = repeats.into_iter().peekable();
        for (position, statement) in std::mem::take(block).into_iter().enumerate() {
            block.extend(std::iter::from_fn(|| repeats.next_if(|repeat| repeat.0 == position)).map(|it| it.1.into()));
            block.push(statement);
        }
    }

    fn add(&mut self, loc: &Loc) -> usize {
        let parent = loc.inlined.as_ref().and_then(|inlined| self.latest.get(&inlined.at)).copied();
        self.latest.insert(loc.position, self.locs.len());
        self.locs.push((loc.clone(), parent));
        self.locs.len() - 1
    }

    /// The directives that must come before this one, outermost first.
    fn keep(&mut self, loc: &Loc) -> Vec<Loc> {
        let own = self.add(loc);
        let ancestors = std::iter::successors(self.locs[own].1, |&index| self.locs[index].1);
        let is_missing = |&index: &usize| self.latest_kept.get(&self.locs[index].0.position) != Some(&index);
        let mut missing: Vec<_> = ancestors.take_while(is_missing).collect();
        missing.reverse();
        self.latest_kept.extend(missing.iter().chain([&own]).map(|&index| (self.locs[index].0.position, index)));
        missing.into_iter().map(|index| self.locs[index].0.clone()).collect()
    }
}
