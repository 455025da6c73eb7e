//! Compiles the expressions of annotations against one instruction.

use ptx_tables::{Expr as Code, Fact, FieldKind, Function, Operator, Stage, TypeKind, Word};

use super::fields::Layout;
use super::header::Header;
use super::scope::Scopes;
use super::vocabulary::Vocabulary;
use super::{Result, leak, try_leak_all};
use crate::naming::field_name;
use crate::syntax::{Expr, ExprKind, Text};

/// A decimal or hexadecimal number that fits `T`.
pub(super) fn integer<T: TryFrom<i128>>(text: Text) -> Result<T> {
    let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    value.ok().and_then(|value| value.try_into().ok()).ok_or_else(|| text.error("expected a number that fits here"))
}

#[derive(Clone, Copy)]
pub(super) struct Compiler<'a> {
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) header: &'a Header,
    pub(super) scopes: &'a Scopes<'a>,
    pub(super) layout: Option<&'a Layout>,
    pub(super) operand_names: &'a [String],
    /// Whether the expression also serves other instructions, so that it may name what this one lacks.
    pub(super) lenient: bool,
    /// How many `@let`s deep this is.
    pub(super) depth: u8,
}

/// The fields that stored spec files may call by their name in format 1, with today's name.
const FORMAT_1_FIELDS: [(&str, &str); 1] = [("a_or_c_type", "a_type")];

type Compiled = Result<&'static Code>;

impl<'a> Compiler<'a> {
    pub(super) fn without_instruction(vocabulary: &'a Vocabulary, header: &'a Header, scopes: &'a Scopes<'a>) -> Self {
        Self { vocabulary, header, scopes, layout: None, operand_names: &[], lenient: false, depth: 0 }
    }

    /// Compiles an expression that is evaluated before the header and the operands are known.
    pub(super) fn over_modifiers(&self, expr: &Expr, compile: fn(&Self, &Expr) -> Compiled) -> Compiled {
        let code = Some(compile(self, expr)?).filter(|code| code.stage() == Stage::Modifiers);
        code.ok_or_else(|| expr.head.error("only rules and gates may ask about the header or the operands"))
    }

    /// Compiles a condition or a number. A modifier, or a field, counts as 1 if it is present.
    pub(super) fn number(&self, expr: &Expr) -> Compiled {
        if let Some((inner, definition)) = self.definition(expr)? {
            return inner.number(definition);
        }
        let binary = |op, left, right| Ok(Code::Binary(op, self.number(left)?, self.number(right)?));
        let code = match (expr.kind, &*expr.head, &expr.arguments[..]) {
            (ExprKind::Word, ..) => match (self.known_word(expr.head)?, self.layout) {
                (word, Some(layout)) if layout.words.contains(&word) => Code::Has(word),
                (word, None) => Code::Has(word),
                _ if self.lenient => Code::Const(0),
                _ => return Err(expr.head.error(format!("no form of this instruction has `{}`", expr.head))),
            },
            (ExprKind::If, _, [condition, then, otherwise]) => {
                Code::If(self.number(condition)?, self.number(then)?, self.number(otherwise)?)
            }
            _ if self.is_word(expr) => Code::Not(leak(Code::Not(self.word(expr)?))),
            (ExprKind::Integer, ..) => Code::Const(integer(expr.head)?),
            (ExprKind::Version, ..) => Code::Const(self.header.version(expr.head)?.ordinal()),
            (ExprKind::Name, "version", _) => Code::Version,
            (ExprKind::Name, name, _) => match self.field(name) {
                Some((_, FieldKind::Flag(word))) => Code::Has(word),
                _ => return Err(expr.head.error(format!("`{name}` is neither a field nor a `@let`"))),
            },
            (ExprKind::Not, _, [inner]) => Code::Not(self.number(inner)?),
            (ExprKind::In, _, [inner, members @ ..]) => {
                let compile = if self.is_word(inner) { Self::word } else { Self::number };
                let constant = |member: &Expr| match compile(self, member)? {
                    Code::Const(value) => Ok(*value),
                    _ => Err(member.head.error("expected a constant of the same kind as what precedes `in`")),
                };
                Code::In(compile(self, inner)?, try_leak_all(members.iter().map(constant))?)
            }
            (ExprKind::Binary, op @ ("==" | "!="), [left, right]) => {
                let op = if op == "==" { Operator::Equal } else { Operator::NotEqual };
                let can_be_word = |side| self.is_word(side) || self.is_literal(side);
                if can_be_word(left) && can_be_word(right) && (self.is_word(left) || self.is_word(right)) {
                    Code::Binary(op, self.word(left)?, self.word(right)?)
                } else {
                    binary(op, left, right)?
                }
            }
            (ExprKind::Binary, ">", [left, right]) => binary(Operator::Less, right, left)?,
            (ExprKind::Binary, ">=", [left, right]) => binary(Operator::LessOrEqual, right, left)?,
            (ExprKind::Binary, op, [left, right]) => binary(operator(op), left, right)?,
            (ExprKind::Call, "lacks", [word]) => Code::Lacks(self.known_word(word.head)?),
            (ExprKind::Call, "max", [left, right]) => binary(Operator::Max, left, right)?,
            (ExprKind::Call, "bits", [ty]) => Code::Call(Function::Bits, self.word(ty)?),
            (ExprKind::Call, "float", [ty]) => Code::Call(Function::Is(TypeKind::Float), self.word(ty)?),
            (ExprKind::Call, "signed", [ty]) => Code::Call(Function::Is(TypeKind::Signed), self.word(ty)?),
            (ExprKind::Call, "unsigned", [ty]) => Code::Call(Function::Is(TypeKind::Unsigned), self.word(ty)?),
            (ExprKind::Call, "number", [word]) => Code::Call(Function::Number(0), self.word(word)?),
            (ExprKind::Call, "number", [word, nth]) => {
                Code::Call(Function::Number(integer::<u8>(nth.head)?.saturating_sub(1)), self.word(word)?)
            }
            (ExprKind::Call, "target", names) => {
                Code::Target(self.header.target_set(names.iter().map(|name| name.head))?)
            }
            (ExprKind::Call, name, [operand]) => match fact(name) {
                Some(fact) => Code::Operand(fact, self.operand_name(operand.head)?),
                None => return Err(expr.head.error(format!("unknown function `{name}`"))),
            },
            _ => return Err(expr.head.error("expected a number or a condition, or a function with other arguments")),
        };
        Ok(leak(code))
    }

    /// Compiles an expression whose value is a modifier or `none`.
    pub(super) fn word(&self, expr: &Expr) -> Compiled {
        if let Some((inner, definition)) = self.definition(expr)? {
            return inner.word(definition);
        }
        let code = match (expr.kind, &*expr.head, &expr.arguments[..]) {
            (ExprKind::Word, ..) => Code::Const(self.known_word(expr.head)?.0.into()),
            (ExprKind::Name, "none", _) => Code::Const(0),
            (ExprKind::Name, name, _) => match (self.field(name), self.vocabulary.word(name)) {
                (Some((index, _)), _) => Code::Field(index),
                (None, Some(ty)) => Code::Const(ty.0.into()),
                (None, None) if self.lenient => Code::Const(0),
                (None, None) => {
                    let fields: Vec<_> =
                        self.layout.iter().flat_map(|layout| layout.fields).map(|field| field.name).collect();
                    return Err(expr
                        .head
                        .error(format!("unknown name `{name}`; the fields are: {}", fields.join(", "))));
                }
            },
            (ExprKind::If, _, [condition, then, otherwise]) => {
                Code::If(self.number(condition)?, self.word(then)?, self.word(otherwise)?)
            }
            (ExprKind::Call, "wide", [ty]) => Code::Call(Function::Wide, self.word(ty)?),
            (ExprKind::Call, "type", [operand]) => Code::Operand(Fact::Type, self.operand_name(operand.head)?),
            (ExprKind::Call, "space", [operand]) => Code::Operand(Fact::Space, self.operand_name(operand.head)?),
            _ => return Err(expr.head.error("expected a modifier, a type or a field")),
        };
        Ok(leak(code))
    }

    /// Whether the value is a modifier wherever the expression stands.
    fn is_word(&self, expr: &Expr) -> bool {
        match (self.definition(expr), expr.kind, &*expr.head) {
            (Ok(Some((inner, definition))), ..) => inner.is_word(definition),
            (_, ExprKind::Name, name) => {
                name != "version" && !matches!(self.field(name), Some((_, FieldKind::Flag(_))))
            }
            (_, ExprKind::Call, name) => matches!(name, "wide" | "type" | "space"),
            (_, ExprKind::If, _) => expr.arguments[1..].iter().all(|arm| self.is_word(arm) || self.is_literal(arm)),
            _ => false,
        }
    }

    fn is_literal(&self, expr: &Expr) -> bool {
        self.definition(expr).ok().flatten().map_or(expr, |(_, definition)| definition).kind == ExprKind::Word
    }

    /// What a name means if it is a `@let`, and the compiler for that.
    pub(super) fn definition(&self, expr: &Expr) -> Result<Option<(Self, &'a Expr)>> {
        const MAX_DEPTH: u8 = 4;
        const MAX_TERMS: usize = 512;
        match self.scopes.definition(&expr.head).filter(|_| expr.kind == ExprKind::Name) {
            Some(_) if self.depth == MAX_DEPTH => {
                Err(expr.head.error(format!("a `@let` may go through at most {MAX_DEPTH} others, and never itself")))
            }
            Some(value) if self.depth == 0 && !self.is_small(value, MAX_DEPTH, &mut { MAX_TERMS }) => {
                Err(expr.head.error(format!("with the `@let`s that it uses, this has more than {MAX_TERMS} terms")))
            }
            found => Ok(found.map(|value| (Self { lenient: true, depth: self.depth + 1, ..*self }, value))),
        }
    }

    /// Whether `expr` has at most `budget` terms once `depth` levels of `@let` are written out.
    fn is_small(&self, expr: &Expr, depth: u8, budget: &mut usize) -> bool {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        match self.scopes.definition(&expr.head).filter(|_| expr.kind == ExprKind::Name && depth > 0) {
            Some(value) => self.is_small(value, depth - 1, budget),
            None => expr.arguments.iter().all(|argument| self.is_small(argument, depth, budget)),
        }
    }

    fn field(&self, name: &str) -> Option<(u8, FieldKind)> {
        let fields = self.layout?.fields;
        let find =
            |name| (0..).zip(fields).find(|(_, field)| field.name == name).map(|(index, field)| (index, field.kind));
        find(name).or_else(|| FORMAT_1_FIELDS.iter().find(|names| names.0 == name).and_then(|names| find(names.1)))
    }

    fn known_word(&self, text: Text) -> Result<Word> {
        self.vocabulary.word(&text).ok_or_else(|| text.error(format!("no instruction has the modifier `{text}`")))
    }

    pub(super) fn operand_name(&self, written: Text) -> Result<&'static str> {
        let name = Some(field_name(&written)).filter(|name| self.depth > 0 || self.operand_names.contains(name));
        Ok(name.ok_or_else(|| written.error(format!("no form of this entry has an operand `{written}`")))?.leak())
    }
}

fn operator(text: &str) -> Operator {
    match text {
        "||" => Operator::Or,
        "&&" => Operator::And,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        _ => Operator::Remainder,
    }
}

fn fact(name: &str) -> Option<Fact> {
    Some(match name {
        "has" => Fact::Has,
        "reg" => Fact::Reg,
        "imm" => Fact::Imm,
        "sink" => Fact::Sink,
        "sreg" => Fact::Sreg,
        "symbol" => Fact::Symbol,
        "passed" => Fact::Passed,
        "narrow" => Fact::Narrow,
        "negated" => Fact::Negated,
        "selected" => Fact::Selected,
        "value" => Fact::Value,
        "len" => Fact::Len,
        _ => return None,
    })
}
