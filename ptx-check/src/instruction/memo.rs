//! Remembers the shapes of instructions that have passed, so that most need no look at the tables.
//!
//! A shape is all that the check of an instruction reads: its opcode, its modifiers, the class of each operand, and the
//! [`Context`]. An operand with anything more to it has no class, and its instruction is checked in full every time.

use std::sync::atomic::{AtomicU64, Ordering};

use ptx_ast::tables::{Modifiers, Presence};
use ptx_ast::{Address, Expr, FloatKind, Function, Modifier, Name, Opcode, Operand, Select, StateSpace};

use super::operand::component;
use crate::checker::Checker;
use crate::scopes::SymbolKind;

/// Stands for everything around an instruction that its check depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Context(u64);

impl Checker<'_> {
    /// To be called whenever the function, the header or the options change.
    pub fn update_context(&mut self) {
        let header = match (&self.needs, self.header) {
            (Some(needs), _) => 1 << 60 | needs.epoch.0,
            (None, Some(header)) => (header.version.ordinal() as u64) << 8 | u64::from(header.target.index),
            (None, None) => 0,
        };
        let in_kernel = self.function.is_some_and(Function::is_kernel);
        let has_samplers = self.options.independent_samplers == Some(true);
        let flags = [in_kernel, has_samplers, self.options.narrow_addresses];
        self.context = Context(flags.into_iter().fold(header, |bits, flag| bits << 1 | u64::from(flag)));
    }
}

/// A number that no other collection of needs has: each must see every shape once for itself.
pub(crate) struct Epoch(u64);

impl Default for Epoch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// An instruction, as far as its check can tell it from others.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape([u64; 8]);

/// The bits of a class: a [`Kind`], a type, and nine more.
const CLASS_BITS: u32 = 21;

#[derive(Clone, Copy)]
enum Kind {
    Register = 1,
    Variable,
    RegisterAddress,
    VariableAddress,
    Vector,
    Special,
    Label,
    Integer,
    Float,
}

impl Shape {
    #[inline]
    pub fn of(
        checker: &Checker,
        is_guarded: bool,
        opcode: Opcode,
        modifiers: &Modifiers,
        fields: &[Option<&Operand>],
    ) -> Option<Self> {
        let (mut classes, mut presence) = (0u128, 0 as Presence);
        for field in fields {
            presence = presence << 1 | Presence::from(field.is_some());
            if let Some(operand) = field {
                classes = classes << CLASS_BITS | u128::from(class(checker, operand)?);
            }
        }
        let (&[a, b, c, d], []) = modifiers.0.as_chunks() else { return None };
        let [a, b, c, d] = [a, b, c, d].map(u64::from_le_bytes);
        let head = 1 << 33 | u64::from(is_guarded) << 32 | (opcode as u64) << 16 | u64::from(presence);
        let fits = fields.len() as u32 <= u128::BITS / CLASS_BITS || presence.count_ones() <= u128::BITS / CLASS_BITS;
        fits.then_some(Self([head, checker.context.0, classes as u64, (classes >> 64) as u64, a, b, c, d]))
    }

    #[inline]
    fn position(&self) -> usize {
        let [head, context, low, high, a, b, ..] = self.0;
        let mix = |a: u64, b: u64| (a ^ b.rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mix(mix(head, low) ^ mix(context, high).rotate_left(17), mix(a, b)) >> (u64::BITS - Memo::LENGTH.ilog2()))
            as usize
    }
}

#[inline]
fn pack(kind: Kind, ty: usize, detail: usize) -> Option<u32> {
    (ty < 1 << 8 && detail < 1 << 9).then_some((kind as u32) << 17 | (ty << 9 | detail) as u32)
}

#[inline(always)]
fn class(checker: &Checker, operand: &Operand) -> Option<u32> {
    match operand {
        Operand::Name(name) => name_class(checker, name, Kind::Register, Kind::Variable),
        Operand::Int(_) => pack(Kind::Integer, 0, 0),
        _ => compound_class(checker, operand),
    }
}

fn compound_class(checker: &Checker, operand: &Operand) -> Option<u32> {
    let scopes = &checker.scopes;
    match operand {
        Operand::Address(address) => match &**address {
            Address { base: Some(base), offset: offset @ (None | Some(Expr::Int(_))), unified: false } => {
                // The low bit of every name's class is free.
                let class = name_class(checker, base, Kind::RegisterAddress, Kind::VariableAddress)?;
                (class >> 17 != Kind::Label as u32).then_some(class | u32::from(offset.is_some()))
            }
            _ => None,
        },
        Operand::Float(float) => {
            pack(Kind::Float, (float.kind() == FloatKind::Single).into(), (float.bits() == 0).into())
        }
        Operand::Vector(elements) => {
            let scalar =
                |element: &Operand| Some(scopes.register(element.as_name()?).filter(|found| found.lanes == 0)?.ty);
            let (first, rest) = elements.split_first()?;
            let ty = scalar(first)?;
            rest.iter()
                .all(|element| scalar(element) == Some(ty))
                .then(|| pack(Kind::Vector, ty.index(), elements.len()))?
        }
        Operand::Select(select) => {
            let Select { name, selector } = &**select;
            let (binding, symbol) = scopes.lookup(name)?;
            let index = component(selector).filter(|_| matches!(symbol.kind, SymbolKind::Special(_)))?;
            pack(Kind::Special, binding.symbol.index(), index.into())
        }
        _ => None,
    }
}

#[inline(always)]
fn name_class(checker: &Checker, name: &Name, as_register: Kind, as_variable: Kind) -> Option<u32> {
    match &checker.scopes.symbol(name)?.kind {
        SymbolKind::Variable(found) if found.space == StateSpace::Reg => {
            pack(as_register, found.ty.index(), usize::from(found.lanes) << 1)
        }
        SymbolKind::Variable(found) => {
            let is_readable = found.space == StateSpace::Param && checker.has_returned(name, found.role);
            let flags = (found.role as usize) << 2 | usize::from(found.is_array) << 1 | usize::from(is_readable);
            pack(as_variable, found.ty.index(), found.space.index() << 5 | flags << 1)
        }
        SymbolKind::Label => pack(Kind::Label, 0, 0),
        _ => None,
    }
}

/// A table with one place for each shape. A clash only costs a full check.
pub(super) struct Memo(Box<[Shape]>);

impl Default for Memo {
    fn default() -> Self {
        Self(vec![Shape::default(); Self::LENGTH].into())
    }
}

impl Memo {
    const LENGTH: usize = 2048;

    #[inline]
    pub fn contains(&self, shape: &Shape) -> bool {
        self.0[shape.position()].0.iter().zip(shape.0).fold(0, |difference, (a, b)| difference | a ^ b) == 0
    }

    pub fn insert(&mut self, shape: Shape) {
        self.0[shape.position()] = shape;
    }
}
