//! Splits a name such as `%r12` into the prefix of a range and a member.

use crate::Name;

/// The name without its trailing digits, if it has any.
#[inline]
pub(super) fn prefix(name: &Name) -> Option<&[u8]> {
    let bytes = name.as_bytes();
    let digits = bytes.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    (digits != 0).then(|| &bytes[..bytes.len() - digits])
}

/// The value of the digits after the [`prefix`], if it fits.
#[inline]
pub(super) fn member(name: &Name, prefix: &[u8]) -> Option<u32> {
    let mut digits = name.as_bytes()[prefix.len()..].iter();
    digits.try_fold(0u32, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()))
}

/// The prefix and the member that a name has in a range: `%r` and 12 for `%r12`, and for `%r012`.
pub fn split_member(name: &Name) -> Option<(&str, u32)> {
    let prefix = prefix(name)?;
    Some((&name.as_str()[..prefix.len()], member(name, prefix)?))
}

/// Which lengths some prefixes have. It spares most names the search for a namesake.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lengths(u64);

impl Lengths {
    #[inline]
    pub fn insert(&mut self, prefix: &[u8]) {
        self.0 |= Self::bit(prefix);
    }

    #[inline]
    pub fn may_have(self, prefix: &[u8]) -> bool {
        self.0 & Self::bit(prefix) != 0
    }

    #[inline]
    fn bit(prefix: &[u8]) -> u64 {
        1 << prefix.len().min(63)
    }
}
