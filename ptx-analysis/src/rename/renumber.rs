//! Names registers and labels in order of first use.

use ptx_ast::names::{Binding, Occurrence, SymbolId, SymbolKind, VariableInfo, VariableRole, split_member};
use ptx_ast::{
    Declaration, Function, Modifier, Module, Name, StateSpace, Statement, StatementKind, Storage, Type, Variable,
    Vector, VisitMut, visit_mut,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Resolved, dwarf_names};
use crate::prune::for_each_block;

const LABEL_PREFIX: &str = "$L__";

/// Renames the registers and labels of each function in order of first use, so that functions which differ only in such
/// names become equal.
///
/// Registers are declared at the start of their function, in one range for each type: `%r` for `.b32`, `%f` for `.f32`
/// and so on. Unused ones go. Parameters keep their names, as do registers and labels that DWARF or a range in
/// `.branchtargets` names.
pub fn renumber(module: &mut Module) {
    let resolved = Resolved::new(module);
    let mut pinned = dwarf_names::pinned(module, &resolved);
    let is_label = |id: SymbolId| matches!(resolved.scopes[id].kind, SymbolKind::Label);
    let in_ranges = resolved
        .symbols
        .iter()
        .filter(|&&(id, item)| is_label(id) && resolved.label_ranges.have(Some(item), &resolved.scopes[id].name));
    pinned.extend(in_ranges.map(|&(symbol, _)| Binding { symbol, member: None }));
    let has_pinned: FxHashSet<_> = pinned.iter().map(|binding| binding.symbol).collect();

    let kinds = resolved.scopes.symbols().map(|(id, symbol)| match symbol.kind {
        _ if resolved.scopes.depth_of(id) == 0 => None,
        SymbolKind::Variable(it) if it.space == StateSpace::Reg && it.role == VariableRole::Plain && !it.is_array => {
            Some(Kind::of(it))
        }
        SymbolKind::Label | SymbolKind::BranchTargets | SymbolKind::CallTargets | SymbolKind::CallPrototype => {
            Some(Kind::Label)
        }
        _ => None,
    });
    let kinds: Vec<_> = kinds.collect();
    // A new name must not hide one that stays, nor be hidden by it.
    let staying = resolved.scopes.symbols().filter(|(id, _)| kinds[id.index()].is_none() || has_pinned.contains(id));
    let stems =
        staying.filter_map(
            |(_, it)| if it.range.is_some() { Some(it.name.as_str()) } else { Some(split_member(&it.name)?.0) },
        );
    let taken_prefixes =
        stems.chain(resolved.undeclared.iter().filter_map(|name| Some(split_member(name)?.0))).collect();

    let (meanings, series, names) = (resolved.meanings.iter(), Vec::new(), FxHashMap::default());
    Renumbering { meanings, kinds, pinned, has_pinned, taken_prefixes, series, names }.visit_module_mut(module);
}

/// What is numbered together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Register(Type, Option<Vector>),
    Label,
}

impl Kind {
    fn of(register: VariableInfo) -> Self {
        Self::Register(register.ty, Vector::ALL.iter().copied().find(|vector| vector.lanes() == register.lanes.into()))
    }

    /// The prefixes of nvcc, where it has one.
    fn prefix(self) -> String {
        match self {
            Self::Label => LABEL_PREFIX.into(),
            Self::Register(Type::Pred, None) => "%p".into(),
            Self::Register(Type::B16, None) => "%rs".into(),
            Self::Register(Type::B32, None) => "%r".into(),
            Self::Register(Type::B64, None) => "%rd".into(),
            Self::Register(Type::F32, None) => "%f".into(),
            Self::Register(Type::F64, None) => "%fd".into(),
            Self::Register(ty, vector) => format!("%{}{ty}_", vector.map_or("", Vector::as_str)).replace('.', ""),
        }
    }
}

struct Series {
    kind: Kind,
    prefix: Name,
    length: u32,
}

struct Renumbering<'a> {
    /// Of the names that are still to come.
    meanings: std::slice::Iter<'a, Occurrence>,
    /// By symbol; `None` for one that keeps its name.
    kinds: Vec<Option<Kind>>,
    pinned: FxHashSet<Binding>,
    has_pinned: FxHashSet<SymbolId>,
    taken_prefixes: FxHashSet<&'a str>,
    /// Those of the current function, in order of first use.
    series: Vec<Series>,
    names: FxHashMap<Binding, Name>,
}

impl Renumbering<'_> {
    #[inline]
    fn rename(&mut self, name: &mut Name, binding: Binding) {
        let Some(kind) = self.kinds[binding.symbol.index()] else { return };
        if let Some(known) = self.names.get(&binding) {
            *name = known.clone();
        } else if !self.pinned.contains(&binding) {
            *name = self.next_name(kind);
            self.names.insert(binding, name.clone());
        }
    }

    fn next_name(&mut self, kind: Kind) -> Name {
        let position = self.series.iter().position(|series| series.kind == kind).unwrap_or_else(|| {
            let mut prefix = kind.prefix();
            while self.taken_prefixes.contains(&*prefix) {
                prefix.push('_');
            }
            self.series.push(Series { kind, prefix: prefix.into(), length: 0 });
            self.series.len() - 1
        });
        let series = &mut self.series[position];
        series.length += 1;
        series.prefix.with_number(series.length - 1)
    }
}

/// What a register's name becomes in a declaration that must go. No text spells it.
const GONE: &str = "";

impl VisitMut for Renumbering<'_> {
    fn visit_function_mut(&mut self, function: &mut Function) {
        visit_mut::visit_function_mut(self, function);
        let Some(body) = &mut function.body else { return };
        for_each_block(body, &mut |block| {
            block.retain_mut(|statement| {
                let StatementKind::Declaration(Declaration { variables, .. }) = &mut statement.kind else {
                    return true;
                };
                variables.retain(|variable| variable.name != GONE);
                !variables.is_empty()
            });
        });
        let declarations = self.series.drain(..).filter_map(|Series { kind, prefix, length }| {
            let Kind::Register(ty, vector) = kind else { return None };
            let storage = Storage { vector, ..Storage::new(StateSpace::Reg, ty) };
            Some(Statement::from(Declaration::new(storage, Variable::range(prefix, length))))
        });
        let start = body.iter().take_while(|statement| matches!(statement.kind, StatementKind::Trivia(_))).count();
        body.splice(start..start, declarations);
        // Clearing would cost each later function as much as the largest.
        self.names = FxHashMap::default();
    }

    #[inline]
    fn visit_name_mut(&mut self, name: &mut Name) {
        if let Some(&Occurrence::Uses(binding)) = self.meanings.next() {
            self.rename(name, binding);
        }
    }

    fn visit_declared_name_mut(&mut self, name: &mut Name) {
        let Some(&Occurrence::Declares(symbol)) = self.meanings.next() else { return };
        match self.kinds[symbol.index()] {
            Some(Kind::Label) => self.rename(name, Binding { symbol, member: None }),
            Some(_) if !self.has_pinned.contains(&symbol) => *name = GONE.into(),
            _ => {}
        }
    }
}
