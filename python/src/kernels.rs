//! What a launch needs to know of a kernel, under the names that `ptx-tools info` has for it.

use std::collections::BTreeMap;

use ptx::analysis::{self, ParameterLayout};
use ptx_tools::shared::{demangle, directives, pointee, type_text};
use pyo3::prelude::*;

use crate::record::record;

record! {
    /// A kernel's parameters, launch bounds and shared memory.
    Kernel {
        name: String,
        demangled: Option<String>,
        params: Vec<Param>,
        param_bytes: u64,
        launch_bounds: BTreeMap<String, Vec<u32>>,
        shared: Vec<SharedVariable>,
        shared_bytes: u64,
        dynamic_shared: bool,
    }
}

record! {
    /// The place of one parameter in the buffer that a launch passes.
    Param { name: String, r#type: String, offset: u64, size: u64, align: u32, ptr: Option<Pointer> }
}

record! {
    /// What a parameter declares of the memory that it points to.
    Pointer { space: Option<String>, align: Option<u32> }
}

record! {
    /// A variable in shared memory.
    SharedVariable { name: String, size: Option<u64>, align: u32 }
}

impl Kernel {
    pub fn new(kernel: &analysis::Kernel<'_>) -> Self {
        let param = |it: &ParameterLayout<'_>| Param {
            name: it.name.to_string(),
            r#type: type_text(it.storage, it.dimensions),
            offset: it.offset,
            size: it.size,
            align: it.align,
            ptr: it.pointer.map(|pointer| Pointer { space: pointee(&pointer), align: pointer.align }),
        };
        let shared = |it: &analysis::SharedVariable| SharedVariable {
            name: it.name.to_string(),
            size: it.size,
            align: it.align,
        };
        Self {
            name: kernel.function.name.to_string(),
            demangled: demangle(kernel.function.name.as_str()),
            params: kernel.parameters.iter().map(param).collect(),
            param_bytes: kernel.parameter_bytes(),
            launch_bounds: directives(&kernel.bounds).map(|(name, numbers)| (name.into(), numbers)).collect(),
            shared: kernel.shared.iter().map(shared).collect(),
            shared_bytes: kernel.shared_bytes(),
            dynamic_shared: kernel.has_dynamic_shared(),
        }
    }
}
