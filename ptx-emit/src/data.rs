//! Variables in memory.

use ptx_ast::{Declaration, Initializer, Linkage, Name, Operand, StateSpace, Storage, SymbolAddress, Type, Variable};
use ptx_check::codes;

use crate::constant::Number;
use crate::error::{Fault, Result};
use crate::function::expect_type;
use crate::{Value, types};

/// A variable to declare, with [`ModuleBuilder::declare`](crate::ModuleBuilder::declare) or
/// [`FunctionBuilder::declare`](crate::FunctionBuilder::declare).
#[derive(Clone, Debug)]
#[must_use]
pub struct Data {
    pub(crate) name: String,
    pub(crate) space: StateSpace,
    pub(crate) ty: Type,
    align: Option<u32>,
    linkage: Option<Linkage>,
    /// As in [`Variable::dimensions`].
    dimension: Option<Option<u64>>,
    contents: Option<Contents>,
}

#[derive(Clone, Debug)]
enum Contents {
    /// The constants, or the first that does not fit.
    Values(std::result::Result<Initializer, Value>),
    Addresses(Vec<Name>),
}

impl Data {
    /// A scalar in a state space.
    pub fn new(space: StateSpace, name: &str, ty: Type) -> Self {
        Self { name: name.into(), space, ty, align: None, linkage: None, dimension: None, contents: None }
    }

    /// A scalar in `.global` memory.
    pub fn global(name: &str, ty: Type) -> Self {
        Self::new(StateSpace::Global, name, ty)
    }

    /// A scalar in `.const` memory.
    pub fn constant(name: &str, ty: Type) -> Self {
        Self::new(StateSpace::Const, name, ty)
    }

    /// A scalar in `.shared` memory.
    pub fn shared(name: &str, ty: Type) -> Self {
        Self::new(StateSpace::Shared, name, ty)
    }

    /// A scalar in `.local` memory.
    pub fn local(name: &str, ty: Type) -> Self {
        Self::new(StateSpace::Local, name, ty)
    }

    /// The `.extern .shared` array whose size the launch gives. It belongs at module scope.
    pub fn dynamic_shared(name: &str, ty: Type) -> Self {
        Self { dimension: Some(None), ..Self::shared(name, ty).linkage(Linkage::Extern) }
    }

    /// Makes it an array.
    pub fn array(self, length: u64) -> Self {
        Self { dimension: Some(Some(length)), ..self }
    }

    /// Sets the alignment in bytes.
    pub fn align(self, bytes: u32) -> Self {
        Self { align: Some(bytes), ..self }
    }

    /// Sets the linkage.
    pub fn linkage(self, linkage: Linkage) -> Self {
        Self { linkage: Some(linkage), ..self }
    }

    /// Gives a scalar its initial value, which is a constant of its type.
    pub fn value(self, value: impl Into<Value>) -> Self {
        let (ty, value) = (self.ty, value.into());
        let contents = if ty == Type::B128 { list(ty, [value]) } else { initial(ty, value).map_err(|_| value) };
        Self { contents: Some(Contents::Values(contents)), ..self }
    }

    /// Gives an array its initial values, and also its length unless [`Data::array`] does.
    pub fn values(self, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let mut length = 0;
        let values = values.into_iter().map(Into::into).inspect(|_| length += 1);
        let contents = Contents::Values(list(self.ty, values));
        self.with_elements(length, contents)
    }

    /// As [`Data::values`], with the addresses of functions, or of earlier variables in their own state spaces.
    pub fn addresses(self, names: impl IntoIterator<Item = impl Into<Name>>) -> Self {
        let names: Vec<Name> = names.into_iter().map(Into::into).collect();
        self.with_elements(names.len() as u64, Contents::Addresses(names))
    }

    fn with_elements(self, length: u64, contents: Contents) -> Self {
        Self { dimension: self.dimension.or(Some(Some(length))), contents: Some(contents), ..self }
    }

    /// The functions and variables that its initial value names.
    pub(crate) fn references(&self) -> &[Name] {
        if let Some(Contents::Addresses(names)) = &self.contents { names } else { &[] }
    }

    /// The declaration. A faulty initial value is left out, so that uses of the variable are still judged.
    pub(crate) fn into_declaration(self, name: Name) -> (Declaration, Result<()>) {
        let address = |name| SymbolAddress { name, generic: false, offset: None };
        let is_in_halves = self.ty == Type::B128 && matches!(self.contents, Some(Contents::Values(_)));
        let initializer = self.contents.map(|contents| match contents {
            Contents::Values(values) => values.or_else(|culprit| initial(self.ty, culprit)),
            Contents::Addresses(names) => Ok(names.into_iter().map(address).collect()),
        });
        let (initializer, result) = match initializer.transpose() {
            Ok(initializer) => (initializer, Ok(())),
            Err(fault) => (None, Err(fault)),
        };
        let (ty, align, dimension) = if is_in_halves {
            let halves = self.dimension.unwrap_or(Some(1)).map(|length| length.saturating_mul(2));
            (Type::B64, self.align.or(Some(types::size(self.ty))), Some(halves))
        } else {
            (types::moved(types::stored(self.ty)), self.align, self.dimension)
        };
        let storage = Storage { align, ..Storage::new(self.space, ty) };
        let variable = Variable { dimensions: dimension.into_iter().collect(), initializer, ..name.into() };
        (Declaration { linkage: self.linkage, ..Declaration::new(storage, variable) }, result)
    }
}

/// The constants, or the first that does not fit. ptxas fills only the low half of a `.b128`, so that becomes two.
fn list(ty: Type, values: impl IntoIterator<Item = Value>) -> std::result::Result<Initializer, Value> {
    let mut list = Initializer::default();
    for value in values {
        list.push(initial(ty, value).map_err(|_| value)?);
        if let Some(number) = value.number().filter(|_| ty == Type::B128) {
            list.push(number.upper_half().into());
        }
    }
    Ok(list)
}

fn initial(ty: Type, value: Value) -> Result<Initializer> {
    expect_type(ty, &value)?;
    match value.number().map(|number| number.fit(ty)).transpose()?.map(Number::operand) {
        Some(Operand::Int(integer)) => Ok(integer.into()),
        Some(Operand::Float(float)) => Ok(float.into()),
        _ => Err(Fault::new(codes::INITIALIZER, "an initial value cannot be a register")),
    }
}

/// A variable at module scope. [`FunctionBuilder::address`](crate::FunctionBuilder::address) gives a pointer to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    pub(crate) name: Name,
    pub(crate) space: StateSpace,
    pub(crate) ty: Type,
}

impl Global {
    /// Its name, which is an operand too.
    pub fn name(&self) -> &Name {
        &self.name
    }
}
