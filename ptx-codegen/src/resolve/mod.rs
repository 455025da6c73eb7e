//! Resolves parsed spec files into one [`Isa`].
//!
//! The steps: collect the [`vocabulary`], [`expand`] each form and hand it to its instruction, sort each instruction's
//! modifiers into [`fields`], then compile the annotations of its [`forms`].

mod adopt;
mod drafts;
mod expand;
mod expr;
mod fields;
mod forms;
mod header;
mod operands;
mod order;
mod scope;
mod vocabulary;

use std::collections::HashMap;

use ptx_tables::{Feature, Gate, InstructionInfo, Isa, SpecialRegister};

pub use self::expand::{Expansion, Slot, Variant, expand};
use self::expr::Compiler;
use self::header::Header;
pub use self::header::targets_meant_by;
use self::scope::Scopes;
use self::vocabulary::Vocabulary;
use crate::SpecError;
use crate::syntax::{Annotation, Entry, ExprKind, File, Subject};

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
    let classes: Vec<_> = drafts.iter().map(|draft| fields::classify(draft, &mut vocabulary)).collect::<Result<_>>()?;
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
    if let Some(pair) = names.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(pair[1].2.error(format!("two instructions have the name `{}`", pair[1].0)));
    }

    let (specials, features) = gated_entries(files, &vocabulary, &header)?;
    Ok(leak(Isa {
        words: vocabulary.word_infos(),
        ignored: leak_all(vocabulary.ignored),
        enums,
        instructions: instructions.leak(),
        names: leak_all(names.into_iter().map(|(name, index, _)| (name, index))),
        versions: header.versions.leak(),
        targets: header.targets.leak(),
        specials: specials.leak(),
        features: features.leak(),
    }))
}

/// The special registers and the features.
fn gated_entries(
    files: &[File],
    vocabulary: &Vocabulary,
    header: &Header,
) -> Result<(Vec<SpecialRegister>, Vec<&'static Feature>)> {
    let gates = |file: &File, entry: &Entry| -> Result<&'static [&'static Gate]> {
        let scopes = Scopes::of_head(file, entry);
        let compiler = Compiler::without_instruction(vocabulary, header, &scopes);
        try_leak_all(entry.head.annotations.iter().map(|(text, annotation)| match annotation {
            Annotation::Gate { kind, version, targets, when } => compiler.gate(*text, *kind, *version, targets, when),
            _ => Err(text.error("a special register or feature takes only `@since` and `@removed`")),
        }))
    };
    let (mut specials, mut features) = (Vec::<SpecialRegister>::new(), Vec::<&Feature>::new());
    for (file, entry) in files.iter().flat_map(|file| file.entries.iter().map(move |entry| (file, entry))) {
        match &entry.subject {
            Subject::Instructions(_) => {}
            Subject::Feature { name, .. } if features.iter().any(|other| other.name.eq_ignore_ascii_case(name)) => {
                return Err(name.error(format!("the feature `{name}` is declared twice")));
            }
            Subject::Feature { name, .. } if name.starts_with('_') => {
                return Err(name.error("the name of a feature must start with a letter"));
            }
            Subject::Feature { name, summary } => {
                features.push(leak(Feature {
                    name: name.as_str(),
                    summary: summary.as_str(),
                    gates: gates(file, entry)?,
                }));
            }
            Subject::Special { name, count, attributes, summary } => {
                let mut special = SpecialRegister {
                    name: name.as_str(),
                    count: count.map(expr::integer).transpose()?,
                    summary: summary.as_str(),
                    lanes: 0,
                    ty: ptx_tables::Word::NONE,
                    narrow: &[],
                    volatile: false,
                    gates: gates(file, entry)?,
                };
                for attribute in attributes {
                    match (attribute.kind, &*attribute.head) {
                        (ExprKind::Word, ".v2") => special.lanes = 2,
                        (ExprKind::Word, ".v4") => special.lanes = 4,
                        (ExprKind::Word, _) => special.ty = vocabulary.known_type(attribute.head)?,
                        (ExprKind::Name, "volatile") => special.volatile = true,
                        (ExprKind::Call, "narrow") => special.narrow = vocabulary.known_types(&attribute.arguments)?,
                        _ => return Err(attribute.head.error("expected a type, `.v4`, `narrow(...)` or `volatile`")),
                    }
                }
                if special.ty == ptx_tables::Word::NONE {
                    return Err(name.error(format!("`{name}` needs a type")));
                }
                specials.push(special);
            }
        }
    }
    Ok((specials, features))
}
