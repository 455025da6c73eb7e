//! What must follow when the builder changes the head of a function that was there before.

use ptx_ast::names::VariableInfo;
use ptx_ast::tables::Accepts;
use ptx_ast::{
    Diagnostic, Function, Instruction, Linkage, Module, Name, Node, Origin, Parameter, Signature, Statement,
    StatementKind, Visit, VisitMut, visit, visit_mut,
};
use ptx_check::codes;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Caller, Fault};

/// A function's head as it was resumed and as it is now.
#[derive(Debug)]
pub(crate) struct Change {
    pub old: Function,
    pub new: Function,
    /// The first line that added a parameter or result.
    pub caller: Option<Caller>,
}

#[derive(Default)]
pub(super) struct Changes(FxHashMap<Name, Change>);

impl FromIterator<Change> for Changes {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        Self(changes.into_iter().map(|change| (change.new.name.clone(), change)).collect())
    }
}

impl Changes {
    pub fn update_prototypes(&self, module: &mut Module) {
        struct Update<'a>(&'a Changes);

        impl VisitMut for Update<'_> {
            fn visit_function_mut(&mut self, function: &mut Function) {
                let is_prototype = function.body.is_none() && function.linkage != Some(Linkage::Extern);
                match self.0.0.get(&function.name) {
                    Some(change) if is_prototype && sizes(&function.signature) == sizes(&change.old.signature) => {
                        function.signature = change.new.signature.clone();
                        if change.new.linkage != change.old.linkage {
                            function.linkage = change.new.linkage;
                        }
                    }
                    _ => visit_mut::visit_function_mut(self, function),
                }
            }

            fn visit_instruction_mut(&mut self, _: &mut Instruction) {}
        }
        if !self.0.is_empty() {
            Update(self).visit_module_mut(module);
        }
    }

    /// Moves a fault in old code to the line that caused it, if that changed a signature.
    pub fn blame(&self, fault: &mut Diagnostic) {
        if matches!(fault.origin, Origin::Rust(_)) || ![codes::CALL, codes::DIRECTIVE].contains(&fault.code) {
            return;
        }
        let named = fault.focus.as_deref().and_then(|name| self.0.get(&Name::new(name)));
        // A call through `.calltargets` names only that list.
        let first = || self.with_new_signature().next().filter(|_| fault.code == codes::CALL).map(|(_, caller)| caller);
        if let Some(caller) = named.and_then(|change| change.caller).or_else(first) {
            fault.related = Some((fault.origin, "the old signature is used here".into()));
            fault.help = Some("edit the code that uses the function too".into());
            (fault.origin, fault.focus) = (Origin::Rust(caller), None);
        }
    }

    /// The functions that a call through a pointer may still reach as they were, which the checker cannot see.
    pub fn stale_indirect_calls(&self, module: &Module) -> Vec<Diagnostic> {
        let mut changes = self.with_new_signature().filter(|(change, _)| !change.old.is_kernel()).peekable();
        let mut indirect = Indirect::default();
        if changes.peek().is_some() {
            indirect.visit_module(module);
        }
        let is_stale = |old: &Function| {
            indirect.addressed.contains(&old.name) && indirect.prototypes.contains(&sizes(&old.signature))
        };
        let fault = |(change, caller): (&Change, Caller)| {
            let message =
                format!("the address of `{}` is taken, and a `.callprototype` has its old signature", change.old.name);
            Fault::new(codes::CALL, message).help("edit the calls through that prototype too").at(caller)
        };
        changes.filter(|(change, _)| is_stale(&change.old)).map(fault).collect()
    }

    fn with_new_signature(&self) -> impl Iterator<Item = (&Change, Caller)> {
        let mut changes: Vec<_> = self.0.values().filter_map(|change| Some((change, change.caller?))).collect();
        changes.sort_by_key(|(change, _)| &change.new.name);
        changes.into_iter()
    }
}

/// The size of each result and of each parameter.
type Sizes = [Vec<u64>; 2];

fn sizes(signature: &Signature) -> Sizes {
    let size = |node: &Node<Parameter>| VariableInfo::new(&node.kind.storage, &node.kind.dimensions, None).size;
    [&signature.results, &signature.parameters].map(|list| list.iter().map(size).collect())
}

/// What a module has of calls through pointers.
#[derive(Default)]
struct Indirect<'a> {
    /// The names that are used other than to call them.
    addressed: FxHashSet<&'a Name>,
    prototypes: FxHashSet<Sizes>,
}

impl<'a> Visit<'a> for Indirect<'a> {
    fn visit_statement(&mut self, statement: &'a Statement) {
        if let StatementKind::CallPrototype(prototype) = &statement.kind {
            self.prototypes.insert(sizes(&prototype.signature));
        }
        visit::visit_statement(self, statement);
    }

    fn visit_instruction(&mut self, instruction: &'a Instruction) {
        let (resolved, fields) = (instruction.resolved(), instruction.operand_fields());
        let callee = resolved.form_for(&fields).and_then(|form| form.operand_taking(&fields, Accepts::CALLEE));
        instruction
            .operands()
            .filter(|&operand| Some(operand) != callee)
            .for_each(|operand| self.visit_operand(operand));
    }

    fn visit_name(&mut self, name: &'a Name) {
        self.addressed.insert(name);
    }
}
