//! Variables and their initialisers.

use crate::{Expr, Integer, Name, StateSpace, ThinVec, Type, Vector};

/// Who else can see a variable or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Linkage {
    /// `.extern`: defined elsewhere.
    Extern,
    /// `.visible`: other modules can use it.
    Visible,
    /// `.weak`: visible, unless another definition wins.
    Weak,
    /// `.common`: visible, and merged with others of its name.
    Common,
}

impl Linkage {
    /// Every linkage.
    pub const ALL: [Self; 4] = [Self::Extern, Self::Visible, Self::Weak, Self::Common];

    /// The directive, with its dot.
    pub fn as_str(self) -> &'static str {
        [".extern", ".visible", ".weak", ".common"][self as usize]
    }
}

/// One entry of `.attribute(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Attribute {
    /// `.managed`: the host can address it too.
    Managed,
    /// `.unified(a, b)`: it has one address on all devices, under this identifier.
    Unified(u64, u64),
}

/// The state space, alignment and element type that a declaration or parameter starts with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Storage {
    /// The state space.
    pub space: StateSpace,
    /// The `n` of `.const[n]`.
    pub bank: Option<u32>,
    /// `.align`, in bytes. Of several, the largest counts.
    pub align: Option<u32>,
    /// The entries of `.attribute`.
    pub attributes: ThinVec<Attribute>,
    /// `.v2` or `.v4`.
    pub vector: Option<Vector>,
    /// The type of a scalar or of a vector's component.
    pub ty: Type,
}

impl Storage {
    /// Scalars of this type in this space.
    pub fn new(space: StateSpace, ty: Type) -> Self {
        Self { space, bank: None, align: None, attributes: ThinVec::new(), vector: None, ty }
    }

    /// Sets `.align`.
    #[must_use]
    pub fn align(self, bytes: u32) -> Self {
        Self { align: Some(bytes), ..self }
    }

    /// Makes the elements vectors.
    #[must_use]
    pub fn vector(self, vector: Vector) -> Self {
        Self { vector: Some(vector), ..self }
    }

    /// The size of one element in bytes.
    #[inline]
    pub fn element_size(&self) -> u32 {
        self.ty.bits().div_ceil(8) * self.vector.map_or(1, Vector::lanes)
    }
}

/// One or more variables with the same storage.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Declaration {
    /// The linkage.
    pub linkage: Option<Linkage>,
    /// What all the variables share.
    pub storage: Storage,
    /// The variables.
    pub variables: Vec<Variable>,
}

impl Declaration {
    /// Declares one variable, or one range of them.
    pub fn new(storage: Storage, variable: impl Into<Variable>) -> Self {
        Self { linkage: None, storage, variables: vec![variable.into()] }
    }

    /// Sets the linkage.
    #[must_use]
    pub fn linkage(self, linkage: Linkage) -> Self {
        Self { linkage: Some(linkage), ..self }
    }
}

/// A name in a declaration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Variable {
    /// The name, or the prefix of a range.
    pub name: Name,
    /// The `n` of `%r<n>`, which declares `%r0` to `%r{n-1}`.
    pub range: Option<u32>,
    /// The array dimensions; `None` is `[]`.
    pub dimensions: ThinVec<Option<u64>>,
    /// The initial value.
    pub initializer: Option<Initializer>,
}

impl Variable {
    /// A single variable.
    pub fn new(name: impl Into<Name>) -> Self {
        Self { name: name.into(), range: None, dimensions: ThinVec::new(), initializer: None }
    }

    /// `prefix<count>`.
    pub fn range(prefix: impl Into<Name>, count: u32) -> Self {
        Self { range: Some(count), ..Self::new(prefix) }
    }

    /// `name[length]`.
    pub fn array(name: impl Into<Name>, length: u64) -> Self {
        Self { dimensions: [Some(length)].into(), ..Self::new(name) }
    }

    /// Sets the initial value.
    #[must_use]
    pub fn initializer(self, initializer: impl Into<Initializer>) -> Self {
        Self { initializer: Some(initializer.into()), ..self }
    }
}

impl<T: Into<Name>> From<T> for Variable {
    fn from(name: T) -> Self {
        Self::new(name)
    }
}

/// An initial value. Collect an iterator of these to get a list in its most compact variant.
#[derive(Clone, Debug, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(remote = "Self"))]
pub enum Initializer {
    /// A constant.
    Const(Expr),
    /// The address of a variable or function, or a keyword such as `linear`.
    Address(Box<SymbolAddress>),
    /// `0xFF00(value)`: one byte of a constant or address.
    Masked(Box<Masked>),
    /// `{a, b}`.
    List(ThinVec<Initializer>),
    /// A list of one or more plain decimal integers from 0 to 255.
    Bytes(ThinVec<u8>),
    /// Any other list of one or more plain decimal integers that fit.
    Integers(ThinVec<i64>),
    /// `{width = 4}`, for textures, samplers and surfaces.
    Fields(ThinVec<(Name, Initializer)>),
}

/// `name`, `generic(name)`, or either with `+ offset`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SymbolAddress {
    /// The variable or function.
    pub name: Name,
    /// Whether the address is converted to a generic one.
    pub generic: bool,
    /// The offset in bytes.
    pub offset: Option<Expr>,
}

/// `mask(value)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Masked {
    /// The mask, which selects one byte.
    pub mask: Integer,
    /// A constant or an address.
    pub value: Initializer,
}

impl Initializer {
    /// The number of elements, if it is a list.
    pub fn list_length(&self) -> Option<usize> {
        match self {
            Self::List(elements) => Some(elements.len()),
            Self::Bytes(elements) => Some(elements.len()),
            Self::Integers(elements) => Some(elements.len()),
            _ => None,
        }
    }

    /// Appends to a list, and moves to a roomier variant when it must. Anything but a list becomes its first element.
    #[inline]
    pub fn push(&mut self, element: Self) {
        let plain = if let Self::Const(Expr::Int(integer)) = &element { integer.as_plain_decimal() } else { None };
        match (&mut *self, plain) {
            (Self::Bytes(bytes), Some(byte @ 0..=255)) => bytes.push(byte as u8),
            (Self::Integers(integers), Some(integer)) => integers.push(integer),
            (Self::List(elements), _) if !elements.is_empty() || plain.is_none() => elements.push(element),
            _ => self.widen_and_push(element, plain.is_some()),
        }
    }

    #[cold]
    fn widen_and_push(&mut self, element: Self, is_plain: bool) {
        *self = match std::mem::take(self) {
            Self::List(_) => Self::Bytes(ThinVec::new()),
            Self::Bytes(bytes) if is_plain => Self::Integers(bytes.into_iter().map(i64::from).collect()),
            Self::Bytes(bytes) => Self::List(bytes.into_iter().map(Self::from).collect()),
            Self::Integers(integers) => Self::List(integers.into_iter().map(Self::from).collect()),
            single => std::iter::once(single).collect(),
        };
        self.push(element);
    }
}

/// The empty list.
impl Default for Initializer {
    fn default() -> Self {
        Self::List(ThinVec::new())
    }
}

impl<T: Into<Expr>> From<T> for Initializer {
    fn from(constant: T) -> Self {
        Self::Const(constant.into())
    }
}

impl From<SymbolAddress> for Initializer {
    fn from(address: SymbolAddress) -> Self {
        Self::Address(Box::new(address))
    }
}

impl<T: Into<Initializer>> FromIterator<T> for Initializer {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let mut list = Self::default();
        elements.into_iter().for_each(|element| list.push(element.into()));
        list
    }
}
