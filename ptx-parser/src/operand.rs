//! Operands.

use ptx_ast::glue::Parts;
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

/// What follows a `[`.
enum Bracketed {
    Address(Box<Address>),
    /// A name or a constant, before a comma.
    StartOfTuple(Box<Address>),
}

impl Parser<'_> {
    /// Reads an instruction's operands into the empty workspace and gives their number.
    #[inline(never)]
    pub(crate) fn operands(&mut self, parentheses: Parentheses) -> Result<usize> {
        for index in 0..MAX_OPERANDS {
            self.operand_into(index, parentheses)?;
            if self.byte != b',' {
                return Ok(index + 1);
            }
            self.advance_inline(1);
        }
        self.workspace.surplus = self.separated(|this| this.operand(parentheses))?;
        Ok(MAX_OPERANDS + self.workspace.surplus.len())
    }

    /// [`Parser::operand`], into the workspace. Copying a value that was just built would stall the processor.
    #[inline(always)]
    fn operand_into(&mut self, index: usize, parentheses: Parentheses) -> Result<()> {
        if let length @ 1.. = self.name_length() {
            self.put(index, Operand::Name(self.name_at(self.at, length)));
            self.advance_inline(length);
            if !matches!(self.byte, b',' | b';')
                && let Operand::Name(name) = self.workspace.parts.operand(index)
            {
                let operand = self.after_name(name)?;
                self.put(index, operand);
            }
        } else if self.byte == b'[' {
            self.bracketed(|this, operand| this.put(index, operand))?;
        } else if let Some(value) = self.lone_decimal() {
            self.put(index, Operand::Int(value.into()));
        } else {
            let operand = self.unnamed_operand(parentheses)?;
            self.put(index, operand);
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, index: usize, operand: Operand) {
        Parts::fill(&mut self.workspace.parts.operands[index], operand);
    }

    pub(crate) fn operand(&mut self, parentheses: Parentheses) -> Result<Operand> {
        match self.try_name() {
            Some(name) => self.after_name(name),
            None => self.unnamed_operand(parentheses),
        }
    }

    #[inline(never)]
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
        } else if !matches!(self.byte, b'|' | b',' | b';') && self.is_at_arithmetic() {
            Err(self.bad_offset(&name, "an operand"))
        } else {
            self.maybe_pair(Operand::Name(name))
        }
    }

    #[inline(never)]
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
    fn selected(&mut self, name: Name) -> Operand {
        match self.peek_dot_word() {
            word if word.is_empty() || word.bytes().any(|byte| matches!(byte, b':' | b'[')) => Operand::Name(name),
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
            match self.pass_name() {
                Some(name) if self.byte == b'.' => elements.push(self.selected(self.name_of(name))),
                Some(name) => {
                    elements.push(Operand::Sink);
                    let place = elements.last_mut().expect("it has just been pushed");
                    Parts::fill(place, Operand::Name(self.name_of(name)));
                }
                None => elements.push(self.plain_operand()?),
            }
            if self.byte != b',' {
                self.expect(b'}')?;
                return Ok(Operand::Vector(elements));
            }
            self.advance_inline(1);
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

    /// An address, or several operands in square brackets. `keep` gets it straight from where it is made.
    #[inline(always)]
    fn bracketed<T>(&mut self, keep: impl FnOnce(&mut Self, Operand) -> T) -> Result<T> {
        match self.address()? {
            Bracketed::Address(address) => Ok(keep(self, Operand::Address(address))),
            Bracketed::StartOfTuple(first) => self.tuple(*first).map(|tuple| keep(self, tuple)),
        }
    }

    #[inline(never)]
    fn address(&mut self) -> Result<Bracketed> {
        self.advance_inline(1);
        let mut address = Box::write(Box::new_uninit(), Address { base: None, offset: None, unified: false });
        if let Some(base) = self.pass_name() {
            Parts::fill(&mut address.base, Some(self.name_of(base)));
        }
        self.address_offset(&mut address)?;
        if self.byte == b',' && (address.base.is_none() || address.offset.is_none()) {
            return Ok(Bracketed::StartOfTuple(address));
        }
        self.close_address(&mut address)?;
        Ok(Bracketed::Address(address))
    }

    /// The rest of a tuple.
    #[inline(never)]
    fn tuple(&mut self, first: Address) -> Result<Operand> {
        let mut parts = ThinVec::with_capacity(4);
        parts.extend(first.base.map(Operand::Name).or(first.offset.map(Operand::from)));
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
            match self.lone_decimal() {
                Some(offset) => Parts::fill(&mut address.offset, Some(offset.into())),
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
