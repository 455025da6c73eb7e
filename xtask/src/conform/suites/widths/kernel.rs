//! A kernel around one instruction, in which nothing else touches memory and nothing can be optimised away.

use anyhow::{Context, Result};
use ptx::ast::tables::{Form, Presence, Shape};
use ptx::ast::{Instruction, Mnemonic, Role, StateSpace};
use ptx::{Inspect, parse_instruction};

/// The header of every case: the first target with 256-bit accesses that also has all the multimem instructions.
pub const HEADER: &str = ".version 9.5\n.target sm_100a\n.address_size 64\n.const .align 32 .b8 table[4096];\n";
pub const ARCHITECTURE: &str = "-arch=sm_100a";
/// A value that ptxas knows nothing of, not even that the threads of a warp agree on it.
const FRESH_X: &str = "mov.u64 x, %clock64; mul.lo.u64 x, x, lane;";

/// The instruction with a register of its own for each operand or element, and `[at]` for each address.
pub fn instruction(mnemonic: &Mnemonic, form: &Form, presence: Presence) -> Result<Instruction> {
    let present = form.operands.iter().filter(|operand| presence >> operand.field & 1 != 0);
    let operands = present.map(|operand| {
        let name = operand.name;
        match operand.lengths.first().map_or(0, |length| mnemonic.eval(length, &())) {
            _ if operand.shape == Shape::Address => "[at]".into(),
            0 => name.into(),
            length => {
                format!("{{{}}}", (0..length).map(|index| format!("{name}{index}")).collect::<Vec<_>>().join(","))
            }
        }
    });
    let text = format!("{mnemonic} {}", operands.collect::<Vec<_>>().join(", "));
    parse_instruction(&text).with_context(|| text.clone())
}

/// The clock gives the address and the sources, and the results decide how long the kernel sleeps.
pub fn kernel(name: &str, instruction: &Instruction) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    let values = instruction.typed_operands().into_iter().flat_map(|operand| operand.elements());
    for (register, value) in values.filter_map(|value| Some((value.operand.as_name()?, value))) {
        let bits = value.ty.map_or(32, |ty| ty.bits());
        before += &format!(".reg .b{bits} {register}; ");
        match (value.role, bits) {
            (Role::In, 128) => before += &format!("{FRESH_X} mov.u64 y, x; {FRESH_X} mov.b128 {register}, {{x, y}}; "),
            (Role::In, _) => before += &format!("{FRESH_X} cvt.u{bits}.u64 {register}, x; "),
            (_, 128) => after += &format!("mov.b128 {{x, y}}, {register}; mad.lo.u64 sum, sum, x, y; "),
            _ => after += &format!("cvt.u64.u{bits} x, {register}; mad.lo.u64 sum, sum, x, x; "),
        }
    }
    let base = match instruction.accesses().first().and_then(|access| access.state_space()) {
        Some(StateSpace::Const) => "mov.u64 x, table; add.u64 at, at, x;",
        Some(StateSpace::Param) => "mov.u64 x, input; add.u64 at, at, x;",
        _ => "",
    };
    format!(
        ".visible .entry {name}(.param .align 32 .b8 input[256]) {{
.reg .b64 at, lane, x, y, sum; .reg .b32 low, high;
cvt.u64.u32 lane, %laneid; {FRESH_X} mov.u64 at, x; {FRESH_X} mov.u64 sum, x; {base}
{before}
{instruction};
{after}
mov.b64 {{low, high}}, sum; xor.b32 low, low, high; nanosleep.u32 low;
}}
"
    )
}
