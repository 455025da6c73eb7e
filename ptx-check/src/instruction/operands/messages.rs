//! What is said of an operand that does not match.

use std::fmt::Display;

use ptx_ast::meaning::{Slot, Takes};
use ptx_ast::tables::Literals;
use ptx_ast::{Diagnostic, ISA, Operand, Type, Value};

use super::{Checked, Fault, Named, Note, Operands};
use crate::codes;

impl Operands<'_> {
    #[cold]
    pub fn fault<T>(&self, code: &'static str, slot: &Slot, complaint: impl Display) -> Checked<T> {
        Err(Fault::Wrong(Diagnostic::error(code, self.context.origin, self.sentence(slot, complaint)).into()))
    }

    #[cold]
    pub fn fault_about<T>(&self, code: &'static str, slot: &Slot, named: Named, complaint: impl Display) -> Checked<T> {
        Err(Fault::Wrong(
            self.context.error_about(code, named.name, named.symbol, self.sentence(slot, complaint)).into(),
        ))
    }

    /// Lets pass, with a warning, what only gets through ptxas for want of a check.
    #[cold]
    pub fn dubious(&mut self, slot: &Slot, complaint: impl Display) -> Checked {
        let warning = Diagnostic::warning(codes::DUBIOUS_OPERAND, self.context.origin, self.sentence(slot, complaint));
        self.notes.push(Note::Report(warning.into()));
        Ok(())
    }

    fn sentence(&self, slot: &Slot, complaint: impl Display) -> String {
        format!("operand `{}` of `{}` {complaint}", slot.info.name, self.mnemonic)
    }

    #[cold]
    pub fn wrong_kind<T>(&self, slot: &Slot, operand: &Operand) -> Checked<T> {
        let found = match operand {
            Operand::Name(name) => return self.wrong_name(slot, self.lookup(name)?),
            Operand::Sink => "`_`",
            Operand::Not(_) => "a negation with `!`",
            Operand::Minus(_) => "a negation with `-`",
            Operand::Select(_) => "a name with a selector",
            Operand::Offset(_) => "a sum",
            Operand::Address(_) => "an address",
            Operand::Element(_) => "an element of an array",
            Operand::Vector(_) => "this vector",
            Operand::Tuple(_) => "this list in square brackets",
            Operand::List(_) => "a list in parentheses",
            Operand::Pair(_) => "a pair with `|`",
            _ => "a constant",
        };
        self.fault(codes::OPERAND_KIND, slot, format_args!("takes {}, not {found}", slot.describe()))
    }

    #[cold]
    pub fn wrong_name<T>(&self, slot: &Slot, named: Named) -> Checked<T> {
        let complaint = format!("takes {}, but `{}` is {}", slot.describe(), named.name, named.symbol.describe());
        self.fault_about(codes::OPERAND_KIND, slot, named, complaint)
    }

    #[cold]
    pub fn wrong_type<T>(&self, slot: &Slot, takes: &Takes, named: Named, found: Type) -> Checked<T> {
        let complaint = format!("takes {}, but `{}` is `{found}`", takes.describe(), named.name);
        self.fault_about(codes::OPERAND_TYPE, slot, named, complaint).map_err(|fault| match fault {
            Fault::Wrong(error) if ISA.text(takes.ty).starts_with('.') => {
                Fault::Wrong(error.with_help(format!("a register here can be {}", takes.describe_registers())).into())
            }
            fault => fault,
        })
    }

    #[cold]
    pub fn wrong_literal(&self, slot: &Slot, takes: &Takes, value: Value) -> Checked {
        let found = match value {
            _ if takes.literals.is_empty() => "a constant; move it to a register first".into(),
            Value::Single(_) => "a `0f` literal".into(),
            Value::Double(_) if takes.literals.contains(Literals::SINGLE) => {
                "a 64-bit float; write a `0f` literal".into()
            }
            Value::Double(_) => "a float".into(),
            _ => format!("an integer; write `{}.0`", value.as_integer().unwrap_or(0)),
        };
        self.fault(codes::OPERAND_TYPE, slot, format_args!("takes {}, not {found}", takes.describe()))
    }
}
