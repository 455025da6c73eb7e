//! Parameters, return values, linkage and launch bounds.

use ptx_ast::names::{Symbol, VariableRole};
use ptx_ast::{
    Address, FunctionDirective, Linkage, Name, Node, Origin, Parameter, Pointer, Signature, Spacing, StateSpace, Type,
};
use ptx_check::codes;

use super::draft::PARAMETERS;
use super::{Emitter, FunctionBuilder};
use crate::alignment::Align;
use crate::error::{Fault, Result};
use crate::prototype::Slot;
use crate::{Aggregate, Ptr, Reg, types};

impl FunctionBuilder<'_> {
    /// Adds a parameter, and gives its value. Like all parameters, it is loaded at the start of the function.
    ///
    /// The prototypes of a resumed function follow. A call that lacks the argument is an error.
    #[track_caller]
    pub fn param(self, name: &str, ty: Type) -> Reg {
        self.compute(ty, |emitter| {
            let slot = if emitter.draft.head.kind.is_kernel() { Slot::kernel_scalar(ty) } else { Slot::scalar(ty) };
            Ok(emitter.loaded_param(name, slot, None)?[0])
        })
    }

    /// Adds a parameter that points to naturally aligned `ty`s in global memory.
    #[track_caller]
    pub fn global_param(self, name: &str, ty: Type) -> Ptr {
        self.pointer_param(name, StateSpace::Global, ty, types::size(ty))
    }

    /// Adds a parameter that points to `ty`s in a state space, where `None` is generic, with this alignment in bytes.
    ///
    /// A kernel says so with `.ptr`. For a device function, a call checks the state space of a [`Ptr`].
    #[track_caller]
    pub fn pointer_param(self, name: &str, space: impl Into<Option<StateSpace>>, ty: Type, align: u32) -> Ptr {
        let space = space.into();
        let base = self.compute(Type::U64, |emitter| {
            let pointer = Pointer { ptr: true, space, bank: None, opaque: None, align: Some(align) };
            let (is_kernel, address) = (emitter.draft.head.kind.is_kernel(), emitter.module.address_type);
            let slot = if is_kernel { Slot::kernel_scalar(address) } else { Slot::pointer(address, space) };
            Ok(emitter.loaded_param(name, slot, is_kernel.then_some(pointer))?[0])
        });
        Ptr::new(space, ty, base).aligned(Align::of(align.max(1).into()))
    }

    /// Adds a C structure that is passed by value, and gives the values of its fields.
    #[track_caller]
    pub fn struct_param(self, name: &str, fields: &[Type]) -> Vec<Reg> {
        self.aggregate_param(name, &Aggregate::new(fields))
    }

    /// As [`struct_param`](Self::struct_param), for a structure with any layout.
    #[track_caller]
    pub fn aggregate_param(self, name: &str, aggregate: &Aggregate) -> Vec<Reg> {
        self.compute_all(&aggregate.types(), |emitter| emitter.loaded_param(name, Slot::aggregate(aggregate), None))
    }

    /// Adds a parameter of a kernel that stays in memory, such as a tensor map, and gives a pointer to its bytes.
    #[track_caller]
    pub fn bytes_param(self, name: &str, size: u64, align: u32) -> Ptr {
        let base = self.compute(Type::U64, |emitter| {
            if !emitter.draft.head.kind.is_kernel() {
                return Err(Fault::new(codes::PARAMETER, "`bytes_param` is for kernels").help("use `struct_param`"));
            }
            let name = emitter.add_param(name, Slot::bytes(size, align), None)?;
            emitter.in_prologue(|emitter| emitter.address_of(&name, Some(StateSpace::Param)))
        });
        Ptr::new(StateSpace::Param, Type::B8, base).aligned(Align::VARIABLE)
    }

    /// Says what a device function [returns](Self::ret). Several values are returned as a C structure.
    ///
    /// The function traps if it runs to its end without returning them.
    #[track_caller]
    pub fn returns(self, types: &[Type]) -> Self {
        self.attempt(|emitter| emitter.add_result(Slot::results(types).pop()));
        self
    }

    /// As [`returns`](Self::returns), for a structure with any layout and any number of fields.
    #[track_caller]
    pub fn returns_aggregate(self, aggregate: &Aggregate) -> Self {
        self.attempt(|emitter| emitter.add_result(Some(Slot::aggregate(aggregate))));
        self
    }

    /// Sets the linkage; with `None`, only this module sees the function.
    pub fn linkage(self, linkage: impl Into<Option<Linkage>>) -> Self {
        let linkage = linkage.into();
        self.with(|emitter| emitter.draft.head.kind.linkage = linkage);
        self
    }

    /// Promises at most `threads` in a block, and asks for room for `blocks` on each multiprocessor.
    #[track_caller]
    pub fn launch_bounds(self, threads: u32, blocks: impl Into<Option<u32>>) -> Self {
        self.directive(FunctionDirective::MaxNtid(vec![threads]));
        match blocks.into() {
            Some(blocks) => self.directive(FunctionDirective::MinNctaPerSm(blocks)),
            None => self,
        }
    }

    /// Requires blocks of exactly this shape, which has one to three numbers.
    #[track_caller]
    pub fn block_shape(self, shape: &[u32]) -> Self {
        self.directive(FunctionDirective::ReqNtid(shape.into()))
    }

    /// Adds any directive, such as `.maxnreg`.
    #[track_caller]
    pub fn directive(self, directive: FunctionDirective) -> Self {
        self.with(|emitter| {
            let directive = emitter.node(directive);
            emitter.draft.head.kind.signature.directives.push(directive);
        });
        self
    }
}

impl Emitter<'_> {
    fn node<T>(&self, kind: T) -> Node<T> {
        Node::placed(kind, Origin::Rust(self.caller), Spacing::NewLine)
    }

    fn loaded_param(&mut self, name: &str, mut slot: Slot, pointer: Option<Pointer>) -> Result<Vec<Reg>> {
        slot.fields.iter().try_for_each(|field| types::register_class(field.ty).map(drop))?;
        // A launch copies the bytes of any class.
        slot.by_reference &= !self.draft.head.kind.is_kernel();
        let name = self.add_param(name, slot.clone(), pointer)?;
        self.in_prologue(|emitter| {
            let pieces = if slot.by_reference {
                let address = emitter.load_address(&name)?;
                emitter.read_slot(&address.plain_name(), None, &slot)?
            } else {
                emitter.read_slot(&name, slot.space(), &slot)?
            };
            emitter.assemble(slot.fields.iter(), &pieces)
        })
    }

    fn load_address(&mut self, parameter: &Name) -> Result<Reg> {
        let ty = self.module.address_type;
        self.load(Some(StateSpace::Param), Address::new(parameter), ty, ty)
    }

    fn add_param(&mut self, name: &str, slot: Slot, pointer: Option<Pointer>) -> Result<Name> {
        let name = self.module.identifier(name, self.caller);
        let declared = slot.as_passed(self.module.address_type).parameter(name.clone());
        let parameter = self.node(Parameter { pointer, ..declared });
        // The checker reports a duplicate.
        let symbol = Symbol::parameter(&parameter.kind, VariableRole::Parameter, parameter.origin());
        let declared = self.draft.symbols.declare(symbol).ok();
        self.draft.claim(declared)?;
        self.change_signature(|signature| signature.parameters.push(parameter));
        self.draft.prototype.parameters.push(slot);
        Ok(name)
    }

    fn add_result(&mut self, slot: Option<Slot>) -> Result<()> {
        let function = &self.draft.head.kind;
        if function.is_kernel() || !function.signature.results.is_empty() || self.draft.returns.is_some() {
            let reason = if function.is_kernel() { "is a kernel" } else { "has them already" };
            let message = format!("`{}` takes no return values: it {reason}", function.name);
            return Err(Fault::new(codes::PARAMETER, message));
        }
        let Some(slot) = slot else { return Ok(()) };
        let name = self.fresh_name(PARAMETERS)?.name();
        let declared = self.node(slot.as_passed(self.module.address_type).parameter(name.clone()));
        if slot.by_reference {
            self.draft.result_address = Some(self.in_prologue(|emitter| emitter.load_address(&name))?);
            self.change_signature(|signature| signature.parameters.insert(0, declared));
        } else {
            self.change_signature(|signature| signature.results.push(declared));
        }
        self.draft.prototype.results.push(slot);
        self.draft.returns = Some((self.caller, false));
        Ok(())
    }

    fn change_signature(&mut self, change: impl FnOnce(&mut Signature)) {
        self.draft.extended.get_or_insert(self.caller);
        let function = &mut self.draft.head.kind;
        change(&mut function.signature);
        function.signature.omits_parameters &= function.signature.parameters.is_empty();
        self.module.note_signature(function);
    }
}
