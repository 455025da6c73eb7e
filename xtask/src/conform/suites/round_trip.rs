//! Parses and prints each valid file, and has ptxas compare the two texts.

use anyhow::{Context as _, Result};
use ptx::analysis::{keep_outline, kernels, undefined_names};

use crate::conform::assembly::{Assembly, NO_DEBUG_INFO, Recipe, find_recipe};
use crate::conform::files::{self, Expected, File};
use crate::conform::scan::scan;
use crate::conform::{Context, Outcome, progress};

/// What must hold for each file.
#[derive(Clone, Copy, PartialEq)]
enum Property {
    Parses,
    Parts,
    EqualTree,
    FixedPoint,
    Comments,
    Cubin,
    DebugSections,
}

const PROPERTIES: [(Property, &str); 7] = [
    (Property::Parses, "files parse"),
    (Property::Parts, "that can be cut give the same tree, faults and summary in parts"),
    (Property::EqualTree, "parse to an equal tree once printed"),
    (Property::FixedPoint, "print the same text again"),
    (Property::Comments, "keep their comments, in order"),
    (Property::Cubin, "give the identical cubin"),
    (Property::DebugSections, "with debug data give identical .debug_* sections"),
];

/// The properties that were tried, each with its fault.
type Findings = Vec<(Property, Option<String>)>;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let mut files = files::find(context, outcome)?;
    files.retain(|file| !matches!(file.expected, Expected::Invalid(_)));
    let results = progress::map("files", &files, |file| match find_recipe(context, file)? {
        Ok(recipe) => examine(context, file, &recipe).map(Ok).with_context(|| file.path.display().to_string()),
        Err(refusal) => Ok(Err(refusal)),
    })?;

    let (mut findings, mut refused, mut is_expected) = (Vec::new(), Vec::new(), true);
    for (file, result) in files.iter().zip(results) {
        match result {
            Ok(found) => findings.extend(found.into_iter().map(|(tried, fault)| (tried, fault.map(|f| file.fault(f))))),
            Err(refusal) => {
                refused.push(file.fault(refusal));
                is_expected &= file.expected == Expected::Unknown || context.options.ptxas.is_some();
            }
        }
    }
    let assembled = files.len() - refused.len();
    outcome.require(is_expected && assembled > 0, format!("{assembled} of {} files assemble as they are", files.len()));
    outcome.list("not assembled", &refused)?;
    for (property, description) in PROPERTIES {
        let tried: Vec<_> = findings.iter().filter(|finding| finding.0 == property).collect();
        let faults: Vec<_> = tried.iter().filter_map(|finding| finding.1.clone()).collect();
        outcome.require_all(tried.len(), description, &faults)?;
    }
    Ok(())
}

fn examine(context: &Context, file: &File, recipe: &Recipe) -> Result<Findings> {
    let text = file.text();
    let module = match ptx::parse(&text) {
        Ok(module) => module,
        Err(error) => return Ok(vec![(Property::Parses, Some(error.to_string()))]),
    };
    let printed = ptx::print(&module);
    let mut findings = vec![(Property::Parses, None)];
    findings.extend(compare_parts(&text, &module).map(|fault| (Property::Parts, fault.err())));
    match ptx::parse(&printed) {
        Ok(again) => findings.extend([
            (Property::EqualTree, (again != module).then(|| "the trees differ".into())),
            (Property::FixedPoint, first_difference(printed.split('\n'), ptx::print(&again).split('\n'))),
        ]),
        Err(error) => findings.push((Property::EqualTree, Some(format!("the printed text does not parse: {error}")))),
    }
    let (before, after) = (scan(&text), scan(&printed));
    let comments = [&before, &after].map(|scan| scan.comments.iter().map(String::as_str));
    let [old_comments, new_comments] = comments;
    findings.push((Property::Comments, first_difference(old_comments, new_comments)));

    // The fault, if the two texts do not both assemble, or do so to parts that differ.
    let compare = |old: &[u8], new: &[u8], options: &[&str], part: fn((u64, u64)) -> u64| -> Result<_> {
        let digest = |text| -> Result<_> {
            Ok(match recipe.assemble(context, text, options)? {
                Assembly::Done { cubin, debug_sections } => Ok(part((cubin, debug_sections))),
                failure => Err(failure),
            })
        };
        Ok(match (digest(old)?, digest(new)?) {
            (Ok(old), Ok(new)) => Ok(old == new),
            (Err(failure), _) => Err(format!("the original: {failure}")),
            (_, Err(failure)) => Err(format!("the printed text: {failure}")),
        })
    };
    let fault = |same: Result<bool, String>| same.map_or_else(Some, |same| (!same).then(|| "they differ".into()));

    // ptxas names a function's own `.shared` variables after their line. Only for that are both texts put on one
    // line, and only after ptxas has taken the printed text as it is.
    let mut same = compare(&file.bytes, printed.as_bytes(), &[NO_DEBUG_INFO], |digests| digests.0)?;
    if same == Ok(false) && before.flat.contains(".shared") {
        same = compare(before.flat.as_bytes(), after.flat.as_bytes(), &[NO_DEBUG_INFO], |digests| digests.0)?;
    }
    findings.push((Property::Cubin, fault(same)));

    if [".loc ", ".loc\t", ".section"].iter().any(|directive| before.flat.contains(directive)) {
        let same = compare(&file.bytes, printed.as_bytes(), &[], |digests| digests.1)?;
        findings.push((Property::DebugSections, fault(same)));
    }
    Ok(findings)
}

fn first_difference<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> Option<String> {
    let (old, new): (Vec<_>, Vec<_>) = (old.collect(), new.collect());
    let at = (0..old.len().max(new.len())).find(|&index| old.get(index) != new.get(index))?;
    Some(format!("{:?} became {:?}", old.get(at).unwrap_or(&""), new.get(at).unwrap_or(&"")))
}

/// Cuts the text wherever that is possible. There is no result if it is nowhere, or a cut is not between functions.
fn compare_parts(text: &str, whole: &ptx::Module) -> Option<Result<(), String>> {
    let cut = ptx::parser::Options::default().parts(text, 1);
    let mut parts: Vec<_> = (0..cut.count()).map(|index| cut.parse(index)).collect::<Option<_>>()?;
    let architecture = whole.target().filter(|_| parts.len() > 1)?;
    let messages = |faults: Vec<ptx::Diagnostic>| faults.into_iter().map(|fault| fault.message).collect::<Vec<_>>();
    let summary = |module: &ptx::Module| {
        let shared: Vec<_> = kernels(module, architecture).iter().map(|kernel| kernel.shared_bytes()).collect();
        (shared, undefined_names(module).iter().map(|it| it.name.clone()).collect::<Vec<_>>())
    };

    let has_same_tree = parts.iter().flat_map(|part| &part.items).eq(&whole.items);
    let has_same_text = parts.iter().map(ptx::print).collect::<Vec<_>>().join("\n") == ptx::print(whole);
    let mut checker = ptx::Checker::default().in_parts();
    parts.iter().for_each(|part| checker.add(part));
    let verdict = checker.finish(text);
    let has_same_faults = verdict.is_none_or(|(_, faults)| messages(faults) == messages(ptx::check_text(text).1));
    parts.iter_mut().for_each(keep_outline);
    let outline = ptx::Module { items: parts.into_iter().flat_map(|part| part.items).collect(), source: None };
    let aspects = [
        (has_same_tree, "tree"),
        (has_same_text, "text"),
        (has_same_faults, "verdict"),
        (summary(&outline) == summary(whole), "summary"),
    ];
    Some(aspects.iter().find(|aspect| !aspect.0).map_or(Ok(()), |aspect| Err(format!("the {} differs", aspect.1))))
}
