//! The instructions whose struct or fields depend on their variables.

use std::cell::RefCell;

use ptx_ast::tables::{Mismatch, Presence, Word};
use ptx_ast::{Diagnostic, ISA, Instruction, Mnemonic, Modifier, Opcode, Operand, Origin};
use rustc_hash::FxHashMap;

use super::Template;
use crate::error::{Fault, Result};

/// What `.#name` can be: a modifier, or an `Option` of one. `How` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be a modifier in `ptx!`",
    note = "`.#name` takes a member of an enum of `ptx::modifiers`, or an `Option` of one"
)]
pub trait ModifierVariable<How> {
    fn word(&self) -> Word;
}

impl<M: Modifier> ModifierVariable<()> for M {
    #[inline]
    fn word(&self) -> Word {
        Modifier::word(*self)
    }
}

impl<M: ModifierVariable<How>, How> ModifierVariable<Option<How>> for Option<M> {
    #[inline]
    fn word(&self) -> Word {
        self.as_ref().map_or(Word::NONE, M::word)
    }
}

impl<M: ModifierVariable<How>, How> ModifierVariable<[How; 1]> for &M {
    #[inline]
    fn word(&self) -> Word {
        M::word(self)
    }
}

/// What has been matched, by opcode, modifiers and the brackets of the operands.
#[derive(Default)]
struct Memory {
    matched: FxHashMap<Box<[u16]>, (Mnemonic, Presence)>,
    key: Vec<u16>,
}

thread_local!(static MEMORY: RefCell<Memory> = RefCell::default());

impl Template {
    /// The instruction that the parser would make of these modifiers and operands.
    #[inline]
    pub fn instruction<const N: usize>(&self, opcode: Opcode, words: &[Word], operands: [Operand; N]) -> Instruction {
        match remembered(opcode, words, &operands) {
            Ok((mnemonic, presence)) => ptx_parser::assemble(&mnemonic, presence, operands),
            Err(fault) => self.placeholder(fault),
        }
    }
}

fn remembered(opcode: Opcode, words: &[Word], operands: &[Operand]) -> Result<(Mnemonic, Presence)> {
    MEMORY.with_borrow_mut(|Memory { matched, key }| {
        key.clear();
        key.extend([opcode as u16, words.len() as u16]);
        key.extend(words.iter().map(|word| word.0));
        key.extend(operands.iter().map(|operand| operand.brackets() as u16));
        if let Some(&found) = matched.get(&key[..]) {
            return Ok(found);
        }
        let found = find(opcode, words, operands)?;
        matched.insert(key[..].into(), found);
        Ok(found)
    })
}

#[cold]
fn find(opcode: Opcode, words: &[Word], operands: &[Operand]) -> Result<(Mnemonic, Presence)> {
    let written = words.iter().filter(|&&word| word != Word::NONE).map(|&word| ISA.text(word));
    let spelling: String = std::iter::once(opcode.as_str()).chain(written).collect();
    let refuse = |mismatch| Fault::from(Diagnostic::mismatch(Origin::Unknown, mismatch)).excerpt(&spelling);
    let (mnemonic, dropped) = ISA.read_mnemonic(&spelling, &[]).map_err(refuse)?;
    if dropped != Word::NONE {
        return Err(Fault::dropped(dropped, &mnemonic));
    }
    let brackets: Vec<_> = operands.iter().map(Operand::brackets).collect();
    let presence = mnemonic.choose_layout(mnemonic.forms().map(|form| form.operands), &brackets);
    Ok((mnemonic, presence.ok_or_else(|| refuse(Mismatch::operand_count(&mnemonic, operands.len())))?))
}
