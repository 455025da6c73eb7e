//! The builder's type-driven operations must compute what Rust does.
//!
//! Each kernel applies one operation to constants, and traps if a result is not Rust's. ptxas works out the constants,
//! so if all results are right, it leaves the code of an empty kernel. What ptxas always leaves to the GPU cannot be
//! judged this way: division, conversions to floats, and those from floats to short integers.

use std::time::Duration;

use anyhow::{Result, ensure};
use ptx::ast::Type::{self, *};
use ptx::ast::tables::TypeKind;
use ptx::emit::{FunctionBuilder, ModuleBuilder, Reg, Value};
use ptx::instructions::Trap;
use ptx_oracle::Exit;

use crate::conform::assembly::sections;
use crate::conform::{Context, Outcome, progress};

const INTEGERS: [Type; 8] = [U8, S8, U16, S16, U32, S32, U64, S64];

/// A name, the builder's operation, and Rust's on integers that cannot overflow, given the width in bits.
type Operation = (&'static str, fn(FunctionBuilder, Reg, Reg) -> Reg, fn(i128, i128, u32) -> i128);

const OPERATIONS: &[Operation] = &[
    ("add", |f, a, b| f.add(a, b), |a, b, _| a + b),
    ("sub", |f, a, b| f.sub(a, b), |a, b, _| a - b),
    ("mul", |f, a, b| f.mul(a, b), |a, b, _| a.wrapping_mul(b)),
    ("mad", |f, a, b| f.mad(a, b, a), |a, b, _| a.wrapping_mul(b + 1)),
    ("min", |f, a, b| f.min(a, b), |a, b, _| a.min(b)),
    ("max", |f, a, b| f.max(a, b), |a, b, _| a.max(b)),
    ("neg", |f, a, _| f.neg(a), |a, _, _| -a),
    ("abs", |f, a, _| f.abs(a), |a, _, _| a.abs()),
    ("and", |f, a, b| f.and(a, b), |a, b, _| a & b),
    ("or", |f, a, b| f.or(a, b), |a, b, _| a | b),
    ("xor", |f, a, b| f.xor(a, b), |a, b, _| a ^ b),
    ("not", |f, a, _| f.not(a), |a, _, _| !a),
    ("shl", |f, a, b| f.shl(a, b), |a, b, _| a << (b as u128).min(64)),
    ("shr", |f, a, b| f.shr(a, b), |a, b, _| a >> (b as u128).min(64)),
    ("popc", |f, a, _| f.popc(a), |a, _, bits| (a << (128 - bits)).count_ones().into()),
    ("eq", |f, a, b| f.eq(a, b), |a, b, _| (a == b).into()),
    ("ne", |f, a, b| f.ne(a, b), |a, b, _| (a != b).into()),
    ("lt", |f, a, b| f.lt(a, b), |a, b, _| (a < b).into()),
    ("le", |f, a, b| f.le(a, b), |a, b, _| (a <= b).into()),
    ("gt", |f, a, b| f.gt(a, b), |a, b, _| (a > b).into()),
    ("ge", |f, a, b| f.ge(a, b), |a, b, _| (a >= b).into()),
    ("select", |f, a, b| f.select(!f.convert(Pred, a), a, b), |a, b, _| if a == 0 { a } else { b }),
];

type Cases = Box<dyn Fn(FunctionBuilder) + Sync>;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let on_integers =
        |&operation: &Operation| (operation.0, Box::new(move |f: FunctionBuilder| integers(f, operation)) as Cases);
    let mut kernels: Vec<_> = OPERATIONS.iter().map(on_integers).collect();
    kernels.push(("convert between integers", Box::new(between_integers)));
    kernels.push(("convert floats to integers", Box::new(floats_to_integers)));
    kernels.push(("compare floats", Box::new(compare_floats)));

    let empty = code(context, &|_| {})?;
    let wrong = code(context, &|f| expect(f, f.add(f.var(U8, 1), 1), 3))?;
    outcome.require(wrong != empty, "a wrong result leaves code");
    let faults = progress::map("operations", &kernels, |(name, cases)| {
        Ok((code(context, cases)? != empty).then(|| format!("{name}: a result is wrong, or ptxas left it to the GPU")))
    })?;
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    outcome.require_all(kernels.len(), "operations give Rust's results at the edges of each type", &faults)
}

/// The machine code of a kernel.
fn code(context: &Context, cases: &dyn Fn(FunctionBuilder)) -> Result<Vec<u8>> {
    let module = ModuleBuilder::new("sm_80");
    cases(module.kernel("k"));
    let run =
        context.ptxas.run(ptx::print(&module.finish()?).as_bytes(), &["-arch=sm_80"], Duration::from_secs(300))?;
    ensure!(run.exit == Exit::Accepted, "ptxas does not assemble a kernel: {:?}", run.errors.first());
    Ok(sections(&run.cubin, |name| name == ".text.k")?.concat())
}

fn expect(f: FunctionBuilder, found: Reg, expected: impl Into<Value>) {
    // ptxas would merge a 64-bit `ne` with the logic before it, and then work out neither.
    let expected = expected.into();
    let differs = match found.ty() {
        Pred => f.ne(found, expected),
        _ => f.or(f.lt(found, expected), f.gt(found, expected)),
    };
    f.when(differs).emit(Trap::new());
}

/// The low bits of a number, read as a `ty`.
fn wrap(ty: Type, number: i128) -> i128 {
    let unused = 128 - ty.bits();
    if ty.kind() == TypeKind::Signed {
        number << unused >> unused
    } else {
        ((number as u128) << unused >> unused) as i128
    }
}

fn constant(ty: Type, number: i128) -> Value {
    let number = wrap(ty, number);
    if number < 0 { (number as i64).into() } else { (number as u64).into() }
}

/// Zero, a small number, all ones, and both sides of the top bit.
fn edges(ty: Type) -> [i128; 5] {
    let top = 1 << (ty.bits() - 1);
    [0, 3, -1, top - 1, top].map(|number| wrap(ty, number))
}

fn integers(f: FunctionBuilder, (_, ours, rust): Operation) {
    for ty in INTEGERS {
        for (a, b) in edges(ty).into_iter().flat_map(|a| edges(ty).map(|b| (a, b))) {
            let found = ours(f, f.var(ty, constant(ty, a)), f.var(ty, constant(ty, b)));
            expect(f, found, constant(found.ty(), rust(a, b, ty.bits())));
        }
    }
}

fn between_integers(f: FunctionBuilder) {
    for (from, a) in INTEGERS.into_iter().flat_map(|ty| edges(ty).map(|a| (ty, a))) {
        for to in INTEGERS {
            expect(f, f.convert(to, f.var(from, constant(from, a))), constant(to, a));
        }
    }
}

fn floats_to_integers(f: FunctionBuilder) {
    for ty in [F32, F64] {
        for number in [0.0, 2.75, -2.75, 300.5, -70000.0, 1e30, -1e30] {
            for to in [U32, S32, U64, S64] {
                let (low, high) = (edges(to).into_iter().fold(0, i128::min), edges(to).into_iter().fold(0, i128::max));
                expect(f, f.convert(to, f.var(ty, number)), constant(to, (number as i128).clamp(low, high)));
            }
        }
    }
}

fn compare_floats(f: FunctionBuilder) {
    use ptx::emit::Relation::*;
    let numbers = [-1.0, 2.0, f64::NAN];
    for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
        let nan = a.is_nan() || b.is_nan();
        let ordered = [(Eq, a == b), (LtOrGt, a != b && !nan), (Lt, a < b), (Le, a <= b), (Gt, a > b), (Ge, a >= b)];
        let unordered =
            [EqOrNan, Ne, LtOrNan, LeOrNan, GtOrNan, GeOrNan].into_iter().zip(ordered.map(|it| it.1 || nan));
        for (relation, expected) in ordered.into_iter().chain(unordered).chain([(Nan, nan), (NotNan, !nan)]) {
            for ty in [F32, F64] {
                expect(f, f.compare(relation, f.var(ty, a), b), expected);
            }
        }
    }
}
