//! The operations on whole modules, as a multiple of the time to parse the module.

use std::hint::black_box;

use anyhow::{Context, Result};
use ptx::analysis::{add_parameter, extract_all, rename_all, renumber, strip_debug, strip_unused};
use ptx::ast::{ItemKind, Linkage, Type};
use ptx::{Module, Version};
use ptx_bench::{Sample, Table, best_times, job};

const HEADINGS: [&str; 9] = [
    "File",
    "Link",
    "Link, other header",
    "Strip debug",
    "Strip unused",
    "Extract all",
    "Rename all",
    "Renumber",
    "Add parameter",
];

pub fn run(samples: &[Sample]) -> Result<()> {
    let mut table = Table::new(&HEADINGS);
    for Sample { name, text, .. } in samples {
        let module = ptx::parse(text).with_context(|| name.clone())?;
        let kernels: Vec<_> =
            module.functions().filter(|it| it.is_kernel() && it.body.is_some()).map(|it| it.name.as_str()).collect();
        let new_names: Vec<_> = kernels.iter().map(|name| format!("{name}_")).collect();
        let renamings = || kernels.iter().zip(&new_names).map(|(old, new)| (None, *old, new.as_str()));
        let (caller, newer) = (caller(&module, None), caller(&module, ptx::ast::ISA.versions.last().copied()));

        // An operation that changes a module gets a copy, whose time is then taken off.
        let on_copy = |operation: &dyn Fn(&mut Module)| operation(black_box(&mut module.clone()));
        let [parse, copy, others @ ..] = best_times([
            &mut job(|| ptx::parse(black_box(text))),
            &mut job(|| on_copy(&|_| {})),
            &mut job(|| ptx::link([caller.clone(), module.clone()]).expect("the two agree")),
            &mut job(|| ptx::link([newer.clone(), module.clone()])),
            &mut job(|| on_copy(&strip_debug)),
            &mut job(|| on_copy(&strip_unused)),
            &mut job(|| (on_copy(&|_| {}), extract_all(&module, &kernels).expect("they are defined"))),
            &mut job(|| on_copy(&|module| rename_all(module, renamings()).expect("the names are new"))),
            &mut job(|| on_copy(&renumber)),
            &mut job(|| on_copy(&|module| _ = add_parameter(module, "added", Type::U64, |_| true))),
        ]);
        table.row(name, &others.map(|time| (time - copy).max(copy / 100.0) / parse));
    }
    table.finish();
    Ok(())
}

/// A module that imports each of another's visible functions, under its header or with another version.
fn caller(module: &Module, version: Option<Version>) -> Module {
    let header = module.items[..module.header().count()].iter().cloned();
    let header = header.map(|item| {
        item.map(|kind| version.filter(|_| matches!(kind, ItemKind::Version(_))).map_or(kind, ItemKind::Version))
    });
    let visible = module.functions().filter(|it| it.linkage == Some(Linkage::Visible) && !it.is_kernel());
    let imports = visible.map(|it| ptx::ast::Function { linkage: Some(Linkage::Extern), ..it.prototype() }.into());
    Module { items: header.chain(imports).collect(), source: None }
}
