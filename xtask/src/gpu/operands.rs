//! Constants, pointers and vectors as operands of `emit` and `asm`.

use anyhow::Result;
use ptx::ast::Type::{self, *};
use ptx::ast::{Operand, StateSpace, Vector};
use ptx::emit::{Data, Reg, Value};
use ptx::instructions::{Add, And, Atom, Ld, Mov, St};
use ptx::modifiers::ReduceOp;

use super::case::{Case, Writer};
use super::numbers::{pattern, rounded};

pub fn case() -> Result<Case> {
    Case::new("operands of `emit` and `asm`".into(), "sm_75", 1, |writer| {
        constants(writer)?;
        pointers(writer)?;
        vectors(writer)
    })
}

/// The register that `write` fills.
fn written(writer: &Writer, ty: Type, write: impl FnOnce(Reg)) -> Reg {
    let register = writer.k.reg(ty);
    write(register);
    register
}

fn constants(writer: &mut Writer) -> Result<()> {
    let k = writer.k;
    for ty in [F16, F32, F64] {
        let two = writer.input(ty, |_| rounded(ty, 2.0));
        for one in [Operand::from(1.0f32), 1.0.into(), 1.into()] {
            let emitted = written(writer, ty, |d| k.emit(Add::new(ty, d, two, &one)));
            let inline = written(writer, ty, |d| k.asm(&format!("add{ty} %0, %1, %2;"), (d, two, &one)));
            for sum in [emitted, inline] {
                writer.expect(&format!("2 + {one} as {ty}"), sum, |_| Some(rounded(ty, 3.0)))?;
            }
        }
    }
    let word = writer.input(U32, |_| 0x1234_5678);
    let masked = written(writer, U32, |d| k.emit(And::new(B32, d, word, -256)));
    writer.expect("a negative mask", masked, |_| Some(0x1234_5600))?;
    let wide = written(writer, B128, |d| k.emit(Mov::new(B128, d, -2)));
    writer.expect("-2 as .b128", wide, |_| Some(u128::MAX - 1))
}

fn pointers(writer: &mut Writer) -> Result<()> {
    let k = writer.k;
    let table = k.address(&k.module().declare(Data::constant("table", U32).values(1000..1300)));
    writer
        .expect("a load from .const", written(writer, U32, |d| k.emit(Ld::new(U32, d, table.at(5)))), |_| Some(1005))?;
    let in_register = writer.input(B8, |_| 0xFF);
    for index in [Value::typed(B8, -1), in_register.into()] {
        writer.expect(&format!("the index {index:?}"), k.load(k.index(table, index)), |_| Some(1255))?;
    }

    let places = [writer.scratch(16).cast(U32), k.declare(Data::shared("s", U32)), k.declare(Data::local("l", U32))];
    for (place, number) in places.into_iter().zip(7u32..) {
        let name = format!("{:?}", place.space());
        k.emit(St::new(U32, place, number));
        writer.expect(&format!("a store to {name}"), k.load(place), |_| Some(number.into()))?;
        let loaded = written(writer, U32, |d| k.asm("ld.u32 %0, %1;", (d, place)));
        writer.expect(&format!("a load from {name}"), loaded, |_| Some(number.into()))?;
        if place.space() != Some(StateSpace::Local) {
            k.emit(Atom::new(ReduceOp::Add, U32, k.reg(U32), place, 100));
            writer.expect(&format!("an atomic sum in {name}"), k.load(place), |_| Some((number + 100).into()))?;
        }
    }
    Ok(())
}

/// Under a guard that holds a vector is stored, and under one that does not it is left alone.
fn vectors(writer: &mut Writer) -> Result<()> {
    let (k, yes) = (writer.k, writer.input(Pred, |_| 1));
    for ty in [U8, U16, U32, U64] {
        let place = writer.scratch(64).cast(ty);
        let values: Vec<_> = (0..8).map(|seed| writer.input(ty, |_| pattern(ty, seed))).collect();
        k.when(yes).emit(St::new(ty, place, Operand::vector(&values)).vector(Vector::V8));
        k.when(!yes).emit(St::new(ty, place, Operand::vector([0; 8])).vector(Vector::V8));
        for register in [ty, U64] {
            let loaded = k.regs::<8>(register);
            k.emit(Ld::new(ty, Operand::vector(loaded), place).vector(Vector::V8));
            for (seed, found) in loaded.into_iter().enumerate() {
                writer
                    .expect(&format!("element {seed} of .v8{ty} in {register}"), found, |_| Some(pattern(ty, seed)))?;
            }
        }
    }
    Ok(())
}
