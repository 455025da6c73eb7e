//! Name resolution, as ptxas does it.

mod stem;
mod symbol;
mod walk;

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::LazyLock;

use ptx_ast::{ISA, Name, Origin, Statement, StatementKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use stem::split;
pub(crate) use stem::split_text;
pub(crate) use symbol::list_length;
pub use symbol::{Binding, Symbol, SymbolId, SymbolKind, VariableInfo, VariableRole};
pub(crate) use walk::for_each_name;

/// The names that are visible at one point of a module.
///
/// Feed it the module in order: declare what each item or statement declares, and enter and leave blocks. At any point,
/// [`Scopes::resolve`] says what a name means there. A range costs the same whatever its length.
///
/// ```
/// use ptx_ast::{Name, Origin, StateSpace, Storage, Type, Variable};
/// use ptx_check::{Scopes, Symbol};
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
    /// Every symbol declared so far, after the special registers.
    entries: Vec<Entry>,
    /// The innermost symbol with each name.
    names: FxHashMap<Name, SymbolId>,
    /// The innermost range with each prefix of up to eight bytes.
    short_ranges: FxHashMap<u64, SymbolId>,
    long_ranges: FxHashMap<Box<[u8]>, SymbolId>,
    /// The part of `short_ranges` that needs no further question, in a table with one place for each prefix.
    shortcuts: [Shortcut; SHORTCUTS],
    /// For a block and the hash of a prefix, the single variable with the lowest number, which a range would repeat.
    lowest: FxHashMap<(usize, u64), (u32, SymbolId)>,
    /// The symbols of the open blocks, in order.
    open: Vec<SymbolId>,
    /// For each open block, where it starts in `open`, and a number that no other block with symbols has.
    blocks: Vec<(usize, usize)>,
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

#[derive(Clone, Debug)]
struct Entry {
    symbol: Symbol,
    /// The next outer symbol with the same name, or range with the same prefix.
    hidden: Option<SymbolId>,
    depth: u32,
    /// For a label, that the walk has not come to it yet.
    ahead: bool,
    /// For a range, that a single name has been declared over one of its members.
    overlaid: bool,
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
        /// Enough for a small kernel, which then never waits for a table to grow.
        const ROOM: usize = 14;
        Self {
            specials: &SPECIALS,
            entries: Vec::with_capacity(ROOM),
            names: FxHashMap::with_capacity_and_hasher(ROOM, FxBuildHasher),
            short_ranges: FxHashMap::with_capacity_and_hasher(ROOM, FxBuildHasher),
            long_ranges: FxHashMap::default(),
            shortcuts: [Shortcut::NONE; SHORTCUTS],
            lowest: FxHashMap::default(),
            open: Vec::with_capacity(ROOM),
            blocks: Vec::new(),
        }
    }

    /// What `name` means here. A label that comes later in an open block counts only if nothing else has the name.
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
        self.lookup(name)?.1.as_register()
    }

    /// The usual case: a short name in the innermost range with its prefix.
    #[inline(always)]
    fn shortcut(&self, name: &Name) -> Option<Binding> {
        let (stem, member) = stem::split_short(name)?;
        let found = &self.shortcuts[Shortcut::position(stem)];
        (found.stem == stem && member < found.length).then_some(Binding { symbol: found.symbol, member: Some(member) })
    }

    /// To be called whenever the innermost range with this prefix changes.
    fn update_shortcut(&mut self, stem: u64) {
        let innermost = self.short_ranges.get(&stem).filter(|&&id| !self.entry(id).overlaid);
        let shortcut = innermost.map(|&symbol| Shortcut { stem, length: self[symbol].range.unwrap_or(0), symbol });
        self.shortcuts[Shortcut::position(stem)] = shortcut.unwrap_or(Shortcut::NONE);
    }

    fn resolve_fully(&self, name: &Name) -> Option<Binding> {
        let single = |symbol| Binding { symbol, member: None };
        let innermost = self.names.get(name).copied();
        let declared = self.chain(innermost).find(|&id| !self.entry(id).ahead);
        match (declared, self.member(name)) {
            (Some(id), Some(member)) if self.entry(member.symbol).depth > self.entry(id).depth => Some(member),
            (Some(id), _) => Some(single(id)),
            (None, member) => member.or_else(|| self.specials.bindings.get(name).copied()).or(innermost.map(single)),
        }
    }

    /// The member with this name of the innermost range that is long enough.
    fn member(&self, name: &Name) -> Option<Binding> {
        let (innermost, member) = match stem::split_short(name) {
            Some((stem, member)) => (self.short_ranges.get(&stem).copied(), member),
            None => split(name).map(|(prefix, member)| (self.range_at(prefix), member))?,
        };
        let symbol = self.chain(innermost).find(|&id| Some(member) < self[id].range)?;
        Some(Binding { symbol, member: Some(member) })
    }

    /// The innermost range with this prefix.
    pub fn range_with_prefix(&self, prefix: &str) -> Option<SymbolId> {
        self.range_at(prefix.as_bytes())
    }

    fn range_at(&self, prefix: &[u8]) -> Option<SymbolId> {
        stem::short(prefix).map_or_else(|| self.long_ranges.get(prefix), |stem| self.short_ranges.get(&stem)).copied()
    }

    /// Makes `range` the innermost with this prefix, and returns the one that was.
    fn set_range(&mut self, prefix: &[u8], range: Option<SymbolId>) -> Option<SymbolId> {
        match (stem::short(prefix), range) {
            (Some(stem), _) => {
                let hidden = match range {
                    Some(range) => self.short_ranges.insert(stem, range),
                    None => self.short_ranges.remove(&stem),
                };
                self.update_shortcut(stem);
                hidden
            }
            (None, Some(range)) => self.long_ranges.insert(prefix.into(), range),
            (None, None) => self.long_ranges.remove(prefix),
        }
    }

    /// Declares a symbol in the innermost block. A function goes to the module scope, wherever it is declared.
    ///
    /// # Errors
    /// If that scope has the name already. This is also the answer to a prototype's definition, and to a repeated
    /// `.extern` declaration, which both mean the earlier symbol.
    pub fn declare(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        match symbol.kind {
            _ if symbol.range.is_some() => self.declare_range(symbol),
            SymbolKind::Function(_) if !self.blocks.is_empty() => self.declare_outermost(symbol),
            SymbolKind::Label => self.reach_label(&symbol.name, symbol.origin),
            _ => self.declare_single(symbol),
        }
    }

    fn declare_single(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let is_variable = matches!(symbol.kind, SymbolKind::Variable(_));
        let special = self.blocks.is_empty().then(|| self.specials.bindings.get(&symbol.name)).flatten();
        let member = self.member(&symbol.name).map(|member| member.symbol);
        let repeated = member.filter(|&range| self.is_innermost(range) && (is_variable || self.blocks.is_empty()));
        let declared = self.chain(self.names.get(&symbol.name).copied()).find(|&id| !self.entry(id).ahead);
        let previous = declared.filter(|&id| self.is_innermost(id));
        if let Some(previous) = previous.or(repeated).or(special.map(|special| special.symbol)) {
            return Err(Duplicate { previous });
        }

        let id = self.next_id();
        self.overlay(member);
        // A range declares `x1` but not `x01`.
        if let Some((prefix, number)) = split(&symbol.name).filter(|_| is_variable)
            && symbol.name.as_bytes().len() - prefix.len() == number.checked_ilog10().unwrap_or(0) as usize + 1
        {
            let lowest = self.lowest.entry(self.lowest_key(prefix)).or_insert((number, id));
            *lowest = (*lowest).min((number, id));
        }
        let hidden = self.names.insert(symbol.name.clone(), id);
        Ok(self.push(symbol, hidden, false))
    }

    fn declare_range(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let name = symbol.name.clone();
        let prefix = name.as_bytes();
        let repeated = self.lowest.get(&self.lowest_key(prefix)).filter(|&&(number, id)| {
            Some(number) < symbol.range && split(&self[id].name).is_some_and(|(other, _)| other == prefix)
        });
        let (previous, id) = (self.range_at(prefix).filter(|&id| self.is_innermost(id)), self.next_id());
        if let Some(previous) = previous {
            return Err(Duplicate { previous });
        }
        // The other members are declared all the same.
        let result = repeated.map_or(Ok(id), |&(_, previous)| Err(Duplicate { previous }));
        self.push(symbol, None, false);
        self.entry_mut(id).hidden = self.set_range(prefix, Some(id));
        result
    }

    fn declare_outermost(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let id = self.next_id();
        match self.chain(self.names.get(&symbol.name).copied()).last() {
            Some(previous) if self.entry(previous).depth == 0 => return Err(Duplicate { previous }),
            Some(inner) => self.entry_mut(inner).hidden = Some(id),
            None => _ = self.names.insert(symbol.name.clone(), id),
        }
        self.entries.push(Entry { symbol, hidden: None, depth: 0, ahead: false, overlaid: false });
        Ok(id)
    }

    /// Replaces what is known of a symbol.
    pub(crate) fn redefine(&mut self, id: SymbolId, kind: SymbolKind) {
        self.entry_mut(id).symbol.kind = kind;
    }

    /// Comes to the label `name:`, which [`Scopes::enter_block`] may have announced.
    pub(crate) fn reach_label(&mut self, name: &Name, origin: Origin) -> Result<SymbolId, Duplicate> {
        match self.names.get(name).copied().filter(|&id| self.is_innermost(id)) {
            Some(id) if self.entry(id).ahead => {
                self.entry_mut(id).ahead = false;
                self.overlay(self.member(name).map(|member| member.symbol));
                Ok(id)
            }
            _ => self.declare_single(Symbol::new(name, SymbolKind::Label, origin)),
        }
    }

    /// Opens a block, and announces the labels among its statements so that earlier branches can name them.
    pub fn enter_block(&mut self, statements: &[Statement]) {
        self.blocks.push((self.open.len(), self.entries.len() << 16 | (self.blocks.len() + 1)));
        for statement in statements {
            if let StatementKind::Label(name) = &statement.kind {
                let id = self.next_id();
                match self.names.insert(name.clone(), id) {
                    Some(twin) if self.is_innermost(twin) => _ = self.names.insert(name.clone(), twin),
                    hidden => _ = self.push(Symbol::new(name, SymbolKind::Label, statement.origin()), hidden, true),
                }
            }
        }
    }

    /// Closes the innermost block or function. At module scope it does nothing.
    pub fn leave_block(&mut self) {
        let Some((start, _)) = self.blocks.pop() else { return };
        for position in (start..self.open.len()).rev() {
            let Entry { symbol, hidden, .. } = &self.entries[self.open[position].index() - self.specials.symbols.len()];
            match (symbol.range, *hidden) {
                (Some(_), hidden) => self.set_range(symbol.name.clone().as_bytes(), hidden),
                (None, Some(hidden)) => self.names.insert(symbol.name.clone(), hidden),
                (None, None) => self.names.remove(&symbol.name),
            };
        }
        self.open.truncate(start);
    }

    /// The number of open blocks: 0 at module scope, and 1 directly in a function.
    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    /// The depth at which a symbol was declared. Special registers are at 0.
    pub fn depth_of(&self, id: SymbolId) -> usize {
        id.index().checked_sub(self.specials.symbols.len()).map_or(0, |index| self.entries[index].depth as usize)
    }

    /// Every symbol so far, in the order of [`SymbolId::index`], also those whose block has ended.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = (SymbolId, &Symbol)> {
        (0..self.next_id().0).map(|index| (SymbolId(index), &self[SymbolId(index)]))
    }

    fn lowest_key(&self, prefix: &[u8]) -> (usize, u64) {
        (self.blocks.last().map_or(0, |block| block.1), FxBuildHasher.hash_one(prefix))
    }

    fn overlay(&mut self, range: Option<SymbolId>) {
        if let Some(range) = range {
            self.entry_mut(range).overlaid = true;
            stem::short(self[range].name.as_bytes()).inspect(|&stem| self.update_shortcut(stem));
        }
    }

    fn chain(&self, innermost: Option<SymbolId>) -> impl Iterator<Item = SymbolId> {
        std::iter::successors(innermost, |&id| self.entry(id).hidden)
    }

    fn is_innermost(&self, id: SymbolId) -> bool {
        self.entry(id).depth as usize == self.blocks.len()
    }

    fn next_id(&self) -> SymbolId {
        SymbolId((self.specials.symbols.len() + self.entries.len()) as u32)
    }

    fn push(&mut self, symbol: Symbol, hidden: Option<SymbolId>, ahead: bool) -> SymbolId {
        let id = self.next_id();
        self.entries.push(Entry { symbol, hidden, depth: self.blocks.len() as u32, ahead, overlaid: false });
        self.open.push(id);
        id
    }

    #[inline]
    fn entry(&self, id: SymbolId) -> &Entry {
        &self.entries[id.index() - self.specials.symbols.len()]
    }

    fn entry_mut(&mut self, id: SymbolId) -> &mut Entry {
        &mut self.entries[id.index() - self.specials.symbols.len()]
    }
}

impl Index<SymbolId> for Scopes {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        self.specials.symbols.get(id.index()).unwrap_or_else(|| &self.entry(id).symbol)
    }
}
