//! The diagnostics that the manual shows are what the program prints.

use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs the command of the page's first `console` block in the root of the checkout, and compares its messages with
/// the rest of the block.
fn assert_shows_real_messages(page: &str) {
    let text = std::fs::read_to_string(format!("{ROOT}/{page}")).unwrap().replace("\r\n", "\n");
    let (_, rest) = text.split_once("```console\n$ ptx-tools ").expect("the page shows a command");
    let (block, _) = rest.split_once("```").unwrap();
    let (arguments, shown) = block.split_once('\n').unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_ptx-tools"));
    let output = command.args(arguments.split(' ')).current_dir(ROOT).env("NO_COLOR", "1").output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{printed}");
    assert_eq!(shown.trim_end(), printed.trim_end(), "{page} must show:\n{printed}");
}

#[test]
fn the_readme_shows_what_check_prints() {
    assert_shows_real_messages("README.md");
}

#[test]
fn the_page_on_linting_shows_what_lint_prints() {
    assert_shows_real_messages("docs/linting.md");
}
