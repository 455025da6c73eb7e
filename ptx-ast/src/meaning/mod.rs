//! What an instruction means, from the spec alone: its operands' roles and types, its memory accesses and its effects.
//!
//! [`Inspect`] answers for any statement or instruction, without a match on its opcode.
//!
//! ```
//! use ptx_ast::meaning::{Size, Space};
//! use ptx_ast::{Inspect, Role, Type};
//!
//! let load = ptx_parser::parse_instruction("ld.global.v2.f32 {a, b}, [p+8]")?;
//! let result = load.typed_operands()[0];
//! assert_eq!((result.role, result.ty, result.length), (Role::Out, Some(Type::F32), Some(2)));
//!
//! let access = load.accesses()[0];
//! assert_eq!((access.space, access.size, access.align), (Space::Global, Size::Bytes(8), Some(8)));
//! assert_eq!(access.address.to_string(), "[p+8]");
//! # Ok::<(), ptx_parser::ParseError>(())
//! ```
//!
//! Behind it, [`ResolvedMnemonic`] holds the spec's annotations as worked out for one set of modifiers. The checker and
//! the builder read that directly.

mod access;
mod operand;
mod resolved;
mod slot;
mod uses;

pub use access::{Access, Size};
pub use operand::TypedOperand;
pub use ptx_tables::{AccessKind, Space};
pub use resolved::{ResolvedForm, ResolvedMnemonic};
pub use slot::{Slot, Takes, TypeSet};
pub use uses::{NameUse, Through, for_each_use};

use crate::{Effects, Instruction, Name, Operand, Role, Statement, StatementKind};

/// What a statement or instruction does. A statement that is no instruction does nothing.
///
/// These methods see no declarations, so they give variables and labels along with registers. [`names`](crate::names)
/// tells them apart.
///
/// An instruction that the spec does not describe reads and may write every operand and the memory at every address,
/// and has [`Effects::UNKNOWN`].
pub trait Inspect {
    /// What it does besides writing its operands. Naming `%clock`, or another special register that changes, adds
    /// [`Effects::VOLATILE`].
    fn effects(&self) -> Effects;

    /// The operands with their roles. An address is read, whatever happens to the memory there.
    fn roles(&self) -> impl Iterator<Item = (Role, &Operand)>;

    /// The operands with their roles, for editing.
    fn roles_mut(&mut self) -> impl Iterator<Item = (Role, &mut Operand)>;

    /// The operands with their names, roles, types and lengths. Those of `d|p` or `[a, b]` are its parts.
    fn typed_operands(&self) -> Vec<TypedOperand<'_>>;

    /// Its accesses to memory, in the order of the operands.
    fn accesses(&self) -> Vec<Access<'_>>;

    /// The names that it reads, in order and with repeats: its guard, its sources and the bases of its addresses.
    fn reads(&self) -> Vec<&Name>;

    /// The names that it may write, in order.
    fn writes(&self) -> Vec<&Name>;
}

impl Inspect for Instruction {
    fn effects(&self) -> Effects {
        uses::in_instruction(self, &mut |_| {})
    }

    fn roles(&self) -> impl Iterator<Item = (Role, &Operand)> {
        let roles = self.resolved().roles.into_iter();
        roles.zip(self.operand_fields()).filter_map(|(role, operand)| Some((role, operand?)))
    }

    fn roles_mut(&mut self) -> impl Iterator<Item = (Role, &mut Operand)> {
        let roles = self.resolved().roles.into_iter();
        roles.zip(self.operand_fields_mut()).filter_map(|(role, operand)| Some((role, operand?)))
    }

    fn typed_operands(&self) -> Vec<TypedOperand<'_>> {
        operand::all_of(self)
    }

    fn accesses(&self) -> Vec<Access<'_>> {
        access::all_of(self)
    }

    fn reads(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        uses::in_instruction(self, &mut |it| names.extend(it.is_read().then_some(it.name)));
        names
    }

    fn writes(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        uses::in_instruction(self, &mut |it| names.extend(it.is_written().then_some(it.name)));
        names
    }
}

impl Inspect for Statement {
    fn effects(&self) -> Effects {
        for_each_use(self, &mut |_| {})
    }

    fn roles(&self) -> impl Iterator<Item = (Role, &Operand)> {
        let known = self.instruction().into_iter().flat_map(Inspect::roles);
        known.chain(unknown_operands(self).iter().map(|operand| (Role::InOut, operand)))
    }

    fn roles_mut(&mut self) -> impl Iterator<Item = (Role, &mut Operand)> {
        let (known, unknown) = match &mut self.kind {
            StatementKind::Instruction { instruction, .. } => (Some(instruction), &mut [][..]),
            StatementKind::UnknownInstruction(unknown) => (None, &mut unknown.operands[..]),
            _ => (None, &mut [][..]),
        };
        known.into_iter().flat_map(Inspect::roles_mut).chain(unknown.iter_mut().map(|operand| (Role::InOut, operand)))
    }

    fn typed_operands(&self) -> Vec<TypedOperand<'_>> {
        let unknown = || unknown_operands(self).iter().map(|operand| TypedOperand::unknown("", operand)).collect();
        self.instruction().map_or_else(unknown, Inspect::typed_operands)
    }

    fn accesses(&self) -> Vec<Access<'_>> {
        let unknown = || self.typed_operands().iter().filter_map(Access::assumed).collect();
        self.instruction().map_or_else(unknown, Inspect::accesses)
    }

    fn reads(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        for_each_use(self, &mut |it| names.extend(it.is_read().then_some(it.name)));
        names
    }

    fn writes(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        for_each_use(self, &mut |it| names.extend(it.is_written().then_some(it.name)));
        names
    }
}

fn unknown_operands(statement: &Statement) -> &[Operand] {
    if let StatementKind::UnknownInstruction(unknown) = &statement.kind { &unknown.operands } else { &[] }
}
