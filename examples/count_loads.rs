//! Counts global loads in the variable `load_count`: `cargo run --example count_loads FILE`.

use ptx::analysis::{edit, print_preserving};
use ptx::ast::{Address, Declaration, Instruction, Linkage, StateSpace::Global, Statement, Storage, Type};
use ptx::{instructions::Red, modifiers::ReduceOp};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::fs::read_to_string(std::env::args().nth(1).ok_or("usage: count_loads FILE")?)?;
    let mut module = ptx::parse(&source)?;
    let counter = Declaration::new(Storage::new(Global, Type::U32), "load_count").linkage(Linkage::Visible);
    module.items.insert(ptx::analysis::end_of_header(&module), counter.into());
    let count = Red::new(ReduceOp::Add, Type::U32, Address::new("load_count"), 1).space(Global);
    for function in module.functions_mut() {
        edit(function, |cursor| match (cursor.instruction(), cursor.statement().guard().cloned()) {
            (Some(load @ (Instruction::Ld(_) | Instruction::Ldu(_))), guard) if load.has(Global) => match guard {
                Some(guard) => cursor.insert_before([Statement::guarded(guard, count.clone())]),
                None => cursor.insert_before([count.clone()]),
            },
            _ => {}
        });
    }
    Ok(std::io::Write::write_all(&mut std::io::stdout(), print_preserving(&module, &source).as_bytes())?)
}
