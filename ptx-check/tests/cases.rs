//! Each file in `cases/` holds modules, parted by `// ---`. A line lists its diagnostics after `//~`, and has no others.

use std::fs;
use std::path::Path;

use ptx_ast::Report;
use ptx_check::{check_text, codes};

fn mismatches(text: &str) -> Vec<String> {
    let (module, diagnostics) = check_text(text);
    let report = Report::new("case", text, module.source);
    let mut found = vec![Vec::new(); text.lines().count()];
    for diagnostic in &diagnostics {
        assert!(codes::find(diagnostic.code).is_some(), "`{}` is not in the table of codes", diagnostic.code);
        found[report.position(diagnostic).expect("a parsed fault has a place").line - 1].push(diagnostic);
    }
    let compare = |(line, found): (&str, Vec<&ptx_ast::Diagnostic>)| {
        let mut expected: Vec<_> = line.split("//~").skip(1).flat_map(str::split_whitespace).collect();
        let prefix = |is_error| if is_error { "" } else { "warning:" };
        let mut codes: Vec<_> =
            found.iter().map(|found| format!("{}{}", prefix(found.is_error()), found.code)).collect();
        expected.sort_unstable();
        codes.sort_unstable();
        (codes != expected)
            .then(|| found.iter().fold(line.trim().to_owned(), |text, found| format!("{text}\n    {found}")))
    };
    text.lines().zip(found).filter_map(compare).collect()
}

#[test]
fn each_line_gets_exactly_its_diagnostics() {
    let files: Vec<_> = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap().collect();
    assert!(!files.is_empty());
    let texts = files.into_iter().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let wrong: Vec<_> =
        texts.flat_map(|text| text.split("// ---\n").flat_map(mismatches).collect::<Vec<_>>()).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
