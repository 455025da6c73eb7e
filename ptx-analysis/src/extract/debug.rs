//! The files and strings that extracted code needs.

use ptx_ast::{Inlined, ItemKind, Loc, Name, Node, Section, SectionEntry, Spacing, Statement, StatementKind};
use rustc_hash::FxHashSet;

/// The debug data that the code refers to.
#[derive(Default)]
pub(super) struct DebugUses {
    files: FxHashSet<u32>,
    /// The labels and sections where function names are.
    strings: FxHashSet<Name>,
    /// Whether some name is found by an offset, so that no string may move.
    has_offsets: bool,
}

impl DebugUses {
    pub fn add(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::LocIntermediate(position) => _ = self.files.insert(position.file),
            StatementKind::Loc(Loc { position, inlined }) => {
                if let Some(Inlined { function_name, offset, .. }) = inlined {
                    self.strings.insert(function_name.clone());
                    self.has_offsets |= offset.is_some_and(|offset| offset != 0);
                }
                self.files.insert(position.file);
            }
            _ => {}
        }
    }

    pub fn needed_part(&self, kind: &ItemKind) -> Option<ItemKind> {
        match kind {
            ItemKind::File(file) => self.files.contains(&file.index).then(|| kind.clone()),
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
pub(super) struct Strings<'a> {
    uses: &'a DebugUses,
    /// The sections that must stay as they are.
    whole: FxHashSet<&'a Name>,
    /// The sections in which a used string has begun and not ended.
    open: FxHashSet<&'a Name>,
}

impl<'a> Strings<'a> {
    pub fn new(uses: &'a DebugUses, sections: impl Iterator<Item = &'a Section>) -> Self {
        let has_offsets = |section: &Section| uses.has_offsets && section.entries.iter().any(|it| uses.is_used(it));
        let whole = sections.filter(|section| uses.strings.contains(&section.name) || has_offsets(section));
        Self { uses, whole: whole.map(|section| &section.name).collect(), open: FxHashSet::default() }
    }

    pub fn needed_part(&mut self, section @ Section { name, entries }: &'a Section) -> Option<Section> {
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
