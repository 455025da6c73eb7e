//! Finds where to go on after a fault.

use ptx_ast::lexer::TokenKind;
use ptx_ast::{Diagnostic, Invalid, Name};

use crate::cursor::Parser;
use crate::declaration::starts_storage;
use crate::error::{Result, codes};
use crate::mistakes::Cause;

/// Whether an item can start with this word.
pub(crate) fn starts_item(word: &str) -> bool {
    crate::item::DIRECTIVES.contains(&word) || starts_storage(word)
}

impl<'a> Parser<'a> {
    /// Notes a fault and moves the cursor back to `start`, or hands the fault on if the parser must stop.
    ///
    /// Returns the offset and the cause of the fault.
    fn restart(&mut self, start: usize, mut error: Box<Diagnostic>) -> Result<(usize, Cause<'a>)> {
        let fault = error.origin.span().map_or(start, |span| span.start as usize);
        let cause = self.find_cause(start, &mut error);
        let is_new = if let Cause::DottedName(name) = cause { self.dotted_names.insert(name) } else { true };
        match &mut self.errors {
            Some(errors) if error.code != codes::LIMIT => errors.extend(is_new.then_some(*error)),
            _ => return Err(error),
        }
        self.rewind(start);
        Ok((fault, cause))
    }

    pub(crate) fn rewind(&mut self, start: usize) {
        self.pending.clear();
        self.at = start;
        self.advance(0);
    }

    /// Makes a test that moves the cursor, and moves it back.
    pub(crate) fn looking_ahead(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let (cursor, comments) = ((self.at, self.byte, self.line_feeds, self.token_end), self.pending.len());
        let holds = test(self);
        (self.at, self.byte, self.line_feeds, self.token_end) = cursor;
        self.pending.truncate(comments);
        holds
    }

    /// Moves the cursor back to a statement that failed, and tells whether it is a function at the left margin. The
    /// real fault is then a missing `}`.
    #[cold]
    pub(crate) fn stop_at_next_function(&mut self, start: usize) -> bool {
        self.rewind(start);
        self.linkage(self.peek_dot_word());
        let is_function = match self.peek_dot_word() {
            ".entry" => true,
            ".func" => self.function_head(None).is_ok() && self.byte == b'{',
            _ => false,
        };
        self.rewind(start);
        is_function && self.text[..start].ends_with('\n')
    }

    /// Moves past a token, or past text that is none, and collects it if it is a name.
    pub(crate) fn skip_token(&mut self, names: Option<&mut Vec<Name>>) {
        let (kind, text) = self.peek();
        if let (Some(TokenKind::Identifier), Some(names)) = (kind, names) {
            names.push(Name::new(text));
        }
        self.advance(text.len());
    }

    /// Moves past `label` and its `:`, if they are next and no directive belongs to them.
    fn skip_label(&mut self, label: &str) -> bool {
        let skip = |this: &mut Self| {
            this.advance(label.len());
            this.eat(b':') && !matches!(this.peek_dot_word(), ".callprototype" | ".calltargets" | ".branchtargets")
        };
        self.rest().starts_with(label) && self.looking_ahead(skip) && skip(self)
    }

    /// Skips the statement at `start`: past its `;`, or up to a `}` or a line that starts another statement.
    #[cold]
    pub(crate) fn recover_statement(&mut self, start: usize, error: Box<Diagnostic>) -> Result<Invalid> {
        let lacks_semicolon = error.related.is_some();
        let (fault, cause) = self.restart(start, error)?;
        match cause {
            Cause::C => return Ok(self.skip_c_statement()),
            Cause::DottedName(name) if self.skip_label(name) => return Ok(Invalid { names: Vec::new() }),
            _ => {}
        }
        let ends_with_line =
            matches!(self.byte, b'#') || self.peek_dot_word().starts_with(".loc") && self.peek_dot_word() != ".local";
        let (mut declares, mut braces, mut names) = (self.byte == b'.', 0usize, Vec::new());
        loop {
            match self.byte {
                b'{' => braces += 1,
                b'}' => braces = braces.saturating_sub(1),
                b':' => declares = true,
                _ => {}
            }
            let is_last = self.byte == b';';
            self.skip_token(Some(&mut names));
            let starts_another = self.line_feeds > 0
                && (ends_with_line || lacks_semicolon && self.at == fault || self.at >= fault && self.byte == b'@');
            // No block is followed by `;` or `,`, so that is a vector's `}` without its `{`.
            let ends_block = self.byte == b'}' && braces == 0 && !matches!(self.byte_at(self.at + 1), b';' | b',');
            if is_last || starts_another || ends_block || self.at_end() {
                return Ok(Invalid { names: if declares { names } else { Vec::new() } });
            }
        }
    }

    /// Skips the item at `start`, up to a line that starts another. A function's body is still searched for faults.
    #[cold]
    pub(crate) fn recover_item(&mut self, start: usize, error: Box<Diagnostic>) -> Result<Invalid> {
        let (fault, _) = self.restart(start, error)?;
        let (mut is_function, mut has_initializer, mut braces, mut names) = (false, false, 0usize, Vec::new());
        loop {
            is_function |= matches!(self.peek_dot_word(), ".entry" | ".func");
            match self.byte {
                b'{' if is_function && braces == 0 => {
                    self.body()?;
                    return Ok(Invalid { names });
                }
                b'{' => braces += 1,
                b'}' => braces = braces.saturating_sub(1),
                b'=' => has_initializer = true,
                b';' if has_initializer => braces = 0,
                _ => {}
            }
            // Stray statements, as after one `}` too many, are one fault rather than one each.
            let is_last = self.byte == b';' && braces == 0;
            self.skip_token((braces == 0).then_some(&mut names));
            let word = if braces == 0 && (is_last || self.line_feeds > 0) { self.peek_dot_word() } else { "" };
            if self.at_end() || self.at >= fault && crate::item::DIRECTIVES.contains(&word) {
                return Ok(Invalid { names });
            }
        }
    }
}
