//! One module for each command.

pub mod cfg;
pub mod check;
pub mod dump;
pub mod explain;
pub mod extract;
pub mod fmt;
pub mod info;
pub mod link;
pub mod lint;
pub mod requires;
pub mod retarget;
pub mod spec;
pub mod strip;
pub mod unpack;

mod one_module;
