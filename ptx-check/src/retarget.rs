//! Gives a module another `.version` or `.target`.

use ptx_ast::tables::{Change, Feature, TargetInfo};
use ptx_ast::{
    Diagnostic, ISA, Instruction, ItemKind, Module, Origin, Statement, StatementKind, TargetEntry, Version, features,
};

use crate::header::unknown_target;
use crate::{check, codes, requires};

/// The `.version` that [`retarget`] writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NewVersion {
    /// The declared one, or the next higher one that the new target needs.
    #[default]
    Keep,
    /// The lowest that ptxas takes.
    Lowest,
    /// This one.
    Exactly(Version),
}

/// Rewrites the header to this version and, if one is given, this architecture. Nothing else changes.
///
/// # Errors
/// Leaves the module as it was and lists what stands in the way: its faults under the new header, and the instructions
/// that would compute something else on the new target.
pub fn retarget(module: &mut Module, version: NewVersion, target: Option<&str>) -> Result<(), Vec<Diagnostic>> {
    let header = module.items[..module.header().count()].to_vec();
    let obstacles = rewrite(module, version, target);
    if obstacles.is_empty() {
        return Ok(());
    }
    module.items.splice(..header.len(), header);
    Err(obstacles)
}

/// Changes the header in place, and returns the obstacles.
fn rewrite(module: &mut Module, version: NewVersion, name: Option<&str>) -> Vec<Diagnostic> {
    let mut obstacles = Vec::new();
    if let Some(name) = name {
        let Some(new) = ISA.target(name) else { return vec![unknown_target(name, Origin::Unknown)] };
        if let Some(old) = module.target().filter(|&old| old != new) {
            let bodies = module.functions().filter_map(|function| function.body.as_deref());
            bodies.for_each(|body| find_changes(body, old, new, &mut obstacles));
        }
        set_architecture(module, name, new);
    }
    if let Some(version) = choose_version(module, version) {
        set_version(module, version);
    }
    obstacles.extend(check(module).into_iter().filter(Diagnostic::is_error));
    obstacles
}

fn choose_version(module: &mut Module, wish: NewVersion) -> Option<Version> {
    let (declared, target) = match wish {
        NewVersion::Exactly(version) => return Some(version),
        _ => (module.version()?, module.target()?),
    };
    let floor = if wish == NewVersion::Keep { declared } else { Version::default() };
    let found = requires(module).versions(target).find(|&version| version >= floor);
    // Where no version will do, the obstacles are those of the nearest one that has the target.
    Some(found.unwrap_or(declared.max(target.since)))
}

fn set_version(module: &mut Module, version: Version) {
    if let Some(item) = module.items.iter_mut().find(|item| matches!(item.kind, ItemKind::Version(_))) {
        item.kind = ItemKind::Version(version);
    }
}

fn set_architecture(module: &mut Module, name: &str, new: &TargetInfo) {
    let length = module.header().count();
    for item in &mut module.items[..length] {
        let ItemKind::Target(target) = &mut item.kind else { continue };
        // If the option mattered, `find_changes` has said so.
        target.entries.retain(|entry| *entry != TargetEntry::MapF64ToF32 || has(features::MAP_F64_TO_F32, new));
        for entry in target.entries.iter_mut().filter(|entry| entry.architecture().is_some()) {
            *entry = TargetEntry::new(name);
        }
    }
}

/// Whether a target has a feature in the newest version.
fn has(feature: &Feature, target: &TargetInfo) -> bool {
    ISA.versions.last().is_some_and(|&newest| feature.gates.iter().all(|gate| gate.admits(newest, target)))
}

fn find_changes(statements: &[Statement], old: &TargetInfo, new: &TargetInfo, found: &mut Vec<Diagnostic>) {
    for statement in statements {
        let message = match &statement.kind {
            StatementKind::Block(inner) => {
                find_changes(inner, old, new, found);
                None
            }
            StatementKind::Instruction { instruction, .. } => change(instruction, old, new),
            StatementKind::Target(_) => Some("this `.target` would override the new one".into()),
            _ => None,
        };
        found.extend(message.map(|message| Diagnostic::error(codes::CHANGES_RESULTS, statement.origin(), message)));
    }
}

/// How the instruction's result would change.
fn change(instruction: &Instruction, old: &TargetInfo, new: &TargetInfo) -> Option<String> {
    let mnemonic = instruction.mnemonic();
    let applies = |change: &&Change| {
        (change.instructions.is_empty() || change.instructions.contains(&mnemonic.info.name))
            && mnemonic.holds(change.when, &())
    };
    let mut crossed =
        ISA.features.iter().filter(|feature| !feature.changes.is_empty() && has(feature, old) != has(feature, new));
    crossed.find_map(|feature| {
        let reason = feature.changes.iter().find(applies)?.reason;
        let (without, with) = if has(feature, new) { (old.name, new.name) } else { (new.name, old.name) };
        Some(format!("`{mnemonic}` {reason} on {without}, but not on {with}"))
    })
}
