//! Fresh names, and the user's names that they must keep clear of.

use ptx_ast::Name;
use ptx_ast::names::Symbol;
use ptx_check::codes;
use rustc_hash::FxHashSet;

use crate::error::{Fault, Result};

/// A [`Name`] that can be copied: its bytes as a little-endian number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShortName(pub u128);

impl ShortName {
    /// The most bytes. The rest of the number is free for a register's type and function.
    pub const CAPACITY: usize = 12;
    /// What stands for a register or label that could not be made.
    pub const INVALID: Self = Self(u64::from_le_bytes(*b"$invalid") as u128);

    pub fn new(name: &Name) -> Result<Self> {
        if name.as_bytes().len() > Self::CAPACITY {
            return Err(Fault::new(codes::LIMIT, format!("`{name}` has more than {} bytes", Self::CAPACITY)));
        }
        Ok(Self(name.as_bytes().iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))))
    }

    #[inline(always)]
    pub fn name(self) -> Name {
        let [text @ .., _, _] = self.0.to_le_bytes();
        ptx_ast::glue::name_from_padded(text, self.length() as u8)
    }

    #[inline(always)]
    fn length(self) -> u32 {
        16 - self.0.leading_zeros() / 8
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
    /// What adds one to the last digit of `next`.
    one: u128,
}

impl Series {
    pub fn new(prefix: Name) -> Result<Self> {
        Self::starting_at(prefix, 0)
    }

    /// The next name. Counting in its digits is several times faster than formatting a number.
    #[inline(always)]
    pub fn next(&mut self) -> Result<ShortName> {
        let name = self.next;
        self.count += 1;
        if self.count.is_multiple_of(10) {
            self.carry()?;
        } else {
            self.next.0 += self.one;
        }
        Ok(name)
    }

    fn carry(&mut self) -> Result<()> {
        let name = self.next;
        for position in (0..name.length()).rev() {
            match (name.0 >> (8 * position)) as u8 {
                b'0'..=b'8' => {
                    self.next.0 += 1 << (8 * position);
                    return Ok(());
                }
                b'9' => self.next.0 -= 9 << (8 * position),
                _ => break,
            }
        }
        *self = Self::starting_at(self.prefix.clone(), self.count)?;
        Ok(())
    }

    #[cold]
    fn starting_at(prefix: Name, count: u32) -> Result<Self> {
        let next = ShortName::new(&format!("{prefix}{count}").into())?;
        Ok(Self { prefix, count, next, one: 1 << (8 * (next.length() - 1)) })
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

pub(crate) fn without_number(name: &str) -> &str {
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
