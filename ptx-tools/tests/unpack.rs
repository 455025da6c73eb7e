//! `unpack`, and the other commands on containers, as a user runs them.

mod common;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use common::run;
use serde_json::{Value, json};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_ptx-tools");
const NAMES: [&str; 3] = ["library.1.sm_80.ptx", "library.2.sm_90a.ptx", "library.3.sm_80.ptx"];

fn fixture(name: &str) -> String {
    format!("../ptx-binaries/tests/fixtures/{name}")
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// A temporary folder, and a path in it.
fn scratch(name: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name).display().to_string();
    (folder, path)
}

fn json_lines(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_refusal(arguments: &[&str], expected_status: i32, words: &str) {
    let (status, output, messages) = run(arguments, "");
    assert!(status == expected_status && output.is_empty() && messages.contains(words), "{status}: {messages}");
}

#[test]
fn the_list_is_a_table_or_json() {
    let expected = "\
module  arch     PTX       bytes  file                  from
     1  sm_80    9.5         822  library.1.sm_80.ptx   linked.o, saxpy.cu
     2  sm_90a   9.5         823  library.2.sm_90a.ptx  linked.o, saxpy.cu
     3  sm_80    9.5         822  library.3.sm_80.ptx   relocatable_device_code.o
";
    assert_eq!(run(&["unpack", &fixture("library.a")], ""), (0, expected.into(), String::new()));
    let expected = json!({
        "module": 2, "arch": "sm_90a", "version": "9.5", "bytes": 823, "file": NAMES[1], "member": "linked.o",
        "identifier": "saxpy.cu", "ptxas_options": "-O2", "line": null,
    });
    assert_eq!(json_lines(&run(&["unpack", "--format", "json", &fixture("library.a")], "").1)[1], expected);
}

#[test]
fn out_creates_the_folder_and_keeps_other_contents_unless_forced() {
    let (_folder, out) = scratch("new/deep");
    let arguments = ["unpack", &fixture("library.a"), "--out", &out];
    let (first, last) = (format!("{out}/{}", NAMES[0]), format!("{out}/{}", NAMES[2]));
    for _ in 0..2 {
        assert_eq!(run(&arguments, "").0, 0);
        assert_eq!((names_in(&out), text(&first)), (NAMES.map(String::from).into(), text(fixture("saxpy.ptx"))));
    }
    fs::write(&first, "mine").unwrap();
    fs::remove_file(&last).unwrap();
    let (status, output, messages) = run(&arguments, "");
    assert!(status == 2 && messages.contains(NAMES[0]) && messages.contains("--force"), "{messages}");
    assert!(!output.contains(NAMES[0]) && text(&first) == "mine" && text(&last).contains("saxpy"));
    assert_eq!(run(&[&arguments[..], &["--force"]].concat(), "").0, 0);
    assert_eq!(text(&first), text(&last));
    assert_refusal(&["unpack", &fixture("library.a"), "--out", &first], 2, "cannot create the folder");
}

#[test]
#[cfg(unix)]
fn nothing_is_written_through_a_link() {
    let (folder, out) = scratch("out");
    let (precious, missing) = (folder.path().join("precious"), folder.path().join("missing"));
    fs::write(&precious, "mine").unwrap();
    fs::create_dir(&out).unwrap();
    for (target, name) in [&precious, &missing].into_iter().zip(NAMES) {
        std::os::unix::fs::symlink(target, format!("{out}/{name}")).unwrap();
    }
    assert_eq!(run(&["unpack", &fixture("library.a"), "--out", &out], "").0, 2);
    assert_eq!(run(&["unpack", &fixture("library.a"), "--out", &out, "--force"], "").0, 0);
    assert!(text(&precious) == "mine" && !missing.exists());
}

#[test]
fn names_from_inside_reach_neither_paths_nor_the_terminal() {
    let (folder, out) = scratch("out");
    let entry = "member a:../x:\nFatbin ptx code:\narch = ../../y\nidentifier = ../\x1b[2J\n\n.version 8.0\n";
    let (status, output, _) = run(&["unpack", "--out", &out], &entry.repeat(2));
    assert!(status == 0 && output.contains("../x") && !output.contains('\x1b'), "{output}");
    assert_eq!([names_in(&folder), names_in(&out)].concat(), ["out", "stdin.1.ptx", "stdin.2.ptx"]);
}

#[test]
fn a_closed_pipe_does_not_stop_the_writing() {
    let (folder, file) = scratch("many");
    fs::write(&file, fs::read(fixture("lz4.fatbin")).unwrap().repeat(300)).unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(PROGRAM);
    assert!(command.args(["unpack", &file, "--out"]).arg(folder.path()).stdout(writer).status().unwrap().success());
    assert_eq!(names_in(&folder).len(), 301);
}

#[test]
fn one_module_can_be_printed_and_data_can_be_searched() {
    let saxpy = text(fixture("saxpy.ptx"));
    assert_eq!(run(&["unpack", &fixture("library.a"), "--module", "2"], "").1, saxpy.replace("sm_80", "sm_90a"));
    assert_refusal(&["unpack", &fixture("library.a"), "--module", "4"], 2, "from 1 to 3");
    assert_refusal(&["unpack", &fixture("data.o")], 1, "--scan");
    assert_eq!(run(&["unpack", &fixture("data.o"), "--scan", "--module", "1"], "").1, saxpy);
}

#[test]
fn check_and_info_take_every_module_of_a_container() {
    for name in ["library.a", "library.txt"] {
        assert_eq!(run(&["check", &fixture(name)], ""), (0, String::new(), String::new()));
        let infos = json_lines(&run(&["info", "--format", "json", &fixture(name)], "").1);
        assert!(infos.iter().map(|info| &info["target"]).eq(["sm_80", "sm_90a", "sm_80"]));
        assert_eq!(infos[1]["file"], format!("{}({})", fixture(name), NAMES[1]));
    }
    let piped =
        Command::new(PROGRAM).arg("info").stdin(fs::File::open(fixture("library.a")).unwrap()).output().unwrap();
    assert!(
        String::from_utf8(piped.stdout).unwrap().contains("\n==> <stdin>(stdin.2.sm_90a.ptx) <==\nPTX 9.5 for sm_90a")
    );
    assert_refusal(&["check", &fixture("lineinfo.cubin")], 1, "this cubin holds no PTX module");
    assert_refusal(&["info", &fixture("no_ptx.fatbin")], 1, "only other code for sm_80");
}

#[test]
fn a_fault_has_the_line_of_the_module_or_of_a_file_with_one_banner() {
    let entry = "\nFatbin ptx code:\n====\narch = sm_80\n\n.version 8.0\n.target sm_80\n.entry k() { bra x; }\n";
    let places = |input: &str| {
        let faults = json_lines(&run(&["check", "--format", "json"], input).1);
        faults.iter().map(|fault| format!("{}:{}", fault["file"].as_str().unwrap(), fault["line"])).collect::<Vec<_>>()
    };
    assert_eq!(places(entry), ["<stdin>:8"]);
    assert_eq!(places(&entry.repeat(2)), ["<stdin>(stdin.1.sm_80.ptx):4", "<stdin>(stdin.2.sm_80.ptx):4"]);
}

#[test]
fn a_damaged_module_is_a_fault_and_the_others_are_handled() {
    let (_folder, file) = scratch("two");
    let mut bytes = fs::read(fixture("zstd.fatbin")).unwrap().repeat(2);
    bytes[96] = 0;
    fs::write(&file, bytes).unwrap();
    let (status, output, messages) = run(&["unpack", &file], "");
    assert!(
        status == 1 && output.contains("two.2.sm_80.ptx") && messages.contains("two(two.1.sm_80.ptx): "),
        "{messages}"
    );
    let (status, output, _) = run(&["check", "--format", "json", &file], "");
    assert_eq!((status, json_lines(&output).len()), (1, 1));
}

#[test]
fn the_other_commands_take_one_module_or_say_what_to_do() {
    for command in [&["cfg"][..], &["dump"], &["requires"], &["retarget"], &["extract", "--kernel", "saxpy"]] {
        let on = |name| run(&[command, &[&fixture(name)]].concat(), "");
        let (status, output, _) = on("windows.dll");
        assert_eq!((status, output.replace("windows.dll(windows.1.sm_80.ptx)", "saxpy.ptx")), (0, on("saxpy.ptx").1));
        assert_refusal(&[command, &[&fixture("library.a")]].concat(), 2, "it holds 3 modules");
    }
}

#[test]
fn fmt_never_rewrites_a_container() {
    let (_folder, file) = scratch("a.ptx");
    for name in ["plain.fatbin", "library.txt"] {
        fs::copy(fixture(name), &file).unwrap();
        assert_refusal(&["fmt", "--write", &file], 1, "`ptx-tools unpack FILE --out DIR`");
        assert_eq!(fs::read(&file).unwrap(), fs::read(fixture(name)).unwrap());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_container_may_be_larger_than_a_module_and_than_memory() {
    use std::os::unix::fs::FileExt;

    const MACHINE_CODE: u64 = 5 << 30;
    let (_folder, path) = scratch("huge");
    let (file, small) = (fs::File::create(&path).unwrap(), fs::read(fixture("no_ptx.fatbin")).unwrap());
    // The size of the fatbin's entries and that of the first one's code grow, and a hole in the file fills them.
    let headers = [&small[..8], &(MACHINE_CODE + 64).to_le_bytes(), &small[16..24], &MACHINE_CODE.to_le_bytes()];
    file.write_all_at(&headers.concat(), 0).unwrap();
    file.write_all_at(&fs::read(fixture("zstd.fatbin")).unwrap(), 80 + MACHINE_CODE).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 1000000; exec \"$0\" unpack \"$1\" --module 1", PROGRAM, &path]);
    assert_eq!(shell.stderr(Stdio::inherit()).output().unwrap().stdout, text(fixture("saxpy.ptx")).as_bytes());
}
