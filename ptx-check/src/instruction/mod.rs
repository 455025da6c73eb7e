//! Instructions. Everything that tells one from another comes from the tables.

mod address;
mod facts;
mod memo;
mod operand;
mod signature;
mod slot;
mod vector;

use ptx_ast::tables::{Accepts, Feature, Mismatch, Presence, Shape, SpecialRegister, Word};
use ptx_ast::{
    Diagnostic, Function, FunctionDirective, Guard, ISA, Instruction, Mnemonic, Name, Operand, OperandFields, Role,
    Type, UnknownInstruction,
};

use facts::OperandFacts;
pub(crate) use memo::{Context, Epoch};
use operand::{Fault, Operands};
pub(crate) use signature::Signatures;
use signature::{Signature, Variant};

use crate::call::Call;
use crate::checker::Checker;
use crate::codes;
use crate::requirements::Subject;
use crate::scopes::for_each_name;
use crate::support::Header;

/// Something that a valid operand entails.
pub(crate) enum Note {
    Special(&'static SpecialRegister, Option<u32>),
    Feature(&'static Feature),
    /// A fault that does not tell against the form.
    Report(Box<Diagnostic>),
    /// Likewise, a 32-bit address.
    NarrowAddress(Box<Diagnostic>),
}

impl Checker<'_> {
    #[inline]
    pub fn instruction(&mut self, guard: Option<&Guard>, instruction: &Instruction, signatures: &mut Signatures) {
        if let Some(guard) = guard {
            self.guard(guard);
        }
        let (opcode, modifiers) = (instruction.opcode(), instruction.modifiers());
        let fields = instruction.operand_fields();
        let shape = memo::Shape::of(self, guard.is_some(), opcode, &modifiers, &fields[..opcode.info().operands.len()]);
        if !shape.as_ref().is_some_and(|shape| signatures.passed.contains(shape))
            && self.check_in_full(instruction, guard.is_some(), signatures)
            && let Some(shape) = shape
        {
            signatures.passed.insert(shape);
        }
    }

    /// Returns whether any instruction of the same shape would pass as well, and have nothing to add.
    #[inline(never)]
    fn check_in_full(&mut self, instruction: &Instruction, is_guarded: bool, signatures: &mut Signatures) -> bool {
        let (known, presence, fields) = (self.diagnostics.len(), instruction.presence(), &instruction.operand_fields());
        let signature = signatures.get(instruction.opcode(), instruction.modifiers(), presence);
        let written = Written { signature, fields, presence, is_guarded };

        let accepted = signature.variants.iter().find(|variant| self.match_operands(&written, variant).is_ok());
        let Some(variant) = accepted else {
            self.refuse(&written);
            return false;
        };
        let has_notes = !self.notes.is_empty();
        self.apply_notes();
        self.instruction_gates(&written, variant);
        if variant.is_call {
            self.call_operands(&written, variant);
        }
        if let Some(group) = signature.cta_group {
            self.cta_group(group);
        }
        let reads_a_value = signature.reads_values && fields.iter().any(|field| matches!(field, Some(Operand::Int(_))));
        !(has_notes || variant.is_call || signature.cta_group.is_some() || reads_a_value)
            && self.diagnostics.len() == known
    }

    #[inline]
    fn guard(&mut self, Guard { predicate, .. }: &Guard) {
        if self.scopes.register(predicate).is_none_or(|register| register.ty != Type::Pred) {
            self.bad_guard(predicate);
        }
    }

    #[cold]
    fn bad_guard(&mut self, predicate: &Name) {
        let Some(binding) = self.resolve(predicate) else { return };
        let symbol = &self.scopes[binding.symbol];
        let message = format!("a guard must be a `.pred` register, but `{predicate}` is {}", symbol.describe());
        self.diagnostics.push(self.error_about(codes::OPERAND_TYPE, predicate, symbol, message));
    }

    /// Checks the operands against one form, and leaves what they entail in `notes`. A fault comes with its position.
    #[inline]
    fn match_operands(&mut self, written: &Written, variant: &Variant) -> Result<(), (usize, Fault)> {
        let mnemonic = &written.signature.mnemonic;
        let mut notes = std::mem::take(&mut self.notes);
        notes.clear();
        let is_guarded = written.is_guarded;
        let mut operands = Operands { checker: self, mnemonic, variant, is_guarded, notes };
        for (position, slot) in variant.slots.iter().enumerate() {
            if let Some(operand) = written.fields[usize::from(slot.info.field)] {
                operands.check(slot, operand).map_err(|fault| (position, fault))?;
            }
        }
        self.notes = operands.notes;

        let facts = OperandFacts { scopes: &self.scopes, slots: &variant.slots, fields: written.fields, header: None };
        match variant.rules.iter().find(|rule| mnemonic.eval(rule.holds, &facts) == 0) {
            None => Ok(()),
            Some(rule) => {
                let mismatch = Mismatch { culprit: None, ..Mismatch::broken_rule(mnemonic, variant.form, rule) };
                let error = Diagnostic::mismatch(self.origin, Mismatch { code: codes::BAD_OPERANDS, ..mismatch });
                Err((variant.slots.len(), Fault::Wrong(error.into())))
            }
        }
    }

    fn apply_notes(&mut self) {
        for note in std::mem::take(&mut self.notes) {
            match note {
                Note::Special(special, member) => self.special_register(special, member),
                Note::Feature(feature) => self.require(feature),
                Note::Report(diagnostic) => self.diagnostics.push(*diagnostic),
                Note::NarrowAddress(diagnostic) => {
                    // Without `.address_size` this is an old 32-bit module, rather than a slip.
                    self.options.narrow_addresses = !self.options.has_address_size;
                    self.update_context();
                    self.diagnostics.push(*diagnostic);
                }
            }
        }
    }

    fn special_register(&mut self, special: &'static SpecialRegister, member: Option<u32>) {
        self.pass_gates(Subject::Special(special, member), special.gates);
        let reserves_none = |function: &Function| {
            let mut directives = function.signature.directives.iter();
            function.is_kernel() && !directives.any(|node| matches!(node.kind, FunctionDirective::MinPerCtaMemory(_)))
        };
        let name = special.name;
        if name.starts_with("%perctamemory") && self.function.is_some_and(reserves_none) {
            self.error_at(codes::DIRECTIVE, name, format!("a kernel that reads `{name}` needs `.minperctamemory`"));
        }
    }

    /// Judges or collects the gates of an instruction whose operands match `first`, and perhaps later forms.
    fn instruction_gates(&mut self, written: &Written, first: &Variant) {
        if self.needs.is_none() && self.header.is_none_or(|header| self.admits(written, first, header)) {
            return;
        }
        let is_match =
            |variant: &&Variant| std::ptr::eq(*variant, first) || self.match_operands(written, variant).is_ok();
        let matching: Vec<_> = written.signature.variants.iter().filter(is_match).collect();
        self.notes.clear();
        self.limit_by_variants(written, &matching);
    }

    /// Collects the headers that any of the forms allows, or reports that the module's is not among them.
    fn limit_by_variants(&mut self, written: &Written, variants: &[&Variant]) {
        let mnemonic = written.signature.mnemonic;
        let is_admitted = |header| variants.iter().any(|variant| self.admits(written, variant, header));
        if self.needs.is_none() && self.header.is_none_or(is_admitted) {
            return;
        }
        let supports = variants.iter().map(|variant| {
            let (scopes, slots, fields) = (&self.scopes, &variant.slots[..], written.fields);
            variant.support(&mnemonic, |header| OperandFacts { scopes, slots, fields, header })
        });
        let Some(support) = supports.reduce(|a, b| a.union(&b)) else { return };
        let depends_on_operands = variants.iter().any(|variant| !variant.has_fixed_support);
        self.limit_headers(Subject::Instruction(mnemonic, depends_on_operands), false, || support);
    }

    fn admits(&self, written: &Written, variant: &Variant, header: Header) -> bool {
        let facts =
            OperandFacts { scopes: &self.scopes, slots: &variant.slots, fields: written.fields, header: Some(header) };
        variant.admits(&written.signature.mnemonic, header, &facts)
    }

    /// Reports an instruction that matches no form, by the form that it follows furthest.
    #[cold]
    fn refuse(&mut self, written: &Written) {
        let Signature { variants, mnemonic, .. } = written.signature;
        if variants.is_empty() {
            self.diagnostics.push(Diagnostic::mismatch(self.origin, written.signature.mismatch(written.presence)));
        }
        let brackets: Vec<_> = written.fields.iter().flatten().map(|operand| operand.brackets()).collect();
        let faults = variants.iter().rev().filter_map(|variant| {
            let (position, fault) = self.match_operands(written, variant).err()?;
            Some(((mnemonic.layout_fits(variant.form.operands, written.presence, &brackets), position), fault))
        });
        if let Some((_, Fault::Wrong(error))) = faults.max_by_key(|(rank, _)| *rank) {
            self.diagnostics.push(*error);
        }
        self.notes.clear();
        self.resolve_all(written.fields.iter().flatten().copied());
        // Whatever the operands should be, the header must allow the instruction.
        if self.needs.is_none() && variants.iter().all(|variant| variant.has_fixed_support) {
            self.limit_by_variants(written, &variants.iter().collect::<Vec<_>>());
        }
        // A call at fault still stands between its arguments and its results.
        if variants.iter().any(|variant| variant.is_call) {
            let names =
                written.fields.iter().flatten().flat_map(|operand| operand.children()).filter_map(Operand::as_name);
            self.calls.returned.extend(names.filter_map(|name| self.scopes.resolve(name)));
        }
    }

    /// Reports each undeclared name among the operands once.
    fn resolve_all<'a>(&mut self, operands: impl Iterator<Item = &'a Operand>) {
        let mut seen = rustc_hash::FxHashSet::default();
        for operand in operands {
            for_each_name(operand, &mut |name| {
                if seen.insert(name) {
                    self.resolve(name);
                }
            });
        }
    }

    fn call_operands(&mut self, written: &Written, variant: &Variant) {
        let (mut callee, mut call) = (None, Call::default());
        for slot in &variant.slots {
            let Some(operand) = written.fields[usize::from(slot.info.field)] else { continue };
            match (slot.info.shape, slot.info.role) {
                (Shape::List, Role::In) => call.arguments = operand.children(),
                (Shape::List, _) => call.results = operand.children(),
                _ if slot.accepts(Accepts::CALLEE) => callee = operand.as_name(),
                _ => call.description = operand.as_name(),
            }
        }
        if let Some(callee) = callee {
            self.call(callee, &call);
        }
    }

    /// A function works either with single blocks or with pairs throughout.
    fn cta_group(&mut self, group: Word) {
        let first = *self.calls.cta_group.get_or_insert(group);
        if first != group {
            let (group, first) = (ISA.text(group), ISA.text(first));
            let message = format!("a function cannot use both `{first}` and `{group}`");
            let error = Diagnostic::error(codes::BAD_MODIFIERS, self.origin, message).with_focus(group);
            self.calls.mixed_groups.get_or_insert(error);
        }
    }

    /// The parser kept it on request, but ptxas 13.5 would not take it.
    pub fn unknown_instruction(&mut self, unknown: &UnknownInstruction) {
        let spelling = unknown.opcode.to_string() + &unknown.modifiers.concat();
        let by_count = |mnemonic: Mnemonic| Mismatch::operand_count(&mnemonic, unknown.operands.len());
        let mismatch = ISA.mnemonic(&spelling, &[]).map_or_else(|mismatch| mismatch, by_count);
        self.diagnostics.push(Diagnostic::mismatch(self.origin, mismatch));
    }
}

/// The instruction being checked.
struct Written<'a> {
    signature: &'a Signature,
    fields: &'a OperandFields<'a>,
    presence: Presence,
    is_guarded: bool,
}
