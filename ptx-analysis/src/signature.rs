//! What a host needs to know to launch a kernel.

use ptx_ast::reach::{References, SharedVariable, shared_of_kernels};
use ptx_ast::tables::{TargetInfo, TypeKind};
use ptx_ast::{
    Function, FunctionDirective, Module, Name, Pointer, StateSpace, StatementKind, Storage, ThinVec, Version, features,
};

/// The most bytes of parameters that every architecture with a `param_base` keeps at that base.
const ORDINARY_PARAMETER_BYTES: u64 = 4352;
/// The alignment of a `.texref`, `.samplerref` or `.surfref` parameter.
const OPAQUE_ALIGNMENT: u32 = 4;
/// The first version in which a kernel has a list of parameters.
const PARAMETER_LISTS: Version = Version::new(1, 4);

/// A kernel's parameters, launch bounds and shared memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel<'a> {
    /// The kernel.
    pub function: &'a Function,
    /// The parameters, in source order.
    pub parameters: Vec<ParameterLayout<'a>>,
    /// The limits that its directives put on a launch.
    pub bounds: LaunchBounds,
    /// The `.shared` variables that it declares or refers to, also through the functions that it may call, in source order.
    pub shared: Vec<SharedVariable>,
}

impl Kernel<'_> {
    /// The size of the parameter buffer in bytes.
    pub fn parameter_bytes(&self) -> u64 {
        end_of(&self.parameters)
    }

    /// The total size of the static shared variables. ptxas may add padding, and leaves out what is never used.
    pub fn shared_bytes(&self) -> u64 {
        self.shared.iter().filter_map(|variable| variable.size).fold(0, u64::saturating_add)
    }

    /// Whether it refers to shared memory whose size the launch gives.
    pub fn has_dynamic_shared(&self) -> bool {
        self.shared.iter().any(|variable| variable.size.is_none())
    }
}

/// The place of one parameter in the buffer that a launch passes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParameterLayout<'a> {
    /// The name.
    pub name: &'a Name,
    /// The declared type and alignment.
    pub storage: &'a Storage,
    /// The array dimensions.
    pub dimensions: &'a [Option<u64>],
    /// The offset in bytes.
    pub offset: u64,
    /// The size in bytes. A texture, sampler or surface is not passed in the buffer, and has 0.
    pub size: u64,
    /// The alignment in bytes. That after `.ptr` describes the memory pointed to, and plays no part.
    pub align: u32,
    /// The space and alignment of the memory that it points to, if it declares them.
    pub pointer: Option<Pointer>,
}

/// What a kernel's directives say about its launch. A shape's missing dimensions are 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchBounds {
    /// `.maxntid`: a block has at most the product of these threads.
    pub max_threads: Option<[u32; 3]>,
    /// `.reqntid`: the only block shape.
    pub required_threads: Option<[u32; 3]>,
    /// `.minnctapersm`: the blocks that should fit on one multiprocessor.
    pub min_blocks_per_sm: Option<u32>,
    /// `.maxnreg`: the most registers per thread.
    pub max_registers: Option<u32>,
    /// `.reqnctapercluster`: the only cluster shape.
    pub required_cluster: Option<[u32; 3]>,
    /// `.maxclusterrank`: the most blocks per cluster.
    pub max_cluster_rank: Option<u32>,
    /// `.explicitcluster`: the launch must give a cluster shape.
    pub explicit_cluster: bool,
    /// `.blocksareclusters`: the launch counts clusters instead of blocks.
    pub blocks_are_clusters: bool,
}

impl LaunchBounds {
    pub(crate) fn new(function: &Function) -> Self {
        let mut bounds = Self::default();
        let shape = |numbers: &[u32]| Some(std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1)));
        for directive in &function.signature.directives {
            match &directive.kind {
                FunctionDirective::MaxNtid(numbers) => bounds.max_threads = shape(numbers),
                FunctionDirective::ReqNtid(numbers) => bounds.required_threads = shape(numbers),
                FunctionDirective::ReqNctaPerCluster(numbers) => bounds.required_cluster = shape(numbers),
                FunctionDirective::MinNctaPerSm(count) | FunctionDirective::MaxNctaPerSm(count) => {
                    bounds.min_blocks_per_sm = Some(*count);
                }
                FunctionDirective::MaxNreg(count) => bounds.max_registers = Some(*count),
                FunctionDirective::MaxClusterRank(count) => bounds.max_cluster_rank = Some(*count),
                FunctionDirective::ExplicitCluster => bounds.explicit_cluster = true,
                FunctionDirective::BlocksAreClusters => bounds.blocks_are_clusters = true,
                _ => {}
            }
        }
        bounds
    }
}

/// The kernels that a module defines, in source order, as ptxas lays them out for `architecture`.
///
/// That is the architecture which the module is assembled for, often [`Module::target`]. It matters only for
/// parameters that are aligned to more than 16 bytes.
pub fn kernels<'a>(module: &'a Module, architecture: &TargetInfo) -> Vec<Kernel<'a>> {
    let references = References::new(module);
    let is_old = module.version().is_some_and(|version| version < PARAMETER_LISTS);
    let defined = references.functions.iter().filter(|(_, function)| function.is_kernel() && function.body.is_some());
    let (ids, functions): (Vec<_>, Vec<_>) = defined.copied().unzip();
    let describe = |(function, shared)| Kernel {
        function,
        parameters: lay_out(function, is_old, architecture),
        bounds: LaunchBounds::new(function),
        shared,
    };
    functions.into_iter().zip(shared_of_kernels(&references, &ids)).map(describe).collect()
}

fn lay_out<'a>(function: &'a Function, is_old: bool, architecture: &TargetInfo) -> Vec<ParameterLayout<'a>> {
    let listed = function.signature.parameters.iter().map(|it| &it.kind);
    let listed = listed.map(|it| (&it.name, &it.storage, &it.dimensions, it.pointer));
    let body = function.body.iter().flatten().take_while(|_| is_old);
    let declarations = body.filter_map(|statement| match &statement.kind {
        StatementKind::Declaration(declaration) if declaration.storage.space == StateSpace::Param => Some(declaration),
        _ => None,
    });
    let declared =
        declarations.flat_map(|all| all.variables.iter().map(|it| (&it.name, &all.storage, &it.dimensions, None)));

    let measure = |(name, storage, dimensions, pointer): (_, &'a Storage, &'a ThinVec<Option<u64>>, _)| {
        let (element, natural) = match storage.ty.kind() {
            TypeKind::Opaque => (0, OPAQUE_ALIGNMENT),
            _ => (storage.element_size(), storage.element_size().max(1)),
        };
        let size = dimensions.iter().map(|length| length.unwrap_or(0)).fold(element.into(), u64::saturating_mul);
        let align = natural.max(storage.align.unwrap_or(0));
        ParameterLayout { name, storage, dimensions, offset: 0, size, align, pointer }
    };
    let mut parameters: Vec<_> = listed.chain(declared).map(measure).collect();

    place(&mut parameters, 0);
    let gates = features::LARGE_PARAMETERS_AT_BASE.gates;
    if end_of(&parameters) <= ORDINARY_PARAMETER_BYTES || gates.iter().all(|gate| gate.targets.contains(architecture)) {
        place(&mut parameters, architecture.param_base.unwrap_or(0).into());
    }
    parameters
}

/// Gives each parameter the next offset at which it is aligned once `base` is added.
fn place(parameters: &mut [ParameterLayout<'_>], base: u64) {
    let mut next = base;
    for parameter in parameters {
        let start = next.checked_next_multiple_of(parameter.align.into()).unwrap_or(u64::MAX);
        parameter.offset = start - base;
        next = start.saturating_add(parameter.size);
    }
}

fn end_of(parameters: &[ParameterLayout<'_>]) -> u64 {
    parameters.last().map_or(0, |last| last.offset.saturating_add(last.size))
}
