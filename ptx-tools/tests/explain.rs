//! `explain`, as a user runs it.

use std::process::Command;

/// The exit status, and standard output followed by standard error.
fn explain(arguments: &[&str]) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_ptx-tools")).arg("explain").args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn assert_says(name: &str, status: i32, lines: &[&str]) -> String {
    let (found, text) = explain(&[name]);
    assert_eq!(found, status, "{text}");
    lines.iter().for_each(|line| assert!(text.contains(line), "`{line}` is not in:\n{text}"));
    text
}

#[test]
fn an_instruction_has_forms_operands_requirements_and_a_type() {
    let lines = ["ld.volatile{", "needs: .version 8.2 if .mmio", "effects: load", "instructions::Ld", "ty: Type"];
    assert_says("ld", 0, &lines);
    assert_says("mul.wide", 0, &["Its type is twice as wide as `ty`.", "instructions::Mul"]);
}

#[test]
fn operands_are_described_in_plain_words() {
    let lines = ["d: The value that is loaded.", "Its type is `.f32`", "a vector of 2", "reads 8 bytes of `.global`"];
    assert_says("ld.global.v2.f32", 0, &lines);
    for info in ptx::ast::ISA.instructions {
        let text = assert_says(info.name, 0, &[&format!("{}::new(", info.type_name)]);
        for internal in ["int32", "accumulator32", "size_or_pred", "type pointer"] {
            assert!(!text.contains(internal), "`{internal}` is in:\n{text}");
        }
    }
}

#[test]
fn a_form_lists_only_what_can_apply_to_it() {
    let text = assert_says("mul", 0, &[]);
    let double = text.split("\n\n").find(|part| part.starts_with("mul{.rnd}.f64")).unwrap();
    assert!(!double.contains("f32x2") && !double.contains("twice"), "{double}");
}

#[test]
fn the_rust_constructor_is_shown() {
    assert_says(
        "ld.global.v2.f32",
        0,
        &["Ld::new(Type::F32, d, address).space(StateSpace::Global).vector(Vector::V2)"],
    );
}

#[test]
fn quirks_are_left_out_unless_asked_for() {
    assert!(!assert_says("bar", 0, &[]).contains(".any"));
    assert_says("bar.sync.all", 0, &["only by accident: `.all` and `.any` belong to `vote`"]);
}

#[test]
fn a_spelling_leaves_out_what_does_not_apply() {
    let text = assert_says("ld.volatile.local.u32", 0, &["ld.volatile{", "needs: .version 9.1\n"]);
    assert!(!text.contains(".mmio") && !text.contains("8.2"), "{text}");
}

#[test]
fn families_registers_and_codes() {
    assert_says("wgmma", 0, &["wgmma.fence: "]);
    assert_says("%clusterid.x", 0, &[".v4 .u32", "needs: .version 7.8 and sm_90 or later"]);
    let code = ptx::codes::find("undeclared").unwrap();
    assert_says(code.name, 0, &[code.explanation]);
}

#[test]
fn the_index_names_everything() {
    let (status, index) = explain(&[]);
    let names = ptx::ast::ISA.instructions.iter().map(|info| info.name);
    assert_eq!(status, 0);
    for name in names.chain(ptx::codes::ALL.iter().map(|code| code.name)) {
        assert!(index.contains(&format!("\n  {name}")), "{name}");
        assert_says(name, 0, &[&format!("{name}: ")]);
    }
}

#[test]
fn unknown_names_get_a_suggestion() {
    assert_says("add.f33", 2, &["did you mean `.f32`?"]);
    assert_says("undeclarde", 2, &["did you mean `undeclared`?"]);
    assert_says("", 2, &["nothing is called"]);
}
