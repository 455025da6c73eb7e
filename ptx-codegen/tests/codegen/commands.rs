//! `import` and `diff` on a small spec and an invented manual. `cargo xtask conform` tries `probe` and the real manual.

use std::fs;
use std::path::Path;
use std::process::Command;

pub const SPEC: &str = r#"
@version 1.0, 1.1;
@target sm_10 1.0;
@type .u32 unsigned 32; @type .s32 signed 32; @type .u64 unsigned 64;
@enum Shape shape "" = { .m8n8k4, .m16n8k4, .m16n8k8 };

@instruction frob "Frobs.";
frob{.sat}.type  d, [address];
.type = { .u32, .s32, .u64 };
@forbid .sat && ty != .s32;

@instruction tile "Tiles.";
tile.shape.u32  d;
.shape = { .m8n8k4, .m16n8k4, .m16n8k8 };
"#;

const MANUAL: &str = "\
## 1.1. Things: `frob`

Syntax

    // The same spellings in other words, and then some more.
    frob.s32{.sat}  d, [a];
    frob{.sat}.type  d, [a]
    frob{.mode.}.u32  d, [a]{, b};

    .type = { u32, .u64 }
    .mode = { .up, .down };

Description

    frob.never.u32 d;

## 1.2. Things: `tile`

Syntax

A title:

    tile.shape.u32  d;
    tile.m8n8k4.atype  d;
    tile.m8n8k4.u32  d ? a;
    .shape = { .m8n84, .m16n8k4, .m16n8k8 };

Examples

## 1.3. Things: `frob.async`, `vnew`

Syntax

    frob.async.scope  [a], size;
    vop.u32  d, a{.asel};
    vop = { vnew };
    .scope = { .near, .far };
    .asel = { .hxy, where x,y are from { 0, 1 } };
    size = { 4, 8 }

## 2.1. Directives: `.thing`

Syntax

    .thing name
";

/// The exit status and the output.
pub fn run(folder: &Path, files: &[(&str, &str)], arguments: &str) -> (i32, String) {
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    let output =
        Command::new(env!("CARGO_BIN_EXE_ptx-codegen")).current_dir(folder).args(arguments.split(' ')).output();
    let output = output.unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn import_reports_what_is_lacking_and_its_drafts_supply_that() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("spec", SPEC), ("manual.md", MANUAL), ("known", "# Too wide.\nfrob: .sat .u64\n")];
    let import =
        |options: &str| run(folder.path(), &files, &format!("import manual.md --spec spec --known known {options}"));

    let (status, report) = import("--drafts drafts --show-known");
    let draft = |name| fs::read_to_string(folder.path().join(format!("drafts/{name}.ptxspec"))).unwrap();
    insta::assert_snapshot!([report, draft("frob"), draft("frob.async"), draft("vnew")].join("\n"));
    assert_eq!(status, 1);

    assert!(import("--extra drafts").1.contains("the spec lacks 0 instructions and forms of 0 others"));
    let (status, report) = import("--drafts drafts");
    assert!(status == 2 && report.contains("exists already"), "{report}");
}

#[test]
fn import_reads_plain_text_and_fenced_markdown_alike() {
    let folder = tempfile::tempdir().unwrap();
    let import = |manual: &str| run(folder.path(), &[("spec", SPEC), ("manual", manual)], "import manual --spec spec");
    let plain = MANUAL.replace("## ", "").replace('`', "").replace("    ", "").replace('\n', "\r\n");
    let fenced = MANUAL.replace("Syntax\n\n", "**Syntax**\n```\n").replace("\n\nDescription", "\n```\n### Description");
    assert_eq!(import(&format!("\u{feff}{plain}")), import(MANUAL));
    assert_eq!(import(&fenced), import(MANUAL));
    assert_eq!(import("Syntax\n  frob.u64 d, [a];\n").0, 0);
    assert_eq!(import("No manual.").0, 2);
}

#[test]
fn diff_compares_spellings_and_marks_what_breaks() {
    let folder = tempfile::tempdir().unwrap();
    let diff = |new: &str| run(folder.path(), &[("old", SPEC), ("new", new)], "diff old new");
    let reworded = SPEC.replace("tile.shape.u32  d;", "tile.{m8n8k4,m16n8k4}.u32  d;\ntile.m16n8k8.u32  d;");
    assert_eq!(diff(&reworded), (0, "0 changes, 0 breaking\n".into()));

    let grown = diff(&format!("{SPEC}\ntile.shape{{.fast}}.u32 d;\n@since 1.1 if .fast;\n@version 1.2;"));
    let changed = diff(&SPEC.replace("ty != .s32", "ty != .u32").replace("[address]", "[source]"));
    assert_eq!((grown.0, changed.0), (0, 1));
    insta::assert_snapshot!([grown.1, changed.1].join("\n"));
}

#[test]
fn a_folder_of_extras_stands_in_for_a_checkout() {
    let folder = tempfile::tempdir().unwrap();
    let manual = "Syntax\n  frob.type d, a;\n  .type = { .u32, .u64 };\n";
    let command = |arguments| run(folder.path(), &[("manual", manual)], arguments);
    assert_eq!(command("import manual --drafts extra").0, 1);
    assert_eq!(command("import manual --extra extra").0, 0);
    let (status, changes) = command("diff --extra extra");
    assert!(status == 0 && changes.contains("struct Frob") && changes.ends_with(" 0 breaking\n"), "{changes}");

    fs::write(folder.path().join("extra/frob.ptxspec"), "frob.u32 d, a;").unwrap();
    assert_eq!(command("import manual --extra extra").0, 1);
    fs::write(folder.path().join("extra/disagreements.txt"), "# Too wide.\nfrob: .u64\n").unwrap();
    let (status, report) = command("import manual --extra extra --show-known");
    assert!(status == 0 && report.contains("known: frob: .u64") && report.contains("unused: "), "{report}");
    assert_eq!((command("diff").0, command("diff extra").0), (2, 2));
}

#[test]
fn probe_goes_on_when_threads_cannot_start() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptx-codegen"));
    command.args(["probe", "missing"]).current_dir(&folder).env("RUST_MIN_STACK", "1000000000000000000");
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && errors.contains("missing"), "{errors}");
}
