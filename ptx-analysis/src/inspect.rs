//! The roles of an instruction's operands and its effects, from the tables.

use std::cell::RefCell;

use ptx_ast::tables::{Accepts, MAX_OPERANDS, Modifiers, OperandInfo, Presence, Shape};
use ptx_ast::{Effects, Instruction, Name, Opcode, Operand, OperandFields, Role, Statement, StatementKind};
use rustc_hash::FxHashMap;

/// What a statement does, without a match on its opcode. A statement that is no instruction does nothing.
///
/// These methods see one statement and no declarations, so they give variables and labels along with registers.
/// [`DataFlow`](crate::DataFlow) resolves the names.
///
/// An instruction that the spec does not describe reads and may write every operand, and has [`Effects::UNKNOWN`].
pub trait Inspect {
    /// What it does besides writing its operands.
    fn effects(&self) -> Effects;

    /// The operands with their roles. An address is read, whatever happens to the memory there.
    fn roles(&self) -> impl Iterator<Item = (Role, &Operand)>;

    /// The operands with their roles, for editing.
    fn roles_mut(&mut self) -> impl Iterator<Item = (Role, &mut Operand)>;

    /// The names that it reads, in order and with repeats: its guard, its sources and the bases of its addresses.
    fn reads(&self) -> Vec<&Name>;

    /// The names that it may write, in order.
    fn writes(&self) -> Vec<&Name>;
}

impl Inspect for Statement {
    fn effects(&self) -> Effects {
        match &self.kind {
            StatementKind::Instruction { instruction, .. } => {
                summary(instruction, &instruction.operand_fields()).effects
            }
            StatementKind::UnknownInstruction(_) => Effects::UNKNOWN,
            _ => Effects::empty(),
        }
    }

    fn roles(&self) -> impl Iterator<Item = (Role, &Operand)> {
        let known = self.instruction().map(|instruction| {
            let fields = instruction.operand_fields();
            with_roles(summary(instruction, &fields), fields)
        });
        let unknown = if let StatementKind::UnknownInstruction(it) = &self.kind { &it.operands[..] } else { &[] };
        known.into_iter().flatten().chain(unknown.iter().map(|operand| (Role::InOut, operand)))
    }

    fn roles_mut(&mut self) -> impl Iterator<Item = (Role, &mut Operand)> {
        let (known, unknown) = match &mut self.kind {
            StatementKind::Instruction { instruction, .. } => {
                let summary = summary(instruction, &instruction.operand_fields());
                (Some(with_roles(summary, instruction.operand_fields_mut())), &mut [][..])
            }
            StatementKind::UnknownInstruction(unknown) => (None, &mut unknown.operands[..]),
            _ => (None, &mut [][..]),
        };
        known.into_iter().flatten().chain(unknown.iter_mut().map(|operand| (Role::InOut, operand)))
    }

    fn reads(&self) -> Vec<&Name> {
        names_except(self, Role::Out)
    }

    fn writes(&self) -> Vec<&Name> {
        names_except(self, Role::In)
    }
}

fn with_roles<T>(summary: Summary, fields: [Option<T>; MAX_OPERANDS]) -> impl Iterator<Item = (Role, T)> {
    summary.roles.into_iter().zip(fields).filter_map(|(role, operand)| Some((role, operand?)))
}

fn names_except(statement: &Statement, excluded: Role) -> Vec<&Name> {
    let mut names = Vec::new();
    for_each_access(statement, &mut |access| names.extend((access.role != excluded).then_some(access.name)));
    names
}

/// One name in an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub name: &'a Name,
    pub role: Role,
    /// Whether a selector or an index follows it.
    pub selected: bool,
}

/// Calls `visit` with each name in an instruction and its guard, and gives the effects.
#[inline]
pub(crate) fn for_each_access<'a>(statement: &'a Statement, visit: &mut impl FnMut(Access<'a>)) -> Effects {
    if let Some(guard) = statement.guard() {
        visit(Access { name: &guard.predicate, role: Role::In, selected: false });
    }
    let Some(instruction) = statement.instruction() else {
        statement.roles().for_each(|(role, operand)| operand_accesses(operand, role, visit));
        return statement.effects();
    };
    let fields = instruction.operand_fields();
    let summary = summary(instruction, &fields);
    for (&role, operand) in summary.roles.iter().zip(&fields).take(summary.field_count.into()) {
        match operand {
            Some(Operand::Name(name)) => visit(Access { name, role, selected: false }),
            Some(operand) => operand_accesses(operand, role, visit),
            None => {}
        }
    }
    summary.effects
}

fn operand_accesses<'a>(operand: &'a Operand, role: Role, visit: &mut impl FnMut(Access<'a>)) {
    let read = |name| Access { name, role: Role::In, selected: false };
    match operand {
        Operand::Name(name) => visit(Access { name, role, selected: false }),
        Operand::Select(select) => visit(Access { name: &select.name, role, selected: true }),
        Operand::Offset(sum) => visit(read(&sum.name)),
        Operand::Address(address) => address.base.iter().map(read).for_each(visit),
        Operand::Element(element) => {
            visit(Access { name: &element.array, role, selected: true });
            element.index.base.iter().map(read).for_each(visit);
        }
        _ => {
            let role = if let Operand::Tuple(_) = operand { Role::In } else { role };
            operand.children().iter().for_each(|child| operand_accesses(child, role, visit));
        }
    }
}

/// The operands of a call that say whom it calls: the function or pointer, and the description of an indirect call.
pub(crate) fn callee(instruction: &Instruction) -> Option<(&Operand, Option<&Operand>)> {
    let fields = instruction.operand_fields();
    let Summary { callee, prototype, .. } = summary(instruction, &fields);
    let operand = |field: Option<u8>| fields[usize::from(field?)];
    Some((operand(callee)?, operand(prototype)))
}

/// What all forms with one mnemonic and one set of operand fields say together.
#[derive(Clone, Copy)]
struct Summary {
    roles: [Role; MAX_OPERANDS],
    effects: Effects,
    field_count: u8,
    callee: Option<u8>,
    prototype: Option<u8>,
}

thread_local! {
    /// Finding a form searches the spec, and a module has few distinct mnemonics.
    static SUMMARIES: RefCell<FxHashMap<(Opcode, Modifiers, Presence), Summary>> = RefCell::default();
}

#[inline]
fn summary(instruction: &Instruction, fields: &OperandFields<'_>) -> Summary {
    let presence = fields.iter().rev().fold(0, |presence, field| presence << 1 | Presence::from(field.is_some()));
    let key = (instruction.opcode(), instruction.modifiers(), presence);
    SUMMARIES.with_borrow_mut(|summaries| *summaries.entry(key).or_insert_with(|| summarize(instruction)))
}

#[cold]
fn summarize(instruction: &Instruction) -> Summary {
    let (mnemonic, forms) = (instruction.mnemonic(), instruction.forms());
    let operands = || forms.iter().flat_map(|form| form.operands);
    let field_that = |accepts| operands().find(|info| info.accepts.contains(accepts)).map(|info| info.field);
    let role = |field| joined(operands().filter(|info| usize::from(info.field) == field).map(|info| role_of(info)));
    let effects = forms.iter().map(|form| mnemonic.effects(form)).reduce(Effects::union);
    // With no form, a faulty branch is still a branch.
    let any_form = || mnemonic.info.forms.iter().flat_map(|form| form.effects).map(|rule| rule.effects).collect();
    Summary {
        roles: std::array::from_fn(role),
        effects: effects.unwrap_or_else(|| Effects::UNKNOWN.union(any_form())),
        field_count: mnemonic.info.operands.len() as u8,
        callee: field_that(Accepts::CALLEE),
        prototype: field_that(Accepts::PROTOTYPE),
    }
}

fn role_of(info: &OperandInfo) -> Role {
    match info.shape {
        Shape::Address | Shape::Tuple => Role::In,
        _ if info.parts.is_empty() => info.role,
        _ => joined(info.parts.iter().map(|part| role_of(part))),
    }
}

/// The role that is safe to assume of an operand that has one of these.
fn joined(roles: impl Iterator<Item = Role>) -> Role {
    roles.reduce(|a, b| if a == b { a } else { Role::InOut }).unwrap_or(Role::InOut)
}
