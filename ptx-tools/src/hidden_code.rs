//! Finds code that became part of a comment because its line ends were lost. It parses, but is not what was meant.

use ptx::ast::lexer::{TokenKind, tokenize};

/// What looks like a line end but ends no `//` comment, each with the advice to give.
const FALSE_LINE_ENDS: [(&[&str], &str); 3] = [
    (&["\r"], "lines end with CR alone, which does not end a `//` comment; save it with LF or CRLF"),
    (&["\\n", "\\r", "\\012", "\\x0a", "\\x0A", "\\0A", "\\u000a", "\\u000A"], "line ends are escaped; unescape them"),
    (&["\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}"], "only LF ends a `//` comment; save it with LF or CRLF"),
];

/// The directives with which a line of a module may start, other than those of [`has_module_directive`].
const DIRECTIVES: &str = ".target .address_size .visible .extern .weak .common .global .const .shared .local .param \
    .reg .alias .pragma .file .loc .section .maxntid .reqntid .maxnreg .minnctapersm .b8 .b16 .b32 .b64";

/// The fault of a text that has nothing but comments, and a module in them.
pub fn whole_module(text: &str) -> Option<String> {
    let comments = tokenize(trimmed(text)).map(|token| token.ok().filter(|token| token.kind == TokenKind::Comment));
    let comment = comments.collect::<Option<Vec<_>>>()?.into_iter().find(|token| has_module_directive(&token.text))?;
    let advice = advice_for_false_line_end(&comment.text);
    Some(format!("a comment hides the whole module{}", advice.map_or(String::new(), |advice| format!(": {advice}"))))
}

/// The fault of a text in which a comment has swallowed a part of the module.
pub fn part_of_module(text: &str) -> Option<String> {
    let text = trimmed(text);
    let (mut has_statement, mut comment_has_module_directive) = (false, false);
    for token in tokenize(text).flatten() {
        if token.kind != TokenKind::Comment {
            has_statement |= token.text == ";" || token.text == "{";
        } else if let Some(advice) = advice_for_false_line_end(&token.text) {
            return Some(format!("a comment hides code: {advice}"));
        } else {
            comment_has_module_directive |= has_module_directive(&token.text);
        }
    }
    // Elsewhere, code in a comment was put there on purpose.
    let is_suspect = !has_statement || !text.contains('\n');
    (comment_has_module_directive && is_suspect).then(|| "a comment hides the rest of the module".into())
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0')
}

/// Whether it has `.version` and a number, or the start of a function.
fn has_module_directive(comment: &str) -> bool {
    let after = |word: &'static str| comment.split(word).skip(1);
    let starts_function = |rest: &str| rest.starts_with([' ', '\t', '(', '\\']) && rest.contains(['(', '{']);
    let starts_version = |rest: &str| without_indent(rest).starts_with(|c: char| c.is_ascii_digit());
    after(".version").any(starts_version) || after(".entry").chain(after(".func")).any(starts_function)
}

/// Comments that quote source lines have `\n` in strings too, so code must follow.
fn advice_for_false_line_end(comment: &str) -> Option<&'static str> {
    let precedes_code = |end: &&str| comment.starts_with("//") && comment.split(end).skip(1).any(starts_with_code);
    FALSE_LINE_ENDS.iter().find(|(ends, _)| ends.iter().any(precedes_code)).map(|&(_, advice)| advice)
}

fn starts_with_code(line: &str) -> bool {
    let line = without_indent(line);
    let first_word = line.split([' ', '\t', '\\']).next().unwrap_or_default();
    let statement = line.split_inclusive(';').next().filter(|statement| statement.ends_with(';'));
    DIRECTIVES.split(' ').any(|directive| directive == first_word)
        || line.starts_with('.') && has_module_directive(line)
        || statement.is_some_and(|statement| ptx::parser::parse_statements(&statement.replace("\\t", " ")).is_ok())
}

fn without_indent(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix(char::is_whitespace).or_else(|| line.strip_prefix("\\t")) {
        line = rest;
    }
    line
}
