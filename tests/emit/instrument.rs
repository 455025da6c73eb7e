//! New code among the statements of a resumed function.

use ptx::analysis::{Inspect, edit_with_builder, instructions, print_preserving};
use ptx::ast::{Opcode, StateSpace, Statement, Type};
use ptx::emit::{FunctionBuilder, ModuleBuilder};
use ptx::instructions::Trap;
use ptx::parse;

const HEADER: &str = ".version 9.0\n.target sm_90a\n.address_size 64\n";

/// The instructions that `emit` puts before the last one of a body.
fn inserted(body: &str, mut emit: impl FnMut(FunctionBuilder<'_>, &Statement)) -> String {
    let source = format!("{HEADER}.global .u64 table[8]; .entry k(.param .u64 own) {{ {body} }}");
    let parsed = parse(&source).unwrap();
    let last = instructions(parsed.functions().next().unwrap()).count() - 1;
    let module = ModuleBuilder::resume(parsed);
    let k = module.edit("k").unwrap();
    edit_with_builder(k, |cursor| {
        if cursor.index() == Some(last) {
            assert!(cursor.lookup(&"table".into()).is_some());
            emit(k, cursor.statement());
        }
    });
    let module = module.finish().unwrap();
    let all: Vec<_> =
        instructions(module.functions().next().unwrap()).map(|it| it.to_string().replace('\t', "")).collect();
    all[last..all.len() - 2].join(" ")
}

#[test]
fn an_effective_address_is_the_one_that_the_access_goes_to() {
    for (body, space, expected) in [
        (".reg .b64 a; ld.u8 a, [a+-4];", None, "mov.b64 %rd0, a; add.s64 %rd1, %rd0, -4;"),
        (".reg .b64 a; ld.u8 a, [table];", Some(StateSpace::Global), "mov.u64 %rd0, table; mov.u64 %rd1, %rd0;"),
        (".reg .b64 a; ld.param.u64 a, [own];", Some(StateSpace::Param), "mov.u64 %rd0, own; mov.u64 %rd1, %rd0;"),
        (
            ".reg .b64 a; { .reg .b32 a; st.shared.u8 [a], 0; }",
            Some(StateSpace::Shared),
            "mov.b32 %r0, a; mov.u32 %r1, %r0;",
        ),
        (
            ".reg .s32 a_very_long_index; st.global.u8 table[a_very_long_index+1], 0;",
            Some(StateSpace::Global),
            "mov.u64 %rd0, table; mov.b32 %r0, a_very_long_index; mad.wide.s32 %rd1, %r0, 8, %rd0; add.s64 %rd2, %rd1, 8;",
        ),
    ] {
        let code = inserted(body, |k, statement| {
            let pointer = k.effective_address(&statement.accesses()[0]).unwrap();
            assert_eq!(pointer.space(), space, "{body}");
            k.address_value(pointer);
        });
        assert_eq!(code, expected);
    }
    for body in [".param .b32 argument; st.param.b32 [argument], 1;", ".reg .b64 s; sust.b.1d.b64.trap [s, {0}], s;"] {
        assert_eq!(inserted(body, |k, statement| assert_eq!(k.effective_address(&statement.accesses()[0]), None)), "");
    }
}

#[test]
fn the_size_of_an_access_follows_its_limit() {
    for (limit, expected) in [
        ("", "mov.u32 %r0, 16;"),
        (", 4", "mov.u32 %r0, 4;"),
        (", n", "mov.b32 %r0, n; mov.u32 %r1, %r0;"),
        (", !p", "selp.u32 %r0, 0, 16, !p; mov.u32 %r1, %r0;"),
    ] {
        let body = format!(".reg .b32 n; .reg .pred p; cp.async.cg.shared.global [n], [table], 16{limit};");
        assert_eq!(inserted(&body, |k, it| _ = k.var(Type::U32, k.access_size(&it.accesses()[1]).unwrap())), expected);
    }
}

#[test]
fn names_mean_what_they_do_at_the_cursor() {
    let body = ".reg .b32 a; { .reg .b64 a; .reg .pred p; @!p st.global.u32 [a], 1; }";
    let code = inserted(body, |k, statement| {
        assert_eq!((k.existing_reg("a").ty(), k.existing_reg("p").ty()), (Type::B64, Type::Pred));
        k.when(k.guard_of(statement).unwrap()).emit(Trap::new());
    });
    assert_eq!(code, "mov.pred %p0, p; @!%p0 trap;");
    inserted(".reg .b32 a; { .reg .b64 a; } brkpt;", |k, _| assert_eq!(k.existing_reg("a").ty(), Type::B32));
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
