//! Programs made with the type-driven operations. `cargo xtask conform` gives the same ones to ptxas.

use fastrand::Rng;
use ptx::ast::StateSpace::{Const, Global, Local, Shared};
use ptx::ast::Type::{self, *};
use ptx::ast::tables::TypeKind;
use ptx::ast::{Module, Vector};
use ptx::emit::{BuildError, Callee, Data, FunctionBuilder, ModuleBuilder, Ptr, Reg, Relation, Value};
use ptx::modifiers::ReduceOp;

/// One without `bf16`, one that only converts it, one that computes in it, and one with `f32x2`.
pub const TARGETS: [&str; 4] = ["sm_75", "sm_80", "sm_90", "sm_100"];

const SCALARS: [Type; 18] = [Pred, B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, F16, Bf16, F32, F64];
const PACKED: [Type; 6] = [F16x2, Bf16x2, F32x2, U16x2, Tf32, E4m3];
const EQUALITIES: [Relation; 4] = [Relation::Eq, Relation::Ne, Relation::EqOrNan, Relation::LtOrGt];
const ORDERS: [Relation; 8] = {
    use Relation::*;
    [Lt, Le, Gt, Ge, LtOrNan, LeOrNan, GtOrNan, GeOrNan]
};

fn scalars(target: &str) -> Vec<Type> {
    SCALARS.into_iter().filter(|&ty| ty != Bf16 || target != "sm_75").collect()
}

fn converts(from: Type, to: Type) -> bool {
    let has = |kind| from.kind() == kind || to.kind() == kind;
    let is_wide = from == B128 || to == B128;
    from == to || has(TypeKind::Pred) || !(is_wide || has(TypeKind::Bits) && has(TypeKind::Float))
}

/// Every conversion between scalars.
pub fn conversions(target: &str) -> Result<Module, BuildError> {
    let module = ModuleBuilder::new(target);
    let k = module.kernel("conversions");
    let (memory, mut offsets) = (k.global_param("memory", B128), 0..);
    let mut place = |ty| memory.at(offsets.next().unwrap()).cast(ty);
    for from in scalars(target) {
        let value = k.load(place(from));
        for to in scalars(target).into_iter().filter(|&to| converts(from, to)) {
            k.store(place(to), k.convert(to, value));
        }
    }
    module.finish()
}

/// A few functions and a kernel. Every result is stored, so that ptxas has to generate code for it.
pub fn random(seed: u64) -> Result<Module, BuildError> {
    let (mut rng, target) = (Rng::with_seed(seed), TARGETS[seed as usize % TARGETS.len()]);
    let module = ModuleBuilder::new(target);
    let table = module.declare(Data::constant("table", U32).values(0..16).align(16));
    let types = [scalars(target), PACKED.into()].concat();
    let mut callees = Vec::new();
    for index in 0..3 {
        let mut some_types = || (0..rng.usize(..4)).map(|_| types[rng.usize(..types.len())]).collect::<Vec<_>>();
        let (parameters, fields, results) = (some_types(), some_types(), some_types());
        let is_kernel = index == 2;
        let f =
            if is_kernel { module.kernel("kernel") } else { module.function(&format!("f{index}")).returns(&results) };
        let memory = f.global_param("memory", B128);
        let mut values: Vec<_> = parameters.iter().zip(0..).map(|(&ty, n)| f.param(&format!("p{n}"), ty)).collect();
        values.extend(f.struct_param("fields", &fields));

        let [shared, local] = [(Shared, "tile"), (Local, "frame")]
            .map(|(space, name)| f.declare(Data::new(space, name, U32).array(64).align(16)));
        let places = vec![memory, shared, local, f.to_space(None, shared), f.address(&table)];
        let (rng, types, known) = (&mut rng, &types, &callees);
        let mut writer = Writer { f, rng, target, types, callees: known, places, values, stores: 0 };
        writer.values.clone().into_iter().for_each(|value| writer.keep(value));
        writer.steps(if is_kernel { 60 } else { 15 }, 2);
        if !is_kernel {
            f.ret(results.iter().map(|&ty| writer.value(ty)).collect::<Vec<_>>());
            callees.push((f.into(), [vec![U64], parameters, fields].concat()));
        }
    }
    module.finish()
}

struct Writer<'a> {
    f: FunctionBuilder<'a>,
    rng: &'a mut Rng,
    target: &'a str,
    types: &'a [Type],
    callees: &'a [(Callee, Vec<Type>)],
    /// The first is the memory for results.
    places: Vec<Ptr>,
    values: Vec<Reg>,
    stores: i64,
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn type_with(&mut self, wanted: impl Fn(Type) -> bool) -> Type {
        self.pick(&self.types.iter().copied().filter(|&ty| wanted(ty)).collect::<Vec<_>>())
    }

    fn register(&mut self, ty: Type) -> Reg {
        let known: Vec<_> = self.values.iter().copied().filter(|value| value.ty() == ty).collect();
        if known.is_empty() { self.f.load(self.pick_place(ty)) } else { self.pick(&known) }
    }

    fn pick_place(&mut self, ty: Type) -> Ptr {
        let place = self.places[self.rng.usize(..self.places.len())];
        place.offset(16 * self.rng.i64(0..4)).cast(ty)
    }

    /// A register, or now and then a constant, which may be at the edge of the type's range.
    fn value(&mut self, ty: Type) -> Value {
        let unused = 64u32.saturating_sub(ty.bits());
        match ty.kind() {
            _ if PACKED.contains(&ty) || self.rng.u8(..3) > 0 => self.register(ty).into(),
            TypeKind::Pred => self.rng.bool().into(),
            TypeKind::Float => self.pick(&[0.1.into(), 0.1f32.into(), (-3).into(), f64::NAN.into(), (-0.0).into()]),
            TypeKind::Unsigned => (self.pick(&[1 << unused, 5 << unused, u64::MAX]) >> unused).into(),
            _ => (self.pick(&[i64::MIN, -1, 3 << unused, i64::MAX]) >> unused).into(),
        }
    }

    fn keep(&mut self, value: Reg) {
        self.stores += 1;
        self.f.store(self.places[0].at(self.stores).cast(value.ty()), value);
        self.values.push(value);
    }

    fn steps(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            let ty = self.pick(self.types);
            let a = self.register(ty);
            let result = match self.rng.u8(..10) {
                0..3 => self.arithmetic(a),
                3 | 4 => self.bits(a),
                5 => self.compare(a),
                6 => self.retype(a),
                7 => self.memory(a),
                8 => self.f.select(self.register(Pred), a, self.value(ty)),
                _ => self.control(a, depth),
            };
            self.keep(result);
        }
    }

    fn arithmetic(&mut self, a: Reg) -> Reg {
        let (f, ty) = (self.f, a.ty());
        let (b, c) = (self.value(ty), self.value(ty));
        let choices = match (ty, self.target) {
            (F16x2, _) | (Bf16x2, "sm_90" | "sm_100") => 0..5,
            (F32x2, "sm_100") => 0..4,
            (Pred | B128, _) => return self.bits(a),
            _ if PACKED.contains(&ty) => return self.retype(a),
            _ if ty.kind() == TypeKind::Bits => 0..5,
            _ => 0..10,
        };
        match self.rng.u8(choices) {
            0 => f.add(a, b),
            1 => f.sub(b, a),
            2 => f.mul(a, b),
            3 => f.mad(b, a, c),
            4 => f.neg(a),
            5 => f.div(a, b),
            6 => f.min(a, b),
            7 => f.max(b, a),
            8 => f.abs(a),
            _ if ty.kind() == TypeKind::Float => f.sqrt(a),
            _ => f.rem(a, b),
        }
    }

    fn bits(&mut self, a: Reg) -> Reg {
        let (f, ty) = (self.f, a.ty());
        if ty.kind() == TypeKind::Float || PACKED.contains(&ty) {
            return self.arithmetic(a);
        }
        let (b, amount) = (self.value(ty), self.integer());
        match self.rng.u8(..if ty == Pred {
            4
        } else if ty == B128 {
            5
        } else {
            7
        }) {
            0 => f.and(a, b),
            1 => f.or(b, a),
            2 => f.xor(a, b),
            3 => f.not(a),
            4 => f.popc(a),
            5 => f.shl(a, amount),
            _ => f.shr(a, amount),
        }
    }

    fn integer(&mut self) -> Value {
        let ty = self.pick(&[B8, U8, S8, U16, S16, B32, U32, S32, B64, U64, S64]);
        if self.rng.bool() { self.register(ty).into() } else { self.rng.u32(..70).into() }
    }

    fn compare(&mut self, a: Reg) -> Reg {
        let relations = match a.ty().kind() {
            _ if PACKED.contains(&a.ty()) => return self.retype(a),
            TypeKind::Float => [&EQUALITIES[..], &ORDERS, &[Relation::Nan, Relation::NotNan]].concat(),
            TypeKind::Signed | TypeKind::Unsigned => [&EQUALITIES[..], &ORDERS].concat(),
            _ => EQUALITIES.into(),
        };
        self.f.compare(self.pick(&relations), a, self.value(a.ty()))
    }

    fn retype(&mut self, a: Reg) -> Reg {
        let (f, from) = (self.f, a.ty());
        match self.rng.u8(..4) {
            0 if from.bits() >= 16 => {
                let mut parts = f.unpack(self.type_with(|ty| ty.bits() * 2 == from.bits()), a);
                parts.reverse();
                f.pack(from, parts)
            }
            1.. if !PACKED.contains(&from) => {
                f.convert(self.type_with(|to| !PACKED.contains(&to) && converts(from, to)), a)
            }
            _ => f.bitcast(self.type_with(|to| to.bits() == from.bits()), a),
        }
    }

    fn memory(&mut self, a: Reg) -> Reg {
        let (f, ty) = (self.f, a.ty());
        let place = self.pick_place(ty);
        let element = f.index(place, self.integer());
        match self.rng.u8(..4) {
            _ if place.space() == Some(Const) => {}
            0 => f.when(!self.register(Pred)).store(element, self.value(ty)),
            1 if ty != B128 => {
                f.store_vector(place, (a, self.value(ty)));
                return f.load_vector(place.offset(16), if ty.bits() < 64 { Vector::V4 } else { Vector::V2 })[1];
            }
            2 if matches!(place.space(), Some(Global | Shared)) => match ty {
                F16 | F16x2 | F32 | F64 => return f.atomic(ReduceOp::Add, element, self.value(ty)),
                U32 | S32 | U64 | S64 => {
                    let operation = self.pick(&[ReduceOp::Add, ReduceOp::Min, ReduceOp::Xor, ReduceOp::Exch]);
                    return f.atomic(operation, element, self.value(ty));
                }
                _ => {}
            },
            _ => f.store(element, a),
        }
        f.load(element.at(1))
    }

    fn control(&mut self, a: Reg, depth: u32) -> Reg {
        let (f, condition) = (self.f, self.register(Pred));
        let variable = f.var(a.ty(), self.value(a.ty()));
        let body = |writer: &mut Self| {
            let outer = writer.values.len();
            writer.steps(depth as usize * 2, depth.saturating_sub(1));
            f.assign(variable, writer.value(a.ty()));
            writer.values.truncate(outer);
        };
        match self.rng.u8(..5) {
            0 => _ = f.if_then(condition, || body(self)).otherwise(|| body(self)),
            1 => {
                let ty = self.pick(&[U8, S16, S32, U64]);
                f.for_range(0, self.register(ty), 3, |_| body(self));
            }
            2 => {
                let flag = self.pick_place(Pred);
                f.while_loop(|| f.load(flag), || body(self));
            }
            _ if !self.callees.is_empty() => {
                let (callee, types) = &self.callees[self.rng.usize(..self.callees.len())];
                let arguments: Vec<_> = types.iter().map(|&ty| self.value(ty)).collect();
                let results = match self.rng.bool() {
                    true => f.call(callee, arguments),
                    false => f.call_indirect(f.function_address(callee), callee.prototype(), arguments),
                };
                results.into_iter().for_each(|result| self.keep(result));
            }
            _ if self.rng.bool() => f.printf("%d %f %p\n", (condition, self.register(F16), self.pick_place(a.ty()))),
            _ => f.when(condition).assign(variable, a),
        }
        variable
    }
}
