//! The faults that the parser, the checker and the builder report.

use std::fmt;

use ptx_tables::Mismatch;

use crate::Origin;

/// Whether ptxas would refuse the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It would not.
    Warning,
    /// It would.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// A fault, with its place. [`Report`](crate::Report) shows it with an excerpt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// A stable name for its kind, such as `unknown-modifier`.
    pub code: &'static str,
    /// The cause, on one line.
    pub message: String,
    /// The token or statement at fault.
    pub origin: Origin,
    /// The text within `origin` to point at.
    pub focus: Option<String>,
    /// A suggestion.
    pub help: Option<String>,
    /// Another place that explains it, such as a declaration, with a label.
    pub related: Option<(Origin, String)>,
    /// The statement as it prints, for one that has no source text.
    pub excerpt: Option<String>,
}

impl Diagnostic {
    /// An error.
    pub fn error(code: &'static str, origin: Origin, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, code, message, origin, focus: None, help: None, related: None, excerpt: None }
    }

    /// A warning.
    pub fn warning(code: &'static str, origin: Origin, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, origin, message) }
    }

    /// The error for an instruction that matches no form.
    pub fn mismatch(origin: Origin, mismatch: Mismatch) -> Self {
        Self { focus: mismatch.culprit, help: mismatch.help, ..Self::error(mismatch.code, origin, mismatch.message) }
    }

    /// Points at the first place in the origin where this text stands as a whole word.
    #[must_use]
    pub fn with_focus(self, text: impl Into<String>) -> Self {
        Self { focus: Some(text.into()), ..self }
    }

    /// Adds a suggestion.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds another place.
    #[must_use]
    pub fn with_related(self, origin: Origin, label: impl Into<String>) -> Self {
        Self { related: Some((origin, label.into())), ..self }
    }

    /// Whether it is an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Everything but the source text: the cause, the line of Rust if there is one, the excerpt and the help.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.code, self.message)?;
        if let Origin::Rust(location) = self.origin {
            write!(f, "\n --> {location}")?;
        }
        for line in self.excerpt.iter().flat_map(|excerpt| excerpt.lines()) {
            write!(f, "\n  | {line}")?;
        }
        if let Some((Origin::Rust(location), label)) = &self.related {
            write!(f, "\n  = note: {label}: {location}")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  = help: {}", help.replace('\n', "\n    ")))
    }
}

impl std::error::Error for Diagnostic {}
