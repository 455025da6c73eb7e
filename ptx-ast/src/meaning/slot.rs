//! An operand's description, with its expressions evaluated for one mnemonic.

use ptx_tables::{Accepts, Expr, Literals, OperandInfo, Presence, Shape, TypeKind, Word, either};

use crate::{ISA, Mnemonic, Modifier, Operand, OperandFields, Role, StateSpace, Type};

/// A set of types, one bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeSet([u64; 4]);

impl TypeSet {
    /// Whether `ty` is in the set.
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
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Takes {
    /// The spec's type, which may be one that only annotations have; none if anything goes.
    pub ty: Word,
    /// The declared types of the registers.
    pub registers: TypeSet,
    /// The kinds of constant.
    pub literals: Literals,
}

impl Takes {
    /// What an operand of this type takes, with or without wider registers.
    pub fn new(ty: Word, wider: bool) -> Self {
        let Some(info) = ISA.type_info(ty) else {
            return Self { ty, registers: TypeSet([u64::MAX; 4]), literals: Literals::all() };
        };
        let words = info.registers.iter().chain(if wider { info.wider } else { &[] });
        Self { ty, registers: words.filter_map(|&word| Type::from_word(word)).collect(), literals: info.literals }
    }

    /// The kind of the type.
    pub fn kind(&self) -> Option<TypeKind> {
        ISA.type_info(self.ty).map(|info| info.kind)
    }

    /// The size of the type, or 0 if there is none.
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

    /// The types of the registers, for a message.
    pub fn describe_registers(&self) -> String {
        let types = Type::ALL.iter().filter(|&&ty| self.registers.contains(ty));
        either(&types.map(|ty| format!("`{ty}`")).collect::<Vec<_>>())
    }
}

/// What one operand, or one part of an operand, of a [`ResolvedForm`](super::ResolvedForm) is and takes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Slot {
    /// What the form says, whatever the modifiers.
    pub info: &'static OperandInfo,
    /// The type of its value in the ISA.
    pub ty: Option<Type>,
    /// What ptxas takes for it.
    pub takes: Takes,
    /// The vector lengths, with 0 for a scalar.
    pub lengths: Vec<usize>,
    /// The one of them that the ISA has in mind.
    pub usual_length: usize,
    /// The state space of an address or variable; `None` is generic.
    pub space: Option<StateSpace>,
    /// Whether it is an address that a 32-bit register cannot hold.
    pub needs_wide_base: bool,
    /// Each way in which its parts can be present.
    pub layouts: Vec<Vec<Slot>>,
}

impl Slot {
    /// The slots of the operands, or parts, that `presence` selects.
    pub(super) fn all(mnemonic: &Mnemonic, operands: &[&'static OperandInfo], presence: Presence) -> Vec<Self> {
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
        let usual_length = lengths[0];
        if info.accepts.contains(Accepts::BRACED) && lengths.iter().any(|&length| length <= 1) {
            lengths.extend([0, 1]);
        }
        lengths.sort_unstable();
        lengths.dedup();

        let layouts = mnemonic.layouts(info.parts).filter(|_| !info.parts.is_empty());
        let layouts = layouts.map(|presence| Self::all(mnemonic, info.parts, presence)).collect();
        let real = ISA.type_info(word(info.real_type())).map(|ty| ty.real).or(info.handles.first().copied());
        let is_address = info.shape == Shape::Address;
        Self {
            needs_wide_base: ISA.type_info(takes.ty).is_some_and(|ty| ty.wide_in.contains(&word(info.space))),
            ty: real.and_then(Type::from_word).or(is_address.then_some(Type::U64)),
            usual_length,
            info,
            takes,
            lengths,
            space: StateSpace::from_word(word(info.space)),
            layouts,
        }
    }

    /// Its operand, if it is no part of one.
    #[inline]
    pub fn operand_in<'a>(&self, fields: &OperandFields<'a>) -> Option<&'a Operand> {
        fields[usize::from(self.info.field)]
    }

    /// The parts of an operand with their slots, if it has parts and is written with the right brackets and number.
    ///
    /// `d|p` gives `d` and `p`. A lone `d`, or `[a]` for `[a{, b}]`, is its own only part.
    pub fn parts<'a>(&self, operand: &'a Operand) -> Option<(&[Slot], &'a [Operand])> {
        let parts = match (self.info.shape, operand) {
            (Shape::Tuple, Operand::Tuple(_))
            | (Shape::Vector, Operand::Vector(_))
            | (Shape::Pair, Operand::Pair(_)) => operand.children(),
            (Shape::Tuple, Operand::Address(_) | Operand::Element(_)) | (Shape::Pair, _) => {
                std::slice::from_ref(operand)
            }
            _ => return None,
        };
        Some((self.layouts.iter().find(|layout| layout.len() == parts.len())?, parts))
    }

    /// The operand itself, or the part of it, that has this name.
    pub(super) fn find<'a>(&self, operand: &'a Operand, name: &str) -> Option<(&Slot, &'a Operand)> {
        if self.layouts.is_empty() {
            return (self.info.name == name).then_some((self, operand));
        }
        let (slots, parts) = self.parts(operand)?;
        slots.iter().zip(parts).find_map(|(slot, part)| slot.find(part, name))
    }

    /// The type of each piece, if a vector of this length can stand for one value.
    pub fn piece_type(&self, length: usize) -> Option<Type> {
        let can_pack = self.accepts(Accepts::PACK) && matches!(length, 2 | 4) && self.lengths.contains(&0);
        can_pack.then(|| Type::untyped(self.takes.bits() / length as u32)).flatten()
    }

    /// The type of each element of a vector of this length.
    pub fn element_type(&self, length: usize) -> Option<Type> {
        self.piece_type(length).filter(|_| length != self.usual_length).or(self.ty)
    }

    /// Whether it takes any of these.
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
        if let Some(name) = self.info.describe_name() {
            return name.into();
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
            _ => {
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
