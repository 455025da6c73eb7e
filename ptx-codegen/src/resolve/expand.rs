//! Replaces the sets and groups of a form by plain sequences of choices.

use super::Result;
use super::scope::Scopes;
use crate::syntax::{Element, Set, Text};

/// The most sequences that a form may expand to.
const MAX_VARIANTS: usize = 4096;

/// One position in a mnemonic, and the single modifiers that can stand there.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Slot {
    pub(super) words: Vec<String>,
    pub(super) optional: bool,
    /// The set that the words came from.
    pub(super) set: Option<&'static str>,
}

/// A sequence of independent slots. A form is the union of its variants.
pub(super) type Variant = Vec<Slot>;

pub(super) struct Expander<'a, 's> {
    scopes: &'s Scopes<'a>,
    /// The sets being expanded. Inside `.clamp = { .trap, .clamp }`, the name is a plain modifier.
    open: Vec<&'static str>,
    /// The sets that were used, in order.
    pub(super) used: Vec<&'a Set>,
}

impl<'a, 's> Expander<'a, 's> {
    pub(super) fn new(scopes: &'s Scopes<'a>) -> Self {
        Self { scopes, open: Vec::new(), used: Vec::new() }
    }

    pub(super) fn sequence(&mut self, elements: &[Element], place: Text) -> Result<Vec<Variant>> {
        let mut variants = vec![Variant::new()];
        for element in elements {
            let endings = self.element(element, place)?;
            if variants.len() * endings.len() > MAX_VARIANTS {
                return Err(
                    place.error(format!("this expands to more than {MAX_VARIANTS} sequences; use rules instead"))
                );
            }
            variants = variants.iter().flat_map(|start| endings.iter().map(|end| [&start[..], end].concat())).collect();
            if variants.iter().any(|variant| variant.len() > ptx_tables::MAX_FIELDS) {
                return Err(place.error(format!("a form may have at most {} modifiers", ptx_tables::MAX_FIELDS)));
            }
        }
        Ok(variants)
    }

    /// The members of a set that holds only single words.
    pub(super) fn single_words(&mut self, members: &[Vec<Element>], place: Text) -> Result<Vec<String>> {
        match &self.choice(members, false, None, place)?[..] {
            [variant] if variant.len() == 1 => Ok(variant[0].words.clone()),
            _ => Err(place.error("each member of this set must be a single word")),
        }
    }

    /// The members, without dots, of the set of opcodes, suffixes or constants with this name.
    pub(super) fn plain_set(&mut self, name: &str, place: Text) -> Result<Option<Vec<String>>> {
        let Some(set) = self.use_set(name) else { return Ok(None) };
        let words = Expander::new(&Scopes::default()).single_words(&set.members, place)?;
        Ok(Some(words.into_iter().map(|word| word[1..].to_owned()).collect()))
    }

    pub(super) fn use_set(&mut self, name: &str) -> Option<&'a Set> {
        let set = self.scopes.set(name)?;
        if !self.used.iter().any(|other| std::ptr::eq(*other, set)) {
            self.used.push(set);
        }
        Some(set)
    }

    fn element(&mut self, element: &Element, place: Text) -> Result<Vec<Variant>> {
        let (stem, suffixes) = match element {
            Element::Group { optional, alternatives } => return self.choice(alternatives, *optional, None, place),
            Element::Word { stem, .. } if **stem == *"none" && !stem.source.text[..stem.start].ends_with('.') => {
                return Ok(vec![Variant::new()]);
            }
            Element::Word { stem, suffixes } => (*stem, suffixes),
        };
        let name = format!(".{stem}");
        if suffixes == &[""]
            && !self.open.contains(&stem.as_str())
            && let Some(set) = self.use_set(&name)
        {
            if self.open.len() == 8 {
                return Err(stem.error("sets may be nested at most 8 deep"));
            }
            self.open.push(stem.as_str());
            let variants = self.choice(&set.members, false, Some(stem.as_str()), place);
            self.open.pop();
            return variants;
        }
        let mut words = Vec::new();
        for suffix in suffixes {
            for suffix in self.plain_set(suffix, stem)?.unwrap_or_else(|| vec![suffix.clone()]) {
                words.extend(expand_range(&format!("{name}{suffix}"), stem)?);
            }
        }
        Ok(vec![vec![Slot { words, optional: false, set: None }]])
    }

    /// The alternatives that are one word share a slot; each longer one is a variant of its own.
    fn choice(
        &mut self,
        alternatives: &[Vec<Element>],
        optional: bool,
        set: Option<&'static str>,
        place: Text,
    ) -> Result<Vec<Variant>> {
        let mut shared = Slot { words: Vec::new(), optional, set };
        let mut variants = Vec::new();
        for alternative in alternatives {
            for mut variant in self.sequence(alternative, place)? {
                match &mut variant[..] {
                    [] => shared.optional = true,
                    [slot] => {
                        shared.optional |= slot.optional;
                        shared.set = shared.set.or(slot.set);
                        shared.words.append(&mut slot.words);
                    }
                    _ => variants.push(variant),
                }
            }
            if variants.len().max(shared.words.len()) > MAX_VARIANTS {
                return Err(place.error(format!("this choice has more than {MAX_VARIANTS} members")));
            }
        }
        if !shared.words.is_empty() {
            variants.insert(0, vec![shared]);
        } else if shared.optional {
            variants.insert(0, Variant::new());
        }
        Ok(variants)
    }
}

/// `.n<8..24/8>` gives `.n8`, `.n16` and `.n24`.
fn expand_range(word: &str, place: Text) -> Result<Vec<String>> {
    let Some((before, (range, after))) = word.split_once('<').and_then(|(a, rest)| Some((a, rest.split_once('>')?)))
    else {
        return Ok(vec![word.into()]);
    };
    let numbers: Vec<Option<u16>> = range.replace("..", "/").split('/').map(|number| number.parse().ok()).collect();
    match (numbers[0], numbers[1], numbers.get(2).copied().unwrap_or(Some(1))) {
        (Some(low), Some(high), Some(step @ 1..)) if low <= high && (high - low) / step < 256 => {
            Ok((low..=high).step_by(step.into()).map(|number| format!("{before}{number}{after}")).collect())
        }
        _ => Err(place.error("a range must ascend, and have at most 256 members")),
    }
}
