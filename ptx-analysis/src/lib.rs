//! Inspects and rewrites NVIDIA PTX. Everything here follows the spec, so it covers every instruction.
//!
//! | To | Use |
//! |---|---|
//! | walk a tree | [`Visit`], [`VisitMut`], [`instructions`] |
//! | ask one statement for its roles, reads, writes and effects | [`Inspect`] |
//! | follow registers through a function | [`DataFlow`], [`Liveness`] |
//! | follow control | [`Cfg`], [`CallGraph`] |
//! | change code | [`edit`], [`edit_with_builder`], [`rename`], [`rename_with`] |
//! | print a change as a minimal diff | [`print_preserving`] |
//! | launch a kernel | [`kernels`] |
//! | cut a kernel out | [`extract`], [`find_function`] |

mod body;
mod call_graph;
mod cfg;
mod data_flow;
mod dot;
mod edit;
mod extract;
mod inspect;
mod liveness;
mod lookup;
mod preserve;
mod references;
mod rename;
mod scoped;
mod shared_memory;
mod signature;
mod traversal;

pub use body::instructions;
pub use call_graph::{Call, CallGraph, Callee};
pub use cfg::{BasicBlock, Cfg, CfgError, Edge};
pub use data_flow::{DataFlow, Register, Step};
pub use edit::{Cursor, edit, edit_with_builder, end_of_header};
pub use extract::extract;
pub use inspect::Inspect;
pub use liveness::{Liveness, RegisterSet};
pub use lookup::{UnknownFunction, find_function};
pub use petgraph;
pub use preserve::print_preserving;
pub use rename::{Declared, RenameError, rename, rename_with};
pub use shared_memory::SharedVariable;
pub use signature::{Kernel, LaunchBounds, ParameterLayout, kernels};
pub use traversal::visit::{self, Visit};
pub use traversal::visit_mut::{self, VisitMut};
