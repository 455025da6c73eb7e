//! Tells which of several equal names in a statement a fault is about.

use ptx_ast::{Name, Statement, Variable, Visit};

/// Counts the names that are spelled like `name`, up to that very one.
struct Namesakes<'a> {
    name: &'a Name,
    before: u32,
    is_reached: bool,
}

impl<'a> Visit<'a> for Namesakes<'_> {
    fn visit_name(&mut self, other: &'a Name) {
        self.is_reached |= std::ptr::eq(other, self.name);
        self.before += u32::from(!self.is_reached && other == self.name);
    }
}

/// How often the text of an instruction has this name before the operand that `name` is a part of.
#[cold]
pub(crate) fn in_instruction(statement: Option<&Statement>, name: &Name) -> u32 {
    let Some((statement, instruction)) = statement.and_then(|it| Some((it, it.instruction()?))) else { return 0 };
    let mut namesakes = Namesakes { name, before: 0, is_reached: false };
    namesakes.visit_statement(statement);
    let is_guard = statement.guard().is_some_and(|guard| std::ptr::eq(&guard.predicate, name));
    let is_opcode = instruction.opcode().info().name.split('.').next() == Some(name.as_str());
    if namesakes.is_reached && !is_guard { namesakes.before + u32::from(is_opcode) } else { 0 }
}

/// How often the `earlier` variables of a declaration have this name.
#[cold]
pub(crate) fn in_declaration(earlier: &[Variable], name: &Name) -> u32 {
    /// Every variable of a huge declaration may be at fault. Those after these point at the first of their name.
    const SEARCHED: usize = 256;
    if earlier.len() > SEARCHED {
        return 0;
    }
    earlier.iter().filter(|variable| variable.name == *name).count() as u32
}
