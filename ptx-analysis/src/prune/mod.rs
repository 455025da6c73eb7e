//! Takes functions, variables and DWARF out of a module, and leaves the rest valid.
//!
//! Items are borrowed or owned, so that a small part of a large module costs no copy of the rest.

mod debug;
mod inlining;

use std::borrow::Cow;

use ptx_ast::{Function, Item, ItemKind, MetadataValue, Name, Node, Spacing, Statement, StatementKind, statements};
use rustc_hash::FxHashSet;

pub(crate) use self::debug::{drop_debug_option, drop_dwarf};
pub(crate) use self::inlining::Chains;

/// A symbol at module scope: its name, and whether that is the prefix of a range.
pub(crate) type Key = (Name, bool);

pub(crate) fn with_kind<Old, New>(node: &Node<Old>, kind: New) -> Node<New> {
    Node::placed(kind, node.origin(), node.spacing())
}

pub(crate) fn body_statements(function: &Function) -> impl Iterator<Item = &Statement> {
    statements(function.body.as_deref().unwrap_or_default())
}

/// A prototype or alias in a body belongs to the module. This is the item that says the same.
pub(crate) fn as_item(statement: &Statement) -> Option<Item> {
    let kind = match &statement.kind {
        StatementKind::Function(prototype) => ItemKind::Function(prototype.clone()),
        StatementKind::Alias(alias) => ItemKind::Alias(alias.clone()),
        _ => return None,
    };
    Some(with_kind(statement, kind))
}

/// Calls `visit` with a block and with each block inside it.
pub(crate) fn for_each_block(block: &mut Vec<Statement>, visit: &mut impl FnMut(&mut Vec<Statement>)) {
    visit(block);
    for statement in block {
        if let StatementKind::Block(inner) = &mut statement.kind {
            for_each_block(inner, visit);
        }
    }
}

/// Leaves only these symbols. The comments above an item and on its line go with it.
pub(crate) fn keep_symbols<'a>(
    items: impl Iterator<Item = Cow<'a, Item>>,
    kept: &FxHashSet<Key>,
) -> Vec<Cow<'a, Item>> {
    let (mut output, mut chains) = (Vec::new(), Chains::default());
    // Where the comments above the next item start, and whether the item on the current line is gone.
    let (mut comments_start, mut line_is_gone) = (0, false);
    for mut item in items {
        if let ItemKind::Trivia(_) = item.kind {
            let is_on_line = item.spacing() == Spacing::SameLine && comments_start == output.len();
            output.extend((!is_on_line || !line_is_gone).then_some(item));
            comments_start = if is_on_line { output.len() } else { comments_start };
            continue;
        }
        line_is_gone = !stays(&mut item, kept);
        match (&item.kind, line_is_gone) {
            (ItemKind::Function(function), true) => {
                output.truncate(comments_start);
                chains.drop_function(function);
                let inner = body_statements(function).filter_map(as_item).map(Cow::Owned);
                output.extend(inner.filter_map(|mut inner| stays(&mut inner, kept).then_some(inner)));
            }
            (_, true) => output.truncate(comments_start),
            (ItemKind::Function(_), false) => {
                if let ItemKind::Function(function) = &mut item.to_mut().kind {
                    function.body.iter_mut().for_each(|body| chains.keep_block(body));
                }
                output.push(item);
            }
            (_, false) => output.push(item),
        }
        comments_start = output.len();
    }
    output
}

/// Whether any of an item stays. A declaration loses the variables that do not.
fn stays(item: &mut Cow<'_, Item>, kept: &FxHashSet<Key>) -> bool {
    let has = |name: &Name, is_range| kept.contains(&(name.clone(), is_range));
    match &item.kind {
        ItemKind::Function(function) => has(&function.name, false),
        ItemKind::Alias(alias) => has(&alias.name, false),
        ItemKind::Metadata(section) => {
            let mut values = section.elements.iter().flat_map(|element| &element.kind.values);
            values.any(|value| matches!(value, MetadataValue::Label(label) if has(&label.as_str().into(), false)))
        }
        ItemKind::Declaration(declaration) => {
            let is_kept = |variable: &ptx_ast::Variable| has(&variable.name, variable.range.is_some());
            let (count, all) =
                (declaration.variables.iter().filter(|it| is_kept(it)).count(), declaration.variables.len());
            if (1..all).contains(&count)
                && let ItemKind::Declaration(declaration) = &mut item.to_mut().kind
            {
                declaration.variables.retain(is_kept);
            }
            count > 0
        }
        _ => true,
    }
}
