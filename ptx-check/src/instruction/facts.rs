//! Answers what rules and gates ask about operands.

use ptx_ast::meaning::ResolvedForm;
use ptx_ast::names::{Scopes, Symbol, SymbolKind, VariableRole};
use ptx_ast::tables::{Fact, Facts, TargetInfo};
use ptx_ast::{Modifier, Name, Operand, OperandFields, StateSpace, Value, Version};

use crate::support::Header;

pub(super) struct OperandFacts<'a> {
    pub scopes: &'a Scopes,
    pub form: &'a ResolvedForm,
    pub fields: &'a OperandFields<'a>,
    pub header: Option<Header>,
    pub in_kernel: bool,
    pub narrow_addresses: bool,
}

impl Facts for OperandFacts<'_> {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        self.header.map(|header| (header.version, header.target))
    }

    fn operand(&self, fact: Fact, name: &str) -> i64 {
        self.form.find(self.fields, name).map_or(0, |(_, operand)| self.fact(fact, operand))
    }
}

/// The name that an operand is built on.
fn base(operand: &Operand) -> Option<&Name> {
    match operand {
        Operand::Name(name) => Some(name),
        Operand::Select(select) => Some(&select.name),
        Operand::Offset(offset) => Some(&offset.name),
        Operand::Address(address) => address.base.as_ref(),
        Operand::Element(element) => Some(&element.array),
        _ => operand.children().iter().find_map(base),
    }
}

impl OperandFacts<'_> {
    fn fact(&self, fact: Fact, operand: &Operand) -> i64 {
        let symbol = || Some(self.scopes.lookup(base(operand)?)?.1);
        let kind = || symbol().map(|symbol| symbol.kind);
        let is_register = || symbol().and_then(Symbol::as_register).is_some();
        let in_memory = || symbol().and_then(Symbol::as_variable).filter(|_| !is_register());
        match fact {
            Fact::Has => 1,
            Fact::Reg => is_register().into(),
            Fact::Imm => {
                (operand.evaluate().is_some() || operand.as_address().is_some_and(|a| a.base.is_none())).into()
            }
            Fact::Sink => (*operand == Operand::Sink || operand.children().contains(&Operand::Sink)).into(),
            Fact::Sreg => matches!(kind(), Some(SymbolKind::Special(_))).into(),
            Fact::Symbol => (in_memory().is_some() || matches!(kind(), Some(SymbolKind::Function(_)))).into(),
            Fact::Passed => {
                let parameter = in_memory().filter(|variable| variable.space == StateSpace::Param);
                parameter.is_some_and(|it| !self.in_kernel || it.role == VariableRole::Plain).into()
            }
            Fact::Narrow => self.narrow_addresses.into(),
            Fact::Negated => matches!(operand, Operand::Not(_) | Operand::Minus(_)).into(),
            Fact::Selected => match operand {
                Operand::Minus(inner) => self.fact(fact, inner),
                _ => matches!(operand, Operand::Select(select) if select.component().is_none()).into(),
            },
            Fact::Value => {
                let constants =
                    std::iter::once(operand).chain(operand.children()).filter_map(|part| part.evaluate()?.ok());
                constants.filter_map(Value::as_integer).find(|&value| value != 0).unwrap_or(0)
            }
            Fact::Len => match (operand, kind()) {
                (Operand::Vector(elements) | Operand::List(elements), _) => elements.len() as i64,
                (Operand::Name(_), Some(SymbolKind::Special(special))) => special.lanes.into(),
                (Operand::Name(_), Some(SymbolKind::Variable(variable))) if is_register() => variable.lanes.into(),
                _ => 0,
            },
            Fact::Type if matches!(operand, Operand::Vector(_)) => {
                let mut types = operand.children().iter().map(|element| self.fact(fact, element));
                types.next().filter(|&first| types.all(|ty| ty == first)).unwrap_or(0)
            }
            Fact::Type => match kind() {
                Some(SymbolKind::Variable(variable)) => variable.ty.word().0.into(),
                Some(SymbolKind::Special(special)) => special.ty.0.into(),
                _ => 0,
            },
            Fact::Space => in_memory().map_or(0, |variable| variable.space.word().0.into()),
            _ => unreachable!("{fact:?} is missing from `OperandFacts`"),
        }
    }
}
