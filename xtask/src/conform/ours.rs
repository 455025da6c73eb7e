//! The library's verdict on a text.

use ptx::Report;

/// An error of the parser or the checker.
#[derive(Clone)]
pub struct Fault {
    /// From 1; 0 if it has no place.
    pub line: usize,
    pub from_parser: bool,
    /// `code: message`.
    pub text: String,
}

/// All errors, by line.
pub fn faults(text: &str) -> Vec<Fault> {
    let parsed = ptx::parse_recovering(text);
    let checked = ptx::check(&parsed.module);
    let report = Report::new("", text, parsed.module.source);
    let all = parsed.errors.iter().map(|error| (error, true)).chain(checked.iter().map(|error| (error, false)));
    let mut faults: Vec<_> = all
        .filter(|(diagnostic, _)| diagnostic.is_error())
        .map(|(diagnostic, from_parser)| Fault {
            line: report.position(diagnostic).map_or(0, |position| position.line),
            from_parser,
            text: format!("{}: {}", diagnostic.code, diagnostic.message),
        })
        .collect();
    faults.sort_by_key(|fault| fault.line);
    faults
}

/// The first of sorted `faults` on a line.
pub fn on_line(faults: &[Fault], line: usize) -> Option<Fault> {
    faults.get(faults.partition_point(|fault| fault.line < line)).filter(|fault| fault.line == line).cloned()
}
