//! What stands at module scope.

use ptx_ast::lexer::scan;
use ptx_ast::{Alias, Item, ItemKind, Linkage, Pragma, Target, TargetEntry, Version};

use crate::cursor::Parser;
use crate::declaration::starts_storage;
use crate::error::Result;

/// The directives that an item usually starts with.
pub(crate) const DIRECTIVES: &[&str] = &[
    ".version",
    ".target",
    ".address_size",
    ".visible",
    ".extern",
    ".weak",
    ".common",
    ".entry",
    ".func",
    ".global",
    ".const",
    ".shared",
    ".alias",
    ".file",
    ".section",
    ".nv_intermediate_source_section",
    ".metadata_section",
];

impl<'a> Parser<'a> {
    /// Appends all items.
    pub(crate) fn module(&mut self, items: &mut Vec<Item>) -> Result<()> {
        // Enough for the first comments, a header, and a kernel with a comment.
        items.reserve_exact(self.pending.len() + 5);
        loop {
            self.flush_trivia(items, ItemKind::Trivia);
            if self.at_end() {
                return Ok(());
            }
            let begin = self.begin();
            if let Err(error) = self.item(items) {
                let invalid = self.recover_item(begin.start, error)?;
                self.append(items, begin, |_| ItemKind::Invalid(invalid));
            }
        }
    }

    /// Appends the comments that were passed or, if there are none, the next item if there is one.
    pub(crate) fn comments_or_item(&mut self, items: &mut Vec<Item>) -> Result<()> {
        if self.pending.is_empty() && !self.at_end() {
            let start = self.at;
            return self.item(items).map_err(|error| self.with_cause(start, error));
        }
        self.flush_trivia(items, ItemKind::Trivia);
        Ok(())
    }

    /// Appends one item.
    fn item(&mut self, items: &mut Vec<Item>) -> Result<()> {
        let (begin, first) = (self.begin(), self.peek_dot_word());
        let linkage = self.linkage(first);
        match (if linkage.is_some() { self.peek_dot_word() } else { first }, linkage) {
            (".entry" | ".func", _) => {
                let function = self.function(linkage)?;
                self.append(items, begin, |_| ItemKind::Function(function));
            }
            (".version", None) => {
                let version = self.version()?;
                self.append(items, begin, |_| ItemKind::Version(version));
            }
            (word @ ".address_size", None) => {
                self.advance(word.len());
                let bits = self.number()?;
                self.append(items, begin, |_| ItemKind::AddressSize(bits));
            }
            (word, _) => {
                let kind = self.other_item(word, linkage)?;
                self.append(items, begin, |_| kind);
            }
        }
        Ok(())
    }

    fn other_item(&mut self, word: &'a str, linkage: Option<Linkage>) -> Result<ItemKind> {
        Ok(match (word, linkage) {
            (".target", None) => self.target()?.into(),
            (".file", None) => self.file()?.into(),
            (".section", None) => self.section()?.into(),
            _ if starts_storage(word) || self.is_at_lone_type() => self.declaration(linkage, word)?.into(),
            (_, Some(_)) => return Err(self.expected_directive("`.entry`, `.func` or a state space", DIRECTIVES)),
            (".alias", _) => self.alias()?.into(),
            (".pragma", _) => self.pragma()?.into(),
            (".nv_intermediate_source_section", _) => ItemKind::IntermediateSource(self.intermediate_source()?),
            (".metadata_section", _) => ItemKind::Metadata(self.metadata_section()?),
            _ if self.is_at_dwarf_line() => self.dwarf_lines()?.into(),
            _ => return Err(self.expected_directive("a declaration, a function or a directive", DIRECTIVES)),
        })
    }

    fn version(&mut self) -> Result<Version> {
        let start = self.at;
        self.advance(".version".len());
        // To ptxas, the directive and its number are one token.
        if !self.text.as_bytes()[self.token_end..self.at].iter().all(|byte| matches!(byte, b' ' | b'\t')) {
            return Err(self.error_since(start, "the number must follow `.version` directly, on the same line"));
        }
        let (_, text) = self.peek();
        let version = text.parse().map_err(|_| self.expected("a version such as `8.5`"))?;
        self.advance(text.len());
        Ok(version)
    }

    pub(crate) fn target(&mut self) -> Result<Target> {
        self.advance(".target".len());
        let entry = |this: &mut Self| match &this.rest()[..scan::identifier(this.text, this.at)] {
            "" => Err(this.expected("a target such as `sm_90`")),
            text => {
                this.advance(text.len());
                Ok(TargetEntry::new(text))
            }
        };
        Ok(Target { entries: self.separated(entry)? })
    }

    pub(crate) fn alias(&mut self) -> Result<Alias> {
        self.advance(".alias".len());
        let name = self.name()?;
        self.expect(b',')?;
        let aliasee = self.name()?;
        self.expect(b';')?;
        Ok(Alias { name, aliasee })
    }

    pub(crate) fn pragma(&mut self) -> Result<Pragma> {
        self.advance(".pragma".len());
        let strings = self.separated(Self::string)?;
        self.expect(b';')?;
        Ok(Pragma { strings })
    }
}
