//! What stays live although no instruction reads it, and what a call destroys.

use ptx_analysis::{Liveness, Register};

use crate::kernel;

/// For each instruction, whether a register is live after it. The empty name is the carry flag.
fn live_after(body: &str, name: &str) -> String {
    let function = kernel(&format!(".reg .b32 a<4>, b<4>, d<4>, t; .reg .b64 q; .reg .pred p; {body}"));
    let liveness = Liveness::new(&function).unwrap();
    let flow = liveness.flow();
    let register = flow.registers().find(|&it| flow.name(it).is_some_and(|own| own == name)).unwrap_or(Register::CARRY);
    let mut marks = vec![' '; flow.steps().len()];
    liveness.for_each_instruction(|index, live| {
        marks[index] = if live.contains(register) { '#' } else { '.' };
        let block = liveness.cfg().block_of(index).unwrap();
        if liveness.cfg().graph()[block].instructions.end == index + 1 {
            assert_eq!(*live, liveness.live_out(block));
        }
    });
    marks.into_iter().collect()
}

fn product(a: &str) -> String {
    let shape = "m64n8k16.f32.f16.f16";
    format!("wgmma.mma_async.sync.aligned.{shape} {{d0, d1, d2, d3}}, {{{a}0, {a}1, {a}2, {a}3}}, q, 0, 1, 1, 0;")
}

const COMMIT: &str = "wgmma.commit_group.sync.aligned;";
const WAIT: &str = "wgmma.wait_group.sync.aligned";

#[test]
fn a_product_holds_its_registers_until_its_group_is_waited_for() {
    let (a, b) = (product("a"), product("b"));
    assert_eq!(live_after(&format!("{a} {COMMIT} {WAIT} 0; ret;"), "a0"), "##..");
    assert_eq!(live_after(&format!("{a} {COMMIT} {WAIT} 0; ret;"), "d1"), "##..");
    assert_eq!(live_after(&format!("{a} {WAIT} 0; {COMMIT} @p {WAIT} 0; {WAIT} 0;"), "a0"), "####.");

    let pipelined = format!("{a} {COMMIT} {b} {COMMIT} {WAIT} 1; {WAIT} 0;");
    assert_eq!(live_after(&pipelined, "a0"), "####..");
    assert_eq!(live_after(&pipelined, "b0"), "#####.");

    let looped = format!("L: mov.b32 t, 0; {WAIT} 0; mov.b32 a0, 1; {a} {COMMIT} @p bra L; {WAIT} 0;");
    assert_eq!(live_after(&looped, "a0"), "#.####.");
}

#[test]
fn tensor_memory_holds_registers_until_its_own_wait() {
    let body = "mov.b32 a0, 1; tcgen05.ld.sync.aligned.32x32b.x1.b32 {d0}, [t];
        tcgen05.st.sync.aligned.32x32b.x1.b32 [t], {a0}; tcgen05.wait::st.sync.aligned; tcgen05.wait::ld.sync.aligned;";
    assert_eq!(live_after(body, "d0"), ".###.");
    assert_eq!(live_after(body, "a0"), "###..");
}

#[test]
fn a_call_destroys_the_carry() {
    assert_eq!(live_after("add.cc.u32 t, t, 1; mov.b32 a0, 0; addc.u32 t, 0, 0;", ""), "##.");
    assert_eq!(live_after("add.cc.u32 t, t, 1; call f; addc.u32 t, 0, 0;", ""), ".#.");
}

#[test]
fn what_the_function_does_not_declare_is_always_live() {
    assert_eq!(live_after("mov.b32 outside, 1; mov.b32 outside, 2; L: bra L;", "outside"), "###");
}
