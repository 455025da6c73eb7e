//! What the spec says of a mnemonic, in the shape in which the lints ask for it.

use std::rc::Rc;

use ptx_ast::meaning::{ResolvedForm, ResolvedMnemonic, Slot};
use ptx_ast::tables::{Formula, Operation, QueueStep, TypeKind};
use ptx_ast::{Instruction, Mnemonic, Modifier, Operand, OperandFields, StateSpace};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Plan {
    /// The results that have a formula.
    pub results: Vec<(Leaf, Term)>,
    /// The state space that the modifiers name, as its variables declare it.
    pub space: Option<StateSpace>,
    pub has_accesses: bool,
    pub meeting: Option<Meeting>,
    pub queue_step: Option<QueueStep>,
    /// Whether it may leave some bits of a source out of its result, as those that work on untyped bits do.
    pub may_drop_bits: bool,
}

/// Which threads of a warp must execute an instruction together.
#[derive(Clone, Copy)]
pub(super) enum Meeting {
    Warp,
    /// Those that this operand names.
    Members(Leaf),
}

/// An operand, or one side of `p|q`.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    field: usize,
    part: usize,
    pub width: u32,
    pub is_signed: bool,
}

/// A [`Formula`] without what the modifiers have decided.
pub(super) enum Term {
    /// Where its sign makes no difference, an operand counts as signed, which keeps the range of `x - 1` small.
    Operand(Leaf),
    Constant(i64),
    Apply {
        operation: Operation,
        is_signed: bool,
        arguments: Vec<Term>,
    },
}

/// The plans of a module's mnemonics. The first is for an instruction that the spec lacks.
pub(super) struct Plans {
    pub all: Vec<Plan>,
    /// Holding the mnemonic keeps its address from being used again.
    numbers: FxHashMap<*const ResolvedMnemonic, (u32, Rc<ResolvedMnemonic>)>,
}

impl Plans {
    pub fn new() -> Self {
        Self { all: vec![Plan::default()], numbers: FxHashMap::default() }
    }

    pub fn number_of(&mut self, instruction: Option<&Instruction>) -> u32 {
        let Some(resolved) = instruction.map(Instruction::resolved) else { return 0 };
        let add = || {
            self.all
                .push(resolved.forms.first().map_or_else(Plan::default, |form| Plan::new(&resolved.mnemonic, form)));
            (self.all.len() as u32 - 1, resolved.clone())
        };
        self.numbers.entry(Rc::as_ptr(&resolved)).or_insert_with(add).0
    }
}

impl Plan {
    fn new(mnemonic: &Mnemonic, form: &ResolvedForm) -> Self {
        let mut results: Vec<(Leaf, Term)> = Vec::new();
        for computation in form.form.computations.iter().filter(|it| mnemonic.holds(it.when, &())) {
            let is_new = |new: &Leaf| results.iter().all(|(old, _)| (old.field, old.part) != (new.field, new.part));
            let Some(result) = Leaf::find(form, computation.result).filter(is_new) else { continue };
            let compiler = Compiler { mnemonic, form, result_width: result.width };
            results.extend(compiler.term(computation.formula, false).map(|term| (result, term)));
        }
        let convergence = form.form.convergence.iter().find(|it| mnemonic.holds(it.when, &()));
        let members = |mask| Leaf::find(form, mask).map(Meeting::Members);
        let is_untyped = |slot: &Slot| slot.ty.is_none_or(|ty| ty.kind() == TypeKind::Bits);
        Self {
            results,
            space: mnemonic.words().find_map(StateSpace::from_word).map(StateSpace::declared),
            has_accesses: !form.accesses.is_empty(),
            meeting: convergence.and_then(|it| it.mask.map_or(Some(Meeting::Warp), members)),
            queue_step: form.form.queue_step,
            may_drop_bits: form.slots.iter().any(|slot| slot.is_source() && is_untyped(slot)),
        }
    }

    /// Whether its only result is one of its sources.
    pub fn is_copy(&self) -> bool {
        matches!(self.results[..], [(_, Term::Operand(_))])
    }
}

impl Leaf {
    fn find(form: &ResolvedForm, name: &str) -> Option<Self> {
        let whole = form.slots.iter().find(|slot| slot.has_part(name))?;
        let parts = whole.layouts.iter().flat_map(|layout| layout.iter().enumerate());
        let (part, slot) = parts.chain([(0, whole)]).find(|(_, slot)| slot.info.name == name)?;
        let ty = slot.ty?;
        let (width, is_signed) = (ty.bits().max(1), matches!(ty.kind(), TypeKind::Signed | TypeKind::Pred));
        (width <= 64).then_some(Self { field: whole.info.field.into(), part, width, is_signed })
    }

    #[inline]
    pub fn of<'a>(self, fields: &OperandFields<'a>) -> Option<&'a Operand> {
        match fields[self.field]? {
            Operand::Pair(parts) => parts.get(self.part),
            Operand::Vector(_) => None,
            whole => (self.part == 0).then_some(whole),
        }
    }
}

struct Compiler<'a> {
    mnemonic: &'a Mnemonic,
    form: &'a ResolvedForm,
    result_width: u32,
}

impl Compiler<'_> {
    fn term(&self, formula: &Formula, sign_matters: bool) -> Option<Term> {
        use Operation::{Divide, Less, LessOrEqual, Maximum, Minimum, Remainder, ShiftRight};
        Some(match *formula {
            Formula::Operand(name) => {
                let leaf = Leaf::find(self.form, name)?;
                let sign_matters = sign_matters || leaf.width < self.result_width;
                Term::Operand(Leaf { is_signed: leaf.is_signed || !sign_matters, ..leaf })
            }
            Formula::Number(number) => Term::Constant(self.mnemonic.eval(number, &())),
            Formula::If(..) => self.term(self.chosen(formula), sign_matters)?,
            Formula::Apply(operation, arguments) => {
                let sign_matters = sign_matters
                    || matches!(operation, Divide | Remainder | Minimum | Maximum | ShiftRight | Less | LessOrEqual);
                let arguments = arguments.iter().map(|it| self.term(it, sign_matters)).collect::<Option<_>>()?;
                Term::Apply { operation, is_signed: self.is_signed(formula).unwrap_or(true), arguments }
            }
            _ => return None,
        })
    }

    fn chosen<'f>(&self, formula: &'f Formula) -> &'f Formula {
        let Formula::If(condition, then, otherwise) = *formula else { return formula };
        self.chosen(if self.mnemonic.holds(Some(condition), &()) { then } else { otherwise })
    }

    fn is_signed(&self, formula: &Formula) -> Option<bool> {
        match self.chosen(formula) {
            Formula::Operand(name) => Some(Leaf::find(self.form, name)?.is_signed),
            Formula::Apply(_, arguments) => arguments.iter().find_map(|argument| self.is_signed(argument)),
            _ => None,
        }
    }
}
