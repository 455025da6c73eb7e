//! Matches modifiers, in any order, and operands against the forms of an instruction.

use std::fmt;

use crate::{
    Accepts, Brackets, Form, Ignored, InstructionInfo, Isa, Mismatch, Modifiers, OperandInfo, Rule, Shape, Stage, Word,
};

/// Which operand fields, or which parts of an operand, are present: bit *n* stands for [`OperandInfo::field`] *n*.
pub type Presence = u16;

/// An instruction with its modifiers, but without operands.
#[derive(Clone, Copy)]
pub struct Mnemonic {
    /// The spec that it belongs to.
    pub isa: &'static Isa,
    /// The instruction.
    pub info: &'static InstructionInfo,
    /// The value of each field.
    pub modifiers: Modifiers,
}

impl Isa {
    /// Reads a mnemonic such as `ld.global.u32`, followed by the modifiers that white space parts from it.
    ///
    /// # Errors
    /// If no form has these modifiers.
    pub fn mnemonic(&'static self, joined: &str, spaced: &[&str]) -> Result<Mnemonic, Mismatch> {
        self.read_mnemonic(joined, spaced).map(|(mnemonic, _)| mnemonic)
    }

    /// [`Isa::mnemonic`], along with the first modifier that was dropped because ptxas skips it, or [`Word::NONE`].
    ///
    /// # Errors
    /// If no form has these modifiers.
    pub fn read_mnemonic(&'static self, joined: &str, spaced: &[&str]) -> Result<(Mnemonic, Word), Mismatch> {
        let (name, info) = self.longest_name(joined).ok_or_else(|| Mismatch::unknown_opcode(self, joined))?;
        let blank = Mnemonic { isa: self, info, modifiers: Modifiers::default() };
        let written = || split_modifiers(&joined[info.name.len()..]).chain(spaced.iter().copied());
        let (mnemonic, dropped) = match blank.with_modifiers(written()) {
            Ok(mnemonic) => (mnemonic, Word::NONE),
            Err(mismatch) => {
                let ignored = |text| blank.ignores(text).map(|(word, _)| word);
                let retry = || blank.with_modifiers(written().filter(|&text| ignored(text).is_none())).ok();
                written().find_map(ignored).and_then(|word| Some((retry()?, word))).ok_or(mismatch)?
            }
        };

        // ptxas reads `mul.lo` as one token, so its `.lo` cannot move as other modifiers can.
        let canonical = mnemonic.to_string();
        match self.longest_name(&canonical) {
            Some((full, _)) if full.len() > name.len() => Err(Mismatch::split_name(full, &canonical)),
            _ => Ok((mnemonic, dropped)),
        }
    }
}

/// Splits `.a.b` into `.a` and `.b`.
fn split_modifiers(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.get(1..)?.find('.').map_or(text.len(), |dot| dot + 1);
        let (modifier, rest) = text.split_at(end);
        text = rest;
        Some(modifier)
    })
}

impl Mnemonic {
    fn with_modifiers<'a>(mut self, mut written: impl Iterator<Item = &'a str>) -> Result<Self, Mismatch> {
        written.try_for_each(|text| self.insert(text))?;
        self.arranged().ok_or_else(|| Mismatch::combination(&self))
    }

    /// Given each modifier in the first free field that can hold it, puts them in the fields where some form has them.
    pub fn arranged(self) -> Option<Self> {
        if self.forms().next().is_some() {
            return Some(self);
        }
        let rows = self.info.forms.iter().flat_map(|form| form.rows);
        let mut spread = rows.filter_map(|row| self.spread_over(row));
        spread.find(|other| other.forms().next().is_some())
    }

    /// The same modifiers, moved past the fields that a row leaves empty: `.f32.f16` can be the types of D and C.
    fn spread_over(mut self, row: &[u8]) -> Option<Self> {
        let fields = self.info.fields;
        let is_skipped = |field: usize| self.info.choices[usize::from(row[field])] == [0];
        for field in (0..fields.len()).filter(|&field| is_skipped(field)) {
            let mut carried = std::mem::take(&mut self.modifiers.0[field]);
            for later in (field + 1..fields.len()).filter(|&later| fields[later].members() == fields[field].members()) {
                if carried != 0 {
                    std::mem::swap(&mut carried, &mut self.modifiers.0[later]);
                }
            }
            if carried != 0 {
                return None;
            }
        }
        Some(self)
    }

    /// The modifier with this spelling and the list that has it, if ptxas skips it where no form has it.
    pub fn ignores(&self, text: &str) -> Option<(Word, &'static Ignored)> {
        let find = |lists: &[&'static Ignored]| {
            lists.iter().find_map(|&list| Some((*list.words.iter().find(|&&word| self.isa.text(word) == text)?, list)))
        };
        let is_foreign = |(word, _): &_| !self.info.never_ignored.contains(word) && !self.ever_takes(text);
        find(self.info.ignored).or_else(|| find(self.isa.ignored).filter(is_foreign))
    }

    /// Whether it could have this modifier too, and does not.
    pub fn lacks(&self, word: Word) -> bool {
        let mut longer = *self;
        !self.has(word) && longer.insert(self.isa.text(word)).is_ok() && longer.forms().next().is_some()
    }

    /// Puts a modifier in the first free field that can hold it.
    fn insert(&mut self, text: &str) -> Result<(), Mismatch> {
        let mut occupied = None;
        for (index, field) in self.info.fields.iter().enumerate() {
            let Some(position) = field.members().iter().position(|&word| self.isa.text(word) == text) else { continue };
            let value = position as u8 + 1;
            match self.modifiers.0[index] {
                0 => {
                    self.modifiers.0[index] = value;
                    return Ok(());
                }
                held if held == value && self.isa.words[usize::from(field.word(value).0)].repeatable => return Ok(()),
                held => occupied = Some((index, field.word(held))),
            }
        }
        Err(match occupied {
            Some((field, held)) => Mismatch::surplus(self, text, field, held),
            None => Mismatch::unknown_modifier(self, text),
        })
    }

    /// Checks that some form has these modifiers.
    ///
    /// # Errors
    /// Names the clash and the nearest form.
    pub fn validate(&self) -> Result<(), Mismatch> {
        if self.forms().next().is_some() { Ok(()) } else { Err(Mismatch::combination(self)) }
    }

    /// The modifier in the field at this index.
    #[inline]
    pub fn field(&self, index: usize) -> Word {
        self.info.fields[index].word(self.modifiers.0[index])
    }

    /// The modifiers, in the order in which they print.
    pub fn words(&self) -> impl Iterator<Item = Word> {
        (0..self.info.fields.len()).map(|index| self.field(index)).filter(|&word| word != Word::NONE)
    }

    /// Whether it has this modifier.
    pub fn has(&self, word: Word) -> bool {
        self.words().any(|held| held == word)
    }

    /// The forms that have these modifiers. Operands, versions and targets decide between them.
    pub fn forms(&self) -> impl Iterator<Item = &'static Form> {
        self.info.forms.iter().filter(|form| self.is_spelled_by(form) && self.broken_rule(form).is_none())
    }

    pub(crate) fn is_spelled_by(&self, form: &Form) -> bool {
        form.rows.iter().any(|row| (0..row.len()).all(|field| self.row_allows(row, field)))
    }

    pub(crate) fn row_allows(&self, row: &[u8], field: usize) -> bool {
        self.info.choices[usize::from(row[field])].contains(&self.modifiers.0[field])
    }

    pub(crate) fn broken_rule(&self, form: &Form) -> Option<&'static Rule> {
        form.rules.iter().copied().find(|rule| rule.stage == Stage::Modifiers && self.eval(rule.holds, &()) == 0)
    }

    /// The forms that have these modifiers and just these operand fields.
    pub fn forms_with(&self, presence: Presence) -> impl Iterator<Item = &'static Form> {
        self.forms().filter(move |form| self.layouts(form.operands).any(|layout| layout == presence))
    }

    /// Each way in which these operands, or parts of an operand, can be present. Earlier optional ones come first.
    pub fn layouts(&self, operands: &'static [&'static OperandInfo]) -> impl Iterator<Item = Presence> + use<> {
        // Bit n of these masks stands for group n; group 0 holds the required operands.
        let (mut forced, mut decided, mut groups) = (1u32, 1u32, 1u32);
        for operand in operands {
            groups |= 1 << operand.group;
            if let Some(condition) = operand.present {
                decided |= 1 << operand.group;
                forced |= u32::from(self.eval(condition, &()) != 0) << operand.group;
            }
        }
        (0..=groups).filter(move |chosen| chosen & decided == forced && chosen & !groups == 0).map(move |chosen| {
            let present = operands.iter().filter(|operand| chosen >> operand.group & 1 != 0);
            present.fold(0, |presence, operand| presence | 1 << operand.field)
        })
    }

    /// Whether the operands that `presence` selects can be written with these brackets.
    pub fn layout_fits(&self, operands: &[&OperandInfo], presence: Presence, written: &[Brackets]) -> bool {
        let present = operands.iter().filter(|operand| presence >> operand.field & 1 != 0);
        presence.count_ones() as usize == written.len()
            && present.zip(written).all(|(operand, &brackets)| self.fits(operand, brackets))
    }

    /// The layout that operands with these brackets have: the first that they fit, or else the first of their number.
    pub fn choose_layout(
        &self,
        alternatives: impl Iterator<Item = &'static [&'static OperandInfo]>,
        written: &[Brackets],
    ) -> Option<Presence> {
        let mut by_number = None;
        for operands in alternatives {
            for presence in self.layouts(operands).filter(|presence| presence.count_ones() as usize == written.len()) {
                if self.layout_fits(operands, presence, written) {
                    return Some(presence);
                }
                by_number.get_or_insert(presence);
            }
        }
        by_number
    }

    /// Whether an operand can be written with these brackets.
    pub fn fits(&self, operand: &OperandInfo, written: Brackets) -> bool {
        match (operand.shape, written) {
            (Shape::Address | Shape::Tuple, Brackets::Square | Brackets::Index)
            | (Shape::Vector, Brackets::Curly)
            | (Shape::List, Brackets::Round)
            | (Shape::Pair, Brackets::Bar) => true,
            (Shape::Pair, _) => operand.parts[1].group != 0 && self.fits(operand.parts[0], written),
            (Shape::Value, Brackets::None | Brackets::Index | Brackets::Curly) => {
                let mut lengths = operand.lengths.iter().map(|length| self.eval(length, &()));
                operand.accepts.intersects(Accepts::ANY | Accepts::PACK | Accepts::BRACED)
                    || match written {
                        Brackets::Curly => lengths.any(|length| length > 0),
                        _ => operand.lengths.is_empty() || lengths.any(|length| length == 0),
                    }
            }
            _ => false,
        }
    }
}

/// The canonical spelling, such as `ld.global.u32`.
impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info.name)?;
        self.words().try_for_each(|word| f.write_str(self.isa.text(word)))
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
