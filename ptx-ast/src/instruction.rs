//! What every instruction offers without a match: its mnemonic, operands and form.

use std::fmt::{Debug, Display};

use ptx_tables::{
    Brackets, EnumInfo, Form, InstructionInfo, MAX_OPERANDS, OperandInfo, Presence, Shape, TypeInfo, TypeKind, Word,
};

use crate::{Effects, ISA, Instruction, Mnemonic, Opcode, Operand, Type, Vector};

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
        self.type_info().bits.into()
    }

    /// How its bits are read.
    #[inline]
    pub fn kind(self) -> TypeKind {
        self.type_info().kind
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
        self.operand_fields().iter().rev().fold(0, |presence, field| presence << 1 | u16::from(field.is_some()))
    }

    /// The forms that have its modifiers and operand fields. Those whose brackets fit too come first.
    ///
    /// This searches the spec. A pass over many instructions should cache by [`Instruction::modifiers`].
    pub fn forms(&self) -> Vec<&'static Form> {
        let (mnemonic, presence) = (self.mnemonic(), self.presence());
        let written: Vec<_> = self.operands().map(Operand::brackets).collect();
        let has_fields = |form: &&Form| mnemonic.layouts(form.operands).any(|layout| layout == presence);
        let mut forms: Vec<_> = mnemonic.forms().filter(has_fields).collect();
        forms.sort_by_key(|form| !mnemonic.layout_fits(form.operands, presence, &written));
        forms
    }

    /// What it does besides writing its operands. An instruction in no form may do anything.
    pub fn effects(&self) -> Effects {
        self.forms().first().map_or(Effects::UNKNOWN, |form| self.mnemonic().effects(form))
    }
}

/// Calls `visit` with each named part of an operand and its description, or with the operand itself if it has none.
///
/// `d|p` gives `d` and `p`, and `[a, {x, y}]` gives `a` and `{x, y}`. A lone `[a]` stays an address. Returns false,
/// without visiting, if the operand does not have the brackets or the number of parts that `info` needs.
pub fn for_each_part<'a>(
    mnemonic: &Mnemonic,
    info: &'static OperandInfo,
    operand: &'a Operand,
    visit: &mut dyn FnMut(&'static OperandInfo, &'a Operand),
) -> bool {
    let parts = match (info.shape, operand) {
        _ if info.parts.is_empty() => {
            visit(info, operand);
            return true;
        }
        (Shape::Tuple, Operand::Tuple(_)) | (Shape::Vector, Operand::Vector(_)) | (Shape::Pair, Operand::Pair(_)) => {
            operand.children()
        }
        (Shape::Tuple, Operand::Address(_)) | (Shape::Pair, _) => std::slice::from_ref(operand),
        _ => return false,
    };
    let written: Vec<Brackets> = parts.iter().map(Operand::brackets).collect();
    let Some(presence) = mnemonic.choose_layout(std::iter::once(info.parts), &written) else { return false };
    let present = info.parts.iter().filter(|part| presence >> part.field & 1 != 0);
    present.zip(parts).all(|(info, part)| for_each_part(mnemonic, info, part, visit))
}
