//! Raises the header of an instruction step by step. Wherever its machine code changes, `retarget` must refuse the step.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use ptx::ast::tables::TargetInfo;
use ptx::ast::{Mnemonic, Modifier, Module, Name, Type};
use ptx::{Inspect, NewVersion, codes};
use ptx_oracle::{Exit, Header, Instance, Style};
use regex_lite::Regex;

use crate::conform::assembly::sections;
use crate::conform::cache::digest;
use crate::conform::{Context, Outcome, progress};

/// From these versions on, ptxas inlines the routine that it called for these mnemonics. The arithmetic is the same.
const HARMLESS: [(&str, &str); 2] = [("2.1", r"^(div|rcp)\.rn\b.*\.f64"), ("4.0", r"^r?sqrt\b.*\.f64")];

/// The oldest targets flush subnormal numbers, which may hide what a version changes. So paths start here too.
const SECOND_START: u16 = 20;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let cases = progress::map("instructions", &context.instructions(), |info| {
        let mut generator = context.generator(("same-code", info.name));
        let mut cases = Vec::new();
        for form in info.proper_forms() {
            let mut mnemonics = generator.mnemonics(info, form, context.amount(1, 60));
            mnemonics.truncate(context.amount(3, 200));
            for instance in
                mnemonics.into_iter().filter_map(|it| generator.instance(it, form, Style::Plain)).collect::<Vec<_>>()
            {
                let mut headers = generator.boundaries(&instance).all.clone();
                let oldest = Case::new(context, &instance, &headers);
                if oldest.as_ref().is_some_and(|case| case.path[0].target.number < SECOND_START) {
                    headers.retain(|header| header.target.number >= SECOND_START);
                    cases.extend(Case::new(context, &instance, &headers));
                }
                cases.extend(oldest);
            }
        }
        Ok(cases)
    })?;
    let cases: Vec<_> = cases.into_iter().flatten().collect();
    let harmless = HARMLESS.iter().map(|(step, mnemonics)| Ok((*step, Regex::new(mnemonics)?)));
    let harmless = harmless.collect::<Result<Vec<_>>>()?;

    let steps = progress::map("instances", &cases, |case| case.changes(context, 0, case.path.len() - 1))?;
    let (mut faults, mut total) = (BTreeSet::new(), 0);
    for (case, step) in cases.iter().zip(&steps).flat_map(|(case, steps)| steps.iter().map(move |&step| (case, step))) {
        let (old, new, mnemonic) = (case.path[step], case.path[step + 1], case.mnemonic.to_string());
        let name = if old.version == new.version { new.target.name.into() } else { new.version.to_string() };
        let is_harmless = harmless.iter().any(|(step, mnemonics)| *step == name && mnemonics.is_match(&mnemonic));
        total += 1;
        if !is_harmless && !is_refused(ptx::parse(&case.text(old))?, new) {
            faults.insert(format!("{name}: {mnemonic}, from {old} to {new}"));
        }
    }
    let assembled = progress::map("instances", &cases, |case| Ok(case.code(context, 0)?.is_some()))?;
    let assembled = assembled.into_iter().filter(|&is_assembled| is_assembled).count();
    outcome.require(
        10 * assembled >= 9 * cases.len(),
        format!("{assembled} of {} instances give code, limit 90%", cases.len()),
    );
    if context.options.only.is_empty() {
        outcome.require(total > 0, "some steps change the machine code");
    }
    outcome.require_all(
        total,
        "steps that change the machine code are refused, or known to keep results",
        &Vec::from_iter(faults),
    )
}

fn is_refused(mut module: Module, new: Header) -> bool {
    let obstacles = ptx::retarget(&mut module, NewVersion::Exactly(new.version), Some(new.target.name)).err();
    obstacles.iter().flatten().any(|obstacle| obstacle.code == codes::CHANGES_RESULTS)
}

/// Loads what an instruction reads and stores what it writes, so that ptxas cannot leave it out.
fn with_inputs_and_outputs(line: &str) -> Option<String> {
    let statement = ptx::parse_statement(line).ok()?;
    let moves = |names: Vec<&Name>, is_load: bool| -> String {
        // The generator names each register after its type.
        let typed = names.into_iter().filter_map(|name| {
            let (ty, _) = name.as_str().strip_prefix('%')?.split_once('_')?;
            Some((name, Type::from_spelling(&format!(".{ty}"))?))
        });
        let moves = typed.enumerate().map(|(index, (name, ty))| match (ty, is_load, 16 * (index % 64)) {
            (Type::Pred, true, at) => format!("ld.global.b32 spare, [global_var+{at}]; setp.eq.b32 {name}, spare, 0; "),
            (Type::Pred, false, at) => {
                format!(" selp.b32 spare, 1, 0, {name}; st.global.b32 [global_var+{at}], spare;")
            }
            (_, true, at) => format!("ld.global.b{} {name}, [global_var+{at}]; ", ty.bits()),
            (_, false, at) => format!(" st.global.b{} [global_var+{at}], {name};", ty.bits()),
        });
        moves.collect()
    };
    Some(format!(".reg .b32 spare; {}{line}{}", moves(statement.reads(), true), moves(statement.writes(), false)))
}

struct Case {
    mnemonic: Mnemonic,
    /// The module after its `.version` and `.target`.
    rest: String,
    /// From the oldest header through every later version, and then through every later target.
    path: Vec<Header>,
    architecture: String,
}

impl Case {
    fn new(context: &Context, instance: &Instance, headers: &[Header]) -> Option<Self> {
        let line = with_inputs_and_outputs(&instance.to_string())?;
        let mut headers = headers.to_vec();
        headers.sort_by_key(|header| (header.target.number, header.version));
        let is_taken =
            |header: &&Header| ptx::check_text(&header.module(&[&line]).text).1.iter().all(|it| !it.is_error());
        let first = *headers.iter().filter(|header| !header.samplers).find(is_taken)?;
        // These declarations of the oldest frames would rule out later versions.
        let ties_down = |own: &str| own.starts_with(".tex ") || own.starts_with(".param ");
        let text: String = first.module(&[&line]).text.split_inclusive('\n').filter(|own| !ties_down(own)).collect();
        let requirements = ptx::requires(&ptx::parse(&text).ok()?);

        // One architecture must run every target of the path.
        let architecture = if first.target.number < 90 { "90" } else { context.ptxas.architecture(first.target)? };
        let is_later =
            |target: &&TargetInfo| target.suffix.is_none() && (first.target.number + 1..=90).contains(&target.number);
        let mut path: Vec<_> = requirements.versions(first.target).map(|version| Header { version, ..first }).collect();
        let version = path.last()?.version;
        let targets = requirements
            .targets()
            .filter(is_later)
            .filter(|it| requirements.versions(it).any(|other| other == version));
        path.extend(targets.map(|target| Header::new(version, target)));
        let rest = text.splitn(3, '\n').last()?.to_owned();
        Some(Self { mnemonic: instance.mnemonic, rest, path, architecture: format!("-arch=sm_{architecture}") })
    }

    fn text(&self, header: Header) -> String {
        format!(".version {}\n.target {}\n{}", header.version, header.target.name, self.rest)
    }

    /// The steps between two positions of the path at which the code changes, by the position before each.
    fn changes(&self, context: &Context, first: usize, last: usize) -> Result<Vec<usize>> {
        Ok(match last - first {
            0 => Vec::new(),
            _ if self.code(context, first)? == self.code(context, last)? => Vec::new(),
            1 if self.code(context, first)?.and(self.code(context, last)?).is_none() => Vec::new(),
            1 => vec![first],
            length => {
                [self.changes(context, first, first + length / 2)?, self.changes(context, first + length / 2, last)?]
                    .concat()
            }
        })
    }

    /// The digest of the kernel's code, if ptxas makes any.
    fn code(&self, context: &Context, position: usize) -> Result<Option<u64>> {
        let text = self.text(self.path[position]);
        let question = ("same-code", context.ptxas.release(), &self.architecture, &text);
        if let Some(code) = context.cache.get(question) {
            return Ok(code);
        }
        let run = context.ptxas.run(text.as_bytes(), &[&self.architecture], Duration::from_secs(60))?;
        let code = (run.exit == Exit::Accepted).then_some(digest(sections(&run.cubin, |name| name == ".text.kernel")?));
        context.cache.put(question, &code)?;
        Ok(code)
    }
}
