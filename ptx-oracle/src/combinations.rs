//! Chooses the combinations of modifiers that stand for a form.

use ptx_tables::{Form, InstructionInfo, Mnemonic, Modifiers, Stage};
use rustc_hash::FxHashSet;

use crate::Generator;
use crate::generator::{one_in, pick};

/// How many times the limit a form's combinations may number and still be listed in full.
const LISTING_FACTOR: usize = 32;
/// How many random combinations are tried for a pair of modifiers that rules may forbid.
const ATTEMPTS: usize = 24;

/// Two fields and their values.
type Pair = [(usize, u8); 2];

impl Generator {
    /// The valid modifier combinations of a form: all of them if there are at most `limit`. Otherwise enough to put
    /// each two modifiers together, or one with the absence of another, and a sample that fills up to `limit`.
    pub fn mnemonics(&mut self, info: &'static InstructionInfo, form: &'static Form, limit: usize) -> Vec<Mnemonic> {
        let isa = self.isa;
        let mnemonic = |modifiers| Mnemonic { isa, info, modifiers };
        let is_valid = |modifiers: &Modifiers| {
            let mut rules = form.rules.iter().filter(|rule| rule.stage == Stage::Modifiers);
            rules.all(|rule| mnemonic(*modifiers).eval(rule.holds, &()) != 0)
        };
        let choices = |row: &&[u8]| row.iter().map(|&choice| info.choices[usize::from(choice)]).collect();
        let rows: Vec<Vec<&[u8]>> = form.rows.iter().map(choices).collect();

        let size = |row: &Vec<&[u8]>| row.iter().map(|values| values.len()).fold(1, usize::saturating_mul);
        let mut candidates: Vec<Modifiers>;
        if rows.iter().map(size).fold(0, usize::saturating_add) <= limit.saturating_mul(LISTING_FACTOR) {
            candidates = rows.iter().flat_map(|row| product(row)).filter(is_valid).collect();
            self.rng.shuffle(&mut candidates);
        } else {
            candidates = self.cover_pairs(&rows, &is_valid);
            let sample = std::iter::repeat_with(|| {
                let row = self.rng.usize(..rows.len());
                self.draw(&rows[row])
            });
            candidates.extend(sample.take(limit.saturating_mul(ATTEMPTS)).filter(is_valid).take(limit));
        }

        let (mut seen, mut covered) = (FxHashSet::default(), FxHashSet::default());
        candidates.retain(|&modifiers| seen.insert(modifiers));
        if candidates.len() > limit {
            let (mut chosen, rest): (Vec<_>, Vec<_>) =
                candidates.into_iter().partition(|modifiers| cover(&mut covered, modifiers, info.fields.len()));
            chosen.extend(rest.into_iter().take(limit.saturating_sub(chosen.len())));
            candidates = chosen;
        }
        candidates.into_iter().map(mnemonic).collect()
    }

    fn cover_pairs(&mut self, rows: &[Vec<&[u8]>], is_valid: &dyn Fn(&Modifiers) -> bool) -> Vec<Modifiers> {
        let (mut found, mut covered) = (Vec::new(), FxHashSet::default());
        for row in rows {
            let settings = row.iter().enumerate().flat_map(|(field, values)| values.iter().map(move |&v| (field, v)));
            let settings: Vec<_> = settings.collect();
            let pairs = settings.iter().flat_map(|&a| settings.iter().filter(move |b| a.0 < b.0).map(move |&b| [a, b]));
            for pair in pairs {
                if covered.contains(&pair) {
                    continue;
                }
                let mut attempts = (0..ATTEMPTS).map(|_| {
                    let mut modifiers = self.draw(row);
                    pair.iter().for_each(|&(field, value)| modifiers.0[field] = value);
                    modifiers
                });
                if let Some(modifiers) = attempts.find(is_valid) {
                    cover(&mut covered, &modifiers, row.len());
                    found.push(modifiers);
                }
            }
        }
        found
    }

    /// A random member of a row. Optional modifiers are often left out, since rules mostly forbid their meeting.
    fn draw(&mut self, row: &[&[u8]]) -> Modifiers {
        let mut modifiers = Modifiers::default();
        for (value, values) in modifiers.0.iter_mut().zip(row) {
            if !values.contains(&0) || one_in(&mut self.rng, 2) {
                *value = pick(&mut self.rng, values);
            }
        }
        modifiers
    }
}

fn product(row: &[&[u8]]) -> Vec<Modifiers> {
    row.iter().enumerate().fold(vec![Modifiers::default()], |partial, (field, values)| {
        let with = |mut modifiers: Modifiers, value| {
            modifiers.0[field] = value;
            modifiers
        };
        partial.iter().flat_map(|&modifiers| values.iter().map(move |&value| with(modifiers, value))).collect()
    })
}

/// Notes the pairs in a combination, and tells whether any is new. A field also pairs with itself.
fn cover(covered: &mut FxHashSet<Pair>, modifiers: &Modifiers, fields: usize) -> bool {
    let before = covered.len();
    for a in 0..fields {
        covered.extend((a..fields).map(|b| [(a, modifiers.0[a]), (b, modifiers.0[b])]));
    }
    covered.len() > before
}
