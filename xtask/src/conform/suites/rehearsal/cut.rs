//! Rewrites the spec to what it was at an older version.

use anyhow::Result;
use ptx::Version;
use ptx::ast::ISA;
use ptx::ast::tables::{Gate, GateKind};
use ptx_codegen::Source;
use ptx_codegen::syntax::{self, Annotation, Declaration, Entry, Scope, Subject, Text};
use regex_lite::{Captures, Regex};

/// What stands in for the releases, and for later versions and targets where a file names them. No ptxas has these.
pub const STAND_INS: &str =
    "@version 99.9;\n@target sm_999a 99.9;\n@release 99.9 isa(99.9) adds(sm_999a) shared_bytes(0xc000);\n";

/// A file without its later instructions, and with a rule against each later form or modifier of the others.
pub fn cut_back(source: Source, last: Version) -> Result<String> {
    let is_late = |annotation: &Annotation| match annotation {
        Annotation::Gate { kind: GateKind::Since, version: Some(version), .. } => {
            version.parse().is_ok_and(|it: Version| it > last)
        }
        _ => false,
    };
    let is_all_late = |scope: &Scope| {
        scope.annotations.iter().any(|(_, it)| is_late(it) && matches!(it, Annotation::Gate { when: None, .. }))
    };

    let mut edits: Vec<(Text, String)> = Vec::new();
    let file = syntax::parse(source)?;
    for declaration in &file.declarations {
        if let Declaration::Ignored { instructions, .. } = declaration
            && let Some(kept) = instructions.iter().find(|name| !is_later_instruction(name, last))
        {
            // Naming another one twice leaves the commas in order.
            let later = instructions.iter().filter(|name| is_later_instruction(name, last));
            edits.extend(later.map(|name| (*name, kept.to_string())));
        }
    }
    for entry in file.entries {
        let Subject::Instructions(headings) = &entry.subject else { continue };
        if is_all_late(&entry.head) || entry.blocks.iter().all(|block| is_all_late(&block.scope)) {
            let forms = entry.blocks.iter().flat_map(|block| &block.forms).map(|form| form.text);
            let sets = scopes(&entry).flat_map(|scope| &scope.sets).map(|set| set.text);
            edits.extend(headings.iter().map(|it| it.text).chain(forms).chain(sets).map(|text| (text, String::new())));
            edits.extend(
                scopes(&entry).flat_map(|scope| &scope.annotations).map(|(text, it)| (*text, remainder(*text, it))),
            );
        } else {
            for (text, _) in scopes(&entry).flat_map(|scope| &scope.annotations).filter(|(_, it)| is_late(it)) {
                edits.push((*text, format!("@forbid {}", text.tidy().split_once(" if ").map_or("1;", |it| it.1))));
            }
        }
    }
    let mut text = source.text.to_owned();
    edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    // A form and its quirks have one text.
    edits.dedup_by_key(|(place, _)| place.start);
    edits.iter().for_each(|(place, new)| text.replace_range(place.start..place.end, new));

    let later_targets: Vec<_> = ISA.targets.iter().filter(|it| it.since > last).map(|it| it.name).collect();
    // The numbers of releases would pass for later versions.
    let declarations = format!("@(release|target ({})) [^;]*;", later_targets.join("|"));
    let undeclared = Regex::new(&declarations)?.replace_all(&text, "");
    let stand_in = |found: &Captures<'_>| match &found[0] {
        name if later_targets.contains(&name) => "sm_999a".into(),
        number if number.parse().is_ok_and(|version: Version| version > last) => "99.9".into(),
        other => other.to_owned(),
    };
    Ok(Regex::new(r"\bsm_\w+|\b\d+\.\d\b")?.replace_all(&undeclared, stand_in).into())
}

fn is_later_instruction(name: &str, last: Version) -> bool {
    let is_late = |gate: &&Gate| gate.kind == GateKind::Since && gate.when.is_none() && gate.version > last;
    ISA.instruction(name).is_some_and(|info| info.forms.iter().all(|form| form.gates.iter().any(is_late)))
}

fn scopes(entry: &Entry) -> impl Iterator<Item = &Scope> {
    std::iter::once(&entry.head).chain(entry.blocks.iter().map(|block| &block.scope))
}

/// What stays of an annotation of a removed entry: the enum that it declares, which others may use.
fn remainder(text: Text, annotation: &Annotation) -> String {
    match (annotation, text.split_once('=')) {
        (Annotation::EnumField { enum_name, .. }, Some((_, members))) => format!("@enum {enum_name} \"\" ={members}"),
        _ => String::new(),
    }
}
