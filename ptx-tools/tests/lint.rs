//! `lint`, as a user runs it.

mod common;

use common::run;
use serde_json::Value;

fn case(name: &str) -> String {
    format!("{}/tests/lint/{name}.ptx", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_fault_gets_one_finding_that_shows_its_source() {
    let cases = [
        ("atom_on_local", "wrong-space", 11, 10),
        ("cvta_to_of_shared", "wrong-conversion", 9, 8),
        ("divergent_barrier", "divergent", 17, 11),
        ("misaligned_offset", "misaligned", 10, 4),
        ("never_written", "never-written", 9, 8),
        ("shared_as_generic", "wrong-space", 9, 8),
        ("wgmma_no_wait", "in-flight", 14, 13),
    ];
    for (name, code, line, source_line) in cases {
        assert_eq!(run(&["check", &case(name)], ""), (0, String::new(), String::new()));
        let (status, output, _) = run(&["lint", "--format", "json", &case(name)], "");
        let finding: Value = serde_json::from_str(&output).unwrap();
        assert_eq!((status, &finding["code"]), (1, &code.into()), "{name}");
        assert_eq!([&finding["line"], &finding["related"]["line"]], [line, source_line], "{name}");
        assert!(run(&["explain", code], "").1.contains("From `lint`"));
    }
}

#[test]
fn a_code_can_be_allowed() {
    let file = case("never_written");
    assert_eq!(run(&["lint", "--allow", "divergent,never-written", &file], ""), (0, String::new(), String::new()));
    assert_eq!(run(&["lint", "--allow", "divergent", &file], "").0, 1);
    assert_eq!(run(&["lint", "--allow", "syntax", &file], "").0, 2);
}

#[test]
fn a_text_that_does_not_parse_gets_only_its_errors() {
    let (status, _, messages) = run(&["lint", "-"], ".entry k() { .reg .b64 a; mov.u64 a 1; st.global.u32 [a], 1; }");
    assert_eq!((status, messages.matches("error[syntax]").count(), messages.contains("warning")), (1, 1, false));
}
