//! An instruction as text with some structure, and what the spec's rules ask about it.

use std::fmt;

use ptx_tables::{Brackets, Fact, Facts, Form, Mnemonic, TargetInfo, Version, Word};

use crate::Header;
use crate::frame::Needs;

/// An operand as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A name or a constant, with any sign, offset or selector.
    Atom(String),
    /// Operands in brackets or around a bar, and the text after them.
    Group(Brackets, Vec<Operand>, &'static str),
}

/// An instruction as it is written. It prints with its `;`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The first word of the opcode, and then each other word and modifier with its dot.
    pub words: Vec<String>,
    /// The operands.
    pub operands: Vec<Operand>,
}

/// An instruction that a form describes. It prints as its line does.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The opcode and modifiers.
    pub mnemonic: Mnemonic,
    /// The form.
    pub form: &'static Form,
    /// The text.
    pub line: Line,
    pub(crate) traits: Vec<(&'static str, Traits)>,
    pub(crate) needs: Needs,
    pub(crate) uses_sampler: bool,
}

/// The answers to each [`Fact`] about one operand or part.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub reg: bool,
    pub imm: bool,
    pub sink: bool,
    pub sreg: bool,
    pub symbol: bool,
    pub negated: bool,
    pub selected: bool,
    pub value: i64,
    pub len: usize,
    pub ty: Word,
    pub space: Word,
}

/// An instance in a module, as expressions see it.
pub(crate) struct Placed<'a>(pub &'a Instance, pub Option<Header>);

impl Facts for Placed<'_> {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        self.1.map(|header| (header.version, header.target))
    }

    fn operand(&self, fact: Fact, name: &str) -> i64 {
        let Some((_, traits)) = self.0.traits.iter().find(|entry| entry.0 == name) else { return 0 };
        match fact {
            Fact::Has => 1,
            Fact::Reg => traits.reg.into(),
            Fact::Imm => traits.imm.into(),
            Fact::Sink => traits.sink.into(),
            Fact::Sreg => traits.sreg.into(),
            Fact::Symbol => traits.symbol.into(),
            // No instance names the parameter of a call, or is 32-bit code.
            Fact::Passed | Fact::Narrow => 0,
            Fact::Negated => traits.negated.into(),
            Fact::Selected => traits.selected.into(),
            Fact::Value => traits.value,
            Fact::Len => traits.len as i64,
            Fact::Type => traits.ty.0.into(),
            Fact::Space => traits.space.0.into(),
            _ => unreachable!("{fact:?} is missing from `Traits`"),
        }
    }
}

impl Line {
    pub(crate) fn new(mnemonic: &Mnemonic, operands: Vec<Operand>) -> Self {
        let spelling = mnemonic.to_string();
        let dotted = |(index, word): (usize, &str)| if index == 0 { word.to_owned() } else { format!(".{word}") };
        Self { words: spelling.split('.').enumerate().map(dotted).collect(), operands }
    }
}

fn write_joined(f: &mut fmt::Formatter<'_>, operands: &[Operand], separator: &str) -> fmt::Result {
    let separator = |index| if index == 0 { "" } else { separator };
    operands.iter().enumerate().try_for_each(|(index, operand)| write!(f, "{}{operand}", separator(index)))
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Atom(text) => f.write_str(text),
            Self::Group(brackets, parts, suffix) => {
                let [open, separator, close] = match brackets {
                    Brackets::Square | Brackets::Index => ["[", ", ", "]"],
                    Brackets::Curly => ["{", ", ", "}"],
                    Brackets::Round => ["(", ", ", ")"],
                    _ => ["", "|", ""],
                };
                f.write_str(open)?;
                write_joined(f, parts, separator)?;
                write!(f, "{close}{suffix}")
            }
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.words.iter().try_for_each(|word| f.write_str(word))?;
        f.write_str(if self.operands.is_empty() { "" } else { " " })?;
        write_joined(f, &self.operands, ", ")?;
        f.write_str(";")
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.fmt(f)
    }
}
