//! Folders as arguments, and progress over many files.

mod common;

use std::fs;

use common::run;
use tempfile::TempDir;

const MESSY: &str = ".version 8.0 .target sm_80 .entry k(){ret;}";

/// A folder with these files, and its path.
fn folder_with(names: &[&str]) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    for path in names.iter().map(|name| folder.path().join(name)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, MESSY).unwrap();
    }
    let path = folder.path().display().to_string();
    (folder, path)
}

#[test]
fn a_folder_stands_for_its_ptx_files_in_order() {
    let (folder, root) = folder_with(&["z.ptx", "b/y.PTX", "b/notes.txt", "b/c.ptx/x.ptx", "a.ptx", "ptx"]);
    let (status, output, _) = run(&["fmt", "--check", &root], "");
    let names = output.replace(&root, "").replace('\\', "/");
    assert_eq!((status, &*names), (1, "/a.ptx\n/b/c.ptx/x.ptx\n/b/y.PTX\n/z.ptx\n"));
    assert_eq!(run(&["check", &root], ""), (0, String::new(), String::new()));
    assert_eq!(run(&["info", "--format", "json", &root], "").1.lines().count(), 4);
    assert_eq!(run(&["fmt", "--write", &root], "").0, 0);
    assert_eq!(run(&["fmt", "--check", &root], "").0, 0);
    assert_eq!(fs::read_to_string(folder.path().join("b/notes.txt")).unwrap(), MESSY);
}

#[test]
fn an_empty_folder_is_a_failure_that_stops_nothing() {
    let (_folder, root) = folder_with(&["empty/notes.txt", "a.ptx"]);
    let (status, output, messages) = run(&["info", &format!("{root}/empty"), &root], "");
    assert_eq!((status, messages), (2, format!("error: {root}/empty: the folder has no `.ptx` files\n")));
    assert!(output.starts_with("==> ") && output.contains("a.ptx <==\nPTX 8.0"), "{output}");
}

#[test]
fn a_command_for_one_module_refuses_a_folder() {
    let (_folder, root) = folder_with(&["a.ptx"]);
    for command in ["cfg", "requires", "retarget", "unpack"] {
        let (status, _, messages) = run(&[command, &root], "");
        assert!(status == 2 && messages.contains("this is a folder"), "{messages}");
    }
}

#[test]
#[cfg(unix)]
fn links_in_a_folder_are_not_followed() {
    let (folder, root) = folder_with(&["in/a.ptx", "out/b.ptx"]);
    for (target, name) in [(".", "in/loop"), ("../out", "in/away"), ("../out/b.ptx", "in/link.ptx"), ("in", "named")] {
        std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
    }
    let note = format!("note: {root}/named/link.ptx: passed over, since it is a symbolic link\n");
    assert_eq!(run(&["fmt", "--write", &format!("{root}/named")], ""), (0, String::new(), note));
    let is_unchanged = |name| fs::read_to_string(folder.path().join(name)).unwrap() == MESSY;
    assert_eq!(["in/a.ptx", "out/b.ptx"].map(is_unchanged), [false, true]);
}

#[test]
#[cfg(target_os = "linux")]
fn progress_shows_only_on_a_terminal_and_makes_way_for_messages() {
    use std::io::{Read, Write};
    use std::process::{Command, Stdio};

    use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

    // The work lasts until this test writes the module.
    let start = |errors: Stdio| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ptx-tools"));
        command.args(["fmt", "/dev/stdin"]).env("NO_COLOR", "1").stdin(Stdio::piped()).stderr(errors).spawn().unwrap()
    };
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut terminal = fs::File::from(openpt(flags).unwrap());
    unlockpt(&terminal).unwrap();
    let mut piped = start(Stdio::piped());
    let mut watched = start(ioctl_tiocgptpeer(&terminal, flags).unwrap().into());

    let mut shown = Vec::new();
    // After a second, the other run has also lasted long enough to show progress.
    while !matches!(shown[..], [.., b'1'..=b'9', b' ', b's', b'\r']) {
        assert!(shown.len() < 1000, "{}", shown.escape_ascii());
        shown.push(0);
        terminal.read_exact(shown.last_chunk_mut::<1>().unwrap()).unwrap();
    }
    assert!(shown.starts_with(b"\r0 of 1 module, "), "{}", shown.escape_ascii());
    [&mut piped, &mut watched].into_iter().for_each(|child| child.stdin.take().unwrap().write_all(b"wrong").unwrap());
    assert_eq!(watched.wait().unwrap().code(), Some(1));
    // A terminal ends with an error when its program has gone.
    let _ = terminal.read_to_end(&mut shown);

    let messages = String::from_utf8(piped.wait_with_output().unwrap().stderr).unwrap();
    assert!(messages.starts_with("error") && !messages.contains('\r'), "{messages}");
    let erased_and_messages = format!("s\r\r{:18}\r{}", "", messages.replace('\n', "\r\n"));
    assert!(String::from_utf8_lossy(&shown).contains(&erased_and_messages), "{}", shown.escape_ascii());
}

#[test]
fn link_takes_the_modules_of_a_folder() {
    let (folder, root) = folder_with(&["a.ptx"]);
    fs::write(folder.path().join("b.ptx"), MESSY.replace("k()", "other()")).unwrap();
    let (status, output, _) = run(&["link", &root], "");
    assert!(status == 0 && output.contains(".entry k(") && output.contains(".entry other("), "{output}");
}
