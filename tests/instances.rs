//! Properties of seeded instances of every form in the spec.

use ptx::ast::ISA;
use ptx::ast::lexer::{Token, tokenize};
use ptx::{to_text, to_tokens};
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
