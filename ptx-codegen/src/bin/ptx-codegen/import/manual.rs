//! Finds the Syntax sections of instructions in a manual.

use std::sync::LazyLock;

use ptx_codegen::Source;
use regex_lite::Regex;

/// A Markdown heading, or a numbered one in plain text.
static HEADING: LazyLock<Regex> = LazyLock::new(|| super::regex(r"^(#+\s|\d+(\.\d+)+\.?\s+[A-Za-z])"));
/// The titles of the parts that may follow the syntax.
static TITLE: LazyLock<Regex> =
    LazyLock::new(|| super::regex(r"(?i)^(description|semantics|examples?|([a-z]+ ){0,3}notes?)$"));

/// The syntax under one heading.
pub struct Section {
    pub file: &'static str,
    /// The number, from 1, of the first of `lines`.
    pub first_line: usize,
    pub lines: Vec<String>,
    /// The names in its heading.
    pub names: Vec<String>,
}

/// A line without the marks that Markdown puts around a title.
fn bare(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || "#*_:\u{feff}".contains(c))
}

/// The sections of a file, without those of directives, pragmas and special registers.
pub fn sections(source: Source) -> Vec<Section> {
    let lines: Vec<_> = source.text.lines().map(|line| line.trim_start_matches('\u{feff}')).collect();
    let (mut sections, mut names) = (Vec::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        if bare(line).eq_ignore_ascii_case("syntax") {
            let goes_on = |line: &&&str| {
                !(HEADING.is_match(line) || TITLE.is_match(bare(line)) || bare(line).eq_ignore_ascii_case("syntax"))
            };
            let body = lines[index + 1..].iter().take_while(goes_on);
            let body: Vec<_> = body.map(|line| if is_fence(line) { "" } else { line }.replace('\u{a0}', " ")).collect();
            let start = names.first().or_else(|| body.iter().find(|line| !line.trim().is_empty()));
            if start.is_some_and(|text: &String| !is_other_syntax(text.trim_start())) {
                sections.push(Section { file: source.name, first_line: index + 2, lines: body, names: names.clone() });
            }
        } else if HEADING.is_match(line) {
            names = names_in(line);
        }
    }
    sections
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~")
}

fn is_other_syntax(start: &str) -> bool {
    start.starts_with(['.', '"', '“', '%']) || start.starts_with("@@")
}

/// A heading ends with the names that it is about: ``9.7.1. Title: `add`, `sub` (deprecated)``.
fn names_in(heading: &str) -> Vec<String> {
    let names: Vec<_> = match heading.rsplit_once(": ") {
        _ if heading.contains('`') => heading.split('`').skip(1).step_by(2).collect(),
        Some((_, names)) => names.split([',', '/']).filter_map(|name| name.split_whitespace().next()).collect(),
        None => Vec::new(),
    };
    names.into_iter().map(|name| name.trim_end_matches(|c: char| !c.is_ascii()).to_owned()).collect()
}
