//! Calls and returns, with their `.param` sequences.

use ptx_ast::instructions::{Call, Ret, St};
use ptx_ast::{Address, CallPrototype, Declaration, Name, Operand, StateSpace, Type, Variable};

use super::draft::{LABELS, PARAMETERS};
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::prototype::{Field, Slot};
use crate::value::Checked;
use crate::{Callee, List, Prototype, Reg, Value, types};

/// The function with the parameters and return values that it has so far.
impl From<FunctionBuilder<'_>> for Callee {
    fn from(function: FunctionBuilder<'_>) -> Self {
        Self { name: function.name(), prototype: function.with(|emitter| emitter.draft.prototype.clone()) }
    }
}

impl FunctionBuilder<'_> {
    /// Calls a function, and gives its return values.
    #[track_caller]
    pub fn call(self, callee: impl Into<Callee>, arguments: impl List<Value>) -> Vec<Reg> {
        let (Callee { name, prototype }, arguments) = (callee.into(), arguments.into_vec());
        self.compute_all(&result_types(&prototype), |emitter| {
            let name = emitter.item(&name)?;
            emitter.call(&name, false, &prototype, &arguments)
        })
    }

    /// The address of a function, for [`call_indirect`](Self::call_indirect).
    #[track_caller]
    pub fn function_address(self, callee: impl Into<Callee>) -> Reg {
        let name = callee.into().name;
        self.compute(Type::U64, |emitter| {
            let name = emitter.item(&name)?;
            emitter.address_of(&name, None)
        })
    }

    /// Calls the function at an address, which has this prototype, and gives its return values.
    #[track_caller]
    pub fn call_indirect(self, address: Reg, prototype: &Prototype, arguments: impl List<Value>) -> Vec<Reg> {
        let arguments = arguments.into_vec();
        self.compute_all(&result_types(prototype), |emitter| {
            emitter.own(address)?;
            emitter.call(&address.plain_name(), true, prototype, &arguments)
        })
    }

    /// Returns these values: `()` for none. A function without return values also returns at its end.
    #[track_caller]
    pub fn ret(self, values: impl List<Value>) {
        let values = values.into_vec();
        self.attempt(|emitter| {
            emitter.draft.returns.iter_mut().for_each(|(_, has_returned)| *has_returned = true);
            let slots = emitter.draft.prototype.results.clone();
            let mut operands = emitter.prepare_slots("`ret`", &slots, &values)?;
            for (index, slot) in slots.iter().enumerate() {
                let name = emitter.draft.head.kind.signature.results[index].kind.name.clone();
                emitter.write_slot(&name, slot, &mut operands);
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

fn field_address(name: &Name, field: &Field) -> Operand {
    if field.offset == 0 { Address::new(name) } else { Address::new(name).offset(field.offset) }.into()
}

type Operands = std::vec::IntoIter<Checked>;

impl Emitter<'_> {
    /// Conversions stay outside the block, since nothing may part the stores and loads from their call.
    fn call(&mut self, target: &Name, is_indirect: bool, prototype: &Prototype, values: &[Value]) -> Result<Vec<Reg>> {
        let what = if is_indirect { "the prototype".into() } else { format!("`{target}`") };
        let mut operands = self.prepare_slots(&what, &prototype.parameters, values)?;
        let start = self.draft.position();
        let (arguments, results) =
            (self.declare_slots(&prototype.parameters)?, self.declare_slots(&prototype.results)?);
        let mut call = Call::new(target).arguments(Operand::list(&arguments));
        call.results = (!results.is_empty()).then(|| Operand::list(&results));
        if is_indirect {
            let label = self.fresh_name(LABELS)?.name();
            call.prototype = Some((&label).into());
            self.statement(CallPrototype { label, signature: prototype.signature(|| "_".into()) });
        }
        for (name, slot) in arguments.iter().zip(&prototype.parameters) {
            self.write_slot(name, slot, &mut operands);
        }
        self.push(call);
        let mut loaded = Vec::new();
        for (name, slot) in results.iter().zip(&prototype.results) {
            loaded.extend(self.read_slot(name, slot)?);
        }
        self.enclose(start);
        loaded.into_iter().map(|(ty, register)| self.restore(ty, register)).collect()
    }

    fn prepare_slots(&mut self, what: &str, slots: &[Slot], values: &[Value]) -> Result<Operands> {
        let wanted = fields(slots).count();
        if values.len() != wanted {
            return Err(Fault::count(what, wanted, values.len()));
        }
        let operands = fields(slots).zip(values).map(|(field, &value)| self.prepare(field.ty, field.stored, value));
        Ok(operands.collect::<Result<Vec<_>>>()?.into_iter())
    }

    fn declare_slots(&mut self, slots: &[Slot]) -> Result<Vec<Name>> {
        let declare = |slot: &Slot| {
            let parameter = slot.parameter(self.fresh_name(PARAMETERS)?.name());
            let variable = Variable { dimensions: parameter.dimensions, ..Variable::new(&parameter.name) };
            self.statement(Declaration::new(parameter.storage, variable));
            Ok(parameter.name)
        };
        slots.iter().map(declare).collect()
    }

    fn write_slot(&mut self, name: &Name, slot: &Slot, operands: &mut Operands) {
        for (field, operand) in slot.fields.iter().zip(operands) {
            let ty = types::moved(field.stored);
            match slot.storage.space {
                StateSpace::Reg => self.mov(ty, name, operand),
                space => self.push(St::new(ty, field_address(name, field), operand).space(space)),
            }
        }
    }

    /// Each field's type, and a register with the field as it is stored.
    pub fn read_slot(&mut self, name: &Name, slot: &Slot) -> Result<Vec<(Type, Reg)>> {
        let read = |field: &Field| {
            let register = match slot.storage.space {
                StateSpace::Reg => {
                    let register = self.fresh(field.stored)?;
                    self.mov(types::moved(field.stored), register.plain(), name);
                    register
                }
                space => self.load(Some(space), field_address(name, field), field.stored, field.stored)?,
            };
            Ok((field.ty, register))
        };
        slot.fields.iter().map(read).collect()
    }
}
