//! New code among the statements of a resumed function.

use ptx_analysis::{Cursor, edit_within};
use ptx_ast::instructions::{Cvt, Isspacep, Mov, Selp};
use ptx_ast::meaning::{Access, Size, Space};
use ptx_ast::names::{Symbol, SymbolKind, VariableInfo, VariableRole};
use ptx_ast::{Address, Expr, Function, Modifier, Name, Operand, StateSpace, Statement, StatementKind, Type};
use ptx_check::codes;

use super::arithmetic::Arithmetic;
use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::pointer::lies_in;
use crate::{Condition, Ptr, Reg, Value, types};

/// [`edit`](ptx_analysis::edit) for a function that a builder has resumed. What `visit` emits with the builder goes
/// before the statement, and the builder reads names as they are meant there.
///
/// To put it elsewhere, hand [`FunctionBuilder::take_statements`] to [`Cursor::insert_after`] or [`Cursor::replace`].
#[track_caller]
pub fn edit_with_builder(builder: FunctionBuilder<'_>, mut visit: impl FnMut(&mut Cursor<'_>)) {
    let take_statements = || builder.with(|emitter| emitter.draft.take_statements());
    let body = Some(take_statements());
    let mut function = Function { body, ..builder.with(|emitter| emitter.draft.head.kind.prototype()) };
    let in_module = |name: &Name| builder.with(|emitter| emitter.module.symbols.symbol(name).cloned());
    edit_within(&mut function, &in_module, |cursor| {
        builder.with(|emitter| emitter.draft.follow(cursor.depth(), cursor.statement()));
        let is_block = matches!(cursor.statement().kind, StatementKind::Block(_));
        visit(cursor);
        cursor.insert_before(take_statements());
        if is_block {
            builder.with(|emitter| emitter.draft.symbols.enter_block([]));
        }
    });
    builder.with(|emitter| emitter.draft.leave_blocks_to(1));
    builder.restore_statements(function.body.unwrap_or_default());
}

impl FunctionBuilder<'_> {
    /// The condition under which an existing statement runs, unless it has no guard.
    #[track_caller]
    pub fn guard_of(self, statement: &Statement) -> Option<Condition> {
        let guard = statement.guard()?;
        let predicate =
            self.compute(Type::Pred, |emitter| emitter.copy_of(&guard.predicate).map(|it| it.view(Type::Pred)));
        Some(Condition { predicate: predicate.into(), negated: guard.negated })
    }

    /// The address that an access of an existing instruction goes to, as a pointer to bytes.
    ///
    /// A variable gives its own state space, also to a generic access. Of a tensor, this is the address of its map.
    /// There is none for what has no address that a register can hold: tensor memory, textures and the other things
    /// that have a handle, and the parameters of calls.
    #[track_caller]
    pub fn effective_address(self, access: &Access<'_>) -> Option<Ptr> {
        let has_address = access.state_space().is_some() || matches!(access.space, Space::Generic | Space::TensorMap);
        has_address.then(|| self.attempt(|emitter| emitter.effective_address(access))).flatten()?
    }

    /// The number of bytes that an access of an existing instruction covers, as a `.u32`, if the instruction says.
    #[track_caller]
    pub fn access_size(self, access: &Access<'_>) -> Option<Value> {
        self.attempt(|emitter| emitter.access_size(access))?
    }

    /// Whether a pointer leads into a state space. Only for a generic pointer is that tested when the code runs.
    #[track_caller]
    pub fn is_in_space(self, space: StateSpace, pointer: Ptr) -> Reg {
        self.compute(Type::Pred, |emitter| match pointer.space {
            Some(own) => emitter.copy(Type::Pred, lies_in(own, space).into()),
            None => {
                let address = emitter.address_value(pointer)?;
                emitter.result(Type::Pred, |p| Isspacep::new(space, p, address.plain()))
            }
        })
    }
}

impl Emitter<'_> {
    pub fn existing(&self, name: &Name) -> Result<Symbol> {
        let symbol = self.draft.symbols.symbol(name).or_else(|| self.module.symbols.symbol(name));
        symbol.cloned().ok_or_else(|| Fault::new(codes::UNDECLARED, format!("`{name}` is not declared")))
    }

    /// The bits of an existing scalar register, or the address of a variable, in a fresh unsigned register.
    ///
    /// A copy can outlive the block that declares the name, and has no limit on the length of that name.
    fn copy_of(&mut self, name: &Name) -> Result<Reg> {
        let symbol = self.existing(name)?;
        let ty = match symbol.kind {
            SymbolKind::Variable(variable) if variable.space != StateSpace::Reg => {
                return self.address_of(name, Some(variable.space));
            }
            SymbolKind::Variable(VariableInfo { ty, lanes: 0, .. }) => Some(ty),
            SymbolKind::Special(special) if special.lanes == 0 => Type::from_word(special.ty),
            _ => None,
        };
        let message = || format!("`{name}` has no scalar value: it is {}", symbol.describe());
        match ty.ok_or_else(|| Fault::new(codes::OPERAND_KIND, message()))? {
            Type::Pred => self.result(Type::Pred, |d| Mov::new(Type::Pred, d, name)),
            ty if ty.bits() == 8 => self.result(Type::U32, |d| Cvt::new(Type::U32, Type::U8, d, name)),
            ty if ty.bits() == 16 => self.result(Type::U32, |d| Cvt::new(Type::U32, Type::U16, d, name)),
            ty => self
                .result(if ty.bits() == 32 { Type::U32 } else { Type::U64 }, |d| Mov::new(types::untyped(ty), d, name)),
        }
    }

    fn effective_address(&mut self, access: &Access<'_>) -> Result<Option<Ptr>> {
        let (base, offset, index) = match access.address {
            Operand::Name(name) => (Some(name), None, None),
            Operand::Offset(sum) => (Some(&sum.name), Some(&sum.offset), None),
            Operand::Address(address) => (address.base.as_ref(), address.offset.as_ref(), None),
            Operand::Element(element) => (Some(&element.array), None, Some(&element.index)),
            _ => return Ok(None),
        };
        let variable =
            base.map(|base| self.existing(base)).transpose()?.and_then(|symbol| symbol.as_variable().copied());
        let variable = variable.filter(|variable| variable.space != StateSpace::Reg);
        let is_of_kernel =
            |variable: &VariableInfo| variable.role == VariableRole::Parameter && self.draft.head.kind.is_kernel();
        if variable.is_some_and(|variable| variable.space == StateSpace::Param && !is_of_kernel(&variable)) {
            return Ok(None);
        }
        let base = match base {
            Some(name) => self.copy_of(name)?,
            None => self.copy(self.module.address_type, 0.into())?,
        };
        let space = access.state_space().or(variable.map(|variable| variable.space));
        let pointer = Ptr::new(space, Type::B8, base).offset(integer(offset)?);
        let Some((Address { base: index, offset, .. }, array)) = index.zip(variable) else { return Ok(Some(pointer)) };
        let element = types::size(array.ty) * u32::from(array.lanes.max(1));
        let pointer = pointer.offset(integer(offset.as_ref())?.wrapping_mul(element.into()));
        let Some(index) = index else { return Ok(Some(pointer)) };
        let is_signed =
            self.existing(index)?.as_register().is_some_and(|it| types::Kind::of(it.ty) == types::Kind::Signed);
        let index = self.copy_of(index)?;
        let index = if is_signed { index.view(types::signed(index.ty())) } else { index };
        self.index_by(pointer, index.into(), element).map(Some)
    }

    fn access_size(&mut self, access: &Access<'_>) -> Result<Option<Value>> {
        let size = match access.size {
            Size::Bytes(bytes) => Value::typed(Type::U32, bytes),
            Size::Operand(operand) => self.count(operand)?,
            Size::Unknown => return Ok(None),
        };
        let Some(limit) = access.limit else { return Ok(Some(size)) };
        let is_predicate =
            |name| self.existing(name).is_ok_and(|it| it.as_register().is_some_and(|it| it.ty == Type::Pred));
        if !matches!(limit, Operand::Not(_)) && !limit.as_name().is_some_and(is_predicate) {
            return self.count(limit).map(Some);
        }
        let size = self.operand(Type::U32, size)?;
        self.result(Type::U32, |d| Selp::new(Type::U32, d, 0, size, limit)).map(|size| Some(size.into()))
    }

    /// The value of an existing operand that counts bytes.
    fn count(&mut self, operand: &Operand) -> Result<Value> {
        let (name, offset) = match operand {
            Operand::Name(name) => (name, 0),
            Operand::Offset(sum) => (&sum.name, integer(Some(&sum.offset))?),
            _ => match operand.evaluate().and_then(|value| value.ok()?.as_integer()) {
                Some(count) => return Ok(Value::typed(Type::U32, count as u32)),
                None => return self.result(Type::U32, |d| Mov::new(Type::B32, d, operand)).map(Value::from),
            },
        };
        let count = self.copy_of(name)?;
        let count = self.restore(Type::U32, count)?;
        if offset == 0 {
            Ok(count.into())
        } else {
            self.arithmetic(Arithmetic::Add, &[count.into(), (offset as u32).into()]).map(Value::from)
        }
    }
}

/// The value of an offset.
pub(crate) fn integer(offset: Option<&Expr>) -> Result<i64> {
    let offset = match offset {
        None => return Ok(0),
        Some(Expr::Int(literal)) => return Ok(literal.bits() as i64),
        Some(other) => other,
    };
    let value = offset.evaluate().ok().and_then(|value| value.as_integer());
    value.ok_or_else(|| Fault::new(codes::CONSTANT, format!("the offset `{offset}` is not an integer")))
}
