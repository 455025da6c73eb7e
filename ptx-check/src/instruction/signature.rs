//! What the tables say about one combination of modifiers and operand fields, worked out once.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{Hash, Hasher};

use ptx_ast::modifiers::CtaGroup;
use ptx_ast::tables::{
    Accepts, Expr, Fact, Facts, FieldKind, Form, Gate, Mismatch, Modifiers, Presence, Rule, Stage, TargetInfo, Word,
};
use ptx_ast::{Effects, Mnemonic, Modifier, Opcode, Version};
use rustc_hash::FxHashMap;

use super::slot::Slot;
use crate::support::{Header, Support};

/// The signatures met so far. They do not depend on the module, so each thread keeps them from one check to the next.
#[derive(Default)]
pub(crate) struct Signatures(FxHashMap<Key, Box<Signature>>);

#[derive(PartialEq, Eq)]
struct Key {
    opcode: Opcode,
    presence: Presence,
    modifiers: Modifiers,
}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32((self.opcode as u32) << 16 | u32::from(self.presence));
        state.write(&self.modifiers.0);
    }
}

impl Signatures {
    /// Lends out this thread's signatures.
    pub fn with(check: impl FnOnce(&mut Self)) {
        /// Far more than real code uses; a generated module does not get to keep its memory.
        const KEPT: usize = 4096;
        thread_local!(static CACHE: RefCell<Signatures> = RefCell::default());
        CACHE.with_borrow_mut(|signatures| {
            check(signatures);
            if signatures.0.len() > KEPT {
                *signatures = Self::default();
            }
        });
    }

    #[inline]
    pub(super) fn get(&mut self, opcode: Opcode, modifiers: Modifiers, presence: Presence) -> &Signature {
        let number = self.0.len();
        self.0.entry(Key { opcode, presence, modifiers }).or_insert_with(|| {
            Signature::new(Mnemonic { isa: &ptx_ast::ISA, info: opcode.info(), modifiers }, presence, number).into()
        })
    }
}

pub(super) struct Signature {
    /// Its position among the thread's signatures.
    pub number: usize,
    pub mnemonic: Mnemonic,
    /// The forms that have these modifiers and operand fields. One that passes is enough.
    pub variants: Vec<Variant>,
    /// The `.cta_group`, of an instruction that must have one.
    pub cta_group: Option<Word>,
}

/// A form, without what the modifiers have decided.
pub(super) struct Variant {
    pub form: &'static Form,
    pub slots: Vec<Slot>,
    pub effects: Effects,
    pub is_call: bool,
    /// Whether any operand takes a selector, which rules out other suffixes on all of them.
    pub has_selectors: bool,
    /// The rules on operands. Those from `rules_for_any` on hold whenever all operands are plain.
    pub rules: Vec<&'static Rule>,
    pub rules_for_any: usize,
    /// The gates that may apply.
    gates: Vec<&'static Gate>,
    /// The rules that read the header, and so act as gates.
    header_rules: Vec<&'static Rule>,
    /// Whether the operands have no say in which headers it allows.
    pub has_fixed_support: bool,
    /// With fixed support, the header that passed last, and all that would.
    pub admitted: Cell<Option<Header>>,
    support: OnceCell<Support>,
}

impl Signature {
    #[cold]
    fn new(mnemonic: Mnemonic, presence: Presence, number: usize) -> Self {
        let forms = mnemonic.forms().filter(|form| mnemonic.layouts(form.operands).any(|layout| layout == presence));
        let variants = forms.map(|form| Variant::new(&mnemonic, form, presence)).collect();
        let group = mnemonic.info.fields.iter().position(|field| {
            field.required && matches!(field.kind, FieldKind::Enum(info) if std::ptr::eq(info, CtaGroup::info()))
        });
        Self { number, mnemonic, variants, cta_group: group.map(|field| mnemonic.field(field)) }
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

        let (mut rules, mut rules_for_unusual, mut header_rules) = (Vec::new(), Vec::new(), Vec::new());
        let mut has_fixed_support = true;
        for &rule in form.rules.iter().filter(|rule| rule.stage != Stage::Modifiers) {
            match probe(rule.holds) {
                (true, Reads::Nothing) => {}
                _ if reads_header(rule.holds) => {
                    header_rules.push(rule);
                    has_fixed_support &= rule.stage != Stage::Operands;
                }
                (true, Reads::Oddities) => rules_for_unusual.push(rule),
                _ => rules.push(rule),
            }
        }
        let rules_for_any = rules.len();
        rules.append(&mut rules_for_unusual);

        let mut gates = Vec::new();
        for &gate in form.gates {
            let (applies, reads) = gate.when.map_or((true, Reads::Nothing), probe);
            if applies || reads != Reads::Nothing {
                gates.push(gate);
                has_fixed_support &= reads == Reads::Nothing || gate.stage != Stage::Operands;
            }
        }
        Self {
            form,
            effects: mnemonic.effects(form),
            is_call: slots.iter().any(|slot| slot.info.accepts.contains(Accepts::CALLEE)),
            has_selectors: slots.iter().any(|slot| !slot.info.selectors.is_empty()),
            slots,
            rules,
            rules_for_any,
            gates,
            header_rules,
            has_fixed_support,
            admitted: Cell::new(None),
            support: OnceCell::new(),
        }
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

fn reads_header(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |inner| found |= matches!(inner, Expr::Version | Expr::Target(_)));
    found
}

/// What the value of an expression depends on, once the modifiers and the operand fields are known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reads {
    Nothing,
    /// Only facts that are 0 for a scalar register, a constant and an address.
    Oddities,
    Anything,
}

/// Answers 0 wherever the signature does not know, and remembers having been asked.
struct Probe<'a> {
    slots: &'a [Slot],
    reads: Cell<Reads>,
}

impl Probe<'_> {
    fn run(mnemonic: &Mnemonic, slots: &[Slot], expr: &Expr) -> (bool, Reads) {
        let probe = Probe { slots, reads: Cell::new(Reads::Nothing) };
        (mnemonic.eval(expr, &probe) != 0, probe.reads.get())
    }
}

impl Facts for Probe<'_> {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        self.reads.set(Reads::Anything);
        None
    }

    fn operand(&self, fact: Fact, name: &str) -> i64 {
        let Some(slot) = self.slots.iter().find(|slot| slot.has_part(name)) else { return 0 };
        let reads = match fact {
            Fact::Has if slot.info.name == name => return 1,
            Fact::Sink | Fact::Len | Fact::Negated | Fact::Selected | Fact::Sreg => Reads::Oddities,
            _ => Reads::Anything,
        };
        self.reads.set(self.reads.get().max(reads));
        0
    }
}
