//! The list of places where the manual and ptxas disagree. `disagreements.txt` explains its notation.

use std::cell::Cell;
use std::collections::HashMap;

use ptx_codegen::syntax::Text;
use ptx_codegen::{Source, SpecError};

use super::line::Place;

pub const BUILT_IN: Source =
    Source { name: "ptx-codegen/disagreements.txt", text: include_str!("../../../../disagreements.txt") };

/// One line of the list.
pub struct Disagreement {
    pub text: Text,
    pub reason: String,
    instructions: Vec<&'static str>,
    subject: Subject,
    /// Where the manual first has what it describes.
    pub seen_at: Cell<Option<Place>>,
}

enum Subject {
    Typo(&'static str),
    Operands(&'static str),
    Spellings(Vec<Term>),
}

struct Term {
    patterns: Vec<&'static str>,
    absent: bool,
}

impl Term {
    fn matches(&self, word: &str) -> bool {
        self.patterns.iter().any(|pattern| matches_glob(pattern, word))
    }
}

/// Whether `text` is `pattern` with something in place of its `*`.
fn matches_glob(pattern: &str, text: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == text,
    }
}

pub fn parse(source: Source) -> Result<Vec<Disagreement>, SpecError> {
    let (mut list, mut groups) = (Vec::new(), HashMap::<&str, Vec<&str>>::new());
    let (mut reason, mut in_reason, mut start) = (String::new(), false, 0);
    for whole in source.text.split_inclusive('\n') {
        let text = Text { source, start, end: start + whole.trim_end().len() };
        let line = whole.trim_start_matches('\u{feff}').trim();
        start += whole.len();
        let patterns = |choices: &'static str| {
            let resolve = |choice: &'static str| match groups.get(choice) {
                _ if choice.starts_with('.') => Ok(vec![choice]),
                group => {
                    group.cloned().ok_or_else(|| text.error(format!("`{choice}` is neither a modifier nor a name")))
                }
            };
            let mut patterns = choices.split('|').map(resolve).collect::<Result<Vec<_>, _>>()?.concat();
            patterns.sort_unstable();
            patterns.dedup();
            Ok(patterns)
        };

        let comment = line.strip_prefix('#');
        if line.is_empty() || comment.is_some() && !in_reason {
            reason.clear();
        }
        in_reason = comment.is_some();
        if let Some(comment) = comment {
            reason += comment;
        } else if let Some((names, rest)) = line.split_once(": ") {
            if reason.is_empty() {
                return Err(text.error("a comment above this line must give the reason"));
            }
            let term = |term: &'static str| {
                Ok(Term { patterns: patterns(term.trim_start_matches('!'))?, absent: term.starts_with('!') })
            };
            let subject = match rest.split_once(' ') {
                Some(("typo", text)) => Subject::Typo(text),
                Some(("operands", layout)) => Subject::Operands(layout),
                _ => Subject::Spellings(rest.split_whitespace().map(term).collect::<Result<_, _>>()?),
            };
            let (instructions, reason) = (names.split(',').map(str::trim).collect(), reason.trim().to_owned());
            list.push(Disagreement { text, reason, instructions, subject, seen_at: Cell::new(None) });
        } else if let Some((name, choices)) = line.split_once(" = ") {
            groups.insert(name, patterns(choices)?);
        } else if !line.is_empty() {
            return Err(text.error("expected `instructions: modifiers` or `name = modifiers`"));
        }
    }
    Ok(list)
}

impl Disagreement {
    pub fn concerns(&self, instruction: &str) -> bool {
        self.instructions.iter().any(|pattern| matches_glob(pattern, instruction))
    }

    /// Whether it concerns some instruction that starts with this word.
    pub fn concerns_family(&self, opcode: &str) -> bool {
        self.instructions.iter().any(|name| name.split('.').next().is_some_and(|first| matches_glob(first, opcode)))
    }

    pub fn covers_typo(&self, text: &str) -> bool {
        matches!(self.subject, Subject::Typo(typo) if typo == text)
    }

    pub fn covers_operands(&self, layout: &str) -> bool {
        matches!(self.subject, Subject::Operands(operands) if operands == layout)
    }

    pub fn covers_spelling(&self, words: &[&str]) -> bool {
        let Subject::Spellings(terms) = &self.subject else { return false };
        let mut rest = words.iter();
        terms.iter().all(|term| match term.absent {
            true => !words.iter().any(|word| term.matches(word)),
            false => rest.any(|word| term.matches(word)),
        })
    }

    /// Which of its terms a word matches.
    pub fn signature(&self, word: &str) -> Vec<bool> {
        let Subject::Spellings(terms) = &self.subject else { return Vec::new() };
        terms.iter().map(|term| term.matches(word)).collect()
    }
}
