//! Fresh names, and the user's names that they must keep clear of.

use ptx_ast::Name;
use ptx_check::{Symbol, codes};
use rustc_hash::FxHashSet;

use crate::error::{Fault, Result};

/// A [`Name`] that can be copied: its bytes, padded with zeros, and then their number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShortName([u8; 16]);

impl ShortName {
    /// What stands for a register or label that could not be made.
    pub const INVALID: Self = Self(*b"$invalid\0\0\0\0\0\0\x08\0");

    pub fn new(name: &Name) -> Result<Self> {
        let too_long = || Fault::new(codes::LIMIT, format!("`{name}` has more than {} bytes", Name::INLINE));
        let (text, length) = name.padded().ok_or_else(too_long)?;
        let mut bytes = [0; 16];
        bytes[..Name::INLINE].copy_from_slice(text);
        bytes[Name::INLINE] = length as u8;
        Ok(Self(bytes))
    }

    #[inline]
    pub fn name(self) -> Name {
        let [text @ .., length, _] = self.0;
        Name::from_padded(text, length)
    }

    #[inline]
    fn length(self) -> usize {
        self.0[Name::INLINE].into()
    }
}

impl std::fmt::Debug for ShortName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(&self.name(), f)
    }
}

/// The names `prefix0`, `prefix1` and so on.
#[derive(Debug)]
pub(crate) struct Series {
    pub prefix: Name,
    pub count: u32,
    next: ShortName,
}

impl Series {
    pub fn new(prefix: Name) -> Result<Self> {
        Ok(Self { next: Self::spell(&prefix, 0)?, prefix, count: 0 })
    }

    /// The next name. Counting in its digits is several times faster than formatting a number.
    #[inline]
    pub fn next(&mut self) -> Result<ShortName> {
        let name = self.next;
        self.count += 1;
        for digit in self.next.0[..name.length()].iter_mut().rev() {
            match *digit {
                b'0'..=b'8' => {
                    *digit += 1;
                    return Ok(name);
                }
                b'9' => *digit = b'0',
                _ => break,
            }
        }
        self.next = Self::spell(&self.prefix, self.count)?;
        Ok(name)
    }

    #[cold]
    fn spell(prefix: &Name, number: u32) -> Result<ShortName> {
        ShortName::new(&format!("{prefix}{number}").into())
    }
}

/// The prefixes that are spoken for in a module or in one function.
#[derive(Debug, Default)]
pub(crate) struct Prefixes {
    /// Those of the numbered names that the user has declared.
    declared: FxHashSet<Name>,
    /// Those of the builder's series.
    generated: FxHashSet<Name>,
}

impl Prefixes {
    /// Notes a name of the user's.
    pub fn claim(&mut self, symbol: &Symbol) -> Result<()> {
        let name = symbol.name.as_str();
        let prefix = without_number(name);
        if !prefix.starts_with(['%', '$']) || prefix == name && symbol.range.is_none() {
            return Ok(());
        }
        if self.generated.contains(&Name::new(prefix)) {
            let message = format!("`{name}` clashes with the names `{prefix}0` and up, which the builder has made");
            return Err(Fault::new(codes::DUPLICATE, message).help("the builder's names all start with `%` or `$`"));
        }
        self.declared.insert(prefix.into());
        Ok(())
    }

    /// Whether a name belongs to one of the builder's series.
    pub fn made(&self, name: &str) -> bool {
        let prefix = without_number(name);
        prefix != name && self.generated.contains(&Name::new(prefix))
    }

    /// A series for this function. Its prefix is `base`, followed by capital letters if that is taken.
    #[cold]
    pub fn series(&mut self, module: &mut Self, base: &str) -> Result<Series> {
        let mut prefix = Name::new(base);
        let mut attempt = 0;
        while self.declared.contains(&prefix) || module.declared.contains(&prefix) {
            attempt += 1;
            let digits = std::iter::successors(Some(attempt), |rest: &u32| Some((rest - 1) / 26).filter(|&n| n > 0));
            let letters: String = digits.map(|digit| char::from(b'A' + ((digit - 1) % 26) as u8)).collect();
            prefix = format!("{base}{letters}").into();
        }
        self.generated.insert(prefix.clone());
        module.generated.insert(prefix.clone());
        Series::new(prefix)
    }
}

fn without_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_counts_in_decimal() {
        let mut series = Series::new("%rd".into()).unwrap();
        for number in 0..1100 {
            assert_eq!(series.next().unwrap().name(), format!("%rd{number}").as_str());
        }
    }
}
