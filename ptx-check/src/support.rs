//! Sets of headers, and the messages for a header that is not in one.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ptx_ast::tables::{Gate, GateKind, TargetInfo, TargetSet};
use ptx_ast::{Diagnostic, ISA, Origin, Version};

use crate::codes;

/// A `.version` and an architecture that the spec knows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub version: Version,
    pub target: &'static TargetInfo,
}

impl Header {
    #[inline]
    pub fn passes(self, gates: &[&Gate]) -> bool {
        gates.iter().all(|gate| gate.admits(self.version, self.target))
    }
}

/// The headers under which something is allowed: for each of the spec's versions, the bits of a [`TargetSet`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Support(Arc<[u128]>);

impl Hash for Support {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The sum tells nearly all apart, in a fraction of the time.
        state.write_u128(self.0.iter().fold(0, |sum, &targets| sum.wrapping_add(targets)));
    }
}

impl Support {
    /// The headers that pass all these gates, whatever their conditions.
    pub fn of(gates: &[&Gate]) -> Self {
        let admitted = |version: Version, gate: &Gate| match (gate.kind, version >= gate.version) {
            (GateKind::Since, true) => gate.targets.0,
            (GateKind::Since, false) => 0,
            (GateKind::Removed, true) => !gate.targets.0,
            _ => u128::MAX,
        };
        let row = |&version| gates.iter().fold(u128::MAX, |targets, gate| targets & admitted(version, gate));
        Self(ISA.versions.iter().map(row).collect())
    }

    /// Those of its headers for which `keep` holds.
    pub fn filter(&self, keep: impl Fn(Header) -> bool) -> Self {
        let row = |(version, targets): (Version, TargetSet)| {
            let refused = ISA.targets_in(targets).filter(|&target| !keep(Header { version, target }));
            refused.fold(targets.0, |targets, target| targets & !(1 << target.index))
        };
        Self(self.rows().map(row).collect())
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&*other.0).map(|(a, b)| a | b).collect())
    }

    /// What is left of it where a `.target` in a body overrides the module's: all targets or none.
    pub fn pinned_to(&self, target: &TargetInfo) -> Self {
        Self(self.rows().map(|(_, targets)| if targets.contains(target) { u128::MAX } else { 0 }).collect())
    }

    /// Whether it has this target with the version at this position in the spec.
    pub fn has(&self, version: usize, target: &TargetInfo) -> bool {
        TargetSet(self.0[version]).contains(target)
    }

    pub fn is_everything(&self) -> bool {
        self.0.iter().all(|&targets| targets == u128::MAX)
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = (Version, TargetSet)> {
        ISA.versions.iter().copied().zip(self.0.iter().copied().map(TargetSet))
    }

    /// The versions that it has with this target, in ascending order.
    pub fn versions(&self, target: &TargetInfo) -> impl DoubleEndedIterator<Item = Version> {
        self.rows().filter(|(_, targets)| targets.contains(target)).map(|(version, _)| version)
    }

    /// The targets that it has in any version.
    pub fn targets(&self) -> TargetSet {
        TargetSet(self.0.iter().fold(0, |all, targets| all | targets))
    }

    /// The error for `what`, which has this support, in a module whose header is outside it.
    pub fn refusal(&self, what: &str, Header { version, target }: Header, origin: Origin) -> Diagnostic {
        let name = target.name;
        if let Some(needed) = self.versions(target).find(|&needed| needed > version) {
            let message = format!("{what} needs `.version` {needed} or later, but the module declares {version}");
            return Diagnostic::error(codes::VERSION, origin, message);
        }
        if let Some(last) = self.versions(target).next_back() {
            let gone = ISA.versions.iter().find(|&&gone| gone > last).unwrap_or(&version);
            let elsewhere = self.rows().any(|(other, targets)| other == version && targets.0 != 0);
            let place = if elsewhere { format!(" for {name}") } else { String::new() };
            let message = format!("{what} was removed in `.version` {gone}{place}, and the module declares {version}");
            return Diagnostic::error(codes::REMOVED, origin, message);
        }
        let targets = ISA.describe_targets(self.targets());
        let message = match self.rows().find(|(_, targets)| targets.0 != 0) {
            None => format!("{what} is not available in any `.version` or on any `.target`"),
            Some((first, _)) if first > version => format!(
                "{what} needs `.target` {targets} and `.version` {first} or later, \
                 but the module declares {name} and {version}"
            ),
            Some(_) => format!("{what} needs `.target` {targets}, but the module declares {name}"),
        };
        Diagnostic::error(codes::TARGET, origin, message)
    }
}
