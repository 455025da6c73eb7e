//! `.section` and `@@DWARF` lines.

use ptx_ast::{Integer, Name, Origin, Section, SectionEntry, Type, features};
use rustc_hash::FxHashMap;

use super::redefinition;
use crate::codes;
use crate::pass::Pass;

/// The sections that ptxas copies to its output under the option `debug`. Each can have data only once.
const COPIED: [&str; 6] =
    [".debug_aranges", ".debug_loc", ".debug_macinfo", ".debug_pubnames", ".debug_pubtypes", ".debug_ranges"];
/// Those that it writes anew. It fails on data in any section that is in neither list.
const REWRITTEN: [&str; 4] = [".debug_abbrev", ".debug_info", ".debug_line", ".debug_str"];

#[derive(Default)]
pub(crate) struct Sections {
    has_section: bool,
    /// For each of [`COPIED`], the last with data.
    copied: [Option<Section>; COPIED.len()],
    /// Each label with its section. They have a name space of their own.
    labels: FxHashMap<Name, (Name, Origin)>,
    /// Each difference of labels, with its section.
    differences: Vec<([Name; 2], Name, Origin)>,
}

impl Sections {
    pub fn has_label(&self, name: &Name) -> bool {
        self.labels.contains_key(name)
    }

    pub fn section(&mut self, pass: &mut Pass, section: &Section) {
        let (origin, is_lines, name) = (pass.origin, section.is_dwarf_lines(), &section.name);
        let has_head = is_lines && name != "";
        if name != "" {
            pass.require(if is_lines { features::DWARF_LINE } else { features::SECTION });
        } else if section.entries.iter().all(|entry| matches!(entry.kind, SectionEntry::Trivia(_))) {
            pass.error(codes::SYNTAX, "a section needs a name, or `@@DWARF` rows");
        } else if !self.has_section && !pass.undeclared.has_excuses() {
            pass.error(codes::DEBUG_INFO, "`@@DWARF` data needs a `@@DWARF .section` line before it");
        }
        self.has_section = true;
        if pass.options.debug.is_some() && !is_lines {
            self.copy_to_output(pass, section);
        }
        for entry in &section.entries[usize::from(has_head)..] {
            pass.origin = if entry.origin() == Origin::Unknown { origin } else { entry.origin() };
            if is_lines && !fits_dwarf_line(&entry.kind) {
                pass.error(codes::SYNTAX, "a `@@DWARF` line holds unsigned integers, or one name");
            } else {
                self.entry(pass, name, &entry.kind);
            }
        }
    }

    fn copy_to_output(&mut self, pass: &mut Pass, section: &Section) {
        fn data(section: &Section) -> impl Iterator<Item = &SectionEntry> {
            let entries = section.entries.iter().map(|entry| &entry.kind);
            entries.filter(|entry| !matches!(entry, SectionEntry::Label(_) | SectionEntry::Trivia(_)))
        }
        let name = &section.name;
        let message = match COPIED.iter().position(|copied| name == copied) {
            _ if REWRITTEN.contains(&name.as_str()) || data(section).next().is_none() => return,
            None => format!("under the option `debug`, ptxas fails on data in `{name}`"),
            Some(index) => match self.copied[index].replace(section.clone()) {
                Some(earlier) if data(&earlier).zip(data(section)).any(|(old, new)| old != new) => {
                    format!("under the option `debug`, ptxas fails on a second `{name}` with other data")
                }
                _ => return,
            },
        };
        pass.error_at(codes::DEBUG_INFO, name, message);
    }

    fn entry(&mut self, pass: &mut Pass, section: &Name, entry: &SectionEntry) {
        match entry {
            SectionEntry::Label(name) => {
                pass.require(features::SECTION_LABEL);
                if let Some((_, previous)) = self.labels.insert(name.clone(), (section.clone(), pass.origin)) {
                    redefinition(pass, format!("`{name}` is already defined in a section"), previous);
                }
            }
            SectionEntry::Packed(data) => {
                for datum in
                    data.iter().filter(|datum| !matches!((datum.ty, datum.value), (Type::B8, ..=0xFF) | (Type::B32, _)))
                {
                    integer(pass, datum.ty, datum.value.into());
                }
            }
            SectionEntry::Integers(ty, integers) => {
                if integers.iter().any(|integer| integer.negative) {
                    pass.require(features::SECTION_NEGATIVE);
                }
                if integers.iter().any(|integer| integer.negative && integer.unsigned) {
                    pass.error(codes::SYNTAX, "a number in a section cannot have both `-` and `U`");
                }
                integers.iter().for_each(|&value| integer(pass, *ty, value));
                if matches!(integers[..], [only] if only.negative && only.magnitude() == 0) && *ty != Type::B64 {
                    pass.error(codes::DEBUG_INFO, "ptxas takes no `-0` alone in a row");
                }
            }
            SectionEntry::Address(ty, _, offset) => {
                if offset.is_some() {
                    pass.require(features::SECTION_OFFSET);
                }
                address(pass, *ty);
            }
            SectionEntry::Difference(ty, names) => {
                pass.require(features::SECTION_DIFFERENCE);
                address(pass, *ty);
                self.differences.push(((**names).clone(), section.clone(), pass.origin));
            }
            SectionEntry::DwarfHead(_) => {
                pass.error(codes::SYNTAX, "`@@DWARF .section` must start a section that has a name")
            }
            SectionEntry::Trivia(_) => {}
        }
    }

    /// ptxas works out a difference only for its output, which has `.debug_str` also if the module only `has_loc`.
    pub fn finish(&self, pass: &mut Pass, has_loc: bool) {
        if let Some(origin) = pass.options.debug.filter(|_| !self.has_section) {
            pass.origin = origin;
            pass.error_at(
                codes::DEBUG_INFO,
                "debug",
                "the option `debug` needs DWARF data, but there is no `.section`",
            );
        }
        for &([ref end, ref start], ref section, origin) in &self.differences {
            let is_output = match section.as_str() {
                ".debug_line" => false,
                name => pass.options.debug.is_some() || has_loc && name == ".debug_str",
            };
            let (culprit, message) = match [end, start].map(|name| self.labels.get(name).map(|label| &label.0)) {
                _ if !is_output => continue,
                [Some(one), Some(other)] if one == other => continue,
                [Some(_), Some(_)] => (start, format!("`{end}` and `{start}` must be in the same section")),
                [None, _] => (end, format!("no section defines the label `{end}`")),
                [_, None] => (start, format!("no section defines the label `{start}`")),
            };
            pass.origin = origin;
            pass.error_at(codes::DEBUG_INFO, culprit, message);
        }
    }
}

fn fits_dwarf_line(entry: &SectionEntry) -> bool {
    match entry {
        SectionEntry::Integers(_, integers) => !integers.iter().any(|integer| integer.negative),
        SectionEntry::Label(_) | SectionEntry::Difference(..) | SectionEntry::Address(_, _, Some(_)) => false,
        _ => true,
    }
}

/// ptxas cuts a number without a sign to 32 bits before it checks the range.
#[inline]
fn integer(pass: &mut Pass, ty: Type, value: Integer) {
    let bits = match ty {
        Type::B8 | Type::B16 | Type::B32 | Type::B64 => ty.bits(),
        _ => {
            return pass
                .error(codes::DEBUG_INFO, format!("a section holds `.b8`, `.b16`, `.b32` and `.b64`, not `{ty}`"));
        }
    };
    let fits = match (value.negative, value.magnitude()) {
        (false, magnitude) => bits >= 32 || (magnitude as u32) >> bits == 0,
        (true, magnitude) if bits == 64 => magnitude >> 63 == 0,
        (true, magnitude) => magnitude <= 1 << (bits - 1),
    };
    if !fits {
        pass.error_at(codes::DEBUG_INFO, value, format!("{value} does not fit in `{ty}`"));
    }
}

fn address(pass: &mut Pass, ty: Type) {
    if !matches!(ty, Type::B32 | Type::B64) {
        pass.error(codes::DEBUG_INFO, format!("a label in a section takes `.b32` or `.b64`, not `{ty}`"));
    }
}
