//! The start of the program that `compiler.rs` writes. It takes the macro's statements before the builder would.

use std::cell::Cell;

use ptx::ast::{Operand, Statement};
use ptx::emit::template::{Target, Template, Variable};

thread_local!(static COMPARED: Cell<usize> = const { Cell::new(0) });

/// The text whose tree a template must have.
struct Expect(&'static str);

impl Target for Expect {
    fn append(&self, template: &Template, statements: &mut [Statement], _: &[&dyn Variable]) {
        assert_eq!(template.error(), None, "{}", self.0);
        assert_eq!(statements[..], [ptx::parse_statement(self.0).unwrap()], "{}", self.0);
        COMPARED.set(COMPARED.get() + 1);
    }
}

/// On its own, a list of one number would be read as a number in parentheses.
fn operand(text: &str) -> Operand {
    if text.starts_with('(') { text.into() } else { ptx::parse_operand(text).unwrap() }
}
