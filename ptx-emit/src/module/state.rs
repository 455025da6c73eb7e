//! The items of a module while it is built.

use ptx_ast::{Function, Item, ItemKind, Module, Name, Origin, Spacing, Statement, StringLiteral, VisitMut, visit_mut};
use rustc_hash::FxHashMap;

use super::files::{self, Paths};
use super::{Shared, SourceFile};
use crate::Global;
use crate::error::Caller;
use crate::function::Draft;
use crate::mark::{Claim, Mark};

#[derive(Debug)]
pub(crate) struct State {
    pub shared: Shared,
    pub drafts: Vec<Draft>,
    /// The module without its items.
    pub(super) frame: Module,
    pub(super) entries: Vec<Entry>,
    /// The entry of each function: its definition if it has one.
    pub(super) functions: FxHashMap<Name, usize>,
    /// The names in the initial values of new variables.
    pub(super) references: Vec<Name>,
    /// The formats of `printf`.
    pub(super) strings: FxHashMap<String, Global>,
}

#[derive(Debug)]
pub(super) enum Entry {
    /// An item that stays where it is.
    Kept(Item),
    /// A declaration that moves ahead of the functions.
    Declared(Item),
    /// An index into [`State::drafts`].
    Draft(usize),
}

impl State {
    /// The name of a function or variable, for the user to hold.
    pub(super) fn handle(&self, name: &Name) -> Name {
        Mark::Item(self.shared.id).on(name)
    }

    /// Adds a new item of the user's.
    pub(super) fn admit(&mut self, entry: fn(Item) -> Entry, mut item: Item, caller: Caller) {
        let mut claim = Claim::new(self.shared.id, None);
        claim.visit_item_mut(&mut item);
        self.shared.report(claim.finish(), caller);
        let origin = item.origin();
        match &mut item.kind {
            ItemKind::Function(function) => self.adopt_files(function, files::noted_paths(function), caller),
            ItemKind::File(file) => self.shared.files.declare(file, origin, true),
            _ => {}
        }
        Stamp(caller).visit_item_mut(&mut item);
        self.add(entry, item, caller);
    }

    pub(super) fn file(&mut self, path: StringLiteral, caller: Caller) -> SourceFile {
        let (file, new) = self.shared.files.find(path);
        if let Some(new) = new {
            self.shared.files.declare(&new, Origin::Rust(caller), false);
            self.add(Entry::Declared, Item::placed(new.into(), Origin::Rust(caller), Spacing::NewLine), caller);
        }
        file
    }

    /// Declares the files that a function from elsewhere uses, and gives it their numbers here.
    pub(super) fn adopt_files(&mut self, function: &mut Function, mut paths: Paths, caller: Caller) {
        let used = files::used_indices(function).into_iter();
        let files = used.filter_map(|index| Some((index, self.file(paths.remove(&index)?, caller)))).collect();
        self.shared.files.renumber(function, &files, caller);
    }

    pub(super) fn add(&mut self, entry: fn(Item) -> Entry, item: Item, caller: Caller) {
        self.shared.declare(&item, caller);
        if let ItemKind::Function(function) = &item.kind
            && (function.body.is_some() || !self.functions.contains_key(&function.name))
        {
            self.functions.insert(function.name.clone(), self.entries.len());
        }
        self.entries.push(entry(item));
    }

    /// The function of an entry. That of a draft has no body.
    pub(super) fn function<'a>(&'a self, entry: &'a Entry) -> Option<&'a Function> {
        match entry {
            Entry::Draft(index) => Some(&self.drafts[*index].head.kind),
            Entry::Kept(item) | Entry::Declared(item) => {
                if let ItemKind::Function(function) = &item.kind {
                    Some(function)
                } else {
                    None
                }
            }
        }
    }

    /// Opens the function that an entry defines, and gives its index in `drafts`.
    pub(super) fn draft(&mut self, entry: usize) -> Option<usize> {
        if let Entry::Draft(index) = self.entries[entry] {
            return Some(index);
        }
        self.function(&self.entries[entry])?.body.as_ref()?;
        let index = self.drafts.len();
        let Entry::Kept(item) = std::mem::replace(&mut self.entries[entry], Entry::Draft(index)) else { return None };
        let (origin, spacing) = (item.origin(), item.spacing());
        let ItemKind::Function(function) = item.kind else { return None };
        self.drafts.push(Draft::new(ptx_ast::Node::placed(*function, origin, spacing)));
        Some(index)
    }
}

/// Gives the nodes that have no origin that of a line of Rust.
struct Stamp(Caller);

impl Stamp {
    fn node<T>(&self, node: &mut ptx_ast::Node<T>) {
        if node.origin() == Origin::Unknown {
            node.set_origin(Origin::Rust(self.0));
        }
    }
}

impl VisitMut for Stamp {
    fn visit_item_mut(&mut self, item: &mut Item) {
        self.node(item);
        visit_mut::visit_item_mut(self, item);
    }

    fn visit_statement_mut(&mut self, statement: &mut Statement) {
        self.node(statement);
        visit_mut::visit_statement_mut(self, statement);
    }
}
