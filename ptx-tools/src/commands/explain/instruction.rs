//! What the spec says about the forms of one instruction. Quirks stay out of it.

use ptx::ast::tables::{Describer, EffectRule, Expr, FieldKind, Form, InstructionInfo, Notation, QueueAction, Stage};
use ptx::ast::{Effects, ISA, Mnemonic};

use super::{gate, section, title};
use crate::naming::flag_names;

/// All forms, or only those of one mnemonic. What they have in common is said once.
pub fn explain(info: &'static InstructionInfo, mnemonic: Option<Mnemonic>) -> Vec<String> {
    let mut forms: Vec<&Form> =
        mnemonic.as_ref().map_or_else(|| info.forms.iter().collect(), |it| it.forms().collect());
    if let (Some(mnemonic), Some(reason)) = (mnemonic, forms.iter().map(|form| form.quirk).min().flatten()) {
        return [
            vec![format!("ptxas takes `{mnemonic}` only by accident: {reason}."), String::new()],
            explain(info, None),
        ]
        .concat();
    }
    forms.retain(|form| form.quirk.is_none());
    let facts: Vec<_> = forms.iter().map(|form| facts(info, form, mnemonic.as_ref())).collect();
    let is_common = |fact: &&String| facts.len() > 1 && facts.iter().all(|others| others.contains(fact));

    let mut parts = vec![vec![title(info)]];
    for (form, own) in forms.iter().zip(&facts) {
        let sets = form.sets.iter().map(|&set| set.to_owned());
        parts.push(section(form.syntax, sets.chain(own.iter().filter(|fact| !is_common(fact)).cloned())));
    }
    let common: Vec<_> = facts.iter().take(1).flatten().filter(is_common).cloned().collect();
    parts.extend((!common.is_empty()).then(|| section("All these forms", common)));
    parts.push(section(&format!("Rust: ptx::instructions::{}", info.type_name), rust_fields(info)));
    if let Some(example) = mnemonic.or_else(|| simplest_mnemonic(info)) {
        parts.push(section(
            &format!("To make `{example}`, with `use ptx::{{instructions::*, modifiers::*}};`"),
            construction(&example),
        ));
    }
    parts.join(&String::new())
}

/// A form's operands, rules, requirements and effects. With a mnemonic, those that cannot apply to it are left out.
fn facts(info: &'static InstructionInfo, form: &Form, mnemonic: Option<&Mnemonic>) -> Vec<String> {
    let notation = Notation { isa: &ISA, info };
    let is_decided = |when: &Expr| mnemonic.is_some() && when.stage() == Stage::Modifiers;
    let describer = Describer { isa: &ISA, info, forms: &[form], mnemonic };
    let may_hold = |when: Option<&Expr>| describer.may_hold(when);
    let suffix =
        |when: Option<&Expr>| when.filter(|it| !is_decided(it)).map(|it| format!(" if {}", notation.number(it)));

    let operands = form.operands.iter().filter(|it| may_hold(it.present)).flat_map(|operand| {
        let name = info.operands[usize::from(operand.field)].name;
        let lines = describer.field(operand.field.into()).into_iter().enumerate();
        lines.map(
            move |(index, line)| if index == 0 { format!("{name}: {line}") } else { format!("{name}, part {line}") },
        )
    });
    let rules = form.rules.iter().filter(|rule| !is_decided(rule.holds)).map(|rule| match (rule.reason, rule.holds) {
        ("", Expr::Not(forbidden)) => format!("rule: never {}", notation.number(forbidden)),
        ("", required) => format!("rule: always {}", notation.number(required)),
        (reason, _) => format!("rule: {reason}"),
    });
    let gates = form.gates.iter().filter(|it| may_hold(it.when)).map(|it| gate(it, suffix(it.when)));

    let (sometimes, always): (Vec<_>, Vec<_>) =
        form.effects.iter().filter(|it| may_hold(it.when)).partition(|it| suffix(it.when).is_some());
    let of_accesses = form.accesses.iter().filter(|it| may_hold(it.when)).map(|it| it.kind.effects());
    let always = format!("effects: {}", effect_names(always.iter().map(|it| it.effects).chain(of_accesses).collect()));
    let sometimes = sometimes.into_iter().map(|EffectRule { effects, when, .. }| {
        format!("effects: {}{}", effect_names(*effects), suffix(*when).unwrap_or_default())
    });
    let held = form.queue_step.and_then(|step| match step.action {
        QueueAction::Hold(names) => Some(format!("asynchronous: it goes on using {} until a wait", names.join(", "))),
        _ => None,
    });
    operands.chain(rules).chain(gates).chain([always]).chain(sometimes).chain(held).collect()
}

fn effect_names(effects: Effects) -> String {
    let names = flag_names(effects.iter_names());
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn rust_fields(info: &InstructionInfo) -> impl Iterator<Item = String> {
    let modifiers = info.public_fields().map(|(_, field)| match field.kind {
        FieldKind::Flag(_) => (field.name, "bool", true),
        FieldKind::Enum(choice) => (field.name, choice.name, field.required),
    });
    let operands =
        info.operands.iter().map(|it| (it.name, if it.boxed { "Box<Operand>" } else { "Operand" }, it.required));
    modifiers
        .chain(operands)
        .map(|(name, ty, plain)| if plain { format!("{name}: {ty}") } else { format!("{name}: Option<{ty}>") })
}

/// The first spelling of the first form that its rules allow, with as few modifiers as it can have.
fn simplest_mnemonic(info: &'static InstructionInfo) -> Option<Mnemonic> {
    /// Rules rarely refuse more than a few spellings in a row.
    const TRIES: usize = 4096;
    let rows = |is_bare| info.proper_forms().flat_map(|form| form.rows).map(move |row| (row, is_bare));
    let mut spellings = rows(true).chain(rows(false)).flat_map(|(row, is_bare)| {
        let choices = row.iter().map(|&choice| info.choices[usize::from(choice)]);
        let choices: Vec<_> =
            choices.map(|values| if is_bare && values[0] == 0 { &values[..1] } else { values }).collect();
        (0..choices.iter().map(|values| values.len()).product::<usize>().min(TRIES)).map(move |mut number| {
            let mut mnemonic = Mnemonic { isa: &ISA, info, modifiers: Default::default() };
            for (field, values) in mnemonic.modifiers.0.iter_mut().zip(&choices).rev() {
                (*field, number) = (values[number % values.len()], number / values.len());
            }
            mnemonic
        })
    });
    spellings.find(|mnemonic| mnemonic.forms().any(|form| form.quirk.is_none()))
}

/// The Rust expression for a mnemonic with its fewest operands, and the setters for the others.
fn construction(mnemonic: &Mnemonic) -> Vec<String> {
    let info = mnemonic.info;
    let (mut arguments, mut setters) = (Vec::new(), String::new());
    for (index, field) in info.public_fields() {
        let Some(position) = mnemonic.modifiers.0[index].checked_sub(1) else { continue };
        let value = match field.kind {
            FieldKind::Flag(_) => String::new(),
            FieldKind::Enum(choice) => format!("{}::{}", choice.name, choice.variants[usize::from(position)]),
        };
        if field.required { arguments.push(value) } else { setters += &format!(".{}({value})", field.name) }
    }

    let forms = mnemonic.forms().filter(|form| form.quirk.is_none());
    let layouts: Vec<_> = forms.flat_map(|form| mnemonic.layouts(form.operands)).collect();
    let fewest = layouts.iter().copied().min_by_key(|layout| layout.count_ones()).unwrap_or_default();
    let mut others = Vec::new();
    for (index, field) in info.operands.iter().enumerate() {
        let (is_in, setter) = (|layout: &u16| layout >> index & 1 != 0, format!(".{0}({0})", field.name));
        match (field.required, is_in(&fewest)) {
            (true, _) => arguments.push(field.name.into()),
            (false, true) => setters += &setter,
            (false, false) => others.extend(layouts.iter().any(is_in).then_some(setter)),
        }
    }
    let call = format!("{}::new({}){setters}", info.type_name, arguments.join(", "));
    [call].into_iter().chain((!others.is_empty()).then(|| format!("// Other operands: {}", others.join(" ")))).collect()
}
