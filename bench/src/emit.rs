//! Building, checking and printing a million instructions, beside `write!` of the same text.

use std::fmt::{self, Write};

use anyhow::{Result, ensure};
use ptx::ast::Type::{F32, U32};
use ptx::emit::ModuleBuilder;
use ptx_bench::{Table, best_times, job};

const INSTRUCTIONS: u32 = 1_000_000;
/// The instructions in one round of [`build`].
const ROUND: u32 = 10;

pub fn run() -> Result<()> {
    let mut table = Table::new(&["A million instructions, ms", "build", "and check", "and print", "`write!`", "ratio"]);
    for (name, kernels) in [("in one kernel", 1), ("in 1,000 kernels", 1000)] {
        let rounds = INSTRUCTIONS / ROUND / kernels;
        ensure!(ptx::print(&build(kernels, rounds).finish()?) == written(kernels, rounds), "the texts differ");
        let [built, checked, printed, plain] = best_times([
            &mut job(|| build(kernels, rounds)),
            &mut job(|| build(kernels, rounds).finish()),
            &mut job(|| build(kernels, rounds).finish().map(|module| ptx::print(&module))),
            &mut job(|| written(kernels, rounds)),
        ]);
        table.row(name, &[built * 1e3, checked * 1e3, printed * 1e3, plain * 1e3, printed / plain]);
    }
    Ok(())
}

fn build(kernels: u32, rounds: u32) -> ModuleBuilder {
    let module = ModuleBuilder::new("sm_80");
    for index in 0..kernels {
        let k = module.kernel(&format!("k{index}"));
        let (data, mut i, mut sum) = (k.global_param("data", F32), k.param("i", U32), k.param("sum", F32));
        for round in 0..rounds {
            i = k.xor(k.shl(k.add(i, round), 2), i);
            let element = k.index(data, i);
            let x = k.load(element.at(1));
            sum = k.select(k.lt(x, sum), k.mad(x, sum, x), sum);
            k.store(element, k.mul(sum, x));
        }
    }
    module
}

fn written(kernels: u32, rounds: u32) -> String {
    let mut text = String::from(".version 7.0\n.target sm_80\n.address_size 64\n");
    (0..kernels).try_for_each(|index| write_kernel(&mut text, index, rounds)).expect("a string takes any text");
    text
}

fn write_kernel(text: &mut String, index: u32, rounds: u32) -> fmt::Result {
    writeln!(text, "\n.visible .entry k{index}(")?;
    writeln!(text, "\t.param .u64 .ptr .global .align 4 data,\n\t.param .u32 i,\n\t.param .f32 sum\n)\n{{")?;
    writeln!(text, "\t.reg .pred \t%p<{rounds}>;\n\t.reg .u32 \t%r<{}>;", 3 * rounds + 1)?;
    writeln!(text, "\t.reg .u64 \t%rd<{}>;\n\t.reg .f32 \t%f<{}>;\n", rounds + 1, 4 * rounds + 1)?;
    writeln!(text, "\tld.param.u64 \t%rd0, [data];\n\tld.param.u32 \t%r0, [i];\n\tld.param.f32 \t%f0, [sum];")?;
    let mut sum = 0;
    for round in 0..rounds {
        let (i, element, x) = (3 * round, round + 1, 4 * round + 1);
        writeln!(text, "\tadd.u32 \t%r{}, %r{i}, {round};", i + 1)?;
        writeln!(text, "\tshl.b32 \t%r{}, %r{}, 2;", i + 2, i + 1)?;
        writeln!(text, "\txor.b32 \t%r{}, %r{}, %r{i};", i + 3, i + 2)?;
        writeln!(text, "\tmad.wide.u32 \t%rd{element}, %r{}, 4, %rd0;", i + 3)?;
        writeln!(text, "\tld.global.f32 \t%f{x}, [%rd{element}+4];")?;
        writeln!(text, "\tsetp.lt.f32 \t%p{round}, %f{x}, %f{sum};")?;
        writeln!(text, "\tfma.rn.f32 \t%f{}, %f{x}, %f{sum}, %f{x};", x + 1)?;
        writeln!(text, "\tselp.f32 \t%f{}, %f{}, %f{sum}, %p{round};", x + 2, x + 1)?;
        sum = x + 2;
        writeln!(text, "\tmul.rn.f32 \t%f{}, %f{sum}, %f{x};", x + 3)?;
        writeln!(text, "\tst.global.f32 \t[%rd{element}], %f{};", x + 3)?;
    }
    writeln!(text, "\tret;\n}}")
}
