//! The macro `ptx!`, as a user of the crate sees it.

#[path = "../emit/common.rs"]
#[allow(dead_code, reason = "the tests of the builder need more of it")]
mod common;
mod compiler;
mod names;
mod variables;

use common::{emitted, refusal};
