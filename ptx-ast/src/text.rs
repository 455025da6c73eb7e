//! Names and strings. None of them can hold text that would break out of its place when printed.

use core::fmt::NumBuffer;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use arcstr::ArcStr;

use crate::lexer::{TokenKind, first_token, scan};

/// The longest text that holds a [mark](crate::glue::marked) without allocating.
pub(crate) const MARKED_INLINE: usize = 10;

/// A string that holds up to `N` bytes without allocating. Each text has one representation without a mark.
#[derive(Clone, Eq)]
pub(crate) enum Text<const N: usize> {
    /// The bytes, padded with zeros, and their number.
    Inline([u8; N], u8),
    /// The same, and a mark.
    Marked([u8; MARKED_INLINE], u8, [u8; 4]),
    /// The text, and its mark or 0.
    Shared(ArcStr, u32),
}

impl<const N: usize> Text<N> {
    #[inline]
    pub(crate) fn new(text: &str) -> Self {
        let mut bytes = [0; N];
        match bytes.get_mut(..text.len()) {
            Some(start) => start.copy_from_slice(text.as_bytes()),
            None => return Self::Shared(text.into(), 0),
        }
        Self::Inline(bytes, text.len() as u8)
    }

    #[inline]
    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Inline(bytes, length) => &bytes[..usize::from(*length)],
            Self::Marked(bytes, length, _) => &bytes[..usize::from(*length)],
            Self::Shared(text, _) => text.as_bytes(),
        }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Shared(text, _) => text,
            _ => str::from_utf8(self.as_bytes()).expect("the bytes came from a whole `str`"),
        }
    }

    /// A short text with a mark hashes as it does without one.
    #[inline(never)]
    fn hash_rare(&self, state: &mut impl Hasher) {
        match self {
            Self::Shared(text, _) if text.len() > N => state.write(text.as_bytes()),
            _ => Self::new(self.as_str()).hash(state),
        }
    }
}

impl<const N: usize> PartialEq for Text<N> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Inline(a, a_length), Self::Inline(b, b_length)) => a_length == b_length && a == b,
            _ => self.as_bytes() == other.as_bytes(),
        }
    }
}

impl<const N: usize> Hash for Text<N> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Inline(bytes, _) => state.write(bytes),
            _ => self.hash_rare(state),
        }
    }
}

impl<const N: usize> fmt::Debug for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// The name of a register, variable, label, function or section. Its spelling does not say which.
///
/// A name is 16 bytes. It holds up to [`Name::INLINE`] bytes itself, and shares longer text between its clones.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) Text<{ Name::INLINE }>);

impl Name {
    /// The longest name that needs no allocation.
    pub const INLINE: usize = 14;

    /// A name with this text. Each byte that no name can hold becomes `$` and two hexadecimal digits.
    pub fn new(text: &str) -> Self {
        let allowed = |byte: u8| scan::is_in_name(byte) || matches!(byte, b'%' | b'.');
        if text.bytes().all(allowed) {
            return Self(Text::new(text));
        }
        let mut escaped = String::new();
        for byte in text.bytes() {
            let _ = if allowed(byte) { escaped.write_char(byte.into()) } else { write!(escaped, "${byte:02X}") };
        }
        Self(Text::new(&escaped))
    }

    /// The member of a range that has this name as its prefix: `%r7` for `%r`.
    #[inline]
    pub fn with_number(&self, number: u32) -> Self {
        let mut digits = NumBuffer::new();
        let digits = number.format_into(&mut digits);
        match self.padded() {
            Some((&(mut bytes), length)) if length + digits.len() <= Self::INLINE => {
                bytes[length..].iter_mut().zip(digits.bytes()).for_each(|(byte, digit)| *byte = digit);
                Self(Text::Inline(bytes, (length + digits.len()) as u8))
            }
            _ => Self(Text::new(&format!("{self}{digits}"))),
        }
    }

    /// Whether a program may declare something with this name.
    pub fn is_identifier(text: &str) -> bool {
        let is_token = text.starts_with(|c: char| c.is_ascii_graphic())
            && first_token(text) == (Some(TokenKind::Identifier), text.len());
        is_token && !Self::is_reserved(text) || text.contains('.') && crate::ISA.instruction(text).is_some()
    }

    /// [`Name::is_identifier`] for this name, which is quicker because a name can hold only a few other bytes.
    #[inline]
    pub fn can_be_declared(&self) -> bool {
        let is_one_word = match self.padded() {
            Some((bytes, length)) => !bytes[..length].iter().skip(1).any(|byte| matches!(byte, b'%' | b'.')),
            None => memchr::memchr2(b'%', b'.', self.as_bytes().get(1..).unwrap_or_default()).is_none(),
        };
        match self.as_bytes() {
            [b'%' | b'$' | b'_', _, ..] if is_one_word => true,
            text @ [first, ..] if first.is_ascii_alphabetic() && is_one_word => !Self::is_reserved(text),
            _ => Self::is_identifier(self.as_str()),
        }
    }

    /// Whether the text looks like a name but is a keyword.
    #[inline]
    pub fn is_reserved(text: impl AsRef<[u8]>) -> bool {
        matches!(text.as_ref(), b"WARP_SZ" | b"inlined_at" | b"function_name")
    }

    /// A `.b32` register that ptxas declares in every module, so that only a function can declare this name.
    pub const RESERVED_REGISTER: &str = "A7";

    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The text, which is ASCII. This is faster than [`Name::as_str`].
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// For a short name, its bytes padded with zeros, and its length: a fixed size to copy or hash.
    #[inline]
    pub fn padded(&self) -> Option<(&[u8; Self::INLINE], usize)> {
        match &self.0 {
            Text::Inline(bytes, length) => Some((bytes, usize::from(*length))),
            _ => None,
        }
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl From<&Name> for Name {
    fn from(name: &Name) -> Self {
        name.clone()
    }
}

/// The text between a pair of quotes. PTX has no escapes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct StringLiteral(Box<str>);

impl StringLiteral {
    /// A string with this text. `"` becomes `'`; NUL and what is not ASCII, which ptxas refuses, become `?`.
    pub fn new(text: &str) -> Self {
        if Self::can_hold(text) {
            return Self(text.into());
        }
        Self(text.replace('"', "'").replace(|c: char| c == '\0' || !c.is_ascii(), "?").into())
    }

    /// Whether [`StringLiteral::new`] keeps this text as it is.
    pub fn can_hold(text: &str) -> bool {
        text.is_ascii() && memchr::memchr2(b'"', 0, text.as_bytes()).is_none()
    }

    /// The text, without quotes.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

macro_rules! string_like {
    ($($ty:ty),*) => {$(
        impl From<&str> for $ty {
            fn from(text: &str) -> Self {
                Self::new(text)
            }
        }

        impl From<String> for $ty {
            fn from(text: String) -> Self {
                Self::new(&text)
            }
        }

        impl PartialEq<str> for $ty {
            fn eq(&self, other: &str) -> bool {
                self.0.as_bytes() == other.as_bytes()
            }
        }

        impl PartialEq<&str> for $ty {
            fn eq(&self, other: &&str) -> bool {
                self == *other
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
            }
        }
    )*};
}

string_like!(Name, StringLiteral);
