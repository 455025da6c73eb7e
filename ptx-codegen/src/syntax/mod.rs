//! A spec file as it is written.

mod quirks;
mod reader;

use std::fmt;
use std::ops::Deref;

pub use reader::parse;

use crate::Source;

/// The most forms that an entry or an instruction may have. Each form is compared with all the others.
pub(crate) const MAX_FORMS: usize = 512;

/// The characters outside comments, with their offsets. A comment counts as a space, and a string as its first quote.
fn code(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (next, &text[next..]);
        let first = rest.chars().next()?;
        let (length, c) = match rest.as_bytes() {
            [b'/', b'/', ..] => (rest.find(['\n', '\r']).unwrap_or(rest.len()), ' '),
            [b'/', b'*', ..] => (rest[2..].find("*/").map_or(rest.len(), |at| at + 4), ' '),
            [b'"', ..] => (rest[1..].find(['"', '\n']).map_or(rest.len(), |at| at + 2), '"'),
            _ => (first.len_utf8(), first),
        };
        next += length;
        Some((start, c))
    })
}

/// A piece of a spec file, which knows its place.
#[derive(Clone, Copy)]
pub struct Text {
    /// The file.
    pub source: Source,
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
}

impl Text {
    /// The text itself.
    pub fn as_str(self) -> &'static str {
        &self.source.text[self.start..self.end]
    }

    /// The text on one line, without comments, strings or runs of spaces.
    pub fn tidy(self) -> String {
        let code: String = code(&self).map(|(_, c)| c).filter(|&c| c != '"').collect();
        code.split_whitespace().collect::<Vec<_>>().join(" ").replace(" ;", ";")
    }

    /// The number of its first line, from 1.
    pub fn line(self) -> usize {
        self.source.text[..self.start].matches('\n').count() + 1
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// A spec file.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// The sets and `@let`s before the first entry.
    pub head: Scope,
    /// The entries.
    pub entries: Vec<Entry>,
    /// The declarations, which belong to no entry.
    pub declarations: Vec<Declaration>,
}

impl File {
    /// The forms of all entries.
    pub fn forms(&self) -> impl Iterator<Item = &Form> {
        self.entries.iter().flat_map(|entry| &entry.blocks).flat_map(|block| &block.forms)
    }
}

/// Forms with their annotations, or a special register or feature with its gates.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What it describes.
    pub subject: Subject,
    /// What precedes the first form.
    pub head: Scope,
    /// The forms.
    pub blocks: Vec<Block>,
}

/// What an [`Entry`] describes.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields follow the notation")]
pub enum Subject {
    /// The instructions of consecutive `@instruction` lines; none for a bare snippet.
    Instructions(Vec<Heading>),
    /// `@special`.
    Special { name: Text, count: Option<Text>, attributes: Vec<Expr>, summary: Text },
    /// `@feature`.
    Feature { name: Text, summary: Text },
}

/// `@instruction name as TypeName "Summary."`.
#[derive(Clone, Debug)]
pub struct Heading {
    /// The whole annotation.
    pub text: Text,
    /// The instruction's name.
    pub name: Text,
    /// The struct's name, if it is not the usual one.
    pub type_name: Option<Text>,
    /// The summary, without its quotes.
    pub summary: Option<Text>,
}

/// Consecutive forms, and the sets and annotations after them.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The forms.
    pub forms: Vec<Form>,
    /// What follows them.
    pub scope: Scope,
}

/// The sets and annotations of a file head, an entry head or a block.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The sets.
    pub sets: Vec<Set>,
    /// The annotations, each with its whole text.
    pub annotations: Vec<(Text, Annotation)>,
}

/// `.a = .b = { members }`.
#[derive(Clone, Debug)]
pub struct Set {
    /// The whole definition.
    pub text: Text,
    /// The names.
    pub names: Vec<Text>,
    /// The members, each a sequence.
    pub members: Vec<Vec<Element>>,
}

/// A part of a sequence of modifiers.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields follow the notation")]
pub enum Element {
    /// A modifier or a set, whose `stem` lacks the dot. Each suffix continues the stem; an empty one adds nothing.
    Word { stem: Text, suffixes: Vec<String> },
    /// One of several sequences, or none of them if it is optional.
    Group { optional: bool, alternatives: Vec<Vec<Element>> },
}

/// One line of syntax.
#[derive(Clone, Debug)]
pub struct Form {
    /// The whole line.
    pub text: Text,
    /// The first word.
    pub opcode: Text,
    /// The rest of the name, and the modifiers.
    pub elements: Vec<Element>,
    /// The operands.
    pub operands: Vec<Operand>,
    /// The reason of the `@quirk` that it comes from or falls under.
    pub quirk: Option<Text>,
}

/// An operand, or a part of one.
#[derive(Clone, Debug)]
pub struct Operand {
    /// Its name, that of its first part, `_` or a number.
    pub name: Text,
    /// Its brackets.
    pub shape: ptx_tables::Shape,
    /// Its parts.
    pub parts: Vec<Operand>,
    /// 0 if it is required, or else the number of its optional group.
    pub group: u8,
    /// What the notation itself says that it takes.
    pub accepts: ptx_tables::Accepts,
    /// The set of its selectors.
    pub selector: Option<Text>,
}

/// An annotation within an entry.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields follow the notation")]
pub enum Annotation {
    /// `@a, b: attributes`.
    Operands { names: Vec<Text>, attributes: Vec<Expr>, summary: Option<Text> },
    /// `@names`.
    Names(Vec<Text>),
    /// `@inline`.
    Inline,
    /// `@rare`.
    Rare(Vec<Text>),
    /// `@ignored`.
    Ignored { words: Vec<Text>, reason: Option<Text> },
    /// `@quirk`, with or without further modifiers.
    Quirk { modifiers: Vec<Element>, reason: Text },
    /// `@miscompiled if`.
    Miscompiled { condition: Expr, reason: Text },
    /// `@quirk if`.
    Overlooked { condition: Expr, reason: Text },
    /// `@reads`, `@writes`, `@updates` or `@hints`.
    Access { kind: ptx_tables::AccessKind, names: Vec<Text>, attributes: Vec<Expr>, when: Option<Expr> },
    /// `@holds`.
    Holds { names: Vec<Text>, queue: Text },
    /// `@computes`.
    Computes { result: Text, value: Expr, when: Option<Expr> },
    /// `@converges`.
    Converges { mask: Option<Text>, when: Option<Expr> },
    /// `@fences`.
    Fences { queue: Text },
    /// `@commits`.
    Commits { queue: Text },
    /// `@waits`.
    Waits { queue: Text, leaving: Option<Text> },
    /// `@changes` or `@guarantee`.
    Changes { instructions: Vec<Text>, when: Option<Expr>, reason: Text, is_guarantee: bool },
    /// `@field a, b: Enum`. Its members, if it has any, are a [`Declaration::Enum`].
    EnumField { names: Vec<Text>, enum_name: Text },
    /// `@field name = .word`.
    FlagField { name: Text, word: Text },
    /// `@require` if `holds`, or else `@forbid`.
    Rule { holds: bool, condition: Expr, reason: Option<Text> },
    /// `@since` or `@removed`.
    Gate { kind: ptx_tables::GateKind, version: Option<Text>, targets: Vec<Text>, when: Option<Expr> },
    /// `@effects`.
    Effects { names: Vec<Text>, when: Option<Expr> },
    /// `@let`.
    Let { name: Text, value: Expr },
}

/// Something that the whole spec shares.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields follow the notation")]
pub enum Declaration {
    /// `@enum`, or `@field` with members. `extends` is `+=`.
    Enum { name: Text, field: Option<Text>, summary: Option<Text>, members: Vec<Vec<Element>>, extends: bool },
    /// `@type`.
    Type { name: Text, kind: Text, bits: Text, attributes: Vec<Expr> },
    /// `@repeatable`.
    Repeatable(Vec<Text>),
    /// `@ignored`, outside an entry or with a list of instructions.
    Ignored { words: Vec<Text>, instructions: Vec<Text>, reason: Option<Text> },
    /// `@uniform`.
    Uniform(Text),
    /// `@operand`.
    Operand { names: Vec<Text>, summary: Text },
    /// `@version`.
    Versions(Vec<Text>),
    /// `@target`.
    Target { name: Text, since: Text, attributes: Vec<Expr> },
    /// `@release`.
    Release { number: Text, attributes: Vec<Expr> },
    /// `@targets`.
    TargetList { name: Text, targets: Vec<Text> },
}

/// An expression or an attribute.
#[derive(Clone, Debug)]
pub struct Expr {
    /// The word, name, number or operator.
    pub head: Text,
    /// What it is.
    pub kind: ExprKind,
    /// The operands or arguments.
    pub arguments: Vec<Expr>,
}

/// What an [`Expr`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExprKind {
    /// `.word`.
    Word,
    /// `name`.
    Name,
    /// `42`.
    Integer,
    /// `7.8`.
    Version,
    /// `0..15`.
    Interval,
    /// `name(arguments)`.
    Call,
    /// `!a`.
    Not,
    /// `a op b`.
    Binary,
    /// `a ? b : c`.
    If,
    /// `a in { b, c }`.
    In,
}
