//! Operands with their roles and types.

use ptx_tables::Shape;

use super::Slot;
use crate::{Instruction, Operand, Role, Type, Value};

/// An operand of an instruction, or a named part of one, with what the spec says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypedOperand<'a> {
    /// Its name in the instruction's syntax; empty if the spec lacks the instruction.
    pub name: &'static str,
    /// The operand.
    pub operand: &'a Operand,
    /// Whether it is read or written.
    pub role: Role,
    /// The type of its value, or of each element of a vector. The register may be wider, or have untyped bits.
    ///
    /// An address has the widest type that its base can have. A label or a list of arguments has none.
    pub ty: Option<Type>,
    /// The number of elements, if it is a vector.
    pub length: Option<usize>,
}

impl<'a> TypedOperand<'a> {
    pub(super) fn unknown(name: &'static str, operand: &'a Operand) -> Self {
        let length = if let Operand::Vector(elements) = operand { Some(elements.len()) } else { None };
        Self { name, operand, role: Role::InOut, ty: None, length }
    }

    fn new(slot: &Slot, operand: &'a Operand) -> Self {
        let (ty, length) = match operand {
            Operand::Vector(elements) => (slot.element_type(elements.len()), Some(elements.len())),
            Operand::Name(_) => (slot.ty, Some(slot.usual_length).filter(|&length| length > 1)),
            _ => (slot.ty, None),
        };
        let role = if slot.info.shape == Shape::Address { Role::In } else { slot.info.role };
        Self { name: slot.info.name, operand, role, ty, length }
    }

    /// If it is a constant, the value that the instruction works with: see [`Value::in_type`].
    pub fn constant(&self) -> Option<Value> {
        self.operand.evaluate()?.ok()?.in_type(self.ty?)
    }

    /// The elements of a vector in braces, or else just itself.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        let (elements, length) = match self.operand {
            Operand::Vector(elements) => (&elements[..], None),
            whole => (std::slice::from_ref(whole), self.length),
        };
        elements.iter().map(move |operand| Self { operand, length, ..self })
    }
}

pub(super) fn all_of(instruction: &Instruction) -> Vec<TypedOperand<'_>> {
    let (fields, resolved) = (instruction.operand_fields(), instruction.resolved());
    let Some(form) = resolved.form_for(&fields) else {
        let named = resolved.mnemonic.info.operands.iter().zip(fields);
        return named.filter_map(|(field, operand)| Some(TypedOperand::unknown(field.name, operand?))).collect();
    };
    let mut typed = Vec::with_capacity(form.slots.len());
    for slot in &form.slots {
        slot.operand_in(&fields).into_iter().for_each(|operand| add_parts(slot, operand, &mut typed));
    }
    typed
}

fn add_parts<'a>(slot: &Slot, operand: &'a Operand, typed: &mut Vec<TypedOperand<'a>>) {
    match slot.parts(operand) {
        Some((slots, parts)) => slots.iter().zip(parts).for_each(|(slot, part)| add_parts(slot, part, typed)),
        None => typed.push(TypedOperand::new(slot, operand)),
    }
}
