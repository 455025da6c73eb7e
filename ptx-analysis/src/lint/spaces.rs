//! Finds addresses that are used in the wrong state space, or converted wrongly.

use ptx_ast::meaning::{Access, Space};
use ptx_ast::tables::Operation;
use ptx_ast::{Diagnostic, Modifier, Operand, StateSpace, codes};

use super::code::{Code, Named};
use super::findings::Findings;
use super::plan::Term;
use super::value::{Address, Kind};
use super::values::Values;

/// Looks at an access whose address is known to point into some space.
pub(super) fn check_access(
    code: &Code<'_>,
    index: usize,
    access: &Access<'_>,
    address: Address,
    findings: &mut Findings,
) {
    let base = base_of(access.address);
    // A variable's own name suits a generic access, and `check` judges the others.
    let is_by_name = base.is_some_and(|name| matches!(code.named(index, name), Named::Variable(_)));
    let (opcode, space, given) = (code.opcode(index), address.space, describe(code, address));
    let (message, help) = match access.state_space().map(StateSpace::declared) {
        Some(_) if is_by_name => return,
        Some(wanted) if wanted != space => (
            format!("`{opcode}` accesses `{wanted}` memory with {}", given()),
            "name the space that the address is in".into(),
        ),
        Some(_) if !address.has_form(false) => {
            let help = format!("leave `{space}` out, or convert the address with `cvta.to{space}`");
            (format!("`{opcode}` accesses `{space}` memory with {}", given()), help)
        }
        Some(_) => return,
        None if !matches!(access.space, Space::Generic | Space::TensorMap) => return,
        None if access.space == Space::Generic && !can_access(code, index, space) => (
            format!("`{opcode}` cannot access `{space}` memory, but gets {}", given()),
            "keep the data in another space".into(),
        ),
        None if !is_by_name && !address.has_form(true) => {
            let help = format!("convert the address with `cvta{space}`, or add `{space}` to the instruction");
            (format!("`{opcode}` takes a generic address, but gets {}", given()), help)
        }
        None => return,
    };
    findings.add_once((codes::WRONG_SPACE, address.made_at as usize), || {
        let mut finding = Diagnostic::warning(codes::WRONG_SPACE, code.origin(index), message).with_help(help);
        finding.focus = base.map(ToString::to_string);
        with_source(finding, code, index, address)
    });
}

/// Reports a conversion whose result something uses. Compilers leave some in place that nothing does.
pub(super) fn report_conversion(values: &Values<'_>, index: usize, findings: &mut Findings) {
    let (code, plan) = (values.code, values.code.plan(index));
    let (Some(instruction), Some(space)) = (code.statement(index).instruction(), plan.space) else { return };
    let Some((_, Term::Apply { operation, arguments, .. })) = plan.results.first() else { return };
    let source = values.term(index, &arguments[0], plan, &instruction.operand_fields());
    let Some(Kind::Address(address)) = source.map(|source| source.kind) else { return };
    findings.add_once((codes::WRONG_CONVERSION, index), || {
        let (mnemonic, given) = (instruction.mnemonic(), describe(code, address)());
        let wanted =
            if *operation == Operation::ToGeneric { format!("a `{space}`") } else { format!("a generic `{space}`") };
        let help = match address.space {
            own if own == space => "the address already has the form that the conversion gives; use it as it is".into(),
            own => format!("the address is in `{own}` memory, so only a conversion for `{own}` fits it"),
        };
        let message = format!("`{mnemonic}` converts {wanted} address, but gets {given}");
        with_source(
            Diagnostic::warning(codes::WRONG_CONVERSION, code.origin(index), message).with_help(help),
            code,
            index,
            address,
        )
    });
}

/// The register or variable in an address.
pub(super) fn base_of(address: &Operand) -> Option<&ptx_ast::Name> {
    let mut first = None;
    address.for_each_name(&mut |name| _ = first.get_or_insert(name));
    first
}

/// A generic access reaches the spaces that some form of the instruction can name, or any if none names one.
fn can_access(code: &Code<'_>, index: usize, space: StateSpace) -> bool {
    let Some(instruction) = code.statement(index).instruction() else { return true };
    let info = instruction.opcode().info();
    let named = |(position, field): (usize, &'static ptx_ast::tables::Field)| {
        let rows = info.proper_forms().flat_map(|form| form.rows);
        rows.flat_map(move |row| info.choices[usize::from(row[position])]).map(|&value| field.word(value))
    };
    let has_spaces = |(_, field): &(usize, &ptx_ast::tables::Field)| StateSpace::from_word(field.word(1)).is_some();
    let mut spaces =
        info.fields.iter().enumerate().filter(has_spaces).flat_map(named).filter_map(StateSpace::from_word).peekable();
    spaces.peek().is_none() || spaces.any(|named| named.declared() == space)
}

fn describe(code: &Code<'_>, address: Address) -> impl Fn() -> String {
    move || {
        let (space, variable) = (address.space, address.variable.map(|it| code.variables[it as usize].name));
        match (address.is_generic, variable) {
            (true, Some(name)) => format!("the generic address of the `{space}` variable `{name}`"),
            (true, None) => format!("a generic address of `{space}` memory"),
            (false, Some(name)) => format!("the `{space}` address of `{name}`"),
            (false, None) => format!("a `{space}` address"),
        }
    }
}

fn with_source(finding: Diagnostic, code: &Code<'_>, index: usize, address: Address) -> Diagnostic {
    match address.variable.filter(|_| address.made_at as usize == index) {
        Some(variable) => {
            finding.with_related(code.variables[variable as usize].origin, "the variable is declared here")
        }
        None => finding.with_related(code.origin(address.made_at as usize), "the address comes from here"),
    }
}
