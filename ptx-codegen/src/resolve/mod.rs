//! Resolves parsed spec files into one [`Isa`].
//!
//! The steps: collect the [`vocabulary`], [`expand`] each form and hand it to its instruction, sort each instruction's
//! modifiers into [`classes`] and [`fields`], then compile the annotations of its [`forms`].

mod accesses;
mod adopt;
mod classes;
mod drafts;
mod expand;
mod expr;
mod fields;
mod forms;
mod formulas;
mod header;
mod language;
mod operands;
mod order;
mod releases;
mod scope;
mod vocabulary;

use std::collections::HashMap;

use ptx_tables::{InstructionInfo, Isa};

pub use self::expand::{Expansion, Slot, Variant, expand};
use self::header::Header;
pub use self::header::targets_meant_by;
use self::vocabulary::Vocabulary;
use crate::SpecError;
use crate::syntax::{Declaration, File};

type Result<T> = std::result::Result<T, SpecError>;

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn leak_all<T>(values: impl IntoIterator<Item = T>) -> &'static [T] {
    values.into_iter().collect::<Vec<_>>().leak()
}

fn try_leak_all<T>(values: impl IntoIterator<Item = Result<T>>) -> Result<&'static [T]> {
    Ok(values.into_iter().collect::<Result<Vec<_>>>()?.leak())
}

/// [`load`](crate::load) for files that are already parsed.
///
/// # Errors
/// The first fault.
pub fn resolve(files: &[File]) -> Result<&'static Isa> {
    let declarations: Vec<_> = files.iter().flat_map(|file| &file.declarations).collect();
    let header = Header::new(&declarations)?;
    let mut vocabulary = Vocabulary::new(&declarations)?;
    let drafts = drafts::collect(files)?;
    let classes: Vec<_> =
        drafts.iter().map(|draft| classes::classify(draft, &mut vocabulary)).collect::<Result<_>>()?;
    drafts.iter().for_each(|draft| forms::collect_ignored(draft, &mut vocabulary));
    let enums = vocabulary.freeze_enums()?;

    let mut instructions: Vec<&InstructionInfo> = Vec::new();
    let mut names = Vec::new();
    let mut type_names = HashMap::new();
    for (index, (draft, classes)) in drafts.iter().zip(&classes).enumerate() {
        let layout = fields::lay_out(draft, classes, &vocabulary, enums)?;
        instructions.push(leak(forms::instruction(index as u16, draft, &layout, &vocabulary, &header)?));
        // The names of generated functions are in snake case, and must differ too.
        if let Some(other) = type_names.insert(heck::AsSnakeCase(&draft.type_name).to_string(), &draft.name) {
            let message = format!("`{other}` and `{}` would both be the struct `{}`", draft.name, draft.type_name);
            return Err(draft.place.error(message + "; rename one with `@instruction NAME as Struct`"));
        }
        names.push((instructions[index].name, index as u16, draft.place));
        names.extend(draft.long_names().map(|name| (name.as_str(), index as u16, name)));
    }
    names.sort_by_key(|&(name, index, _)| (name, index));
    names.dedup_by_key(|&mut (name, index, _)| (name, index));
    if let Some([_, (name, _, place)]) = names.array_windows().find(|[first, second]| first.0 == second.0) {
        return Err(place.error(format!("two instructions have the name `{name}`")));
    }
    for declaration in &declarations {
        if let Declaration::Ignored { instructions: names, .. } = declaration {
            names.iter().try_for_each(|&name| language::known_instruction(name, &instructions).map(drop))?;
        }
    }

    let language::Language { specials, features } = language::resolve(files, &vocabulary, &header, &instructions)?;
    let releases = releases::resolve(&declarations, &header)?;
    Ok(leak(Isa {
        words: vocabulary.word_infos(),
        ignored: leak_all(
            vocabulary.ignored.iter().filter(|list| list.instructions.is_empty()).map(|list| list.skipped),
        ),
        enums,
        instructions: instructions.leak(),
        names: leak_all(names.into_iter().map(|(name, index, _)| (name, index))),
        versions: header.versions.leak(),
        targets: header.targets.leak(),
        releases: releases.leak(),
        specials: specials.leak(),
        features: features.leak(),
        __non_exhaustive: (),
    }))
}
