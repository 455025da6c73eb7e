//! Checks a module whose parts come one at a time.

use ptx_ast::{Diagnostic, Module};

use crate::walk::Paused;
use crate::{Checker, text};

/// [`Checker::check_text`] for a text in [parts](ptx_parser::Parts), which need not be in memory together.
///
/// It can move to another thread between two parts.
///
/// ```
/// let text = ".version 8.0\n.target sm_90\n.func f() {\n}\n.func f() {\n}\n";
/// let parts = ptx_parser::Options::default().parts(text, 1);
/// let mut checker = ptx_check::Checker::default().in_parts();
/// for index in 0..parts.count() {
///     checker.add(&parts.parse(index).expect("the text has no syntax error"));
/// }
/// let (_, diagnostics) = checker.finish(text).expect("no rule needs the whole module");
/// assert_eq!(diagnostics[0].code, "duplicate");
/// ```
pub struct PartChecker {
    checker: Checker,
    /// From the first part on: the header, and the walk so far.
    progress: Option<(Module, Paused)>,
}

impl Checker {
    /// Starts to check a text in parts.
    pub fn in_parts(&self) -> PartChecker {
        PartChecker { checker: *self, progress: None }
    }
}

impl PartChecker {
    /// Checks the next part.
    pub fn add(&mut self, part: &Module) {
        self.progress = Some(match self.progress.take() {
            Some((header, walk)) => (header, walk.through(part)),
            None => (part.header_alone(), Paused::after_first(part, self.checker)),
        });
    }

    /// The header as a module, which has the `source` that a [`Report`](ptx_ast::Report) needs, and the faults.
    ///
    /// With `None`, use `check_text`: a rule needs the whole tree, as that on shared memory does near its limit.
    pub fn finish(self, text: &str) -> Option<(Module, Vec<Diagnostic>)> {
        let (header, walk) = self.progress?;
        let faults = walk.finish(&header)?;
        let diagnostics = text::all_faults(text, &header, &self.checker, Vec::new(), Some(faults));
        Some((header, diagnostics))
    }
}

impl std::fmt::Debug for PartChecker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PartChecker").field("checker", &self.checker).finish_non_exhaustive()
    }
}
