//! What generated code and the other crates of this project call. It checks nothing, and `ptx` does not export it.

mod number;
mod text;

use ptx_tables::{MAX_FIELDS, MAX_OPERANDS, Modifiers, Presence, Word};

pub use self::number::{float_from_token, integer_from_token};
pub use self::text::*;
use crate::{Instruction, Modifier, Operand, Statement};

/// See [`Statement::dropped_modifier`].
#[cold]
pub fn note_dropped_modifier(statement: &mut Statement, word: Word) {
    statement.set_dropped_modifier(word);
}

/// A field's value in [`Modifiers`].
#[inline(always)]
pub fn encode(modifier: Option<impl Modifier>) -> u8 {
    modifier.map_or(0, |modifier| modifier.index() as u8 + 1)
}

#[inline(always)]
pub fn pad_modifiers<const N: usize>(values: [u8; N]) -> Modifiers {
    // Whole words, since reading a word back just after writing its bytes one by one stalls the processor.
    let mut words = [0u64; MAX_FIELDS / 8];
    for (index, value) in values.into_iter().enumerate() {
        words[index / 8] |= u64::from(value) << (index % 8 * 8);
    }
    let mut padded = [0; MAX_FIELDS];
    padded.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    Modifiers(padded)
}

#[inline]
pub fn pad_operands<T, const N: usize>(fields: [Option<T>; N]) -> [Option<T>; MAX_OPERANDS] {
    let mut fields = fields.into_iter();
    std::array::from_fn(|_| fields.next().flatten())
}

/// A generated parser. It overwrites [`Parts::placeholder`] where that stands, since returning would cost a slow copy.
pub type Parse = fn(&mut Parts, &mut Instruction);

/// The modifiers and operands of an instruction that has matched a form, ready to be moved into its struct.
pub struct Parts {
    pub modifiers: Modifiers,
    pub presence: Presence,
    /// The operands, indexed by field. The generated parser leaves [`Operand::Sink`] in place of each.
    pub operands: [Operand; MAX_OPERANDS],
}

impl Default for Parts {
    fn default() -> Self {
        Self { modifiers: Modifiers::default(), presence: 0, operands: [const { Operand::Sink }; MAX_OPERANDS] }
    }
}

impl Parts {
    /// An instruction that owns nothing.
    #[inline(always)]
    pub fn placeholder() -> Instruction {
        crate::instructions::Exit::new().into()
    }

    /// Overwrites a value that owns nothing, without the call that would drop it.
    #[inline(always)]
    pub fn fill<T>(place: &mut T, value: T) {
        std::mem::forget(std::mem::replace(place, value));
    }

    /// The instruction that `parse` makes of these parts.
    pub fn assemble(&mut self, parse: Parse) -> Instruction {
        let mut instruction = Self::placeholder();
        parse(self, &mut instruction);
        instruction
    }

    /// Moves operands that stand in the order written to the fields of `presence`.
    #[inline(always)]
    pub fn arrange(&mut self, presence: Presence) {
        self.presence = presence;
        if presence & presence.wrapping_add(1) != 0 {
            self.spread();
        }
    }

    fn spread(&mut self) {
        let fields = (0..MAX_OPERANDS).rev().filter(|field| self.presence >> field & 1 != 0);
        for (position, field) in (0..self.presence.count_ones() as usize).rev().zip(fields) {
            self.operands.swap(position, field);
        }
    }

    #[inline(always)]
    pub fn flag(&self, field: usize) -> bool {
        self.modifiers.0[field] != 0
    }

    #[inline(always)]
    pub fn optional_modifier<M: Modifier>(&self, field: usize) -> Option<M> {
        M::ALL.get(usize::from(self.modifiers.0[field]).wrapping_sub(1)).copied()
    }

    #[inline(always)]
    pub fn modifier<M: Modifier>(&self, field: usize) -> M {
        self.optional_modifier(field).expect("every form has this modifier")
    }

    /// For a field that only quirks lack. [`Parts::keep_quirks`] then notes whether it was there.
    #[inline(always)]
    pub fn modifier_or_first<M: Modifier>(&self, field: usize) -> M {
        self.optional_modifier(field).unwrap_or(M::ALL[0])
    }

    pub fn keep_quirks(&self, instruction: &mut Instruction) {
        instruction.keep_quirks(&self.modifiers);
    }

    /// Takes the operand of a field that is present.
    #[inline(always)]
    pub fn operand(&mut self, field: usize) -> Operand {
        std::mem::replace(&mut self.operands[field], Operand::Sink)
    }

    #[inline(always)]
    pub fn optional_operand(&mut self, field: usize) -> Option<Operand> {
        (self.presence >> field & 1 != 0).then(|| self.operand(field))
    }

    #[inline(always)]
    pub fn boxed_operand(&mut self, field: usize) -> Option<Box<Operand>> {
        self.optional_operand(field).map(Box::new)
    }
}

/// Implements [`Modifier`] and its companions for the enum at `index` in the tables.
macro_rules! modifier_enum {
    ($name:ident, $index:literal, $($variant:ident $spelling:literal)*) => {
        impl $crate::Modifier for $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
            const SPELLINGS: &[&str] = &[$($spelling),*];

            #[inline]
            fn info() -> &'static ptx_tables::EnumInfo {
                $crate::ISA.enums[$index]
            }

            #[inline]
            fn from_spelling(text: &str) -> Option<Self> {
                match text {
                    $($spelling => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[inline]
            fn index(self) -> usize {
                self as usize - 1
            }
        }

        impl std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::Modifier::as_str(*self))
            }
        }
    };
}

pub(crate) use modifier_enum;
