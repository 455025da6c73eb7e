//! Each typed operation of the builder, beside what it must give.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use anyhow::{Context, Result};
use ptx::ast::Type::{self, *};
use ptx::emit::{AccessMode, FunctionBuilder, Ptr, Reg, Relation, Value};
use ptx::modifiers::{ReduceOp, Scope, Semantics};

use super::numbers::{cut, float, from_lanes, integer, is_float, lane, lanes, range, rounded, rounded_once};

/// Three values of one type, and shared memory for one more.
#[derive(Clone, Copy)]
pub struct Operands {
    pub a: Reg,
    pub b: Reg,
    pub c: Reg,
    pub cell: Ptr,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub name: &'static str,
    pub build: fn(FunctionBuilder, Operands) -> Reg,
    cpu: Cpu,
}

/// `None` stands for a result that the builder does not define.
type OnIntegers = fn([i128; 3], Type) -> Option<i128>;
type OnFloats = fn([f64; 3], Type) -> Option<u128>;

#[derive(Clone, Copy)]
enum Cpu {
    /// It works on each number of a value.
    Lanes(OnIntegers, OnFloats),
    /// It approximates this function of each float, where that is defined.
    About(fn(f64) -> Option<f64>),
    /// It works on the bits of a whole value.
    Bits(fn([u128; 3], Type) -> Option<u128>),
    /// It holds for these orders, where `None` is that of NaN.
    Holds(&'static [Option<Ordering>]),
}

impl Operation {
    pub fn is_approximate(&self) -> bool {
        matches!(self.cpu, Cpu::About(_))
    }

    /// The bits of the result, of which those beyond its type mean nothing.
    pub fn expected(&self, ty: Type, operands: [u128; 3]) -> Option<u128> {
        let [a, b, c] = operands;
        match self.cpu {
            Cpu::About(cpu) => {
                let results = lanes(ty, a).map(|a| Some(rounded(lane(ty), cpu(float(lane(ty), a))?)));
                Some(from_lanes(lane(ty), results.collect::<Option<Vec<_>>>()?))
            }
            Cpu::Bits(cpu) => cpu(operands, ty),
            Cpu::Holds(orders) if is_float(ty) => {
                Some(orders.contains(&float(ty, a).partial_cmp(&float(ty, b))).into())
            }
            Cpu::Holds(orders) => Some(orders.contains(&Some(integer(ty, a).cmp(&integer(ty, b)))).into()),
            Cpu::Lanes(on_integers, on_floats) => {
                let one = |((a, b), c)| match lane(ty) {
                    ty if is_float(ty) => on_floats([a, b, c].map(|bits| float(ty, bits)), ty),
                    ty => on_integers([a, b, c].map(|bits| integer(ty, bits)), ty).map(|it| cut(ty, it as u128)),
                };
                let results = lanes(ty, a).zip(lanes(ty, b)).zip(lanes(ty, c)).map(one);
                Some(from_lanes(lane(ty), results.collect::<Option<Vec<_>>>()?))
            }
        }
    }
}

const NO_INTEGERS: OnIntegers = |_, _| None;
const NO_FLOATS: OnFloats = |_, _| None;
// An `f64` has more than twice the digits of each shorter format, so rounding twice is harmless for all but `mad`.
const ADD: Cpu = Cpu::Lanes(|[a, b, _], _| Some(a + b), |[a, b, _], ty| Some(rounded(ty, a + b)));
const MIN: Cpu = Cpu::Lanes(|[a, b, _], _| Some(a.min(b)), |[a, b, _], ty| Some(rounded(ty, extreme(a, b, Less))));
const MAX: Cpu = Cpu::Lanes(|[a, b, _], _| Some(a.max(b)), |[a, b, _], ty| Some(rounded(ty, extreme(a, b, Greater))));
const AND: Cpu = Cpu::Bits(|[a, b, _], _| Some(a & b));
const OR: Cpu = Cpu::Bits(|[a, b, _], _| Some(a | b));
const XOR: Cpu = Cpu::Bits(|[a, b, _], _| Some(a ^ b));
const FIRST: Cpu = Cpu::Bits(|[a, ..], _| Some(a));

macro_rules! operations {
    ($($name:literal, |$k:ident, $it:ident| $build:expr, $cpu:expr;)*) => {
        &[$(Operation { name: $name, build: |$k, $it| $build, cpu: $cpu }),*]
    };
}

pub const ALL: &[Operation] = operations! {
    "add", |k, it| k.add(it.a, it.b), ADD;
    "sub", |k, it| k.sub(it.a, it.b), Cpu::Lanes(|[a, b, _], _| Some(a - b), |[a, b, _], ty| Some(rounded(ty, a - b)));
    "mul", |k, it| k.mul(it.a, it.b),
        Cpu::Lanes(|[a, b, _], _| Some(a.wrapping_mul(b)), |[a, b, _], ty| Some(rounded(ty, a * b)));
    "mad", |k, it| k.mad(it.a, it.b, it.c), Cpu::Lanes(|[a, b, c], _| Some(a.wrapping_mul(b).wrapping_add(c)), fused);
    "div", |k, it| k.div(it.a, it.b), Cpu::Lanes(quotient, |[a, b, _], ty| Some(rounded(ty, a / b)));
    "rem", |k, it| k.rem(it.a, it.b), Cpu::Lanes(|it, ty| quotient(it, ty).map(|_| it[0] % it[1]), NO_FLOATS);
    "min", |k, it| k.min(it.a, it.b), MIN;
    "max", |k, it| k.max(it.a, it.b), MAX;
    "neg", |k, it| k.neg(it.a), Cpu::Lanes(|[a, ..], _| Some(-a), |[a, ..], ty| Some(rounded(ty, -a)));
    "sub from zero", |k, it| k.sub(0, it.a),
        Cpu::Lanes(|[a, ..], _| Some(-a), |[a, ..], ty| Some(rounded(ty, 0.0 - a)));
    "abs", |k, it| k.abs(it.a), Cpu::Lanes(|[a, ..], _| Some(a.abs()), |[a, ..], ty| Some(rounded(ty, a.abs())));
    "sqrt", |k, it| k.sqrt(it.a), Cpu::Lanes(NO_INTEGERS, |[a, ..], ty| Some(rounded(ty, a.sqrt())));
    "mul_hi", |k, it| k.mul_hi(it.a, it.b), Cpu::Bits(|[a, b, _], ty| Some(product(ty, a, b) >> ty.bits()));
    "mul_wide", |k, it| k.mul_wide(it.a, it.b), Cpu::Bits(|[a, b, _], ty| Some(product(ty, a, b)));

    "floor", |k, it| k.floor(it.a), Cpu::Lanes(NO_INTEGERS, |[a, ..], ty| Some(rounded(ty, a.floor())));
    "ceil", |k, it| k.ceil(it.a), Cpu::Lanes(NO_INTEGERS, |[a, ..], ty| Some(rounded(ty, a.ceil())));
    "trunc", |k, it| k.trunc(it.a), Cpu::Lanes(NO_INTEGERS, |[a, ..], ty| Some(rounded(ty, a.trunc())));
    "round", |k, it| k.round(it.a), Cpu::Lanes(NO_INTEGERS, |[a, ..], ty| Some(rounded(ty, a.round())));
    "round_ties_even", |k, it| k.round_ties_even(it.a),
        Cpu::Lanes(NO_INTEGERS, |[a, ..], ty| Some(rounded(ty, a.round_ties_even())));
    "exp2", |k, it| k.exp2(it.a), Cpu::About(|a| Some(a.exp2()));
    "log2", |k, it| k.log2(it.a), Cpu::About(|a| Some(a.log2()));
    "rsqrt", |k, it| k.rsqrt(it.a), Cpu::About(|a| Some(a.sqrt().recip()));
    "tanh", |k, it| k.tanh(it.a), Cpu::About(|a| Some(a.tanh()));
    "sin", |k, it| k.sin(it.a), Cpu::About(|a| angle(a).map(f64::sin));
    "cos", |k, it| k.cos(it.a), Cpu::About(|a| angle(a).map(f64::cos));

    "and", |k, it| k.and(it.a, it.b), AND;
    "or", |k, it| k.or(it.a, it.b), OR;
    "xor", |k, it| k.xor(it.a, it.b), XOR;
    "not", |k, it| k.not(it.a), Cpu::Bits(|[a, ..], _| Some(!a));
    "shl", |k, it| k.shl(it.a, it.b), Cpu::Lanes(|[a, b, _], _| Some(a << (b as u128).min(64)), NO_FLOATS);
    "shr", |k, it| k.shr(it.a, it.b), Cpu::Lanes(|[a, b, _], _| Some(a >> (b as u128).min(64)), NO_FLOATS);
    "popc", |k, it| k.popc(it.a), Cpu::Bits(|[a, ..], _| Some(a.count_ones().into()));
    "leading_zeros", |k, it| k.leading_zeros(it.a),
        Cpu::Bits(|[a, ..], ty| Some((a.leading_zeros() + ty.bits() - 128).into()));
    "trailing_zeros", |k, it| k.trailing_zeros(it.a),
        Cpu::Bits(|[a, ..], ty| Some(a.trailing_zeros().min(ty.bits()).into()));
    "reverse_bits", |k, it| k.reverse_bits(it.a), Cpu::Bits(|[a, ..], ty| Some(a.reverse_bits() >> (128 - ty.bits())));
    "extract_bits", |k, it| k.extract_bits(it.a, it.b, it.c), Cpu::Bits(|[a, b, c], ty| Some(field(ty, a, b, c)));
    "extract_bits 3..8", |k, it| k.extract_bits(it.a, 3, 5), Cpu::Bits(|[a, ..], ty| Some(field(ty, a, 3, 5)));
    "insert_bits", |k, it| k.insert_bits(it.a, k.not(it.a), it.b, it.c),
        Cpu::Bits(|[a, b, c], _| Some(a & !ones(b, c) | !a << b.min(64) & ones(b, c)));
    "insert_bits 3..8", |k, it| k.insert_bits(it.a, it.b, 3, 5),
        Cpu::Bits(|[a, b, _], _| Some(a & !ones(3, 5) | b << 3 & ones(3, 5)));
    "select", |k, it| k.select(!k.convert(Pred, untyped(k, it.c)), it.a, it.b),
        Cpu::Bits(|[a, b, c], _| Some(if c == 0 { a } else { b }));

    "eq", |k, it| k.eq(it.a, it.b), Cpu::Holds(&[Some(Equal)]);
    "ne", |k, it| k.ne(it.a, it.b), Cpu::Holds(&[Some(Less), Some(Greater), None]);
    "lt", |k, it| k.lt(it.a, it.b), Cpu::Holds(&[Some(Less)]);
    "le", |k, it| k.le(it.a, it.b), Cpu::Holds(&[Some(Less), Some(Equal)]);
    "gt", |k, it| k.gt(it.a, it.b), Cpu::Holds(&[Some(Greater)]);
    "ge", |k, it| k.ge(it.a, it.b), Cpu::Holds(&[Some(Greater), Some(Equal)]);
    "EqOrNan", |k, it| k.compare(Relation::EqOrNan, it.a, it.b), Cpu::Holds(&[Some(Equal), None]);
    "LtOrGt", |k, it| k.compare(Relation::LtOrGt, it.a, it.b), Cpu::Holds(&[Some(Less), Some(Greater)]);
    "LtOrNan", |k, it| k.compare(Relation::LtOrNan, it.a, it.b), Cpu::Holds(&[Some(Less), None]);
    "LeOrNan", |k, it| k.compare(Relation::LeOrNan, it.a, it.b), Cpu::Holds(&[Some(Less), Some(Equal), None]);
    "GtOrNan", |k, it| k.compare(Relation::GtOrNan, it.a, it.b), Cpu::Holds(&[Some(Greater), None]);
    "GeOrNan", |k, it| k.compare(Relation::GeOrNan, it.a, it.b), Cpu::Holds(&[Some(Greater), Some(Equal), None]);
    "Nan", |k, it| k.compare(Relation::Nan, it.a, it.b), Cpu::Holds(&[None]);
    "NotNan", |k, it| k.compare(Relation::NotNan, it.a, it.b), Cpu::Holds(&[Some(Less), Some(Equal), Some(Greater)]);

    "var", |k, it| k.var(it.a.ty(), it.a), FIRST;
    "bitcast", |k, it| untyped(k, it.a), FIRST;
    "swap halves", |k, it| reversed(k, it.a, 2), Cpu::Bits(|[a, ..], ty| reverse(ty, a, 2));
    "reverse quarters", |k, it| reversed(k, it.a, 4), Cpu::Bits(|[a, ..], ty| reverse(ty, a, 4));
    "index", |k, it| k.address_value(k.index(Ptr::new(None, U32, k.var(U64, 0)), it.a)),
        Cpu::Bits(|[a, ..], ty| Some((integer(ty, a) * 4) as u128));
    "for_range", |k, it| rounds(k, it),
        Cpu::Bits(|[a, b, _], ty| Some(distance(ty, a, b).div_ceil(quarter(ty).into())));

    "atomic add", |k, it| atomic(k, ReduceOp::Add, it)[1], ADD;
    "atomic min", |k, it| atomic(k, ReduceOp::Min, it)[1], MIN;
    "atomic max", |k, it| atomic(k, ReduceOp::Max, it)[1], MAX;
    "atomic and", |k, it| atomic(k, ReduceOp::And, it)[1], AND;
    "atomic or", |k, it| atomic(k, ReduceOp::Or, it)[1], OR;
    "atomic xor", |k, it| atomic(k, ReduceOp::Xor, it)[1], XOR;
    "atomic inc", |k, it| atomic(k, ReduceOp::Inc, it)[1],
        Cpu::Bits(|[a, b, _], _| Some(if a >= b { 0 } else { a + 1 }));
    "atomic dec", |k, it| atomic(k, ReduceOp::Dec, it)[1],
        Cpu::Bits(|[a, b, _], _| Some(if a == 0 || a > b { b } else { a - 1 }));
    "atomic exch", |k, it| atomic(k, ReduceOp::Exch, it)[1], Cpu::Bits(|[_, b, _], _| Some(b));
    "atomic's result", |k, it| atomic(k, ReduceOp::Exch, it)[0], FIRST;
    "compare_and_swap", |k, it| swapped(k, it)[1], Cpu::Bits(|[a, b, c], _| Some(if a == b { c } else { a }));
    "compare_and_swap's result", |k, it| swapped(k, it)[0], FIRST;
    "ordered store and load", |k, it| reloaded(k, it), FIRST;
};

pub fn find(name: &str) -> Result<&'static Operation> {
    ALL.iter().find(|operation| operation.name == name).with_context(|| format!("there is no operation `{name}`"))
}

/// The smaller or larger float, where a number beats NaN and -0 is below 0.
fn extreme(a: f64, b: f64, wanted: Ordering) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b) == wanted { a } else { b }
}

fn quotient([a, b, _]: [i128; 3], ty: Type) -> Option<i128> {
    a.checked_div(b).filter(|&quotient| quotient <= range(ty).1)
}

fn fused([a, b, c]: [f64; 3], ty: Type) -> Option<u128> {
    // The product of two shorter floats is exact, and so is the error of a sum.
    let (product, sum) = (a * b, a.mul_add(b, c));
    let part = sum - product;
    Some(rounded_once(ty, sum, (product - (sum - part)) + (c - part)))
}

fn untyped(k: FunctionBuilder, value: Reg) -> Reg {
    k.bitcast(Type::untyped(value.ty().bits()).unwrap_or(value.ty()), value)
}

fn reversed(k: FunctionBuilder, value: Reg, count: u32) -> Reg {
    let mut parts = k.unpack(Type::untyped(value.ty().bits() / count).unwrap_or(Pred), value);
    parts.reverse();
    k.pack(Type::untyped(value.ty().bits()).unwrap_or(Pred), parts)
}

fn reverse(ty: Type, bits: u128, count: u32) -> Option<u128> {
    let part = Type::untyped(ty.bits() / count)?;
    Some(from_lanes(part, (0..count).rev().map(|index| cut(part, bits >> (index * part.bits())))))
}

/// A step that takes a counter past the end of its type's range in a few rounds.
fn quarter(ty: Type) -> u64 {
    1 << (ty.bits().clamp(2, 64) - 2)
}

fn distance(ty: Type, from: u128, to: u128) -> u128 {
    (integer(ty, to) - integer(ty, from)).max(0) as u128
}

fn rounds(k: FunctionBuilder, it: Operands) -> Reg {
    let count = k.var(U32, 0);
    k.for_range(it.a, it.b, Value::from(quarter(it.a.ty())), |_| k.assign(count, k.add(count, 1)));
    count
}

/// What the operation gives, and what it leaves in memory.
fn atomic(k: FunctionBuilder, operation: ReduceOp, it: Operands) -> [Reg; 2] {
    k.store(it.cell, it.a);
    [k.atomic(operation, it.cell, it.b), k.load(it.cell)]
}

fn swapped(k: FunctionBuilder, it: Operands) -> [Reg; 2] {
    k.store(it.cell, it.a);
    [k.compare_and_swap_with(AccessMode::ordered(Semantics::AcqRel, Scope::Cta), it.cell, it.b, it.c), k.load(it.cell)]
}

fn reloaded(k: FunctionBuilder, it: Operands) -> Reg {
    k.store_with(AccessMode::ordered(Semantics::Release, Scope::Gpu), it.cell, it.a);
    k.load_with(AccessMode::ordered(Semantics::Sc, Scope::Cta), it.cell)
}

fn product(ty: Type, a: u128, b: u128) -> u128 {
    integer(ty, a).wrapping_mul(integer(ty, b)) as u128
}

/// A mask of `length` bits from `position` on, as far as it lies in the low 64.
fn ones(position: u128, length: u128) -> u128 {
    ((1 << length.min(64)) - 1) << position.min(64)
}

fn field(ty: Type, a: u128, position: u128, length: u128) -> u128 {
    let top = (integer(ty, a) >> position.min(64)).unbounded_shl(128 - length.min(64) as u32);
    let unused = 128 - length.min(64) as u32;
    if range(ty).0 < 0 { top.unbounded_shr(unused) as u128 } else { (top as u128).unbounded_shr(unused) }
}

/// The angles for which the manual says what the sine is.
fn angle(radians: f64) -> Option<f64> {
    (!radians.is_finite() || radians.abs() <= 100.0 * std::f64::consts::PI).then_some(radians)
}

/// What `convert` must give.
pub fn converted(from: Type, to: Type, bits: u128) -> u128 {
    let one = |bits| {
        let (from, to) = (lane(from), lane(to));
        match (is_float(from), is_float(to)) {
            (true, true) => rounded(to, float(from, bits)),
            (true, false) if to == Pred => (float(from, bits) != 0.0).into(),
            (true, false) => cut(to, (float(from, bits) as i128).clamp(range(to).0, range(to).1) as u128),
            (false, true) => {
                let number = integer(from, bits);
                rounded_once(to, number as f64, (number - number as f64 as i128) as f64)
            }
            (false, false) if to == Pred => (bits != 0).into(),
            (false, false) => cut(to, integer(from, bits) as u128),
        }
    };
    if from == to { bits } else { from_lanes(lane(to), lanes(from, bits).map(one)) }
}

/// The edges of a type, and the values at which converting it to another tends to go wrong.
pub fn conversion_edges(ty: Type) -> Vec<u128> {
    let mut edges = super::numbers::edges(ty);
    // Ties of `bf16`, of `f16` and `tf32`, and of `f32`, each with an even and an odd neighbour below.
    let ties = [8, 11, 24].into_iter().flat_map(|digits| [1, 3].map(|odd| (1u128 << digits) + odd));
    if matches!(ty, F16 | Bf16 | F32 | F64) {
        let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
        let numbers = limits.into_iter().chain(ties.map(|tie| tie as f64)).chain([0.5, 1.5, 300.5, 65519.0, 65520.0]);
        for bits in numbers.flat_map(|number| [number, -number]).map(|number| rounded(ty, number)) {
            edges.extend([bits - 1, bits, bits + 1]);
        }
    } else if !is_float(ty) && lane(ty) == ty && ty.bits() >= 16 {
        // In the top bits of a long integer, a tie and its neighbours are the same `f32`.
        let shifted = ties.flat_map(|tie| [tie, tie << (ty.bits() - 2).saturating_sub(tie.ilog2())]);
        edges.extend(shifted.flat_map(|tie| [tie - 1, tie, tie + 1, tie.wrapping_neg()]).map(|bits| cut(ty, bits)));
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}
