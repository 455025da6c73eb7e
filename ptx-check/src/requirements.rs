//! The versions and targets that a module could declare.

use std::fmt;

use ptx_ast::tables::{Feature, Modifiers, SpecialRegister, TargetInfo, TargetSet};
use ptx_ast::{Diagnostic, ISA, Mnemonic, Module, Origin, Version};
use rustc_hash::FxHashSet;

use crate::checker::Checker;
use crate::instruction::Epoch;
use crate::support::{Support, describe_targets};

/// Finds the headers under which ptxas takes a module, in one pass that also checks everything else.
///
/// The module needs a header, but any known version and target will do.
pub fn requires(module: &Module) -> Requirements {
    let (diagnostics, needs) = Checker::new(module, Some(Needs::default())).run();
    Requirements { needs: needs.map_or(Vec::new(), |needs| needs.found), diagnostics }
}

/// What a module needs of its `.version` and `.target`.
#[derive(Clone, Debug)]
pub struct Requirements {
    needs: Vec<Need>,
    diagnostics: Vec<Diagnostic>,
}

impl Requirements {
    /// The faults that no other header would cure. The other answers leave out the statements at fault.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Everything that rules out some header, in order. Of statements that are alike, only the first is listed.
    pub fn needs(&self) -> &[Need] {
        &self.needs
    }

    /// Every `.version` that ptxas takes for the module with this target, in ascending order.
    pub fn versions(&self, target: &TargetInfo) -> impl Iterator<Item = Version> {
        let allowed = move |index: usize| self.needs.iter().all(|need| need.support.has(index, target));
        let versions = ISA.versions.iter().copied().enumerate();
        versions.filter(move |&(index, version)| version >= target.since && allowed(index)).map(|(_, version)| version)
    }

    /// The lowest `.version` that ptxas takes for the module with this target, if it takes any.
    pub fn lowest_version(&self, target: &TargetInfo) -> Option<Version> {
        self.versions(target).next()
    }

    /// The same among the versions that the manual has for the target, which a driver may insist on.
    pub fn lowest_documented_version(&self, target: &TargetInfo) -> Option<Version> {
        // A version in which only ptxas has some target was never published.
        let is_published =
            |version| ISA.targets.iter().all(|other| other.since != version || other.documented == version);
        self.versions(target).find(|&version| version >= target.documented && is_published(version))
    }

    /// The targets that take the module under some `.version`.
    pub fn targets(&self) -> impl Iterator<Item = &'static TargetInfo> {
        ISA.targets.iter().filter(|target| self.lowest_version(target).is_some())
    }
}

/// A statement, or other part of a module, that rules out some headers.
#[derive(Clone, Debug)]
pub struct Need {
    subject: Subject,
    origin: Origin,
    support: Support,
}

impl Need {
    /// Where it stands.
    pub fn origin(&self) -> Origin {
        self.origin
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
        describe_targets(self.targets())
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
    found: Vec<Need>,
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
