//! Remembers what each spelling of a mnemonic means.
//!
//! Resolving one costs as much as parsing dozens of instructions, which small kernels would feel. So the memory
//! belongs to the thread, and each parser borrows it.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use ptx_ast::glue::{Parse, Parts};
use ptx_ast::tables::{MAX_OPERANDS, Presence, Shape, Word};
use ptx_ast::{Mnemonic, Operand};
use rustc_hash::FxHashMap;

use crate::generated::PARSERS;
use crate::operand::Parentheses;

/// The longest spelling that is remembered.
const LONGEST_KEY: usize = 256;
/// The most spellings that are remembered. Real modules have a few hundred.
const MOST_KEYS: usize = 4096;

/// Which operand fields a given number of operands fills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    None,
    Only(Presence),
    /// The operands' brackets decide.
    Several,
}

/// What a spelling such as `ld.global.u32` means.
#[derive(Clone, Copy)]
pub(crate) struct Resolved {
    pub(crate) mnemonic: Mnemonic,
    /// See [`Statement::dropped_modifier`](ptx_ast::Statement::dropped_modifier).
    pub(crate) dropped: Word,
    pub(crate) parse: Parse,
    pub(crate) parentheses: Parentheses,
    pub(crate) layouts: [Layout; MAX_OPERANDS + 1],
}

impl Resolved {
    fn new((mnemonic, dropped): (Mnemonic, Word)) -> Self {
        let (parse, layouts) = (PARSERS[usize::from(mnemonic.info.index)], [Layout::None; MAX_OPERANDS + 1]);
        let mut resolved = Self { mnemonic, dropped, parse, parentheses: Parentheses::Expression, layouts };
        for form in mnemonic.forms() {
            if form.operands.iter().any(|operand| operand.shape == Shape::List) {
                resolved.parentheses = Parentheses::List;
            }
            for presence in mnemonic.layouts(form.operands) {
                let layout = &mut resolved.layouts[presence.count_ones() as usize];
                let is_alone = *layout == Layout::None || *layout == Layout::Only(presence);
                *layout = if is_alone { Layout::Only(presence) } else { Layout::Several };
            }
        }
        resolved
    }
}

/// A spelling of under 24 bytes, padded with zeros.
type ShortKey = (u64, u64, u64);

/// The start of `text` up to white space or `;`, and its length, if that is short.
#[inline(always)]
fn short_key(text: &[u8; 24]) -> Option<(ShortKey, usize)> {
    const EACH: u64 = u64::MAX / 0xff;
    let words = [0, 1, 2].map(|index| u64::from_le_bytes(text.as_chunks().0[index]));
    let up_to_end = |word: u64| {
        // A subtraction borrows first in the lowest byte that is below what is subtracted.
        let below = |word: u64, limit: u8| word.wrapping_sub(EACH * u64::from(limit)) & !word;
        let ends = (below(word, b' ' + 1) | below(word ^ (EACH * u64::from(b';')), 1)) & (EACH * 0x80);
        (ends != 0).then(|| (word & ((ends ^ (ends - 1)) >> 8), ends.trailing_zeros() as usize / 8))
    };
    if let Some((last, length)) = up_to_end(words[0]) {
        Some(((last, 0, 0), length))
    } else if let Some((last, length)) = up_to_end(words[1]) {
        Some(((words[0], last, 0), 8 + length))
    } else {
        up_to_end(words[2]).map(|(last, length)| ((words[0], words[1], last), 16 + length))
    }
}

/// The first bytes of `text`, padded with zeros.
#[inline(never)]
fn padded(text: &[u8]) -> [u8; 24] {
    let (mut padded, length) = ([0; 24], text.len().min(24));
    padded[..length].copy_from_slice(&text[..length]);
    padded
}

/// The key of a whole spelling, if it is short and has no spaces.
fn whole_short_key(spelling: &[u8]) -> Option<ShortKey> {
    short_key(&padded(spelling)).filter(|&(_, length)| length == spelling.len()).map(|(key, _)| key)
}

#[derive(Default)]
struct Memory {
    short: FxHashMap<ShortKey, u32>,
    long: FxHashMap<Box<[u8]>, u32>,
    resolved: Vec<Resolved>,
    /// The layout for a spelling and the brackets of its operands, where it has [several](Layout::Several).
    layouts: FxHashMap<(u32, u64), Option<Presence>>,
}

thread_local! {
    static MEMORY: Cell<Memory> = Cell::default();
}

/// The thread's memory of spellings, and room for an instruction's parts.
pub(crate) struct Workspace {
    memory: Memory,
    /// Its operands are all `_` between instructions, so there is nothing to drop.
    pub(crate) parts: ManuallyDrop<Parts>,
    /// The operands that `parts` has no room for.
    pub(crate) surplus: Vec<Operand>,
}

impl Workspace {
    #[inline(always)]
    pub(crate) fn take() -> Self {
        let memory = MEMORY.try_with(Cell::take).unwrap_or_default();
        Self { memory, parts: ManuallyDrop::default(), surplus: Vec::new() }
    }

    /// The index and length of the mnemonic at the start of `text`, if it is known and white space or `;` follows it.
    #[inline(always)]
    pub(crate) fn recognize(&self, text: &[u8]) -> Option<(u32, usize)> {
        let last;
        let start = match text.first_chunk() {
            Some(start) => start,
            None => {
                last = padded(text);
                &last
            }
        };
        match short_key(start) {
            Some((key, length)) => Some((*self.memory.short.get(&key)?, length)),
            None => self.recognize_long(text),
        }
    }

    #[inline(never)]
    fn recognize_long(&self, text: &[u8]) -> Option<(u32, usize)> {
        let length = memchr::memchr3(b' ', b'\t', b';', &text[..text.len().min(LONGEST_KEY)])?;
        Some((*self.memory.long.get(&text[..length])?, length))
    }

    /// The index of a spelling, which `resolve` gives a meaning if it is new.
    pub(crate) fn index_of<E>(
        &mut self,
        spelling: &[u8],
        resolve: impl FnOnce() -> Result<(Mnemonic, Word), E>,
    ) -> Result<u32, E> {
        let (memory, key) = (&mut self.memory, whole_short_key(spelling));
        if let Some(&index) = key.map_or_else(|| memory.long.get(spelling), |key| memory.short.get(&key)) {
            return Ok(index);
        }
        let resolved = Resolved::new(resolve()?);
        if memory.resolved.len() == MOST_KEYS {
            *memory = Memory::default();
        }
        let index = memory.resolved.len() as u32;
        memory.resolved.push(resolved);
        match key {
            Some(key) => memory.short.insert(key, index),
            None if spelling.len() < LONGEST_KEY => memory.long.insert(spelling.into(), index),
            None => None,
        };
        Ok(index)
    }

    #[inline(always)]
    pub(crate) fn resolved(&mut self, index: u32) -> (&Resolved, &mut Parts) {
        (&self.memory.resolved[index as usize], &mut self.parts)
    }

    /// Which fields the first `count` operands fill, where their brackets decide that.
    #[inline(never)]
    pub(crate) fn layout_by_brackets(&mut self, index: u32, count: usize) -> Option<Presence> {
        let (Memory { resolved, layouts, .. }, operands) = (&mut self.memory, &self.parts.operands[..count]);
        if layouts.len() == MOST_KEYS {
            layouts.clear();
        }
        let brackets = operands.iter().map(Operand::brackets);
        let key = brackets.clone().fold(0, |key, brackets| key << 4 | (brackets as u64 + 1));
        *layouts.entry((index, key)).or_insert_with(|| {
            let mnemonic = &resolved[index as usize].mnemonic;
            mnemonic.choose_layout(mnemonic.forms().map(|form| form.operands), &brackets.collect::<Vec<_>>())
        })
    }

    /// Empties the parts of an instruction that failed.
    #[cold]
    pub(crate) fn discard_operands(&mut self) {
        self.parts.operands.fill(Operand::Sink);
        self.surplus.clear();
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // A thread that is ending has no further use for it.
        let _ = MEMORY.try_with(|memory| memory.set(std::mem::take(&mut self.memory)));
    }
}
