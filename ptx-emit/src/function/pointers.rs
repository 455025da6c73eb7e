//! Pointers as values: variables that hold one, choices between two, and arguments.

use ptx_ast::{StateSpace, Type};
use ptx_check::codes;

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::pointer::{describe, lies_in};
use crate::{Condition, Ptr, Reg, Value};

/// What [`FunctionBuilder::assign`] overwrites: a [`Reg`] with a value, or a [`Ptr`] with a pointer.
pub trait Assign<T> {
    #[doc(hidden)]
    #[track_caller]
    fn assign_in(self, function: FunctionBuilder<'_>, guard: Option<Condition>, value: T);
}

impl<T: Into<Value>> Assign<T> for Reg {
    #[inline]
    fn assign_in(self, function: FunctionBuilder<'_>, guard: Option<Condition>, value: T) {
        let value = value.into();
        function.attempt(|emitter| emitter.guarded_if(guard, |emitter| emitter.assign(self, value)));
    }
}

impl Assign<Ptr> for Ptr {
    fn assign_in(self, function: FunctionBuilder<'_>, guard: Option<Condition>, value: Ptr) {
        function.attempt(|emitter| emitter.guarded_if(guard, |emitter| emitter.assign_pointer(self, value)));
    }
}

/// What [`FunctionBuilder::select`] chooses between: two values, or two pointers.
pub trait Select<T> {
    /// [`Reg`] or [`Ptr`].
    type Output;

    #[doc(hidden)]
    #[track_caller]
    fn select_in(self, function: FunctionBuilder<'_>, condition: Condition, other: T) -> Self::Output;
}

impl<A: Into<Value>, B: Into<Value>> Select<B> for A {
    type Output = Reg;

    #[inline]
    fn select_in(self, function: FunctionBuilder<'_>, condition: Condition, other: B) -> Reg {
        let values = [self.into(), other.into()];
        function.operate(Value::common_type(&values), &values, |emitter| emitter.select(condition, values))
    }
}

impl Select<Ptr> for Ptr {
    type Output = Ptr;

    fn select_in(self, function: FunctionBuilder<'_>, condition: Condition, other: Ptr) -> Ptr {
        let holds_both =
            |&space: &StateSpace| [self, other].iter().all(|it| it.space.is_some_and(|own| lies_in(own, space)));
        let space = self.space.into_iter().chain(other.space).find(holds_both);
        let base = function.compute(Type::U64, |emitter| {
            expect_element(self.ty, other)?;
            let addresses = [emitter.address_in(space, self)?.into(), emitter.address_in(space, other)?.into()];
            emitter.select(condition, addresses)
        });
        Ptr::new(space, self.ty, base).aligned(self.alignment().min(other.alignment()))
    }
}

impl FunctionBuilder<'_> {
    /// A copy of a pointer in a fresh register: a variable that [`assign`](Self::assign) can move on its own.
    #[track_caller]
    pub fn pointer_var(self, pointer: Ptr) -> Ptr {
        self.to_space(pointer.space, pointer)
    }
}

fn expect_element(ty: Type, pointer: Ptr) -> Result<()> {
    if pointer.ty == ty {
        return Ok(());
    }
    let message = format!("a pointer to `{ty}` is needed, but this one points to `{}`", pointer.ty);
    Err(Fault::new(codes::OPERAND_TYPE, message).help("use `cast`").about(pointer.base))
}

impl Emitter<'_> {
    /// The address that a pointer has in a state space that includes its own, in a fresh register.
    pub fn address_in(&mut self, space: Option<StateSpace>, pointer: Ptr) -> Result<Reg> {
        let address = match (space, pointer.space) {
            (None, _) => self.change_space(None, pointer)?,
            (Some(space), Some(own)) if lies_in(own, space) => self.address_value(pointer)?,
            _ => {
                let message =
                    format!("a {} pointer is needed, but this one is {}", describe(space), describe(pointer.space));
                return Err(Fault::new(codes::STATE_SPACE, message).help("use `to_space`").about(pointer.base));
            }
        };
        self.restore(self.address_type(space), address)
    }

    fn assign_pointer(&mut self, place: Ptr, pointer: Ptr) -> Result<()> {
        if place.is_view {
            let fault =
                Fault::new(codes::OPERAND_KIND, "this pointer shares its register with the one it was made from");
            return Err(fault.help("`pointer_var` gives a copy that can be assigned"));
        }
        expect_element(place.ty, pointer)?;
        let (base, pointer) = (self.base(place)?, pointer.offset(place.offset.wrapping_neg()));
        let address = self.address_in(place.space, pointer)?;
        let address = self.restore(base.ty(), address)?;
        self.draft.alignment.note_assignment(place.align, pointer.alignment());
        self.assign(base, address.into())
    }
}
