//! Addresses that know their state space and what they point to.

use ptx_ast::{Address, Name, Operand, StateSpace, Type};

use crate::mark::Mark;
use crate::{Reg, types};

/// A register plus a constant offset, with the state space and the type that it points to.
///
/// It converts into the operand `[base+offset]` of any instruction, which then accesses that space. Its own
/// methods emit nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ptr {
    pub(crate) base: Reg,
    pub(crate) offset: i64,
    pub(crate) space: Option<StateSpace>,
    pub(crate) ty: Type,
}

impl Ptr {
    /// The address in `base`, of a `ty` in `space`. `None` is the generic space.
    pub fn new(space: impl Into<Option<StateSpace>>, ty: Type, base: Reg) -> Self {
        Self { base, offset: 0, space: space.into(), ty }
    }

    /// The address `bytes` further on.
    #[inline]
    #[must_use]
    pub fn offset(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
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
        pointer.operand(Mark::Pointer(pointer.base.owner(), pointer.space).on(&pointer.base.plain_name()))
    }
}

/// Whether every address in the state space `own` is the same address in `space`.
pub(crate) fn lies_in(own: StateSpace, space: StateSpace) -> bool {
    own.declared() == space.declared() && (own != StateSpace::SharedCluster || own == space)
}
