//! Sorts an instruction's modifiers into enums and flags.

use std::collections::HashMap;

use ptx_tables::Word;

use super::Result;
use super::drafts::{Draft, DraftForm};
use super::expand::{Slot, Variant};
use super::vocabulary::{OpenEnum, TYPE, Vocabulary};
use crate::naming::{field_name, type_name};
use crate::syntax::{Annotation, Text};

/// What a modifier is within one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Flag(Word),
    /// An index into the vocabulary's enums.
    Enum(usize),
}

#[derive(Default)]
pub(super) struct Classes {
    pub(super) of_word: HashMap<Word, Class>,
    /// The names that `@field` gives to the fields of a class.
    pub(super) names: HashMap<Class, Vec<String>>,
}

/// Words that share a set, directly or through other words, with the name of the first such set.
struct Component {
    words: Vec<Word>,
    set: Option<&'static str>,
}

pub(super) fn classify(draft: &Draft<'_>, vocabulary: &mut Vocabulary) -> Result<Classes> {
    let mut classes = Classes::default();
    for annotation in draft.annotations() {
        let (class, names) = match annotation {
            Annotation::FlagField { name, word } => (Class::Flag(vocabulary.intern(word)), std::slice::from_ref(name)),
            Annotation::EnumField { names, enum_name } => (Class::Enum(vocabulary.known_enum(*enum_name)?), &names[..]),
            _ => continue,
        };
        let known = classes.names.entry(class).or_default();
        known.extend(names.iter().skip(known.len()).map(|name| field_name(name)).collect::<Vec<_>>());
        match class {
            Class::Flag(word) => _ = classes.of_word.insert(word, class),
            Class::Enum(index) => {
                vocabulary.enums[index]
                    .members
                    .iter()
                    .for_each(|&word| _ = classes.of_word.entry(word).or_insert(class));
            }
        }
    }

    // What the first entry settles stays, so that later ones only add to the API.
    let settled = draft.forms.iter().take_while(|form| std::ptr::eq(form.entry, draft.forms[0].entry)).count();
    let (first, later) = draft.forms.split_at(settled);
    if first[0].lacks_fields() {
        classes.adopt_types(first, vocabulary);
    }
    classes.add_components(draft, first.iter().flat_map(|form| form.variants.iter().flatten()), vocabulary)?;
    classes.adopt_types(later, vocabulary);
    for variant in later.iter().flat_map(|form| &form.variants) {
        classes.adapt(variant, first, vocabulary);
    }
    classes.add_components(draft, later.iter().flat_map(|form| form.variants.iter().flatten()), vocabulary)?;
    Ok(classes)
}

impl Classes {
    fn of(&self, text: &str, vocabulary: &Vocabulary) -> Option<Class> {
        self.of_word.get(&vocabulary.word(text)?).copied()
    }

    /// Which field of its class the nth such modifier of a form fills: the nth, unless a `@field` picks some of them.
    pub(super) fn position(&self, form: &DraftForm<'_>, class: Class, nth: usize, vocabulary: &Vocabulary) -> usize {
        let picked = form.scopes.annotations().rev().find_map(|(_, annotation)| match annotation {
            Annotation::EnumField { names, enum_name }
                if vocabulary.known_enum(*enum_name).ok().map(Class::Enum) == Some(class) =>
            {
                let position =
                    |name: &Text| self.names.get(&class)?.iter().position(|known| *known == field_name(name));
                names.iter().map(position).collect::<Option<Vec<_>>>()
            }
            _ => None,
        });
        match picked.filter(|positions| positions.is_sorted_by(|a, b| a < b)) {
            Some(positions) => {
                positions.get(nth).copied().unwrap_or(positions[positions.len() - 1] + 1 + nth - positions.len())
            }
            None => nth,
        }
    }

    fn add_components<'a>(
        &mut self,
        draft: &Draft<'_>,
        slots: impl Iterator<Item = &'a Slot>,
        vocabulary: &mut Vocabulary,
    ) -> Result<()> {
        let mut components: Vec<Component> = Vec::new();
        for slot in slots {
            let words = slot.words.iter().map(|text| vocabulary.intern(text));
            let words: Vec<_> = words.filter(|word| !self.of_word.contains_key(word)).collect();
            let position = components.iter().position(|other| other.words.iter().any(|word| words.contains(word)));
            let overlapping = components.extract_if(.., |other| other.words.iter().any(|word| words.contains(word)));
            let mut merged = Component { words: Vec::new(), set: None };
            for part in
                overlapping.collect::<Vec<_>>().into_iter().chain([Component { words: words.clone(), set: slot.set }])
            {
                merged.set = merged.set.or(part.set);
                for word in part.words {
                    if !merged.words.contains(&word) {
                        merged.words.push(word);
                    }
                }
            }
            if !merged.words.is_empty() {
                components.insert(position.unwrap_or(components.len()), merged);
            }
        }
        // A lone `.lo` should join the enum that the instruction's sets have chosen.
        components.sort_by_key(|component| component.words.len() == 1);
        for Component { words, set } in components {
            let class = match (self.shared_enum(&words, vocabulary), &words[..]) {
                (Some(index), _) => Class::Enum(index),
                (None, &[word]) => Class::Flag(word),
                (None, _) => self.own_enum(draft, set.unwrap_or("mode"), &words, vocabulary)?,
            };
            self.of_word.extend(words.into_iter().map(|word| (word, class)));
        }
        Ok(())
    }

    fn shared_enum(&self, words: &[Word], vocabulary: &Vocabulary) -> Option<usize> {
        let holds_all = |&index: &usize| words.iter().all(|word| vocabulary.enums[index].members.contains(word));
        let candidates = || (0..vocabulary.enums.len()).filter(holds_all);
        let in_use = candidates().find(|&index| self.of_word.values().any(|&class| class == Class::Enum(index)));
        in_use.or_else(|| candidates().find(|&index| vocabulary.enums[index].field.is_some()))
    }

    fn own_enum(&mut self, draft: &Draft<'_>, set: &str, words: &[Word], vocabulary: &mut Vocabulary) -> Result<Class> {
        let mut name = format!("{}{}", draft.type_name, type_name(set));
        if draft.forms.iter().any(|form| form.adapts) {
            name = numbered(&name, "", |name| vocabulary.enums.iter().any(|other| other.name == name));
        }
        let new = OpenEnum { name, summary: "", field: None, members: words.to_vec(), place: Some(draft.place) };
        let index = vocabulary.add_enum(new).map_err(|mut error| {
            error.message += &format!("; name the enum for the set `{set}` with `@field`");
            error
        })?;
        Ok(Class::Enum(index))
    }

    /// Makes types of the new words that share a set with a type, or that trade places with one as in `.q8.f32` and
    /// `.f32.q8`. Only words of one enum keep their order.
    fn adopt_types(&mut self, forms: &[DraftForm<'_>], vocabulary: &mut Vocabulary) {
        let variants = || forms.iter().flat_map(|form| &form.variants);
        let mut types_before = HashMap::new();
        for variant in variants() {
            let mut count = 0;
            for slot in variant {
                let words: Vec<_> = slot.words.iter().map(|text| vocabulary.intern(text)).collect();
                let is_type = |word: &Word| vocabulary.enums[TYPE].members.contains(word);
                let is_new = |word: &Word| {
                    let text = vocabulary.text(*word);
                    let is_listed = vocabulary.enums.iter().any(|other| other.members.contains(word));
                    text.contains(|c: char| c.is_ascii_digit()) && !text.contains(':') && !is_listed
                };
                let has_type = words.iter().any(is_type);
                let mut moves = |word: &Word| !slot.optional && *types_before.entry(*word).or_insert(count) != count;
                if words.iter().all(|word| is_type(word) || is_new(word)) && (has_type || words.iter().any(&mut moves))
                {
                    count += 1;
                    if words.iter().any(is_new) {
                        self.extend_enum(TYPE, &words, vocabulary);
                    }
                }
            }
        }
    }

    /// Puts the new words of an added form into the enums that the instruction has: `.q8` in `add.q8` is a type.
    fn adapt(&mut self, variant: &Variant, first: &[DraftForm<'_>], vocabulary: &mut Vocabulary) {
        for slot in variant {
            let words: Vec<_> = slot.words.iter().map(|text| vocabulary.intern(text)).collect();
            let holds_some = |&index: &usize| words.iter().any(|word| vocabulary.enums[index].members.contains(word));
            let mut in_use =
                (0..vocabulary.enums.len()).filter(|&index| self.of_word.values().any(|&c| c == Class::Enum(index)));
            let known = words.iter().find_map(|word| self.of_word.get(word).copied());
            if let Some(Class::Enum(index)) = known.or_else(|| in_use.find(holds_some).map(Class::Enum)) {
                self.extend_enum(index, &words, vocabulary);
            }
        }
        for index in 0..vocabulary.enums.len() {
            let count = |this: &Self, vocabulary: &Vocabulary, variant: &Variant| {
                let required = variant.iter().filter(|slot| !slot.optional);
                required.filter(|slot| this.of(&slot.words[0], vocabulary) == Some(Class::Enum(index))).count()
            };
            let needed = first.iter().flat_map(|form| &form.variants).map(|other| count(self, vocabulary, other)).min();
            let mut required: Vec<_> = variant.iter().rev().filter(|slot| !slot.optional).collect();
            // The name of a type has its size in it.
            required.sort_by_key(|slot| slot.words[0].contains(|c: char| c.is_ascii_digit()) != (index == TYPE));
            for slot in required {
                let words: Vec<_> = slot.words.iter().map(|text| vocabulary.intern(text)).collect();
                let is_new = !self.of_word.contains_key(&words[0]) && self.shared_enum(&words, vocabulary).is_none();
                if is_new && Some(count(self, vocabulary, variant)) < needed {
                    self.extend_enum(index, &words, vocabulary);
                }
            }
        }
    }

    fn extend_enum(&mut self, index: usize, words: &[Word], vocabulary: &mut Vocabulary) {
        for &word in words {
            if *self.of_word.entry(word).or_insert(Class::Enum(index)) == Class::Enum(index) {
                vocabulary.add_member(index, word);
            }
        }
    }
}

/// `name`, or else the first of `name_2`, `name_3`... that is free.
pub(super) fn numbered(name: &str, separator: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidates =
        std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}{separator}{number}")));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or_default()
}
