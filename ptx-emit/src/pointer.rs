//! Addresses that know their state space and what they point to.

use ptx_ast::{Address, Operand, StateSpace, Type};

use crate::{Reg, types};

/// A register plus a constant offset, with the state space and the type that it points to.
///
/// It converts into the operand `[base+offset]` of any instruction. Its own methods emit nothing.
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
}

impl From<Ptr> for Operand {
    #[inline]
    fn from(pointer: Ptr) -> Self {
        let address = Address::new(pointer.base);
        if pointer.offset == 0 { address } else { address.offset(pointer.offset) }.into()
    }
}
