//! `check`, `requires` and `retarget`, as a user runs them.

mod common;

use std::process::Command;

use common::run;
use serde_json::{Value, json};

const MODULE: &str = ".version 9.0
.target sm_80
.address_size 64
.entry k()
{
    .reg .b32 r;
    ld.shared::cta.u32 r, [r];
    redux.sync.add.u32 r, r, -1;
    nanosleep.u32 1;
}
";

fn json_faults(input: &str) -> Vec<Value> {
    let (status, output, messages) = run(&["check", "--format", "json", "-"], input);
    assert_eq!((status, &*messages), (1, ""));
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn check_is_silent_on_a_valid_module() {
    assert_eq!(run(&["check", "-"], MODULE), (0, String::new(), String::new()));
}

#[test]
fn habits_from_other_languages_get_one_error_with_a_remedy() {
    for (statement, cause) in [
        ("for (i = 0; i < 4; i++) {\nadd.u32 r, r, 1;\n}", "PTX has no `for`"),
        (".shared .align 4 .b8 buf.7.0[4];", "a PTX name cannot contain `.`"),
        (".global .u8 a[8]; .global .u64 before = a-4;", "an address in an initializer takes only `+ offset`"),
        ("mov.u32 r, (r);", "a name cannot stand in parentheses"),
    ] {
        let (status, _, messages) = run(&["check", "-"], &MODULE.replace("nanosleep.u32 1;", statement));
        assert_eq!((status, messages.matches("error[").count()), (1, 1), "{messages}");
        assert!(messages.contains(cause) && messages.contains("= help: "), "{messages}");
    }
}

#[test]
fn a_warning_does_not_fail() {
    let (status, _, messages) = run(&["check", "-"], &MODULE.replace("nanosleep.u32 1", ".pragma \"fast\""));
    assert_eq!(status, 0);
    assert!(messages.starts_with("warning[pragma]"), "{messages}");
}

#[test]
fn json_has_physical_places() {
    let faults = json_faults(&MODULE.replace("nanosleep.u32 1", "\n#line 70 \"a.cu\"\nnanosleep.u32 nap"));
    let message = "`nap` is not declared";
    let expected = json!({"file": "<stdin>", "line": 11, "column": 15, "severity": "error", "code": "undeclared", "message": message, "help": null, "related": null});
    assert_eq!(faults, [expected]);
}

#[test]
fn json_lists_what_the_human_format_counts() {
    let input = MODULE.replace("nanosleep.u32 1;", &"nanosleep.u32 1.0;\n".repeat(50));
    assert_eq!(json_faults(&input).len(), 50);
    assert!(run(&["check", "-"], &input).2.ends_with("30 more not shown\n"));
}

#[test]
fn stray_bytes_are_one_error_each() {
    for input in [format!("\u{feff}{MODULE}"), format!("{MODULE}\0\n"), format!("\0{MODULE}\0"), "\x7fELF".into()] {
        let codes: Vec<_> = json_faults(&input).into_iter().map(|fault| fault["code"].clone()).collect();
        assert_eq!(codes, ["syntax"], "{input:?}");
    }
}

#[test]
fn requires_names_what_forces_each_answer() {
    let (status, output, _) = run(&["requires", "-"], MODULE);
    let [version, forces_version, targets, forces_targets, ..] = output.lines().collect::<Vec<_>>()[..] else {
        panic!("{output}")
    };
    assert_eq!((status, version), (0, "lowest version: 7.8 for sm_80"));
    assert_eq!(forces_version, "  <stdin>:7: `ld.shared::cta.u32` needs 7.8");
    assert!(targets.starts_with("targets: sm_80 sm_86 "), "{targets}");
    assert_eq!(forces_targets, "  <stdin>:8: `redux.sync.add.u32` needs sm_80 or later");
}

#[test]
fn retarget_prints_the_module_or_the_obstacles() {
    let (status, output, _) = run(&["retarget", "-", "--version", "min"], MODULE);
    assert_eq!((status, output.lines().next()), (0, Some(".version 7.8")));

    let (status, output, messages) = run(&["retarget", "-", "--target", "sm_75"], MODULE);
    assert_eq!((status, &*output), (1, ""));
    assert!(messages.contains("needs `.target` sm_80 or later"), "{messages}");

    assert_eq!(run(&["retarget", "-", "--target", "sm_81"], MODULE).0, 2);
    assert_eq!(run(&["retarget", "-", "--version", "7.9"], MODULE).0, 2);
}

#[test]
fn retarget_changes_only_the_bytes_of_the_header() {
    let file = |header: &str| {
        let body = b"\r\n.address_size   64 // \xe9 \xef\xbf\xbd \xff\r\n.entry k() {\r\n  ret  ; }";
        [b"// caf\xe9\r\n", header.as_bytes(), body].concat()
    };
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, file(".version 8.7\r\n.target sm_86, debug")).unwrap();
    for (options, header) in [
        (&["--version", "8.4"][..], ".version 8.4\r\n.target sm_86, debug"),
        (&["--drop-debug"], ".version 8.7\r\n.target sm_86"),
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_ptx-tools"))
            .arg("retarget")
            .arg(path.path())
            .args(options)
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stdout), (Some(0), file(header)));
    }
}

#[test]
fn a_target_goes_with_its_only_option() {
    for (before, after) in [
        (".target debug\n.address_size 64\n\n", ".address_size 64\n\n"),
        (".target debug\n\n", "\n"),
        (".target debug\n// A kernel.\n  ", "// A kernel.\n  "),
    ] {
        let module = |middle| format!(".version 8.0\n.target sm_80\n{middle}.entry k() {{ ret; }}\n");
        assert_eq!(run(&["retarget", "-", "--drop-debug"], &module(before)), (0, module(after), String::new()));
    }
}

#[test]
fn changed_results_are_refused_unless_allowed() {
    let module = ".version 6.0 .target sm_61 .entry k() { .reg .b32 r; ld.volatile.shared.u32 r, [r]; }";
    let (status, _, messages) = run(&["retarget", "-", "--target", "sm_90"], module);
    assert!(status == 1 && messages.contains("in step") && messages.contains("--allow-changed-results"), "{messages}");
    assert_eq!(run(&["retarget", "-", "--target", "sm_90", "--allow-changed-results"], module).0, 0);
}

#[test]
fn other_faults_get_a_note_beside_the_answer() {
    let module = MODULE.replace("redux", "call _optix_ignore_intersection; redux");
    for command in [&["requires", "-"][..], &["retarget", "-", "--version", "min"]] {
        let (status, output, messages) = run(command, &module);
        assert!(status == 0 && output.contains("7.8") && messages.contains("is not declared"), "{messages}");
    }
}
