//! Splits each file in two and links the halves again, and links it with a copy of itself.

use std::collections::HashSet;

use anyhow::Result;
use ptx::analysis::rename_with;
use ptx::ast::{Declaration, FunctionKind, Item, ItemKind, Linkage, Module, Name, StateSpace, Version};
use ptx::names::SymbolKind;

use super::strip::kernels;
use super::{Subject, examine_files, our_objection};
use crate::conform::assembly::{Assembly, assemble};
use crate::conform::cache::digest;
use crate::conform::{Context, Outcome};

const PROPERTIES: [&str; 2] = [
    "files that are split and linked again have the same kernels, and assemble without `-c` if they did",
    "link with a copy that has other public names, to a module that ptxas reads",
];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    examine_files(context, outcome, &PROPERTIES, |subject| Ok(vec![(0, rejoined(subject)?), (1, doubled(subject)?)]))
}

fn rejoined(subject: &Subject) -> Result<Option<String>> {
    let linked = match ptx::link([half(subject, true), half(subject, false)]) {
        Ok(linked) => linked,
        Err(error) => return Ok(Some(error.to_string())),
    };
    let (before, after): (Vec<_>, Vec<_>) = (kernels(&subject.module).collect(), kernels(&linked).collect());
    if before.len() != after.len() || !before.iter().all(|kernel| after.contains(kernel)) {
        return Ok(Some("the kernels have changed".into()));
    }
    let (text, options) = (ptx::print(&linked), ["-O0", &format!("-arch=sm_{}", subject.recipe.architecture)]);
    let whole = |text: &str| assemble(subject.context, subject.recipe.ptxas, text.as_bytes(), &options);
    Ok(match whole(&text)? {
        Assembly::Done { .. } => our_objection(&text),
        failure if matches!(whole(&subject.text)?, Assembly::Done { .. }) => Some(failure.to_string()),
        _ => subject.objection(&text)?,
    })
}

/// The definitions whose names fall on one side, with `.extern` declarations for the others.
fn half(subject: &Subject, side: bool) -> Module {
    let module = &subject.module;
    let aliases =
        module.items.iter().filter_map(|item| if let ItemKind::Alias(alias) = &item.kind { Some(alias) } else { None });
    let aliased: HashSet<_> = aliases.flat_map(|alias| [&alias.name, &alias.aliasee]).collect();
    let defined: HashSet<_> =
        module.functions().filter(|it| it.body.is_some()).map(|it| &it.name).chain(aliased.clone()).collect();
    let owner =
        |name: &Name| aliased.contains(name) || digest((subject.context.options.seed, name.as_str())).is_multiple_of(2);
    let exported = |linkage: Option<Linkage>| linkage.filter(|&it| it != Linkage::Extern).or(Some(Linkage::Visible));

    let items = module.items.iter().flat_map(|item| match &item.kind {
        ItemKind::Function(function) if defined.contains(&function.name) => {
            let mut function = (**function).clone();
            if owner(&function.name) == side {
                // A definition without linkage has that of its prototype.
                let first = module.functions().find(|it| it.name == function.name);
                function.linkage = exported(first.and_then(|it| it.linkage));
            } else if function.is_kernel() && module.version() < Some(Version::new(3, 0)) {
                // Such a module has no prototypes of kernels, and no use for them.
                return Vec::new();
            } else {
                (function.linkage, function.body) = (Some(Linkage::Extern), None);
                function.signature.directives.retain(|_| function.kind == FunctionKind::Func);
            }
            vec![Item::from(function)]
        }
        ItemKind::Declaration(whole) if whole.linkage != Some(Linkage::Extern) => {
            let part = |variable: &ptx::ast::Variable| {
                let mut part =
                    Declaration { variables: vec![variable.clone()], ..Declaration::new(whole.storage.clone(), "") };
                part.linkage = exported(whole.linkage);
                if owner(&variable.name) != side {
                    (part.linkage, part.variables[0].initializer) = (Some(Linkage::Extern), None);
                }
                Item::from(part)
            };
            whole.variables.iter().map(part).collect()
        }
        ItemKind::Alias(_) | ItemKind::Metadata(_) if !side => Vec::new(),
        _ => vec![item.clone()],
    });
    Module { items: items.collect(), source: None }
}

/// Every private name, label, file and string of the copy clashes.
fn doubled(subject: &Subject) -> Result<Option<String>> {
    let module = &subject.module;
    let mut public = HashSet::new();
    for item in &module.items {
        let is_public = |linkage| matches!(linkage, Some(Linkage::Visible));
        match &item.kind {
            ItemKind::Function(function) if is_public(function.linkage) => _ = public.insert(&function.name),
            ItemKind::Declaration(it) if is_public(it.linkage) => public.extend(it.variables.iter().map(|it| &it.name)),
            // One module has one of these, and 64 KiB of constants.
            ItemKind::Metadata(_) => return Ok(None),
            _ => {}
        }
    }
    let (mut copy, mut constant_bytes) = (module.clone(), 0);
    rename_with(&mut copy, |declared| {
        if let SymbolKind::Variable(variable) = declared.symbol.kind {
            constant_bytes += if variable.space == StateSpace::Const { variable.size } else { 0 };
        }
        (declared.depth == 0 && public.contains(&declared.symbol.name))
            .then(|| format!("{}_copy_", declared.symbol.name).into())
    })?;
    if constant_bytes > 1 << 15 {
        return Ok(None);
    }
    let text = match ptx::link([module.clone(), copy]) {
        Ok(linked) => ptx::print(&linked),
        // A name that is declared twice, where ptxas overlooks it, cannot be changed.
        Err(_) if ptx::check(module).iter().any(|fault| fault.code == ptx::codes::DUPLICATE) => return Ok(None),
        Err(error) => return Ok(Some(error.to_string())),
    };
    let options = [&format!("-arch=compute_{}", subject.recipe.architecture), "-c"];
    let reads = |text: &str, options| assemble(subject.context, subject.recipe.ptxas, text.as_bytes(), options);
    Ok(match (reads(&text, &options[..])?, reads(&text, &options[..1])?) {
        (Assembly::Done { .. }, _) | (_, Assembly::Done { .. }) => our_objection(&text),
        (failure, _) => Some(failure.to_string()),
    })
}
