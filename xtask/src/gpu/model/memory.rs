//! The state spaces, which share no addresses, so that an access to the wrong one fails.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use ptx::ast::Modifier;
use ptx::ast::StateSpace::{self, Global, Local, Param};

/// What a register or a byte holds before it is written.
pub const GARBAGE: u128 = u128::MAX / 0xFF * 0xCC;
/// The distance between two spaces.
const ROOM: u64 = 1 << 24;
/// What `cvta` adds to an address that is not global.
const GENERIC: u64 = 1 << 40;

#[derive(Default)]
pub struct Memory(HashMap<StateSpace, Vec<u8>>);

fn start(space: StateSpace) -> u64 {
    (space.index() as u64 + 1) * ROOM
}

/// What to add to an address in a space to make it generic.
pub fn window(space: StateSpace) -> u64 {
    if space == Global { 0 } else { GENERIC }
}

impl Memory {
    pub fn allocate(&mut self, space: StateSpace, contents: &[u8], align: u32) -> u64 {
        let bytes = self.0.entry(space).or_default();
        let offset = bytes.len().next_multiple_of(align as usize);
        bytes.resize(offset, GARBAGE as u8);
        bytes.extend(contents);
        start(space) + offset as u64
    }

    /// The bytes at an address in a space, where `None` is generic. The parameters of calls are local memory.
    pub fn bytes(&mut self, space: Option<StateSpace>, address: u64, size: usize, align: u64) -> Result<&mut [u8]> {
        ensure!(address.is_multiple_of(align), "{address:#x} is no multiple of {align}");
        let within = |(&own, bytes): (&StateSpace, &'_ mut Vec<u8>)| {
            let first = start(own) + if space.is_none() { window(own) } else { 0 };
            let offset = usize::try_from(address.checked_sub(first)?).ok()?;
            (space.is_none_or(|space| space.declared() == own || (space, own) == (Param, Local))
                && offset + size <= bytes.len())
            .then_some((own, offset))
        };
        let (own, offset) =
            self.0.iter_mut().find_map(within).with_context(|| format!("nothing is at {address:#x}"))?;
        Ok(&mut self.0.entry(own).or_default()[offset..offset + size])
    }
}
