//! The spellings of a form as a grid with one axis for each modifier, and parts of it as few forms.
//!
//! `ld` alone has over a million spellings. Modifiers that no one tells apart share a cell, which leaves thousands.

use anyhow::{Result, ensure};
use ptx_codegen::{Slot, Variant};

/// The most cells that a grid may have.
const MAX_CELLS: usize = 1 << 20;

/// The spellings of a sequence of slots.
pub struct Grid<'a> {
    slots: &'a [Slot],
    /// For each slot, its classes of interchangeable words. An empty class stands for leaving the slot out.
    axes: Vec<Vec<Vec<&'a str>>>,
}

/// For each axis, some positions on it.
type Region = Vec<Vec<usize>>;

impl<'a> Grid<'a> {
    /// Words of a slot share a class if they have the same signature.
    pub fn new<K: PartialEq>(slots: &'a [Slot], mut signature: impl FnMut(&str) -> K) -> Result<Self> {
        let axis = |slot: &'a Slot| {
            let mut classes: Vec<(K, Vec<&str>)> = Vec::new();
            for word in &slot.words {
                let key = signature(word);
                match classes.iter_mut().find(|class| class.0 == key) {
                    Some(class) => class.1.push(word),
                    None => classes.push((key, vec![word])),
                }
            }
            slot.optional.then(Vec::new).into_iter().chain(classes.into_iter().map(|class| class.1)).collect()
        };
        let axes: Vec<Vec<_>> = slots.iter().map(axis).collect();
        let cells = axes.iter().map(Vec::len).fold(1, usize::saturating_mul);
        ensure!(cells <= MAX_CELLS, "a form has more than {MAX_CELLS} different kinds of spelling");
        Ok(Self { slots, axes })
    }

    /// One spelling of each cell, as its modifiers.
    pub fn cells(&self) -> impl Iterator<Item = Vec<&'a str>> {
        (0..self.axes.iter().map(Vec::len).product()).map(|cell| {
            let classes = self.axes.iter().zip(self.position(cell)).map(|(axis, at)| &axis[at]);
            classes.filter_map(|class| class.first().copied()).collect()
        })
    }

    fn position(&self, mut cell: usize) -> Vec<usize> {
        let step = |axis: &Vec<_>| {
            let at = cell % axis.len();
            cell /= axis.len();
            at
        };
        self.axes.iter().map(step).collect()
    }

    fn cells_in(&self, region: &Region) -> Vec<usize> {
        self.axes.iter().zip(region).rev().fold(vec![0], |cells, (axis, positions)| {
            cells.iter().flat_map(|cell| positions.iter().map(move |at| cell * axis.len() + at)).collect()
        })
    }

    /// Sequences that together spell exactly the chosen cells. A slot that keeps all its words keeps its set's name.
    pub fn cover(&self, chosen: &[bool]) -> Vec<Variant> {
        let mut regions = Vec::new();
        let mut uses = vec![0u32; chosen.len()];
        for seed in 0..chosen.len() {
            if chosen[seed] && uses[seed] == 0 {
                let region = self.grow(seed, chosen);
                self.cells_in(&region).into_iter().for_each(|cell| uses[cell] += 1);
                regions.push(region);
            }
        }
        regions.retain(|region| {
            let cells = self.cells_in(region);
            let is_needed = cells.iter().any(|&cell| uses[cell] == 1);
            cells.into_iter().filter(|_| !is_needed).for_each(|cell| uses[cell] -= 1);
            is_needed
        });
        regions.iter().map(|region| self.variant(region)).collect()
    }

    /// A region of chosen cells around `seed` that cannot grow. Whole axes come first, since they read best.
    fn grow(&self, seed: usize, chosen: &[bool]) -> Region {
        let mut region: Region = self.position(seed).into_iter().map(|at| vec![at]).collect();
        for whole_only in [true, false] {
            for (index, axis) in self.axes.iter().enumerate() {
                let fits = |&at: &usize| {
                    let mut slice = region.clone();
                    slice[index] = vec![at];
                    self.cells_in(&slice).into_iter().all(|cell| chosen[cell])
                };
                let positions: Vec<_> = (0..axis.len()).filter(fits).collect();
                if !whole_only || positions.len() == axis.len() {
                    region[index] = positions;
                }
            }
        }
        region
    }

    fn variant(&self, region: &Region) -> Variant {
        let narrow = |((slot, axis), positions): ((&Slot, &Vec<Vec<&str>>), &Vec<usize>)| {
            let is_kept = |word: &&String| positions.iter().any(|&at| axis[at].contains(&word.as_str()));
            let words: Vec<_> = slot.words.iter().filter(is_kept).cloned().collect();
            let optional = positions.iter().any(|&at| axis[at].is_empty());
            Slot { set: slot.set.filter(|_| words.len() == slot.words.len()), words, optional }
        };
        self.slots.iter().zip(&self.axes).zip(region).map(narrow).filter(|slot| !slot.words.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn spellings(slots: &[Slot]) -> Vec<String> {
        Grid::new(slots, str::to_owned).unwrap().cells().map(|words| words.concat()).collect()
    }

    #[test]
    fn a_cover_spells_exactly_the_chosen_cells() {
        let slot =
            |words: &str, optional| Slot { words: words.split(' ').map(Into::into).collect(), optional, set: None };
        let slots = [slot(".a .b .c", true), slot(".d", true), slot(".e .f .g .h", false)];
        let (grid, all) = (Grid::new(&slots, str::to_owned).unwrap(), spellings(&slots));
        let mut rng = ptx_oracle::Rng::with_seed(1);
        for density in 0..=50 {
            let chosen: Vec<_> = all.iter().map(|_| rng.u32(..50) < density).collect();
            let expected: BTreeSet<_> =
                all.iter().zip(&chosen).filter(|pair| *pair.1).map(|pair| pair.0.clone()).collect();
            let covered: BTreeSet<_> = grid.cover(&chosen).iter().flat_map(|variant| spellings(variant)).collect();
            assert_eq!(covered, expected);
        }
        assert_eq!(grid.cover(&[true; 32]), [slots]);
    }
}
