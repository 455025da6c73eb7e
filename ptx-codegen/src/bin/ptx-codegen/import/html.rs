//! Turns a page that Sphinx wrote into the lines that its Markdown would have.

use std::cell::RefCell;
use std::path::Path;

use html5ever::LocalName;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use ptx_codegen::Source;

use super::line::{Line, Place};

/// Whether a file is HTML, by its name or else by its start.
pub fn is_html(source: Source) -> bool {
    match Path::new(source.name).extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("html" | "htm") => true,
        Some("md" | "markdown" | "txt") => false,
        _ => source.text.trim_start_matches('\u{feff}').trim_start().starts_with('<'),
    }
}

/// A line for each heading, paragraph and table row, and for each line of a `<pre>`.
pub fn lines(source: Source) -> Vec<Line> {
    // Unlike a tree, tokens have line numbers.
    let page = Page { file: source.name, ..Page::default() };
    let (tokenizer, input) = (Tokenizer::new(Sink(page.into()), Default::default()), BufferQueue::default());
    input.push_back(source.text.into());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.into_inner().lines
}

struct Sink(RefCell<Page>);

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<()> {
        let mut page = self.0.borrow_mut();
        match token {
            Token::TagToken(tag) => {
                page.tag(&tag);
                if tag.kind == TagKind::StartTag && !tag.self_closing && matches!(&*tag.name, "script" | "style") {
                    return TokenSinkResult::RawData(RawKind::Rawtext);
                }
            }
            Token::CharacterTokens(text) => page.characters(&text, line as usize),
            Token::EOFToken => page.end_line(),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Block {
    #[default]
    Paragraph,
    Heading,
    Rubric,
    Preformatted,
}

#[derive(Default)]
struct Page {
    file: &'static str,
    lines: Vec<Line>,
    /// The line that is being gathered, and the number of its first word's line.
    text: String,
    start: usize,
    block: Block,
    is_in_row: bool,
    /// The element whose text is no part of the manual.
    hidden_by: Option<LocalName>,
}

impl Page {
    fn tag(&mut self, tag: &Tag) {
        let opens = tag.kind == TagKind::StartTag;
        let classes = tag.attrs.iter().filter(|attribute| &*attribute.name.local == "class");
        let has_class = |class| classes.clone().any(|it| it.value.split_whitespace().any(|name| name == class));
        let is_hidden = match &*tag.name {
            "a" => has_class("headerlink"),
            "span" | "td" => has_class("linenos"),
            name => name == "script" || name == "style",
        };
        match &*tag.name {
            _ if self.hidden_by.is_some() => _ = self.hidden_by.take_if(|name| !opens && *name == tag.name),
            _ if is_hidden => self.hidden_by = (opens && !tag.self_closing).then(|| tag.name.clone()),
            "br" => self.end_line(),
            "pre" => self.begin(if opens { Block::Preformatted } else { Block::Paragraph }),
            _ if self.block == Block::Preformatted => {}
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.begin(if opens { Block::Heading } else { Block::Paragraph })
            }
            _ if has_class("rubric") => self.begin(Block::Rubric),
            "code" | "tt" if self.block != Block::Rubric => self.text.push('`'),
            // A cell that says `Description` is no title.
            "tr" | "table" => {
                self.begin(Block::Paragraph);
                self.is_in_row = opens && &*tag.name == "tr";
            }
            "td" | "th" | "p" if self.is_in_row && self.block == Block::Paragraph => self.text.push(' '),
            "p" | "div" | "section" | "li" | "dt" | "dd" | "blockquote" | "caption" | "figcaption" | "title" | "hr" => {
                self.begin(Block::Paragraph);
            }
            _ => {}
        }
    }

    fn begin(&mut self, block: Block) {
        self.end_line();
        self.block = block;
    }

    fn characters(&mut self, text: &str, last_line: usize) {
        if self.hidden_by.is_some() {
            return;
        }
        let first_line = last_line.saturating_sub(text.matches('\n').count());
        for (index, piece) in text.split('\n').enumerate() {
            match self.block {
                _ if index == 0 => {}
                Block::Preformatted => self.end_line(),
                _ => self.text.push(' '),
            }
            if self.start == 0 && !piece.trim().is_empty() {
                self.start = first_line + index;
            }
            self.text += piece;
        }
    }

    fn end_line(&mut self) {
        let place = Place { file: self.file, line: std::mem::take(&mut self.start) };
        let words = std::mem::take(&mut self.text).split_whitespace().collect::<Vec<_>>().join(" ");
        let text = if self.block == Block::Heading { format!("# {words}") } else { words };
        let line = Line::new(place, &text).filter(|_| place.line > 0);
        self.lines.extend(line.map(|line| Line { is_rubric: self.block == Block::Rubric, ..line }));
    }
}
