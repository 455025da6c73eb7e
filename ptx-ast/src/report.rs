//! Shows diagnostics with excerpts of their source text.

use std::ops::Range;
use std::sync::OnceLock;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Origin, SourceId};

/// How much of a long line an excerpt shows on either side of a fault, in bytes.
const CONTEXT: usize = 100;

/// A line and a column, both from 1. Lines are physical, whatever `#line` says, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// A source text, ready to locate and render any number of diagnostics.
#[derive(Debug)]
pub struct Report<'a> {
    name: &'a str,
    text: &'a str,
    source: Option<SourceId>,
    colored: bool,
    index: OnceLock<Index>,
}

#[derive(Debug)]
struct Index {
    line_starts: Vec<u32>,
    /// The offsets of bytes that take no column, so that a column on a huge line needs no scan.
    continuations: Vec<u32>,
}

impl<'a> Report<'a> {
    /// A report on the file `name`, whose text was parsed as `source`: see [`Module::source`](crate::Module::source).
    pub fn new(name: &'a str, text: &'a str, source: Option<SourceId>) -> Self {
        Self { name, text, source, colored: false, index: OnceLock::new() }
    }

    /// Renders with terminal colours.
    #[must_use]
    pub fn colored(self) -> Self {
        Self { colored: true, ..self }
    }

    /// Where a diagnostic points, if that is in this text.
    pub fn position(&self, diagnostic: &Diagnostic) -> Option<Position> {
        Some(self.position_at(self.range(diagnostic.origin, Some(diagnostic))?.start))
    }

    /// Where a node starts, if that is in this text.
    pub fn position_of(&self, origin: Origin) -> Option<Position> {
        Some(self.position_at(self.range(origin, None)?.start))
    }

    /// The diagnostic with its excerpts, without a final line feed.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        self.render_with(diagnostic, self)
    }

    /// [`Report::render`], where the related place is in the text of `other`.
    pub fn render_with(&self, diagnostic: &Diagnostic, other: &Report<'_>) -> String {
        let Some(range) = self.range(diagnostic.origin, Some(diagnostic)) else {
            return diagnostic.to_string();
        };
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code));
        group = self.add_excerpt(group, range, AnnotationKind::Primary, None);
        if let Some((origin, label)) = &diagnostic.related
            && let Some(range) = other.range(*origin, None)
        {
            group = other.add_excerpt(group, range, AnnotationKind::Context, Some(label));
        }
        group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
        if self.colored { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let line_ends = memchr::memchr_iter(b'\n', bytes).map(|end| end as u32 + 1);
            let first = if self.text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() as u32 } else { 0 };
            let unusual = if self.text.is_ascii() { 0..0 } else { 0..bytes.len() as u32 };
            Index {
                line_starts: std::iter::once(first).chain(line_ends).collect(),
                continuations: unusual.filter(|&offset| !self.text.is_char_boundary(offset as usize)).collect(),
            }
        })
    }

    /// The line, from 0, and the offset at which it starts.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = &self.index().line_starts;
        let line = starts.partition_point(|&start| start as usize <= offset).saturating_sub(1);
        (line, offset.min(starts[line] as usize))
    }

    fn position_at(&self, offset: usize) -> Position {
        let (line, start) = self.line_at(offset);
        let hidden = |end: usize| self.index().continuations.partition_point(|&byte| (byte as usize) < end);
        Position { line: line + 1, column: offset - start - (hidden(offset) - hidden(start)) + 1 }
    }

    fn range(&self, origin: Origin, focused: Option<&Diagnostic>) -> Option<Range<usize>> {
        /// Many faults may share one huge statement, and each would search all of it.
        const SEARCHED: usize = 1 << 12;
        let range = origin.span().filter(|span| Some(span.source) == self.source)?.range();
        self.text.get(range.clone())?;
        let text = &self.text[range.start..self.text.floor_char_boundary(range.end.min(range.start + SEARCHED))];
        let found = focused.and_then(|diagnostic| diagnostic.focus_in(text));
        Some(found.map_or(range.clone(), |found| range.start + found.start..range.start + found.end))
    }

    /// Adds the line on which `range` starts, cut to the part around it.
    fn add_excerpt<'g>(
        &'g self,
        group: Group<'g>,
        range: Range<usize>,
        kind: AnnotationKind,
        label: Option<&'g str>,
    ) -> Group<'g> {
        let (line, line_start) = self.line_at(range.start);
        let start = line_start.max(self.text.floor_char_boundary(range.start.saturating_sub(CONTEXT)));
        let ahead = &self.text[range.start..self.text.floor_char_boundary(range.start + 2 * CONTEXT)];
        let end = range.start + ahead.lines().next().map_or(0, str::len);
        let annotation: Annotation<'_> = kind.span(range.start - start..range.end.min(end) - start).label(label);
        let snippet = Snippet::source(&self.text[start..end]).line_start(line + 1).annotation(annotation);
        if start == line_start {
            return group.element(snippet.path(self.name));
        }
        // The renderer would count the column from the cut.
        let column = self.position_at(range.start).column;
        group.element(annotate_snippets::Origin::path(self.name).line(line + 1).char_column(column)).element(snippet)
    }
}
