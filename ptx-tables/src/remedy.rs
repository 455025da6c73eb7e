//! Finds the small changes that make a mnemonic valid.

use crate::{Form, Mnemonic, Word};

impl Mnemonic {
    /// Each valid mnemonic that has one more modifier, with that modifier, in the order of the spec.
    pub fn with_one_more(&self) -> Vec<(Word, Self)> {
        let mut additions = Vec::new();
        for row in self.info.proper_forms().flat_map(|form| form.rows) {
            let mut faults = (0..row.len()).filter(|&field| !self.row_allows(row, field));
            let fields = match (faults.next(), faults.next()) {
                (None, _) => 0..row.len(),
                (Some(only), None) => only..only + 1,
                _ => continue,
            };
            for field in fields.filter(|&field| self.modifiers.0[field] == 0) {
                for &value in self.info.choices[usize::from(row[field])] {
                    if value != 0 && !additions.contains(&(field, value)) {
                        additions.push((field, value));
                    }
                }
            }
        }
        let longer = |(field, value)| self.with(field, value).map(|longer| (longer.field(field), longer));
        additions.into_iter().filter_map(longer).collect()
    }

    /// Each valid mnemonic that has one modifier less, with that modifier.
    pub fn with_one_less(&self) -> Vec<(Word, Self)> {
        let held = (0..self.info.fields.len()).filter(|&field| self.modifiers.0[field] != 0);
        held.filter_map(|field| Some((self.field(field), self.with(field, 0)?))).collect()
    }

    /// The valid mnemonic that has untyped bits of the same size in place of one type, with the new type.
    pub(crate) fn with_bit_type(&self) -> Option<(Word, Self)> {
        (0..self.info.fields.len()).rev().find_map(|field| {
            let bits = format!(".b{}", self.isa.type_info(self.field(field))?.bits);
            let position = self.info.fields[field].members().iter().position(|&word| self.isa.text(word) == bits)?;
            let changed = self.with(field, position as u8 + 1)?;
            Some((changed.field(field), changed))
        })
    }

    /// Its forms, without those that ptxas takes only by accident.
    pub fn proper_forms(&self) -> impl Iterator<Item = &'static Form> {
        self.forms().filter(|form| form.quirk.is_none())
    }

    fn with(mut self, field: usize, value: u8) -> Option<Self> {
        self.modifiers.0[field] = value;
        self.proper_forms().next().is_some().then_some(self)
    }
}
