//! Finds the instructions that would compute something else under another header.

use ptx_ast::tables::{Change, Feature, Modifiers};
use ptx_ast::{Diagnostic, ISA, Mnemonic, Module, Opcode, Statement, StatementKind, statements};
use rustc_hash::FxHashMap;

use crate::codes;
use crate::support::Header;

pub(super) fn has(feature: &Feature, header: Header) -> bool {
    header.passes(feature.gates)
}

/// The mnemonics of a module, each with the spec's changes that are about its instruction.
pub(super) struct Sensitive(FxHashMap<(Opcode, Modifiers), (Mnemonic, Vec<Dependence>)>);

#[derive(Clone, Copy)]
struct Dependence {
    feature: &'static Feature,
    change: &'static Change,
}

impl Dependence {
    /// Whether the instruction does, under a header, what the change describes.
    fn shows(self, mnemonic: &Mnemonic, header: Header) -> bool {
        !has(self.feature, header) && mnemonic.holds(self.change.when, &(header.version, header.target))
    }

    fn matters(self, mnemonic: &Mnemonic, old: Header, new: Header) -> bool {
        let (before, after) = (self.shows(mnemonic, old), self.shows(mnemonic, new));
        before != after && (before || !self.change.is_guarantee)
    }
}

pub(super) fn all_statements(module: &Module) -> impl Iterator<Item = &Statement> {
    module.functions().flat_map(|function| statements(function.body.as_deref().unwrap_or_default()))
}

impl Sensitive {
    pub fn find(module: &Module) -> Self {
        let all = ISA
            .features
            .iter()
            .flat_map(|&feature| feature.changes.iter().map(move |change| Dependence { feature, change }));
        let all: Vec<_> = all.collect();
        let mut found = FxHashMap::default();
        for instruction in all_statements(module).filter_map(Statement::instruction) {
            found.entry((instruction.opcode(), instruction.modifiers())).or_insert_with(|| {
                let mnemonic = instruction.mnemonic();
                let is_about = |it: &Dependence| {
                    it.change.instructions.is_empty() || it.change.instructions.contains(&mnemonic.info.name)
                };
                (mnemonic, all.iter().copied().filter(is_about).collect())
            });
        }
        Self(found)
    }

    pub fn any_changes(&self, old: Header, new: Header) -> bool {
        self.0.values().any(|(mnemonic, all)| all.iter().any(|it| it.matters(mnemonic, old, new)))
    }

    /// An error at each statement that would change.
    pub fn changes(&self, module: &Module, old: Header, new: Header) -> Vec<Diagnostic> {
        let messages =
            self.0.iter().filter_map(|(key, (mnemonic, all))| Some((key, message(mnemonic, all, old, new)?)));
        let messages: FxHashMap<_, _> = messages.collect();
        if messages.is_empty() && old.target == new.target {
            return Vec::new();
        }
        let errors = all_statements(module).filter_map(|statement| {
            let message = match &statement.kind {
                StatementKind::Instruction { instruction, .. } => {
                    messages.get(&(instruction.opcode(), instruction.modifiers()))?
                }
                StatementKind::Target(_) if old.target != new.target => "this `.target` would override the new one",
                _ => return None,
            };
            Some(Diagnostic::error(codes::CHANGES_RESULTS, statement.origin(), message))
        });
        errors.collect()
    }
}

fn message(mnemonic: &Mnemonic, all: &[Dependence], old: Header, new: Header) -> Option<String> {
    let dependence = all.iter().find(|it| it.matters(mnemonic, old, new))?;
    let name = |header: Header| match (old.version == new.version, old.target == new.target) {
        (true, _) => format!("on {}", header.target.name),
        (_, true) => format!("in `.version` {}", header.version),
        _ => format!("on {} in `.version` {}", header.target.name, header.version),
    };
    let (with, without) = if dependence.shows(mnemonic, old) { (old, new) } else { (new, old) };
    Some(format!("`{mnemonic}` {} {}, but not {}", dependence.change.reason, name(with), name(without)))
}
