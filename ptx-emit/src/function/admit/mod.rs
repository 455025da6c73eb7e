//! The one way in for code of the user's, which gives it the protection of the typed operations.
//!
//! `emit`, `asm`, `push` and `ptx!` all end here. What an instruction takes comes from the spec; only the
//! rewriting of loads and stores knows opcodes.

mod constants;
mod pointers;
mod transfers;

use ptx_ast::meaning::{ResolvedMnemonic, Slot};
use ptx_ast::tables::Shape;
use ptx_ast::{Guard, Instruction, Name, Operand, Origin, SourcePosition, Spacing, Statement, StatementKind, VisitMut};

use super::Emitter;
use crate::error::{Fault, Result};
use crate::mark::{Claim, Found, Unmark, pointer_space};
use crate::template::Variable;
use constants::Author;
pub(crate) use constants::negative;
pub(super) use transfers::vector_of;

impl Emitter<'_> {
    /// Refuses the names of other functions and modules in what `visit` shows the claim.
    #[inline]
    pub fn claim(&mut self, visit: impl FnOnce(&mut Claim)) -> Result<Found> {
        let mut claim = Claim::new(self.module.id, Some((self.draft.id, &self.draft.head.kind.name)));
        visit(&mut claim);
        let Claim { found, rare, .. } = claim;
        let Some(rare) = rare else { return Ok(found) };
        rare.items.iter().for_each(|name| self.note_use(name));
        rare.fault.map_or(Ok(found), Err)
    }

    /// A name without its mark, unless that is of another function or module.
    pub fn own_name(&mut self, name: &Name) -> Result<Name> {
        let mut name = name.clone();
        self.claim(|claim| claim.visit_name_mut(&mut name)).map(|_| name)
    }

    /// Appends an instruction that was written in Rust.
    #[inline]
    pub fn admit(&mut self, guard: Option<Guard>, instruction: Instruction) -> Result<()> {
        self.admit_new(&mut self.placed(guard, instruction), Author::Rust)
    }

    /// Takes an instruction out of a template that has these variables, and appends it.
    #[inline]
    pub fn admit_from(&mut self, statement: &mut Statement, variables: &[&dyn Variable]) -> Result<()> {
        no_dropped_modifier(statement)?;
        statement.set_origin(Origin::Rust(self.caller));
        self.admit_new(statement, Author::Text(variables))
    }

    /// A statement is large, so it stays where it is until it moves to the body.
    fn admit_new(&mut self, statement: &mut Statement, author: Author) -> Result<()> {
        let found = self.claim(|claim| claim.visit_statement_mut(statement))?;
        self.lower(statement, found, author)
    }

    /// Appends any statement of the user's, and reports its faults. `template` has the variables of a template.
    pub fn adopt(&mut self, mut statement: Statement, template: Option<&[&dyn Variable]>) {
        let origin = statement.origin();
        let is_old = template.is_none() && self.module.inherited.has(&statement);
        if template.is_some() || origin == Origin::Unknown && !is_old {
            self.report(no_dropped_modifier(&statement));
            statement.set_origin(Origin::Rust(self.caller));
        }
        if let (StatementKind::Label(name), Some(_)) = (&statement.kind, template)
            && let Some(label) = self.label_named(name)
        {
            let placed = self.place(label);
            return self.report(placed).unwrap_or_default();
        }
        if let StatementKind::Block(inner) = &mut statement.kind {
            let start = self.draft.position();
            self.draft.symbols.enter_block([]);
            std::mem::take(inner).into_iter().for_each(|inner| self.adopt(inner, template));
            self.draft.symbols.leave_block();
            *inner = self.draft.take_from(start);
            return self.draft.push(statement);
        }

        let found = self.claim(|claim| claim.visit_statement_mut(&mut statement));
        let found = self.report(found);
        // What was there before is not judged again, unless the user has put a handle in it.
        if statement.instruction().is_some() && (!is_old || found.is_none_or(|found| found.handles)) {
            let is_text = template.is_some() || origin.span().is_some();
            let author = if is_text { Author::Text(template.unwrap_or_default()) } else { Author::Rust };
            let lowered = found.map(|found| self.lower(&mut statement, found, author)).transpose();
            self.report(lowered);
            return;
        }
        if !is_old {
            self.report(self.module.files.expect_own(self.draft.body.last(), &statement));
        }
        let declared = self.draft.declare(&statement);
        // What the builder made, and `take_statements` gave out, has the builder's own names.
        if !matches!(origin, Origin::Rust(_)) {
            self.report(declared);
        }
        self.draft.push(statement);
    }

    /// Appends a load or store of the builder's own, in a shape that ptxas compiles rightly.
    pub fn transfer(&mut self, instruction: impl Into<Instruction>) -> Result<()> {
        self.lower(&mut self.placed(None, instruction.into()), Found::default(), Author::Rust)
    }

    #[inline]
    fn placed(&self, guard: Option<Guard>, instruction: Instruction) -> Statement {
        let kind = StatementKind::Instruction { guard: guard.map(Box::new), instruction };
        Statement::placed(kind, Origin::Rust(self.caller), Spacing::NewLine)
    }

    /// Takes an instruction whose names have been claimed, and appends it after what prepares its operands.
    #[inline]
    fn lower(&mut self, statement: &mut Statement, found: Found, author: Author) -> Result<()> {
        if found.stand_ins {
            self.replace_stand_ins(statement)?;
        }
        if let StatementKind::Instruction { guard, instruction } = &mut statement.kind {
            if let Some(pieces) = self.reshape_transfer(instruction)? {
                return self.lower_pieces(guard.as_deref(), pieces, found, author);
            }
            if found.pointers || found.constants {
                self.fit(instruction, found, author)?;
            }
        }
        self.draft.push(take(statement));
        Ok(())
    }

    #[inline(never)]
    fn lower_pieces(
        &mut self,
        guard: Option<&Guard>,
        pieces: Vec<Instruction>,
        found: Found,
        author: Author,
    ) -> Result<()> {
        pieces.into_iter().try_for_each(|piece| self.lower(&mut self.placed(guard.cloned(), piece), found, author))
    }

    #[inline(never)]
    fn fit(&mut self, instruction: &mut Instruction, found: Found, author: Author) -> Result<()> {
        let mut resolved = instruction.resolved();
        let is_generic = |slot: &Slot| slot.info.space.is_some() && slot.space.is_none();
        let has_spaces = || resolved.forms.first().is_some_and(|form| !form.slots.iter().any(is_generic));
        if found.pointers && !has_spaces() {
            self.name_spaces(instruction)?;
            resolved = instruction.resolved();
        }
        if found.offsets {
            self.check_alignment(instruction);
        }
        self.fit_operands(instruction, &resolved, author)
    }

    /// An instruction that has no form is left to the checker, which says why.
    fn fit_operands(
        &mut self,
        instruction: &mut Instruction,
        resolved: &ResolvedMnemonic,
        author: Author,
    ) -> Result<()> {
        let only = if let [only] = &resolved.forms[..] { Some(&**only) } else { None };
        let Some(form) = only.or_else(|| resolved.form_for(&instruction.operand_fields())) else {
            Unmark.visit_instruction_mut(instruction);
            return Ok(());
        };
        let parameters = self.parameter_types(form, instruction);
        let mut fields = instruction.operand_fields_mut();
        for slot in &form.slots {
            match fields[usize::from(slot.info.field)].as_deref_mut() {
                None | Some(Operand::Name(_)) => {}
                Some(Operand::List(values)) if slot.is_source() => {
                    self.fit_arguments(parameters.as_deref(), values, author)?;
                }
                Some(operand) => for_each_part(slot, operand, false, &mut |slot, part, is_in_tuple| {
                    let Some(space) = pointer_space(part) else { return self.fit_constants(slot, part, author) };
                    let place = pointers::Place { mnemonic: &resolved.mnemonic, form, slot, is_in_tuple };
                    self.fit_pointer(place, space, part)
                })?,
            }
        }
        Ok(())
    }
}

/// Moves a statement out, and leaves one that is quick to drop.
#[inline(always)]
pub(super) fn take(statement: &mut Statement) -> Statement {
    std::mem::replace(
        statement,
        Statement::new(StatementKind::LocIntermediate(SourcePosition { file: 0, line: 0, column: 0 })),
    )
}

/// Calls `visit` with an operand or with each of its named parts, and says whether that stands inside `[a, b]`.
fn for_each_part(
    slot: &Slot,
    operand: &mut Operand,
    is_in_tuple: bool,
    visit: &mut impl FnMut(&Slot, &mut Operand, bool) -> Result<()>,
) -> Result<()> {
    match slot.parts(operand) {
        None => visit(slot, operand, is_in_tuple),
        Some(([only], _)) if operand.children().is_empty() => for_each_part(only, operand, is_in_tuple, visit),
        Some((slots, _)) => {
            let mut parts = slots.iter().zip(operand.children_mut());
            parts.try_for_each(|(inner, part)| for_each_part(inner, part, slot.info.shape == Shape::Tuple, visit))
        }
    }
}

/// The parser's note of a modifier that ptxas skips is part of the origin, so the checker would never see it.
#[inline]
fn no_dropped_modifier(statement: &Statement) -> Result<()> {
    let Some(word) = statement.dropped_modifier() else { return Ok(()) };
    statement.instruction().map_or(Ok(()), |instruction| Err(Fault::dropped(word, &instruction.mnemonic())))
}
