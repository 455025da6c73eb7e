//! An argument that is either a module or its text.

use ptx::parser::Options;
use pyo3::prelude::*;

use crate::module::Module;
use crate::source::UNNAMED;
use crate::text::Text;

/// A module counts as what it prints, so that places are lines of that.
pub struct Input {
    pub name: Option<String>,
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    pub options: Options,
}

impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Ok(module) = object.cast::<Module>() else {
            return Ok(Self { name: None, bytes: Box::new(object.extract::<Text>()?), options: Options::default() });
        };
        let module = module.get();
        let name = Some(module.name().into()).filter(|name| name != UNNAMED);
        Ok(Self { name, bytes: Box::new(module.print(object.py())), options: module.0.options })
    }
}

impl Input {
    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// The name that was asked for, or else its own.
    pub fn name<'a>(&'a self, given: Option<&'a str>) -> &'a str {
        given.or(self.name.as_deref()).unwrap_or(UNNAMED)
    }
}
