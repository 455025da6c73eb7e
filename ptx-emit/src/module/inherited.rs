//! Tells the code that was resumed from the code that is new.

use std::hash::BuildHasher;

use ptx_ast::{Function, Item, ItemKind, Origin, SourceId, Statement, StatementKind, statements};
use rustc_hash::{FxBuildHasher, FxHashSet};

/// What the builder was given to continue. It is neither rewritten nor held to the standard of new code.
#[derive(Debug, Default)]
pub(crate) struct Inherited {
    /// The texts that it was parsed from.
    sources: FxHashSet<SourceId>,
    /// The hashes of its statements that have no origin.
    plain: FxHashSet<u64>,
}

impl Inherited {
    pub fn note_item(&mut self, item: &Item) {
        self.sources.extend(item.origin().span().map(|span| span.source));
        if let ItemKind::Function(function) = &item.kind {
            self.note_function(function);
        }
    }

    fn note_function(&mut self, function: &Function) {
        let directives = function.signature.directives.iter();
        self.sources.extend(directives.filter_map(|directive| Some(directive.origin().span()?.source)));
        let mut last = None;
        for statement in statements(function.body.as_deref().unwrap_or_default()) {
            match statement.origin() {
                Origin::Text(span) if last.replace(span.source) != Some(span.source) => {
                    self.sources.insert(span.source);
                }
                Origin::Unknown => self.plain.extend(fingerprint(statement)),
                _ => {}
            }
        }
    }

    /// Whether a statement that is being added was there before.
    pub fn has(&self, statement: &Statement) -> bool {
        match statement.origin() {
            Origin::Unknown => {
                !self.plain.is_empty() && fingerprint(statement).is_some_and(|it| self.plain.contains(&it))
            }
            origin => self.has_origin(origin),
        }
    }

    /// Whether a place in the finished module is in old code. New code always has an origin by then.
    pub fn has_origin(&self, origin: Origin) -> bool {
        match origin {
            Origin::Unknown => true,
            Origin::Text(span) => self.sources.contains(&span.source),
            Origin::Rust(_) => false,
        }
    }
}

/// A block has none, since each statement in it counts on its own.
fn fingerprint(statement: &Statement) -> Option<u64> {
    (!matches!(statement.kind, StatementKind::Block(_))).then(|| FxBuildHasher.hash_one(statement))
}
