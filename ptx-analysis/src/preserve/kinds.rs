//! How items, statements and the entries of sections differ, for the printer.

use std::ops::Range;

use ptx_ast::{Function, ItemKind, Node, Section, SectionEntry, StatementKind, Trivia};
use ptx_unparser::{Unparse, function_head, section_head};

use super::lines::Indent;
use super::{List, Old, Printer, range, splice};

/// What a list holds.
pub(super) trait Kind: PartialEq + Unparse + Sized + 'static {
    fn trivia(&self) -> Option<&Trivia>;

    fn is_label(&self) -> bool;

    fn has_children(&self) -> bool;

    /// Whether it stands for text that failed to parse.
    fn is_invalid(&self) -> bool {
        false
    }

    /// The original node at `offset`, if one that is not in its own list is worth looking for.
    fn find_elsewhere<'a>(_printer: &Printer<'a>, _offset: usize) -> Option<Old<'a, Self>> {
        None
    }

    fn print<'a>(
        printer: &mut Printer<'a>,
        new: &Self,
        old: Option<Old<'a, Self>>,
        list: &mut List<'a, '_, Self>,
        indent: Indent<'a>,
    );
}

/// An original function, block or section.
pub(super) struct Container<'a, K> {
    /// Its text up to and including the `{`.
    pub head: Range<usize>,
    /// Whether that text is still right.
    pub has_same_head: bool,
    pub children: &'a [Node<K>],
    /// The offset of the `}`. Recovery from a fault can leave it without one.
    pub close: Option<usize>,
}

impl<'a, K> Container<'a, K> {
    /// The `{` is the first at or after `from`.
    fn new(text: &str, whole: Range<usize>, from: usize, children: &'a [Node<K>], has_same_head: bool) -> Option<Self> {
        let (_, open) = splice::tokens(text, from..whole.end).find(|(_, token)| &text[token.clone()] == "{")?;
        let is_closed = children.last().is_none_or(|last| range(last).end < whole.end) && open.end < whole.end;
        Some(Self { head: whole.start..open.end, has_same_head, children, close: is_closed.then(|| whole.end - 1) })
    }
}

impl Kind for ItemKind {
    fn trivia(&self) -> Option<&Trivia> {
        if let Self::Trivia(trivia) = self { Some(trivia) } else { None }
    }

    fn is_label(&self) -> bool {
        false
    }

    fn has_children(&self) -> bool {
        matches!(self, Self::Function(_)) || matches!(self, Self::Section(section) if !section.is_dwarf_lines())
    }

    fn is_invalid(&self) -> bool {
        matches!(self, Self::Invalid(_))
    }

    fn print<'a>(
        printer: &mut Printer<'a>,
        new: &Self,
        old: Option<Old<'a, Self>>,
        list: &mut List<'a, '_, Self>,
        indent: Indent<'a>,
    ) {
        let node = old.map(|old| &old[0]);
        match new {
            Self::Function(function) if function.body.is_some() => {
                let Function { linkage, kind, attributes, name, signature, body } = &**function;
                let old = node.and_then(|node| {
                    let Self::Function(old) = &node.kind else { return None };
                    let is_same = (linkage, kind, attributes, name, signature)
                        == (&old.linkage, &old.kind, &old.attributes, &old.name, &old.signature);
                    let from = old.signature.parameters.last().map_or(range(node).start, |last| range(last).end);
                    Container::new(printer.text, range(node), from, old.body.as_ref()?, is_same)
                });
                let head = || function_head(function);
                printer.container(body.as_deref().unwrap_or_default(), old, head, indent);
            }
            Self::Section(Section { name, entries }) if new.has_children() => {
                let old = node.and_then(|node| {
                    let Self::Section(old) = &node.kind else { return None };
                    let old = Some(old).filter(|old| !old.is_dwarf_lines())?;
                    Container::new(printer.text, range(node), range(node).start, &old.entries, old.name == *name)
                });
                let head = || section_head(name);
                printer.container(entries, old, head, indent);
            }
            Self::Section(lines) => {
                printer.leaf(new, old, list, indent);
                // No `}` parts a last comment from what follows.
                if lines.entries.last().is_some_and(|last| last.kind.trivia().is_some()) {
                    printer.lines.close();
                }
            }
            _ => printer.leaf(new, old, list, indent),
        }
    }
}

impl Kind for StatementKind {
    #[inline]
    fn trivia(&self) -> Option<&Trivia> {
        if let Self::Trivia(trivia) = self { Some(trivia) } else { None }
    }

    #[inline]
    fn is_label(&self) -> bool {
        matches!(self, Self::Label(_))
    }

    #[inline]
    fn has_children(&self) -> bool {
        matches!(self, Self::Block(_))
    }

    fn is_invalid(&self) -> bool {
        matches!(self, Self::Invalid(_))
    }

    fn find_elsewhere<'a>(printer: &Printer<'a>, offset: usize) -> Option<Old<'a, Self>> {
        printer.find_statement(offset)
    }

    #[inline]
    fn print<'a>(
        printer: &mut Printer<'a>,
        new: &Self,
        old: Option<Old<'a, Self>>,
        list: &mut List<'a, '_, Self>,
        indent: Indent<'a>,
    ) {
        let Self::Block(statements) = new else { return printer.leaf(new, old, list, indent) };
        let old = old.map(|old| &old[0]).and_then(|node| {
            let Self::Block(children) = &node.kind else { return None };
            Container::new(printer.text, range(node), range(node).start, children, true)
        });
        printer.container(statements, old, || "{".into(), indent);
    }
}

impl Kind for SectionEntry {
    #[inline]
    fn trivia(&self) -> Option<&Trivia> {
        if let Self::Trivia(trivia) = self { Some(trivia) } else { None }
    }

    #[inline]
    fn is_label(&self) -> bool {
        matches!(self, Self::Label(_))
    }

    fn has_children(&self) -> bool {
        false
    }

    #[inline]
    fn print<'a>(
        printer: &mut Printer<'a>,
        new: &Self,
        old: Option<Old<'a, Self>>,
        list: &mut List<'a, '_, Self>,
        indent: Indent<'a>,
    ) {
        printer.leaf(new, old, list, indent);
    }
}
