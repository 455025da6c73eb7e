//! Variables and their initialisers.

use ptx_ast::{
    Attribute, Declaration, Expr, Initializer, Linkage, Masked, Modifier, Name, StateSpace, Storage, SymbolAddress,
    ThinVec, Type, Variable, Vector,
};

use crate::cursor::{Parser, push_with};
use crate::error::Result;

pub(crate) fn linkage(word: &str) -> Option<Linkage> {
    Linkage::ALL.into_iter().find(|linkage| linkage.as_str() == word)
}

/// The state space that a declaration names with this word. Those with `::` are for instructions only.
#[inline(always)]
fn declared_space(word: &str) -> Option<StateSpace> {
    Some(match word {
        ".reg" => StateSpace::Reg,
        ".param" => StateSpace::Param,
        ".global" => StateSpace::Global,
        ".shared" => StateSpace::Shared,
        ".local" => StateSpace::Local,
        ".const" => StateSpace::Const,
        ".tex" => StateSpace::Tex,
        _ => return word.starts_with(".const[").then_some(StateSpace::Const),
    })
}

#[inline]
pub(crate) fn starts_storage(word: &str) -> bool {
    declared_space(word).is_some() || matches!(word, ".align" | ".attribute")
}

impl<'a> Parser<'a> {
    /// Moves past `word`, which is next, if it is a linkage.
    pub(crate) fn linkage(&mut self, word: &str) -> Option<Linkage> {
        linkage(word).inspect(|linkage| self.advance(linkage.as_str().len()))
    }

    /// A state space with its constant bank, if one is next.
    pub(crate) fn state_space(&mut self) -> Result<Option<(StateSpace, Option<u32>)>> {
        let word = self.peek_dot_word();
        declared_space(word).map(|space| Ok((space, self.take_space(word)?))).transpose()
    }

    /// Moves past the word of a state space, and gives its bank.
    #[inline(always)]
    fn take_space(&mut self, word: &str) -> Result<Option<u32>> {
        let bank = word.strip_prefix(".const[").map(|rest| self.bank(rest)).transpose()?;
        self.advance(word.len());
        Ok(bank)
    }

    #[cold]
    fn bank(&self, number: &str) -> Result<u32> {
        number.trim_end_matches(']').parse().map_err(|_| self.error("this bank does not fit in 32 bits"))
    }

    /// What a declaration or parameter starts with. `word` is the dot word at the cursor.
    #[inline(always)]
    pub(crate) fn storage(&mut self, mut word: &'a str) -> Result<Storage> {
        let (mut space, mut bank, mut align, mut attributes) = (None, None, None, ThinVec::new());
        loop {
            if let Some(found) = space.is_none().then(|| declared_space(word)).flatten() {
                (space, bank) = (Some(found), self.take_space(word)?);
            } else if word == ".align" {
                self.advance(word.len());
                // The largest counts, but a bad one must stay for the checker to see.
                let bytes: u32 = self.number()?;
                align = align.into_iter().chain([bytes]).max_by_key(|bytes: &u32| (!bytes.is_power_of_two(), *bytes));
            } else if word == ".attribute" {
                self.advance(word.len());
                attributes = self.attributes(attributes)?;
            } else {
                break;
            }
            word = self.peek_dot_word();
        }
        // A declaration of nothing needs no space, and means the same with any.
        let space = space.or_else(|| self.is_at_lone_type().then_some(StateSpace::Reg));
        let space = space.ok_or_else(|| self.expected_directive("a state space", &[".param", ".reg", ".global"]))?;
        let vector = Vector::from_spelling(word);
        if vector.is_some() {
            self.advance(word.len());
            word = self.peek_dot_word();
        }
        let ty = Type::from_spelling(word).ok_or_else(|| self.expected_directive("a type", Type::SPELLINGS))?;
        self.advance(word.len());
        Ok(Storage { space, bank, align, attributes, vector, ty })
    }

    /// Whether a type and `;` are next.
    pub(crate) fn is_at_lone_type(&mut self) -> bool {
        self.looking_ahead(|this| {
            let mut eat = |is_wanted: fn(&str) -> bool| {
                Some(this.peek_dot_word()).filter(|word| is_wanted(word)).map(|word| this.advance(word.len()))
            };
            eat(|word| Vector::from_spelling(word).is_some());
            eat(|word| Type::from_spelling(word).is_some()).is_some() && this.byte == b';'
        })
    }

    /// `attributes`, and the list after `.attribute`.
    pub(crate) fn attributes(&mut self, mut attributes: ThinVec<Attribute>) -> Result<ThinVec<Attribute>> {
        self.expect(b'(')?;
        attributes.extend(self.separated::<_, Vec<_>>(|this| {
            if this.eat_word(".managed") {
                return Ok(Attribute::Managed);
            } else if !this.eat_word(".unified") {
                return Err(this.expected("`.managed` or `.unified`"));
            }
            this.expect(b'(')?;
            let upper = this.number()?;
            this.expect(b',')?;
            let lower = this.number()?;
            this.expect(b')')?;
            Ok(Attribute::Unified(upper, lower))
        })?);
        self.expect(b')')?;
        Ok(attributes)
    }

    /// `word` is the dot word at the cursor.
    #[inline(never)]
    pub(crate) fn declaration(&mut self, linkage: Option<Linkage>, word: &'a str) -> Result<Declaration> {
        self.declaration_inline(linkage, word)
    }

    /// [`Parser::declaration`], for function bodies. Some compilers declare each register on its own.
    #[inline(always)]
    pub(crate) fn declaration_inline(&mut self, linkage: Option<Linkage>, word: &'a str) -> Result<Declaration> {
        let storage = self.storage(word)?;
        // ptxas takes a declaration of nothing.
        let (mut variables, mut more) = (Vec::with_capacity(1), self.byte != b';');
        while more {
            let name = self.pass_name().ok_or_else(|| self.expected_name())?;
            let range = self.range()?;
            let variable = push_with(&mut variables, || Variable { range, ..Variable::new(self.name_of(name)) });
            if range.is_none() && matches!(self.byte, b'[' | b'=') {
                self.dimensions_and_initializer(variable)?;
            }
            more = self.eat(b',');
        }
        self.expect(b';')?;
        Ok(Declaration { linkage, storage, variables })
    }

    #[inline(never)]
    fn dimensions_and_initializer(&mut self, variable: &mut Variable) -> Result<()> {
        while self.byte == b'[' {
            variable.dimensions.push(self.dimension(variable.dimensions.is_empty())?);
        }
        if self.eat(b'=') {
            variable.initializer = Some(self.initializer()?);
        }
        Ok(())
    }

    /// `<count>`, if that is next.
    #[inline(always)]
    pub(crate) fn range(&mut self) -> Result<Option<u32>> {
        if !self.eat(b'<') {
            return Ok(None);
        }
        let count = self.number()?;
        self.expect(b'>')?;
        Ok(Some(count))
    }

    /// `[length]`. Only the first may be `[]`.
    pub(crate) fn dimension(&mut self, is_first: bool) -> Result<Option<u64>> {
        self.advance(1);
        let length = if is_first && self.byte == b']' { None } else { Some(self.number()?) };
        self.expect(b']')?;
        Ok(length)
    }

    #[inline]
    fn initializer(&mut self) -> Result<Initializer> {
        if self.byte == b'{' {
            return self.nested(Self::initializer_list);
        }
        match self.plain_initializer()? {
            Initializer::Const(Expr::Int(mask)) if !mask.negative && self.eat(b'(') => {
                let value = self.plain_initializer()?;
                self.expect(b')')?;
                Ok(Initializer::Masked(Box::new(Masked { mask, value })))
            }
            value => Ok(value),
        }
    }

    /// A constant or an address.
    #[inline]
    fn plain_initializer(&mut self) -> Result<Initializer> {
        match self.try_name() {
            Some(name) => self.symbol_address(name),
            None => self.expr().map(Initializer::Const),
        }
    }

    fn symbol_address(&mut self, mut name: Name) -> Result<Initializer> {
        let generic = name == "generic" && self.eat(b'(');
        if generic {
            name = self.name()?;
            self.expect(b')')?;
        }
        let offset = if self.eat(b'+') { Some(self.expr()?) } else { None };
        if offset.is_none() && self.is_at_operator() {
            return Err(self.bad_offset(&name, "an initializer"));
        }
        Ok(SymbolAddress { name, generic, offset }.into())
    }

    fn initializer_list(&mut self) -> Result<Initializer> {
        self.advance(1);
        let mut list = Initializer::default();
        let mut more = self.byte != b'}';
        while more {
            match (self.lone_decimal(), &mut list) {
                (Some(byte @ 0..=255), Initializer::Bytes(bytes)) => bytes.push(byte as u8),
                (Some(value), _) => list.push(Initializer::Const(value.into())),
                (None, _) => match self.initializer()? {
                    Initializer::Address(field) if self.byte == b'=' && list == Initializer::default() => {
                        return self.fields(*field);
                    }
                    element => list.push(element),
                },
            }
            more = self.byte == b',';
            if more {
                self.advance_inline(1);
            }
        }
        self.expect(b'}')?;
        match &mut list {
            Initializer::Bytes(bytes) => bytes.shrink_to_fit(),
            Initializer::Integers(integers) => integers.shrink_to_fit(),
            Initializer::List(elements) => elements.shrink_to_fit(),
            _ => {}
        }
        Ok(list)
    }

    /// `name = value, ... }`, from the first `=`.
    fn fields(&mut self, first: SymbolAddress) -> Result<Initializer> {
        if first.generic || first.offset.is_some() {
            return Err(self.expected("`,` or `}`"));
        }
        let mut first = Some(first.name);
        let fields = self.separated(|this| {
            let name = first.take().map_or_else(|| this.name(), Ok)?;
            this.expect(b'=')?;
            Ok((name, this.plain_initializer()?))
        })?;
        self.expect(b'}')?;
        Ok(Initializer::Fields(fields))
    }
}
