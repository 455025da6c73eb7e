//! What rustc makes of the macro: the errors, and an instance of every form.

use std::fmt::Write;
use std::path::Path;

use ptx::ast::ISA;
use ptx::ast::tables::FieldKind;
use ptx_oracle::{Generator, Instance, Operand, Style};

#[test]
fn errors_and_every_form() {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("every_form.rs");
    std::fs::write(&program, every_form()).unwrap();
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/macros/refused/*.rs");
    cases.pass(program);
}

/// A program that expands an instance of each form as it is written, and another with variables in it.
fn every_form() -> String {
    let mut generator = Generator::new(&ISA, *ISA.versions.last().unwrap(), 1);
    let (mut program, mut calls) = (include_str!("collector.rs").to_owned(), String::new());
    for info in ISA.instructions {
        writeln!(program, "fn forms_{}() {{", info.index).unwrap();
        for (form, (number, style)) in
            info.forms.iter().flat_map(|form| [(form, (0, Style::Varied)), (form, (1, Style::Plain))])
        {
            let mnemonics = generator.mnemonics(info, form, 8);
            let instance = mnemonics.into_iter().find_map(|mnemonic| generator.instance(mnemonic, form, style));
            let instance = instance.unwrap_or_else(|| panic!("no instance meets the rules of `{}`", form.syntax));
            let has_variable_modifiers = generator.rng.bool();
            let text = instance.to_string();
            let (template, variables) = if number == 0 {
                (text.clone(), String::new())
            } else {
                with_variables(&instance, has_variable_modifiers)
            };
            writeln!(program, "{{ {variables} ptx::ptx!(Expect({text:?}), {template:?}); }}").unwrap();
        }
        program += "}\n";
        write!(calls, "forms_{}();", info.index).unwrap();
    }
    let count = 2 * ISA.instructions.iter().map(|info| info.forms.len()).sum::<usize>();
    format!("{program}fn main() {{ {calls} assert_eq!(COMPARED.get(), {count}); }}\n")
}

/// A template in which each operand is a variable, and the `let`s that make it mean the instance.
fn with_variables(instance: &Instance, has_variable_modifiers: bool) -> (String, String) {
    let (mut line, mut variables) = (instance.line.clone(), String::new());
    for (operand, index) in line.operands.iter_mut().zip(0..) {
        write!(variables, "let o{index} = operand({:?});", operand.to_string()).unwrap();
        *operand = Operand::Atom(format!("#o{index}"));
    }
    let info = instance.mnemonic.info;
    let mut words: Vec<_> = line.words.iter_mut().skip(1 + info.name.matches('.').count()).collect();
    for (index, field) in info.fields.iter().enumerate().filter(|_| has_variable_modifiers) {
        let (FieldKind::Enum(members), value @ 1..) = (field.kind, instance.mnemonic.modifiers.0[index]) else {
            continue;
        };
        let variant = members.variants[usize::from(value - 1)];
        write!(variables, "let m{index} = ptx::modifiers::{}::{variant};", members.name).unwrap();
        **words.iter_mut().find(|word| ***word == ISA.text(field.word(value))).unwrap() = format!(".#m{index}");
    }
    (line.to_string(), variables)
}
