//! The expressions in annotations, and their evaluation.

use crate::{Mnemonic, Stage, TargetInfo, TargetSet, TypeKind, Version, Word};

/// An integer expression over an instruction. Modifiers evaluate to their [`Word`], and false is 0.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Expr {
    /// A number, a [`Word`] or a [`Version::ordinal`].
    Const(i64),
    /// The modifier in this field.
    Field(u8),
    /// Whether any field holds this modifier.
    Has(Word),
    /// Whether the instruction could have this modifier too, and does not.
    Lacks(Word),
    /// Whether the value is 0.
    Not(&'static Expr),
    /// Two values combined.
    Binary(Operator, &'static Expr, &'static Expr),
    /// `condition ? then : otherwise`.
    If(&'static Expr, &'static Expr, &'static Expr),
    /// Whether the value is one of these.
    In(&'static Expr, &'static [i64]),
    /// A property of a modifier.
    Call(Function, &'static Expr),
    /// The module's version.
    Version,
    /// Whether the module's target is one of these.
    Target(TargetSet),
    /// A property of the operand or part with this name.
    Operand(Fact, &'static str),
}

/// A binary operator of the spec language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
#[non_exhaustive]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Max,
}

/// A property of a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    /// The size of a type.
    Bits,
    /// The type of the same kind with twice the size.
    Wide,
    /// Whether a type is of this kind.
    Is(TypeKind),
    /// The number at this position in the spelling, from 0.
    Number(u8),
}

/// A property of an operand. All are 0 for an absent one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fact {
    /// Is present.
    Has,
    /// Is a register, or an address based on one.
    Reg,
    /// Is a constant, or an absolute address.
    Imm,
    /// Is `_`, or a vector with one.
    Sink,
    /// Is a special register.
    Sreg,
    /// Names a variable or function, also as the base of an address.
    Symbol,
    /// Names a `.param` variable through which a call passes a value, in the caller or in the callee.
    Passed,
    /// May be a global or generic address of 32 bits, as in old releases.
    Narrow,
    /// Has a `-` or `!`.
    Negated,
    /// Has a selector.
    Selected,
    /// Its value, if it is an integer constant.
    Value,
    /// Its vector length.
    Len,
    /// The declared type of its register or variable, or of all its elements, as a [`Word`].
    Type,
    /// The state space of its variable, as a [`Word`].
    Space,
}

/// What expressions beyond [`Stage::Modifiers`] ask about.
pub trait Facts {
    /// The module's version and target.
    fn header(&self) -> Option<(Version, &TargetInfo)>;

    /// A property of the operand or part called `name`.
    fn operand(&self, fact: Fact, name: &str) -> i64;
}

/// Knows nothing: enough for [`Stage::Modifiers`].
impl Facts for () {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        None
    }

    fn operand(&self, _: Fact, _: &str) -> i64 {
        0
    }
}

/// Knows the header: enough for [`Stage::Header`].
impl Facts for (Version, &TargetInfo) {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        Some(*self)
    }

    fn operand(&self, _: Fact, _: &str) -> i64 {
        0
    }
}

impl Expr {
    /// Calls `visit` on this expression and on all inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Expr)) {
        visit(self);
        match *self {
            Self::Not(a) | Self::In(a, _) | Self::Call(_, a) => a.walk(visit),
            Self::Binary(_, a, b) => [a, b].iter().for_each(|inner| inner.walk(visit)),
            Self::If(a, b, c) => [a, b, c].iter().for_each(|inner| inner.walk(visit)),
            _ => {}
        }
    }

    /// How much must be known to evaluate it.
    pub fn stage(&self) -> Stage {
        let mut stage = Stage::Modifiers;
        self.walk(&mut |inner| match inner {
            Self::Version | Self::Target(_) => stage = stage.max(Stage::Header),
            Self::Operand(..) => stage = Stage::Operands,
            _ => {}
        });
        stage
    }
}

impl Mnemonic {
    /// Evaluates an expression of this instruction.
    pub fn eval(&self, expr: &Expr, facts: &dyn Facts) -> i64 {
        let eval = |inner| self.eval(inner, facts);
        match *expr {
            Expr::Const(value) => value,
            Expr::Field(field) => self.field(usize::from(field)).0.into(),
            Expr::Has(word) => self.has(word).into(),
            Expr::Lacks(word) => self.lacks(word).into(),
            Expr::Not(a) => (eval(a) == 0).into(),
            Expr::Binary(Operator::Or, a, b) => (eval(a) != 0 || eval(b) != 0).into(),
            Expr::Binary(Operator::And, a, b) => (eval(a) != 0 && eval(b) != 0).into(),
            Expr::Binary(Operator::Equal, a, b) => (eval(a) == eval(b)).into(),
            Expr::Binary(Operator::NotEqual, a, b) => (eval(a) != eval(b)).into(),
            Expr::Binary(Operator::Less, a, b) => (eval(a) < eval(b)).into(),
            Expr::Binary(Operator::LessOrEqual, a, b) => (eval(a) <= eval(b)).into(),
            Expr::Binary(Operator::Add, a, b) => eval(a).wrapping_add(eval(b)),
            Expr::Binary(Operator::Subtract, a, b) => eval(a).wrapping_sub(eval(b)),
            Expr::Binary(Operator::Multiply, a, b) => eval(a).wrapping_mul(eval(b)),
            Expr::Binary(Operator::Divide, a, b) => eval(a).checked_div(eval(b)).unwrap_or(0),
            Expr::Binary(Operator::Remainder, a, b) => eval(a).checked_rem(eval(b)).unwrap_or(0),
            Expr::Binary(Operator::Max, a, b) => eval(a).max(eval(b)),
            Expr::If(condition, then, otherwise) => eval(if eval(condition) != 0 { then } else { otherwise }),
            Expr::In(a, values) => values.contains(&eval(a)).into(),
            Expr::Call(function, a) => self.call(function, Word(eval(a) as u16)).unwrap_or(0),
            Expr::Version => facts.header().map_or(0, |(version, _)| version.ordinal()),
            Expr::Target(set) => facts.header().is_some_and(|(_, target)| set.contains(target)).into(),
            Expr::Operand(fact, name) => facts.operand(fact, name),
        }
    }

    /// Evaluates an expression whose value is a modifier, such as an operand's type or state space.
    pub fn eval_word(&self, expr: &Expr) -> Word {
        Word(self.eval(expr, &()) as u16)
    }

    /// Whether a condition holds; a missing one does.
    pub fn holds(&self, condition: Option<&Expr>, facts: &dyn Facts) -> bool {
        condition.is_none_or(|condition| self.eval(condition, facts) != 0)
    }

    fn call(&self, function: Function, word: Word) -> Option<i64> {
        let ty = self.isa.type_info(word);
        match function {
            Function::Bits => Some(ty?.bits.into()),
            Function::Is(kind) => Some((ty?.kind == kind).into()),
            Function::Wide => {
                let letter = self.isa.text(word).trim_end_matches(|c: char| c.is_ascii_digit());
                Some(self.isa.word(&format!("{letter}{}", ty?.bits * 2))?.0.into())
            }
            Function::Number(position) => {
                let text = self.isa.words.get(usize::from(word.0))?.text;
                text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).nth(position.into())
            }
        }
    }
}
