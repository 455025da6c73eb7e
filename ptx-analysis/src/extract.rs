//! Cuts kernels out of a module.

use std::borrow::Cow;

use ptx_ast::reach::References;
use ptx_ast::{Item, ItemKind, Module};
use rustc_hash::FxHashSet;

use crate::prune::{drop_dwarf, keep_symbols};
use crate::{UnknownFunction, find_function};

/// [`extract_all`] for one kernel or function.
///
/// # Errors
/// If the module does not define `name`.
pub fn extract(module: &Module, name: &str) -> Result<Module, UnknownFunction> {
    extract_all(module, [name])
}

/// A module with these kernels or functions, and only the functions, variables and files that they reach. A call
/// through a pointer reaches every function whose address the module takes, and the variables that hold those addresses.
///
/// DWARF describes a whole module, so its sections and the `debug` target option are left out. `.loc` directives stay,
/// with their strings and `inlined_at` chains. Of the comments at module scope, only those before the header stay.
///
/// # Errors
/// If the module does not define one of the names.
pub fn extract_all(
    module: &Module,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Module, UnknownFunction> {
    let defined: FxHashSet<_> = module.functions().filter(|it| it.body.is_some()).map(|it| it.name.as_str()).collect();
    let root = |name: &str| {
        if defined.contains(name) { Ok(name.into()) } else { find_function(module, name).map(|it| it.name.clone()) }
    };
    let roots = names.into_iter().map(|name| root(name.as_ref())).collect::<Result<Vec<_>, _>>()?;
    let kept = References::new(module).reached_from(&roots);

    let is_comment = |item: &&Item| matches!(item.kind, ItemKind::Trivia(_));
    let (opening, rest) = module.items.split_at(module.items.iter().take_while(is_comment).count());
    let code = keep_symbols(rest.iter().filter(|item| !is_comment(item)).map(Cow::Borrowed), &kept);
    Ok(Module { items: opening.iter().cloned().chain(drop_dwarf(code)).collect(), source: module.source })
}
