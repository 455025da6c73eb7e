//! The language's tree and parser.

use ptx::ast::Type;

/// An error has a line and a message.
pub type Result<T> = std::result::Result<T, (u32, String)>;

pub struct Function<'a> {
    pub name: &'a str,
    pub parameters: Vec<(&'a str, Type)>,
    pub result: Type,
    pub body: Expr<'a>,
}

pub struct Expr<'a> {
    pub line: u32,
    pub kind: Box<Kind<'a>>,
}

pub enum Kind<'a> {
    Int(i32),
    Float(f32),
    Bool(bool),
    Variable(&'a str),
    Negate(Expr<'a>),
    /// Operators that are applied from the left.
    Chain(Expr<'a>, Vec<(&'a str, Expr<'a>)>),
    Call(&'a str, Vec<Expr<'a>>),
    Let(&'a str, Expr<'a>),
    Assign(&'a str, Expr<'a>),
    If(Expr<'a>, Expr<'a>, Expr<'a>),
    While(Expr<'a>, Expr<'a>),
    /// Its value is that of its last expression.
    Block(Vec<Expr<'a>>),
}

pub const TYPES: [(&str, Type); 3] = [("int", Type::S32), ("float", Type::F32), ("bool", Type::Pred)];
/// The binary operators, from the loosest to the tightest.
const OPERATORS: [&[&str]; 5] = [&["|"], &["&"], &["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];
const MAX_NESTING: u32 = 64;

pub fn type_named(name: &str) -> Option<Type> {
    TYPES.iter().find(|known| known.0 == name).map(|known| known.1)
}

pub fn parse(source: &str) -> Result<Vec<Function<'_>>> {
    let mut parser = Parser { tokens: tokens(source), nesting: 0, line: 1 };
    std::iter::from_fn(|| (!parser.tokens.is_empty()).then(|| parser.function())).collect()
}

/// The tokens with their lines, the last one first.
fn tokens(source: &str) -> Vec<(&str, u32)> {
    let mut tokens = Vec::new();
    for (line, number) in source.lines().zip(1..) {
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.' && first.is_ascii_digit();
            let is_pair = ["==", "!=", "<=", ">=", "->"].iter().any(|pair| rest.starts_with(pair));
            let word = rest.find(|c| !in_word(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(if is_pair { 2 } else { word.max(first.len_utf8()) });
            tokens.push((token, number));
            rest = after.trim_start();
        }
    }
    tokens.reverse();
    tokens
}

struct Parser<'a> {
    tokens: Vec<(&'a str, u32)>,
    nesting: u32,
    /// The line of the last token taken.
    line: u32,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> (&'a str, u32) {
        self.tokens.last().copied().unwrap_or(("", self.line))
    }

    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = read(self.peek().0)?;
        self.line = self.tokens.pop()?.1;
        Some(value)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.take(|token| (token == wanted).then_some(())).is_some()
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.peek() {
            ("", line) => Err((line, format!("expected {what} at the end"))),
            (token, line) => Err((line, format!("expected {what}, found `{token}`"))),
        }
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { self.expected(&format!("`{wanted}`")) }
    }

    fn name(&mut self, what: &str) -> Result<&'a str> {
        let name = self.take(|token| token.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(token));
        name.map_or_else(|| self.expected(what), Ok)
    }

    fn type_after(&mut self, mark: &str) -> Result<Type> {
        self.expect(mark)?;
        self.take(type_named).map_or_else(|| self.expected("a type"), Ok)
    }

    fn list<T>(&mut self, separator: &str, end: &str, element: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat(end) {
            elements.push(element(self)?);
            if self.peek().0 != end {
                self.expect(separator)?;
            }
        }
        Ok(elements)
    }

    fn function(&mut self) -> Result<Function<'a>> {
        let name = self.expect("fn").and_then(|()| self.name("a name"))?;
        self.expect("(")?;
        let parameters = self.list(",", ")", |parser| Ok((parser.name("a name")?, parser.type_after(":")?)))?;
        Ok(Function { name, parameters, result: self.type_after("->")?, body: self.block()? })
    }

    fn block(&mut self) -> Result<Expr<'a>> {
        if self.peek().0 == "{" { self.primary() } else { self.expected("`{`") }
    }

    fn expression(&mut self) -> Result<Expr<'a>> {
        self.chain(&OPERATORS)
    }

    fn chain(&mut self, levels: &[&[&str]]) -> Result<Expr<'a>> {
        let Some((operators, tighter)) = levels.split_first() else { return self.primary() };
        let (first, mut rest) = (self.chain(tighter)?, Vec::new());
        while let Some(operator) = self.take(|token| operators.contains(&token).then_some(token)) {
            rest.push((operator, self.chain(tighter)?));
        }
        Ok(if rest.is_empty() { first } else { Expr { line: first.line, kind: Box::new(Kind::Chain(first, rest)) } })
    }

    fn primary(&mut self) -> Result<Expr<'a>> {
        let line = self.peek().1;
        if self.nesting == MAX_NESTING {
            return Err((line, "the expression nests too deeply".into()));
        }
        self.nesting += 1;
        let kind = Box::new(self.primary_kind()?);
        self.nesting -= 1;
        Ok(Expr { line, kind })
    }

    fn primary_kind(&mut self) -> Result<Kind<'a>> {
        Ok(if let Some(literal) = self.take(literal) {
            literal
        } else if self.eat("-") {
            Kind::Negate(self.primary()?)
        } else if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")").map(|()| *inner.kind)?
        } else if self.eat("{") {
            Kind::Block(self.list(";", "}", Self::expression)?)
        } else if self.eat("let") {
            Kind::Let(self.name("a name")?, self.expect("=").and_then(|()| self.expression())?)
        } else if self.eat("if") {
            Kind::If(self.expression()?, self.block()?, self.expect("else").and_then(|()| self.primary())?)
        } else if self.eat("while") {
            Kind::While(self.expression()?, self.block()?)
        } else {
            match self.name("an expression")? {
                name if self.eat("(") => Kind::Call(name, self.list(",", ")", Self::expression)?),
                name if self.eat("=") => Kind::Assign(name, self.expression()?),
                name => Kind::Variable(name),
            }
        })
    }
}

fn literal(token: &str) -> Option<Kind<'_>> {
    match token.contains('.') {
        true => token.parse().ok().map(Kind::Float),
        false => token.parse().map(Kind::Int).or_else(|_| token.parse().map(Kind::Bool)).ok(),
    }
}
