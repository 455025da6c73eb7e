//! Makes one module of several.

mod agreement;
mod clashes;
mod lines;
mod symbols;

use std::borrow::Cow;
use std::fmt;

use ptx_ast::{Diagnostic, Item, ItemKind, Module, Origin, StatementKind, codes};

use self::lines::LineInfo;
use self::symbols::Symbols;
use crate::prune::{as_item, body_statements, drop_dwarf, for_each_block};
use crate::strip::names_in_dwarf;

/// An error or warning of a link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkFault {
    /// What is wrong, and where.
    pub diagnostic: Diagnostic,
    /// The position among the inputs of the module that it is in.
    pub module: usize,
    /// That of the module with its [related place](Diagnostic::related).
    pub related_module: Option<usize>,
}

impl LinkFault {
    /// A fault that concerns one module.
    pub fn new(module: usize, diagnostic: Diagnostic) -> Self {
        Self { diagnostic, module, related_module: None }
    }

    /// Adds a place in another module.
    #[must_use]
    pub fn with_related(self, module: usize, origin: Origin, label: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.with_related(origin, label), related_module: Some(module), ..self }
    }
}

/// Modules count from 1 here.
impl fmt::Display for LinkFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "module {}: {}", self.module + 1, self.diagnostic)?;
        match self.related_module.zip(self.diagnostic.related.as_ref()) {
            Some((module, (_, label))) => write!(f, "\n  = note: module {}: {label}", module + 1),
            None => Ok(()),
        }
    }
}

/// Why modules cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", faults.iter().map(LinkFault::to_string).collect::<Vec<_>>().join("\n"))]
pub struct LinkError {
    /// Every error, of which there is at least one.
    pub faults: Vec<LinkFault>,
}

/// The result of a link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The one module.
    pub module: Module,
    /// What a user of the inputs would miss in it: DWARF, and the names of private kernels.
    pub warnings: Vec<LinkFault>,
}

/// Joins modules under the header of the first, which must suit them all. `ptx::link` sees to that, and then calls this.
///
/// # Errors
/// If a symbol has two strong definitions, or declarations that disagree.
pub fn merge(mut modules: Vec<Module>) -> Result<Linked, LinkError> {
    if modules.len() < 2 {
        let none = || LinkFault::new(0, Diagnostic::error(codes::LINK, Origin::Unknown, "there is no module to link"));
        let module = modules.pop().ok_or_else(|| LinkError { faults: vec![none()] })?;
        return Ok(Linked { module, warnings: Vec::new() });
    }
    let mut faults = Vec::new();
    for (index, module) in modules.iter_mut().enumerate() {
        faults.extend(dwarf_warning(module).map(|warning| LinkFault::new(index, warning)));
        let items = hoist_prototypes(std::mem::take(&mut module.items));
        module.items = drop_dwarf(items.into_iter().map(Cow::Owned).collect()).collect();
    }
    clashes::rename_private(&mut modules, &mut faults);
    let mut symbols = Symbols::resolve(&modules, &mut faults);
    second_metadata(&modules, &mut faults);
    if faults.iter().any(|fault| fault.diagnostic.is_error()) {
        faults.retain(|fault| fault.diagnostic.is_error());
        return Err(LinkError { faults });
    }

    let (mut items, mut lines) = (Vec::new(), LineInfo::default());
    for (index, mut module) in modules.into_iter().enumerate() {
        let is_header =
            |item: &Item| matches!(item.kind, ItemKind::Version(_) | ItemKind::Target(_) | ItemKind::AddressSize(_));
        module.items.retain(|item| index == 0 || !is_header(item));
        lines.renumber(&mut module);
        symbols.append(index, module, &mut items);
    }
    Ok(Linked { module: Module { items, source: None }, warnings: faults })
}

fn dwarf_warning(module: &Module) -> Option<Diagnostic> {
    let section = module.items.iter().find(|item| matches!(item.kind, ItemKind::Section(_)))?;
    let message = "DWARF describes one module, so it is left out; line information stays";
    (!names_in_dwarf(module).is_empty()).then(|| Diagnostic::warning(codes::LINK, section.origin(), message))
}

/// Moves the prototypes in bodies before their function and the aliases after it, so that items declare every symbol.
fn hoist_prototypes(items: Vec<Item>) -> Vec<Item> {
    let mut output = Vec::with_capacity(items.len());
    for mut item in items {
        let ItemKind::Function(function) = &mut item.kind else {
            output.push(item);
            continue;
        };
        let inner = body_statements(function).filter_map(as_item);
        let (aliases, prototypes): (Vec<_>, Vec<_>) = inner.partition(|it| matches!(it.kind, ItemKind::Alias(_)));
        if let Some(body) = function.body.as_mut().filter(|_| aliases.len() + prototypes.len() > 0) {
            let is_hoisted =
                |kind: &StatementKind| matches!(kind, StatementKind::Function(_) | StatementKind::Alias(_));
            for_each_block(body, &mut |block| block.retain(|statement| !is_hoisted(&statement.kind)));
        }
        output.extend(prototypes.into_iter().chain([item]).chain(aliases));
    }
    output
}

/// The elements of a metadata section are numbered, and tools know what the numbers mean.
fn second_metadata(modules: &[Module], faults: &mut Vec<LinkFault>) {
    let mut sections = modules.iter().enumerate().filter_map(|(index, module)| {
        Some((index, module.items.iter().find(|item| matches!(item.kind, ItemKind::Metadata(_)))?.origin()))
    });
    let Some((first_module, first)) = sections.next() else { return };
    faults.extend(sections.map(|(module, origin)| {
        let error = Diagnostic::error(codes::LINK, origin, "only one of the modules can have a `.metadata_section`");
        LinkFault::new(module, error).with_related(first_module, first, "the first is here")
    }));
}
