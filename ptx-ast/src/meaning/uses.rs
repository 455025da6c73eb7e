//! The names that an instruction reads and writes.

use super::unknown_operands;
use crate::{Effects, ISA, Instruction, Name, Operand, Role, Statement, StatementKind};

/// One name in an instruction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NameUse<'a> {
    /// The name.
    pub name: &'a Name,
    /// Whether it is read or written. The base of an address is read.
    pub role: Role,
    /// Where in the instruction it stands.
    pub through: Through,
    /// Whether a selector or an index follows it.
    pub is_selected: bool,
    /// Whether the instruction is asynchronous, and goes on using it until a wait.
    pub is_held: bool,
}

/// The part of an instruction through which it reads or writes something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Through {
    /// The guard.
    Guard,
    /// The operand in this field of the struct, such as `d` or `address`.
    Operand(&'static str),
    /// The operand at this position, from 0, of an instruction that the spec lacks.
    Position(usize),
    /// No operand, as with the carry flag.
    Implicit,
}

impl NameUse<'_> {
    /// Whether the instruction depends on its value.
    #[inline]
    pub fn is_read(&self) -> bool {
        self.role != Role::Out
    }

    /// Whether the instruction may change it.
    #[inline]
    pub fn is_written(&self) -> bool {
        self.role != Role::In
    }
}

/// Calls `visit` with each name in a statement's guard and operands, and gives its [effects](super::Inspect::effects).
#[inline]
pub fn for_each_use<'a>(statement: &'a Statement, visit: &mut impl FnMut(NameUse<'a>)) -> Effects {
    let whole = |name, role, through| NameUse { name, role, through, is_selected: false, is_held: false };
    if let Some(guard) = statement.guard() {
        visit(whole(&guard.predicate, Role::In, Through::Guard));
    }
    match &statement.kind {
        StatementKind::Instruction { instruction, .. } => in_instruction(instruction, visit),
        StatementKind::UnknownInstruction(_) => {
            for (position, operand) in unknown_operands(statement).iter().enumerate() {
                let through = Through::Position(position);
                in_operand(operand, Role::InOut, &mut |name, role, is_selected| {
                    visit(NameUse { is_selected, ..whole(name, role, through) })
                });
            }
            Effects::UNKNOWN
        }
        _ => Effects::empty(),
    }
}

#[inline]
pub(super) fn in_instruction<'a>(instruction: &'a Instruction, visit: &mut impl FnMut(NameUse<'a>)) -> Effects {
    let fields = instruction.operand_fields();
    let resolved = instruction.resolved_with(&fields);
    let mut effects = resolved.effects;
    for (index, (field, operand)) in resolved.mnemonic.info.operands.iter().zip(&fields).enumerate() {
        let mut found = |name, role, is_selected| {
            if is_changing_register(name) {
                effects |= Effects::VOLATILE;
            }
            visit(NameUse {
                name,
                role,
                through: Through::Operand(field.name),
                is_selected,
                is_held: resolved.held >> index & 1 != 0,
            });
        };
        match operand {
            Some(Operand::Name(name)) => found(name, resolved.roles[index], false),
            Some(operand) => in_operand(operand, resolved.roles[index], &mut found),
            None => {}
        }
    }
    effects
}

/// Calls `visit` with each name, its role, and whether it is selected.
fn in_operand<'a>(operand: &'a Operand, role: Role, visit: &mut impl FnMut(&'a Name, Role, bool)) {
    match operand {
        Operand::Name(name) => visit(name, role, false),
        Operand::Select(select) => visit(&select.name, role, true),
        Operand::Offset(sum) => visit(&sum.name, Role::In, false),
        Operand::Address(address) => address.base.iter().for_each(|base| visit(base, Role::In, false)),
        Operand::Element(element) => {
            visit(&element.array, role, true);
            element.index.base.iter().for_each(|index| visit(index, Role::In, false));
        }
        _ => {
            let role = if let Operand::Tuple(_) = operand { Role::In } else { role };
            operand.children().iter().for_each(|child| in_operand(child, role, visit));
        }
    }
}

/// Whether the name is that of a special register whose value can differ between two reads.
#[inline]
fn is_changing_register(name: &Name) -> bool {
    /// Which bytes follow the `%` of such a name, as two sets for the next two. That rules out most registers at once.
    const STARTS: [u128; 2] = {
        let (mut starts, mut index) = ([0; 2], 0);
        while index < ISA.specials.len() {
            match ISA.specials[index].name.as_bytes() {
                _ if !ISA.specials[index].volatile => {}
                [_, first, second, ..] => starts = [starts[0] | 1 << *first, starts[1] | 1 << *second],
                _ => starts = [u128::MAX; 2],
            }
            index += 1;
        }
        starts
    };
    let is_among = |set: u128, byte: u8| set >> (byte % 128) & 1 != 0;
    let is_ruled_out = matches!(*name.as_bytes(), [_, first, second, ..] if !is_among(STARTS[0], first) || !is_among(STARTS[1], second));
    !is_ruled_out && crate::names::special_register(name).is_some_and(|special| special.volatile)
}
