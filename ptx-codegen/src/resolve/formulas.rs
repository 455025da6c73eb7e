//! Compiles what a form computes: `@computes`.

use ptx_tables::{Computation, Expr as Code, Formula, Operation};

use super::expr::Compiler;
use super::{Result, leak, try_leak_all};
use crate::naming::field_name;
use crate::syntax::{Expr, ExprKind, Text};

impl Compiler<'_> {
    pub(super) fn computation(&self, result: Text, value: &Expr, when: &Option<Expr>) -> Result<&'static Computation> {
        Ok(leak(Computation {
            result: self.operand_name(result)?,
            formula: self.formula(value)?,
            when: when.as_ref().map(|when| self.over_modifiers(when, Self::number)).transpose()?,
            __non_exhaustive: (),
        }))
    }

    fn formula(&self, expr: &Expr) -> Result<&'static Formula> {
        if let Some((inner, definition)) = self.definition(expr)? {
            return inner.formula(definition);
        }
        let apply = |operation, arguments: &[&Expr]| {
            Ok(Formula::Apply(operation, try_leak_all(arguments.iter().map(|argument| self.formula(argument)))?))
        };
        let arguments: Vec<_> = expr.arguments.iter().collect();
        let named = Operation::ALL.iter().find(|&&(_, name, count)| (name, count) == (&*expr.head, arguments.len()));
        Ok(leak(match (expr.kind, &*expr.head, &arguments[..], named) {
            (ExprKind::Binary | ExprKind::Call, _, _, Some(&(operation, ..))) => apply(operation, &arguments)?,
            (ExprKind::Binary, ">", &[a, b], _) => apply(Operation::Less, &[b, a])?,
            (ExprKind::Binary, ">=", &[a, b], _) => apply(Operation::LessOrEqual, &[b, a])?,
            (ExprKind::Call, "not", [a], _) => {
                let all_ones = leak(Formula::Number(leak(Code::Const(-1))));
                Formula::Apply(Operation::Xor, leak([self.formula(a)?, all_ones]))
            }
            (ExprKind::If, _, [condition, then, otherwise], _) => Formula::If(
                self.over_modifiers(condition, Self::number)?,
                self.formula(then)?,
                self.formula(otherwise)?,
            ),
            (ExprKind::Name, name, ..) if self.operand_names.contains(&field_name(name)) => {
                Formula::Operand(self.operand_name(expr.head)?)
            }
            _ => Formula::Number(self.over_modifiers(expr, Self::number)?),
        }))
    }
}
