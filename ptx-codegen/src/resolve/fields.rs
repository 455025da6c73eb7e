//! Gives an instruction its modifier fields, and each of its forms its rows.

use ptx_tables::{EnumInfo, Field, FieldKind, FieldQuirk, MAX_FIELDS, Word};

use super::classes::{Class, Classes, numbered};
use super::drafts::{Draft, DraftForm};
use super::expand::Slot;
use super::order::Order;
use super::vocabulary::Vocabulary;
use super::{Result, leak_all};
use crate::naming::{field_name, flag_name};
use crate::syntax::Text;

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
fn place(form: &DraftForm<'_>, variant: &[Slot], classes: &Classes, vocabulary: &Vocabulary) -> Vec<Vec<Placed>> {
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
                let nth = sequence.iter().filter(|other| other.key.0 == *class).count();
                let key = (*class, classes.position(form, *class, nth, vocabulary));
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
        let placed = form.variants.iter().flat_map(|variant| place(form, variant, classes, vocabulary));
        forms.push(placed.take(MAX_ROWS).collect());
        if forms.last().is_some_and(|rows| rows.len() == MAX_ROWS) {
            return Err(form
                .syntax
                .text
                .error(format!("this expands to {MAX_ROWS} sequences or more; use rules instead")));
        }
    }
    let of_kind = |is_quirk: bool| {
        let own = forms.iter().zip(&draft.forms).filter(move |(_, form)| form.syntax.quirk.is_some() == is_quirk);
        own.flat_map(|(sequences, _)| sequences)
    };
    // Quirks come last, so that they have no say in the order or the names of the other fields.
    let sequences = || of_kind(false).chain(of_kind(true));
    let keys = field_order(draft, sequences().collect(), vocabulary);
    if keys.len() > MAX_FIELDS {
        return Err(draft.place.error(format!("an instruction may have at most {MAX_FIELDS} modifier fields")));
    }

    let names = field_names(draft, &keys, sequences().flatten().collect(), classes, vocabulary)?;
    let fields = leak_all(keys.iter().zip(names).map(|(key, name)| {
        let allows = |sequence: &Vec<Placed>| sequence.iter().any(|placed| placed.key == *key);
        let requires = |sequence: &Vec<Placed>| sequence.iter().any(|placed| placed.key == *key && !placed.optional);
        let kind = match key.0 {
            Class::Flag(word) => FieldKind::Flag(word),
            Class::Enum(index) => FieldKind::Enum(enums[index]),
        };
        let (required, quirk) = match kind {
            _ if sequences().all(requires) => (true, None),
            _ if !of_kind(false).any(allows) => (false, Some(FieldQuirk::Extra)),
            FieldKind::Enum(_) if of_kind(false).all(requires) => (true, Some(FieldQuirk::Omitted)),
            _ => (false, None),
        };
        Field { name: name.leak(), kind, required, quirk, __non_exhaustive: () }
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
    let second_word = |name: Text| name.as_str()[draft.name.len() + 1..].split('.').next();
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
