//! `ptx-codegen diff`: what changes between two specs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use ptx_codegen::syntax::{self, Annotation, Declaration, Subject};
use ptx_codegen::{Slot, api, load_extended};
use ptx_tables::{InstructionInfo, Isa, Word};

use crate::grid::Grid;
use crate::lookup::Lookup;
use crate::{Report, Spec, notation};

#[derive(clap::Args)]
pub struct Options {
    /// The older spec: a folder or a file.
    #[arg(required_unless_present = "extra", requires = "new")]
    old: Option<PathBuf>,
    /// The newer spec.
    new: Option<PathBuf>,
    /// A spec file or folder to add to the newer spec. Without OLD and NEW, both are the built-in spec.
    #[arg(long, value_name = "PATH")]
    extra: Option<PathBuf>,
}

struct Side {
    lookup: Lookup,
    /// What is compared as text, by subject: requirements, operands and the parts of the language.
    facts: BTreeMap<String, BTreeSet<String>>,
}

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let old = Side::read(&Spec { spec: options.old.clone(), extra: None })?;
    let new = Side::read(&Spec { spec: options.new.clone(), extra: options.extra.clone() })?;
    let mut changes = BTreeMap::<_, Vec<String>>::new();
    let mut breaking = 0;
    for (sign, from, to) in [('-', &old, &new), ('+', &new, &old)] {
        let mut add = |section, subject: &str, line: String, breaks_if_lost: bool| {
            let breaks = breaks_if_lost && sign == '-';
            breaking += usize::from(breaks);
            let line = format!("  {sign} {line}{}", if breaks { "  // BREAKING" } else { "" });
            changes.entry((section, subject.to_owned())).or_default().push(line);
        };
        for info in from.lookup.isa.instructions.iter().filter(|info| from.text_of(info.name) != to.text_of(info.name))
        {
            for form in forms_lacking(info, &from.lookup, &to.lookup)? {
                add(Section::Forms, info.name, form, true);
            }
        }
        for (subject, facts) in &from.facts {
            let is_lacking = |fact: &&String| to.facts.get(subject).is_none_or(|others| !others.contains(*fact));
            facts.iter().filter(is_lacking).for_each(|fact| add(Section::Forms, subject, fact.clone(), false));
        }
        for item in api::removed(from.lookup.isa, to.lookup.isa) {
            add(Section::Api, &item.owner, item.member, true);
        }
    }

    for ((_, subject), lines) in &changes {
        report.line(format!("{subject}\n{}", lines.join("\n")));
    }
    report.line(format!("{} changes, {breaking} breaking", changes.values().map(Vec::len).sum::<usize>()));
    report.has_findings = breaking > 0;
    Ok(())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Forms,
    Api,
}

impl Side {
    /// All that is written about an instruction and its namesakes. Where that is the same, so are the spellings.
    fn text_of(&self, name: &str) -> Vec<&str> {
        let is_related = |other: &str| other.split('.').next() == name.split('.').next();
        let mut text = Vec::new();
        for info in self.lookup.isa.instructions.iter().filter(|info| is_related(info.name)) {
            text.extend(info.fields.iter().map(|field| field.name).chain([info.name]));
            text.extend(info.forms.iter().flat_map(|form| form.sets.iter().chain([&form.syntax])));
        }
        text.extend(self.facts.iter().filter(|it| is_related(it.0)).flat_map(|it| it.1).map(String::as_str));
        text
    }

    fn read(spec: &Spec) -> Result<Self> {
        let (base, extra) = spec.sources()?;
        let sources = [&base[..], &extra].concat();
        let isa = load_extended(base, extra)?;
        let mut facts = BTreeMap::<String, BTreeSet<String>>::new();
        let mut add = |subject: &str, fact: String| _ = facts.entry(subject.into()).or_default().insert(fact);

        isa.versions.iter().for_each(|version| add("(header)", format!("@version {version};")));
        isa.targets.iter().for_each(|target| add("(header)", format!("@target {} {};", target.name, target.since)));
        let forms = isa.instructions.iter().flat_map(|info| info.forms.iter().map(|form| (info.name, form.gates)));
        let specials = isa.specials.iter().map(|special| (special.name, special.gates));
        for (name, gates) in forms.chain(specials).chain(isa.features.iter().map(|it| (it.name, it.gates))) {
            gates.iter().for_each(|gate| add(name, gate.syntax.into()));
        }
        isa.specials.iter().for_each(|it| add(it.name, format!("@special {} {};", it.name, isa.text(it.ty))));

        for source in sources {
            let file = syntax::parse(source)?;
            for declaration in &file.declarations {
                if let Declaration::TargetList { name, targets } = declaration {
                    targets.iter().for_each(|target| add("(header)", format!("@targets {name} = {target};")));
                }
            }
            for entry in &file.entries {
                let Subject::Instructions(headings) = &entry.subject else { continue };
                let opcodes = entry.blocks.iter().flat_map(|block| &block.forms).map(|form| form.opcode);
                let subjects: Vec<_> = match &headings[..] {
                    [] => opcodes.collect(),
                    headings => headings.iter().map(|heading| heading.name).collect(),
                };
                let scopes = [&file.head, &entry.head].into_iter().chain(entry.blocks.iter().map(|block| &block.scope));
                for (text, annotation) in scopes.flat_map(|scope| &scope.annotations) {
                    // The others show in the spellings, the gates or the API.
                    use Annotation::{EnumField, FlagField, Gate, Inline, Names, Rare};
                    if !matches!(
                        annotation,
                        EnumField { .. } | FlagField { .. } | Gate { .. } | Inline | Names(_) | Rare(_)
                    ) {
                        subjects.iter().for_each(|subject| add(subject, text.tidy()));
                    }
                }
            }
        }
        Ok(Self { lookup: Lookup::new(isa), facts })
    }
}

/// The spellings of an instruction of `from` that `to` refuses, or takes with fewer layouts of operands, as forms.
fn forms_lacking(info: &InstructionInfo, from: &Lookup, to: &Lookup) -> Result<BTreeSet<String>> {
    let mut lines = BTreeSet::new();
    for form in info.forms {
        for row in form.rows {
            let slots = slots(from.isa, info, row);
            let grid = Grid::new(&slots, |word| [from, to].map(|side| side.signature(info.name, word)))?;
            let is_lacking = |words: Vec<&str>| {
                let layouts = from.layouts_in(form, info.name, &words);
                !layouts.is_empty() && !layouts.is_subset(&to.layouts(info.name, &words))
            };
            for variant in grid.cover(&grid.cells().map(is_lacking).collect::<Vec<_>>()) {
                lines.insert(notation::form(info.name, &variant, notation::operands_of(form.syntax)).0);
            }
        }
    }
    Ok(lines)
}

fn slots(isa: &Isa, info: &InstructionInfo, row: &[u8]) -> Vec<Slot> {
    let slot = |(field, &choice): (&ptx_tables::Field, &u8)| {
        let values = info.choices[usize::from(choice)];
        let words = values.iter().map(|&value| field.word(value)).filter(|&word| word != Word::NONE);
        Slot { words: words.map(|word| isa.text(word).into()).collect(), optional: values.contains(&0), set: None }
    };
    info.fields.iter().zip(row).map(slot).filter(|slot| !slot.words.is_empty()).collect()
}
