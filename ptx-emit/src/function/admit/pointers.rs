//! Makes each access go to the state space of its pointer.

use ptx_ast::meaning::{ResolvedForm, Slot, Space};
use ptx_ast::tables::{Expr, Shape};
use ptx_ast::{Address, Inspect, Instruction, Mnemonic, Modifier, Operand, StateSpace, Type, VisitMut};
use ptx_check::codes;

use crate::Ptr;
use crate::alignment::Align;
use crate::error::{Fault, Result};
use crate::function::Emitter;
use crate::function::instrument::integer;
use crate::mark::{Mark, Unmark, pointer_space};
use crate::pointer::{describe, lies_in};

/// Where in an instruction a pointer stands.
pub(super) struct Place<'a> {
    pub mnemonic: &'a Mnemonic,
    pub form: &'a ResolvedForm,
    pub slot: &'a Slot,
    pub is_in_tuple: bool,
}

impl Emitter<'_> {
    /// Gives an instruction that names no state space that of its pointers.
    ///
    /// It stays generic if that is all it can be, or if another address needs that; its pointers are then converted.
    pub(super) fn name_spaces(&mut self, instruction: &mut Instruction) -> Result<()> {
        let mnemonic = instruction.mnemonic();
        let Some((field, spaces)) = open_field(&mnemonic, instruction) else { return Ok(()) };
        let key = (instruction.opcode(), mnemonic.modifiers, instruction.presence());
        let choices = self.module.with_spaces.entry(key).or_insert_with(|| with_each_space(instruction, field));

        let fitting = || choices.iter().filter(|(named, _)| spaces.iter().all(|&own| lies_in(own, *named)));
        let best = fitting().min_by_key(|(named, _)| (*named != spaces[0], *named == StateSpace::SharedCluster));
        if let Some((_, blank)) = best {
            let mut named = blank.clone();
            named.operands_mut().zip(instruction.operands_mut()).for_each(|(new, old)| std::mem::swap(new, old));
            *instruction = named;
            return Ok(());
        }
        // Global memory is what a generic address usually leads to, unless the instruction is one for shared memory.
        let is_for_shared = choices.iter().any(|(named, _)| named.declared() == StateSpace::Shared);
        match spaces.iter().find(|&&own| own != StateSpace::Global || is_for_shared) {
            Some(own) if !choices.is_empty() => {
                Err(Fault::new(codes::STATE_SPACE, format!("`{mnemonic}` cannot access `{own}` memory")))
            }
            _ => Ok(()),
        }
    }

    /// Notes each access that a constant offset misaligns, from a pointer or from a variable's name.
    pub(super) fn check_alignment(&mut self, instruction: &Instruction) {
        let is_suspect = |operand| self.known_of(operand).is_some_and(|(align, offset)| Align::of(offset) < align);
        if !instruction.operands().any(is_suspect) {
            return;
        }
        for access in instruction.accesses() {
            if let Some(((align, offset), needed)) = self.known_of(access.address).zip(access.align) {
                self.draft.alignment.note_access(align, offset, needed, self.caller);
            }
        }
    }

    /// The alignment of the base of an address, and its offset.
    fn known_of(&self, operand: &Operand) -> Option<(Align, i64)> {
        let Address { base, offset, .. } = operand.as_address()?;
        let (base, offset) = (base.as_ref()?, integer(offset.as_ref()).ok()?);
        if let Some(Mark::Pointer(.., align)) = Mark::of(base) {
            return Some((align, offset));
        }
        let symbol = self.draft.symbols.symbol(base).or_else(|| self.module.symbols.symbol(base))?;
        (symbol.as_variable()?.space != StateSpace::Reg).then_some((Align::VARIABLE, offset))
    }

    /// Compares a pointer into the space `own` with what the instruction accesses there.
    pub(super) fn fit_pointer(&mut self, place: Place, own: Option<StateSpace>, operand: &mut Operand) -> Result<()> {
        let Place { mnemonic, form, slot, is_in_tuple } = place;
        Unmark.visit_operand_mut(operand);
        let access = form.accesses.iter().find(|access| access.operand == slot.info.name);
        let refuse = |wanted: &str| {
            let own = describe(own);
            let message = format!("operand `{}` of `{mnemonic}` is {wanted}, but the pointer is {own}", slot.info.name);
            Fault::new(codes::STATE_SPACE, message)
        };
        let needs_conversion = match (access.and_then(|access| access.space), slot.space) {
            (None, _) if slot.info.shape != Shape::Address && slot.info.space.is_none() => return Ok(()),
            (None, Some(named)) if own.is_some_and(|own| lies_in(own, named)) => false,
            (None, Some(named)) => {
                return Err(refuse(&format!("a `{named}` address")).help("leave the space out, or use `to_space`"));
            }
            (None | Some(Space::Generic | Space::TensorMap), _) => own.is_some(),
            (Some(_), _) if own.is_some() => return Err(refuse("in no state space")),
            (Some(_), _) => false,
        };

        let Operand::Address(address) = operand else { return Ok(()) };
        let offset = integer(address.offset.as_ref())?;
        if !needs_conversion && !is_in_tuple && i32::try_from(offset).is_ok() {
            return Ok(());
        }
        let Some(base) = address.base.as_ref().and_then(|base| self.register_named(base)) else { return Ok(()) };
        let value =
            self.change_space(own.filter(|_| !needs_conversion), Ptr::new(own, Type::B8, base).offset(offset))?;
        if is_in_tuple {
            *operand = value.plain().into();
        } else {
            (address.base, address.offset) = (Some(value.plain_name()), None);
        }
        Ok(())
    }
}

/// The empty modifier field for the state space of some addresses, if all are pointers with one, and those spaces.
fn open_field(mnemonic: &Mnemonic, instruction: &Instruction) -> Option<(usize, Vec<StateSpace>)> {
    // Without its space the instruction may have no form, so any form will do.
    let field_of = |index: usize| {
        let mut operands = mnemonic.info.forms.iter().flat_map(|form| form.operands);
        match operands.find(|info| usize::from(info.field) == index)?.space? {
            &Expr::Field(field) => Some(usize::from(field)).filter(|&field| mnemonic.modifiers.0[field] == 0),
            _ => None,
        }
    };
    let fields = instruction.operand_fields();
    let present = || fields.iter().enumerate().filter_map(|(index, operand)| Some((index, (*operand)?)));
    let field =
        present().find_map(|(index, operand)| pointer_space(operand).flatten().and_then(|_| field_of(index)))?;
    let addresses = present().filter(|&(index, _)| field_of(index) == Some(field));
    Some((field, addresses.map(|(_, operand)| pointer_space(operand).flatten()).collect::<Option<_>>()?))
}

/// The instruction with each state space that it can have in a field, and with `_` for each operand.
fn with_each_space(instruction: &Instruction, field: usize) -> Vec<(StateSpace, Instruction)> {
    let (mut mnemonic, presence) = (instruction.mnemonic(), instruction.presence());
    let with_space = |(&word, value)| {
        mnemonic.modifiers.0[field] = value;
        mnemonic.forms_with(presence).find(|form| form.quirk.is_none())?;
        Some((StateSpace::from_word(word)?, ptx_parser::assemble(&mnemonic, presence, [])))
    };
    instruction.opcode().info().fields[field].members().iter().zip(1..).filter_map(with_space).collect()
}
