//! Drops DWARF, and keeps the files and strings that line information needs.

use std::borrow::Cow;

use ptx_ast::{
    Inlined, Item, ItemKind, Loc, Name, Node, Section, SectionEntry, Spacing, Statement, StatementKind, TargetEntry,
};
use rustc_hash::FxHashSet;

use super::{body_statements, with_kind};

/// Removes the option `debug` from a `.target`, and says whether anything is left of the item.
pub(crate) fn drop_debug_option(item: &mut Item) -> bool {
    let ItemKind::Target(target) = &mut item.kind else { return true };
    target.entries.retain(|entry| *entry != TargetEntry::Debug);
    !target.entries.is_empty()
}

/// The items without the option `debug`, and with only the debug data that `.loc` directives need.
pub(crate) fn drop_dwarf(items: Vec<Cow<'_, Item>>) -> impl Iterator<Item = Item> {
    let mut uses = DebugUses::default();
    for item in &items {
        if let ItemKind::Function(function) = &item.kind {
            body_statements(function).for_each(|statement| uses.add(statement));
        }
    }
    let sections = items.iter().filter_map(|item| if let ItemKind::Section(it) = &item.kind { Some(it) } else { None });
    let mut strings = Strings::new(&uses, sections.clone());
    let mut sections = sections.map(|section| strings.needed_part(section)).collect::<Vec<_>>().into_iter();

    items.into_iter().filter_map(move |item| match &item.kind {
        ItemKind::Section(_) => Some(with_kind(&item, ItemKind::Section(sections.next()??))),
        ItemKind::File(_) | ItemKind::IntermediateSource(_) => Some(with_kind(&item, uses.needed_part(&item.kind)?)),
        _ => {
            let mut item = item.into_owned();
            drop_debug_option(&mut item).then_some(item)
        }
    })
}

/// The debug data that the code refers to.
#[derive(Default)]
struct DebugUses {
    files: FxHashSet<u32>,
    /// The highest of those numbers.
    last_file: Option<u32>,
    /// The labels and sections where function names are.
    strings: FxHashSet<Name>,
    /// Whether some name is found by an offset, so that no string may move.
    has_offsets: bool,
}

impl DebugUses {
    fn add(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::LocIntermediate(position) => self.add_file(position.file),
            StatementKind::Loc(Loc { position, inlined }) => {
                if let Some(Inlined { function_name, offset, .. }) = inlined {
                    self.strings.insert(function_name.clone());
                    self.has_offsets |= offset.is_some_and(|offset| offset != 0);
                }
                self.add_file(position.file);
            }
            _ => {}
        }
    }

    fn add_file(&mut self, file: u32) {
        self.files.insert(file);
        self.last_file = self.last_file.max(Some(file));
    }

    fn needed_part(&self, kind: &ItemKind) -> Option<ItemKind> {
        match kind {
            // With a gap in the numbers, ptxas gives lines to the wrong file.
            ItemKind::File(file) => (Some(file.index) <= self.last_file).then(|| kind.clone()),
            ItemKind::IntermediateSource(blocks) => {
                let blocks: Vec<_> = blocks.iter().filter(|block| self.files.contains(&block.file)).cloned().collect();
                (!blocks.is_empty()).then_some(ItemKind::IntermediateSource(blocks))
            }
            _ => None,
        }
    }

    fn is_used(&self, entry: &Node<SectionEntry>) -> bool {
        matches!(&entry.kind, SectionEntry::Label(label) if self.strings.contains(label))
    }
}

/// Cuts the parts of sections down to the strings that are used. Parts of one name are one section to ptxas, so a
/// string may go on in the next part.
struct Strings<'a> {
    uses: &'a DebugUses,
    /// The sections that must stay as they are.
    whole: FxHashSet<&'a Name>,
    /// The sections in which a used string has begun and not ended.
    open: FxHashSet<&'a Name>,
}

impl<'a> Strings<'a> {
    fn new(uses: &'a DebugUses, sections: impl Iterator<Item = &'a Section>) -> Self {
        let has_offsets = |section: &Section| uses.has_offsets && section.entries.iter().any(|it| uses.is_used(it));
        let whole = sections.filter(|section| uses.strings.contains(&section.name) || has_offsets(section));
        Self { uses, whole: whole.map(|section| &section.name).collect(), open: FxHashSet::default() }
    }

    fn needed_part(&mut self, section @ Section { name, entries }: &'a Section) -> Option<Section> {
        if self.whole.contains(name) {
            return Some(section.clone());
        }
        let mut is_open = self.open.remove(name);
        let is_kept = |entry: &&Node<SectionEntry>| {
            let is_kept = is_open || self.uses.is_used(entry);
            is_open = is_kept && !ends_with_nul(&entry.kind);
            is_kept
        };
        let mut entries: Vec<_> = entries.iter().filter(is_kept).cloned().collect();
        self.open.extend(is_open.then_some(name));
        entries.first_mut()?.set_spacing(Spacing::NewLine);
        Some(Section { name: name.clone(), entries })
    }
}

fn ends_with_nul(entry: &SectionEntry) -> bool {
    match entry {
        SectionEntry::Packed(data) => data.last().is_some_and(|datum| datum.value == 0),
        SectionEntry::Integers(_, row) => row.last().is_some_and(|integer| integer.bits() == 0),
        _ => false,
    }
}
