//! The nodes of the tree. All are re-exported from the crate's root.

mod debug;
mod declaration;
mod equality;
mod expr;
mod function;
mod module;
mod node;
mod operand;
mod operand_text;
mod statement;
mod trivia;

pub use debug::*;
pub use declaration::*;
pub use expr::*;
pub use function::*;
pub use module::*;
pub use node::*;
pub use operand::*;
pub use statement::*;
pub use trivia::*;
