//! Turns an instance into a near miss, which ptxas may or may not take.

use ptx_tables::{Brackets, Field, FieldKind, Mnemonic};

use crate::frame::{REGISTER_TYPES, VARIABLE_SPACES, VECTOR_REGISTERS};
use crate::generator::{one_in, pick};
use crate::{Generator, Instance, Line, Operand, Style};

const INTEGERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "4",
    "7",
    "8",
    "16",
    "31",
    "32",
    "33",
    "64",
    "255",
    "256",
    "1024",
    "65536",
    "-1",
    "4294967296",
];
const OTHER_CONSTANTS: &[&str] = &["0f3F800000", "0d3FF0000000000000", "1.0", "-2.5", "WARP_SZ", "(1+1)"];
const OTHER_NAMES: &[&str] =
    &["label", "callee", "kernel", "texref_var", "surfref_var", "global_var+4", "global_var[1]"];
const GUARDS: &[&str] = &["@%pred_0 ", "@!%pred_0 ", "@%b32_0 "];
const SELECTORS: &[&str] = &[".b0", ".b3", ".h0", ".h1", ".h10", ".h32", ".b3210", ".b7654", ".b31", ".x"];

impl Generator {
    /// A variation of an instance in its modifiers, their order and spacing, its operands or its guard.
    pub fn mutant(&mut self, instance: &Instance) -> Line {
        let mut line = instance.line.clone();
        for _ in 0..if one_in(&mut self.rng, 8) { 2 } else { 1 } {
            match self.rng.u8(..20) {
                0..4 => line = self.with_other_fields(instance),
                4 if one_in(&mut self.rng, 4) => line.words[0].insert_str(0, pick(&mut self.rng, GUARDS)),
                4 => {
                    let other = &instance.mnemonic.info.forms;
                    let other = &other[self.rng.usize(..other.len())];
                    line = self.draft(instance.mnemonic, other, Style::Plain).line;
                }
                5..11 => self.edit_words(&instance.mnemonic, &mut line.words),
                11..13 => self.edit_list(&mut line.operands),
                _ => match self.rng.choice(0..line.operands.len()) {
                    Some(index) => self.edit_operand(&mut line.operands[index]),
                    None => self.edit_words(&instance.mnemonic, &mut line.words),
                },
            }
        }
        line
    }

    /// Every modifier of the spec.
    pub fn vocabulary(&self) -> Vec<&'static str> {
        self.isa.words.iter().map(|word| word.text).filter(|text| text.starts_with('.')).collect()
    }

    /// Changes a field or two, and writes operands to match, so that only the combination can be at fault.
    fn with_other_fields(&mut self, instance: &Instance) -> Line {
        let mut mnemonic = instance.mnemonic;
        for _ in 0..self.rng.u8(1..=2) {
            let Some(field) = self.rng.choice(0..mnemonic.info.fields.len()) else { break };
            // Half the time, a value that some form has: most members of a large enum are far misses.
            let form = &mnemonic.info.forms[self.rng.usize(..mnemonic.info.forms.len())];
            let used = mnemonic.info.choices[usize::from(pick(&mut self.rng, form.rows)[field])];
            let members = mnemonic.info.fields[field].members().len() as u8;
            let value = if self.rng.bool() { pick(&mut self.rng, used) } else { self.rng.u8(..=members) };
            mnemonic.modifiers.0[field] = value;
        }
        self.draft(mnemonic, instance.form, Style::Plain).line
    }

    fn edit_words(&mut self, mnemonic: &Mnemonic, words: &mut Vec<String>) {
        // Most edits spare the name, since ptxas stops at a broken one.
        let name = if one_in(&mut self.rng, 8) { 1 } else { mnemonic.info.name.split('.').count().min(words.len()) };
        let gap = self.rng.usize(name..=words.len());
        let Some(at) = self.rng.choice(name..words.len()) else {
            return words.insert(gap, self.any_modifier(mnemonic).into());
        };
        match self.rng.u8(..16) {
            0..3 => drop(words.remove(at)),
            3 | 4 => words.insert(gap, words[at].clone()),
            5..10 => words.insert(gap, self.any_modifier(mnemonic).into()),
            10 | 11 => words[at] = self.any_modifier(mnemonic).into(),
            12 | 13 => {
                let word = words.remove(at);
                words.insert(gap.min(words.len()), word);
            }
            14 => self.rng.shuffle(&mut words[name..]),
            _ => words[self.rng.usize(1..=at)].insert_str(0, pick(&mut self.rng, &[" ", "\t", "/**/"])),
        }
    }

    /// A modifier of this instruction, of another one, or from the whole vocabulary.
    fn any_modifier(&mut self, mnemonic: &Mnemonic) -> &'static str {
        let fields: Vec<&Field> = match self.rng.u8(..4) {
            0 => mnemonic.info.fields.iter().collect(),
            1 => pick(&mut self.rng, self.isa.instructions).fields.iter().collect(),
            2 => {
                let fields = pick(&mut self.rng, self.isa.instructions).fields.iter();
                fields.filter(|field| matches!(field.kind, FieldKind::Flag(_))).collect()
            }
            _ => Vec::new(),
        };
        match self.rng.choice(fields) {
            Some(field) => self.isa.text(pick(&mut self.rng, field.members())),
            None => {
                let vocabulary = self.vocabulary();
                self.rng.choice(vocabulary).unwrap_or_default()
            }
        }
    }

    /// Adds, drops, repeats or swaps operands, or the parts of one.
    fn edit_list(&mut self, operands: &mut Vec<Operand>) {
        let Some(at) = self.rng.choice(0..operands.len()) else { return operands.push(self.any_atom()) };
        let last = operands.len() - 1;
        match self.rng.u8(..8) {
            0 | 1 => drop(operands.pop()),
            2 => drop(operands.remove(at)),
            3 | 4 => operands.push(self.any_atom()),
            5 => operands.push(operands[last].clone()),
            6 => operands.insert(at, self.any_atom()),
            _ => operands.swap(at, self.rng.usize(..=last)),
        }
    }

    fn edit_operand(&mut self, operand: &mut Operand) {
        let whole = operand.clone();
        match operand {
            Operand::Group(Brackets::Bar, parts, _) if parts.len() == 1 => self.edit_operand(&mut parts[0]),
            Operand::Group(brackets, parts, _) => match (self.rng.u8(..12), self.rng.choice(0..parts.len())) {
                (0, Some(at)) => *operand = parts.swap_remove(at),
                (1, _) if *brackets == Brackets::Curly => *operand = self.vector_register(),
                (2 | 3, _) if parts.len() > 1 => self.edit_list(parts),
                (4..7, _) if *brackets == Brackets::Curly => {
                    let ty = pick(&mut self.rng, REGISTER_TYPES).0;
                    parts.iter_mut().zip(1..).for_each(|(part, n)| *part = Operand::Atom(format!("%{ty}_{n}")));
                }
                (_, Some(at)) => self.edit_operand(&mut parts[at]),
                (_, None) => {}
            },
            Operand::Atom(text) => match self.rng.u8(..40) {
                0 => *text = "_".into(),
                1 => text.insert(0, '!'),
                2 => text.insert(0, '-'),
                3 => text.push_str("+4"),
                4 => text.push_str(pick(&mut self.rng, SELECTORS)),
                5 | 6 => *operand = Operand::Group(Brackets::Curly, vec![whole], ""),
                7 => *operand = Operand::Group(Brackets::Curly, vec![whole.clone(), whole], ""),
                8 => *operand = Operand::Group(Brackets::Square, vec![whole], ""),
                9 => *operand = Operand::Group(Brackets::Bar, vec![whole, Operand::Atom("%pred_0".into())], ""),
                _ => *operand = self.any_atom(),
            },
        }
    }

    fn vector_register(&mut self) -> Operand {
        let (length, ty) = pick(&mut self.rng, VECTOR_REGISTERS);
        Operand::Atom(format!("%v{length}_{ty}"))
    }

    fn any_atom(&mut self) -> Operand {
        Operand::Atom(match (self.rng.u8(..32), self.rng.choice(self.isa.specials)) {
            (0..7, _) => pick(&mut self.rng, INTEGERS).into(),
            (7..11, _) => pick(&mut self.rng, OTHER_CONSTANTS).into(),
            (11, _) => format!("{}_var", pick(&mut self.rng, VARIABLE_SPACES)),
            (12, _) => pick(&mut self.rng, OTHER_NAMES).into(),
            (13, _) => return self.vector_register(),
            (14, _) => format!("{}.y", self.vector_register()),
            (15, Some(special)) => {
                let number = special.count.map(|count| self.rng.u32(..count).to_string()).unwrap_or_default();
                format!("{}{number}{}", special.name, if special.lanes > 0 { ".x" } else { "" })
            }
            _ => format!("%{}_0", pick(&mut self.rng, REGISTER_TYPES).0),
        })
    }
}
