//! Records every access to global memory: `cargo run --example trace_memory FILE`.
//!
//! `trace_count` counts the accesses. `trace` holds the first 65,536, each as two `.u64`: the address and the size in
//! bytes. The size is 0 where the instruction does not say; a tensor copy gives the address of its tensor map.

use ptx::analysis::{Inspect, edit_with_builder, print_preserving};
use ptx::ast::{StateSpace::Global, Type::U32, Type::U64};
use ptx::emit::{Data, ModuleBuilder};
use ptx::meaning::{AccessKind, Space};
use ptx::modifiers::ReduceOp;

const CAPACITY: u32 = 1 << 16;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::fs::read(std::env::args().nth(1).ok_or("usage: trace_memory FILE")?)?;
    let source = String::from_utf8_lossy(&source);
    let parsed = ptx::parse(&source)?;
    let names: Vec<_> = parsed.functions().filter(|it| it.body.is_some()).map(|it| it.name.clone()).collect();
    let module = ModuleBuilder::resume(parsed);
    let count = module.declare(Data::global("trace_count", U32));
    let trace = module.declare(Data::global("trace", U64).array(2 * u64::from(CAPACITY)));

    for k in names.iter().filter_map(|name| module.edit(name.as_str())) {
        edit_with_builder(k, |cursor| {
            let statement = cursor.statement();
            let accesses = statement.accesses().into_iter();
            for access in accesses.filter(|it| it.space.may_be_global() && it.kind != AccessKind::Hint) {
                let Some(pointer) = k.effective_address(&access) else { continue };
                let done = k.label();
                if let Some(guard) = k.guard_of(statement) {
                    k.when(!guard).branch(done);
                }
                if access.space == Space::Generic {
                    k.when(!k.is_in_space(Global, pointer)).branch(done);
                }
                let number = k.atomic(ReduceOp::Add, k.address(&count), 1);
                k.when(k.ge(number, CAPACITY)).branch(done);
                let record = k.index(k.address(&trace), k.mul(number, 2));
                k.store(record, k.convert(U64, k.address_value(pointer)));
                k.store(record.at(1), k.convert(U64, k.access_size(&access).unwrap_or(0.into())));
                k.place(done);
            }
        });
    }
    Ok(std::io::Write::write_all(&mut std::io::stdout(), print_preserving(&module.finish()?, &source).as_bytes())?)
}
