//! Every typed operation and conversion that the builder takes, over every type, on edge values.

use anyhow::Result;
use ptx::ast::Type::{self, *};
use ptx::emit::{Data, FunctionBuilder, ModuleBuilder, Reg};

use super::case::{Case, NEWEST_VERSION, Writer};
use super::numbers::{constant, edges, integer};
use super::operations::{self, Operands, conversion_edges, converted};

/// Each computes some types in another way than the one before.
const TARGETS: [&str; 4] = ["sm_75", "sm_80", "sm_90", "sm_100"];

/// The scalars, each packed type with operations or conversions on these targets, and two that can only be moved.
pub const TYPES: [Type; 28] = [
    Pred, B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, F16, Bf16, F32, F64, Tf32, F16x2, Bf16x2,
    F32x2, U16x2, S16x2, E4m3x2, E5m2x2, E4m3, E4m3x4,
];

pub fn cases() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for ty in TYPES {
        for target in TARGETS {
            cases.extend([operations(target, ty)?, conversions(target, ty)?]);
        }
    }
    Ok(cases)
}

/// Whether the builder takes something on a target.
pub fn is_taken(target: &str, build: impl FnOnce(FunctionBuilder) -> Reg) -> bool {
    let module = ModuleBuilder::new(target).with_version(NEWEST_VERSION);
    build(module.kernel("k"));
    module.finish().is_ok()
}

fn operands(k: FunctionBuilder, [a, b, c]: [Reg; 3]) -> Operands {
    Operands { a, b, c, cell: k.declare(Data::shared("cell", a.ty())) }
}

/// Each pair of edges is a row, with a third edge that varies.
fn operations(target: &str, ty: Type) -> Result<Case> {
    let (edges, count) = (edges(ty), edges(ty).len());
    let values = |row: usize| [row / count, row % count, (row / count + 2 * row) % count].map(|index| edges[index]);
    Case::new(format!("operations on {ty} for {target}"), target, count * count, |writer| {
        let k = writer.k;
        let it = operands(k, [0, 1, 2].map(|index| writer.input(ty, |row| values(row)[index])));
        for operation in operations::ALL {
            if is_taken(target, |k| (operation.build)(k, operands(k, k.regs(ty)))) {
                expect(writer, operation.name, (operation.build)(k, it), |row| operation.expected(ty, values(row)))?;
                if operation.is_approximate() {
                    writer.tolerate();
                }
            }
        }
        for (&bits, constant) in edges.iter().filter_map(|bits| Some((bits, constant(ty, *bits)?))) {
            writer.expect(&format!("the constant {bits:#x}"), k.var(ty, constant), |_| Some(bits))?;
        }
        Ok(())
    })
}

fn conversions(target: &str, from: Type) -> Result<Case> {
    let edges = conversion_edges(from);
    Case::new(format!("conversions of {from} for {target}"), target, edges.len(), |writer| {
        let value = writer.input(from, |row| edges[row]);
        for to in TYPES.into_iter().filter(|&to| is_taken(target, |k| k.convert(to, k.reg(from)))) {
            expect(writer, &format!("to {to}"), writer.k.convert(to, value), |row| {
                Some(converted(from, to, edges[row]))
            })?;
        }
        Ok(())
    })
}

/// A short integer is also widened, which shows what its register holds above it.
fn expect(writer: &mut Writer, name: &str, found: Reg, expected: impl Fn(usize) -> Option<u128>) -> Result<()> {
    if matches!(found.ty(), U8 | S8 | U16 | S16) {
        let widened = |row| expected(row).map(|bits| integer(found.ty(), bits) as u128);
        writer.expect(&format!("{name}, widened"), writer.k.convert(S32, found), widened)?;
    }
    writer.expect(name, found, expected)
}
