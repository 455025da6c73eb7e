//! The modules in `tests/cases`, each of which makes one point. ptxas takes those in `accept` and refuses those in
//! `reject`; `cargo xtask conform` confirms that.

use std::fs;
use std::path::Path;

use ptx::{Diagnostic, Module, Report};

/// The name and text of each case in a folder.
fn cases(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(folder);
    let read = |entry: fs::DirEntry| {
        let text = String::from_utf8_lossy_owned(fs::read(entry.path()).unwrap());
        (entry.file_name().into_string().unwrap(), text)
    };
    let mut cases: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| read(entry.unwrap())).collect();
    assert!(!cases.is_empty());
    cases.sort();
    cases
}

fn errors(text: &str) -> (Module, Vec<Diagnostic>) {
    let (module, mut diagnostics) = ptx::check_text(text);
    diagnostics.retain(Diagnostic::is_error);
    (module, diagnostics)
}

#[test]
fn valid_cases_round_trip() {
    for (name, text) in cases("accept") {
        let module = ptx::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        let printed = ptx::print(&module);
        let again = ptx::parse(&printed).unwrap_or_else(|error| panic!("{name}: {error} in\n{printed}"));
        assert_eq!(again, module, "{name}");
        assert_eq!(ptx::print(&again), printed, "{name}");
        assert_eq!(
            ptx::to_tokens(&module),
            ptx::ast::lexer::tokenize(&printed).map(Result::unwrap).collect::<Vec<_>>()
        );
    }
}

#[test]
fn valid_cases_get_no_error() {
    let faults = |(name, text): (String, String)| errors(&text).1.into_iter().map(move |e| format!("{name}: {e}"));
    let faults: Vec<_> = cases("accept").into_iter().flat_map(faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn invalid_cases_are_refused_on_the_line_that_ptxas_blames() {
    let rows = include_str!("cases/reject.tsv").lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.collect();
    let cases = cases("reject");
    assert_eq!(rows.len(), cases.len());

    let mut faults = Vec::new();
    for (name, text) in cases {
        let row = rows.iter().find(|row| row[0] == name).unwrap_or_else(|| panic!("reject.tsv lacks {name}"));
        let (module, errors) = errors(&text);
        let report = Report::new(&name, &text, module.source);
        let first = errors.iter().filter_map(|error| report.position(error)).map(|position| position.line).min();
        if first != Some(row[1].parse().unwrap()) {
            faults.push(format!("{name}: ptxas blames line {}, and we {first:?}", row[1]));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
