//! One operand against its slot.

use std::fmt::Display;

use ptx_ast::tables::{Accepts, Literals, Shape, SpecialRegister, TypeKind};
use ptx_ast::{
    Diagnostic, FunctionKind, ISA, Mnemonic, Modifier, Name, Offset, Operand, Select, Type, Value, features,
};

use super::Note;
use super::signature::Variant;
use super::slot::{Slot, Takes};
use crate::checker::Checker;
use crate::codes;
use crate::scopes::{Binding, Symbol, SymbolKind, for_each_name};
use crate::support::either;

/// Why an operand does not match.
pub(super) enum Fault {
    /// It has a name that is undeclared, or whose declaration is at fault.
    Unresolved,
    Wrong(Box<Diagnostic>),
}

impl From<Box<Diagnostic>> for Fault {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Wrong(error)
    }
}

pub(super) type Checked<T = ()> = Result<T, Fault>;

/// A name with what it means.
#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    pub name: &'a Name,
    pub binding: Binding,
    pub symbol: &'a Symbol,
}

/// Checks the operands of one instruction against one form.
pub(super) struct Operands<'a> {
    pub checker: &'a Checker<'a>,
    pub mnemonic: &'a Mnemonic,
    pub variant: &'a Variant,
    pub is_guarded: bool,
    pub notes: Vec<Note>,
}

/// The parts of an operand whose slot has parts, if it has the right brackets.
pub(super) fn parts<'o>(slot: &Slot, operand: &'o Operand) -> Option<&'o [Operand]> {
    match (slot.info.shape, operand) {
        (Shape::Tuple, Operand::Tuple(_)) | (Shape::Vector, Operand::Vector(_)) | (Shape::Pair, Operand::Pair(_)) => {
            Some(operand.children())
        }
        (Shape::Tuple, Operand::Address(_) | Operand::Element(_)) | (Shape::Pair, _) => {
            Some(std::slice::from_ref(operand))
        }
        _ => None,
    }
}

pub(super) fn component(selector: &Name) -> Option<u8> {
    let &[b'.', letter] = selector.as_bytes() else { return None };
    b"xyzwrgba".iter().position(|&known| known == letter).map(|index| index as u8 % 4)
}

/// Whether a selector picks a component of a vector, rather than bytes of a word.
pub(super) fn is_component(selector: &Name) -> bool {
    component(selector).is_some()
}

pub(super) fn literal_kind(value: Value) -> Literals {
    match value {
        Value::Signed(_) | Value::Unsigned(_) => Literals::INT,
        Value::Single(_) => Literals::SINGLE,
        Value::Double(_) => Literals::DOUBLE,
    }
}

impl<'a> Operands<'a> {
    pub fn check(&mut self, slot: &Slot, operand: &'a Operand) -> Checked {
        match (slot.info.shape, operand) {
            _ if !slot.layouts.is_empty() => self.with_parts(slot, operand),
            (Shape::List, Operand::List(_)) => self.anything(operand),
            (Shape::Address, _) => self.address(slot, operand),
            (Shape::Value, _) => self.value(slot, operand),
            _ => self.wrong_kind(slot, operand),
        }
    }

    fn with_parts(&mut self, slot: &Slot, operand: &'a Operand) -> Checked {
        let Some(parts) = parts(slot, operand) else { return self.wrong_kind(slot, operand) };
        let Some(layout) = slot.layouts.iter().find(|layout| layout.len() == parts.len()) else {
            return self.wrong_kind(slot, operand);
        };
        if slot.info.shape != Shape::Tuple {
            return layout.iter().zip(parts).try_for_each(|(slot, part)| self.check(slot, part));
        }
        self.sampler_is_present(slot, layout)?;
        layout.iter().zip(parts).try_for_each(|(slot, part)| self.tuple_part(slot, part))
    }

    /// Checks only that the names are declared and the constants have values.
    pub fn anything(&mut self, operand: &'a Operand) -> Checked {
        let mut is_resolved = true;
        for_each_name(operand, &mut |name| is_resolved &= self.lookup(name).is_ok());
        for part in std::iter::once(operand).chain(operand.children()) {
            self.evaluate(part)?;
        }
        if is_resolved { Ok(()) } else { Err(Fault::Unresolved) }
    }

    fn value(&mut self, slot: &Slot, operand: &'a Operand) -> Checked {
        let takes_name = Accepts::LABEL | Accepts::TARGETS | Accepts::METADATA | Accepts::CALLEE | Accepts::PROTOTYPE;
        match operand {
            Operand::Name(name) if slot.accepts(takes_name) => self.label(slot, self.lookup(name)?),
            _ if slot.accepts(takes_name) => self.wrong_kind(slot, operand),
            _ if slot.accepts(Accepts::ANY) => self.anything(operand),
            Operand::Name(name) if !slot.info.handles.is_empty() => self.handle(slot, self.lookup(name)?),
            Operand::Select(select) if !is_component(&select.selector) => self.selected(slot, select),
            Operand::Minus(inner) if slot.accepts(Accepts::MINUS) && is_register_like(inner) => self.value(slot, inner),
            _ if slot.accepts(Accepts::NEEDS_SELECTOR) => {
                self.fault(codes::OPERAND_KIND, slot, format_args!("needs a selector: {}", selectors(slot)))
            }
            Operand::Name(name) => self.name(slot, self.lookup(name)?),
            Operand::Select(_) if self.variant.has_selectors => {
                self.fault(codes::OPERAND_KIND, slot, "takes no component of a vector")
            }
            Operand::Offset(_)
                if self.variant.has_selectors && !(slot.info.selectors.is_empty() && slot.accepts(Accepts::IMM)) =>
            {
                self.wrong_kind(slot, operand)
            }
            Operand::Select(select) => {
                let named = self.component(select)?;
                self.register(slot, named, 0)
            }
            Operand::Not(inner)
                if slot.is_source() && slot.takes.registers.contains(Type::Pred) && is_register_like(inner) =>
            {
                self.negated(slot, inner)
            }
            Operand::Sink if slot.accepts(Accepts::SINK) => Ok(()),
            Operand::Offset(offset) if slot.is_source() && slot.accepts(Accepts::REG) => self.sum(slot, offset),
            Operand::Element(element) if slot.accepts(Accepts::SYMBOL) => {
                let array = self.element(element)?;
                self.name(slot, array)
            }
            Operand::Vector(elements) => self.vector(slot, elements),
            _ => match self.evaluate(operand)? {
                Some(value) if slot.lengths.contains(&0) => self.constant(slot, &slot.takes, operand, value),
                Some(value) if slot.overlooks_length(0) => {
                    self.constant(slot, &slot.takes, operand, value)?;
                    self.dubious(slot, format_args!("takes {}, not a constant", slot.describe_lengths()))
                }
                _ => self.wrong_kind(slot, operand),
            },
        }
    }

    fn label(&self, slot: &Slot, named: Named) -> Checked {
        let needed = match named.symbol.kind {
            SymbolKind::Label => Accepts::LABEL,
            SymbolKind::BranchTargets => Accepts::TARGETS,
            SymbolKind::Metadata => Accepts::METADATA,
            _ => Accepts::empty(),
        };
        // The check of the call has more to say about its operands.
        if slot.accepts(needed | Accepts::CALLEE | Accepts::PROTOTYPE) { Ok(()) } else { self.wrong_name(slot, named) }
    }

    fn name(&mut self, slot: &Slot, named: Named<'a>) -> Checked {
        let takes_any_value = slot.is_source()
            && slot.info.accepts.contains(Accepts::REG | Accepts::IMM)
            && slot.lengths.contains(&0)
            && slot.info.space.is_none()
            && !slot.has_fixed_type();
        match named.symbol.kind {
            SymbolKind::Special(special) => self.register(slot, named, special.lanes),
            SymbolKind::Variable(variable) if named.symbol.as_register().is_some() => {
                self.register(slot, named, variable.lanes)
            }
            SymbolKind::Variable(variable) if slot.accepts(Accepts::SYMBOL) => self.address_of(slot, named, &variable),
            SymbolKind::Function(kind) if slot.accepts(Accepts::FUNCTION) && slot.lengths.contains(&0) => {
                let is_kernel = kind == FunctionKind::Entry;
                self.notes.push(Note::Feature(if is_kernel {
                    features::KERNEL_ADDRESS
                } else {
                    features::FUNCTION_ADDRESS
                }));
                Ok(())
            }
            // ptxas takes a function's address for a constant of any type.
            SymbolKind::Function(_) if takes_any_value => Ok(()),
            _ => self.wrong_name(slot, named),
        }
    }

    /// A register or special register, or one component of it if `lanes` is 0.
    fn register(&mut self, slot: &Slot, named: Named<'a>, lanes: u8) -> Checked {
        if !slot.accepts(Accepts::REG) {
            return self.wrong_name(slot, named);
        }
        let types: Vec<_> = match named.symbol.kind {
            SymbolKind::Special(special) if slot.is_source() && slot.accepts(Accepts::SREG) => {
                self.special(named, special).collect()
            }
            SymbolKind::Special(_) => {
                let hint = if slot.is_source() { "copy it with `mov` first" } else { "it is read-only" };
                let message = format!("cannot be the special register `{}`: {hint}", named.name);
                return self.fault_about(codes::OPERAND_KIND, slot, named, message);
            }
            SymbolKind::Variable(variable)
                if lanes == 0 && slot.lengths.contains(&0) && slot.takes.registers.contains(variable.ty) =>
            {
                return Ok(());
            }
            SymbolKind::Variable(variable) => vec![variable.ty],
            _ => return self.wrong_name(slot, named),
        };
        let mut choices = slot.elements(lanes.into());
        if choices.iter().all(Option::is_none) {
            let message =
                format!("takes {}, but `{}` is {}", slot.describe_lengths(), named.name, named.symbol.describe());
            if !slot.overlooks_length(lanes.into()) {
                return self.fault_about(codes::VECTOR_LENGTH, slot, named, message);
            }
            self.dubious(slot, message)?;
            choices[0] = Some(slot.takes);
        }
        let fits = |takes: &Takes, ty| if lanes == 0 { takes.registers.contains(ty) } else { takes.fits_vector_of(ty) };
        if choices.iter().flatten().any(|takes| types.iter().any(|&ty| fits(takes, ty))) {
            return Ok(());
        }
        // Where a modifier asks for a predicate, ptxas cannot tell one from a pair of halves.
        if lanes == 0 && types[0] == Type::F16x2 && slot.takes.ty == Type::Pred.word() && !slot.has_fixed_type() {
            return self.dubious(slot, format_args!("takes `.pred`, but `{}` is `.f16x2`", named.name));
        }
        self.wrong_type(slot, choices.iter().flatten().next().unwrap_or(&slot.takes), named, types[0])
    }

    /// Notes the use of a special register, and gives the types that it may be read as, its own first.
    pub fn special(&mut self, named: Named, special: &'static SpecialRegister) -> impl Iterator<Item = Type> + use<> {
        if !special.gates.is_empty() {
            self.notes.push(Note::Special(special, named.binding.member));
        }
        std::iter::once(&special.ty).chain(special.narrow).filter_map(|&word| Type::from_word(word))
    }

    /// The vector register that `v.x` is a component of.
    pub fn component(&self, Select { name, selector }: &'a Select) -> Checked<Named<'a>> {
        let named = self.lookup(name)?;
        let lanes = match named.symbol.kind {
            SymbolKind::Special(special) => special.lanes,
            _ => named.symbol.as_register().map_or(0, |register| register.lanes),
        };
        if component(selector).is_some_and(|index| index < lanes) {
            return Ok(named);
        }
        let message = format!("`{name}` has no component `{selector}`: it is {}", named.symbol.describe());
        Err(Fault::Wrong(self.checker.error_about(codes::OPERAND_KIND, name, named.symbol, message).into()))
    }

    /// `a.b0`.
    fn selected(&mut self, slot: &Slot, select: &'a Select) -> Checked {
        let (named, selector) = (self.lookup(&select.name)?, &select.selector);
        match named.symbol.as_register() {
            Some(register) if register.lanes == 0 && slot.info.takes_selector(selector.as_str()) => {
                self.register(slot, named, 0)
            }
            Some(register) if register.lanes == 0 && !slot.info.selectors.is_empty() => {
                let message = format!("takes the selectors {}, not `{selector}`", selectors(slot));
                self.fault(codes::OPERAND_KIND, slot, message)
            }
            Some(register) if register.lanes == 0 => {
                self.fault(codes::OPERAND_KIND, slot, format_args!("takes no selector such as `{selector}`"))
            }
            _ => self.component(select).map(drop),
        }
    }

    /// `!p`.
    fn negated(&mut self, slot: &Slot, inner: &'a Operand) -> Checked {
        self.value(slot, inner)?;
        match inner.as_name().map(|name| self.lookup(name)).transpose()? {
            Some(named) if named.symbol.as_variable().is_none_or(|variable| variable.ty == Type::Pred) => Ok(()),
            _ => self.fault(codes::OPERAND_TYPE, slot, "can have `!` only before a predicate"),
        }
    }

    /// `name + constant`. ptxas asks little more than that predicates and numbers stay apart.
    fn sum(&mut self, slot: &Slot, Offset { name, offset }: &'a Offset) -> Checked {
        self.checker.integer_offset(Some(offset))?;
        let named = self.lookup(name)?;
        let wants_predicate = slot.takes.kind() == Some(TypeKind::Pred);
        let is_number = slot.lengths.contains(&0) && !wants_predicate;
        match (named.symbol.kind, named.symbol.as_register()) {
            (_, Some(register))
                if register.lanes == 0 && register.ty != Type::Pred && is_number && !slot.has_fixed_type() =>
            {
                Ok(())
            }
            (SymbolKind::Special(special), _) if special.lanes == 0 && is_number && slot.info.space.is_none() => {
                self.special(named, special).for_each(drop);
                Ok(())
            }
            (SymbolKind::Variable(_), None)
                if is_number && slot.takes.kind() != Some(TypeKind::Float) && slot.info.space.is_none() =>
            {
                Ok(())
            }
            _ => self.name(slot, named),
        }
    }

    pub fn evaluate(&self, operand: &Operand) -> Checked<Option<Value>> {
        match operand {
            Operand::Expr(expr) => Ok(Some(self.checker.evaluate(expr)?)),
            _ => Ok(operand.evaluate().and_then(Result::ok)),
        }
    }

    pub fn constant(&mut self, slot: &Slot, takes: &Takes, operand: &Operand, value: Value) -> Checked {
        if !slot.is_source() || !slot.accepts(Accepts::IMM) {
            return self.wrong_kind(slot, operand);
        }
        if !takes.literals.contains(literal_kind(value)) {
            return self.wrong_literal(slot, takes, value);
        }
        if let Value::Single(single) = value
            && takes.bits() > 32
        {
            let message = "a `0f` literal is not converted to 64 bits: its bits are padded with zeros";
            let help = format!("for {single:?}, write `{}`", ptx_ast::Float::from(f64::from(single)));
            let warning = Diagnostic::warning(codes::FLOAT_BITS, self.checker.origin, message).with_help(help);
            self.notes.extend((single.to_bits() != 0).then(|| Note::Report(warning.into())));
        }
        let ranges = slot.info.values;
        match value.as_integer() {
            Some(value) if !ranges.is_empty() && !ranges.iter().any(|&(low, high)| (low..=high).contains(&value)) => {
                let range =
                    |&(low, high): &(i64, i64)| if low == high { low.to_string() } else { format!("{low} to {high}") };
                let allowed = either(&ranges.iter().map(range).collect::<Vec<_>>());
                self.fault(codes::OPERAND_VALUE, slot, format_args!("must be {allowed}, not {value}"))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn lookup(&self, name: &'a Name) -> Checked<Named<'a>> {
        match self.checker.scopes.lookup(name) {
            None | Some((_, Symbol { kind: SymbolKind::Invalid, .. })) => Err(Fault::Unresolved),
            Some((binding, symbol)) => Ok(Named { name, binding, symbol }),
        }
    }
}

/// The messages.
impl Operands<'_> {
    #[cold]
    pub fn fault<T>(&self, code: &'static str, slot: &Slot, complaint: impl Display) -> Checked<T> {
        Err(Fault::Wrong(Diagnostic::error(code, self.checker.origin, self.sentence(slot, complaint)).into()))
    }

    #[cold]
    pub fn fault_about<T>(&self, code: &'static str, slot: &Slot, named: Named, complaint: impl Display) -> Checked<T> {
        Err(Fault::Wrong(
            self.checker.error_about(code, named.name, named.symbol, self.sentence(slot, complaint)).into(),
        ))
    }

    /// Lets pass, with a warning, what only gets through ptxas for want of a check.
    #[cold]
    pub fn dubious(&mut self, slot: &Slot, complaint: impl Display) -> Checked {
        let warning = Diagnostic::warning(codes::DUBIOUS_OPERAND, self.checker.origin, self.sentence(slot, complaint));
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
    fn wrong_literal(&self, slot: &Slot, takes: &Takes, value: Value) -> Checked {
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

fn is_register_like(operand: &Operand) -> bool {
    matches!(operand, Operand::Name(_) | Operand::Select(_))
}

fn selectors(slot: &Slot) -> String {
    either(&slot.info.selectors.iter().map(|selector| format!("`{selector}`")).collect::<Vec<_>>())
}
