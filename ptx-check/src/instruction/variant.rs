//! The rules and gates that are left to check once the modifiers and operand fields are known.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use ptx_ast::meaning::{ResolvedForm, ResolvedMnemonic, Slot};
use ptx_ast::tables::{
    Accepts, Expr, Fact, Facts, FieldKind, Gate, Mismatch, Modifiers, Presence, Rule, Stage, TargetInfo, Word,
};
use ptx_ast::{Instruction, Mnemonic, Opcode, Version};
use rustc_hash::FxHashMap;

use crate::support::{Header, Support};

/// The signatures met so far.
#[derive(Default)]
pub(super) struct Signatures(FxHashMap<(Opcode, Modifiers, Presence), Signature>);

impl Signatures {
    pub fn of(&mut self, instruction: &Instruction) -> &Signature {
        let key = (instruction.opcode(), instruction.modifiers(), instruction.presence());
        self.0.entry(key).or_insert_with(|| Signature::new(instruction.resolved()))
    }

    /// A generated module does not get to keep its memory.
    pub fn trim(&mut self) {
        /// Far more than real code uses.
        const KEPT: usize = 4096;
        if self.0.len() > KEPT {
            *self = Self::default();
        }
    }
}

pub(super) struct Signature {
    pub resolved: Rc<ResolvedMnemonic>,
    /// One for each form. One that passes is enough.
    pub variants: Vec<Variant>,
    /// The name of each uniform enum that it must choose from, with its choice.
    pub uniform_choices: Vec<(&'static str, Word)>,
    /// Whether the value of a constant can matter.
    pub reads_values: bool,
    /// Whether as many operands could also fill other fields.
    pub is_ambiguous: bool,
}

/// A form, without what the modifiers have decided.
pub(super) struct Variant {
    pub resolved: Rc<ResolvedForm>,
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
    fn new(resolved: Rc<ResolvedMnemonic>) -> Self {
        let mnemonic = &resolved.mnemonic;
        let variants: Vec<_> = resolved.forms.iter().map(|form| Variant::new(mnemonic, form.clone())).collect();
        let uniform = mnemonic.info.fields.iter().enumerate().filter_map(|(index, field)| match field.kind {
            FieldKind::Enum(info) if info.uniform && field.required => Some((info.name, mnemonic.field(index))),
            _ => None,
        });
        let (uniform_choices, reads_values) = (uniform.collect(), variants.iter().any(Variant::reads_values));
        // The parentheses of a call say which operand is which.
        let mut layouts =
            variants.iter().filter(|it| !it.is_call).flat_map(|it| mnemonic.layouts(it.resolved.form.operands));
        let is_rival =
            |layout: Presence| layout != resolved.presence && layout.count_ones() == resolved.presence.count_ones();
        let is_ambiguous = layouts.any(is_rival);
        Self { resolved, variants, uniform_choices, reads_values, is_ambiguous }
    }

    /// Why there are no variants.
    pub fn mismatch(&self) -> Mismatch {
        let (mnemonic, presence) = (&self.resolved.mnemonic, self.resolved.presence);
        mnemonic.validate().err().unwrap_or_else(|| {
            let mut mismatch = Mismatch::operand_count(mnemonic, presence.count_ones() as usize);
            let mut layouts = mnemonic.forms().flat_map(|form| mnemonic.layouts(form.operands));
            // A built instruction can have the right number of operands in the wrong fields.
            if layouts.any(|layout| layout.count_ones() == presence.count_ones()) {
                let fields = mnemonic.info.operands.iter().enumerate().filter(|(index, _)| presence >> index & 1 != 0);
                let names: Vec<_> = fields.map(|(_, field)| field.name).collect();
                mismatch.message = format!("no form of `{mnemonic}` has just the operands {}", names.join(", "));
            }
            mismatch
        })
    }
}

impl Variant {
    fn new(mnemonic: &Mnemonic, resolved: Rc<ResolvedForm>) -> Self {
        let (form, slots) = (resolved.form, &resolved.slots);
        let probe = |expr: &Expr| Probe::run(mnemonic, slots, expr);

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
            is_call: slots.iter().any(|slot| slot.info.accepts.contains(Accepts::CALLEE)),
            has_selectors: slots.iter().any(|slot| !slot.info.selectors.is_empty()),
            resolved,
            rules,
            gates,
            header_rules,
            has_fixed_support,
            support: OnceCell::new(),
        }
    }

    fn reads_values(&self) -> bool {
        let rules = self
            .rules
            .iter()
            .chain(&self.header_rules)
            .chain(self.resolved.form.overlooked_rules)
            .map(|rule| rule.holds);
        let mut conditions = rules.chain(self.gates.iter().filter_map(|gate| gate.when));
        conditions.any(|condition| mentions(condition, |inner| matches!(inner, Expr::Operand(Fact::Value, _))))
            || self.resolved.slots.iter().any(Slot::limits_values)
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
