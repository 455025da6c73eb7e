//! Which declaration a name means, where several would pass the check.

use ptx_ast::names::{Binding, Scopes};
use ptx_ast::{Statement, StatementKind};

/// For each instruction, the depth of the declaration of its first operand, and the member.
fn first_operands(body: &str) -> Vec<(usize, Option<u32>)> {
    fn walk(statements: &[Statement], scopes: &mut Scopes, found: &mut Vec<Binding>) {
        scopes.enter_block(statements);
        for statement in statements {
            scopes.declare_statement(statement);
            if let StatementKind::Block(inner) = &statement.kind {
                walk(inner, scopes, found);
            }
            let name = statement.instruction().and_then(|instruction| instruction.operands().next()?.as_name());
            found.extend(name.map(|name| scopes.resolve(name).unwrap()));
        }
        scopes.leave_block();
    }
    let (mut scopes, mut found) = (Scopes::new(), Vec::new());
    walk(&ptx_parser::parse_statements(body).unwrap(), &mut scopes, &mut found);
    found.iter().map(|binding| (scopes.depth_of(binding.symbol), binding.member)).collect()
}

#[test]
fn a_later_label_hides_outer_labels_only_in_its_own_block() {
    assert_eq!(first_operands("L: { bra L; { bra L; } L: } bra L;"), [(2, None), (1, None), (1, None)]);
    assert_eq!(first_operands("{ bra L; } L:"), [(1, None)]);
    assert_eq!(first_operands(".reg .b32 L; { mov.b32 L, 0; L: bra L; }"), [(1, None), (2, None)]);
}

#[test]
fn the_innermost_declaration_that_has_the_name_wins() {
    let body = ".reg .b32 r<9>, s1; { .reg .b32 r<2>, r5, s<2>;
        mov.b32 r01, 0; mov.b32 r2, 0; mov.b32 r5, 0; mov.b32 s1, 0; } mov.b32 r5, 0;";
    assert_eq!(first_operands(body), [(2, Some(1)), (1, Some(2)), (2, None), (2, Some(1)), (1, Some(5))]);
}

#[test]
fn a_function_declared_in_a_block_outlives_it() {
    let names: String = (0..100).map(|index| format!(".reg .b32 n{index}_;")).collect();
    let body = format!("{{ .reg .b32 f; {{ .extern .func f(); }} {names} mov.b32 f, 0; }} call f;");
    assert_eq!(first_operands(&body), [(2, None), (0, None)]);
}
