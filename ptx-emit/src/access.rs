//! The ordering and the cache hints of an access to memory.

use ptx_ast::modifiers::{CacheOp, L1Eviction, PrefetchSize, Scope, Semantics};

use crate::Reg;

/// How a load, store or atomic operation is ordered and cached. The default is a plain access.
///
/// What an instruction or a state space does not have is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct AccessMode {
    pub(crate) semantics: Option<Semantics>,
    pub(crate) scope: Option<Scope>,
    pub(crate) is_read_only: bool,
    pub(crate) cache: Option<CacheOp>,
    pub(crate) eviction: Option<L1Eviction>,
    pub(crate) prefetch: Option<PrefetchSize>,
    pub(crate) policy: Option<Reg>,
}

impl AccessMode {
    /// An access that is `Relaxed`, `Acquire`, `Release`, `AcqRel` or `Sc` among the threads of a scope.
    ///
    /// `Sc` is sequential consistency, for which a fence goes before the access. A vector is ordered by elements.
    pub fn ordered(semantics: Semantics, scope: Scope) -> Self {
        Self { semantics: Some(semantics), scope: Some(scope), ..Self::default() }
    }

    /// A load or store that is neither left out nor merged with another.
    pub fn volatile() -> Self {
        Self { semantics: Some(Semantics::Volatile), ..Self::default() }
    }

    /// A load of global memory that no thread writes while the kernel runs: `ld.global.nc`.
    pub fn read_only() -> Self {
        Self { is_read_only: true, ..Self::default() }
    }

    /// Says at which levels a load or store is cached.
    pub fn cache(self, operator: CacheOp) -> Self {
        Self { cache: Some(operator), ..self }
    }

    /// Says how soon the first-level cache should drop what is loaded or stored.
    pub fn eviction(self, priority: L1Eviction) -> Self {
        Self { eviction: Some(priority), ..self }
    }

    /// Has a load fetch this much into the cache.
    pub fn prefetch(self, size: PrefetchSize) -> Self {
        Self { prefetch: Some(size), ..self }
    }

    /// Gives the second-level cache a policy from `createpolicy`.
    pub fn policy(self, policy: Reg) -> Self {
        Self { policy: Some(policy), ..self }
    }
}
