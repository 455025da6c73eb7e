//! Source positions and other information for tools.

use ptx_ast::lexer::TokenKind;
use ptx_ast::{File, Inlined, Metadata, MetadataSection, MetadataValue, Modifier, SourceBlock, SourcePosition, Type};

use crate::cursor::Parser;
use crate::error::Result;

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
        Ok(ptx_ast::glue::unix_lines(&lines[..lines.rfind('\n').map_or(0, |end| end + 1)]).into())
    }

    pub(crate) fn metadata_section(&mut self) -> Result<MetadataSection> {
        self.advance(".metadata_section".len());
        self.expect(b'{')?;
        // There is only one domain, so it may be left out.
        let domain = if self.eat_word(".metadata_domain") { self.number()? } else { 1 };
        let mut section = MetadataSection { domain, elements: Vec::new() };
        while !self.eat(b'}') {
            let (begin, element) = (self.begin(), self.metadata()?);
            self.append(&mut section.elements, begin, |_| element);
        }
        Ok(section)
    }

    fn metadata(&mut self) -> Result<Metadata> {
        self.expect_word(".metadata")?;
        let mut element = Metadata { index: self.number()?, values: Vec::new() };
        self.expect(b'{')?;
        loop {
            let word = self.peek_dot_word();
            if let Some(ty) = Type::from_spelling(word) {
                self.advance(word.len());
                let integer = match self.byte {
                    b'W' => self.number::<u32>()?.into(),
                    _ => self.signed_integer()?,
                };
                element.values.push(MetadataValue::Integers(ty, vec![integer]));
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
