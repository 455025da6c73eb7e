//! One operand against its slot.

mod address;
mod messages;
mod vector;

use ptx_ast::meaning::{Slot, Takes};
use ptx_ast::names::{Binding, Symbol, SymbolId, SymbolKind};
use ptx_ast::tables::{Accepts, Feature, Literals, Shape, SpecialRegister, TypeKind, either};
use ptx_ast::{Diagnostic, FunctionKind, Mnemonic, Modifier, Name, Offset, Operand, Select, Type, Value, features};

use self::vector::{element_choices, fits_vector_of, overlooks_length};
use super::context::Context;
use super::variant::Variant;
use crate::codes;
use crate::faults::{evaluate, integer_offset};

/// Something that a valid operand entails.
pub(super) enum Note {
    Special(&'static SpecialRegister, Option<u32>),
    Feature(&'static Feature),
    FunctionAddress(SymbolId),
    UnifiedAddress,
    /// A fault that does not tell against the form.
    Report(Box<Diagnostic>),
    /// Likewise, a 32-bit address.
    NarrowAddress(Box<Diagnostic>),
}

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
    pub context: Context<'a>,
    pub mnemonic: &'a Mnemonic,
    pub variant: &'a Variant,
    pub notes: Vec<Note>,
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
        let Some((layout, parts)) = slot.parts(operand) else { return self.wrong_kind(slot, operand) };
        if slot.info.shape != Shape::Tuple {
            return layout.iter().zip(parts).try_for_each(|(slot, part)| self.check(slot, part));
        }
        self.sampler_is_present(slot, layout)?;
        layout.iter().zip(parts).try_for_each(|(slot, part)| self.tuple_part(slot, part))
    }

    /// Checks only that the names are declared and the constants have values.
    pub fn anything(&mut self, operand: &'a Operand) -> Checked {
        let mut is_resolved = true;
        operand.for_each_name(&mut |name| is_resolved &= self.lookup(name).is_ok());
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
            Operand::Select(select) if select.component().is_none() => self.selected(slot, select),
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
                Some(value) if overlooks_length(slot, 0) => {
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
                let feature = if is_kernel { features::KERNEL_ADDRESS } else { features::FUNCTION_ADDRESS };
                // ptxas checks the gates only in `mov`, which also reads special registers.
                self.notes.extend(slot.accepts(Accepts::SREG).then_some(Note::Feature(feature)));
                self.notes.push(Note::FunctionAddress(named.binding.symbol));
                Ok(())
            }
            // ptxas takes a function's address for a constant of any type, but crashes in `cvt`, which reads special
            // registers too.
            SymbolKind::Function(_) if takes_any_value && !slot.accepts(Accepts::SREG) => Ok(()),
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
        let mut choices = element_choices(slot, lanes.into());
        if choices.iter().all(Option::is_none) {
            let message =
                format!("takes {}, but `{}` is {}", slot.describe_lengths(), named.name, named.symbol.describe());
            if !overlooks_length(slot, lanes.into()) {
                return self.fault_about(codes::VECTOR_LENGTH, slot, named, message);
            }
            self.dubious(slot, message)?;
            choices[0] = Some(slot.takes);
        }
        let fits =
            |takes: &Takes, ty| if lanes == 0 { takes.registers.contains(ty) } else { fits_vector_of(takes, ty) };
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
        if !special.gates.is_empty() || special.directive.is_some() {
            self.notes.push(Note::Special(special, named.binding.member));
        }
        std::iter::once(&special.ty).chain(special.narrow).filter_map(|&word| Type::from_word(word))
    }

    /// The vector register that `v.x` is a component of.
    pub fn component(&self, select: &'a Select) -> Checked<Named<'a>> {
        let Select { name, selector } = select;
        let named = self.lookup(name)?;
        let lanes = match named.symbol.kind {
            SymbolKind::Special(special) => special.lanes,
            _ => named.symbol.as_register().map_or(0, |register| register.lanes),
        };
        if select.component().is_some_and(|index| index < lanes) {
            return Ok(named);
        }
        let message = format!("`{name}` has no component `{selector}`: it is {}", named.symbol.describe());
        Err(Fault::Wrong(self.context.error_about(codes::OPERAND_KIND, name, named.symbol, message).into()))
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
        integer_offset(self.context.origin, Some(offset))?;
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
            (SymbolKind::Function(_), _) => {
                self.fault_about(codes::OPERAND_KIND, slot, named, "cannot add to the address of a function")
            }
            _ => self.name(slot, named),
        }
    }

    pub fn evaluate(&self, operand: &Operand) -> Checked<Option<Value>> {
        match operand {
            Operand::Expr(expr) => Ok(Some(evaluate(self.context.origin, expr)?)),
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
            let warning = Diagnostic::warning(codes::FLOAT_BITS, self.context.origin, message).with_help(help);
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
        match self.context.scopes.lookup(name) {
            None | Some((_, Symbol { kind: SymbolKind::Invalid, .. })) => Err(Fault::Unresolved),
            Some((binding, symbol)) => Ok(Named { name, binding, symbol }),
        }
    }
}

fn is_register_like(operand: &Operand) -> bool {
    matches!(operand, Operand::Name(_) | Operand::Select(_))
}

fn selectors(slot: &Slot) -> String {
    either(&slot.info.selectors.iter().map(|selector| format!("`{selector}`")).collect::<Vec<_>>())
}
