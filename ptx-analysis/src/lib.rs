//! Inspects and rewrites NVIDIA PTX. Everything here follows the spec, so it covers every instruction.
//!
//! | To | Use |
//! |---|---|
//! | walk a tree | [`Visit`], [`VisitMut`], [`instructions()`], [`walk`] |
//! | ask one statement for its operands' roles and types, its memory accesses and its effects | [`Inspect`] |
//! | follow registers through a function | [`DataFlow`], [`Liveness`], [`DefUse`] |
//! | follow control | [`Cfg`], [`Loops`], [`CallGraph`] |
//! | find what assembles and then fails | [`lint()`] |
//! | change code | [`edit`], [`edit_module`], [`rename_all`], [`rename_with`], [`renumber`], [`add_parameter`] |
//! | print a change as a minimal diff | [`print_preserving`] |
//! | launch a kernel | [`kernels`] |
//! | cut down or join modules | [`extract_all`], [`strip_debug`], [`strip_unused`], [`merge`] |
//! | see what else a module has and needs | [`device_functions`], [`undefined_names`], [`count_opcodes`] |

mod call_graph;
mod cfg;
mod data_flow;
mod def_use;
mod dominators;
mod dot;
mod edit;
mod extract;
mod holds;
mod inventory;
mod link;
mod lint;
mod liveness;
mod lookup;
mod loops;
mod outline;
mod parameter;
mod preserve;
mod prune;
mod rename;
mod signature;
mod strip;
mod versions;

pub use call_graph::{CallGraph, Callee};
pub use cfg::{BasicBlock, Cfg, CfgError, Edge};
pub use data_flow::{DataFlow, Register, Step};
pub use def_use::{DefUse, Definitions, Site};
pub use edit::{Cursor, edit, edit_module, edit_within, end_of_header};
pub use extract::{extract, extract_all};
pub use inventory::{UndefinedName, count_opcodes, device_functions, undefined_names};
pub use link::{LinkError, LinkFault, Linked, merge};
pub use lint::lint;
pub use liveness::{Liveness, RegisterSet};
pub use lookup::{UnknownFunction, find_function};
pub use loops::{Loop, Loops};
pub use outline::keep_outline;
pub use parameter::{ParameterError, add_parameter};
pub use petgraph;
pub use preserve::print_preserving;
pub use ptx_ast::names::{Place, walk};
pub use ptx_ast::reach::{Call, SharedVariable};
pub use ptx_ast::{Inspect, Visit, VisitMut, instructions, visit, visit_mut};
pub use rename::{Declared, RenameError, rename, rename_all, rename_with, renumber};
pub use signature::{Kernel, LaunchBounds, ParameterLayout, kernels};
pub use strip::{strip_debug, strip_unused};
