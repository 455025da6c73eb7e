//! The CUDA releases, and what the ptxas of each takes.

use std::fmt;

use crate::{Isa, TargetInfo, TargetSet, Version};

/// A release of CUDA: its ptxas, and the compiler in its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    /// Its number, such as 12.4.
    pub cuda: Version,
    /// The branch of its driver, such as 550, if the manual gives one.
    pub driver: Option<u16>,
    /// The highest `.version` that it reads.
    pub isa: Version,
    /// What `.target` can name.
    pub targets: TargetSet,
    /// What it makes code for: the values of `-arch`.
    pub architectures: TargetSet,
    /// The architectures for which it takes 32-bit addresses.
    pub narrow_addresses: TargetSet,
    /// What it takes of the things that only some releases do.
    pub takes: Constructs,
    /// The most bytes of static shared memory in a kernel, indexed as [`Isa::targets`].
    pub shared_bytes: &'static [u32],
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

bitflags::bitflags! {
    /// What only some releases take and get right.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Constructs: u8 {
        /// Bytes outside ASCII in a comment.
        const NON_ASCII_COMMENTS = 1;
        /// The same in a string.
        const NON_ASCII_STRINGS = 1 << 1;
        /// A NUL after the text.
        const FINAL_NUL = 1 << 2;
        /// An integer as the initial value of a `.b128` variable.
        const B128_INITIAL_VALUES = 1 << 3;
        /// `.unified` after an address.
        const UNIFIED_ADDRESSES = 1 << 4;
        /// A range such as `x<4>` after a variable `x0` of the same scope.
        const RANGE_AFTER_MEMBER_ZERO = 1 << 5;
    }
}

impl Release {
    /// Whether it reads a module with this header.
    pub fn reads(&self, version: Version, target: &TargetInfo) -> bool {
        version <= self.isa && self.targets.contains(target)
    }

    /// The most bytes of static shared memory in a kernel for this architecture.
    pub fn shared_limit(&self, architecture: &TargetInfo) -> u32 {
        self.shared_bytes[usize::from(architecture.index)]
    }
}

/// `CUDA 12.4 (driver r550)`.
impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CUDA {}", self.cuda)?;
        self.driver.map_or(Ok(()), |driver| write!(f, " (driver r{driver})"))
    }
}

impl Isa {
    /// The release with this number.
    pub fn release(&self, cuda: Version) -> Option<&'static Release> {
        self.releases.iter().find(|release| release.cuda == cuda)
    }

    /// The oldest release that reads a module with this header.
    pub fn first_release(&self, version: Version, target: &TargetInfo) -> Option<&'static Release> {
        self.releases.iter().find(|release| release.reads(version, target))
    }

    /// The releases that make code for an architecture, oldest first.
    pub fn releases_for(&self, architecture: &TargetInfo) -> impl DoubleEndedIterator<Item = &'static Release> {
        self.releases.iter().filter(|release| release.architectures.contains(architecture))
    }
}

impl TargetInfo {
    /// Whether ptxas takes a module with this `.target` when it makes code for `architecture`.
    pub fn assembles_for(&self, architecture: &Self) -> bool {
        match self.suffix {
            None => self.written_number() <= architecture.written_number(),
            Some('f') => self.number / 10 == architecture.number / 10 && self.number <= architecture.number,
            suffix => (self.number, suffix) == (architecture.number, architecture.suffix),
        }
    }

    /// The number in its name, which differs from `number` if it has been renamed.
    fn written_number(&self) -> u16 {
        let digits = self.name.bytes().filter(u8::is_ascii_digit);
        digits.fold(0, |number, digit| number.saturating_mul(10).saturating_add((digit - b'0').into()))
    }
}
