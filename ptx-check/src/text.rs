//! Checks text, whether or not it parses, and the bytes that only some releases take.

use std::borrow::Cow;
use std::ops::Range;

use ptx_ast::lexer::{TokenKind, spanned_tokens};
use ptx_ast::tables::{Constructs, Release};
use ptx_ast::{Comment, Diagnostic, ISA, ItemKind, Module, Origin, Span, StatementKind, Trivia};

use crate::{Checker, codes, walk};

pub(crate) fn check(text: &str, checker: &Checker) -> (Module, Vec<Diagnostic>) {
    let masks_strings = checker.release().takes.contains(Constructs::NON_ASCII_STRINGS) && !text.is_ascii();
    let parsed = if masks_strings { Cow::Owned(with_ascii_strings(text)) } else { Cow::Borrowed(text) };
    let ptx_parser::Parsed { module, errors } = ptx_parser::parse_recovering(&parsed);
    // Where the parser has given up, what it has left is not the module.
    let has_given_up = errors.iter().any(|error| error.code == codes::LIMIT || module.items.is_empty());
    let faults = (!has_given_up).then(|| walk::run(&module, *checker, None).0);
    let diagnostics = all_faults(text, &module, checker, errors, faults);
    (module, diagnostics)
}

/// The parser's errors, the faults of the tree if it was checked, and those of the bytes, in order.
pub(crate) fn all_faults(
    text: &str,
    module: &Module,
    checker: &Checker,
    mut diagnostics: Vec<Diagnostic>,
    faults: Option<Vec<Diagnostic>>,
) -> Vec<Diagnostic> {
    let (takes, has_given_up) = (checker.release().takes, faults.is_none());
    let at = |Range { start, end }: Range<usize>| {
        let span = |source| Origin::Text(Span { source, start: start as u32, end: end as u32 });
        module.source.map_or(Origin::Unknown, span)
    };
    diagnostics.extend(faults.into_iter().flatten().map(|diagnostic| on_first_line(diagnostic, text)));
    if text.starts_with(BYTE_ORDER_MARK) {
        let start = BYTE_ORDER_MARK.len_utf8();
        let error = Diagnostic::error(codes::SYNTAX, at(start..start), "ptxas refuses a byte order mark");
        diagnostics.push(error.with_help("save the file as UTF-8 without a BOM"));
    }
    if !text.is_ascii()
        && let Some(place) = first_non_ascii_in_comment(text)
    {
        diagnostics.extend(non_ascii_comment(at(place), checker));
    }
    // The parser refuses a NUL itself, unless the text ends there.
    let end = text.trim_end_matches(['\0', '\r', '\n']).len();
    if let Some(nul) = text[end..].find('\0').filter(|_| !has_given_up && !takes.contains(Constructs::FINAL_NUL)) {
        let error = Diagnostic::error(codes::SYNTAX, at(end + nul..end + nul + 1), "ptxas refuses a NUL byte");
        diagnostics.push(error.with_help("leave out the NUL that ends a C string"));
    }
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.origin == Origin::Unknown) {
        diagnostic.origin = at(0..0);
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.origin.span().map(|span| span.start));
    diagnostics
}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// ptxas blames the line on which a statement starts, so a fault further down points at the whole statement.
fn on_first_line(mut diagnostic: Diagnostic, text: &str) -> Diagnostic {
    /// Many faults may share one huge line.
    const SEARCHED: usize = 512;
    let statement = diagnostic.origin.span().and_then(|span| text.get(span.range())).unwrap_or_default();
    if let Some(end) = statement.bytes().take(SEARCHED).position(|byte| byte == b'\n')
        && diagnostic.focus_in(&statement[..end]).is_none()
    {
        diagnostic.focus = None;
    }
    diagnostic
}

/// The text with a `?` for each byte outside ASCII in a string, which a tree cannot hold.
fn with_ascii_strings(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    for (_, range) in spanned_tokens(text).filter(|(kind, _)| matches!(kind, TokenKind::String | TokenKind::LineMarker))
    {
        masked += &text[masked.len()..range.start];
        masked.extend(text[range].bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { '?' }));
    }
    masked += &text[masked.len()..];
    masked
}

fn first_non_ascii_in_comment(text: &str) -> Option<Range<usize>> {
    spanned_tokens(text).filter(|&(kind, _)| kind == TokenKind::Comment).find_map(|(_, comment)| {
        let (offset, found) = text[comment.clone()].char_indices().find(|(_, it)| !it.is_ascii())?;
        Some(comment.start + offset..comment.start + offset + found.len_utf8())
    })
}

/// The error for the first comment of a tree that the chosen release refuses.
pub(crate) fn non_ascii_comment_in(module: &Module, checker: &Checker) -> Option<Diagnostic> {
    if !refuses_comments(checker.release()) {
        return None;
    }
    let is_unusual = |comment: &Comment| !comment.as_bytes().is_ascii();
    let unusual_items = module.items.iter().filter(|item| !ptx_unparser::to_text(*item).is_ascii());
    let origin = unusual_items.map(|item| {
        let ItemKind::Function(function) = &item.kind else { return item.origin() };
        let comment = ptx_ast::statements(function.body.as_deref().unwrap_or_default())
            .find(|statement| matches!(&statement.kind, StatementKind::Trivia(Trivia::Comment(it)) if is_unusual(it)));
        comment.map_or(item.origin(), |statement| statement.origin())
    });
    non_ascii_comment(origin.into_iter().next()?, checker)
}

fn refuses_comments(release: &Release) -> bool {
    !release.takes.contains(Constructs::NON_ASCII_COMMENTS)
}

/// An error if the release refuses such a comment, and a warning if no release is chosen and some do.
fn non_ascii_comment(origin: Origin, checker: &Checker) -> Option<Diagnostic> {
    const FAULT: &str = "a character outside ASCII, even in a comment";
    let diagnostic = match (checker.release(), checker.cuda) {
        (release, _) if refuses_comments(release) => {
            Diagnostic::error(codes::NON_ASCII, origin, format!("{release} refuses {FAULT}"))
        }
        (_, Some(_)) => return None,
        (_, None) => {
            let refusing = ISA.releases.iter().filter(|release| refuses_comments(release));
            let numbers: Vec<_> = refusing.map(|release| release.cuda.to_string()).collect();
            Diagnostic::warning(codes::NON_ASCII, origin, format!("CUDA {} refuse {FAULT}", numbers.join(", ")))
        }
    };
    Some(diagnostic.with_help("write the comments in ASCII; only the first such character is reported"))
}
