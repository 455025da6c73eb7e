//! Deep blocks, expressions and initialisers as flat lists, since readers of text limit nesting: serde_json to 128.
//!
//! The variant `Flat` lists the nodes level by level. Each has placeholders where its children were.

use serde::de::value::{EnumAccessDeserializer, StringDeserializer};
use serde::de::{DeserializeSeed, EnumAccess, Error, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Expr, Initializer, MAX_NESTING, StatementKind};

const FLAT: &str = "Flat";

/// Between two parentheses, an expression can have a level for each precedence.
const MOST_LEVELS: usize = 12 * MAX_NESTING;

/// An enum that holds others of its kind.
trait Nested: Clone + Serialize + for<'de> Deserialize<'de> {
    /// How many levels are written as they are. Together, they stay within 128 levels of JSON.
    const LEVELS: usize;

    fn placeholder() -> Self;

    fn children(&self) -> impl DoubleEndedIterator<Item = &Self>;

    fn children_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Self>;

    /// The derived way to read it.
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;

    fn is_deeper_than(&self, levels: usize) -> bool {
        self.children().any(|child| levels == 0 || child.is_deeper_than(levels - 1))
    }
}

fn flatten<T: Nested>(root: &T) -> Vec<T> {
    let (mut nodes, mut next) = (vec![root.clone()], 0);
    while let Some(node) = nodes.get_mut(next) {
        let children: Vec<_> = node.children_mut().map(|child| std::mem::replace(child, T::placeholder())).collect();
        nodes.extend(children);
        next += 1;
    }
    nodes
}

/// Going backwards, the children of each node are the last of those that are not yet part of another.
fn unflatten<T: Nested>(nodes: Vec<T>) -> Result<T, &'static str> {
    let mut loose = std::collections::VecDeque::new();
    for mut node in nodes.into_iter().rev() {
        let mut levels = 0;
        for place in node.children_mut().rev() {
            let (child, below): (T, usize) = loose.pop_front().ok_or("a flat list lacks nodes")?;
            if place.is_deeper_than(0) || below >= MOST_LEVELS {
                return Err("a flat list nests too deeply");
            }
            (*place, levels) = (child, levels.max(below + 1));
        }
        loose.push_back((node, levels));
    }
    loose.pop_front().filter(|_| loose.is_empty()).map(|root| root.0).ok_or("a flat list must have one root")
}

/// Reads `Flat`, and hands any other variant on.
struct Either<T>(std::marker::PhantomData<T>);

impl<'de, T: Nested> Visitor<'de> for Either<T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a node of the tree")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<T, A::Error> {
        let (name, content): (String, _) = access.variant()?;
        match &*name {
            FLAT => unflatten(content.newtype_variant()?).map_err(A::Error::custom),
            _ => T::read(EnumAccessDeserializer::new(Begun { name, content })),
        }
    }
}

/// A variant whose name has been read.
struct Begun<Content> {
    name: String,
    content: Content,
}

impl<'de, Content: VariantAccess<'de>> EnumAccess<'de> for Begun<Content> {
    type Error = Content::Error;
    type Variant = Content;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Content), Self::Error> {
        Ok((seed.deserialize(StringDeserializer::new(self.name))?, self.content))
    }
}

/// `$children` gives the children of `$node`, where `$iter` is `iter` or `iter_mut`.
macro_rules! nested {
    ($ty:ident, $levels:literal, $placeholder:expr, $children:ident) => {
        impl Nested for $ty {
            const LEVELS: usize = $levels;

            fn placeholder() -> Self {
                $placeholder
            }

            fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
                $children!(self, iter).into_iter()
            }

            fn children_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Self> {
                $children!(self, iter_mut mut).into_iter()
            }

            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $ty::deserialize(deserializer)
            }
        }

        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match serializer.is_human_readable() && self.is_deeper_than(Self::LEVELS) {
                    true => serializer.serialize_newtype_variant(stringify!($ty), u32::MAX, FLAT, &flatten(self)),
                    false => $ty::serialize(self, serializer),
                }
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match deserializer.is_human_readable() {
                    true => deserializer.deserialize_enum(stringify!($ty), &[], Either(Default::default())),
                    false => Self::read(deserializer),
                }
            }
        }
    };
}

macro_rules! statements_in {
    ($node:expr, $iter:ident $($mut:tt)?) => {
        match $node {
            StatementKind::Block(inner) => inner.$iter().map(|statement| &$($mut)? statement.kind).collect(),
            _ => Vec::new(),
        }
    };
}

macro_rules! operands_in {
    ($node:expr, $iter:ident $($mut:tt)?) => {
        match $node {
            Expr::Parenthesized(inner) | Expr::Unary(_, inner) => vec![&$($mut)? **inner],
            Expr::Chain(chain) => [&$($mut)? chain.first].into_iter().chain(chain.rest.$iter().map(|(_, it)| it)).collect(),
            Expr::Conditional(parts) => parts.$iter().collect(),
            Expr::Int(_) | Expr::Float(_) | Expr::WarpSize => Vec::new(),
        }
    };
}

macro_rules! values_in {
    ($node:expr, $iter:ident $($mut:tt)?) => {
        match $node {
            Initializer::List(elements) => elements.$iter().collect(),
            Initializer::Fields(fields) => fields.$iter().map(|(_, value)| value).collect(),
            Initializer::Masked(masked) => vec![&$($mut)? masked.value],
            _ => Vec::new(),
        }
    };
}

nested!(StatementKind, 24, Self::Block(Vec::new()), statements_in);
nested!(Expr, 6, Self::WarpSize, operands_in);
nested!(Initializer, 4, Self::default(), values_in);
