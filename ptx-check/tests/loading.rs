//! Releases, architectures, shared memory and complete modules. The expected verdicts and sizes are those of ptxas.

use ptx_ast::{Diagnostic, ISA, Version};
use ptx_check::{Checker, NewVersion, Retarget};

/// An empty text leaves an option out.
fn checker(cuda: &str, architecture: &str) -> Checker {
    let mut checker = Checker::default();
    checker.cuda = cuda.parse().ok().map(|number| ISA.release(number).unwrap());
    checker.architecture = ISA.target(architecture);
    checker
}

fn faults(checker: Checker, header: &str, rest: &str) -> Vec<Diagnostic> {
    let (version, target) = header.split_once(' ').unwrap();
    checker.check_text(&format!(".version {version}\n.target {target}\n{rest}")).1
}

fn codes(cuda: &str, architecture: &str, header: &str, rest: &str) -> String {
    let codes: Vec<_> = faults(checker(cuda, architecture), header, rest).iter().map(|fault| fault.code).collect();
    codes.join(" ")
}

#[test]
fn the_newest_release_has_the_whole_spec() {
    let newest = ISA.releases.last().unwrap();
    assert_eq!(Some(&newest.isa), ISA.versions.last());
    assert!(ISA.targets.iter().all(|target| newest.targets.contains(target)));
    assert!(ISA.releases.is_sorted_by_key(|release| release.isa));
}

#[test]
fn headers_against_releases_and_architectures() {
    for (cuda, architecture, header, expected) in [
        ("12.4", "sm_86", "8.4 sm_80", ""),
        ("12.4", "sm_86", "8.5 sm_80", "release"),
        ("12.6", "", "8.5 sm_100", "release version"),
        ("13.0", "", "6.0 sm_50", ""),
        ("13.0", "sm_70", "6.0 sm_50", "release"),
        ("", "sm_70", "8.8 sm_70", ""),
        ("", "sm_70", "9.0 sm_70", "release"),
        ("", "sm_80", "8.0 sm_90, sm_75", ""),
        ("", "sm_90", "8.0 sm_90a", "architecture"),
        ("", "sm_100a", "8.0 sm_90a", "architecture"),
        ("", "sm_90a", "8.0 sm_90", ""),
        ("", "sm_103", "8.8 sm_100f", ""),
        ("", "sm_120", "8.8 sm_100f", "architecture"),
        ("12.9", "sm_101", "8.8 sm_100f", "architecture"),
        ("", "sm_103", "8.8 sm_101", ""),
        ("", "sm_110a", "8.8 sm_101a", ""),
    ] {
        assert_eq!(
            codes(cuda, architecture, header, ".entry k() { ret; }"),
            expected,
            "{cuda} {architecture} {header}"
        );
    }
    assert_eq!(codes("", "sm_80", "8.0 sm_75", ".entry k() { .target sm_90 ret; }"), "architecture");
}

#[test]
fn old_releases_take_what_later_ones_refuse() {
    let narrow = ".address_size 32 .entry k() { .reg .b32 a; cvta.to.global.u32 a, a; st.global.u32 [a], a; }";
    assert_eq!(codes("12.0", "", "7.0 sm_75", narrow), "");
    assert_eq!(codes("12.0", "sm_90", "7.0 sm_75", narrow), "address-size");
    assert_eq!(codes("12.1", "", "7.0 sm_75", narrow), "address-size");
    for (rest, last, next, code) in [
        (".file 1 \"\u{e9}.cu\"", "12.2", "12.3", "syntax"),
        ("/* \u{e9} */", "12.6", "12.8", "non-ascii"),
        ("\0", "12.9", "13.0", "syntax"),
    ] {
        assert_eq!([last, next].map(|cuda| codes(cuda, "", "7.0 sm_75", rest)), ["", code], "{rest}");
    }
    assert_eq!(["13.0", "13.1"].map(|cuda| codes(cuda, "", "8.3 sm_75", ".global .b128 g = 1;")), ["", "miscompiled"]);
}

#[test]
fn later_releases_take_more() {
    let unified = ".entry k() { .reg .b64 a; ld.u64 a, [a].unified; }";
    assert_eq!(["11.8", "12.0"].map(|cuda| codes(cuda, "", "7.8 sm_90", unified)), ["release", ""]);

    let module = ptx_parser::parse(".version 7.8 .target sm_90 .global .u32 g0, g<4>;").unwrap();
    let is_error = |cuda| checker(cuda, "").check(&module).iter().any(|fault| fault.is_error());
    assert_eq!(["12.3", "12.4"].map(is_error), [true, false]);
}

#[test]
fn a_tree_has_its_comments_checked_for_a_release() {
    let module = ptx_parser::parse(".version 8.0 .target sm_80 .entry k() { ret; /* \u{e9} */ }").unwrap();
    assert_eq!(checker("12.9", "").check(&module)[0].code, "non-ascii");
    assert_eq!(checker("", "").check(&module), []);
}

#[test]
fn retarget_takes_the_highest_version_that_the_release_reads() {
    let retarget = |cuda, version, body: &str| {
        let mut module = ptx_parser::parse(&format!(".version 9.0 .target sm_80 .entry k() {{ {body} }}")).unwrap();
        let mut change = Retarget::default();
        (change.cuda, change.version) = (checker(cuda, "").cuda, version);
        change.apply(&mut module).map(|_| module.version().unwrap().to_string()).map_err(|faults| faults[0].code)
    };
    let needs_7_8 = ".reg .b32 r; ld.shared::cta.u32 r, [r];";
    assert_eq!(retarget("12.6", NewVersion::Keep, needs_7_8), Ok("8.5".into()));
    assert_eq!(retarget("12.6", NewVersion::Lowest, needs_7_8), Ok("7.8".into()));
    assert_eq!(retarget("12.6", NewVersion::Exactly(Version::new(8, 7)), needs_7_8), Err("release"));
    assert_eq!(retarget("11.7", NewVersion::Keep, needs_7_8), Err("version"));
    assert_eq!(retarget("12.9", NewVersion::Keep, "/* \u{e9} */"), Err("non-ascii"));
}

#[test]
fn the_limit_of_shared_memory_depends_on_release_and_architecture() {
    for (cuda, architecture, target, limit) in [
        ("", "", "sm_80", 49152),
        ("", "", "sm_90a", 232448),
        ("", "sm_90a", "sm_80", 232448),
        ("12.9", "", "sm_90a", 49152),
        ("12.4", "sm_86", "sm_80", 102400),
    ] {
        let kernel = |bytes| format!(".entry k() {{ .shared .b8 tile[{bytes}]; }}");
        let verdicts =
            [limit, limit + 1].map(|bytes| codes(cuda, architecture, &format!("8.0 {target}"), &kernel(bytes)));
        assert_eq!(verdicts, ["", "too-large"], "{cuda} {architecture} {target}");
    }
}

/// The messages for a module in which `use(x)` stores to `x`, and `f` uses the 50000 bytes of `big`.
fn shared_faults(rest: &str) -> Vec<String> {
    let text = format!(".shared .b8 big[50000]; .func f() {{ use(big) }} {rest}");
    let text = text
        .split("use(")
        .map(str::to_owned)
        .reduce(|before, after| format!("{before}st.shared.u8 [{}", after.replacen(')', "], 1;", 1)));
    faults(Checker::default(), "8.0 sm_80", &text.unwrap()).into_iter().map(|fault| fault.message).collect()
}

#[test]
fn a_kernel_has_the_shared_memory_that_ptxas_gives_it() {
    for (rest, bytes) in [
        (".entry k() { ret; call f; }", 50000),
        (".entry k() { .reg .b64 a; mov.u64 a, f; }", 50000),
        (".func g(); .alias g, f; .entry k() { call g; }", 50000),
        (".global .u64 t[] = {f}; .entry k() { .reg .b64 a; p: .callprototype _(); call a, p; }", 50000),
        (".entry k() { .shared .b8 unused[49153]; }", 49153),
        (".shared .align 1024 .b8 a[1]; .entry k() { use(a) call f; }", 50177),
        (".visible .shared .align 1024 .b8 a[1]; .entry k() { use(a) call f; }", 50001),
        (".entry k() { .shared .align 1024 .b8 a[1]; use(a) call f; }", 50177),
        (".visible .entry k() { .shared .align 1024 .b8 a[1]; use(a) call f; }", 50001),
        (".visible .entry k() { .shared .align 1024 .b8 a[1]; call f; }", 50177),
        (".shared .b64 r<9>; .entry j() { use(r1) } .entry k() { use(r2) use(r3) call f; }", 50016),
    ] {
        let expected = format!("`k` has {bytes} bytes of static shared memory, of at most 49152 on sm_80");
        assert_eq!(shared_faults(rest), [expected], "{rest}");
    }
}

#[test]
fn shared_memory_that_no_kernel_gets_is_no_fault() {
    for rest in [
        ".entry k() { ret; }",
        ".entry k() { .shared .b64 r<7000>; use(r1) }",
        ".entry k() { .reg .b64 a; p: .calltargets f; call a, p; }",
        ".global .u64 t[] = {f}; .global .u64 u = t; .entry k() { st.global.u64 [u], 1; }",
        ".shared .b8 a[30000], b[30000]; .entry j() { use(a) } .entry k() { use(b) }",
    ] {
        assert_eq!(shared_faults(rest), [""; 0], "{rest}");
    }
}

#[test]
fn a_complete_module_lacks_only_what_it_uses_and_the_driver_lacks() {
    let text = ".extern .func called(); .extern .func unused(); .extern .func free(.param .b64 p);
        .extern .global .u32 read, pointed, idle, later; .visible .global .u32 later;
        .extern .shared .b8 dynamic[];
        .global .u64 pointer = pointed;
        .func dead() { call called; }
        .entry k() {
            .extern .func nested();
            .reg .b32 r; ld.global.u32 r, [read]; ld.global.u32 r, [later]; ld.shared.u32 r, [dynamic];
            call free, (0);
        }";
    let mut checker = Checker::default();
    assert_eq!(faults(checker, "8.0 sm_80", text), []);
    checker.is_complete = true;
    let warnings = faults(checker, "8.0 sm_80", text);
    assert!(warnings.iter().all(|warning| warning.code == "unresolved" && !warning.is_error()));
    let names: Vec<_> = warnings.iter().filter_map(|warning| warning.focus.as_deref()).collect();
    assert_eq!(names, ["called", "read", "pointed"]);
}
