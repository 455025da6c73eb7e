//! Source positions, DWARF sections and other information for tools.

use std::cell::Cell;

use super::{Sink, Writer};
use crate::lexer::TokenKind;
use crate::{
    Datum, File, Integer, Loc, MetadataSection, MetadataValue, Modifier, Name, Section, SectionEntry, SourceBlock,
    SourcePosition, Spacing, Type,
};

/// How the manual spells a type after `@@DWARF`.
fn assembler_type(ty: Type) -> &'static str {
    match ty {
        Type::B8 => ".byte",
        Type::B32 => ".4byte",
        Type::B64 => ".quad",
        _ => ty.as_str(),
    }
}

impl<S: Sink> Writer<S> {
    pub(super) fn file(&mut self, file: &File) {
        self.directive(".file");
        self.number(file.index);
        self.space(" ");
        self.string(&file.name);
        // A size needs a timestamp before it, and 0 is the one for "unknown".
        for number in [file.timestamp.or(file.size.map(|_| 0)), file.size].into_iter().flatten() {
            self.comma();
            self.number(number);
        }
    }

    pub(super) fn source_position(&mut self, position: SourcePosition) {
        self.number(position.file);
        self.space(" ");
        self.number(position.line);
        self.space(" ");
        self.number(position.column);
    }

    pub(super) fn loc(&mut self, loc: &Loc) {
        self.dot_word(".loc");
        self.space("\t");
        self.source_position(loc.position);
        if let Some(inlined) = &loc.inlined {
            self.comma();
            self.opcode("function_name");
            self.space(" ");
            self.name(&inlined.function_name);
            self.offset(inlined.offset.map(Into::into).as_ref());
            self.comma();
            self.opcode("inlined_at");
            self.space(" ");
            self.source_position(inlined.at);
        }
    }

    pub(super) fn section(&mut self, section: &Section) {
        if section.is_dwarf_lines() {
            return self.dwarf_lines(section);
        }
        self.section_head(&section.name);
        let mut follows_packed = false;
        for entry in &section.entries {
            let is_packed = matches!(entry.kind, SectionEntry::Packed(_));
            match &entry.kind {
                SectionEntry::Trivia(trivia) if !self.shows([trivia]) => continue,
                // These runs will parse as one, which has no blank lines.
                kind if is_packed && follows_packed => self.section_entry(kind, Spacing::NewLine),
                kind => self.section_entry(kind, entry.spacing()),
            }
            follows_packed = is_packed;
        }
        self.close_braces();
    }

    /// A section up to and including its `{`.
    pub fn section_head(&mut self, name: &Name) {
        self.directive(".section");
        self.name(name);
        self.next_line(0);
        self.open_braces();
    }

    pub(super) fn lone_section_entry(&mut self, entry: &SectionEntry) {
        self.section_entry(entry, Spacing::NewLine);
    }

    #[inline]
    fn section_entry(&mut self, entry: &SectionEntry, spacing: Spacing) {
        match entry {
            SectionEntry::Trivia(trivia) => self.placed_trivia(trivia, spacing),
            SectionEntry::Label(name) => {
                self.start_line(spacing, 0);
                self.label(name);
            }
            SectionEntry::Packed(data) => self.packed(data, spacing),
            SectionEntry::Integers(ty, row) => {
                self.start_line(spacing, self.indent);
                self.integers(*ty, row);
            }
            SectionEntry::Address(ty, name, offset) => {
                self.start_row(*ty, spacing);
                self.name(name);
                self.offset(offset.map(Into::into).as_ref());
            }
            SectionEntry::Difference(ty, names) => {
                self.start_row(*ty, spacing);
                self.difference(names);
            }
            // Without its section, it has no name to write.
            SectionEntry::DwarfHead(_) => {}
        }
    }

    fn difference(&mut self, [end, start]: &[Name; 2]) {
        self.name(end);
        self.punct("-");
        self.name(start);
    }

    fn dwarf_lines(&mut self, section: &Section) {
        // The first line has been started for the item.
        let is_first = Cell::new(true);
        let start = |this: &mut Self, directive: &str, spacing| {
            if !is_first.replace(false) {
                this.start_line(spacing, 0);
            }
            this.punct("@");
            this.punct("@");
            this.opcode("DWARF");
            this.space(" ");
            this.directive(directive);
        };
        let mut follows_packed = false;
        for entry in &section.entries {
            let is_packed = matches!(entry.kind, SectionEntry::Packed(_));
            let mut spacing = if is_packed && follows_packed { Spacing::NewLine } else { entry.spacing() };
            match &entry.kind {
                SectionEntry::Trivia(trivia) if !self.shows([trivia]) => continue,
                SectionEntry::DwarfHead(flags) => {
                    start(self, ".section", spacing);
                    self.name(&section.name);
                    self.comma();
                    self.string(flags);
                    self.comma();
                    self.punct("@");
                    self.opcode("progbits");
                }
                SectionEntry::Packed(data) => {
                    for row in data.chunk_by(|before, datum| datum.continues_row && datum.ty == before.ty) {
                        start(self, assembler_type(row[0].ty), std::mem::take(&mut spacing));
                        self.separated(row, |this, datum| this.number(datum.value));
                    }
                }
                SectionEntry::Integers(ty, row) => {
                    start(self, assembler_type(*ty), spacing);
                    self.separated(row.iter().copied(), Self::integer);
                }
                SectionEntry::Address(ty, name, offset) => {
                    start(self, assembler_type(*ty), spacing);
                    self.name(name);
                    self.offset(offset.map(Into::into).as_ref());
                }
                SectionEntry::Difference(ty, names) => {
                    start(self, assembler_type(*ty), spacing);
                    self.difference(names);
                }
                other @ (SectionEntry::Label(_) | SectionEntry::Trivia(_)) => {
                    is_first.set(false);
                    self.section_entry(other, spacing);
                }
            }
            follows_packed = is_packed;
        }
    }

    #[inline]
    fn start_row(&mut self, ty: Type, spacing: Spacing) {
        self.start_line(spacing, self.indent);
        match ty {
            Type::B8 => self.dot_word(".b8"),
            _ => self.modifier(Some(ty)),
        }
        self.space(" ");
    }

    fn packed(&mut self, data: &[Datum], mut spacing: Spacing) {
        let mut row = None;
        for datum in data {
            if datum.continues_row && row == Some(datum.ty) {
                self.punct(",");
            } else {
                self.start_row(datum.ty, std::mem::take(&mut spacing));
                row = Some(datum.ty);
            }
            self.number(datum.value);
        }
    }

    fn integers(&mut self, ty: Type, row: &[Integer]) {
        self.directive(ty.as_str());
        self.separated(row.iter().copied(), Self::integer);
    }

    pub(super) fn intermediate_source(&mut self, blocks: &[SourceBlock]) {
        self.directive(".nv_intermediate_source_section");
        self.open_braces();
        for block in blocks {
            self.next_line(1);
            self.directive(".code_block");
            self.open_braces();
            self.key(".ir_name");
            self.string(&block.ir_name);
            self.key(".sourceFileName");
            self.number(block.file);
            self.next_line(0);
            self.sink.token(TokenKind::SourceText, b".source_begin\n");
            for line in block.text.split_terminator('\n') {
                // Built text must not end the block early.
                self.sink.append(if line.trim_ascii() == ".source_end" { b"// " } else { b"" });
                self.sink.append(line.as_bytes());
                self.sink.append(b"\n");
            }
            self.sink.append(b".source_end");
            self.close_braces();
        }
        self.close_braces();
    }

    fn key(&mut self, word: &str) {
        self.next_line(self.indent);
        self.dot_word(word);
        self.punct(":");
        self.space(" ");
    }

    pub(super) fn metadata_section(&mut self, section: &MetadataSection) {
        self.directive(".metadata_section");
        self.open_braces();
        self.next_line(1);
        self.directive(".metadata_domain");
        self.number(section.domain);
        for element in &section.elements {
            self.next_line(1);
            self.directive(".metadata");
            self.number(element.kind.index);
            self.space(" ");
            self.enclosed(["{", "}"], &element.kind.values, |this, value| match value {
                MetadataValue::String(string) => this.string(string),
                MetadataValue::Integers(ty, row) => this.integers(*ty, row),
                MetadataValue::Index(index) => {
                    this.directive(".metadata_index");
                    this.number(*index);
                }
                MetadataValue::Label(label) => {
                    this.directive(".metadata_label");
                    this.string(label);
                }
            });
        }
        self.close_braces();
    }
}
