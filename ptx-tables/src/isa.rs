//! The vocabulary: modifiers, types, targets, special registers and features.

use crate::{Expr, Gate, InstructionInfo, Release, Version};

/// Everything that the spec says.
#[derive(Debug)]
pub struct Isa {
    /// Every modifier, indexed by [`Word`].
    pub words: &'static [WordInfo],
    /// The modifiers that ptxas skips on any instruction that has no use for them.
    pub ignored: &'static [&'static Ignored],
    /// The enums that modifiers are grouped into.
    pub enums: &'static [&'static EnumInfo],
    /// The instructions, sorted by name.
    pub instructions: &'static [&'static InstructionInfo],
    /// Each name that ptxas reads as one token, sorted, with its index in `instructions`.
    pub names: &'static [(&'static str, u16)],
    /// The ISA versions, in ascending order.
    pub versions: &'static [Version],
    /// The architectures, indexed as in [`TargetSet`].
    pub targets: &'static [TargetInfo],
    /// The CUDA releases, in ascending order.
    pub releases: &'static [Release],
    /// The special registers.
    pub specials: &'static [SpecialRegister],
    /// The gated parts of the language other than instructions.
    pub features: &'static [&'static Feature],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Isa {
    /// The spelling of a modifier, with its dot.
    #[inline]
    pub fn text(&self, word: Word) -> &'static str {
        self.words[usize::from(word.0)].text
    }

    /// The modifier with this spelling.
    pub fn word(&self, text: &str) -> Option<Word> {
        self.words.iter().position(|word| word.text == text).map(|index| Word(index as u16))
    }

    /// What a modifier means as a type, if it is one.
    #[inline]
    pub fn type_info(&self, word: Word) -> Option<&'static TypeInfo> {
        self.words.get(usize::from(word.0))?.ty
    }

    /// The instruction that ptxas knows by this one-token name, such as `mul` or `mul.lo`.
    pub fn instruction(&self, name: &str) -> Option<&'static InstructionInfo> {
        let index = self.names.binary_search_by_key(&name, |entry| entry.0).ok()?;
        Some(self.instructions[usize::from(self.names[index].1)])
    }

    /// The longest one-token name that `spelling` starts with, and its instruction.
    pub fn longest_name(&self, spelling: &str) -> Option<(&'static str, &'static InstructionInfo)> {
        let head = spelling.split('.').next()?;
        let first = self.names.partition_point(|entry| entry.0 < head);
        let related = self.names[first..].iter().take_while(|entry| entry.0.starts_with(head));
        let ends_word = |rest: &str| rest.is_empty() || rest.starts_with('.');
        let (name, index) = related.filter(|entry| spelling.strip_prefix(entry.0).is_some_and(ends_word)).last()?;
        Some((name, self.instructions[usize::from(*index)]))
    }

    /// Whether there is such an ISA version.
    pub fn has_version(&self, version: Version) -> bool {
        self.versions.binary_search(&version).is_ok()
    }

    /// The architecture with this name; `compute_90` means `sm_90`.
    pub fn target(&self, name: &str) -> Option<&'static TargetInfo> {
        let number = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"))?;
        // Comparing so few bytes in place is much quicker than a call for each name.
        self.targets.iter().find(|target| target.name.as_bytes()["sm_".len()..].iter().eq(number.as_bytes()))
    }

    /// The architectures in a set.
    pub fn targets_in(&self, set: TargetSet) -> impl Iterator<Item = &'static TargetInfo> + use<> {
        let (targets, TargetSet(mut rest)) = (self.targets, set);
        std::iter::from_fn(move || {
            let lowest = targets.get(rest.lowest_one()? as usize)?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

/// A modifier, as an index into [`Isa::words`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(pub u16);

impl Word {
    /// No modifier.
    pub const NONE: Self = Self(0);
}

/// Modifiers that ptxas skips, and the parser drops.
#[derive(Debug)]
pub struct Ignored {
    /// The modifiers.
    pub words: &'static [Word],
    /// Why; empty if the spec does not say.
    pub reason: &'static str,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// A modifier's spelling and meaning.
#[derive(Debug)]
pub struct WordInfo {
    /// The spelling. Types that exist only for operand annotations have no dot.
    pub text: &'static str,
    /// Whether ptxas lets it stand twice in an instruction.
    pub repeatable: bool,
    /// Its meaning as a type.
    pub ty: Option<&'static TypeInfo>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// A group of modifiers that exclude each other, and the Rust enum for it.
#[derive(Debug)]
pub struct EnumInfo {
    /// The name of the Rust enum.
    pub name: &'static str,
    /// What the choice means.
    pub summary: &'static str,
    /// The members, in the order of the variants.
    pub members: &'static [Word],
    /// The names of the variants.
    pub variants: &'static [&'static str],
    /// Whether the instructions of one function that must have a member must all have the same.
    pub uniform: bool,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// How the bits of a type are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    /// Untyped bits.
    Bits,
    /// Unsigned integers.
    Unsigned,
    /// Signed integers.
    Signed,
    /// Floating-point numbers.
    Float,
    /// Predicates.
    Pred,
    /// Texture, sampler and surface references.
    Opaque,
}

bitflags::bitflags! {
    /// Kinds of constant.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Literals: u8 {
        /// Integers.
        const INT = 1;
        /// `0f` literals.
        const SINGLE = 1 << 1;
        /// `0d` and decimal literals, and arithmetic on floats.
        const DOUBLE = 1 << 2;
    }
}

/// A type, and what an operand of that type takes.
#[derive(Debug)]
pub struct TypeInfo {
    /// How its bits are read.
    pub kind: TypeKind,
    /// Its size.
    pub bits: u16,
    /// The declared types of the registers that it takes.
    pub registers: &'static [Word],
    /// Further ones, for operands that take wider registers.
    pub wider: &'static [Word],
    /// The constants that it takes.
    pub literals: Literals,
    /// The PTX type that it stands for: itself, unless it exists only for operand annotations.
    pub real: Word,
    /// As the type of an address, the state spaces in which it needs 64 bits. [`Word::NONE`] is the generic space.
    pub wide_in: &'static [Word],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// An architecture that `.target` can name.
#[derive(Debug, PartialEq, Eq)]
pub struct TargetInfo {
    /// Its position in [`Isa::targets`].
    pub index: u8,
    /// Its name, such as `sm_90a`.
    pub name: &'static str,
    /// The number in its current name: 110 for `sm_101`.
    pub number: u16,
    /// `a`, `f` or none.
    pub suffix: Option<char>,
    /// The lowest `.version` that ptxas takes for it.
    pub since: Version,
    /// The lowest `.version` that the manual allows for it.
    pub documented: Version,
    /// What ptxas adds to the offset of a kernel parameter before it aligns it.
    pub param_base: Option<u32>,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// A set of architectures, one bit for each entry of [`Isa::targets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetSet(pub u128);

impl TargetSet {
    /// Every architecture.
    pub const ALL: Self = Self(u128::MAX);

    /// Whether `target` is in the set.
    #[inline]
    pub fn contains(self, target: &TargetInfo) -> bool {
        self.0 >> target.index & 1 != 0
    }
}

/// A predefined, read-only register, or a numbered range of them.
#[derive(Debug)]
pub struct SpecialRegister {
    /// Its name, or the prefix of the range.
    pub name: &'static str,
    /// The length of the range.
    pub count: Option<u32>,
    /// What it holds.
    pub summary: &'static str,
    /// The number of components, or 0 for a scalar.
    pub lanes: u8,
    /// The type of a component.
    pub ty: Word,
    /// Other types that it may be read as.
    pub narrow: &'static [Word],
    /// Whether two reads may give different values.
    pub volatile: bool,
    /// What it says about where the thread is.
    pub coordinate: Option<crate::Coordinate>,
    /// The directive that a kernel must have to read it, with its dot.
    pub directive: Option<&'static str>,
    /// The versions and targets that it needs.
    pub gates: &'static [&'static Gate],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// A directive or other part of the language that needs a version or target.
#[derive(Debug)]
pub struct Feature {
    /// Its name in the spec.
    pub name: &'static str,
    /// Its name in messages.
    pub summary: &'static str,
    /// The versions and targets that it needs.
    pub gates: &'static [&'static Gate],
    /// The instructions that compute something else with it than without it.
    pub changes: &'static [Change],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// Instructions whose results depend on a [`Feature`].
#[derive(Debug)]
pub struct Change {
    /// Their names; empty for any.
    pub instructions: &'static [&'static str],
    /// The modifiers and headers with which they do, if not with all.
    pub when: Option<&'static Expr>,
    /// What they do without the feature.
    pub reason: &'static str,
    /// Whether that is only a promise which the feature takes away, so that gaining it does no harm.
    pub is_guarantee: bool,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}
