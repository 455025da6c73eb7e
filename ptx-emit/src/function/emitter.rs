//! The steps that all operations are made of: fresh names, checked operands and appended statements.

use ptx_ast::instructions::{Cvt, Mov};
use ptx_ast::{Instruction, Name, Operand, Origin, Spacing, Statement, StatementKind, Type};
use ptx_check::codes;

use super::Draft;
use super::draft::{LABELS, PARAMETERS};
use crate::condition::Predicate;
use crate::error::{Caller, Fault, Result};
use crate::module::Shared;
use crate::names::{ShortName, without_number};
use crate::types::{self, Kind, REGISTER_CLASSES};
use crate::value::{Checked, Source};
use crate::{Condition, Reg, Value};

/// A function and its module, for the time of one call of the builder.
pub(super) struct Emitter<'a> {
    pub module: &'a mut Shared,
    pub draft: &'a mut Draft,
    pub caller: Caller,
}

/// Refuses a register or typed constant of another type.
#[inline]
pub(crate) fn expect_type(ty: Type, value: &Value) -> Result<()> {
    if value.ty() == ty || value.is_loose() { Ok(()) } else { Err(wrong_type(ty, value)) }
}

#[cold]
fn wrong_type(wanted: Type, value: &Value) -> Fault {
    let what = match value.source() {
        Source::Reg(register) => format!("`{register}`"),
        Source::Number(number) => format!("the constant {number}"),
    };
    let message = format!("a `{wanted}` value is needed, but {what} is `{}`", value.ty());
    Fault::new(codes::OPERAND_TYPE, message)
        .help("`convert` keeps a value, and `bitcast` keeps its bits")
        .about(value.as_reg())
}

impl Emitter<'_> {
    #[inline]
    pub fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|fault| self.keep(fault)).ok()
    }

    #[cold]
    fn keep(&mut self, fault: Fault) {
        if let Some(subject) = fault.subject() {
            self.module.makers.note_error(self.module.errors.len(), subject);
        }
        self.module.errors.push(fault.at(self.caller));
    }

    /// Reports a fault, and gives a register in place of the result.
    #[cold]
    pub fn recover(&mut self, fault: Fault, ty: Type) -> Reg {
        self.keep(fault);
        self.placeholder(ty)
    }

    /// A fresh register, where any reason that there is none has been reported.
    pub fn placeholder(&mut self, ty: Type) -> Reg {
        let fresh = self.empty(ty).or_else(|_| self.empty(Type::B32));
        fresh.map_or(Reg::new(ShortName::INVALID, ty, self.draft.id), |[register]| register)
    }

    /// Fresh registers that no statement of this call writes.
    #[inline]
    pub fn empty<const N: usize>(&mut self, ty: Type) -> Result<[Reg; N]> {
        let mut registers = [Reg::new(ShortName::INVALID, ty, self.draft.id); N];
        registers.iter_mut().try_for_each(|register| self.fresh(ty).map(|fresh| *register = fresh))?;
        registers.first().inspect(|&&first| self.module.makers.note_empty(first, N, self.caller));
        Ok(registers)
    }

    #[inline(always)]
    pub fn fresh(&mut self, ty: Type) -> Result<Reg> {
        Ok(Reg::new(self.fresh_name(types::register_class(ty)?)?, ty, self.draft.id))
    }

    /// The next name of a series in [`Draft::series`].
    #[inline(always)]
    pub fn fresh_name(&mut self, series: usize) -> Result<ShortName> {
        match &mut self.draft.series[series] {
            Some((series, _)) => series.next(),
            None => self.start_series(series),
        }
    }

    #[cold]
    fn start_series(&mut self, index: usize) -> Result<ShortName> {
        let base = match index {
            LABELS => "$L",
            PARAMETERS => "$arg",
            class => REGISTER_CLASSES[class].1,
        };
        let series = self.draft.prefixes.series(&mut self.module.prefixes, base)?;
        self.draft.series[index].insert((series, self.caller)).0.next()
    }

    #[inline(always)]
    pub fn statement(&mut self, kind: impl Into<StatementKind>) {
        self.draft.push(Statement::placed(kind.into(), Origin::Rust(self.caller), Spacing::NewLine));
    }

    #[inline(always)]
    pub fn push(&mut self, instruction: impl Into<Instruction>) {
        self.statement(instruction);
    }

    /// Appends an instruction that writes a fresh register.
    #[inline(always)]
    pub fn result<I: Into<Instruction>>(&mut self, ty: Type, instruction: impl FnOnce(Checked) -> I) -> Result<Reg> {
        let register = self.fresh(ty)?;
        self.push(instruction(register.plain()));
        Ok(register)
    }

    /// Puts the statements from `start` on in a block.
    pub fn enclose(&mut self, start: usize) {
        let statements = self.draft.take_from(start);
        self.statement(StatementKind::Block(statements));
    }

    /// Runs a step whose statements go to the start of the function, so that its results hold everywhere.
    pub fn in_prologue<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.draft.position();
        let result = step(self);
        let mut statements = self.draft.take_from(start);
        self.draft.prologue.append(&mut statements);
        result
    }

    /// Refuses a register or label of another function, whose name would mean something else here.
    #[inline]
    pub fn expect_own(&self, name: ShortName, owner: u32) -> Result<()> {
        if owner == self.draft.id { Ok(()) } else { Err(self.foreign(name)) }
    }

    #[cold]
    fn foreign(&self, name: ShortName) -> Fault {
        Fault::foreign(&name.name(), &self.draft.head.kind.name)
    }

    /// The declared type of the scalar register that a name means here, whoever made it.
    pub fn declared_type(&self, name: &Name) -> Option<Type> {
        let prefix = without_number(name.as_str());
        let mut classes = self.draft.series.iter().zip(REGISTER_CLASSES);
        let made = classes.find(|(series, _)| series.as_ref().is_some_and(|(series, _)| series.prefix == prefix));
        let declared = || self.draft.symbols.register(name).filter(|register| register.lanes == 0);
        made.map(|(_, (ty, _))| ty).or_else(|| Some(declared()?.ty))
    }

    /// That register, with that type.
    pub fn register_named(&self, name: &Name) -> Option<Reg> {
        Some(Reg::new(ShortName::new(name).ok()?, self.declared_type(name)?, self.draft.id))
    }

    #[inline]
    pub fn own(&self, register: Reg) -> Result<Reg> {
        self.expect_own(register.short_name(), register.owner()).map(|()| register)
    }

    /// A value as a source operand of this type.
    #[inline(always)]
    pub fn operand(&mut self, ty: Type, value: Value) -> Result<Checked> {
        match value.source() {
            Source::Reg(register) if register.ty() == ty && register.owner() == self.draft.id => Ok(register.into()),
            _ => self.other_operand(ty, value),
        }
    }

    fn other_operand(&mut self, ty: Type, value: Value) -> Result<Checked> {
        expect_type(ty, &value)?;
        match value.source() {
            Source::Reg(register) => self.own(register).map(Checked::from),
            // No literal has these types.
            Source::Number(_) if matches!(ty, Type::F16 | Type::Bf16 | Type::B128) || Kind::of(ty) == Kind::Packed => {
                self.copy(ty, value).map(Checked::from)
            }
            Source::Number(number) => Checked::constant(number, ty),
        }
    }

    /// A value in a register, which is its own if it has one.
    #[inline]
    pub fn register(&mut self, ty: Type, value: Value) -> Result<Reg> {
        let Source::Reg(register) = value.source() else { return self.copy(ty, value) };
        self.operand(ty, value).map(|_| register)
    }

    #[inline]
    pub fn condition(&mut self, Condition { predicate, negated }: Condition) -> Result<Predicate> {
        Ok(Predicate { register: self.register(Type::Pred, predicate)?, negated })
    }

    /// A value in a fresh register.
    pub fn copy(&mut self, ty: Type, value: Value) -> Result<Reg> {
        let register = self.fresh(ty)?;
        self.assign(register, value).map(|()| register)
    }

    pub fn assign(&mut self, register: Reg, value: Value) -> Result<()> {
        self.own(register)?;
        let ty = written_type(register.ty(), &value);
        let source = match value.number() {
            None => self.operand(ty, value)?,
            Some(number) => expect_type(ty, &value).and_then(|()| Checked::constant(number, ty))?,
        };
        match value.number().filter(|_| ty == Type::B128) {
            Some(number) => {
                self.mov(ty, register.plain(), Operand::vector([Operand::from(source), number.upper_half().into()]))
            }
            None => self.mov(types::moved(ty), register.plain(), source),
        }
        Ok(())
    }

    /// `mov`, or for 8 bits the `cvt` that does the same.
    pub fn mov(&mut self, ty: Type, destination: impl Into<Operand>, source: impl Into<Operand>) {
        match types::promoted_byte(ty) {
            Some(_) => self.push(Cvt::new(types::numeric(ty), types::numeric(ty), destination, source)),
            None => self.push(Mov::new(ty, destination, source)),
        }
    }
}

/// The type that a value has when it is written to a place of type `place`. Untyped bits take any type of their size.
pub(super) fn written_type(place: Type, value: &Value) -> Type {
    let is_plain_integer = value.is_loose() && types::is_integer(value.ty());
    let keeps_type = Kind::of(place) == Kind::Bits && !is_plain_integer && value.ty().bits() == place.bits();
    if keeps_type { value.ty() } else { place }
}
