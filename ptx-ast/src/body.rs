//! The instructions of a function, through its nested blocks.

use crate::{Function, Statement, StatementKind};

/// The instructions of a function in source order, those in nested blocks and unknown ones included.
///
/// An instruction's position here is its *index*, by which walks, analyses and the edit cursor refer to it.
pub fn instructions(function: &Function) -> impl Iterator<Item = &Statement> {
    statements(function.body.as_deref().unwrap_or_default()).filter(|statement| statement.is_instruction())
}

/// The statements of a block and of all blocks in it, in source order.
pub fn statements(block: &[Statement]) -> impl Iterator<Item = &Statement> {
    let (mut current, mut outer) = (block.iter(), Vec::new());
    std::iter::from_fn(move || {
        loop {
            let Some(statement) = current.next() else {
                current = outer.pop()?;
                continue;
            };
            if let StatementKind::Block(inner) = &statement.kind {
                outer.push(std::mem::replace(&mut current, inner.iter()));
            }
            return Some(statement);
        }
    })
}
