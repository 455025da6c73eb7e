//! Checks text, whether or not it parses.

use ptx_ast::{Diagnostic, Module, Origin, Span};

use crate::{check, codes};

/// Parses and checks a module, and gives every fault in order: what ptxas would say of a file with these bytes.
///
/// Unlike the parser, this refuses a byte order mark and a final NUL. Where there are syntax faults, the tree has
/// [`Invalid`](ptx_ast::Invalid) nodes.
pub fn check_text(text: &str) -> (Module, Vec<Diagnostic>) {
    let ptx_parser::Parsed { module, errors: mut diagnostics } = ptx_parser::parse_recovering(text);
    let at = |start: usize, end: usize| {
        let span = |source| Origin::Text(Span { source, start: start as u32, end: end as u32 });
        module.source.map_or(Origin::Unknown, span)
    };
    // Where the parser has given up, what it has left is not the module.
    let has_given_up = diagnostics.iter().any(|diagnostic| diagnostic.code == codes::LIMIT || module.items.is_empty());
    if !has_given_up {
        diagnostics.extend(check(&module).into_iter().map(|diagnostic| on_first_line(diagnostic, text)));
    }
    if text.starts_with(BYTE_ORDER_MARK) {
        let start = BYTE_ORDER_MARK.len_utf8();
        let error = Diagnostic::error(codes::SYNTAX, at(start, start), "ptxas refuses a byte order mark");
        diagnostics.push(error.with_help("save the file as UTF-8 without a BOM"));
    }
    // The parser refuses a NUL itself, unless the text ends there.
    let end = text.trim_end_matches(['\0', '\r', '\n']).len();
    if let Some(nul) = text[end..].find('\0').filter(|_| !has_given_up) {
        let error = Diagnostic::error(codes::SYNTAX, at(end + nul, end + nul + 1), "ptxas refuses a NUL byte");
        diagnostics.push(error.with_help("leave out the NUL that ends a C string"));
    }
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.origin == Origin::Unknown) {
        diagnostic.origin = at(0, 0);
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.origin.span().map(|span| span.start));
    (module, diagnostics)
}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// ptxas blames the line on which a statement starts, so a fault further down points at the whole statement.
fn on_first_line(mut diagnostic: Diagnostic, text: &str) -> Diagnostic {
    /// Many faults may share one huge line.
    const SEARCHED: usize = 512;
    let statement = diagnostic.origin.span().and_then(|span| text.get(span.range())).unwrap_or_default();
    if let Some(end) = statement.bytes().take(SEARCHED).position(|byte| byte == b'\n') {
        diagnostic.focus.take_if(|focus| !statement[..end].contains(&*focus));
    }
    diagnostic
}
