//! Finds registers that nothing writes, where they matter.

use ptx_ast::meaning::{Access, AccessKind, Space};
use ptx_ast::tables::Accepts;
use ptx_ast::{Diagnostic, Effects, Inspect, Name, Operand, StateSpace, codes};

use super::code::Named;
use super::findings::Findings;
use super::value::Kind;
use super::values::Values;
use crate::Register;

/// Looks at an instruction that reads such a register.
pub(super) fn check(values: &Values<'_>, index: usize, findings: &mut Findings) {
    let (code, statement) = (values.code, values.code.statement(index));
    let effects = code.flow.step(index).effects;
    let mut report = |register: Register, name: &Name, what: &str| {
        findings.add_once((codes::NEVER_WRITTEN, register.index()), || describe(values, index, register, name, what));
    };
    let unwritten = |name: &Name| match code.named(index, name) {
        Named::Register(version) => match values.of(version).kind {
            Kind::Unwritten { register, is_copy } => Some((register, is_copy)),
            _ => None,
        },
        _ => None,
    };
    let mut check_names = |operand: &Operand, what: &str| {
        operand.for_each_name(&mut |name| unwritten(name).into_iter().for_each(|it| report(it.0, name, what)));
    };

    let accesses = if effects.contains(Effects::UNKNOWN) { Vec::new() } else { statement.accesses() };
    // With a limit of 0 bytes, the address plays no part.
    for access in accesses.iter().filter(|it| it.kind != AccessKind::Hint && it.limit.is_none()) {
        check_names(access.address, "decides an address");
    }
    if effects.contains(Effects::BRANCH) {
        statement.roles().for_each(|(_, operand)| check_names(operand, "decides a branch"));
    }
    if let Some(call) = statement.instruction().filter(|_| effects.contains(Effects::CALL)) {
        let (resolved, fields) = (call.resolved(), call.operand_fields());
        let callee = resolved.form_for(&fields).and_then(|form| form.operand_taking(&fields, Accepts::CALLEE));
        callee.into_iter().for_each(|callee| check_names(callee, "decides what is called"));
    }
    if let Some(guard) = code.guard(index)
        && let Some((register, _)) = unwritten(guard.name)
    {
        let is_branch = effects.contains(Effects::BRANCH);
        report(register, guard.name, if is_branch { "decides a branch" } else { "decides whether this runs" });
    }
    for stored in accesses.iter().filter_map(|access| stored_value(values, index, access)) {
        let elements = if stored.children().is_empty() { std::slice::from_ref(stored) } else { stored.children() };
        let copy =
            |element| Operand::as_name(element).and_then(|name| Some((unwritten(name).filter(|it| it.1)?.0, name)));
        if let Some((register, name)) =
            elements.first().and_then(copy).filter(|_| elements.iter().all(|it| copy(it).is_some()))
        {
            report(register, name, "is stored");
        }
    }
}

/// Compilers pass undefined values for the arguments that a callee ignores, and keep empty structures on the stack.
fn stored_value<'a>(values: &Values<'_>, index: usize, access: &Access<'a>) -> Option<&'a Operand> {
    let stored = access.value.filter(|_| access.space != Space::Param)?;
    let is_local =
        matches!(values.operand(index, access.address).kind, Kind::Address(it) if it.space == StateSpace::Local);
    (!is_local && access.space != Space::Local).then_some(stored)
}

fn describe(values: &Values<'_>, index: usize, register: Register, name: &Name, what: &str) -> Diagnostic {
    let code = values.code;
    let source = code.flow.name(register).unwrap_or(name);
    let message = if source == name {
        format!("`{name}` {what}, but nothing has written it")
    } else {
        format!("`{name}` {what}, but it comes from `{source}`, which nothing has written")
    };
    let finding = Diagnostic::warning(codes::NEVER_WRITTEN, code.origin(index), message).with_focus(name.as_str());
    finding.with_related(code.flow.declaration(register), format!("`{source}` is declared here, without a value"))
}
