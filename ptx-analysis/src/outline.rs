//! Shrinks a module to what its summaries need.

use ptx_ast::names::{Scopes, Symbol, SymbolKind, walk_function};
use ptx_ast::{ItemKind, Module, StateSpace, Statement, StatementKind};

/// Removes comments, source positions and each instruction that names nothing outside its function's own registers,
/// parameters and labels. What is left is no program, but far smaller.
///
/// [`kernels`](crate::kernels), [`undefined_names`](crate::undefined_names) and the [`CallGraph`](crate::CallGraph)
/// give what they did before. The module can be one [part](ptx_parser::Parts) of a larger one.
pub fn keep_outline(module: &mut Module) {
    let mut scopes = Scopes::new();
    for item in &mut module.items {
        let ItemKind::Function(function) = &mut item.kind else { continue };
        let mut leads_outside = Vec::new();
        walk_function(function, &mut scopes, |place| {
            leads_outside.extend(place.index.map(|_| place.uses().any(|(_, symbol)| !symbol.is_some_and(is_private))));
        });
        function.body.iter_mut().for_each(|body| shrink(body, &mut leads_outside.iter().copied()));
    }
}

fn is_private(symbol: &Symbol) -> bool {
    match symbol.kind {
        SymbolKind::Variable(info) => matches!(info.space, StateSpace::Reg | StateSpace::Param),
        SymbolKind::Label | SymbolKind::Special(_) => true,
        _ => false,
    }
}

fn shrink(block: &mut Vec<Statement>, leads_outside: &mut impl Iterator<Item = bool>) {
    block.retain_mut(|statement| match &mut statement.kind {
        StatementKind::Block(inner) => {
            shrink(inner, leads_outside);
            true
        }
        StatementKind::Loc(_) | StatementKind::Trivia(_) => false,
        _ => !statement.is_instruction() || leads_outside.next() != Some(false),
    });
    block.shrink_to_fit();
}
