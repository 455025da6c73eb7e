//! `.metadata_section`.

use ptx_ast::names::{self, SymbolKind};
use ptx_ast::{MetadataSection, MetadataValue, Name, Origin, features};
use rustc_hash::{FxHashMap, FxHashSet};

use super::redefinition;
use crate::pass::Pass;
use crate::{codes, storage};

#[derive(Default)]
pub(crate) struct Metadata {
    has_section: bool,
    labels: Vec<(Name, Origin)>,
}

impl Metadata {
    pub fn section(&mut self, pass: &mut Pass, section: &MetadataSection) {
        pass.require(features::METADATA_SECTION);
        if std::mem::replace(&mut self.has_section, true) {
            pass.error(codes::DUPLICATE, "a module has at most one `.metadata_section`");
        }
        if section.domain != 1 {
            pass.error_at(codes::DEBUG_INFO, ".metadata_domain", "the only `.metadata_domain` is 1");
        }
        let mut defined = FxHashMap::default();
        for element in &section.elements {
            pass.origin = element.origin();
            if !matches!(element.kind.values[..], [MetadataValue::String(_), _, ..]) {
                pass.error(codes::SYNTAX, "`.metadata` takes a string, and then at least one value");
            }
            for value in &element.kind.values {
                self.value(pass, value, &defined);
            }
            if let Some(previous) = defined.insert(element.kind.index, pass.origin) {
                redefinition(pass, format!("`.metadata {}` is already defined", element.kind.index), previous);
            }
        }
    }

    fn value(&mut self, pass: &mut Pass, value: &MetadataValue, defined: &FxHashMap<u32, Origin>) {
        match value {
            MetadataValue::Label(label) => {
                let name = label.as_str().into();
                if pass.declare_name(&name, SymbolKind::Metadata).is_some() {
                    self.labels.push((name, pass.origin));
                }
            }
            MetadataValue::Index(index) if !defined.contains_key(index) => {
                pass.error(codes::DEBUG_INFO, format!("no earlier `.metadata` has the index {index}"));
            }
            MetadataValue::Integers(ty, integers) => {
                let is_one = matches!(integers[..], [one] if !one.negative && one.magnitude() <= u32::MAX.into());
                if !is_one || !storage::is_in_grammar(*ty) {
                    let message = "a number in `.metadata` has a type of its own, no sign and at most 32 bits";
                    pass.error_at(codes::SYNTAX, ty, message);
                }
            }
            _ => {}
        }
    }

    pub fn finish(&self, pass: &mut Pass) {
        if self.labels.is_empty() {
            return;
        }
        let mut used = FxHashSet::default();
        let Some(module) = pass.whole_module() else { return };
        names::walk(module, |place| {
            let is_label = |symbol: &names::Symbol| matches!(symbol.kind, SymbolKind::Metadata);
            used.extend(place.uses().filter(|(_, symbol)| symbol.is_some_and(is_label)).map(|(name, _)| name));
        });
        for (name, origin) in self.labels.iter().filter(|(name, _)| !used.contains(name)) {
            pass.origin = *origin;
            pass.error_at(
                codes::DEBUG_INFO,
                name,
                format!("no instruction uses the label `{name}`, which crashes ptxas"),
            );
        }
    }
}
