//! Finds the statements of one function for their handles, and collects edits for a single pass.
//!
//! A handle is a statement's span. Each parse has a source of its own, so no two statements ever share one.

use std::borrow::Cow;
use std::sync::Arc;

use ptx::analysis::edit;
use ptx::ast::{Function, Node, Origin, Signature, SourceId, Spacing, Span, Statement, StatementKind};
use rustc_hash::FxHashMap;

/// A statement in a list of them.
#[derive(Clone, Copy)]
pub struct Listed {
    pub span: Span,
    pub is_instruction: bool,
}

/// Where new statements go.
#[derive(Clone, Copy)]
pub enum Place {
    Start,
    Before(Span),
    After(Span),
    Instead(Span),
}

struct Entry {
    listed: Listed,
    /// The entry of the block that it is in.
    parent: Option<u32>,
    /// Its index in that block, or in the body.
    position: u32,
    depth: u16,
    is_removed: bool,
}

#[derive(Clone, Default)]
struct Change {
    before: Vec<Statement>,
    replacement: Option<Vec<Statement>>,
    /// In reverse, since each insertion goes directly after the statement, and so before the earlier ones.
    after: Vec<Statement>,
}

/// Is right for as long as only [`Body::apply`] changes its function.
#[derive(Default)]
pub struct Body {
    /// Every statement but comments, in source order.
    entries: Vec<Entry>,
    by_span: FxHashMap<Span, u32>,
    /// All statements, and only the instructions.
    lists: [Option<Arc<[Listed]>>; 2],
    changes: FxHashMap<Span, Change>,
    /// In reverse, too.
    at_start: Vec<Statement>,
}

/// The span of a node. One that a pass has made gets a new one.
pub fn identify<Kind>(node: &mut Node<Kind>) -> Span {
    node.origin().span().unwrap_or_else(|| {
        let span = Span { source: SourceId::fresh(), start: 0, end: 0 };
        node.set_origin(Origin::Text(span));
        span
    })
}

impl Body {
    pub fn new(function: &mut Function) -> Self {
        let mut body = Self::default();
        body.add_block(function.body.as_deref_mut().unwrap_or_default(), None, 1);
        body.by_span = body.entries.iter().map(|entry| entry.listed.span).zip(0..).collect();
        body
    }

    fn add_block(&mut self, block: &mut [Statement], parent: Option<u32>, depth: u16) {
        self.entries.reserve(block.len());
        for (statement, position) in block.iter_mut().zip(0..) {
            if matches!(statement.kind, StatementKind::Trivia(_)) {
                continue;
            }
            let listed = Listed { span: identify(statement), is_instruction: statement.is_instruction() };
            self.entries.push(Entry { listed, parent, position, depth, is_removed: false });
            if let StatementKind::Block(inner) = &mut statement.kind {
                self.add_block(inner, Some(self.entries.len() as u32 - 1), depth + 1);
            }
        }
    }

    fn index(&self, span: Span) -> Option<usize> {
        self.by_span.get(&span).map(|&index| index as usize).filter(|&index| !self.entries[index].is_removed)
    }

    /// The statement with this span, unless it has been removed or replaced.
    pub fn find<'f>(&self, function: &'f Function, span: Span) -> Option<&'f Statement> {
        self.statement(function, self.index(span)?)
    }

    fn statement<'f>(&self, function: &'f Function, index: usize) -> Option<&'f Statement> {
        let Entry { parent, position, .. } = self.entries[index];
        let Some(parent) = parent else { return function.body.as_ref()?.get(position as usize) };
        let StatementKind::Block(block) = &self.statement(function, parent as usize)?.kind else { return None };
        block.get(position as usize)
    }

    /// The statements as they were before the pending edits.
    pub fn list(&mut self, only_instructions: bool) -> Arc<[Listed]> {
        let listed = self.entries.iter().map(|entry| entry.listed).filter(|it| it.is_instruction || !only_instructions);
        self.lists[usize::from(only_instructions)].get_or_insert_with(|| listed.collect()).clone()
    }

    /// How many blocks are around a place, counting the body, unless its statement is gone.
    pub fn depth(&self, place: Place) -> Option<usize> {
        match place {
            Place::Start => Some(1),
            Place::Before(span) | Place::After(span) | Place::Instead(span) => {
                Some(self.entries[self.index(span)?].depth.into())
            }
        }
    }

    /// Notes an edit at a place that has a [depth](Self::depth).
    pub fn insert(&mut self, place: Place, mut statements: Vec<Statement>) {
        if matches!(place, Place::Start | Place::After(_)) {
            statements.reverse();
        }
        match place {
            Place::Start => append(&mut self.at_start, statements),
            Place::Before(span) => append(&mut self.changes.entry(span).or_default().before, statements),
            Place::After(span) => append(&mut self.changes.entry(span).or_default().after, statements),
            Place::Instead(span) => {
                self.changes.entry(span).or_default().replacement = Some(statements);
                let rest = self.index(span).and_then(|index| self.entries[index..].split_first_mut());
                let Some((own, later)) = rest else { return };
                own.is_removed = true;
                later.iter_mut().take_while(|it| it.depth > own.depth).for_each(|inner| inner.is_removed = true);
            }
        }
    }

    pub fn has_edits(&self) -> bool {
        !self.changes.is_empty() || !self.at_start.is_empty()
    }

    /// [`Body::find`], with the pending edits inside a block. Making those for good would take a pass over the function.
    pub fn edited<'f>(&self, function: &'f Function, span: Span) -> Option<Cow<'f, Statement>> {
        let statement = self.find(function, span)?;
        if !matches!(statement.kind, StatementKind::Block(_)) {
            return Some(Cow::Borrowed(statement));
        }
        let mut copy = Function::func(function.name.clone(), Signature::default(), [statement.clone()]);
        make_changes(&mut copy, |inner| self.changes.get(&inner).filter(|_| inner != span).cloned());
        copy.body?.pop().map(Cow::Owned)
    }

    /// Makes the pending edits.
    pub fn apply(mut self, function: &mut Function) {
        make_changes(function, |span| self.changes.remove(&span));
        if let Some(block) = &mut function.body {
            let follows_brace =
                |it: &&Statement| matches!(it.kind, StatementKind::Trivia(_)) && it.spacing() == Spacing::SameLine;
            let start = block.iter().take_while(follows_brace).count();
            block.splice(start..start, self.at_start.into_iter().rev());
        }
    }
}

/// Most places get one insertion, which then needs no list of its own.
fn append(list: &mut Vec<Statement>, more: Vec<Statement>) {
    if list.is_empty() { *list = more } else { list.extend(more) }
}

fn make_changes(function: &mut Function, mut change_at: impl FnMut(Span) -> Option<Change>) {
    edit(function, |cursor| {
        let change = cursor.statement().origin().span().and_then(&mut change_at);
        let Some(Change { before, replacement, after }) = change else { return };
        cursor.insert_before(before);
        cursor.insert_after(after.into_iter().rev());
        if let Some(replacement) = replacement {
            cursor.replace(replacement);
        }
    });
}
