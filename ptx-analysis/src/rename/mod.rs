//! Renames symbols with regard to scopes.

mod by_name;
mod dwarf;
mod dwarf_names;
mod renumber;

pub use by_name::{rename, rename_all};
pub use renumber::renumber;

use ptx_ast::names::{Binding, Scopes, Symbol, SymbolId, SymbolKind, split_member};
use ptx_ast::{ItemKind, Module, Name, Statement, StatementKind};
use rustc_hash::FxHashMap;

use crate::VisitMut;
use ptx_ast::names::{Observer, Occurrence, Place, resolve_item};

/// Why a renaming was refused. The module is then as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RenameError {
    /// The scope does not declare the name.
    #[error("`{0}` is not declared there")]
    NotFound(Name),
    /// Several blocks of the function declare the name, and none is further out than the others.
    #[error("several blocks declare `{0}`; choose between them with `rename_with`")]
    Ambiguous(Name),
    /// One symbol is given two new names.
    #[error("`{0}` is renamed twice")]
    ListedTwice(Name),
    /// The new name is not an identifier, or ptxas keeps it for itself.
    #[error("`{}` is not a valid name", .0.escape_debug())]
    InvalidName(String),
    /// A name would be declared twice, or would come to mean something else.
    #[error("`{name}` would be declared twice or change its meaning{}", place(function))]
    Conflict {
        /// The name, as it would be spelled.
        name: Name,
        /// The function in which that would happen.
        function: Option<Name>,
    },
    /// DWARF data has the name, and does not say which of several symbols it means.
    #[error("debug data refers to `{0}`, which could then mean more than one thing")]
    AmbiguousInDebugData(Name),
    /// DWARF data spells a register in bytes that cannot be replaced one for one.
    #[error("debug data spells the register `{0}`; only a name of at least 3 bytes can change, to one as long")]
    SpelledInDebugData(Name),
}

fn place(function: &Option<Name>) -> String {
    function.as_ref().map_or_else(String::new, |function| format!(" in `{function}`"))
}

/// A symbol that [`rename_with`] offers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Declared<'a> {
    /// The symbol. For a range such as `%r<10>`, its name is the prefix.
    pub symbol: &'a Symbol,
    /// The function that it belongs to, unless it is at module scope.
    pub function: Option<&'a Name>,
    /// 0 at module scope, 1 for parameters and directly in a body, and one more in each nested block.
    pub depth: usize,
}

/// Gives each symbol the name that `choose` returns for it, if any, in its declarations, its uses and DWARF data.
///
/// All names change at once, so two symbols can swap theirs. A new prefix for a range renames all its members.
///
/// # Errors
/// If any name in the module would change its meaning, or debug data could not be kept right. Nothing is then renamed.
pub fn rename_with(
    module: &mut Module,
    mut choose: impl FnMut(Declared<'_>) -> Option<Name>,
) -> Result<(), RenameError> {
    let resolved = Resolved::new(module);
    let mut plan = Plan::new(&resolved);
    for (id, declared) in resolved.declared(module) {
        if let Some(name) = choose(declared).filter(|name| *name != declared.symbol.name) {
            plan.set(&resolved, id, name)?;
        }
    }
    plan.apply(module, &resolved)
}

/// What every name in a module means.
struct Resolved {
    /// The scopes at the end of the module.
    scopes: Scopes,
    /// One for each name, in the order of a visit.
    meanings: Vec<Occurrence>,
    label_ranges: LabelRanges,
    /// The symbols that the text spells out, in order, with the index of the item that first declares each.
    symbols: Vec<(SymbolId, usize)>,
    /// The names that mean nothing.
    undeclared: Vec<Name>,
}

impl Resolved {
    fn new(module: &Module) -> Self {
        let (mut scopes, mut recorder) = (Scopes::new(), Recorder::default());
        for (index, item) in module.items.iter().enumerate() {
            recorder.item = index;
            resolve_item(item, &mut scopes, &mut recorder);
        }
        let Recorder { meanings, label_ranges, mut symbols, undeclared, .. } = recorder;
        symbols.sort_unstable();
        symbols.dedup_by_key(|(id, _)| *id);
        Self { scopes, meanings, label_ranges, symbols, undeclared }
    }

    fn declared<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = (SymbolId, Declared<'a>)> {
        self.symbols.iter().map(|&(id, item)| {
            let depth = self.scopes.depth_of(id);
            let function = function_name(module, item).filter(|_| depth > 0);
            (id, Declared { symbol: &self.scopes[id], function, depth })
        })
    }
}

fn function_name(module: &Module, item: usize) -> Option<&Name> {
    if let ItemKind::Function(function) = &module.items[item].kind { Some(&function.name) } else { None }
}

/// The longest range in `.branchtargets` with each prefix: in each function, by its item, and under `None` in any.
#[derive(Default)]
struct LabelRanges(FxHashMap<(Option<usize>, Name), u32>);

impl LabelRanges {
    #[inline]
    fn add(&mut self, item: usize, statement: &Statement) {
        let StatementKind::BranchTargets(list) = &statement.kind else { return };
        for (prefix, length) in list.targets.iter().filter_map(|target| Some((&target.name, target.range?))) {
            for place in [Some(item), None] {
                self.0.entry((place, prefix.clone())).and_modify(|most| *most = length.max(*most)).or_insert(length);
            }
        }
    }

    /// The prefix of a range may end in digits itself.
    fn have(&self, item: Option<usize>, name: &Name) -> bool {
        const MOST_DIGITS: usize = u32::MAX.ilog10() as usize + 1;
        let Some((stem, _)) = split_member(name).filter(|_| !self.0.is_empty()) else { return false };
        let mut splits =
            (stem.len()..name.as_bytes().len()).rev().take(MOST_DIGITS).map(|at| name.as_str().split_at(at));
        splits.any(|(prefix, number)| {
            self.0.get(&(item, prefix.into())).is_some_and(|&length| number.parse().is_ok_and(|it: u32| it < length))
        })
    }
}

#[derive(Default)]
struct Recorder {
    meanings: Vec<Occurrence>,
    label_ranges: LabelRanges,
    symbols: Vec<(SymbolId, usize)>,
    undeclared: Vec<Name>,
    item: usize,
}

impl Observer<'_> for Recorder {
    #[inline]
    fn statement(&mut self, place: &Place<'_, '_>) {
        self.label_ranges.add(self.item, place.statement);
    }

    #[inline]
    fn name(&mut self, name: &Name, meaning: Occurrence, _: &Scopes) {
        match meaning {
            Occurrence::Declares(id) => self.symbols.push((id, self.item)),
            Occurrence::Nothing => self.undeclared.push(name.clone()),
            Occurrence::Uses(_) => {}
        }
        self.meanings.push(meaning);
    }
}

/// The new names.
struct Plan {
    /// By [`SymbolId::index`].
    names: Vec<Option<Name>>,
    /// The members of ranges whose uses go to another symbol.
    redirects: FxHashMap<Binding, SymbolId>,
}

impl Plan {
    fn new(resolved: &Resolved) -> Self {
        Self { names: vec![None; resolved.scopes.symbols().count()], redirects: FxHashMap::default() }
    }

    fn set(&mut self, resolved: &Resolved, id: SymbolId, name: Name) -> Result<(), RenameError> {
        if !Name::is_identifier(name.as_str()) || resolved.scopes.depth_of(id) == 0 && name == Name::RESERVED_REGISTER {
            return Err(RenameError::InvalidName(name.to_string()));
        }
        self.names[id.index()] = Some(name);
        Ok(())
    }

    /// What a name must mean afterwards.
    #[inline]
    fn intended(&self, meaning: Occurrence) -> Occurrence {
        match meaning {
            Occurrence::Uses(member) if !self.redirects.is_empty() => self
                .redirects
                .get(&member)
                .map_or(meaning, |&symbol| Occurrence::Uses(Binding { symbol, member: None })),
            _ => meaning,
        }
    }

    /// The new name or prefix, and the member that follows a prefix.
    #[inline]
    fn parts(&self, meaning: Occurrence) -> Option<(&Name, Option<u32>)> {
        let (id, member) = match self.intended(meaning) {
            Occurrence::Declares(id) => (id, None),
            Occurrence::Uses(binding) => (binding.symbol, binding.member),
            Occurrence::Nothing => return None,
        };
        Some((self.names[id.index()].as_ref()?, member))
    }

    #[inline]
    fn new_name(&self, meaning: Occurrence) -> Option<Name> {
        let (name, member) = self.parts(meaning)?;
        Some(member.map_or_else(|| name.clone(), |member| name.with_number(member)))
    }

    /// Renames, and lets the resolver itself judge the result, so that no rule about scopes is written twice.
    fn apply(&self, module: &mut Module, resolved: &Resolved) -> Result<(), RenameError> {
        self.keep_label_ranges(module, resolved)?;
        let debug_edits = dwarf::Edits::plan(module, resolved, self)?;
        let mut old_names = Vec::with_capacity(resolved.meanings.len());
        for_each_name(module, resolved, |name, meaning| {
            old_names.extend(self.new_name(meaning).map(|new| std::mem::replace(name, new)));
        });
        if let Some(conflict) = self.find_conflict(module, resolved) {
            let mut old_names = old_names.into_iter();
            for_each_name(module, resolved, |name, meaning| {
                if let Some(old) = self.parts(meaning).and_then(|_| old_names.next()) {
                    *name = old;
                }
            });
            return Err(conflict);
        }
        debug_edits.apply(module);
        Ok(())
    }

    /// A range in `.branchtargets` cannot follow one of its labels to another name, and must not gain another meaning.
    fn keep_label_ranges(&self, module: &Module, resolved: &Resolved) -> Result<(), RenameError> {
        for &(id, item) in &resolved.symbols {
            let Some(new) = &self.names[id.index()] else { continue };
            let (symbol, item) = (&resolved.scopes[id], (resolved.scopes.depth_of(id) > 0).then_some(item));
            let new = if symbol.range.is_some() { new.with_number(0) } else { new.clone() };
            let old = matches!(symbol.kind, SymbolKind::Label).then(|| symbol.name.clone());
            if let Some(name) = old.into_iter().chain([new]).find(|name| resolved.label_ranges.have(item, name)) {
                return Err(RenameError::Conflict {
                    name,
                    function: item.and_then(|item| function_name(module, item)).cloned(),
                });
            }
        }
        Ok(())
    }

    fn find_conflict(&self, module: &Module, resolved: &Resolved) -> Option<RenameError> {
        let meanings = resolved.meanings.iter();
        let (mut scopes, mut verifier) = (Scopes::new(), Verifier { plan: self, meanings, changed: None });
        module.items.iter().enumerate().find_map(|(index, item)| {
            resolve_item(item, &mut scopes, &mut verifier);
            let name = verifier.changed.take()?;
            let function = function_name(module, index).filter(|function| **function != name).cloned();
            Some(RenameError::Conflict { name, function })
        })
    }
}

struct Verifier<'a> {
    plan: &'a Plan,
    meanings: std::slice::Iter<'a, Occurrence>,
    /// The first name with another meaning than intended.
    changed: Option<Name>,
}

impl Observer<'_> for Verifier<'_> {
    #[inline]
    fn name(&mut self, name: &Name, meaning: Occurrence, _: &Scopes) {
        if self.meanings.next().is_none_or(|&old| self.plan.intended(old) != meaning) {
            self.changed.get_or_insert_with(|| name.clone());
        }
    }
}

/// Calls `visit` with each declared and each used name, and the meaning that it had when it was resolved.
fn for_each_name(module: &mut Module, resolved: &Resolved, visit: impl FnMut(&mut Name, Occurrence)) {
    struct Names<'a, F>(std::slice::Iter<'a, Occurrence>, F);

    impl<F: FnMut(&mut Name, Occurrence)> VisitMut for Names<'_, F> {
        #[inline]
        fn visit_name_mut(&mut self, name: &mut Name) {
            if let Some(&meaning) = self.0.next() {
                self.1(name, meaning);
            }
        }

        fn visit_declared_name_mut(&mut self, name: &mut Name) {
            self.visit_name_mut(name);
        }
    }
    Names(resolved.meanings.iter(), visit).visit_module_mut(module);
}
