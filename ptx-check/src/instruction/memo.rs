//! Remembers the shapes of instructions that have passed, so that most need no look at the tables.
//!
//! A shape is all that the check of an instruction reads: its opcode, its modifiers, the class of each operand, and the
//! [`Context`]. An operand with anything more to it has no class, and its instruction is checked in full every time.
//! A debug build checks every instruction in full, and asserts that the memo agrees.

use ptx_ast::names::SymbolKind;
use ptx_ast::tables::Presence;
use ptx_ast::{Address, Expr, FloatKind, Instruction, Modifier, Name, Operand, StateSpace};

use super::context::Context;

/// An instruction, as far as its check can tell it from others.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape([u64; 8]);

/// The bits of a class: a [`Kind`], a type, and nine more.
const CLASS_BITS: u32 = 21;

#[derive(Clone, Copy)]
enum Kind {
    Register = 1,
    RegisterAddress,
    Vector,
    Special,
    Label,
    Integer,
    Float,
    // Only these two have the top bit of a class.
    Variable = 8,
    VariableAddress,
}

impl Shape {
    /// `setting` is the key of the context's setting.
    #[inline(always)]
    pub fn of(context: &Context, setting: u64, instruction: &Instruction) -> Option<Self> {
        // The classes stand for the scopes and for what has been returned.
        let Context { scopes: _, returned: _, setting: _, is_guarded, origin: _, statement: _ } = *context;
        let (opcode, modifiers) = (instruction.opcode(), instruction.modifiers());
        let fields = &instruction.operand_fields()[..opcode.info().operands.len()];
        let (mut classes, mut presence) = (0u128, 0 as Presence);
        for field in fields {
            presence = presence << 1 | Presence::from(field.is_some());
            if let Some(operand) = field {
                classes = classes << CLASS_BITS | u128::from(class(context, operand)?);
            }
        }
        let (&[a, b, c, d], []) = modifiers.0.as_chunks() else { return None };
        let [a, b, c, d] = [a, b, c, d].map(u64::from_le_bytes);
        let head = 1 << 33 | u64::from(is_guarded) << 32 | (opcode as u64) << 16 | u64::from(presence);
        let fits = fields.len() as u32 <= u128::BITS / CLASS_BITS || presence.count_ones() <= u128::BITS / CLASS_BITS;
        fits.then_some(Self([head, setting, classes as u64, (classes >> 64) as u64, a, b, c, d]))
    }

    /// Whether an operand is a variable in memory, or an address in one.
    #[inline]
    pub fn names_variable(&self) -> bool {
        const TOP_BITS: u128 = {
            let (mut bits, mut end) = (0, CLASS_BITS);
            while end <= u128::BITS {
                bits |= 1 << (end - 1);
                end += CLASS_BITS;
            }
            bits
        };
        let [_, _, low, high, ..] = self.0;
        (u128::from(high) << 64 | u128::from(low)) & TOP_BITS != 0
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
fn class(context: &Context, operand: &Operand) -> Option<u32> {
    match operand.as_name().and_then(|name| context.scopes.obvious_register(name)) {
        Some(ty) => pack(Kind::Register, ty.index(), 0),
        None if matches!(operand, Operand::Int(_)) => pack(Kind::Integer, 0, 0),
        None => other_class(context, operand),
    }
}

#[inline(never)]
fn other_class<'a>(context: &Context, operand: &'a Operand) -> Option<u32> {
    let scopes = context.scopes;
    match operand {
        Operand::Name(name) => name_class(context, name, Kind::Register, Kind::Variable),
        Operand::Address(address) => match &**address {
            Address { base: Some(base), offset: offset @ (None | Some(Expr::Int(_))), unified: false } => {
                // The low bit of every name's class is free.
                let class = name_class(context, base, Kind::RegisterAddress, Kind::VariableAddress)?;
                (class >> 17 != Kind::Label as u32).then_some(class | u32::from(offset.is_some()))
            }
            _ => None,
        },
        Operand::Float(float) => {
            pack(Kind::Float, (float.kind() == FloatKind::Single).into(), (float.bits() == 0).into())
        }
        Operand::Vector(elements) => {
            let looked_up = |name| Some(scopes.register(name).filter(|found| found.lanes == 0)?.ty);
            let scalar = |element: &'a Operand| {
                let name = element.as_name()?;
                scopes.obvious_register(name).or_else(|| looked_up(name))
            };
            let (first, rest) = elements.split_first()?;
            let ty = scalar(first)?;
            rest.iter()
                .all(|element| scalar(element) == Some(ty))
                .then(|| pack(Kind::Vector, ty.index(), elements.len()))?
        }
        Operand::Select(select) => {
            let (binding, symbol) = scopes.lookup(&select.name)?;
            let index = select.component().filter(|_| matches!(symbol.kind, SymbolKind::Special(_)))?;
            pack(Kind::Special, binding.symbol.index(), index.into())
        }
        _ => None,
    }
}

#[inline(always)]
fn name_class(context: &Context, name: &Name, as_register: Kind, as_variable: Kind) -> Option<u32> {
    match &context.scopes.symbol(name)?.kind {
        SymbolKind::Variable(found) if found.space == StateSpace::Reg => {
            pack(as_register, found.ty.index(), usize::from(found.lanes) << 1)
        }
        SymbolKind::Variable(found) => {
            let is_readable = found.space == StateSpace::Param && context.has_returned(name, found.role);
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
