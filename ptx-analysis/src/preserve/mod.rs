//! Prints an edited module against the text that it came from.
//!
//! The text is parsed again, and a node's own text is copied only if it still equals the node found there. So an edit
//! needs no bookkeeping, and nothing stale can be printed, whatever was done to the tree.

mod kinds;
mod lines;
mod splice;

use std::cell::OnceCell;
use std::ops::Range;

use ptx_ast::{Module, Node, SourceId, Spacing, Statement, StatementKind, Trivia};
use ptx_parser::{Options, Parsed};
use ptx_unparser::to_text;
use rustc_hash::FxHashMap;

use kinds::{Container, Kind};
use lines::{Indent, Lines, Wish};

/// The text of `module`, in which all that is unchanged from `source` keeps its bytes. With no change, that is
/// `source`.
///
/// `source` is the text that the module was parsed from. Statements keep their text when they are moved or cloned. New
/// and changed ones are printed in the usual way, with the indentation of their neighbours and the file's line ends. A
/// byte order mark and a final NUL stay.
pub fn print_preserving(module: &Module, source: &str) -> String {
    let Parsed { module: original, errors } = Options::default().keep_unknown_instructions().parse_recovering(source);
    let mut faults: Vec<_> = errors.iter().filter_map(|error| Some(error.origin.span()?.start as usize)).collect();
    faults.sort_unstable();
    let trimmed = source.trim_end_matches(['\0', '\r', '\n']).len();
    let (text, ending) = source.split_at(source[trimmed..].find('\0').map_or(source.len(), |nul| trimmed + nul));
    let lines = Lines::new(text);
    let mut printer =
        Printer { lines, text, source: module.source, original: &original, faults, statements: OnceCell::new() };
    printer.list(&mut List::new(&module.items, &original.items, 0), Indent::default(), Indent::default());
    printer.lines.finish() + ending
}

/// A node of the original tree, as the rest of its list from that node on.
type Old<'a, K> = &'a [Node<K>];

struct Printer<'a> {
    lines: Lines<'a>,
    text: &'a str,
    source: Option<SourceId>,
    original: &'a Module,
    /// The offsets of its syntax errors, in order.
    faults: Vec<usize>,
    /// Every original statement by its offset, once one has been found outside its own list.
    statements: OnceCell<FxHashMap<usize, Old<'a, StatementKind>>>,
}

/// A list that is being printed, and the one that stood in its place.
struct List<'a, 'n, K> {
    /// The nodes that are still to be printed.
    new: &'n [Node<K>],
    old: &'a [Node<K>],
    /// The position in `old` after the last node that was printed from it.
    next: usize,
    /// The end of the text of that node, or of the `{`. Old nodes that start before it are comments within that text.
    reached: usize,
}

impl<'a, 'n, K> List<'a, 'n, K> {
    fn new(new: &'n [Node<K>], old: &'a [Node<K>], reached: usize) -> Self {
        Self { new, old, next: 0, reached }
    }

    /// The old node that would come next if nothing had changed.
    #[inline]
    fn pending(&mut self) -> Option<&'a Node<K>> {
        while range(self.old.get(self.next)?).start < self.reached {
            self.next += 1;
        }
        self.old.get(self.next)
    }
}

/// Where an original node is in the text.
#[inline]
fn range<K>(old: &Node<K>) -> Range<usize> {
    old.origin().span().map_or(0..0, |span| span.range())
}

/// Whether it is a `//` comment or a line marker.
#[inline]
fn ends_line(kind: &impl Kind) -> bool {
    kind.trivia().is_some_and(|trivia| !matches!(trivia, Trivia::Comment(it) if it.is_block()))
}

impl<'a> Printer<'a> {
    /// Where a node of the edited tree says it was in the text.
    #[inline]
    fn offset<K>(&self, node: &Node<K>) -> Option<usize> {
        let span = node.origin().span().filter(|span| self.source.is_none_or(|source| source == span.source))?;
        Some(span.start as usize)
    }

    /// Whether its text is wrong, and so can stand only for a node that says as much.
    #[inline]
    fn is_faulty<K: Kind>(&self, old: &Node<K>) -> bool {
        !self.faults.is_empty() && !old.kind.has_children() && self.has_fault_in(range(old))
    }

    fn has_fault_in(&self, text: Range<usize>) -> bool {
        self.faults.get(self.faults.partition_point(|&fault| fault < text.start)).is_some_and(|&fault| fault < text.end)
    }

    fn list<K: Kind>(&mut self, list: &mut List<'a, '_, K>, outer: Indent<'a>, mut indent: Indent<'a>) {
        while let Some(mut node) = list.new.split_off_first() {
            let (offset, pending) = (self.offset(node), list.pending());
            let old = offset.and_then(|offset| self.find(list, offset));
            let old = old.filter(|old| node.kind.is_invalid() || !self.is_faulty(&old[0]));
            let first = old.map(|old| &old[0]);
            let own_gap = first.map(|old| (self.lines.gap_before(range(old).start), old.spacing()));
            let neighbour = if own_gap.is_some_and(|(_, spacing)| spacing == node.spacing()) { None } else { pending };
            let pending_gap = neighbour.map(|old| (self.lines.gap_before(range(old).start), &old.kind));

            let model = own_gap.map(|(gap, _)| (gap, &node.kind)).or(pending_gap);
            if let Some((gap, kind)) = model.filter(|(gap, _)| gap.starts_line()) {
                indent = if kind.is_label() || kind.trivia().is_some() { indent } else { gap.indent() };
            }
            let placed = self.lines.separate(Wish {
                spacing: node.spacing(),
                is_comment: node.kind.trivia().is_some(),
                own: own_gap,
                pending: pending_gap.map(|(gap, kind)| (gap, kind.trivia().is_some())),
                indent: if node.kind.is_label() { outer } else { indent },
            });
            K::print(self, &node.kind, old, list, placed.unwrap_or(indent));
            // The blanks after another kind of node would become part of a `//` comment.
            if let Some([old, following @ ..]) = old.filter(|old| !ends_line(&node.kind) || old[0].kind == node.kind) {
                let mut end = range(old).end;
                // Most nodes are as they were and where they were, and a run of those is copied in one piece.
                let is_copied = node.kind.trivia().is_none() && !node.kind.has_children() && node.kind == old.kind;
                let is_in_place = list.reached == end && is_copied;
                let length = if is_in_place { self.unchanged_run(list.new, following, end) } else { 0 };
                if let Some(last) = following[..length].last() {
                    self.lines.push_old(end..range(last).end);
                    let sets_indent = |old: &&Node<K>| {
                        old.spacing() != Spacing::SameLine && !old.kind.is_label() && old.kind.trivia().is_none()
                    };
                    let model = following[..length].iter().rfind(sets_indent);
                    indent = model.map_or(indent, |model| self.lines.gap_before(range(model).start).indent());
                    (end, node) = (range(last).end, &list.new[length - 1]);
                    list.new = &list.new[length..];
                    (list.next, list.reached) = (list.next + length, end);
                }
                self.lines.end_like(end);
            }
            if ends_line(&node.kind) {
                self.lines.close();
            }
        }
    }

    /// How many of `new` are the first of `old`, which follow the offset `end`. None has children or inner comments.
    fn unchanged_run<K: Kind>(&self, new: &[Node<K>], old: Old<'a, K>, end: usize) -> usize {
        let is_unchanged = |(index, (new, own)): &(usize, (&Node<K>, &Node<K>))| {
            let place = range(own);
            let is_alone = place.start >= end && old.get(index + 1).is_none_or(|next| range(next).start >= place.end);
            let is_in_place = self.offset(new) == Some(place.start) && new.spacing() == own.spacing();
            is_alone && is_in_place && !new.kind.has_children() && new.kind == own.kind && !self.is_faulty(own)
        };
        new.iter().zip(old).enumerate().take_while(is_unchanged).count()
    }

    /// The original node at `offset`.
    #[inline]
    fn find<K: Kind>(&self, list: &mut List<'a, '_, K>, offset: usize) -> Option<Old<'a, K>> {
        let is_at = |position: usize| list.old.get(position).is_some_and(|old| range(old).start == offset);
        let position =
            if is_at(list.next) { list.next } else { list.old.partition_point(|old| range(old).start < offset) };
        if !is_at(position) {
            return K::find_elsewhere(self, offset);
        }
        (list.next, list.reached) = (position + 1, range(&list.old[position]).end);
        Some(&list.old[position..])
    }

    fn find_statement(&self, offset: usize) -> Option<Old<'a, StatementKind>> {
        fn index<'a>(block: &'a [Statement], all: &mut FxHashMap<usize, &'a [Statement]>) {
            for (position, statement) in block.iter().enumerate() {
                all.insert(range(statement).start, &block[position..]);
                if let StatementKind::Block(inner) = &statement.kind {
                    index(inner, all);
                }
            }
        }
        let all = self.statements.get_or_init(|| {
            let mut all = FxHashMap::default();
            self.original
                .functions()
                .filter_map(|function| function.body.as_ref())
                .for_each(|body| index(body, &mut all));
            all
        });
        all.get(&offset).copied()
    }

    /// Prints a node without children.
    #[inline]
    fn leaf<K: Kind>(&mut self, new: &K, old: Option<Old<'a, K>>, list: &mut List<'a, '_, K>, indent: Indent<'a>) {
        match old {
            Some([old, following @ ..]) if old.kind == *new || new.is_invalid() => {
                self.copy(range(old), following, list)
            }
            Some([old, following @ ..]) => self.rewrite(range(old), &to_text(new), following, list, indent),
            _ => self.lines.push_new(&self.lines.lay_out(&to_text(new), indent)),
        }
    }

    /// Prints a function, block or section. `head` gives its text up to the `{`, for when that is not the old one.
    fn container<K: Kind>(
        &mut self,
        children: &[Node<K>],
        old: Option<Container<'a, K>>,
        head: impl FnOnce() -> String,
        indent: Indent<'a>,
    ) {
        let (old_children, open) = old.as_ref().map_or((&[][..], 0), |old| (old.children, old.head.end));
        let list = &mut List::new(children, old_children, open);
        match &old {
            Some(old) if self.has_fault_in(old.head.clone()) => {
                self.lines.push_new(&self.lines.lay_out(&head(), indent))
            }
            Some(old) if old.has_same_head => self.copy(old.head.clone(), old.children, list),
            Some(old) => self.rewrite(old.head.clone(), &head(), old.children, list, indent),
            None => self.lines.push_new(&self.lines.lay_out(&head(), indent)),
        }
        if old.is_some() {
            self.lines.end_like(open);
        } else {
            self.lines.end_line();
        }
        self.list(list, indent, indent.deeper());
        self.lines.close_brace(old.and_then(|old| old.close), indent);
    }

    /// Copies text. Of the comments in it, which are the first of `following`, only those that are next in `list` stay.
    #[inline]
    fn copy<K: Kind>(&mut self, mut text: Range<usize>, following: Old<'a, K>, list: &mut List<'a, '_, K>) {
        let end = text.end;
        for comment in following.iter().take_while(|next| range(next).start < end) {
            let place = range(comment);
            let is_next = |next: &Node<K>| self.offset(next) == Some(place.start) && next.kind == comment.kind;
            if list.new.first().is_some_and(is_next) {
                list.new = &list.new[1..];
            } else {
                self.lines.push_old(text.start..place.start);
                self.lines.push_new(" ");
                text.start = place.end;
            }
        }
        self.lines.push_old(text);
    }

    /// Prints `new` in place of some text. If that has several lines, as few of them change as is simple to find.
    fn rewrite<K: Kind>(
        &mut self,
        mut old: Range<usize>,
        new: &str,
        following: Old<'a, K>,
        list: &mut List<'a, '_, K>,
        indent: Indent<'a>,
    ) {
        let new = self.lines.lay_out(new, indent);
        if !self.text[old.clone()].contains('\n') {
            return self.lines.push_new(&new);
        }
        let mut comments = &following[..following.partition_point(|next| range(next).start < old.end)];
        let is_skipped = |offset: usize| comments.binary_search_by_key(&offset, |comment| range(comment).start).is_ok();
        for (replaced, replacement) in splice::differences(self.text, old.clone(), is_skipped, &new) {
            self.copy(old.start..replaced.start, comments, list);
            self.lines.push_new(replacement);
            old.start = replaced.end;
            comments = &comments[comments.partition_point(|comment| range(comment).start < old.start)..];
        }
        self.copy(old, comments, list);
    }
}
