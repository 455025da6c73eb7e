//! The lines of a manual, whatever its format.

use std::fmt;

use ptx_codegen::Source;

/// A line of a file, counted from 1.
#[derive(Clone, Copy)]
pub struct Place {
    pub file: &'static str,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A line that is not blank, without white space at its ends.
#[derive(Clone)]
pub struct Line {
    pub place: Place,
    pub text: String,
    /// Whether markup says that it is the title of a part, as `Syntax` and `Description` are.
    pub is_rubric: bool,
}

impl Line {
    pub fn new(place: Place, text: &str) -> Option<Self> {
        let text = text.replace(['\u{feff}', '\u{200b}'], "").replace('\u{a0}', " ").trim().to_owned();
        (!text.is_empty()).then_some(Self { place, text, is_rubric: false })
    }
}

/// The lines of Markdown or plain text. A form feed ends a line too, but editors do not count it.
pub fn of_text(source: Source) -> Vec<Line> {
    let pieces = |(index, line): (usize, &'static str)| {
        let place = Place { file: source.name, line: index + 1 };
        line.split(['\u{c}', '\r']).filter_map(move |piece| Line::new(place, piece))
    };
    source.text.lines().enumerate().flat_map(pieces).collect()
}
