//! The static shared memory of each kernel, against the limit of the architecture.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ptx_ast::names::{self, Binding, Symbol, SymbolId, VariableInfo};
use ptx_ast::reach::{References, for_each_shared, is_shared};
use ptx_ast::tables::TargetInfo;
use ptx_ast::{Diagnostic, Function, ISA, ItemKind, Module, StatementKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes;
use crate::pass::Pass;
use crate::storage::true_alignment;

/// The most kernels that are laid out. Each may reach every variable of the module.
const MOST_LAYOUTS: usize = 256;

/// More than any kernel can need, which spares nearly every module the search for what its kernels reach.
#[derive(Default)]
pub(crate) struct SharedBound {
    /// What is declared outside kernels.
    common: u64,
    /// What the current kernel declares, and the most that any has.
    own: u64,
    most_own: u64,
}

impl SharedBound {
    pub fn enter_function(&mut self) {
        self.own = 0;
    }

    pub fn add(&mut self, pass: &Pass, symbol: &Symbol) {
        let sum = if pass.function.is_some_and(Function::is_kernel) { &mut self.own } else { &mut self.common };
        *sum = sum.saturating_add(most_bytes(symbol));
        self.most_own = self.most_own.max(self.own);
    }

    pub fn finish(&self, pass: &mut Pass) {
        let Some(target) = pass.module.target() else { return };
        let architecture = pass.checker.architecture_for(target);
        let limit = pass.checker.release().shared_limit(architecture).into();
        if self.common.saturating_add(self.most_own) > limit {
            check_kernels(pass, architecture, limit);
        }
    }
}

/// What a variable or range can take with its padding.
fn most_bytes(symbol: &Symbol) -> u64 {
    let Some(info) = symbol.as_variable() else { return 0 };
    let count = symbol.range.map_or(1, |members| u64::from(members) + 1);
    info.size.saturating_add(u64::from(true_alignment(info)).saturating_sub(1)).saturating_mul(count)
}

#[cold]
fn check_kernels(pass: &mut Pass, architecture: &TargetInfo, limit: u64) {
    let references = References::of_ptxas(pass.module);
    let symbols = &references.scopes;
    let defined = references.functions.iter().filter(|(_, function)| function.is_kernel() && function.body.is_some());
    let kernels: Vec<_> = defined.map(|&(id, _)| id).collect();
    let mut bounds = vec![0u64; kernels.len()];
    for_each_shared(&references, &kernels, |kernel, variable| {
        bounds[kernel] = bounds[kernel].saturating_add(most_bytes(&symbols[variable]));
    });
    let suspects = kernels.into_iter().zip(bounds).filter(|&(_, bound)| bound > limit);
    let suspects: Vec<_> = suspects.map(|(kernel, _)| kernel).take(MOST_LAYOUTS).collect();
    if suspects.is_empty() {
        return;
    }

    let mut reached = vec![Vec::new(); suspects.len()];
    for_each_shared(&references, &suspects, |kernel, variable| reached[kernel].push(variable));
    let layout = Layout::new(pass.module, &references);
    for (kernel, variables) in suspects.into_iter().zip(reached) {
        let bytes = layout.bytes(&variables);
        if bytes <= limit {
            continue;
        }
        let Symbol { name, origin, .. } = &symbols[kernel];
        let arch = architecture.name;
        let message = format!("`{name}` has {bytes} bytes of static shared memory, of at most {limit} on {arch}");
        let mut error = Diagnostic::error(codes::TOO_LARGE, *origin, message).with_focus(name.as_str());
        let size = |id: SymbolId| symbols[id].as_variable().map_or(0, |info| info.size);
        error.related = variables.into_iter().max_by_key(|&id| (size(id), Reverse(id))).map(|largest| {
            (symbols[largest].origin, format!("`{}` takes {} bytes", symbols[largest].name, size(largest)))
        });
        pass.diagnostics.push(error.with_help(remedy(pass, architecture, bytes)));
    }
}

fn remedy(pass: &Pass, architecture: &TargetInfo, bytes: u64) -> String {
    let dynamic = "use an `.extern .shared` array without a length, and give its size at the launch";
    let release = pass.checker.release();
    let has_room =
        |other: &&TargetInfo| other.number == architecture.number && u64::from(release.shared_limit(other)) >= bytes;
    match ISA.targets_in(release.architectures).find(has_room) {
        Some(other) => format!("assemble for {}, or {dynamic}", other.name),
        None => dynamic.into(),
    }
}

/// The parts of a kernel's shared memory, in the order in which ptxas places them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Linked,
    Module,
    Function,
    /// ptxas drops an unused variable only at module scope.
    Unused,
}

/// What decides where ptxas puts each shared variable.
struct Layout<'a> {
    references: &'a References<'a>,
    /// The variables that have a linkage.
    linked: FxHashSet<SymbolId>,
    /// The function of each variable that is declared in one.
    owners: FxHashMap<SymbolId, SymbolId>,
    used: BTreeSet<Binding>,
}

impl<'a> Layout<'a> {
    fn new(module: &Module, references: &'a References<'a>) -> Self {
        let symbol = |name| Some(references.scopes.resolve(name)?.symbol);
        let with_linkage = module.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Declaration(declaration) if declaration.linkage.is_some() => Some(&declaration.variables),
            _ => None,
        });
        let linked = with_linkage.flatten().filter_map(|variable| symbol(&variable.name)).collect();
        let (mut owners, mut used) = (FxHashMap::default(), BTreeSet::new());
        names::walk(module, |place| {
            let is_shared = |id: SymbolId| place.scopes[id].as_variable().is_some_and(|it| is_shared(it.space));
            if matches!(place.statement.kind, StatementKind::Declaration(_)) {
                let declared = place.declared.iter().copied().filter(|&id| is_shared(id));
                owners.extend(declared.filter_map(|id| Some((id, symbol(&place.function.name)?))));
            }
            let bindings = place.uses().filter_map(|(name, _)| place.scopes.resolve(name));
            used.extend(bindings.filter(|binding| is_shared(binding.symbol)));
        });
        Self { references, linked, owners, used }
    }

    /// The size of these variables together. Of a range, only the members that are used count.
    fn bytes(&self, variables: &[SymbolId]) -> u64 {
        let mut placed = Vec::new();
        for &id in variables {
            let (symbol, owner) = (&self.references.scopes[id], self.owners.get(&id));
            let Some(info) = symbol.as_variable().filter(|info| info.size != 0) else { continue };
            let member = |member| Binding { symbol: id, member };
            let uses = self.used.range(member(None)..=member(Some(u32::MAX))).count();
            let part = match owner {
                Some(_) => Part::Function,
                None if self.linked.contains(&id) => Part::Linked,
                None => Part::Module,
            };
            placed.extend(std::iter::repeat_n(((part, owner, id), info), uses));
            if owner.is_some() && (uses == 0 || symbol.range.is_some()) {
                placed.push(((Part::Unused, owner, id), info));
            }
        }
        placed.sort_by_key(|&(order, _)| order);
        let append = |end: u64, info: &VariableInfo| {
            end.checked_next_multiple_of(true_alignment(info).into()).unwrap_or(end).saturating_add(info.size)
        };
        placed.into_iter().map(|(_, info)| info).fold(0, append)
    }
}
