//! Literals, constant expressions and operands.

use super::{Sink, Writer};
use crate::lexer::TokenKind;
use crate::{Address, Expr, Float, FloatKind, Integer, Operand, Radix, UnaryOp};

/// Binds more tightly than any binary operator.
const UNARY: u8 = u8::MAX;

/// `0`, the letter, and the low `N - 2` hexadecimal digits of `bits`.
#[inline]
fn hexadecimal_float<const N: usize>(letter: u8, bits: u64) -> [u8; N] {
    std::array::from_fn(|index| match index {
        0 => b'0',
        1 => letter,
        _ => b"0123456789ABCDEF"[(bits >> (4 * (N - 1 - index))) as usize & 0xf],
    })
}

impl<S: Sink> Writer<S> {
    #[inline]
    pub(super) fn integer(&mut self, mut integer: Integer) {
        if std::mem::take(&mut integer.negative) {
            self.punct("-");
        }
        match (integer.radix, integer.unsigned) {
            (Radix::Decimal, false) => self.number(integer.magnitude()),
            _ => self.displayed(TokenKind::Integer, &integer),
        }
    }

    fn float(&mut self, float: Float) {
        match float.kind() {
            FloatKind::Single => self.sink.token(TokenKind::Float, &hexadecimal_float::<10>(b'f', float.bits())),
            FloatKind::Double => self.sink.token(TokenKind::Float, &hexadecimal_float::<18>(b'd', float.bits())),
            FloatKind::Decimal => self.displayed(TokenKind::Float, &float),
        }
    }

    /// A token from its `Display`, without allocating.
    pub(super) fn displayed(&mut self, kind: TokenKind, value: &dyn std::fmt::Display) {
        struct Append<'a, S>(&'a mut S);
        impl<S: Sink> std::fmt::Write for Append<'_, S> {
            fn write_str(&mut self, text: &str) -> std::fmt::Result {
                self.0.append(text.as_bytes());
                Ok(())
            }
        }
        self.sink.token(kind, b"");
        std::fmt::write(&mut Append(&mut self.sink), format_args!("{value}")).expect("appending cannot fail");
    }

    #[inline]
    pub(super) fn expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Int(integer) => self.integer(*integer),
            _ => self.expr_within(expr, 0),
        }
    }

    /// Adds parentheses if the expression binds less tightly than `lowest`, which only a built tree can need.
    fn expr_within(&mut self, expr: &Expr, lowest: u8) {
        let expr = expr.without_lone_chains();
        let precedence = match expr {
            Expr::Chain(chain) => chain.precedence(),
            Expr::Conditional(_) => 0,
            Expr::Float(float) if float.kind() == FloatKind::Single => 0,
            _ => UNARY,
        };
        if precedence < lowest {
            return self.enclosed(["(", ")"], [expr], Self::expr);
        }
        match expr {
            Expr::Int(integer) => self.integer(*integer),
            Expr::Float(float) => self.float(*float),
            Expr::WarpSize => self.opcode("WARP_SZ"),
            Expr::Parenthesized(inner) => self.enclosed(["(", ")"], [&**inner], Self::expr),
            Expr::Unary(op, inner) => {
                match op {
                    UnaryOp::Plus => self.punct("+"),
                    UnaryOp::Minus => self.punct("-"),
                    UnaryOp::Not => self.punct("!"),
                    UnaryOp::Complement => self.punct("~"),
                    UnaryOp::ToSigned => self.enclosed(["(", ")"], [".s64"], Self::dot_word),
                    UnaryOp::ToUnsigned => self.enclosed(["(", ")"], [".u64"], Self::dot_word),
                }
                self.expr_within(inner, UNARY);
            }
            Expr::Chain(chain) => {
                // In a built chain, an operator may bind more tightly than the one before it.
                let rises = |index: usize| {
                    chain
                        .rest
                        .get(index + 1)
                        .is_some_and(|(next, _)| next.precedence() > chain.rest[index].0.precedence())
                };
                (0..chain.rest.len()).filter(|&index| rises(index)).for_each(|_| self.punct("("));
                self.expr_within(&chain.first, chain.rest[0].0.precedence());
                for (index, (op, right)) in chain.rest.iter().enumerate() {
                    self.infix(op.as_str());
                    self.expr_within(right, op.precedence() + 1);
                    if rises(index) {
                        self.punct(")");
                    }
                }
            }
            Expr::Conditional(parts) => {
                self.expr_within(&parts[0], 1);
                self.infix("?");
                self.expr(&parts[1]);
                self.infix(":");
                self.expr(&parts[2]);
            }
        }
    }

    /// `+offset`, if there is one.
    #[inline]
    pub(super) fn offset(&mut self, offset: Option<&Expr>) {
        if let Some(offset) = offset {
            self.punct("+");
            self.expr(offset);
        }
    }

    /// The operands of an instruction, after its mnemonic.
    #[inline(never)]
    pub fn operand_fields(&mut self, fields: &[Option<&Operand>]) {
        let mut operands = fields.iter().flatten();
        if let Some(first) = operands.next() {
            self.space(" \t");
            self.operand(first);
        }
        for operand in operands {
            self.comma();
            self.operand(operand);
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Name(name) => self.name(name),
            _ => self.compound_operand(operand),
        }
    }

    fn compound_operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Name(name) => self.name(name),
            Operand::Int(integer) => self.integer(*integer),
            Operand::Float(float) => self.float(*float),
            Operand::Expr(expr) => self.expr(expr),
            Operand::Sink => self.punct("_"),
            Operand::Not(inner) | Operand::Minus(inner) => {
                self.punct(if matches!(operand, Operand::Not(_)) { "!" } else { "-" });
                self.operand(inner);
            }
            Operand::Select(select) => {
                self.name(&select.name);
                // `mul.lo` would be one name.
                if !select.name.as_bytes().starts_with(b"%") && select.selector.as_bytes().len() > 1 {
                    let joined = format!("{}{}", select.name, select.selector);
                    self.space(if crate::ISA.instruction(&joined).is_some() { " " } else { "" });
                }
                self.name(&select.selector);
            }
            Operand::Offset(offset) => {
                self.name(&offset.name);
                self.offset(Some(&offset.offset));
            }
            Operand::Address(address) => self.address(address),
            Operand::Element(element) => {
                self.name(&element.array);
                self.address(&element.index);
            }
            Operand::Vector(elements) => self.enclosed(["{", "}"], elements, Self::operand),
            Operand::Tuple(parts) => self.enclosed(["[", "]"], parts, Self::operand),
            Operand::List(values) => self.enclosed(["(", ")"], values, Self::operand),
            Operand::Pair(parts) => {
                self.operand(&parts[0]);
                self.punct("|");
                self.operand(&parts[1]);
            }
        }
    }

    pub(super) fn address(&mut self, address: &Address) {
        self.punct("[");
        match (&address.base, &address.offset) {
            (Some(base), offset) => {
                self.name(base);
                self.offset(offset.as_ref());
            }
            (None, Some(offset)) => self.expr(offset),
            (None, None) => self.number(0u8),
        }
        self.punct("]");
        self.flag(address.unified, ".unified");
    }
}
