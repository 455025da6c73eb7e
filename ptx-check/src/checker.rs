//! The entry points of the checker, and their options.

use ptx_ast::tables::{Release, TargetInfo};
use ptx_ast::{Diagnostic, ISA, Module};

use crate::{text, walk};

/// Whom a module is checked for. By default that is the newest ptxas, with an architecture that fits the `.target`.
///
/// ```
/// use ptx_ast::{ISA, Version};
///
/// let mut checker = ptx_check::Checker::default();
/// checker.cuda = ISA.release(Version::new(12, 4));
/// let (_, diagnostics) = checker.check_text(".version 8.7 .target sm_90 .entry k() { ret; }");
/// assert_eq!(diagnostics[0].code, "release");
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Checker {
    /// The release whose ptxas or driver gets the module. By default it is the last that has the architecture.
    pub cuda: Option<&'static Release>,
    /// The architecture to make code for, as with `-arch`.
    pub architecture: Option<&'static TargetInfo>,
    /// Whether nothing will be linked to the module, so that it must define the `.extern` names that it uses.
    pub is_complete: bool,
}

impl Checker {
    /// [`check`](crate::check) with these options.
    pub fn check(&self, module: &Module) -> Vec<Diagnostic> {
        let mut diagnostics = walk::run(module, *self, None).0;
        diagnostics.extend(text::non_ascii_comment_in(module, self));
        diagnostics
    }

    /// [`check_text`](crate::check_text) with these options.
    ///
    /// Where the release takes strings that are not ASCII, the tree has a `?` for each such byte.
    pub fn check_text(&self, text: &str) -> (Module, Vec<Diagnostic>) {
        text::check(text, self)
    }

    /// The release that the options name or imply.
    pub(crate) fn chosen_release(&self) -> Option<&'static Release> {
        self.cuda.or_else(|| ISA.releases_for(self.architecture?).next_back())
    }

    /// The release whose behaviour counts.
    pub(crate) fn release(&self) -> &'static Release {
        self.chosen_release().or(ISA.releases.last()).expect("the spec has releases")
    }

    /// The architecture that code is made for: without a chosen one, the first of the release that fits the target.
    pub(crate) fn architecture_for(&self, target: &'static TargetInfo) -> &'static TargetInfo {
        let architectures = self.release().architectures;
        let first_fit = || ISA.targets_in(architectures).find(|other| target.assembles_for(other));
        let stand_in = || {
            // A family is assembled for its own name, or for its new one.
            let is_renamed = |other: &&TargetInfo| (other.number, other.suffix) == (target.number, target.suffix);
            let own = Some(target).filter(|target| architectures.contains(target));
            own.or_else(|| ISA.targets_in(architectures).find(is_renamed)).or_else(first_fit)
        };
        self.architecture.or_else(stand_in).unwrap_or(target)
    }
}
