//! `ptx-tools explain`: what the spec says about an instruction or special register, or what a diagnostic means.

mod expression;

use ptx::ast::tables::{
    Accepts, EffectRule, FieldKind, Form, Gate, GateKind, InstructionInfo, OperandInfo, Role, Shape, SpecialRegister,
    TargetSet, nearest,
};
use ptx::ast::{ISA, Mnemonic};
use ptx::codes;

use self::expression::{number, word};
use crate::output::{Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    /// An instruction (`ld`), a spelling of one (`ld.global.u32`), a special register (`%tid`) or a diagnostic code.
    /// Without one, all are listed.
    name: Option<String>,
}

pub fn run(args: &Args) -> Status {
    let lines = args.name.as_deref().map_or_else(|| Ok(index()), explain);
    lines
        .map_or_else(|message| Outcome::error(Status::Failed, message), |lines| Outcome::text(lines.join("\n") + "\n"))
        .emit()
}

fn explain(name: &str) -> Result<Vec<String>, String> {
    let family = format!("{name}.");
    let related: Vec<_> = ISA.instructions.iter().filter(|info| info.name.starts_with(&family)).collect();
    let register = name.split('.').next().unwrap_or(name);
    let is_named = |special: &&SpecialRegister| match (register.strip_prefix(special.name), special.count) {
        (Some(number), Some(count)) => number.is_empty() || number.parse().is_ok_and(|number: u32| number < count),
        (rest, _) => rest == Some(""),
    };

    let mut parts = Vec::new();
    if let Some(info) = ISA.instruction(name) {
        parts.push(instruction(info, None));
    } else if let Ok(mnemonic) = ISA.mnemonic(name, &[]) {
        parts.push(instruction(mnemonic.info, Some(mnemonic)));
    }
    if !related.is_empty() {
        parts.push(section(&format!("Instructions that start with `{name}`"), related.iter().map(|info| title(info))));
    }
    parts.extend(ISA.specials.iter().filter(is_named).map(special));
    parts.extend(codes::find(name).map(|code| vec![format!("{}: {}", code.name, code.explanation)]));
    if !parts.is_empty() {
        return Ok(parts.join(&String::new()));
    }

    let specials = ISA.specials.iter().map(|special| special.name);
    let names = ISA.names.iter().map(|entry| entry.0).chain(codes::ALL.iter().map(|code| code.name)).chain(specials);
    Err(match (ISA.mnemonic(name, &[]), nearest(name, names)) {
        (Err(mismatch), _) if ISA.longest_name(name).is_some() => {
            [Some(mismatch.message), mismatch.help].into_iter().flatten().collect::<Vec<_>>().join("; ")
        }
        (_, Some(other)) => format!("nothing is called `{name}`; did you mean `{other}`?"),
        _ => format!("nothing is called `{name}`; `ptx-tools explain` lists the instructions, registers and codes"),
    })
}

fn index() -> Vec<String> {
    let parts = [
        section("Instructions", ISA.instructions.iter().map(|info| title(info))),
        section("Special registers", ISA.specials.iter().map(|it| special(it).swap_remove(0))),
        section("Diagnostic codes", codes::ALL.iter().map(|code| code.name.into())),
    ];
    parts.join(&String::new())
}

fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(heading.to_owned()).chain(lines.into_iter().map(|line| format!("  {line}"))).collect()
}

fn title(info: &InstructionInfo) -> String {
    if info.summary.is_empty() { info.name.into() } else { format!("{}: {}", info.name, info.summary) }
}

fn special(special: &SpecialRegister) -> Vec<String> {
    let range = special.count.map(|count| format!("<{count}>")).unwrap_or_default();
    let lanes = if special.lanes == 0 { String::new() } else { format!(".v{} ", special.lanes) };
    let ty = format!("type: {lanes}{}", ISA.text(special.ty));
    let gates = special.gates.iter().map(|it| gate(it, None));
    section(&format!("{}{range}: {}", special.name, special.summary), [ty].into_iter().chain(gates))
}

/// All forms, or only those of one mnemonic. What they have in common is said once.
fn instruction(info: &'static InstructionInfo, mnemonic: Option<Mnemonic>) -> Vec<String> {
    let forms: Vec<&Form> = mnemonic.as_ref().map_or_else(|| info.forms.iter().collect(), |it| it.forms().collect());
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
    parts.join(&String::new())
}

/// A form's operands, rules, requirements and effects. With a mnemonic, those that cannot apply to it are left out.
fn facts(info: &InstructionInfo, form: &Form, mnemonic: Option<&Mnemonic>) -> Vec<String> {
    use ptx::ast::tables::{Expr, Stage};
    let is_decided = |when: &Expr| mnemonic.is_some() && when.stage() == Stage::Modifiers;
    let may_hold =
        |when: Option<&Expr>| !when.is_some_and(is_decided) || mnemonic.is_some_and(|it| it.holds(when, &()));
    let suffix = |when: Option<&Expr>| when.filter(|it| !is_decided(it)).map(|it| format!(" if {}", number(info, it)));

    let leaves =
        form.operands.iter().flat_map(|it| if it.parts.is_empty() { std::slice::from_ref(it) } else { it.parts });
    let operands = leaves.filter(|it| may_hold(it.present)).map(|it| operand(info, it));
    let rules = form.rules.iter().filter(|rule| !is_decided(rule.holds)).map(|rule| match (rule.reason, rule.holds) {
        ("", Expr::Not(forbidden)) => format!("rule: never {}", number(info, forbidden)),
        ("", required) => format!("rule: always {}", number(info, required)),
        (reason, _) => format!("rule: {reason}"),
    });
    let gates = form.gates.iter().filter(|it| may_hold(it.when)).map(|it| gate(it, suffix(it.when)));
    let effects = form.effects.iter().filter(|it| may_hold(it.when)).map(|EffectRule { effects, when }| {
        let names: Vec<_> = effects.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("effects: {names}{}", suffix(*when).unwrap_or_default())
    });
    operands.chain(rules).chain(gates).chain(effects).collect()
}

fn gate(gate: &Gate, condition: Option<String>) -> String {
    let version = (gate.version != Default::default()).then(|| format!(".version {}", gate.version));
    let targets = (gate.targets != TargetSet::ALL).then(|| ptx::checker::describe_targets(gate.targets));
    let (verb, joint) = if gate.kind == GateKind::Since { ("needs", " and ") } else { ("removed", " for ") };
    let header: Vec<_> = version.into_iter().chain(targets).collect();
    format!("{verb}: {}{}", header.join(joint), condition.unwrap_or_default())
}

const KINDS: [(Accepts, &str); 12] = [
    (Accepts::REG, "register"),
    (Accepts::WIDER, "wider register"),
    (Accepts::IMM, "constant"),
    (Accepts::SINK, "`_`"),
    (Accepts::SREG, "special register"),
    (Accepts::SYMBOL, "variable"),
    (Accepts::FUNCTION.union(Accepts::CALLEE), "function"),
    (Accepts::PACK, "vector of smaller pieces"),
    (Accepts::LABEL, "label"),
    (Accepts::TARGETS, "list of branch targets"),
    (Accepts::PROTOTYPE, "prototype or list of callees"),
    (Accepts::METADATA, "metadata label"),
];

fn operand(info: &InstructionInfo, operand: &OperandInfo) -> String {
    let kinds = KINDS.iter().filter(|kind| operand.accepts.intersects(kind.0)).map(|kind| kind.1);
    let kinds: Vec<_> = kinds.chain(operand.handles.iter().map(|&handle| ISA.text(handle))).collect();
    let mut notes = vec![match (operand.shape, operand.role) {
        (Shape::Address, _) => "address".into(),
        _ if operand.accepts.contains(Accepts::ANY) => "anything".into(),
        (_, Role::In) => format!("read, {}", kinds.join(" or ")),
        (_, Role::Out) => format!("written, {}", kinds.join(" or ")),
        (_, Role::InOut) => format!("read and written, {}", kinds.join(" or ")),
    }];
    let mut note = |label: &str, items: Vec<String>| {
        notes.extend((!items.is_empty()).then(|| format!("{label} {}", items.join(" or "))))
    };
    note("type", operand.ty.iter().map(|ty| word(info, ty)).collect());
    note("state space", operand.space.iter().map(|space| word(info, space)).collect());
    note("vector length", operand.lengths.iter().map(|length| number(info, length)).collect());
    note(
        "value",
        operand
            .values
            .iter()
            .map(|&(low, high)| if low == high { low.to_string() } else { format!("{low} to {high}") })
            .collect(),
    );
    note("present if", operand.present.iter().map(|when| number(info, when)).collect());
    format!("{}: {}", operand.name, notes.join("; "))
}

fn rust_fields(info: &InstructionInfo) -> impl Iterator<Item = String> {
    let modifiers = info.fields.iter().filter_map(|field| match field.kind {
        FieldKind::Flag(_) => (!field.required).then_some((field.name, "bool", true)),
        FieldKind::Enum(choice) => Some((field.name, choice.name, field.required)),
    });
    let operands = info.operands.iter().map(|&(name, required)| (name, "Operand", required));
    modifiers
        .chain(operands)
        .map(|(name, ty, plain)| if plain { format!("{name}: {ty}") } else { format!("{name}: Option<{ty}>") })
}
