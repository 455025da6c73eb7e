//! Hands each form to its instruction.

use std::collections::BTreeMap;

use super::Result;
use super::expand::{Expansion, Slot, Variant};
use super::scope::Scopes;
use crate::naming::{is_type_name, type_name};
use crate::syntax::{self, Annotation, Entry, File, MAX_FORMS, Set, Subject, Text};

/// The most instructions that a spec may have.
const MAX_INSTRUCTIONS: usize = 4096;

/// An instruction with all its forms, before it has fields.
pub(super) struct Draft<'a> {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) summary: &'static str,
    pub(super) place: Text,
    pub(super) forms: Vec<DraftForm<'a>>,
}

pub(super) struct DraftForm<'a> {
    pub(super) syntax: &'a syntax::Form,
    pub(super) entry: &'a Entry,
    pub(super) scopes: Scopes<'a>,
    pub(super) sets: Vec<&'a Set>,
    /// The opcode, if the form has a set in its place.
    pub(super) opcode: String,
    /// The modifiers after the instruction's name.
    pub(super) variants: Vec<Variant>,
    /// Whether its entry is a snippet without a summary, or adds to an instruction that is already there.
    pub(super) adapts: bool,
    /// Whether its entry describes other instructions too.
    pub(super) shared: bool,
}

impl DraftForm<'_> {
    /// Whether its entry has no `@field`, so that the generator alone sorts the modifiers.
    pub(super) fn lacks_fields(&self) -> bool {
        let scopes = std::iter::once(&self.entry.head).chain(self.entry.blocks.iter().map(|block| &block.scope));
        !scopes.flat_map(|scope| &scope.annotations).any(|(_, found)| matches!(found, Annotation::EnumField { .. }))
    }
}

impl<'a> Draft<'a> {
    fn new(name: &str, type_name: String, place: Text) -> Result<Self> {
        if !is_type_name(&type_name) {
            return Err(place.error(format!("`{type_name}` cannot name a struct; use `@instruction {name} as Struct`")));
        }
        Ok(Self { name: name.into(), type_name, summary: "", place, forms: Vec::new() })
    }

    /// The annotations of all its forms. Those of an entry's head repeat.
    pub(super) fn annotations(&self) -> impl Iterator<Item = &'a Annotation> {
        self.forms.iter().flat_map(|form| form.scopes.annotations()).map(|(_, annotation)| annotation)
    }

    /// The `@names` that continue its name.
    pub(super) fn long_names(&self) -> impl Iterator<Item = Text> {
        let all =
            self.annotations().flat_map(|found| if let Annotation::Names(names) = found { &names[..] } else { &[] });
        all.copied().filter(|name| continues(name, &self.name))
    }
}

fn continues(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('.'))
}

/// The instructions, sorted by name.
pub(super) fn collect(files: &[File]) -> Result<Vec<Draft<'_>>> {
    let mut drafts = BTreeMap::<String, Draft<'_>>::new();
    let entries = files.iter().flat_map(|file| file.entries.iter().map(move |entry| (file, entry)));
    let mut entries: Vec<_> = entries
        .filter_map(|(file, entry)| match &entry.subject {
            Subject::Instructions(headings) => Some((file, entry, headings)),
            _ => None,
        })
        .collect();
    // The entry that describes an instruction settles its fields. Snippets join it, whichever file comes first.
    entries.sort_by_key(|(.., headings)| {
        let summaries = headings.iter().filter(|heading| heading.summary.is_some()).count();
        (headings.is_empty(), summaries == 0, summaries < headings.len())
    });

    for (file, entry, headings) in entries {
        for heading in headings {
            match (drafts.get(&*heading.name), heading.type_name) {
                (Some(known), Some(other)) if known.type_name != *other => {
                    return Err(other.error(format!("`{}` is already the struct `{}`", known.name, known.type_name)));
                }
                (Some(_), _) => {}
                (None, given) => {
                    let struct_name = given.map_or_else(|| type_name(&heading.name), |name| name.to_string());
                    let draft = Draft::new(&heading.name, struct_name, heading.name)?;
                    let summary = heading.summary.map_or("", Text::as_str);
                    drafts.insert(heading.name.to_string(), Draft { summary, ..draft });
                }
            }
        }
        for (index, block) in entry.blocks.iter().enumerate() {
            let scopes = Scopes::of_block(file, entry, index);
            for form in &block.forms {
                let Expansion { opcodes, variants, sets, .. } = Expansion::new(form, &scopes)?;
                for opcode in opcodes {
                    if drafts.len() > MAX_INSTRUCTIONS {
                        return Err(form.opcode.error(format!("a spec may have {MAX_INSTRUCTIONS} instructions")));
                    }
                    let names: Vec<&str> = match &headings[..] {
                        [] => drafts.keys().map(String::as_str).collect(),
                        _ => headings.iter().map(|heading| heading.name.as_str()).collect(),
                    };
                    let mut by_name = BTreeMap::<String, Vec<Variant>>::new();
                    for variant in &variants {
                        for mut stray in assign(&opcode, variant, &names, &mut by_name) {
                            if !headings.is_empty() {
                                let message = format!("this form does not start with `{}`", names.join("` or `"));
                                return Err(form.opcode.error(message));
                            }
                            by_name.entry(take_new_name(&opcode, &mut stray, &names)).or_default().push(stray);
                        }
                    }
                    for (name, variants) in by_name {
                        let fresh = Draft::new(&name, type_name(&name), form.opcode);
                        let draft = match drafts.entry(name) {
                            std::collections::btree_map::Entry::Occupied(known) => known.into_mut(),
                            std::collections::btree_map::Entry::Vacant(place) => place.insert(fresh?),
                        };
                        if draft.forms.len() == MAX_FORMS {
                            return Err(form.text.error(format!("an instruction may have at most {MAX_FORMS} forms")));
                        }
                        let is_later_entry = draft.forms.first().is_some_and(|first| !std::ptr::eq(first.entry, entry));
                        draft.forms.push(DraftForm {
                            syntax: form,
                            entry,
                            scopes: scopes.clone(),
                            sets: sets.clone(),
                            opcode: opcode.clone(),
                            variants,
                            adapts: headings.iter().all(|it| it.summary.is_none()) || is_later_entry,
                            shared: headings.len() != 1,
                        });
                    }
                }
            }
        }
    }
    match drafts.values().find(|draft| draft.forms.is_empty()) {
        Some(draft) => Err(draft.place.error(format!("`{}` has no forms", draft.name))),
        None => Ok(drafts.into_values().collect()),
    }
}

/// Files each spelling of `prefix` and `slots` under the longest of `names` that it starts with, and returns the rest.
fn assign(prefix: &str, slots: &[Slot], names: &[&str], by_name: &mut BTreeMap<String, Vec<Variant>>) -> Vec<Variant> {
    let mut rest = Vec::new();
    let leads_on = |word: &&String| {
        let longer = format!("{prefix}{word}");
        names.iter().any(|name| *name == longer || continues(name, &longer))
    };
    match slots.split_first() {
        Some((first, tail)) if first.words.iter().any(|word| leads_on(&word)) => {
            let mut others = Slot { words: Vec::new(), optional: false, ..first.clone() };
            for word in &first.words {
                let strays = if leads_on(&word) {
                    assign(&format!("{prefix}{word}"), tail, names, by_name)
                } else {
                    vec![tail.to_vec()]
                };
                if strays == [tail] {
                    others.words.push(word.clone());
                } else {
                    let slot = Slot { words: vec![word.clone()], ..others.clone() };
                    rest.extend(strays.into_iter().map(|stray| [vec![slot.clone()], stray].concat()));
                }
            }
            if !others.words.is_empty() {
                rest.push([&[others], tail].concat());
            }
            if first.optional {
                rest.extend(assign(prefix, tail, names, by_name));
            }
        }
        _ => rest.push(slots.to_vec()),
    }
    if names.contains(&prefix) && !rest.is_empty() {
        by_name.entry(prefix.into()).or_default().append(&mut rest);
    }
    rest
}

/// The name of a new instruction: its first word, and more while that only names a family such as `tcgen05`.
fn take_new_name(opcode: &str, slots: &mut Variant, names: &[&str]) -> String {
    let mut name = opcode.to_owned();
    while names.iter().any(|other| continues(other, &name))
        && slots.first().is_some_and(|slot| !slot.optional && slot.words.len() == 1)
    {
        name += &slots.remove(0).words[0];
    }
    name
}
