//! One module for each command.

pub mod check;
pub mod fmt;
pub mod requires;
pub mod retarget;
