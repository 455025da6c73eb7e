//! Finds a function by its name, or suggests what was meant.

use std::fmt;

use ptx_ast::tables::nearest;
use ptx_ast::{Function, Module, Name};

/// How many other names an error lists.
const SUGGESTIONS: usize = 8;

/// The module defines no kernel or function with some name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownFunction {
    /// The name that was asked for.
    pub name: String,
    /// The names that are nearest to it. If none is near, the first kernels.
    pub near: Vec<Name>,
}

impl fmt::Display for UnknownFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the module defines no kernel or function `{}`", self.name.escape_debug())?;
        let lead = |index| if index == 0 { "; the nearest names are" } else { "," };
        self.near.iter().enumerate().try_for_each(|(index, name)| write!(f, "{} `{name}`", lead(index)))
    }
}

impl std::error::Error for UnknownFunction {}

/// The definition of the kernel or function with this name.
///
/// # Errors
/// If there is none. The error lists misspellings, and names that contain `name` as a mangled name does.
pub fn find_function<'a>(module: &'a Module, name: &str) -> Result<&'a Function, UnknownFunction> {
    let defined = || module.functions().filter(|function| function.body.is_some());
    defined().find(|function| function.name == name).ok_or_else(|| {
        let lower = name.to_ascii_lowercase();
        let rank = |function: &Function| match function.name.as_str() {
            other if nearest(name, [other]).is_some() => 0,
            other if other.to_ascii_lowercase().contains(&lower) => 1,
            _ => 2,
        };
        let mut ranked: Vec<_> = defined().map(|it| ((rank(it), !it.is_kernel()), &it.name)).collect();
        ranked.sort_by_key(|&(key, _)| key);
        if let Some(&(best, _)) = ranked.first() {
            ranked.retain(|&(key, _)| key.0 < 2 || key == best);
        }
        let near = ranked.into_iter().take(SUGGESTIONS).map(|(_, name)| name.clone()).collect();
        UnknownFunction { name: name.into(), near }
    })
}
