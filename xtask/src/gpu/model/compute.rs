//! The instructions that only compute. Plain arithmetic is that of the CPU's side of the cases.

use anyhow::{Context, Result, bail};
use ptx::Instruction;
use ptx::ast::Type::{self, F64};
use ptx::instructions::{Cvt, Setp};
use ptx::modifiers::{Compare, MulMode, Rounding};

use crate::gpu::numbers::{cut, float, integer, is_float, lane, rounded};
use crate::gpu::operations::{self, converted};

/// The result of an instruction, given the bits and the type of each source.
pub fn result(instruction: &Instruction, sources: &[(u128, Type)]) -> Result<u128> {
    let ty = sources.first().context("it has no source")?.1;
    let [a, b, c] = [0, 1, 2].map(|index| sources.get(index).map_or(0, |source| source.0));
    Ok(match instruction {
        Instruction::Selp(_) => [b, a][c as usize],
        Instruction::Setp(setp) if sources.len() == 2 => compare(setp, a, b)?,
        Instruction::Cvt(cvt) if sources.len() == 1 => convert(cvt, a)?,
        Instruction::Mul(_) | Instruction::Mad(_) if instruction.has(MulMode::Wide) => {
            (integer(ty, a) * integer(ty, b) + c as i128) as u128
        }
        Instruction::Shl(_) | Instruction::Shr(_) => {
            named(instruction.opcode().as_str(), ty, [a, b.min(ty.bits().into()), 0])?
        }
        Instruction::Fma(_) => named("mad", ty, [a, b, c])?,
        Instruction::Prmt(prmt) if prmt.mode.is_none() => {
            let bytes = ((b << 32 | a) as u64).to_le_bytes();
            let pick = |digit: u128| {
                if digit & 8 == 0 { bytes[digit as usize] } else { (bytes[digit as usize & 7] as i8 >> 7) as u8 }
            };
            u32::from_le_bytes([0, 4, 8, 12].map(|shift| pick(c >> shift & 15))).into()
        }
        Instruction::Bfe(_) => {
            let (position, length, top) = (b & 0xFF, c & 0xFF, u128::from(ty.bits()) - 1);
            let sign =
                if length == 0 || integer(ty, u128::MAX) > 0 { 0 } else { a >> top.min(position + length - 1) & 1 };
            let bit =
                |index| if index < length && position + index <= top { a >> (position + index) & 1 } else { sign };
            (0..=top).fold(0, |field, index| field | bit(index) << index)
        }
        Instruction::Bfi(_) => {
            let (position, length) = (c & 0xFF, sources[3].0 & 0xFF);
            let places = (position..position + length).take_while(|&place| place < ty.bits().into());
            places.fold(b, |bits, place| bits & !(1 << place) | (a >> (place - position) & 1) << place)
        }
        Instruction::Mul(_) if instruction.has(MulMode::Hi) => named("mul_hi", ty, [a, b, 0])?,
        Instruction::Clz(_) => named("leading_zeros", ty, [a, 0, 0])?,
        Instruction::Brev(_) => named("reverse_bits", ty, [a, 0, 0])?,
        Instruction::Ex2(_) => named("exp2", ty, [a, 0, 0])?,
        Instruction::Lg2(_) => named("log2", ty, [a, 0, 0])?,
        Instruction::Copysign(_) => cut(ty, b << 1) >> 1 | a & 1 << (ty.bits() - 1),
        Instruction::Add(_) if instruction.has(Rounding::Rz) => sum_towards_zero(ty, float(ty, a), float(ty, b)),
        Instruction::Mad(_) if instruction.has(MulMode::Hi) => bail!("the model lacks `mad.hi`"),
        _ => named(instruction.opcode().as_str(), ty, [a, b, c])?,
    })
}

/// The operation of the cases with this name. A result that is not defined is 0.
pub fn named(name: &str, ty: Type, operands: [u128; 3]) -> Result<u128> {
    Ok(operations::find(name)?.expected(ty, operands).unwrap_or(0))
}

fn sum_towards_zero(ty: Type, a: f64, b: f64) -> u128 {
    let near = a + b;
    let (part, nearest) = (near - a, rounded(ty, near));
    // What the sum of two `f64` has lost, and then what the shorter format has.
    let rest = (a - (near - part)) + (b - part) + (near - float(ty, nearest));
    nearest - u128::from(rest != 0.0 && rest.is_finite() && (rest < 0.0) != (near < 0.0))
}

fn compare(setp: &Setp, a: u128, b: u128) -> Result<u128> {
    use Compare::*;
    let order = match setp.ty {
        ty if is_float(ty) => float(ty, a).partial_cmp(&float(ty, b)),
        ty => Some(integer(ty, a).cmp(&integer(ty, b))),
    };
    let Some(order) = order else { return Ok(matches!(setp.compare, Equ | Neu | Ltu | Leu | Gtu | Geu | Nan).into()) };
    Ok(u128::from(match setp.compare {
        Eq | Equ => order.is_eq(),
        Ne | Neu => order.is_ne(),
        Lt | Lo | Ltu => order.is_lt(),
        Le | Ls | Leu => order.is_le(),
        Gt | Hi | Gtu => order.is_gt(),
        Ge | Hs | Geu => order.is_ge(),
        Num => true,
        Nan => false,
        other => bail!("the model lacks `{other}`"),
    }))
}

fn convert(cvt: &Cvt, bits: u128) -> Result<u128> {
    let (from, to) = (cvt.src_type, cvt.dst_type);
    let nearest = converted(from, to, bits);
    let whole = |name| named(name, from, [bits, 0, 0]);
    Ok(match cvt.rounding {
        Some(Rounding::Rni) if from == to => whole("round_ties_even")?,
        Some(Rounding::Rzi) if from == to => whole("trunc")?,
        Some(Rounding::Rmi) if from == to => whole("floor")?,
        Some(Rounding::Rpi) if from == to => whole("ceil")?,
        Some(Rounding::Rzi) if float(from, bits).is_nan() && (from == F64 || to.bits() == 64) => 1 << (to.bits() - 1),
        None | Some(Rounding::Rn | Rounding::Rzi) => nearest,
        Some(Rounding::Rz) if lane(to) == to => {
            let size = float(to, nearest).abs();
            let has_grown =
                if is_float(from) { size > float(from, bits).abs() } else { size as i128 > integer(from, bits).abs() };
            cut(to, nearest - u128::from(has_grown))
        }
        Some(other) => bail!("the model lacks `{other}`"),
    })
}
