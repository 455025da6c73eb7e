//! Building, checking and printing a million instructions, beside `write!` of the same text.

use std::fmt::{self, Write};
use std::hint::black_box;

use anyhow::{Result, ensure};
use ptx::ast::StateSpace::Global;
use ptx::ast::Statement;
use ptx::ast::Type::{F32, Pred, U32, U64};
use ptx::emit::{FunctionBuilder, ModuleBuilder, Ptr, Reg};
use ptx::ptx;
use ptx_bench::{Table, best_times, job};

const INSTRUCTIONS: u32 = 1_000_000;
/// The instructions in one [`Round`].
const ROUND: u32 = 10;

const SIZES: [(&str, u32); 2] = [("one kernel", 1), ("1,000 kernels", 1000)];

/// Builds one round from the address of the data, the round's number, and the index and sum so far.
type Round = fn(FunctionBuilder, Reg, u32, [Reg; 2]) -> [Reg; 2];

pub fn run() -> Result<()> {
    let mut table = Table::new(&["A million instructions, ms", "build", "and check", "and print", "`write!`", "ratio"]);
    for (way, round) in [("methods", with_methods as Round), ("`ptx!`", with_macro)] {
        for (size, kernels) in SIZES {
            let rounds = INSTRUCTIONS / ROUND / kernels;
            let build = || build(kernels, rounds, round);
            ensure!(ptx::print(&build().finish()?) == written(kernels, rounds), "the texts differ");
            let [built, checked, printed, plain] = best_times([
                &mut job(build),
                &mut job(|| build().finish()),
                &mut job(|| build().finish().map(|module| ptx::print(&module))),
                &mut job(|| written(kernels, rounds)),
            ]);
            table.row(
                &format!("{way}, {size}"),
                &[built * 1e3, checked * 1e3, printed * 1e3, plain * 1e3, printed / plain],
            );
        }
    }
    for (size, kernels) in SIZES {
        let rounds = INSTRUCTIONS / ROUND / kernels;
        let length = written(kernels, rounds).len();
        let [bare, plain] =
            best_times([&mut job(|| memory_alone(kernels, length)), &mut job(|| written(kernels, rounds))]);
        table.row(&format!("memory alone, {size}"), &[f64::NAN, f64::NAN, bare * 1e3, plain * 1e3, bare / plain]);
    }
    Ok(())
}

/// Fills as much memory as the statements take, reads it twice, and fills a text of this length. It computes nothing.
fn memory_alone(kernels: u32, length: usize) -> Vec<u8> {
    let mut bodies = vec![Vec::new(); kernels as usize];
    for body in &mut bodies {
        (0..INSTRUCTIONS / kernels).for_each(|_| body.push(black_box([1u8; size_of::<Statement>()])));
    }
    for _ in 0..2 {
        bodies.iter().flatten().for_each(|&statement| _ = black_box(statement));
    }
    vec![b' '; length]
}

fn build(kernels: u32, rounds: u32, round: Round) -> ModuleBuilder {
    let module = ModuleBuilder::new("sm_80");
    for index in 0..kernels {
        let k = module.kernel(&format!("k{index}"));
        let data = k.param("data", U64);
        (0..rounds).fold([k.param("i", U32), k.param("sum", F32)], |state, number| round(k, data, number, state));
    }
    module
}

fn with_methods(k: FunctionBuilder, data: Reg, round: u32, [i, sum]: [Reg; 2]) -> [Reg; 2] {
    let i = k.xor(k.shl(k.add(i, round), 2), i);
    let element = k.index(Ptr::new(Global, F32, data), i);
    let x = k.load(element.at(1));
    let sum = k.select(k.lt(x, sum), k.mad(x, sum, x), sum);
    k.store(element, k.mul(sum, x));
    [i, sum]
}

fn with_macro(k: FunctionBuilder, data: Reg, round: u32, [i, sum]: [Reg; 2]) -> [Reg; 2] {
    let ([a, b, next], address, less, [x, fused, chosen, product]) =
        (k.regs(U32), k.reg(U64), k.reg(Pred), k.regs(F32));
    let element = Ptr::new(Global, F32, address);
    ptx!(k, "add.u32 #a, #i, #round;  shl.b32 #b, #a, 2;  xor.b32 #next, #b, #i;");
    ptx!(k, "mad.wide.u32 #address, #next, 4, #data;  ld.global.f32 #x, [#element+4];");
    ptx!(k, "setp.lt.f32 #less, #x, #sum;  fma.rn.f32 #fused, #x, #sum, #x;  selp.f32 #chosen, #fused, #sum, #less;");
    ptx!(k, "mul.rn.f32 #product, #chosen, #x;  st.global.f32 [#element], #product;");
    [next, chosen]
}

fn written(kernels: u32, rounds: u32) -> String {
    let mut text = String::from(".version 7.0\n.target sm_80\n.address_size 64\n");
    (0..kernels).try_for_each(|index| write_kernel(&mut text, index, rounds)).expect("a string takes any text");
    text
}

fn write_kernel(text: &mut String, index: u32, rounds: u32) -> fmt::Result {
    writeln!(text, "\n.visible .entry k{index}(")?;
    writeln!(text, "\t.param .u64 data,\n\t.param .u32 i,\n\t.param .f32 sum\n)\n{{")?;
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
