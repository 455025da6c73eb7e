//! Vectors in braces.
//!
//! ptxas gives a vector one type, and matches that with the operand: the type of its elements if they all have the same,
//! and untyped bits otherwise. Each element need only get along with the one before it. In a `mixed` operand,
//! each element stands alone instead.

use ptx_ast::meaning::{Slot, Takes};
use ptx_ast::names::SymbolKind;
use ptx_ast::tables::{Accepts, TypeKind};
use ptx_ast::{Modifier, Name, Operand, Type, Value};

use super::{Checked, Named, Operands};
use crate::codes;

/// What each element takes in a vector of this length: as one of several values, and as a piece of one value.
pub(super) fn element_choices(slot: &Slot, length: usize) -> [Option<Takes>; 2] {
    [
        slot.lengths.contains(&length).then_some(slot.takes),
        slot.piece_type(length).map(|ty| Takes::new(ty.word(), false)),
    ]
}

/// Whether ptxas lets this length pass, though it is a vector for a scalar or the reverse.
pub(super) fn overlooks_length(slot: &Slot, length: usize) -> bool {
    slot.accepts(Accepts::LAX) && slot.lengths.contains(&0) == (length > 0)
}

/// Whether a vector of this type will do. Unlike a scalar, a vector of integers can stand for floats.
pub(super) fn fits_vector_of(takes: &Takes, ty: Type) -> bool {
    takes.registers.contains(ty)
        || takes.kind() == Some(TypeKind::Float)
            && !takes.literals.is_empty()
            && matches!(ty.kind(), TypeKind::Signed | TypeKind::Unsigned)
            && fits_bits_of(takes, ty)
}

fn fits_bits_of(takes: &Takes, ty: Type) -> bool {
    takes.registers.contains(Type::untyped(width(ty)).unwrap_or(ty))
}

/// Whether it picks bytes or halves of a register, such as `.b3210` or `.h1`.
fn is_video_selector(selector: &Name) -> bool {
    let (highest, most, digits) = match selector.as_bytes() {
        [b'.', b'b', digits @ ..] => (b'7', 4, digits),
        [b'.', b'h', digits @ ..] => (b'3', 2, digits),
        _ => return false,
    };
    digits.len() <= most && digits.iter().all(|digit| (b'0'..=highest).contains(digit))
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

/// The size that a register has in a vector.
fn width(ty: Type) -> u32 {
    if ty == Type::Pred { 32 } else { ty.bits() }
}

impl Element<'_> {
    /// Integer constants have no type.
    fn ty(self) -> Option<Type> {
        match self {
            Self::Register(_, ty) => Some(ty),
            Self::Constant(Value::Single(_)) => Some(Type::F32),
            Self::Constant(Value::Double(_)) => Some(Type::F64),
            Self::Constant(_) => None,
        }
    }

    fn class(self) -> Option<Class> {
        match self.ty().map(|ty| (ty, ty.kind())) {
            Some((Type::F16x2, _)) => Some(Class::PackedFloat),
            Some((_, TypeKind::Bits)) => None,
            Some((_, TypeKind::Float)) => Some(Class::Float),
            Some((_, TypeKind::Pred)) => Some(Class::Predicate),
            _ => Some(Class::Integer),
        }
    }
}

impl<'a> Operands<'a> {
    pub fn vector(&mut self, slot: &Slot, elements: &'a [Operand]) -> Checked {
        let mut choices = element_choices(slot, elements.len());
        if elements.is_empty() || choices.iter().all(Option::is_none) {
            let complaint = format!("takes {}, but has a vector of {}", slot.describe_lengths(), elements.len());
            if elements.is_empty() || !overlooks_length(slot, elements.len()) {
                return self.fault(codes::VECTOR_LENGTH, slot, complaint);
            }
            self.dubious(slot, complaint)?;
            choices[0] = Some(slot.takes);
        }

        let preferred = choices.iter().flatten().next().unwrap_or(&slot.takes);
        if slot.accepts(Accepts::MIXED) && elements.iter().any(|element| *element != Operand::Sink) {
            return elements.iter().try_for_each(|operand| match self.vector_element(slot, operand)? {
                Some(Element::Register(named, ty)) if !preferred.registers.contains(ty) => {
                    self.wrong_type(slot, preferred, named, ty)
                }
                Some(Element::Constant(value)) => self.constant(slot, preferred, operand, value),
                _ => Ok(()),
            });
        }

        let (mut first, mut previous) = (None::<(&Operand, Element)>, None::<Element>);
        let (mut first_register, mut is_uniform) = (None::<(Named, Type)>, true);
        for operand in elements {
            let Some(element) = self.vector_element(slot, operand)? else { continue };
            first.get_or_insert((operand, element));
            if let Element::Register(named, ty) = element {
                let (other, other_ty) = *first_register.get_or_insert((named, ty));
                if ty != other_ty && width(ty) != width(other_ty) {
                    let (name, other) = (named.name, other.name);
                    let complaint =
                        format!("has elements of different sizes: `{other}` is `{other_ty}`, and `{name}` is `{ty}`");
                    return self.fault_about(codes::OPERAND_TYPE, slot, named, complaint);
                }
            }
            if let Some(previous) = previous.replace(element).filter(|previous| previous.ty() != element.ty()) {
                is_uniform = false;
                if previous.class().zip(element.class()).is_some_and(|(a, b)| a != b) {
                    return self.fault(codes::OPERAND_TYPE, slot, "mixes integers, floats or predicates in one vector");
                }
            }
        }

        let Some((operand, first)) = first else {
            return self.fault(codes::OPERAND_KIND, slot, "needs an element other than `_`");
        };
        // A leading constant leaves ptxas without a size to compare.
        let leads = |takes: &Takes| match first {
            Element::Constant(value) if value.as_integer().is_some() => !takes.literals.is_empty(),
            Element::Constant(_) => takes.kind() == Some(TypeKind::Float) && !takes.literals.is_empty(),
            Element::Register(..) => false,
        };
        match (first_register, first) {
            (Some((named, ty)), _) => {
                let fits = |takes: &Takes| if is_uniform { fits_vector_of(takes, ty) } else { fits_bits_of(takes, ty) };
                let is_taken = choices.iter().flatten().any(|takes| fits(takes) || leads(takes));
                if is_taken { Ok(()) } else { self.wrong_type(slot, preferred, named, ty) }
            }
            (None, Element::Constant(value)) => self.constant(slot, preferred, operand, value),
            (None, Element::Register(..)) => Ok(()),
        }
    }

    /// The element, or `None` for `_`.
    #[inline]
    fn vector_element(&mut self, slot: &Slot, operand: &'a Operand) -> Checked<Option<Element<'a>>> {
        let (named, is_whole) = match operand {
            Operand::Name(name) => (self.lookup(name)?, true),
            Operand::Select(select) if select.component().is_none() && !slot.accepts(Accepts::MIXED) => {
                let named = self.lookup(&select.name)?;
                if named.symbol.as_register().is_none_or(|register| register.ty.bits() != 32) {
                    self.component(select)?;
                }
                let complaint = format!("takes no selector such as `{}` on an element", select.selector);
                // ptxas crashes where it has to pack the elements.
                if !is_video_selector(&select.selector) || slot.is_source() && slot.piece_type(2).is_some() {
                    return self.fault(codes::OPERAND_KIND, slot, complaint);
                }
                self.dubious(slot, complaint)?;
                (named, true)
            }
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
            (_, &SymbolKind::Special(special))
                if (special.lanes == 0 || !is_whole) && (slot.is_source() || !slot.accepts(Accepts::MIXED)) =>
            {
                if !slot.is_source() {
                    self.dubious(slot, format_args!("writes to `{}`, which is read-only", named.name))?;
                }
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
