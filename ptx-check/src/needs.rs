//! The parts of a module that rule out some headers.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use ptx_ast::tables::{Feature, Modifiers, SpecialRegister, TargetInfo, TargetSet};
use ptx_ast::{ISA, Mnemonic, Origin, Version};
use rustc_hash::FxHashSet;

use crate::support::Support;

/// A statement, or other part of a module, that rules out some headers.
#[derive(Clone, Debug)]
pub struct Need {
    subject: Subject,
    origin: Origin,
    pub(crate) support: Support,
}

impl Need {
    /// Where it stands.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    pub(crate) fn is_droppable_option(&self) -> bool {
        let options = [ptx_ast::features::MAP_F64_TO_F32, ptx_ast::features::TARGET_DEBUG];
        matches!(self.subject, Subject::Feature(feature) if options.iter().any(|option| option.name == feature.name))
    }

    /// The lowest `.version` that it allows with this target, whatever the target itself needs.
    pub fn lowest_version(&self, target: &TargetInfo) -> Option<Version> {
        self.support.versions(target).next()
    }

    /// The highest such version.
    pub fn highest_version(&self, target: &TargetInfo) -> Option<Version> {
        self.support.versions(target).next_back()
    }

    /// The targets that have it in a version that they allow.
    pub fn targets(&self) -> TargetSet {
        let has = |target: &&TargetInfo| self.highest_version(target) >= Some(target.since);
        TargetSet(ISA.targets.iter().filter(has).fold(0, |set, target| set | 1 << target.index))
    }

    /// [`Need::targets`] in words, such as "sm_80 or later".
    pub fn describe_targets(&self) -> String {
        ISA.describe_targets(self.targets())
    }
}

/// What it is, such as `` `ld.global.nc.f32` ``.
impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subject.fmt(f)
    }
}

/// Something with gates.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject {
    Feature(&'static Feature),
    Special(&'static SpecialRegister, Option<u32>),
    /// An instruction, and whether its operands have a say in its gates.
    Instruction(Mnemonic, bool),
    Target(&'static TargetInfo),
}

impl Subject {
    /// The word of its statement to point at.
    pub fn focus(self) -> Option<String> {
        let Self::Special(special, member) = self else { return None };
        Some(member.map_or(special.name.into(), |member| format!("{}{member}", special.name)))
    }

    fn key(self) -> (usize, Modifiers) {
        match self {
            Self::Feature(feature) => (std::ptr::from_ref(feature).addr(), Modifiers::default()),
            Self::Special(special, _) => (std::ptr::from_ref(special).addr(), Modifiers::default()),
            Self::Instruction(mnemonic, _) => (std::ptr::from_ref(mnemonic.info).addr(), mnemonic.modifiers),
            Self::Target(target) => (std::ptr::from_ref(target).addr(), Modifiers::default()),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Feature(feature) => f.write_str(feature.summary),
            Self::Special(..) => write!(f, "`{}`", self.focus().unwrap_or_default()),
            Self::Instruction(mnemonic, false) => write!(f, "`{mnemonic}`"),
            Self::Instruction(mnemonic, true) => write!(f, "`{mnemonic}` with these operands"),
            Self::Target(target) => write!(f, "`.target {}`", target.name),
        }
    }
}

/// Collects each distinct [`Need`] once.
#[derive(Default)]
pub(crate) struct Needs {
    pub found: Vec<Need>,
    /// The support is part of the key only for subjects that can have several.
    seen: FxHashSet<((usize, Modifiers), Option<Support>)>,
    pub epoch: Epoch,
    /// The architecture of a `.target` in a body, which a new header would not reach.
    pinned: Option<&'static TargetInfo>,
}

impl Needs {
    pub fn add(&mut self, subject: Subject, origin: Origin, is_constant: bool, support: impl FnOnce() -> Support) {
        if is_constant && !self.seen.insert((subject.key(), None)) {
            return;
        }
        let support = support();
        let support = self.pinned.map_or(support.clone(), |target| support.pinned_to(target));
        if !support.is_everything() && (is_constant || self.seen.insert((subject.key(), Some(support.clone())))) {
            self.found.push(Need { subject, origin, support });
        }
    }

    pub fn pin(&mut self, target: &'static TargetInfo) {
        self.pinned = Some(target);
        self.seen.clear();
        self.epoch = Epoch::default();
    }
}

/// A number that no other collection of needs has: each must see every shape once for itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Epoch(u64);

impl Epoch {
    pub fn number(self) -> u64 {
        self.0
    }
}

impl Default for Epoch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
