//! Each analysis and rewrite on a whole module, as a multiple of the time to parse it.

use std::hint::black_box;

use anyhow::{Context, Result};
use ptx::Module;
use ptx::analysis::{CallGraph, Cfg, DataFlow, Liveness, Visit, edit, extract, kernels, print_preserving, rename_with};
use ptx::ast::{Name, Opcode, Statement};
use ptx::instructions::Brkpt;
use ptx_bench::{Sample, Table, best_times, job};

const HEADINGS: [&str; 13] = [
    "File",
    "Visit",
    "Data flow",
    "CFG",
    "Liveness",
    "Call graph",
    "Signatures",
    "Extract",
    "Edit",
    "Rename",
    "Preserving print",
    "Items",
    "Lint",
];

pub fn run(samples: &[Sample]) -> Result<()> {
    let mut table = Table::new(&HEADINGS);
    for Sample { name, text, .. } in samples {
        let module = ptx::parse(text).with_context(|| name.clone())?;
        let target = module.target().with_context(|| format!("{name} has no known target"))?;
        let last = module.functions().filter(|function| function.body.is_some()).last();
        let last = last.with_context(|| format!("{name} defines no function"))?.name.as_str();
        let (mut renamed, mut instrumented) = (module.clone(), module.clone());
        rename_registers(&mut renamed).with_context(|| name.clone())?;
        toggle_breakpoints(&mut instrumented);
        let mut edited = module.clone();

        let [parse, others @ ..] = best_times([
            &mut job(|| ptx::parse(black_box(text))),
            &mut job(|| count_names(black_box(&module))),
            &mut job(|| module.functions().for_each(|function| _ = black_box(DataFlow::new(function)))),
            &mut job(|| module.functions().for_each(|function| _ = black_box(Cfg::new(function)))),
            &mut job(|| module.functions().for_each(|function| _ = black_box(Liveness::new(function)))),
            &mut job(|| CallGraph::new(&module)),
            &mut job(|| kernels(&module, target)),
            &mut job(|| extract(&module, last)),
            &mut job(|| toggle_breakpoints(&mut edited)),
            &mut job(|| rename_registers(&mut renamed)),
            &mut job(|| print_preserving(&instrumented, text)),
            &mut job(|| ptx::items(black_box(text)).count()),
            &mut job(|| ptx::lint(black_box(&module))),
        ]);
        table.row(name, &others.map(|time| time / parse));
    }
    table.finish();
    Ok(())
}

fn count_names(module: &Module) -> usize {
    struct Count(usize);

    impl Visit<'_> for Count {
        fn visit_name(&mut self, _: &Name) {
            self.0 += 1;
        }
    }
    let mut count = Count(0);
    count.visit_module(module);
    count.0
}

/// Puts a `brkpt` before each load, or takes those of the previous call out.
fn toggle_breakpoints(module: &mut Module) {
    for function in module.functions_mut() {
        let mut had_one = false;
        edit(function, |cursor| match cursor.instruction().map(|instruction| instruction.opcode()) {
            Some(Opcode::Brkpt) => {
                had_one = true;
                cursor.remove();
            }
            Some(Opcode::Ld) if !had_one => cursor.insert_before([Statement::from(Brkpt::new())]),
            _ => {}
        });
    }
}

/// Changes the case of every register's name, in DWARF data too.
fn rename_registers(module: &mut Module) -> Result<()> {
    let swap_case = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    Ok(rename_with(module, |declared| {
        let symbol = declared.symbol;
        symbol.as_register().map(|_| symbol.name.as_str().chars().map(swap_case).collect::<String>().into())
    })?)
}
