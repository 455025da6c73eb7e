//! `.version`, `.target` and `.address_size`.

use ptx_ast::tables::{TargetInfo, nearest};
use ptx_ast::{Diagnostic, ISA, Item, ItemKind, Name, Origin, Target, TargetEntry, Version, features};

use crate::checker::Checker;
use crate::codes;
use crate::requirements::Subject;
use crate::support::{Header, Support};

/// What the header says besides the version and architecture.
#[derive(Default)]
pub(crate) struct Options {
    /// The `.version`, if it exists.
    pub version: Option<Version>,
    /// Whether samplers are independent of textures, once that is settled.
    pub independent_samplers: Option<bool>,
    /// The `.target` that has the option `debug`.
    pub debug: Option<Origin>,
    pub has_address_size: bool,
    /// Whether the whole module is known to be 32-bit code, and has been reported as such.
    pub narrow_addresses: bool,
    /// Whether the header has been reported as incomplete, so that a late part of it is the same fault.
    incomplete: bool,
}

impl<'m> Checker<'m> {
    /// Checks the header, and returns the items after it.
    pub fn module_header(&mut self) -> &'m [Item] {
        let module = self.module;
        self.options.version = module.version().filter(|version| ISA.versions.contains(version));
        self.header = self.options.version.zip(module.target()).map(|(version, target)| Header { version, target });

        let (header, rest) = module.items.split_at(module.header().count());
        let (mut has_version, mut has_target, mut has_size, mut is_broken) = (false, false, false, false);
        for item in header {
            self.origin = item.origin();
            let known = self.diagnostics.len();
            let in_order = match &item.kind {
                ItemKind::Version(version) => {
                    self.version(*version);
                    !std::mem::replace(&mut has_version, true) && !has_target && !has_size
                }
                ItemKind::Target(target) => {
                    if !has_target && target.entries.first().and_then(TargetEntry::architecture).is_none() {
                        self.error(codes::HEADER, "`.target` must start with an architecture, such as `sm_75`");
                    }
                    self.target(target);
                    has_target = true;
                    !has_size
                }
                ItemKind::AddressSize(bits) => {
                    self.address_size(*bits);
                    !std::mem::replace(&mut has_size, true)
                }
                ItemKind::Invalid(invalid) => {
                    self.undeclared.excuse(invalid);
                    is_broken = true;
                    true
                }
                _ => true,
            };
            if !in_order {
                self.misplaced_header(&item.kind);
            }
            self.add_excerpts(known, item);
        }
        self.options.has_address_size = has_size;
        self.options.independent_samplers.get_or_insert(false);
        if !(has_version && has_target || is_broken) {
            self.incomplete_header(has_version);
        }
        rest
    }

    fn incomplete_header(&mut self, has_version: bool) {
        let mut items = self.module.items.iter().filter(|item| !matches!(item.kind, ItemKind::Trivia(_)));
        let culprit = if has_version { items.take(2).last() } else { items.next() };
        self.origin = culprit.map_or(Origin::Unknown, Item::origin);
        self.options.incomplete = true;
        let message =
            if has_version { "`.target` must follow `.version`" } else { "a module must start with `.version`" };
        self.error(codes::HEADER, message);
    }

    pub fn misplaced_header(&mut self, kind: &ItemKind) {
        let message = match kind {
            _ if self.options.incomplete => return,
            ItemKind::Version(_) => "`.version` stands once, at the start of the module",
            ItemKind::Target(_) => "`.target` must come directly after `.version`",
            _ => "`.address_size` stands once, directly after `.target`",
        };
        self.error(codes::HEADER, message);
    }

    fn version(&mut self, version: Version) {
        let message = match ISA.versions.last() {
            _ if ISA.versions.contains(&version) => return,
            Some(&newest) if version > newest => {
                format!("`.version` {version} is newer than {newest}, the latest known")
            }
            _ => format!("there is no `.version` {version}"),
        };
        self.error(codes::HEADER, message);
    }

    fn address_size(&mut self, bits: u32) {
        self.require(features::ADDRESS_SIZE);
        match bits {
            64 => {}
            32 => {
                self.options.narrow_addresses = true;
                self.error(codes::ADDRESS_SIZE, "ptxas no longer compiles `.address_size 32`");
            }
            _ => self.error(codes::HEADER, format!("`.address_size` must be 64, not {bits}")),
        }
    }

    /// Checks the entries, and returns the last architecture.
    fn target(&mut self, target: &Target) -> Option<&'static TargetInfo> {
        let mut architecture = None;
        for entry in &target.entries {
            match entry {
                TargetEntry::Architecture(name) => architecture = self.architecture(name),
                TargetEntry::MapF64ToF32 => self.require(features::MAP_F64_TO_F32),
                TargetEntry::Debug => {
                    self.require(features::TARGET_DEBUG);
                    self.options.debug = Some(self.origin);
                }
                _ => self.texture_mode(entry),
            }
        }
        architecture
    }

    /// The version must have every architecture that is named, although only the last counts otherwise.
    fn architecture(&mut self, name: &Name) -> Option<&'static TargetInfo> {
        let Some(target) = ISA.target(name.as_str()) else {
            self.diagnostics.push(unknown_target(name.as_str(), self.origin));
            return None;
        };
        let is_in_question = match self.needs {
            // The module's own architecture is what the answers leave open.
            Some(_) => self.function.is_some() || self.header.is_some_and(|header| header.target != target),
            None => self.options.version.is_some_and(|version| version < target.since),
        };
        if is_in_question {
            let support = || Support::of(&[]).filter(|header| header.version >= target.since);
            self.limit_headers(Subject::Target(target), true, support);
        }
        Some(target)
    }

    fn texture_mode(&mut self, entry: &TargetEntry) {
        let independent = *entry == TargetEntry::TexmodeIndependent;
        if independent {
            self.require(features::TEXMODE_INDEPENDENT);
        }
        if *self.options.independent_samplers.get_or_insert(independent) != independent {
            self.error_at(codes::HEADER, entry.as_str(), "a module has only one texture mode");
        }
    }

    /// A `.target` in a body holds for the rest of the module.
    pub fn target_in_body(&mut self, target: &Target) {
        let Some(target) = self.target(target) else { return };
        self.header = self.header.map(|header| Header { target, ..header });
        if let Some(needs) = &mut self.needs {
            needs.pin(target);
        }
        self.update_context();
    }
}

/// The error for an architecture that the spec lacks.
pub(crate) fn unknown_target(name: &str, origin: Origin) -> Diagnostic {
    let mut error = Diagnostic::error(codes::HEADER, origin, format!("unknown target `{name}`")).with_focus(name);
    let options = ["texmode_unified", "texmode_independent", "map_f64_to_f32", "debug"];
    let guess = nearest(name, ISA.targets.iter().map(|target| target.name).chain(options));
    error.help = guess.map(|other| format!("did you mean `{other}`?"));
    error
}
