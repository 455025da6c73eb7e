//! Operands.

use ptx_ast::glue::{Parts, name_from_window};
use ptx_ast::lexer::name_bytes;
use ptx_ast::tables::MAX_OPERANDS;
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
    /// Reads an instruction's operands into the empty workspace and gives their number.
    #[inline(always)]
    pub(crate) fn operands(&mut self, mnemonic: u32) -> Result<usize> {
        let mut count = 0;
        loop {
            // Most operands are a register and `, `, which need none of the cursor's general steps.
            let (mut at, bytes) = (self.at, self.text.as_bytes());
            while count < MAX_OPERANDS
                && let Some(chunk @ [b'%', ..]) = bytes.get(at..at + 17)
                && let length @ 2..=Name::INLINE = 1 + name_bytes(&chunk[1..])
                && let Some(&window) = chunk.first_chunk()
                && let [end @ b';', _, _] | [end @ b',', b' ', b'%'..=b'.' | b'0'..] =
                    [chunk[length], chunk[length + 1], chunk[length + 2]]
            {
                let name = name_from_window(u128::from_le_bytes(window), length);
                Parts::fill(&mut self.workspace.parts.operands[count], Operand::Name(name));
                count += 1;
                if end == b';' {
                    self.jump(at + length, at + length);
                    return Ok(count);
                }
                at += length + 2;
            }
            if at != self.at {
                self.jump(at - 1, at);
            }
            self.operand_into(count, mnemonic)?;
            count += 1;
            if !self.eat(b',') {
                return Ok(count);
            }
        }
    }

    /// Builds the commonest operands in their place, and leaves the others to [`Parser::operand`].
    #[inline(never)]
    fn operand_into(&mut self, index: usize, mnemonic: u32) -> Result<()> {
        if index < MAX_OPERANDS && self.byte == b'[' {
            return self.bracketed(|this, operand| Parts::fill(&mut this.workspace.parts.operands[index], operand));
        } else if index < MAX_OPERANDS
            && let Some(value) = self.lone_small([b',', b';'])
        {
            Parts::fill(&mut self.workspace.parts.operands[index], value.into());
            return Ok(());
        }
        let parentheses = self.workspace.resolved(mnemonic).0.parentheses;
        let operand = self.operand(parentheses)?;
        match self.workspace.parts.operands.get_mut(index) {
            Some(place) => Parts::fill(place, operand),
            None => self.workspace.surplus.push(operand),
        }
        Ok(())
    }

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
            let mut index = Address { base: self.try_name(), offset: None, unified: false };
            self.address_offset(&mut index)?;
            self.close_address(&mut index)?;
            Ok(Operand::Element(Box::new(Element { array: name, index })))
        } else if self.byte == b'.' {
            Ok(self.selected(name))
        } else if self.byte != b'|' && self.is_at_operator() {
            Err(self.bad_offset(&name, "an operand"))
        } else {
            self.maybe_pair(Operand::Name(name))
        }
    }

    fn unnamed_operand(&mut self, parentheses: Parentheses) -> Result<Operand> {
        match self.byte {
            b'[' => self.bracketed(|_, operand| operand),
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
    #[inline(always)]
    fn bracketed<T>(&mut self, finish: impl FnOnce(&mut Self, Operand) -> T) -> Result<T> {
        self.advance(1);
        let mut address = Box::new(Address { base: None, offset: None, unified: false });
        if let Some(base) = self.try_name() {
            address.base = Some(base);
        }
        self.address_offset(&mut address)?;
        let first = match &mut *address {
            Address { base: Some(name), offset: None, .. } if self.byte == b',' => name.clone().into(),
            Address { base: None, offset: Some(constant), .. } if self.byte == b',' => constant.clone().into(),
            plain => {
                self.close_address(plain)?;
                return Ok(finish(self, Operand::Address(address)));
            }
        };
        self.tuple(first).map(|tuple| finish(self, tuple))
    }

    fn tuple(&mut self, first: Operand) -> Result<Operand> {
        let mut parts = ThinVec::from([first]);
        while self.eat(b',') {
            parts.push(if self.byte == b'{' { self.vector()? } else { self.plain_operand()? });
        }
        self.expect(b']')?;
        Ok(Operand::Tuple(parts))
    }

    /// What follows the base of an address, or the `[` if it has none.
    #[inline(always)]
    fn address_offset(&mut self, address: &mut Address) -> Result<()> {
        if address.base.is_none() || self.eat(b'+') {
            match self.lone_small([b']'; 2]) {
                Some(offset) => address.offset = Some(offset.into()),
                None => address.offset = Some(self.expr()?),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn close_address(&mut self, address: &mut Address) -> Result<()> {
        if self.byte == b'-' {
            return Err(self.expected("`+` or `]`").with_help("a negative offset is written `+-4`").into());
        }
        self.expect(b']')?;
        address.unified = self.byte == b'.' && self.eat_word(".unified");
        Ok(())
    }
}
