//! `printf`. The driver writes to the standard output of the process, so another process runs the kernel.

use std::process::Command;

use anyhow::{Result, ensure};
use ptx::ast::Type::{Bf16, F16, F32, F64, Pred, S8, S16, S64, U8, U16, U64};
use ptx::emit::Data;

use super::case::Case;
use super::driver::Gpu;
use crate::output_of;

const EXPECTED: &str = "100% plain
-5 -300 251 65236 1
fb   42 Z -9000000000 ffffffffffffffff
1.500 -2.0 0.25 1.000000e+100
7 text -9000000000 1.5
";

pub fn case() -> Result<Case> {
    Case::new("printf".into(), "sm_80", 1, |writer| {
        let k = writer.k;
        let mut input = |ty, bits: i128| writer.input(ty, |_| bits as u128);
        let (long, half) = (input(S64, -9_000_000_000), input(F16, 0x3E00));
        k.printf("100%% plain\n", ());
        k.printf(
            "%d %d %u %u %d\n",
            [input(S8, -5), input(S16, -300), input(U8, -5), input(U16, -300), input(Pred, 1)],
        );
        k.printf("%x %*d %c %lld %llx\n", (input(U8, -5), 4, 42, b'Z', long, input(U64, -1)));
        let (single, double) = (input(F32, 0.25f32.to_bits().into()), input(F64, 1e100f64.to_bits().into()));
        k.printf("%.3f %.1f %g %e\n", (half, input(Bf16, 0xC000), single, double));
        // The first value is narrower than the next, which must be aligned.
        let word = k.address(&k.module().declare(Data::global("word", U8).values(*b"text\0")));
        k.printf("%d %s %lld %g\n", (input(U8, 7), word, long, half));
        writer.expect("a value after the calls", long, |_| Some(-9_000_000_000i128 as u128))
    })
}

/// Launches the kernel in this process.
pub fn launch() -> Result<bool> {
    case()?.run(&Gpu::open()?).map(|_| true)
}

/// Gives the number of printed words, if all are right.
pub fn compare() -> Result<usize> {
    let printed = output_of(Command::new(std::env::current_exe()?).arg("gpu-printf"))?;
    ensure!(printed == EXPECTED, "the GPU prints\n{printed}instead of\n{EXPECTED}");
    Ok(EXPECTED.split_whitespace().count())
}
