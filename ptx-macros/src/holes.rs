//! Finds each `#name` in a template, and puts a stand-in there that the parser takes.

use std::cell::Cell;
use std::ops::Range;

use ptx_ast::lexer::{TokenKind, first_token};

use crate::error::{Error, Result};

/// A template as the parser sees it.
pub struct Holes {
    pub text: String,
    pub all: Vec<Hole>,
}

/// One `#name`, `#name[index]` or `.#name`.
pub struct Hole {
    pub written: String,
    pub variable: String,
    pub index: Option<Index>,
    pub role: Role,
    /// Where its stand-in is in [`Holes::text`].
    pub place: Range<usize>,
    /// Whether the expansion has the variable in it.
    pub is_filled: Cell<bool>,
}

pub enum Index {
    Number(u32),
    Variable(String),
}

/// What kind of token stands in for a hole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Name,
    /// A part of a constant expression.
    Number,
    Modifier,
    /// The type of a declaration.
    Type,
}

impl Holes {
    pub fn find(template: &str) -> Result<Self> {
        let tokens = tokenize(template)?;
        // No text of the user's can be taken for a stand-in.
        let serial = (100_000u64..).map(|number| number.to_string()).find(|digits| !template.contains(digits));
        let serial = serial.unwrap_or_default();

        let (mut text, mut all, mut copied) = (String::new(), Vec::new(), 0);
        let (mut parentheses, mut is_directive) = (0usize, false);
        for (position, token) in tokens.iter().enumerate() {
            let around = Around { tokens: &tokens, position };
            match token.text {
                "(" => parentheses += 1,
                ")" => parentheses = parentheses.saturating_sub(1),
                _ if matches!(around.text(-1), "" | ";" | ":" | "{" | "}") => {
                    is_directive = token.text.starts_with('.')
                }
                _ => {}
            }
            let Some(name) = token.text.trim_start_matches('.').strip_prefix('#') else { continue };
            let number = format!("{serial}{:06}", all.len());
            let (role, stand_in) = match token.text.starts_with('.') {
                true if is_directive => (Role::Type, format!(".b32/*{number}*/")),
                true => (Role::Modifier, format!("._{number}")),
                false if around.is_in_expression(parentheses > 0) => (Role::Number, number),
                false => (Role::Name, format!("${number}")),
            };
            text += &template[copied..token.start];
            copied = token.start + token.text.len();
            let place = text.len()..text.len() + stand_in.len();
            text += &stand_in;

            let (variable, index) = name.split_once('[').map_or((name, None), |(name, rest)| (name, Some(rest)));
            let index = index.map(|rest| rest.trim_matches(['#', ']']));
            let index = index.map(|index| index.parse().map_or_else(|_| Index::Variable(index.into()), Index::Number));
            let (written, variable) = (token.text.into(), variable.into());
            all.push(Hole { written, variable, index, role, place, is_filled: Cell::new(false) });
        }
        Ok(Self { text: text + &template[copied..], all })
    }

    /// The hole that a token stands in for.
    pub fn behind(&self, token: &[u8]) -> Option<&Hole> {
        self.all.iter().find(|hole| self.text.as_bytes()[hole.place.clone()] == *token)
    }

    /// Text with each hole in the place of its stand-in.
    pub fn restore(&self, text: &str) -> String {
        self.all.iter().fold(text.into(), |text, hole| text.replace(&self.text[hole.place.clone()], &hole.written))
    }
}

struct Token<'a> {
    start: usize,
    text: &'a str,
}

/// The tokens without comments. A hole is one, and what the lexer refuses is left to the parser.
fn tokenize(template: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), template.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = template.len() - rest.len();
        let (kind, length) = match rest.trim_prefix('.').strip_prefix('#') {
            Some(after) => (None, rest.len() - after.len() + hole_length(after, first == '#', start)?),
            None if first.is_ascii_graphic() => first_token(rest),
            None => (None, first.len_utf8()),
        };
        let length = if length > 0 && rest.is_char_boundary(length) { length } else { first.len_utf8() };
        if kind != Some(TokenKind::Comment) {
            tokens.push(Token { start, text: &rest[..length] });
        }
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// The length of what follows the `#` of the hole at `start`.
fn hole_length(text: &str, may_have_index: bool, start: usize) -> Result<usize> {
    let word = |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(word(text));
    if !is_variable(name) {
        let error = Error::new(start..start + 1, "`#` must be followed by the name of a variable");
        return Err(error.help("give a field or any other expression a name with `let`"));
    }
    let index = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(index, _)| index);
    let is_simple = |index: &&str| match index.strip_prefix('#') {
        Some(name) => word(name) == name.len() && is_variable(name),
        None => index.parse::<u32>().is_ok_and(|number| number.to_string() == *index),
    };
    Ok(name.len() + index.filter(is_simple).filter(|_| may_have_index).map_or(0, |index| index.len() + 2))
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && !matches!(name, "_" | "self" | "Self" | "super" | "crate")
        && (name.is_ascii() || syn::parse_str::<syn::Ident>(name).is_ok())
}

/// The tokens around one.
struct Around<'a> {
    tokens: &'a [Token<'a>],
    position: usize,
}

impl Around<'_> {
    fn text(&self, distance: isize) -> &str {
        self.position.checked_add_signed(distance).and_then(|index| self.tokens.get(index)).map_or("", |it| it.text)
    }

    /// Whether only a number can stand here. Elsewhere the parser takes a name, and the variable may be anything.
    fn is_in_expression(&self, is_in_parentheses: bool) -> bool {
        let is_number = |distance| self.text(distance).starts_with(|c: char| c.is_ascii_digit());
        let is_operator = |side: isize| match self.text(side) {
            "|" => is_in_parentheses || is_number(2 * side),
            // `name + 4`
            "+" if side > 0 => is_in_parentheses,
            // For `[name - 4]`, the parser says how to write it.
            "-" if side > 0 => self.text(-1) != "[",
            // `-a.b0`
            "-" => !self.text(1).starts_with('.'),
            ":" => side < 0 && self.text(1) != ":",
            text => matches!(text, "~" | "?") || ptx_ast::BinaryOp::new(text).is_some(),
        };
        is_operator(-1) || is_operator(1)
    }
}
