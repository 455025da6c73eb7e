//! Addresses that know their state space and what they point to.

use std::hash::{Hash, Hasher};

use ptx_ast::{Address, Name, Operand, StateSpace, Type};

use crate::alignment::Align;
use crate::mark::Mark;
use crate::{Reg, types};

/// A register plus a constant offset, with the state space and the type that it points to.
///
/// It converts into the operand `[base+offset]` of any instruction, which then accesses that space. Its own
/// methods emit nothing.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Ptr {
    pub(crate) base: Reg,
    pub(crate) offset: i64,
    pub(crate) space: Option<StateSpace>,
    pub(crate) ty: Type,
    /// That of `base`.
    pub(crate) align: Align,
    /// Whether it is another pointer's register with an offset of its own.
    pub(crate) is_view: bool,
}

impl PartialEq for Ptr {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Hash for Ptr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Ptr {
    /// The address in `base`, of a `ty` in `space`. `None` is the generic space.
    pub fn new(space: impl Into<Option<StateSpace>>, ty: Type, base: Reg) -> Self {
        Self { base, offset: 0, space: space.into(), ty, align: Align::UNKNOWN, is_view: false }
    }

    /// The address `bytes` further on.
    #[inline]
    #[must_use]
    pub fn offset(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), is_view: true, ..self }
    }

    /// The address `index` elements further on.
    #[inline]
    #[must_use]
    pub fn at(self, index: i64) -> Self {
        self.offset(index.wrapping_mul(types::size(self.ty).into()))
    }

    /// The same address, as that of a `ty`.
    #[inline]
    #[must_use]
    pub fn cast(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The type that it points to.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The state space; `None` is generic.
    pub fn space(self) -> Option<StateSpace> {
        self.space
    }

    fn key(self) -> impl Eq + Hash {
        (self.base, self.offset, self.space, self.ty)
    }

    #[inline]
    pub(crate) fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }

    /// That of the address, with its offset.
    pub(crate) fn alignment(self) -> Align {
        self.align.min(Align::of(self.offset))
    }

    /// The operand of one of the builder's own instructions, which needs no mark.
    #[inline]
    pub(crate) fn plain(self) -> Operand {
        self.operand(self.base.plain_name())
    }

    #[inline]
    fn operand(self, base: Name) -> Operand {
        let address = Address::new(base);
        if self.offset == 0 { address } else { address.offset(self.offset) }.into()
    }
}

impl From<Ptr> for Operand {
    #[inline]
    fn from(pointer: Ptr) -> Self {
        pointer
            .operand(Mark::Pointer(pointer.base.owner(), pointer.space, pointer.align).on(&pointer.base.plain_name()))
    }
}

/// Whether every address in the state space `own` is the same address in `space`.
pub(crate) fn lies_in(own: StateSpace, space: StateSpace) -> bool {
    own.declared() == space.declared() && (own != StateSpace::SharedCluster || own == space)
}

/// A state space in a message.
pub(crate) fn describe(space: Option<StateSpace>) -> String {
    space.map_or("generic".into(), |space| format!("`{space}`"))
}
