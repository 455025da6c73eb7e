//! Variables, addresses, loads and stores.

use ptx_ast::instructions::{Cvta, Ld, Mad, Mov, St};
use ptx_ast::modifiers::MulMode;
use ptx_ast::{Name, Operand, StateSpace, Statement, Type};

use super::arithmetic::Arithmetic;
use super::emitter::written_type;
use super::{Emitter, FunctionBuilder};
use crate::alignment::Align;
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::value::Checked;
use crate::{Data, Global, Ptr, Reg, Value};

impl FunctionBuilder<'_> {
    /// Declares a variable in the function. The pointer to it holds everywhere in the function.
    #[track_caller]
    pub fn declare(self, data: Data) -> Ptr {
        let (space, ty) = (data.space, data.ty);
        let base = self.compute(Type::U64, |emitter| emitter.in_prologue(|emitter| emitter.declare(data)));
        Ptr::new(space, ty, base).aligned(Align::VARIABLE)
    }

    /// A pointer to a variable of the module. Shared addresses have 32 bits.
    #[track_caller]
    pub fn address(self, global: &Global) -> Ptr {
        let base = self.compute(Type::U64, |emitter| {
            let name = emitter.own_name(&global.name)?;
            emitter.address_of(&name, Some(global.space))
        });
        Ptr::new(global.space, global.ty, base).aligned(Align::VARIABLE)
    }

    /// The pointer `index` elements further on. The index has any integer type, and keeps its value.
    #[track_caller]
    pub fn index(self, pointer: Ptr, index: impl Into<Value>) -> Ptr {
        let index = index.into();
        self.attempt(|emitter| emitter.index_by(pointer, index, types::size(pointer.ty))).unwrap_or(pointer)
    }

    /// The address as an integer, with the pointer's offset added.
    #[track_caller]
    pub fn address_value(self, pointer: Ptr) -> Reg {
        self.compute(pointer.base.ty(), |emitter| emitter.address_value(pointer))
    }

    /// The same place in another state space, through `cvta`. `None` is the generic space.
    #[track_caller]
    pub fn to_space(self, space: impl Into<Option<StateSpace>>, pointer: Ptr) -> Ptr {
        let space = space.into();
        let base = self.compute(Type::U64, |emitter| emitter.change_space(space, pointer));
        Ptr::new(space, pointer.ty, base).aligned(pointer.alignment())
    }

    /// The value that a pointer points to. A predicate takes one byte in memory.
    #[inline]
    #[track_caller]
    pub fn load(self, pointer: Ptr) -> Reg {
        self.compute(pointer.ty, |emitter| {
            let address = emitter.address(pointer)?;
            emitter.load(pointer.space, address, pointer.ty, types::stored(pointer.ty))
        })
    }

    /// Writes a value of the type that the pointer points to.
    #[inline]
    #[track_caller]
    pub fn store(self, pointer: Ptr, value: impl Into<Value>) {
        let value = value.into();
        self.attempt(|emitter| emitter.store(pointer, value));
    }
}

impl Emitter<'_> {
    /// Notes that the function names a function or variable of the module.
    pub fn note_use(&mut self, name: &Name) {
        self.draft.used.entry(name.clone()).or_insert(self.caller);
    }

    fn declare(&mut self, data: Data) -> Result<Reg> {
        let (name, space) = (self.module.identifier(&data.name, self.caller), data.space);
        data.references().iter().for_each(|name| self.note_use(name));
        let (declaration, result) = data.into_declaration(name.clone());
        self.report(result);
        self.adopt(Statement::new(declaration), None);
        self.address_of(&name, Some(space))
    }

    pub fn address_type(&self, space: Option<StateSpace>) -> Type {
        let is_shared = space.map(StateSpace::declared) == Some(StateSpace::Shared);
        if is_shared { Type::U32 } else { self.module.address_type }
    }

    pub fn address_of(&mut self, name: &Name, space: Option<StateSpace>) -> Result<Reg> {
        let ty = self.address_type(space);
        self.result(ty, |d| Mov::new(ty, d, name))
    }

    /// The register of a pointer, as an unsigned integer.
    #[inline(always)]
    pub fn base(&self, Ptr { base, .. }: Ptr) -> Result<Reg> {
        self.own(base)?;
        match base.ty() {
            Type::U32 | Type::S32 | Type::B32 => Ok(base.view(Type::U32)),
            Type::U64 | Type::S64 | Type::B64 => Ok(base.view(Type::U64)),
            ty => Err(Fault::unsupported("Ptr::new", ty).help("an address is an integer of 32 or 64 bits").about(base)),
        }
    }

    /// The operand for a pointer, with an offset of 32 bits, which is all that the ISA allows.
    #[inline(always)]
    fn address(&mut self, pointer: Ptr) -> Result<Operand> {
        self.draft.alignment.note_access(pointer.align, pointer.offset, types::size(pointer.ty), self.caller);
        if i32::try_from(pointer.offset).is_ok() {
            return self.base(pointer).map(|_| pointer.plain());
        }
        Ok(Ptr::new(pointer.space, pointer.ty, self.address_value(pointer)?).plain())
    }

    pub fn address_value(&mut self, pointer: Ptr) -> Result<Reg> {
        let base = self.base(pointer)?;
        if pointer.offset == 0 {
            return self.copy(base.ty(), base.into());
        }
        let operands = [base.view(types::signed(base.ty())).into(), pointer.offset.into()];
        Ok(self.arithmetic(Arithmetic::Add, &operands)?.view(base.ty()))
    }

    /// The pointer `index` times `size` bytes further on.
    pub fn index_by(&mut self, pointer: Ptr, index: Value, size: u32) -> Result<Ptr> {
        let (ty, base) = (index.ty(), self.base(pointer)?);
        if !types::is_integer(ty) {
            return Err(Fault::unsupported("index", ty).about(index.as_reg()));
        }
        if let Some(number) = index.number() {
            number.fit(ty)?;
            // As in a register, untyped bits are extended with zeros, and an address of 32 bits wraps.
            let value = ptx_ast::Value::Signed(number.as_integer().unwrap_or_default() as i64).in_type(ty);
            let bytes = value.and_then(ptx_ast::Value::as_integer).unwrap_or_default().wrapping_mul(size.into());
            return Ok(pointer.offset(if base.ty() == Type::U32 { (bytes as i32).into() } else { bytes }));
        }
        let mut index = self.register(ty, index)?;
        // With a 32-bit index, the product's own extension does the work.
        let working = if base.ty() == Type::U64 && ty.bits() == 64 { Type::U64 } else { Type::U32 };
        let working = if Kind::of(ty) == Kind::Signed { types::signed(working) } else { working };
        if ty.bits() != working.bits() {
            index = self.convert(working, index.into())?;
        }
        let mode = if working.bits() < base.ty().bits() { MulMode::Wide } else { MulMode::Lo };
        let base = self.result(base.ty(), |d| Mad::new(working, d, index.plain(), size, base.plain()).mode(mode))?;
        Ok(Ptr { base, align: pointer.align.min(Align::of(size.into())), is_view: false, ..pointer })
    }

    pub fn change_space(&mut self, to: Option<StateSpace>, pointer: Ptr) -> Result<Reg> {
        let (wide, address) = (self.module.address_type, self.address_value(pointer)?);
        if to == pointer.space {
            return Ok(address);
        }
        let mut address = self.restore(wide, address)?;
        if let Some(from) = pointer.space {
            address = self.result(wide, |d| Cvta::new(from, wide, d, address.plain()))?;
        }
        if let Some(to) = to {
            address = self.result(wide, |d| Cvta::new(to, wide, d, address.plain()).to())?;
        }
        self.restore(self.address_type(to), address)
    }

    /// Loads a `ty` that memory holds as a `stored`.
    #[inline]
    pub fn load(
        &mut self,
        space: Option<StateSpace>,
        address: impl Into<Operand>,
        ty: Type,
        stored: Type,
    ) -> Result<Reg> {
        let loaded = self.fresh(stored)?;
        let mut load = Ld::new(types::moved(stored), loaded.plain(), address);
        load.space = space;
        if stored == Type::B128 {
            self.transfer(load)?
        } else {
            self.push(load)
        }
        self.restore(ty, loaded)
    }

    pub fn store(&mut self, pointer: Ptr, value: Value) -> Result<()> {
        let (address, stored) = (self.address(pointer)?, types::stored(pointer.ty));
        let mut store = St::new(types::moved(stored), address, self.prepare(pointer.ty, stored, value)?);
        store.space = pointer.space;
        self.push(store);
        Ok(())
    }

    /// The operand that writes a value to a place of type `ty`, which memory holds as a `stored`.
    #[inline(always)]
    pub fn prepare(&mut self, ty: Type, stored: Type, value: Value) -> Result<Checked> {
        if stored == ty {
            return self.operand(written_type(ty, &value), value);
        }
        let register = self.register(ty, value)?;
        self.convert(stored, register.into()).map(Checked::from)
    }

    /// A fresh register as a `ty`, converted only if it is none.
    #[inline]
    pub fn restore(&mut self, ty: Type, register: Reg) -> Result<Reg> {
        if register.ty() == ty { Ok(register) } else { self.convert(ty, register.into()) }
    }
}
