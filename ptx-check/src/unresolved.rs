//! The `.extern` names that a complete module uses and lacks.

use ptx_ast::Diagnostic;
use ptx_ast::names::SymbolId;
use ptx_ast::reach::References;

use crate::codes;
use crate::pass::Pass;

/// Warns of each of these symbols that anything uses. To ptxas, dead code counts too.
pub(crate) fn check(pass: &mut Pass, mut undefined: Vec<SymbolId>) {
    // Text that failed to parse may have held the definitions.
    if undefined.is_empty() || pass.undeclared.has_excuses() {
        return;
    }
    undefined.sort_unstable();
    let Some(references) = pass.whole_module().map(References::of_ptxas) else { return };
    for symbol in undefined.into_iter().map(|id| &pass.scopes[id]) {
        let name = &symbol.name;
        let Some(user) = references.first_user(name) else { continue };
        let message = format!("`{name}` is used by `{}`, but neither the module nor the driver defines it", user.name);
        let warning = Diagnostic::warning(codes::UNRESOLVED, symbol.origin, message).with_focus(name.as_str());
        pass.diagnostics.push(warning.with_help("define it here, or link the module with one that does"));
    }
}
