//! Operands from string literals. The parser is above this crate, so constant expressions are left to it.

use crate::glue::{float_from_token, integer_from_token};
use crate::lexer::{Token, TokenKind, tokenize};
use crate::{Address, Element, Expr, Name, Offset, Operand, ThinVec};

/// The operand as PTX spells it: `%r1`, `%tid.x`, `_`, `-1`, `1.0`, `!p`, `[a+4]`, `{a, b}` or `d|p`. Any other text is
/// a name, as by [`Name::new`]. For a constant expression, use `parse_operand`.
impl From<&str> for Operand {
    fn from(text: &str) -> Self {
        if Name::is_identifier(text) {
            return Self::Name(text.into());
        }
        let tokens: Vec<_> = tokenize(text).collect::<Result<_, _>>().unwrap_or_default();
        let mut reader = Reader(&tokens);
        reader.operand().filter(|_| reader.0.is_empty()).unwrap_or_else(|| Self::Name(text.into()))
    }
}

/// The tokens that are left.
struct Reader<'a>(&'a [Token]);

impl<'a> Reader<'a> {
    fn take(&mut self, is_wanted: impl Fn(&Token) -> bool) -> Option<&'a str> {
        self.0.first().filter(|&token| is_wanted(token))?;
        self.0.split_off_first().map(|token| &*token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.take(|token| token.text == text).is_some()
    }

    fn name(&mut self) -> Option<Name> {
        self.take(|token| Name::is_identifier(&token.text)).map(Name::new)
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.eat("[") {
            return self.bracketed();
        } else if self.eat("(") {
            return Some(Operand::List(if self.eat(")") { ThinVec::new() } else { self.list(")", Self::scalar)? }));
        } else if self.eat("!") {
            return Some(Operand::Not(Box::new(self.name()?.into())));
        }
        Some(match self.part()? {
            Operand::Name(name) if self.eat("+") => Operand::Offset(Box::new(Offset { name, offset: self.number()? })),
            Operand::Name(array) if self.eat("[") => {
                Operand::Element(Box::new(Element { array, index: self.bracketed()?.as_address()?.clone() }))
            }
            first if self.eat("|") => Operand::pair(first, self.scalar()?),
            whole => whole,
        })
    }

    fn bracketed(&mut self) -> Option<Operand> {
        let base = self.name();
        let offset = if base.is_none() || self.eat("+") { Some(self.number()?) } else { None };
        if self.eat("]") {
            return Some(Address { base, offset, unified: self.eat(".unified") }.into());
        }
        let first = base.filter(|_| offset.is_none() && self.eat(","))?;
        Some(Operand::tuple(std::iter::once(first.into()).chain(self.list("]", Self::part)?)))
    }

    fn list(&mut self, end: &str, element: fn(&mut Self) -> Option<Operand>) -> Option<ThinVec<Operand>> {
        let mut elements = ThinVec::from([element(self)?]);
        while self.eat(",") {
            elements.push(element(self)?);
        }
        self.eat(end).then_some(elements)
    }

    fn part(&mut self) -> Option<Operand> {
        if self.eat("{") { self.list("}", Self::scalar).map(Operand::Vector) } else { self.scalar() }
    }

    fn scalar(&mut self) -> Option<Operand> {
        let is_negated = self.0.get(1).is_some_and(|next| next.kind == TokenKind::Identifier) && self.eat("-");
        let Some(name) = self.name() else {
            return if self.eat("_") { Some(Operand::Sink) } else { self.number().map(Operand::from) }
                .filter(|_| !is_negated);
        };
        let selector = self.take(|token| token.kind == TokenKind::DotWord);
        let operand = selector.map_or(Operand::Name(name.clone()), |selector| Operand::select(name, selector));
        Some(if is_negated { Operand::Minus(Box::new(operand)) } else { operand })
    }

    fn number(&mut self) -> Option<Expr> {
        let is_negative = self.eat("-");
        if let Some(text) = self.take(|token| token.kind == TokenKind::Integer) {
            let mut integer = integer_from_token(text).ok()?;
            integer.negative = is_negative;
            return Some(integer.into());
        }
        let positive = match self.eat("WARP_SZ") {
            true => Expr::WarpSize,
            false => float_from_token(self.take(|token| token.kind == TokenKind::Float)?).ok()?.into(),
        };
        Some(if is_negative { Expr::Unary(crate::UnaryOp::Minus, Box::new(positive)) } else { positive })
    }
}
