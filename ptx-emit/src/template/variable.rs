//! What `#name` can be as an operand.

use ptx_ast::{Address, Name, Operand};

use crate::{Callee, Condition, FunctionBuilder, Global, Label, Ptr, Reg, Value};

/// What `#name` can be as an operand.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be an operand of `ptx!`",
    note = "`#name` takes a register, value, pointer, label, condition or number, or an array or slice of them",
    note = "a modifier follows its dot, as in `add.#ty`"
)]
pub trait Variable {
    fn operand(&self) -> Operand;
}

macro_rules! converted {
    ($($ty:ty),*) => {$(
        impl Variable for $ty {
            #[inline(always)]
            fn operand(&self) -> Operand {
                Clone::clone(self).into()
            }
        }
    )*};
}

converted!(Reg, Value, Ptr, Label, Condition, Name, Address, Operand);
converted!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

macro_rules! named {
    ($($ty:ty),*) => {$(
        impl Variable for $ty {
            fn operand(&self) -> Operand {
                self.name().into()
            }
        }
    )*};
}

named!(Global, Callee, FunctionBuilder<'_>);

macro_rules! indirect {
    ($($ty:ty),*) => {$(
        impl<T: Variable + ?Sized> Variable for $ty {
            #[inline]
            fn operand(&self) -> Operand {
                (**self).operand()
            }
        }
    )*};
}

indirect!(&T, &mut T, Box<T>);

impl<T: Variable> Variable for [T] {
    fn operand(&self) -> Operand {
        Operand::vector(self.iter().map(T::operand))
    }
}

impl<T: Variable, const N: usize> Variable for [T; N] {
    fn operand(&self) -> Operand {
        self[..].operand()
    }
}

impl<T: Variable> Variable for Vec<T> {
    fn operand(&self) -> Operand {
        self[..].operand()
    }
}
