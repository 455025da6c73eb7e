//! The static shared memory of each kernel, against the limit of the architecture.

mod layout;

use std::cmp::Reverse;

use ptx_ast::names::{Symbol, SymbolId};
use ptx_ast::reach::{References, for_each_shared, is_shared};
use ptx_ast::tables::TargetInfo;
use ptx_ast::{Diagnostic, Function, ISA, Instruction};
use rustc_hash::FxHashSet;

use self::layout::Layout;
use crate::codes;
use crate::pass::Pass;

/// The most kernels that are laid out. Each may reach every variable of the module.
const MOST_LAYOUTS: usize = 64;
/// So that the search ends soon after that many are found.
const KERNELS_PER_SEARCH: usize = 4096;

/// More than any kernel can need, which spares nearly every module the search for what its kernels reach.
#[derive(Default)]
pub(crate) struct SharedBound {
    /// Whether the module has declared a static variable outside its functions so far.
    has_module_variables: bool,
    /// What all device functions declare and name.
    functions: Tally,
    /// The same for the current kernel.
    kernel: Tally,
    /// The most bytes that any kernel has had there.
    largest_kernel: u64,
}

#[derive(Default)]
struct Tally {
    counted: FxHashSet<SymbolId>,
    bytes: u64,
}

impl SharedBound {
    pub fn enter_function(&mut self) {
        self.kernel = Tally::default();
    }

    /// Whether [`note_operands`] has anything to look for.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.has_module_variables
    }

    fn count(&mut self, function: &Function, id: SymbolId, symbol: &Symbol) {
        let tally = if function.is_kernel() { &mut self.kernel } else { &mut self.functions };
        if tally.counted.insert(id) {
            tally.bytes = tally.bytes.saturating_add(most_bytes(symbol));
        }
        self.largest_kernel = self.largest_kernel.max(self.kernel.bytes);
    }
}

/// Notes the declaration of a shared variable.
pub(crate) fn note_declaration(pass: &mut Pass, id: SymbolId) {
    let symbol = &pass.scopes[id];
    match pass.function {
        Some(function) => pass.shared.count(function, id, symbol),
        None => pass.shared.has_module_variables |= symbol.as_variable().is_some_and(|info| info.size != 0),
    }
}

/// Notes the shared variables that an instruction names.
pub(crate) fn note_operands(pass: &mut Pass, instruction: &Instruction) {
    let Some(function) = pass.function else { return };
    for operand in instruction.operand_fields().into_iter().flatten() {
        operand.for_each_name(&mut |name| {
            if let Some((binding, symbol)) = pass.scopes.lookup(name)
                && symbol.as_variable().is_some_and(|info| is_shared(info.space))
            {
                pass.shared.count(function, binding.symbol, symbol);
            }
        });
    }
}

/// Reports the kernels that have too much.
pub(crate) fn finish(pass: &mut Pass) {
    let most = pass.shared.functions.bytes.saturating_add(pass.shared.largest_kernel);
    let Some(target) = (most > 0).then(|| pass.module.target()).flatten() else { return };
    let architecture = pass.checker.architecture_for(target);
    let limit = pass.checker.release().shared_limit(architecture).into();
    if most > limit {
        check_kernels(pass, architecture, limit);
    }
}

/// What a variable or range can take with its padding.
fn most_bytes(symbol: &Symbol) -> u64 {
    let Some(info) = symbol.as_variable() else { return 0 };
    let count = symbol.range.map_or(1, |members| u64::from(members) + 1);
    info.size.saturating_add(u64::from(info.true_align()).saturating_sub(1)).saturating_mul(count)
}

#[cold]
fn check_kernels(pass: &mut Pass, architecture: &TargetInfo, limit: u64) {
    let Some(module) = pass.whole_module() else { return };
    let references = References::of_ptxas(module);
    let symbols = &references.scopes;
    let defined = references.functions.iter().filter(|(_, function)| function.is_kernel() && function.body.is_some());
    let kernels: Vec<_> = defined.map(|&(id, _)| id).collect();
    let suspects = kernels.chunks(KERNELS_PER_SEARCH).flat_map(|kernels| {
        let mut bounds = vec![0u64; kernels.len()];
        for_each_shared(&references, kernels, |kernel, variable| {
            bounds[kernel] = bounds[kernel].saturating_add(most_bytes(&symbols[variable]));
        });
        kernels.iter().zip(bounds).filter(|&(_, bound)| bound > limit).map(|(&kernel, _)| kernel)
    });
    let suspects: Vec<_> = suspects.take(MOST_LAYOUTS).collect();
    if suspects.is_empty() {
        return;
    }

    let layout = Layout::new(module, &references);
    for kernel in suspects {
        let variables = layout.variables_of(kernel);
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
