//! Habits from other languages. Once a statement or item has failed, its text is read again to name the real cause.

mod c;
mod dots;

use ptx_ast::lexer::scan;
use ptx_ast::lexer::{TokenKind, first_token};
use ptx_ast::tables::quoted;
use ptx_ast::{Diagnostic, Name};

pub(crate) use self::dots::DottedNames;
use crate::cursor::Parser;
use crate::error::codes;

/// A token, or several that touch and that a reader would take for one name, such as `buf.7.0`.
#[derive(Clone, Copy, Default)]
struct Word<'a> {
    start: usize,
    text: &'a str,
}

impl Word<'_> {
    fn end(self) -> usize {
        self.start + self.text.len()
    }

    fn is_name(self) -> bool {
        first_token(self.text).0 == Some(TokenKind::Identifier)
    }
}

/// The words from `at` on, without comments.
fn words(text: &str, mut at: usize) -> impl Iterator<Item = Word<'_>> + Clone {
    std::iter::from_fn(move || first_word(text, at).inspect(|word| at = word.end()))
}

#[cold]
fn first_word(text: &str, mut at: usize) -> Option<Word<'_>> {
    loop {
        let start = scan::gap(text, at).end;
        let (kind, length) = first_token(&text[start..]);
        at = start + length;
        if matches!(kind, Some(TokenKind::Identifier | TokenKind::DotWord)) {
            while text[at..].starts_with('.') {
                at += first_token(&text[at..]).1;
                at += text[at..].bytes().take_while(|&byte| scan::is_in_name(byte)).count();
            }
        }
        if kind != Some(TokenKind::Comment) {
            return (length > 0).then(|| Word { start, text: &text[start..at] });
        }
    }
}

/// The words of the statement at `start`, after its guard.
fn unguarded(text: &str, start: usize) -> impl Iterator<Item = Word<'_>> + Clone {
    let mut words = words(text, start).peekable();
    if words.next_if(|word| word.text == "@").is_some() {
        words.next_if(|word| word.text == "!");
        words.next();
    }
    words
}

/// Why a statement or item has failed.
pub(crate) enum Cause<'a> {
    /// It is C.
    C,
    /// This name in it has a dot.
    DottedName(&'a str),
    /// The parser's own error says why.
    Other,
}

impl<'a> Parser<'a> {
    /// Finds the cause of the error in the statement or item at `start`, and rewords the error to name it.
    #[cold]
    pub(crate) fn find_cause(&self, start: usize, error: &mut Diagnostic) -> Cause<'a> {
        let Some(span) = error.origin.span().filter(|_| !matches!(error.code, codes::LIMIT | codes::UNSUPPORTED))
        else {
            return Cause::Other;
        };
        let reworded = |word: Word<'_>, message: String| {
            Diagnostic::error(codes::SYNTAX, self.span(word.start, word.end()), message)
        };
        let fault = span.start as usize;
        if let Some(c::Construct { word, what, remedy }) = c::construct(self.text, start) {
            *error = reworded(word, format!("PTX has no {what}: this is C")).with_help(remedy);
            Cause::C
        } else if let Some(name) = dots::name_at_fault(self.text, start, fault, error, &self.dotted_names) {
            let message = format!("a PTX name cannot contain `.`, as {} does", quoted(name.text));
            let help =
                format!("use `_` or `$` instead, wherever the name stands: {}", quoted(&name.text.replace('.', "_")));
            *error = reworded(name, message).with_help(help);
            Cause::DottedName(name.text)
        } else {
            Cause::Other
        }
    }

    /// The error with its cause named, where the parser does not go on.
    #[cold]
    pub(crate) fn with_cause(&self, start: usize, mut error: Box<Diagnostic>) -> Box<Diagnostic> {
        self.find_cause(start, &mut error);
        error
    }

    /// The error for a constant that is missing, most often because a name stands there.
    #[cold]
    pub(crate) fn expected_constant(&self) -> Box<Diagnostic> {
        let (Some(TokenKind::Identifier), name) = self.peek() else { return self.expected("a constant") };
        match self.text.as_bytes()[..self.token_end].last() {
            Some(b'(') => self.name_in_parentheses(name),
            Some(b'+' | b'-' | b'*') => {
                let help = "an address is one name and then `+ constant`; other arithmetic needs an instruction";
                self.expected("a constant").with_help(help).into()
            }
            _ => self.expected("a constant"),
        }
    }

    /// The error for a name that is missing, perhaps because parentheses stand around it.
    #[cold]
    pub(crate) fn expected_name(&self) -> Box<Diagnostic> {
        match words(self.text, self.at).take(3).collect::<Vec<_>>()[..] {
            [open, name, close] if open.text == "(" && name.is_name() && close.text == ")" => {
                self.name_in_parentheses(name.text)
            }
            _ => self.expected("a name"),
        }
    }

    fn name_in_parentheses(&self, name: &str) -> Box<Diagnostic> {
        let help = format!("write {} without them; parentheses group only constants", quoted(name));
        self.error("a name cannot stand in parentheses").with_help(help).into()
    }

    /// Whether an operator and an integer are next. An operator alone may just lack a comma before it.
    #[cold]
    pub(crate) fn is_at_arithmetic(&self) -> bool {
        let is_integer = |word: Word<'_>| first_token(word.text).0 == Some(TokenKind::Integer);
        self.is_at_operator() && words(self.text, self.at).nth(1).is_some_and(is_integer)
    }

    /// The error for an operator other than `+` after a name. `place` is "an initializer" or "an operand".
    #[cold]
    pub(crate) fn bad_offset(&self, name: &Name, place: &str) -> Box<Diagnostic> {
        let help = match words(self.text, self.at).take(2).collect::<Vec<_>>()[..] {
            [sign, number] if sign.text == "-" && first_token(number.text).0 == Some(TokenKind::Integer) => {
                format!("a negative offset is written {}", quoted(&format!("{name}+-{}", number.text)))
            }
            _ => "other arithmetic on a name needs an instruction, such as `sub` or `mul`".into(),
        };
        self.error(format!("an address in {place} takes only `+ offset`")).with_help(help).into()
    }
}
