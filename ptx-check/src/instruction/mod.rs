//! Instructions. Everything that tells one from another comes from the tables.

mod context;
mod facts;
mod full;
mod memo;
mod operands;
mod remedy;
mod variant;

use std::cell::RefCell;

use ptx_ast::tables::{Mismatch, Word};
use ptx_ast::{
    Diagnostic, Function, Guard, ISA, Instruction, Mnemonic, Name, Origin, Statement, StatementKind, Type,
    UnknownInstruction,
};

use self::context::{Context, Gates, Setting};
use self::full::{FullCheck, Uniformity};
use self::memo::{Memo, Shape};
use self::variant::Signatures;
use crate::call::Calls;
use crate::linkage::Functions;
use crate::pass::Pass;
use crate::{codes, printable, shared_memory};

/// What does not depend on the module, so that each thread keeps it from one check to the next.
#[derive(Default)]
pub(crate) struct Memory {
    signatures: Signatures,
    passed: Memo,
}

impl Memory {
    /// Lends out this thread's memory.
    pub fn with<T>(check: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static MEMORY: RefCell<Memory> = RefCell::default());
        MEMORY.with_borrow_mut(|memory| {
            let result = check(memory);
            memory.signatures.trim();
            result
        })
    }
}

/// Checks the instructions of one module.
#[derive(Default)]
pub(crate) struct Instructions {
    setting: Setting,
    /// [`Setting::key`].
    key: u64,
    uniformity: Uniformity,
}

impl Instructions {
    pub fn enter_function(&mut self, pass: &Pass) {
        self.uniformity.chosen.clear();
        self.update_setting(pass);
    }

    /// To be called whenever the header or the options change, or text fails to parse.
    pub fn update_setting(&mut self, pass: &Pass) {
        self.setting = setting_of(pass);
        self.key = self.setting.key();
    }

    /// Whether the statement is like one that has passed, and [`Self::check`] would find nothing to note in it.
    #[inline(always)]
    pub fn is_routine(&self, memory: &Memory, pass: &Pass, calls: &Calls, statement: &Statement) -> bool {
        let StatementKind::Instruction { guard, instruction } = &statement.kind else { return false };
        let is_known = |shape: Shape| memory.passed.contains(&shape) && !may_name_shared(pass, Some(&shape));
        guard.as_ref().is_none_or(|guard| is_predicate(pass, &guard.predicate))
            && statement.dropped_modifier().is_none()
            && pass.namesakes.is_empty()
            && self.shape(pass, calls, guard.is_some(), instruction).is_some_and(is_known)
    }

    #[inline(always)]
    fn shape(&self, pass: &Pass, calls: &Calls, is_guarded: bool, instruction: &Instruction) -> Option<Shape> {
        let (scopes, returned, setting) = (&pass.scopes, &calls.returned, &self.setting);
        let context = Context { scopes, returned, setting, is_guarded, origin: Origin::Unknown, statement: None };
        Shape::of(&context, self.key, instruction)
    }

    #[inline(never)]
    pub fn check(
        &mut self,
        memory: &mut Memory,
        pass: &mut Pass,
        calls: &mut Calls,
        functions: &Functions,
        statement: &Statement,
        instruction: &Instruction,
    ) {
        let is_guarded = statement.guard().inspect(|guard| check_guard(pass, guard)).is_some();
        if let Some(word) = statement.dropped_modifier() {
            warn_of_dropped(pass, instruction, word);
        }
        let shape = self.shape(pass, calls, is_guarded, instruction);
        if may_name_shared(pass, shape.as_ref()) {
            shared_memory::note_operands(pass, instruction);
        }
        let has_passed = shape.as_ref().is_some_and(|shape| memory.passed.contains(shape));
        if has_passed && !cfg!(debug_assertions) {
            return;
        }

        debug_assert_eq!(self.key, setting_of(pass).key(), "the setting is out of date");
        let (setting, uniformity) = (&self.setting, &mut self.uniformity);
        let signature = memory.signatures.of(instruction);
        let fields = &instruction.operand_fields();
        let known = pass.diagnostics.len();
        let mut is_plain =
            FullCheck { pass, calls, functions, uniformity, setting, is_guarded, signature, fields }.run();
        let is_usual = !signature.is_ambiguous && fields.iter().flatten().all(|it| printable::is_usual_operand(it));
        if !is_usual && !pass.has_errors_since(known) {
            printable::read_statement(pass, statement);
            is_plain &= pass.diagnostics.len() == known;
        }
        debug_assert!(is_plain || !has_passed, "the memo passes `{instruction}`, but the full check has more to say");
        match shape.filter(|_| is_plain) {
            Some(shape) => memory.passed.insert(shape),
            None => self.update_setting(pass),
        }
    }

    /// The parser kept it on request, but ptxas 13.5 would not take it.
    pub fn refuse_unknown(pass: &mut Pass, unknown: &UnknownInstruction) {
        let spelling = unknown.opcode.to_string() + &unknown.modifiers.concat();
        let by_count = |mnemonic: Mnemonic| Mismatch::operand_count(&mnemonic, unknown.operands.len());
        let mismatch = ISA.mnemonic(&spelling, &[]).map_or_else(|mismatch| mismatch, by_count);
        pass.diagnostics.push(Diagnostic::mismatch(pass.origin, mismatch));
    }

    pub fn finish(&mut self, pass: &mut Pass) {
        // ptxas finds this only once all else is sound, and a faulty instruction may have made the choice.
        if !pass.diagnostics.iter().any(Diagnostic::is_error) && !pass.undeclared.has_excuses() {
            pass.diagnostics.extend(self.uniformity.first_departure.take());
        }
    }
}

fn setting_of(pass: &Pass) -> Setting {
    Setting {
        in_kernel: pass.function.is_some_and(Function::is_kernel),
        independent_samplers: pass.options.independent_samplers == Some(true),
        narrow_addresses: pass.options.narrow_addresses,
        has_invalid_text: pass.undeclared.has_excuses(),
        gates: match (&pass.needs, pass.header) {
            (Some(needs), _) => Gates::Collected(needs.epoch),
            (None, Some(header)) => Gates::Judged(header),
            (None, None) => Gates::Ignored,
        },
    }
}

#[inline(always)]
fn may_name_shared(pass: &Pass, shape: Option<&Shape>) -> bool {
    pass.shared.is_watching() && shape.is_none_or(Shape::names_variable)
}

#[inline]
fn is_predicate(pass: &Pass, name: &Name) -> bool {
    pass.scopes.register(name).is_some_and(|register| register.ty == Type::Pred)
}

fn check_guard(pass: &mut Pass, Guard { predicate, .. }: &Guard) {
    if !is_predicate(pass, predicate) {
        refuse_guard(pass, predicate);
    }
}

#[cold]
fn refuse_guard(pass: &mut Pass, predicate: &Name) {
    let Some(binding) = pass.resolve(predicate) else { return };
    let symbol = &pass.scopes[binding.symbol];
    let message = format!("a guard must be a `.pred` register, but `{predicate}` is {}", symbol.describe());
    pass.diagnostics.push(pass.error_about(codes::OPERAND_TYPE, predicate, symbol, message));
}

#[cold]
fn warn_of_dropped(pass: &mut Pass, instruction: &Instruction, word: Word) {
    let (mnemonic, text) = (instruction.mnemonic(), ISA.text(word));
    let Some((_, ignored)) = mnemonic.ignores(text) else { return };
    let reason = if ignored.reason.is_empty() { "ptxas skips it" } else { ignored.reason };
    let warning =
        Diagnostic::warning(codes::QUIRK, pass.origin, format!("`{text}` does nothing in `{mnemonic}`: {reason}"));
    pass.diagnostics.push(warning.with_focus(text).with_help("leave it out"));
}
