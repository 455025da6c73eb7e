//! The check of an instruction that the memo does not know.

use ptx_ast::tables::{Accepts, Mismatch, Rule, Shape, SpecialRegister, Word};
use ptx_ast::{Diagnostic, Function, ISA, Mnemonic, Operand, OperandFields, Role};

use super::context::{Context, Setting};
use super::facts::OperandFacts;
use super::operands::{Fault, Note, Operands};
use super::remedy;
use super::variant::{Signature, Variant};
use crate::call::{Call, Calls};
use crate::linkage::{Functions, address_taken};
use crate::needs::Subject;
use crate::pass::Pass;
use crate::support::Header;
use crate::{codes, release};

/// The choices that all instructions of a function must make alike.
#[derive(Default)]
pub(super) struct Uniformity {
    /// The name of each enum that the current function has chosen from, with its choice.
    pub chosen: Vec<(&'static str, Word)>,
    pub first_departure: Option<Diagnostic>,
}

/// One instruction, and all that its check may change.
pub(super) struct FullCheck<'a, 'm> {
    pub pass: &'a mut Pass<'m>,
    pub calls: &'a mut Calls,
    pub functions: &'a Functions<'a>,
    pub uniformity: &'a mut Uniformity,
    pub setting: &'a Setting,
    pub is_guarded: bool,
    pub signature: &'a Signature,
    pub fields: &'a OperandFields<'a>,
}

impl<'a> FullCheck<'a, '_> {
    /// Returns whether any instruction of the same shape would pass as well, and have nothing to add.
    #[inline(never)]
    pub fn run(mut self) -> bool {
        let (known, signature) = (self.pass.diagnostics.len(), self.signature);
        let accepted =
            signature.variants.iter().find_map(|variant| Some((variant, self.match_operands(variant).ok()?)));
        let Some((variant, notes)) = accepted else {
            self.refuse();
            return false;
        };
        let has_notes = !notes.is_empty();
        notes.into_iter().for_each(|note| self.apply(note));
        self.gates(variant);
        self.warn_of_quirks(variant);
        if variant.is_call {
            self.call(variant);
        }
        signature.uniform_choices.iter().for_each(|&choice| self.choose(choice));
        let reads_a_value = signature.reads_values && self.operands().any(|operand| matches!(operand, Operand::Int(_)));
        !(has_notes || variant.is_call || reads_a_value)
            && signature.uniform_choices.is_empty()
            && self.pass.diagnostics.len() == known
    }

    fn mnemonic(&self) -> &'a Mnemonic {
        &self.signature.resolved.mnemonic
    }

    fn operands(&self) -> impl Iterator<Item = &'a Operand> + use<'a> {
        self.fields.iter().flatten().copied()
    }

    fn facts<'s>(&'s self, variant: &'s Variant, header: Option<Header>) -> OperandFacts<'s> {
        let (scopes, &Setting { in_kernel, narrow_addresses, .. }) = (&self.pass.scopes, self.setting);
        OperandFacts { scopes, form: &variant.resolved, fields: self.fields, header, in_kernel, narrow_addresses }
    }

    /// Checks the operands against one form, and gives what they entail. A fault comes with its position.
    fn match_operands(&self, variant: &Variant) -> Result<Vec<Note>, (usize, Fault)> {
        let Self { setting, is_guarded, .. } = *self;
        let (mnemonic, origin, slots) = (self.mnemonic(), self.pass.origin, &variant.resolved.slots);
        let (scopes, statement) = (&self.pass.scopes, self.pass.statement);
        let context = Context { scopes, returned: &self.calls.returned, setting, is_guarded, origin, statement };
        let mut operands = Operands { context, mnemonic, variant, notes: Vec::new() };
        for (position, slot) in slots.iter().enumerate() {
            if let Some(operand) = slot.operand_in(self.fields) {
                operands.check(slot, operand).map_err(|fault| (position, fault))?;
            }
        }
        let Some(rule) = self.first_broken(variant, &variant.rules) else { return Ok(operands.notes) };
        let mismatch = Mismatch::broken_rule(mnemonic, variant.resolved.form, rule);
        let code = if rule.guards_against_ptxas { codes::MISCOMPILED } else { codes::BAD_OPERANDS };
        let error = Diagnostic::mismatch(origin, Mismatch { code, culprit: None, ..mismatch });
        Err((slots.len(), Fault::Wrong(error.into())))
    }

    fn first_broken(&self, variant: &Variant, rules: &[&'static Rule]) -> Option<&'static Rule> {
        rules.iter().copied().find(|rule| self.mnemonic().eval(rule.holds, &self.facts(variant, self.pass.header)) == 0)
    }

    fn apply(&mut self, note: Note) {
        match note {
            Note::Special(special, member) => self.special_register(special, member),
            Note::Feature(feature) => self.pass.require(feature),
            Note::FunctionAddress(function) => address_taken(self.pass, function),
            Note::UnifiedAddress => release::unified_address(self.pass),
            Note::Report(diagnostic) => self.pass.diagnostics.push(*diagnostic),
            Note::NarrowAddress(diagnostic) => {
                // Without `.address_size` this is an old 32-bit module, rather than a slip.
                self.pass.options.narrow_addresses = !self.pass.options.has_address_size;
                self.pass.diagnostics.push(*diagnostic);
            }
        }
    }

    fn special_register(&mut self, special: &'static SpecialRegister, member: Option<u32>) {
        self.pass.pass_gates(Subject::Special(special, member), special.gates);
        let Some(directive) = special.directive else { return };
        let lacks_it = |function: &Function| {
            function.is_kernel() && function.signature.directives.iter().all(|node| node.kind.name() != directive)
        };
        if self.pass.function.is_some_and(lacks_it) {
            let name = special.name;
            self.pass.error_at(codes::DIRECTIVE, name, format!("a kernel that reads `{name}` needs `{directive}`"));
        }
    }

    fn warn_of_quirks(&mut self, variant: &Variant) {
        let form = variant.resolved.form;
        if let Some(reason) = form.quirk.or_else(|| Some(self.first_broken(variant, form.overlooked_rules)?.reason)) {
            let message = format!("ptxas takes this `{}` only by accident: {reason}", self.mnemonic());
            self.pass.diagnostics.push(Diagnostic::warning(codes::QUIRK, self.pass.origin, message));
        }
    }

    /// Judges or collects the gates of an instruction whose operands match `first`, and perhaps later forms.
    fn gates(&mut self, first: &Variant) {
        if self.pass.needs.is_none() && self.pass.header.is_none_or(|header| self.admits(first, header)) {
            return;
        }
        let is_match = |variant: &&Variant| std::ptr::eq(*variant, first) || self.match_operands(variant).is_ok();
        let matching: Vec<_> = self.signature.variants.iter().filter(is_match).collect();
        self.limit_by_variants(&matching);
    }

    /// Collects the headers that any of the forms allows, or reports that the module's is not among them.
    fn limit_by_variants(&mut self, variants: &[&Variant]) {
        let mnemonic = self.mnemonic();
        let is_admitted = |header| variants.iter().any(|variant| self.admits(variant, header));
        if self.pass.needs.is_none() && self.pass.header.is_none_or(is_admitted) {
            return;
        }
        let supports = variants.iter().map(|variant| variant.support(mnemonic, |header| self.facts(variant, header)));
        let Some(support) = supports.reduce(|a, b| a.union(&b)) else { return };
        let depends_on_operands = variants.iter().any(|variant| !variant.has_fixed_support);
        let (known, operands) = (self.pass.diagnostics.len(), self.operands().count());
        self.pass.limit_headers(Subject::Instruction(*mnemonic, depends_on_operands), false, || support);
        let removal = self.pass.diagnostics.get_mut(known).filter(|refusal| refusal.code == codes::REMOVED);
        if let Some((refusal, header)) = removal.zip(self.pass.header) {
            remedy::reword(refusal, mnemonic, operands, header);
        }
    }

    fn admits(&self, variant: &Variant, header: Header) -> bool {
        variant.admits(self.mnemonic(), header, &self.facts(variant, Some(header)))
    }

    /// Reports an instruction that matches no form, by the form that it follows furthest.
    #[cold]
    fn refuse(&mut self) {
        let Signature { variants, resolved, .. } = self.signature;
        if variants.is_empty() {
            self.pass.diagnostics.push(Diagnostic::mismatch(self.pass.origin, self.signature.mismatch()));
        }
        let brackets: Vec<_> = self.operands().map(Operand::brackets).collect();
        let faults = variants.iter().rev().filter_map(|variant| {
            let (position, fault) = self.match_operands(variant).err()?;
            let fits = resolved.mnemonic.layout_fits(variant.resolved.form.operands, resolved.presence, &brackets);
            Some(((fits, position), fault))
        });
        if let Some((_, Fault::Wrong(error))) = faults.max_by_key(|(rank, _)| *rank) {
            self.pass.diagnostics.push(*error);
        }
        self.report_undeclared();
        // Whatever the operands should be, the header must allow the instruction.
        if self.pass.needs.is_some() || variants.iter().all(|variant| variant.has_fixed_support) {
            self.limit_by_variants(&variants.iter().collect::<Vec<_>>());
        }
        // A call at fault still stands between its arguments and its results.
        if variants.iter().any(|variant| variant.is_call) {
            let names = self.operands().flat_map(Operand::children).filter_map(Operand::as_name);
            self.calls.returned.extend(names.filter_map(|name| self.pass.scopes.resolve(name)));
        }
    }

    /// Reports each undeclared name among the operands once.
    fn report_undeclared(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        for operand in self.operands() {
            operand.for_each_name(&mut |name| {
                if seen.insert(name) {
                    self.pass.resolve(name);
                }
            });
        }
    }

    fn call(&mut self, variant: &Variant) {
        let (mut callee, mut call) = (None, Call::default());
        for slot in &variant.resolved.slots {
            let Some(operand) = slot.operand_in(self.fields) else { continue };
            match (slot.info.shape, slot.info.role) {
                (Shape::List, Role::In) => call.arguments = Some(operand.children()),
                (Shape::List, _) => call.results = operand.children(),
                _ if slot.accepts(Accepts::CALLEE) => callee = operand.as_name(),
                _ => call.description = operand.as_name(),
            }
        }
        if let Some(callee) = callee {
            self.calls.call(self.pass, self.functions, callee, &call);
        }
    }

    fn choose(&mut self, (choice, word): (&'static str, Word)) {
        match self.uniformity.chosen.iter().find(|chosen| chosen.0 == choice) {
            None => self.uniformity.chosen.push((choice, word)),
            Some(&(_, first)) if first == word => {}
            Some(&(_, first)) => {
                let message = format!("a function cannot use both `{}` and `{}`", ISA.text(first), ISA.text(word));
                let error = Diagnostic::error(codes::BAD_MODIFIERS, self.pass.origin, message);
                self.uniformity.first_departure.get_or_insert(error.with_focus(ISA.text(word)));
            }
        }
    }
}
