//! Puts a module in order, picks its version and checks it.

use std::collections::BTreeSet;

use ptx_ast::{Diagnostic, Item, ItemKind, Module, Origin, Severity, Spacing, Version};
use ptx_check::{check, codes, requires};

use super::changes::Changes;
use super::{Entry, Shared, State};
use crate::BuildError;
use crate::error::{Caller, Fault};
use crate::function::Draft;

impl State {
    pub(super) fn finish(self, caller: Caller) -> Result<Module, BuildError> {
        let changes: Changes = self.drafts.iter().filter_map(Draft::change).collect();
        let (mut module, mut shared) = self.arrange();
        changes.update_prototypes(&mut module);
        shared.errors.extend(shared.files.faults().chain(changes.stale_indirect_calls(&module)));
        let mut found = settle_version(&mut module, &shared, caller);
        let is_about_fresh_name =
            |it: &&mut Diagnostic| it.focus.as_ref().is_some_and(|name| shared.prefixes.made(name));
        shared.makers.explain(&module, &mut shared.errors, found.iter_mut().filter(is_about_fresh_name).collect());
        found.retain(|diagnostic| diagnostic.is_error() || !shared.inherited.has_origin(diagnostic.origin));
        for diagnostic in &mut found {
            diagnostic.severity = Severity::Error;
            changes.blame(diagnostic);
        }
        let errors: Vec<_> = shared.errors.into_iter().chain(found).collect();
        if errors.is_empty() { Ok(module) } else { Err(BuildError(errors)) }
    }

    /// The items up to the first new one, the prototypes, the new declarations, and the rest.
    fn arrange(self) -> (Module, Shared) {
        let first_new = self.entries.iter().take_while(|entry| matches!(entry, Entry::Kept(_))).count();
        let mut declarations = self.prototypes(first_new);
        let Self { mut shared, drafts, frame: mut module, entries, .. } = self;
        let mut functions: Vec<_> = drafts.into_iter().map(|draft| Some(draft.finish(&mut shared))).collect();
        for entry in entries {
            match entry {
                Entry::Kept(item) => module.items.push(item),
                Entry::Declared(item) => declarations.push(item),
                Entry::Draft(index) => module.items.extend(functions[index].take()),
            }
        }
        declarations.iter_mut().take(1).for_each(|first| first.set_spacing(Spacing::BlankLine));
        module.items.splice(first_new..first_new, declarations);
        (module, shared)
    }

    /// The prototypes of the functions that are used before their place.
    fn prototypes(&self, first_new: usize) -> Vec<Item> {
        let from_variables = self.references.iter().map(|name| (first_new, name));
        let from_code = self.entries.iter().enumerate().flat_map(|(position, entry)| {
            let draft = if let Entry::Draft(index) = entry { Some(&self.drafts[*index]) } else { None };
            draft.into_iter().flat_map(|draft| draft.used.keys()).map(move |name| (position + 1, name))
        });
        let later = |(from, name)| self.functions.get(name).copied().filter(|&position| position >= from);
        let positions: BTreeSet<usize> = from_variables.chain(from_code).filter_map(later).collect();

        let prototype = |position: usize| {
            let entry = &self.entries[position];
            let origin = match entry {
                Entry::Declared(_) => return None,
                Entry::Kept(item) => item.origin(),
                Entry::Draft(index) => self.drafts[*index].head.origin(),
            };
            Some(Item::placed(self.function(entry)?.prototype().into(), origin, Spacing::NewLine))
        };
        positions.into_iter().filter_map(prototype).collect()
    }
}

/// Gives the module its version, and returns its faults under that version.
fn settle_version(module: &mut Module, shared: &Shared, caller: Caller) -> Vec<Diagnostic> {
    if let Some((version, caller)) = shared.fixed_version {
        set_version(module, version, Some(caller));
        return check(module);
    }
    let Some(target) = shared.target else { return check(module) };
    let requirements = requires(module);
    let lowest = if shared.lowest_version >= target.since { shared.lowest_version } else { target.documented };
    if let Some(version) = requirements.versions(target).find(|&version| version >= lowest) {
        set_version(module, version, None);
        return requirements.diagnostics().to_vec();
    }
    // No version will do. The fewest errors come with the one that suits each part that can be suited.
    let needed = requirements.needs().iter().filter_map(|need| need.lowest_version(target));
    set_version(module, needed.fold(lowest, Version::max), None);
    let mut found = check(module);
    if !found.iter().any(Diagnostic::is_error) {
        found.push(Fault::new(codes::VERSION, format!("no `.version` has all this on `{}`", target.name)).at(caller));
    }
    found
}

fn set_version(module: &mut Module, version: Version, caller: Option<Caller>) {
    if let Some(item) = module.items.iter_mut().find(|item| matches!(item.kind, ItemKind::Version(_))) {
        item.kind = version.into();
        item.set_origin(caller.map_or(item.origin(), Origin::Rust));
    }
}
