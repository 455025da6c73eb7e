//! What a name can stand for.

use ptx_tables::SpecialRegister;

use super::split_member;
use crate::{Attribute, FunctionKind, Initializer, Name, Origin, Parameter, StateSpace, Storage, Type, Variable};

/// Tells one declaration from all others in the same [`Scopes`](super::Scopes). It stays valid after its block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(super) u32);

impl SymbolId {
    /// Its position in the order of declaration, for indexing a table. The special registers come first.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[cfg(feature = "reach")]
    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u32)
    }
}

/// What a use of a name refers to. Two uses mean the same thing exactly if their bindings are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// The declaration.
    pub symbol: SymbolId,
    /// The member, if the declaration is a range: 7 for `%r7` and for `%r007`.
    pub member: Option<u32>,
}

/// A declared name, or a range of names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    /// The name, or the prefix of the range.
    pub name: Name,
    /// The length of the range.
    pub range: Option<u32>,
    /// What it is.
    pub kind: SymbolKind,
    /// Where it is first declared.
    pub origin: Origin,
}

impl Symbol {
    /// A single name.
    #[inline]
    pub fn new(name: impl Into<Name>, kind: SymbolKind, origin: Origin) -> Self {
        Self { name: name.into(), range: None, kind, origin }
    }

    /// A variable or range of a declaration.
    #[inline]
    pub fn variable(storage: &Storage, variable: &Variable, origin: Origin) -> Self {
        let info = VariableInfo::new(storage, &variable.dimensions, variable.initializer.as_ref());
        Self { range: variable.range, ..Self::new(variable.name.clone(), SymbolKind::Variable(info), origin) }
    }

    /// A parameter or return value.
    #[inline]
    pub fn parameter(parameter: &Parameter, role: VariableRole, origin: Origin) -> Self {
        let info = VariableInfo { role, ..VariableInfo::new(&parameter.storage, &parameter.dimensions, None) };
        Self::new(parameter.name.clone(), SymbolKind::Variable(info), origin)
    }

    /// Whether it declares `name`; if so, which member of its range that is.
    pub fn declares(&self, name: &Name) -> Option<Option<u32>> {
        let Some(count) = self.range else { return (self.name == *name).then_some(None) };
        split_member(name)
            .filter(|&(prefix, member)| self.name == prefix && member < count)
            .map(|(_, member)| Some(member))
    }

    /// The variable, if it is one. Registers are variables in the `.reg` space.
    #[inline]
    pub fn as_variable(&self) -> Option<&VariableInfo> {
        if let SymbolKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// The variable, if it is in the `.reg` space.
    #[inline]
    pub fn as_register(&self) -> Option<&VariableInfo> {
        self.as_variable().filter(|variable| variable.space == StateSpace::Reg)
    }

    /// What it is, for a message: "a `.f32` register".
    pub fn describe(&self) -> String {
        let noun = match &self.kind {
            SymbolKind::Variable(variable) => return variable.describe(),
            SymbolKind::Special(_) => "a special register",
            SymbolKind::Function(FunctionKind::Entry) => "a kernel",
            SymbolKind::Function(FunctionKind::Func) => "a function",
            SymbolKind::Label => "a label",
            SymbolKind::BranchTargets => "a `.branchtargets` list",
            SymbolKind::CallTargets => "a `.calltargets` list",
            SymbolKind::CallPrototype => "a `.callprototype`",
            SymbolKind::Metadata => "a metadata label",
            SymbolKind::Invalid => "not validly declared",
        };
        noun.into()
    }
}

/// What a [`Symbol`] is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A register, parameter or variable in memory.
    Variable(VariableInfo),
    /// A predefined register such as `%tid`.
    Special(&'static SpecialRegister),
    /// A kernel or function.
    Function(FunctionKind),
    /// A place in the code.
    Label,
    /// The label of a `.branchtargets` list.
    BranchTargets,
    /// The label of a `.calltargets` list.
    CallTargets,
    /// The label of a `.callprototype`.
    CallPrototype,
    /// A `.metadata_label`.
    Metadata,
    /// Something whose declaration is at fault, so that its uses cannot be judged.
    Invalid,
}

/// Whether a variable belongs to the signature of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VariableRole {
    /// It does not.
    Plain,
    /// It is a parameter.
    Parameter,
    /// It is a return value.
    Result,
}

/// The storage of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VariableInfo {
    /// The state space.
    pub space: StateSpace,
    /// The type of a scalar or of a vector's component.
    pub ty: Type,
    /// The number of components, or 0 for a scalar.
    pub lanes: u8,
    /// Whether it is a parameter or return value.
    pub role: VariableRole,
    /// Whether it has dimensions.
    pub is_array: bool,
    /// Whether it has the attribute `.unified`.
    pub unified: bool,
    /// The alignment in bytes, written or natural.
    pub align: u32,
    /// The size in bytes, or 0 for an array whose length nothing gives.
    pub size: u64,
}

impl VariableInfo {
    /// The storage of a variable that belongs to no signature.
    #[inline]
    pub fn new(storage: &Storage, dimensions: &[Option<u64>], initializer: Option<&Initializer>) -> Self {
        let element = storage.element_size();
        let listed = initializer.and_then(Initializer::list_length).unwrap_or(0) as u64;
        let lengths = dimensions.iter().map(|length| length.filter(|&length| length != 0).unwrap_or(listed));
        Self {
            space: storage.space,
            ty: storage.ty,
            lanes: storage.vector.map_or(0, |vector| vector.lanes() as u8),
            role: VariableRole::Plain,
            is_array: !dimensions.is_empty(),
            unified: storage.attributes.iter().any(|attribute| matches!(attribute, Attribute::Unified(..))),
            align: storage.align.unwrap_or(element),
            size: lengths.fold(element.into(), u64::saturating_mul),
        }
    }

    /// The alignment that counts: `.align` can only raise the natural one.
    #[inline]
    pub fn true_align(&self) -> u32 {
        self.align.max(self.ty.bits().div_ceil(8) * u32::from(self.lanes.max(1)))
    }

    /// What it is, for a message: "a `.global .u32` variable".
    pub fn describe(&self) -> String {
        let Self { space, ty, size, .. } = *self;
        let vector = if self.lanes == 0 { String::new() } else { format!(".v{} ", self.lanes) };
        match (space, self.is_array, size) {
            (StateSpace::Reg, ..) => format!("a `{vector}{ty}` register"),
            (_, false, _) => format!("a `{space} {vector}{ty}` variable"),
            (_, true, 0) => format!("a `{space} {vector}{ty}` array"),
            (_, true, _) => format!("a `{space} {vector}{ty}` array of {size} bytes"),
        }
    }
}
