//! Instructions, their fields and their forms.

use crate::{
    AccessInfo, Computation, Convergence, EnumInfo, Expr, Ignored, OperandInfo, QueueStep, TargetInfo, TargetSet,
    Version, Word,
};

/// The most modifier fields that an instruction can have.
pub const MAX_FIELDS: usize = 32;
/// The most operand fields that an instruction can have.
pub const MAX_OPERANDS: usize = 16;

/// The modifiers of one instruction: for each of its [`Field`]s, 0 or a position in [`Field::members`] counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers(pub [u8; MAX_FIELDS]);

/// One instruction, which is one Rust struct.
#[derive(Debug)]
pub struct InstructionInfo {
    /// Its position in [`Isa::instructions`](crate::Isa::instructions).
    pub index: u16,
    /// The name, such as `ld` or `tcgen05.ld`.
    pub name: &'static str,
    /// The name of the struct.
    pub type_name: &'static str,
    /// What it does; empty if the spec does not say.
    pub summary: &'static str,
    /// Whether `Instruction` holds the struct without a box.
    pub inline: bool,
    /// The modifiers that ptxas skips where no form has them.
    pub ignored: &'static [&'static Ignored],
    /// The exceptions to [`Isa::ignored`](crate::Isa::ignored).
    pub never_ignored: &'static [Word],
    /// The modifier fields, in the order in which they print.
    pub fields: &'static [Field],
    /// The operand fields, in order.
    pub operands: &'static [OperandField],
    /// The sets of field values that rows refer to.
    pub choices: &'static [&'static [u8]],
    /// The forms.
    pub forms: &'static [Form],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl InstructionInfo {
    /// The forms of the ISA: all but the [quirks](Form::quirk).
    pub fn proper_forms(&self) -> impl Iterator<Item = &'static Form> + use<> {
        self.forms.iter().filter(|form| form.quirk.is_none())
    }

    /// The fields that the struct shows, each with its index: all but the flags that every form has, and quirks.
    pub fn public_fields(&self) -> impl Iterator<Item = (usize, &'static Field)> + use<> {
        let is_implied = |field: &Field| field.required && matches!(field.kind, FieldKind::Flag(_));
        let fields = self.fields.iter().enumerate();
        fields.filter(move |(_, field)| !is_implied(field) && field.quirk != Some(FieldQuirk::Extra))
    }
}

/// A place for one operand.
#[derive(Debug)]
pub struct OperandField {
    /// The name of the struct's field.
    pub name: &'static str,
    /// Whether every form has it.
    pub required: bool,
    /// Whether the struct holds it in a box, since few instructions have it.
    pub boxed: bool,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// A place for one modifier.
#[derive(Debug)]
pub struct Field {
    /// The name of the struct's field.
    pub name: &'static str,
    /// Its Rust type.
    pub kind: FieldKind,
    /// Whether every form of the ISA has it. A required flag is not stored in the struct.
    pub required: bool,
    /// How quirks depart from that. The struct keeps the difference in private.
    pub quirk: Option<FieldQuirk>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// How the forms that are [quirks](Form::quirk) differ from the others in one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldQuirk {
    /// Only they have it.
    Extra,
    /// Only they lack it.
    Omitted,
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, Debug)]
pub enum FieldKind {
    /// Whether this modifier is present.
    Flag(Word),
    /// A member of this enum.
    Enum(&'static EnumInfo),
}

impl Field {
    /// The modifiers that the field can hold. A form may allow fewer.
    #[inline]
    pub fn members(&self) -> &[Word] {
        match &self.kind {
            FieldKind::Flag(word) => std::slice::from_ref(word),
            FieldKind::Enum(info) => info.members,
        }
    }

    /// The modifier that a value in [`Modifiers`] stands for.
    #[inline]
    pub fn word(&self, value: u8) -> Word {
        value.checked_sub(1).map_or(Word::NONE, |index| self.members()[usize::from(index)])
    }
}

/// One line of syntax, with its annotations.
#[derive(Debug)]
pub struct Form {
    /// The line, as the spec has it.
    pub syntax: &'static str,
    /// The definitions of the sets that the line uses.
    pub sets: &'static [&'static str],
    /// The combinations of modifiers: a row has, for each field, an index into [`InstructionInfo::choices`].
    pub rows: &'static [&'static [u8]],
    /// The operands, in order.
    pub operands: &'static [&'static OperandInfo],
    /// Conditions that must all hold.
    pub rules: &'static [&'static Rule],
    /// The versions and targets that it needs.
    pub gates: &'static [&'static Gate],
    /// What it does besides writing its operands and accessing memory.
    pub effects: &'static [EffectRule],
    /// Its accesses to memory.
    pub accesses: &'static [&'static AccessInfo],
    /// Its part in asynchronous work that holds registers.
    pub queue_step: Option<QueueStep>,
    /// The values of its results, where the spec gives them.
    pub computations: &'static [&'static Computation],
    /// Which threads must execute it together. The first that applies counts.
    pub convergence: &'static [Convergence],
    /// If it is no part of the ISA but an accident of ptxas, what that accident is.
    pub quirk: Option<&'static str>,
    /// Conditions that the ISA has and ptxas overlooks.
    pub overlooked_rules: &'static [&'static Rule],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// How much must be known to evaluate an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Only the modifiers.
    Modifiers,
    /// Also the module's version and target.
    Header,
    /// Also the operands.
    Operands,
}

/// A condition that a valid instruction meets.
#[derive(Debug)]
pub struct Rule {
    /// Is true for a valid instruction.
    pub holds: &'static Expr,
    /// How much is known when the rule is applied; at least what `holds` reads.
    pub stage: Stage,
    /// The spec's reason; empty if it gives none.
    pub reason: &'static str,
    /// The annotation, as the spec has it.
    pub syntax: &'static str,
    /// Whether ptxas takes what breaks the rule, and then makes wrong code of it or crashes.
    pub guards_against_ptxas: bool,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// Whether a [`Gate`] opens or closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GateKind {
    /// Needs at least the version, and one of the targets.
    Since,
    /// Is refused from the version on, on the targets.
    Removed,
}

/// A condition on a module's `.version` and `.target`.
#[derive(Debug)]
pub struct Gate {
    /// Whether it opens or closes.
    pub kind: GateKind,
    /// The version; 0.0 if the spec names none.
    pub version: Version,
    /// The targets; all if the spec names none.
    pub targets: TargetSet,
    /// When the gate applies, if not always.
    pub when: Option<&'static Expr>,
    /// What `when` reads.
    pub stage: Stage,
    /// The annotation, as the spec has it.
    pub syntax: &'static str,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Gate {
    /// Whether a module with this header passes, given that the gate applies.
    pub fn admits(&self, version: Version, target: &TargetInfo) -> bool {
        let within = version >= self.version && self.targets.contains(target);
        within == (self.kind == GateKind::Since)
    }
}

bitflags::bitflags! {
    /// What an instruction does besides writing its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u16 {
        /// Reads memory.
        const LOAD = 1;
        /// Writes memory.
        const STORE = 1 << 1;
        /// Waits for or orders other threads, or memory accesses.
        const BARRIER = 1 << 2;
        /// Other threads of the warp take part.
        const COLLECTIVE = 1 << 3;
        /// Has any other effect, or a result that may differ between executions.
        const VOLATILE = 1 << 4;
        /// Jumps to a label.
        const BRANCH = 1 << 5;
        /// Calls a function.
        const CALL = 1 << 6;
        /// Returns from the function.
        const RETURN = 1 << 7;
        /// Ends the thread.
        const EXIT = 1 << 8;
        /// Reads the carry flag.
        const READS_CARRY = 1 << 9;
        /// Writes the carry flag.
        const WRITES_CARRY = 1 << 10;
    }
}

impl Effects {
    /// The ways for a thread not to come to the next instruction.
    pub const LEAVING: Self = Self::BRANCH.union(Self::RETURN).union(Self::EXIT);

    /// What is assumed of an instruction that the spec does not describe: anything but a transfer of control.
    pub const UNKNOWN: Self = Self::all().difference(Self::LEAVING.union(Self::CALL));
}

/// Effects, and the modifiers with which a form has them.
#[derive(Debug)]
pub struct EffectRule {
    /// The effects.
    pub effects: Effects,
    /// When they apply, if not always.
    pub when: Option<&'static Expr>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}
