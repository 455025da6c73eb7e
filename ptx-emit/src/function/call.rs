//! Calls and returns, with their `.param` sequences.

use ptx_ast::instructions::{Call, Cvta, Ret, St};
use ptx_ast::{Address, CallPrototype, Declaration, Name, Operand, Parameter, StateSpace, Storage, Type, Variable};
use ptx_check::codes;

use super::draft::{LABELS, PARAMETERS};
use super::emitter::written_type;
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::prototype::{Field, Slot};
use crate::value::Checked;
use crate::{Callee, List, Prototype, Ptr, Reg, Value, types};

/// What a call passes or returns: all that converts into a [`Value`], or a [`Ptr`].
///
/// A pointer gives its address in the state space of its `pointer_param`, and its generic address anywhere else.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A register or a constant.
    Value(Value),
    /// A pointer.
    Pointer(Ptr),
}

impl<T: Into<Value>> From<T> for Argument {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl From<Ptr> for Argument {
    fn from(pointer: Ptr) -> Self {
        Self::Pointer(pointer)
    }
}

/// The function with the parameters and return values that it has so far.
impl From<FunctionBuilder<'_>> for Callee {
    fn from(function: FunctionBuilder<'_>) -> Self {
        Self { name: function.name(), prototype: function.with(|emitter| emitter.draft.prototype.clone()) }
    }
}

impl FunctionBuilder<'_> {
    /// Calls a function, and gives its return values.
    #[track_caller]
    pub fn call(self, callee: impl Into<Callee>, arguments: impl List<Argument>) -> Vec<Reg> {
        let (Callee { name, prototype }, arguments) = (callee.into(), arguments.into_vec());
        self.compute_all(&result_types(&prototype), |emitter| {
            let name = emitter.own_name(&name)?;
            emitter.call(&name, false, &prototype, &arguments)
        })
    }

    /// The address of a function, for [`call_indirect`](Self::call_indirect).
    #[track_caller]
    pub fn function_address(self, callee: impl Into<Callee>) -> Reg {
        let name = callee.into().name;
        self.compute(Type::U64, |emitter| {
            let name = emitter.own_name(&name)?;
            emitter.address_of(&name, None)
        })
    }

    /// Calls the function at an address, which has this prototype, and gives its return values.
    #[track_caller]
    pub fn call_indirect(self, address: Reg, prototype: &Prototype, arguments: impl List<Argument>) -> Vec<Reg> {
        let arguments = arguments.into_vec();
        self.compute_all(&result_types(prototype), |emitter| {
            emitter.own(address)?;
            emitter.call(&address.plain_name(), true, prototype, &arguments)
        })
    }

    /// Returns these values: `()` for none. A function without return values also returns at its end.
    #[track_caller]
    pub fn ret(self, values: impl List<Argument>) {
        let values = values.into_vec();
        self.attempt(|emitter| {
            emitter.draft.returns.iter_mut().for_each(|(_, has_returned)| *has_returned = true);
            let slots = emitter.draft.prototype.results.clone();
            let operands = emitter.prepare_slots("`ret`", &slots, &values)?;
            for (index, (slot, operands)) in slots.iter().zip(&operands).enumerate() {
                let declared = || (emitter.draft.head.kind.signature.results[index].kind.name.clone(), slot.space());
                let (base, space) = emitter.draft.result_address.map_or_else(declared, |it| (it.plain_name(), None));
                emitter.write_slot(&base, space, slot, operands);
            }
            emitter.push(Ret::new());
            Ok(())
        });
    }
}

fn fields(slots: &[Slot]) -> impl Iterator<Item = &Field> {
    slots.iter().flat_map(|slot| &slot.fields)
}

fn result_types(prototype: &Prototype) -> Vec<Type> {
    fields(&prototype.results).map(|field| field.ty).collect()
}

impl Emitter<'_> {
    /// Conversions stay outside the block, since nothing may part the stores and loads from their call.
    fn call(
        &mut self,
        target: &Name,
        is_indirect: bool,
        prototype: &Prototype,
        values: &[Argument],
    ) -> Result<Vec<Reg>> {
        let what = if is_indirect { "the prototype".into() } else { format!("`{target}`") };
        let mut operands = self.prepare_slots(&what, &prototype.parameters, values)?;
        for (slot, operands) in prototype.parameters.iter().zip(&mut operands).filter(|(slot, _)| slot.by_reference) {
            let (copy, address) = self.temporary(slot)?;
            self.write_slot(&copy, Some(StateSpace::Local), slot, operands);
            *operands = vec![address.plain()];
        }
        let result = prototype.result_by_reference().map(|slot| self.temporary(slot)).transpose()?;
        operands.splice(..0, result.iter().map(|(_, address)| vec![address.plain()]));

        let passed = prototype.as_passed(self.module.address_type);
        let mut pieces = self.call_block(target, is_indirect, &passed, &operands)?;
        if let Some(((copy, _), slot)) = result.zip(prototype.result_by_reference()) {
            pieces = self.read_slot(&copy, Some(StateSpace::Local), slot)?;
        }
        self.assemble(fields(&prototype.results), &pieces)
    }

    /// The call with its `.param` variables. It gives the pieces of the return values.
    fn call_block(
        &mut self,
        target: &Name,
        is_indirect: bool,
        passed: &Prototype,
        operands: &[Vec<Checked>],
    ) -> Result<Vec<Reg>> {
        let start = self.draft.position();
        let mut declare = |slots: &[Slot]| -> Result<Vec<Name>> {
            slots.iter().map(|slot| self.declare_slot(slot, slot.storage.space)).collect()
        };
        let (arguments, results) = (declare(&passed.parameters)?, declare(&passed.results)?);
        let mut call = Call::new(target).arguments(Operand::list(&arguments));
        call.results = (!results.is_empty()).then(|| Operand::list(&results));
        if is_indirect {
            let label = self.fresh_name(LABELS)?.name();
            call.prototype = Some((&label).into());
            let signature = passed.signature(self.module.address_type, || "_".into());
            self.statement(CallPrototype { label, signature });
        }
        for ((name, slot), operands) in arguments.iter().zip(&passed.parameters).zip(operands) {
            self.write_slot(name, slot.space(), slot, operands);
        }
        self.push(call);
        let mut pieces = Vec::new();
        for (name, slot) in results.iter().zip(&passed.results) {
            pieces.extend(self.read_slot(name, slot.space(), slot)?);
        }
        self.enclose(start);
        Ok(pieces)
    }

    /// Local memory for a structure that goes by reference, and its generic address.
    fn temporary(&mut self, slot: &Slot) -> Result<(Name, Reg)> {
        let name = self.in_prologue(|emitter| emitter.declare_slot(slot, StateSpace::Local))?;
        let ty = self.module.address_type;
        let address = self.result(ty, |d| Cvta::new(StateSpace::Local, ty, d, &name))?;
        Ok((name, address))
    }

    fn declare_slot(&mut self, slot: &Slot, space: StateSpace) -> Result<Name> {
        let Parameter { storage, name, dimensions, .. } = slot.parameter(self.fresh_name(PARAMETERS)?.name());
        self.statement(Declaration::new(Storage { space, ..storage }, Variable { dimensions, ..Variable::new(&name) }));
        Ok(name)
    }

    /// For each slot, the operands that write its pieces.
    fn prepare_slots(&mut self, what: &str, slots: &[Slot], values: &[Argument]) -> Result<Vec<Vec<Checked>>> {
        let wanted = fields(slots).count();
        if values.len() != wanted {
            return Err(Fault::count(what, wanted, values.len()));
        }
        let mut values = values.iter();
        let prepare = |slot: &Slot| {
            let mut operands = Vec::new();
            for (field, &argument) in slot.fields.iter().zip(&mut values) {
                let value = self.argument(field, argument)?;
                if field.piece == field.stored {
                    operands.push(self.prepare(field.ty, field.stored, value)?);
                } else {
                    let whole = self.register(written_type(field.ty, &value), value)?;
                    operands.extend(self.cut(field.piece, whole)?.into_iter().map(Reg::plain));
                }
            }
            Ok(operands)
        };
        slots.iter().map(prepare).collect()
    }

    fn argument(&mut self, field: &Field, argument: Argument) -> Result<Value> {
        let pointer = match argument {
            Argument::Value(value) => return Ok(value),
            Argument::Pointer(pointer) => pointer,
        };
        let address = self.module.address_type;
        if types::unsigned(field.ty) != address || !types::is_integer(field.ty) {
            let message = format!("a `{}` value is needed, but this is a pointer", field.ty);
            return Err(Fault::new(codes::OPERAND_TYPE, message).help("`address_value` gives its address as it is"));
        }
        let value = self.address_in(field.space, pointer)?;
        Ok(self.restore(address, value)?.view(field.ty).into())
    }

    fn write_slot(&mut self, base: &Name, space: Option<StateSpace>, slot: &Slot, operands: &[Checked]) {
        for ((ty, address), &operand) in accesses(base, slot).zip(operands) {
            if space == Some(StateSpace::Reg) {
                self.mov(types::moved(ty), base, operand);
            } else {
                let mut store = St::new(types::moved(ty), address, operand);
                store.space = space;
                self.push(store);
            }
        }
    }

    /// A register for each piece of each field, as it is stored.
    pub fn read_slot(&mut self, base: &Name, space: Option<StateSpace>, slot: &Slot) -> Result<Vec<Reg>> {
        let read = |(ty, address)| {
            if space != Some(StateSpace::Reg) {
                return self.load(space, address, ty, ty);
            }
            let register = self.fresh(ty)?;
            self.mov(types::moved(ty), register.plain(), base);
            Ok(register)
        };
        accesses(base, slot).map(read).collect()
    }

    /// The values of fields whose pieces have been read.
    pub fn assemble<'f>(&mut self, fields: impl Iterator<Item = &'f Field>, mut pieces: &[Reg]) -> Result<Vec<Reg>> {
        let assemble = |field: &Field| {
            let own;
            (own, pieces) = pieces.split_at(field.offsets().count());
            let stored = self.join(field.stored, own)?;
            self.restore(field.ty, stored)
        };
        fields.map(assemble).collect()
    }

    /// A value in pieces of one type, the lowest bits first.
    fn cut(&mut self, piece: Type, whole: Reg) -> Result<Vec<Reg>> {
        let Some(half) = half_of(whole.ty()).filter(|half| half.bits() >= piece.bits()) else { return Ok(vec![whole]) };
        let halves = self.unpack(half, whole.into())?;
        Ok([self.cut(piece, halves[0])?, self.cut(piece, halves[1])?].concat())
    }

    /// The inverse of [`Self::cut`].
    fn join(&mut self, ty: Type, pieces: &[Reg]) -> Result<Reg> {
        let Some(half) = half_of(ty).filter(|_| pieces.len() > 1) else { return Ok(pieces[0]) };
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let halves = [self.join(half, low)?.into(), self.join(half, high)?.into()];
        self.pack(ty, &halves)
    }
}

fn half_of(ty: Type) -> Option<Type> {
    Type::untyped(ty.bits() / 2)
}

/// The type and the address of each access that moves a slot.
fn accesses(base: &Name, slot: &Slot) -> impl Iterator<Item = (Type, Address)> {
    let address =
        |offset| if offset == 0 { Address::new(base.clone()) } else { Address::new(base.clone()).offset(offset) };
    slot.fields.iter().flat_map(move |field| field.offsets().map(move |offset| (field.piece, address(offset))))
}
