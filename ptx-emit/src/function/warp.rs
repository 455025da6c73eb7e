//! What the threads of a warp do together: shuffles, votes and reductions.

use ptx_ast::instructions::{Activemask, BarWarp, Redux, Shfl, Vote};
use ptx_ast::modifiers::{ReduceOp, ShflMode, VoteMode};
use ptx_ast::{Expr, Operand, Type};
use ptx_check::codes;

use super::arithmetic::Arithmetic;
use super::logic::Logic;
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::{Condition, Reg, Relation, Value};

pub(super) const LANES: u32 = Expr::WARP_SIZE;

/// Some lanes of a warp. Each of them, and no other, must run an operation on them.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Warp<'m> {
    function: FunctionBuilder<'m>,
    lanes: Lanes,
}

#[derive(Clone, Copy, Debug)]
struct Lanes {
    mask: Value,
    width: u32,
}

type Combine = fn(&mut Emitter, &[Value]) -> Result<Reg>;

impl Lanes {
    fn are_all(self) -> bool {
        self.mask.number().and_then(|mask| mask.as_integer()).is_some_and(|mask| mask as u32 == u32::MAX)
    }
}

/// Defines each operation on a [`Warp`], and on the builder for a whole one.
macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $method:ident, $whole:ident ($($name:ident: $ty:ty),*) $(-> $result:ty)? = |$warp:ident| $body:expr;
    )*) => {
        impl Warp<'_> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $method(self, $($name: $ty),*) $(-> $result)? {
                let $warp = self;
                $body
            }
        )*}

        impl FunctionBuilder<'_> {$(
            $(#[$doc])*
            ///
            /// All 32 lanes must run it. [`warp`](Self::warp) takes fewer.
            #[track_caller]
            pub fn $whole(self, $($name: $ty),*) $(-> $result)? {
                self.warp().$method($($name),*)
            }
        )*}
    };
}

operations! {
    /// The value, of any type, that a lane has. Only the low five bits of a lane or a distance count.
    shuffle, shuffle(value: impl Into<Value>, lane: impl Into<Value>) -> Reg =
        |warp| warp.exchange(ShflMode::Idx, [value.into(), lane.into()]);
    /// The value of the lane `distance` below, or this lane's own if there is none.
    shuffle_up, shuffle_up(value: impl Into<Value>, distance: impl Into<Value>) -> Reg =
        |warp| warp.exchange(ShflMode::Up, [value.into(), distance.into()]);
    /// The value of the lane `distance` above, or this lane's own if there is none.
    shuffle_down, shuffle_down(value: impl Into<Value>, distance: impl Into<Value>) -> Reg =
        |warp| warp.exchange(ShflMode::Down, [value.into(), distance.into()]);
    /// The value of the lane whose index differs from this one's in these bits.
    shuffle_xor, shuffle_xor(value: impl Into<Value>, bits: impl Into<Value>) -> Reg =
        |warp| warp.exchange(ShflMode::Bfly, [value.into(), bits.into()]);
    /// Whether a condition holds in every lane.
    vote_all, vote_all(condition: impl Into<Condition>) -> Reg = |warp| warp.vote(VoteMode::All, condition.into());
    /// Whether a condition holds in any lane.
    vote_any, vote_any(condition: impl Into<Condition>) -> Reg = |warp| warp.vote(VoteMode::Any, condition.into());
    /// A `.u32` with a bit for each lane where a condition holds.
    ballot, ballot(condition: impl Into<Condition>) -> Reg = |warp| warp.vote(VoteMode::Ballot, condition.into());
    /// The values of the lanes combined with `Add`, `Min`, `Max`, `And`, `Or` or `Xor`, for any type that has it.
    ///
    /// Each lane gets the same result. Floats are added in pairs of neighbours, then pairs of pairs, and so on.
    reduce, warp_reduce(operation: ReduceOp, value: impl Into<Value>) -> Reg = |warp| {
        let value = value.into();
        warp.function.operate(value.ty(), &[value], |emitter| emitter.reduce(warp.lanes, operation, value))
    };
    /// Waits for the lanes, and orders their accesses to memory.
    barrier, warp_barrier() = |warp| {
        warp.function.attempt(|emitter| emitter.members(warp.lanes).map(|mask| emitter.push(BarWarp::new(mask))));
    };
}

impl<'m> FunctionBuilder<'m> {
    /// All lanes of the warp, to be narrowed with [`Warp::mask`] or divided with [`Warp::width`].
    pub fn warp(self) -> Warp<'m> {
        Warp { function: self, lanes: Lanes { mask: u32::MAX.into(), width: LANES } }
    }

    /// A `.u32` with a bit for each lane that happens to run this together with this one.
    #[track_caller]
    pub fn active_mask(self) -> Reg {
        self.compute(Type::U32, |emitter| emitter.result(Type::U32, |d| Activemask::new(Type::B32, d)))
    }
}

impl Warp<'_> {
    /// Only the lanes with a bit in an integer of 32 bits. A shuffle from any other gives no defined value.
    pub fn mask(self, mask: impl Into<Value>) -> Self {
        Self { lanes: Lanes { mask: mask.into(), ..self.lanes }, ..self }
    }

    /// Makes each group of `width` neighbours, a power of two, a warp of its own with lanes from 0.
    ///
    /// As in CUDA, `shuffle_xor` can still read an earlier group.
    pub fn width(self, width: u32) -> Self {
        Self { lanes: Lanes { width, ..self.lanes }, ..self }
    }

    #[track_caller]
    fn exchange(self, mode: ShflMode, [value, lane]: [Value; 2]) -> Reg {
        self.function.operate(value.ty(), &[lane, value], |emitter| emitter.shuffle(self.lanes, mode, value, lane))
    }

    #[track_caller]
    fn vote(self, mode: VoteMode, condition: Condition) -> Reg {
        let ty = if mode == VoteMode::Ballot { Type::U32 } else { Type::Pred };
        self.function.compute(ty, |emitter| emitter.vote(self.lanes, mode, condition))
    }
}

impl Emitter<'_> {
    /// The mask of valid lanes, as a `.u32`.
    fn mask(&mut self, Lanes { mask, width }: Lanes) -> Result<Value> {
        if !width.is_power_of_two() || width > LANES {
            return Err(Fault::new(
                codes::OPERAND_VALUE,
                format!("the width {width} is no power of two up to {LANES}"),
            ));
        }
        let ty = if types::is_integer(mask.ty()) && mask.ty().bits() == 32 && !mask.is_loose() {
            mask.ty()
        } else {
            Type::B32
        };
        self.operand(ty, mask)?;
        match mask.number().and_then(|number| number.as_integer()) {
            Some(0) => Err(Fault::new(codes::OPERAND_VALUE, "the mask has no lane")),
            Some(bits) => Ok(Value::typed(Type::U32, bits as u32)),
            None => Ok(self.register(ty, mask)?.view(Type::U32).into()),
        }
    }

    fn members(&mut self, lanes: Lanes) -> Result<Operand> {
        let mask = self.mask(lanes)?;
        self.operand(Type::U32, mask).map(Operand::from)
    }

    fn shuffle(&mut self, lanes: Lanes, mode: ShflMode, value: Value, lane: Value) -> Result<Reg> {
        if !types::is_integer(lane.ty()) {
            return Err(Fault::new(codes::OPERAND_TYPE, format!("a lane is an integer, not a `{}` value", lane.ty())));
        }
        let lane = match lane.number().and_then(|number| number.as_integer()) {
            Some(number) if (0..LANES.into()).contains(&number) => Operand::from(number as u32),
            Some(number) => return Err(Fault::new(codes::OPERAND_VALUE, format!("a warp has no lane {number}"))),
            None if lane.ty().bits() == 32 => self.operand(lane.ty(), lane)?.into(),
            None => self.convert(Type::U32, lane)?.plain().into(),
        };
        let (members, value) = (self.members(lanes)?, self.register(value.ty(), value)?);
        let bounds = (LANES - lanes.width) << 8 | if mode == ShflMode::Up { 0 } else { LANES - 1 };
        self.word_by_word(value, &mut |emitter, word| {
            let shuffle = |d| Shfl::new(mode, Type::B32, d, word.plain(), &lane, bounds).sync().member_mask(&members);
            emitter.result(word.ty(), shuffle)
        })
    }

    /// Applies a step that moves 32 bits to a value of any size.
    fn word_by_word(&mut self, value: Reg, step: &mut impl FnMut(&mut Self, Reg) -> Result<Reg>) -> Result<Reg> {
        let (ty, bits) = (value.ty(), types::untyped(value.ty()));
        match ty.bits() {
            32 => step(self, value),
            33.. => {
                let words = self.unpack(Type::B32, value.into())?.into_iter();
                let words = words.map(|word| step(self, word).map(Value::from)).collect::<Result<Vec<_>>>()?;
                self.pack(ty, &words)
            }
            _ => {
                // `cvt` takes no `.f16` register for an integer.
                let short = if ty == Type::F16 { self.bitcast(bits, value.into())? } else { value.view(bits) };
                let word = self.convert(Type::U32, short.into())?;
                let word = step(self, word)?;
                Ok(self.convert(bits, word.into())?.view(ty))
            }
        }
    }

    fn vote(&mut self, lanes: Lanes, mode: VoteMode, condition: Condition) -> Result<Reg> {
        let is_whole = lanes.are_all() && lanes.width == LANES;
        if !is_whole && mode != VoteMode::Ballot {
            let (sought, relation) =
                if mode == VoteMode::All { (!condition, Relation::Eq) } else { (condition, Relation::Ne) };
            let found = self.vote(lanes, VoteMode::Ballot, sought)?;
            return self.compare(relation, &[found.into(), 0.into()]);
        }
        let (members, condition) = (self.members(lanes)?, self.condition(condition)?.operand());
        let ty = if mode == VoteMode::Ballot { Type::U32 } else { Type::Pred };
        let mut votes =
            self.result(ty, |d| Vote::new(mode, types::untyped(ty), d, condition).sync().member_mask(members))?;
        // Lanes with another mask may be at the same instruction.
        if !lanes.are_all() {
            let mask = self.mask(lanes)?;
            votes = self.logic(Logic::And, &[votes.into(), mask])?;
        }
        if lanes.width == LANES {
            return Ok(votes);
        }
        let lane = self.special("%laneid")?;
        let first = self.logic(Logic::And, &[lane.into(), (LANES - lanes.width).into()])?;
        self.extract_bits(votes.into(), first.into(), lanes.width.into())
    }

    fn reduce(&mut self, lanes: Lanes, operation: ReduceOp, value: Value) -> Result<Reg> {
        let (members, ty) = (self.members(lanes)?, value.ty());
        let mut total = self.register(ty, value)?;
        let (combine, written): (Combine, _) = match operation {
            ReduceOp::Add => (|this, both| this.arithmetic(Arithmetic::Add, both), types::numeric(ty)),
            ReduceOp::Min => (|this, both| this.arithmetic(Arithmetic::Min, both), ty),
            ReduceOp::Max => (|this, both| this.arithmetic(Arithmetic::Max, both), ty),
            ReduceOp::And => (|this, both| this.logic(Logic::And, both), types::untyped(ty)),
            ReduceOp::Or => (|this, both| this.logic(Logic::Or, both), types::untyped(ty)),
            ReduceOp::Xor => (|this, both| this.logic(Logic::Xor, both), types::untyped(ty)),
            _ => return Err(Fault::new(codes::BAD_MODIFIERS, format!("a warp cannot be reduced with `{operation}`"))),
        };
        let redux = |d: Operand| Redux::new(operation, written, d, total.plain(), &members);
        if lanes.width == LANES && Kind::of(ty).takes_integers() && self.module.has(&redux(Operand::Sink).into()) {
            return self.result(ty, |d| redux(d.into()));
        }
        total = if lanes.width == 1 { self.copy(ty, total.into())? } else { total };

        // After each step, all lanes of a group twice as large have the same total.
        let whole = Lanes { width: LANES, ..lanes };
        for size in (0..lanes.width.ilog2()).map(|step| 1u32 << step) {
            total = if lanes.are_all() {
                let other = self.shuffle(whole, ShflMode::Bfly, total.into(), size.into())?;
                combine(self, &[total.into(), other.into()])?
            } else {
                let (exists, lane) = self.member_of_next_group(lanes, size)?;
                let other = self.shuffle(whole, ShflMode::Idx, total.into(), lane.into())?;
                let both = combine(self, &[total.into(), other.into()])?;
                self.select(exists.into(), [both.into(), total.into()])?
            };
        }
        Ok(total)
    }

    /// Whether the mask has a lane in the group of `size` that pairs with this lane's; and one such, or else this lane.
    fn member_of_next_group(&mut self, lanes: Lanes, size: u32) -> Result<(Reg, Reg)> {
        let (mask, lane) = (self.mask(lanes)?, self.special("%laneid")?);
        let partner = self.logic(Logic::Xor, &[lane.into(), size.into()])?;
        let first = self.logic(Logic::And, &[partner.into(), (LANES - size).into()])?;
        let present = self.extract_bits(mask, first.into(), size.into())?;
        let exists = self.compare(Relation::Ne, &[present.into(), 0.into()])?;
        let skipped = self.trailing_zeros(present.into())?;
        let member = self.arithmetic(Arithmetic::Add, &[first.into(), skipped.into()])?;
        Ok((exists, self.select(exists.into(), [member.into(), lane.into()])?))
    }
}
