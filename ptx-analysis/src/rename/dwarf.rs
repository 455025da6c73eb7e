//! Keeps DWARF data right when symbols are renamed.

use ptx_ast::names::{Binding, Occurrence};
use ptx_ast::{Integer, ItemKind, Module, Name, Section, SectionEntry};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dwarf_names::{Index, Slot, Spelling, sections};
use super::{Plan, RenameError, Resolved};
use crate::VisitMut;
use crate::strip::names_in;

/// The bytes of a shorter name could as well be other data.
const SHORTEST_CERTAIN_NAME: usize = 3;

/// The changes that a renaming needs in the sections.
#[derive(Default)]
pub(super) struct Edits {
    names: FxHashMap<Name, Name>,
    bytes: Vec<(Slot, u8)>,
}

impl Edits {
    pub fn plan(module: &Module, resolved: &Resolved, plan: &Plan) -> Result<Self, RenameError> {
        if sections(module).next().is_none() {
            return Ok(Self::default());
        }
        let index = &Index::new(resolved);
        let mut planner = Planner { resolved, plan, index, registers: FxHashMap::default(), edits: Self::default() };
        planner.plan_names(sections(module).map(|(_, section)| section))?;
        index.for_each_spelling(module, |spelling| planner.plan_register(spelling))?;
        Ok(planner.edits)
    }

    pub fn apply(mut self, module: &mut Module) {
        for &(Slot { item, entry, element }, byte) in &self.bytes {
            let ItemKind::Section(section) = &mut module.items[item].kind else { continue };
            match &mut section.entries[entry].kind {
                SectionEntry::Packed(data) => data[element].value = byte.into(),
                SectionEntry::Integers(_, values) => values[element] = Integer::new(byte.into(), values[element].radix),
                _ => {}
            }
        }
        for item in &mut module.items {
            if let ItemKind::Section(section) = &mut item.kind
                && !self.names.is_empty()
            {
                self.visit_section_mut(section);
            }
        }
    }
}

impl VisitMut for Edits {
    fn visit_debug_name_mut(&mut self, name: &mut Name) {
        if let Some(new) = self.names.get(name) {
            *name = new.clone();
        }
    }
}

struct Planner<'a> {
    resolved: &'a Resolved,
    plan: &'a Plan,
    index: &'a Index<'a>,
    /// The number that replaces each number of each function, once worked out.
    registers: FxHashMap<(Option<usize>, u128), Option<u128>>,
    edits: Edits,
}

impl Planner<'_> {
    /// The new name that all of `candidates` get, if any.
    fn common_name(&self, old: &str, candidates: &[Binding]) -> Result<Option<Name>, RenameError> {
        let mut names = candidates.iter().map(|&binding| self.plan.new_name(Occurrence::Uses(binding)));
        let first = names.next().flatten();
        if names.all(|name| name == first) { Ok(first) } else { Err(RenameError::AmbiguousInDebugData(old.into())) }
    }

    fn plan_names<'s>(&mut self, sections: impl Iterator<Item = &'s Section>) -> Result<(), RenameError> {
        let (mut own_labels, mut seen, mut used) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for entry in sections.flat_map(|section| &section.entries) {
            own_labels.extend(if let SectionEntry::Label(label) = &entry.kind { Some(label) } else { None });
            used.extend(names_in(&entry.kind).iter().filter(|&name| seen.insert(name)));
        }

        // Each name that the sections will have, and what it is now.
        let mut future: FxHashMap<_, _> = own_labels.iter().map(|&label| (label.clone(), None)).collect();
        for old in used.into_iter().filter(|name| !own_labels.contains(name)) {
            let new = self.common_name(old.as_str(), &self.index.candidates(old.as_str(), None))?;
            let is_taken = new.as_ref().is_some_and(|new| self.is_kept(new));
            let spelling = new.as_ref().unwrap_or(old);
            if is_taken || future.insert(spelling.clone(), Some(old)).is_some() {
                return Err(RenameError::AmbiguousInDebugData(spelling.clone()));
            }
            self.edits.names.extend(new.map(|new| (old.clone(), new)));
        }
        for &(id, _) in &self.resolved.symbols {
            let symbol = &self.resolved.scopes[id];
            if let Some(new) = self.plan.names[id.index()].as_ref().filter(|_| symbol.range.is_none())
                && future.get(new).is_some_and(|old| *old != Some(&symbol.name))
            {
                return Err(RenameError::AmbiguousInDebugData(new.clone()));
            }
        }
        Ok(())
    }

    /// Whether some symbol has this name and is not renamed.
    fn is_kept(&self, name: &Name) -> bool {
        self.index
            .candidates(name.as_str(), None)
            .into_iter()
            .any(|binding| self.plan.parts(Occurrence::Uses(binding)).is_none())
    }

    /// Returns whether the bytes spell a register that is renamed.
    fn plan_register(&mut self, spelling: &Spelling<'_>) -> Result<bool, RenameError> {
        let key = (spelling.function, spelling.number);
        let new = match self.registers.get(&key) {
            Some(&known) => known,
            None => {
                let new = self.replacement(spelling)?;
                *self.registers.entry(key).or_insert(new)
            }
        };
        let Some(new) = new else { return Ok(false) };
        let edit = |(index, &(slot, old)): (usize, &(Slot, u8))| (slot, (new >> (7 * index)) as u8 & 0x7F | old & 0x80);
        self.edits.bytes.extend(spelling.digits.iter().enumerate().map(edit));
        Ok(true)
    }

    /// The number for the new name of the register, if the bytes spell one that is renamed.
    fn replacement(&self, spelling: &Spelling<'_>) -> Result<Option<u128>, RenameError> {
        let (Some(old), length) = (&spelling.text(), spelling.digits.len()) else { return Ok(None) };
        let Some(new) = self.common_name(old, &self.index.registers(spelling))? else { return Ok(None) };

        // More or fewer bytes would move everything after them, and DWARF is full of offsets.
        let number = new.as_bytes().iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        let fits =
            new.as_bytes().len() == old.len() && (u128::BITS - number.leading_zeros()).div_ceil(7) as usize == length;
        if fits && old.len() >= SHORTEST_CERTAIN_NAME {
            Ok(Some(number))
        } else {
            Err(RenameError::SpelledInDebugData(old.as_str().into()))
        }
    }
}
