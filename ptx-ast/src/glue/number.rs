//! The values of tokens that the lexer has found to be numbers. An error says why one has none.

use crate::{Float, FloatKind, Integer, Radix};

/// An integer without a sign.
#[inline]
pub fn integer_from_token(text: &str) -> Result<Integer, &'static str> {
    let (digits, unsigned) = text.as_bytes().strip_suffix(b"U").map_or((text.as_bytes(), false), |rest| (rest, true));
    let (radix, digits) = match digits {
        [b'0', b'x' | b'X', digits @ ..] => (Radix::Hexadecimal, digits),
        [b'0', b'b' | b'B', digits @ ..] => (Radix::Binary, digits),
        [b'0', _, ..] => (Radix::Octal, digits),
        _ => (Radix::Decimal, digits),
    };
    let mut magnitude = 0u64;
    for &digit in digits {
        let digit = (digit & 0xf) + 9 * (digit >> 6);
        // ptxas lets a literal wrap, unless the top bit is set when another digit follows.
        if magnitude >> 63 != 0 {
            return Err("this integer does not fit in 64 bits");
        } else if digit >= radix as u8 {
            return Err("an integer that starts with 0 is octal, and has no digit 8 or 9");
        }
        magnitude = magnitude.wrapping_mul(radix as u64).wrapping_add(digit.into());
    }
    let mut integer = Integer::new(magnitude, radix);
    integer.unsigned = unsigned;
    Ok(integer)
}

/// A float without a sign.
#[inline]
pub fn float_from_token(text: &str) -> Result<Float, &'static str> {
    let hexadecimal = |kind| u64::from_str_radix(&text[2..], 16).ok().map(|bits| Float::from_bits(bits, kind));
    let float = match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => hexadecimal(FloatKind::Single),
        [b'0', b'd' | b'D', ..] => hexadecimal(FloatKind::Double),
        bytes => {
            let is_zero = bytes.iter().take_while(|byte| !byte.is_ascii_alphabetic()).all(|byte| b"0.".contains(byte));
            let value = text.parse().ok().filter(|value: &f64| value.is_normal() || is_zero);
            value.map(|value| Float::from_bits(value.to_bits(), FloatKind::Decimal))
        }
    };
    float.ok_or("this number is too large or too small for a normal `.f64`")
}
