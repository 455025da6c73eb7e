//! Gives a module another `.version` or `.target`.

mod changes;
mod unify;

use ptx_ast::tables::{Release, TargetInfo};
use ptx_ast::{Diagnostic, ISA, Item, ItemKind, Module, Origin, TargetEntry, Version, features};
use rustc_hash::FxHashSet;

use self::changes::{Sensitive, has};
pub use self::unify::unify_headers;
use crate::header::unknown_target;
use crate::requirements::concerns_header;
use crate::support::Header;
use crate::{Checker, requires};

/// The `.version` that [`retarget`] writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NewVersion {
    /// The declared one, or the nearest that the new target and the release allow.
    #[default]
    Keep,
    /// The lowest that ptxas takes, and under which every instruction computes the same.
    Lowest,
    /// This one.
    Exactly(Version),
}

/// Rewrites the header to this version and, if one is given, this architecture. [`Retarget`] has further options.
///
/// # Errors
/// As for [`Retarget::apply`].
pub fn retarget(module: &mut Module, version: NewVersion, target: Option<&str>) -> Result<(), Vec<Diagnostic>> {
    Retarget { version, target, ..Retarget::default() }.apply(module).map(drop)
}

/// A change to the header of a module. By default it changes nothing.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Retarget<'a> {
    /// The new `.version`.
    pub version: NewVersion,
    /// The new architecture, such as `sm_80`.
    pub target: Option<&'a str>,
    /// The CUDA release that must take the result. A version that is too new for it is lowered.
    pub cuda: Option<&'static Release>,
    /// Whether to remove the option `debug` from `.target`.
    pub drop_debug: bool,
    /// Whether to go on although some instruction may then compute something else.
    pub allow_changed_results: bool,
}

impl Retarget<'_> {
    /// Rewrites the header, and nothing else. Returns the errors that the module had before and still has, if they
    /// have nothing to do with its header.
    ///
    /// # Errors
    /// Leaves the module as it was and lists what stands in the way: what the new header does not allow, and the
    /// instructions that would compute something else under it.
    pub fn apply(&self, module: &mut Module) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let header = module.header_alone().items;
        let outcome = self.rewrite(module);
        if outcome.is_err() {
            module.items.splice(..module.header().count(), header);
        }
        outcome
    }

    fn rewrite(&self, module: &mut Module) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        // A version that is newer than the spec has all that the newest known one has.
        let declared = module.version();
        let known = declared.min(ISA.versions.last().copied());
        set_version(module, known);
        let old = header_of(module);
        let old_errors: FxHashSet<_> = errors(module, None).map(|error| (error.origin, error.code)).collect();

        if let Some(name) = self.target {
            let new = ISA.target(name).ok_or_else(|| vec![unknown_target(name, Origin::Unknown)])?;
            set_architecture(module, name, new);
        }
        if self.drop_debug {
            for_each_target(module, |entries| entries.retain(|entry| *entry != TargetEntry::Debug));
        }
        drop_empty_targets(module);
        let sensitive = Sensitive::find(module);
        let version = self.choose_version(module, |new| old.is_none_or(|old| !sensitive.any_changes(old, new)));
        set_version(module, version);

        let mut obstacles = match old.zip(header_of(module)) {
            Some((old, new)) if !self.allow_changed_results => sensitive.changes(module, old, new),
            _ => Vec::new(),
        };
        let is_unrelated =
            |error: &Diagnostic| !concerns_header(error) && old_errors.contains(&(error.origin, error.code));
        let (unrelated, related): (Vec<_>, Vec<_>) = errors(module, self.cuda).partition(is_unrelated);
        // What is refused computes nothing at all.
        let refused: FxHashSet<_> = related.iter().map(|error| error.origin).collect();
        obstacles.retain(|change| !refused.contains(&change.origin));
        obstacles.extend(related);
        if self.version == NewVersion::Keep && version == known && self.cuda.is_none() {
            set_version(module, declared);
        }
        if obstacles.is_empty() { Ok(unrelated) } else { Err(obstacles) }
    }

    fn choose_version(&self, module: &Module, keeps_results: impl Fn(Header) -> bool) -> Option<Version> {
        let (declared, target) = match self.version {
            NewVersion::Exactly(version) => return Some(version),
            _ => (module.version()?, module.target()?),
        };
        let ceiling = self.cuda.map(|release| release.isa);
        let is_read = |version: &Version| ceiling.is_none_or(|ceiling| *version <= ceiling);
        let mut possible: Vec<_> = requires(module).versions(target).filter(is_read).collect();
        match self.version {
            NewVersion::Keep if is_read(&declared) => possible.retain(|&version| version >= declared),
            NewVersion::Keep => possible.reverse(),
            _ => {}
        }
        let is_safe = |&&version: &&Version| self.allow_changed_results || keeps_results(Header { version, target });
        // Where no version will do, the obstacles are those of the nearest one.
        let wanted = declared.max(target.since);
        let nearest = ceiling.map_or(wanted, |ceiling| wanted.min(ceiling));
        Some(possible.iter().find(is_safe).or(possible.first()).copied().unwrap_or(nearest))
    }
}

fn errors(module: &Module, cuda: Option<&'static Release>) -> impl Iterator<Item = Diagnostic> + use<> {
    Checker { cuda, ..Checker::default() }.check(module).into_iter().filter(Diagnostic::is_error)
}

fn header_of(module: &Module) -> Option<Header> {
    Some(Header { version: module.version()?, target: module.target()? })
}

fn set_version(module: &mut Module, version: Option<Version>) {
    let item = module.items.iter_mut().find(|item| matches!(item.kind, ItemKind::Version(_)));
    if let Some((item, version)) = item.zip(version) {
        item.kind = ItemKind::Version(version);
    }
}

fn for_each_target(module: &mut Module, edit: impl Fn(&mut Vec<TargetEntry>)) {
    let length = module.header().count();
    for item in &mut module.items[..length] {
        if let ItemKind::Target(target) = &mut item.kind {
            edit(&mut target.entries);
        }
    }
}

/// A `.target` may have had nothing but an option that is gone.
fn drop_empty_targets(module: &mut Module) {
    let is_empty = |item: &mut Item| matches!(&item.kind, ItemKind::Target(target) if target.entries.is_empty());
    module.items.extract_if(..module.header().count(), is_empty).for_each(drop);
}

fn set_architecture(module: &mut Module, name: &str, target: &'static TargetInfo) {
    let can_map = ISA.versions.last().is_some_and(|&version| has(features::MAP_F64_TO_F32, Header { version, target }));
    for_each_target(module, |entries| {
        // If the option mattered, the instructions that it applied to stand in the way.
        entries.retain(|entry| *entry != TargetEntry::MapF64ToF32 || can_map);
        for entry in entries.iter_mut().filter(|entry| entry.architecture().is_some()) {
            *entry = TargetEntry::new(name);
        }
    });
}
