//! Function bodies.

use ptx_ast::glue::{Parts, note_dropped_modifier};
use ptx_ast::lexer::scan;
use ptx_ast::tables::{Word, quoted};
use ptx_ast::{
    BranchTarget, BranchTargets, CallPrototype, CallTargets, Diagnostic, FunctionKind, Guard, Loc, Name, Signature,
    Statement, StatementKind,
};

use crate::cursor::{Begin, Parser};
use crate::declaration::{linkage, starts_storage};
use crate::error::{Result, codes};
use crate::instruction::Read;

pub(crate) const DIRECTIVES: &[&str] = &[".reg", ".local", ".shared", ".param", ".const", ".global", ".loc", ".pragma"];

impl<'a> Parser<'a> {
    /// A function's body, from its `{`.
    pub(crate) fn body(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::with_capacity(self.guess_body_length());
        self.block(&mut statements)?;
        if statements.capacity() > statements.len() + 8 {
            statements.shrink_to_fit();
        }
        Ok(statements)
    }

    /// A body usually has a statement to a line. Braces in comments only make the guess worse.
    fn guess_body_length(&mut self) -> usize {
        const SHORTEST_LINE: usize = 8;
        if self.at < self.measured {
            return 0;
        }
        let (rest, mut depth) = (self.ahead(), 0usize);
        let closes_body = |&brace: &usize| {
            depth = if rest[brace] == b'{' { depth + 1 } else { depth - 1 };
            depth == 0
        };
        let end = memchr::memchr2_iter(b'{', b'}', rest).find(closes_body).unwrap_or(rest.len());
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

    /// Appends statements up to a `}`, the next function or the end.
    pub(crate) fn statements(&mut self, list: &mut Vec<Statement>) -> Result<()> {
        while self.flat_statements(list)? {
            let begin = self.begin();
            self.nested_block(list, begin)?;
        }
        Ok(())
    }

    /// The same, but stops at a `{` too and tells whether it has. This keeps its large frame out of the recursion.
    #[inline(never)]
    fn flat_statements(&mut self, list: &mut Vec<Statement>) -> Result<bool> {
        loop {
            // Doubling could leave half of the largest allocation of a parse unused.
            if list.capacity() - list.len() < self.pending.len() + usize::from(self.byte != b'}') {
                list.reserve_exact(self.pending.len() + list.len() / 4 + 8);
            }
            self.flush_trivia(list, StatementKind::Trivia);
            let begin = self.begin();
            let result = match self.byte {
                b'{' | b'}' | 0 => return Ok(self.byte == b'{'),
                b'.' => self.directive(list, begin),
                _ => self.instruction_or_label(list, begin),
            };
            if let Err(error) = result {
                if self.stop_at_next_function(begin.start) {
                    return Ok(false);
                }
                let invalid = self.recover_statement(begin.start, error)?;
                self.append(list, begin, |_| StatementKind::Invalid(invalid));
            }
        }
    }

    /// Appends one statement.
    pub(crate) fn statement(&mut self, list: &mut Vec<Statement>) -> Result<()> {
        let begin = self.begin();
        match self.byte {
            b'.' => self.directive(list, begin),
            b'{' => self.nested_block(list, begin),
            _ => self.instruction_or_label(list, begin),
        }
    }

    #[inline(never)]
    fn nested_block(&mut self, list: &mut Vec<Statement>, begin: Begin) -> Result<()> {
        // The enclosing list has room to spare, so a block is built there and then allocated once.
        let first = list.len();
        self.nested(|this| this.block(list))?;
        let block = list.split_off(first);
        self.append(list, begin, |_| StatementKind::Block(block));
        Ok(())
    }

    #[inline(always)]
    fn instruction_or_label(&mut self, list: &mut Vec<Statement>, begin: Begin) -> Result<()> {
        let guard = if self.byte == b'@' && self.byte_at(self.at + 1) != b'@' { Some(self.guard()?) } else { None };
        let head = self.head()?;
        if self.byte == b':' && guard.is_none() {
            return self.labelled(list, begin, head.length);
        }
        match self.instruction(head)? {
            Read::Known(parse, dropped) => {
                if self.byte != b';' {
                    self.workspace.discard_operands();
                    return self.expect(b';');
                }
                self.advance_inline(1);
                let unfilled = |_: &Self| StatementKind::Instruction { guard, instruction: Parts::placeholder() };
                let statement = self.append(list, begin, unfilled);
                if let Some(place) = statement.instruction_mut() {
                    parse(&mut self.workspace.parts, place);
                }
                if dropped != Word::NONE {
                    note_dropped_modifier(statement, dropped);
                }
            }
            Read::Unknown(mut unknown) => {
                self.expect(b';')?;
                unknown.guard = guard.map(|guard| *guard);
                self.append(list, begin, |_| StatementKind::UnknownInstruction(unknown));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn guard(&mut self) -> Result<Box<Guard>> {
        self.advance(1);
        let negated = self.eat(b'!');
        Ok(Box::new(Guard { predicate: self.name()?, negated }))
    }

    /// A label, or a directive that has one, from the `:`.
    #[inline(never)]
    fn labelled(&mut self, list: &mut Vec<Statement>, begin: Begin, length: usize) -> Result<()> {
        let text = &self.text[begin.start..begin.start + length];
        let has_modifiers = scan::identifier(self.text, begin.start) < length;
        if Name::is_reserved(text) || has_modifiers && (text.contains(':') || !Name::is_identifier(text)) {
            return Err(self.error_since(begin.start, format!("{} cannot be a label", quoted(text))));
        }
        self.advance(1);
        if matches!(self.ahead(), [b'.', b'b' | b'c', ..])
            && let Some(kind) = self.labelled_directive(self.name_at(begin.start, length))?
        {
            self.append(list, begin, |_| kind);
        } else {
            self.append(list, begin, |this| StatementKind::Label(this.name_at(begin.start, length)));
        }
        Ok(())
    }

    fn labelled_directive(&mut self, label: Name) -> Result<Option<StatementKind>> {
        let kind = if self.eat_word(".callprototype") {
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
            return Ok(None);
        };
        self.expect(b';')?;
        Ok(Some(kind))
    }

    #[inline(never)]
    fn directive(&mut self, list: &mut Vec<Statement>, begin: Begin) -> Result<()> {
        match self.peek_dot_word() {
            ".loc" => {
                self.advance(".loc".len());
                let position = self.source_position()?;
                if self.eat(b',') {
                    let inlined = Some(self.inlined()?);
                    self.append(list, begin, |_| StatementKind::Loc(Loc { position, inlined }));
                } else {
                    self.append(list, begin, |_| StatementKind::Loc(Loc { position, inlined: None }));
                }
            }
            word if starts_storage(word) => {
                let declaration = self.declaration_inline(None, word)?;
                self.append(list, begin, |_| StatementKind::Declaration(declaration));
            }
            word => {
                let kind = self.other_directive(word)?;
                self.append(list, begin, |_| kind);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn other_directive(&mut self, word: &'a str) -> Result<StatementKind> {
        Ok(match word {
            ".loc_intermediate" => {
                self.advance(word.len());
                StatementKind::LocIntermediate(self.source_position()?)
            }
            ".pragma" => StatementKind::Pragma(self.pragma()?),
            ".alias" => StatementKind::Alias(self.alias()?),
            ".target" => StatementKind::Target(self.target()?),
            _ if word == ".func" || linkage(word).is_some() => self.local_prototype()?,
            ".callprototype" | ".calltargets" | ".branchtargets" => {
                return Err(self.error(format!("`{word}` needs a label before it")));
            }
            _ if self.is_at_lone_type() => StatementKind::Declaration(self.declaration(None, word)?),
            _ => return Err(self.expected_directive("a statement", DIRECTIVES)),
        })
    }

    fn local_prototype(&mut self) -> Result<StatementKind> {
        let (start, linkage) = (self.here(), self.linkage(self.peek_dot_word()));
        if self.peek_dot_word() == ".func" {
            let function = self.function_head(linkage)?;
            if self.eat(b';') {
                return Ok(StatementKind::Function(function));
            }
        }
        let error =
            Diagnostic::error(codes::SYNTAX, start, "only a prototype with its `;` can stand inside a function");
        Err(error.with_help("a `}` may be missing before this").into())
    }
}
