//! The output, and the white space between its nodes.
//!
//! An old node owns the line end, blank lines and indentation before it, and the blanks that end its line. Printing
//! every node with those gives back the text, and leaving one out or adding one changes only its own lines.

use std::borrow::Cow;
use std::ops::Range;

use ptx_ast::Spacing;

use super::splice::tokens;

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[inline]
pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0x0c | 0x1a)
}

/// The indentation of an old line, and further levels.
#[derive(Clone, Copy, Default)]
pub(super) struct Indent<'a> {
    text: &'a str,
    tabs: usize,
}

impl Indent<'_> {
    pub fn deeper(self) -> Self {
        Self { tabs: self.tabs + 1, ..self }
    }

    fn write(self, output: &mut String) {
        output.push_str(self.text);
        output.extend(std::iter::repeat_n('\t', self.tabs));
    }
}

/// The white space before an old token.
#[derive(Clone, Copy)]
pub(super) struct Gap<'a> {
    /// The end of the previous line; empty if the token does not start a line.
    line_end: &'a str,
    blank_lines: &'a str,
    /// What directly precedes the token.
    blanks: &'a str,
    /// The offset of the token.
    offset: usize,
}

impl<'a> Gap<'a> {
    pub fn starts_line(self) -> bool {
        !self.line_end.is_empty()
    }

    pub fn indent(self) -> Indent<'a> {
        Indent { text: self.blanks, tabs: 0 }
    }
}

/// What decides where a node goes.
pub(super) struct Wish<'a> {
    pub spacing: Spacing,
    pub is_comment: bool,
    /// What preceded it in the text, and the spacing that this amounts to.
    pub own: Option<(Gap<'a>, Spacing)>,
    /// What precedes the old node in whose place it stands, and whether that is a comment.
    pub pending: Option<(Gap<'a>, bool)>,
    /// The indentation, unless it has its own.
    pub indent: Indent<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    /// Nothing has been written.
    First,
    /// The old text goes on with more on this line.
    Shared,
    /// The line can take a comment.
    Complete,
    /// It ends in a `//` comment or a line marker.
    Closed,
}

pub(super) struct Lines<'a> {
    text: &'a str,
    /// Where the text starts, after any byte order mark.
    start: usize,
    /// The end of a new line.
    line_end: &'static str,
    output: String,
    line: Line,
    /// The offset after the text that was copied last, if nothing has been written since.
    copied_to: Option<usize>,
    /// Whether the next node would touch the last, which is safe only if it has its old text.
    touches: bool,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let line_end = if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" };
        let mut output = String::with_capacity(text.len() + text.len() / 8);
        output.push_str(&text[..start]);
        Self { text, start, line_end, output, line: Line::First, copied_to: None, touches: false }
    }

    #[inline]
    pub fn gap_before(&self, offset: usize) -> Gap<'a> {
        let (bytes, mut from) = (self.text.as_bytes(), offset);
        // The offsets after the first and the last line feed.
        let mut lines = None;
        while from > self.start && is_blank(bytes[from - 1]) {
            if bytes[from - 1] == b'\n' {
                lines = Some((from, lines.map_or(from, |(_, last)| last)));
            }
            from -= 1;
        }
        let (line_end, first, last) = match lines {
            // The text is read as if a line had ended before it.
            _ if from == self.start => (self.line_end, from, lines.map_or(from, |(_, last)| last)),
            Some((first, last)) => (&self.text[self.before_returns(first - 1)..first], first, last),
            None => ("", from, from),
        };
        Gap { line_end, blank_lines: &self.text[first..last], blanks: &self.text[last..offset], offset }
    }

    /// Where the carriage returns before a line feed start.
    #[inline]
    fn before_returns(&self, line_feed: usize) -> usize {
        line_feed - self.text.as_bytes()[..line_feed].iter().rev().take_while(|&&byte| byte == b'\r').count()
    }

    /// Writes the white space before a node. Gives the indentation, if that starts a line.
    #[inline]
    pub fn separate(&mut self, Wish { spacing, is_comment, own, pending, indent }: Wish<'a>) -> Option<Indent<'a>> {
        let unchanged = own.filter(|&(_, old)| old == spacing).map(|(gap, _)| gap);
        let joins_line = match (self.line, unchanged) {
            (Line::First | Line::Closed, _) => false,
            (_, Some(gap)) if gap.starts_line() => false,
            _ if is_comment => spacing == Spacing::SameLine,
            (Line::Complete, _) => false,
            (Line::Shared, Some(_)) => true,
            (Line::Shared, None) => {
                own.is_none() && pending.is_none_or(|(gap, is_comment)| !gap.starts_line() && !is_comment)
            }
        };
        if joins_line {
            self.join(unchanged);
            return None;
        }

        let own = own.map(|(gap, _)| gap).filter(|gap| gap.starts_line());
        let blank_lines = match unchanged {
            Some(gap) => gap.blank_lines,
            None if spacing != Spacing::BlankLine => "",
            None => pending.map(|(gap, _)| gap.blank_lines).filter(|lines| !lines.is_empty()).unwrap_or(self.line_end),
        };
        let indent = own.map_or(indent, Gap::indent);
        self.start_line(own.map_or(self.line_end, |gap| gap.line_end), blank_lines, indent);
        Some(indent)
    }

    fn join(&mut self, gap: Option<Gap<'a>>) {
        // Tokens may touch only if they did so before.
        let own = gap.filter(|gap| !gap.blanks.is_empty() || self.copied_to == Some(gap.offset));
        self.output.push_str(own.map_or(" ", |gap| gap.blanks));
        self.touches = own.is_some_and(|gap| gap.blanks.is_empty());
    }

    #[inline]
    fn start_line(&mut self, line_end: &str, blank_lines: &str, indent: Indent<'_>) {
        if self.line != Line::First {
            self.output.push_str(line_end);
        }
        self.output.push_str(blank_lines);
        indent.write(&mut self.output);
        self.line = Line::Complete;
    }

    #[inline]
    pub fn push_old(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            (self.copied_to, self.touches) = (Some(range.end), false);
            self.output.push_str(&self.text[range]);
        }
    }

    pub fn push_new(&mut self, text: &str) {
        if std::mem::take(&mut self.touches) {
            self.output.push(' ');
        }
        self.copied_to = None;
        self.output.push_str(text);
    }

    /// Ends a node as the old one that ended at `offset` did.
    #[inline]
    pub fn end_like(&mut self, offset: usize) {
        let rest = &self.text.as_bytes()[offset..];
        let end = rest.iter().position(|&byte| byte == b'\n' || !is_blank(byte)).map(|length| offset + length);
        let (end, line) = match end {
            Some(end) if self.text.as_bytes()[end] == b'\n' => (self.before_returns(end).max(offset), Line::Complete),
            Some(_) => (offset, Line::Shared),
            None => (self.text.len(), Line::Complete),
        };
        if end > offset {
            self.output.push_str(&self.text[offset..end]);
        }
        self.line = line;
    }

    /// Lets nothing but a comment follow on this line.
    pub fn end_line(&mut self) {
        self.line = Line::Complete;
    }

    /// Lets nothing follow on this line.
    pub fn close(&mut self) {
        self.line = Line::Closed;
    }

    /// Writes a `}`, as the old one at `offset` stood if there is one.
    pub fn close_brace(&mut self, offset: Option<usize>, indent: Indent<'a>) {
        match offset.map(|offset| self.gap_before(offset)) {
            Some(gap) if gap.starts_line() => self.start_line(gap.line_end, gap.blank_lines, gap.indent()),
            Some(gap) if self.line == Line::Shared => self.join(Some(gap)),
            _ => self.start_line(self.line_end, "", indent),
        }
        self.output.push('}');
        (self.copied_to, self.touches) = (offset.map(|offset| offset + 1), false);
    }

    /// New text with the file's line ends, and with its further lines indented.
    pub fn lay_out<'t>(&self, text: &'t str, indent: Indent<'_>) -> Cow<'t, str> {
        if !text.contains('\n') {
            return text.into();
        }
        let mut line_start = String::from(self.line_end);
        indent.write(&mut line_start);
        let (mut result, mut end) = (String::new(), 0);
        for (_, token) in tokens(text, 0..text.len()) {
            result.push_str(&text[end..token.start].replace('\n', &line_start));
            result.push_str(&text[token.clone()]);
            end = token.end;
        }
        result.into()
    }

    pub fn finish(mut self) -> String {
        let gap = self.gap_before(self.text.len());
        if gap.starts_line() {
            self.start_line(gap.line_end, gap.blank_lines, gap.indent());
        } else if self.line == Line::Closed && self.copied_to.is_none() {
            self.output.push_str(self.line_end);
        }
        self.output
    }
}
