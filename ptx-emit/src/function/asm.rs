//! Inline assembly.

use ptx_ast::names::{Scopes, SymbolKind, walk_function};
use ptx_ast::{Function, Name, Operand, Signature, Statement, VisitMut};
use ptx_check::codes;

use super::{Emitter, FunctionBuilder};
use crate::List;
use crate::error::{Fault, Result};
use crate::mark::Mark;

impl FunctionBuilder<'_> {
    /// Parses statements from a template and appends them, as [`emit`](Self::emit) does.
    ///
    /// As in CUDA, `%0`, `%1` and so on stand for the operands, and `%%` for `%`. Any other `%`, as in `%tid.x`, stays.
    /// A [`Ptr`](crate::Ptr) brings its own brackets. Put braces around a template that declares names. A literal in
    /// the template must fit its operand, and is never converted.
    #[track_caller]
    pub fn asm(self, template: &str, operands: impl List<Operand>) {
        let operands = operands.into_vec();
        self.attempt(|emitter| emitter.asm(template, &operands));
    }
}

impl Emitter<'_> {
    fn asm(&mut self, template: &str, operands: &[Operand]) -> Result<()> {
        let (mut written, mut pointers) = (operands.to_vec(), Pointers(Vec::new()));
        self.claim(|claim| written.iter_mut().for_each(|operand| claim.visit_operand_mut(operand)))?;
        written.iter_mut().for_each(|operand| pointers.visit_operand_mut(operand));

        // The message for a faulty template should not show the stand-ins.
        let parsed = parse(template, &written).map_err(|fault| parse(template, operands).err().unwrap_or(fault));
        let mut statements = parsed?;
        StandIns(&pointers.0).visit_block_mut(&mut statements);
        let statements = self.refuse_hidden(statements, operands)?;
        statements.into_iter().for_each(|statement| self.adopt(statement, Some(operands)));
        Ok(())
    }

    /// A declaration in the template would silently take the place of an operand with the same name.
    fn refuse_hidden(&self, statements: Vec<Statement>, operands: &[Operand]) -> Result<Vec<Statement>> {
        if statements.iter().all(Statement::is_instruction) {
            return Ok(statements);
        }
        let mut handles = Vec::new();
        operands.iter().for_each(|operand| operand.for_each_name(&mut |name| handles.push(name)));
        // A clash with the builder's own names is reported where they are declared.
        handles.retain(|name| Mark::of(name).is_some() && !self.draft.prefixes.made(name.as_str()));

        let (template, mut hidden) = (Function::func("template", Signature::default(), statements), None);
        walk_function(&template, &mut Scopes::new(), |place| {
            let declared = place.uses().filter(|(_, symbol)| {
                symbol.is_some_and(|symbol| !matches!(symbol.kind, SymbolKind::Special(_) | SymbolKind::Function(_)))
            });
            hidden = hidden.or(declared.map(|(name, _)| name).find(|name| handles.contains(name)));
        });
        match hidden {
            Some(name) => Err(Fault::new(codes::DUPLICATE, format!("the template hides its operand `{name}`"))),
            None => Ok(template.body.unwrap_or_default()),
        }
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
