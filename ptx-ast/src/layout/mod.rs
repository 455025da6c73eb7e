//! How a tree is written as tokens and white space. It is here so that every node can implement `Display`.
//!
//! `ptx-unparser` runs the same [`Writer`] with sinks of its own. Nothing here is meant for users.

mod debug;
mod declaration;
mod display;
mod expr;
mod function;
mod sink;
mod statement;
mod writer;

pub use display::Layout;
pub use sink::Sink;
pub use writer::Writer;
