//! Replaces the sets and groups of a form by plain sequences of choices.

use super::Result;
use super::scope::Scopes;
use crate::syntax::{Element, File, Form, Set, Text};

/// The most sequences that a form may expand to.
const MAX_VARIANTS: usize = 4096;

/// The most words that may be visited for one form. Sets that repeat each other multiply.
const MAX_STEPS: usize = 1 << 16;

/// One position in a mnemonic, and the single modifiers that can stand there.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// The modifiers, with their dots.
    pub words: Vec<String>,
    /// Whether the position may stay empty.
    pub optional: bool,
    /// The set that the words came from, without its dot.
    pub set: Option<&'static str>,
}

/// A sequence of independent slots. A form is the union of its variants.
pub type Variant = Vec<Slot>;

/// The mnemonics that a form stands for.
#[derive(Clone, Debug)]
pub struct Expansion<'a> {
    /// The form.
    pub form: &'a Form,
    /// Its first word, or the members of the set that stands there.
    pub opcodes: Vec<String>,
    /// What may follow each opcode.
    pub variants: Vec<Variant>,
    /// The sets that the modifiers come from.
    pub sets: Vec<&'a Set>,
}

/// Expands every form of a file on its own, with no regard for the rest of the spec.
pub fn expand(file: &File) -> Vec<Result<Expansion<'_>>> {
    let mut expansions = Vec::new();
    for entry in &file.entries {
        for (index, block) in entry.blocks.iter().enumerate() {
            let scopes = Scopes::of_block(file, entry, index);
            expansions.extend(block.forms.iter().map(|form| Expansion::new(form, &scopes)));
        }
    }
    expansions
}

impl<'a> Expansion<'a> {
    pub(super) fn new(form: &'a Form, scopes: &Scopes<'a>) -> Result<Self> {
        let opcodes = Expander::new(scopes).plain_set(&form.opcode, form.opcode)?;
        let opcodes = opcodes.unwrap_or_else(|| vec![form.opcode.to_string()]);
        let mut expander = Expander::new(scopes);
        let variants = expander.sequence(&form.elements, form.text)?;
        Ok(Self { form, opcodes, variants, sets: expander.used })
    }
}

pub(super) struct Expander<'a, 's> {
    scopes: &'s Scopes<'a>,
    /// The sets being expanded. Inside `.clamp = { .trap, .clamp }`, the name is a plain modifier.
    open: Vec<&'static str>,
    /// The sets that were used, in order.
    pub(super) used: Vec<&'a Set>,
    steps: usize,
}

impl<'a, 's> Expander<'a, 's> {
    pub(super) fn new(scopes: &'s Scopes<'a>) -> Self {
        Self { scopes, open: Vec::new(), used: Vec::new(), steps: 0 }
    }

    fn sequence(&mut self, elements: &[Element], place: Text) -> Result<Vec<Variant>> {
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
        let Some(members) = self.use_set(name) else { return Ok(None) };
        let words = Expander::new(&Scopes::default()).single_words(&members, place)?;
        Ok(Some(words.into_iter().map(|word| word[1..].to_owned()).collect()))
    }

    /// The members of the set with this name.
    pub(super) fn use_set(&mut self, name: &str) -> Option<Vec<Vec<Element>>> {
        let sets = self.scopes.sets(name);
        for &set in &sets {
            if !self.used.iter().any(|other| std::ptr::eq(*other, set)) {
                self.used.push(set);
            }
        }
        (!sets.is_empty()).then(|| sets.iter().flat_map(|set| set.members.iter().cloned()).collect())
    }

    /// Replaces each `::piece` of a word that names a set, as in `.collector::buffer::op`.
    fn with_suffix_sets(&mut self, word: &str, place: Text) -> Result<Vec<String>> {
        let mut pieces = word.split("::");
        let mut words: Vec<String> = pieces.next().into_iter().map(String::from).collect();
        for piece in pieces.map(|piece| format!("::{piece}")) {
            let endings = self.plain_set(&piece, place)?.unwrap_or_else(|| vec![piece]);
            self.spend(words.len() * endings.len(), place)?;
            words = words.iter().flat_map(|start| endings.iter().map(move |end| format!("{start}{end}"))).collect();
        }
        Ok(words)
    }

    fn spend(&mut self, steps: usize, place: Text) -> Result<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            return Err(place.error(format!("this expands to more than {MAX_STEPS} words; use rules instead")));
        }
        Ok(())
    }

    fn element(&mut self, element: &Element, place: Text) -> Result<Vec<Variant>> {
        self.spend(1, place)?;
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
            && let Some(members) = self.use_set(&name)
        {
            if self.open.len() == 8 {
                return Err(stem.error("sets may be nested at most 8 deep"));
            }
            self.open.push(stem.as_str());
            let variants = self.choice(&members, false, Some(stem.as_str()), place);
            self.open.pop();
            return variants;
        }
        if stem.strip_suffix("type").is_some_and(|letter| letter.len() <= 1) && self.open.is_empty() {
            return Err(stem.error(format!("undefined set `{name}`")));
        }
        let mut words = Vec::new();
        for suffix in suffixes {
            for word in self.with_suffix_sets(&format!("{name}{suffix}"), stem)? {
                let range = expand_range(&word, stem)?;
                self.spend(range.len(), place)?;
                words.extend(range);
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
        let mut seen = std::collections::HashSet::new();
        shared.words.retain(|word| seen.insert(word.clone()));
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
