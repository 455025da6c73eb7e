//! `Operand`: a copy of an operand, with what the spec says of it.

use ptx::Inspect;
use ptx::ast::{self, Expr, Modifier, Name, Role, Statement, Type, Value};
use ptx::meaning::TypedOperand;
use ptx_tools::shared::role_name;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// An operand, or a part of one. `str` gives its text, and it equals that text.
#[pyclass(module = "ptx_tools", frozen, from_py_object)]
#[derive(Clone, PartialEq)]
pub struct Operand {
    operand: ast::Operand,
    field: &'static str,
    role: Role,
    ty: Option<Type>,
    value: Option<Value>,
    /// The elements of a vector or list, both sides of `d|p`, the parts of `[a, b]`, or what `!` or `-` precedes.
    #[pyo3(get)]
    parts: Vec<Operand>,
}

#[derive(IntoPyObject)]
enum Number {
    Integer(i128),
    Float(f64),
}

/// What the spec says of the operands of one statement and of their named parts, sorted by where in the tree they are.
pub struct Operands<'a>(Vec<TypedOperand<'a>>);

fn place(typed: &TypedOperand<'_>) -> *const ast::Operand {
    typed.operand
}

impl<'a> Operands<'a> {
    pub fn of(statement: &'a Statement) -> Self {
        let mut typed = statement.typed_operands();
        typed.sort_unstable_by_key(place);
        Self(typed)
    }

    /// `role` is that of the operand that it is, or is part of.
    pub fn describe(&self, operand: &ast::Operand, role: Role) -> Operand {
        let index = self.0.binary_search_by_key(&std::ptr::from_ref(operand), place);
        self.describe_as(operand, role, index.ok().map(|index| &self.0[index]))
    }

    fn describe_as(&self, operand: &ast::Operand, role: Role, typed: Option<&TypedOperand<'_>>) -> Operand {
        let role = typed.map_or(role, |typed| typed.role);
        let parts: Vec<_> = match (operand, typed) {
            (ast::Operand::Vector(_), Some(vector)) => {
                vector.elements().map(|it| self.describe_as(it.operand, role, Some(&it))).collect()
            }
            _ => operand.children().iter().map(|part| self.describe(part, role)).collect(),
        };
        Operand {
            operand: operand.clone(),
            field: typed.map(|typed| typed.name).or(parts.first().map(|first| first.field)).unwrap_or_default(),
            role,
            ty: typed.and_then(|typed| typed.ty),
            value: typed.and_then(TypedOperand::constant).or_else(|| operand.evaluate()?.ok()),
            parts,
        }
    }
}

impl Operand {
    fn base_and_offset(&self) -> Option<(Option<&Name>, Option<&Expr>)> {
        match &self.operand {
            ast::Operand::Address(address) => Some((address.base.as_ref(), address.offset.as_ref())),
            ast::Operand::Offset(sum) => Some((Some(&sum.name), Some(&sum.offset))),
            _ => None,
        }
    }
}

#[pymethods]
impl Operand {
    /// How it is written, such as "name", "constant", "address" or "vector".
    #[getter]
    fn kind(&self) -> &'static str {
        match self.operand {
            ast::Operand::Name(_) => "name",
            ast::Operand::Int(_) | ast::Operand::Float(_) | ast::Operand::Expr(_) => "constant",
            ast::Operand::Sink => "sink",
            ast::Operand::Not(_) => "not",
            ast::Operand::Minus(_) => "minus",
            ast::Operand::Select(_) => "select",
            ast::Operand::Offset(_) => "offset",
            ast::Operand::Address(_) => "address",
            ast::Operand::Element(_) => "element",
            ast::Operand::Vector(_) => "vector",
            ast::Operand::Tuple(_) => "tuple",
            ast::Operand::List(_) => "list",
            ast::Operand::Pair(_) => "pair",
        }
    }

    /// Its name in the instruction's syntax, such as "d" or "address".
    #[getter]
    fn field(&self) -> Option<&'static str> {
        Some(self.field).filter(|field| !field.is_empty())
    }

    /// "in", "out" or "inout". An address is "in", whatever happens to the memory there.
    #[getter]
    fn role(&self) -> &'static str {
        role_name(self.role)
    }

    /// The type of its value, or of each element, such as ".f32". The register may be wider.
    #[getter]
    fn r#type(&self) -> Option<&'static str> {
        self.ty.map(Modifier::as_str)
    }

    /// If it is a constant, the value that the instruction works with: -1 as ".u16" is 65535.
    #[getter]
    fn value(&self) -> Option<Number> {
        self.value.map(|value| match value {
            Value::Signed(integer) => Number::Integer(integer.into()),
            Value::Unsigned(integer) => Number::Integer(integer.into()),
            Value::Single(float) => Number::Float(float.into()),
            Value::Double(float) => Number::Float(float),
        })
    }

    /// The registers, variables, labels and functions in it.
    #[getter]
    fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.operand.for_each_name(&mut |name| names.push(name.as_str()));
        names
    }

    /// The name in `[base+offset]` or `base+offset`.
    #[getter]
    fn base(&self) -> Option<&str> {
        self.base_and_offset()?.0.map(Name::as_str)
    }

    /// The offset of those, which is 0 in `[base]`.
    #[getter]
    fn offset(&self) -> Option<i64> {
        self.base_and_offset()?.1.map_or(Some(0), |offset| offset.evaluate().ok()?.as_integer())
    }

    fn __str__(&self) -> String {
        self.operand.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<ptx_tools.Operand {}>", self.operand)
    }

    fn __eq__(&self, other: &Bound<'_, PyAny>) -> PyResult<bool> {
        match other.cast::<Self>() {
            Ok(other) => Ok(self.__str__() == other.get().__str__()),
            Err(_) => other.eq(self.__str__()),
        }
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        PyString::new(py, &self.__str__()).hash()
    }
}
