//! Sorts an instruction's modifiers into enums and flags, and those into fields.

use std::collections::HashMap;

use ptx_tables::{EnumInfo, Field, FieldKind, MAX_FIELDS, Word};

use super::drafts::{Draft, DraftForm};
use super::expand::{Slot, Variant};
use super::order::Order;
use super::vocabulary::{OpenEnum, TYPE, Vocabulary};
use super::{Result, leak_all};
use crate::naming::{field_name, flag_name, type_name};
use crate::syntax::Annotation;

/// What a modifier is within one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Flag(Word),
    /// An index into the vocabulary's enums.
    Enum(usize),
}

#[derive(Default)]
pub(super) struct Classes {
    of_word: HashMap<Word, Class>,
    /// The names that `@field` gives to the fields of a class.
    names: HashMap<Class, Vec<String>>,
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
fn numbered(name: &str, separator: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidates =
        std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}{separator}{number}")));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or_default()
}

/// A field is the nth of its class.
type FieldKey = (Class, usize);

/// A slot whose words all belong to one field.
#[derive(Clone)]
struct Placed {
    key: FieldKey,
    words: Vec<Word>,
    optional: bool,
    set: Option<&'static str>,
}

/// An instruction's modifier fields, and the rows of each of its forms.
pub(super) struct Layout {
    pub(super) fields: &'static [Field],
    pub(super) choices: &'static [&'static [u8]],
    pub(super) rows: Vec<&'static [&'static [u8]]>,
    /// Every modifier that some form has.
    pub(super) words: Vec<Word>,
}

/// Splits a variant until each slot fills one definite field.
fn place(variant: &[Slot], classes: &Classes, vocabulary: &Vocabulary) -> Vec<Vec<Placed>> {
    let class_of = |text: &String| vocabulary.word(text).map(|word| (classes.of_word[&word], word));
    let mut sequences = vec![Vec::<Placed>::new()];
    for (position, slot) in variant.iter().enumerate() {
        let mut options: Vec<(Class, Vec<Word>)> = Vec::new();
        for (class, word) in slot.words.iter().filter_map(class_of) {
            match options.iter_mut().find(|option| option.0 == class) {
                Some(option) => option.1.push(word),
                None => options.push((class, vec![word])),
            }
        }
        // Leaving a modifier out moves later ones of its class up by a field.
        let mut later = variant[position + 1..].iter().flat_map(|slot| &slot.words).filter_map(class_of);
        let shifts = slot.optional && later.any(|(class, _)| options.iter().any(|option| option.0 == class));
        let mut longer = if shifts { sequences.clone() } else { Vec::new() };
        for sequence in sequences.iter().take(MAX_ROWS) {
            for (class, words) in &options {
                let key = (*class, sequence.iter().filter(|other| other.key.0 == *class).count());
                let placed = Placed { key, words: words.clone(), optional: slot.optional && !shifts, set: slot.set };
                longer.push([&sequence[..], &[placed]].concat());
            }
        }
        sequences = longer;
    }
    sequences
}

/// The most rows that a form may have.
const MAX_ROWS: usize = 4096;

pub(super) fn lay_out(
    draft: &Draft<'_>,
    classes: &Classes,
    vocabulary: &Vocabulary,
    enums: &'static [&'static EnumInfo],
) -> Result<Layout> {
    let mut forms: Vec<Vec<Vec<Placed>>> = Vec::new();
    for form in &draft.forms {
        let placed = form.variants.iter().flat_map(|variant| place(variant, classes, vocabulary));
        forms.push(placed.take(MAX_ROWS).collect());
        if forms.last().is_some_and(|rows| rows.len() == MAX_ROWS) {
            return Err(form
                .syntax
                .text
                .error(format!("this expands to {MAX_ROWS} sequences or more; use rules instead")));
        }
    }
    let sequences = || forms.iter().flatten();
    let keys = field_order(draft, sequences().collect(), vocabulary);
    if keys.len() > MAX_FIELDS {
        return Err(draft.place.error(format!("an instruction may have at most {MAX_FIELDS} modifier fields")));
    }

    let names = field_names(draft, &keys, sequences().flatten().collect(), classes, vocabulary)?;
    let fields = leak_all(keys.iter().zip(names).map(|(key, name)| Field {
        name: name.leak(),
        kind: match key.0 {
            Class::Flag(word) => FieldKind::Flag(word),
            Class::Enum(index) => FieldKind::Enum(enums[index]),
        },
        required: sequences().all(|sequence| sequence.iter().any(|placed| placed.key == *key && !placed.optional)),
    }));

    let mut choices: Vec<Vec<u8>> = Vec::new();
    let mut choice = |field: &Field, placed: Option<&Placed>| {
        let allowed =
            (1..=u8::MAX).zip(field.members()).filter(|(_, word)| placed.is_some_and(|p| p.words.contains(word)));
        let absent = placed.is_none_or(|placed| placed.optional).then_some(0);
        let values: Vec<u8> = absent.into_iter().chain(allowed.map(|(value, _)| value)).collect();
        let index = choices.iter().position(|other| *other == values).unwrap_or_else(|| {
            choices.push(values);
            choices.len() - 1
        });
        u8::try_from(index).map_err(|_| draft.place.error("an instruction may have at most 256 different sets"))
    };
    let mut rows = Vec::new();
    for form in &forms {
        let row = |sequence: &Vec<Placed>| {
            let placed = keys.iter().map(|key| sequence.iter().find(|placed| placed.key == *key));
            super::try_leak_all(fields.iter().zip(placed).map(|(field, placed)| choice(field, placed)))
        };
        rows.push(super::try_leak_all(form.iter().map(row))?);
    }
    let words = sequences().flatten().flat_map(|placed| placed.words.iter().copied()).collect();
    Ok(Layout { fields, choices: leak_all(choices.into_iter().map(|values| &*values.leak())), rows, words })
}

/// Where forms disagree, what ptxas needs wins: the order within a class, then the words of a name, then earlier forms.
fn field_order(draft: &Draft<'_>, sequences: Vec<&Vec<Placed>>, vocabulary: &Vocabulary) -> Vec<FieldKey> {
    let mut order = Order::new();
    for placed in sequences.iter().copied().flatten() {
        order.request(
            &(placed.key.1.saturating_sub(1)..=placed.key.1).map(|nth| (placed.key.0, nth)).collect::<Vec<_>>(),
        );
    }
    let second_word = |name: crate::syntax::Text| name.as_str()[draft.name.len() + 1..].split('.').next();
    let glued: Vec<_> =
        draft.long_names().filter_map(|name| vocabulary.word(&format!(".{}", second_word(name)?))).collect();
    let has_long_name =
        |sequence: &[Placed]| sequence.first().is_some_and(|p| p.words.iter().any(|w| glued.contains(w)));
    let (named, others): (Vec<_>, Vec<_>) = sequences.into_iter().partition(|sequence| has_long_name(sequence));
    for sequence in named.into_iter().chain(others) {
        order.request(&sequence.iter().map(|placed| placed.key).collect::<Vec<_>>());
    }
    order.finish()
}

fn field_names(
    draft: &Draft<'_>,
    keys: &[FieldKey],
    placed: Vec<&Placed>,
    classes: &Classes,
    vocabulary: &Vocabulary,
) -> Result<Vec<String>> {
    let mut taken: Vec<String> = super::operands::field_names(draft)?.into_iter().flatten().collect();
    let mut names = vec![String::new(); keys.len()];
    // Fields are named in the order of their first use, so that an added form renames none.
    for Placed { key: key @ (class, nth), set, .. } in placed {
        let Some(name) = keys.iter().position(|other| other == key).map(|index| &mut names[index]) else { continue };
        if !name.is_empty() {
            continue;
        }
        *name = match (classes.names.get(class).and_then(|names| names.get(*nth)), *class, set) {
            (Some(given), ..) => given.clone(),
            (None, Class::Flag(word), _) => flag_name(vocabulary.text(word)),
            (None, Class::Enum(index), set) => {
                let usual = vocabulary.enums[index].field;
                field_name(if *nth == 0 { usual.or(*set) } else { set.or(usual) }.unwrap_or("mode"))
            }
        };
        if taken.contains(name) && !draft.forms.iter().any(|form| form.adapts) {
            let message = format!("`{}` would have two fields `{name}`; name one with `@field`", draft.name);
            return Err(draft.place.error(message));
        }
        *name = numbered(name, "_", |name| taken.iter().any(|other| other == name));
        taken.push(name.clone());
    }
    Ok(names)
}
