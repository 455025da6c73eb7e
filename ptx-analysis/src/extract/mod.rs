//! Cuts one kernel out of a module.

mod debug;
mod inlining;

use petgraph::visit::{Dfs, Walker};
use ptx_ast::{
    Declaration, Item, ItemKind, MetadataValue, Module, Name, Node, Statement, StatementKind, Target, TargetEntry,
    statements,
};

use self::debug::{DebugUses, Strings};
use self::inlining::Chains;
use crate::references::{References, node};
use crate::{UnknownFunction, find_function};

/// A module with the kernel or function `name`, and only the functions, variables and files that it reaches. A call
/// through a pointer reaches every function whose address the module takes, and the variables that hold those addresses.
///
/// DWARF describes a whole module, so its sections and the `debug` target option are left out. `.loc` directives stay,
/// with their strings and `inlined_at` chains. Of the comments at module scope, only those before the header stay.
///
/// # Errors
/// If the module does not define `name`.
pub fn extract(module: &Module, name: &str) -> Result<Module, UnknownFunction> {
    let (root, references) = (find_function(module, name)?, References::new(module));
    let symbol = |name: &Name| references.scopes.resolve(name).map(|binding| binding.symbol);
    let mut reached = vec![false; references.graph.node_count()];
    if let Some(root) = symbol(&root.name) {
        Dfs::new(&references.graph, node(root)).iter(&references.graph).for_each(|it| reached[it.index()] = true);
    }
    let mut code = Code { references: &references, reached, chains: Chains::default() };

    let opening = module.items.iter().take_while(|item| matches!(item.kind, ItemKind::Trivia(_))).count();
    let mut items = module.items[..opening].to_vec();
    let mut deferred = Vec::new();
    for item in &module.items[opening..] {
        match &item.kind {
            ItemKind::File(_) | ItemKind::Section(_) | ItemKind::IntermediateSource(_) => {
                deferred.push((items.len(), item))
            }
            _ => code.copy(item, &mut items),
        }
    }
    let (code, mut debug) = (Module { items, source: None }, DebugUses::default());
    code.functions().flat_map(|it| statements(it.body.as_deref().unwrap_or_default())).for_each(|it| debug.add(it));
    let sections =
        deferred.iter().filter_map(|(_, item)| if let ItemKind::Section(it) = &item.kind { Some(it) } else { None });
    let mut strings = Strings::new(&debug, sections);

    // Debug data goes back to its place once the code has said what it needs.
    let (mut merged, mut code, mut taken) = (Vec::new(), code.items.into_iter(), 0);
    for &(position, item) in &deferred {
        merged.extend(code.by_ref().take(position - taken));
        let needed = match &item.kind {
            ItemKind::Section(section) => strings.needed_part(section).map(ItemKind::Section),
            other => debug.needed_part(other),
        };
        merged.extend(needed.map(|kind| with_kind(item, kind)));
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
    chains: Chains,
}

impl Code<'_> {
    fn reaches(&self, name: &Name) -> bool {
        self.references.scopes.resolve(name).is_some_and(|it| self.reached[node(it.symbol).index()])
    }

    /// Copies the part of an item that is reached.
    fn copy(&mut self, item: &Item, items: &mut Vec<Item>) {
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
                self.chains.drop_function(function);
            }
            ItemKind::Function(function) => {
                let mut function = function.clone();
                function.body.iter_mut().for_each(|body| self.chains.keep_block(body));
                items.push(with_kind(item, ItemKind::Function(function)));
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
