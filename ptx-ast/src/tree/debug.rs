//! Source positions, DWARF data and other information for tools.

use crate::{Integer, Name, Node, StringLiteral, Trivia, Type};

/// `.file index "name", timestamp, size`.
#[derive(Clone, Debug, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct File {
    /// The number by which `.loc` refers to it.
    pub index: u32,
    /// The path.
    pub name: StringLiteral,
    /// When it was last changed.
    pub timestamp: Option<u64>,
    /// Its size in bytes.
    pub size: Option<u64>,
}

impl File {
    /// A file without timestamp and size.
    pub fn new(index: u32, name: impl Into<StringLiteral>) -> Self {
        Self { index, name: name.into(), timestamp: None, size: None }
    }
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SourcePosition {
    /// The index of a [`File`].
    pub file: u32,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// `.loc file line column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Loc {
    /// Where the following instructions came from.
    pub position: SourcePosition,
    /// The call that they were inlined at.
    pub inlined: Option<Inlined>,
}

impl Loc {
    /// A position in code that was not inlined.
    pub fn new(file: u32, line: u32, column: u32) -> Self {
        Self { position: SourcePosition { file, line, column }, inlined: None }
    }
}

/// `function_name label+offset, inlined_at file line column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Inlined {
    /// A label in `.debug_str`, or that section, where the function's name is.
    pub function_name: Name,
    /// The offset from it.
    pub offset: Option<u32>,
    /// The position of the call.
    pub at: SourcePosition,
}

/// `.section .name { ... }`, or a run of [`@@DWARF` lines](Section::is_dwarf_lines).
#[derive(Clone, Debug, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Section {
    /// The name, with its dot. It is empty for `@@DWARF` rows that add to an earlier section, after other items.
    pub name: Name,
    /// The labels and data.
    pub entries: Vec<Node<SectionEntry>>,
}

impl Section {
    /// Whether it is written as in PTX 1.x, with `@@DWARF` before each row and without braces.
    ///
    /// Such a section starts with [`SectionEntry::DwarfHead`], or has no name. Its rows are unsigned integers, or a
    /// name without an offset.
    pub fn is_dwarf_lines(&self) -> bool {
        self.name == "" || matches!(self.entries.first().map(|entry| &entry.kind), Some(SectionEntry::DwarfHead(_)))
    }
}

/// Part of a [`Section`]. The types are `.b8`, `.b16`, `.b32` and `.b64`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum SectionEntry {
    /// `name:`.
    Label(Name),
    /// Consecutive rows of plain decimal integers that fit in 32 bits, which is most of all DWARF data.
    Packed(Vec<Datum>),
    /// Any other row of integers.
    Integers(Type, Vec<Integer>),
    /// `.b64 name+offset`, where the name is that of a label, variable, function or section.
    Address(Type, Name, Option<Integer>),
    /// `.b32 end-start`.
    Difference(Type, Box<[Name; 2]>),
    /// A comment or line marker.
    Trivia(Trivia),
    /// `@@DWARF .section .name, "flags", @progbits`, with its flags. It must be the first entry.
    DwarfHead(StringLiteral),
}

/// One integer of [`SectionEntry::Packed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Datum {
    /// Its type.
    pub ty: Type,
    /// Whether it follows a comma, instead of starting a row with its type.
    pub continues_row: bool,
    /// Its value.
    pub value: u32,
}

/// A `.code_block` of `.nv_intermediate_source_section`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SourceBlock {
    /// The language of the text.
    pub ir_name: StringLiteral,
    /// The index of a [`File`].
    pub file: u32,
    /// The lines between `.source_begin` and `.source_end`, each with its line feed.
    pub text: String,
}

/// `.metadata_section { .metadata_domain n ... }`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MetadataSection {
    /// The domain.
    pub domain: u32,
    /// The elements.
    pub elements: Vec<Node<Metadata>>,
}

/// `.metadata index { values }`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Metadata {
    /// The number by which `.metadata_index` refers to it.
    pub index: u32,
    /// The values.
    pub values: Vec<MetadataValue>,
}

/// A value of a [`Metadata`] element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum MetadataValue {
    /// A string.
    String(StringLiteral),
    /// `.b32 1, 2`.
    Integers(Type, Vec<Integer>),
    /// `.metadata_index n`.
    Index(u32),
    /// `.metadata_label "name"`.
    Label(StringLiteral),
}
