//! Properties of seeded instances of every form in the spec.

use ptx::ast::ISA;
use ptx::ast::lexer::{Token, tokenize};
use ptx::ast::tables::{Accepts, Form, Shape};
use ptx::ast::{Effects, Modifier, StateSpace};
use ptx::meaning::Size;
use ptx::{Inspect, codes, to_text, to_tokens};
use ptx_oracle::{Generator, Instance, Style};

const SEED: u64 = 1;
const MNEMONICS_PER_FORM: usize = 8;

fn lex(text: &str) -> Vec<Token> {
    tokenize(text).map(|token| token.unwrap_or_else(|at| panic!("no token at {at:?} of `{text}`"))).collect()
}

fn assert_round_trip(instance: &Instance) {
    let text = instance.to_string();
    let statement = ptx::parse_statement(&text).unwrap_or_else(|error| panic!("`{text}`: {error}"));
    let instruction = statement.instruction().unwrap_or_else(|| panic!("`{text}` is no instruction"));
    assert_eq!(instruction.opcode().as_str(), instance.mnemonic.info.name, "`{text}`");
    assert_eq!(instruction.modifiers(), instance.mnemonic.modifiers, "`{text}`");

    let printed = to_text(&statement);
    assert_eq!(ptx::parse_statement(&printed).ok().as_ref(), Some(&statement), "`{text}` prints as `{printed}`");
    assert_eq!(statement.to_string(), printed);
    assert_eq!(to_tokens(&statement), lex(&printed), "`{text}` prints as `{printed}`");
    assert_eq!(to_tokens(&statement), lex(&text), "`{text}` prints as `{printed}`");
}

#[test]
fn every_form_parses_and_prints_as_it_was_written() {
    let mut generator = Generator::new(&ISA, *ISA.versions.last().unwrap(), SEED);
    for info in ISA.instructions {
        for form in info.forms {
            let mut written = 0;
            for mnemonic in generator.mnemonics(info, form, MNEMONICS_PER_FORM) {
                for style in [Style::Plain, Style::Varied] {
                    written +=
                        generator.instance(mnemonic, form, style).iter().inspect(|i| assert_round_trip(i)).count();
                }
            }
            assert!(written > 0, "no instance meets the rules of `{}`", form.syntax);
        }
    }
}

#[test]
fn near_misses_are_refused_or_round_trip() {
    let mut generator = Generator::new(&ISA, *ISA.versions.last().unwrap(), SEED);
    let (mut parsed, mut refused) = (0, 0);
    for info in ISA.instructions {
        let form = &info.forms[generator.rng.usize(..info.forms.len())];
        for mnemonic in generator.mnemonics(info, form, 1).into_iter().cycle().take(40) {
            let Some(instance) = generator.instance(mnemonic, form, Style::Varied) else { continue };
            let text = generator.mutant(&instance).to_string().replace("/**/", " ");
            let Ok(statement) = ptx::parse_statement(&text) else {
                refused += 1;
                continue;
            };
            let printed = to_text(&statement);
            assert_eq!(ptx::parse_statement(&printed).ok(), Some(statement), "`{text}` prints as `{printed}`");
            parsed += 1;
        }
    }
    assert!(parsed > 1000 && refused > 1000, "{parsed} parse and {refused} do not");
}

/// Calls `test` with a few plain instances of every form.
fn for_each_form(mut test: impl FnMut(&mut Generator, &Instance)) {
    let mut generator = Generator::new(&ISA, *ISA.versions.last().unwrap(), SEED);
    for (info, form) in ISA.instructions.iter().flat_map(|&info| info.forms.iter().map(move |form| (info, form))) {
        let mnemonics = generator.mnemonics(info, form, MNEMONICS_PER_FORM).into_iter();
        let instances = mnemonics.filter_map(|mnemonic| generator.instance(mnemonic, form, Style::Plain));
        let instances: Vec<_> = instances.take(MNEMONICS_PER_FORM).collect();
        assert!(!instances.is_empty(), "no instance meets the rules of `{}`", form.syntax);
        instances.iter().for_each(|instance| test(&mut generator, instance));
    }
}

#[test]
fn the_checker_takes_every_form_and_warns_only_of_quirks() {
    let mut warned: Vec<&Form> = Vec::new();
    for_each_form(|generator, instance| {
        // The generator's lines stand in a kernel, which has no parameters of a function to address.
        let stores_parameter = instance.mnemonic.info.name == "st" && instance.mnemonic.has(StateSpace::Param.word());
        if stores_parameter || instance.mnemonic.has(StateSpace::ParamFunc.word()) {
            return;
        }
        let header = generator.boundaries(instance).home();
        let (_, diagnostics) = ptx::check_text(&header.module(&[&instance.to_string()]).text);
        let may_be_quirk = instance.form.quirk.is_some() || !instance.form.overlooked_rules.is_empty();
        for diagnostic in diagnostics {
            let is_expected = diagnostic.code == codes::QUIRK && may_be_quirk;
            assert!(is_expected, "`{instance}` under {header}: {diagnostic}");
            warned.push(instance.form);
        }
    });
    for form in ISA.instructions.iter().flat_map(|info| info.forms).filter(|form| form.quirk.is_some()) {
        assert!(warned.iter().any(|&other| std::ptr::eq(other, form)), "no warning of `{}`", form.syntax);
    }
}

#[test]
fn the_spec_says_what_every_form_means() {
    for_each_form(|_, instance| {
        let instruction = ptx::parse_instruction(&instance.to_string()).unwrap();
        let (accesses, effects) = (instruction.accesses(), instruction.effects());
        assert!(!effects.contains(Effects::UNKNOWN), "`{instance}` has no effects");
        assert_eq!(effects.contains(Effects::LOAD), accesses.iter().any(|it| it.kind.reads()), "`{instance}`");
        assert_eq!(effects.contains(Effects::STORE), accesses.iter().any(|it| it.kind.writes()), "`{instance}`");
        for access in &accesses {
            assert!(access.size != Size::Bytes(0) || instance.to_string().contains(" 0"), "`{instance}`: {access:?}");
            assert!(access.align.is_none_or(u32::is_power_of_two), "`{instance}`: {access:?}");
        }

        let typed = instruction.typed_operands();
        for info in instance.form.operands {
            let leaves = info.leaves();
            let is_address =
                matches!(info.shape, Shape::Address | Shape::Tuple) && typed.iter().any(|it| it.name == info.name);
            let has_access = accesses.iter().any(|access| leaves.iter().any(|leaf| leaf.name == access.name));
            assert!(has_access || !is_address || effects.is_empty(), "`{instance}` has no access at `{}`", info.name);
            for leaf in leaves {
                assert!(!leaf.summary.is_empty(), "`{instance}` does not say what `{}` is", leaf.name);
                let holds_a_value = leaf.describe_name().is_none() && !leaf.accepts.contains(Accepts::ANY);
                let lacks_type = typed.iter().any(|it| it.name == leaf.name && it.ty.is_none());
                assert!(!(holds_a_value && lacks_type), "`{}` of `{instance}` has no type", leaf.name);
            }
        }
    });
}
