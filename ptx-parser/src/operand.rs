//! Operands.

use ptx_ast::{Address, Element, Name, Offset, Operand, Select, ThinVec, UnaryOp};

use crate::cursor::Parser;
use crate::error::Result;

/// What a `(` at the start of an operand opens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parentheses {
    Expression,
    List,
    /// There is no form to tell, so it is a list unless it can be an expression.
    Either,
}

impl Parser<'_> {
    #[inline]
    pub(crate) fn operand(&mut self, parentheses: Parentheses) -> Result<Operand> {
        match self.try_name() {
            Some(name) if matches!(self.byte, b',' | b';') => Ok(Operand::Name(name)),
            Some(name) => self.after_name(name),
            None => self.unnamed_operand(parentheses),
        }
    }

    fn after_name(&mut self, name: Name) -> Result<Operand> {
        if self.eat(b'+') {
            Ok(Operand::Offset(Box::new(Offset { name, offset: self.expr()? })))
        } else if self.eat(b'[') {
            let base = self.try_name();
            Ok(Operand::Element(Box::new(Element { array: name, index: self.address_end(base)? })))
        } else if self.byte == b'.' {
            Ok(self.selected(name))
        } else {
            self.maybe_pair(Operand::Name(name))
        }
    }

    fn unnamed_operand(&mut self, parentheses: Parentheses) -> Result<Operand> {
        match self.byte {
            b'[' => self.bracketed(),
            b'{' => self.vector().and_then(|vector| self.maybe_pair(vector)),
            b'_' => {
                self.advance(1);
                self.maybe_pair(Operand::Sink)
            }
            b'(' if parentheses != Parentheses::Expression => self.list(parentheses),
            sign @ (b'-' | b'!') => {
                self.advance(1);
                match (self.try_name(), sign) {
                    (Some(name), b'-') => Ok(Operand::Minus(Box::new(self.selected(name)))),
                    (Some(name), _) => Ok(Operand::Not(Box::new(Operand::Name(name)))),
                    (None, _) => {
                        let first = self.after_operator(if sign == b'-' { UnaryOp::Minus } else { UnaryOp::Not })?;
                        self.expr_from(first).map(Operand::from)
                    }
                }
            }
            b'0'..=b'9' | b'.' | b'(' | b'+' | b'~' | b'W' => self.expr().map(Operand::from),
            _ => Err(self.expected("an operand")),
        }
    }

    /// The name, with the selector that follows it if one does.
    #[inline]
    fn selected(&mut self, name: Name) -> Operand {
        match self.peek_dot_word() {
            word if word.is_empty() || word.contains([':', '[']) => Operand::Name(name),
            word => Operand::Select(Box::new(Select { name, selector: self.take_name(word.len()) })),
        }
    }

    fn maybe_pair(&mut self, first: Operand) -> Result<Operand> {
        if !self.eat(b'|') {
            return Ok(first);
        }
        match self.try_name() {
            Some(second) => Ok(Operand::pair(first, second)),
            None if first != Operand::Sink && self.eat(b'_') => Ok(Operand::pair(first, Operand::Sink)),
            None => Err(self.expected("a predicate")),
        }
    }

    /// A name, `_` or a constant.
    #[inline]
    fn plain_operand(&mut self) -> Result<Operand> {
        match self.try_name() {
            Some(name) => Ok(Operand::Name(name)),
            None if self.eat(b'_') => Ok(Operand::Sink),
            None => self.expr().map(Operand::from),
        }
    }

    fn vector(&mut self) -> Result<Operand> {
        self.advance(1);
        let mut elements = ThinVec::with_capacity(4);
        loop {
            elements.push(match self.plain_operand()? {
                Operand::Name(name) if self.byte == b'.' => self.selected(name),
                element => element,
            });
            if !self.eat(b',') {
                self.expect(b'}')?;
                return Ok(Operand::Vector(elements));
            }
        }
    }

    fn list(&mut self, parentheses: Parentheses) -> Result<Operand> {
        self.advance(1);
        if self.eat(b')') {
            return Ok(Operand::List(ThinVec::new()));
        } else if parentheses == Parentheses::Either && !self.peek_dot_word().is_empty() {
            let cast = self.after_parenthesis()?;
            return self.expr_from(cast).map(Operand::from);
        }
        let values: ThinVec<_> = self.separated(Self::plain_operand)?;
        self.expect(b')')?;
        let inner = match &values[..] {
            [Operand::Int(integer)] if parentheses == Parentheses::Either => (*integer).into(),
            [Operand::Float(float)] if parentheses == Parentheses::Either => (*float).into(),
            [Operand::Expr(expr)] if parentheses == Parentheses::Either => (**expr).clone(),
            _ => return Ok(Operand::List(values)),
        };
        self.expr_from(ptx_ast::Expr::Parenthesized(Box::new(inner))).map(Operand::from)
    }

    /// An address, or several operands in square brackets.
    fn bracketed(&mut self) -> Result<Operand> {
        self.advance(1);
        let first = match self.try_name() {
            Some(name) if self.byte == b',' => Operand::Name(name),
            Some(name) => return self.address_end(Some(name)).map(Operand::from),
            None => match self.expr()? {
                constant if self.byte == b',' => constant.into(),
                offset => return self.close_address(None, Some(offset)).map(Operand::from),
            },
        };
        let mut parts = ThinVec::from([first]);
        while self.eat(b',') {
            parts.push(if self.byte == b'{' { self.vector()? } else { self.plain_operand()? });
        }
        self.expect(b']')?;
        Ok(Operand::Tuple(parts))
    }

    /// What follows the base of an address, or the `[` if it has none.
    #[inline]
    fn address_end(&mut self, base: Option<Name>) -> Result<Address> {
        let offset = if base.is_none() || self.eat(b'+') { Some(self.expr()?) } else { None };
        self.close_address(base, offset)
    }

    #[inline]
    fn close_address(&mut self, base: Option<Name>, offset: Option<ptx_ast::Expr>) -> Result<Address> {
        if self.byte == b'-' {
            return Err(self.expected("`+` or `]`").with_help("a negative offset is written `+-4`").into());
        }
        self.expect(b']')?;
        Ok(Address { base, offset, unified: self.byte == b'.' && self.eat_word(".unified") })
    }
}
