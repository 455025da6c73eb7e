//! An operand's description, with its expressions evaluated for one mnemonic.

use ptx_ast::tables::{Accepts, Expr, Literals, OperandInfo, Presence, Shape, TypeKind, Word};
use ptx_ast::{ISA, Mnemonic, Modifier, Role, StateSpace, Type};

use crate::support::either;

/// A set of types, one bit for each.
#[derive(Clone, Copy, Default)]
pub(super) struct TypeSet([u64; 4]);

impl TypeSet {
    #[inline]
    pub fn contains(&self, ty: Type) -> bool {
        self.0[ty.index() / 64] >> (ty.index() % 64) & 1 != 0
    }
}

impl FromIterator<Type> for TypeSet {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        let mut set = Self::default();
        types.into_iter().for_each(|ty| set.0[ty.index() / 64] |= 1 << (ty.index() % 64));
        set
    }
}

/// The registers and constants that a scalar, or an element of a vector, takes.
#[derive(Clone, Copy)]
pub(super) struct Takes {
    /// The type; none if anything goes.
    pub ty: Word,
    pub registers: TypeSet,
    pub literals: Literals,
}

impl Takes {
    pub fn new(ty: Word, wider: bool) -> Self {
        let Some(info) = ISA.type_info(ty) else {
            return Self { ty, registers: TypeSet([u64::MAX; 4]), literals: Literals::all() };
        };
        let words = info.registers.iter().chain(if wider { info.wider } else { &[] });
        Self { ty, registers: words.filter_map(|&word| Type::from_word(word)).collect(), literals: info.literals }
    }

    pub fn kind(&self) -> Option<TypeKind> {
        ISA.type_info(self.ty).map(|info| info.kind)
    }

    pub fn bits(&self) -> u32 {
        ISA.type_info(self.ty).map_or(0, |info| info.bits.into())
    }

    /// The type for a message. One that only the spec has is given by the registers that it takes.
    pub fn describe(&self) -> String {
        match ISA.type_info(self.ty) {
            Some(_) if ISA.text(self.ty).starts_with('.') => format!("`{}`", ISA.text(self.ty)),
            Some(_) => self.describe_registers(),
            None => "any type".into(),
        }
    }

    pub fn describe_registers(&self) -> String {
        let types = Type::ALL.iter().filter(|&&ty| self.registers.contains(ty));
        either(&types.map(|ty| format!("`{ty}`")).collect::<Vec<_>>())
    }
}

/// The untyped type of this size.
pub(super) fn bit_type(bits: u32) -> Option<Type> {
    [Type::B8, Type::B16, Type::B32, Type::B64, Type::B128].into_iter().find(|ty| ty.bits() == bits)
}

pub(super) struct Slot {
    pub info: &'static OperandInfo,
    pub takes: Takes,
    /// The vector lengths, with 0 for a scalar.
    pub lengths: Vec<usize>,
    /// The state space of an address or variable; `None` is generic.
    pub space: Option<StateSpace>,
    /// Whether it has the type `pointer`: a global or generic address in a 32-bit register is then a fault.
    pub is_pointer: bool,
    /// Each way in which its parts can be present.
    pub layouts: Vec<Vec<Slot>>,
}

impl Slot {
    /// The slots of the operands, or parts, that `presence` selects.
    pub fn all(mnemonic: &Mnemonic, operands: &[&'static OperandInfo], presence: Presence) -> Vec<Self> {
        let present = operands.iter().filter(|info| presence >> info.field & 1 != 0);
        present.map(|info| Self::new(mnemonic, info)).collect()
    }

    fn new(mnemonic: &Mnemonic, info: &'static OperandInfo) -> Self {
        let word = |expr: Option<_>| expr.map_or(Word::NONE, |expr| mnemonic.eval_word(expr));
        let takes = Takes::new(word(info.ty), info.accepts.contains(Accepts::WIDER));

        let mut lengths: Vec<_> = info.lengths.iter().map(|length| mnemonic.eval(length, &()) as usize).collect();
        if lengths.is_empty() {
            lengths.push(0);
        }
        if info.accepts.contains(Accepts::BRACED) && lengths.iter().any(|&length| length <= 1) {
            lengths.extend([0, 1]);
        }
        lengths.sort_unstable();
        lengths.dedup();

        let layouts = mnemonic.layouts(info.parts).filter(|_| !info.parts.is_empty());
        let layouts = layouts.map(|presence| Self::all(mnemonic, info.parts, presence)).collect();
        Self {
            is_pointer: ISA.text(takes.ty) == "pointer",
            info,
            takes,
            lengths,
            space: StateSpace::from_word(word(info.space)),
            layouts,
        }
    }

    #[inline]
    pub fn accepts(&self, what: Accepts) -> bool {
        self.info.accepts.intersects(what)
    }

    /// Whether the spec gives its type outright. ptxas is stricter about these than about those that a modifier types.
    pub fn has_fixed_type(&self) -> bool {
        matches!(self.info.ty, Some(Expr::Const(_)))
    }

    /// Whether it is only read.
    #[inline]
    pub fn is_source(&self) -> bool {
        self.info.role == Role::In
    }

    /// Whether it, or a part of it, takes only some constants.
    pub fn limits_values(&self) -> bool {
        !self.info.values.is_empty() || self.layouts.iter().flatten().any(Self::limits_values)
    }

    /// Whether it has this name, or can have a part with it.
    pub fn has_part(&self, name: &str) -> bool {
        self.info.name == name || self.layouts.iter().flatten().any(|part| part.has_part(name))
    }

    /// What it takes, for a message: "a register or a constant".
    pub fn describe(&self) -> String {
        let kinds = [
            (Accepts::LABEL, "a label"),
            (Accepts::TARGETS, "the label of a `.branchtargets` list"),
            (Accepts::METADATA, "a metadata label"),
            (Accepts::CALLEE, "a function or a register"),
            (Accepts::PROTOTYPE, "the name of a prototype"),
        ];
        if let Some((_, kind)) = kinds.iter().find(|(flag, _)| self.accepts(*flag)) {
            return (*kind).into();
        }
        let parts =
            || self.layouts.last().into_iter().flatten().map(|part| part.info.name).collect::<Vec<_>>().join(", ");
        match self.info.shape {
            Shape::Address => "an address in square brackets".into(),
            Shape::Tuple => format!("`[{}]`", parts()),
            Shape::Vector => format!("`{{{}}}`", parts()),
            Shape::Pair => format!("`{}`", parts().replace(", ", "|")),
            Shape::List => "a list in parentheses".into(),
            Shape::Value if !self.lengths.contains(&0) => self.describe_lengths(),
            Shape::Value => {
                let kinds =
                    [(Accepts::REG, "a register"), (Accepts::IMM, "a constant"), (Accepts::SYMBOL, "a variable")];
                let taken =
                    kinds.iter().filter(|(flag, _)| self.accepts(*flag) && (self.is_source() || *flag == Accepts::REG));
                either(&taken.map(|(_, kind)| kind).collect::<Vec<_>>())
            }
        }
    }

    /// "a scalar or a vector of 2 or 4 elements".
    pub fn describe_lengths(&self) -> String {
        let numbers: Vec<_> = self.lengths.iter().filter(|&&length| length > 0).map(usize::to_string).collect();
        let plural = if numbers == ["1"] { "" } else { "s" };
        match (self.lengths.contains(&0), either(&numbers)) {
            (true, _) if self.accepts(Accepts::PACK) => "a scalar, or 2 or 4 parts of one".into(),
            (true, _) if self.lengths.iter().all(|&length| length <= 1) => "a scalar".into(),
            (true, numbers) => format!("a scalar or a vector of {numbers} elements"),
            (false, numbers) => format!("a vector of {numbers} element{plural}"),
        }
    }
}
