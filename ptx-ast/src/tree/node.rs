//! Where a node came from and how it is spaced. Neither takes part in equality.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};

use ptx_tables::Word;

/// Tells one parsed text from all others, so that a span is never read against the wrong one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(u32);

impl SourceId {
    /// An identity that no other text in this process has.
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A range of bytes in a parsed text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The text.
    pub source: SourceId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The offsets, for slicing the text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where a node came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It was made as plain data.
    #[default]
    Unknown,
    /// It was parsed.
    Text(Span),
    /// A line of Rust made it through the builder.
    Rust(&'static Location<'static>),
}

impl Origin {
    /// The span, if the node was parsed.
    pub fn span(self) -> Option<Span> {
        match self {
            Self::Text(span) => Some(span),
            _ => None,
        }
    }
}

/// The white space before a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Spacing {
    /// It shares a line with what precedes it. Only comments are printed that way.
    SameLine,
    /// It starts a line.
    #[default]
    NewLine,
    /// It follows one or more blank lines.
    BlankLine,
}

/// An [`Origin`] with a [`Spacing`] in its padding, which saves 8 bytes in every statement.
#[derive(Clone, Copy)]
enum Place {
    Unknown(Spacing),
    /// Also with the first modifier that the parser has dropped from an instruction.
    Text(Spacing, Word, Span),
    Rust(Spacing, &'static Location<'static>),
}

/// An item, statement or other entry of a list, with its origin and spacing.
#[derive(Clone)]
pub struct Node<Kind> {
    /// What it is.
    pub kind: Kind,
    place: Place,
}

impl<Kind> Node<Kind> {
    /// A node of unknown origin on a line of its own.
    #[inline]
    pub fn new(kind: impl Into<Kind>) -> Self {
        Self::placed(kind.into(), Origin::Unknown, Spacing::NewLine)
    }

    /// A node with this origin and spacing.
    #[inline]
    pub fn placed(kind: Kind, origin: Origin, spacing: Spacing) -> Self {
        Self { kind, place: Place::new(origin, spacing) }
    }

    /// A node in the same place whose kind is made from this one's.
    #[inline]
    pub fn map<Other>(self, convert: impl FnOnce(Kind) -> Other) -> Node<Other> {
        Node { kind: convert(self.kind), place: self.place }
    }

    /// Where it came from.
    #[inline]
    pub fn origin(&self) -> Origin {
        match self.place {
            Place::Unknown(_) => Origin::Unknown,
            Place::Text(.., span) => Origin::Text(span),
            Place::Rust(_, location) => Origin::Rust(location),
        }
    }

    /// The white space before it.
    #[inline]
    pub fn spacing(&self) -> Spacing {
        let (Place::Unknown(spacing) | Place::Text(spacing, ..) | Place::Rust(spacing, _)) = self.place;
        spacing
    }

    /// Changes where it is said to come from.
    pub fn set_origin(&mut self, origin: Origin) {
        self.place = Place::new(origin, self.spacing());
    }

    /// Changes the white space before it.
    pub fn set_spacing(&mut self, spacing: Spacing) {
        let (Place::Unknown(own) | Place::Text(own, ..) | Place::Rust(own, _)) = &mut self.place;
        *own = spacing;
    }

    /// A modifier that the text had and the node does not, since ptxas skips it. It is part of where the node came from.
    #[inline]
    pub fn dropped_modifier(&self) -> Option<Word> {
        if let Place::Text(_, word, _) = self.place { Some(word).filter(|&word| word != Word::NONE) } else { None }
    }

    pub(crate) fn set_dropped_modifier(&mut self, word: Word) {
        if let Place::Text(_, own, _) = &mut self.place {
            *own = word;
        }
    }
}

impl Place {
    #[inline]
    fn new(origin: Origin, spacing: Spacing) -> Self {
        match origin {
            Origin::Unknown => Self::Unknown(spacing),
            Origin::Text(span) => Self::Text(spacing, Word::NONE, span),
            Origin::Rust(location) => Self::Rust(spacing, location),
        }
    }
}

impl<Kind: PartialEq> PartialEq for Node<Kind> {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl<Kind: Eq> Eq for Node<Kind> {}

impl<Kind: Hash> Hash for Node<Kind> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl<Kind: std::fmt::Debug> std::fmt::Debug for Node<Kind> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind.fmt(f)
    }
}

/// Lets each payload convert into its enum and into a [`Node`] of that enum.
macro_rules! node_from {
    ($kind:ident: $($variant:ident($payload:ty)),* $(,)?) => {$(
        impl From<$payload> for $kind {
            fn from(payload: $payload) -> Self {
                Self::$variant(payload.into())
            }
        }

        impl From<$payload> for $crate::Node<$kind> {
            fn from(payload: $payload) -> Self {
                Self::new(payload)
            }
        }
    )*};
}

pub(crate) use node_from;
