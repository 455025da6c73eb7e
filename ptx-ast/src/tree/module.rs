//! Modules and what stands directly in them.

use std::hash::{Hash, Hasher};

use ptx_tables::TargetInfo;

use super::node::node_from;
use crate::{
    Comment, Declaration, File, Function, ISA, MetadataSection, Name, Node, Section, SourceBlock, SourceId,
    StringLiteral, Trivia, Version,
};

/// A whole PTX file. Its header is its first items, after any comments.
#[derive(Clone, Debug, Default, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Module {
    /// Everything in the file, in order.
    pub items: Vec<Item>,
    /// The text that it was parsed from. This takes no part in equality.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub source: Option<SourceId>,
}

impl Module {
    /// A module with a `.version`, a `.target`, `.address_size 64` where the version has that, and these items.
    pub fn new(version: Version, target: impl Into<Target>, items: impl IntoIterator<Item = Item>) -> Self {
        let header = [Item::new(version), Item::new(target.into())];
        let gates = crate::features::ADDRESS_SIZE.gates;
        let address_size =
            gates.iter().all(|gate| version >= gate.version).then(|| Item::new(ItemKind::AddressSize(64)));
        Self { items: header.into_iter().chain(address_size).chain(items).collect(), source: None }
    }

    /// The items up to the first that is neither a header directive nor a comment.
    pub fn header(&self) -> impl Iterator<Item = &ItemKind> {
        use ItemKind::{AddressSize, Invalid, Target, Trivia, Version};
        let kinds = self.items.iter().map(|item| &item.kind);
        kinds.take_while(|kind| matches!(kind, Version(_) | Target(_) | AddressSize(_) | Trivia(_) | Invalid(_)))
    }

    /// A copy with nothing but the [header](Module::header).
    #[must_use]
    pub fn header_alone(&self) -> Self {
        Self { items: self.items[..self.header().count()].to_vec(), source: self.source }
    }

    /// The `.version`.
    pub fn version(&self) -> Option<Version> {
        self.header().find_map(|kind| if let ItemKind::Version(version) = kind { Some(*version) } else { None })
    }

    /// The entries of all `.target` directives in the header.
    pub fn target_entries(&self) -> impl Iterator<Item = &TargetEntry> {
        self.header().flat_map(|kind| if let ItemKind::Target(target) = kind { &target.entries[..] } else { &[] })
    }

    /// The name of the architecture. Of several, the last counts.
    pub fn target_name(&self) -> Option<&Name> {
        self.target_entries().filter_map(TargetEntry::architecture).last()
    }

    /// The architecture, if the spec knows it.
    pub fn target(&self) -> Option<&'static TargetInfo> {
        ISA.target(self.target_name()?.as_str())
    }

    /// The `.address_size`, if there is one.
    pub fn address_size(&self) -> Option<u32> {
        self.header().find_map(|kind| if let ItemKind::AddressSize(bits) = kind { Some(*bits) } else { None })
    }

    /// The `.file` directives.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.items.iter().filter_map(|item| if let ItemKind::File(file) = &item.kind { Some(file) } else { None })
    }

    /// The kernels, functions and prototypes.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items
            .iter()
            .filter_map(|item| if let ItemKind::Function(found) = &item.kind { Some(&**found) } else { None })
    }

    /// The kernels, functions and prototypes, for editing.
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        let kinds = self.items.iter_mut().map(|item| &mut item.kind);
        kinds.filter_map(|kind| if let ItemKind::Function(found) = kind { Some(&mut **found) } else { None })
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

impl Hash for Module {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.items.hash(state);
    }
}

/// Something at module scope.
pub type Item = Node<ItemKind>;

/// What an [`Item`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum ItemKind {
    /// `.version 9.0`.
    Version(Version),
    /// `.target sm_90`.
    Target(Target),
    /// `.address_size 64`.
    AddressSize(u32),
    /// Variables.
    Declaration(Declaration),
    /// A kernel, a function or a prototype.
    Function(Box<Function>),
    /// `.alias`.
    Alias(Alias),
    /// `.pragma`.
    Pragma(Pragma),
    /// `.file`.
    File(File),
    /// `.section`.
    Section(Section),
    /// `.nv_intermediate_source_section`.
    IntermediateSource(Vec<SourceBlock>),
    /// `.metadata_section`.
    Metadata(MetadataSection),
    /// A comment or line marker.
    Trivia(Trivia),
    /// Text that failed to parse.
    Invalid(Invalid),
}

node_from!(ItemKind: Version(Version), Target(Target), Declaration(Declaration), Function(Function), Alias(Alias),
    Pragma(Pragma), File(File), Section(Section), Trivia(Trivia), Trivia(Comment));

/// What the recovering parser leaves in place of text that failed to parse. It prints as `?`, which nothing assembles.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Invalid {
    /// The names that the text may have declared, so that their uses need not be reported too.
    pub names: Vec<Name>,
}

/// A `.target` directive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Target {
    /// The architecture, then any options.
    pub entries: Vec<TargetEntry>,
}

/// Reads a list such as `sm_20, texmode_independent`.
impl From<&str> for Target {
    fn from(list: &str) -> Self {
        Self { entries: list.split(',').map(|entry| TargetEntry::new(entry.trim())).collect() }
    }
}

/// One entry of a `.target` directive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum TargetEntry {
    /// An architecture, such as `sm_90a`, or a word that this version does not know.
    Architecture(Name),
    /// `texmode_unified`: textures carry their own sampler.
    TexmodeUnified,
    /// `texmode_independent`: samplers are declared apart from textures.
    TexmodeIndependent,
    /// `map_f64_to_f32`: double precision is computed in single precision.
    MapF64ToF32,
    /// `debug`: the module has DWARF data.
    Debug,
}

impl TargetEntry {
    /// The entry with this spelling.
    pub fn new(text: &str) -> Self {
        const OPTIONS: &[TargetEntry] = &[
            TargetEntry::TexmodeUnified,
            TargetEntry::TexmodeIndependent,
            TargetEntry::MapF64ToF32,
            TargetEntry::Debug,
        ];
        OPTIONS
            .iter()
            .find(|option| option.as_str() == text)
            .cloned()
            .unwrap_or_else(|| Self::Architecture(text.into()))
    }

    /// The spelling.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Architecture(name) => name.as_str(),
            Self::TexmodeUnified => "texmode_unified",
            Self::TexmodeIndependent => "texmode_independent",
            Self::MapF64ToF32 => "map_f64_to_f32",
            Self::Debug => "debug",
        }
    }

    /// The name, unless it is an option.
    pub fn architecture(&self) -> Option<&Name> {
        if let Self::Architecture(name) = self { Some(name) } else { None }
    }
}

/// `.alias name, aliasee;`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Alias {
    /// The prototype that gains a definition.
    pub name: Name,
    /// The function that defines it.
    pub aliasee: Name,
}

/// `.pragma "a", "b";`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pragma {
    /// The strings.
    pub strings: Vec<StringLiteral>,
}
