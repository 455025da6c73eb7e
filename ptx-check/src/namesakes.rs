//! Variables that ptxas mistakes for what they hide, because in an address it goes by the name alone.

use ptx_ast::names::{Scopes, SymbolKind, VariableRole, special_register};
use ptx_ast::{Instruction, Name, Operand, StateSpace};

use crate::codes;
use crate::pass::Pass;

/// What a variable hides.
#[derive(Clone, Copy)]
pub(crate) enum Hidden {
    Parameter,
    Result,
    SpecialRegister,
}

/// What a variable would hide, if it were declared here.
#[inline]
pub(crate) fn hidden_by(scopes: &Scopes, name: &Name, space: StateSpace) -> Option<Hidden> {
    match space {
        StateSpace::Reg | StateSpace::Param
            if name.as_bytes().starts_with(b"%") && special_register(name).is_some() =>
        {
            Some(Hidden::SpecialRegister)
        }
        StateSpace::Param if scopes.depth() > 1 => match scopes.symbol(name)?.kind {
            SymbolKind::Variable(outer) if outer.role == VariableRole::Parameter => Some(Hidden::Parameter),
            SymbolKind::Variable(outer) if outer.role == VariableRole::Result => Some(Hidden::Result),
            _ => None,
        },
        _ => None,
    }
}

#[cold]
pub(crate) fn check(pass: &mut Pass, instruction: &Instruction) {
    for (position, operand) in instruction.operand_fields().into_iter().flatten().enumerate() {
        let Some(name) = Operand::as_address(operand).and_then(|address| address.base.as_ref()) else { continue };
        let hidden = pass.scopes.resolve(name).and_then(|binding| pass.namesakes.get(&binding.symbol));
        // Only `ld` and `st` take a `.param` variable, and the address of a store comes first.
        let (code, what, fate) = match (hidden, position) {
            (Some(Hidden::Parameter), 0) => (codes::PARAMETER, "an input parameter", "refuses to write to it"),
            (Some(Hidden::Result), 1..) => (codes::PARAMETER, "the return value", "refuses to read it"),
            (Some(Hidden::SpecialRegister), _) => (codes::OPERAND_KIND, "a special register", "crashes on the address"),
            _ => continue,
        };
        pass.error_at(code, name, format!("`{name}` has the name of {what}, so ptxas {fate}; rename it"));
    }
}
