//! `.file`, `.loc`, `.section` and `.metadata_section`.

use ptx_ast::{
    Diagnostic, File, Loc, MetadataSection, MetadataValue, Name, Origin, Section, SectionEntry, SourcePosition, Type,
    features,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::Checker;
use crate::codes;
use crate::scopes::SymbolKind;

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

impl<'m> Checker<'m> {
    pub fn file(&mut self, file: &File) {
        if file.timestamp.is_some() || file.size.is_some() {
            self.require(features::FILE_DETAILS);
        }
        if let Some(previous) = self.debug.files.insert(file.index, self.origin) {
            self.redefinition(format!("file {} is already defined", file.index), previous);
        }
    }

    fn redefinition(&mut self, message: String, previous: Origin) {
        let error = Diagnostic::error(codes::DUPLICATE, self.origin, message);
        self.diagnostics.push(error.with_related(previous, "defined here"));
    }

    #[inline]
    pub fn loc(&mut self, loc: &'m Loc) {
        if let Some(inlined) = &loc.inlined {
            self.require(features::INLINED_AT);
            let debug = &mut self.debug;
            debug.function_names.entry(&inlined.function_name).or_insert(self.origin);
            if debug.recent.last() != Some(&inlined.at) && !debug.positions.contains(&inlined.at) {
                debug.positions.extend(debug.recent.drain(..));
                if !debug.positions.contains(&inlined.at) {
                    let SourcePosition { file, line, column } = inlined.at;
                    let message = format!("`inlined_at` needs an earlier `.loc {file} {line} {column}`");
                    self.error_at(codes::DEBUG_INFO, "inlined_at", message);
                }
            }
        }
        self.debug.recent.push(loc.position);
    }

    pub fn section(&mut self, section: &'m Section) {
        self.require(features::SECTION);
        self.debug.has_section = true;
        let origin = self.origin;
        for entry in &section.entries {
            self.origin = if entry.origin() == Origin::Unknown { origin } else { entry.origin() };
            self.section_entry(&entry.kind);
        }
    }

    fn section_entry(&mut self, entry: &'m SectionEntry) {
        match entry {
            SectionEntry::Label(name) => {
                self.require(features::SECTION_LABEL);
                if let Some(previous) = self.debug.labels.insert(name, self.origin) {
                    self.redefinition(format!("`{name}` is already defined in a section"), previous);
                }
            }
            SectionEntry::Packed(data) => {
                for datum in data.iter().filter(|datum| datum.ty != Type::B8 || datum.value > 0xFF) {
                    self.section_integer(datum.ty, datum.value.into());
                }
            }
            SectionEntry::Integers(ty, integers) => {
                if integers.iter().any(|integer| integer.negative) {
                    self.require(features::SECTION_NEGATIVE);
                }
                for integer in integers {
                    self.section_integer(*ty, i128::from(integer.magnitude()) * if integer.negative { -1 } else { 1 });
                }
            }
            SectionEntry::Address(ty, _, offset) => {
                if offset.is_some() {
                    self.require(features::SECTION_OFFSET);
                }
                self.section_address(*ty);
            }
            SectionEntry::Difference(ty, _) => {
                self.require(features::SECTION_DIFFERENCE);
                self.section_address(*ty);
            }
            _ => {}
        }
    }

    fn section_integer(&mut self, ty: Type, value: i128) {
        match ty {
            Type::B8 if (-0x80..=0xFF).contains(&value) => {}
            Type::B16 if (-0x8000..=0xFFFF).contains(&value) => {}
            Type::B32 | Type::B64 => {}
            Type::B8 | Type::B16 => self.error_at(codes::DEBUG_INFO, value, format!("{value} does not fit in `{ty}`")),
            _ => self.error(codes::DEBUG_INFO, format!("a section holds `.b8`, `.b16`, `.b32` and `.b64`, not `{ty}`")),
        }
    }

    fn section_address(&mut self, ty: Type) {
        if !matches!(ty, Type::B32 | Type::B64) {
            self.error(codes::DEBUG_INFO, format!("a label in a section takes `.b32` or `.b64`, not `{ty}`"));
        }
    }

    pub fn metadata(&mut self, section: &MetadataSection) {
        self.require(features::METADATA_SECTION);
        if std::mem::replace(&mut self.debug.has_metadata, true) {
            self.error(codes::DUPLICATE, "a module has at most one `.metadata_section`");
        }
        if section.domain != 1 {
            self.error_at(codes::DEBUG_INFO, ".metadata_domain", "the only `.metadata_domain` is 1");
        }
        let mut defined = FxHashMap::default();
        for element in &section.elements {
            self.origin = element.origin();
            for value in &element.kind.values {
                match value {
                    MetadataValue::Label(label) => _ = self.declare_name(&label.as_str().into(), SymbolKind::Metadata),
                    MetadataValue::Index(index) if !defined.contains_key(index) => {
                        self.error(codes::DEBUG_INFO, format!("no earlier `.metadata` has the index {index}"));
                    }
                    _ => {}
                }
            }
            if let Some(previous) = defined.insert(element.kind.index, self.origin) {
                self.redefinition(format!("`.metadata {}` is already defined", element.kind.index), previous);
            }
        }
    }

    /// Reports what the module promised and never delivered.
    pub fn finish_debug_info(&mut self) {
        // A section that failed to parse may have held it.
        if self.undeclared.has_excuses() {
            return;
        }
        if let Some(origin) = self.options.debug.filter(|_| !self.debug.has_section) {
            self.origin = origin;
            self.error_at(
                codes::DEBUG_INFO,
                "debug",
                "the option `debug` needs DWARF data, but there is no `.section`",
            );
        }
        for (name, origin) in std::mem::take(&mut self.debug.function_names) {
            if !name.as_bytes().starts_with(b".") && !self.debug.labels.contains_key(name) {
                self.origin = origin;
                self.error_at(codes::DEBUG_INFO, name, format!("no section defines the label `{name}`"));
            }
        }
    }
}
