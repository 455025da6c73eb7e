//! Builds NVIDIA PTX from a compiler: typed registers, control flow, calls and every instruction of the spec.
//!
//! A [`ModuleBuilder`] hands out a [`FunctionBuilder`] for each kernel and function. No call returns a `Result`:
//! [`ModuleBuilder::finish`] checks the module and reports each mistake at the line of Rust that made it.
//!
//! ```
//! use ptx_ast::Type;
//! use ptx_emit::ModuleBuilder;
//!
//! let module = ModuleBuilder::new("sm_70");
//! let k = module.kernel("twice");
//! let x = k.index(k.global_param("x", Type::F32), k.special("%tid.x"));
//! k.store(x, k.mul(k.load(x), 2.0));
//!
//! let text = ptx_unparser::print(&module.finish()?);
//! assert!(text.starts_with(".version 6.0"));
//! assert!(text.contains("mul.rn.f32"));
//! # Ok::<(), ptx_emit::BuildError>(())
//! ```

#[doc(hidden)]
#[allow(missing_docs, reason = "only the expansion of `ptx!` uses it")]
pub mod template;

mod access;
mod aggregate;
mod alignment;
mod condition;
mod constant;
mod data;
mod error;
mod format;
mod function;
mod list;
mod mark;
mod module;
mod names;
mod pointer;
mod prototype;
mod types;
mod value;

pub use access::AccessMode;
pub use aggregate::Aggregate;
pub use condition::{Condition, LoopCondition};
pub use data::{Data, Global};
pub use error::BuildError;
pub use function::{
    Argument, Assign, Axis, FunctionBuilder, Guarded, If, Label, Loop, Relation, Select, Warp, edit_with_builder,
};
pub use list::List;
pub use module::{ModuleBuilder, SourceFile};
pub use pointer::Ptr;
pub use prototype::{Callee, Prototype};
pub use value::{Reg, Value};
