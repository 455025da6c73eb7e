//! Keeps DWARF data right when symbols are renamed.
//!
//! A section refers to labels, variables and parameters by name, whichever function they are in. It refers to a
//! register by `DW_OP_regx` or `DW_OP_bregx`, with the bytes of the name as the digits of one LEB128 number. Such a
//! register belongs to the function whose label the section named last: a subprogram, a lexical block and an entry of a
//! location list all start with their address range.

use ptx_ast::names::{Binding, SymbolId, split_member};
use ptx_ast::{Integer, ItemKind, Module, Name, Section, SectionEntry, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Plan, RenameError, Resolved};
use crate::VisitMut;
use ptx_ast::names::Occurrence;

const DW_OP_REGX: u8 = 0x90;
const DW_OP_BREGX: u8 = 0x92;
/// The sections that hold location expressions, by the start of their names.
const LOCATION_SECTIONS: [&str; 2] = [".debug_info", ".debug_loc"];
/// The bytes of a shorter name could as well be other data.
const SHORTEST_CERTAIN_NAME: usize = 3;
/// The most bytes of LEB128 that are read as one name.
const LONGEST_NUMBER: usize = 18;

/// The changes that a renaming needs in the sections.
#[derive(Default)]
pub(super) struct Edits {
    names: FxHashMap<Name, Name>,
    bytes: Vec<(Slot, u8)>,
}

/// Where one `.b8` value is.
#[derive(Clone, Copy)]
struct Slot {
    item: usize,
    entry: usize,
    element: usize,
}

impl Edits {
    pub fn plan(module: &Module, resolved: &Resolved, plan: &Plan) -> Result<Self, RenameError> {
        let items = module.items.iter().enumerate();
        let sections: Vec<_> = items
            .filter_map(|(index, it)| if let ItemKind::Section(it) = &it.kind { Some((index, it)) } else { None })
            .collect();
        if sections.is_empty() {
            return Ok(Self::default());
        }
        let mut symbols = FxHashMap::<_, Vec<_>>::default();
        for &(id, item) in &resolved.symbols {
            symbols.entry(resolved.scopes[id].name.as_bytes()).or_default().push((item, id));
        }
        let mut planner = Planner { resolved, plan, symbols, registers: FxHashMap::default(), edits: Self::default() };
        planner.plan_names(sections.iter().map(|(_, section)| *section))?;
        for (item, section) in sections {
            if LOCATION_SECTIONS.iter().any(|start| section.name.as_str().starts_with(start)) {
                planner.plan_registers(item, section)?;
            }
        }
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
    /// The symbols with each name or prefix, and their items, in order.
    symbols: FxHashMap<&'a [u8], Vec<(usize, SymbolId)>>,
    /// The number that replaces each number of each function, once worked out.
    registers: FxHashMap<(Option<usize>, u128), Option<u128>>,
    edits: Edits,
}

impl Planner<'_> {
    /// The symbols that `name` may mean, in the function at `item` or else anywhere.
    fn candidates(&self, name: &str, item: Option<usize>) -> Vec<Binding> {
        let name = Name::new(name);
        let spellings = [name.as_str()].into_iter().chain(split_member(&name).map(|(prefix, _)| prefix));
        let lists = spellings.filter_map(|spelling| self.symbols.get(spelling.as_bytes()));
        let declared = lists.flat_map(|all| match item {
            Some(item) => &all[all.partition_point(|it| it.0 < item)..all.partition_point(|it| it.0 <= item)],
            None => all,
        });
        let binding = |&(_, symbol): &(usize, SymbolId)| {
            Some(Binding { symbol, member: self.resolved.scopes[symbol].declares(&name)? })
        };
        declared.filter_map(binding).collect()
    }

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
            let new = self.common_name(old.as_str(), &self.candidates(old.as_str(), None))?;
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
        self.candidates(name.as_str(), None)
            .into_iter()
            .any(|binding| self.plan.parts(Occurrence::Uses(binding)).is_none())
    }

    fn plan_registers(&mut self, item: usize, section: &Section) -> Result<(), RenameError> {
        let mut reader = Reader::default();
        for (entry, node) in section.entries.iter().enumerate() {
            let slot = |element| Slot { item, entry, element };
            match &node.kind {
                SectionEntry::Packed(data) => {
                    for (element, datum) in data.iter().enumerate() {
                        self.read(&mut reader, slot(element), (datum.ty == Type::B8).then_some(datum.value as u8))?;
                    }
                }
                SectionEntry::Integers(ty, values) => {
                    for (element, value) in values.iter().enumerate() {
                        self.read(&mut reader, slot(element), (*ty == Type::B8).then_some(value.bits() as u8))?;
                    }
                }
                SectionEntry::Label(_) | SectionEntry::Trivia(_) => {}
                other => {
                    reader.recent.clear();
                    reader.function = names_in(other).iter().find_map(|name| self.owner(name)).or(reader.function);
                }
            }
        }
        Ok(())
    }

    /// The item of the only function that declares `name`.
    fn owner(&self, name: &Name) -> Option<usize> {
        match self.symbols.get(name.as_bytes())?[..] {
            [(item, id)] if self.resolved.scopes.depth_of(id) > 0 => Some(item),
            _ => None,
        }
    }

    /// Takes the next value of a section, which is `None` if it is not a byte.
    #[inline]
    fn read(&mut self, reader: &mut Reader, slot: Slot, byte: Option<u8>) -> Result<(), RenameError> {
        // Both operations have the top bit set, as have all bytes of a number but the last.
        let Some(byte) = byte.filter(|&byte| byte >= 0x80 || !reader.recent.is_empty()) else {
            reader.recent.clear();
            return Ok(());
        };
        reader.recent.push((slot, byte));
        if byte < 0x80 {
            self.plan_register(reader)?;
            reader.recent.clear();
        }
        Ok(())
    }

    /// Looks for an operation and a register's name in the bytes that end with the last byte of a number.
    fn plan_register(&mut self, Reader { recent, function }: &Reader) -> Result<(), RenameError> {
        let starts = recent.len().saturating_sub(LONGEST_NUMBER + 1)..recent.len();
        for start in starts.filter(|&start| matches!(recent[start].1, DW_OP_REGX | DW_OP_BREGX)) {
            let digits = &recent[start + 1..];
            let old = digits.iter().rev().fold(0, |number, (_, byte)| number << 7 | u128::from(byte & 0x7F));
            let new = match self.registers.get(&(*function, old)) {
                Some(&known) => known,
                None => {
                    let new = self.replacement(old, digits.len(), *function)?;
                    *self.registers.entry((*function, old)).or_insert(new)
                }
            };
            if let Some(new) = new {
                let byte = |index: usize| (new >> (7 * index)) as u8 & 0x7F | digits[index].1 & 0x80;
                self.edits.bytes.extend(digits.iter().enumerate().map(|(index, &(slot, _))| (slot, byte(index))));
                break;
            }
        }
        Ok(())
    }

    /// The number for the new name of the register that `number` spells, if it spells one that is renamed.
    fn replacement(&self, number: u128, length: usize, function: Option<usize>) -> Result<Option<u128>, RenameError> {
        let bytes = number.to_be_bytes();
        let Ok(old) = str::from_utf8(&bytes[number.leading_zeros() as usize / 8..]) else { return Ok(None) };
        let mut registers = self.candidates(old, function);
        registers.retain(|binding| self.resolved.scopes[binding.symbol].as_register().is_some());
        let Some(new) = self.common_name(old, &registers)? else { return Ok(None) };

        // More or fewer bytes would move everything after them, and DWARF is full of offsets.
        let number = new.as_bytes().iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        let fits =
            new.as_bytes().len() == old.len() && (u128::BITS - number.leading_zeros()).div_ceil(7) as usize == length;
        if fits && old.len() >= SHORTEST_CERTAIN_NAME {
            Ok(Some(number))
        } else {
            Err(RenameError::SpelledInDebugData(old.into()))
        }
    }
}

#[derive(Default)]
struct Reader {
    /// The run of bytes with the top bit set that has just been read.
    recent: Vec<(Slot, u8)>,
    /// The item of the function that is being described, if that is known.
    function: Option<usize>,
}

/// The names that a row refers to.
fn names_in(entry: &SectionEntry) -> &[Name] {
    match entry {
        SectionEntry::Address(_, name, _) => std::slice::from_ref(name),
        SectionEntry::Difference(_, names) => &names[..],
        _ => &[],
    }
}
