//! Trees that no text gives.

use ptx_ast::lexer::tokenize;
use ptx_ast::{
    BinaryOp, Comment, Expr, Item, ItemKind, LineMarker, Module, SourceBlock, Spacing, Statement, StatementKind,
    Trivia, UnaryOp, UnknownInstruction,
};
use ptx_parser::{parse, parse_expr};
use ptx_unparser::{print, to_text};

#[test]
fn expressions_get_the_parentheses_that_they_need() {
    let difference = || Expr::binary(5, BinaryOp::Subtract, 2);
    let choice = Expr::Conditional(Box::new([1.into(), 2.into(), 3.into()]));
    for (expr, text) in [
        (Expr::binary(difference(), BinaryOp::Subtract, difference()), "5 - 2 - (5 - 2)"),
        (Expr::binary(difference(), BinaryOp::Multiply, -3), "(5 - 2) * -3"),
        (Expr::Unary(UnaryOp::Minus, difference().into()), "-(5 - 2)"),
        (Expr::Unary(UnaryOp::Minus, Box::new(1f32.into())), "-(0f3F800000)"),
        (Expr::binary(choice, BinaryOp::Add, 1), "(1 ? 2 : 3) + 1"),
    ] {
        assert_eq!(to_text(&expr), text);
        assert_eq!(parse_expr(text).unwrap().evaluate(), expr.evaluate());
    }
}

#[test]
fn text_in_a_tree_never_becomes_code() {
    let code = "\"\n*/\n.source_end\n} }\n.global .u32 smuggled;\n";
    let mut items = vec![
        Item::new(Comment::line(code)),
        Item::new(Comment::block(code)),
        Item::new(Trivia::LineMarker(LineMarker { line: 1, file: code.into(), flags: None })),
        Item::new(ItemKind::IntermediateSource(vec![SourceBlock { ir_name: code.into(), file: 1, text: code.into() }])),
        Item::new(Comment::line("must not swallow the next item")),
        Item::new(ItemKind::AddressSize(64)),
    ];
    items.iter_mut().for_each(|item| item.set_spacing(Spacing::SameLine));
    let again = parse(&print(&Module { items: items.clone(), source: None })).unwrap().items;
    let kinds = |items: &[Item]| items.iter().map(|item| std::mem::discriminant(&item.kind)).collect::<Vec<_>>();
    assert_eq!(kinds(&again), kinds(&items));

    let unknown =
        UnknownInstruction { guard: None, opcode: "a;".into(), modifiers: vec![".b; trap".into()], operands: vec![] };
    let text = to_text(&Statement::new(StatementKind::UnknownInstruction(unknown.into())));
    assert_eq!(tokenize(&text).map(|token| token.unwrap().text).collect::<Vec<_>>(), ["a$3B", ".b$3B$20trap", ";"]);
}

#[test]
fn what_failed_to_parse_does_not_print_as_valid() {
    for text in [".func f() { wrong; }", ".wrong"] {
        assert!(parse(&print(&ptx_parser::parse_recovering(text).module)).is_err());
    }
}
