//! Calls against signatures, and the lists that indirect calls and branches refer to.

use ptx_ast::tables::TypeKind;
use ptx_ast::{
    BranchTargets, CallPrototype, CallTargets, Diagnostic, FunctionKind, Initializer, Modifier, Name, Node, Operand,
    Parameter, Signature, StateSpace, Variable, features,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::Owner;
use crate::linkage::{Functions, difference};
use crate::pass::Pass;
use crate::{codes, signature};
use ptx_ast::names::{Binding, SymbolId, SymbolKind, VariableInfo, VariableRole};

/// How many different signatures of one `.calltargets` list a call is compared with. It keeps the time linear.
const SIGNATURES_PER_LIST: usize = 8;

#[derive(Default)]
pub(crate) struct Calls<'m> {
    /// For each name that can describe an indirect call, the signatures that the call must match.
    descriptions: FxHashMap<SymbolId, Vec<&'m Signature>>,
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
    pub arguments: &'a [Operand],
    pub description: Option<&'a Name>,
}

impl<'m> Calls<'m> {
    pub fn call_prototype(&mut self, pass: &mut Pass, prototype: &'m CallPrototype) {
        pass.require(features::CALLPROTOTYPE);
        signature::check(pass, &prototype.signature, Owner::CallPrototype, false);
        if let Some(id) = pass.declare_name(&prototype.label, SymbolKind::CallPrototype) {
            self.descriptions.insert(id, vec![&prototype.signature]);
        }
    }

    pub fn call_targets(&mut self, pass: &mut Pass, functions: &Functions<'m>, list: &CallTargets) {
        pass.require(features::CALLTARGETS);
        if list.functions.is_empty() {
            pass.error(codes::SYNTAX, "`.calltargets` needs a function");
        }
        let mut signatures: Vec<&Signature> = Vec::new();
        for name in &list.functions {
            let Some(id) = pass.resolve(name).map(|binding| binding.symbol) else { continue };
            let Some(function) = functions.get(id) else {
                not_listable(pass, name, id, "`.calltargets` lists functions");
                continue;
            };
            let is_new = signatures.iter().all(|known| difference(known, &function.signature).is_some());
            if is_new && signatures.len() < SIGNATURES_PER_LIST {
                signatures.push(&function.signature);
            }
        }
        if let Some(id) = pass.declare_name(&list.label, SymbolKind::CallTargets) {
            self.descriptions.insert(id, signatures);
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

    /// An array that starts with a function can describe an indirect call. ptxas looks no further than that function.
    pub fn note_call_table(&mut self, pass: &Pass, functions: &Functions<'m>, variable: &Variable) {
        let Some(Initializer::List(elements)) = &variable.initializer else { return };
        let first = elements.iter().find_map(|element| {
            let value = if let Initializer::Masked(masked) = element { &masked.value } else { element };
            let Initializer::Address(address) = value else { return None };
            functions.get(pass.scopes.resolve(&address.name)?.symbol)
        });
        if let Some((function, table)) = first.zip(pass.scopes.resolve(&variable.name)) {
            self.descriptions.insert(table.symbol, vec![&function.signature]);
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
                return match_signature(pass, &function.signature, callee, call);
            }
            (None, Some(description)) if is_pointer => return self.match_description(pass, description, call),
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

    fn match_description(&self, pass: &Pass, name: &Name, call: &Call) -> Result<bool, Box<Diagnostic>> {
        let Some((binding, symbol)) = pass.scopes.lookup(name) else { return Ok(false) };
        let Some(signatures) = self.descriptions.get(&binding.symbol) else {
            let wanted = "a `.callprototype`, a `.calltargets` list or an array of functions";
            let message = format!("an indirect call needs {wanted}, but `{name}` is {}", symbol.describe());
            return Err(pass.error_about(codes::CALL, name, symbol, message).into());
        };
        signatures
            .iter()
            .try_fold(false, |narrow, signature| Ok(narrow | match_signature(pass, signature, name, call)?))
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

fn match_signature(pass: &Pass, signature: &Signature, name: &Name, call: &Call) -> Result<bool, Box<Diagnostic>> {
    let is_open = |formal: &Node<Parameter>| formal.kind.dimensions.first().is_some_and(|n| n.unwrap_or(0) == 0);
    let lists =
        [("return value", &signature.results, call.results), ("argument", &signature.parameters, call.arguments)];
    for (noun, formals, actuals) in lists {
        let (wanted, found) = (formals.len(), actuals.len());
        // An open array at the end may be left out.
        if wanted != found && !(wanted == found + 1 && formals.last().is_some_and(is_open)) {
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
                return Err(error.with_related(formal.origin(), "declared here").into());
            }
        }
    }
    Ok(signature.results.iter().chain(&signature.parameters).any(|formal| is_narrow(&formal.kind)))
}

/// Why an operand cannot stand for a parameter or return value, if it cannot.
fn mismatch(pass: &Pass, formal: &VariableInfo, actual: &Operand, is_argument: bool) -> Option<String> {
    let (name, symbol) = match (actual, actual.evaluate()) {
        (Operand::Name(name), _) => (name, pass.scopes.lookup(name)?.1),
        (Operand::Sink, _) if !is_argument => return None,
        (_, Some(Ok(value))) if is_argument => {
            let is_integer = value.as_integer().is_some();
            let fits = formal.ty.kind() == TypeKind::Bits || is_integer != (formal.ty.kind() == TypeKind::Float);
            let kind = if is_integer { "an integer" } else { "a float" };
            return (!fits || formal.is_array || formal.lanes != 0).then(|| format!("the call passes {kind}"));
        }
        _ => return Some("the call has neither a register nor a `.param` variable there".into()),
    };
    let passable = symbol.as_variable().filter(|found| matches!(found.space, StateSpace::Reg | StateSpace::Param));
    let fits = |found: &VariableInfo| match (formal.is_array, found.is_array) {
        (true, true) => formal.size == found.size || formal.size == 0,
        (false, false) if formal.lanes == 0 && found.lanes != 0 => {
            formal.ty.kind() == TypeKind::Bits && formal.size == found.size
        }
        (false, false) => formal.lanes == found.lanes && formal.ty.type_info().registers.contains(&found.ty.word()),
        _ => false,
    };
    match passable.filter(|found| fits(found)) {
        None => Some(format!("`{name}` is {}", symbol.describe())),
        Some(found) if found.space == StateSpace::Param && found.role != VariableRole::Plain => {
            Some(format!("`{name}` belongs to the caller's own signature; copy it to another variable"))
        }
        Some(found) if found.align != formal.align => {
            Some(format!("it is aligned to {} bytes and `{name}` to {}", formal.align, found.align))
        }
        Some(_) => None,
    }
}

fn is_narrow(formal: &Parameter) -> bool {
    let ty = formal.storage.ty;
    let is_scalar = formal.dimensions.is_empty() && formal.storage.vector.is_none();
    is_scalar && ty.bits() < 32 && matches!(ty.kind(), TypeKind::Pred | TypeKind::Signed | TypeKind::Unsigned)
}
