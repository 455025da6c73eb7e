//! Name resolution, as ptxas does it.

use std::ops::Index;
use std::sync::LazyLock;

use ptx_tables::SpecialRegister;
use rustc_hash::FxHashMap;

use super::table::{Entry, Key, Table};
use super::{Binding, Symbol, SymbolId, SymbolKind, VariableInfo, stem};
use crate::{ISA, Name, Origin, Statement, StatementKind};

/// The names that are visible at one point of a module.
///
/// Feed it the module in order: declare what each item or statement declares, and enter and leave blocks. At any point,
/// [`Scopes::resolve`] says what a name means there. A range costs the same whatever its length.
///
/// ```
/// use ptx_ast::names::{Scopes, Symbol};
/// use ptx_ast::{Name, Origin, StateSpace, Storage, Type, Variable};
///
/// let storage = Storage::new(StateSpace::Reg, Type::B32);
/// let range = |count| Symbol::variable(&storage, &Variable::range("%r", count), Origin::Unknown);
/// let mut scopes = Scopes::new();
/// let outer = scopes.declare(range(2_000_000_000)).unwrap();
/// scopes.enter_block(&[]);
/// let inner = scopes.declare(range(4)).unwrap();
///
/// assert_eq!(scopes.resolve(&Name::new("%r3")).unwrap().symbol, inner);
/// assert_eq!(scopes.resolve(&Name::new("%r4")).unwrap().symbol, outer);
/// ```
#[derive(Clone, Debug)]
pub struct Scopes {
    specials: &'static Specials,
    /// The other symbols.
    table: Table,
    /// The ranges that need no further question, with one place for each prefix.
    shortcuts: [Shortcut; SHORTCUTS],
    /// For a block and the hash of a prefix, the single variable with the lowest number, which a range would repeat.
    lowest: FxHashMap<(u32, u32), (u32, SymbolId)>,
    /// A bit for each length that the prefix of a range has had, which spares most other names the search for one.
    prefix_lengths: u64,
    blocks: Vec<Block>,
    /// How many blocks have been entered.
    entered: u32,
}

#[derive(Clone, Copy, Debug)]
struct Block {
    /// How many symbols the blocks around it have.
    start: usize,
    /// Its number, from 1.
    number: u32,
}

const SHORTCUTS: usize = 64;

/// The innermost range with a prefix, if no single name hides a member of it.
#[derive(Clone, Copy, Debug)]
struct Shortcut {
    stem: u64,
    length: u32,
    symbol: SymbolId,
}

impl Shortcut {
    const NONE: Self = Self { stem: 0, length: 0, symbol: SymbolId(0) };

    #[inline]
    fn position(stem: u64) -> usize {
        (stem.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - SHORTCUTS.ilog2())) as usize
    }
}

fn length_bit(prefix: &[u8]) -> u64 {
    1 << (prefix.len() % 64)
}

#[derive(Debug)]
struct Specials {
    symbols: Vec<Symbol>,
    bindings: FxHashMap<Name, Binding>,
}

static SPECIALS: LazyLock<Specials> = LazyLock::new(|| {
    let mut specials = Specials { symbols: Vec::new(), bindings: FxHashMap::default() };
    for (special, symbol) in ISA.specials.iter().zip((0..).map(SymbolId)) {
        let single = Symbol::new(special.name, SymbolKind::Special(special), Origin::Unknown);
        specials.symbols.push(Symbol { range: special.count, ..single });
        let members = special.count.map_or(vec![None], |count| (0..count).map(Some).collect());
        for member in members {
            let suffix = member.map_or(String::new(), |member| member.to_string());
            specials.bindings.insert(format!("{}{suffix}", special.name).into(), Binding { symbol, member });
        }
    }
    specials
});

/// The special register with this name, unless a function declares the name itself.
pub fn special_register(name: &Name) -> Option<&'static SpecialRegister> {
    SPECIALS.bindings.get(name).map(|binding| &ISA.specials[binding.symbol.index()])
}

/// The scope already has a symbol with that name, which stays in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Duplicate {
    /// The earlier symbol.
    pub previous: SymbolId,
}

impl Default for Scopes {
    fn default() -> Self {
        Self::new()
    }
}

impl Scopes {
    /// The module scope, with only the special registers.
    pub fn new() -> Self {
        Self {
            specials: &SPECIALS,
            table: Table::new(),
            shortcuts: [Shortcut::NONE; SHORTCUTS],
            lowest: FxHashMap::default(),
            prefix_lengths: 0,
            blocks: Vec::new(),
            entered: 0,
        }
    }

    /// What `name` means here.
    ///
    /// A member of a range hides a single name of the same block. A label that comes later in the innermost block hides
    /// outer labels, but nothing else. One that comes later in an outer block counts only if nothing else has the name.
    #[inline]
    pub fn resolve(&self, name: &Name) -> Option<Binding> {
        self.shortcut(name).or_else(|| self.resolve_fully(name))
    }

    /// [`Scopes::resolve`], along with the symbol.
    #[inline]
    pub fn lookup(&self, name: &Name) -> Option<(Binding, &Symbol)> {
        match self.shortcut(name) {
            Some(found) => Some((found, &self.entry(found.symbol).symbol)),
            None => self.resolve_fully(name).map(|found| (found, &self[found.symbol])),
        }
    }

    /// The register that `name` means here, if it means one.
    #[inline]
    pub fn register(&self, name: &Name) -> Option<&VariableInfo> {
        self.symbol(name)?.as_register()
    }

    /// The symbol that `name` means here. Its address comes back in a register, which a [`Binding`] would not.
    #[inline(always)]
    pub fn symbol(&self, name: &Name) -> Option<&Symbol> {
        match self.shortcut(name) {
            Some(found) => Some(&self.entry(found.symbol).symbol),
            None => self.symbol_fully(name),
        }
    }

    #[inline(never)]
    fn symbol_fully(&self, name: &Name) -> Option<&Symbol> {
        self.resolve_fully(name).map(|found| &self[found.symbol])
    }

    /// The usual case: a short name in the innermost range with its prefix.
    #[inline(always)]
    fn shortcut(&self, name: &Name) -> Option<Binding> {
        let (stem, member) = stem::split_short(name)?;
        let found = &self.shortcuts[Shortcut::position(stem)];
        (found.stem == stem && member < found.length).then_some(Binding { symbol: found.symbol, member: Some(member) })
    }

    /// To be called whenever the innermost range with this prefix changes.
    fn update_shortcut(&mut self, prefix: &Name) {
        let Some(stem) = stem::short(prefix.as_bytes()) else { return };
        let innermost = self.find(Key::new(prefix.as_bytes(), true)).next().filter(|(_, entry)| !entry.overlaid);
        let shortcut =
            innermost.map(|(symbol, entry)| Shortcut { stem, length: entry.symbol.range.unwrap_or(0), symbol });
        self.shortcuts[Shortcut::position(stem)] = shortcut.unwrap_or(Shortcut::NONE);
    }

    #[inline]
    fn resolve_fully(&self, name: &Name) -> Option<Binding> {
        let single = |symbol| Binding { symbol, member: None };
        let mut label_ahead = None;
        for (id, entry) in self.find(Key::new(name.as_bytes(), false)) {
            if entry.ahead {
                label_ahead.get_or_insert(id);
                continue;
            }
            let is_label = matches!(entry.symbol.kind, SymbolKind::Label);
            let id = label_ahead.filter(|&ahead| is_label && self.is_innermost(self.entry(ahead))).unwrap_or(id);
            let member = self.member(name).filter(|found| self.entry(found.symbol).depth >= entry.depth);
            return member.or(Some(single(id)));
        }
        self.member(name).or_else(|| self.specials.bindings.get(name).copied()).or(label_ahead.map(single))
    }

    /// The member with this name of the innermost range that is long enough.
    #[inline]
    fn member(&self, name: &Name) -> Option<Binding> {
        let may_be_one = self.prefix_lengths != 0 && name.as_bytes().last().is_some_and(u8::is_ascii_digit);
        if may_be_one { self.find_member(name) } else { None }
    }

    fn find_member(&self, name: &Name) -> Option<Binding> {
        let (prefix, member) = stem::split(name)?;
        if self.prefix_lengths & length_bit(prefix) == 0 {
            return None;
        }
        let symbol = self.range_with(Key::new(prefix, true), member)?;
        Some(Binding { symbol, member: Some(member) })
    }

    fn range_with(&self, prefix: Key, member: u32) -> Option<SymbolId> {
        self.find(prefix).find(|(_, entry)| Some(member) < entry.symbol.range).map(|(id, _)| id)
    }

    /// The innermost range with this prefix.
    pub fn range_with_prefix(&self, prefix: &str) -> Option<SymbolId> {
        self.find(Key::new(prefix.as_bytes(), true)).next().map(|(id, _)| id)
    }

    /// Declares a symbol in the innermost block. A function goes to the module scope, wherever it is declared.
    ///
    /// # Errors
    /// If that scope has the name already. This is also the answer to a prototype's definition, and to a repeated
    /// `.extern` declaration, which both mean the earlier symbol.
    pub fn declare(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        if symbol.range.is_some() { self.declare_range(symbol) } else { self.declare_single(symbol) }
    }

    fn declare_single(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let key = Key::new(symbol.name.as_bytes(), false);
        let depth = if matches!(symbol.kind, SymbolKind::Function(_)) { 0 } else { self.depth() };
        let is_label = matches!(symbol.kind, SymbolKind::Label);
        let mut announced = None;
        for (id, entry) in self.find(key).take_while(|(_, entry)| entry.depth as usize >= depth) {
            // A prototype also needs its name to be free in the block where it stands.
            match (entry.depth as usize == depth || self.is_innermost(entry), entry.ahead) {
                (false, _) => {}
                (true, true) => announced = Some(id).filter(|_| is_label),
                (true, false) => return Err(Duplicate { previous: id }),
            }
        }
        if let Some(special) = (depth == 0).then(|| self.specials.bindings.get(&symbol.name)).flatten() {
            return Err(Duplicate { previous: special.symbol });
        }
        self.declare_over_ranges(&symbol, depth)?;
        match announced {
            Some(id) => {
                self.entry_mut(id).ahead = false;
                Ok(id)
            }
            None => {
                let hash = key.hash;
                Ok(self.insert(symbol, hash, depth, false))
            }
        }
    }

    /// Relates a single name that ends in a number to the ranges with its prefix, earlier and later.
    fn declare_over_ranges(&mut self, symbol: &Symbol, depth: usize) -> Result<(), Duplicate> {
        let Some((prefix, number)) = stem::split(&symbol.name) else { return Ok(()) };
        let (key, is_variable) = (Key::new(prefix, true), matches!(symbol.kind, SymbolKind::Variable(_)));
        if let Some(range) = self.range_with(key, number) {
            if self.entry(range).depth as usize != depth {
                self.entry_mut(range).overlaid = true;
                self.update_shortcut(&self[range].name.clone());
            } else if !matches!(symbol.kind, SymbolKind::Label) {
                return Err(Duplicate { previous: range });
            }
        }
        // A later range repeats `x1`, but not `x01`.
        if is_variable && !matches!(symbol.name.as_bytes()[prefix.len()..], [b'0', _, ..]) {
            let (place, new) = ((self.block_number(), key.hash), (number, self.next_id()));
            self.lowest.entry(place).and_modify(|lowest| *lowest = new.min(*lowest)).or_insert(new);
        }
        Ok(())
    }

    fn declare_range(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let prefix = symbol.name.clone();
        let key = Key::new(prefix.as_bytes(), true);
        if let Some((previous, _)) = self.find(key).next().filter(|(_, entry)| self.is_innermost(entry)) {
            return Err(Duplicate { previous });
        }
        let repeated = self.lowest.get(&(self.block_number(), key.hash)).copied().filter(|&(number, id)| {
            Some(number) < symbol.range
                && stem::split(&self[id].name).is_some_and(|(other, _)| other == prefix.as_bytes())
        });
        // The range is declared all the same.
        self.prefix_lengths |= length_bit(prefix.as_bytes());
        let id = self.insert(symbol, key.hash, self.depth(), false);
        self.update_shortcut(&prefix);
        repeated.map_or(Ok(id), |(_, previous)| Err(Duplicate { previous }))
    }

    /// Replaces what is known of a symbol.
    pub fn redefine(&mut self, id: SymbolId, kind: SymbolKind) {
        self.entry_mut(id).symbol.kind = kind;
    }

    /// Opens a block, and announces the labels among its statements so that earlier branches can name them.
    pub fn enter_block<'a>(&mut self, statements: impl IntoIterator<Item = &'a Statement>) {
        self.entered += 1;
        self.blocks.push(Block { start: self.table.open.len(), number: self.entered });
        for statement in statements {
            let StatementKind::Label(name) = &statement.kind else { continue };
            let key = Key::new(name.as_bytes(), false);
            if self.find(key).next().is_none_or(|(_, twin)| !self.is_innermost(twin)) {
                let label = Symbol::new(name.clone(), SymbolKind::Label, statement.origin());
                self.insert(label, key.hash, self.depth(), true);
            }
        }
    }

    /// Closes the innermost block or function. At module scope it does nothing.
    pub fn leave_block(&mut self) {
        let Some(block) = self.blocks.pop() else { return };
        for _ in block.start..self.table.open.len() {
            let range = self.table.close_last().filter(|entry| entry.symbol.range.is_some());
            if let Some(prefix) = range.map(|entry| entry.symbol.name.clone()) {
                self.update_shortcut(&prefix);
            }
        }
    }

    /// The number of open blocks: 0 at module scope, and 1 directly in a function.
    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    /// The depth at which a symbol was declared. Special registers are at 0.
    #[inline]
    pub fn depth_of(&self, id: SymbolId) -> usize {
        id.index().checked_sub(self.specials.symbols.len()).map_or(0, |index| self.table.entries[index].depth as usize)
    }

    /// Every symbol so far, in the order of [`SymbolId::index`], also those whose block has ended.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = (SymbolId, &Symbol)> {
        (0..self.next_id().0).map(|index| (SymbolId(index), &self[SymbolId(index)]))
    }

    fn block_number(&self) -> u32 {
        self.blocks.last().map_or(0, |block| block.number)
    }

    #[inline]
    fn find(&self, key: Key) -> impl Iterator<Item = (SymbolId, &Entry)> {
        self.table.find(key).map(|(position, entry)| (self.id_at(position), entry))
    }

    #[inline]
    fn insert(&mut self, symbol: Symbol, hash: u32, depth: usize, ahead: bool) -> SymbolId {
        let position = self.table.insert(symbol, hash, depth, ahead);
        self.id_at(position)
    }

    fn is_innermost(&self, entry: &Entry) -> bool {
        entry.depth as usize == self.depth()
    }

    fn next_id(&self) -> SymbolId {
        self.id_at(self.table.entries.len())
    }

    #[inline]
    fn id_at(&self, position: usize) -> SymbolId {
        SymbolId((self.specials.symbols.len() + position) as u32)
    }

    #[inline]
    fn entry(&self, id: SymbolId) -> &Entry {
        &self.table.entries[id.index() - self.specials.symbols.len()]
    }

    fn entry_mut(&mut self, id: SymbolId) -> &mut Entry {
        &mut self.table.entries[id.index() - self.specials.symbols.len()]
    }
}

impl Index<SymbolId> for Scopes {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        self.specials.symbols.get(id.index()).unwrap_or_else(|| &self.entry(id).symbol)
    }
}
