//! Linking, which needs the checker for the header and the analyses for the rest.

use ptx_analysis::{LinkError, LinkFault, Linked, merge};
use ptx_ast::Module;

/// Makes one module of several, as nvlink would of their objects.
///
/// A `.visible` definition wins over `.weak` ones, the first of those over `.common` ones, and the largest of those over
/// the others. What no module defines stays `.extern`. Private names that clash get a number. Line information stays, but
/// DWARF is left out.
///
/// ```
/// let header = ".version 8.0 .target sm_80 .address_size 64";
/// let caller = ptx::parse(&format!("{header} .extern .func f(); .visible .entry k() {{ call f; }}"))?;
/// let callee = ptx::parse(&format!("{header} .visible .func f() {{ ret; }}"))?;
/// assert!(!ptx::print(&ptx::link([caller, callee])?).contains(".extern"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If no header suits all, a symbol has two strong definitions, or its declarations disagree.
pub fn link(modules: impl IntoIterator<Item = Module>) -> Result<Module, LinkError> {
    link_with_warnings(modules).map(|linked| linked.module)
}

/// [`link`], along with what it had to leave out or rename.
///
/// # Errors
/// As for [`link`].
pub fn link_with_warnings(modules: impl IntoIterator<Item = Module>) -> Result<Linked, LinkError> {
    let mut modules = Vec::from_iter(modules);
    let fault = |(module, diagnostic)| LinkFault::new(module, diagnostic);
    ptx_check::unify_headers(&mut modules)
        .map_err(|found| LinkError { faults: found.into_iter().map(fault).collect() })?;
    merge(modules)
}
