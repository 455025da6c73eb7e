//! What a handle leaves on its name when it becomes an operand: who made it, and what is known of a pointer.

use std::sync::atomic::{AtomicU32, Ordering};

use ptx_ast::{Instruction, Modifier, Name, Operand, StateSpace, VisitMut, glue, visit_mut};
use ptx_check::codes;

use crate::alignment::Align;
use crate::error::{Fault, Result};

/// An identity for a function or module, which is not repeated before sixteen million others.
pub(crate) fn fresh_owner() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed) % 0xFF_FFFF + 1
}

/// What a name stands for, with the identity of its owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// A register or label of a function.
    Local(u32),
    /// The register of a pointer into a state space, where `None` is generic, with its alignment.
    Pointer(u32, Option<StateSpace>, Align),
    /// A function or variable of a module.
    Item(u32),
    /// A constant that has yet to be put in a register.
    Constant,
}

impl Mark {
    #[inline(always)]
    pub fn on(self, name: &Name) -> Name {
        glue::marked(name, self.number())
    }

    #[inline(always)]
    pub fn is_on(self, name: &Name) -> bool {
        glue::mark_of(name) == self.number()
    }

    #[inline(always)]
    fn number(self) -> u32 {
        let (owner, kind) = match self {
            Self::Local(owner) => (owner, 0),
            Self::Item(owner) => (owner, 1),
            Self::Pointer(owner, space, align) => {
                (owner, (1 + u32::from(glue::encode(space))) << 3 | u32::from(align.0))
            }
            Self::Constant => (0, 1),
        };
        owner << 8 | kind
    }

    #[inline(always)]
    pub fn of(name: &Name) -> Option<Self> {
        let mark = glue::mark_of(name);
        Some(match (mark >> 8, mark as u8) {
            (0, 0) => return None,
            (0, _) => Self::Constant,
            (owner, 0) => Self::Local(owner),
            (owner, 1) => Self::Item(owner),
            (owner, kind) => Self::Pointer(
                owner,
                StateSpace::ALL.get(usize::from(kind >> 3).wrapping_sub(2)).copied(),
                Align(kind & 7),
            ),
        })
    }
}

/// The state space of the pointer that an operand was made from, if it was.
#[inline]
pub(crate) fn pointer_space(operand: &Operand) -> Option<Option<StateSpace>> {
    if let Mark::Pointer(_, space, _) = Mark::of(operand.as_address()?.base.as_ref()?)? { Some(space) } else { None }
}

/// Takes all marks off a part of the tree.
pub(crate) struct Unmark;

impl VisitMut for Unmark {
    fn visit_name_mut(&mut self, name: &mut Name) {
        glue::unmark(name);
    }

    fn visit_declared_name_mut(&mut self, name: &mut Name) {
        glue::unmark(name);
    }
}

/// Goes through what is about to enter a module, and refuses the names of other owners.
///
/// It takes the marks off, but for those of pointers and constants, which the instruction has yet to be fitted to.
#[derive(Default)]
pub(crate) struct Claim<'a> {
    module: u32,
    /// The identity and name of the function, unless this is module scope.
    function: Option<(u32, &'a Name)>,
    pub found: Found,
    pub rare: Option<Box<Rare>>,
}

/// What a [`Claim`] has come across.
#[derive(Clone, Copy, Default)]
pub(crate) struct Found {
    pub handles: bool,
    pub pointers: bool,
    pub constants: bool,
    /// Whether an address has an offset.
    pub offsets: bool,
    pub stand_ins: bool,
}

/// What few instructions have.
#[derive(Default)]
pub(crate) struct Rare {
    pub fault: Option<Fault>,
    /// The functions and variables of the module.
    pub items: Vec<Name>,
}

impl<'a> Claim<'a> {
    #[inline]
    pub fn new(module: u32, function: Option<(u32, &'a Name)>) -> Self {
        Self { module, function, ..Self::default() }
    }

    pub fn finish(self) -> Result<()> {
        self.rare.and_then(|rare| rare.fault).map_or(Ok(()), Err)
    }

    #[inline]
    fn is_function(&self, owner: u32) -> bool {
        self.function.is_some_and(|function| function.0 == owner)
    }

    #[cold]
    fn refuse(&mut self, name: &Name, mark: Mark) {
        let fault = match (mark, self.function) {
            (Mark::Item(_), _) => Fault::new(codes::UNDECLARED, format!("`{name}` was made for another module"))
                .help("`find_global` and `find_function` give what this module has by that name"),
            (_, Some((_, function))) => Fault::foreign(name, function),
            (_, None) => Fault::new(codes::UNDECLARED, format!("`{name}` was made for another function")),
        };
        self.rare.get_or_insert_default().fault.get_or_insert(fault);
    }

    #[inline(never)]
    fn other_name(&mut self, name: &mut Name) {
        let Some(mark) = Mark::of(name) else { return };
        self.found.handles = true;
        match mark {
            Mark::Pointer(owner, ..) if self.is_function(owner) => return self.found.pointers = true,
            Mark::Constant => return self.found.stand_ins = true,
            Mark::Item(owner) if owner == self.module => {
                self.rare.get_or_insert_default().items.push(Name::new(name.as_str()));
            }
            _ => self.refuse(name, mark),
        }
        glue::unmark(name);
    }

    #[inline(never)]
    fn compound_operand(&mut self, operand: &mut Operand) {
        match operand {
            Operand::Float(_) | Operand::Expr(_) | Operand::Offset(_) => self.found.constants = true,
            Operand::Address(address) if address.offset.is_some() => {
                (self.found.constants, self.found.offsets) = (true, true);
            }
            _ => {}
        }
        visit_mut::visit_operand_mut(self, operand);
    }
}

impl VisitMut for Claim<'_> {
    #[inline(always)]
    fn visit_name_mut(&mut self, name: &mut Name) {
        if self.function.is_some_and(|(id, _)| Mark::Local(id).is_on(name)) {
            self.found.handles = true;
            glue::unmark(name);
        } else {
            self.other_name(name);
        }
    }

    /// To declare a function or variable under the name that it has in another module is how two modules meet.
    fn visit_declared_name_mut(&mut self, name: &mut Name) {
        if !matches!(Mark::of(name), Some(Mark::Item(_))) {
            self.visit_name_mut(name);
        }
        glue::unmark(name);
    }

    #[inline(always)]
    fn visit_operand_mut(&mut self, operand: &mut Operand) {
        match operand {
            Operand::Name(name) => self.visit_name_mut(name),
            Operand::Int(_) => self.found.constants = true,
            _ => self.compound_operand(operand),
        }
    }

    /// Unlike `operands_mut`, this does not move the list of fields.
    #[inline(always)]
    fn visit_instruction_mut(&mut self, instruction: &mut Instruction) {
        let count = instruction.opcode().info().operands.len();
        for operand in instruction.operand_fields_mut()[..count].iter_mut().flatten() {
            self.visit_operand_mut(operand);
        }
    }
}
