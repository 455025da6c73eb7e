//! The parser's state, and its steps from token to token.
//!
//! The cursor always rests on the first byte of a token. Most decisions need only that byte, so a token is scanned
//! only when the grammar asks for it: by [`scan`] if it is of a common kind, and else by the lexer's rules.

use ptx_ast::lexer::scan::{self, Gap};
use ptx_ast::lexer::{TokenKind, first_token};
use ptx_ast::{
    Comment, Diagnostic, LineMarker, MAX_NESTING, Name, Node, Origin, SourceId, Spacing, Span, StringLiteral, Trivia,
    glue,
};

use crate::error::{Result, codes};
use crate::mistakes::DottedNames;
use crate::workspace::Workspace;
use crate::{MAX_INPUT, Options};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct Parser<'a> {
    pub(crate) text: &'a str,
    pub(crate) source: SourceId,
    pub(crate) options: Options,
    /// The offset of the next token.
    pub(crate) at: usize,
    /// Its first byte, or 0 at the end.
    pub(crate) byte: u8,
    /// The line feeds between it and the token or comment before it.
    pub(crate) line_feeds: u32,
    /// Where the last token ended.
    pub(crate) token_end: usize,
    /// The comments that were passed but are not yet in the tree.
    pub(crate) pending: Vec<Node<Trivia>>,
    /// The faults so far, if the parser goes on after one.
    pub(crate) errors: Option<Vec<Diagnostic>>,
    pub(crate) dotted_names: DottedNames<'a>,
    pub(crate) depth: usize,
    /// How far the search for the end of a body has got.
    pub(crate) measured: usize,
    pub(crate) workspace: Workspace,
}

/// Where a node begins.
#[derive(Clone, Copy)]
pub(crate) struct Begin {
    pub(crate) start: usize,
    spacing: Spacing,
}

/// A name that the cursor has passed. It becomes a [`Name`] where that will stay, which saves a slow copy.
#[derive(Clone, Copy)]
pub(crate) struct PassedName {
    start: usize,
    length: usize,
}

/// Pushes what `make` gives. Knowing that there is room lets the compiler build the value in its place.
#[inline(always)]
pub(crate) fn push_with<T>(list: &mut Vec<T>, make: impl FnOnce() -> T) -> &mut T {
    list.reserve(1);
    assert!(list.len() < list.capacity());
    list.push_mut(make())
}

impl<'a> Parser<'a> {
    #[inline(always)]
    pub(crate) fn new(text: &'a str, source: SourceId, options: Options) -> Result<Self> {
        Ok(Self::starting_at(0, without_final_nul(text, source)?, source, options))
    }

    /// The text must be one that [`without_final_nul`] gives.
    #[inline(always)]
    pub(crate) fn starting_at(start: usize, text: &'a str, source: SourceId, options: Options) -> Self {
        let mut parser = Self {
            text,
            source,
            options,
            at: 0,
            byte: 0,
            line_feeds: 0,
            token_end: 0,
            pending: Vec::new(),
            errors: None,
            dotted_names: DottedNames::default(),
            depth: 0,
            measured: 0,
            workspace: Workspace::take(),
        };
        parser.advance(if start == 0 && text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { start });
        parser
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// [`Parser::rest`] as bytes, which is faster.
    #[inline(always)]
    pub(crate) fn ahead(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    pub(crate) fn byte_at(&self, offset: usize) -> u8 {
        scan::byte_at(self.text, offset)
    }

    #[inline]
    pub(crate) fn at_end(&self) -> bool {
        self.byte == 0
    }

    /// The next token.
    #[inline]
    pub(crate) fn peek(&self) -> (Option<TokenKind>, &'a str) {
        let (kind, length) = first_token(self.rest());
        (kind, &self.rest()[..length])
    }

    /// The next token if it starts with a dot, or else "".
    #[inline(never)]
    pub(crate) fn peek_dot_word(&self) -> &'a str {
        scan::dot_word(self.text, self.at)
    }

    /// Moves past a token of this length, and past the white space and comments after it.
    #[inline(never)]
    pub(crate) fn advance(&mut self, length: usize) {
        self.advance_inline(length);
    }

    /// [`Parser::advance`], for the few loops in which the call would show.
    #[inline(always)]
    pub(crate) fn advance_inline(&mut self, length: usize) {
        self.token_end = self.at + length;
        let gap = scan::gap(self.text, self.token_end);
        self.pass(gap);
        if gap.may_precede_trivia {
            self.skip_trivia();
        }
    }

    #[inline(always)]
    pub(crate) fn pass(&mut self, gap: Gap) {
        (self.at, self.byte, self.line_feeds) = (gap.end, gap.next, gap.line_feeds);
    }

    /// Stops at a malformed comment or marker, so that whatever expects a token there reports it.
    #[inline(never)]
    fn skip_trivia(&mut self) {
        loop {
            let (start, spacing) = (self.at, self.spacing());
            let length = if self.ahead().starts_with(b"//") {
                let length = scan::line_length(self.text, start);
                let (text, origin) = (self.text, self.span(start, start + length));
                let comment = || glue::comment_from_token(text, start + "//".len(), length - "//".len());
                push_with(&mut self.pending, || Node::placed(comment().into(), origin, spacing));
                length
            } else {
                let Some((trivia, length)) = self.rare_trivia() else { return };
                self.pending.push(Node::placed(trivia, self.span(start, start + length), spacing));
                length
            };
            let gap = scan::gap(self.text, start + length);
            self.pass(gap);
            if !gap.may_precede_trivia {
                return;
            }
        }
    }

    /// The block comment or line marker at the cursor, and its length.
    #[inline(never)]
    fn rare_trivia(&self) -> Option<(Trivia, usize)> {
        match self.peek() {
            (Some(TokenKind::Comment), text) => Some((Comment::block(&text[2..text.len() - 2]).into(), text.len())),
            (Some(TokenKind::LineMarker), text) => Some((Trivia::LineMarker(line_marker(text)?), text.len())),
            _ => None,
        }
    }

    /// Moves the comments that were passed into a list of the tree.
    #[inline]
    pub(crate) fn flush_trivia<K>(&mut self, list: &mut impl Extend<Node<K>>, wrap: impl Fn(Trivia) -> K) {
        if !self.pending.is_empty() {
            list.extend(self.pending.drain(..).map(|node| node.map(&wrap)));
        }
    }

    /// The white space before the next token.
    #[inline]
    pub(crate) fn spacing(&self) -> Spacing {
        match self.line_feeds.min(2) {
            0 => Spacing::SameLine,
            1 => Spacing::NewLine,
            _ => Spacing::BlankLine,
        }
    }

    #[inline]
    pub(crate) fn span(&self, start: usize, end: usize) -> Origin {
        Origin::Text(Span { source: self.source, start: start as u32, end: end as u32 })
    }

    /// The tokens from `start` up to the cursor.
    #[inline]
    pub(crate) fn since(&self, start: usize) -> Origin {
        self.span(start, self.token_end.max(start))
    }

    #[inline(always)]
    pub(crate) fn begin(&self) -> Begin {
        Begin { start: self.at, spacing: self.spacing() }
    }

    /// Appends the node that ends at the cursor. `kind` is made in its place, which saves a large copy.
    #[inline(always)]
    pub(crate) fn append<'l, K>(
        &self,
        list: &'l mut Vec<Node<K>>,
        begin: Begin,
        kind: impl FnOnce(&Self) -> K,
    ) -> &'l mut Node<K> {
        let origin = self.since(begin.start);
        push_with(list, || Node::placed(kind(self), origin, begin.spacing))
    }

    /// Parses something one level deeper.
    #[inline]
    pub(crate) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::error(codes::LIMIT, self.here(), message).into());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.byte == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_punctuation(punctuation)) }
    }

    #[cold]
    fn expected_punctuation(&self, punctuation: u8) -> Box<Diagnostic> {
        let mut error = self.expected(&format!("`{}`", char::from(punctuation)));
        if punctuation == b';' && self.line_feeds > 0 {
            error.related = Some((self.span(self.token_end, self.token_end), "the statement ends here".into()));
        }
        error
    }

    /// Moves past the next token if it is this word.
    #[inline]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.ahead().starts_with(word.as_bytes()) && self.word_length() == word.len();
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline]
    pub(crate) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// One or more of something, between commas.
    #[inline]
    pub(crate) fn separated<T, List: Default + Extend<T>>(
        &mut self,
        mut parse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<List> {
        let mut list = List::default();
        loop {
            list.extend([parse(self)?]);
            if !self.eat(b',') {
                return Ok(list);
            }
        }
    }

    /// The length of the identifier, dot word or other token at the cursor.
    #[inline(never)]
    fn word_length(&self) -> usize {
        match scan::identifier(self.text, self.at) {
            0 if self.byte == b'.' => self.peek_dot_word().len(),
            0 => self.peek().1.len(),
            length => length,
        }
    }

    /// The length of the name at the cursor, or 0.
    #[inline(always)]
    pub(crate) fn name_length(&self) -> usize {
        match scan::identifier(self.text, self.at) {
            // No keyword or opcode starts with these.
            length if length == 0 || matches!(self.byte, b'$' | b'%') => length,
            length => self.unreserved_length(length),
        }
    }

    #[inline]
    fn unreserved_length(&self, length: usize) -> usize {
        if self.byte_at(self.at + length) == b'.' {
            self.dotted_length(length)
        } else if length >= "WARP_SZ".len() && self.is_reserved(length) {
            0
        } else {
            length
        }
    }

    #[inline(never)]
    fn is_reserved(&self, length: usize) -> bool {
        Name::is_reserved(&self.rest()[..length])
    }

    /// An opcode such as `mul.lo` is one token to ptxas, and so can be a name.
    #[cold]
    fn dotted_length(&self, first: usize) -> usize {
        let name = ptx_ast::ISA.longest_name(&self.rest()[..self.joined_length(Some(8))]).map(|(name, _)| name);
        name.filter(|name| !name.contains(':')).map_or(if self.is_reserved(first) { 0 } else { first }, str::len)
    }

    /// The length of the word at the cursor together with the modifiers that touch it, or the first few of those.
    pub(crate) fn joined_length(&self, most: Option<usize>) -> usize {
        let mut length = scan::identifier(self.text, self.at);
        for _ in 0..most.unwrap_or(usize::MAX) {
            match scan::dot_word(self.text, self.at + length).len() {
                0 => break,
                more => length += more,
            }
        }
        length
    }

    /// Takes the next `length` bytes as a name.
    pub(crate) fn take_name(&mut self, length: usize) -> Name {
        let start = self.at;
        self.advance(length);
        self.name_at(start, length)
    }

    #[inline(always)]
    pub(crate) fn name_at(&self, start: usize, length: usize) -> Name {
        glue::name_from_token(self.text, start, length)
    }

    /// Moves past the name at the cursor, if there is one.
    #[inline(always)]
    pub(crate) fn pass_name(&mut self) -> Option<PassedName> {
        let name = PassedName { start: self.at, length: self.name_length() };
        if name.length == 0 {
            return None;
        }
        self.advance_inline(name.length);
        Some(name)
    }

    /// Moves past the `_` that stands for a name in a prototype, if it is next.
    pub(crate) fn pass_underscore(&mut self) -> Option<PassedName> {
        let name = PassedName { start: self.at, length: 1 };
        self.eat(b'_').then_some(name)
    }

    #[inline(always)]
    pub(crate) fn name_of(&self, name: PassedName) -> Name {
        self.name_at(name.start, name.length)
    }

    #[inline(never)]
    pub(crate) fn try_name(&mut self) -> Option<Name> {
        self.pass_name().map(|name| self.name_of(name))
    }

    #[inline]
    pub(crate) fn name(&mut self) -> Result<Name> {
        self.try_name().ok_or_else(|| self.expected_name())
    }

    pub(crate) fn string(&mut self) -> Result<StringLiteral> {
        let (Some(TokenKind::String), text) = self.peek() else { return Err(self.expected("a string")) };
        if !text.is_ascii() {
            return Err(self.error("a string can hold only ASCII characters"));
        }
        self.advance(text.len());
        Ok(StringLiteral::new(&glue::unix_lines(&text[1..text.len() - 1])))
    }
}

/// A C string that was saved whole ends with NUL. One anywhere else is an error, as is a text that is too long.
pub(crate) fn without_final_nul(text: &str, source: SourceId) -> Result<&str> {
    if text.len() > MAX_INPUT {
        return Err(Diagnostic::error(codes::LIMIT, Origin::Unknown, "the text is longer than 2 GiB").into());
    }
    let Some(nul) = memchr::memchr(0, text.as_bytes()) else { return Ok(text) };
    if !text[nul..].trim_start_matches(['\0', '\r', '\n']).is_empty() {
        let origin = Origin::Text(Span { source, start: nul as u32, end: nul as u32 + 1 });
        let error = Diagnostic::error(codes::SYNTAX, origin, "a NUL byte cannot stand in PTX text");
        return Err(error.with_help("this may be a binary file, or text saved as UTF-16 instead of UTF-8").into());
    }
    Ok(&text[..nul])
}

/// Reads `#line N "file"` or `# N "file" flags`.
fn line_marker(text: &str) -> Option<LineMarker> {
    let (start, rest) = text[1..].split_once('"')?;
    let (file, flags) = rest.split_once('"')?;
    let after_keyword = start.trim_ascii().strip_prefix("line");
    let digits = after_keyword.unwrap_or(start).trim_ascii();
    let is_blank = |c: char| c.is_ascii_whitespace();
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_spaced = start.ends_with(is_blank) && (flags.is_empty() || flags.starts_with(is_blank));
    let flag = |flag: &str| flag.parse().ok().filter(|_| flag.len() == 1);
    let flags: ptx_ast::ThinVec<_> = flags.split_ascii_whitespace().map(flag).collect::<Option<_>>()?;
    let flags = (after_keyword.is_none() || !flags.is_empty()).then_some(flags);
    // ptxas takes any number of digits.
    let line = digits.parse().unwrap_or(u32::MAX);
    (is_number && is_spaced && file.is_ascii()).then(|| LineMarker { line, file: file.into(), flags })
}
