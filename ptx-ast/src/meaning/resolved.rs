//! What the tables say about one combination of modifiers and operand fields, worked out once.

use std::cell::RefCell;
use std::rc::Rc;

use ptx_tables::{
    Accepts, AccessInfo, Form, MAX_OPERANDS, Modifiers, OperandInfo, Presence, QueueAction, QueueStep, Shape,
};
use rustc_hash::FxHashMap;

use super::Slot;
use crate::instruction::presence_of;
use crate::{Effects, Instruction, Mnemonic, Opcode, Operand, OperandFields, Role};

/// A mnemonic with a set of operand fields, and what the spec says of every instruction that has both.
#[derive(Debug)]
#[non_exhaustive]
pub struct ResolvedMnemonic {
    /// The opcode and modifiers.
    pub mnemonic: Mnemonic,
    /// The operand fields.
    pub presence: Presence,
    /// The forms that have them, with the quirks last. There are none for a built instruction that is not valid.
    pub forms: Vec<Rc<ResolvedForm>>,
    /// The effects of those forms together. [`Inspect::effects`](super::Inspect::effects) also looks at the operands.
    pub effects: Effects,
    /// The role of each operand field.
    pub roles: [Role; MAX_OPERANDS],
    /// Its part in asynchronous work that holds registers.
    pub queue_step: Option<QueueStep>,
    /// The operand fields whose registers it holds.
    pub held: Presence,
}

/// A form, without what the modifiers have decided.
#[derive(Debug)]
#[non_exhaustive]
pub struct ResolvedForm {
    /// The form.
    pub form: &'static Form,
    /// The operands that are present, in order.
    pub slots: Vec<Slot>,
    /// The accesses that happen with these modifiers and operands.
    pub accesses: Vec<&'static AccessInfo>,
    /// Its effects, those of the accesses included.
    pub effects: Effects,
}

type Cache = FxHashMap<(Opcode, Modifiers, Presence), Rc<ResolvedMnemonic>>;

thread_local! {
    /// Resolving searches the spec, and a module has few distinct mnemonics.
    static CACHE: RefCell<Cache> = RefCell::default();
}

impl Instruction {
    /// What the spec says of it. Each thread remembers the answers.
    #[inline]
    pub fn resolved(&self) -> Rc<ResolvedMnemonic> {
        self.resolved_with(&self.operand_fields())
    }

    #[inline]
    pub(super) fn resolved_with(&self, fields: &OperandFields<'_>) -> Rc<ResolvedMnemonic> {
        let key = (self.opcode(), self.modifiers(), presence_of(fields));
        CACHE.with_borrow_mut(|cache| cache.get(&key).cloned().unwrap_or_else(|| self.resolve_into(cache)))
    }

    #[cold]
    fn resolve_into(&self, cache: &mut Cache) -> Rc<ResolvedMnemonic> {
        /// Far more than real code uses; a generated module does not get to keep its memory.
        const KEPT: usize = 4096;
        if cache.len() == KEPT {
            cache.clear();
        }
        let resolved = Rc::new(ResolvedMnemonic::new(self.mnemonic(), self.presence()));
        cache.insert((self.opcode(), self.modifiers(), resolved.presence), resolved.clone());
        resolved
    }
}

impl ResolvedMnemonic {
    fn new(mnemonic: Mnemonic, presence: Presence) -> Self {
        let (mut forms, mut quirks): (Vec<_>, Vec<_>) =
            mnemonic.forms_with(presence).partition(|form| form.quirk.is_none());
        // A quirk that adds optional modifiers to a form also matches without them.
        quirks.retain(|quirk| forms.iter().all(|form| form.syntax != quirk.syntax));
        forms.append(&mut quirks);
        let operands = || forms.iter().flat_map(|form| form.operands);
        let role = |field| joined(operands().filter(|info| usize::from(info.field) == field).map(|info| role_of(info)));
        let resolved: Vec<_> = forms.iter().map(|form| Rc::new(ResolvedForm::new(&mnemonic, form, presence))).collect();
        // With no form, a faulty branch is still a branch.
        let any_form = || mnemonic.info.forms.iter().flat_map(|form| form.effects).map(|rule| rule.effects).collect();
        let effects = resolved.iter().map(|form| form.effects).reduce(Effects::union);
        let effects = effects.unwrap_or_else(|| Effects::UNKNOWN.union(any_form()));
        let queue_step = forms.iter().find_map(|form| form.queue_step);
        let is_held = |name| matches!(queue_step, Some(QueueStep { action: QueueAction::Hold(names), .. }) if names.contains(&name));
        Self {
            mnemonic,
            presence,
            effects,
            roles: std::array::from_fn(role),
            queue_step,
            held: operands().filter(|info| is_held(info.name)).fold(0, |held, info| held | 1 << info.field),
            forms: resolved,
        }
    }

    /// The form of an instruction with these operands: the first whose brackets they have, or else the first.
    pub fn form_for(&self, fields: &OperandFields<'_>) -> Option<&ResolvedForm> {
        let fits = |slot: &Slot| {
            slot.operand_in(fields).is_some_and(|operand| self.mnemonic.fits(slot.info, operand.brackets()))
        };
        let fitting = self.forms.iter().find(|form| self.forms.len() == 1 || form.slots.iter().all(fits));
        fitting.or(self.forms.first()).map(|form| &**form)
    }
}

impl ResolvedForm {
    fn new(mnemonic: &Mnemonic, form: &'static Form, presence: Presence) -> Self {
        let slots = Slot::all(mnemonic, form.operands, presence);
        let happens = |access: &&AccessInfo| {
            mnemonic.holds(access.when, &()) && slots.iter().any(|slot| slot.has_part(access.operand))
        };
        let accesses: Vec<_> = form.accesses.iter().copied().filter(happens).collect();
        let listed = form.effects.iter().filter(|rule| mnemonic.holds(rule.when, &())).map(|rule| rule.effects);
        let effects = listed.chain(accesses.iter().map(|access| access.kind.effects())).collect();
        Self { form, slots, accesses, effects }
    }

    /// The operand or part with this name, and its slot.
    pub fn find<'a>(&self, fields: &OperandFields<'a>, name: &str) -> Option<(&Slot, &'a Operand)> {
        self.slots.iter().find_map(|slot| slot.find(slot.operand_in(fields)?, name))
    }

    /// The first operand that takes this kind of thing.
    pub fn operand_taking<'a>(&self, fields: &OperandFields<'a>, kind: Accepts) -> Option<&'a Operand> {
        self.slots.iter().find(|slot| slot.accepts(kind))?.operand_in(fields)
    }
}

fn role_of(info: &OperandInfo) -> Role {
    match info.shape {
        Shape::Address | Shape::Tuple => Role::In,
        _ if info.parts.is_empty() => info.role,
        _ => joined(info.parts.iter().map(|part| role_of(part))),
    }
}

/// The role that is safe to assume of an operand that has one of these.
fn joined(roles: impl Iterator<Item = Role>) -> Role {
    roles.reduce(|a, b| if a == b { a } else { Role::InOut }).unwrap_or(Role::InOut)
}
