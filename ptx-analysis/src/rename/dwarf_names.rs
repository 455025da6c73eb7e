//! Finds the symbols that DWARF data names.
//!
//! A section refers to labels, variables and parameters by name, whichever function they are in. It refers to a
//! register by `DW_OP_regx` or `DW_OP_bregx`, with the bytes of the name as the digits of one LEB128 number. Such a
//! register belongs to the function whose label the section named last: a subprogram, a lexical block and an entry of a
//! location list all start with their address range.

use ptx_ast::names::{Binding, SymbolId, split_member};
use ptx_ast::{ItemKind, Module, Name, Section, SectionEntry, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolved;
use crate::strip::{names_in, names_in_dwarf};

const DW_OP_REGX: u8 = 0x90;
const DW_OP_BREGX: u8 = 0x92;
/// The sections that hold location expressions, by the start of their names.
const LOCATION_SECTIONS: [&str; 2] = [".debug_info", ".debug_loc"];
/// The most bytes of LEB128 that are read as one name.
const LONGEST_NUMBER: usize = 18;

/// Where one `.b8` value is.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub item: usize,
    pub entry: usize,
    pub element: usize,
}

/// Bytes that may be the name of a register.
pub(super) struct Spelling<'a> {
    /// The item of the function that is being described, if that is known.
    pub function: Option<usize>,
    pub digits: &'a [(Slot, u8)],
    pub number: u128,
}

impl Spelling<'_> {
    pub fn text(&self) -> Option<String> {
        String::from_utf8(self.number.to_be_bytes()[self.number.leading_zeros() as usize / 8..].into()).ok()
    }
}

/// All that the sections of a module may mean by their names.
pub(super) fn pinned(module: &Module, resolved: &Resolved) -> FxHashSet<Binding> {
    if sections(module).next().is_none() {
        return FxHashSet::default();
    }
    let index = Index::new(resolved);
    let named = names_in_dwarf(module).into_iter().flat_map(|name| index.candidates(name.as_str(), None));
    let (mut pinned, mut seen) = (named.collect::<FxHashSet<_>>(), FxHashSet::default());
    let Ok(()) = index.for_each_spelling::<!>(module, |spelling| {
        if seen.insert((spelling.function, spelling.number)) {
            pinned.extend(index.registers(spelling));
        }
        Ok(false)
    });
    pinned
}

/// Each section, with the position of its item.
pub(super) fn sections(module: &Module) -> impl Iterator<Item = (usize, &Section)> {
    let items = module.items.iter().enumerate();
    items.filter_map(
        |(index, item)| if let ItemKind::Section(section) = &item.kind { Some((index, section)) } else { None },
    )
}

/// The symbols of a module by name, whatever their scope.
pub(super) struct Index<'a> {
    resolved: &'a Resolved,
    /// The symbols with each name or prefix, and their items, in order.
    symbols: FxHashMap<&'a [u8], Vec<(usize, SymbolId)>>,
}

impl<'a> Index<'a> {
    pub fn new(resolved: &'a Resolved) -> Self {
        let mut symbols = FxHashMap::<_, Vec<_>>::default();
        for &(id, item) in &resolved.symbols {
            symbols.entry(resolved.scopes[id].name.as_bytes()).or_default().push((item, id));
        }
        Self { resolved, symbols }
    }

    /// The symbols that `name` may mean, in the function at `item` or else anywhere.
    pub fn candidates(&self, name: &str, item: Option<usize>) -> Vec<Binding> {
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

    /// The registers that some bytes may spell.
    pub fn registers(&self, spelling: &Spelling<'_>) -> Vec<Binding> {
        let mut found = spelling.text().map(|name| self.candidates(&name, spelling.function)).unwrap_or_default();
        found.retain(|binding| self.resolved.scopes[binding.symbol].as_register().is_some());
        found
    }

    /// The item of the only function that declares `name`.
    fn owner(&self, name: &Name) -> Option<usize> {
        match self.symbols.get(name.as_bytes())?[..] {
            [(item, id)] if self.resolved.scopes.depth_of(id) > 0 => Some(item),
            _ => None,
        }
    }

    /// Offers `visit` each number that follows an operation on a register. It says whether that was a name, in which case
    /// the number's own bytes are not searched for an operation.
    pub fn for_each_spelling<E>(
        &self,
        module: &Module,
        mut visit: impl FnMut(&Spelling<'_>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let has_locations =
            |section: &Section| LOCATION_SECTIONS.iter().any(|start| section.name.as_str().starts_with(start));
        for (item, section) in sections(module).filter(|(_, section)| has_locations(section)) {
            let mut reader = Reader::default();
            for (entry, node) in section.entries.iter().enumerate() {
                let mut read = |element, ty: Type, value: u8| {
                    reader.read(Slot { item, entry, element }, (ty == Type::B8).then_some(value), &mut visit)
                };
                match &node.kind {
                    SectionEntry::Packed(data) => {
                        data.iter().enumerate().try_for_each(|(at, it)| read(at, it.ty, it.value as u8))?
                    }
                    SectionEntry::Integers(ty, row) => {
                        row.iter().enumerate().try_for_each(|(at, it)| read(at, *ty, it.bits() as u8))?
                    }
                    SectionEntry::Label(_) | SectionEntry::Trivia(_) => {}
                    other => {
                        reader.recent.clear();
                        reader.function = names_in(other).iter().find_map(|name| self.owner(name)).or(reader.function);
                    }
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Reader {
    /// The run of bytes with the top bit set that has just been read.
    recent: Vec<(Slot, u8)>,
    function: Option<usize>,
}

impl Reader {
    /// Takes the next value of a section, which is `None` if it is not a byte.
    #[inline]
    fn read<E>(
        &mut self,
        slot: Slot,
        byte: Option<u8>,
        visit: &mut impl FnMut(&Spelling<'_>) -> Result<bool, E>,
    ) -> Result<(), E> {
        // Both operations have the top bit set, as have all bytes of a number but the last.
        let Some(byte) = byte.filter(|&byte| byte >= 0x80 || !self.recent.is_empty()) else {
            self.recent.clear();
            return Ok(());
        };
        self.recent.push((slot, byte));
        if byte >= 0x80 {
            return Ok(());
        }
        let starts = self.recent.len().saturating_sub(LONGEST_NUMBER + 1)..self.recent.len();
        for start in starts.filter(|&start| matches!(self.recent[start].1, DW_OP_REGX | DW_OP_BREGX)) {
            let digits = &self.recent[start + 1..];
            let number = digits.iter().rev().fold(0, |number, (_, byte)| number << 7 | u128::from(byte & 0x7F));
            if visit(&Spelling { function: self.function, digits, number })? {
                break;
            }
        }
        self.recent.clear();
        Ok(())
    }
}
