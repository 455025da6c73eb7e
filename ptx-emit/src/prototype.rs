//! How values are passed to device functions and back: the `.param` layout of the CUDA ABI.

use ptx_ast::{Name, Node, Parameter, Signature, StateSpace, Storage, Type, Vector};

use crate::types::{self, Kind};

/// The types that a device function takes and returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Prototype {
    pub(crate) parameters: Vec<Slot>,
    pub(crate) results: Vec<Slot>,
}

impl Prototype {
    /// A function with these parameters that returns nothing.
    pub fn new(parameters: &[Type]) -> Self {
        parameters.iter().fold(Self::default(), |prototype, &ty| prototype.param(ty))
    }

    /// Adds a parameter.
    pub fn param(mut self, ty: Type) -> Self {
        self.parameters.push(Slot::scalar(ty));
        self
    }

    /// Adds a C structure that is passed by value. A call gives one argument for each field.
    pub fn struct_param(mut self, fields: &[Type]) -> Self {
        self.parameters.push(Slot::structure(fields));
        self
    }

    /// Sets the return values. Several are returned as a C structure.
    pub fn returns(self, types: &[Type]) -> Self {
        Self { results: Slot::results(types), ..self }
    }

    /// The prototype of a function that was not built here, unless a parameter is too large to pass in registers.
    pub(crate) fn of(signature: &Signature) -> Option<Self> {
        let slots = |list: &[Node<Parameter>]| list.iter().map(|node| Slot::of(&node.kind)).collect::<Option<_>>();
        Some(Self { parameters: slots(&signature.parameters)?, results: slots(&signature.results)? })
    }

    /// The signature of a declaration, with each parameter named by `name`.
    pub(crate) fn signature(&self, mut name: impl FnMut() -> Name) -> Signature {
        let mut declare = |slots: &[Slot]| slots.iter().map(|slot| Node::new(slot.parameter(name()))).collect();
        Signature { results: declare(&self.results), parameters: declare(&self.parameters), ..Signature::default() }
    }
}

/// The declared type of each parameter.
pub(crate) fn parameter_types(signature: &Signature) -> Vec<Type> {
    signature.parameters.iter().map(|parameter| parameter.kind.storage.ty).collect()
}

/// A function to call. A [`FunctionBuilder`](crate::FunctionBuilder) converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    pub(crate) name: Name,
    pub(crate) prototype: Prototype,
}

impl Callee {
    /// Its name, which is an operand too.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Its types, for an indirect call.
    pub fn prototype(&self) -> &Prototype {
        &self.prototype
    }
}

impl From<&Callee> for Callee {
    fn from(callee: &Callee) -> Self {
        callee.clone()
    }
}

/// One parameter or return value, and the values inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub storage: Storage,
    pub length: Option<u64>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub ty: Type,
    /// The type that it is converted to on the way.
    pub stored: Type,
    pub offset: u32,
}

impl Slot {
    /// A scalar of a device function. Short integers are extended to 32 bits; other odd sizes travel as structures.
    pub fn scalar(ty: Type) -> Self {
        match (Kind::of(ty), ty.bits()) {
            (_, 32 | 64) => Self::plain(types::untyped(ty), ty, ty),
            (Kind::Signed, _) => Self::plain(Type::B32, ty, Type::S32),
            (Kind::Pred | Kind::Unsigned | Kind::Bits, ..32) => Self::plain(Type::B32, ty, Type::U32),
            _ => Self::structure(&[ty]),
        }
    }

    /// A scalar of a kernel, which has the size that it has on the host.
    pub fn kernel_scalar(ty: Type) -> Self {
        let stored = types::stored(ty);
        if ty.bits() > 64 { Self::structure(&[ty]) } else { Self::plain(types::moved(stored), ty, stored) }
    }

    fn plain(declared: Type, ty: Type, stored: Type) -> Self {
        let fields = vec![Field { ty, stored, offset: 0 }];
        Self { storage: Storage::new(StateSpace::Param, declared), length: None, fields }
    }

    pub fn structure(types: &[Type]) -> Self {
        let mut end = 0u32;
        let place = |&ty: &Type| {
            let offset = end.next_multiple_of(types::size(ty));
            end = offset + types::size(ty);
            Field { ty, stored: types::stored(ty), offset }
        };
        let fields = types.iter().map(place).collect();
        let align = types.iter().copied().map(types::size).max().unwrap_or(1);
        Self { fields, ..Self::bytes(end.max(1).next_multiple_of(align).into(), align) }
    }

    pub fn bytes(size: u64, align: u32) -> Self {
        Self { storage: Storage::new(StateSpace::Param, Type::B8).align(align), length: Some(size), fields: Vec::new() }
    }

    pub fn results(types: &[Type]) -> Vec<Self> {
        match *types {
            [] => Vec::new(),
            [ty] => vec![Self::scalar(ty)],
            _ => vec![Self::structure(types)],
        }
    }

    /// A declared parameter, with one field for each element. An array of bytes is cut into words of its alignment.
    fn of(parameter: &Parameter) -> Option<Self> {
        const MOST_BYTES: u64 = 1 << 16;
        let storage = parameter.storage.clone();
        let length = parameter.dimensions.first().copied().map(Option::unwrap_or_default);
        let elements = length.unwrap_or(1).checked_mul(storage.vector.map_or(1, Vector::lanes).into())?;
        let bytes = elements.checked_mul(types::size(storage.ty).into()).filter(|&bytes| bytes <= MOST_BYTES)? as u32;
        let is_word =
            |&word: &Type| storage.align >= Some(types::size(word)) && bytes.is_multiple_of(types::size(word));
        let word = [Type::B64, Type::B32, Type::B16].into_iter().find(is_word).filter(|_| storage.ty == Type::B8);
        let ty = word.unwrap_or(storage.ty);
        let fields = (0..bytes).step_by(types::size(ty) as usize).map(|offset| Field { ty, stored: ty, offset });
        Some(Self { storage, length, fields: fields.collect() })
    }

    pub fn parameter(&self, name: Name) -> Parameter {
        let dimensions = self.length.map(Some).into_iter().collect();
        Parameter { dimensions, ..Parameter::with_storage(self.storage.clone(), name) }
    }
}
