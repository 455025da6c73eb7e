//! Where a thread is in its grid, and how it waits for others.

use ptx_ast::instructions::{Bar, Barrier, BarrierClusterArrive, BarrierClusterWait, Fence, Membar};
use ptx_ast::modifiers::{BarrierMode, BarrierOp, MembarLevel, Scope, Semantics};
use ptx_ast::{Instruction, Type};
use ptx_check::codes;

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::{Condition, Reg, Value};

/// One of the three dimensions of a block or a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The first, along which the threads of a warp are neighbours.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

macro_rules! by_axis {
    ($($(#[$doc:meta])* $method:ident $register:literal;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, axis: Axis) -> Reg {
            self.special([concat!($register, ".x"), concat!($register, ".y"), concat!($register, ".z")][axis as usize])
        }
    )*};
}

impl FunctionBuilder<'_> {
    by_axis! {
        /// The position of the thread in its block, as a `.u32`: CUDA's `threadIdx`.
        thread_index "%tid";
        /// The number of threads in a block, as a `.u32`: `blockDim`.
        block_size "%ntid";
        /// The position of the block in the grid, as a `.u32`: `blockIdx`.
        block_index "%ctaid";
        /// The number of blocks in the grid, as a `.u32`: `gridDim`.
        grid_size "%nctaid";
    }

    /// The position of the thread in the grid, as an integer of type `ty`. Only 64 bits hold that of every grid.
    #[track_caller]
    pub fn global_index(self, ty: Type, axis: Axis) -> Reg {
        let [block, size, thread] = [self.block_index(axis), self.block_size(axis), self.thread_index(axis)];
        let index = match ty.bits() {
            64.. => self.add(self.mul_wide(block, size), self.convert(Type::U64, thread)),
            _ => self.mad(block, size, thread),
        };
        self.compute(ty, |emitter| {
            super::bits::expect_integer("global_index", ty)?;
            emitter.restore(ty, index)
        })
    }

    /// The position of the thread in its warp, as a `.u32` below 32.
    #[track_caller]
    pub fn lane_index(self) -> Reg {
        self.special("%laneid")
    }

    /// The position of the warp in its block, as a `.u32`. Unlike `%warpid`, it does not change while the kernel runs.
    #[track_caller]
    pub fn warp_index(self) -> Reg {
        let row = self.mad(self.thread_index(Axis::Z), self.block_size(Axis::Y), self.thread_index(Axis::Y));
        self.shr(self.mad(row, self.block_size(Axis::X), self.thread_index(Axis::X)), super::warp::LANES.ilog2())
    }

    /// Waits for all threads of the block, and orders their accesses to memory: CUDA's `__syncthreads`.
    ///
    /// They must all come to this same call.
    #[track_caller]
    pub fn barrier(self) {
        self.with(|emitter| emitter.push(Bar::new(BarrierMode::Sync, 0)));
    }

    /// [`barrier`](Self::barrier), which also counts the threads where a condition holds, as a `.u32`.
    #[track_caller]
    pub fn barrier_count(self, condition: impl Into<Condition>) -> Reg {
        self.reducing_barrier(BarrierOp::Popc, Type::U32, condition.into())
    }

    /// [`barrier`](Self::barrier), which also says whether a condition holds in every thread.
    #[track_caller]
    pub fn barrier_all(self, condition: impl Into<Condition>) -> Reg {
        self.reducing_barrier(BarrierOp::And, Type::Pred, condition.into())
    }

    /// [`barrier`](Self::barrier), which also says whether a condition holds in any thread.
    #[track_caller]
    pub fn barrier_any(self, condition: impl Into<Condition>) -> Reg {
        self.reducing_barrier(BarrierOp::Or, Type::Pred, condition.into())
    }

    #[track_caller]
    fn reducing_barrier(self, operation: BarrierOp, ty: Type, condition: Condition) -> Reg {
        self.compute(ty, |emitter| {
            let condition = emitter.condition(condition)?.operand();
            emitter.result(ty, |d| Bar::new(BarrierMode::Red, 0).op(operation).ty(ty).d(d).c(condition))
        })
    }

    /// Waits at one of the barriers 0 to 15 until `threads` have come, which is a multiple of 32. Both are `.u32`.
    ///
    /// [`barrier`](Self::barrier) uses number 0.
    #[track_caller]
    pub fn named_barrier(self, number: impl Into<Value>, threads: impl Into<Value>) {
        let (number, threads) = (number.into(), threads.into());
        self.attempt(|emitter| {
            let (number, threads) = (emitter.operand(Type::U32, number)?, emitter.operand(Type::U32, threads)?);
            emitter.push(Barrier::new(BarrierMode::Sync, number).thread_count(threads));
            Ok(())
        });
    }

    /// Waits for all threads of the cluster, and orders their accesses to memory.
    #[track_caller]
    pub fn cluster_barrier(self) {
        self.with(|emitter| {
            emitter.push(BarrierClusterArrive::new());
            emitter.push(BarrierClusterWait::new());
        });
    }

    /// Orders this thread's accesses as a scope sees them: `Acquire`, `Release`, `AcqRel` or `Sc`.
    ///
    /// A target that lacks the fence gets a stronger one.
    #[track_caller]
    pub fn fence(self, semantics: Semantics, scope: Scope) {
        self.attempt(|emitter| emitter.fence(semantics, scope));
    }
}

impl Emitter<'_> {
    pub fn fence(&mut self, semantics: Semantics, scope: Scope) -> Result<()> {
        let stronger = match semantics {
            Semantics::Acquire | Semantics::Release => Semantics::AcqRel,
            Semantics::AcqRel | Semantics::Sc => semantics,
            _ => return Err(Fault::new(codes::BAD_MODIFIERS, format!("a `{semantics}` fence would order nothing"))),
        };
        let level = match scope {
            Scope::Cta => MembarLevel::Cta,
            Scope::Cluster | Scope::Gpu => MembarLevel::Gl,
            _ => MembarLevel::Sys,
        };
        let fences = [semantics, stronger].map(|semantics| Instruction::from(Fence::new(scope).semantics(semantics)));
        let fence = fences.into_iter().find(|fence| self.module.has(fence));
        self.push(fence.unwrap_or_else(|| Membar::new(level).into()));
        Ok(())
    }
}
