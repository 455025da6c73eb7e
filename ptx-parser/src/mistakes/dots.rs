//! Names with dots, as LLVM IR and host assemblers have them: `buf.7`, `for.body` and `.str`.

use ptx_ast::{Diagnostic, ISA, Invalid, Item, ItemKind, Operand, Statement, StatementKind};
use rustc_hash::FxHashSet;

use super::{Word, unguarded, words};
use crate::cursor::Parser;
use crate::error::codes;
use crate::keywords::is_keyword;

/// The names with dots that have been reported. Each is one fault, however often it stands in the text.
#[derive(Default)]
pub(crate) struct DottedNames<'a>(FxHashSet<&'a str>);

impl<'a> DottedNames<'a> {
    /// Notes a name, and tells whether it is new.
    pub(crate) fn insert(&mut self, name: &'a str) -> bool {
        !self.contains(name) && self.0.insert(name)
    }

    /// A member of a range counts as its prefix.
    fn contains(&self, name: &str) -> bool {
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        self.0.contains(name) || self.0.contains(prefix)
    }

    fn is_in(&self, operand: &Operand) -> bool {
        match operand {
            Operand::Select(select) => self.contains(&format!("{}{}", select.name, select.selector)),
            _ => operand.children().iter().any(|child| self.is_in(child)),
        }
    }
}

impl Parser<'_> {
    /// Makes the instructions that use dotted names invalid too. To the grammar, `for.body` is a name and a selector.
    pub(crate) fn invalidate_dotted_uses(&self, items: &mut [Item]) {
        for item in items.iter_mut().filter(|_| !self.dotted_names.0.is_empty()) {
            if let ItemKind::Function(function) = &mut item.kind {
                self.invalidate_dotted_uses_in(function.body.as_deref_mut().unwrap_or_default());
            }
        }
    }

    fn invalidate_dotted_uses_in(&self, statements: &mut [Statement]) {
        let is_dotted = |operand: Option<&Operand>| operand.is_some_and(|operand| self.dotted_names.is_in(operand));
        for statement in statements {
            if let StatementKind::Block(inner) = &mut statement.kind {
                self.invalidate_dotted_uses_in(inner);
            } else if statement.instruction().is_some_and(|it| it.operand_fields().into_iter().any(is_dotted)) {
                statement.kind = StatementKind::Invalid(Invalid { names: Vec::new() });
            }
        }
    }
}

/// The name with a dot that has caused `error` at `fault`, in the statement or item at `start`.
#[cold]
pub(super) fn name_at_fault<'a>(
    text: &'a str,
    start: usize,
    fault: usize,
    error: &Diagnostic,
    known: &DottedNames<'_>,
) -> Option<Word<'a>> {
    let first = words(text, start).next().filter(|first| !matches!(first.text, "{" | ".target" | ".version"))?;
    let mut after_guard = unguarded(text, start);
    let (head, second) = (after_guard.next()?, after_guard.next().unwrap_or_default());
    if first.start == head.start
        && text[head.end()..].strip_prefix(':').is_some_and(|rest| rest.starts_with(|c| c <= ' '))
    {
        return (head.is_name() && head.text.contains('.') || is_name_after_dot(head, second)).then_some(head);
    } else if error.code != codes::SYNTAX {
        // The parser has taken the first operand of `bra .L1;` for a modifier.
        let has_operands = ISA.longest_name(head.text).is_some_and(|(_, info)| !info.operands.is_empty());
        return (has_operands && is_name_after_dot(second, after_guard.next()?)).then_some(second);
    }

    let starts_function = |word: Word<'_>| word.text.ends_with(".entry") || word.text.ends_with(".func");
    let mut is_function = starts_function(first);
    let mut rest = words(text, first.end()).peekable();
    while let Some(word) = rest.next().filter(|word| word.start <= fault && !(is_function && word.text == "{")) {
        is_function |= starts_function(word);
        let next = rest.peek().copied().unwrap_or_default();
        let is_cause = if word.is_name() {
            // The parser takes the start of such a name, and perhaps one more part as a selector.
            let is_at_fault = word.start < fault && (fault < word.end() || fault == next.start && !next.is_name());
            let could_be_a_name = first.text.starts_with('.') || known.contains(word.text) || !is_valid_ptx(word.text);
            is_at_fault && word.text.contains('.') && word.start != head.start && could_be_a_name
        } else {
            let is_name = known.contains(word.text) || wants_name(error) && is_name_after_dot(word, next);
            fault < word.end() && is_name
        };
        if is_cause {
            return Some(word);
        }
    }
    None
}

/// Whether this is a mnemonic, or an operand such as `%tid.x` or `a.b0`, and so only out of place.
fn is_valid_ptx(word: &str) -> bool {
    match word.split_once('.').map_or(&[][..], |(_, selector)| selector.as_bytes()) {
        [component] => b"xyzwrgba".contains(component),
        [b'b' | b'h', lanes @ ..] => lanes.iter().all(u8::is_ascii_digit),
        _ => ISA.longest_name(word).is_some() && ISA.mnemonic(word, &[]).is_ok(),
    }
}

/// Anywhere else, an unknown word with a dot is more likely a misspelt directive or type.
fn wants_name(error: &Diagnostic) -> bool {
    ["expected a name", "expected a constant"].iter().any(|start| error.message.starts_with(start))
}

/// Whether `word` starts with a dot, means nothing in PTX, and is followed by what follows a name.
fn is_name_after_dot(word: Word<'_>, next: Word<'_>) -> bool {
    matches!(word.text.as_bytes(), [b'.', b'_' | b'a'..=b'z' | b'A'..=b'Z', ..])
        && !is_keyword(word.text)
        && ISA.word(word.text).is_none()
        && matches!(next.text, ":" | ";" | "," | "[" | "]" | "=" | "<" | "(" | ")" | "+" | "{" | "}")
}
