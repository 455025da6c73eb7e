//! A large module is taken in parts, and gives what the library makes of it as a whole.

mod common;

use std::process::Command;

use common::run;
use serde_json::Value;

const HEADER: &str =
    ".version 8.0\n.target sm_80\n.address_size 64\n.shared .b8 tile[1024];\n.extern .func outside();\n";
const KERNELS: usize = 300;

/// About 600 KB, with `ending` after each kernel and these statements in the last.
fn library(ending: &str, last: &str) -> String {
    let kernel = |index: usize| {
        let (filler, own) = ("\tadd.u32 r, r, 1;\n".repeat(100), if index + 1 == KERNELS { last } else { "" });
        format!(
            "// k{index}\n.func f{index}(.reg .b32 a)\n{{\n\t.reg .b32 r;\n\tld.shared.u32 r, [tile];\n}}\n\
            .visible .entry k{index}()\n{{\n\t.reg .b32 r;\n{filler}\t{{\n\tcall f{}, (r);\n\t}}\n{own}\n}}{ending}",
            index / 2
        )
    };
    HEADER.to_owned() + &(0..KERNELS).map(kernel).collect::<String>()
}

const ENDINGS: [&str; 6] = [
    "\n",
    " // the end\r\n\r\n",
    "\n\n.global .u8 ignored[1] = {\n0\n}\n;\n",
    "\n/*\n}\n.entry hidden() {}\n*/\n",
    "\n.section .debug_str\n{\n}\n",
    "\n// }\n",
];

#[test]
fn fmt_prints_what_the_library_does() {
    for text in ENDINGS.map(|ending| library(ending, "")) {
        let module = ptx::parse(&text).unwrap();
        assert!(run(&["fmt", "-"], &text) == (0, ptx::print(&module), String::new()));
        let bare = ptx::unparser::Printer::default().without_comments().print(&module);
        assert!(run(&["fmt", "--strip-comments", "-"], &text) == (0, bare, String::new()));
    }
    let (status, output, _) = run(&["fmt", "-"], &library("\n", "add.u32 r r;"));
    assert_eq!((status, &*output), (1, ""));
}

#[test]
fn check_finds_what_the_library_does() {
    let faults = ["call f0, (r, r);", "mov.u32 r, unknown;", "add.u32 r r;", ".shared .b8 own[49000]; st.u8 [own], r;"];
    for text in faults.map(|fault| library("\n", fault)) {
        let (module, expected) = ptx::check_text(&text);
        let line = |fault| ptx::Report::new("", &text, module.source).position(fault).unwrap().line;
        let (status, output, _) = run(&["check", "--format", "json", "-"], &text);
        let found: Value = serde_json::from_str(&output).unwrap();
        assert_eq!((status, expected.len()), (1, 1));
        assert_eq!((&found["message"], &found["line"]), (&(*expected[0].message).into(), &line(&expected[0]).into()));
    }
    assert_eq!(run(&["check", "-"], &library("\n", "")), (0, String::new(), String::new()));
}

#[test]
fn the_number_of_threads_makes_no_difference() {
    let sound = library("\n", "");
    let with_fault_in = |kernel: usize, fault: &str| sound.replace(&format!("// k{kernel}\n"), fault);
    let faulty =
        [0, KERNELS / 2, KERNELS - 1].map(|kernel| [".bad\n", ".func f0();\n"].map(|it| with_fault_in(kernel, it)));
    let file = tempfile::NamedTempFile::new().unwrap();
    for text in faulty.iter().flatten().chain([&sound]) {
        std::fs::write(&file, text).unwrap();
        for command in ["check", "fmt", "info"] {
            let [alone, shared] = ["1", "8"].map(|threads| {
                let mut program = Command::new(env!("CARGO_BIN_EXE_ptx-tools"));
                program.env("RAYON_NUM_THREADS", threads).arg(command).arg(file.path()).output().unwrap()
            });
            assert!(alone == shared, "{command}");
            assert!(command != "check" || alone.status.success() == (*text == sound));
        }
    }
}

#[test]
fn info_counts_each_instruction_and_follows_calls_between_parts() {
    let (_, output, _) = run(&["info", "--format", "json", "-"], &library("\n", "call outside; mov.u32 r, %missing;"));
    let info: Value = serde_json::from_str(&output).unwrap();
    let last = &info["kernels"][KERNELS - 1];
    assert_eq!([&last["instructions"], &last["shared_bytes"], &info["opcodes"]["add"]], [103, 1024, 100 * KERNELS]);
    assert_eq!([&info["undefined"][0]["name"], &info["undefined"][1]["name"]], ["outside", "%missing"]);
}
