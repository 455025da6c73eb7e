//! Function bodies.

use ptx_ast::{
    BranchTarget, BranchTargets, CallPrototype, CallTargets, Diagnostic, FunctionKind, Guard, Name, Node, Signature,
    Statement, StatementKind,
};

use crate::cursor::Parser;
use crate::declaration::{linkage, starts_storage};
use crate::error::{Result, codes, quoted};

const DIRECTIVES: &[&str] = &[".reg", ".local", ".shared", ".param", ".const", ".global", ".loc", ".pragma"];

impl Parser<'_> {
    /// A function's body, from its `{`.
    pub(crate) fn body(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::with_capacity(self.guess_body_length());
        self.block(&mut statements)?;
        statements.shrink_to_fit();
        Ok(statements)
    }

    /// A body usually has a statement to a line, and ends at the first `}` that starts one.
    fn guess_body_length(&mut self) -> usize {
        const SHORTEST_LINE: usize = 16;
        if self.at < self.measured {
            return 0;
        }
        let rest = self.rest().as_bytes();
        let end = memchr::memchr_iter(b'}', rest).find(|&brace| rest[brace - 1] == b'\n').unwrap_or(rest.len());
        self.measured = self.at + end;
        memchr::memchr_iter(b'\n', &rest[..end]).count().min(end / SHORTEST_LINE)
    }

    /// Appends the statements between `{` and `}`.
    fn block(&mut self, list: &mut Vec<Statement>) -> Result<()> {
        let open = self.span(self.at, self.at + 1);
        self.advance(1);
        self.statements(list)?;
        if self.eat(b'}') {
            return Ok(());
        }
        let error = self.expected("`}`").with_related(open, "this `{` is never closed");
        match &mut self.errors {
            Some(errors) if errors.last().is_none_or(|last| last.origin != error.origin) => errors.push(error),
            Some(_) => {}
            None => return Err(error.into()),
        }
        Ok(())
    }

    /// Appends statements up to a `}` or the end.
    pub(crate) fn statements(&mut self, list: &mut Vec<Statement>) -> Result<()> {
        loop {
            // Doubling could leave half of the largest allocation of a parse unused.
            if list.capacity() - list.len() <= self.pending.len() {
                list.reserve_exact(self.pending.len() + list.len() / 4 + 8);
            }
            self.flush_trivia(list, StatementKind::Trivia);
            if matches!(self.byte, b'}' | 0) {
                return Ok(());
            }
            let (start, spacing) = (self.at, self.spacing());
            if let Err(error) = self.statement(list) {
                let invalid = self.recover_statement(start, error)?;
                list.push(Node::placed(StatementKind::Invalid(invalid), self.since(start), spacing));
            }
        }
    }

    /// Appends one statement.
    #[inline]
    pub(crate) fn statement(&mut self, list: &mut Vec<Statement>) -> Result<()> {
        let (start, spacing) = (self.at, self.spacing());
        let kind = match self.byte {
            b'.' => self.directive()?,
            b'{' => {
                // The enclosing list has room to spare, so a block is built there and then allocated once.
                let first = list.len();
                self.nested(|this| this.block(list))?;
                StatementKind::Block(list.drain(first..).collect())
            }
            _ => self.instruction_or_label()?,
        };
        list.push(Node::placed(kind, self.since(start), spacing));
        Ok(())
    }

    #[inline]
    fn instruction_or_label(&mut self) -> Result<StatementKind> {
        let mut guard = None;
        if self.byte == b'@' && self.byte_at(self.at + 1) != b'@' {
            self.advance(1);
            let negated = self.eat(b'!');
            guard = Some(Box::new(Guard { predicate: self.name()?, negated }));
        }
        let head = self.head()?;
        if self.byte == b':' && guard.is_none() {
            return self.labelled(head.start, head.text);
        }
        let instruction = self.instruction(guard, head)?;
        self.expect(b';')?;
        Ok(instruction)
    }

    /// A label, or a directive that has one, from the `:`.
    fn labelled(&mut self, start: usize, text: &str) -> Result<StatementKind> {
        if Name::is_reserved(text) || text.contains('.') && (text.contains(':') || !Name::is_identifier(text)) {
            return Err(self.error_since(start, format!("{} cannot be a label", quoted(text))));
        }
        let label = Name::from_token(&self.text[start..], text.len());
        self.advance(1);
        let kind = if !matches!(self.rest().as_bytes(), [b'.', b'b' | b'c', ..]) {
            return Ok(StatementKind::Label(label));
        } else if self.eat_word(".callprototype") {
            let mut signature = Signature { results: self.parameters()?.unwrap_or_default(), ..Signature::default() };
            self.expect_word("_")?;
            self.signature_end(&mut signature, FunctionKind::Func)?;
            CallPrototype { label, signature }.into()
        } else if self.eat_word(".calltargets") {
            CallTargets { label, functions: self.separated(Self::name)? }.into()
        } else if self.eat_word(".branchtargets") {
            let target = |this: &mut Self| Ok(BranchTarget { name: this.name()?, range: this.range()? });
            BranchTargets { label, targets: self.separated(target)? }.into()
        } else {
            return Ok(StatementKind::Label(label));
        };
        self.expect(b';')?;
        Ok(kind)
    }

    #[inline(never)]
    fn directive(&mut self) -> Result<StatementKind> {
        let word = self.peek_dot_word();
        Ok(match word {
            ".loc" => StatementKind::Loc(self.loc()?),
            ".loc_intermediate" => {
                self.advance(word.len());
                StatementKind::LocIntermediate(self.source_position()?)
            }
            ".pragma" => StatementKind::Pragma(self.pragma()?),
            ".alias" => StatementKind::Alias(self.alias()?),
            ".target" => StatementKind::Target(self.target()?),
            _ if starts_storage(word) => StatementKind::Declaration(self.declaration(None)?),
            _ if word == ".func" || linkage(word).is_some() => self.local_prototype()?,
            ".callprototype" | ".calltargets" | ".branchtargets" => {
                return Err(self.error(format!("`{word}` needs a label before it")));
            }
            _ => return Err(self.expected_directive("a statement", DIRECTIVES)),
        })
    }

    fn local_prototype(&mut self) -> Result<StatementKind> {
        let (start, linkage) = (self.here(), self.linkage());
        if self.peek_dot_word() == ".func" {
            let function = self.function_head(linkage)?;
            if self.eat(b';') {
                return Ok(StatementKind::Function(Box::new(function)));
            }
        }
        let error =
            Diagnostic::error(codes::SYNTAX, start, "only a prototype with its `;` can stand inside a function");
        Err(error.with_help("a `}` may be missing before this").into())
    }
}
