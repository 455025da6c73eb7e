//! Reads a Syntax section despite its typos, and notes each typo and each line that is left out.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use ptx_codegen::syntax::{self, Element, File, Set, Text};
use ptx_codegen::{Source, SpecError};
use ptx_tables::{Isa, nearest};
use regex_lite::{Captures, Regex};

use super::line::Place;
use super::manual::Section;
use super::regex;

/// A fault in the manual.
pub struct Typo {
    pub place: Place,
    /// The text at fault.
    pub text: String,
    /// What is wrong, and what was made of it.
    pub explanation: String,
}

/// A section as a spec file.
pub struct Reading {
    pub file: File,
    pub typos: Vec<Typo>,
    /// Words whose meaning is unclear. Spellings with one are not compared.
    pub doubtful: HashSet<String>,
    /// The place of each line, and last that of the section.
    places: Vec<Place>,
}

/// Slips whose meaning is beyond doubt: the pattern, its replacement, and the fault.
static SLIPS: LazyLock<[(Regex, &str, &str); 5]> = LazyLock::new(|| {
    [
        (regex(r"\{(\.[\w:]+)\.\}"), "{$1}", "has a stray dot"),
        (regex(r"\.\{([\w:]+)\}"), "{.$1}", "has its dot outside the braces"),
        (regex(r"(\.[\w:]+),[ \t]*,"), "$1,", "has a stray comma"),
        (regex(r"([\w}])\. +(\w+\.)"), "$1.$2", "has a space after its dot"),
        (regex(r"(, *\.[\w:]+)( *\n\s*\.[\w:]+ *[,}])"), "$1,$2", "lacks a comma"),
    ]
});
/// A set given in words: `.hxy, where x,y are from { 0, 1, 2, 3 }`.
static DIGITS_IN_WORDS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"=[ {]*(\.\w+), where (\w(?:, ?\w)*) are from \{ *(\d)[^}\n]*(\d) *\}[ }]*"));
/// How the manual shows blocks and guards, which are not instructions.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s*(\{\s*instructionList\s*\}|@\S+\s+instruction;)\s*$"));

const NOT_NOTATION: &str = "is neither a form nor a set";

impl Reading {
    /// `set_names` holds the names that the whole manual gives to sets.
    pub fn new(section: &Section, isa: &Isa, set_names: &HashSet<String>) -> Self {
        let (file, typos, doubtful) = (File::default(), Vec::new(), HashSet::new());
        let places = section.lines.iter().map(|line| line.place).chain([section.place]).collect();
        let mut this = Self { file, typos, doubtful, places };
        let text = this.statements(section, isa);
        let text = this.mend(&text);
        this.parse(section.place.file, text);
        let is_placeholder = section.lines.iter().any(|line| PLACEHOLDER.is_match(&line.text));
        if this.file.forms().next().is_none() && this.typos.is_empty() && !is_placeholder {
            let explanation = "is missing here, or has no form".into();
            this.typos.push(Typo { place: section.place, text: "Syntax".into(), explanation });
        }
        this.find_undefined_sets(isa, set_names, &section.names);
        this.find_misspelled_members(isa);
        this
    }

    /// The line of the manual that a piece of [`Reading::file`] comes from.
    pub fn place(&self, text: Text) -> Place {
        self.places[text.line() - 1]
    }

    pub fn sets(&self) -> impl Iterator<Item = &Set> {
        let entries = self.file.entries.iter().flat_map(|entry| entry.blocks.iter().map(|block| &block.scope));
        std::iter::once(&self.file.head).chain(entries).flat_map(|scope| &scope.sets)
    }

    pub fn unreadable(&self, error: &SpecError) -> Typo {
        let index = error.place.map_or(self.places.len(), Text::line) - 1;
        let text = error.place.and_then(|place| place.source.text.lines().nth(index)).unwrap_or_default();
        self.left_out(index, text, &format!("cannot be read ({})", error.message))
    }

    fn left_out(&self, index: usize, text: &str, fault: &str) -> Typo {
        Typo { place: self.places[index], text: one_line(text), explanation: format!("{fault}; left out") }
    }

    /// The section's text, line for line. A form needs no `;`, so stray words would be read as one, or as operands.
    fn statements(&mut self, section: &Section, isa: &Isa) -> String {
        let names = isa.names.iter().map(|entry| entry.0).chain(section.names.iter().map(String::as_str));
        let opcodes: HashSet<_> = names.filter_map(|name| name.split('.').next()).collect();
        let mut text = String::new();
        for (index, line) in section.lines.iter().map(|line| &line.text).enumerate() {
            let (first_word, rest) = line.split_at(line.find([' ', '\t', '.', '{', ';']).unwrap_or(line.len()));
            let before = text.trim_end();
            let (is_continued, is_closed) =
                (before.ends_with([',', '{', '=']), before.is_empty() || before.ends_with(';'));
            let is_words =
                !first_word.is_empty() && !rest.starts_with('.') && !line.contains([';', '=', '{', '}', '[', ',']);
            let starts_form = opcodes.contains(first_word) && !line.contains('=') && !is_continued;
            if starts_form && !is_closed {
                text.insert(before.len(), ';');
            }
            if is_words && !is_continued {
                self.typos.push(self.left_out(index, line, NOT_NOTATION));
            } else if !PLACEHOLDER.is_match(line) {
                text += line;
            }
            text.push('\n');
        }
        text
    }

    fn mend(&mut self, text: &str) -> String {
        let digits = |found: &Captures<'_>| {
            let letters: String = found[2].chars().filter(char::is_ascii_alphabetic).collect();
            let classes = format!("[{}-{}]", &found[3], &found[4]).repeat(letters.len());
            format!("= {{ {}{classes} }}", found[1].trim_end_matches(&letters))
        };
        let mut text = DIGITS_IN_WORDS.replace_all(text, digits).into_owned();
        for (pattern, replacement, fault) in &*SLIPS {
            for found in pattern.find_iter(&text) {
                let meaning = one_line(&pattern.replace(found.as_str(), *replacement));
                let place = self.places[text[..found.start()].matches('\n').count()];
                let explanation = format!("{fault}; read as `{meaning}`");
                self.typos.push(Typo { place, text: one_line(found.as_str()), explanation });
            }
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
        text
    }

    /// Leaves out each line that does not parse.
    fn parse(&mut self, name: &'static str, text: String) {
        const ATTEMPTS: usize = 32;
        let mut lines: Vec<_> = text.lines().collect();
        for _ in 0..ATTEMPTS {
            let source = Source::new(name, lines.join("\n"));
            let error = match syntax::parse(source) {
                Ok(file) => {
                    self.file = file;
                    return self.find_unread_text(source);
                }
                Err(error) => error,
            };
            // An error at the start of a line or of the end may be due to what precedes it.
            let Some(place) = error.place else { break };
            let Some(index) = lines.iter().take(place.line()).rposition(|line| !line.trim().is_empty()) else { break };
            let start = lines[..index].iter().map(|line| line.len() + 1).sum();
            self.typos.push(self.unreadable(&Text { start, end: start, ..place }.error(error.message)));
            lines[index] = "";
        }
        let explanation = "starts a section that cannot be read; left out".into();
        self.typos.push(Typo { place: self.places[self.places.len() - 1], text: "Syntax".into(), explanation });
    }

    /// The spec's grammar also takes captions, comments and annotations, and any of those could hide a form.
    fn find_unread_text(&mut self, source: Source) {
        let mut unread = source.text.as_bytes().to_vec();
        for text in self.file.forms().map(|form| form.text).chain(self.sets().map(|set| set.text)) {
            unread[text.start..text.end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        for (index, line) in String::from_utf8_lossy(&unread).lines().enumerate() {
            if !line.trim().is_empty() {
                self.typos.push(self.left_out(index, line, NOT_NOTATION));
            }
        }
    }

    /// A word that no instruction has is a set without a definition if it is named like one.
    fn find_undefined_sets(&mut self, isa: &Isa, set_names: &HashSet<String>, titles: &[String]) {
        let defined: Vec<_> = self.sets().flat_map(|set| &set.names).map(|name| name.as_str()).collect();
        let mut stems = Vec::new();
        self.file.forms().for_each(|form| collect_stems(&form.elements, &mut stems));
        let unused = || defined.iter().copied().filter(|name| !stems.iter().any(|stem| **stem == name[1..]));
        for &stem in &stems {
            let word = format!(".{stem}");
            let mut names = isa.names.iter().map(|entry| entry.0).chain(titles.iter().map(String::as_str));
            let is_in_name = names.any(|name| name.split('.').any(|piece| *piece == *stem));
            if defined.contains(&word.as_str()) || isa.word(&word).is_some() || is_in_name {
                continue;
            }
            let is_cut_short =
                |name: &&str| name.strip_prefix(&word).is_some_and(|rest| rest.eq_ignore_ascii_case("type"));
            let similar = defined.iter().copied().find(is_cut_short);
            let similar = similar.or_else(|| nearest(&word, unused()));
            let is_set_name = set_names.contains(&word) || word.to_ascii_lowercase().ends_with("type");
            if (similar.is_some() || is_set_name) && self.doubtful.insert(word.clone()) {
                let hint = similar.map_or_else(String::new, |name| format!(" (`{name}`?)"));
                let explanation = format!("is an undefined set{hint}; its spellings are left out");
                self.typos.push(Typo { place: self.place(stem), text: word, explanation });
            }
        }
    }

    /// `.m8n84` among shapes such as `.m16n8k4`: unknown, unlike its siblings, and a letter away from one like them.
    fn find_misspelled_members(&mut self, isa: &Isa) {
        let outline = |word: &str| {
            word.split(|c: char| c.is_ascii_digit()).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("#")
        };
        let mut found = Vec::new();
        for set in self.sets() {
            let mut stems = Vec::new();
            set.members.iter().for_each(|member| collect_stems(member, &mut stems));
            for stem in stems.iter().filter(|stem| isa.word(&format!(".{stem}")).is_none()) {
                let siblings = stems.iter().filter(|other| other.start != stem.start);
                let outlines: BTreeSet<_> = siblings.map(|other| outline(&format!(".{other}"))).collect();
                let word = format!(".{stem}");
                let Some(usual) =
                    outlines.first().filter(|it| outlines.len() == 1 && stems.len() > 2 && it.contains('#'))
                else {
                    continue;
                };
                let letters = |word: &str| word.replace(|c: char| !c.is_ascii_digit(), "");
                let is_meant = |other: &&str| {
                    outline(other) == *usual
                        && letters(other) == letters(&word)
                        && !stems.iter().any(|it| **it == other[1..])
                };
                let meant = nearest(&word, isa.words.iter().map(|it| it.text).filter(is_meant));
                if let Some(meant) = meant.filter(|_| outline(&word) != *usual) {
                    let explanation = format!("is unlike the rest of its set (`{meant}`?); its spellings are left out");
                    found.push(Typo { place: self.place(*stem), text: word, explanation });
                }
            }
        }
        self.doubtful.extend(found.iter().map(|typo| typo.text.clone()));
        self.typos.extend(found);
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The names that the sections give to sets and never use as members.
pub fn set_names(sections: &[Section]) -> HashSet<String> {
    let (definition, member) = (regex(r"(\.[\w:]+)\s*="), regex(r"[{,]\s*(\.[\w:]+)\s*[,}]"));
    let mut names = HashSet::new();
    let lines =
        || sections.iter().flat_map(|section| &section.lines).map(|line| &line.text).filter(|line| line.contains('='));
    names.extend(lines().flat_map(|line| definition.captures_iter(line)).map(|found| found[1].to_owned()));
    lines().flat_map(|line| member.captures_iter(line)).for_each(|found| _ = names.remove(&found[1]));
    names
}

fn collect_stems(elements: &[Element], stems: &mut Vec<Text>) {
    for element in elements {
        match element {
            Element::Word { stem, .. } => stems.push(*stem),
            Element::Group { alternatives, .. } => alternatives.iter().for_each(|inner| collect_stems(inner, stems)),
        }
    }
}
