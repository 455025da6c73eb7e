//! Instructions: looks the mnemonic up, reads the operands, and picks the generated parser.

use ptx_ast::glue::Parse;
use ptx_ast::lexer::scan;
use ptx_ast::lexer::tokenize;
use ptx_ast::tables::{Mismatch, Word, quoted};
use ptx_ast::{Diagnostic, ISA, Instruction, Name, Operand, UnknownInstruction};

use crate::cursor::Parser;
use crate::error::Result;
use crate::operand::Parentheses;
use crate::workspace::{Layout, Resolved};

/// After this many faults, unknown opcodes get no suggestion, which is the costly part of reporting one.
const MOST_SUGGESTIONS: usize = 1000;

/// A word with the modifiers that touch it: a mnemonic, or a label if `:` follows.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    start: usize,
    pub(crate) length: usize,
    /// Its index in the workspace, if it was seen before.
    known: Option<u32>,
}

/// An instruction that has been read.
pub(crate) enum Read {
    /// This parser makes it from the workspace. With it comes the modifier that was dropped, if any.
    Known(Parse, Word),
    Unknown(Box<UnknownInstruction>),
}

impl<'a> Parser<'a> {
    #[inline(always)]
    pub(crate) fn head(&mut self) -> Result<Head> {
        let start = self.at;
        // A mnemonic that was seen before needs no lexing.
        let (known, length) = match self.workspace.recognize(self.ahead()) {
            Some((index, length)) => (Some(index), length),
            None => (None, self.head_length()?),
        };
        self.advance_inline(length);
        Ok(Head { start, length, known })
    }

    #[inline(never)]
    fn head_length(&self) -> Result<usize> {
        match scan::identifier(self.text, self.at) {
            0 => Err(self.expected("an instruction, a label or a directive")),
            length if self.byte_at(self.at + length) == b'.' => Ok(self.joined_length(None)),
            length => Ok(length),
        }
    }

    /// Finds the meaning of a mnemonic that is new, or that has white space in it. A failure gives its whole spelling.
    #[inline(never)]
    fn resolve(&mut self, head: Head) -> std::result::Result<u32, Box<(String, Mismatch)>> {
        let joined = &self.text[head.start..head.start + head.length];
        let (mut spelling, mut spaced) = (joined.to_owned(), Vec::new());
        while let word = self.peek_dot_word()
            && !word.is_empty()
        {
            spaced.push(word);
            spelling.extend([" ", word]);
            self.advance(word.len());
        }
        let is_flooded = self.errors.as_ref().is_some_and(|errors| errors.len() > MOST_SUGGESTIONS);
        let needs_help = !is_flooded && !self.options.unknown_instructions;
        let index = self.workspace.index_of(spelling.as_bytes(), || {
            if !needs_help && ISA.longest_name(joined).is_none() {
                let message = format!("unknown instruction {}", quoted(joined));
                return Err(Mismatch { code: Mismatch::UNKNOWN_OPCODE, message, culprit: None, help: None });
            }
            ISA.read_mnemonic(joined, &spaced)
        });
        index.map_err(|mismatch| Box::new((spelling, mismatch)))
    }

    /// The rest of an instruction, up to its `;`.
    #[inline(always)]
    pub(crate) fn instruction(&mut self, head: Head) -> Result<Read> {
        let index = match head.known.filter(|_| self.byte != b'.').map_or_else(|| self.resolve(head), Ok) {
            Ok(index) => index,
            Err(failure) => return self.unknown_instruction(head, &failure.0, Vec::new(), failure.1),
        };
        let parentheses = self.workspace.resolved(index).0.parentheses;
        let count = match self.byte {
            b';' | 0 => 0,
            _ => self.operands(parentheses).map_err(|error| self.bad_operands(head, index, error))?,
        };

        let presence = match self.workspace.resolved(index).0.layouts.get(count) {
            Some(Layout::Only(presence)) => Some(*presence),
            Some(Layout::Several) => self.workspace.layout_by_brackets(index, count),
            Some(Layout::None) | None => None,
        };
        let Some(presence) = presence else { return self.wrong_count(head, index, count) };
        let (Resolved { mnemonic, parse, dropped, .. }, parts) = self.workspace.resolved(index);
        parts.modifiers = mnemonic.modifiers;
        parts.arrange(presence);
        Ok(Read::Known(*parse, *dropped))
    }

    /// The fault in an instruction's operands. If it takes none and ends its line, as `ret` does, that is its `;`.
    #[cold]
    fn bad_operands(&mut self, head: Head, index: u32, error: Box<Diagnostic>) -> Box<Diagnostic> {
        self.workspace.discard_operands();
        let takes_none = self.workspace.resolved(index).0.layouts[1..].iter().all(|layout| *layout == Layout::None);
        self.rewind(head.start);
        self.advance(head.length);
        let ends_line = takes_none && self.line_feeds > 0 && self.byte != b'.';
        if ends_line { self.expect(b';').err().unwrap_or(error) } else { error }
    }

    #[cold]
    fn wrong_count(&mut self, head: Head, index: u32, count: usize) -> Result<Read> {
        let (resolved, parts) = self.workspace.resolved(index);
        let mnemonic = resolved.mnemonic;
        let mut operands: Vec<_> = parts.operands.iter().take(count).cloned().collect();
        operands.append(&mut self.workspace.surplus);
        self.workspace.discard_operands();
        if !matches!(self.byte, b';' | 0) {
            let error = self.expected("`,` or `;`");
            return Err(self.bad_operands(head, index, error));
        }
        self.unknown_instruction(head, &mnemonic.to_string(), operands, Mismatch::operand_count(&mnemonic, count))
            .map_err(|error| self.bad_operands(head, index, error))
    }

    /// Keeps an instruction that matches no form, if the options say so. Its operands may still be ahead.
    #[cold]
    fn unknown_instruction(
        &mut self,
        head: Head,
        spelling: &str,
        mut operands: Vec<Operand>,
        mismatch: Mismatch,
    ) -> Result<Read> {
        // `mul .wide.s32` is not new but wrong, and would print as the valid `mul.wide.s32`.
        let is_split_name = || spelling.contains(' ') && ISA.mnemonic(&spelling.replace(' ', ""), &[]).is_ok();
        if !self.options.unknown_instructions || is_split_name() {
            // A stray byte ends a mnemonic early, and is then the real fault.
            let is_cut_short = self.at == self.token_end && !self.at_end() && self.peek().0.is_none();
            let error = Diagnostic::mismatch(self.since(head.start), mismatch);
            return Err(if is_cut_short { self.expected("a modifier") } else { error.into() });
        }
        if !matches!(self.byte, b';' | 0) {
            operands = self.separated(|this| this.operand(Parentheses::Either))?;
        }
        let mut words = tokenize(spelling).flatten().map(|token| token.text);
        let opcode = Name::new(&words.next().unwrap_or_default());
        Ok(Read::Unknown(Box::new(UnknownInstruction { guard: None, opcode, modifiers: words.collect(), operands })))
    }

    pub(crate) fn lone_instruction(&mut self) -> Result<Instruction> {
        if self.byte == b'@' {
            return Err(self.error("a guard belongs to a statement, not to an instruction: use `parse_statement`"));
        }
        let head = self.head()?;
        let Read::Known(parse, _) = self.instruction(head)? else {
            return Err(self.error_since(head.start, "the spec lacks this instruction"));
        };
        self.eat(b';');
        Ok(self.workspace.parts.assemble(parse))
    }
}
