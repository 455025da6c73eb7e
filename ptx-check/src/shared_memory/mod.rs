//! The static shared memory of each kernel, against the limit of the architecture.

mod layout;

use std::cmp::Reverse;

use ptx_ast::names::{Symbol, SymbolId};
use ptx_ast::reach::{References, for_each_shared};
use ptx_ast::tables::TargetInfo;
use ptx_ast::{Diagnostic, Function, ISA};

use self::layout::Layout;
use crate::codes;
use crate::pass::Pass;
use crate::storage::true_alignment;

/// The most kernels that are laid out. Each may reach every variable of the module.
const MOST_LAYOUTS: usize = 64;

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

    let layout = Layout::new(pass.module, &references);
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
