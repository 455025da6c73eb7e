//! What the chosen release and architecture lack: mostly in the header, and one spelling of an address.

use ptx_ast::tables::{Constructs, Release, TargetInfo, TargetSet};
use ptx_ast::{Diagnostic, ISA, Version};

use crate::codes;
use crate::pass::Pass;

/// Checks the `.version` at the current node.
pub(crate) fn version(pass: &mut Pass, version: Version) {
    let Some(release) = pass.checker.chosen_release().filter(|release| version > release.isa) else { return };
    let Release { cuda, isa, .. } = release;
    let which = match pass.checker.architecture.filter(|_| pass.checker.cuda.is_none()) {
        Some(architecture) => format!(", the last with {},", architecture.name),
        None => String::new(),
    };
    let message = format!("{release}{which} reads `.version` up to {isa}, but the module declares {version}");
    let first = ISA.releases.iter().find(|other| other.isa >= version);
    let needs = first.map_or(String::new(), |first| format!("{version} needs {first} or later; "));
    let help = format!("{needs}`retarget --cuda {cuda}` lowers the version, or lists what stands in the way");
    pass.diagnostics.push(Diagnostic::error(codes::RELEASE, pass.origin, message).with_help(help));
}

/// Checks that the release knows an architecture that the current node names as `written`.
pub(crate) fn named_target(pass: &mut Pass, target: &TargetInfo, written: &str) {
    let Some(release) = pass.checker.cuda.filter(|release| !release.targets.contains(target)) else { return };
    let mut error = Diagnostic::error(codes::RELEASE, pass.origin, format!("{release} has no target `{written}`"));
    error.help = releases_with(target);
    pass.diagnostics.push(error.with_focus(written));
}

/// Checks that the release has the chosen architecture. No node is at fault, so the current one stands for the module.
pub(crate) fn architecture(pass: &mut Pass) {
    let Some((release, architecture)) = pass.checker.cuda.zip(pass.checker.architecture) else { return };
    if !release.architectures.contains(architecture) {
        let message = format!("{release} makes no code for {}", architecture.name);
        let mut error = Diagnostic::error(codes::RELEASE, pass.origin, message);
        error.help = releases_with(architecture);
        pass.diagnostics.push(error);
    }
}

/// Checks the target that counts from the current node on.
pub(crate) fn target(pass: &mut Pass, target: &TargetInfo) {
    let Some(architecture) = pass.checker.architecture.filter(|it| !target.assembles_for(it)) else { return };
    let (name, chosen) = (target.name, architecture.name);
    let reach = match target.suffix {
        None => "that architecture and later ones",
        Some('f') => "that architecture and later ones of its family",
        Some(_) => "that architecture alone",
    };
    let message = format!("`.target {name}` is for {reach}, not for {chosen}");
    let help = format!("`retarget --target {chosen}` changes the target, or lists what stands in the way");
    pass.diagnostics
        .push(Diagnostic::error(codes::ARCHITECTURE, pass.origin, message).with_focus(name).with_help(help));
}

/// Checks that the release reads the `.unified` after an address of the current node.
pub(crate) fn unified_address(pass: &mut Pass) {
    let release = pass.checker.release();
    if !release.takes.contains(Constructs::UNIFIED_ADDRESSES) {
        pass.error_at(codes::RELEASE, ".unified", format!("{release} has no `.unified` after an address"));
    }
}

/// Whether the release takes 32-bit addresses in a module with this target.
pub(crate) fn takes_narrow_addresses(pass: &Pass, target: &'static TargetInfo) -> bool {
    let architectures = pass.checker.release().narrow_addresses;
    architectures != TargetSet(0) && architectures.contains(pass.checker.architecture_for(target))
}

fn releases_with(architecture: &TargetInfo) -> Option<String> {
    let mut releases = ISA.releases_for(architecture);
    let (first, name) = (releases.next()?, architecture.name);
    Some(match releases.next_back().filter(|&last| Some(last) != ISA.releases.last()) {
        Some(last) => format!("{name} is in the releases from {first} to {last}"),
        None => format!("{name} needs {first} or later"),
    })
}
