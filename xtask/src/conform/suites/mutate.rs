//! Near misses of the spec's instances, in their modifiers and operands.

use anyhow::Result;
use ptx::ast::tables::InstructionInfo;
use ptx_oracle::{Instance, Line, Style};

use crate::conform::compare::{self, Candidate};
use crate::conform::{Context, Outcome, progress, tally};

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let candidates = progress::map("instructions", &context.instructions(), |info| Ok(mutants(context, info)))?;
    let cases = compare::judge(context, candidates.into_iter().flatten())?;
    tally::report(context, outcome, &cases).map(drop)
}

fn mutants(context: &Context, info: &'static InstructionInfo) -> Vec<Candidate> {
    let mut generator = context.generator(("mutate", info.name));
    let mut originals = Vec::new();
    for form in info.forms {
        let mut mnemonics = generator.mnemonics(info, form, context.amount(16, 200));
        generator.rng.shuffle(&mut mnemonics);
        for &mnemonic in mnemonics.iter().cycle().take(context.amount(16, 200)) {
            let style = if generator.rng.u8(..4) == 0 { Style::Varied } else { Style::Plain };
            originals.extend(generator.instance(mnemonic, form, style));
        }
    }
    generator.rng.shuffle(&mut originals);

    let count = (200 + 100 * info.forms.len()).min(2400) * context.amount(1, 10);
    let mut lines: Vec<(&Instance, Line)> =
        originals.iter().cycle().take(count).map(|original| (original, generator.mutant(original))).collect();
    if context.options.full {
        for (original, modifier) in originals.iter().cycle().zip(generator.vocabulary()) {
            let mut line = original.line.clone();
            line.words.push(modifier.into());
            lines.push((original, line));
        }
    }
    let candidate = |(original, line): (&Instance, Line)| {
        let homes = &generator.boundaries(original).homes;
        let header = homes[generator.rng.usize(..homes.len())];
        Candidate { instruction: info.name, header, line: line.to_string() }
    };
    lines.into_iter().map(candidate).collect()
}
