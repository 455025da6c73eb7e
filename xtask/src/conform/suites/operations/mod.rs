//! The builder's type-driven operations must compute what the CPU does, as far as ptxas can tell.
//!
//! The operations and their results are those of `cargo xtask gpu`, with constants for its inputs. What ptxas always
//! leaves to the GPU cannot be judged this way: division, arithmetic on floats, conversions to floats, and those from
//! floats to short integers.

pub mod folding;

use anyhow::Result;
use ptx::ast::Type::{self, *};
use ptx::emit::{Data, FunctionBuilder, ModuleBuilder, Reg};

use self::folding::expect_bits;
use crate::conform::assembly::sections;
use crate::conform::{Context, Outcome, progress};
use crate::gpu::numbers::{cut, float, rounded, with_bits};
use crate::gpu::operations::{self, Operands, Operation, conversion_edges, converted};

const INTEGERS: [Type; 8] = [U8, S8, U16, S16, U32, S32, U64, S64];
const ON_INTEGERS: [&str; 27] = [
    "add",
    "sub",
    "mul",
    "mad",
    "min",
    "max",
    "neg",
    "sub from zero",
    "abs",
    "and",
    "or",
    "xor",
    "not",
    "shl",
    "shr",
    "popc",
    "leading_zeros",
    "trailing_zeros",
    "reverse_bits",
    "select",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "index",
];
/// With 64 bits, ptxas leaves their carries to the GPU.
const ON_SHORT_INTEGERS: [&str; 4] = ["mul_hi", "mul_wide", "extract_bits", "insert_bits"];
const ON_FLOATS: [&str; 14] = [
    "eq", "ne", "lt", "le", "gt", "ge", "EqOrNan", "LtOrGt", "LtOrNan", "LeOrNan", "GtOrNan", "GeOrNan", "Nan",
    "NotNan",
];

type Kernel = Box<dyn Fn(FunctionBuilder) + Sync>;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let mut kernels: Vec<(String, Kernel)> = Vec::new();
    for (names, kind, types) in [
        (&ON_INTEGERS[..], "integers", &INTEGERS[..]),
        (&ON_SHORT_INTEGERS, "short integers", &INTEGERS[..6]),
        (&ON_FLOATS, "floats", &[F32, F64]),
    ] {
        for name in names {
            let operation = operations::find(name)?;
            kernels.push((format!("{name} of {kind}"), Box::new(move |k| apply(k, operation, types))));
        }
    }
    kernels.push(("convert between integers".into(), Box::new(|k| convert(k, &INTEGERS, &INTEGERS))));
    kernels.push(("convert floats to integers".into(), Box::new(|k| convert(k, &[F32, F64], &[U32, S32, U64, S64]))));
    kernels.push(("convert to tf32".into(), Box::new(|k| convert(k, &[F32], &[Tf32]))));

    let unsettled = |name: &str, kernel: &dyn Fn(FunctionBuilder)| {
        let module = ModuleBuilder::new("sm_80");
        kernel(module.kernel(&name.replace(' ', "_")));
        folding::unsettled(&context.ptxas, &module.finish()?)
    };
    let wrong = unsettled("wrong", &|k| expect_bits(k, k.add(k.var(U8, 1), 1), 3))?;
    outcome.require(!wrong.is_empty(), "a wrong result leaves code");
    let faults = progress::map("operations", &kernels, |(name, kernel)| unsettled(name, kernel))?.concat();
    outcome.require_all(kernels.len(), "operations give the CPU's results at the edges of each type", &faults)?;

    initial_values(context, outcome)?;
    negation(context, outcome)
}

/// Few values, since ptxas is slow to work them out.
fn edges(ty: Type) -> Vec<u128> {
    let top = 1 << (ty.bits() - 1);
    match ty {
        F32 | F64 => [-1.0, 2.0, f64::NAN].map(|number| rounded(ty, number)).into(),
        _ => [0, 3, u128::MAX, top - 1, top].map(|bits| cut(ty, bits)).into(),
    }
}

fn apply(k: FunctionBuilder, operation: &Operation, types: &[Type]) {
    let cell = k.declare(Data::shared("cell", B128));
    for &ty in types {
        for values in edges(ty).into_iter().flat_map(|a| edges(ty).into_iter().map(move |b| [a, b, a])) {
            let [a, b, c] = values.map(|bits| with_bits(k, ty, bits));
            let found = (operation.build)(k, Operands { a, b, c, cell });
            expect_bits(k, found, operation.expected(ty, values).expect("these operations are defined everywhere"));
        }
    }
}

fn convert(k: FunctionBuilder, sources: &[Type], results: &[Type]) {
    for &from in sources {
        for bits in if INTEGERS.contains(&from) { edges(from) } else { conversion_edges(from) } {
            // ptxas leaves NaN to the GPU where `cvt` makes it 0 by itself.
            let is_left = |to| from == F32 && matches!(to, U32 | S32) && float(from, bits).is_nan();
            for &to in results.iter().filter(|&&to| !is_left(to)) {
                expect_bits(k, k.convert(to, with_bits(k, from, bits)), converted(from, to, bits));
            }
        }
    }
}

fn initial_values(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (module, values) = (ModuleBuilder::new("sm_90"), [-1, 5, i64::MIN]);
    module.declare(Data::global("g", B128).values(values).linkage(ptx::ast::Linkage::Visible));
    let cubin = folding::cubin(&context.ptxas, &ptx::print(&module.finish()?), &["-arch", "sm_90"])?;
    let expected = values.map(|value| i128::from(value).to_le_bytes()).concat();
    outcome.require(sections(&cubin, |name| name == ".nv.global.init")? == [expected], "an initial value has 128 bits");
    Ok(())
}

/// Older builds compile a negation of 16 bits and a widening as one of 32 bits, unless the value is a constant.
fn negation(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let Some(ptxas) = context.older_ptxas()?.first() else {
        outcome.gap("16-bit negation is judged with an older ptxas, which `--ptxas` leaves out");
        return Ok(());
    };
    let code = |operation: &dyn Fn(FunctionBuilder, Reg) -> Reg| {
        let module = ModuleBuilder::new("sm_90");
        let k = module.kernel("k");
        let place = k.global_param("place", S32);
        k.store(place, k.convert(S32, operation(k, k.convert(S16, k.load(place)))));
        anyhow::Ok(folding::kernels(ptxas, &module.finish()?)?.remove(0).1)
    };
    let plain = |template: &str| {
        code(&|k, x| {
            let result = k.reg(S16);
            k.asm(template, (result, x));
            result
        })
    };
    let is_faulty = plain("abs.s16 %0, %1;")? == code(&|k, x| k.abs(k.convert(S32, x)))?;
    outcome.require(is_faulty, format!("ptxas {} loses the wrap of `abs.s16`", ptxas.release()));
    let ours = [code(&|k, x| k.abs(x))?, code(&|k, x| k.neg(x))?, code(&|k, x| k.sub(0, x))?];
    let faulty = [plain("abs.s16 %0, %1;")?, plain("neg.s16 %0, %1;")?, code(&|k, x| k.neg(k.convert(S32, x)))?];
    outcome
        .require(ours.iter().all(|code| !faulty.contains(code)), "`abs`, `neg` and `sub` get none of the faulty code");
    Ok(())
}
