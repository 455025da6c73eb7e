//! A fault in a template. rustc can point only at the whole string, so the message shows the line.

use std::ops::Range;

use ptx_ast::Diagnostic;
use ptx_parser::ParseError;

pub type Result<T> = std::result::Result<T, Error>;

pub struct Error {
    message: String,
    help: Option<String>,
    /// The bytes of the text that it is in.
    place: Range<usize>,
    /// What to point at in there.
    focus: Option<String>,
}

impl Error {
    pub fn new(place: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, place, focus: None }
    }

    pub fn from_diagnostic(place: Range<usize>, Diagnostic { message, help, focus, .. }: Diagnostic) -> Self {
        Self { message, help, place, focus }
    }

    /// The error of parsing the text from `start` on.
    pub fn from_parser(start: usize, error: ParseError) -> Self {
        let place = error.diagnostic.origin.span().map_or(0..0, |span| span.range());
        Self::from_diagnostic(start + place.start..start + place.end, *error.diagnostic)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn focus(self, focus: impl Into<String>) -> Self {
        Self { focus: Some(focus.into()), ..self }
    }

    /// The message, the line and the help. `restore` gives a part of `text` as the user wrote it.
    pub fn render(&self, text: &str, restore: impl Fn(&str) -> String) -> String {
        let place = text.get(self.place.clone()).map_or(0..0, |_| self.place.clone());
        let focus = self.focus.as_ref().and_then(|focus| Some((text[place.clone()].find(focus)?, focus.len())));
        let (skipped, length) = focus.unwrap_or((0, place.len()));
        let (before, rest) = text.split_at(place.start + skipped);
        let (before, rest) = (before.rsplit('\n').next().unwrap_or_default(), rest.lines().next().unwrap_or_default());

        let [before, culprit, rest] =
            [before.trim_start(), &rest[..length.min(rest.len())], rest].map(|part| restore(part).replace('\t', " "));
        let (indent, marks) = (" ".repeat(before.chars().count()), "^".repeat(culprit.chars().count().max(1)));
        let help = self.help.iter().map(|help| format!("\n= help: {}", restore(help).replace('\n', "\n  ")));
        format!(
            "{}\n| {before}{}\n| {indent}{marks}{}",
            restore(&self.message),
            rest.trim_end(),
            help.collect::<String>()
        )
    }
}
