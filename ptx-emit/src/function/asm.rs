//! Inline assembly.

use ptx_ast::{Name, Operand, Statement, VisitMut};
use ptx_check::codes;

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::mark::Mark;
use crate::template::Variable;
use crate::{Condition, List};

impl FunctionBuilder<'_> {
    /// Parses statements from a template and appends them, as [`emit`](Self::emit) does.
    ///
    /// As in CUDA, `%0`, `%1` and so on stand for the operands, and `%%` for `%`. Any other `%`, as in `%tid.x`, stays.
    /// A [`Ptr`](crate::Ptr) brings its own brackets. Put braces around a template that declares names. A literal in
    /// the template must fit its operand, and is never converted.
    #[track_caller]
    pub fn asm(self, template: &str, operands: impl List<Operand>) {
        let operands = operands.into_vec();
        self.attempt(|emitter| emitter.asm(None, template, &operands));
    }
}

impl Emitter<'_> {
    pub fn asm(&mut self, guard: Option<Condition>, template: &str, operands: &[Operand]) -> Result<()> {
        let (mut written, mut pointers) = (operands.to_vec(), Pointers(Vec::new()));
        self.claim(|claim| written.iter_mut().for_each(|operand| claim.visit_operand_mut(operand)))?;
        written.iter_mut().for_each(|operand| pointers.visit_operand_mut(operand));

        // The message for a faulty template should not show the stand-ins.
        let parsed = parse(template, &written).map_err(|fault| parse(template, operands).err().unwrap_or(fault));
        let mut statements = parsed?;
        StandIns(&pointers.0).visit_block_mut(&mut statements);
        let variables: Vec<_> = operands.iter().map(|operand| operand as &dyn Variable).collect();
        self.template(guard, &mut statements, &variables)
    }
}

/// Text keeps no marks, so the register of each pointer goes through the parser under this prefix and its number.
const STAND_IN: &str = "$$pointer";

/// Puts the stand-ins in, and collects what they stand for.
struct Pointers(Vec<Name>);

impl VisitMut for Pointers {
    fn visit_name_mut(&mut self, name: &mut Name) {
        if Mark::of(name).is_some() {
            let stand_in = Name::new(STAND_IN).with_number(self.0.len() as u32);
            self.0.push(std::mem::replace(name, stand_in));
        }
    }
}

/// Takes them out again.
struct StandIns<'a>(&'a [Name]);

impl VisitMut for StandIns<'_> {
    fn visit_name_mut(&mut self, name: &mut Name) {
        let index = name.as_str().strip_prefix(STAND_IN).and_then(|digits| digits.parse::<usize>().ok());
        if let Some(pointer) = index.and_then(|index| self.0.get(index)) {
            *name = pointer.clone();
        }
    }
}

fn parse(template: &str, operands: &[Operand]) -> Result<Vec<Statement>> {
    let text = substitute(template, operands)?;
    ptx_parser::parse_statements(&text).map_err(|error| {
        let line = text.lines().nth(error.line.saturating_sub(1)).unwrap_or_default();
        Fault::from(*error.diagnostic).excerpt(line.trim())
    })
}

fn substitute(mut template: &str, operands: &[Operand]) -> Result<String> {
    let mut text = String::new();
    while let Some((before, after)) = template.split_once('%') {
        text.push_str(before);
        template = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &after[..after.len() - template.len()];
        if digits.is_empty() {
            text.push('%');
            template = after.trim_prefix('%');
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
