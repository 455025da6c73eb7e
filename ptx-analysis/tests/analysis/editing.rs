use ptx_analysis::{Cursor, edit, edit_with_builder, instructions, print_preserving};
use ptx_ast::instructions::Trap;
use ptx_ast::{Comment, Opcode, Statement, StatementKind};
use ptx_emit::ModuleBuilder;
use ptx_parser::{parse, parse_statements};

use crate::{HEADER, kernel};

/// A body once `change` has been made at each `brkpt`.
fn edited(body: &str, change: impl Fn(&mut Cursor)) -> String {
    let source = format!(".entry k()\n{{{body}}}\n");
    let mut module = parse(&source).unwrap();
    edit(module.functions_mut().next().unwrap(), |cursor| {
        if cursor.instruction().is_some_and(|instruction| instruction.opcode() == Opcode::Brkpt) {
            change(cursor);
        }
    });
    print_preserving(&module, &source).strip_prefix(".entry k()\n{").unwrap().strip_suffix("}\n").unwrap().into()
}

fn trap() -> Vec<Statement> {
    parse_statements("trap;").unwrap()
}

#[test]
fn each_edit_changes_only_its_own_lines() {
    let body = "\n  exit ;  \n\n \nL:\n\n  brkpt ;  // why\n  ret ;\n";
    assert_eq!(edited(body, |at| at.insert_before(trap())), body.replace("  brkpt", "  trap;\n  brkpt"));
    assert_eq!(edited(body, |at| at.insert_after(trap())), body.replace("why\n", "why\n  trap;\n"));
    assert_eq!(edited(body, |at| at.replace(trap())), body.replace("brkpt ;", "trap;"));
    assert_eq!(edited(body, |at| at.remove()), body.replace("  brkpt ;  // why\n", ""));
    assert_eq!(edited(body, |at| at.statement_mut().kind = trap().remove(0).kind), body.replace("brkpt ;", "trap;"));
}

#[test]
fn edits_on_a_shared_line_stay_on_it() {
    let body = "\n\t{ exit; brkpt; ret; }\n";
    assert_eq!(edited(body, |at| at.insert_before(trap())), "\n\t{ exit; trap; brkpt; ret; }\n");
    assert_eq!(edited(body, |at| at.remove()), "\n\t{ exit; ret; }\n");
    assert_eq!(edited("\n\texit;\n\tbrkpt; ret;\n", |at| at.remove()), "\n\texit;\n\tret;\n");
}

#[test]
fn a_new_comment_swallows_nothing() {
    assert_eq!(edited(" brkpt; ret; ", |at| at.insert_after([Comment::line(" note")])), " brkpt;\n\t// note\n\tret; ");
}

#[test]
fn a_comment_inside_a_statement_goes_where_the_statement_goes() {
    let body = "\n\tbrkpt\n\t// inside\n\t;\n\tret;\n";
    assert_eq!(edited(body, |at| at.insert_after(trap())), body.replace("\tret", "\ttrap;\n\tret"));
    assert_eq!(edited(body, |at| at.remove()), "\n\tret;\n");
}

#[test]
fn indexes_are_those_from_before_the_pass() {
    let mut function = kernel("brkpt; { brkpt; { brkpt; } } L: { ret; } exit;");
    let (mut seen, mut blocks) = (Vec::new(), 0);
    edit(&mut function, |cursor| {
        seen.extend(cursor.index());
        blocks += usize::from(matches!(cursor.statement().kind, StatementKind::Block(_)));
        match cursor.index() {
            Some(_) => cursor.insert_before(trap()),
            None if blocks == 1 && seen.len() == 1 && matches!(cursor.statement().kind, StatementKind::Block(_)) => {
                cursor.remove()
            }
            None => {}
        }
    });
    assert_eq!(seen, [0, 3, 4]);
    assert_eq!(function, kernel("trap; brkpt; L: { trap; ret; } trap; exit;"));
    assert_eq!(instructions(&function).count(), 6);
}

#[test]
fn the_builder_emits_in_nested_blocks_with_names_that_clash_with_none() {
    let source = format!(
        "{HEADER}.entry k()\n{{\n\t.reg .u32 %r<2>;\n\t{{\n\t\t.reg .pred %p0;\n\t\tbrkpt ;\n\t}}\n\tret ;\n}}\n"
    );
    let module = ModuleBuilder::resume(parse(&source).unwrap());
    let k = module.edit("k").unwrap();
    edit_with_builder(k, |cursor| {
        if cursor.instruction().is_some_and(|instruction| instruction.opcode() == Opcode::Brkpt) {
            k.assign(k.existing_reg("%r1"), 7);
            cursor.insert_after(k.take_statements());
            k.if_then(k.eq(k.special("%tid.x"), 0), || k.emit(Trap::new()));
        }
    });
    let output = print_preserving(&module.finish().unwrap(), &source);

    let mut lines = output.lines();
    assert!(source.lines().all(|line| lines.any(|kept| kept == line)), "{output}");
    let edited = parse(&output).unwrap();
    let code = instructions(edited.functions().next().unwrap()).filter_map(Statement::instruction);
    let opcodes: Vec<_> = code.map(|instruction| instruction.opcode().as_str()).collect();
    assert_eq!(opcodes, ["mov", "setp", "bra", "trap", "brkpt", "mov", "ret"]);
    assert_eq!(output.matches("%p0").count(), 1, "{output}");
}
