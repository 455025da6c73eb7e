//! Finds the accesses whose constant offset makes them misaligned.

use ptx_ast::Diagnostic;
use ptx_check::codes;

use crate::error::{Caller, Fault};

/// A power of two that an address is known to be a multiple of, as its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Align(pub u8);

impl Align {
    pub const UNKNOWN: Self = Self(0);
    /// No access needs more.
    pub const MOST: Self = Self(7);
    /// Code cannot count on where a variable lies, so its offsets must be right for the best place too.
    pub const VARIABLE: Self = Self::MOST;

    /// That of the multiples of this number.
    #[inline]
    pub fn of(bytes: i64) -> Self {
        Self(bytes.trailing_zeros() as u8).min(Self::MOST)
    }
}

/// The misaligned accesses of a function.
///
/// They wait for its end, since a later assignment to a pointer in a loop can undo what was known of it.
#[derive(Debug, Default)]
pub(crate) struct Alignment {
    /// Each with the alignment of its offset.
    faults: Vec<(Align, Diagnostic)>,
    /// The lowest that an assignment has brought a pointer down to.
    lowered: Option<Align>,
}

impl Alignment {
    /// Notes an access at `offset` from a `base`, whose address must be a multiple of `needed`.
    #[inline]
    pub fn note_access(&mut self, base: Align, offset: i64, needed: u32, caller: Caller) {
        if Align::of(offset) < base.min(Align::of(needed.into())) {
            self.refuse(offset, needed, caller);
        }
    }

    #[cold]
    fn refuse(&mut self, offset: i64, needed: u32, caller: Caller) {
        let message =
            format!("the access is misaligned: it needs a multiple of {needed} bytes, but has the offset {offset}");
        let fault = Fault::new(codes::OPERAND_VALUE, message).help("`at` counts elements, and `offset` counts bytes");
        self.faults.push((Align::of(offset), fault.at(caller)));
    }

    pub fn note_assignment(&mut self, old: Align, new: Align) {
        if new < old {
            self.lowered = Some(self.lowered.map_or(new, |lowest| lowest.min(new)));
        }
    }

    pub fn faults(self) -> impl Iterator<Item = Diagnostic> {
        let known = self.lowered.unwrap_or(Align::MOST);
        self.faults.into_iter().filter(move |(offset, _)| *offset < known).map(|(_, fault)| fault)
    }
}
