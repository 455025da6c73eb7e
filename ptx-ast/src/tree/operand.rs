//! The operands of instructions.

use ptx_tables::Brackets;

use crate::{EvalError, Expr, Float, Integer, Name, ThinVec, UnaryOp, Value};

/// An operand, in 16 bytes. Names, Rust numbers, [`Expr`]s and [`Address`]es convert into one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Operand {
    /// A register, variable, label or function. Only name resolution tells which.
    Name(Name),
    /// An integer literal.
    Int(Integer),
    /// A floating-point literal.
    Float(Float),
    /// Any other constant expression.
    Expr(Box<Expr>),
    /// `_`.
    Sink,
    /// `!p`.
    Not(Box<Operand>),
    /// `-a`.
    Minus(Box<Operand>),
    /// `v.x`, `%tid.x` or `a.b0`.
    Select(Box<Select>),
    /// `name + offset`.
    Offset(Box<Offset>),
    /// `[base + offset]`.
    Address(Box<Address>),
    /// `array[base + offset]`.
    Element(Box<Element>),
    /// `{a, b}`.
    Vector(ThinVec<Operand>),
    /// `[a, b]`, with at least two parts.
    Tuple(ThinVec<Operand>),
    /// `(a, b)`: the results or arguments of a call.
    List(ThinVec<Operand>),
    /// `d|p`.
    Pair(Box<[Operand; 2]>),
}

/// A name with a selector.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Select {
    /// The register.
    pub name: Name,
    /// A vector component, or a video instruction's bytes or halves, with the dot.
    pub selector: Name,
}

impl Select {
    /// The position of the vector component that it picks, unless it picks bytes or halves of a word.
    #[inline]
    pub fn component(&self) -> Option<u8> {
        let &[b'.', letter] = self.selector.as_bytes() else { return None };
        b"xyzwrgba".iter().position(|&known| known == letter).map(|index| index as u8 % 4)
    }
}

/// A name plus a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Offset {
    /// The variable or register.
    pub name: Name,
    /// The constant.
    pub offset: Expr,
}

/// `[base]`, `[base+offset]` or `[offset]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Address {
    /// The register or variable.
    pub base: Option<Name>,
    /// The offset. `[a+0]` has one and `[a]` has none; ptxas treats them differently.
    pub offset: Option<Expr>,
    /// Whether `.unified` follows.
    pub unified: bool,
}

impl Address {
    /// `[base]`.
    pub fn new(base: impl Into<Name>) -> Self {
        Self { base: Some(base.into()), offset: None, unified: false }
    }

    /// Sets the offset.
    #[must_use]
    pub fn offset(self, offset: impl Into<Expr>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }
}

/// An element of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Element {
    /// The array.
    pub array: Name,
    /// The index, which counts elements.
    pub index: Address,
}

impl Operand {
    /// `{elements}`.
    pub fn vector(elements: impl IntoIterator<Item = impl Into<Operand>>) -> Self {
        Self::Vector(elements.into_iter().map(Into::into).collect())
    }

    /// `[parts]`.
    pub fn tuple(parts: impl IntoIterator<Item = impl Into<Operand>>) -> Self {
        Self::Tuple(parts.into_iter().map(Into::into).collect())
    }

    /// `(values)`.
    pub fn list(values: impl IntoIterator<Item = impl Into<Operand>>) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }

    /// `first|second`.
    pub fn pair(first: impl Into<Operand>, second: impl Into<Operand>) -> Self {
        Self::Pair(Box::new([first.into(), second.into()]))
    }

    /// `name.selector`, where the selector has its dot.
    pub fn select(name: impl Into<Name>, selector: &str) -> Self {
        Self::Select(Box::new(Select { name: name.into(), selector: selector.into() }))
    }

    /// The name, if it is a plain one.
    #[inline]
    pub fn as_name(&self) -> Option<&Name> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// The address, if it is `[base + offset]`.
    #[inline]
    pub fn as_address(&self) -> Option<&Address> {
        if let Self::Address(address) = self { Some(address) } else { None }
    }

    /// The value, if it is a constant.
    #[inline]
    pub fn evaluate(&self) -> Option<Result<Value, EvalError>> {
        match self {
            Self::Int(integer) => Some(Ok((*integer).into())),
            Self::Float(float) => Some(Ok((*float).into())),
            Self::Expr(expr) => Some(expr.evaluate()),
            _ => None,
        }
    }

    /// The operands directly inside this one.
    #[inline]
    pub fn children(&self) -> &[Operand] {
        match self {
            Self::Not(inner) | Self::Minus(inner) => std::slice::from_ref(inner),
            Self::Vector(parts) | Self::Tuple(parts) | Self::List(parts) => parts,
            Self::Pair(parts) => &parts[..],
            _ => &[],
        }
    }

    /// The operands directly inside this one, for editing.
    #[inline]
    pub fn children_mut(&mut self) -> &mut [Operand] {
        match self {
            Self::Not(inner) | Self::Minus(inner) => std::slice::from_mut(inner),
            Self::Vector(parts) | Self::Tuple(parts) | Self::List(parts) => parts,
            Self::Pair(parts) => &mut parts[..],
            _ => &mut [],
        }
    }

    /// Calls `visit` with each name in it.
    pub fn for_each_name<'a>(&'a self, visit: &mut impl FnMut(&'a Name)) {
        match self {
            Self::Name(name) => visit(name),
            Self::Select(select) => visit(&select.name),
            Self::Offset(offset) => visit(&offset.name),
            Self::Address(address) => address.base.iter().for_each(visit),
            Self::Element(element) => [&element.array].into_iter().chain(&element.index.base).for_each(visit),
            _ => self.children().iter().for_each(|child| child.for_each_name(visit)),
        }
    }

    /// Its outermost brackets.
    #[inline]
    pub fn brackets(&self) -> Brackets {
        match self {
            Self::Address(_) | Self::Tuple(_) => Brackets::Square,
            Self::Element(_) => Brackets::Index,
            Self::Vector(_) => Brackets::Curly,
            Self::List(_) => Brackets::Round,
            Self::Pair(_) => Brackets::Bar,
            _ => Brackets::None,
        }
    }
}

impl<T: Into<Expr>> From<T> for Operand {
    #[inline]
    fn from(constant: T) -> Self {
        match constant.into() {
            Expr::Int(integer) => Self::Int(integer),
            Expr::Float(float) => Self::Float(float),
            expr => Self::compound(expr),
        }
    }
}

impl Operand {
    /// What prints as a literal becomes one, as when it is parsed.
    fn compound(expr: Expr) -> Self {
        match expr {
            Expr::Chain(chain) if chain.rest.is_empty() => chain.first.into(),
            Expr::Unary(UnaryOp::Minus, ref inner) => match inner.without_lone_chains() {
                &Expr::Int(mut integer) if !integer.negative => {
                    integer.negative = true;
                    Self::Int(integer)
                }
                _ => Self::Expr(Box::new(expr)),
            },
            _ => Self::Expr(Box::new(expr)),
        }
    }
}

impl From<Name> for Operand {
    #[inline]
    fn from(name: Name) -> Self {
        Self::Name(name)
    }
}

impl From<&Name> for Operand {
    #[inline]
    fn from(name: &Name) -> Self {
        Self::Name(name.clone())
    }
}

impl From<Address> for Operand {
    #[inline]
    fn from(address: Address) -> Self {
        Self::Address(Box::new(address))
    }
}

impl From<&Operand> for Operand {
    #[inline]
    fn from(operand: &Operand) -> Self {
        operand.clone()
    }
}
