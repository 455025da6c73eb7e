//! Finds the spellings of a section that the spec lacks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use ptx_codegen::{Expansion, Slot, Variant};
use ptx_tables::{InstructionInfo, MAX_OPERANDS};

use super::known::Disagreement;
use super::line::Place;
use super::manual::Section;
use super::reading::Reading;
use crate::grid::Grid;
use crate::lookup::{Layouts, Lookup, written_layouts};
use crate::notation;

/// What the spec lacks of one form of the manual, for one instruction.
pub struct Gap {
    pub place: Place,
    pub instruction: String,
    pub is_new_instruction: bool,
    /// The modifiers that the instruction has in no form.
    pub new_words: Vec<String>,
    /// The layouts of operands that no spelling has.
    pub new_layouts: Layouts,
    pub drafts: Vec<Draft>,
}

/// A form that the spec lacks.
#[derive(PartialEq)]
pub struct Draft {
    pub form: String,
    pub sets: Vec<String>,
    /// Whether each of its spellings has one of the new words.
    pub needs_new_word: bool,
}

pub struct Comparison<'a> {
    pub lookup: &'a Lookup,
    pub known: &'a [Disagreement],
    pub section: &'a Section,
    pub reading: &'a Reading,
}

impl Comparison<'_> {
    pub fn gaps(&self, expansion: &Expansion<'_>) -> Result<Vec<Gap>> {
        let place = self.reading.place(expansion.form.text);
        let gaps = expansion.opcodes.iter().map(|opcode| self.gaps_of(opcode, expansion, place));
        let gaps = gaps.collect::<Result<Vec<_>>>().with_context(|| place.to_string())?;
        Ok(gaps.into_iter().flatten().collect())
    }

    fn gaps_of(&self, opcode: &str, expansion: &Expansion<'_>, place: Place) -> Result<Vec<Gap>> {
        let operands = &expansion.form.operands;
        let count: usize = operands.iter().map(|operand| operand.parts.len().max(1)).sum();
        ensure!(count <= 2 * MAX_OPERANDS && operands.len() <= MAX_OPERANDS, "this form has too many operands");
        let layouts = written_layouts(operands, ", ");
        let known: Vec<_> = self.known.iter().filter(|entry| entry.concerns_family(opcode)).collect();
        let is_excused = |name: &str, covers: &dyn Fn(&Disagreement) -> bool| {
            let entry = known.iter().find(|entry| entry.concerns(name) && covers(entry));
            entry.inspect(|entry| entry.seen_at.set(entry.seen_at.get().or(Some(place)))).is_some()
        };
        let signature = |word: &str| {
            let in_heading = self.section.names.iter().any(|name| name.split('.').any(|piece| piece == &word[1..]));
            let in_list: Vec<_> = known.iter().map(|entry| entry.signature(word)).collect();
            let identity = (in_heading || self.reading.doubtful.contains(word)).then(|| word.to_owned());
            (self.lookup.signature(opcode, word), in_list, identity)
        };

        // For each variant, its grid, and for each cell its instruction and whether the spec has it.
        let mut grids = Vec::new();
        let mut unmatched = layouts.clone();
        for slots in &expansion.variants {
            let grid = Grid::new(slots, signature)?;
            let judge = |words: Vec<&str>| {
                let taken = self.lookup.layouts(opcode, &words);
                unmatched.retain(|layout| !taken.contains(layout));
                let (name, is_there) = (self.name(opcode, &words), !taken.is_disjoint(&layouts));
                let is_doubtful = words.iter().any(|word| self.reading.doubtful.contains(*word));
                let counts = is_there || !is_doubtful && !is_excused(&name, &|entry| entry.covers_spelling(&words));
                counts.then_some((name, is_there))
            };
            let cells: Vec<_> = grid.cells().map(judge).collect();
            grids.push((grid, cells));
        }

        // Operands that are new to a spelling of the spec need a draft of that spelling too.
        let present: BTreeSet<_> =
            grids.iter().flat_map(|(_, cells)| cells.iter().flatten()).filter(|it| it.1).collect();
        let is_new =
            |layout: &String| present.iter().any(|it| !is_excused(&it.0, &|entry| entry.covers_operands(layout)));
        unmatched.retain(is_new);
        let mut lacking = BTreeMap::<&String, Vec<Variant>>::new();
        for (grid, cells) in &grids {
            let is_lacking = |cell: &&(String, bool)| !cell.1 || !unmatched.is_empty();
            for name in cells.iter().flatten().filter(is_lacking).map(|cell| &cell.0).collect::<BTreeSet<_>>() {
                let is_chosen = |cell: &Option<_>| cell.as_ref().filter(is_lacking).is_some_and(|cell| cell.0 == *name);
                lacking.entry(name).or_default().extend(grid.cover(&cells.iter().map(is_chosen).collect::<Vec<_>>()));
            }
        }
        let gap = |(name, variants): (&String, Vec<Variant>)| {
            let gap = self.gap(opcode, expansion, name, &variants);
            Gap { place, new_layouts: unmatched.clone(), ..gap }
        };
        Ok(lacking.into_iter().map(gap).collect())
    }

    /// The instruction of a spelling. A longer name in the heading is a new one, unless its words are modifiers.
    fn name(&self, opcode: &str, words: &[&str]) -> String {
        let spelling = format!("{opcode}{}.", words.concat());
        let titled =
            self.section.names.iter().filter(|name| spelling.strip_prefix(*name).is_some_and(|it| it.starts_with('.')));
        let titled = titled.max_by_key(|name| name.len());
        let Some(info) = self.lookup.instruction(opcode, words) else { return titled.map_or(opcode, |it| it).into() };
        let is_new = |name: &&String| {
            let mut further = name.split('.').skip(info.name.split('.').count());
            further.any(|word| !self.lookup.has_word(info, &format!(".{word}")))
        };
        titled.filter(is_new).map_or(info.name, |it| it).into()
    }

    fn gap(&self, opcode: &str, expansion: &Expansion<'_>, name: &str, variants: &[Variant]) -> Gap {
        let info: Option<&InstructionInfo> = self.lookup.isa.instruction(name);
        let mut new_words: Vec<String> = Vec::new();
        for word in variants.iter().flatten().flat_map(|slot| &slot.words) {
            if !new_words.contains(word) && info.is_some_and(|info| !self.lookup.has_word(info, word)) {
                new_words.push(word.clone());
            }
        }

        let text = expansion.form.text.tidy();
        let names_operand = |name: &str| {
            let mut operands = expansion.form.operands.iter().flat_map(|it| std::iter::once(it).chain(&it.parts));
            operands.any(|operand| *operand.name == *name || operand.selector.is_some_and(|set| *set == *name))
        };
        let operand_sets = || self.reading.sets().filter(|set| set.names.iter().any(|name| names_operand(name)));
        let draft = |slots: &Variant| {
            let (form, mut sets) = notation::form(opcode, slots, notation::operands_of(&text));
            sets.extend(operand_sets().map(|set| format!("{};", set.text.tidy().trim_end_matches(';'))));
            let is_new = |slot: &Slot| !slot.optional && slot.words.iter().all(|word| new_words.contains(word));
            Draft { form, sets, needs_new_word: slots.iter().any(is_new) }
        };
        Gap {
            place: self.section.place,
            instruction: name.into(),
            is_new_instruction: info.is_none(),
            drafts: variants.iter().map(draft).collect(),
            new_words,
            new_layouts: Layouts::new(),
        }
    }
}
