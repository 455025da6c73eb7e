//! Addresses, variables used for their address, and the handles of textures and surfaces.

use ptx_ast::meaning::Slot;
use ptx_ast::names::{SymbolKind, VariableInfo, VariableRole};
use ptx_ast::tables::{Accepts, TypeKind};
use ptx_ast::{Address, Diagnostic, Element, ISA, Modifier, Name, Operand, StateSpace, Type, features};

use super::{Checked, Named, Note, Operands};
use crate::faults::integer_offset;
use crate::{codes, focus};

fn is_integer(register: &VariableInfo) -> bool {
    let info = register.ty.type_info();
    register.lanes == 0
        && info.bits <= 64
        && matches!(info.kind, TypeKind::Bits | TypeKind::Signed | TypeKind::Unsigned)
}

impl<'a> Operands<'a> {
    pub fn address(&mut self, slot: &Slot, operand: &'a Operand) -> Checked {
        let Address { base, offset, unified } = match operand {
            Operand::Address(_) | Operand::Element(_) if slot.accepts(Accepts::ANY) => return self.anything(operand),
            Operand::Address(address) => &**address,
            Operand::Element(element) => {
                let array = self.element(element)?;
                return self.base(slot, array);
            }
            Operand::Name(name) if slot.accepts(Accepts::LAX) => return self.bare_address(slot, name),
            Operand::Offset(sum) if slot.accepts(Accepts::LAX) => {
                integer_offset(self.context.origin, Some(&sum.offset))?;
                return self.bare_address(slot, &sum.name);
            }
            _ => return self.wrong_kind(slot, operand),
        };
        integer_offset(self.context.origin, offset.as_ref())?;
        let named = match base {
            Some(base) => self.lookup(base)?,
            None if offset.is_some() && slot.space == Some(StateSpace::Local) => return Ok(()),
            None => {
                return self.fault(codes::STATE_SPACE, slot, "cannot be a constant address: only `.local` has those");
            }
        };
        if !slot.info.handles.is_empty() && offset.is_some() {
            return self.fault(codes::OPERAND_KIND, slot, "takes no offset");
        }
        if *unified {
            self.unified(slot, named)?;
            self.notes.push(Note::UnifiedAddress);
        }
        self.base(slot, named)
    }

    #[cold]
    fn bare_address(&mut self, slot: &Slot, base: &'a Name) -> Checked {
        self.base(slot, self.lookup(base)?)?;
        self.dubious(slot, "is an address, and should be in square brackets")
    }

    /// A part of `[a, b]`, or all of `[a]` where the other parts are optional.
    pub fn tuple_part(&mut self, slot: &Slot, part: &'a Operand) -> Checked {
        match part {
            Operand::Address(_) | Operand::Element(_) => self.address(slot, part),
            Operand::Name(name) if slot.info.space.is_some() && !slot.accepts(Accepts::SYMBOL) => {
                self.base(slot, self.lookup(name)?)
            }
            _ => self.check(slot, part),
        }
    }

    fn unified(&self, slot: &Slot, named: Named) -> Checked {
        let complaint = match named.symbol.as_variable() {
            _ if !slot.accepts(Accepts::UNIFIED) => "does not take `.unified`",
            _ if !matches!(slot.space, None | Some(StateSpace::Global)) => "takes `.unified` only for global memory",
            Some(variable) if variable.space != StateSpace::Reg && !variable.unified => {
                "takes `.unified` only for a variable with that attribute"
            }
            _ => return Ok(()),
        };
        self.fault(codes::OPERAND_KIND, slot, complaint)
    }

    /// The register or variable that an address starts from.
    fn base(&mut self, slot: &Slot, named: Named<'a>) -> Checked {
        let is_typed = slot.info.ty.is_some();
        match &named.symbol.kind {
            _ if !slot.info.handles.is_empty() => self.handle(slot, named),
            SymbolKind::Variable(register)
                if register.space == StateSpace::Reg
                    && (is_integer(register) || is_typed && register.lanes == 0 && register.ty == Type::F16x2) =>
            {
                if !slot.takes.registers.contains(register.ty) {
                    return self.wrong_type(slot, &slot.takes, named, register.ty);
                }
                if slot.needs_wide_base {
                    self.address_width(named, register.ty.bits());
                }
                if slot.space == Some(StateSpace::Param) && self.context.setting.in_kernel && self.writes_to(slot) {
                    self.notes.push(Note::Feature(features::PARAMETER_STORE_BY_REGISTER));
                }
                self.parameter_subspace(slot, named, None)
            }
            SymbolKind::Variable(variable)
                if variable.space != StateSpace::Reg && (slot.info.space.is_some() || !is_typed) =>
            {
                if variable.ty.kind() == TypeKind::Opaque && !slot.accepts(Accepts::SYMBOL) {
                    let found = named.symbol.describe();
                    return self.dubious(slot, format_args!("is the address of data, but `{}` is {found}", named.name));
                }
                self.variable_in_space(slot, named, variable)?;
                if variable.space == StateSpace::Param { self.parameter_access(slot, named, variable) } else { Ok(()) }
            }
            &SymbolKind::Special(special) if special.lanes == 0 && special.ty != Type::Pred.word() => {
                self.special(named, special).for_each(drop);
                Ok(())
            }
            _ => {
                let wanted = if is_typed && slot.info.space.is_none() { "" } else { " or a variable" };
                let found = named.symbol.describe();
                let complaint = format!("starts from an integer register{wanted}, but `{}` is {found}", named.name);
                self.fault_about(codes::OPERAND_TYPE, slot, named, complaint)
            }
        }
    }

    /// ptxas takes a 32-bit global or generic address as a sign of 32-bit code, which it no longer compiles.
    fn address_width(&mut self, named: Named, bits: u32) {
        if bits == 32 && !self.context.setting.narrow_addresses {
            let message =
                format!("`{}` makes this a 32-bit address, but global and generic ones have 64 bits", named.name);
            let mut error = Diagnostic::error(codes::ADDRESS_SIZE, self.context.origin, message);
            error.occurrence = focus::in_instruction(self.context.statement, named.name);
            self.notes.push(Note::NarrowAddress(error.with_focus(named.name.as_str()).into()));
        }
    }

    fn variable_in_space(&self, slot: &Slot, named: Named, variable: &VariableInfo) -> Checked {
        let is_reachable = match slot.space {
            _ if slot.info.space.is_none() => true,
            Some(space) => space.declared() == variable.space,
            None => matches!(variable.space, StateSpace::Global | StateSpace::Shared | StateSpace::Local),
        };
        if is_reachable {
            return Ok(());
        }
        let space = slot.space.map_or("a generic".into(), |space| format!("a `{space}`"));
        let complaint = format!("is {space} address, but `{}` is {}", named.name, named.symbol.describe());
        self.fault_about(codes::STATE_SPACE, slot, named, complaint)
    }

    fn writes_to(&self, slot: &Slot) -> bool {
        self.variant.resolved.accesses.iter().any(|access| access.operand == slot.info.name && access.kind.writes())
    }

    fn parameter_access(&self, slot: &Slot, named: Named, variable: &VariableInfo) -> Checked {
        let (name, writes) = (named.name, self.writes_to(slot));
        let complaint = match variable.role {
            VariableRole::Parameter if writes => format!("cannot write to the input parameter `{name}`"),
            VariableRole::Result if !writes => format!("cannot read the return value `{name}`"),
            VariableRole::Plain if self.context.is_guarded => {
                format!("cannot be `{name}` under a guard, since it belongs to a call")
            }
            _ if !writes && !self.context.has_returned(name, variable.role) => {
                format!("reads `{name}`, in which no call has returned a value")
            }
            _ => return self.parameter_subspace(slot, named, Some(variable.role)),
        };
        self.fault_about(codes::PARAMETER, slot, named, complaint)
    }

    /// In a kernel, `.param::entry` is its own parameters and `.param::func` those of its calls.
    #[inline]
    fn parameter_subspace(&self, slot: &Slot, named: Named, role: Option<VariableRole>) -> Checked {
        let complaint = match (slot.space, role == Some(VariableRole::Plain)) {
            (Some(StateSpace::ParamEntry), true) => "must be a parameter of the kernel",
            (Some(StateSpace::ParamFunc), false) => "must be a `.param` variable declared for a call",
            _ => return Ok(()),
        };
        if self.context.setting.in_kernel {
            self.fault_about(codes::STATE_SPACE, slot, named, complaint)
        } else {
            Ok(())
        }
    }

    /// The array of `a[i]`.
    pub fn element(&self, Element { array, index }: &'a Element) -> Checked<Named<'a>> {
        integer_offset(self.context.origin, index.offset.as_ref())?;
        let named = self.lookup(array)?;
        let is_index = |named: &Named| match named.symbol.as_register() {
            Some(register) => is_integer(register),
            None => matches!(named.symbol.kind, SymbolKind::Variable(_) | SymbolKind::Special(_)),
        };
        let (culprit, role) = match index.base.as_ref().map(|base| self.lookup(base)).transpose()? {
            _ if !named.symbol.as_variable().is_some_and(|variable| variable.is_array) => (named, "be indexed"),
            Some(index) if !is_index(&index) => (index, "be an index"),
            _ => return Ok(named),
        };
        let message = format!("`{}` cannot {role}: it is {}", culprit.name, culprit.symbol.describe());
        Err(Box::new(self.context.error_about(codes::OPERAND_KIND, culprit.name, culprit.symbol, message)).into())
    }

    /// A variable whose address is the operand's value.
    pub fn address_of(&mut self, slot: &Slot, named: Named, variable: &VariableInfo) -> Checked {
        if !slot.lengths.contains(&0) {
            return self.wrong_name(slot, named);
        }
        if variable.space == StateSpace::Param && variable.role == VariableRole::Plain {
            let complaint = format!("cannot take the address of `{}`, since it belongs to a call", named.name);
            return self.fault_about(codes::PARAMETER, slot, named, complaint);
        }
        if variable.ty.kind() == TypeKind::Opaque && !variable.is_array || variable.space == StateSpace::Tex {
            self.notes.push(Note::Feature(features::OPAQUE_HANDLE));
        } else if variable.space == StateSpace::Global {
            self.address_width(named, slot.takes.bits());
        }
        self.variable_in_space(slot, named, variable)
    }

    /// A texture, sampler or surface, by name or in a register.
    pub fn handle(&self, slot: &Slot, named: Named) -> Checked {
        let is_unified = !self.context.setting.independent_samplers;
        // In the unified mode, a texture is its own sampler.
        let meant = |&word| if is_unified && word == Type::Samplerref.word() { Type::Texref.word() } else { word };
        let mut handles = slot.info.handles.iter().map(meant);
        let fits = named.symbol.as_variable().is_some_and(|variable| match variable.space {
            _ if variable.is_array => false,
            StateSpace::Reg => is_integer(variable) && variable.ty.bits() == 64,
            StateSpace::Tex => handles.any(|word| word == Type::Texref.word()),
            _ => handles.any(|word| word == variable.ty.word()),
        });
        if fits {
            return Ok(());
        }
        let wanted = slot.info.handles.iter().map(meant).next().map_or("", |word| ISA.text(word));
        let complaint =
            format!("takes a `{wanted}` or a 64-bit register, but `{}` is {}", named.name, named.symbol.describe());
        self.fault_about(codes::OPERAND_TYPE, slot, named, complaint)
    }

    /// With independent samplers, an operand that can name one must.
    pub fn sampler_is_present(&self, slot: &Slot, layout: &[Slot]) -> Checked {
        let has_sampler =
            |layout: &[Slot]| layout.iter().any(|part| part.info.handles.contains(&Type::Samplerref.word()));
        let is_independent = self.context.setting.independent_samplers;
        if is_independent && !has_sampler(layout) && slot.layouts.iter().any(|other| has_sampler(other)) {
            return self.fault(codes::OPERAND_KIND, slot, "needs a sampler, since the module is `texmode_independent`");
        }
        Ok(())
    }
}
