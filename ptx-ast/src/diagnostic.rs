//! The faults that the parser, the checker and the builder report.

use std::fmt;
use std::ops::Range;

use ptx_tables::Mismatch;

use crate::Origin;
use crate::lexer::{TokenKind, spanned_tokens};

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
    /// How many places with that text come before the one that is meant.
    pub occurrence: u32,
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
        Self {
            severity: Severity::Error,
            code,
            message,
            origin,
            focus: None,
            occurrence: 0,
            help: None,
            related: None,
            excerpt: None,
        }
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

    /// Where the focus is in the text of the origin. Comments do not count, and no name stands within a modifier.
    pub fn focus_in(&self, text: &str) -> Option<Range<usize>> {
        let focus = self.focus.as_deref()?;
        let tokens = text.contains('/').then(|| spanned_tokens(text)).into_iter().flatten();
        let comments: Vec<_> = tokens.filter(|&(kind, _)| kind == TokenKind::Comment).collect();
        let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%');
        let is_whole = |&Range { start, end }: &Range<usize>| {
            let (before, after) = (&text[..start], &text[end..]);
            let continues_word = before.ends_with(in_word) || before.ends_with('.') || before.ends_with("::");
            !(focus.starts_with(in_word) && continues_word || focus.ends_with(in_word) && after.starts_with(in_word))
        };
        let places = text.match_indices(focus).map(|(start, _)| start..start + focus.len()).filter(is_whole);
        places.filter(|place| comments.iter().all(|(_, it)| !it.contains(&place.start))).nth(self.occurrence as usize)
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
