//! `.file` and `.loc`, and the other information for tools.

mod metadata;
mod section;

use ptx_ast::{Diagnostic, File, Loc, Module, Name, Origin, SourceBlock, SourcePosition, features, names};
use rustc_hash::{FxHashMap, FxHashSet};

use self::metadata::Metadata;
use self::section::Sections;
use crate::codes;
use crate::pass::Pass;

/// What has been defined and used so far.
#[derive(Default)]
pub(crate) struct DebugInfo {
    pub sections: Sections,
    pub metadata: Metadata,
    files: FxHashMap<u32, Origin>,
    /// The positions of `.loc` directives. They wait in `recent` until an `inlined_at` asks, which few modules do.
    positions: FxHashSet<SourcePosition>,
    recent: Vec<SourcePosition>,
    /// The labels after `function_name`, each with its first use.
    function_names: FxHashMap<Name, Origin>,
}

impl DebugInfo {
    pub fn file(&mut self, pass: &mut Pass, file: &File) {
        if file.timestamp.is_some() || file.size.is_some() {
            pass.require(features::FILE_DETAILS);
        }
        if let Some(previous) = self.files.insert(file.index, pass.origin) {
            redefinition(pass, format!("file {} is already defined", file.index), previous);
        }
    }

    #[inline]
    pub fn loc(&mut self, pass: &mut Pass, loc: &Loc) {
        // Under another version it would be read, so it is among the needs.
        let is_read = |_: &_| pass.needs.is_some() || !pass.predates(features::LOC_ATTRIBUTES);
        if let Some(inlined) = loc.inlined.as_ref().filter(is_read) {
            pass.require(features::INLINED_AT);
            if !self.function_names.contains_key(&inlined.function_name) {
                self.function_names.insert(inlined.function_name.clone(), pass.origin);
            }
            if self.recent.last() != Some(&inlined.at) && !self.positions.contains(&inlined.at) {
                self.positions.extend(self.recent.drain(..));
                if !self.positions.contains(&inlined.at) {
                    let SourcePosition { file, line, column } = inlined.at;
                    let message = format!("`inlined_at` needs an earlier `.loc {file} {line} {column}`");
                    pass.error_at(codes::DEBUG_INFO, "inlined_at", message);
                }
            }
        }
        self.recent.push(loc.position);
    }

    pub fn intermediate_source(&self, pass: &mut Pass, blocks: &[SourceBlock]) {
        pass.require(features::INTERMEDIATE_SOURCE);
        for SourceBlock { file, .. } in blocks {
            if !self.files.contains_key(file) && !pass.undeclared.has_excuses() {
                pass.error(codes::DEBUG_INFO, format!("`.sourceFileName` needs an earlier `.file {file}`"));
            }
        }
    }

    /// Reports what the module promised and never delivered.
    pub fn finish(&mut self, pass: &mut Pass) {
        // Text that failed to parse may have held it.
        if pass.undeclared.has_excuses() {
            return;
        }
        self.sections.finish(pass, !self.recent.is_empty());
        self.metadata.finish(pass);
        self.function_names.retain(|name, _| name != ".debug_str" && !self.sections.has_label(name));
        if self.function_names.is_empty() {
            return;
        }
        let Some(module) = pass.whole_module() else { return };
        for name in function_names_in_force(module) {
            if let Some(origin) = self.function_names.remove(name) {
                pass.origin = origin;
                let message =
                    format!("`function_name` takes `.debug_str` or a label in a section, and `{name}` is neither");
                pass.error_at(codes::DEBUG_INFO, name, message);
            }
        }
    }
}

/// The `function_name` of each `.loc` that an instruction came from, directly or by inlining. ptxas looks up no other.
fn function_names_in_force(module: &Module) -> Vec<&Name> {
    let (mut names, mut unused, mut last) = (Vec::new(), FxHashMap::default(), None);
    names::walk(module, |place| {
        let Some(loc) = place.loc else { return };
        if last.replace(loc).is_none_or(|last| !std::ptr::eq(last, loc)) {
            unused.insert(loc.position, loc);
        }
        let mut position = place.index.map(|_| loc.position);
        while let Some(inlined) = position.and_then(|position| unused.remove(&position)?.inlined.as_ref()) {
            names.push(&inlined.function_name);
            position = Some(inlined.at);
        }
    });
    names
}

fn redefinition(pass: &mut Pass, message: String, previous: Origin) {
    let error = Diagnostic::error(codes::DUPLICATE, pass.origin, message);
    pass.diagnostics.push(error.with_related(previous, "defined here"));
}
