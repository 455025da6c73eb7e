//! Writes the tables' expressions in the spec's notation, with each `@let` spelled out.

use crate::{Expr, Fact, Function, InstructionInfo, Isa, Operator, Word};

/// What a constant in an expression stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Itself.
    Number,
    /// A [`Word`].
    Word,
    /// A [`Version::ordinal`](crate::Version::ordinal).
    Version,
}

/// How tightly an expression binds; a term binds tightest.
const TERM: u8 = 6;

/// Writes the expressions of one instruction.
#[derive(Clone, Copy)]
pub struct Notation<'a> {
    /// The spec.
    pub isa: &'a Isa,
    /// The instruction.
    pub info: &'a InstructionInfo,
}

impl Notation<'_> {
    /// A number or a condition.
    pub fn number(self, expr: &Expr) -> String {
        write(self, expr, Kind::Number, 0)
    }
}

impl Expr {
    /// What its value stands for, unless that is a number or depends on where it stands.
    pub fn kind(&self) -> Option<Kind> {
        kind_of(self)
    }
}

fn kind_of(expr: &Expr) -> Option<Kind> {
    match expr {
        Expr::Field(_) | Expr::Call(Function::Wide, _) | Expr::Operand(Fact::Type | Fact::Space, _) => Some(Kind::Word),
        Expr::Version => Some(Kind::Version),
        Expr::If(_, then, otherwise) => kind_of(then).or_else(|| kind_of(otherwise)),
        _ => None,
    }
}

/// The text, in parentheses if it binds less tightly than `context`.
fn write(notation: Notation<'_>, expr: &Expr, kind: Kind, context: u8) -> String {
    let Notation { isa, info } = notation;
    let write = |expr, kind, context| write(notation, expr, kind, context);
    let constant = |value: i64, kind| match kind {
        Kind::Number => value.to_string(),
        Kind::Word if value == 0 => "none".into(),
        Kind::Word => isa.text(Word(value as u16)).into(),
        Kind::Version => format!("{}.{}", value >> 8, value & 0xff),
    };
    let (binding, text) = match *expr {
        Expr::Const(value) => (TERM, constant(value, kind)),
        Expr::Field(index) => (TERM, info.fields[usize::from(index)].name.into()),
        Expr::Has(word) => (TERM, isa.text(word).into()),
        Expr::Lacks(word) => (TERM, format!("lacks({})", isa.text(word))),
        Expr::Version => (TERM, "version".into()),
        Expr::Target(set) => (TERM, format!("target({})", isa.describe_targets(set))),
        Expr::Operand(fact, name) => (TERM, format!("{}({name})", format!("{fact:?}").to_ascii_lowercase())),
        Expr::Not(Expr::Not(inner)) => return write(inner, kind_of(inner).unwrap_or(kind), context),
        Expr::Not(inner) => (TERM, format!("!{}", write(inner, Kind::Number, TERM))),
        Expr::If(condition, then, otherwise) => {
            let condition = write(condition, Kind::Number, 1);
            (0, format!("{condition} ? {} : {}", write(then, kind, 1), write(otherwise, kind, 0)))
        }
        Expr::In(inner, values) => {
            let kind = kind_of(inner).unwrap_or(Kind::Number);
            let members: Vec<_> = values.iter().map(|&value| constant(value, kind)).collect();
            (3, format!("{} in {{ {} }}", write(inner, kind, 4), members.join(", ")))
        }
        Expr::Call(function, argument) => {
            let argument = write(argument, Kind::Word, 0);
            let text = match function {
                Function::Bits => format!("bits({argument})"),
                Function::Wide => format!("wide({argument})"),
                Function::Is(kind) => format!("{}({argument})", format!("{kind:?}").to_ascii_lowercase()),
                Function::Number(0) => format!("number({argument})"),
                Function::Number(position) => format!("number({argument}, {})", position + 1),
            };
            (TERM, text)
        }
        Expr::Binary(operator, left, right) => {
            let kind = kind_of(left).or_else(|| kind_of(right)).unwrap_or(Kind::Number);
            let is_flipped = matches!(left, Expr::Const(_));
            let (binding, symbol, left, right) = match operator {
                Operator::Max => return format!("max({}, {})", write(left, kind, 0), write(right, kind, 0)),
                Operator::Or => (1, "||", left, right),
                Operator::And => (2, "&&", left, right),
                Operator::Equal => (3, "==", left, right),
                Operator::NotEqual => (3, "!=", left, right),
                Operator::Less if is_flipped => (3, ">", right, left),
                Operator::LessOrEqual if is_flipped => (3, ">=", right, left),
                Operator::Less => (3, "<", left, right),
                Operator::LessOrEqual => (3, "<=", left, right),
                Operator::Add => (4, "+", left, right),
                Operator::Subtract => (4, "-", left, right),
                Operator::Multiply => (5, "*", left, right),
                Operator::Divide => (5, "/", left, right),
                Operator::Remainder => (5, "%", left, right),
            };
            (binding, format!("{} {symbol} {}", write(left, kind, binding), write(right, kind, binding + 1)))
        }
    };
    if binding < context { format!("({text})") } else { text }
}
