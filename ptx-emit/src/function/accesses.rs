//! Vectors, atomic operations, and accesses with an ordering or cache hints.

use ptx_ast::instructions::{Atom, Ld, St};
use ptx_ast::modifiers::{ReduceOp, Semantics};
use ptx_ast::tables::TypeKind;
use ptx_ast::{Operand, Type, Vector};
use ptx_check::codes;

use super::admit::vector_of;
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::value::Checked;
use crate::{AccessMode, Condition, List, Ptr, Reg, Value, types};

impl FunctionBuilder<'_> {
    /// [`load`](Self::load) with an ordering or cache hints.
    #[track_caller]
    pub fn load_with(self, mode: AccessMode, pointer: Ptr) -> Reg {
        self.compute(pointer.ty, |emitter| Ok(emitter.read(mode, pointer, None)?[0]))
    }

    /// [`store`](Self::store) with an ordering or cache hints.
    #[track_caller]
    pub fn store_with(self, mode: AccessMode, pointer: Ptr, value: impl Into<Value>) {
        let value = value.into();
        self.attempt(|emitter| emitter.write(None, mode, pointer, None, &[value]));
    }

    /// Reads consecutive elements with as few accesses as the target allows.
    ///
    /// The address must be aligned to the size of them all.
    #[track_caller]
    pub fn load_vector(self, pointer: Ptr, length: Vector) -> Vec<Reg> {
        self.load_vector_with(AccessMode::default(), pointer, length)
    }

    /// [`load_vector`](Self::load_vector) with an ordering or cache hints.
    #[track_caller]
    pub fn load_vector_with(self, mode: AccessMode, pointer: Ptr, length: Vector) -> Vec<Reg> {
        let types = vec![pointer.ty; length.lanes() as usize];
        self.compute_all(&types, |emitter| emitter.read(mode, pointer, Some(length)))
    }

    /// Writes two, four or eight consecutive elements, as [`load_vector`](Self::load_vector) reads them.
    #[track_caller]
    pub fn store_vector(self, pointer: Ptr, values: impl List<Value>) {
        self.store_vector_with(AccessMode::default(), pointer, values);
    }

    /// [`store_vector`](Self::store_vector) with an ordering or cache hints.
    #[track_caller]
    pub fn store_vector_with(self, mode: AccessMode, pointer: Ptr, values: impl List<Value>) {
        let values = values.into_vec();
        self.attempt(|emitter| emitter.write_vector(None, mode, pointer, &values));
    }

    /// Combines a value with the one in memory in one relaxed step at GPU scope, and gives what was there before.
    #[track_caller]
    pub fn atomic(self, operation: ReduceOp, pointer: Ptr, value: impl Into<Value>) -> Reg {
        self.atomic_with(AccessMode::default(), operation, pointer, value)
    }

    /// [`atomic`](Self::atomic) with another ordering or scope, or with a cache policy.
    #[track_caller]
    pub fn atomic_with(self, mode: AccessMode, operation: ReduceOp, pointer: Ptr, value: impl Into<Value>) -> Reg {
        let value = value.into();
        self.compute(pointer.ty, |emitter| match operation {
            ReduceOp::Cas => Err(Fault::count("`ReduceOp::Cas`", 2, 1).help("use `compare_and_swap`")),
            _ => emitter.update(mode, operation, pointer, value, None),
        })
    }

    /// Writes `new` if memory has the bits of `expected`, and gives what was there before.
    ///
    /// It is one relaxed step at GPU scope. The type has 16 bits or more.
    #[track_caller]
    pub fn compare_and_swap(self, pointer: Ptr, expected: impl Into<Value>, new: impl Into<Value>) -> Reg {
        self.compare_and_swap_with(AccessMode::default(), pointer, expected, new)
    }

    /// [`compare_and_swap`](Self::compare_and_swap) with another ordering or scope.
    #[track_caller]
    pub fn compare_and_swap_with(
        self,
        mode: AccessMode,
        pointer: Ptr,
        expected: impl Into<Value>,
        new: impl Into<Value>,
    ) -> Reg {
        let (expected, new) = (expected.into(), new.into());
        self.compute(pointer.ty, |emitter| match types::size(pointer.ty) {
            1 => Err(Fault::unsupported("compare_and_swap", pointer.ty).help("swap the word that holds the byte")),
            _ => emitter.update(mode, ReduceOp::Cas, pointer, expected, Some(new)),
        })
    }
}

impl Emitter<'_> {
    fn read(&mut self, mode: AccessMode, pointer: Ptr, length: Option<Vector>) -> Result<Vec<Reg>> {
        self.base(pointer)?;
        let stored = types::stored(pointer.ty);
        let lanes = (0..length.map_or(1, Vector::lanes)).map(|_| self.fresh(stored)).collect::<Result<Vec<_>>>()?;
        let mut load = Ld::new(types::moved(stored), data(lanes.iter().map(|lane| lane.plain()).collect()), pointer);
        (load.semantics, load.scope) = (self.order(mode, Semantics::Acquire)?, mode.scope);
        (load.space, load.vector, load.nc, load.prefetch) = (pointer.space, length, mode.is_read_only, mode.prefetch);
        (load.cache, load.l1_eviction) = (mode.cache, mode.eviction);
        (load.cache_hint, load.cache_policy) = (mode.policy.is_some(), mode.policy.map(Operand::from));
        self.admit(None, load.into())?;
        lanes.into_iter().map(|lane| self.restore(pointer.ty, lane)).collect()
    }

    pub fn write_vector(
        &mut self,
        guard: Option<Condition>,
        mode: AccessMode,
        pointer: Ptr,
        values: &[Value],
    ) -> Result<()> {
        let Some(length) = vector_of(values.len()) else {
            return Err(Fault::new(codes::VECTOR_LENGTH, format!("no vector has {} elements", values.len())));
        };
        self.write(guard, mode, pointer, Some(length), values)
    }

    pub fn write(
        &mut self,
        guard: Option<Condition>,
        mode: AccessMode,
        pointer: Ptr,
        length: Option<Vector>,
        values: &[Value],
    ) -> Result<()> {
        self.base(pointer)?;
        refuse_load_hints("a store", mode)?;
        let (guard, stored) = (guard.map(|guard| self.condition(guard)).transpose()?, types::stored(pointer.ty));
        let lanes = values.iter().map(|&value| self.prepare(pointer.ty, stored, value)).collect::<Result<_>>()?;
        let mut store = St::new(types::moved(stored), pointer, data(lanes));
        (store.semantics, store.scope) = (self.order(mode, Semantics::Relaxed)?, mode.scope);
        (store.space, store.vector, store.cache, store.l1_eviction) =
            (pointer.space, length, mode.cache, mode.eviction);
        (store.cache_hint, store.cache_policy) = (mode.policy.is_some(), mode.policy.map(Operand::from));
        self.admit(guard.map(|guard| guard.guard()), store.into())
    }

    fn update(
        &mut self,
        mode: AccessMode,
        operation: ReduceOp,
        pointer: Ptr,
        b: Value,
        c: Option<Value>,
    ) -> Result<Reg> {
        self.base(pointer)?;
        refuse_load_hints("an atomic operation", mode)?;
        if mode.cache.is_some() || mode.eviction.is_some() {
            return Err(Fault::new(codes::BAD_MODIFIERS, "the only cache hint of an atomic operation is a `policy`"));
        }
        let ty = pointer.ty;
        let written = match operation {
            ReduceOp::And | ReduceOp::Or | ReduceOp::Xor | ReduceOp::Exch | ReduceOp::Cas => types::untyped(ty),
            ReduceOp::Add if types::is_integer(ty) => types::unsigned(ty),
            _ => ty,
        };
        let (b, c) = (self.operand(ty, b)?, c.map(|c| self.operand(ty, c)).transpose()?);
        let old = self.fresh(ty)?;
        let mut atom = Atom::new(operation, written, old.plain(), pointer, b);
        (atom.semantics, atom.scope) = (self.order(mode, Semantics::Acquire)?, mode.scope);
        (atom.space, atom.c) = (pointer.space, c.map(Operand::from));
        atom.noftz = written.kind() == TypeKind::Float && !matches!(ty, Type::F32 | Type::F64);
        (atom.cache_hint, atom.cache_policy) = (mode.policy.is_some(), mode.policy.map(Operand::from));
        self.admit(None, atom.into()).map(|()| old)
    }

    /// The semantics of the instruction. Sequential consistency is a fence, and then an access with `after_fence`.
    fn order(&mut self, mode: AccessMode, after_fence: Semantics) -> Result<Option<Semantics>> {
        let (Some(Semantics::Sc), Some(scope)) = (mode.semantics, mode.scope) else { return Ok(mode.semantics) };
        self.fence(Semantics::Sc, scope).map(|()| Some(after_fence))
    }
}

fn data(lanes: Vec<Checked>) -> Operand {
    if let [scalar] = lanes[..] { scalar.into() } else { Operand::vector(lanes) }
}

fn refuse_load_hints(what: &str, mode: AccessMode) -> Result<()> {
    if mode.is_read_only || mode.prefetch.is_some() {
        return Err(Fault::new(
            codes::BAD_MODIFIERS,
            format!("`read_only` and `prefetch` are for loads, not for {what}"),
        ));
    }
    Ok(())
}
