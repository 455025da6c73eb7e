//! Gives the source names of mangled ones.

use std::fmt::{self, Write};

/// A short mangled name can stand for a huge one. Beyond this many bytes, it is shown as it is.
const LONGEST_DEMANGLED: usize = 1 << 16;

/// The Rust or C++ name that `name` is the mangled form of.
pub fn demangle(name: &str) -> Option<String> {
    let mut text = Bounded(String::new());
    match rustc_demangle::try_demangle(name) {
        Ok(rust) if name.starts_with('_') => write!(text, "{rust:#}").ok()?,
        // Without the prefix, a name such as `f` would be read as the type `float`.
        _ if name.starts_with("_Z") => {
            cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &Default::default()).ok()?;
        }
        _ => return None,
    }
    Some(text.0)
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_DEMANGLED { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
