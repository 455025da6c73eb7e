//! Conversions of values, and reinterpretations of bits.

use ptx_ast::instructions::{Cvt, Mov};
use ptx_ast::modifiers::Rounding;
use ptx_ast::{Instruction, Operand, Type};
use ptx_check::codes;

use super::arithmetic::Arithmetic;
use super::logic::Logic;
use super::{Emitter, FunctionBuilder, expect_type};
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::{List, Reg, Relation, Value, format};

impl FunctionBuilder<'_> {
    /// The value as another type, as Rust's `as` gives it.
    ///
    /// Integers are cut, or extended by their own sign. A float is rounded to the nearest, or to an integer towards
    /// zero with saturation, where NaN gives 0. A predicate becomes 0 or 1, and a number becomes whether it is not 0.
    #[inline]
    #[track_caller]
    pub fn convert(self, ty: Type, value: impl Into<Value>) -> Reg {
        let value = value.into();
        self.operate(ty, &[value], |emitter| emitter.convert(ty, value))
    }

    /// The same bits as another type of the same size.
    #[track_caller]
    pub fn bitcast(self, ty: Type, value: impl Into<Value>) -> Reg {
        let value = value.into();
        self.operate(ty, &[value], |emitter| emitter.bitcast(ty, value))
    }

    /// Two or four values of one type side by side in a `ty`, the first in the lowest bits.
    #[track_caller]
    pub fn pack(self, ty: Type, parts: impl List<Value>) -> Reg {
        let parts = parts.into_vec();
        self.operate(ty, &parts, |emitter| emitter.pack(ty, &parts))
    }

    /// A value cut into two or four parts of type `ty`, the lowest bits first.
    #[track_caller]
    pub fn unpack(self, ty: Type, value: impl Into<Value>) -> Vec<Reg> {
        let value = value.into();
        self.compute_all(&[ty; 4], |emitter| emitter.unpack(ty, value).map_err(|fault| fault.among(&[value])))
    }
}

impl Emitter<'_> {
    pub fn convert(&mut self, to: Type, value: Value) -> Result<Reg> {
        let from = value.ty();
        if from == to {
            return self.copy(to, value);
        }
        let source = self.register(from, value)?;
        match (Kind::of(from), Kind::of(to)) {
            _ if (from, to) == (Type::F32, Type::Tf32) => self.convert_to_tf32(source),
            (Kind::Packed, _) | (_, Kind::Packed) => self.convert_format(to, source),
            (Kind::Pred, _) => self.select(source.into(), [Value::typed(to, 1), Value::typed(to, 0)]),
            (_, Kind::Pred) => self.compare(Relation::Ne, &[source.into(), 0.into()]),
            (Kind::Bits, Kind::Float) => Err(Fault::needs_sign("convert", from)),
            (Kind::Float, Kind::Bits) => Err(Fault::needs_sign("convert", to)),
            _ if from == Type::B128 || to == Type::B128 => {
                Err(Fault::unsupported("convert", Type::B128).help("use `pack` or `unpack`"))
            }
            // `f32` holds every `bf16`, and the targets that have `bf16` at all convert between the two.
            _ if from == Type::Bf16 && to != Type::F32 => {
                let single = self.cvt(Type::F32, source, None)?;
                self.convert(to, single.into())
            }
            _ if to == Type::Bf16 && from != Type::F32 => self.convert_to_bfloat(source),
            (Kind::Float, Kind::Float) => self.cvt(to, source, (to.bits() < from.bits()).then_some(Rounding::Rn)),
            (Kind::Float, _) => self.convert_to_integer(to, source),
            (_, Kind::Float) => self.cvt(to, source, Some(Rounding::Rn)),
            _ => self.cvt(to, source, None),
        }
    }

    /// Values of type `ty`, converted to the type that an operation on them is done in.
    pub fn promote(&mut self, ty: Type, wide: Type, values: &[Value]) -> Result<Vec<Value>> {
        let promote = |&value: &Value| {
            if let Some(number) = value.number().filter(|_| ty.bits() == 8) {
                expect_type(ty, &value).and_then(|()| number.fit(ty))?;
                let integer = number.as_integer().unwrap_or_default() as i64;
                return Ok(Value::typed(wide, if Kind::of(wide) == Kind::Signed { integer } else { integer & 0xFF }));
            }
            let narrow = self.register(ty, value)?;
            self.convert(wide, narrow.into()).map(Value::from)
        };
        values.iter().map(promote).collect()
    }

    pub fn cvt(&mut self, to: Type, source: Reg, rounding: Option<Rounding>) -> Result<Reg> {
        self.result(to, |d| cvt(to, source, d.into(), rounding))
    }

    fn convert_to_integer(&mut self, to: Type, source: Reg) -> Result<Reg> {
        let integer = self.cvt(to, source, Some(Rounding::Rzi))?;
        if source.ty() != Type::F64 && to.bits() < 64 {
            return Ok(integer);
        }
        // With 64 bits on either side, `cvt` makes NaN the integer with only its top bit set.
        let is_nan = self.compare(Relation::Nan, &[source.into(), source.into()])?;
        self.select(is_nan.into(), [0.into(), integer.into()])
    }

    /// Before sm_90, `cvt` can only round ties away from zero.
    fn convert_to_tf32(&mut self, source: Reg) -> Result<Reg> {
        const DROPPED_BITS: u32 = 13;
        const DROPPED: u32 = (1 << DROPPED_BITS) - 1;
        const NAN: u32 = i32::MAX as u32 & !DROPPED;
        let nearest = Some(Rounding::Rn);
        if self.module.has(&cvt(Type::Tf32, source, Operand::Sink, nearest).into()) {
            return self.cvt(Type::Tf32, source, nearest);
        }
        // Just under half a step, and one more if the last bit that stays is odd, carries exactly when it should.
        let bits = self.bitcast(Type::B32, source.into())?;
        let kept = self.shift(false, bits.into(), DROPPED_BITS.into())?;
        let is_odd = self.logic(Logic::And, &[kept.into(), 1.into()])?;
        let bias = self.arithmetic(Arithmetic::Add, &[is_odd.into(), (DROPPED / 2).into()])?;
        let carried = self.arithmetic(Arithmetic::Add, &[bits.into(), bias.into()])?;
        let rounded = self.logic(Logic::And, &[carried.into(), (!DROPPED).into()])?;
        let is_nan = self.compare(Relation::Nan, &[source.into(), source.into()])?;
        Ok(self.select(is_nan.into(), [NAN.into(), rounded.into()])?.view(Type::Tf32))
    }

    fn convert_to_bfloat(&mut self, source: Reg) -> Result<Reg> {
        let nearest = Some(Rounding::Rn);
        let single = if source.ty().bits() <= 16 {
            self.convert(Type::F32, source.into())?
        } else if self.module.has(&cvt(Type::Bf16, source, Operand::Sink, nearest).into()) {
            return self.cvt(Type::Bf16, source, nearest);
        } else {
            // Rounding to the nearest twice can be wrong. Cutting, and marking the loss in the last bit, is not.
            let cut = self.cvt(Type::F32, source, Some(Rounding::Rz))?;
            let back = self.cvt(source.ty(), cut, (source.ty() != Type::F64).then_some(Rounding::Rzi))?;
            let lost = self.compare(Relation::LtOrGt, &[back.into(), source.into()])?;
            let parts = [self.bitcast(Type::B32, cut.into())?.into(), self.convert(Type::B32, lost.into())?.into()];
            self.logic(Logic::Or, &parts)?.view(Type::F32)
        };
        self.cvt(Type::Bf16, single, nearest)
    }

    /// A conversion to or from a packed or special format, with the first modifiers that the spec has for it.
    fn convert_format(&mut self, to: Type, source: Reg) -> Result<Reg> {
        let roundings = [None, Some(Rounding::Rn), Some(Rounding::Rz)].into_iter();
        let candidates = roundings.flat_map(|rounding| {
            let plain = cvt(to, source, Operand::Sink, rounding);
            [plain.clone(), plain.satfinite()]
        });
        let legal: Vec<_> =
            candidates.filter(|cvt| !Instruction::from(cvt.clone()).resolved().forms.is_empty()).collect();
        // One that the target lacks still gets the better message from the checker.
        let Some(found) = legal.iter().find(|&cvt| self.module.has(&cvt.clone().into())).or(legal.first()) else {
            return Err(Fault::new(codes::OPERAND_TYPE, format!("no `cvt` makes one `{}` a `{to}`", source.ty())));
        };
        self.result(to, |d| {
            let mut cvt = found.clone();
            cvt.d = d.into();
            cvt
        })
    }

    pub fn bitcast(&mut self, to: Type, value: Value) -> Result<Reg> {
        let from = value.ty();
        if from.bits() != to.bits() {
            let message = format!("`{from}` has {} bits, but `{to}` has {}", from.bits(), to.bits());
            return Err(Fault::new(codes::OPERAND_TYPE, message));
        }
        let (source, result) = (self.register(from, value)?, self.fresh(to)?);
        self.mov(types::untyped(to), result.plain(), source.plain());
        Ok(result)
    }

    pub fn pack(&mut self, ty: Type, parts: &[Value]) -> Result<Reg> {
        let is_plain_float = |part: &Value| part.is_loose() && Kind::of(part.ty()) == Kind::Float;
        if format::lanes(ty).is_some_and(|(lane, _)| !types::is_integer(lane)) && parts.iter().all(is_plain_float) {
            return self.copy(ty, Value::packed(ty, parts));
        }
        let part = if parts.is_empty() { ty } else { Value::common_type(parts) };
        let count = part_count(ty, part)?;
        if parts.len() != count {
            return Err(Fault::count(&format!("a `{ty}` of `{part}` parts"), count, parts.len()));
        }
        let registers = parts.iter().map(|&value| self.register(part, value)).collect::<Result<Vec<_>>>()?;
        self.result(ty, |d| Mov::new(types::untyped(ty), d, vector(&registers)))
    }

    pub fn unpack(&mut self, part: Type, value: Value) -> Result<Vec<Reg>> {
        let (count, whole) = (part_count(value.ty(), part)?, self.register(value.ty(), value)?);
        let parts = (0..count).map(|_| self.fresh(part)).collect::<Result<Vec<_>>>()?;
        self.push(Mov::new(types::untyped(whole.ty()), vector(&parts), whole.plain()));
        Ok(parts)
    }
}

fn cvt(to: Type, source: Reg, d: Operand, rounding: Option<Rounding>) -> Cvt {
    let mut cvt = Cvt::new(types::numeric(to), types::numeric(source.ty()), d, source.plain());
    cvt.rounding = rounding;
    cvt
}

/// `{a, b}`, for one of the builder's own instructions.
pub(super) fn vector(registers: &[Reg]) -> Operand {
    Operand::vector(registers.iter().map(|register| register.plain()))
}

fn part_count(whole: Type, part: Type) -> Result<usize> {
    let count = [2, 4].into_iter().find(|&count| part.bits() * count as u32 == whole.bits());
    count.ok_or_else(|| Fault::new(codes::OPERAND_TYPE, format!("a `{whole}` is neither two nor four `{part}` parts")))
}
