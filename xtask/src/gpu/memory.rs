//! Vectors of every length in every state space, initial values, and the parameters of kernels.

use anyhow::Result;
use ptx::ast::StateSpace::{self, Const, Global, Local, Shared};
use ptx::ast::Type::{self, *};
use ptx::ast::{Modifier, Vector};
use ptx::emit::{Aggregate, Data, Ptr, Reg};

use super::case::{Case, Writer};
use super::numbers::{constant, edges, pattern};
use super::typed::TYPES;

/// The size of the longest vector.
const ROOM: u32 = 8 * 16;

pub fn cases() -> Result<Vec<Case>> {
    let narrow = [Pred, U8, S8, E4m3, S16, F16, Bf16, F32, F16x2, F64, B128].map(|ty| vectors("sm_75", ty));
    let wide = [F32, U64].map(|ty| vectors("sm_100", ty));
    narrow.into_iter().chain(wide).chain([initial_values(), parameters()]).collect()
}

/// A vector is written and its elements are read one by one, and the reverse.
fn vectors(target: &str, ty: Type) -> Result<Case> {
    Case::new(format!("vectors of {ty} for {target}"), target, 1, |writer| {
        let k = writer.k;
        let values: Vec<_> = (0..16).map(|seed| writer.input(ty, |_| pattern(ty, seed))).collect();
        for &length in Vector::ALL {
            for space in [Some(Global), Some(Shared), Some(Local), None] {
                let name = format!("{}{length}", space.map_or("generic", StateSpace::as_str));
                let place = memory(writer, space, &name.replace('.', "_")).cast(ty);
                let lanes = length.lanes() as usize;
                k.store_vector(place, &values[..lanes]);
                let one_by_one: Vec<_> = (0..lanes).map(|lane| k.load(place.at(lane as i64))).collect();
                (0..lanes).for_each(|lane| k.store(place.at(lane as i64), values[lanes + lane]));
                for (seed, found) in one_by_one.into_iter().chain(k.load_vector(place, length)).enumerate() {
                    writer.expect(&format!("{name}, value {seed}"), found, |_| Some(pattern(ty, seed)))?;
                }
            }
        }
        Ok(())
    })
}

/// An index that only the launch knows keeps ptxas from passing stored values straight to the loads.
fn memory(writer: &mut Writer, space: Option<StateSpace>, name: &str) -> Ptr {
    let (k, zero) = (writer.k, writer.input(U32, |_| 0));
    let place = match space {
        Some(Global) => writer.scratch(ROOM as usize),
        _ => k.declare(Data::new(space.unwrap_or(Shared), name, U8).array(ROOM.into()).align(ROOM)),
    };
    k.to_space(space, k.index(place, zero))
}

fn initial_values() -> Result<Case> {
    Case::new("initial values".into(), "sm_75", 1, |writer| {
        let k = writer.k;
        for (ty, space) in TYPES.into_iter().flat_map(|ty| [(ty, Global), (ty, Const)]) {
            let known = edges(ty).into_iter().filter_map(|bits| Some((bits, constant(ty, bits)?)));
            let (bits, values): (Vec<_>, Vec<_>) = known.unzip();
            let Some(&last) = values.last() else { continue };
            let declare = |name: &str, fill: &dyn Fn(Data) -> Data| {
                let name = format!("{name}{space}{ty}").replace('.', "_");
                k.address(&k.module().declare(fill(Data::new(space, &name, ty))))
            };
            let array = declare("array", &|data| data.values(&values).align(32));
            let scalar = declare("scalar", &|data| data.value(last));
            writer.expect(&format!("a {space} {ty}"), k.load(scalar), |_| bits.last().copied())?;
            let vector = k.load_vector(array, Vector::V2);
            for (index, &bits) in bits.iter().enumerate() {
                let found = vector.get(index).copied().unwrap_or_else(|| k.load(array.at(index as i64)));
                writer.expect(&format!("element {index} of {space} {ty}"), found, |_| Some(bits))?;
            }
        }
        Ok(())
    })
}

fn parameters() -> Result<Case> {
    Case::new("parameters of a kernel".into(), "sm_75", 1, |writer| {
        let k = writer.k;
        let bytes = |ty: Type, seed| pattern(ty, seed).to_le_bytes()[..ty.bits().div_ceil(8) as usize].to_vec();
        let expect = |writer: &mut Writer, name: &str, found: Reg, seed| {
            writer.expect(name, found, |_| Some(pattern(found.ty(), seed)))
        };
        for (seed, ty) in TYPES.into_iter().enumerate() {
            expect(writer, ty.as_str(), k.param(&format!("p{seed}"), ty), seed)?;
            writer.argument(bytes(ty, seed));
        }
        let types = [U8, F64, F16x2, B128, S16];
        for (seed, found) in k.aggregate_param("packed", &Aggregate::packed(&types)).into_iter().enumerate() {
            expect(writer, &format!("field {seed} of a packed structure"), found, seed)?;
        }
        writer.argument(types.into_iter().zip(0..).flat_map(|(ty, seed)| bytes(ty, seed)).collect());

        let blob = k.bytes_param("blob", 32, 16);
        writer.argument((0..8).flat_map(|seed| bytes(F16, seed)).chain(bytes(B128, 8)).collect());
        let parts = k.load_vector(blob.cast(F16), Vector::V8).into_iter().chain([k.load(blob.cast(B128).at(1))]);
        parts.enumerate().try_for_each(|(seed, found)| expect(writer, &format!("part {seed} of a blob"), found, seed))
    })
}
