//! What stands at module scope.

use ptx_ast::lexer::scan;
use ptx_ast::{Alias, Item, ItemKind, Node, Pragma, Target, TargetEntry, Version};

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

impl Parser<'_> {
    /// Appends all items.
    pub(crate) fn module(&mut self, items: &mut Vec<Item>) -> Result<()> {
        // Enough for the first comments, a header, and a kernel with a comment.
        items.reserve_exact(self.pending.len() + 5);
        loop {
            self.flush_trivia(items, ItemKind::Trivia);
            if self.at_end() {
                return Ok(());
            }
            let (start, spacing) = (self.at, self.spacing());
            items.push(match self.item() {
                Ok(item) => item,
                Err(error) => {
                    Node::placed(ItemKind::Invalid(self.recover_item(start, error)?), self.since(start), spacing)
                }
            });
        }
    }

    pub(crate) fn item(&mut self) -> Result<Item> {
        self.node(|this| {
            let first = this.peek_dot_word();
            let linkage = this.linkage(first);
            Ok(match (if linkage.is_some() { this.peek_dot_word() } else { first }, linkage) {
                (".entry" | ".func", _) => ItemKind::Function(this.function(linkage)?),
                (".version", None) => this.version()?.into(),
                (".target", None) => this.target()?.into(),
                (word @ ".address_size", None) => {
                    this.advance(word.len());
                    ItemKind::AddressSize(this.number()?)
                }
                (".file", None) => this.file()?.into(),
                (".section", None) => this.section()?.into(),
                (word, _) if starts_storage(word) || this.is_at_lone_type() => this.declaration(linkage, word)?.into(),
                (_, Some(_)) => return Err(this.expected_directive("`.entry`, `.func` or a state space", DIRECTIVES)),
                (".alias", _) => this.alias()?.into(),
                (".pragma", _) => this.pragma()?.into(),
                (".nv_intermediate_source_section", _) => ItemKind::IntermediateSource(this.intermediate_source()?),
                (".metadata_section", _) => ItemKind::Metadata(this.metadata_section()?),
                _ if this.is_at_dwarf_line() => this.dwarf_lines()?.into(),
                _ => return Err(this.expected_directive("a declaration, a function or a directive", DIRECTIVES)),
            })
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
