//! A module as tokens and statements, found without the parser under test, so that faulty text has them too.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

/// A comment or `#` line, or else a token. An opcode with its modifiers is one token.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let skipped = r"//[^\n]*|/\*(?s:.*?)\*/|#[^\n]*";
    let token = r#""[^"]*"|@@DWARF|@progbits|\.const\[\d+\]|[\w$%.]+(?:::[\w.]+)*|<<|>>|[<>=!]=|&&|\|\||\S"#;
    Regex::new(&format!("(?:{skipped})|({token})")).expect("the pattern is valid")
});

/// What ends with its line instead of a `;`.
const LINE_DIRECTIVES: [&str; 8] =
    [".version", ".target", ".address_size", ".file", ".loc", ".loc_intermediate", "@@DWARF", ".metadata_domain"];

#[derive(Clone)]
pub struct Token {
    /// The white space before it.
    gap: &'static str,
    pub text: String,
}

/// A statement, or the head of a function or section together with its block.
#[derive(Clone)]
pub struct Statement {
    /// The tokens before any block.
    pub head: Range<usize>,
    pub end: usize,
    /// How many blocks are around it.
    pub depth: usize,
}

impl Statement {
    pub fn whole(&self) -> Range<usize> {
        self.head.start..self.end
    }
}

#[derive(Clone)]
pub struct Draft {
    pub tokens: Vec<Token>,
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c))
}

impl Draft {
    /// Leaves out the comments.
    pub fn new(text: &str) -> Self {
        let (mut tokens, mut end) = (Vec::new(), 0);
        for token in TOKEN.captures_iter(text).filter_map(|found| found.get(1)) {
            let gap = match &text[end..token.start()] {
                "" => "",
                gap if gap.contains('\n') => "\n",
                _ => " ",
            };
            tokens.push(Token { gap, text: token.as_str().into() });
            end = token.end();
        }
        Self { tokens }
    }

    pub fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    /// Some tokens, with the white space before them.
    pub fn excerpt(&self, range: Range<usize>) -> String {
        self.tokens[range].iter().flat_map(|token| [token.gap, &token.text]).collect()
    }

    /// Puts `text` in the place of some tokens. It never joins its neighbours.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        let old_gap = self.tokens[range.clone()].first().map_or(" ", |token| token.gap);
        let mut new = Self::new(text).tokens;
        let after = range.start + new.len();
        if let Some(first) = new.first_mut().filter(|first| first.gap != "\n") {
            first.gap = if old_gap.is_empty() { " " } else { old_gap };
        }
        self.tokens.splice(range, new);
        if let Some(next) = self.tokens.get_mut(after).filter(|next| next.gap != "\n") {
            next.gap = if text.ends_with('\n') { "\n" } else { " " };
        }
    }

    /// The position after the bracket that closes the one at `open`.
    pub fn after_group(&self, open: usize) -> usize {
        let mut depth = 0;
        for index in open..self.tokens.len() {
            match self.text(index) {
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" if depth == 1 => return index + 1,
                ")" | "]" | "}" | ">" => depth -= 1,
                _ => {}
            }
        }
        self.tokens.len()
    }

    /// All statements, at any depth, in the order of their starts.
    pub fn statements(&self) -> Vec<Statement> {
        let (mut statements, mut open, mut start) = (Vec::<Statement>::new(), Vec::<usize>::new(), 0);
        while start < self.tokens.len() {
            if self.text(start) == "}" {
                start += 1;
                open.pop().into_iter().for_each(|owner| statements[owner].end = start);
                continue;
            }
            let (end, has_block) = self.end_of_head(start);
            statements.push(Statement { head: start..end, end, depth: open.len() });
            open.extend(has_block.then_some(statements.len() - 1));
            start = end + usize::from(has_block);
        }
        statements
    }

    /// Where the statement at `start` ends or opens its block, and whether it has one.
    fn end_of_head(&self, start: usize) -> (usize, bool) {
        let first = self.text(start);
        let is_row = first.strip_prefix(".b").is_some_and(|bits| bits.parse::<u8>().is_ok());
        let ends_with_line = is_row || LINE_DIRECTIVES.contains(&first);
        let (mut index, mut has_data) = (start, first == "@" || is_name(first));
        while index < self.tokens.len() {
            match self.text(index) {
                _ if ends_with_line && index > start && self.tokens[index].gap == "\n" => break,
                ";" => return (index + 1, false),
                ":" if !self.text(index + 1).starts_with(".call") && self.text(index + 1) != ".branchtargets" => {
                    return (index + 1, false);
                }
                "=" => has_data = true,
                "{" if has_data => index = self.after_group(index) - 1,
                "{" => return (index, true),
                "}" => break,
                _ => {}
            }
            index += 1;
        }
        (index, false)
    }

    pub fn is_instruction(&self, statement: &Statement) -> bool {
        let first = self.text(statement.head.start);
        (first == "@" || is_name(first)) && self.text(statement.head.start + 1) != ":"
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.excerpt(0..self.tokens.len()).trim_start())
    }
}

#[cfg(test)]
mod tests {
    use super::Draft;

    #[test]
    fn statements_nest_and_data_in_braces_does_not() {
        let draft = Draft::new(".target sm_90 // a\n.global .b8 a[] = {1}; .entry k() { L: { mov.b64 d, {a, b}; } }");
        let show = |found: &super::Statement| format!("{} {}", found.depth, draft.excerpt(found.whole()).trim());
        let expected = [
            "0 .target sm_90",
            "0 .global .b8 a[] = {1};",
            "0 .entry k() { L: { mov.b64 d, {a, b}; } }",
            "1 L:",
            "1 { mov.b64 d, {a, b}; }",
            "2 mov.b64 d, {a, b};",
        ];
        assert_eq!(draft.statements().iter().map(show).collect::<Vec<_>>(), expected);
    }
}
