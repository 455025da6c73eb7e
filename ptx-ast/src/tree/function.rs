//! Kernels, functions, their parameters and their directives.

use ptx_tables::Feature;

use crate::{
    Attribute, Linkage, Name, Node, Pragma, StateSpace, Statement, Storage, StringLiteral, ThinVec, Trivia, Type,
    features,
};

/// Whether the host or the device calls a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum FunctionKind {
    /// `.entry`: a kernel.
    Entry,
    /// `.func`: a device function.
    Func,
}

/// A kernel or device function, or a prototype of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Function {
    /// The linkage.
    pub linkage: Option<Linkage>,
    /// `.entry` or `.func`.
    pub kind: FunctionKind,
    /// The entries of `.attribute`.
    pub attributes: ThinVec<Attribute>,
    /// The name.
    pub name: Name,
    /// The results, parameters and directives.
    pub signature: Signature,
    /// The statements, or `None` for a prototype.
    pub body: Option<Vec<Statement>>,
}

impl Function {
    /// A `.visible` kernel.
    pub fn kernel(name: impl Into<Name>, signature: Signature, body: impl IntoIterator<Item = Statement>) -> Self {
        Self { linkage: Some(Linkage::Visible), kind: FunctionKind::Entry, ..Self::func(name, signature, body) }
    }

    /// A device function without linkage.
    pub fn func(name: impl Into<Name>, signature: Signature, body: impl IntoIterator<Item = Statement>) -> Self {
        let (name, body) = (name.into(), Some(body.into_iter().collect()));
        Self { linkage: None, kind: FunctionKind::Func, attributes: ThinVec::new(), name, signature, body }
    }

    /// A copy without the body.
    pub fn prototype(&self) -> Self {
        let (attributes, name, signature) = (self.attributes.clone(), self.name.clone(), self.signature.clone());
        Self { linkage: self.linkage, kind: self.kind, attributes, name, signature, body: None }
    }

    /// Whether it is an `.entry`.
    pub fn is_kernel(&self) -> bool {
        self.kind == FunctionKind::Entry
    }
}

/// What a function and a `.callprototype` have in common.
#[derive(Clone, Debug, Default, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Signature {
    /// The return values.
    pub results: Vec<Node<Parameter>>,
    /// The parameters.
    pub parameters: Vec<Node<Parameter>>,
    /// Whether an empty parameter list is left out, as it must be before PTX 1.4.
    pub omits_parameters: bool,
    /// The directives after the parameters.
    pub directives: Vec<Node<FunctionDirective>>,
}

impl Signature {
    /// A signature with these parameters, and no results or directives.
    pub fn new(parameters: impl IntoIterator<Item = Parameter>) -> Self {
        Self { parameters: parameters.into_iter().map(Node::new).collect(), ..Self::default() }
    }

    /// Adds a return value.
    #[must_use]
    pub fn result(mut self, result: Parameter) -> Self {
        self.results.push(Node::new(result));
        self
    }

    /// Adds a directive.
    #[must_use]
    pub fn directive(mut self, directive: FunctionDirective) -> Self {
        self.directives.push(Node::new(directive));
        self
    }
}

/// A parameter or return value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parameter {
    /// Its space, alignment and type.
    pub storage: Storage,
    /// What follows the type of a kernel parameter.
    pub pointer: Option<Pointer>,
    /// The name; `_` where a prototype gives none.
    pub name: Name,
    /// The array dimension, of which there is at most one; `None` is `[]`.
    pub dimensions: ThinVec<Option<u64>>,
    /// The comments above it. The parser puts them here only for the first of a list.
    pub leading_trivia: ThinVec<Node<Trivia>>,
    /// The comments up to the next parameter.
    pub trivia: ThinVec<Node<Trivia>>,
}

impl Parameter {
    /// A scalar in the `.param` space.
    pub fn new(ty: Type, name: impl Into<Name>) -> Self {
        Self::with_storage(Storage::new(StateSpace::Param, ty), name)
    }

    /// A parameter that is no array.
    pub fn with_storage(storage: Storage, name: impl Into<Name>) -> Self {
        let (dimensions, leading_trivia, trivia) = Default::default();
        Self { storage, pointer: None, name: name.into(), dimensions, leading_trivia, trivia }
    }
}

/// `.ptr .global .align 16`, or a lone `.align`, after a parameter's type. It describes the memory pointed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pointer {
    /// Whether `.ptr` is written.
    pub ptr: bool,
    /// The state space; `None` is generic.
    pub space: Option<StateSpace>,
    /// The `n` of `.const[n]`.
    pub bank: Option<u32>,
    /// `.texref`, `.samplerref` or `.surfref`, in place of a state space.
    pub opaque: Option<Type>,
    /// The alignment in bytes.
    pub align: Option<u32>,
}

/// A directive between a function's parameters and its body.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum FunctionDirective {
    /// `.maxntid x, y, z`: the largest block. It has one to three numbers, as have the next two.
    MaxNtid(Vec<u32>),
    /// `.reqntid x, y, z`: the only block shape.
    ReqNtid(Vec<u32>),
    /// `.reqnctapercluster x, y, z`: the only cluster shape.
    ReqNctaPerCluster(Vec<u32>),
    /// `.maxnreg n`: the most registers per thread.
    MaxNreg(u32),
    /// `.local_maxnreg n`: the most registers in this function.
    LocalMaxNreg(u32),
    /// `.minnctapersm n`: the fewest blocks per multiprocessor.
    MinNctaPerSm(u32),
    /// `.maxnctapersm n`: its predecessor in PTX 1.x.
    MaxNctaPerSm(u32),
    /// `.maxclusterrank n`: the most blocks per cluster.
    MaxClusterRank(u32),
    /// `.minperctamemory n`: the bytes of memory that each block needs.
    MinPerCtaMemory(u32),
    /// `.abi_preserve n`: the general registers that a call keeps.
    AbiPreserve(u32),
    /// `.abi_preserve_control n`: the control registers that a call keeps.
    AbiPreserveControl(u32),
    /// `.explicitcluster`: a launch must give a cluster shape.
    ExplicitCluster,
    /// `.blocksareclusters`: a launch counts clusters instead of blocks.
    BlocksAreClusters,
    /// `.noreturn`: the function never returns.
    NoReturn,
    /// `.language`: the source languages.
    Language(Vec<Language>),
    /// `.pragma`.
    Pragma(Pragma),
}

impl FunctionDirective {
    /// The directive's name, with its dot.
    pub fn name(&self) -> &'static str {
        match self {
            Self::MaxNtid(_) => ".maxntid",
            Self::ReqNtid(_) => ".reqntid",
            Self::ReqNctaPerCluster(_) => ".reqnctapercluster",
            Self::MaxNreg(_) => ".maxnreg",
            Self::LocalMaxNreg(_) => ".local_maxnreg",
            Self::MinNctaPerSm(_) => ".minnctapersm",
            Self::MaxNctaPerSm(_) => ".maxnctapersm",
            Self::MaxClusterRank(_) => ".maxclusterrank",
            Self::MinPerCtaMemory(_) => ".minperctamemory",
            Self::AbiPreserve(_) => ".abi_preserve",
            Self::AbiPreserveControl(_) => ".abi_preserve_control",
            Self::ExplicitCluster => ".explicitcluster",
            Self::BlocksAreClusters => ".blocksareclusters",
            Self::NoReturn => ".noreturn",
            Self::Language(_) => ".language",
            Self::Pragma(_) => ".pragma",
        }
    }

    /// The spec's entry with its versions and targets.
    pub fn feature(&self) -> &'static Feature {
        self.describe().0
    }

    /// The only kind of function that takes it, unless both do.
    pub fn only_for(&self) -> Option<FunctionKind> {
        self.describe().1
    }

    fn describe(&self) -> (&'static Feature, Option<FunctionKind>) {
        let (kernel, func) = (Some(FunctionKind::Entry), Some(FunctionKind::Func));
        match self {
            Self::MaxNtid(_) => (features::MAXNTID, kernel),
            Self::ReqNtid(_) => (features::REQNTID, kernel),
            Self::ReqNctaPerCluster(_) => (features::REQNCTAPERCLUSTER, kernel),
            Self::MaxNreg(_) => (features::MAXNREG, kernel),
            Self::LocalMaxNreg(_) => (features::LOCAL_MAXNREG, None),
            Self::MinNctaPerSm(_) => (features::MINNCTAPERSM, kernel),
            Self::MaxNctaPerSm(_) => (features::MAXNCTAPERSM, kernel),
            Self::MaxClusterRank(_) => (features::MAXCLUSTERRANK, kernel),
            Self::MinPerCtaMemory(_) => (features::MINPERCTAMEMORY, kernel),
            Self::ExplicitCluster => (features::EXPLICITCLUSTER, kernel),
            Self::BlocksAreClusters => (features::BLOCKSARECLUSTERS, kernel),
            Self::AbiPreserve(_) => (features::ABI_PRESERVE, func),
            Self::AbiPreserveControl(_) => (features::ABI_PRESERVE_CONTROL, func),
            Self::NoReturn => (features::NORETURN, func),
            Self::Language(_) => (features::LANGUAGE, None),
            Self::Pragma(_) => (features::PRAGMA, kernel),
        }
    }

    /// The numbers after the name.
    pub fn numbers(&self) -> &[u32] {
        match self {
            Self::MaxNtid(shape) | Self::ReqNtid(shape) | Self::ReqNctaPerCluster(shape) => shape,
            Self::MaxNreg(number)
            | Self::LocalMaxNreg(number)
            | Self::MinNctaPerSm(number)
            | Self::MaxNctaPerSm(number)
            | Self::MaxClusterRank(number)
            | Self::MinPerCtaMemory(number)
            | Self::AbiPreserve(number)
            | Self::AbiPreserveControl(number) => std::slice::from_ref(number),
            Self::ExplicitCluster | Self::BlocksAreClusters | Self::NoReturn | Self::Language(_) | Self::Pragma(_) => {
                &[]
            }
        }
    }
}

/// One entry of `.language`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Language {
    /// A name, such as `"ptx"`.
    Name(StringLiteral),
    /// A number.
    Code(u32),
}
