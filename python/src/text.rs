//! Text on its way from Python and back.
//!
//! Python spells a byte that is not UTF-8 as a lone surrogate, which a Rust string cannot hold. In a tree, a character
//! for private use stands for it instead, and so it survives any edit.

use std::borrow::Cow;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyMemoryView, PyString};

/// This plus a byte from 0x80 on is the character that stands for that byte.
const ESCAPES: u32 = 0x10_FE00;
/// The first byte of each such character.
const LEAD: u8 = 0xf4;

/// An argument that is `str` or `bytes`.
pub enum Text {
    Str(PyBackedStr),
    Bytes(PyBackedBytes),
}

impl FromPyObject<'_, '_> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let bytes = if object.is_instance_of::<PyString>() {
            match object.extract() {
                Ok(text) => return Ok(Self::Str(text)),
                Err(_) => object.call_method1("encode", ("utf-8", "surrogateescape"))?,
            }
        } else if object.is_instance_of::<PyMemoryView>() {
            object.call_method0("tobytes")?
        } else {
            object.to_owned()
        };
        match bytes.extract() {
            Ok(bytes) => Ok(Self::Bytes(bytes)),
            Err(_) => Err(PyTypeError::new_err(format!("expected str or bytes, not {}", object.get_type().name()?))),
        }
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Str(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPES)?).ok().filter(|byte| !byte.is_ascii())
}

/// Whether a text surely stands for its own bytes.
pub fn is_free_of_escapes(text: &str) -> bool {
    memchr::memchr(LEAD, text.as_bytes()).is_none()
}

/// A string from which [`unescape`] gives these bytes again.
pub fn escape(bytes: &[u8]) -> Cow<'_, str> {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| is_free_of_escapes(text)) {
        return text.into();
    }
    let escapes = |bytes: &[u8], text: &mut String| {
        text.extend(bytes.iter().filter_map(|&byte| char::from_u32(ESCAPES + u32::from(byte))));
    };
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => escapes(character.encode_utf8(&mut [0; 4]).as_bytes(), &mut text),
                None => text.push(character),
            }
        }
        escapes(chunk.invalid(), &mut text);
    }
    text.into()
}

/// The bytes that a text from a tree stands for.
pub fn unescape(text: String) -> Vec<u8> {
    if is_free_of_escapes(&text) {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The text with U+FFFD for what is not UTF-8, as the command line reads and shows it.
pub fn readable(bytes: &[u8]) -> Cow<'_, str> {
    // The lossy conversion alone is several times slower on valid text.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

/// Bytes that become a `str`, with lone surrogates for those that are not UTF-8.
pub struct Str(pub Vec<u8>);

impl Str {
    /// The text of a part of a tree.
    pub fn of(node: impl ToString) -> Self {
        Self(unescape(node.to_string()))
    }
}

impl<'py> IntoPyObject<'py> for Str {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match str::from_utf8(&self.0) {
            Ok(text) => Ok(PyString::new(py, text).into_any()),
            Err(_) => PyBytes::new(py, &self.0).call_method1("decode", ("utf-8", "surrogateescape")),
        }
    }
}

/// Works on so many bytes of text, without the GIL unless getting that back could take longer than the work.
pub fn work_on<T: Send>(py: Python<'_>, bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    const SHORT: usize = 1 << 14;
    if bytes < SHORT { work() } else { py.detach(work) }
}
