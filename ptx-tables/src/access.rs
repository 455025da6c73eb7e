//! What a form does to memory, and how it takes part in asynchronous work.

use crate::{Effects, Expr};

/// One access of a form to memory.
#[derive(Debug)]
pub struct AccessInfo {
    /// The name of the operand, or part of one, that says where.
    pub operand: &'static str,
    /// What happens there.
    pub kind: AccessKind,
    /// How the operand is to be read, unless its [state space](crate::OperandInfo::space) says.
    pub space: Option<Space>,
    /// How many bytes.
    pub size: Amount,
    /// The name of an operand that can make the access smaller.
    pub limit: Option<&'static str>,
    /// The name of the operand that is stored, or combined with what the memory holds.
    pub value: Option<&'static str>,
    /// The alignment in bytes, unless it is the size.
    pub align: Option<&'static Expr>,
    /// The memory ordering, as a [`Word`](crate::Word); none is `.weak`.
    pub ordering: Option<&'static Expr>,
    /// The scope of that ordering, as a [`Word`](crate::Word).
    pub scope: Option<&'static Expr>,
    /// Whether it may go on after the instruction.
    pub asynchronous: bool,
    /// When it happens, if not always.
    pub when: Option<&'static Expr>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AccessKind {
    /// It reads.
    Read,
    /// It writes.
    Write,
    /// It reads and writes.
    Update,
    /// It only tells a cache about the address, as a prefetch does.
    Hint,
}

impl AccessKind {
    /// Whether the instruction's outcome depends on what the memory holds.
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    /// Whether the memory may change.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }

    /// The effects of an instruction that follow from such an access.
    pub fn effects(self) -> Effects {
        match self {
            Self::Read => Effects::LOAD,
            Self::Write => Effects::STORE,
            Self::Update => Effects::LOAD | Effects::STORE,
            Self::Hint => Effects::VOLATILE,
        }
    }
}

/// The memory that an access goes to, and so what its address means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Whichever state space the address lies in when the code runs.
    Generic,
    /// `.global`.
    Global,
    /// `.shared` or `.shared::cta`.
    Shared,
    /// `.shared::cluster`: the shared memory of any block of the cluster.
    SharedCluster,
    /// `.local`.
    Local,
    /// `.const`.
    Const,
    /// `.param`, of a kernel or of a call.
    Param,
    /// Tensor memory. The address is a lane and a column.
    TensorMemory,
    /// Global memory that a tensor map describes. The address is that of the map.
    TensorMap,
    /// Shared memory that a matrix descriptor describes. The operand is the descriptor.
    MatrixDescriptor,
    /// A texture. The operand is its handle.
    Texture,
    /// A surface. The operand is its handle.
    Surface,
    /// The memory of a fabric endpoint. The operand is the endpoint.
    Fabric,
}

impl Space {
    /// Whether an access in this space can reach global memory by an address.
    pub fn may_be_global(self) -> bool {
        matches!(self, Self::Generic | Self::Global | Self::TensorMap)
    }
}

/// The size of an access.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Amount {
    /// The instruction alone does not say.
    Unknown,
    /// The modifiers give it.
    Bytes(&'static Expr),
    /// The operand with this name gives it.
    Operand(&'static str),
}

/// What a form does to a queue of asynchronous operations that hold registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueStep {
    /// The queue's name in the spec.
    pub queue: &'static str,
    /// What happens to it.
    pub action: QueueAction,
}

/// See [`QueueStep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueueAction {
    /// Starts an operation that goes on using the registers of the operands with these names.
    Hold(&'static [&'static str]),
    /// Must come between a write of a register and an operation that holds it, and before the first operation.
    Fence,
    /// Makes a group of the operations since the last group.
    Commit,
    /// Waits for every operation.
    Wait,
    /// Waits for all groups but the latest few. The operand with this name says how many.
    WaitLeaving(&'static str),
}
