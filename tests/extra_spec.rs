//! Builds a user's program with `PTX_EXTRA_SPEC`, in a target folder of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn an_invented_instruction_needs_no_fork() {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("extra-spec");
    let (extra, fixtures) = (project.join("extra"), Path::new(ROOT).join("tests/extra-spec"));
    if extra.exists() {
        fs::remove_dir_all(&extra).unwrap();
    }
    fs::create_dir_all(&extra).unwrap();
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[[bin]]\nname = 'user'\npath = {:?}\n\
         [dependencies]\nptx = {{ path = {ROOT:?}, features = ['macros'] }}\n\
         [workspace]\n[profile.dev]\ndebug = false\nincremental = false\n",
        fixtures.join("program.rs"),
    );
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    // The workspace's versions are the ones that are at hand offline.
    fs::copy(Path::new(ROOT).join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    for name in ["add.ptxspec", "blend.ptxspec"] {
        fs::copy(fixtures.join(name), extra.join(name)).unwrap();
    }
    let run = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--offline", "--quiet", "--target-dir", "target"]).current_dir(&project);
        let output = cargo.env("PTX_EXTRA_SPEC", &extra).output().unwrap();
        (output.status.success(), String::from_utf8_lossy_owned([output.stdout, output.stderr].concat()))
    };
    assert_eq!(run(), (true, "done\n".into()));

    // A new file is seen without `cargo clean`, and this one would make `Add::b` optional.
    fs::write(extra.join("unary.ptxspec"), "// Too few operands.\nadd.twice.u32  d, a;\n").unwrap();
    let (success, output) = run();
    assert!(!success && output.contains("may only add to the API") && output.contains("unary.ptxspec:2:1"), "{output}");
}
