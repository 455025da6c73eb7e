//! Equality for the nodes that can hold one text in several ways, so that a built tree equals what its text parses to.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use crate::{Expr, File, Initializer, Integer, Parameter, Section, SectionEntry, Signature, Trivia, Type};

/// Makes nodes equal if their keys are. A key is an iterator.
macro_rules! compare_by {
    ($($ty:ty => $key:expr),*) => {$(
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                $key(self).eq($key(other))
            }
        }

        impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                $key(self).inspect(|part| part.hash(state)).count().hash(state);
            }
        }
    )*};
}

compare_by!(Section => section_parts, Signature => signature_parts, File => file_parts);

/// Two expressions are equal if they print alike: parentheses that precedence needs may be in the tree or not.
impl PartialEq for Expr {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left == right,
            (Self::Float(left), Self::Float(right)) => left == right,
            _ => self.to_string() == other.to_string(),
        }
    }
}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_string().hash(state);
    }
}

impl Initializer {
    /// The elements of a list, however it is packed.
    fn elements(&self) -> impl Iterator<Item = Cow<'_, Self>> {
        (0..self.list_length().unwrap_or(0)).map(move |index| match self {
            Self::List(elements) => Cow::Borrowed(&elements[index]),
            Self::Bytes(bytes) => Cow::Owned(bytes[index].into()),
            Self::Integers(integers) => Cow::Owned(integers[index].into()),
            _ => unreachable!("only lists have a length"),
        })
    }
}

/// Lists with the same elements are equal, however they are packed.
impl PartialEq for Initializer {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Const(left), Self::Const(right)) => left == right,
            (Self::Address(left), Self::Address(right)) => left == right,
            (Self::Masked(left), Self::Masked(right)) => left == right,
            (Self::Fields(left), Self::Fields(right)) => left == right,
            (Self::Bytes(left), Self::Bytes(right)) => left == right,
            _ => self.list_length().and(other.list_length()).is_some() && self.elements().eq(other.elements()),
        }
    }
}

impl Hash for Initializer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Const(expr) => expr.hash(state),
            Self::Address(address) => address.hash(state),
            Self::Masked(masked) => masked.hash(state),
            Self::Fields(fields) => fields.hash(state),
            _ => self.elements().inspect(|element| element.hash(state)).count().hash(state),
        }
    }
}

#[derive(PartialEq, Hash)]
enum SectionPart<'a> {
    Name(&'a [u8]),
    Number { ty: Type, starts_row: bool, value: Integer },
    Other(&'a SectionEntry),
}

/// Rows of numbers count alike whether they are packed or not.
fn section_parts(section: &Section) -> impl Iterator<Item = SectionPart<'_>> {
    let parts = section.entries.iter().flat_map(|entry| {
        let length = match &entry.kind {
            SectionEntry::Packed(data) => data.len(),
            SectionEntry::Integers(_, row) => row.len(),
            _ => 1,
        };
        (0..length).map(move |index| match &entry.kind {
            SectionEntry::Packed(data) => {
                let datum = data[index];
                let starts_row = index == 0 || !datum.continues_row || data[index - 1].ty != datum.ty;
                SectionPart::Number { ty: datum.ty, starts_row, value: datum.value.into() }
            }
            SectionEntry::Integers(ty, row) => {
                SectionPart::Number { ty: *ty, starts_row: index == 0, value: row[index] }
            }
            other => SectionPart::Other(other),
        })
    });
    std::iter::once(SectionPart::Name(section.name.as_bytes())).chain(parts)
}

#[derive(PartialEq, Hash)]
enum SignaturePart<'a, Declared> {
    Parameter(Declared),
    Trivia(&'a Trivia),
    /// Between the results and the parameters.
    Name {
        omits_parameters: bool,
    },
    Directive(&'a crate::FunctionDirective),
}

/// A comment between two parameters may belong to either.
fn signature_parts(signature: &Signature) -> impl Iterator<Item = impl PartialEq + Hash> {
    let [results, parameters] = [&signature.results, &signature.parameters].map(|list| {
        list.iter().flat_map(|node| {
            let Parameter { storage, pointer, name, dimensions, leading_trivia, trivia } = &node.kind;
            let [before, after] =
                [leading_trivia, trivia].map(|all| all.iter().map(|it| SignaturePart::Trivia(&it.kind)));
            before.chain([SignaturePart::Parameter((storage, pointer, name, dimensions))]).chain(after)
        })
    });
    let name = SignaturePart::Name { omits_parameters: signature.omits_parameters && signature.parameters.is_empty() };
    results
        .chain([name])
        .chain(parameters)
        .chain(signature.directives.iter().map(|it| SignaturePart::Directive(&it.kind)))
}

/// Before a size, an unknown timestamp is written as 0.
fn file_parts(File { index, name, timestamp, size }: &File) -> impl Iterator<Item = impl PartialEq + Hash> {
    std::iter::once((index, name, timestamp.or(size.map(|_| 0)), size))
}
