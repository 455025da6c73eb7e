//! Passes a new value to kernels, and down through the functions that need it.

use petgraph::Direction::Incoming;
use ptx_ast::instructions::Ld;
use ptx_ast::names::{SymbolId, SymbolKind};
use ptx_ast::reach::{Call, References, node};
use ptx_ast::{
    Address, Declaration, Function, FunctionKind, Module, Name, Node, Operand, Parameter, StateSpace, Statement,
    StatementKind, Storage, Type, Visit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::prune::for_each_block;

/// Why [`add_parameter`] has left a module as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterError {
    /// The name is no identifier.
    #[error("`{}` is not a valid name", .0.escape_debug())]
    InvalidName(String),
    /// Calls pass scalars of 32 or 64 bits.
    #[error("a new parameter has a plain type of 32 or 64 bits, not `{0}`")]
    UnsupportedType(Type),
    /// A function that would get the parameter has the name already, or uses it.
    #[error("`{function}` already has something called `{name}`")]
    NameTaken {
        /// The new name.
        name: Name,
        /// The function.
        function: Name,
    },
    /// A function would get the parameter, and not all that calls or launches it can be found.
    #[error("`{0}` needs the parameter, but it can be reached through a pointer")]
    AddressTaken(Name),
    /// A function would get the parameter, and nothing can follow its last one.
    #[error("`{0}` needs the parameter, but its last one is an array without a length")]
    Variadic(Name),
}

/// Gives a new last parameter to each defined function for which `needs` holds, and to all that call those, up to the
/// kernels. Prototypes follow, and each call passes the caller's value on. Returns the functions, in source order.
///
/// Each of them reads the value with `ld.param` from `name`. Other modules that call one of them must be changed too.
///
/// # Errors
/// If the name is taken, or a caller cannot be changed. The module is then as it was.
pub fn add_parameter(
    module: &mut Module,
    name: &str,
    ty: Type,
    mut needs: impl FnMut(&Function) -> bool,
) -> Result<Vec<Name>, ParameterError> {
    use Type::{B32, B64, F32, F64, S32, S64, U32, U64};
    if !Name::is_identifier(name) {
        return Err(ParameterError::InvalidName(name.into()));
    } else if !matches!(ty, B32 | B64 | U32 | U64 | S32 | S64 | F32 | F64) {
        return Err(ParameterError::UnsupportedType(ty));
    }
    let name = Name::new(name);
    let references = References::new(module);
    let roots = references.functions.iter().filter(|(_, function)| function.body.is_some() && needs(function));
    let chosen = with_callers(&references, roots.map(|(id, _)| *id).collect())?;

    // For each function, a name for the register that holds the value.
    let (mut registers, mut changed) = (FxHashMap::default(), Vec::new());
    for (_, function) in references.functions.iter().filter(|(id, _)| chosen.contains(id)) {
        let last = function.signature.parameters.last();
        if last.is_some_and(|last| last.kind.dimensions.contains(&None)) {
            return Err(ParameterError::Variadic(function.name.clone()));
        }
        let mut names = Names::default();
        names.visit_function(function);
        if names.has(&name) {
            return Err(ParameterError::NameTaken { name, function: function.name.clone() });
        }
        let mut candidates = (1..).map(|length| Name::new(&format!("{name}_value{}", "_".repeat(length - 1))));
        registers.insert(function.name.clone(), candidates.find(|it| !names.has(it)).expect("names are finite"));
        changed.push(function.name.clone());
    }

    let change = Change { parameter: Parameter::new(ty, name), registers };
    module.functions_mut().for_each(|function| change.apply(function));
    Ok(changed)
}

/// The functions, all that call them, and the functions that share a body with any through `.alias`.
fn with_callers(references: &References, mut pending: Vec<SymbolId>) -> Result<FxHashSet<SymbolId>, ParameterError> {
    let mut callers = FxHashMap::<SymbolId, Vec<_>>::default();
    for &(caller, callee, call) in &references.calls {
        callee.into_iter().for_each(|callee| callers.entry(callee).or_default().push((caller, call)));
    }
    let mut chosen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if !chosen.insert(id) {
            continue;
        }
        let (symbol, callers) = (&references.scopes[id], callers.get(&id).map_or(&[][..], Vec::as_slice));
        let is_kernel = matches!(symbol.kind, SymbolKind::Function(FunctionKind::Entry));
        let is_launched = is_kernel && references.graph.neighbors_directed(node(id), Incoming).next().is_some();
        if is_launched || callers.iter().any(|&(_, call)| call == Call::Indirect) {
            return Err(ParameterError::AddressTaken(symbol.name.clone()));
        }
        pending.extend(callers.iter().filter_map(|&(caller, _)| caller));
    }
    Ok(chosen)
}

/// All that a function declares or uses.
#[derive(Default)]
struct Names<'a> {
    spelled: FxHashSet<&'a Name>,
    ranges: FxHashSet<&'a str>,
}

impl Names<'_> {
    fn has(&self, name: &Name) -> bool {
        self.spelled.contains(name)
            || ptx_ast::names::split_member(name).is_some_and(|(prefix, _)| self.ranges.contains(prefix))
    }
}

impl<'a> Visit<'a> for Names<'a> {
    fn visit_name(&mut self, name: &'a Name) {
        self.spelled.insert(name);
    }

    fn visit_declared_name(&mut self, name: &'a Name) {
        self.spelled.insert(name);
    }

    fn visit_variable(&mut self, variable: &'a ptx_ast::Variable) {
        self.ranges.extend(variable.range.map(|_| variable.name.as_str()));
        ptx_ast::visit::visit_variable(self, variable);
    }
}

struct Change {
    parameter: Parameter,
    /// By the functions that get the parameter.
    registers: FxHashMap<Name, Name>,
}

impl Change {
    fn apply(&self, function: &mut Function) {
        let register = self.registers.get(&function.name);
        function.signature.parameters.extend(register.map(|_| Node::new(self.parameter.clone())));
        let (Some(body), mut is_passed) = (&mut function.body, false) else { return };
        for_each_block(body, &mut |block| {
            for statement in block {
                match &mut statement.kind {
                    StatementKind::Function(prototype) => self.apply(prototype),
                    _ => is_passed |= register.and_then(|register| self.pass(statement, register)).is_some(),
                }
            }
        });
        if let Some(register) = register.filter(|_| is_passed) {
            let ty = self.parameter.storage.ty;
            let declaration = Declaration::new(Storage::new(StateSpace::Reg, ty), register);
            let load = Ld::new(ty, register, Address::new(&self.parameter.name)).space(StateSpace::Param);
            let start = body
                .iter()
                .take_while(|it| matches!(it.kind, StatementKind::Trivia(_) | StatementKind::Pragma(_)))
                .count();
            body.splice(start..start, [declaration.into(), Statement::from(load)]);
        }
    }

    /// Adds the argument, if the statement calls a function that gets the parameter.
    fn pass(&self, statement: &mut Statement, register: &Name) -> Option<()> {
        let call = statement.instruction_mut()?.as_call_mut()?;
        self.registers.get(call.callee.as_name()?)?;
        let arguments = call.arguments.iter().flat_map(Operand::children).cloned();
        call.arguments = Some(Operand::list(arguments.chain([register.into()])));
        Some(())
    }
}
