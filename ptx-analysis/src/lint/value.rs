//! What is known of the value in a register, in every thread and on every path.

use ptx_ast::StateSpace;
use ptx_ast::tables::Operation;

use super::code::Variable;
use super::number::Number;
use crate::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub kind: Kind,
    /// The offset, for an address in a known variable; otherwise the value itself.
    pub number: Number,
    pub inputs: Inputs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// No path gives it a value, so far.
    Unreached,
    /// It comes from this register, which nothing has written: as a copy, or by arithmetic.
    Unwritten {
        register: Register,
        is_copy: bool,
    },
    /// Nothing shows that it is an address.
    Plain,
    Address(Address),
    /// It comes from addresses in a way that is not followed, so adding an address to it may cancel them.
    Mixed,
    /// The result of this instruction, which converts what it cannot.
    Misconverted(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Address {
    /// The memory that it points into.
    pub space: StateSpace,
    pub is_generic: bool,
    /// The position of the variable among those of the function.
    pub variable: Option<u32>,
    /// The instruction that took or converted it.
    pub made_at: u32,
}

/// What a value depends on, besides constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Inputs {
    /// Anything that may differ between the threads of a warp.
    pub thread: bool,
    /// Anything but the thread's position.
    pub unknown: bool,
    /// The smaller or larger of two values, as the end of a tile is.
    pub clamp: bool,
}

impl Inputs {
    pub const ANY: Self = Self { thread: true, unknown: true, clamp: false };
    pub const UNIFORM: Self = Self { thread: false, unknown: true, clamp: false };
    pub const POSITION: Self = Self { thread: true, unknown: false, clamp: false };

    pub fn and(self, other: Self) -> Self {
        Self {
            thread: self.thread | other.thread,
            unknown: self.unknown | other.unknown,
            clamp: self.clamp | other.clamp,
        }
    }
}

impl Address {
    /// Whether it is right as a generic address, or as one in its own space. A global address is both.
    pub fn has_form(self, is_generic: bool) -> bool {
        self.is_generic == is_generic || self.space == StateSpace::Global
    }
}

impl Value {
    pub const UNREACHED: Self =
        Self::new(Kind::Unreached, Number::ANY, Inputs { thread: false, unknown: false, clamp: false });
    pub const ANY: Self = Self::new(Kind::Plain, Number::ANY, Inputs::ANY);
    pub const MIXED: Self = Self::new(Kind::Mixed, Number::ANY, Inputs::ANY);

    pub const fn new(kind: Kind, number: Number, inputs: Inputs) -> Self {
        Self { kind, number, inputs }
    }

    pub fn constant(value: i64) -> Self {
        Self::new(Kind::Plain, Number::exactly(value), Inputs::default())
    }

    #[inline]
    pub fn as_constant(&self) -> Option<i64> {
        self.number.constant().filter(|_| self.kind == Kind::Plain)
    }

    pub fn variable(&self) -> Option<u32> {
        if let Kind::Address(address) = self.kind { address.variable } else { None }
    }

    /// The same value as the result of arithmetic, of which only where it comes from is known.
    pub fn derived(self) -> Self {
        let kind = match self.kind {
            Kind::Unwritten { register, .. } => Kind::Unwritten { register, is_copy: false },
            Kind::Address(_) | Kind::Misconverted(_) => Kind::Mixed,
            other => other,
        };
        Self { kind, number: Number::ANY, ..self }
    }

    /// An offset stays as it is when its address changes width.
    #[inline]
    pub fn cut(self, width: u32, is_signed: bool) -> Self {
        if self.variable().is_some() { self } else { Self { number: self.number.cut(width, is_signed), ..self } }
    }

    /// The same address, without its variable.
    pub fn absolute(self, variables: &[Variable<'_>]) -> Self {
        let Kind::Address(address @ Address { variable: Some(variable), .. }) = self.kind else { return self };
        let number = self.number.modulo(variables[variable as usize].info.true_align());
        Self { kind: Kind::Address(Address { variable: None, ..address }), number, ..self }
    }

    /// What holds for both. Where only one path has written a register, the program is trusted to take that one.
    pub fn join(self, other: Self, variables: &[Variable<'_>]) -> Self {
        let inputs = self.inputs.and(other.inputs);
        let kind = match (self.kind, other.kind) {
            (Kind::Unreached, _) => return other,
            (Kind::Unwritten { register, is_copy }, Kind::Unwritten { is_copy: is_other_copy, .. }) => {
                Kind::Unwritten { register, is_copy: is_copy && is_other_copy }
            }
            (_, Kind::Unreached | Kind::Unwritten { .. }) => return self,
            (Kind::Unwritten { .. }, _) => return other,
            (Kind::Address(a), Kind::Address(b)) if a.space == b.space && a.has_form(b.is_generic) => {
                if a.variable != b.variable {
                    return self.absolute(variables).join(other.absolute(variables), variables);
                }
                self.kind
            }
            (Kind::Plain, Kind::Plain) | (Kind::Misconverted(_), Kind::Misconverted(_)) => self.kind,
            _ => return Self { inputs, ..Self::MIXED },
        };
        Self::new(kind, self.number.join(other.number), inputs)
    }

    /// Arithmetic on two values.
    #[inline]
    pub fn apply(operation: Operation, a: Self, b: Self, is_signed: bool, variables: &[Variable<'_>]) -> Self {
        let calculate = |a: Self, b: Self, kind| {
            Self::new(kind, Number::apply(operation, a.number, b.number, is_signed), a.inputs.and(b.inputs))
        };
        let commutes = matches!(operation, Operation::Add | Operation::And | Operation::Or | Operation::Xor);
        match (a.kind, b.kind) {
            (Kind::Plain, Kind::Plain) => {
                let mut result = calculate(a, b, Kind::Plain);
                result.inputs.clamp |= matches!(operation, Operation::Minimum | Operation::Maximum);
                result
            }
            (Kind::Unreached, _) | (_, Kind::Unreached) => Self::UNREACHED,
            (Kind::Unwritten { .. }, _) | (_, Kind::Unwritten { .. }) => Self::apply_to_unwritten(operation, a, b),
            (Kind::Plain, _) if commutes => Self::apply(operation, b, a, is_signed, variables),
            (Kind::Address(_) | Kind::Misconverted(_), Kind::Plain) => {
                let whole = a.absolute(variables);
                let is_offset = i64::from(i32::MIN) <= b.number.low && b.number.high <= i64::from(u32::MAX);
                match operation {
                    Operation::Add | Operation::Subtract => calculate(a, b, a.kind),
                    Operation::Or if whole.number.is_disjoint(b.number) => {
                        Self::apply(Operation::Add, a, b, is_signed, variables)
                    }
                    Operation::Or | Operation::Xor if is_offset => calculate(whole, b, whole.kind),
                    // A mask keeps either the high bits, which say where the address points, or some low ones.
                    Operation::And if b.number.high < 0 => calculate(whole, b, whole.kind),
                    Operation::And if b.number.low >= 0 => calculate(whole, b, Kind::Plain),
                    _ => Self { inputs: a.inputs.and(b.inputs), ..a.derived() },
                }
            }
            (Kind::Mixed, Kind::Plain) if operation == Operation::And && b.number.low >= 0 => {
                calculate(a, b, Kind::Plain)
            }
            _ => Self { inputs: a.inputs.and(b.inputs), ..Self::MIXED },
        }
    }

    /// Compilers put defined bits into undefined padding with `and` and `or`, and take them out again.
    fn apply_to_unwritten(operation: Operation, a: Self, b: Self) -> Self {
        let (unwritten, other) = if matches!(a.kind, Kind::Unwritten { .. }) { (a, b) } else { (b, a) };
        let is_truth_value = -1 <= other.number.low && other.number.high <= 1;
        match (operation, other.as_constant()) {
            (Operation::And | Operation::Multiply, Some(0)) | (Operation::Or, Some(-1)) => other,
            (Operation::Or, _) if !is_truth_value && !matches!(other.kind, Kind::Unwritten { .. }) => Self::MIXED,
            _ => unwritten.derived(),
        }
    }
}
