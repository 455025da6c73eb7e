//! Whether a module will load: `check`, `retarget` and `requires` with releases and architectures.

mod common;

use common::run;
use serde_json::Value;

const TOO_NEW: &str = include_str!("inputs/consumer_limits.ptx");

/// The exit status, and each diagnostic.
fn check(options: &[&str], input: &str) -> (i32, Vec<Value>) {
    let (status, output, _) = run(&[&["check", "--format", "json"], options].concat(), input);
    (status, output.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Checks that there is one diagnostic, and gives its message and help.
#[track_caller]
fn only(options: &[&str], input: &str, severity: &str, code: &str, (line, column): (u32, u32)) -> String {
    let (status, faults) = check(options, input);
    let [fault] = &faults[..] else { panic!("{faults:?}") };
    assert_eq!(status, i32::from(severity == "error"));
    assert_eq!([&fault["severity"], &fault["code"]], [severity, code]);
    assert_eq!([&fault["line"], &fault["column"]], [line, column]);
    format!("{}\n{}", fault["message"].as_str().unwrap(), fault["help"].as_str().unwrap())
}

#[test]
fn a_module_is_too_new_for_a_release_or_an_architecture() {
    for options in [&[][..], &["--cuda", "12.8"], &["--cuda", "12.9.86", "--arch", "sm_120"]] {
        assert_eq!(check(options, TOO_NEW), (0, vec![]), "{options:?}");
    }
    let text = only(&["--cuda", "12.4"], TOO_NEW, "error", "release", (2, 1));
    assert!(text.contains("CUDA 12.4 (driver r550) reads `.version` up to 8.4"), "{text}");
    assert!(text.contains("8.7 needs CUDA 12.8 (driver r570)"), "{text}");
    only(&["--arch", "sm_80"], TOO_NEW, "error", "architecture", (3, 9));
}

#[test]
fn an_architecture_that_the_release_lacks_is_a_fault() {
    let text = only(&["--cuda", "12.8", "--arch", "sm_121"], TOO_NEW, "error", "release", (3, 1));
    assert!(text.contains("sm_121 needs CUDA 12.9"), "{text}");
}

#[test]
fn an_unknown_release_or_architecture_is_wrong_usage() {
    for options in [["--cuda", "12.44"], ["--cuda", "12"], ["--arch", "sm_91"]] {
        assert_eq!(check(&options, TOO_NEW), (2, vec![]), "{options:?}");
    }
}

#[test]
fn retarget_lowers_the_version_for_a_release() {
    let lowered = TOO_NEW.replace(".version 8.7", ".version 8.4");
    assert_eq!(run(&["retarget", "--cuda", "12.4"], TOO_NEW), (0, lowered, String::new()));
    assert_eq!(run(&["retarget", "--cuda", "13.0"], TOO_NEW).1, TOO_NEW);
    let (status, output, messages) = run(&["retarget", "--cuda", "11.4"], TOO_NEW);
    assert_eq!((status, &*output), (1, ""));
    assert!(messages.contains("sm_90 needs CUDA 11.8"), "{messages}");
}

#[test]
fn requires_names_releases_and_drivers() {
    let output = run(&["requires"], TOO_NEW).1;
    let releases = "lowest release: CUDA 11.8 (driver r520)
  after `retarget --cuda 11.8`; `.version` 8.7 needs CUDA 12.8 (driver r570)
";
    assert!(output.ends_with(releases), "{output}");
    let output = run(&["requires"], &TOO_NEW.replace("sm_90", "sm_70")).1;
    assert!(output.contains("lowest release: CUDA 9.0 (driver r384)"), "{output}");
    assert!(output.ends_with("the last that makes code for sm_70 itself is CUDA 12.9 (driver r575)\n"), "{output}");
}

#[test]
fn a_comment_outside_ascii_depends_on_the_release() {
    let input = include_str!("inputs/non_ascii_comment.ptx");
    assert!(only(&[], input, "warning", "non-ascii", (7, 14)).contains("12.9"));
    only(&["--cuda", "12.9"], input, "error", "non-ascii", (7, 14));
    assert_eq!(check(&["--cuda", "12.4"], input), (0, vec![]));
    assert_eq!(check(&["--cuda", "13.5"], input), (0, vec![]));
}

#[test]
fn static_shared_memory_has_a_limit() {
    let text = only(&[], include_str!("inputs/static_shared.ptx"), "error", "too-large", (6, 17));
    assert!(text.starts_with("`k` has 50176 bytes of static shared memory, of at most 49152"), "{text}");
}

#[test]
fn a_complete_module_defines_what_it_uses() {
    let input = include_str!("inputs/unresolved_extern.ptx");
    assert_eq!(check(&[], input), (0, vec![]));
    assert!(only(&["--complete"], input, "warning", "unresolved", (5, 15)).starts_with("`helper` is used by `k`"));
}

#[test]
fn a_load_of_a_half_is_told_to_use_bits() {
    let text = only(&[], include_str!("inputs/ld_f16.ptx"), "error", "unknown-modifier", (10, 14));
    assert_eq!(text, "`ld` has no `.f16`\nuse `.b16`, which has the same size: `ld.global.b16`");
}

#[test]
fn the_banner_of_cuobjdump_is_skipped() {
    let input = include_str!("inputs/cuobjdump_banner.ptx");
    assert_eq!(check(&[], input), (0, vec![]));
    assert_eq!(check(&[], &input.replace("ret;", "rett;")).1[0]["code"], "unknown-opcode");
}
