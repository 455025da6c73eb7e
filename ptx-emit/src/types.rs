//! What the type-driven operations need to know of a type.

use std::sync::LazyLock;

use ptx_ast::Modifier;
use ptx_ast::Type::{self, *};

use crate::error::{Fault, Result};

/// How the operations read a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Pred,
    Bits,
    Unsigned,
    Signed,
    Float,
    /// Several numbers in one register, or a format that only conversions and matrix instructions read.
    Packed,
}

impl Kind {
    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty {
            Pred => Self::Pred,
            B8 | B16 | B32 | B64 | B128 => Self::Bits,
            U8 | U16 | U32 | U64 => Self::Unsigned,
            S8 | S16 | S32 | S64 => Self::Signed,
            F16 | Bf16 | F32 | F64 => Self::Float,
            _ => Self::Packed,
        }
    }

    /// Whether its constants are integers.
    #[inline]
    pub fn takes_integers(self) -> bool {
        !matches!(self, Self::Float | Self::Packed)
    }
}

/// Whether it is an integer, or untyped bits that integer instructions can take.
#[inline]
pub(crate) fn is_integer(ty: Type) -> bool {
    matches!(Kind::of(ty), Kind::Bits | Kind::Unsigned | Kind::Signed) && ty != B128
}

/// The type in `family` with the size of `ty`, where the first has 8 bits and each next one twice as many; or else
/// `ty`.
#[inline]
fn same_size(ty: Type, family: &[Type]) -> Type {
    let bits = ty.bits();
    let position = (bits / 8).checked_ilog2().filter(|_| bits.is_power_of_two());
    position.and_then(|position| family.get(position as usize)).copied().unwrap_or(ty)
}

#[inline]
pub(crate) fn untyped(ty: Type) -> Type {
    same_size(ty, &[B8, B16, B32, B64, B128])
}

#[inline]
pub(crate) fn unsigned(ty: Type) -> Type {
    same_size(ty, &[U8, U16, U32, U64])
}

#[inline]
pub(crate) fn signed(ty: Type) -> Type {
    same_size(ty, &[S8, S16, S32, S64])
}

/// The type that an integer instruction is written with: untyped bits count as unsigned.
#[inline]
pub(crate) fn numeric(ty: Type) -> Type {
    if Kind::of(ty) == Kind::Bits { unsigned(ty) } else { ty }
}

/// The type that `mov`, `selp`, `ld` and `st` are written with.
#[inline]
pub(crate) fn moved(ty: Type) -> Type {
    if matches!(ty, F16 | Bf16) || Kind::of(ty) == Kind::Packed { untyped(ty) } else { ty }
}

/// The type that a value has in memory.
#[inline]
pub(crate) fn stored(ty: Type) -> Type {
    if ty == Pred { U8 } else { ty }
}

/// The bytes that a value takes in memory.
#[inline]
pub(crate) fn size(ty: Type) -> u32 {
    ty.bits().div_ceil(8).max(1)
}

/// The type in which 8-bit integers are computed, since only `ld`, `st` and `cvt` take them.
#[inline]
pub(crate) fn promoted_byte(ty: Type) -> Option<Type> {
    match ty {
        B8 | U8 => Some(U16),
        S8 => Some(S16),
        _ => None,
    }
}

/// The declared type and the prefix of each range of registers.
pub(crate) const REGISTER_CLASSES: [(Type, &str); 13] = [
    (Pred, "%p"),
    (U8, "%rc"),
    (U16, "%rs"),
    (U32, "%r"),
    (U64, "%rd"),
    (F16, "%h"),
    (F32, "%f"),
    (F64, "%fd"),
    (B8, "%bc"),
    (B16, "%bs"),
    (B32, "%b"),
    (B64, "%bd"),
    (B128, "%bq"),
];

/// The index in [`REGISTER_CLASSES`] of the registers that hold a type.
#[inline]
pub(crate) fn register_class(ty: Type) -> Result<usize> {
    static CLASSES: LazyLock<Vec<Option<usize>>> =
        LazyLock::new(|| Type::ALL.iter().copied().map(find_class).collect());
    CLASSES[ty.index()].ok_or_else(|| Fault::no_register(ty))
}

fn find_class(ty: Type) -> Option<usize> {
    let declared = match Kind::of(ty) {
        Kind::Signed => unsigned(ty),
        Kind::Float if ty == Bf16 => B16,
        Kind::Packed if !ty.type_info().registers.is_empty() => untyped(ty),
        _ => ty,
    };
    REGISTER_CLASSES.iter().position(|class| class.0 == declared)
}
