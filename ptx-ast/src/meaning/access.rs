//! Accesses to memory.

use ptx_tables::{AccessInfo, AccessKind, Amount, Brackets, Space};

use super::{Inspect, ResolvedForm, TypedOperand};
use crate::modifiers::{Scope, Semantics};
use crate::{Instruction, Mnemonic, Modifier, Operand, OperandFields, StateSpace};

/// One access of an instruction to memory, as one thread makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access<'a> {
    /// The name of the operand, or part of one, that says where.
    pub name: &'static str,
    /// That operand: usually `[base+offset]` or `array[index]`, but a plain name inside `[a, b]`.
    pub address: &'a Operand,
    /// Whether it reads, writes or does both.
    pub kind: AccessKind,
    /// The memory that it goes to.
    pub space: Space,
    /// How many bytes it covers.
    pub size: Size<'a>,
    /// An operand that can make it smaller: a number of bytes, or a predicate that makes it empty when it is true.
    pub limit: Option<&'a Operand>,
    /// The operand that is stored, or combined with what the memory holds.
    pub value: Option<&'a Operand>,
    /// What the address must be a multiple of, if it counts bytes and the ISA asks for anything.
    pub align: Option<u32>,
    /// The memory ordering, also where the instruction leaves it to the default.
    pub ordering: Semantics,
    /// The threads that the ordering covers. A weak or volatile access has no scope.
    pub scope: Option<Scope>,
    /// Whether it may go on after the instruction.
    pub asynchronous: bool,
}

/// The number of bytes of an [`Access`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size<'a> {
    /// The modifiers or a constant give it.
    Bytes(u64),
    /// This operand gives it when the code runs.
    Operand(&'a Operand),
    /// The instruction alone does not say, as when a tensor map or a stride decides.
    Unknown,
}

impl<'a> Access<'a> {
    /// What may happen at an operand of an instruction that the spec lacks.
    pub(super) fn assumed(&TypedOperand { name, operand, .. }: &TypedOperand<'a>) -> Option<Self> {
        (operand.brackets() == Brackets::Square).then_some(Self {
            name,
            address: operand,
            kind: AccessKind::Update,
            space: Space::Generic,
            size: Size::Unknown,
            limit: None,
            value: None,
            align: None,
            ordering: Semantics::Weak,
            scope: None,
            asynchronous: true,
        })
    }

    fn new(info: &AccessInfo, mnemonic: &Mnemonic, form: &ResolvedForm, fields: &OperandFields<'a>) -> Option<Self> {
        let (slot, address) = form.find(fields, info.operand)?;
        let operand = |name| form.find(fields, name).map(|(_, operand)| operand);
        let size = match info.size {
            Amount::Bytes(bytes) => Size::Bytes(mnemonic.eval(bytes, &()) as u64),
            Amount::Operand(name) => operand(name).map_or(Size::Unknown, Size::of),
            _ => Size::Unknown,
        };
        let natural_alignment = match (info.space, size) {
            (None, Size::Bytes(bytes)) => u32::try_from(bytes).ok(),
            _ => None,
        };
        let word = |expr: Option<_>| expr.map(|expr| mnemonic.eval_word(expr));
        let ordering = word(info.ordering).and_then(Semantics::from_word).unwrap_or(Semantics::Weak);
        let is_strong = !matches!(ordering, Semantics::Weak | Semantics::Volatile);
        Some(Self {
            name: info.operand,
            address,
            kind: info.kind,
            space: info.space.unwrap_or_else(|| slot.space.map_or(Space::Generic, StateSpace::into)),
            size,
            limit: info.limit.and_then(operand),
            value: info.value.and_then(operand),
            align: info.align.map(|align| mnemonic.eval(align, &()) as u32).or(natural_alignment),
            ordering,
            scope: word(info.scope).and_then(Scope::from_word).filter(|_| is_strong),
            asynchronous: info.asynchronous,
        })
    }

    /// The state space that the address is in; `None` if it is generic, or no byte address at all.
    pub fn state_space(&self) -> Option<StateSpace> {
        match self.space {
            Space::Global => Some(StateSpace::Global),
            Space::Shared => Some(StateSpace::Shared),
            Space::SharedCluster => Some(StateSpace::SharedCluster),
            Space::Local => Some(StateSpace::Local),
            Space::Const => Some(StateSpace::Const),
            Space::Param => Some(StateSpace::Param),
            _ => None,
        }
    }
}

impl<'a> Size<'a> {
    fn of(operand: &'a Operand) -> Self {
        let constant = operand.evaluate().and_then(|value| value.ok()?.as_integer());
        constant.map_or(Self::Operand(operand), |bytes| Self::Bytes(bytes as u64))
    }
}

impl From<StateSpace> for Space {
    fn from(space: StateSpace) -> Self {
        match space.declared() {
            _ if space == StateSpace::SharedCluster => Self::SharedCluster,
            StateSpace::Global => Self::Global,
            StateSpace::Shared => Self::Shared,
            StateSpace::Local => Self::Local,
            StateSpace::Const => Self::Const,
            StateSpace::Param => Self::Param,
            StateSpace::Tex => Self::Texture,
            _ => Self::Generic,
        }
    }
}

pub(super) fn all_of(instruction: &Instruction) -> Vec<Access<'_>> {
    let (fields, resolved) = (instruction.operand_fields(), instruction.resolved());
    let Some(form) = resolved.form_for(&fields) else {
        return instruction.typed_operands().iter().filter_map(Access::assumed).collect();
    };
    let accesses = form.accesses.iter().filter_map(|info| Access::new(info, &resolved.mnemonic, form, &fields));
    let mut accesses: Vec<_> = accesses.collect();
    accesses.sort_by_key(|access| form.slots.iter().position(|slot| slot.has_part(access.name)));
    accesses
}
