//! How values are passed to device functions and back: the `.param` layout of the CUDA ABI.

use ptx_ast::{Name, Node, Parameter, Signature, StateSpace, Storage, Type, Vector};

use crate::Aggregate;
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

    /// Adds a parameter that takes the address of a [`Ptr`](crate::Ptr) in a state space, where `None` is generic.
    pub fn pointer_param(mut self, space: impl Into<Option<StateSpace>>) -> Self {
        self.parameters.push(Slot::pointer(Type::U64, space.into()));
        self
    }

    /// Adds a C structure that is passed by value. A call gives one argument for each field.
    pub fn struct_param(self, fields: &[Type]) -> Self {
        self.aggregate_param(&Aggregate::new(fields))
    }

    /// As [`Prototype::struct_param`], for a structure with any layout.
    pub fn aggregate_param(mut self, aggregate: &Aggregate) -> Self {
        self.parameters.push(Slot::aggregate(aggregate));
        self
    }

    /// Sets the return values. Several are returned as a C structure.
    pub fn returns(self, types: &[Type]) -> Self {
        Self { results: Slot::results(types), ..self }
    }

    /// Makes it return a structure with any layout and any number of fields.
    pub fn returns_aggregate(self, aggregate: &Aggregate) -> Self {
        Self { results: vec![Slot::aggregate(aggregate)], ..self }
    }

    /// The result that is written through an address, which comes before all arguments.
    pub(crate) fn result_by_reference(&self) -> Option<&Slot> {
        self.results.first().filter(|slot| slot.by_reference)
    }

    /// The prototype as it is declared, with an `address` in place of all that goes by reference.
    pub(crate) fn as_passed(&self, address: Type) -> Self {
        let parameters = self.result_by_reference().into_iter().chain(&self.parameters);
        let results = self.results.iter().filter(|slot| !slot.by_reference);
        Self {
            parameters: parameters.map(|slot| slot.as_passed(address)).collect(),
            results: results.cloned().collect(),
        }
    }

    /// The prototype of a function that was not built here, unless a parameter is too large to pass in registers.
    pub(crate) fn of(signature: &Signature) -> Option<Self> {
        let slots = |list: &[Node<Parameter>]| list.iter().map(|node| Slot::of(&node.kind)).collect::<Option<_>>();
        Some(Self { parameters: slots(&signature.parameters)?, results: slots(&signature.results)? })
    }

    /// The signature of a declaration, with each parameter named by `name`.
    pub(crate) fn signature(&self, address: Type, mut name: impl FnMut() -> Name) -> Signature {
        let Self { parameters, results } = self.as_passed(address);
        let mut declare = |slots: &[Slot]| slots.iter().map(|slot| Node::new(slot.parameter(name()))).collect();
        Signature { results: declare(&results), parameters: declare(&parameters), ..Signature::default() }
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
    /// Whether it stays in the caller's memory, and only its generic address is passed.
    pub by_reference: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub ty: Type,
    /// The type that it is converted to on the way.
    pub stored: Type,
    pub offset: u64,
    /// The type of each access: `stored`, or that of the equal pieces in which it is moved.
    pub piece: Type,
    /// The state space in which it takes the address of a pointer.
    pub space: Option<StateSpace>,
}

impl Field {
    /// A field in a parameter with this alignment.
    fn new(ty: Type, stored: Type, offset: u64, align: u32) -> Self {
        // ptxas moves only the low half of a `.b128` parameter.
        const WIDEST: u32 = 8;
        let bytes = 1 << offset.trailing_zeros().min(align.max(1).ilog2()).min(WIDEST.ilog2());
        let piece = Type::untyped(8 * bytes).filter(|_| bytes < types::size(stored)).unwrap_or(stored);
        Self { ty, stored, offset, piece, space: None }
    }

    /// The offset of each access.
    pub fn offsets(&self) -> impl Iterator<Item = u64> + use<> {
        (self.offset..self.offset + u64::from(types::size(self.stored))).step_by(types::size(self.piece) as usize)
    }
}

impl Slot {
    /// A scalar of a device function. Short integers are extended to 32 bits.
    ///
    /// CUDA's types for halves, for smaller floats and for packed values are structures.
    pub fn scalar(ty: Type) -> Self {
        match (Kind::of(ty), ty.bits()) {
            (Kind::Packed, _) if ty != Type::Tf32 => Self::aggregate(&Aggregate::new(&[ty])),
            (_, 32 | 64) => Self::plain(types::untyped(ty), ty, ty),
            (Kind::Signed, _) => Self::plain(Type::B32, ty, Type::S32),
            (Kind::Pred | Kind::Unsigned | Kind::Bits, ..32) => Self::plain(Type::B32, ty, Type::U32),
            _ => Self::aggregate(&Aggregate::new(&[ty])),
        }
    }

    /// An `address` in a state space.
    pub fn pointer(address: Type, space: Option<StateSpace>) -> Self {
        let mut slot = Self::scalar(address);
        slot.fields.iter_mut().for_each(|field| field.space = space);
        slot
    }

    /// A scalar of a kernel, which has the size that it has on the host.
    pub fn kernel_scalar(ty: Type) -> Self {
        let stored = types::stored(ty);
        if ty.bits() > 64 {
            Self::aggregate(&Aggregate::new(&[ty]))
        } else {
            Self::plain(types::moved(stored), ty, stored)
        }
    }

    fn plain(declared: Type, ty: Type, stored: Type) -> Self {
        let fields = vec![Field { ty, stored, offset: 0, piece: stored, space: None }];
        Self { storage: Storage::new(StateSpace::Param, declared), length: None, fields, by_reference: false }
    }

    pub fn aggregate(aggregate: &Aggregate) -> Self {
        let align = aggregate.alignment();
        let fields = aggregate.fields.iter().map(|&(ty, offset)| Field::new(ty, types::stored(ty), offset, align));
        Self { fields: fields.collect(), by_reference: aggregate.by_reference, ..Self::bytes(aggregate.size(), align) }
    }

    pub fn bytes(size: u64, align: u32) -> Self {
        let storage = Storage::new(StateSpace::Param, Type::B8).align(align);
        Self { storage, length: Some(size), fields: Vec::new(), by_reference: false }
    }

    /// The state space of its declaration.
    pub fn space(&self) -> Option<StateSpace> {
        Some(self.storage.space)
    }

    /// Itself, or the `address` that takes its place in a call.
    pub fn as_passed(&self, address: Type) -> Self {
        if self.by_reference { Self::scalar(address) } else { self.clone() }
    }

    pub fn results(types: &[Type]) -> Vec<Self> {
        match *types {
            [] => Vec::new(),
            [ty] => vec![Self::scalar(ty)],
            _ => vec![Self::aggregate(&Aggregate::new(types))],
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
        let field = |offset| match storage.space {
            StateSpace::Reg => Field { ty, stored: ty, offset, piece: ty, space: None },
            _ => Field::new(ty, ty, offset, types::size(ty)),
        };
        let fields = (0..bytes.into()).step_by(types::size(ty) as usize).map(field).collect();
        Some(Self { storage, length, fields, by_reference: false })
    }

    pub fn parameter(&self, name: Name) -> Parameter {
        let dimensions = self.length.map(Some).into_iter().collect();
        Parameter { dimensions, ..Parameter::with_storage(self.storage.clone(), name) }
    }
}
