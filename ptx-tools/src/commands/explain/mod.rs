//! `ptx-tools explain`: what the spec says about an instruction or special register, or what a diagnostic means.

mod instruction;

use ptx::ast::ISA;
use ptx::ast::tables::{Gate, GateKind, InstructionInfo, SpecialRegister, TargetSet, nearest};
use ptx::codes;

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
        parts.push(instruction::explain(info, None));
    } else if let Ok(mnemonic) = ISA.mnemonic(name, &[]) {
        parts.push(instruction::explain(mnemonic.info, Some(mnemonic)));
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

fn gate(gate: &Gate, condition: Option<String>) -> String {
    let version = (gate.version != Default::default()).then(|| format!(".version {}", gate.version));
    let targets = (gate.targets != TargetSet::ALL).then(|| ISA.describe_targets(gate.targets));
    let (verb, joint) = if gate.kind == GateKind::Since { ("needs", " and ") } else { ("removed", " for ") };
    let header: Vec<_> = version.into_iter().chain(targets).collect();
    format!("{verb}: {}{}", header.join(joint), condition.unwrap_or_default())
}
