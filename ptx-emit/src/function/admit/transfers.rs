//! Rewrites the loads and stores that the target lacks, or that ptxas gets wrong.

use ptx_ast::instructions::Mov;
use ptx_ast::{Instruction, Modifier, Name, Operand, StateSpace, Type, Vector};
use ptx_check::codes;

use crate::error::{Fault, Result};
use crate::function::Emitter;
use crate::function::instrument::integer;
use crate::mark::{Mark, pointer_space};
use crate::types;

/// What `ld` and `st` have in common.
struct Transfer<'a> {
    is_load: bool,
    space: Option<StateSpace>,
    /// Whether it has a modifier that only the widest accesses take.
    must_be_whole: bool,
    ty: &'a mut Type,
    vector: &'a mut Option<Vector>,
    address: &'a mut Operand,
    data: &'a mut Operand,
    cache_policy: &'a mut Option<Operand>,
}

impl<'a> Transfer<'a> {
    #[inline]
    fn of(instruction: &'a mut Instruction) -> Option<Self> {
        macro_rules! view {
            ($it:ident, $data:ident, $is_load:literal) => {
                Self {
                    is_load: $is_load,
                    space: $it.space.or_else(|| pointer_space(&$it.address).flatten()),
                    must_be_whole: $it.l2_eviction.is_some(),
                    ty: &mut $it.ty,
                    vector: &mut $it.vector,
                    address: &mut $it.address,
                    data: &mut $it.$data,
                    cache_policy: &mut $it.cache_policy,
                }
            };
        }
        match instruction {
            Instruction::Ld(ld) => Some(view!(ld, d, true)),
            Instruction::St(st) => Some(view!(st, b, false)),
            _ => None,
        }
    }

    /// A copy of a load or store that moves other data, `offset` bytes further on.
    fn piece(whole: &Instruction, ty: Type, data: &[Operand], offset: u32) -> Result<Instruction> {
        let mut piece = whole.clone();
        let Some(transfer) = Transfer::of(&mut piece) else { return Ok(piece) };
        (*transfer.ty, *transfer.vector) = (ty, vector_of(data.len()));
        *transfer.data = if let [scalar] = data { scalar.clone() } else { Operand::vector(data) };
        match transfer.address {
            _ if offset == 0 => {}
            Operand::Address(address) => {
                address.offset = Some(integer(address.offset.as_ref())?.wrapping_add(offset.into()).into());
            }
            other => {
                let message = format!("`{}` must be split, which `{other}` does not allow", whole.mnemonic());
                return Err(Fault::new(codes::VECTOR_LENGTH, message).help("use a pointer"));
            }
        }
        Ok(piece)
    }
}

pub(in crate::function) fn vector_of(length: usize) -> Option<Vector> {
    Vector::ALL.iter().copied().find(|vector| vector.lanes() as usize == length)
}

impl Emitter<'_> {
    /// What takes the place of a load or store that cannot stay. The pieces may need the same again.
    #[inline]
    pub(super) fn reshape_transfer(&mut self, instruction: &mut Instruction) -> Result<Option<Vec<Instruction>>> {
        match Transfer::of(instruction) {
            Some(transfer) if transfer.vector.is_some() || *transfer.ty == Type::B128 => self.reshape(instruction),
            _ => Ok(None),
        }
    }

    fn reshape(&mut self, instruction: &mut Instruction) -> Result<Option<Vec<Instruction>>> {
        let target_has_it = self.module.has(instruction);
        let Some(transfer) = Transfer::of(instruction) else { return Ok(None) };
        let Transfer { is_load, space, must_be_whole, ty: &mut ty, .. } = transfer;
        let lanes = transfer.vector.map_or(1, Vector::lanes);
        let data = match &*transfer.data {
            Operand::Vector(elements) => elements.to_vec(),
            scalar => vec![scalar.clone()],
        };
        let skips = data.contains(&Operand::Sink);
        if data.len() != lanes as usize || data.iter().all(|element| *element == Operand::Sink) || ty.bits() < 8 {
            return Ok(None);
        }

        let is_exact = |element: &Operand| {
            let register = element.as_name().and_then(|name| self.declared_type(name));
            register.is_none_or(|register| register.bits() == ty.bits())
        };
        // A generic address may lead to memory that has no 256-bit accesses.
        let is_widest = ty.bits() * lanes == 256 && (space == Some(StateSpace::Global) || must_be_whole);
        match (lanes, ty.bits()) {
            // ptxas moves only the low half of a `.b128` parameter.
            (1, _) if space.map(StateSpace::declared) == Some(StateSpace::Param) => {
                self.in_halves(instruction, is_load, &data[0]).map(Some)
            }
            (1, _) => Ok(None),
            // Of eight short elements, ptxas stores only the first.
            (8.., ..32) if data.iter().all(is_exact) => self.in_words(instruction, is_load, ty, &data).map(Some),
            (..8, bits) if bits * lanes <= 128 && (is_load || !skips) => Ok(None),
            _ if is_widest && target_has_it => Ok(None),
            _ => self.split(instruction, ty, &data).map(Some),
        }
    }

    fn in_halves(&mut self, whole: &Instruction, is_load: bool, data: &Operand) -> Result<Vec<Instruction>> {
        let halves = [self.fresh(Type::B64)?.plain().into(), self.fresh(Type::B64)?.plain().into()];
        let (access, halves) = (Transfer::piece(whole, Type::B64, &halves, 0)?, Operand::vector(halves));
        Ok(match is_load {
            true => vec![access, Mov::new(Type::B128, data, halves).into()],
            false => vec![Mov::new(Type::B128, halves, data).into(), access],
        })
    }

    /// One access to the same bytes as 32-bit words, with the moves that pack or unpack them.
    fn in_words(&mut self, whole: &Instruction, is_load: bool, ty: Type, data: &[Operand]) -> Result<Vec<Instruction>> {
        let (mut words, mut pieces) = (Vec::new(), Vec::new());
        for parts in data.chunks((32 / ty.bits()) as usize) {
            let word = Operand::from(self.fresh(Type::B32)?.plain());
            if !is_load {
                pieces.push(Mov::new(Type::B32, &word, Operand::vector(parts)).into());
            } else if parts.iter().any(|part| *part != Operand::Sink) {
                pieces.push(Mov::new(Type::B32, Operand::vector(parts), &word).into());
            }
            words.push(word);
        }
        pieces.insert(if is_load { 0 } else { pieces.len() }, Transfer::piece(whole, Type::B32, &words, 0)?);
        Ok(pieces)
    }

    /// Two accesses with half of the elements each.
    fn split(&mut self, whole: &mut Instruction, ty: Type, data: &[Operand]) -> Result<Vec<Instruction>> {
        if let Some(Transfer { is_load: true, address, cache_policy, .. }) = Transfer::of(whole) {
            let base = if let Operand::Address(address) = address { address.base.as_mut() } else { None };
            let policy = if let Some(Operand::Name(name)) = cache_policy { Some(name) } else { None };
            let is_overwritten = |name: &&mut Name| data.iter().any(|element| element.as_name() == Some(name));
            base.into_iter().chain(policy).filter(is_overwritten).try_for_each(|name| self.rescue(name))?;
        }
        let length = data.len() / 2;
        let halves = data.chunks(length).zip([0, length as u32 * types::size(ty)]);
        let used = halves.filter(|(half, _)| half.iter().any(|element| *element != Operand::Sink));
        used.map(|(half, offset)| Transfer::piece(whole, ty, half, offset)).collect()
    }

    /// Replaces a register that the first half overwrites, and the second still needs, by a copy.
    fn rescue(&mut self, name: &mut Name) -> Result<()> {
        let Some(ty) = self.declared_type(name) else { return Ok(()) };
        let copy = self.fresh(ty)?;
        self.mov(types::untyped(ty), copy.plain(), Name::new(name.as_str()));
        *name = Mark::of(name).map_or(copy.plain_name(), |mark| mark.on(&copy.plain_name()));
        Ok(())
    }
}
