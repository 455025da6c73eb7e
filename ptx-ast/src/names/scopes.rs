//! Name resolution, as ptxas does it.

use std::ops::Index;
use std::sync::LazyLock;

use ptx_tables::SpecialRegister;
use rustc_hash::FxHashMap;

use super::shortcuts::Shortcuts;
use super::stem::{self, Lengths};
use super::table::{Entry, Key, Table};
use super::{Binding, Symbol, SymbolId, SymbolKind, VariableInfo};
use crate::{ISA, Name, Origin, Statement, StatementKind, Type};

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
    shortcuts: Shortcuts,
    /// The lengths that the prefixes of ranges have had.
    range_prefixes: Lengths,
    /// The same for single variables whose names end in a number.
    numbered_prefixes: Lengths,
    /// For a block and the hash of a prefix, the single variable with the lowest number, which a range would repeat.
    lowest: FxHashMap<(u32, u32), (u32, SymbolId)>,
    module: Block,
    blocks: Vec<Block>,
    /// How many blocks have been entered.
    entered: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    /// How many symbols the blocks around it have.
    start: usize,
    /// Its number, which is 0 for the module scope.
    number: u32,
    /// How many of its symbols [`Scopes::lowest`] takes account of.
    counted: usize,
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
    #[inline]
    pub fn new() -> Self {
        Self {
            specials: &SPECIALS,
            table: Table::new(),
            shortcuts: Shortcuts::EMPTY,
            range_prefixes: Lengths::default(),
            numbered_prefixes: Lengths::default(),
            lowest: FxHashMap::default(),
            module: Block::default(),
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

    /// The type of a scalar register such as `%r12`, where that takes no search. `None` leaves the question open.
    #[inline(always)]
    pub fn obvious_register(&self, name: &Name) -> Option<Type> {
        self.shortcuts.find(name)?.0.scalar
    }

    /// The symbol that `name` means here. Its address comes back in a register, which a [`Binding`] would not.
    #[inline(always)]
    pub fn symbol(&self, name: &Name) -> Option<&Symbol> {
        match self.shortcuts.find(name) {
            Some((range, _)) => Some(&self.entry(range.symbol).symbol),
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
        self.shortcuts.find(name).map(|(range, member)| Binding { symbol: range.symbol, member: Some(member.value()) })
    }

    /// To be called whenever the innermost range with this prefix changes.
    fn update_shortcut(&mut self, prefix: &Name) {
        let innermost = self.table.find(Key::range(prefix.as_bytes())).next().filter(|(_, entry)| !entry.overlaid);
        let range = innermost.map(|(position, entry)| (self.id_at(position), &entry.symbol));
        self.shortcuts.set(prefix, range);
    }

    fn resolve_fully(&self, name: &Name) -> Option<Binding> {
        let single = |symbol| Binding { symbol, member: None };
        let mut label_ahead = None;
        for (position, entry) in self.table.find(Key::single(name)) {
            let id = self.id_at(position);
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
    #[inline(always)]
    fn member(&self, name: &Name) -> Option<Binding> {
        let prefix = stem::prefix(name).filter(|prefix| self.range_prefixes.may_have(prefix))?;
        self.member_with_prefix(name, prefix)
    }

    #[inline(never)]
    fn member_with_prefix(&self, name: &Name, prefix: &[u8]) -> Option<Binding> {
        let member = Some(stem::member(name, prefix)?);
        let range = self.table.find(Key::range(prefix)).find(|(_, entry)| member < entry.symbol.range);
        range.map(|(position, _)| Binding { symbol: self.id_at(position), member })
    }

    /// The innermost range with this prefix.
    pub fn range_with_prefix(&self, prefix: &str) -> Option<SymbolId> {
        self.innermost(Key::range(prefix.as_bytes())).map(|(id, _)| id)
    }

    /// Declares a symbol in the innermost block. A function goes to the module scope, wherever it is declared.
    ///
    /// # Errors
    /// If that scope has the name already. This is also the answer to a prototype's definition, and to a repeated
    /// `.extern` declaration, which both mean the earlier symbol.
    #[inline]
    pub fn declare(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        if symbol.range.is_some() { self.declare_range(symbol) } else { self.declare_single(symbol) }
    }

    fn declare_single(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let key = Key::single(&symbol.name);
        let depth = if matches!(symbol.kind, SymbolKind::Function(_)) { 0 } else { self.depth() };
        let is_label = matches!(symbol.kind, SymbolKind::Label);
        let mut announced = None;
        for (position, entry) in self.table.find(key) {
            if (entry.depth as usize) < depth {
                break;
            }
            let id = self.id_at(position);
            // A prototype also needs its name to be free in the block where it stands.
            match (entry.depth as usize == depth || self.is_innermost(entry), entry.ahead) {
                (false, _) => {}
                (true, true) => announced = is_label.then_some(id),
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
        let Some(prefix) = stem::prefix(&symbol.name) else { return Ok(()) };
        if symbol.as_variable().is_some() {
            self.numbered_prefixes.insert(prefix);
        }
        let Some(Binding { symbol: range, .. }) = self.member(&symbol.name) else { return Ok(()) };
        if self.entry(range).depth as usize != depth {
            self.entry_mut(range).overlaid = true;
            self.update_shortcut(&self[range].name.clone());
        } else if !matches!(symbol.kind, SymbolKind::Label) {
            return Err(Duplicate { previous: range });
        }
        Ok(())
    }

    fn declare_range(&mut self, symbol: Symbol) -> Result<SymbolId, Duplicate> {
        let (prefix, length) = (symbol.name.clone(), symbol.range.unwrap_or(0));
        let key = Key::range(prefix.as_bytes());
        if let Some((previous, _)) = self.innermost(key).filter(|(_, entry)| self.is_innermost(entry)) {
            return Err(Duplicate { previous });
        }
        let may_repeat = self.numbered_prefixes.may_have(prefix.as_bytes());
        let repeated = if may_repeat { self.lowest_with(&prefix).filter(|&(number, _)| number < length) } else { None };
        // The range is declared all the same.
        self.range_prefixes.insert(prefix.as_bytes());
        self.shortcuts.set(&prefix, Some((self.next_id(), &symbol)));
        let id = self.insert(symbol, key.hash, self.depth(), false);
        repeated.map_or(Ok(id), |(_, previous)| Err(Duplicate { previous }))
    }

    /// The single variable of the innermost block that has this prefix and the lowest number.
    fn lowest_with(&mut self, prefix: &Name) -> Option<(u32, SymbolId)> {
        let (block, positions) = match self.blocks.last_mut() {
            Some(block) => (block, &self.table.open),
            None => (&mut self.module, &self.table.outermost),
        };
        for &position in &positions[block.start + block.counted..] {
            let symbol = &self.table.entries[position as usize].symbol;
            let Some((own_prefix, number)) = repeatable(symbol) else { continue };
            let new = (number, SymbolId(self.specials.symbols.len() as u32 + position));
            let lowest = self.lowest.entry((block.number, Key::range(own_prefix).hash)).or_insert(new);
            *lowest = new.min(*lowest);
        }
        block.counted = positions.len() - block.start;
        let found = self.lowest.get(&(block.number, Key::range(prefix.as_bytes()).hash)).copied();
        found.filter(|&(_, id)| stem::prefix(&self[id].name) == Some(prefix.as_bytes()))
    }

    /// Replaces what is known of a symbol.
    pub fn redefine(&mut self, id: SymbolId, kind: SymbolKind) {
        self.entry_mut(id).symbol.kind = kind;
        self.update_shortcut(&self[id].name.clone());
    }

    /// Opens a block, and announces the labels among its statements so that earlier branches can name them.
    pub fn enter_block<'a>(&mut self, statements: impl IntoIterator<Item = &'a Statement>) {
        self.entered += 1;
        self.blocks.push(Block { start: self.table.open.len(), number: self.entered, counted: 0 });
        for statement in statements {
            let StatementKind::Label(name) = &statement.kind else { continue };
            let key = Key::single(name);
            if self.innermost(key).is_none_or(|(_, twin)| !self.is_innermost(twin)) {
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

    #[inline(always)]
    fn innermost(&self, key: Key) -> Option<(SymbolId, &Entry)> {
        self.table.find(key).next().map(|(position, entry)| (self.id_at(position), entry))
    }

    #[inline(always)]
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

/// The prefix and number of a single variable that a later range can repeat: `x1`, but not `x01`.
fn repeatable(symbol: &Symbol) -> Option<(&[u8], u32)> {
    let prefix = stem::prefix(&symbol.name).filter(|_| symbol.range.is_none() && symbol.as_variable().is_some())?;
    let has_leading_zero = matches!(symbol.name.as_bytes()[prefix.len()..], [b'0', _, ..]);
    Some((prefix, stem::member(&symbol.name, prefix).filter(|_| !has_leading_zero)?))
}

impl Index<SymbolId> for Scopes {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        self.specials.symbols.get(id.index()).unwrap_or_else(|| &self.entry(id).symbol)
    }
}
