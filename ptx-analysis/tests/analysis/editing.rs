use ptx_analysis::{Cursor, edit, instructions, print_preserving};
use ptx_ast::{Comment, Opcode, Statement, StatementKind};
use ptx_parser::{parse, parse_statements};

use crate::kernel;

/// A body once `change` has been made at each `brkpt`.
fn edited(body: &str, change: impl Fn(&mut Cursor)) -> String {
    let source = format!(".entry k()\n{{{body}}}\n");
    let mut module = parse(&source).unwrap();
    edit(module.functions_mut().next().unwrap(), |cursor| {
        if cursor.instruction().is_some_and(|instruction| instruction.opcode() == Opcode::Brkpt) {
            change(cursor);
        }
    });
    print_preserving(&module, &source).strip_circumfix(".entry k()\n{", "}\n").unwrap().into()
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
fn the_cursor_sees_what_a_walk_does() {
    let text = ".global .u32 a; .entry k(.param .u32 b) { mov.u32 a, b; .reg .b16 a; bra c; .loc 1 4 0
        { neg.s16 a, a; .reg .b64 a; { .reg .f32 b; .loc 1 6 0 cvt.rn.f32.s64 b, a; c: bra c; } mov.u64 a, b; }
        { bra c; } c: mov.u16 a, b; } .func f() { mov.u32 a, b; }";
    let mut module = crate::module(text);
    let mut walked = Vec::new();
    ptx_analysis::walk(&module, |place| {
        let origins: Vec<_> = place.uses().map(|(_, symbol)| symbol.map(|it| it.origin)).collect();
        walked.extend(place.index.map(|index| (place.function.name.clone(), index, place.position(), origins)));
    });
    // The resolver has more to catch up with when it is asked less often.
    for stride in 1..4 {
        let mut seen = Vec::new();
        ptx_analysis::edit_module(&mut module, |function, cursor| {
            let Some(index) = cursor.index().filter(|index| (index + 1) % stride == 0) else { return };
            let mut origins = Vec::new();
            for operand in cursor.instruction().unwrap().operands() {
                operand.for_each_name(&mut |name| origins.push(cursor.lookup(name).map(|it| it.origin)));
            }
            seen.push((function.clone(), index, cursor.position(), origins));
        });
        assert_eq!(seen, walked.iter().filter(|it| (it.1 + 1) % stride == 0).cloned().collect::<Vec<_>>());
    }
}
