//! Cuts one kernel out of a module.

use ptx_ast::{
    Declaration, Inlined, Item, ItemKind, Loc, MetadataValue, Module, Name, Node, Section, SectionEntry,
    SourcePosition, Spacing, Statement, StatementKind, Target, TargetEntry,
};
use rustc_hash::FxHashSet;

use crate::references::References;
use crate::{UnknownFunction, VisitMut, find_function, visit_mut};
use ptx_ast::statements;

/// A module with the kernel or function `name`, and only the functions, variables and files that it reaches.
///
/// DWARF describes a whole module, so its sections and the `debug` target option are left out. `.loc` directives stay,
/// with the strings that they name. Of the comments at module scope, only those before the header stay.
///
/// # Errors
/// If the module does not define `name`.
pub fn extract(module: &Module, name: &str) -> Result<Module, UnknownFunction> {
    let (root, references) = (find_function(module, name)?, References::new(module));
    let symbol = |name: &Name| references.scopes.resolve(name).map(|binding| binding.symbol);
    let reached = symbol(&root.name).map(|root| references.reached_from(root)).unwrap_or_default();
    let code = Code { references: &references, reached };

    let opening = module.items.iter().take_while(|item| matches!(item.kind, ItemKind::Trivia(_))).count();
    let mut items = module.items[..opening].to_vec();
    let (mut debug, mut deferred) = (DebugUses::default(), Vec::new());
    for item in &module.items[opening..] {
        match &item.kind {
            ItemKind::File(_) | ItemKind::Section(_) | ItemKind::IntermediateSource(_) => {
                deferred.push((items.len(), item))
            }
            _ => code.copy(item, &mut items),
        }
    }
    items.iter_mut().for_each(|item| debug.visit_item_mut(item));

    // Debug data goes back to its place once the code has said what it needs.
    let (mut merged, mut code, mut taken) = (Vec::new(), items.into_iter(), 0);
    for (position, item) in deferred {
        merged.extend(code.by_ref().take(position - taken));
        merged.extend(debug.needed_part(&item.kind).map(|kind| with_kind(item, kind)));
        taken = position;
    }
    merged.extend(code);
    Ok(Module { items: merged, source: module.source })
}

fn with_kind<Old, New>(node: &Node<Old>, kind: New) -> Node<New> {
    Node::placed(kind, node.origin(), node.spacing())
}

struct Code<'a> {
    references: &'a References<'a>,
    reached: Vec<bool>,
}

impl Code<'_> {
    fn reaches(&self, name: &Name) -> bool {
        self.references.scopes.resolve(name).is_some_and(|it| self.reached.get(it.symbol.index()) == Some(&true))
    }

    /// Copies the part of an item that is reached.
    fn copy(&self, item: &Item, items: &mut Vec<Item>) {
        match &item.kind {
            ItemKind::Target(target) => {
                let entries: Vec<_> = target.entries.iter().filter(|it| **it != TargetEntry::Debug).cloned().collect();
                items.extend((!entries.is_empty()).then(|| with_kind(item, Target { entries }.into())));
            }
            ItemKind::Declaration(Declaration { linkage, storage, variables }) => {
                let is_reached = |variable: &&ptx_ast::Variable| match variable.range {
                    None => self.reaches(&variable.name),
                    Some(_) => self.reaches(&format!("{}0", variable.name).into()),
                };
                let variables: Vec<_> = variables.iter().filter(is_reached).cloned().collect();
                if !variables.is_empty() {
                    items.push(with_kind(
                        item,
                        Declaration { linkage: *linkage, storage: storage.clone(), variables }.into(),
                    ));
                }
            }
            ItemKind::Function(function) if !self.reaches(&function.name) => {
                let body = statements(function.body.as_deref().unwrap_or_default());
                items.extend(body.filter_map(|statement| self.hoisted(statement)).map(Item::new));
            }
            ItemKind::Alias(alias) if !self.reaches(&alias.name) => {}
            ItemKind::Metadata(section) => {
                let mut values = section.elements.iter().flat_map(|element| &element.kind.values);
                let is_reached =
                    |it: &_| matches!(it, MetadataValue::Label(label) if self.reaches(&label.as_str().into()));
                items.extend(values.any(is_reached).then(|| item.clone()));
            }
            ItemKind::Trivia(_) => {}
            _ => items.push(item.clone()),
        }
    }

    /// A prototype or alias in a body belongs to the module, and must outlive the function that holds it.
    fn hoisted(&self, statement: &Statement) -> Option<ItemKind> {
        match &statement.kind {
            StatementKind::Function(it) if self.reaches(&it.name) => Some(ItemKind::Function(it.clone())),
            StatementKind::Alias(it) if self.reaches(&it.name) => Some(ItemKind::Alias(it.clone())),
            _ => None,
        }
    }
}

/// The debug data that the code refers to.
#[derive(Default)]
struct DebugUses {
    positions: FxHashSet<SourcePosition>,
    files: FxHashSet<u32>,
    /// The labels and sections where function names are.
    strings: FxHashSet<Name>,
    /// Whether some name is found by an offset, so that no string may move.
    has_offsets: bool,
}

impl VisitMut for DebugUses {
    fn visit_statement_mut(&mut self, statement: &mut Statement) {
        match &mut statement.kind {
            StatementKind::Block(inner) => visit_mut::visit_block_mut(self, inner),
            StatementKind::LocIntermediate(position) => _ = self.files.insert(position.file),
            StatementKind::Loc(Loc { position, inlined }) => {
                // `inlined_at` must repeat an earlier `.loc`, which may have been in another function.
                inlined.take_if(|inlined| !self.positions.contains(&inlined.at) && inlined.at != *position);
                if let Some(Inlined { function_name, offset, .. }) = inlined {
                    self.strings.insert(function_name.clone());
                    self.has_offsets |= offset.is_some_and(|offset| offset != 0);
                }
                self.positions.insert(*position);
                self.files.insert(position.file);
            }
            _ => {}
        }
    }
}

impl DebugUses {
    fn needed_part(&self, kind: &ItemKind) -> Option<ItemKind> {
        match kind {
            ItemKind::File(file) => self.files.contains(&file.index).then(|| kind.clone()),
            ItemKind::IntermediateSource(blocks) => {
                let blocks: Vec<_> = blocks.iter().filter(|block| self.files.contains(&block.file)).cloned().collect();
                (!blocks.is_empty()).then_some(ItemKind::IntermediateSource(blocks))
            }
            ItemKind::Section(section) => self.needed_strings(section).map(ItemKind::Section),
            _ => None,
        }
    }

    fn needed_strings(&self, Section { name, entries }: &Section) -> Option<Section> {
        let is_used =
            |entry: &Node<SectionEntry>| matches!(&entry.kind, SectionEntry::Label(it) if self.strings.contains(it));
        if self.strings.contains(name) || self.has_offsets && entries.iter().any(is_used) {
            return Some(Section { name: name.clone(), entries: entries.clone() });
        }
        // A string starts with its labels, and ends before the next label that follows data.
        let is_label = |entry: &Node<SectionEntry>| matches!(entry.kind, SectionEntry::Label(_));
        let strings = entries.chunk_by(|previous, entry| is_label(previous) || !is_label(entry));
        let mut entries: Vec<_> = strings.filter(|string| string.iter().any(is_used)).flatten().cloned().collect();
        entries.first_mut()?.set_spacing(Spacing::NewLine);
        Some(Section { name: name.clone(), entries })
    }
}
