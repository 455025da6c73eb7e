//! `.file`, `.loc`, `.section` and `.metadata_section`.

use ptx_ast::{
    Diagnostic, File, Loc, MetadataSection, MetadataValue, Name, Origin, Section, SectionEntry, SourcePosition, Type,
    features,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes;
use crate::pass::Pass;
use ptx_ast::names::SymbolKind;

/// What has been defined and used so far. Labels in sections have a name space of their own.
#[derive(Default)]
pub(crate) struct DebugInfo<'m> {
    files: FxHashMap<u32, Origin>,
    /// The positions of `.loc` directives. They wait in `recent` until an `inlined_at` asks, which few modules do.
    positions: FxHashSet<SourcePosition>,
    recent: Vec<SourcePosition>,
    labels: FxHashMap<&'m Name, Origin>,
    /// The labels after `function_name`, each with its first use.
    function_names: FxHashMap<&'m Name, Origin>,
    has_section: bool,
    has_metadata: bool,
}

impl<'m> DebugInfo<'m> {
    pub fn file(&mut self, pass: &mut Pass, file: &File) {
        if file.timestamp.is_some() || file.size.is_some() {
            pass.require(features::FILE_DETAILS);
        }
        if let Some(previous) = self.files.insert(file.index, pass.origin) {
            redefinition(pass, format!("file {} is already defined", file.index), previous);
        }
    }

    #[inline]
    pub fn loc(&mut self, pass: &mut Pass, loc: &'m Loc) {
        if let Some(inlined) = &loc.inlined {
            pass.require(features::INLINED_AT);
            self.function_names.entry(&inlined.function_name).or_insert(pass.origin);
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

    pub fn section(&mut self, pass: &mut Pass, section: &'m Section) {
        pass.require(features::SECTION);
        self.has_section = true;
        let origin = pass.origin;
        for entry in &section.entries {
            pass.origin = if entry.origin() == Origin::Unknown { origin } else { entry.origin() };
            self.section_entry(pass, &entry.kind);
        }
    }

    fn section_entry(&mut self, pass: &mut Pass, entry: &'m SectionEntry) {
        match entry {
            SectionEntry::Label(name) => {
                pass.require(features::SECTION_LABEL);
                if let Some(previous) = self.labels.insert(name, pass.origin) {
                    redefinition(pass, format!("`{name}` is already defined in a section"), previous);
                }
            }
            SectionEntry::Packed(data) => {
                for datum in data.iter().filter(|datum| datum.ty != Type::B8 || datum.value > 0xFF) {
                    section_integer(pass, datum.ty, datum.value.into());
                }
            }
            SectionEntry::Integers(ty, integers) => {
                if integers.iter().any(|integer| integer.negative) {
                    pass.require(features::SECTION_NEGATIVE);
                }
                for integer in integers {
                    section_integer(pass, *ty, i128::from(integer.magnitude()) * if integer.negative { -1 } else { 1 });
                }
            }
            SectionEntry::Address(ty, _, offset) => {
                if offset.is_some() {
                    pass.require(features::SECTION_OFFSET);
                }
                section_address(pass, *ty);
            }
            SectionEntry::Difference(ty, _) => {
                pass.require(features::SECTION_DIFFERENCE);
                section_address(pass, *ty);
            }
            _ => {}
        }
    }

    pub fn metadata(&mut self, pass: &mut Pass, section: &MetadataSection) {
        pass.require(features::METADATA_SECTION);
        if std::mem::replace(&mut self.has_metadata, true) {
            pass.error(codes::DUPLICATE, "a module has at most one `.metadata_section`");
        }
        if section.domain != 1 {
            pass.error_at(codes::DEBUG_INFO, ".metadata_domain", "the only `.metadata_domain` is 1");
        }
        let mut defined = FxHashMap::default();
        for element in &section.elements {
            pass.origin = element.origin();
            for value in &element.kind.values {
                match value {
                    MetadataValue::Label(label) => _ = pass.declare_name(&label.as_str().into(), SymbolKind::Metadata),
                    MetadataValue::Index(index) if !defined.contains_key(index) => {
                        pass.error(codes::DEBUG_INFO, format!("no earlier `.metadata` has the index {index}"));
                    }
                    _ => {}
                }
            }
            if let Some(previous) = defined.insert(element.kind.index, pass.origin) {
                redefinition(pass, format!("`.metadata {}` is already defined", element.kind.index), previous);
            }
        }
    }

    /// Reports what the module promised and never delivered.
    pub fn finish(&mut self, pass: &mut Pass) {
        // A section that failed to parse may have held it.
        if pass.undeclared.has_excuses() {
            return;
        }
        if let Some(origin) = pass.options.debug.filter(|_| !self.has_section) {
            pass.origin = origin;
            pass.error_at(
                codes::DEBUG_INFO,
                "debug",
                "the option `debug` needs DWARF data, but there is no `.section`",
            );
        }
        for (name, origin) in std::mem::take(&mut self.function_names) {
            if !name.as_bytes().starts_with(b".") && !self.labels.contains_key(name) {
                pass.origin = origin;
                pass.error_at(codes::DEBUG_INFO, name, format!("no section defines the label `{name}`"));
            }
        }
    }
}

fn redefinition(pass: &mut Pass, message: String, previous: Origin) {
    let error = Diagnostic::error(codes::DUPLICATE, pass.origin, message);
    pass.diagnostics.push(error.with_related(previous, "defined here"));
}

fn section_integer(pass: &mut Pass, ty: Type, value: i128) {
    match ty {
        Type::B8 if (-0x80..=0xFF).contains(&value) => {}
        Type::B16 if (-0x8000..=0xFFFF).contains(&value) => {}
        Type::B32 | Type::B64 => {}
        Type::B8 | Type::B16 => pass.error_at(codes::DEBUG_INFO, value, format!("{value} does not fit in `{ty}`")),
        _ => pass.error(codes::DEBUG_INFO, format!("a section holds `.b8`, `.b16`, `.b32` and `.b64`, not `{ty}`")),
    }
}

fn section_address(pass: &mut Pass, ty: Type) {
    if !matches!(ty, Type::B32 | Type::B64) {
        pass.error(codes::DEBUG_INFO, format!("a label in a section takes `.b32` or `.b64`, not `{ty}`"));
    }
}
