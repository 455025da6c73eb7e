//! The parser, from its public functions.

mod bytes;
mod directives;
mod entry_points;
mod fast_paths;
mod limits;
mod messages;
mod recovery;
mod unknown;

use ptx_ast::{Module, Statement};

fn kernel(statements: &str) -> String {
    format!(".entry k()\n{{\n{statements}\n}}\n")
}

/// The statements of a module's last function.
fn body(module: &Module) -> &[Statement] {
    module.functions().last().and_then(|function| function.body.as_ref()).unwrap()
}
