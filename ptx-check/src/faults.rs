//! Faults that both declarations and operands can have.

use ptx_ast::names::Symbol;
use ptx_ast::{Diagnostic, Expr, Name, Origin, Statement, Value};

use crate::{codes, focus};

/// An error at a name in the node at `origin`, which may be a `statement`. It also shows the declaration of `symbol`.
#[cold]
pub(crate) fn error_about(
    origin: Origin,
    statement: Option<&Statement>,
    code: &'static str,
    name: &Name,
    symbol: &Symbol,
    message: String,
) -> Diagnostic {
    let mut error = Diagnostic::error(code, origin, message).with_focus(name.as_str());
    error.occurrence = focus::in_instruction(statement, name);
    if symbol.origin == Origin::Unknown { error } else { error.with_related(symbol.origin, "declared here") }
}

/// The value of a constant expression.
pub(crate) fn evaluate(origin: Origin, expr: &Expr) -> Result<Value, Box<Diagnostic>> {
    expr.evaluate().map_err(|error| Diagnostic::error(codes::CONSTANT, origin, error.to_string()).into())
}

/// Checks that an offset or index is an integer.
#[inline]
pub(crate) fn integer_offset(origin: Origin, offset: Option<&Expr>) -> Result<(), Box<Diagnostic>> {
    match offset {
        None | Some(Expr::Int(_)) => Ok(()),
        Some(expr) if evaluate(origin, expr)?.as_integer().is_some() => Ok(()),
        Some(_) => Err(Diagnostic::error(codes::CONSTANT, origin, "an offset must be an integer").into()),
    }
}
