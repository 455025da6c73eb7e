//! `ptx-codegen probe`: asks ptxas for what the manual says only in prose.
//!
//! Each block of a draft becomes some [`case`]s. A [`search`] finds operands with which ptxas takes each. Varying the
//! header then gives the [`gates`], and varying one operand at a time gives the attributes of the [`operands`].

mod assembler;
mod case;
mod condition;
mod gates;
mod operands;
mod search;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ptx_codegen::syntax::{self, Annotation, Block, Entry, File, Text};
use ptx_codegen::{Expansion, Source, expand, load, load_extended};
use ptx_oracle::{Generator, Ptxas};
use ptx_tables::{Form, InstructionInfo, Isa};

use self::assembler::Assembler;
use self::case::Case;
use self::condition::condition;
use crate::{Report, Spec, read_spec};

/// How many spellings of a form are tried, if each pair of its modifiers fits into so many.
const SPELLINGS: usize = 48;

#[derive(clap::Args)]
pub struct Options {
    /// The draft: a spec file or folder that adds to the spec.
    draft: PathBuf,
    /// The assembler to ask.
    #[arg(long, value_name = "PATH", default_value = "ptxas")]
    ptxas: PathBuf,
    #[command(flatten)]
    spec: Spec,
    /// Adds the proposals to the draft's files instead of printing them.
    #[arg(long)]
    write: bool,
}

/// Lines to add to a file, and the offset at which they go.
type Insertion = (usize, Vec<String>);

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let (mut base, extra) = options.spec.sources()?;
    base.extend(extra);
    let drafts = read_spec(&options.draft)?;
    let files: Vec<File> = drafts.iter().copied().map(syntax::parse).collect::<Result<_, _>>()?;
    let ptxas = Ptxas::open(&options.ptxas)?;
    let declarations = assembler::undeclared(&ptxas, load_extended(base.clone(), drafts.clone())?)?;
    let discovered = Source::new("versions and targets of ptxas", declarations.join("\n"));
    let isa = load_extended(base.clone(), drafts.iter().copied().chain([discovered]).collect())?;
    let (old, assembler) = (load(base.clone())?, Assembler::new(&ptxas, isa));

    let mut generator = Generator::new(isa, ptxas.newest_version(), 1);
    let (mut blocks, mut cases) = (Vec::new(), Vec::new());
    for (index, file) in files.iter().enumerate() {
        let mut expansions = expand(file).into_iter();
        for (entry, block) in file.entries.iter().flat_map(|entry| entry.blocks.iter().map(move |it| (entry, it))) {
            for expansion in expansions.by_ref().take(block.forms.len()) {
                for (info, form) in added_forms(old, isa, &expansion?) {
                    let mnemonics = generator.mnemonics(info, form, SPELLINGS);
                    cases.extend(mnemonics.into_iter().flat_map(|mnemonic| Case::all(blocks.len(), mnemonic, form)));
                }
            }
            blocks.push((index, entry, block));
        }
    }
    ensure!(!cases.is_empty(), "{} has no form to probe", options.draft.display());

    eprintln!("asking ptxas {} about {} cases", ptxas.release(), cases.len());
    search::find_operands(&assembler, &mut cases)?;
    gates::measure(&assembler, &mut cases)?;
    operands::measure(&assembler, &mut cases)?;

    let mut insertions: Vec<Vec<Insertion>> = vec![Vec::new(); drafts.len()];
    insertions[0].push((0, declarations));
    for (number, &(file, entry, block)) in blocks.iter().enumerate() {
        let cases: Vec<_> = cases.iter().filter(|case| case.block == number).collect();
        report.has_findings |= cases.iter().all(|case| case.accepted.is_none());
        insertions[file].push((end_of(block), propose(&assembler, &cases, entry, block)));
    }
    let probed: Vec<_> = drafts.iter().zip(&insertions).map(|(draft, lines)| insert(*draft, lines)).collect();
    for (source, draft) in probed.iter().zip(&drafts) {
        if !options.write {
            report.line(format!("// {}\n{}", source.name, source.text));
        } else if source.text != draft.text {
            fs::write(source.name, source.text).with_context(|| format!("cannot write {}", source.name))?;
            report.line(format!("annotated {}", source.name));
        }
    }
    Ok(load_extended(base, probed).map(drop)?)
}

/// The forms of the tables that a line of a draft became.
fn added_forms(old: &Isa, isa: &Isa, line: &Expansion<'_>) -> Vec<(&'static InstructionInfo, &'static Form)> {
    let squeeze = |text: &str| text.replace([' ', ';'], "");
    let rest = squeeze(&Text { start: line.form.opcode.end, ..line.form.text }.tidy());
    let is_line = |form: &Form| {
        let mut sets = form.sets.iter().zip(&line.sets);
        line.opcodes.iter().any(|opcode| squeeze(form.syntax).strip_prefix(opcode) == Some(&rest))
            && sets.all(|(ours, theirs)| squeeze(ours) == squeeze(&theirs.text.tidy()))
    };
    let added = |&info: &&'static InstructionInfo| {
        let known = old.instruction(info.name).map_or(0, |info| info.forms.len());
        info.forms[known..].iter().map(move |form| (info, form))
    };
    isa.instructions.iter().flat_map(added).filter(|(_, form)| is_line(form)).collect()
}

/// The annotations for a block, without the kinds that it has already.
fn propose(assembler: &Assembler<'_>, cases: &[&Case], entry: &Entry, block: &Block) -> Vec<String> {
    let annotations = || entry.head.annotations.iter().chain(&block.scope.annotations).map(|(_, it)| it);
    let accepted: Vec<_> = cases.iter().copied().filter(|case| case.accepted.is_some()).collect();
    let is_annotated = |name: &str| {
        let is_same = |other: &Text| heck::ToSnakeCase::to_snake_case(&**other) == name.trim_end_matches('_');
        annotations().any(|it| matches!(it, Annotation::Operands { names, .. } if names.iter().any(is_same)))
    };
    let mut lines = operands::propose(&accepted, &is_annotated);
    lines.extend(refusals(cases, &accepted));
    if !annotations().any(|annotation| matches!(annotation, Annotation::Gate { .. })) {
        lines.extend(gates::propose(assembler, &accepted));
    }
    lines
}

/// A rule against the spellings that ptxas refuses, and a remark on those for which no operands were found.
fn refusals(cases: &[&Case], accepted: &[&Case]) -> Vec<String> {
    let spellings =
        |cases: &mut dyn Iterator<Item = &&Case>| cases.map(|it| it.spelling.clone()).collect::<BTreeSet<_>>();
    let taken = spellings(&mut accepted.iter());
    let failed: Vec<_> = cases.iter().copied().filter(|case| !taken.contains(&case.spelling)).collect();
    let faulty = spellings(&mut failed.iter().filter(|case| case.is_refused));
    let (refused, open): (Vec<&Case>, Vec<&Case>) = failed.iter().partition(|case| faulty.contains(&case.spelling));

    let mut lines = Vec::new();
    if let Some(first) = refused.iter().find(|case| case.is_refused) {
        lines.push(format!("// ptxas refuses `{}`: {}", first.spelling, first.message));
        let rule = condition(&refused, accepted, false).filter(|_| !accepted.is_empty());
        lines.extend(rule.map(|rule| format!("@forbid {rule};")));
    }
    lines.extend(open.first().map(|first| format!("// No operands found for `{}`: {}", first.spelling, first.message)));
    lines
}

/// The offset after a block's last statement, and after the comment on that line.
fn end_of(block: &Block) -> usize {
    let sets = block.scope.sets.iter().map(|set| set.text);
    let texts =
        block.forms.iter().map(|form| form.text).chain(sets).chain(block.scope.annotations.iter().map(|it| it.0));
    // A statement without a `;` extends over the comments that follow it.
    let Some(last) = texts.max_by_key(|text| text.end) else { return 0 };
    let rest = last.source.text[last.end..].split('\n').next().unwrap_or_default();
    let is_remark = rest.trim().is_empty() || rest.trim().starts_with("//");
    last.end + if is_remark { rest.trim_end().len() } else { 0 }
}

fn insert(source: Source, insertions: &[Insertion]) -> Source {
    let newline = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = source.text.to_owned();
    for (offset, lines) in insertions.iter().rev() {
        // A second run finds the remarks of the first.
        let lines: Vec<_> =
            lines.iter().filter(|it| !(it.starts_with("//") && source.text.contains(*it))).cloned().collect();
        match offset {
            _ if lines.is_empty() => {}
            0 => text.insert_str(0, &(lines.join(newline) + newline + newline)),
            _ => text.insert_str(*offset, &(newline.to_owned() + &lines.join(newline))),
        }
    }
    Source::new(source.name, text)
}
