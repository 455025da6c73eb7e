//! Finds the Syntax sections of instructions in a manual.
//!
//! A section ends only where the next part surely starts. Headings do not end it, since a footer or a subheading looks
//! like one; what is read too much gets reported, but what is read too little would be lost.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::line::{Line, Place};
use super::{prose, regex};

/// What a title means for the Syntax section before it.
#[derive(Clone, Copy, PartialEq)]
enum Title {
    Syntax,
    Description,
    /// It ends the section, unless a description is still to come.
    Later,
    /// Sentences follow, and then perhaps more syntax.
    Note,
    Heading,
}

/// The notation under one heading.
pub struct Section {
    /// The place of its title, or of the heading if it has none.
    pub place: Place,
    /// Its lines without comments, and without those that are harmless.
    pub lines: Vec<Line>,
    /// The names in its heading.
    pub names: Vec<String>,
}

/// The sections of a manual, without those of directives, pragmas and special registers.
pub fn sections(lines: &[Line]) -> Vec<Section> {
    let lines: Vec<_> = lines.iter().map(|line| (line, title(line))).collect();
    let (mut sections, mut subject, mut index) = (Vec::new(), Subject::default(), 0);
    while let Some(&(line, title)) = lines.get(index) {
        index += 1;
        match title {
            Some(Title::Heading) => subject.follow(line),
            Some(Title::Description) => sections.extend(subject.lacking_section()),
            Some(Title::Syntax) => {
                let (body, is_described) = extent(&lines[index..]);
                index += body.len();
                let section = Section { place: line.place, lines: notation(body, is_described), names: subject.take() };
                sections.extend(Some(section).filter(is_about_instructions));
                // Without a description, the body runs into the next instruction.
                let headings = body.iter().filter(|(_, title)| !is_described && *title == Some(Title::Heading));
                headings.for_each(|(heading, _)| subject.follow(heading));
            }
            _ => {}
        }
    }
    sections
}

type Titled<'a> = (&'a Line, Option<Title>);

fn title(line: &Line) -> Option<Title> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"^\d+(\.\d+){2,}\.?\s+"));
    static LATER: LazyLock<Regex> = LazyLock::new(|| regex(r"^(semantics|examples?|(ptx|target) isa notes)$"));
    static NOTE: LazyLock<Regex> = LazyLock::new(|| regex(r"^([a-z]+ ){0,3}notes?$"));
    let is_mark = |c: char| c.is_whitespace() || "#*_:".contains(c) || !c.is_ascii();
    match &*NUMBER.replace(line.text.trim_matches(is_mark), "").to_ascii_lowercase() {
        "syntax" => Some(Title::Syntax),
        "description" => Some(Title::Description),
        bare if LATER.is_match(bare) => Some(Title::Later),
        bare if NOTE.is_match(bare) => Some(Title::Note),
        _ => prose::is_heading(&line.text).then_some(Title::Heading),
    }
}

/// The lines that belong to the `Syntax` before `rest`, and whether a description follows them.
fn extent<'a, 'l>(rest: &'a [Titled<'l>]) -> (&'a [Titled<'l>], bool) {
    let (mut end, mut has_heading) = (None, false);
    for (index, &(line, title)) in rest.iter().enumerate() {
        match title {
            Some(Title::Description) => return (&rest[..index], true),
            // After a page break, the title may be repeated.
            Some(Title::Syntax) if !has_heading && end.is_none() => {}
            Some(Title::Syntax) => return (&rest[..end.unwrap_or(index)], false),
            Some(Title::Heading) if end.is_some() && !names_in(&line.text).is_empty() => break,
            Some(Title::Heading) => has_heading = true,
            _ if title == Some(Title::Later) || line.is_rubric => end = end.or(Some(index)),
            _ => {}
        }
    }
    (&rest[..end.unwrap_or(rest.len())], false)
}

/// The lines of a section that may hold notation.
fn notation(body: &[Titled<'_>], is_described: bool) -> Vec<Line> {
    let (mut kept, mut is_aside, mut names) = (Vec::<Line>::new(), false, Vec::new());
    for (index, &(line, title)) in body.iter().enumerate() {
        let text = prose::without_comments(&line.text);
        // The manual repeats the names under their heading.
        let first_word = text.split([' ', ',']).next().unwrap_or_default().trim_matches('`');
        let repeats_heading = names.iter().any(|name| name == first_word);
        let is_title = (repeats_heading || line.is_rubric) && !prose::has_notation(&text);
        let is_prose = is_title || prose::is_harmless(&text) || is_aside && prose::is_sentence(&text);
        let neighbours = kept.last().zip(body.get(index + 1));
        let may_end_list =
            neighbours.is_some_and(|(before, after)| prose::may_end_list(&before.text, &text, &after.0.text));

        names.clear();
        if title == Some(Title::Heading) && !is_described {
            (is_aside, names) = (true, names_in(&line.text));
        }
        is_aside |= title == Some(Title::Note);
        if matches!(title, None | Some(Title::Heading)) && !text.is_empty() && (!is_prose || may_end_list) {
            kept.push(Line { text, ..line.clone() });
            is_aside = false;
        }
    }
    kept
}

/// Its heading decides, or else its first line. A form overrules both, in case the heading is that of something else.
fn is_about_instructions(section: &Section) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| regex(r"^[a-z]\w*(\{?\.\w|\s*;|\s+[\w\[(][^=]*[,;])"));
    let is_other = |start: &str| start.starts_with(['.', '"', '“', '%']) || start.starts_with("@@");
    let start = section.names.first().or(section.lines.first().map(|line| &line.text));
    start.is_some_and(|start| !is_other(start)) || section.lines.iter().any(|line| FORM.is_match(&line.text))
}

/// The heading that the next Syntax section stands under.
#[derive(Default)]
struct Subject<'a> {
    heading: Option<&'a Line>,
    has_section: bool,
    /// Whether a heading without names came since, which may be a page's header.
    is_interrupted: bool,
}

impl<'a> Subject<'a> {
    fn follow(&mut self, heading: &'a Line) {
        let is_repeated = self.heading.is_some_and(|current| current.text == heading.text);
        if names_in(&heading.text).is_empty() {
            self.heading.take_if(|_| self.has_section);
            self.is_interrupted = true;
        } else if !is_repeated {
            *self = Self { heading: Some(heading), ..Self::default() };
        }
    }

    fn take(&mut self) -> Vec<String> {
        self.has_section = true;
        self.heading.map(|heading| names_in(&heading.text)).unwrap_or_default()
    }

    /// An empty section for an instruction whose description starts although no `Syntax` was found.
    fn lacking_section(&mut self) -> Option<Section> {
        let heading =
            self.heading.filter(|it| !self.has_section && !self.is_interrupted && it.text.contains("Instruction"))?;
        let section = Section { place: heading.place, lines: Vec::new(), names: self.take() };
        section.names[0].starts_with(|c: char| c.is_ascii_lowercase()).then_some(section)
    }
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
