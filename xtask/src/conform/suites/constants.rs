//! Random constant expressions: our evaluator against the bytes that ptxas puts in a variable.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use ptx::ast::Value;
use ptx_oracle::{Depth, Header, Rng};

use crate::conform::assembly::sections;
use crate::conform::compare::{Theirs, ask};
use crate::conform::{Context, Outcome};

const INTEGERS: &[&str] = &[
    "1",
    "2",
    "3",
    "7",
    "63",
    "64",
    "65",
    "5U",
    "017",
    "0b101",
    "0xff",
    "WARP_SZ",
    "0x80000000",
    "4294967295",
    "9223372036854775807",
    "9223372036854775808",
    "0xFFFFFFFFFFFFFFFF",
    "1000000007",
    "0",
];
const FLOATS: &[&str] = &["1.0", "0.1", "2.5", ".5", "3.", "1e10", "7.25e-3", "0d400921FB54442D18", "0.0"];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];
const FLOAT_OPERATORS: &[&str] = &["+", "-", "*", "/"];
const INTEGER_OPERATORS: &[&str] = &["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "+", "-", "*", "&&", "||"];
const INTEGER_PREFIXES: &[&str] = &["-", "+", "!", "~", "(.s64)", "(.u64)", "-"];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let mut generator = context.generator("constants");
    let header = *generator.headers().last().context("the spec has no target for this ptxas")?;
    let write = |index| expression(&mut generator.rng, index % 5 == 0, 1 + index % 4);
    let expressions: Vec<_> = (0..context.amount(4000, 40_000)).map(write).collect();

    // A `.b64` operand takes both integers and floats.
    let lines: Vec<_> = expressions.iter().map(|text| format!("mov.b64 %b64_0, {text};")).collect();
    let verdicts = ask(context, header, &lines.iter().map(String::as_str).collect::<Vec<_>>(), Depth::Parse)?;
    let (mut integers, mut floats, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for (text, theirs) in expressions.iter().zip(verdicts) {
        // Zero less one is negative only in a signed type.
        let is_signed = format!("({text}) * 0 - 1 < 0");
        match (evaluate(text), theirs) {
            (Ok(Value::Signed(value)), Theirs::Valid) => {
                integers.extend([(text.clone(), value as u64), (is_signed, 1)])
            }
            (Ok(Value::Unsigned(value)), Theirs::Valid) => integers.extend([(text.clone(), value), (is_signed, 0)]),
            (Ok(Value::Double(value)), Theirs::Valid) => floats.push((text.clone(), value.to_bits())),
            (Ok(value), theirs) => faults.push(format!("{text}: we give {value:?}; ptxas: {theirs:?}")),
            (Err(error), Theirs::Valid) => faults.push(format!("{text}: ptxas takes it; ours: {error}")),
            (Err(_), _) => {}
        }
    }
    outcome.require_all(expressions.len(), "expressions have a value in both or in neither", &faults)?;
    let faults = compare_bits(context, header, "u64", &integers)?;
    outcome.require_all(integers.len(), "values and signs of integers agree", &faults)?;
    let faults = compare_bits(context, header, "f64", &floats)?;
    outcome.require_all(floats.len(), "floats agree in every bit", &faults)
}

fn evaluate(text: &str) -> Result<Value> {
    Ok(ptx::parser::parse_expr(text)?.evaluate()?)
}

/// Operands are mostly not parenthesised, so that precedence counts, and now and then of the wrong kind.
fn expression(rng: &mut Rng, float: bool, depth: usize) -> String {
    let pick = |rng: &mut Rng, texts: &[&'static str]| texts[rng.usize(..texts.len())];
    let float = float != (rng.u8(..200) == 0);
    if depth == 0 {
        return pick(rng, if float { FLOATS } else { INTEGERS }).into();
    }
    let inner = |rng: &mut Rng, float| {
        let depth = rng.usize(depth / 2..depth);
        expression(rng, float, depth)
    };
    match (rng.u8(..12), float) {
        (0..3, _) => format!("({})", inner(rng, float)),
        (3 | 4, true) => format!("- {}", inner(rng, true)),
        (3 | 4, false) => format!("{} {}", pick(rng, INTEGER_PREFIXES), inner(rng, false)),
        (_, true) => format!("{} {} {}", inner(rng, true), pick(rng, FLOAT_OPERATORS), inner(rng, true)),
        (5, false) => format!("{} ? {} : {}", inner(rng, false), inner(rng, false), inner(rng, false)),
        (6, false) => format!("{} {} {}", inner(rng, false), pick(rng, COMPARISONS), inner(rng, false)),
        (7, false) if rng.bool() => format!("({} {} {})", inner(rng, true), pick(rng, COMPARISONS), inner(rng, true)),
        (_, false) => format!("{} {} {}", inner(rng, false), pick(rng, INTEGER_OPERATORS), inner(rng, false)),
    }
}

/// Puts the expressions in an array of `ty`, and lists those whose bits are not the expected ones.
fn compare_bits(context: &Context, header: Header, ty: &str, expected: &[(String, u64)]) -> Result<Vec<String>> {
    let values: Vec<_> = expected.iter().map(|entry| entry.0.as_str()).collect();
    let (version, target, values) = (header.version, header.target, values.join(",\n"));
    let module = format!(
        ".version {version}\n.target {}\n.address_size 64\n.visible .global .{ty} values[] = {{{values}}};\n",
        target.name
    );
    let architecture = format!("-arch=sm_{}", context.ptxas.architecture(target).context("ptxas lacks the target")?);
    let run = context.ptxas.run(module.as_bytes(), &[&architecture, "-c"], Duration::from_secs(120))?;
    let data = sections(&run.cubin, |name| name == ".nv.global.init")?.concat();
    ensure!(data.len() == 8 * expected.len(), "ptxas did not store the values: {}", run.output);

    let stored = data.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    let differing = expected.iter().zip(stored).filter(|((_, ours), theirs)| ours != theirs);
    Ok(differing.map(|((text, ours), theirs)| format!("{text}: we give {ours:#x}, ptxas {theirs:#x}")).collect())
}
