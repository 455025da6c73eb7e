//! `.version`, `.target` and `.address_size`.

use ptx_ast::tables::{TargetInfo, nearest};
use ptx_ast::{Diagnostic, ISA, Item, ItemKind, Name, Origin, Target, TargetEntry, Version, features};

use crate::needs::Subject;
use crate::pass::Pass;
use crate::support::{Header, Support};
use crate::{codes, release};

/// Checks the header, and returns the items after it.
pub(crate) fn module_header<'m>(pass: &mut Pass<'m>) -> &'m [Item] {
    let module = pass.module;
    // What a module needs does not depend on what it declares, so there a version newer than the spec is no fault.
    let known = |version: Version| {
        ISA.versions.last().filter(|_| pass.needs.is_some()).map_or(version, |&newest| version.min(newest))
    };
    pass.options.version = module.version().map(known).filter(|&version| ISA.has_version(version));
    let last_architecture = module.target();
    pass.header = pass.options.version.zip(last_architecture).map(|(version, target)| Header { version, target });
    pass.options.narrow_addresses =
        last_architecture.is_some_and(|target| release::takes_narrow_addresses(pass, target));

    let (header, rest) = module.items.split_at(module.header().count());
    // ptxas compares the version with the architecture only when it comes to an item.
    pass.options.is_empty = rest.is_empty();
    let (mut has_version, mut has_target, mut has_size, mut is_broken) = (false, false, false, false);
    let last_target = header.iter().rfind(|item| matches!(item.kind, ItemKind::Target(_)));
    for item in header.iter().filter(|item| !matches!(item.kind, ItemKind::Trivia(_))) {
        pass.origin = item.origin();
        let known = pass.diagnostics.len();
        let in_order = match &item.kind {
            ItemKind::Version(version) => {
                known_version(pass, *version);
                !std::mem::replace(&mut has_version, true) && !has_target && !has_size
            }
            ItemKind::Target(target) => {
                if !has_target && target.entries.first().and_then(TargetEntry::architecture).is_none() {
                    pass.error(codes::HEADER, "`.target` must start with an architecture, such as `sm_75`");
                }
                target_entries(pass, target);
                if last_target.is_some_and(|last| std::ptr::eq(last, item)) {
                    release::architecture(pass);
                    last_architecture.inspect(|target| release::target(pass, target));
                }
                has_target = true;
                !has_size
            }
            ItemKind::AddressSize(bits) => {
                address_size(pass, *bits);
                !std::mem::replace(&mut has_size, true)
            }
            ItemKind::Invalid(invalid) => {
                pass.undeclared.excuse(invalid);
                is_broken = true;
                true
            }
            _ => true,
        };
        if !in_order {
            misplaced_header(pass, &item.kind);
        }
        pass.add_excerpts(known, item);
    }
    pass.options.has_address_size = has_size;
    pass.options.independent_samplers.get_or_insert(false);
    if !(has_version && has_target || is_broken) {
        incomplete_header(pass, has_version);
    }
    rest
}

fn incomplete_header(pass: &mut Pass, has_version: bool) {
    let mut items = pass.module.items.iter().filter(|item| !matches!(item.kind, ItemKind::Trivia(_)));
    let culprit = if has_version { items.take(2).last() } else { items.next() };
    pass.origin = culprit.map_or(Origin::Unknown, Item::origin);
    pass.options.incomplete = true;
    let message = if has_version { "`.target` must follow `.version`" } else { "a module must start with `.version`" };
    pass.error(codes::HEADER, message);
}

pub(crate) fn misplaced_header(pass: &mut Pass, kind: &ItemKind) {
    let message = match kind {
        _ if pass.options.incomplete => return,
        ItemKind::Version(_) => "`.version` stands once, at the start of the module",
        ItemKind::Target(_) => "`.target` must come directly after `.version`",
        _ => "`.address_size` stands once, directly after `.target`",
    };
    pass.error(codes::HEADER, message);
}

fn known_version(pass: &mut Pass, version: Version) {
    let message = match ISA.versions.last() {
        _ if ISA.has_version(version) => return release::version(pass, version),
        Some(&newest) if version > newest && pass.needs.is_some() => return,
        Some(&newest) if version > newest => {
            format!("`.version` {version} is newer than {newest}, the latest known")
        }
        _ => format!("there is no `.version` {version}"),
    };
    pass.error(codes::HEADER, message);
}

fn address_size(pass: &mut Pass, bits: u32) {
    pass.require(features::ADDRESS_SIZE);
    match bits {
        64 => {}
        32 if pass.options.narrow_addresses => {}
        32 => {
            pass.options.narrow_addresses = true;
            pass.error(codes::ADDRESS_SIZE, "ptxas no longer compiles `.address_size 32`");
        }
        _ => pass.error(codes::HEADER, format!("`.address_size` must be 64, not {bits}")),
    }
}

/// Checks the entries, and returns the last architecture.
fn target_entries(pass: &mut Pass, target: &Target) -> Option<&'static TargetInfo> {
    let mut architecture = None;
    for entry in &target.entries {
        match entry {
            TargetEntry::Architecture(name) => architecture = known_architecture(pass, name),
            TargetEntry::MapF64ToF32 => map_doubles(pass, architecture),
            TargetEntry::Debug => {
                pass.require(features::TARGET_DEBUG);
                pass.options.debug = Some(pass.origin);
            }
            _ => texture_mode(pass, entry),
        }
    }
    architecture
}

/// The version must have every architecture that is named, although only the last counts otherwise.
fn known_architecture(pass: &mut Pass, name: &Name) -> Option<&'static TargetInfo> {
    let of_header = pass.header.map(|header| header.target).filter(|target| *name == target.name);
    let Some(target) = of_header.or_else(|| ISA.target(name.as_str())) else {
        pass.diagnostics.push(unknown_target(name.as_str(), pass.origin));
        return None;
    };
    release::named_target(pass, target, name.as_str());
    let is_in_question = match pass.needs {
        // The module's own architecture is what the answers leave open.
        Some(_) => pass.function.is_some() || pass.header.is_some_and(|header| header.target != target),
        None => !pass.options.is_empty && pass.options.version.is_some_and(|version| version < target.since),
    };
    if is_in_question {
        let support = || Support::of(&[]).filter(|header| header.version >= target.since);
        pass.limit_headers(Subject::Target(target), true, support);
    }
    Some(target)
}

/// The option goes with the architecture before it, which need not be the one that counts.
fn map_doubles(pass: &mut Pass, architecture: Option<&'static TargetInfo>) {
    let header = pass.header;
    pass.header = header.map(|header| Header { target: architecture.unwrap_or(header.target), ..header });
    pass.require(features::MAP_F64_TO_F32);
    pass.header = header;
}

fn texture_mode(pass: &mut Pass, entry: &TargetEntry) {
    let independent = *entry == TargetEntry::TexmodeIndependent;
    if independent {
        pass.require(features::TEXMODE_INDEPENDENT);
    }
    if *pass.options.independent_samplers.get_or_insert(independent) != independent {
        pass.error_at(codes::HEADER, entry.as_str(), "a module has only one texture mode");
    }
}

/// A `.target` in a body holds for the rest of the module.
pub(crate) fn target_in_body(pass: &mut Pass, target: &Target) {
    let Some(target) = target_entries(pass, target) else { return };
    release::target(pass, target);
    pass.header = pass.header.map(|header| Header { target, ..header });
    if let Some(needs) = &mut pass.needs {
        needs.pin(target);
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
