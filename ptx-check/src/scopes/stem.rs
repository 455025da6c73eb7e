//! Splits a name such as `%r12` into the prefix of a range and a member.

use ptx_ast::Name;

/// The prefix of a range, as a key that is quick to hash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stem {
    /// The bytes, padded with zeros.
    Short(u64),
    Long(Name),
}

impl Stem {
    pub(crate) fn new(prefix: &str) -> Self {
        let mut bytes = [0; 8];
        match bytes.get_mut(..prefix.len()) {
            Some(start) => start.copy_from_slice(prefix.as_bytes()),
            None => return Self::Long(prefix.into()),
        }
        Self::Short(u64::from_le_bytes(bytes))
    }
}

/// The name without its trailing digits, and their value, if there are any and it fits.
pub(crate) fn split(name: &Name) -> Option<(&str, u32)> {
    let text = name.as_str();
    let prefix = text.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((prefix, text[prefix.len()..].parse().ok()?))
}

/// [`split`] for a name of at most eight bytes, with the stem as in [`Stem::Short`], or `None` for a longer one.
///
/// Nearly every operand comes through here, so it works on all bytes at once instead of branching on each. A name
/// without trailing digits gives a member that no range has.
#[inline]
pub(crate) fn split_short(name: &Name) -> Option<(u64, u32)> {
    const ONES: u64 = u64::MAX / 0xFF;
    let (bytes, length @ 1..=8) = name.padded()? else { return None };
    let word = u64::from_le_bytes(*bytes.first_chunk()?);
    // The last character goes to the top byte, and digits become the values 0 to 9.
    let values = (word << (8 * (8 - length))) ^ (ONES * u64::from(b'0'));
    let digits = ((values + ONES * (0x80 - 10)) & (ONES * 0x80)).leading_zeros() / 8;
    let stem = word & !u64::MAX.unbounded_shl(8 * (length as u32 - digits));

    let singles = values & !u64::MAX.unbounded_shr(8 * digits);
    let pairs = (singles.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let quads = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    let member = (quads.wrapping_mul(1 + (10_000 << 32)) >> 32) as u32;
    Some((stem, if digits == 0 { u32::MAX } else { member }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_splitting_agree() {
        for text in ["%r1", "%r009", "%rd12345", "a1234567", "12345678", "x1y20", "%f", "$", "abcdefgh", "abcdefg9"] {
            let name = Name::new(text);
            let (prefix, member) = split(&name).unwrap_or((text, u32::MAX));
            let short = split_short(&name).map(|(stem, member)| (Stem::Short(stem), member));
            assert_eq!(short, Some((Stem::new(prefix), member)), "{text}");
        }
        assert_eq!(split_short(&Name::new("%rd123456")), None);
        assert_eq!(split(&Name::new("%r99999999999")), None);
    }
}
