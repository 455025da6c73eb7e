//! Gives each constant of an instruction the type of its operand.

use ptx_ast::meaning::{ResolvedForm, Slot};
use ptx_ast::tables::{Accepts, Literals};
use ptx_ast::{Address, Expr, FloatKind, Instruction, Name, Operand, Statement, Type, Visit, VisitMut, visit};
use ptx_check::codes;

use crate::Value;
use crate::constant::Number;
use crate::error::{Fault, Result};
use crate::function::Emitter;
use crate::template::Variable;
use crate::types::{self, Kind};

/// Who wrote the constants of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Author<'a> {
    /// They are Rust numbers, which mean their value.
    Rust,
    /// They are literals, which mean what PTX says and are never converted, but for the variables of a template.
    Text(&'a [&'a dyn Variable]),
}

impl Author<'_> {
    fn is_rust(self, constant: &Operand) -> bool {
        fn has(operand: &Operand, constant: &Operand) -> bool {
            operand == constant
                || negative(operand).as_ref() == Some(constant)
                || operand.children().iter().any(|child| has(child, constant))
        }
        let Self::Text(variables) = self else { return true };
        variables.iter().any(|variable| has(&variable.operand(), constant))
    }
}

/// The number with the other sign, if the operand is one.
pub(crate) fn negative(operand: &Operand) -> Option<Operand> {
    match *operand {
        Operand::Int(mut integer) => {
            integer.negative = !integer.negative;
            Some(Operand::Int(integer))
        }
        Operand::Float(float) if float.kind() == FloatKind::Single => {
            Some((-f32::from_bits(float.bits() as u32)).into())
        }
        Operand::Float(float) => Some((-f64::from_bits(float.bits())).into()),
        _ => None,
    }
}

/// What one scalar of an instruction takes.
#[derive(Clone, Copy)]
struct Scalar {
    ty: Type,
    /// The size of its register, which holds several values of some types.
    bits: u32,
    literals: Literals,
    takes_register: bool,
}

impl Scalar {
    fn plain(ty: Type) -> Self {
        Self { ty, bits: ty.bits(), literals: ty.type_info().literals, takes_register: true }
    }

    /// The number whose literal means this one here, and the type that it is read as.
    fn fit(self, number: Number, is_rust: impl Fn() -> bool) -> Result<(Number, Type)> {
        let is_packed =
            Kind::of(self.ty) == Kind::Packed || Kind::of(self.ty) == Kind::Float && self.ty.bits() < self.bits;
        let is_taken = self.literals.contains(number.literal());
        let ty = match (self.ty, number) {
            (Type::Tf32, _) => Type::F32,
            // The coordinates of a texture.
            (Type::B32, Number::Double(_)) if is_taken => Type::F32,
            _ if is_packed && is_taken && (number.as_integer().is_some() || number.to_parts().1 == 0) => {
                Type::untyped(self.bits).unwrap_or(self.ty)
            }
            _ if is_packed && (self.ty.bits() != self.bits || !is_rust()) => return Err(number.wrong_kind(self.ty)),
            _ => self.ty,
        };
        Ok((number.fit_bits(ty)?, ty))
    }
}

impl Emitter<'_> {
    /// Fits an operand that is a constant, or the constants in it. One that takes none is left to the checker.
    pub(super) fn fit_constants(&mut self, slot: &Slot, operand: &mut Operand, author: Author) -> Result<()> {
        if let Operand::Address(address) = operand {
            return self.fit_offset(address);
        }
        let Some(ty) = slot.ty.filter(|_| slot.is_source() && slot.accepts(Accepts::IMM)) else { return Ok(()) };
        let (bits, literals) = (slot.takes.bits(), slot.takes.literals);
        let whole = Scalar { ty, bits, literals, takes_register: slot.accepts(Accepts::REG) };
        match operand {
            Operand::Vector(elements) => {
                let piece = slot.element_type(elements.len()).filter(|&piece| piece != ty);
                let scalar = piece.map_or(whole, Scalar::plain);
                elements.iter_mut().try_for_each(|element| self.fit_constant(scalar, element, author))
            }
            Operand::Offset(sum) if types::is_integer(ty) => {
                number_of(&sum.offset.clone().into())?.map(|offset| offset.fit_bits(ty)).transpose().map(drop)
            }
            _ => self.fit_constant(whole, operand, author),
        }
    }

    /// Puts the constants that no literal stands for in registers.
    #[cold]
    pub(super) fn replace_stand_ins(&mut self, statement: &mut Statement) -> Result<()> {
        struct Replace<'a, 'e>(&'a mut Emitter<'e>, Result<()>);

        impl VisitMut for Replace<'_, '_> {
            fn visit_name_mut(&mut self, name: &mut Name) {
                match Value::behind(name).map(|constant| self.0.copy(constant.ty(), constant)) {
                    Some(Ok(register)) => *name = register.plain_name(),
                    Some(Err(fault)) => self.1 = Err(fault),
                    None => {}
                }
            }
        }
        let mut replace = Replace(self, Ok(()));
        replace.visit_statement_mut(statement);
        replace.1
    }

    /// Only a register of 64 bits has room for an offset of more than 32.
    fn fit_offset(&self, Address { base, offset, .. }: &Address) -> Result<()> {
        if matches!(offset, Some(Expr::Int(short)) if short.magnitude() < 1 << 31) {
            return Ok(());
        }
        let Some(offset) = offset.clone().map(|offset| number_of(&offset.into())).transpose()?.flatten() else {
            return Ok(());
        };
        let is_wide = || base.as_ref().and_then(|base| self.declared_type(base)).is_some_and(|ty| ty.bits() == 64);
        offset.fit_bits(Type::U32).map(drop).or_else(|fault| if is_wide() { Ok(()) } else { Err(fault) })
    }

    /// If the instruction is a call of something known, the types of the parameters.
    pub(super) fn parameter_types(&self, form: &ResolvedForm, call: &Instruction) -> Option<Vec<Type>> {
        form.slots.iter().find(|slot| slot.accepts(Accepts::CALLEE))?;
        let fields = call.operand_fields();
        let name = |kind| form.operand_taking(&fields, kind)?.as_name();
        match name(Accepts::PROTOTYPE) {
            Some(label) => self.draft.call_prototypes.get(label).cloned(),
            None => self.module.parameter_types.get(name(Accepts::CALLEE)?).cloned(),
        }
    }

    pub(super) fn fit_arguments(
        &mut self,
        types: Option<&[Type]>,
        values: &mut [Operand],
        author: Author,
    ) -> Result<()> {
        for (index, value) in values.iter_mut().enumerate().filter(|(_, value)| value.evaluate().is_some()) {
            match types.and_then(|types| types.get(index)) {
                Some(&ty) => self.fit_constant(Scalar::plain(ty), value, author)?,
                None if author.is_rust(value) => {
                    let message = format!("no parameter gives the constant {value} a type");
                    return Err(Fault::new(codes::CALL, message).help("declare the callee first, or pass a register"));
                }
                None => {}
            }
        }
        Ok(())
    }

    fn fit_constant(&mut self, scalar: Scalar, operand: &mut Operand, author: Author) -> Result<()> {
        let Some(number) = number_of(operand)? else { return Ok(()) };
        // Most constants mean the same whoever wrote them, and to find that out is slow.
        let is_rust = || author.is_rust(operand);
        if !scalar.literals.contains(number.literal()) && !is_rust() {
            return Ok(());
        }
        let (fitted, ty) = scalar.fit(number, is_rust)?;
        let is_cut = ty == Type::B128 && number.upper_half() != 0;
        let has_literal = !matches!(fitted, Number::Encoded(_)) && scalar.literals.contains(fitted.literal());
        if (is_cut || !has_literal) && scalar.takes_register {
            let ty = if Kind::of(ty).takes_integers() { types::untyped(ty) } else { ty };
            *operand = self.copy(ty, Value::loose(number))?.plain().into();
        } else if fitted.literal() != number.literal() && is_rust() {
            *operand = fitted.operand();
        }
        Ok(())
    }
}

/// The value of a constant. An expression without one is left to the checker.
fn number_of(operand: &Operand) -> Result<Option<Number>> {
    use ptx_ast::Value::{Double, Signed, Single, Unsigned};
    let Some(Ok(value)) = operand.evaluate() else { return Ok(None) };
    Ok(Some(match (value, operand) {
        (Unsigned(value), Operand::Int(literal)) if !literal.negative => Number::Unsigned(value),
        // `~0` and `-1U` are masks like `-1`.
        (Unsigned(value), _) => Number::Signed(value as i64),
        (Signed(value), _) => Number::Signed(value),
        (Single(value), _) => Number::Single(value),
        (Double(_), Operand::Expr(expr)) if has_single(expr) => {
            let message = format!("`{expr}` computes with the bits of a 32-bit float, not with its value");
            return Err(Fault::new(codes::FLOAT_BITS, message).help("work it out in Rust, or use an `f64`"));
        }
        (Double(value), _) => Number::Double(value),
    }))
}

fn has_single(expr: &Expr) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= matches!(expr, Expr::Float(float) if float.kind() == FloatKind::Single);
            visit::visit_expr(self, expr);
        }
    }
    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}
