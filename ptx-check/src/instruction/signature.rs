//! What the tables say about one combination of modifiers and operand fields, worked out once.

use std::cell::{Cell, OnceCell, RefCell};

use ptx_ast::modifiers::CtaGroup;
use ptx_ast::tables::{
    Accepts, Expr, Fact, Facts, FieldKind, Form, Gate, Mismatch, Modifiers, Presence, Rule, Stage, TargetInfo, Word,
};
use ptx_ast::{Effects, Mnemonic, Modifier, Opcode, Version};
use rustc_hash::FxHashMap;

use super::memo::Memo;
use super::slot::Slot;
use crate::support::{Header, Support};

/// The signatures met so far. They do not depend on the module, so each thread keeps them from one check to the next.
#[derive(Default)]
pub(crate) struct Signatures {
    known: FxHashMap<(Opcode, Modifiers, Presence), Signature>,
    pub(super) passed: Memo,
}

impl Signatures {
    /// Lends out this thread's signatures.
    pub fn with(check: impl FnOnce(&mut Self)) {
        /// Far more than real code uses; a generated module does not get to keep its memory.
        const KEPT: usize = 4096;
        thread_local!(static CACHE: RefCell<Signatures> = RefCell::default());
        CACHE.with_borrow_mut(|signatures| {
            check(signatures);
            if signatures.known.len() > KEPT {
                signatures.known = FxHashMap::default();
            }
        });
    }

    #[inline]
    pub(super) fn get(&mut self, opcode: Opcode, modifiers: Modifiers, presence: Presence) -> &Signature {
        let new = || Signature::new(Mnemonic { isa: &ptx_ast::ISA, info: opcode.info(), modifiers }, presence);
        self.known.entry((opcode, modifiers, presence)).or_insert_with(new)
    }
}

pub(super) struct Signature {
    pub mnemonic: Mnemonic,
    /// The forms that have these modifiers and operand fields. One that passes is enough.
    pub variants: Vec<Variant>,
    /// The `.cta_group`, of an instruction that must have one.
    pub cta_group: Option<Word>,
    /// Whether the value of a constant can matter.
    pub reads_values: bool,
}

/// A form, without what the modifiers have decided.
pub(super) struct Variant {
    pub form: &'static Form,
    pub slots: Vec<Slot>,
    pub effects: Effects,
    pub is_call: bool,
    /// Whether any operand takes a selector, which rules out other suffixes on all of them.
    pub has_selectors: bool,
    /// The rules that may fail on operands.
    pub rules: Vec<&'static Rule>,
    /// The gates that may apply.
    gates: Vec<&'static Gate>,
    /// The rules that read the header, and so act as gates.
    header_rules: Vec<&'static Rule>,
    /// Whether the operands have no say in which headers it allows.
    pub has_fixed_support: bool,
    /// The headers that it allows, if that is fixed.
    support: OnceCell<Support>,
}

impl Signature {
    #[cold]
    fn new(mnemonic: Mnemonic, presence: Presence) -> Self {
        let forms = mnemonic.forms().filter(|form| mnemonic.layouts(form.operands).any(|layout| layout == presence));
        let variants: Vec<_> = forms.map(|form| Variant::new(&mnemonic, form, presence)).collect();
        let group = mnemonic.info.fields.iter().position(|field| {
            field.required && matches!(field.kind, FieldKind::Enum(info) if std::ptr::eq(info, CtaGroup::info()))
        });
        let reads_values = variants.iter().any(Variant::reads_values);
        Self { reads_values, mnemonic, variants, cta_group: group.map(|field| mnemonic.field(field)) }
    }

    /// Why there are no variants.
    pub fn mismatch(&self, presence: Presence) -> Mismatch {
        let mnemonic = &self.mnemonic;
        mnemonic.validate().err().unwrap_or_else(|| {
            let mut mismatch = Mismatch::operand_count(mnemonic, presence.count_ones() as usize);
            let mut layouts = mnemonic.forms().flat_map(|form| mnemonic.layouts(form.operands));
            // A built instruction can have the right number of operands in the wrong fields.
            if layouts.any(|layout| layout.count_ones() == presence.count_ones()) {
                let fields = mnemonic.info.operands.iter().enumerate().filter(|(index, _)| presence >> index & 1 != 0);
                let names: Vec<_> = fields.map(|(_, (name, _))| *name).collect();
                mismatch.message = format!("no form of `{mnemonic}` has just the operands {}", names.join(", "));
            }
            mismatch
        })
    }
}

impl Variant {
    fn new(mnemonic: &Mnemonic, form: &'static Form, presence: Presence) -> Self {
        let slots = Slot::all(mnemonic, form.operands, presence);
        let probe = |expr: &Expr| Probe::run(mnemonic, &slots, expr);

        let (mut rules, mut header_rules) = (Vec::new(), Vec::new());
        let mut has_fixed_support = true;
        for &rule in form.rules.iter().filter(|rule| rule.stage != Stage::Modifiers) {
            match probe(rule.holds) {
                Some(true) => {}
                _ if reads_header(rule.holds) => {
                    header_rules.push(rule);
                    has_fixed_support &= rule.stage != Stage::Operands;
                }
                _ => rules.push(rule),
            }
        }

        let mut gates = Vec::new();
        for &gate in form.gates {
            let applies = gate.when.map_or(Some(true), probe);
            if applies != Some(false) {
                gates.push(gate);
                has_fixed_support &= applies.is_some() || gate.stage != Stage::Operands;
            }
        }
        Self {
            form,
            effects: mnemonic.effects(form),
            is_call: slots.iter().any(|slot| slot.info.accepts.contains(Accepts::CALLEE)),
            has_selectors: slots.iter().any(|slot| !slot.info.selectors.is_empty()),
            slots,
            rules,
            gates,
            header_rules,
            has_fixed_support,
            support: OnceCell::new(),
        }
    }

    fn reads_values(&self) -> bool {
        let rules = self.rules.iter().chain(&self.header_rules).map(|rule| rule.holds);
        let mut conditions = rules.chain(self.gates.iter().filter_map(|gate| gate.when));
        conditions.any(|condition| mentions(condition, |inner| matches!(inner, Expr::Operand(Fact::Value, _))))
            || self.slots.iter().any(Slot::limits_values)
    }

    /// Whether the instruction passes under a header, which `facts` must hold.
    pub fn admits(&self, mnemonic: &Mnemonic, header: Header, facts: &dyn Facts) -> bool {
        self.gates.iter().all(|&gate| header.passes(&[gate]) || !mnemonic.holds(gate.when, facts))
            && self.header_rules.iter().all(|rule| mnemonic.holds(Some(rule.holds), facts))
    }

    /// The headers that it [admits](Self::admits).
    pub fn support<F: Facts>(&self, mnemonic: &Mnemonic, facts: impl Fn(Option<Header>) -> F) -> Support {
        let compute = || {
            let varies = |gate: &Gate| gate.when.is_some_and(reads_header);
            let applies = |gate: &&Gate| !varies(gate) && mnemonic.holds(gate.when, &facts(None));
            let support = Support::of(&self.gates.iter().copied().filter(applies).collect::<Vec<_>>());
            if self.header_rules.is_empty() && !self.gates.iter().any(|gate| varies(gate)) {
                return support;
            }
            support.filter(|header| self.admits(mnemonic, header, &facts(Some(header))))
        };
        if self.has_fixed_support { self.support.get_or_init(compute).clone() } else { compute() }
    }
}

fn mentions(expr: &Expr, is_wanted: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |inner| found |= is_wanted(inner));
    found
}

fn reads_header(expr: &Expr) -> bool {
    mentions(expr, |inner| matches!(inner, Expr::Version | Expr::Target(_)))
}

/// Evaluates a condition with what a signature knows, and notices if that is not enough.
struct Probe<'a> {
    slots: &'a [Slot],
    has_guessed: Cell<bool>,
}

impl Probe<'_> {
    /// Whether the condition holds, if the modifiers and the operand fields decide that.
    fn run(mnemonic: &Mnemonic, slots: &[Slot], expr: &Expr) -> Option<bool> {
        let probe = Probe { slots, has_guessed: Cell::new(false) };
        let holds = mnemonic.eval(expr, &probe) != 0;
        (!probe.has_guessed.get()).then_some(holds)
    }
}

impl Facts for Probe<'_> {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        self.has_guessed.set(true);
        None
    }

    fn operand(&self, fact: Fact, name: &str) -> i64 {
        match self.slots.iter().find(|slot| slot.has_part(name)) {
            Some(slot) if fact == Fact::Has && slot.info.name == name => return 1,
            Some(_) => self.has_guessed.set(true),
            None => {}
        }
        0
    }
}
