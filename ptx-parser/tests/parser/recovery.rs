use std::assert_matches;

use ptx_ast::{ItemKind, Report, StatementKind};
use ptx_parser::parse_recovering;

use crate::{body, kernel};

fn lines_at_fault(text: &str) -> Vec<usize> {
    let parsed = parse_recovering(text);
    let report = Report::new("", text, parsed.module.source);
    parsed.errors.iter().map(|error| report.position(error).unwrap().line).collect()
}

#[test]
fn a_bad_statement_is_one_fault_and_the_next_is_read() {
    for statement in [
        "add.f33 d, a, b;",
        "nothing {a, b}, [c];",
        "mov.b64 d, {a, , b};",
        "mov.b64 d, {a, b;",
        "mov.b64 d, a, b};",
        "ld.u32 d, [a;",
        "add.s32 d, a, b",
        "add.s32 d, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s;",
        "ret",
        "@ ;",
        ";",
        "é;",
        ".reg .b33 a, b;",
        ".reg .b32 a",
        ".loc 1 x 3",
        "#define N 4",
    ] {
        let text = kernel(&format!("trap;\n{statement}\nmov.u32 a, 1;"));
        let parsed = parse_recovering(&text);
        assert_eq!(parsed.errors.len(), 1, "{statement}: {:#?}", parsed.errors);
        let [_, invalid, last] = body(&parsed.module) else { panic!("{statement}: {:?}", parsed.module) };
        assert_matches!(invalid.kind, StatementKind::Invalid(_), "{statement}");
        assert_eq!(*last, ptx_parser::parse_statement("mov.u32 a, 1;").unwrap());
    }
}

#[test]
fn a_bad_item_is_one_fault_and_the_next_is_read() {
    for item in [
        ".version x",
        ".global .u33 a;",
        ".global .u32 a[2] = {1, , 2};",
        ".global .u32 a[2] = {1, 2;",
        ".global .u32 a",
        ".entry e(.param .u33 a,\n.param .u32 b)\n{\n.shared .u32 s;\nret;\n}",
        ".entry e()\n.reg .b32 r;\nret;\n}",
        ".section .debug_info {\n.b7 1\n.b8 2\n}",
        ".struct s {\n.u32 a;\n};",
        "}\nadd.s32 d, a, b;\nret;\n}",
        "#include \"a\"",
    ] {
        let parsed = parse_recovering(&format!("{item}\n{}", kernel("ret;")));
        assert_eq!(parsed.errors.len(), 1, "{item}: {:#?}", parsed.errors);
        let [invalid, last] = &parsed.module.items[..] else { panic!("{item}: {:?}", parsed.module) };
        assert_matches!(invalid.kind, ItemKind::Invalid(_), "{item}");
        assert_eq!(*last, ptx_parser::parse(&kernel("ret;")).unwrap().items[0]);
    }
}

#[test]
fn all_faults_come_in_order() {
    let text = ".global x;\n.entry k(.param)\n{\nbad; worse;\n{\nworst;\n}\nret;\n}\n.func f() { add; }";
    assert_eq!(lines_at_fault(text), [1, 2, 4, 4, 6, 10]);
}

#[test]
fn blocks_that_are_never_closed_are_one_fault() {
    assert_eq!(lines_at_fault(".entry k()\n{\n{\n{\nret;\n"), [5]);
}

#[test]
fn a_function_that_is_never_closed_is_one_fault_and_the_next_is_read() {
    let text = ".entry a()\n{\nret;\n.visible .entry b(.param .u32 n)\n{\nret;\n}\n.entry c()\n{\nret;\n}\n";
    assert_eq!(lines_at_fault(text), [4]);
    assert_eq!(parse_recovering(text).module.functions().count(), 3);
}

#[test]
fn a_bad_declaration_keeps_its_names_so_that_their_uses_are_no_faults() {
    let parsed = parse_recovering(&kernel(".reg .b33 a, b;"));
    let StatementKind::Invalid(invalid) = &body(&parsed.module)[0].kind else { panic!("{parsed:?}") };
    assert_eq!(invalid.names, ["a", "b"]);
}
