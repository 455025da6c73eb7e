//! Source positions, DWARF sections and other information for tools.

use ptx_ast::lexer::TokenKind;
use ptx_ast::{
    Datum, File, Inlined, Integer, Metadata, MetadataSection, MetadataValue, Modifier, Name, Node, Section,
    SectionEntry, SourceBlock, SourcePosition, Spacing, Type,
};

use crate::cursor::Parser;
use crate::error::Result;
use crate::expr::small_decimal;

/// The consecutive rows of a section that will become one [`SectionEntry::Packed`].
#[derive(Default)]
struct Run {
    data: Vec<Datum>,
    start: usize,
    end: usize,
    spacing: Spacing,
}

/// The type of a row. ptxas also takes three of an assembler's names for them.
fn data_type(word: &str) -> Option<Type> {
    match word {
        ".b8" | ".byte" => Some(Type::B8),
        ".b16" => Some(Type::B16),
        ".b32" | ".4byte" => Some(Type::B32),
        ".b64" | ".quad" => Some(Type::B64),
        _ => None,
    }
}

/// Whether this is a dot and a word that is no directive or type.
fn can_name_section(word: &str) -> bool {
    let is_directive = crate::recovery::starts_item(word) || crate::statement::DIRECTIVES.contains(&word);
    let is_keyword = is_directive || data_type(word).is_some() || Type::from_spelling(word).is_some();
    let is_word = matches!(word.as_bytes(), [b'.', b'a'..=b'z' | b'A'..=b'Z', ..] | [b'.', b'_', _, ..]);
    is_word && !is_keyword
}

impl Parser<'_> {
    pub(crate) fn file(&mut self) -> Result<File> {
        self.advance(".file".len());
        let mut file = File::new(self.number()?, self.string()?);
        for place in [&mut file.timestamp, &mut file.size] {
            if self.eat(b',') {
                *place = Some(self.number()?);
            }
        }
        Ok(file)
    }

    #[inline(always)]
    pub(crate) fn source_position(&mut self) -> Result<SourcePosition> {
        Ok(SourcePosition { file: self.number()?, line: self.number()?, column: self.number()? })
    }

    /// What follows the comma in a `.loc`.
    #[inline]
    pub(crate) fn inlined(&mut self) -> Result<Inlined> {
        self.expect_word("function_name")?;
        let function_name = self.label_or_section()?;
        let offset = if self.eat(b'+') { Some(self.number()?) } else { None };
        self.expect(b',')?;
        self.expect_word("inlined_at")?;
        Ok(Inlined { function_name, offset, at: self.source_position()? })
    }

    fn label_or_section(&mut self) -> Result<Name> {
        if self.byte == b'.' { self.section_name() } else { self.name() }
    }

    fn section_name(&mut self) -> Result<Name> {
        let word = self.peek_dot_word();
        if word.contains(':') || !word.starts_with(".debug_") && !can_name_section(word) {
            return Err(self.expected("the name of a section"));
        }
        Ok(self.take_name(word.len()))
    }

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
            let (start, spacing) = (self.at, self.spacing());
            let was_empty = run.data.is_empty();
            let entry = if self.plain_rows(&mut run.data) { None } else { self.section_entry(&mut run.data)? };
            if let Some(entry) = entry {
                self.end_run(&mut run, &mut entries);
                entries.push(Node::placed(entry, self.since(start), spacing));
            } else {
                run.end = self.token_end;
                if was_empty {
                    (run.start, run.spacing) = (start, spacing);
                }
            }
        }
    }

    fn end_run(&self, run: &mut Run, entries: &mut Vec<Node<SectionEntry>>) {
        if !run.data.is_empty() {
            let entry = SectionEntry::Packed(run.data.clone());
            entries.push(Node::placed(entry, self.span(run.start, run.end), run.spacing));
            run.data.clear();
        }
    }

    /// Packs the rows ahead that are written as compilers write them, which is millions in a debug build.
    #[inline(never)]
    fn plain_rows(&mut self, packed: &mut Vec<Datum>) -> bool {
        let bytes = self.text.as_bytes();
        let (mut at, mut end, mut count) = (self.at, self.at, packed.len());
        'rows: loop {
            at += usize::from(bytes.get(at) == Some(&b'\t'));
            let (ty, length) = match bytes[at..] {
                [b'.', b'b', b'8', b' ', ..] => (Type::B8, 4),
                [b'.', b'b', b'3', b'2', b' ', ..] => (Type::B32, 5),
                _ => break,
            };
            at += length;
            while let Some((value, length)) = small_decimal(&bytes[at..]) {
                packed.push(Datum { ty, continues_row: packed.len() > count, value });
                at += length + 1;
                match bytes[at - 1..] {
                    [b',', ..] => {}
                    // A row could go on with a comma on the next line.
                    [b'\n', b'.', ..] | [b'\n', b'\t', b'.', ..] => {
                        (end, count) = (at - 1, packed.len());
                        continue 'rows;
                    }
                    _ => break,
                }
            }
            break;
        }
        packed.truncate(count);
        let found = end > self.at;
        if found {
            self.advance(end - self.at);
        }
        found
    }

    /// A label or a row. A row that can be packed is appended to `packed` instead.
    #[inline]
    fn section_entry(&mut self, packed: &mut Vec<Datum>) -> Result<Option<SectionEntry>> {
        let word = self.peek_dot_word();
        let Some(ty) = data_type(word) else {
            let label =
                self.try_name().ok_or_else(|| self.expected("a label, `.b8`, `.b16`, `.b32`, `.b64` or `}`"))?;
            self.expect(b':')?;
            return Ok(Some(SectionEntry::Label(label)));
        };
        self.advance(word.len());
        if !self.byte.is_ascii_digit() && self.byte != b'-' {
            return self.section_address(ty).map(Some);
        }
        let first = packed.len();
        loop {
            let integer = self.signed_integer()?;
            let Some(Ok(value)) = integer.as_plain_decimal().map(u32::try_from) else {
                return self.unpacked_row(ty, packed.drain(first..), integer).map(Some);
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

    pub(crate) fn intermediate_source(&mut self) -> Result<Vec<SourceBlock>> {
        self.advance(".nv_intermediate_source_section".len());
        self.expect(b'{')?;
        let mut blocks = Vec::new();
        while !self.eat(b'}') {
            self.expect_word(".code_block")?;
            self.expect(b'{')?;
            self.expect_word(".ir_name")?;
            self.expect(b':')?;
            let ir_name = self.string()?;
            self.expect_word(".sourceFileName")?;
            self.expect(b':')?;
            blocks.push(SourceBlock { ir_name, file: self.number()?, text: self.source_text()? });
            self.expect(b'}')?;
        }
        Ok(blocks)
    }

    fn source_text(&mut self) -> Result<String> {
        let (Some(TokenKind::SourceText), token) = self.peek() else { return Err(self.expected("`.source_begin`")) };
        let lines = token.split_once('\n').filter(|(first, _)| first.trim_ascii_end() == ".source_begin");
        let (_, lines) = lines.ok_or_else(|| self.error("`.source_begin` must end its line"))?;
        self.advance(token.len());
        Ok(ptx_ast::glue::unix_lines(&lines[..lines.rfind('\n').map_or(0, |end| end + 1)]))
    }

    pub(crate) fn metadata_section(&mut self) -> Result<MetadataSection> {
        self.advance(".metadata_section".len());
        self.expect(b'{')?;
        self.expect_word(".metadata_domain")?;
        let mut section = MetadataSection { domain: self.number()?, elements: Vec::new() };
        while !self.eat(b'}') {
            section.elements.push(self.node(Self::metadata)?);
        }
        Ok(section)
    }

    fn metadata(&mut self) -> Result<Metadata> {
        self.expect_word(".metadata")?;
        let mut element = Metadata { index: self.number()?, values: Vec::new() };
        self.expect(b'{')?;
        loop {
            let word = self.peek_dot_word();
            if let Some(ty) = data_type(word) {
                self.advance(word.len());
                element.values.push(MetadataValue::Integers(ty, vec![self.signed_integer()?]));
            } else if self.eat_word(".metadata_index") {
                element.values.push(MetadataValue::Index(self.number()?));
            } else if self.eat_word(".metadata_label") {
                element.values.push(MetadataValue::Label(self.string()?));
            } else if let (Some(MetadataValue::Integers(_, row)), false) =
                (element.values.last_mut(), self.byte == b'"')
            {
                row.push(self.signed_integer()?);
            } else {
                element.values.push(MetadataValue::String(self.string()?));
            }
            if !self.eat(b',') {
                self.expect(b'}')?;
                return Ok(element);
            }
        }
    }
}
