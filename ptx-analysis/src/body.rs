//! The instructions of a function, through its nested blocks.

use ptx_ast::{Function, Statement, StatementKind};

/// The instructions of a function in source order, those in nested blocks and unknown ones included.
///
/// An instruction's position here is its *index*, by which [`Cfg`](crate::Cfg), [`DataFlow`](crate::DataFlow),
/// [`Liveness`](crate::Liveness) and [`Cursor`](crate::Cursor) refer to it.
pub fn instructions(function: &Function) -> impl Iterator<Item = &Statement> {
    statements(function.body.as_deref().unwrap_or_default()).filter(|statement| is_instruction(statement))
}

/// The statements of a block and of all blocks in it, in source order.
pub(crate) fn statements(block: &[Statement]) -> impl Iterator<Item = &Statement> {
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

#[inline]
pub(crate) fn is_instruction(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Instruction { .. } | StatementKind::UnknownInstruction(_))
}
