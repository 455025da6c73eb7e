//! Splits a name such as `%r12` into the prefix of a range and a member.

use crate::Name;

/// A prefix of at most eight bytes, padded with zeros: a key that is quick to hash.
#[inline]
pub(super) fn short(prefix: &[u8]) -> Option<u64> {
    (prefix.len() <= 8).then(|| prefix.iter().rev().fold(0, |stem, &byte| stem << 8 | u64::from(byte)))
}

/// The name without its trailing digits, and their value, if there are any and it fits.
#[inline]
pub(super) fn split(name: &Name) -> Option<(&[u8], u32)> {
    let bytes = name.as_bytes();
    let (prefix, digits) =
        bytes.split_at(bytes.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1));
    let member =
        digits.iter().try_fold(0u32, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    (!digits.is_empty()).then_some((prefix, member))
}

/// The prefix and the member that a name has in a range: `%r` and 12 for `%r12`, and for `%r012`.
pub fn split_member(name: &Name) -> Option<(&str, u32)> {
    split(name).map(|(prefix, member)| (&name.as_str()[..prefix.len()], member))
}

/// [`split`] for a name of at most eight bytes, with the prefix as [`short`] gives it, or `None` for a longer one.
///
/// Nearly every operand comes through here, so it works on all bytes at once instead of branching on each. A name
/// without trailing digits gives a member that no range has.
#[inline]
pub(super) fn split_short(name: &Name) -> Option<(u64, u32)> {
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
            let (prefix, member) = split(&name).unwrap_or((text.as_bytes(), u32::MAX));
            assert_eq!(split_short(&name), short(prefix).zip(Some(member)), "{text}");
        }
        assert_eq!(split_short(&Name::new("%rd123456")), None);
        assert_eq!(split(&Name::new("%r99999999999")), None);
    }
}
