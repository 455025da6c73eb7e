//! What the expansion of `ptx!` calls. Nothing else should.

mod spelling;
mod variable;

use std::cell::{Cell, RefCell};

use ptx_ast::{
    Address, BinaryOp, BranchTarget, BranchTargets, Element, Expr, Guard, Instruction, Integer, Name, Offset, Operand,
    Radix, Statement, ThinVec, Type,
};
use ptx_check::codes;

use crate::error::{Fault, Result};
use crate::function::{integer, negative};
use crate::mark::pointer_space;
use crate::{Condition, FunctionBuilder, Guarded, Label, types};
pub use spelling::ModifierVariable;
pub use variable::Variable;

/// Where a template goes.
#[diagnostic::on_unimplemented(
    message = "`ptx!` cannot append to a `{Self}`",
    label = "this should be a `FunctionBuilder`, or what its `when` gives"
)]
pub trait Target {
    #[track_caller]
    fn append(&self, template: &Template, statements: &mut [Statement], variables: &[&dyn Variable]);
}

impl Target for FunctionBuilder<'_> {
    #[inline]
    fn append(&self, template: &Template, statements: &mut [Statement], variables: &[&dyn Variable]) {
        self.append_template(None, template, statements, variables);
    }
}

impl Target for Guarded<'_> {
    fn append(&self, template: &Template, statements: &mut [Statement], variables: &[&dyn Variable]) {
        self.function.append_template(Some(self.condition), template, statements, variables);
    }
}

impl<T: Target> Target for &T {
    #[inline]
    fn append(&self, template: &Template, statements: &mut [Statement], variables: &[&dyn Variable]) {
        (**self).append(template, statements, variables);
    }
}

impl<T: Target> Target for &mut T {
    #[inline]
    fn append(&self, template: &Template, statements: &mut [Statement], variables: &[&dyn Variable]) {
        (**self).append(template, statements, variables);
    }
}

/// Puts variables in their places, and keeps the first that does not suit its place.
///
/// `written` is always the variable as the template has it.
#[derive(Default)]
pub struct Template {
    pub(crate) fault: Cell<Option<Fault>>,
    /// The names in the text that could be taken for the builder's own.
    pub(crate) numbered: RefCell<Vec<Name>>,
}

impl Template {
    /// A name such as `%r1` that the template does not declare.
    pub fn numbered(&self, name: Name) -> Name {
        self.numbered.borrow_mut().push(name.clone());
        name
    }

    /// `#name`, where only a name can stand.
    pub fn name(&self, written: &str, operand: Operand) -> Name {
        match operand {
            Operand::Name(name) => name,
            _ => self.fail(misplaced(written, "a register, a label or the name of a variable"), Name::new("_")),
        }
    }

    /// `#name` in a list of names, where an array gives several.
    pub fn names(&self, written: &str, operand: Operand) -> Vec<Name> {
        flatten([operand]).into_iter().map(|part| self.name(written, part)).collect()
    }

    /// `#name` in a constant expression.
    pub fn constant(&self, written: &str, operand: Operand) -> Expr {
        let fault = || misplaced(written, "a number").help("PTX computes only with constants inside an operand");
        as_constant(operand).unwrap_or_else(|_| self.fail(fault(), 0.into()))
    }

    /// `[#name]` or `[#name + offset]`.
    #[inline]
    pub fn address(&self, written: &str, base: Operand, offset: Option<Expr>, unified: bool) -> Box<Address> {
        let mut address = match base {
            Operand::Name(name) => return Box::new(Address { base: Some(name), offset, unified }),
            Operand::Address(address) => address,
            _ => self.absolute(written, base),
        };
        if let Some(offset) = offset {
            let added = displace(&mut address, offset);
            added.unwrap_or_else(|fault| self.fail(fault, ()));
        }
        address.unified |= unified;
        address
    }

    fn absolute(&self, written: &str, base: Operand) -> Box<Address> {
        let fault = || misplaced(written, "a pointer, a register, a variable or a number");
        let offset = as_constant(base).unwrap_or_else(|_| self.fail(fault(), 0.into()));
        Box::new(Address { base: None, offset: Some(offset), unified: false })
    }

    /// `#name + offset`.
    pub fn offset(&self, written: &str, base: Operand, offset: Expr) -> Operand {
        match as_constant(base) {
            Ok(number) => sum(number, offset).map_or_else(|fault| self.fail(fault, Operand::Sink), Operand::from),
            Err(pointer) if pointer_space(&pointer).is_some() => {
                Operand::Address(self.address(written, pointer, Some(offset), false))
            }
            Err(other) => Operand::Offset(Box::new(Offset { name: self.name(written, other), offset })),
        }
    }

    /// `#name[index]`: an element of a Rust array, or of one in memory.
    pub fn element(&self, written: &str, array: Operand, index: Operand) -> Operand {
        let Operand::Vector(elements) = array else {
            let index = *self.address(written, index, None, false);
            return Operand::Element(Box::new(Element { array: self.name(written, array), index }));
        };
        let position = index.evaluate().and_then(|value| usize::try_from(value.ok()?.as_integer()?).ok());
        position.and_then(|position| elements.get(position)).cloned().unwrap_or_else(|| {
            let message = format!("`{written}` has {} elements, and none is at {index}", elements.len());
            self.fail(Fault::new(codes::OPERAND_VALUE, message), Operand::Sink)
        })
    }

    /// `-#name`.
    pub fn minus(&self, operand: Operand) -> Operand {
        negative(&operand).unwrap_or_else(|| Operand::Minus(Box::new(operand)))
    }

    /// `!#name`.
    pub fn not(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Not(inner) => *inner,
            Operand::Int(constant) => (constant.magnitude() == 0).into(),
            _ => Operand::Not(Box::new(operand)),
        }
    }

    /// `@#name` or `@!#name`.
    #[inline]
    pub fn guard(&self, written: &str, operand: Operand, negated: bool) -> Guard {
        match operand {
            Operand::Not(inner) => Guard { predicate: self.name(written, *inner), negated: !negated },
            Operand::Int(constant) if constant.bits() <= 1 => Condition::from((constant.bits() == 1) != negated).into(),
            _ => Guard { predicate: self.name(written, operand), negated },
        }
    }

    /// `#name:`.
    pub fn place(&self, label: &Label) -> Statement {
        Statement::label(*label)
    }

    /// The first error, if any variable did not suit its place.
    pub fn error(&self) -> Option<String> {
        self.fault.take().map(|fault| fault.at(std::panic::Location::caller()).message)
    }

    #[cold]
    fn fail<T>(&self, fault: Fault, placeholder: T) -> T {
        self.fault.set(self.fault.take().or(Some(fault)));
        placeholder
    }

    fn placeholder(&self, fault: Fault) -> Instruction {
        self.fail(fault, ptx_ast::glue::Parts::placeholder())
    }
}

/// The parts of a vector or list, with the elements of each array in its place.
pub fn flatten<const N: usize>(parts: [Operand; N]) -> ThinVec<Operand> {
    let mut flat = ThinVec::with_capacity(N);
    for part in parts {
        match part {
            Operand::Vector(elements) => flat.extend(elements),
            scalar => flat.push(scalar),
        }
    }
    flat
}

#[inline]
pub fn literal(magnitude: u64, radix: Radix, unsigned: bool, negative: bool) -> Expr {
    let mut integer = Integer::new(magnitude, radix);
    (integer.unsigned, integer.negative) = (unsigned, negative);
    integer.into()
}

pub fn branch_targets(label: Name, names: Vec<Name>) -> BranchTargets {
    BranchTargets { label, targets: names.into_iter().map(|name| BranchTarget { name, range: None }).collect() }
}

/// The type to declare for values of `ty`. Packed values and `bf16` live in untyped bits.
pub fn declared_type(&ty: &Type) -> Type {
    if ty == Type::F16 { ty } else { types::moved(ty) }
}

#[cold]
fn misplaced(written: &str, wanted: &str) -> Fault {
    Fault::new(codes::OPERAND_KIND, format!("`{written}` must be {wanted} where it stands"))
}

fn as_constant(operand: Operand) -> std::result::Result<Expr, Operand> {
    match operand {
        Operand::Int(integer) => Ok(integer.into()),
        Operand::Float(float) => Ok(float.into()),
        Operand::Expr(expr) => Ok(Expr::Parenthesized(expr)),
        other => Err(other),
    }
}

#[inline]
fn displace(address: &mut Address, offset: Expr) -> Result<()> {
    address.offset = Some(match address.offset.take() {
        None => offset,
        Some(number) if address.base.is_none() => sum(number, offset)?,
        Some(own) => integer(Some(&own))?.wrapping_add(integer(Some(&offset))?).into(),
    });
    Ok(())
}

/// The parser has read `rest` as an offset, which is not how `n + 1 << 2` groups if `n` is a number.
fn sum(first: Expr, rest: Expr) -> Result<Expr> {
    match &rest {
        Expr::Chain(chain) if chain.precedence() < BinaryOp::Add.precedence() => {}
        Expr::Conditional(_) => {}
        _ => return Ok(Expr::binary(first, BinaryOp::Add, rest)),
    }
    Err(Fault::new(codes::CONSTANT, format!("`{first} + {rest}` needs parentheses to say what is added")))
}
