//! Calls against signatures, and the lists that indirect calls and branches refer to.

use ptx_ast::tables::TypeKind;
use ptx_ast::{
    BranchTargets, CallPrototype, CallTargets, Diagnostic, FunctionKind, Initializer, Modifier, Name, Node, Operand,
    Parameter, Signature, StateSpace, Type, Value, Variable, features,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::Owner;
use crate::linkage::{Functions, difference};
use crate::pass::Pass;
use crate::signature::{is_wide_register, loses_upper_half};
use crate::{codes, focus, signature};
use ptx_ast::names::{Binding, SymbolId, SymbolKind, VariableInfo, VariableRole};

/// How many different signatures of one `.calltargets` list a call is compared with. It keeps the time linear.
const SIGNATURES_PER_LIST: usize = 8;

#[derive(Default)]
pub(crate) struct Calls {
    /// For each name that can describe an indirect call, the functions or the prototype that the call must match.
    descriptions: FxHashMap<SymbolId, Vec<SymbolId>>,
    prototypes: FxHashMap<SymbolId, Signature>,
    /// The `.param` variables that a call has returned a value in.
    pub returned: FxHashSet<Binding>,
    /// For the first label of a range in `.branchtargets`, how many from there on are known to exist.
    covered_labels: FxHashMap<Option<Binding>, u32>,
    /// The calls that pass what the calling convention has no place for.
    narrow: Vec<Diagnostic>,
}

/// The operands of a call, whose names are all declared.
#[derive(Default)]
pub(crate) struct Call<'a> {
    pub results: &'a [Operand],
    /// `None` if the list is left out.
    pub arguments: Option<&'a [Operand]>,
    pub description: Option<&'a Name>,
}

impl Calls {
    pub fn call_prototype(&mut self, pass: &mut Pass, prototype: &CallPrototype) {
        pass.require(features::CALLPROTOTYPE);
        signature::check(pass, &prototype.signature, Owner::CallPrototype, false);
        if let Some(id) = pass.declare_name(&prototype.label, SymbolKind::CallPrototype) {
            self.descriptions.insert(id, vec![id]);
            self.prototypes.insert(id, prototype.signature.clone());
        }
    }

    pub fn call_targets(&mut self, pass: &mut Pass, functions: &Functions, list: &CallTargets) {
        pass.require(features::CALLTARGETS);
        if list.functions.is_empty() {
            pass.error(codes::SYNTAX, "`.calltargets` needs a function");
        }
        // The label hides a function of its name, in the list too.
        let label = pass.declare_name(&list.label, SymbolKind::CallTargets);
        let mut signatures: Vec<(SymbolId, &Signature)> = Vec::new();
        for name in &list.functions {
            let Some(id) = pass.resolve(name).map(|binding| binding.symbol) else { continue };
            let Some(function) = functions.get(id) else {
                not_listable(pass, name, id, "`.calltargets` lists functions");
                continue;
            };
            let is_new = signatures.iter().all(|(_, known)| difference(known, &function.signature).is_some());
            if is_new && signatures.len() < SIGNATURES_PER_LIST {
                signatures.push((id, &function.signature));
            }
        }
        if let Some(id) = label {
            self.descriptions.insert(id, signatures.into_iter().map(|(id, _)| id).collect());
        }
    }

    pub fn branch_targets(&mut self, pass: &mut Pass, list: &BranchTargets) {
        pass.require(features::BRANCHTARGETS);
        pass.declare_name(&list.label, SymbolKind::BranchTargets);
        if list.targets.is_empty() {
            pass.error(codes::SYNTAX, "`.branchtargets` needs a label");
        }
        for target in &list.targets {
            match target.range {
                Some(count) => self.branch_target_range(pass, &target.name, count),
                None => _ = branch_target(pass, &target.name),
            }
        }
    }

    /// Stops at the first fault and skips what an earlier list has covered, so that the work is bounded by the labels.
    fn branch_target_range(&mut self, pass: &mut Pass, prefix: &Name, count: u32) {
        let member = |index| prefix.with_number(index);
        let first = pass.scopes.resolve(&member(0));
        let covered = self.covered_labels.get(&first).copied().unwrap_or(0);
        let end = (covered..count).find(|&index| !branch_target(pass, &member(index))).unwrap_or(count);
        self.covered_labels.insert(first, end.max(covered));
    }

    /// An array of addresses that starts with a function can describe an indirect call. ptxas takes the signature of
    /// that function, and crashes if the array has a number.
    pub fn note_call_table(&mut self, pass: &Pass, functions: &Functions, variable: &Variable) {
        let Some(Initializer::List(elements)) = &variable.initializer else { return };
        let mut names = elements.iter().map(|element| {
            let value = if let Initializer::Masked(masked) = element { &masked.value } else { element };
            if let Initializer::Address(address) = value { Some(&address.name) } else { None }
        });
        let first = names.next().flatten().and_then(|name| Some(pass.scopes.resolve(name)?.symbol));
        let first = first.filter(|&id| functions.get(id).is_some() && names.all(|name| name.is_some()));
        if let Some((function, table)) = first.zip(pass.scopes.resolve(&variable.name)) {
            self.descriptions.insert(table.symbol, vec![function]);
        }
    }

    pub fn call(&mut self, pass: &mut Pass, functions: &Functions, callee: &Name, call: &Call) {
        self.returned.extend(call.results.iter().filter_map(|result| pass.scopes.resolve(result.as_name()?)));
        match self.match_call(pass, functions, callee, call) {
            Ok(true) => {
                let message = "a call cannot pass or return a predicate or an 8- or 16-bit integer";
                let error = Diagnostic::error(codes::PARAMETER, pass.origin, message).with_focus(callee.as_str());
                self.narrow.push(error.with_help("declare the parameter as `.b32`"));
            }
            Ok(false) => {}
            Err(error) => pass.diagnostics.push(*error),
        }
    }

    pub fn finish(&mut self, pass: &mut Pass) {
        if !pass.lacks_convention {
            pass.diagnostics.append(&mut self.narrow);
        }
    }

    /// Returns whether the call passes something that the calling convention has no place for.
    fn match_call(
        &self,
        pass: &Pass,
        functions: &Functions,
        callee: &Name,
        call: &Call,
    ) -> Result<bool, Box<Diagnostic>> {
        let Some((binding, symbol)) = pass.scopes.lookup(callee) else { return Ok(false) };
        let is_pointer = symbol.as_register().is_some_and(|register| {
            register.lanes == 0 && register.ty.kind() != TypeKind::Float && matches!(register.ty.bits(), 32 | 64)
        });
        let message = match (functions.get(binding.symbol), call.description) {
            (Some(function), None) if function.kind == FunctionKind::Func => {
                // A definition has been refused already.
                if function.body.is_none() {
                    wide_results(pass, &function.signature, call)?;
                }
                return match_signature(pass, &function.signature, callee, call);
            }
            (None, Some(description)) if is_pointer => {
                return self.match_description(pass, functions, description, call);
            }
            (Some(function), Some(_)) if !function.is_kernel() => {
                format!("`{callee}` is called by name, so the call takes no prototype")
            }
            (None, None) if is_pointer => {
                format!(
                    "a call through `{callee}` needs a `.callprototype` or `.calltargets` label as its last operand"
                )
            }
            _ => format!("`{callee}` cannot be called: it is {}", symbol.describe()),
        };
        Err(pass.error_about(codes::CALL, callee, symbol, message).into())
    }

    fn match_description(
        &self,
        pass: &Pass,
        functions: &Functions,
        name: &Name,
        call: &Call,
    ) -> Result<bool, Box<Diagnostic>> {
        let Some((binding, symbol)) = pass.scopes.lookup(name) else { return Ok(false) };
        let Some(described) = self.descriptions.get(&binding.symbol) else {
            let wanted = "a `.callprototype`, a `.calltargets` list or an array of functions";
            let message = format!("an indirect call needs {wanted}, but `{name}` is {}", symbol.describe());
            return Err(pass.error_about(codes::CALL, name, symbol, message).into());
        };
        let signature = |id| self.prototypes.get(id).or_else(|| Some(&functions.get(*id)?.signature));
        let mut signatures = described.iter().filter_map(signature);
        signatures.clone().try_for_each(|signature| wide_results(pass, signature, call))?;
        signatures.try_fold(false, |narrow, signature| Ok(narrow | match_signature(pass, signature, name, call)?))
    }
}

fn branch_target(pass: &mut Pass, name: &Name) -> bool {
    let Some(id) = pass.resolve(name).map(|binding| binding.symbol) else { return false };
    let is_label = matches!(pass.scopes[id].kind, SymbolKind::Label);
    if !is_label {
        not_listable(pass, name, id, "`.branchtargets` lists labels");
    }
    is_label
}

fn not_listable(pass: &mut Pass, name: &Name, id: SymbolId, rule: &str) {
    let symbol = &pass.scopes[id];
    let message = format!("{rule}, but `{name}` is {}", symbol.describe());
    pass.diagnostics.push(pass.error_about(codes::DIRECTIVE, name, symbol, message));
}

fn wide_results(pass: &Pass, signature: &Signature, call: &Call) -> Result<(), Box<Diagnostic>> {
    let mut received = signature.results.iter().zip(call.results).filter(|(formal, _)| is_wide_register(&formal.kind));
    received
        .find_map(|(_, actual)| actual.as_name())
        .map_or(Ok(()), |name| Err(loses_upper_half(pass.origin, name).into()))
}

fn match_signature(pass: &Pass, signature: &Signature, name: &Name, call: &Call) -> Result<bool, Box<Diagnostic>> {
    let is_open = |formal: &Node<Parameter>| formal.kind.dimensions.first().is_some_and(|n| n.unwrap_or(0) == 0);
    let lists = [
        ("return value", &signature.results, call.results),
        ("argument", &signature.parameters, call.arguments.unwrap_or_default()),
    ];
    for (noun, formals, actuals) in lists {
        let (wanted, found) = (formals.len(), actuals.len());
        // An open array at the end of a list may be left out.
        let omits_open = wanted == found + 1 && formals.last().is_some_and(is_open) && call.arguments.is_some();
        if wanted != found && !omits_open {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{name}` has {wanted} {noun}{plural}, but the call has {found}");
            let mut error = Diagnostic::error(codes::CALL, pass.origin, message).with_focus(name.as_str());
            error.related = pass.scopes.lookup(name).map(|(_, symbol)| (symbol.origin, "declared here".into()));
            return Err(error.into());
        }
        for (index, (formal, actual)) in formals.iter().zip(actuals).enumerate() {
            let wanted = VariableInfo::new(&formal.kind.storage, &formal.kind.dimensions, None);
            if let Some(found) = mismatch(pass, &wanted, actual, noun == "argument") {
                let (position, wanted) = (index + 1, wanted.describe());
                let message = format!("{noun} {position} of `{name}` is {wanted}, but {found}");
                let mut error = Diagnostic::error(codes::CALL, pass.origin, message);
                error.focus = actual.as_name().map(Name::to_string);
                error.occurrence = actual.as_name().map_or(0, |name| focus::in_instruction(pass.statement, name));
                return Err(error.with_related(formal.origin(), "declared here").into());
            }
        }
    }
    Ok(signature.results.iter().chain(&signature.parameters).any(|formal| is_narrow(&formal.kind)))
}

/// Why an operand cannot stand for a parameter or return value, if it cannot.
fn mismatch(pass: &Pass, formal: &VariableInfo, actual: &Operand, is_argument: bool) -> Option<String> {
    let (name, (binding, symbol)) = match (actual, actual.evaluate()) {
        (Operand::Name(name), _) => (name, pass.scopes.lookup(name)?),
        (Operand::Sink, _) if !is_argument => return None,
        // ptxas drops a result that goes to a float, and crashes on an integer.
        (_, Some(Ok(value))) if is_argument || value.as_integer().is_none() => {
            let kind = if value.as_integer().is_some() { "an integer" } else { "a float" };
            return (!takes_constant(formal, value)).then(|| format!("the call passes {kind}"));
        }
        _ => return Some("the call has neither a register nor a `.param` variable there".into()),
    };
    let passable = symbol.as_variable().filter(|found| matches!(found.space, StateSpace::Reg | StateSpace::Param));
    match passable.filter(|found| takes_variable(formal, found, is_argument)) {
        None => Some(format!("`{name}` is {}", symbol.describe())),
        Some(found) if found.is_array && pass.inner_dimensions.contains_key(&binding.symbol) => {
            Some(format!("`{name}` has several dimensions"))
        }
        Some(found) if found.space == StateSpace::Param && found.role != VariableRole::Plain => {
            Some(format!("`{name}` belongs to the caller's own signature; copy it to another variable"))
        }
        Some(found) if found.true_align() != formal.true_align() => {
            Some(format!("it is aligned to {} bytes and `{name}` to {}", formal.true_align(), found.true_align()))
        }
        Some(_) => None,
    }
}

/// Whether its elements are single numbers or predicates. Of vectors and `.f16x2`, ptxas compares only the size.
fn is_fundamental(info: &VariableInfo) -> bool {
    info.lanes == 0 && info.ty != Type::F16x2 && info.ty.kind() != TypeKind::Opaque
}

fn takes_constant(formal: &VariableInfo, value: Value) -> bool {
    match formal.ty.kind() {
        _ if formal.is_array || formal.lanes != 0 => false,
        _ if !is_fundamental(formal) => formal.ty == Type::F16x2 && matches!(value, Value::Single(_)),
        TypeKind::Bits => true,
        kind => value.as_integer().is_some() != (kind == TypeKind::Float),
    }
}

fn takes_variable(formal: &VariableInfo, found: &VariableInfo, is_argument: bool) -> bool {
    let are_fundamental = is_fundamental(formal) && is_fundamental(found);
    match (formal.is_array, found.is_array) {
        (true, true) => {
            are_fundamental && formal.space == found.space && (formal.size == found.size || formal.size == 0)
        }
        (false, false) if are_fundamental => formal.ty.type_info().registers.contains(&found.ty.word()),
        (false, false) => {
            // ptxas packs and unpacks for a scalar, but crashes on a scalar argument for a vector.
            let has_components = formal.lanes == found.lanes || formal.lanes == 0 || found.lanes == 0 && !is_argument;
            formal.size == found.size && has_components && formal.ty.kind() != TypeKind::Opaque
        }
        _ => false,
    }
}

fn is_narrow(formal: &Parameter) -> bool {
    let ty = formal.storage.ty;
    let is_scalar = formal.dimensions.is_empty() && formal.storage.vector.is_none();
    is_scalar && ty.bits() < 32 && matches!(ty.kind(), TypeKind::Pred | TypeKind::Signed | TypeKind::Unsigned)
}
