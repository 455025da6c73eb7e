//! What each function and variable of a module leads to. The checker and the analyses share it.

mod references;
mod shared_memory;

pub use references::{Call, Party, References, node};
pub use shared_memory::{SharedVariable, for_each_shared, is_shared, shared_of_kernels};
