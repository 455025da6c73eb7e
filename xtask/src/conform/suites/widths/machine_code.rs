//! Finds the accesses to memory in what nvdisasm prints.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

/// One instruction of the machine code that accesses memory at an address in a register.
pub struct Access<'a> {
    pub mnemonic: &'a str,
    pub offset: u64,
    pub bytes: u64,
}

/// The code of each kernel, by name.
pub fn kernels(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing.split("\n.text.").skip(1).filter_map(|section| section.split_once(':'))
}

pub fn accesses(code: &str) -> Vec<Access<'_>> {
    static ACCESS: LazyLock<Regex> = LazyLock::new(|| {
        let opcode = "LD|LDG|LDS|LDL|LDC|LDCU|LDGMC|ST|STG|STS|STL|STAS|ATOM|ATOMG|ATOMS|RED|REDG|REDAS|USTGR|UREDGR";
        Regex::new(&format!(r"\b((?:{opcode})(?:\.\w+)*) [^;]*\[U?R[\dZ][^\];]*?(?:\+0x(\w+))?\][^\[;]*;")).unwrap()
    });
    let found = ACCESS.captures_iter(code).filter_map(|found| {
        let mnemonic = found.get(1)?.as_str();
        let offset = found.get(2).map_or(Some(0), |digits| u64::from_str_radix(digits.as_str(), 16).ok())?;
        Some(Access { mnemonic, offset, bytes: bits(mnemonic) / 8 })
    });
    found.collect()
}

/// The width that a suffix such as `.U8`, `.128` or `.F16x4` gives. Without one, it is a word.
fn bits(mnemonic: &str) -> u64 {
    static WIDTH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.(?:(?:[US]|B?F)?(8|16|32|64|128|256)|E\dM\d)(?:x(\d+))?\b").unwrap());
    let number = |digits: Option<regex_lite::Match<'_>>| digits.and_then(|digits| digits.as_str().parse::<u64>().ok());
    WIDTH
        .captures_iter(mnemonic)
        .map(|found| number(found.get(1)).unwrap_or(8) * number(found.get(2)).unwrap_or(1))
        .max()
        .unwrap_or(32)
}

/// How many different bytes the accesses touch.
pub fn bytes_touched(accesses: &[Access<'_>]) -> u64 {
    let bytes = accesses.iter().flat_map(|access| access.offset..access.offset + access.bytes);
    bytes.collect::<BTreeSet<_>>().len() as u64
}
