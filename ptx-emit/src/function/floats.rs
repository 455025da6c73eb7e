//! Rounding to whole numbers, and the functions that the GPU approximates.

use ptx_ast::instructions::{Add, Copysign, Cos, Ex2, Lg2, Rsqrt, Sin, Tanh};
use ptx_ast::modifiers::Rounding;
use ptx_ast::{Instruction, Type};

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::value::Checked;
use crate::{Reg, Value};

macro_rules! functions {
    ($($(#[$doc:meta])* $method:ident => |$emitter:ident, $a:ident| $step:expr;)*) => {
        impl FunctionBuilder<'_> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $method(self, a: impl Into<Value>) -> Reg {
                let a = a.into();
                self.operate(a.ty(), &[a], |emitter| {
                    emitter.on_each_float(stringify!($method), a, |$emitter, $a| $step)
                })
            }
        )*}
    };
}

functions! {
    /// The largest whole number that is not above a float. [`convert`](Self::convert) makes it an integer.
    floor => |emitter, a| emitter.cvt(a.ty(), a, Some(Rounding::Rmi));
    /// The smallest whole number that is not below a float.
    ceil => |emitter, a| emitter.cvt(a.ty(), a, Some(Rounding::Rpi));
    /// A float without its fraction.
    trunc => |emitter, a| emitter.cvt(a.ty(), a, Some(Rounding::Rzi));
    /// The nearest whole number, with ties away from zero.
    round => |emitter, a| emitter.round(a);
    /// The nearest whole number, with ties to even. It is quicker than [`round`](Self::round).
    round_ties_even => |emitter, a| emitter.cvt(a.ty(), a, Some(Rounding::Rni));

    /// About 2 to the power of a float of at most 32 bits.
    exp2 => |emitter, a| emitter.approximate("exp2", a, |d, a| Ex2::new(Type::F32, d, a).approx().into());
    /// About the logarithm to base 2 of a float of at most 32 bits.
    log2 => |emitter, a| emitter.approximate("log2", a, |d, a| Lg2::new(Type::F32, d, a).approx().into());
    /// About one divided by the square root of a float.
    rsqrt => |emitter, a| emitter.result(a.ty(), |d| Rsqrt::new(a.ty(), d, a.plain()).approx());
    /// About the hyperbolic tangent of a float of at most 32 bits.
    tanh => |emitter, a| emitter.approximate("tanh", a, |d, a| Tanh::new(Type::F32, d, a).into());
    /// About the sine of a float of at most 32 bits, in radians. Beyond 100π, the error has no bound.
    sin => |emitter, a| emitter.approximate("sin", a, |d, a| Sin::new(Type::F32, d, a).approx().into());
    /// About the cosine, as for [`sin`](Self::sin).
    cos => |emitter, a| emitter.approximate("cos", a, |d, a| Cos::new(Type::F32, d, a).approx().into());
}

impl Emitter<'_> {
    /// Applies a step for `f32` and `f64` to each number of a value. Halves are computed in `f32`.
    fn on_each_float(&mut self, name: &str, a: Value, step: fn(&mut Self, Reg) -> Result<Reg>) -> Result<Reg> {
        let ty = a.ty();
        let lane = match ty {
            Type::F32 | Type::F64 => return self.register(ty, a).and_then(|a| step(self, a)),
            Type::F16 | Type::Bf16 => {
                let single = self.convert(Type::F32, a).and_then(|a| step(self, a))?;
                return self.convert(ty, single.into());
            }
            Type::F16x2 => Type::F16,
            Type::Bf16x2 => Type::Bf16,
            Type::F32x2 => Type::F32,
            _ => return Err(Fault::unsupported(name, ty)),
        };
        let lanes = self.unpack(lane, a)?.into_iter();
        let results = lanes.map(|lane| self.on_each_float(name, lane.into(), step).map(Value::from));
        let results = results.collect::<Result<Vec<_>>>()?;
        self.pack(ty, &results)
    }

    fn approximate(&mut self, name: &str, a: Reg, instruction: fn(Checked, Checked) -> Instruction) -> Result<Reg> {
        if a.ty() == Type::F64 {
            return Err(Fault::unsupported(name, a.ty()).help("the GPU approximates it only for `.f32`: use `convert`"));
        }
        self.result(a.ty(), |d| instruction(d, a.plain()))
    }

    /// The sum is cut, since rounding it would take the float just below one half up to 1.
    fn round(&mut self, a: Reg) -> Result<Reg> {
        let (ty, half) = (a.ty(), self.operand(a.ty(), 0.5.into())?);
        let half = self.result(ty, |d| Copysign::new(ty, d, a.plain(), half))?;
        let sum = self.result(ty, |d| Add::new(ty, d, a.plain(), half.plain()).rounding(Rounding::Rz))?;
        self.cvt(ty, sum, Some(Rounding::Rzi))
    }
}
