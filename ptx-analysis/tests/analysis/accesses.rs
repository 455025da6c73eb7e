use ptx_analysis::{DataFlow, Inspect, Register};
use ptx_ast::tables::OperandInfo;
use ptx_ast::{Effects, ISA, Operand, Role};

use crate::kernel;

const DECLARATIONS: &str = ".reg .pred p, q, g; .reg .b32 a, b, c, d, e, f; .reg .b64 x, y, z; .reg .v2 .b32 v;
    .local .b32 table[4]; .param .b32 result;";

/// The registers that an instruction reads, writes and kills, and its effects.
fn accesses(instruction: &str) -> (String, Effects) {
    let function = kernel(&format!("{DECLARATIONS} {instruction};"));
    let flow = DataFlow::new(&function);
    let step = flow.step(0);
    let names = |registers: &[Register]| {
        registers.iter().map(|&it| flow.name(it).map_or("CC", |name| name.as_str())).collect::<Vec<_>>().join(" ")
    };
    ([step.reads, step.writes, step.kills].map(names).join(" | "), step.effects)
}

#[test]
fn awkward_instructions_read_write_and_kill_the_right_registers() {
    for (instruction, expected) in [
        ("add.s32 a, a, b", "a b | a | a"),
        ("@!g add.s32 a, b + 4, 1", "g b | a | "),
        ("setp.lt.and.s32 p|q, a, b, !g", "a b g | p q | p q"),
        ("setp.lt.s32 _|q, a, b", "a b | q | q"),
        ("shfl.sync.bfly.b32 a|p, b, c, 31, -1", "b c | a p | a p"),
        ("elect.sync _|p, a", "a | p | p"),
        ("ld.global.v2.u32 {a, _}, [x+8]", "x | a | a"),
        ("ld.local.u32 a, table[b+1]", "b | a | a"),
        ("st.global.L2::cache_hint.v2.u32 [x], {a, b}, y", "x a b y |  | "),
        ("atom.global.cas.b32 a, [x], b, c", "x b c | a | a"),
        ("red.global.add.u32 [x], a", "x a |  | "),
        ("mov.b64 {a, b}, x", "x | a b | a b"),
        ("mov.b32 v.x, a", "a | v | "),
        ("mov.b32 a, v.y", "v | a | a"),
        ("mov.v2.b32 v, {a, b}", "a b | v | v"),
        ("mov.u32 a, %tid.x", " | a | a"),
        ("add.cc.u32 a, b, c", "b c | a CC | a CC"),
        ("addc.u32 a, b, c", "b c CC | a | a"),
        ("@g madc.lo.cc.u32 a, b, c, d", "g b c d CC | a CC | "),
        ("vadd.s32.s32.s32 a.h0, b.b1, c, d", "b c d | a | a"),
        ("vmad.s32.s32.s32 a, -b, c, d", "b c d | a | a"),
        ("tex.2d.v4.s32.s32 {a, b, c, d}|p, [x, {e, f}]", "x e f | a b c d p | a b c d p"),
        ("sust.b.1d.b32.trap [x, {a}], {b}", "x a b |  | "),
        ("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {a, b}, {c}, {d}, {e, f}", "c d e f | a b | a b"),
        ("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {a, b}, x, y, p, 1, 1, 0, 0", "a b x y p | a b | a b"),
        ("stmatrix.sync.aligned.m8n8.x2.shared.b16 [a], {b, c}", "a b c |  | "),
        ("bar.red.popc.u32 a, 0, !p", "p | a | a"),
        ("mbarrier.arrive.shared.b64 x, [a]", "a | x | x"),
        ("call (a), x, (b, c), prototype", "x b c | a CC | a CC"),
        ("brx.idx a, targets", "a |  | "),
        ("frobnicate.b32 a, [x], {b}", "a x b CC | a b CC | "),
    ] {
        assert_eq!(accesses(instruction).0, expected, "{instruction}");
    }
}

#[test]
fn effects_follow_modifiers_and_names() {
    for (instruction, expected) in [
        ("mov.u32 a, %tid.x", Effects::empty()),
        ("mov.u32 a, %clock", Effects::VOLATILE),
        ("ld.global.u32 a, [x]", Effects::LOAD),
        ("ld.volatile.global.u32 a, [x]", Effects::LOAD | Effects::VOLATILE),
        ("st.u32 [x], a", Effects::STORE),
        ("call (result), function, ()", Effects::CALL | Effects::WRITES_CARRY),
        ("frobnicate a", Effects::UNKNOWN),
    ] {
        assert_eq!(accesses(instruction).1, expected, "{instruction}");
    }
}

#[test]
fn one_statement_gives_its_roles_and_names() {
    let mut statement = ptx_parser::parse_statement("@p atom.add.u32 old, [counter+4], step;").unwrap();
    assert_eq!(statement.roles().map(|(role, _)| role).collect::<Vec<_>>(), [Role::Out, Role::In, Role::In]);
    assert_eq!(statement.reads(), ["p", "counter", "step"]);
    assert_eq!(statement.writes(), ["old"]);
    statement.roles_mut().filter(|(role, _)| *role == Role::Out).for_each(|(_, operand)| *operand = Operand::Sink);
    assert!(statement.writes().is_empty());
}

#[test]
fn registers_are_told_apart_by_scope_and_not_by_spelling() {
    let function = kernel(
        ".reg .b32 %r<2000000000>; mov.b32 %r009, %r1999999999; { .reg .b32 %r<10>; mov.b32 %r9, %r1999999999; }
        mov.b32 %r1999999999, %r9;",
    );
    let flow = DataFlow::new(&function);
    let [first, inner, last] = [0, 1, 2].map(|index| flow.step(index));
    assert_eq!((first.writes, first.reads), (last.reads, last.writes));
    assert_eq!(first.reads, inner.reads);
    assert_ne!(first.writes, inner.writes);
}

/// A pass would remove such an instruction as dead, so an `out` or an effect must be missing from the spec.
#[test]
fn no_form_is_without_both_a_result_and_an_effect() {
    let is_written = |operand: &&OperandInfo| operand.parts.first().unwrap_or(operand).role != Role::In;
    let forms = ISA.instructions.iter().flat_map(|info| info.forms);
    let idle = forms.filter(|form| {
        let of_accesses = form.accesses.iter().map(|access| access.kind.effects());
        let effects: Effects = form.effects.iter().map(|rule| rule.effects).chain(of_accesses).collect();
        Effects::LOAD.contains(effects) && !form.operands.iter().any(is_written)
    });
    assert_eq!(idle.map(|form| form.syntax).collect::<Vec<_>>(), [""; 0]);
}
