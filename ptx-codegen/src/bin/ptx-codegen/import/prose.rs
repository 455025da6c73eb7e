//! Tells the lines that cannot hold syntax from those that may. When in doubt, a line may.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::regex;

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)*) => {
        $($(#[$doc])* static $name: LazyLock<Regex> = LazyLock::new(|| regex($pattern));)*
    };
}

patterns! {
    /// A Markdown heading, or a numbered one in plain text.
    HEADING = r"^(#+\s|\d+(\.\d+)+\.?\s+[A-Za-z])";
    /// A numbered heading with a page number, as in a footer or a table of contents.
    HEADING_WITH_PAGE = r"^\d+(\.\d+)+\.?\s.*\s\d+$";
    /// A code fence, a rule, or what stands at a page break in words.
    DECORATION = r"(?i)^((```+|~~~+)\s*\w*|[-=*_\s]{3,}|[^\w;]*(page\W*\d+(\s*(of|/)\s*\d+)?|continued)[^\w;]*)$";
    LINK = r"(https?://|www\.)\S+|[\w.-]+\.(com|org|pdf|html)\b(/\S*)?";
    /// What only notation has: its marks, or operands such as `d, a`.
    NOTATION = r"[;={}\[\]]|(^|\s)[a-z],\s*[a-z]\b";
    /// A modifier, alone or in a mnemonic.
    MODIFIER = r"\.[A-Za-z]|(^|[\s(`/])\.\w";
    MNEMONIC_FIRST = r"^[a-z]\w*\.\w";
    DEFAULT = r"^(\.\w+ )?defaults to \.\w+$";
    /// Opcodes are in lower case.
    CAPITALISED = r"^[^A-Za-z]*[A-Z][A-Za-z]";
    TWO_WORDS = r"(^|\s)[A-Za-z]{2,}\s+[A-Za-z]{2,}([\s,.]|$)";
    /// An opcode and its first operand are only two.
    THREE_WORDS = r"(^|[\s(])[A-Za-z]{2,}\s+[A-Za-z]{2,}\s+[A-Za-z]{2,}\b";
    COMMENT = r"(^|[^:])//.*|/\*.*?\*/";
}

pub fn is_heading(line: &str) -> bool {
    HEADING.is_match(line) && !HEADING_WITH_PAGE.is_match(line)
}

pub fn has_notation(line: &str) -> bool {
    // The heading for blocks names them `{}`.
    NOTATION.is_match(&line.replace("{}", ""))
}

pub fn without_comments(line: &str) -> String {
    COMMENT.replace_all(line, "$1").trim().to_owned()
}

/// Whether a line without comments is page furniture, a heading, a caption, or a remark that names no modifier.
pub fn is_harmless(line: &str) -> bool {
    let line = LINK.replace_all(line, "");
    let line = line.trim();
    if DECORATION.is_match(line) || DEFAULT.is_match(line) {
        true
    } else if has_notation(line) {
        false
    } else if HEADING.is_match(line) || is_caption(line) {
        true
    } else if MODIFIER.is_match(line) || line.ends_with(',') && !TWO_WORDS.is_match(line) {
        false
    } else {
        let is_page_number = !line.contains(|c: char| c.is_ascii_alphabetic() || c == ',' || c == '_');
        is_page_number || CAPITALISED.is_match(line) || THREE_WORDS.is_match(line)
    }
}

fn is_caption(line: &str) -> bool {
    let is_form = MNEMONIC_FIRST.is_match(line) && (line.contains(',') || line.split_whitespace().count() < 3);
    line.trim_end_matches(['*', '_']).ends_with(':') && !is_form
}

/// Whether a line is running text, which outside the syntax proper may name modifiers.
pub fn is_sentence(line: &str) -> bool {
    !has_notation(line) && (TWO_WORDS.is_match(line) || line.ends_with('.') || line.contains('`'))
}

/// Whether a line that looks harmless may be the last operand or member of a list: `16` in `{ 8,`, `16`, `}`.
pub fn may_end_list(before: &str, line: &str, after: &str) -> bool {
    before.ends_with([',', '{']) && after.starts_with(['}', ';', ',']) && !TWO_WORDS.is_match(line)
}
