//! DWARF data, in a `.section` or in `@@DWARF` lines.

use ptx_ast::lexer::scan;
use ptx_ast::{Datum, Integer, Name, Node, Section, SectionEntry, Spacing, Type};

use crate::cursor::Parser;
use crate::error::Result;
use crate::keywords::is_keyword;

const DWARF: &str = "@@DWARF";

/// The consecutive rows of a section that will become one [`SectionEntry::Packed`].
#[derive(Default)]
struct Run {
    data: Vec<Datum>,
    start: usize,
    end: usize,
    spacing: Spacing,
}

/// The type of a row. ptxas also takes three of an assembler's names for them.
#[inline(always)]
fn data_type(word: &str) -> Option<Type> {
    match word {
        ".b8" | ".byte" => Some(Type::B8),
        ".b16" => Some(Type::B16),
        ".b32" | ".4byte" => Some(Type::B32),
        ".b64" | ".quad" => Some(Type::B64),
        _ => None,
    }
}

/// Whether this is a dot and a word that means nothing else.
fn can_name_section(word: &str) -> bool {
    let is_word = matches!(word.as_bytes(), [b'.', b'a'..=b'z' | b'A'..=b'Z', ..] | [b'.', b'_', _, ..]);
    is_word && data_type(word).is_none() && !is_keyword(word)
}

impl Parser<'_> {
    pub(crate) fn label_or_section(&mut self) -> Result<Name> {
        if self.byte == b'.' { self.section_name() } else { self.name() }
    }

    fn section_name(&mut self) -> Result<Name> {
        let word = self.peek_dot_word();
        if word.contains(':') || !word.starts_with(".debug_") && !can_name_section(word) {
            return Err(self.expected("the name of a section"));
        }
        Ok(self.take_name(word.len()))
    }

    #[inline(never)]
    pub(crate) fn section(&mut self) -> Result<Section> {
        self.advance(".section".len());
        let name = self.section_name()?;
        self.expect(b'{')?;
        let (mut entries, mut run) = (Vec::new(), Run::default());
        loop {
            if !self.pending.is_empty() || self.byte != b'.' {
                self.end_run(&mut run, &mut entries);
                self.flush_trivia(&mut entries, SectionEntry::Trivia);
            }
            if self.eat(b'}') {
                entries.shrink_to_fit();
                return Ok(Section { name, entries });
            }
            self.add_entry(&mut run, &mut entries, Self::section_entry)?;
        }
    }

    pub(crate) fn is_at_dwarf_line(&self) -> bool {
        self.ahead().starts_with(DWARF.as_bytes())
    }

    /// The `@@DWARF` lines up to the next that names a section. Despite their looks, line ends mean nothing in them.
    pub(crate) fn dwarf_lines(&mut self) -> Result<Section> {
        let (start, spacing) = (self.at, self.spacing());
        let (mut name, mut entries, mut run) = (Name::new(""), Vec::new(), Run::default());
        if self.eat_dwarf_section() {
            name = self.section_name()?;
            self.expect(b',')?;
            let head = SectionEntry::DwarfHead(self.string()?);
            self.expect(b',')?;
            if !self.ahead().starts_with(b"@progbits") {
                return Err(self.expected("`@progbits`"));
            }
            self.advance("@progbits".len());
            entries.push(Node::placed(head, self.since(start), spacing));
        }
        while self.is_at_dwarf_line() && !self.looking_ahead(Self::eat_dwarf_section) {
            if !self.pending.is_empty() {
                self.end_run(&mut run, &mut entries);
                self.flush_trivia(&mut entries, SectionEntry::Trivia);
            }
            self.add_entry(&mut run, &mut entries, Self::dwarf_row)?;
        }
        self.end_run(&mut run, &mut entries);
        Ok(Section { name, entries })
    }

    /// Moves past `@@DWARF .section`, if that is next.
    fn eat_dwarf_section(&mut self) -> bool {
        let eat = |this: &mut Self| {
            this.advance(DWARF.len());
            this.eat_word(".section")
        };
        self.looking_ahead(eat) && eat(self)
    }

    fn dwarf_row(&mut self, packed: &mut Vec<Datum>) -> Result<Option<SectionEntry>> {
        self.advance(DWARF.len());
        if data_type(self.peek_dot_word()).is_none() {
            return Err(self.expected("`.section`, `.byte`, `.4byte` or `.quad`"));
        }
        self.section_entry(packed)
    }

    /// Adds what `parse` gives, or if it gives nothing, notes the rows that it has packed.
    #[inline(always)]
    fn add_entry(
        &mut self,
        run: &mut Run,
        entries: &mut Vec<Node<SectionEntry>>,
        parse: impl FnOnce(&mut Self, &mut Vec<Datum>) -> Result<Option<SectionEntry>>,
    ) -> Result<()> {
        let (start, spacing, was_empty) = (self.at, self.spacing(), run.data.is_empty());
        if let Some(entry) = parse(self, &mut run.data)? {
            self.end_run(run, entries);
            entries.push(Node::placed(entry, self.since(start), spacing));
        } else {
            run.end = self.token_end;
            if was_empty {
                (run.start, run.spacing) = (start, spacing);
            }
        }
        Ok(())
    }

    fn end_run(&self, run: &mut Run, entries: &mut Vec<Node<SectionEntry>>) {
        if !run.data.is_empty() {
            let entry = SectionEntry::Packed(run.data.clone());
            entries.push(Node::placed(entry, self.span(run.start, run.end), run.spacing));
            run.data.clear();
        }
    }

    /// A label or a row. A row that can be packed is appended to `packed` instead.
    #[inline(always)]
    fn section_entry(&mut self, packed: &mut Vec<Datum>) -> Result<Option<SectionEntry>> {
        let word = scan::dot_word(self.text, self.at);
        let Some(ty) = data_type(word) else {
            let label =
                self.try_name().ok_or_else(|| self.expected("a label, `.b8`, `.b16`, `.b32`, `.b64` or `}`"))?;
            self.expect(b':')?;
            return Ok(Some(SectionEntry::Label(label)));
        };
        self.advance_inline(word.len());
        if !self.byte.is_ascii_digit() && self.byte != b'-' {
            return self.section_address(ty).map(Some);
        }
        let first = packed.len();
        loop {
            let value = match self.try_decimal_inline() {
                Some(value) => value,
                None => {
                    let integer = self.signed_integer()?;
                    let Some(Ok(value)) = integer.as_plain_decimal().map(u32::try_from) else {
                        return self.unpacked_row(ty, packed.drain(first..), integer).map(Some);
                    };
                    value
                }
            };
            packed.push(Datum { ty, continues_row: packed.len() > first, value });
            if !self.eat(b',') {
                return Ok(None);
            }
        }
    }

    /// The rest of a row in which `integer` cannot be packed.
    fn unpacked_row(
        &mut self,
        ty: Type,
        before: impl Iterator<Item = Datum>,
        integer: Integer,
    ) -> Result<SectionEntry> {
        let mut row: Vec<_> = before.map(|datum| datum.value.into()).chain([integer]).collect();
        while self.eat(b',') {
            row.push(self.signed_integer()?);
        }
        Ok(SectionEntry::Integers(ty, row))
    }

    fn section_address(&mut self, ty: Type) -> Result<SectionEntry> {
        let is_section = self.byte == b'.';
        let name = self.label_or_section()?;
        if !is_section && self.eat(b'-') {
            return Ok(SectionEntry::Difference(ty, Box::new([name, self.name()?])));
        }
        let offset = match self.eat(b'+') {
            true => Some(self.try_integer()?.ok_or_else(|| self.expected("an integer"))?),
            false => None,
        };
        Ok(SectionEntry::Address(ty, name, offset))
    }
}
