//! Trees that no parser has vouched for, and inputs of unusual size.

use ptx_ast::instructions::{Add, Ld, Mov};
use ptx_ast::modifiers::Rounding;
use ptx_ast::{
    Address, Declaration, Diagnostic, Function, MAX_NESTING, Module, Operand, Signature, StateSpace, Statement,
    Storage, Type, Variable, Version,
};
use ptx_check::{check, codes};

fn faults(body: impl IntoIterator<Item = Statement>) -> Vec<Diagnostic> {
    let registers = Declaration::new(Storage::new(StateSpace::Reg, Type::B64), Variable::range("%rd", 4));
    let kernel = Function::kernel("k", Signature::default(), std::iter::once(registers.into()).chain(body));
    check(&Module::new(Version::new(8, 0), "sm_80", [kernel.into()]))
}

fn only_fault(statement: impl Into<Statement>) -> Diagnostic {
    let [fault] = faults([statement.into()]).try_into().unwrap();
    fault
}

#[test]
fn a_valid_tree_has_no_faults() {
    assert_eq!(faults([Add::new(Type::U64, "%rd0", "%rd1", 1).into()]), []);
}

#[test]
fn a_fault_without_source_text_shows_the_statement() {
    let fault = only_fault(Add::new(Type::F32, "%rd0", "%rd1", 1));
    assert_eq!(fault.code, codes::OPERAND_TYPE);
    assert_eq!(fault.excerpt.as_deref(), Some("add.f32 %rd0, %rd1, 1;"));
}

#[test]
fn a_statement_from_another_text_shows_itself() {
    let fault = only_fault(ptx_parser::parse_statement("mov.u64   %rd4, 0;").unwrap());
    assert_eq!(fault.excerpt.as_deref(), Some("mov.u64 %rd4, 0;"));
}

#[test]
fn modifiers_and_fields_must_match_a_form() {
    assert_eq!(only_fault(Add::new(Type::U64, "%rd0", "%rd1", 1).rounding(Rounding::Rn)).code, codes::BAD_MODIFIERS);
    let load = Ld::new(Type::U64, "%rd0", Address::new("%rd1"));
    assert_eq!(only_fault(load.cache_policy("%rd2")).code, codes::OPERAND_COUNT);
}

#[test]
fn operands_that_no_text_gives_are_refused() {
    let nested = Operand::vector([Operand::vector(["%rd1"])]);
    let twice_negated = Operand::Not(Box::new(Operand::Not(Box::new("%rd1".into()))));
    for operand in [nested, twice_negated, Operand::vector([0; 0]), Operand::list(["%rd1"]), "".into()] {
        assert!(only_fault(Mov::new(Type::B64, "%rd0", operand)).is_error());
    }
    let nowhere = Address { base: None, offset: None, unified: false };
    assert!(only_fault(Ld::new(Type::U64, "%rd0", nowhere).space(StateSpace::Local)).is_error());
}

#[test]
fn declared_names_must_be_identifiers() {
    for name in ["", "1st", "a.b", "%", "_", "a%b", "WARP_SZ"] {
        assert_eq!(only_fault(Statement::label(name)).code, codes::BAD_NAME, "{name}");
    }
}

#[test]
fn nesting_is_limited() {
    let nest = |depth| (0..depth).fold(Statement::label("innermost"), |inner, _| Statement::block([inner]));
    assert_eq!(faults([nest(MAX_NESTING - 1)]), []);
    assert_eq!(only_fault(nest(MAX_NESTING + 1)).code, codes::LIMIT);
}

#[test]
fn every_one_of_many_faults_is_reported() {
    let declare = |index| Declaration::new(Storage::new(StateSpace::Reg, Type::B64), format!("known_{index}_")).into();
    let misuse = |index| Mov::new(Type::B64, "%rd0", format!("know_{index}_").as_str()).into();
    let found = faults((0..20_000).map(declare).chain((0..20_000).rev().map(misuse)));
    assert_eq!(found.len(), 20_000);
    assert_eq!(found[0].help.as_deref(), Some("did you mean `known_19999_`?"));
}
