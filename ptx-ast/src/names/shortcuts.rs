//! Finds the range of a short name such as `%r12` without a search.
//!
//! Nearly every operand comes through here, so a name is read as one number instead of byte by byte.

use super::{Symbol, SymbolId};
use crate::{Name, Type};

/// A 1 in every byte.
const EACH: u64 = u64::MAX / 0xFF;

/// The innermost ranges that no single name hides a member of, with one place for each prefix.
#[derive(Clone, Debug)]
pub(super) struct Shortcuts([Shortcut; PLACES]);

const PLACES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Shortcut {
    prefix: Prefix,
    length: Digits,
    pub symbol: SymbolId,
    /// The type of the members, if they are scalar registers.
    pub scalar: Option<Type>,
}

impl Shortcut {
    const NONE: Self = Self { prefix: Prefix(0), length: Digits(0), symbol: SymbolId(0), scalar: None };
}

impl Shortcuts {
    pub const EMPTY: Self = Self([Shortcut::NONE; PLACES]);

    /// The range that has this name, and the member. `None` leaves the question open.
    #[inline(always)]
    pub fn find(&self, name: &Name) -> Option<(&Shortcut, Digits)> {
        let (prefix, member) = split(name)?;
        let found = &self.0[prefix.place()];
        (found.prefix == prefix && member < found.length).then_some((found, member))
    }

    /// Notes the range that this prefix means from now on.
    pub fn set(&mut self, prefix: &Name, range: Option<(SymbolId, &Symbol)>) {
        let Some(prefix) = Prefix::of(prefix) else { return };
        let shortcut = range.map(|(symbol, range)| {
            let scalar = range.as_register().filter(|register| register.lanes == 0).map(|register| register.ty);
            Shortcut { prefix, length: Digits::of(range.range.unwrap_or(0)), symbol, scalar }
        });
        self.0[prefix.place()] = shortcut.unwrap_or(Shortcut::NONE);
    }
}

/// Up to eight characters, with the last in the lowest byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Prefix(u64);

impl Prefix {
    #[inline(always)]
    fn of(name: &Name) -> Option<Self> {
        let (bytes, length @ 1..=8) = name.padded()? else { return None };
        Some(Self(u64::from_be_bytes(*bytes.first_chunk()?) >> (8 * (8 - length))))
    }

    #[inline(always)]
    fn place(self) -> usize {
        /// It keeps the prefixes of the common compilers apart, which a test confirms.
        const MIXER: u64 = 0xA9EC_0806_705F_CA17;
        (self.0.wrapping_mul(MIXER) >> (u64::BITS - PLACES.ilog2())) as usize
    }
}

/// A number with a decimal digit in each byte, and the units in the lowest. Such numbers compare as their values do.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Digits(u64);

impl Digits {
    fn of(value: u32) -> Self {
        /// No short name has a number that is as high.
        const HIGHEST: u32 = 10_000_000;
        let (mut rest, mut digits, mut shift) = (value.min(HIGHEST), 0, 0);
        while rest != 0 {
            digits |= u64::from(rest % 10) << shift;
            (rest, shift) = (rest / 10, shift + 8);
        }
        Self(digits)
    }

    #[inline(always)]
    pub fn value(self) -> u32 {
        let pairs = (self.0 + (self.0 >> 8) * 10) & 0x00FF_00FF_00FF_00FF;
        let quads = (pairs + (pairs >> 16) * 100) & 0x0000_FFFF_0000_FFFF;
        (quads + (quads >> 32) * 10_000) as u32
    }
}

/// A name of at most eight bytes as a prefix and the digits after it, if it has both.
#[inline(always)]
fn split(name: &Name) -> Option<(Prefix, Digits)> {
    let Prefix(whole) = Prefix::of(name)?;
    let values = whole ^ (EACH * u64::from(b'0'));
    // Adding carries into the top bit of each byte whose value is over 9.
    let not_digits = (values + EACH * (0x80 - 10)) & (EACH * 0x80);
    let bits @ 8..64 = not_digits.trailing_zeros() & !7 else { return None };
    Some((Prefix(whole >> bits), Digits(values & ((1 << bits) - 1))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Origin;
    use crate::names::{SymbolKind, split_member};

    #[test]
    fn splitting_agrees_with_the_plain_way() {
        for text in ["%r1", "%r009", "%rd12345", "a9876543", "x1y20", "%f", "$", "abcdefgh", "abcdefg9"] {
            let name = Name::new(text);
            let plain = split_member(&name).map(|(prefix, member)| (Prefix::of(&prefix.into()).unwrap(), member));
            assert_eq!(split(&name).map(|(prefix, digits)| (prefix, digits.value())), plain, "{text}");
        }
        for text in ["%rd123456", "12345678", ""] {
            assert_eq!(split(&Name::new(text)), None, "{text}");
        }
    }

    #[test]
    fn a_range_ends_before_its_length() {
        let mut shortcuts = Shortcuts::EMPTY;
        let (prefix, symbol) = (Name::new("r"), SymbolId(7));
        for length in [0, 1, 9, 10, 11, 100, 909, 9_999_999, 10_000_000, u32::MAX] {
            let range = Symbol { range: Some(length), ..Symbol::new(&prefix, SymbolKind::Label, Origin::Unknown) };
            shortcuts.set(&prefix, Some((symbol, &range)));
            for member in [0, 1, 8, 9, 10, 11, 99, 100, 908, 909, 910, 9_999_998, 9_999_999] {
                let found = shortcuts.find(&prefix.with_number(member)).map(|(it, digits)| (it.symbol, digits.value()));
                assert_eq!(found, (member < length).then_some((symbol, member)), "{member} of {length}");
            }
        }
    }

    #[test]
    fn common_prefixes_have_places_of_their_own() {
        let prefixes = "%p %r %rd %rs %rc %rh %rl %rq %f %fd %h %hh %b %bd %bs %bc %bq".split(' ');
        let mut places: Vec<_> = prefixes.map(|prefix| Prefix::of(&prefix.into()).unwrap().place()).collect();
        places.sort_unstable();
        assert!(places.array_windows().all(|[a, b]| a != b), "{places:?}");
    }
}
