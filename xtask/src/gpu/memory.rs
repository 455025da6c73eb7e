//! Vectors of every length in every state space, initial values, the parameters of kernels, cache hints, and
//! pointers as values.

use anyhow::Result;
use ptx::ast::StateSpace::{self, Const, Global, Local, Shared};
use ptx::ast::Type::{self, *};
use ptx::ast::{Modifier, Vector};
use ptx::emit::{AccessMode, Aggregate, Data, Ptr, Reg};
use ptx::modifiers::{CacheOp, L1Eviction, PrefetchSize};

use super::case::{Case, Writer};
use super::numbers::{constant, edges, pattern};
use super::typed::TYPES;

/// The size of the longest vector.
const ROOM: u32 = 8 * 16;

pub fn cases() -> Result<Vec<Case>> {
    let narrow = [Pred, U8, S8, E4m3, S16, F16, Bf16, F32, F16x2, F64, B128].map(|ty| vectors("sm_75", ty));
    let wide = [F32, U64].map(|ty| vectors("sm_100", ty));
    narrow.into_iter().chain(wide).chain([initial_values(), parameters(), hints(), pointers()]).collect()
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

fn hints() -> Result<Case> {
    Case::new("cache hints".into(), "sm_80", 1, |writer| {
        let (k, plain) = (writer.k, AccessMode::default());
        let (values, table) =
            ([3, 4].map(|seed| writer.input(U64, |_| pattern(U64, seed))), Data::global("table", U64));
        let table =
            k.address(&k.module().declare(table.values([3, 4].map(|seed| pattern(U64, seed) as u64)).align(16)));
        let mut loads =
            vec![k.load_vector_with(AccessMode::read_only().prefetch(PrefetchSize::L2_128B), table, Vector::V2)];
        for mode in [AccessMode::volatile(), plain.cache(CacheOp::Cg), plain.eviction(L1Eviction::L1EvictLast)] {
            let place = writer.scratch(16).cast(U64);
            k.store_vector_with(mode, place, values);
            loads.push(k.load_vector_with(mode, place, Vector::V2));
        }
        let mut all = loads.concat().into_iter().enumerate();
        all.try_for_each(|(index, found)| {
            writer.expect(&format!("value {index}"), found, |_| Some(pattern(U64, 3 + index % 2)))
        })
    })
}

/// A pointer into shared or local memory is chosen, moved along and passed. The row says which.
fn pointers() -> Result<Case> {
    Case::new("pointers as values".into(), "sm_75", 2, |writer| {
        let (k, is_local) = (writer.k, writer.input(Pred, |row| row as u128));
        let [shared, local] = [(Shared, "tile", 10), (Local, "frame", 20)].map(|(space, name, first)| {
            let array = k.declare(Data::new(space, name, U32).array(4).align(16));
            k.store_vector(array, [first, first + 1, first + 2, first + 3]);
            array
        });
        let cursor = k.select(is_local, local.at(1), shared);
        k.when(is_local).assign(cursor, cursor.at(2));
        let near = k.pointer_var(shared.at(1));
        k.assign(near, k.select(is_local, near.at(2), near.at(-1)));
        for (name, space, pointer, expected) in
            [("any", None, cursor, [10, 23]), ("near", Some(Shared), near, [10, 13])]
        {
            let f = k.module().function(name).returns(&[U32]);
            f.ret([f.load(f.pointer_param("p", space, U32, 4))]);
            writer.expect(name, k.call(f, [pointer])[0], |row| Some(expected[row]))?;
        }
        Ok(())
    })
}
