//! Instructions: looks the mnemonic up, reads the operands, and hands both to the generated parser.

use std::cell::Cell;

use ptx_ast::glue::Parts;
use ptx_ast::lexer::{TokenKind, tokenize};
use ptx_ast::tables::{MAX_OPERANDS, Mismatch, Presence, Shape};
use ptx_ast::{Diagnostic, Guard, ISA, Instruction, Mnemonic, Name, Operand, StatementKind, UnknownInstruction};
use rustc_hash::FxHashMap;

use crate::cursor::Parser;
use crate::error::{Result, quoted};
use crate::generated::PARSERS;
use crate::operand::Parentheses;

/// The longest spelling that is remembered.
const LONGEST_KEY: usize = 192;
/// The most spellings that are remembered. Real modules have a few hundred.
const MOST_KEYS: usize = 4096;
/// After this many faults, unknown opcodes get no suggestion, which is the costly part of reporting one.
const MOST_SUGGESTIONS: usize = 1000;

/// Which operand fields a given number of operands fills.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    None,
    Only(Presence),
    /// The operands' brackets decide.
    Several,
}

/// What a spelling such as `ld.global.u32` means.
#[derive(Clone, Copy)]
struct Resolved {
    mnemonic: Mnemonic,
    parentheses: Parentheses,
    layouts: [Layout; MAX_OPERANDS + 1],
}

impl Resolved {
    fn new(mnemonic: Mnemonic) -> Self {
        let mut resolved =
            Self { mnemonic, parentheses: Parentheses::Expression, layouts: [Layout::None; MAX_OPERANDS + 1] };
        for form in mnemonic.forms() {
            if form.operands.iter().any(|operand| operand.shape == Shape::List) {
                resolved.parentheses = Parentheses::List;
            }
            for presence in mnemonic.layouts(form.operands) {
                let layout = &mut resolved.layouts[presence.count_ones() as usize];
                let is_alone = *layout == Layout::None || *layout == Layout::Only(presence);
                *layout = if is_alone { Layout::Only(presence) } else { Layout::Several };
            }
        }
        resolved
    }
}

/// The spellings that have been resolved, and room for an instruction's parts.
#[derive(Default)]
pub(crate) struct Tables {
    by_spelling: FxHashMap<Box<[u8]>, u32>,
    resolved: Vec<Resolved>,
    parts: Parts,
}

thread_local! {
    // Resolving a spelling costs as much as parsing dozens of instructions, which small kernels would feel.
    static TABLES: Cell<Option<Box<Tables>>> = const { Cell::new(None) };
}

/// The thread's [`Tables`], on loan to one parser.
pub(crate) struct Workspace(Option<Box<Tables>>);

impl Workspace {
    pub(crate) fn take() -> Self {
        Self(TABLES.try_with(Cell::take).ok().flatten())
    }

    #[inline]
    fn tables(&mut self) -> &mut Tables {
        self.0.get_or_insert_default()
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // A thread that is ending has no further use for them.
        let _ = TABLES.try_with(|tables| tables.set(self.0.take()));
    }
}

/// A word with the modifiers that touch it: a mnemonic, or a label if `:` follows.
pub(crate) struct Head<'a> {
    pub(crate) start: usize,
    pub(crate) text: &'a str,
    known: Option<u32>,
}

impl<'a> Parser<'a> {
    #[inline]
    pub(crate) fn head(&mut self) -> Result<Head<'a>> {
        // A mnemonic nearly always ends at white space or `;`, and one that was seen before needs no lexing.
        let (start, rest) = (self.at, self.rest());
        let guess = rest.bytes().take(LONGEST_KEY + 1).position(|byte| byte <= b' ' || byte == b';').unwrap_or(0);
        let known = self.workspace.tables().by_spelling.get(&rest.as_bytes()[..guess]).copied();
        let length = match known {
            Some(_) => guess,
            None if self.peek().0 == Some(TokenKind::Identifier) => self.joined_length(None),
            None => return Err(self.expected("an instruction, a label or a directive")),
        };
        self.advance(length);
        Ok(Head { start, text: &rest[..length], known })
    }

    /// Finds the meaning of a mnemonic that is new, or that has white space in it.
    #[inline(never)]
    fn resolve(&mut self, head: &Head<'a>, spaced: &mut Vec<&'a str>) -> std::result::Result<u32, Mismatch> {
        while let word @ [_, ..] = self.peek_dot_word().as_bytes() {
            spaced.push(&self.rest()[..word.len()]);
            self.advance(word.len());
        }
        if self.errors.as_ref().is_some_and(|errors| errors.len() > MOST_SUGGESTIONS)
            && ISA.longest_name(head.text).is_none()
        {
            let message = format!("unknown instruction {}", quoted(head.text));
            return Err(Mismatch { code: Mismatch::UNKNOWN_OPCODE, message, culprit: None, help: None });
        }
        let tables = self.workspace.tables();
        let key = spaced.iter().fold(head.text.to_owned(), |key, word| key + " " + word).into_bytes();
        if let Some(&index) = tables.by_spelling.get(&key[..]) {
            return Ok(index);
        }
        let resolved = Resolved::new(ISA.mnemonic(head.text, spaced)?);
        if tables.resolved.len() == MOST_KEYS {
            tables.resolved.clear();
            tables.by_spelling.clear();
        }
        let index = tables.resolved.len() as u32;
        tables.resolved.push(resolved);
        if key.len() <= LONGEST_KEY {
            tables.by_spelling.insert(key.into(), index);
        }
        Ok(index)
    }

    /// The rest of an instruction, up to its `;`.
    #[inline]
    pub(crate) fn instruction(&mut self, guard: Option<Box<Guard>>, head: Head<'a>) -> Result<StatementKind> {
        let mut spaced = Vec::new();
        let index = match head.known.filter(|_| self.byte != b'.').map_or_else(|| self.resolve(&head, &mut spaced), Ok)
        {
            Ok(index) => index as usize,
            Err(mismatch) => return self.unknown_instruction(guard, &head, &spaced, Vec::new(), mismatch),
        };

        let parentheses = self.workspace.tables().resolved[index].parentheses;
        let (mut count, mut surplus) = (0, Vec::new());
        if !matches!(self.byte, b';' | 0) {
            loop {
                let operand = self.operand(parentheses)?;
                match self.workspace.tables().parts.operands.get_mut(count) {
                    Some(place) => *place = operand,
                    None => surplus.push(operand),
                }
                count += 1;
                if !self.eat(b',') {
                    break;
                }
            }
        }

        let Tables { resolved, parts, .. } = self.workspace.tables();
        let Resolved { mnemonic, layouts, .. } = &resolved[index];
        let presence = match layouts.get(count) {
            Some(Layout::Only(presence)) => Some(*presence),
            Some(Layout::Several) => layout_by_brackets(mnemonic, &parts.operands[..count]),
            Some(Layout::None) | None => None,
        };
        let Some(presence) = presence else {
            let mismatch = Mismatch::operand_count(mnemonic, count);
            let operands = parts.operands.iter().take(count).cloned().chain(surplus).collect();
            if !matches!(self.byte, b';' | 0) {
                return Err(self.expected("`,` or `;`"));
            }
            return self.unknown_instruction(guard, &head, &spaced, operands, mismatch);
        };
        (parts.modifiers, parts.presence) = (mnemonic.modifiers, presence);
        Ok(StatementKind::Instruction { guard, instruction: PARSERS[usize::from(mnemonic.info.index)](parts) })
    }

    /// Keeps an instruction that matches no form, if the options say so. Its operands may still be ahead.
    #[cold]
    fn unknown_instruction(
        &mut self,
        guard: Option<Box<Guard>>,
        head: &Head<'a>,
        spaced: &[&str],
        mut operands: Vec<Operand>,
        mismatch: Mismatch,
    ) -> Result<StatementKind> {
        if !self.options.unknown_instructions {
            // A stray byte ends a mnemonic early, and is then the real fault.
            let is_cut_short = self.at == self.token_end && !self.at_end() && self.peek().0.is_none();
            let error = Diagnostic::mismatch(self.since(head.start), mismatch);
            return Err(if is_cut_short { self.expected("a modifier") } else { error.into() });
        }
        if !matches!(self.byte, b';' | 0) {
            operands = self.separated(|this| this.operand(Parentheses::Either))?;
        }
        let mut words = tokenize(head.text).flatten().map(|token| token.text);
        let opcode = Name::new(&words.next().unwrap_or_default());
        let modifiers = words.chain(spaced.iter().map(|&word| word.into())).collect();
        let unknown = UnknownInstruction { guard: guard.map(|guard| *guard), opcode, modifiers, operands };
        Ok(StatementKind::UnknownInstruction(Box::new(unknown)))
    }

    pub(crate) fn lone_instruction(&mut self) -> Result<Instruction> {
        if self.byte == b'@' {
            return Err(self.error("a guard belongs to a statement, not to an instruction: use `parse_statement`"));
        }
        let head = self.head()?;
        let StatementKind::Instruction { instruction, .. } = self.instruction(None, head)? else {
            return Err(self.error_since(0, "the spec lacks this instruction"));
        };
        self.eat(b';');
        Ok(instruction)
    }
}

fn layout_by_brackets(mnemonic: &Mnemonic, operands: &[Operand]) -> Option<Presence> {
    let written: Vec<_> = operands.iter().map(Operand::brackets).collect();
    mnemonic.choose_layout(mnemonic.forms().map(|form| form.operands), &written)
}
