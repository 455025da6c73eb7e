//! `link`, `strip`, `extract` and `fmt --renumber`, as a user runs them.

mod common;

use common::run;

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

/// Links a file with these items, and standard input with those.
fn link(in_file: &str, on_input: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("first.ptx");
    std::fs::write(&path, format!("{HEADER}{in_file}")).unwrap();
    run(&["link", path.to_str().unwrap(), "-"], &format!("{HEADER}{on_input}"))
}

#[test]
fn link_prints_one_module() {
    let (status, output, messages) = link(".extern .func f();\n.entry k() { call f; }", ".visible .func f() {}");
    assert_eq!((status, &*messages), (0, ""));
    assert!(output.matches(".version").count() == 1 && !output.contains(".extern"), "{output}");
}

#[test]
fn link_shows_both_places() {
    let (status, output, messages) = link(".visible .func f() {}", "\n.visible .func f() {}");
    assert_eq!((status, &*output), (1, ""));
    assert!(["defined twice", "<stdin>:5:", "first.ptx:4:"].iter().all(|part| messages.contains(part)), "{messages}");
}

#[test]
fn strip_removes_what_it_is_told_to() {
    let module = format!("{HEADER}.file 1 \"a\"\n.func unused() {{}}\n.entry k() {{ .loc 1 1 1\nret; }}");
    for (options, has) in
        [(&["--debug"][..], [false, true]), (&["--unused"], [true, false]), (&["--debug", "--unused"], [false; 2])]
    {
        let (status, output, _) = run(&[&["strip", "-"], options].concat(), &module);
        assert_eq!((status, [".loc", "unused"].map(|word| output.contains(word))), (0, has));
    }
    assert_eq!(run(&["strip", "-"], &module).0, 2);
}

#[test]
fn extract_takes_several_kernels() {
    let module = format!("{HEADER}.entry a() {{}} .entry b() {{}} .entry c() {{}} .entry d() {{}}");
    let (status, output, _) = run(&["extract", "-", "--kernel", "a,c", "--kernel", "d"], &module);
    assert_eq!(
        (status, ["a", "b", "c", "d"].map(|name| output.contains(&format!(".entry {name}")))),
        (0, [true, false, true, true])
    );
}

#[test]
fn renumbering_makes_two_compilations_equal() {
    let renumbered = |body: &str| run(&["fmt", "--renumber"], &format!("{HEADER}.entry k() {{ {body} }}"));
    let first = renumbered(".reg .b32 %r<9>; BB3: mov.b32 %r5, %r2; bra BB3;");
    assert_eq!(first, renumbered(".reg .b32 x, y; again: mov.b32 y, x; bra again;"));
    assert!(first.1.contains("%r0, %r1;"), "{first:?}");
}
