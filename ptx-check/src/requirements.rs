//! The versions and targets that a module could declare.

use ptx_ast::tables::{Release, TargetInfo};
use ptx_ast::{Diagnostic, ISA, Module, Version};

use crate::needs::{Need, Needs};
use crate::support::Header;
use crate::{Checker, codes, walk};

/// Finds the headers under which ptxas takes a module, in one pass that also checks everything else.
///
/// The module needs a header with a known target. Its version may be newer than the spec.
pub fn requires(module: &Module) -> Requirements {
    let (diagnostics, needs) = walk::run(module, Checker::default(), Some(Needs::default()));
    Requirements { needs: needs.map_or(Vec::new(), |needs| needs.found), diagnostics }
}

/// Whether a fault is about the header, or keeps us from knowing what a statement needs of it.
pub(crate) fn concerns_header(fault: &Diagnostic) -> bool {
    use codes::{
        BAD_MODIFIERS, HEADER, OPERAND_COUNT, RELEASE, REMOVED, TARGET, UNKNOWN_MODIFIER, UNKNOWN_OPCODE, VERSION,
    };
    [HEADER, RELEASE, VERSION, TARGET, REMOVED, UNKNOWN_OPCODE, UNKNOWN_MODIFIER, BAD_MODIFIERS, OPERAND_COUNT]
        .contains(&fault.code)
}

/// What a module needs of its `.version` and `.target`.
#[derive(Clone, Debug)]
pub struct Requirements {
    needs: Vec<Need>,
    diagnostics: Vec<Diagnostic>,
}

impl Requirements {
    /// The faults that no other header would cure.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the answers cover the whole module. They do unless its header or some mnemonic is at fault.
    pub fn is_complete(&self) -> bool {
        !self.diagnostics.iter().any(|fault| fault.is_error() && concerns_header(fault))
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

    /// Whether the module allows a header, once that no longer has the options of `.target` that it lacks.
    pub(crate) fn allows_besides_options(&self, header: Header) -> bool {
        let Some(index) = ISA.versions.iter().position(|&version| version == header.version) else { return false };
        self.needs.iter().all(|need| need.support.has(index, header.target) || need.is_droppable_option())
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

    /// The oldest CUDA release that reads the module with this target, once it has the lowest version.
    pub fn lowest_release(&self, target: &TargetInfo) -> Option<&'static Release> {
        ISA.first_release(self.lowest_version(target)?, target)
    }

    /// The targets that take the module under some `.version`.
    pub fn targets(&self) -> impl Iterator<Item = &'static TargetInfo> {
        ISA.targets.iter().filter(|target| self.lowest_version(target).is_some())
    }
}
