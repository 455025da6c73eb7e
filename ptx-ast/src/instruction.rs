//! What every instruction offers without a match: its mnemonic and operands.

use std::fmt::{Debug, Display};
use std::hash::{Hash, Hasher};

use ptx_tables::{EnumInfo, InstructionInfo, MAX_OPERANDS, Presence, TypeInfo, TypeKind, Word};

use crate::generated::TYPE_FACTS;
use crate::{ISA, Instruction, Mnemonic, Opcode, Operand, StateSpace, Type, Vector};

/// An enum of modifiers.
pub trait Modifier: Copy + Eq + Debug + Display + 'static {
    /// Every member, in the order of the spec.
    const ALL: &'static [Self];
    /// The spelling of each member, with its dot.
    const SPELLINGS: &'static [&'static str];

    /// The enum's entry in the tables.
    fn info() -> &'static EnumInfo;

    /// Its position in [`Modifier::ALL`].
    fn index(self) -> usize;

    /// The spelling, with its dot.
    #[inline]
    fn as_str(self) -> &'static str {
        Self::SPELLINGS[self.index()]
    }

    /// The member with this spelling.
    fn from_spelling(text: &str) -> Option<Self>;

    /// The modifier as the tables know it.
    #[inline]
    fn word(self) -> Word {
        Self::info().members[self.index()]
    }

    /// The member for a modifier of the tables.
    fn from_word(word: Word) -> Option<Self> {
        Self::info().members.iter().position(|&member| member == word).map(|index| Self::ALL[index])
    }
}

impl Type {
    /// Its kind and size, and what an operand of this type takes.
    #[inline]
    pub fn type_info(self) -> &'static TypeInfo {
        ISA.type_info(self.word()).expect("the generator gives every member of `Type` a description")
    }

    /// Its size in bits; 0 if the spec does not say.
    #[inline]
    pub fn bits(self) -> u32 {
        TYPE_FACTS[self.index()].1.into()
    }

    /// How its bits are read.
    #[inline]
    pub fn kind(self) -> TypeKind {
        TYPE_FACTS[self.index()].0
    }

    /// The type of this many untyped bits that a register can have.
    pub fn untyped(bits: u32) -> Option<Self> {
        [Self::B8, Self::B16, Self::B32, Self::B64, Self::B128].into_iter().find(|ty| ty.bits() == bits)
    }
}

impl StateSpace {
    /// The space in which its variables are declared: `.shared` for `.shared::cta`.
    pub fn declared(self) -> Self {
        match self {
            Self::SharedCta | Self::SharedCluster => Self::Shared,
            Self::ParamEntry | Self::ParamFunc => Self::Param,
            _ => self,
        }
    }
}

impl Vector {
    /// The number of elements.
    pub fn lanes(self) -> u32 {
        self.as_str().bytes().filter(u8::is_ascii_digit).fold(0, |lanes, digit| lanes * 10 + u32::from(digit - b'0'))
    }
}

impl Opcode {
    /// The instruction's entry in the tables.
    #[inline]
    pub fn info(self) -> &'static InstructionInfo {
        ISA.instructions[self as usize]
    }

    /// The name, such as `ld` or `tcgen05.ld`.
    pub fn as_str(self) -> &'static str {
        self.info().name
    }
}

/// The operand fields of an instruction, indexed as in [`InstructionInfo::operands`].
pub type OperandFields<'a> = [Option<&'a Operand>; MAX_OPERANDS];
/// [`OperandFields`] for editing.
pub type OperandFieldsMut<'a> = [Option<&'a mut Operand>; MAX_OPERANDS];

impl Instruction {
    /// The opcode with its modifiers. It prints as `ld.global.u32`.
    #[inline]
    pub fn mnemonic(&self) -> Mnemonic {
        Mnemonic { isa: &ISA, info: self.opcode().info(), modifiers: self.modifiers() }
    }

    /// Whether it has this modifier, in any field.
    pub fn has(&self, modifier: impl Modifier) -> bool {
        self.mnemonic().has(modifier.word())
    }

    /// The operands that are present, in order.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.operand_fields().into_iter().take(self.opcode().info().operands.len()).flatten()
    }

    /// The operands that are present, for editing.
    #[inline]
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let count = self.opcode().info().operands.len();
        self.operand_fields_mut().into_iter().take(count).flatten()
    }

    /// Which operand fields are present.
    #[inline]
    pub fn presence(&self) -> Presence {
        presence_of(&self.operand_fields())
    }
}

/// Comparing the parts makes far less code than comparing each struct would.
impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        self.opcode() == other.opcode()
            && self.modifiers() == other.modifiers()
            && self.operand_fields() == other.operand_fields()
    }
}

impl Eq for Instruction {}

impl Hash for Instruction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.opcode(), self.modifiers()).hash(state);
        self.operands().for_each(|operand| operand.hash(state));
    }
}

#[inline]
pub(crate) fn presence_of(fields: &OperandFields<'_>) -> Presence {
    fields.iter().rev().fold(0, |presence, field| presence << 1 | Presence::from(field.is_some()))
}
