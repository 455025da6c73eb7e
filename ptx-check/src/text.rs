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
    // Past a limit the parser gives up, and what it has left is not the module.
    if !diagnostics.iter().any(|diagnostic| diagnostic.code == codes::LIMIT) {
        diagnostics.extend(check(&module));
    }
    if text.starts_with(BYTE_ORDER_MARK) {
        let start = BYTE_ORDER_MARK.len_utf8();
        let error = Diagnostic::error(codes::SYNTAX, at(start, start), "ptxas refuses a byte order mark");
        diagnostics.push(error.with_help("save the file as UTF-8 without a BOM"));
    }
    if text.ends_with('\0') {
        let error = Diagnostic::error(codes::SYNTAX, at(text.len() - 1, text.len()), "ptxas refuses a NUL byte");
        diagnostics.push(error.with_help("leave out the NUL that ends a C string"));
    }
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.origin == Origin::Unknown) {
        diagnostic.origin = at(0, 0);
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.origin.span().map(|span| span.start));
    (module, diagnostics)
}

const BYTE_ORDER_MARK: char = '\u{feff}';
