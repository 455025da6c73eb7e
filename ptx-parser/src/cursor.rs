//! The parser's state, and its steps from token to token.
//!
//! The cursor always rests on the first byte of a token. Most decisions need only that byte, so the lexer runs only
//! for words, numbers and strings, and not even for the plainest of those.

use ptx_ast::lexer::{TokenKind, first_token, line_length, name_bytes};
use ptx_ast::{
    Comment, Diagnostic, LineMarker, MAX_NESTING, Name, Node, Origin, SourceId, Spacing, Span, StringLiteral, Trivia,
    glue,
};

use crate::error::{Result, codes};
use crate::mistakes::DottedNames;
use crate::workspace::Workspace;
use crate::{MAX_INPUT, Options};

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

/// Whether a name can start with this byte.
#[inline]
pub(crate) fn starts_name(byte: u8) -> bool {
    byte == b'%' || byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'$')
}

/// Pushes what `make` gives. Knowing that there is room lets the compiler build the value in its place.
#[inline(always)]
pub(crate) fn push_with<T>(list: &mut Vec<T>, make: impl FnOnce() -> T) {
    if list.len() < list.capacity() { list.push(make()) } else { push_growing(list, make()) }
}

#[cold]
#[inline(never)]
fn push_growing<T>(list: &mut Vec<T>, value: T) {
    list.push(value);
}

/// What a byte does between tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    Blank,
    LineFeed,
    MayStartTrivia,
    Ends,
}

static GAPS: [Gap; 256] = {
    let (mut gaps, mut byte) = ([Gap::Ends; 256], 0);
    while byte < gaps.len() {
        gaps[byte] = match byte as u8 {
            b' ' | b'\t' | b'\r' | 0x0c | 0x1a => Gap::Blank,
            b'\n' => Gap::LineFeed,
            b'/' | b'#' => Gap::MayStartTrivia,
            _ => Gap::Ends,
        };
        byte += 1;
    }
    gaps
};

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a str, source: SourceId, options: Options) -> Result<Self> {
        if text.len() > MAX_INPUT {
            return Err(Diagnostic::error(codes::LIMIT, Origin::Unknown, "the text is longer than 2 GiB").into());
        }
        // A C string that was saved whole ends with NUL.
        let nul = memchr::memchr(0, text.as_bytes()).unwrap_or(text.len());
        if !text[nul..].trim_start_matches(['\0', '\r', '\n']).is_empty() {
            let origin = Origin::Text(Span { source, start: nul as u32, end: nul as u32 + 1 });
            let error = Diagnostic::error(codes::SYNTAX, origin, "a NUL byte cannot stand in PTX text");
            return Err(error.with_help("this may be a binary file, or text saved as UTF-16 instead of UTF-8").into());
        }
        let mut parser = Self {
            text: &text[..nul],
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
        parser.advance(text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len());
        Ok(parser)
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
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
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
    #[inline]
    pub(crate) fn peek_dot_word(&self) -> &'a str {
        let [b'.', rest @ ..] = self.ahead() else { return "" };
        let length = name_bytes(rest);
        if rest.first().is_some_and(u8::is_ascii_alphabetic) && !matches!(rest.get(length), Some(b':' | b'[')) {
            let word = &self.text[self.at..=self.at + length];
            // This word starts a longer token.
            return if word == ".source_begin" { "" } else { word };
        }
        if let (Some(TokenKind::DotWord), word) = self.peek() { word } else { "" }
    }

    /// Moves past a token of this length, and past the white space and comments after it.
    #[inline(always)]
    pub(crate) fn advance(&mut self, length: usize) {
        self.token_end = self.at + length;
        if self.skip_blanks(self.token_end) == Gap::MayStartTrivia {
            self.skip_trivia();
        }
    }

    /// Moves to the token at `at`, which is on the same line as the one that ends at `token_end`.
    #[inline(always)]
    pub(crate) fn jump(&mut self, token_end: usize, at: usize) {
        (self.token_end, self.at, self.byte, self.line_feeds) = (token_end, at, self.byte_at(at), 0);
    }

    /// [`Parser::advance`], but faster if the white space after the token is exactly `gap`.
    #[inline(always)]
    pub(crate) fn advance_over<const N: usize>(&mut self, length: usize, gap: &[u8; N]) {
        let end = self.at + length;
        match self.text.as_bytes().get(end..=end + N) {
            Some([found @ .., next]) if found == gap && GAPS[usize::from(*next)] == Gap::Ends => {
                (self.token_end, self.at, self.byte) = (end, end + N, *next);
                self.line_feeds = gap.iter().map(|&byte| u32::from(byte == b'\n')).sum();
            }
            _ => self.advance(length),
        }
    }

    #[inline(always)]
    fn skip_blanks(&mut self, mut at: usize) -> Gap {
        let mut line_feeds = 0;
        loop {
            let byte = self.byte_at(at);
            let gap = GAPS[usize::from(byte)];
            if !matches!(gap, Gap::Blank | Gap::LineFeed) {
                (self.at, self.byte, self.line_feeds) = (at, byte, line_feeds);
                return gap;
            }
            line_feeds += u32::from(gap == Gap::LineFeed);
            at += 1;
        }
    }

    /// Stops at a malformed comment or marker, so that whatever expects a token there reports it.
    #[inline(never)]
    fn skip_trivia(&mut self) {
        while matches!(self.byte, b'/' | b'#') {
            let (start, spacing) = (self.at, self.spacing());
            let length = if self.ahead().starts_with(b"//") {
                let length = line_length(self.ahead());
                let (text, origin) = (&self.text[start + 2..start + length], self.span(start, start + length));
                push_with(&mut self.pending, || Node::placed(glue::comment_from_token(text).into(), origin, spacing));
                length
            } else {
                let Some((trivia, length)) = self.rare_trivia() else { return };
                self.pending.push(Node::placed(trivia, self.span(start, start + length), spacing));
                length
            };
            self.skip_blanks(start + length);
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
        match self.line_feeds {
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

    /// Parses something and notes where it stood.
    #[inline]
    pub(crate) fn node<K>(&mut self, parse: impl FnOnce(&mut Self) -> Result<K>) -> Result<Node<K>> {
        let (start, spacing) = (self.at, self.spacing());
        let kind = parse(self)?;
        Ok(Node::placed(kind, self.since(start), spacing))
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
        let found = match self.ahead().strip_prefix(word.as_bytes()) {
            None => false,
            Some([b' ', ..]) => true,
            Some(_) => self.peek().1.len() == word.len(),
        };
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

    /// The length of the identifier at the cursor, or 0.
    #[inline(always)]
    pub(crate) fn identifier_length(&self) -> usize {
        let more = if starts_name(self.byte) { name_bytes(&self.ahead()[1..]) } else { return 0 };
        if more > 0 || self.byte.is_ascii_alphabetic() { more + 1 } else { 0 }
    }

    /// The length of the name at the cursor, or 0.
    #[inline(always)]
    fn name_length(&self) -> usize {
        match self.identifier_length() {
            length if length == 0 || !self.byte.is_ascii_alphabetic() => length,
            length if self.byte_at(self.at + length) == b'.' => self.dotted_length(&self.rest()[..length]),
            length if Name::is_reserved(&self.rest()[..length]) => 0,
            length => length,
        }
    }

    /// An opcode such as `mul.lo` is one token to ptxas, and so can be a name.
    #[cold]
    fn dotted_length(&self, first: &str) -> usize {
        let name = ptx_ast::ISA.longest_name(&self.rest()[..self.joined_length(Some(8))]).map(|(name, _)| name);
        name.filter(|name| !name.contains(':')).map_or(if Name::is_reserved(first) { 0 } else { first.len() }, str::len)
    }

    /// The length of the word at the cursor together with the modifiers that touch it, or the first few of those.
    pub(crate) fn joined_length(&self, most: Option<usize>) -> usize {
        let mut length = self.peek().1.len();
        for _ in 0..most.unwrap_or(usize::MAX) {
            match (self.byte_at(self.at + length) == b'.').then(|| first_token(&self.rest()[length..])) {
                Some((Some(TokenKind::DotWord), more)) => length += more,
                _ => break,
            }
        }
        length
    }

    /// Takes the next `length` bytes as a name.
    #[inline(always)]
    pub(crate) fn take_name(&mut self, length: usize) -> Name {
        let start = self.at;
        self.advance(length);
        self.name_at(start, length)
    }

    #[inline(always)]
    pub(crate) fn name_at(&self, start: usize, length: usize) -> Name {
        glue::name_from_token(self.text, start, length)
    }

    /// Moves past the name at the cursor, if there is one, and gives its start and length.
    ///
    /// Callers make the [`Name`] where it will stay: copying one that was just written stalls the processor.
    #[inline(never)]
    pub(crate) fn pass_name(&mut self) -> Option<(u32, std::num::NonZeroU32)> {
        let (start, length) = (self.at as u32, std::num::NonZeroU32::new(self.name_length() as u32)?);
        self.advance(length.get() as usize);
        Some((start, length))
    }

    #[inline(always)]
    pub(crate) fn try_name(&mut self) -> Option<Name> {
        if !starts_name(self.byte) {
            return None;
        }
        let (start, length) = self.pass_name()?;
        Some(self.name_at(start as usize, length.get() as usize))
    }

    #[inline(always)]
    pub(crate) fn name(&mut self) -> Result<Name> {
        self.try_name().ok_or_else(|| self.expected_name())
    }

    pub(crate) fn string(&mut self) -> Result<StringLiteral> {
        let (Some(TokenKind::String), text) = self.peek() else { return Err(self.expected("a string")) };
        if !text.is_ascii() {
            return Err(self.error("a string can hold only ASCII characters"));
        }
        self.advance(text.len());
        Ok(glue::unix_lines(&text[1..text.len() - 1]).into())
    }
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
