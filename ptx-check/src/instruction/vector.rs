//! Vectors in braces.
//!
//! ptxas gives a vector one type, and matches that with the operand: the type of its elements if they all have the same,
//! and untyped bits otherwise. Each element need only get along with the one before it.

use ptx_ast::tables::{Accepts, TypeKind};
use ptx_ast::{Modifier, Operand, Type, Value};

use super::operand::{Checked, Named, Operands};
use super::slot::{Slot, Takes, bit_type};
use crate::codes;
use crate::scopes::SymbolKind;

impl Slot {
    /// What each element takes in a vector of this length: as one of several values, and as a part of one value.
    pub fn elements(&self, length: usize) -> [Option<Takes>; 2] {
        let can_pack = self.accepts(Accepts::PACK) && matches!(length, 2 | 4) && self.lengths.contains(&0);
        let part = can_pack.then(|| bit_type(self.takes.bits() / length as u32)).flatten();
        [self.lengths.contains(&length).then_some(self.takes), part.map(|ty| Takes::new(ty.word(), false))]
    }
}

impl Takes {
    /// Whether it takes a vector of this type. Unlike a scalar, a vector of integers can stand for floats.
    pub fn fits_vector_of(&self, ty: Type) -> bool {
        self.registers.contains(ty)
            || self.kind() == Some(TypeKind::Float)
                && !self.literals.is_empty()
                && matches!(ty.kind(), TypeKind::Signed | TypeKind::Unsigned)
                && self.fits_bits_of(ty)
    }

    fn fits_bits_of(&self, ty: Type) -> bool {
        self.registers.contains(bit_type(ty.bits()).unwrap_or(ty))
    }
}

#[derive(Clone, Copy)]
enum Element<'a> {
    Register(Named<'a>, Type),
    Constant(Value),
}

/// Elements of different classes cannot be neighbours. Untyped bits have none.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Integer,
    Float,
    PackedFloat,
    Predicate,
}

impl Element<'_> {
    fn class(self) -> Option<Class> {
        match self {
            Self::Constant(value) => Some(if value.as_integer().is_some() { Class::Integer } else { Class::Float }),
            Self::Register(_, Type::F16x2) => Some(Class::PackedFloat),
            Self::Register(_, ty) => match ty.kind() {
                TypeKind::Bits => None,
                TypeKind::Float => Some(Class::Float),
                TypeKind::Pred => Some(Class::Predicate),
                _ => Some(Class::Integer),
            },
        }
    }
}

impl<'a> Operands<'a> {
    pub fn vector(&mut self, slot: &Slot, elements: &'a [Operand]) -> Checked {
        let choices = slot.elements(elements.len());
        if elements.is_empty() || choices.iter().all(Option::is_none) {
            let complaint = format!("takes {}, but has a vector of {}", slot.describe_lengths(), elements.len());
            return self.fault(codes::VECTOR_LENGTH, slot, complaint);
        }

        let (mut first_register, mut first_constant, mut previous) = (None, None, None::<Element>);
        let (mut is_uniform, mut starts_with_constant) = (true, false);
        for operand in elements {
            let Some(element) = self.vector_element(slot, operand)? else { continue };
            match (element, first_register) {
                // A repeat of the type so far cannot clash.
                (Element::Register(_, ty), Some((_, first))) if ty == first && is_uniform => continue,
                (Element::Register(named, ty), Some((other, first))) if ty.bits() != Type::bits(first) => {
                    let Named { name: other, .. } = other;
                    let complaint = format!(
                        "has elements of different sizes: `{other}` is `{first}`, and `{}` is `{ty}`",
                        named.name
                    );
                    return self.fault_about(codes::OPERAND_TYPE, slot, named, complaint);
                }
                (Element::Register(named, ty), None) => first_register = Some((named, ty)),
                (Element::Register(..), Some(_)) => is_uniform = false,
                (Element::Constant(value), _) => {
                    first_constant.get_or_insert((operand, value));
                    starts_with_constant |= previous.is_none();
                    is_uniform = false;
                }
            }
            let classes = previous.replace(element).and_then(Element::class).zip(element.class());
            if classes.is_some_and(|(a, b)| a != b) && !slot.accepts(Accepts::MIXED) {
                return self.fault(codes::OPERAND_TYPE, slot, "mixes integers, floats or predicates in one vector");
            }
        }

        let mut choices = choices.iter().flatten();
        let preferred = choices.clone().next().unwrap_or(&slot.takes);
        match (first_register, first_constant) {
            (Some((named, ty)), _) => {
                // A leading integer leaves ptxas without a size to compare.
                let is_sizeless =
                    starts_with_constant && first_constant.is_some_and(|(_, value)| value.as_integer().is_some());
                let fits = |takes: &Takes| if is_uniform { takes.fits_vector_of(ty) } else { takes.fits_bits_of(ty) };
                if choices.any(|takes| fits(takes) || is_sizeless && !takes.literals.is_empty()) {
                    return Ok(());
                }
                self.wrong_type(slot, preferred, named, ty)
            }
            (None, Some((operand, value))) => self.constant(slot, preferred, operand, value),
            (None, None) => self.fault(codes::OPERAND_KIND, slot, "needs an element other than `_`"),
        }
    }

    /// The element, or `None` for `_`.
    #[inline]
    fn vector_element(&mut self, slot: &Slot, operand: &'a Operand) -> Checked<Option<Element<'a>>> {
        let (named, is_whole) = match operand {
            Operand::Name(name) => (self.lookup(name)?, true),
            Operand::Select(select) => (self.component(select)?, false),
            Operand::Sink if slot.accepts(Accepts::SINK) => return Ok(None),
            _ => {
                return match self.evaluate(operand)? {
                    Some(value) if slot.is_source() && slot.accepts(Accepts::IMM) => Ok(Some(Element::Constant(value))),
                    _ => self.fault(codes::OPERAND_KIND, slot, "has an element that is not a register"),
                };
            }
        };
        let ty = match (named.symbol.as_register(), &named.symbol.kind) {
            (Some(register), _) if register.lanes == 0 || !is_whole => Some(register.ty),
            (_, &SymbolKind::Special(special)) if slot.is_source() && (special.lanes == 0 || !is_whole) => {
                self.special(named, special).next()
            }
            _ => None,
        };
        match ty {
            Some(ty) if slot.accepts(Accepts::REG) => Ok(Some(Element::Register(named, ty))),
            _ => {
                let complaint =
                    format!("cannot have `{}` as an element: it is {}", named.name, named.symbol.describe());
                self.fault_about(codes::OPERAND_KIND, slot, named, complaint)
            }
        }
    }
}
