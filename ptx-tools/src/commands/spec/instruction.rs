//! Instructions and their forms. Quirks stay out.

use ptx::ast::tables::{
    AccessInfo, Amount, Computation, Convergence, FieldKind, FieldQuirk, Form, InstructionInfo, OperandInfo,
    QueueAction, QueueStep, Rule,
};
use ptx::ast::{ISA, Modifier, StateSpace};
use ptx::meaning::Space;
use serde_json::{Value, json};

use super::list;
use super::value::{Values, word, words};
use crate::naming::{flag_names, role_name, variant_name};

pub fn of(info: &'static InstructionInfo) -> Value {
    let modifier = |index: usize| {
        let (field, rows) = (&info.fields[index], info.proper_forms().flat_map(|form| form.rows));
        let mut held: Vec<_> = rows.flat_map(|row| info.choices[usize::from(row[index])]).copied().collect();
        held.sort_unstable();
        held.dedup();
        let values = list(held.into_iter().filter(|&value| value != 0), |value| word(field.word(value)));
        let group = if let FieldKind::Enum(group) = field.kind { Some(group.name) } else { None };
        json!({"name": field.name, "values": values, "required": field.required, "enum": group})
    };
    let mut instruction = json!({
        "name": info.name,
        "summary": info.summary,
        "modifiers": list(fields(info), modifier),
        "operands": list(info.operands, |field| json!({"name": field.name, "required": field.required})),
    });
    instruction["forms"] = list(info.proper_forms(), |it| form(info, it));
    instruction
}

/// The indices of the modifier fields that some form of the ISA has.
fn fields(info: &InstructionInfo) -> impl Iterator<Item = usize> {
    (0..info.fields.len()).filter(|&index| info.fields[index].quirk != Some(FieldQuirk::Extra))
}

fn form(info: &'static InstructionInfo, form: &'static Form) -> Value {
    let values = Values::of_form(info, form);
    let row = |row: &&[u8]| {
        let allowed = |index: usize| {
            let (field, choice) = (&info.fields[index], info.choices[usize::from(row[index])]);
            (field.name, list(choice, |&value| word(field.word(value))))
        };
        fields(info).map(allowed).collect()
    };
    let field = |it: &&OperandInfo| {
        let mut described = operand(values, it);
        described["field"] = info.operands[usize::from(it.field)].name.into();
        described
    };
    let rules = form.rules.iter().chain(form.overlooked_rules).filter_map(|it| rule(values, it));
    let listed = form.effects.iter().map(|rule| (rule.effects, rule.when));
    let effects = listed.chain(form.accesses.iter().map(|access| (access.kind.effects(), access.when)));
    let effects = effects.filter_map(|(effects, when)| Some((effects, values.possible(when)?)));
    let effects = effects.flat_map(|(effects, when)| {
        flag_names(effects.iter_names()).into_iter().map(move |name| json!({"name": name, "when": when}))
    });
    let meeting = |it: &Convergence| Some(json!({"when": values.possible(it.when)?, "mask_operand": it.mask}));
    let result = |it: &&Computation| {
        Some(json!({"when": values.possible(it.when)?, "operand": it.result, "formula": values.formula(it.formula)}))
    };
    json!({
        "syntax": form.syntax,
        "modifiers": list(form.rows, row),
        "operands": list(form.operands, field),
        "rules": Value::from_iter(rules),
        "gates": values.gates(form.gates),
        "effects": Value::from_iter(effects),
        "accesses": Value::from_iter(form.accesses.iter().filter_map(|it| access(values, form, it))),
        "queue": form.queue_step.map(queue_step),
        "convergence": Value::from_iter(form.convergence.iter().filter_map(meeting)),
        "results": Value::from_iter(form.computations.iter().filter_map(result)),
    })
}

fn operand(values: Values, info: &OperandInfo) -> Value {
    let real_type = info
        .real_type()
        .map(|ty| values.table(ty, &|mnemonic| ISA.type_info(mnemonic.eval_word(ty)).map(|ty| word(ty.real)).into()));
    let lengths = if info.lengths.is_empty() { json!([0]) } else { list(info.lengths, |it| values.number(it)) };
    json!({
        "name": info.name,
        "summary": info.summary,
        "shape": variant_name(info.shape),
        "parts": list(info.parts, |part| operand(values, part)),
        "group": info.group,
        "present": info.present.map(|when| values.condition(when)).or((info.group == 0).then_some(true.into())),
        "role": role_name(info.role),
        "accepts": flag_names(info.accepts.iter_names()),
        "type": real_type,
        "checked_type": info.ty.map(|ty| values.word(ty)),
        "lengths": lengths,
        "ranges": info.values,
        "space": info.space.map(|space| values.word(space)),
        "handles": words(info.handles),
        "selectors": info.selectors,
    })
}

/// Unless it always holds in this form.
fn rule(values: Values, rule: &Rule) -> Option<Value> {
    let holds = Some(values.condition(rule.holds)).filter(|holds| *holds != true)?;
    Some(json!({"holds": holds, "reason": rule.reason, "miscompiled": rule.guards_against_ptxas}))
}

fn access(values: Values, form: &Form, access: &AccessInfo) -> Option<Value> {
    let address = form.operands.iter().flat_map(|operand| operand.leaves()).find(|it| it.name == access.operand)?;
    let space = match (access.space, address.space) {
        (None, Some(space)) => values.table(space, &|mnemonic| {
            variant_name(StateSpace::from_word(mnemonic.eval_word(space)).map_or(Space::Generic, Space::from)).into()
        }),
        (space, _) => variant_name(space.unwrap_or(Space::Generic)).into(),
    };
    Some(json!({
        "when": values.possible(access.when)?,
        "operand": access.operand,
        "kind": variant_name(access.kind),
        "space": space,
        "bytes": if let Amount::Bytes(bytes) = access.size { Some(values.number(bytes)) } else { None },
        "bytes_operand": if let Amount::Operand(name) = access.size { Some(name) } else { None },
        "limit_operand": access.limit,
        "value_operand": access.value,
        "align": access.align.map(|align| values.number(align)),
        "ordering": access.ordering.map(|ordering| values.word(ordering)),
        "scope": access.scope.map(|scope| values.word(scope)),
        "asynchronous": access.asynchronous,
    }))
}

fn queue_step(QueueStep { queue, action }: QueueStep) -> Value {
    let (action, operands) = match action {
        QueueAction::Hold(names) => ("hold".into(), names.to_vec()),
        QueueAction::WaitLeaving(name) => ("wait_leaving".into(), vec![name]),
        plain => (variant_name(plain), Vec::new()),
    };
    json!({"name": queue, "action": action, "operands": operands})
}
