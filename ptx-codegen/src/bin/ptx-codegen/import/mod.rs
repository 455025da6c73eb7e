//! `ptx-codegen import`: what a manual has and the spec lacks.
//!
//! [`manual`] finds the Syntax sections and drops their [`prose`], [`reading`] parses the rest, and [`compare`] looks
//! the spellings up in the spec. What the [`known`] disagreements do not explain is reported, and written as drafts.

mod compare;
mod html;
mod known;
mod line;
mod manual;
mod prose;
mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ptx_codegen::{Source, expand, load_extended};
use regex_lite::Regex;

use self::compare::{Comparison, Gap};
use self::known::Disagreement;
use self::reading::{Reading, Typo};
use crate::lookup::Lookup;
use crate::notation::quoted;
use crate::{Report, Spec, read};

#[derive(clap::Args)]
pub struct Options {
    /// The manual as HTML, Markdown or text: a file, or a folder of `.html`, `.md` and `.txt` files.
    manual: PathBuf,
    #[command(flatten)]
    spec: Spec,
    /// Writes a draft spec file for each instruction with something to report. Replaces no file.
    #[arg(long, value_name = "DIR")]
    drafts: Option<PathBuf>,
    /// A list of disagreements between the manual and ptxas to use instead of the built-in one.
    ///
    /// A file `disagreements.txt` in the folder of `--extra` adds to either.
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Also prints each known disagreement, with its place and reason.
    #[arg(long)]
    show_known: bool,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants")
}

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let lookup = Lookup::new(options.spec.load()?);
    let mut lists = options.known.as_deref().map_or(Ok(vec![known::BUILT_IN]), |it| read(it, &["txt"]))?;
    if let Some(own) = options.spec.extra.as_ref().map(|it| it.join("disagreements.txt")).filter(|it| it.is_file()) {
        lists.extend(read(&own, &[])?);
    }
    let known: Vec<_> =
        lists.into_iter().map(known::parse).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let files = read(&options.manual, &["html", "htm", "md", "markdown", "txt"])?;
    // Each page may be a file, so a section may go on in the next.
    let lines =
        files.into_iter().flat_map(|file| if html::is_html(file) { html::lines(file) } else { line::of_text(file) });
    let sections = manual::sections(&lines.collect::<Vec<_>>());
    ensure!(
        !sections.is_empty(),
        "{} has no Syntax section of an instruction: expected UTF-8 text with `Syntax` on a line of its own",
        options.manual.display()
    );

    let set_names = reading::set_names(&sections);
    let (mut gaps, mut typos) = (Vec::new(), 0);
    for section in &sections {
        let reading = Reading::new(section, lookup.isa, &set_names);
        let comparison = Comparison { lookup: &lookup, known: &known, section, reading: &reading };
        let mut unreadable = Vec::new();
        for expansion in expand(&reading.file) {
            match expansion {
                Ok(expansion) => gaps.extend(comparison.gaps(&expansion)?),
                Err(error) if error.place.is_some_and(|it| reading.doubtful.contains(&format!(".{it}"))) => {}
                Err(error) => unreadable.push(reading.unreadable(&error)),
            }
        }
        for Typo { place, text, explanation } in reading.typos.iter().chain(&unreadable) {
            let is_about = |entry: &Disagreement| section.names.iter().any(|name| entry.concerns(name));
            let entry = known.iter().find(|entry| entry.covers_typo(text) && is_about(entry));
            entry.inspect(|entry| entry.seen_at.set(Some(*place)));
            typos += usize::from(entry.is_none());
            let kind = if entry.is_some() { "known typo" } else { "typo" };
            report.line(format!("{place}: {kind}: `{text}` {explanation}"));
        }
    }

    let mut by_instruction = BTreeMap::<&str, Vec<&Gap>>::new();
    gaps.iter().for_each(|gap| by_instruction.entry(&gap.instruction).or_default().push(gap));
    by_instruction.values().for_each(|gaps| describe(gaps, report));
    if options.show_known {
        known.iter().for_each(|entry| describe_known(entry, report));
    }
    report.line(format!(
        "{} Syntax sections: the spec lacks {} instructions and forms of {} others; {typos} new typos; {} known disagreements",
        sections.len(),
        by_instruction.values().filter(|gaps| gaps[0].is_new_instruction).count(),
        by_instruction.values().filter(|gaps| !gaps[0].is_new_instruction).count(),
        known.iter().filter(|entry| entry.seen_at.get().is_some()).count(),
    ));
    report.has_findings = typos > 0 || !gaps.is_empty();
    options.drafts.as_ref().map_or(Ok(()), |folder| write_drafts(folder, &by_instruction, &options.spec, report))
}

/// Reports the gaps of one instruction. A new modifier is named once, not with each form that has it.
fn describe(gaps: &[&Gap], report: &mut Report) {
    let (mut words, mut forms) = (BTreeSet::new(), BTreeSet::new());
    for (index, gap) in gaps.iter().enumerate() {
        let (place, name) = (gap.place, &gap.instruction);
        if gap.is_new_instruction && index == 0 {
            report.line(format!("{place}: new instruction: `{name}`"));
        }
        let new_words: Vec<_> = gap.new_words.iter().filter(|&word| words.insert(word)).collect();
        if !new_words.is_empty() {
            report.line(format!("{place}: new modifiers: `{name}` lacks {}", quoted(new_words)));
        }
        if !gap.new_layouts.is_empty() {
            report.line(format!("{place}: new operands: `{name}` lacks {}", quoted(&gap.new_layouts)));
        }
        for draft in gap.drafts.iter().filter(|it| !it.needs_new_word && forms.insert((&it.form, &it.sets))) {
            report.line(format!("{place}: new form: {}", draft.form));
        }
    }
}

fn describe_known(entry: &Disagreement, report: &mut Report) {
    match entry.seen_at.get() {
        Some(place) => report.line(format!("{place}: known: {}\n    {}", entry.text, entry.reason)),
        None => report.line(format!("{}:{}: unused: {}", entry.text.source.name, entry.text.line(), entry.text)),
    }
}

fn write_drafts(folder: &Path, gaps: &BTreeMap<&str, Vec<&Gap>>, spec: &Spec, report: &mut Report) -> Result<()> {
    let path = |name: &str| folder.join(format!("{}.ptxspec", name.replace(':', "_")));
    for path in gaps.keys().map(|name| path(name)) {
        ensure!(!path.exists(), "{} exists already; move it away, or name another folder", path.display());
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let (base, mut extra) = spec.sources()?;
    for (name, gaps) in gaps {
        let (mut text, mut seen) = (format!("@instruction {name};\n"), BTreeSet::new());
        for draft in gaps.iter().flat_map(|gap| &gap.drafts).filter(|draft| seen.insert((&draft.form, &draft.sets))) {
            text += &format!("\n{}\n", draft.form);
            text.extend(draft.sets.iter().map(|set| format!("{set}\n")));
        }
        fs::write(path(name), &text).with_context(|| format!("cannot write {}", path(name).display()))?;
        extra.push(Source::new(path(name).display().to_string(), text));
    }
    report.line(format!("wrote {} drafts to {}", gaps.len(), folder.display()));
    Ok(load_extended(base, extra).map(drop)?)
}
