//! Has ptxas run a kernel without a GPU.
//!
//! The kernel computes with constants, and traps if a result is wrong. ptxas works out the constants, so if all results
//! are right, it leaves the code of an empty kernel.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ptx::ast::Type::{self, B64};
use ptx::ast::{Function, Module, Signature};
use ptx::emit::{FunctionBuilder, Reg};
use ptx::instructions::{Ret, Trap};
use ptx_oracle::{Exit, Ptxas};

use crate::conform::assembly::sections;

/// Traps unless a register holds these bits.
pub fn expect_bits(k: FunctionBuilder, found: Reg, bits: u128) {
    let differs = match Type::untyped(found.ty().bits()) {
        None => k.ne(found, bits & 1 != 0),
        // ptxas would merge a 64-bit `ne` with the logic before it, and then work out neither.
        Some(Type::B128 | B64) => {
            let words = k.unpack(Type::B32, found).into_iter().zip((0..).step_by(32));
            return words.for_each(|(word, shift)| expect_bits(k, word, bits >> shift));
        }
        Some(ty) => k.ne(k.bitcast(ty, found), crate::gpu::numbers::cut(ty, bits) as u64),
    };
    k.when(differs).emit(Trap::new());
}

pub fn cubin(ptxas: &Ptxas, text: &str, options: &[&str]) -> Result<Vec<u8>> {
    let run = ptxas.run(text.as_bytes(), options, Duration::from_secs(300))?;
    ensure!(run.exit == Exit::Accepted, "ptxas does not assemble a module: {:?}", run.errors.first());
    Ok(run.cubin)
}

/// The machine code of each kernel of a module.
pub fn kernels(ptxas: &Ptxas, module: &Module) -> Result<Vec<(String, Vec<u8>)>> {
    let target = module.target().context("the module has no target")?;
    let cubin = cubin(ptxas, &ptx::print(module), &["-arch", target.name])?;
    let code = |kernel: &Function| {
        let section = format!(".text.{}", kernel.name);
        Ok((kernel.name.to_string(), sections(&cubin, |name| name == section)?.concat()))
    };
    module.functions().filter(|function| function.is_kernel()).map(code).collect()
}

/// A complaint about each kernel that does not come out empty.
pub fn unsettled(ptxas: &Ptxas, module: &Module) -> Result<Vec<String>> {
    let mut module = module.clone();
    module.items.push(Function::kernel("empty", Signature::default(), [Ret::new().into()]).into());
    let mut kernels = kernels(ptxas, &module)?;
    let (_, empty) = kernels.pop().filter(|(_, code)| !code.is_empty()).context("the cubin has no code")?;
    let others = kernels.into_iter().filter(|(_, code)| *code != empty);
    Ok(others.map(|(name, _)| format!("{name}: a result is wrong, or ptxas left it to the GPU")).collect())
}
