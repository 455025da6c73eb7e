//! Literals and constant expressions.

use ptx_ast::glue::{float_from_token, integer_from_token};
use ptx_ast::lexer::TokenKind;
use ptx_ast::lexer::scan;
use ptx_ast::{BinaryOp, Expr, Float, FloatKind, Integer, UnaryOp};

use crate::cursor::Parser;
use crate::error::Result;

/// Whether an expression cannot go on with this byte.
#[inline(always)]
fn ends_expression(byte: u8) -> bool {
    matches!(byte, b',' | b';' | b']' | b'}' | b')')
}

impl<'a> Parser<'a> {
    /// Moves past a small decimal integer that is a whole expression, as most are.
    #[inline(always)]
    pub(crate) fn lone_decimal(&mut self) -> Option<u32> {
        let (value, length) = scan::small_decimal(self.text, self.at)?;
        let gap = scan::gap(self.text, self.at + length);
        if !ends_expression(gap.next) {
            return None;
        }
        self.token_end = self.at + length;
        self.pass(gap);
        Some(value)
    }

    /// Moves past a small decimal integer, if one is next.
    #[inline(always)]
    pub(crate) fn try_decimal_inline(&mut self) -> Option<u32> {
        let (value, length) = scan::small_decimal(self.text, self.at)?;
        self.advance_inline(length);
        Some(value)
    }

    #[inline(never)]
    pub(crate) fn try_decimal(&mut self) -> Option<u32> {
        self.try_decimal_inline()
    }

    /// An integer literal without a sign, if one is next.
    pub(crate) fn try_integer(&mut self) -> Result<Option<Integer>> {
        if let Some(value) = self.try_decimal() {
            return Ok(Some(value.into()));
        }
        match self.byte.is_ascii_digit().then(|| self.peek()) {
            Some((Some(TokenKind::Integer), text)) => self.take_integer(text).map(Some),
            _ => Ok(None),
        }
    }

    #[inline]
    fn take_integer(&mut self, text: &str) -> Result<Integer> {
        let integer = integer_from_token(text).map_err(|cause| self.error(cause))?;
        self.advance(text.len());
        Ok(integer)
    }

    /// An integer literal with an optional `-`.
    #[inline]
    pub(crate) fn signed_integer(&mut self) -> Result<Integer> {
        let negative = self.eat(b'-');
        let mut integer = self.try_integer()?.ok_or_else(|| self.expected("an integer"))?;
        integer.negative = negative;
        Ok(integer)
    }

    /// The number in a directive: a literal or `WARP_SZ`, but no expression.
    #[inline(always)]
    pub(crate) fn number<T: TryFrom<u64> + From<u32>>(&mut self) -> Result<T> {
        self.try_decimal().map_or_else(|| self.any_number(), |value| Ok(value.into()))
    }

    #[inline(never)]
    fn any_number<T: TryFrom<u64> + From<u32>>(&mut self) -> Result<T> {
        let start = self.at;
        let value = match self.try_integer()? {
            Some(integer) => integer.magnitude(),
            None if self.eat_word("WARP_SZ") => Expr::WARP_SIZE.into(),
            None => return Err(self.expected("an integer")),
        };
        // To ptxas, a number with the top bit set is negative and so not too large. It keeps the low bits.
        let cut = || (value >> 63 != 0).then(|| T::from(value as u32));
        value.try_into().ok().or_else(cut).ok_or_else(|| self.error_since(start, "this number does not fit in 32 bits"))
    }

    fn take_float(&mut self, text: &str) -> Result<Float> {
        let float = float_from_token(text).map_err(|cause| self.error(cause))?;
        self.advance(text.len());
        Ok(float)
    }

    pub(crate) fn expr(&mut self) -> Result<Expr> {
        let first = match scan::hexadecimal_float(self.text, self.at) {
            Some((float, length)) => {
                self.advance(length);
                // A `0f` literal is a whole expression: no operator may follow it.
                if float.kind() == FloatKind::Single {
                    return Ok(Expr::Float(float));
                }
                Expr::Float(float)
            }
            None => self.unary()?,
        };
        self.expr_from(first)
    }

    /// The rest of an expression whose leftmost operand has been read.
    #[inline]
    pub(crate) fn expr_from(&mut self, first: Expr) -> Result<Expr> {
        if ends_expression(self.byte) { Ok(first) } else { self.conditional(first) }
    }

    fn conditional(&mut self, first: Expr) -> Result<Expr> {
        let condition = self.chain(first, 1)?;
        if !self.eat(b'?') {
            return Ok(condition);
        }
        self.nested(|this| {
            let then = this.expr()?;
            this.expect(b':')?;
            Ok(Expr::Conditional(Box::new([condition, then, this.expr()?])))
        })
    }

    /// Applies the following operators that bind at least as tightly as `lowest`.
    fn chain(&mut self, mut left: Expr, lowest: u8) -> Result<Expr> {
        while let Some(op) = BinaryOp::new(self.peek().1).filter(|op| op.precedence() >= lowest) {
            self.advance(op.as_str().len());
            let first = self.unary()?;
            left = Expr::binary(left, op, self.chain(first, op.precedence() + 1)?);
        }
        Ok(left)
    }

    /// Whether a binary operator is next.
    #[inline]
    pub(crate) fn is_at_operator(&self) -> bool {
        !ends_expression(self.byte) && BinaryOp::new(self.peek().1).is_some()
    }

    #[inline]
    fn peek_number(&self) -> Option<(TokenKind, &'a str)> {
        match (self.byte.is_ascii_digit() || self.byte == b'.').then(|| self.peek())? {
            (Some(kind @ (TokenKind::Integer | TokenKind::Float)), text) => Some((kind, text)),
            _ => None,
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        let op = match self.byte {
            b'+' => UnaryOp::Plus,
            b'-' => UnaryOp::Minus,
            b'!' => UnaryOp::Not,
            b'~' => UnaryOp::Complement,
            b'(' => {
                self.advance(1);
                return self.after_parenthesis();
            }
            _ => return self.primary(),
        };
        self.advance(1);
        self.after_operator(op)
    }

    /// A cast with its operand, or an expression in parentheses, after the `(`.
    pub(crate) fn after_parenthesis(&mut self) -> Result<Expr> {
        let cast = match self.peek_dot_word() {
            "" => {
                let inner = self.nested(Self::expr)?;
                self.expect(b')')?;
                return Ok(Expr::Parenthesized(Box::new(inner)));
            }
            ".s64" => UnaryOp::ToSigned,
            ".u64" => UnaryOp::ToUnsigned,
            _ => return Err(self.error("the only casts are `(.s64)` and `(.u64)`")),
        };
        self.advance(".s64".len());
        self.expect(b')')?;
        self.after_operator(cast)
    }

    /// The operand of a unary operator that has been read, with that operator applied.
    pub(crate) fn after_operator(&mut self, op: UnaryOp) -> Result<Expr> {
        if op == UnaryOp::Minus
            && let Some(mut integer) = self.try_integer()?
        {
            integer.negative = true;
            return Ok(Expr::Int(integer));
        }
        Ok(Expr::Unary(op, Box::new(self.nested(Self::unary)?)))
    }

    fn primary(&mut self) -> Result<Expr> {
        if let Some(value) = self.try_decimal() {
            return Ok(value.into());
        }
        match self.peek_number() {
            Some((TokenKind::Integer, text)) => self.take_integer(text).map(Expr::Int),
            Some((_, text)) if is_single(text) => Err(self.error("a `0f` literal takes no sign and no operator")),
            Some((_, text)) => self.take_float(text).map(Expr::Float),
            None if self.eat_word("WARP_SZ") => Ok(Expr::WarpSize),
            None => Err(self.expected_constant()),
        }
    }
}

fn is_single(literal: &str) -> bool {
    matches!(literal.as_bytes(), [b'0', b'f' | b'F', ..])
}
