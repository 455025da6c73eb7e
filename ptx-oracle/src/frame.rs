//! The module around generated lines. Names say what they are: `%u32_7`, `%v2_f32`, `shared_var`, `label`.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use ptx_tables::{TargetInfo, Version};

/// How many registers of each type there are.
pub(crate) const REGISTERS_PER_TYPE: usize = 300;

/// The lowest version and target number under which the frame declares something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Needs {
    version: Version,
    target: u16,
    /// Whether only the `a` and `f` targets of that target's family will do.
    family: bool,
}

impl Needs {
    pub const NOTHING: Self = Self::new(1, 0, 0);
    pub const HANDLES: Self = Self::new(1, 5, 0);
    pub const INDIRECT_CALLS: Self = Self::new(2, 1, 20);
    pub const BRANCH_TARGETS: Self = Self::new(6, 0, 30);
    pub const METADATA: Self = Self { family: true, ..Self::new(9, 5, 107) };

    const fn new(major: u8, minor: u8, target: u16) -> Self {
        Self { version: Version::new(major, minor), target, family: false }
    }

    pub fn and(self, other: Self) -> Self {
        let (version, target) = (self.version.max(other.version), self.target.max(other.target));
        Self { version, target, family: self.family || other.family }
    }

    pub fn met_by(self, header: Header) -> bool {
        let in_family = header.target.suffix.is_some() && header.target.number / 10 == self.target / 10;
        header.version >= self.version && header.target.number >= self.target && (in_family || !self.family)
    }
}

/// The types of the scalar registers, without their dots.
pub(crate) const REGISTER_TYPES: &[(&str, Needs)] = &[
    ("pred", Needs::NOTHING),
    ("b8", Needs::NOTHING),
    ("u8", Needs::NOTHING),
    ("s8", Needs::NOTHING),
    ("b16", Needs::NOTHING),
    ("u16", Needs::NOTHING),
    ("s16", Needs::NOTHING),
    ("f16", Needs::NOTHING),
    ("b32", Needs::NOTHING),
    ("u32", Needs::NOTHING),
    ("s32", Needs::NOTHING),
    ("f32", Needs::NOTHING),
    ("f16x2", Needs::new(4, 2, 53)),
    ("b64", Needs::NOTHING),
    ("u64", Needs::NOTHING),
    ("s64", Needs::NOTHING),
    ("f64", Needs::NOTHING),
    ("b128", Needs::new(8, 3, 70)),
];

/// The lengths and element types of the vector registers.
pub(crate) const VECTOR_REGISTERS: &[(usize, &str)] =
    &[(2, "b16"), (4, "b16"), (2, "b32"), (4, "b32"), (2, "u32"), (4, "s32"), (2, "f32"), (4, "f32"), (2, "b64")];

/// The state spaces that have a variable.
pub(crate) const VARIABLE_SPACES: &[&str] = &["global", "const", "shared", "local", "param"];

/// What follows `callee` and `prototype` in the names for a call with or without a result and an argument.
pub(crate) fn signature_suffix(result: bool, argument: bool) -> String {
    [if result { "_out" } else { "" }, if argument { "_in" } else { "" }].concat()
}

/// A module's `.version` and `.target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The version.
    pub version: Version,
    /// The architecture.
    pub target: &'static TargetInfo,
    /// Whether samplers are apart from textures: `texmode_independent`.
    pub samplers: bool,
}

/// A module made of a frame and lines.
#[derive(Clone, Debug)]
pub struct Module {
    /// The text.
    pub text: String,
    /// The line number, from 1, of the first of the given lines.
    pub first_line: usize,
}

impl Header {
    /// A header in the default texture mode.
    pub fn new(version: Version, target: &'static TargetInfo) -> Self {
        Self { version, target, samplers: false }
    }

    /// Whether the version has `.address_size`. Newer builds of ptxas generate no code without it.
    pub fn is_64_bit(self) -> bool {
        self.version >= Version::new(2, 3)
    }

    /// A kernel that holds each line in a block of its own, after declarations of all that generated lines name.
    pub fn module(self, lines: &[&str]) -> Module {
        let body: String = lines.iter().flat_map(|line| ["{ ", line, " }\n"]).collect();
        let mut text = String::new();
        self.write_frame(&mut text, body.contains("metadata_label")).expect("a string takes any text");
        let first_line = text.lines().count() + 1;
        Module { text: text + &body + "ret;\n}\n", first_line }
    }

    fn write_frame(self, out: &mut String, uses_metadata: bool) -> fmt::Result {
        let mode = if self.samplers { ", texmode_independent" } else { "" };
        writeln!(out, ".version {}\n.target {}{mode}", self.version, self.target.name)?;
        if self.is_64_bit() {
            writeln!(out, ".address_size 64")?;
        }
        for space in ["global", "const", "shared"] {
            writeln!(out, ".{space} .align 128 .b32 {space}_var[256];")?;
        }
        if Needs::HANDLES.met_by(self) {
            writeln!(out, ".global .texref texref_var;\n.global .surfref surfref_var;")?;
        } else {
            writeln!(out, ".tex .u32 texref_var;")?;
        }
        if self.samplers {
            writeln!(out, ".global .samplerref samplerref_var;")?;
        }
        // ptxas crashes on a metadata label that nothing uses.
        if uses_metadata && Needs::METADATA.met_by(self) {
            let element = r#".metadata 1 { "event", .metadata_label "metadata_label" }"#;
            writeln!(out, ".metadata_section {{ .metadata_domain 1 {element} }}")?;
        }
        for (suffix, result, argument) in signatures("(.reg .b32 result) ", " (.reg .b32 argument)") {
            writeln!(out, ".func {result}callee{suffix}{argument} {{ ret; }}")?;
        }

        if self.version >= Version::new(1, 4) {
            writeln!(out, ".entry kernel(.param .align 32 .b32 param_var[16])\n{{")?;
        } else {
            writeln!(out, ".entry kernel\n{{\n.param .align 32 .b32 param_var[16];")?;
        }
        writeln!(out, ".local .align 32 .b32 local_var[16];")?;
        for (ty, _) in REGISTER_TYPES.iter().filter(|(_, needs)| needs.met_by(self)) {
            writeln!(out, ".reg .{ty} %{ty}_<{REGISTERS_PER_TYPE}>;")?;
        }
        for (length, ty) in VECTOR_REGISTERS {
            writeln!(out, ".reg .v{length} .{ty} %v{length}_{ty};")?;
        }
        if Needs::INDIRECT_CALLS.met_by(self) {
            for (suffix, result, argument) in signatures("(.reg .b32 _) ", " (.reg .b32 _)") {
                writeln!(out, "prototype{suffix}: .callprototype {result}_{argument};")?;
            }
        }
        if Needs::BRANCH_TARGETS.met_by(self) {
            writeln!(out, "targets: .branchtargets label;")?;
        }
        writeln!(out, "label:")
    }
}

/// The suffix, the result list and the parameter list of each of the four signatures.
fn signatures(result: &'static str, argument: &'static str) -> [(String, &'static str, &'static str); 4] {
    [("", ""), ("", argument), (result, ""), (result, argument)]
        .map(|(result, argument)| (signature_suffix(!result.is_empty(), !argument.is_empty()), result, argument))
}

impl Hash for Header {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.version, self.target.index, self.samplers).hash(state);
    }
}

/// `8.0 sm_90a`.
impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.version, self.target.name, if self.samplers { " texmode_independent" } else { "" })
    }
}
