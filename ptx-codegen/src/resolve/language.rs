//! Resolves the entries that are no instructions: special registers and features.

use ptx_tables::{Change, Coordinate, Feature, InstructionInfo, SpecialRegister, Word};

use super::expr::{Compiler, integer};
use super::header::Header;
use super::scope::Scopes;
use super::vocabulary::Vocabulary;
use super::{Result, leak, try_leak_all};
use crate::syntax::{Annotation, Expr, ExprKind, File, Subject, Text};

#[derive(Default)]
pub(super) struct Language {
    pub(super) specials: Vec<SpecialRegister>,
    pub(super) features: Vec<&'static Feature>,
}

pub(super) fn resolve(
    files: &[File],
    vocabulary: &Vocabulary,
    header: &Header,
    instructions: &[&InstructionInfo],
) -> Result<Language> {
    let mut language = Language::default();
    let entries = files.iter().flat_map(|file| file.entries.iter().map(move |entry| (file, entry)));
    for (file, entry) in entries.filter(|(_, entry)| !matches!(entry.subject, Subject::Instructions(_))) {
        let scopes = Scopes::of_head(file, entry);
        let compiler = Compiler::without_instruction(vocabulary, header, &scopes);
        let (mut gates, mut changes) = (Vec::new(), Vec::new());
        for (text, annotation) in &entry.head.annotations {
            match (annotation, &entry.subject) {
                (Annotation::Gate { kind, version, targets, when }, _) => {
                    gates.push(compiler.gate(*text, *kind, *version, targets, when)?);
                }
                (Annotation::Changes { instructions: names, when, reason, is_guarantee }, Subject::Feature { .. }) => {
                    changes.push(Change {
                        instructions: try_leak_all(names.iter().map(|&name| known_instruction(name, instructions)))?,
                        when: when.as_ref().map(|when| compiler.number(when)).transpose()?,
                        reason: reason.as_str(),
                        is_guarantee: *is_guarantee,
                        __non_exhaustive: (),
                    });
                }
                _ => {
                    return Err(text.error(
                        "a special register takes only `@since` and `@removed`, and a feature also `@changes` and `@guarantee`",
                    ));
                }
            }
        }
        let (gates, changes) = (&*gates.leak(), &*changes.leak());
        match &entry.subject {
            Subject::Instructions(_) => {}
            Subject::Feature { name, summary } => {
                let name = language.new_feature_name(*name)?;
                language.features.push(leak(Feature {
                    name,
                    summary: summary.as_str(),
                    gates,
                    changes,
                    __non_exhaustive: (),
                }));
            }
            Subject::Special { name, count, attributes, summary } => {
                let (count, summary) = (count.map(integer).transpose()?, summary.as_str());
                language.specials.push(SpecialRegister {
                    count,
                    summary,
                    gates,
                    ..special(*name, attributes, vocabulary)?
                });
            }
        }
    }
    Ok(language)
}

impl Language {
    fn new_feature_name(&self, name: Text) -> Result<&'static str> {
        if self.features.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
            return Err(name.error(format!("the feature `{name}` is declared twice")));
        } else if name.starts_with('_') {
            return Err(name.error("the name of a feature must start with a letter"));
        }
        Ok(name.as_str())
    }
}

pub(super) fn known_instruction(name: Text, instructions: &[&InstructionInfo]) -> Result<&'static str> {
    let known = instructions.iter().find(|info| *info.name == *name).map(|info| info.name);
    known.ok_or_else(|| name.error(format!("there is no instruction `{name}`")))
}

fn special(name: Text, attributes: &[Expr], vocabulary: &Vocabulary) -> Result<SpecialRegister> {
    let mut special = SpecialRegister {
        name: name.as_str(),
        count: None,
        summary: "",
        lanes: 0,
        ty: Word::NONE,
        narrow: &[],
        volatile: false,
        coordinate: None,
        directive: None,
        gates: &[],
        __non_exhaustive: (),
    };
    for attribute in attributes {
        match (attribute.kind, &*attribute.head, &attribute.arguments[..]) {
            (ExprKind::Word, ".v2", _) => special.lanes = 2,
            (ExprKind::Word, ".v4", _) => special.lanes = 4,
            (ExprKind::Word, ..) => special.ty = vocabulary.known_type(attribute.head)?,
            (ExprKind::Name, "volatile", _) => special.volatile = true,
            (ExprKind::Call, "narrow", types) => special.narrow = vocabulary.known_types(types)?,
            (ExprKind::Call, "needs", [directive]) => special.directive = Some(directive.head.as_str()),
            (ExprKind::Call, "locates", [what]) => special.coordinate = Some(coordinate(what.head)?),
            _ => {
                let known = "a type, `.v4`, `narrow(...)`, `needs(...)`, `locates(...)` or `volatile`";
                return Err(attribute.head.error(format!("expected {known}")));
            }
        }
    }
    if special.ty == Word::NONE {
        return Err(name.error(format!("`{name}` needs a type")));
    }
    Ok(special)
}

fn coordinate(name: Text) -> Result<Coordinate> {
    match &*name {
        "thread" => Ok(Coordinate::Thread),
        "lane" => Ok(Coordinate::Lane),
        "lane_mask" => Ok(Coordinate::LaneMask),
        "block" => Ok(Coordinate::Block),
        _ => Err(name.error("expected thread, lane, lane_mask or block")),
    }
}
