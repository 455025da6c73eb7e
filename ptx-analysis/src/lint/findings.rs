//! Collects findings, one for each cause.

use ptx_ast::Diagnostic;
use rustc_hash::FxHashSet;

/// The findings of one function.
#[derive(Default)]
pub(super) struct Findings {
    pub list: Vec<Diagnostic>,
    causes: FxHashSet<(&'static str, usize)>,
}

impl Findings {
    /// One wrong register or address often spoils many instructions. A cause is a code and any number that stands for it.
    pub fn add_once(&mut self, cause: (&'static str, usize), finding: impl FnOnce() -> Diagnostic) {
        if self.causes.insert(cause) {
            self.list.push(finding());
        }
    }
}
