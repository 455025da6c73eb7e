//! `fmt` as a user runs it, and with it the reading and writing that all commands share.

use std::fs;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::{fs::MetadataExt, fs::PermissionsExt, fs::symlink, process::CommandExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_ptx-tools");
const MESSY: &str = ".entry k(){ret; // done\n}";
const TIDY: &str = ".entry k()\n{\n\tret; // done\n}\n";
const FAULTY: &str = ".entry k(){add.f33 d,a,b;}";

/// The exit status, standard output and standard error.
type Ran = (i32, String, String);

fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn quiet(status: i32, output: &str) -> Ran {
    (status, output.into(), String::new())
}

#[track_caller]
fn assert_refusal((status, output, errors): Ran, expected_status: i32, words: &str) {
    assert_eq!((status, output.as_str()), (expected_status, ""), "{errors}");
    assert!(errors.contains(words), "{errors}");
}

/// A temporary working directory.
struct Folder(TempDir);

impl Folder {
    fn with<Name: AsRef<str>, Bytes: AsRef<[u8]>>(files: impl IntoIterator<Item = (Name, Bytes)>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.into_iter().for_each(|(name, bytes)| fs::write(folder.path(name.as_ref()), bytes).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split(' ')).current_dir(&self.0).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        run(&mut self.command(arguments))
    }
}

#[cfg(unix)]
impl Folder {
    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// The user and the group.
    fn owner(&self, name: &str) -> (u32, u32) {
        let metadata = fs::metadata(self.path(name)).unwrap();
        (metadata.uid(), metadata.gid())
    }

    /// Runs the program after some shell commands.
    fn run_after(&self, script: &str, arguments: &str) -> Ran {
        let script = format!("{script}; exec \"$0\" {arguments}");
        run(Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(&self.0).env_remove("CLICOLOR_FORCE"))
    }

    /// Root may write anything, so in its place `nobody` runs a copy of the program that it can reach.
    fn run_as_ordinary_user(&self, arguments: &str) -> Ran {
        const NOBODY: u32 = 65534;
        if self.owner(".").0 != 0 {
            return self.run(arguments);
        }
        let programs = Self(TempDir::new().unwrap());
        // A copy that this process wrote could still be open in the child of another test, and fail to run.
        assert!(Command::new("cp").arg(PROGRAM).arg(programs.path("copy")).status().unwrap().success());
        [".", "copy"].into_iter().for_each(|name| programs.set_mode(name, 0o755));
        self.set_mode(".", 0o777);
        run(Command::new(programs.path("copy")).args(arguments.split(' ')).current_dir(&self.0).uid(NOBODY).gid(NOBODY))
    }
}

#[test]
fn a_file_or_standard_input_goes_to_standard_output() {
    let folder = Folder::with([("a", MESSY)]);
    for arguments in ["fmt a", "fmt -", "fmt"] {
        assert_eq!(run(folder.command(arguments).stdin(fs::File::open(folder.path("a")).unwrap())), quiet(0, TIDY));
    }
    assert_eq!(folder.run("fmt --strip-comments a"), quiet(0, ".entry k()\n{\n\tret;\n}\n"));
    assert_eq!(folder.read("a"), MESSY);
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let folder = Folder::with([("a", format!("\u{feff}{}\0", TIDY.replace('\n', "\r\n")))]);
    assert_eq!(folder.run("fmt a"), quiet(0, TIDY));
}

#[test]
fn faults_go_to_standard_error_with_their_place() {
    let folder = Folder::with([("a", FAULTY)]);
    assert_refusal(folder.run("fmt a"), 1, "a:1:15");
    assert_eq!(folder.run("fmt --keep-unknown a"), quiet(0, ".entry k()\n{\n\tadd.f33 \td, a, b;\n}\n"));
}

#[test]
fn a_flood_of_faults_is_cut_to_a_screenful() {
    let folder = Folder::with([("a", format!(".entry k(){{{}}}", "wrong;".repeat(1020)))]);
    assert_refusal(folder.run("fmt a"), 1, "a: 1000 more not shown");
}

#[test]
fn a_huge_name_is_cut_from_a_message() {
    let text = format!(".version 8.0 .target sm_80 .entry k() {{ bra {}; }}", "a".repeat(100_000));
    let ran = Folder::with([("a", text)]).run("check a");
    assert!(ran.2.len() < 2000);
    assert_refusal(ran, 1, "a...a");
}

#[test]
fn wrong_usage_and_unreadable_files_exit_with_2() {
    let folder = Folder::with([("a", MESSY)]);
    assert_refusal(folder.run("fmt missing"), 2, "missing: ");
    assert_refusal(folder.run("fmt ."), 2, ".: ");
    assert_refusal(folder.run("fmt --check --write a"), 2, "cannot be used with");
    assert_refusal(folder.run("fmt --write a -"), 2, "standard input");
    assert_eq!(folder.read("a"), MESSY);
}

#[test]
fn check_lists_the_files_that_would_change() {
    let folder = Folder::with([("messy", MESSY), ("tidy", TIDY), ("faulty", FAULTY)]);
    assert_eq!(folder.run("fmt --check tidy"), quiet(0, ""));
    assert_eq!(folder.run("fmt --check tidy messy"), quiet(1, "messy\n"));
    assert_refusal(folder.run("fmt --check faulty"), 1, "`.f33`");
    assert_eq!(folder.read("messy"), MESSY);
}

#[test]
fn write_replaces_only_the_files_that_parse_and_differ() {
    let folder = Folder::with([("faulty", FAULTY), ("messy", MESSY), ("tidy", TIDY)]);
    let modified = || fs::metadata(folder.path("tidy")).unwrap().modified().unwrap();
    fs::File::options().write(true).open(folder.path("tidy")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_refusal(folder.run("fmt --write faulty messy tidy"), 1, "`.f33`");
    assert_eq!(["faulty", "messy"].map(|name| folder.read(name)), [FAULTY, TIDY]);
    assert_eq!((modified(), folder.file_count()), (std::time::UNIX_EPOCH, 3));
}

#[test]
#[cfg(unix)]
fn write_keeps_permissions_and_symbolic_links() {
    let folder = Folder::with([("real", MESSY)]);
    folder.set_mode("real", 0o754);
    fs::create_dir(folder.path("elsewhere")).unwrap();
    symlink("../real", folder.path("elsewhere/link")).unwrap();
    assert_eq!(folder.run("fmt --write elsewhere/link"), quiet(0, ""));
    assert_eq!(folder.read("real"), TIDY);
    assert!(folder.path("elsewhere/link").is_symlink());
    assert_eq!(fs::metadata(folder.path("real")).unwrap().permissions().mode() & 0o777, 0o754);
}

#[test]
#[cfg(unix)]
fn a_failed_write_loses_nothing_and_leaves_nothing() {
    let text = MESSY.repeat(200);
    let folder = Folder::with([("a", &text)]);
    // A limit on the size of files stops the write part way, as a full disk would.
    assert_refusal(folder.run_after("trap '' XFSZ; ulimit -f 1", "fmt --write a"), 2, "it is unchanged");
    assert_eq!((folder.read("a"), folder.file_count()), (text, 1));
}

#[test]
#[cfg(unix)]
fn write_refuses_a_file_that_the_user_may_not_write() {
    let folder = Folder::with([("a", MESSY), ("b", MESSY)]);
    folder.set_mode("a", 0o444);
    // Neither its owner nor a stranger may write this one.
    folder.set_mode("b", 0o464);
    assert_refusal(folder.run("fmt --write a"), 2, "read-only");
    assert_refusal(folder.run_as_ordinary_user("fmt --write a"), 2, "read-only");
    assert_refusal(folder.run_as_ordinary_user("fmt --write b"), 2, "it is unchanged");
    assert_eq!((folder.read("a"), folder.read("b"), folder.file_count()), (MESSY.into(), MESSY.into(), 2));
}

#[test]
#[cfg(unix)]
fn write_keeps_the_owner_and_the_group() {
    let folder = Folder::with([("a", MESSY), ("b", MESSY)]);
    folder.set_mode("b", 0o666);
    // Under root, each run writes another user's file. Nobody else can make one.
    if folder.owner(".").0 == 0 {
        std::os::unix::fs::chown(folder.path("a"), Some(1234), Some(5678)).unwrap();
    }
    let owners = ["a", "b"].map(|name| folder.owner(name));
    assert_eq!(folder.run("fmt --write a"), quiet(0, ""));
    assert_eq!(folder.run_as_ordinary_user("fmt --write b"), quiet(0, ""));
    assert_eq!(["a", "b"].map(|name| folder.owner(name)), owners);
    assert_eq!((folder.read("a"), folder.read("b"), folder.file_count()), (TIDY.into(), TIDY.into(), 2));
}

#[test]
#[cfg(unix)]
fn write_needs_no_right_to_write_the_folder() {
    let folder = Folder::with([("a", "")]);
    fs::create_dir(folder.path("locked")).unwrap();
    fs::write(folder.path("locked/a"), MESSY).unwrap();
    folder.set_mode("locked/a", 0o666);
    folder.set_mode("locked", 0o555);
    let ran = folder.run_as_ordinary_user("fmt --write locked/a");
    folder.set_mode("locked", 0o755);
    assert_eq!((ran, folder.read("locked/a")), (quiet(0, ""), TIDY.into()));
}

#[test]
fn write_keeps_hard_links() {
    let (long, short) = (MESSY.to_owned(), format!("{TIDY}\n\n\n"));
    for text in [long, short] {
        let folder = Folder::with([("a", text)]);
        ["b", "c"].into_iter().for_each(|name| fs::hard_link(folder.path("a"), folder.path(name)).unwrap());
        assert_eq!(folder.run("fmt --write a b a b"), quiet(0, ""));
        assert_eq!((folder.read("c"), folder.file_count()), (TIDY.into(), 3));
    }
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_within_the_file_is_undone() {
    // The old text fits the limit on the size of files, and the new one does not.
    let text = format!(".entry k(){{{}}}", "{{{{ret;}}}}".repeat(40));
    let folder = Folder::with([("a", &text)]);
    fs::hard_link(folder.path("a"), folder.path("b")).unwrap();
    assert_refusal(folder.run_after("trap '' XFSZ; ulimit -f 1", "fmt --write a"), 2, "it is unchanged");
    assert_eq!((folder.read("a"), folder.file_count()), (text, 2));
}

#[test]
fn a_module_that_a_comment_hides_is_refused() {
    let lines = ["//", "// Generated", ".version 8.0", ".target sm_80", ".entry k()", "{", "\\tret;", "}", ""];
    let joined = ["\\n", "\\r\\n", "\\\\n", "\r", " ", "", "\u{85}", "\u{2028}", "<br>"].map(|end| lines.join(end));
    for module in joined.into_iter().chain([format!("/* {} */", lines.join("\n"))]) {
        for text in [format!("{module}\n"), format!("\u{feff}/* a */\n// b\n\t{module}\n// c\n\0"), module] {
            let folder = Folder::with([("a", &text)]);
            for arguments in ["fmt --write a", "fmt --write --strip-comments a", "fmt --check a", "info a"] {
                assert_refusal(folder.run(arguments), 1, "a comment hides the whole module");
            }
            assert_eq!(folder.read("a"), text);
        }
    }
}

#[test]
fn write_refuses_a_module_of_which_a_comment_hides_a_part() {
    for text in [
        ".version 8.0\r.target sm_80\r// k\r.entry k(){}\r",
        ".version 8.0\n.target sm_80\n// k\\n.visible .entry k()\\n{\\n}\n",
        ".version 8.0\n.target sm_80\n// k .entry k() { ret; }\n",
        ".version 8.0 .target sm_80 .entry j() { ret; } // k .entry k() { ret; }\n",
        ".entry j(){}\n// x\\n.global .u32 x;\n",
        ".entry k()\n{\n// stop\r\ttrap;\n}\n",
        ".entry k()\n{\n// stop\\n\\tmov.b32 \\ta, b;\n}\n",
    ] {
        let folder = Folder::with([("a", text)]);
        assert_refusal(folder.run("fmt --write a"), 1, "a comment hides");
        assert_refusal(folder.run("fmt --write --strip-comments a"), 1, "a comment hides");
        assert_eq!(folder.read("a"), text);
    }
}

#[test]
fn write_never_empties_a_file() {
    let folder = Folder::with([("a", "// add.u32 a, b, c; ret;\n")]);
    assert_refusal(folder.run("fmt --write --strip-comments a"), 1, "would empty it");
    assert_eq!(folder.run("fmt --write a"), quiet(0, ""));
}

#[test]
fn comments_may_quote_code() {
    let comments =
        "// printf(\"%d\\n\", x); puts(\"\\n.\"); c = '\\n';\n// .entry old() { ret; }\n/*\r\n.version 7.0\r\n*/\n";
    let folder = Folder::with([("a", format!("{comments}{MESSY}"))]);
    assert_eq!(folder.run("fmt --write a"), quiet(0, ""));
    assert!(folder.read("a").ends_with(TIDY));
}

#[test]
#[cfg(unix)]
fn files_are_handled_when_threads_cannot_start() {
    let folder = Folder::with([("a", ".version 8.0 .target sm_80 .entry k(){ret;}"), ("faulty", FAULTY)]);
    let no_room_for_a_stack = "export RUST_MIN_STACK=1000000000000000000";
    let little_address_space = cfg!(target_os = "linux").then_some(["ulimit -v 1000000", "ulimit -v 2000000"]);
    for limit in little_address_space.into_iter().flatten().chain([no_room_for_a_stack]) {
        for (command, count) in [("check", 1), ("check", 200), ("fmt --check", 200)] {
            let arguments = format!("{command} {}faulty", "a ".repeat(count));
            let ran = folder.run_after(&format!("{limit}; export RAYON_NUM_THREADS=64"), &arguments);
            assert_eq!(ran, folder.run(&arguments), "{limit}");
        }
    }
}

#[test]
fn a_comment_that_is_not_utf8_is_read_but_never_rewritten() {
    let latin1 = b".version  8.0 // caf\xe9\n";
    let folder = Folder::with([("a", &latin1[..]), ("b", b".global .u32 caf\xe9;")]);
    assert_eq!(folder.run("fmt a"), quiet(0, ".version 8.0 // caf\u{fffd}\n"));
    assert_refusal(folder.run("fmt --write a"), 1, "not UTF-8");
    assert_eq!(fs::read(folder.path("a")).unwrap(), latin1);
    assert_refusal(folder.run("fmt b"), 1, "b:1:17");
}

#[test]
fn lines_that_end_with_cr_alone_are_not_stripped_as_one_comment() {
    let folder = Folder::with([("a", "// head\r.version 8.0\r"), ("b", ".version 8.0\r.target sm_80\r")]);
    assert_refusal(folder.run("fmt --write --strip-comments a"), 1, "CR alone");
    assert_eq!(folder.run("fmt b"), quiet(0, ".version 8.0\n.target sm_80\n"));
}

#[test]
fn files_that_are_not_ptx_text_are_named() {
    let utf16: Vec<u8> = "\u{feff}.version 8.0".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder =
        Folder::with([("a", &b"\x7fELF\x02\x01\x01\x33"[..]), ("b", b"\x50\xed\x55\xba\x01\0"), ("c", &utf16)]);
    assert_refusal(folder.run("fmt a"), 1, "cubin");
    assert_refusal(folder.run("fmt --write b"), 1, "fatbin");
    assert_refusal(folder.run("fmt c"), 1, "UTF-16");
}

#[test]
#[cfg(unix)]
fn a_file_past_2_gib_is_refused() {
    let folder = Folder::with([("a", "")]);
    fs::File::create(folder.path("a")).unwrap().set_len((1 << 31) + 1).unwrap();
    assert_refusal(folder.run("fmt a"), 1, "larger than 2 GiB");
}

#[test]
fn many_files_print_in_order_and_the_worst_status_counts() {
    // The first takes longest, so that the others finish before it.
    let text = |index| format!(".global .u32 x{index};\n").repeat(if index == 0 { 5000 } else { 1 });
    let names: Vec<_> = (0..300).map(|index: usize| index.to_string()).collect();
    let folder = Folder::with(names.iter().zip((0..).map(text)).chain([(&"faulty".into(), FAULTY.into())]));
    let (status, output, errors) = folder.run(&format!("fmt missing {} faulty", names.join(" ")));
    assert_eq!((status, output), (2, (0..names.len()).map(text).collect()));
    assert!(errors.starts_with("error: missing") && errors.contains("faulty:1:15"), "{errors}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with([("a", TIDY)]);
    for arguments in ["fmt", "fmt - a a"] {
        let mut command = folder.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(TIDY.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    assert_refusal(run(Folder::with([("a", TIDY)]).command("fmt a").stdout(full)), 2, "cannot write the output");
}

#[test]
fn colours_need_a_terminal_or_a_request_and_no_color_wins() {
    let folder = Folder::with([("a", FAULTY)]);
    let is_colored =
        |names: &[&str]| run(folder.command("fmt a").envs(names.iter().map(|name| (name, "1")))).2.contains('\x1b');
    assert!(!is_colored(&[]));
    assert!(is_colored(&["CLICOLOR_FORCE"]));
    assert!(!is_colored(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let (status, script, _) = run(Command::new(PROGRAM).args(["completions", shell]));
        assert!(status == 0 && script.contains("ptx-tools") && script.contains("strip-comments"), "{shell}");
    }
}
