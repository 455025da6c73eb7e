//! Feeds whole items and statements to [`Scopes`], for passes that need not hear of duplicates.

use super::{Duplicate, Scopes, Symbol, SymbolId, SymbolKind, VariableRole};
use crate::{Declaration, Function, Item, ItemKind, MetadataValue, Name, Origin, Signature, Statement, StatementKind};

impl Scopes {
    /// Declares what an item declares, and gives the symbols in order. A repeated name gives its earlier symbol.
    ///
    /// For a function this is its name: follow with [`Scopes::enter_function`] to walk its body.
    pub fn declare_item(&mut self, item: &Item) -> Vec<SymbolId> {
        let origin = item.origin();
        match &item.kind {
            ItemKind::Declaration(declaration) => self.declare_variables(declaration, origin),
            ItemKind::Function(function) => {
                self.declare_name(&function.name, SymbolKind::Function(function.kind), origin)
            }
            ItemKind::Metadata(section) => {
                let values = section.elements.iter().flat_map(|element| &element.kind.values);
                let labels = values.filter_map(|value| match value {
                    MetadataValue::Label(label) => Some(Symbol::new(label.as_str(), SymbolKind::Metadata, origin)),
                    _ => None,
                });
                self.declare_all(labels)
            }
            _ => Vec::new(),
        }
    }

    /// Declares what a statement declares, as [`Scopes::declare_item`] does. A label is declared where it stands.
    ///
    /// A nested block is not entered: call [`Scopes::enter_block`] and [`Scopes::leave_block`] around its statements.
    pub fn declare_statement(&mut self, statement: &Statement) -> Vec<SymbolId> {
        let (name, kind) = match &statement.kind {
            StatementKind::Declaration(declaration) => return self.declare_variables(declaration, statement.origin()),
            StatementKind::Label(name) => (name, SymbolKind::Label),
            StatementKind::CallPrototype(prototype) => (&prototype.label, SymbolKind::CallPrototype),
            StatementKind::CallTargets(list) => (&list.label, SymbolKind::CallTargets),
            StatementKind::BranchTargets(list) => (&list.label, SymbolKind::BranchTargets),
            StatementKind::Function(function) => (&function.name, SymbolKind::Function(function.kind)),
            _ => return Vec::new(),
        };
        self.declare_name(name, kind, statement.origin())
    }

    /// Opens a function's body as a block, and gives the symbols of its results and then of its parameters.
    pub fn enter_function(&mut self, function: &Function) -> Vec<SymbolId> {
        self.enter_block(function.body.as_deref().unwrap_or_default());
        self.declare_signature(&function.signature)
    }

    /// Declares the results and then the parameters of a function whose body has just been entered.
    pub fn declare_signature(&mut self, signature: &Signature) -> Vec<SymbolId> {
        let results = signature.results.iter().map(|node| (node, VariableRole::Result));
        let parameters = signature.parameters.iter().map(|node| (node, VariableRole::Parameter));
        self.declare_all(
            results.chain(parameters).map(|(node, role)| Symbol::parameter(&node.kind, role, node.origin())),
        )
    }

    fn declare_variables(&mut self, declaration: &Declaration, origin: Origin) -> Vec<SymbolId> {
        let variables = declaration.variables.iter();
        self.declare_all(variables.map(|variable| Symbol::variable(&declaration.storage, variable, origin)))
    }

    fn declare_name(&mut self, name: &Name, kind: SymbolKind, origin: Origin) -> Vec<SymbolId> {
        self.declare_all([Symbol::new(name, kind, origin)])
    }

    fn declare_all(&mut self, symbols: impl IntoIterator<Item = Symbol>) -> Vec<SymbolId> {
        symbols
            .into_iter()
            .map(|symbol| self.declare(symbol).unwrap_or_else(|Duplicate { previous }| previous))
            .collect()
    }
}
