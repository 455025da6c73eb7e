//! Inline assembly.

use ptx_ast::Operand;
use ptx_check::codes;

use super::FunctionBuilder;
use crate::List;
use crate::error::{Fault, Result};

impl FunctionBuilder<'_> {
    /// Parses statements from a template and appends them. They are checked like all others.
    ///
    /// As in CUDA, `%0`, `%1` and so on stand for the operands, and `%%` for `%`. Any other `%`, as in `%tid.x`, stays.
    /// A [`Ptr`](crate::Ptr) brings its own brackets. Put braces around a template that declares names.
    #[track_caller]
    pub fn asm(self, template: &str, operands: impl List<Operand>) {
        let operands = operands.into_vec();
        self.attempt(|emitter| {
            let text = substitute(template, &operands)?;
            let statements = ptx_parser::parse_statements(&text).map_err(|error| {
                let line = text.lines().nth(error.line.saturating_sub(1)).unwrap_or_default();
                Fault::from(*error.diagnostic).excerpt(line.trim())
            })?;
            statements.into_iter().for_each(|statement| emitter.adopt(statement, |_| true));
            Ok(())
        });
    }
}

fn substitute(mut template: &str, operands: &[Operand]) -> Result<String> {
    let mut text = String::new();
    while let Some((before, after)) = template.split_once('%') {
        text.push_str(before);
        template = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &after[..after.len() - template.len()];
        if digits.is_empty() {
            text.push('%');
            template = after.strip_prefix('%').unwrap_or(after);
            continue;
        }
        let Some(operand) = digits.parse().ok().and_then(|index: usize| operands.get(index)) else {
            let message = format!("the template has `%{digits}`, but the list of operands has {}", operands.len());
            return Err(Fault::new(codes::OPERAND_COUNT, message).help("the first operand is `%0`"));
        };
        text.push_str(&ptx_unparser::to_text(operand));
    }
    Ok(text + template)
}
