//! A function while it is being built.

use ptx_ast::instructions::{Ret, Trap};
use ptx_ast::names::{Scopes, SymbolId, SymbolKind};
use ptx_ast::{
    Comment, Declaration, Effects, Function, FunctionDirective, Inspect, Instruction, Item, Name, Node, Origin,
    Spacing, StateSpace, Statement, StatementKind, Storage, Type, Variable, VisitMut,
};
use ptx_check::codes;
use rustc_hash::{FxHashMap, FxHashSet};

use super::control::LabelState;
use crate::alignment::Alignment;
use crate::error::{Caller, Fault, Result};
use crate::mark::{Mark, Unmark, fresh_owner};
use crate::module::{Change, Shared};
use crate::names::{Prefixes, Series};
use crate::prototype::parameter_types;
use crate::types::REGISTER_CLASSES;
use crate::{Prototype, Reg};

/// The series of names that are not registers, as indices that continue those of [`REGISTER_CLASSES`].
pub(super) const LABELS: usize = REGISTER_CLASSES.len();
pub(super) const PARAMETERS: usize = LABELS + 1;

#[derive(Debug)]
pub(crate) struct Draft {
    /// The function without its body.
    pub head: Node<Function>,
    pub prototype: Prototype,
    /// The head as it was resumed, unless the function is new.
    original: Option<Function>,
    /// The first line that added a parameter or result.
    pub(super) extended: Option<Caller>,
    /// The functions and variables of the module that it names, each with the first line that does.
    pub used: FxHashMap<Name, Caller>,
    /// Tells its registers and labels from those of every other function.
    pub(super) id: u32,
    /// What runs first wherever it was asked for: declarations and the loads of parameters.
    pub(super) prologue: Vec<Statement>,
    pub(super) body: Vec<Statement>,
    /// How many placeholders start the body. See [`Draft::make_room`].
    room: usize,
    /// The final `ret` or `exit` of a resumed function.
    epilogue: Vec<Statement>,
    pub(super) series: [Option<(Series, Caller)>; PARAMETERS + 1],
    pub(super) alignment: Alignment,
    pub(super) labels: Vec<LabelState>,
    /// The user's names.
    pub(super) symbols: Scopes,
    pub(super) prefixes: Prefixes,
    /// The types of the parameters of the latest `.callprototype` with each label.
    pub(super) call_prototypes: FxHashMap<Name, Vec<Type>>,
    /// The source files whose paths it has in comments.
    pub(super) noted_files: FxHashSet<u32>,
    /// The line that declared return values, and whether anything has returned them.
    pub(super) returns: Option<(Caller, bool)>,
    /// Where a result that goes by reference is written.
    pub(super) result_address: Option<Reg>,
}

impl Draft {
    pub fn new(mut head: Node<Function>) -> Self {
        let id = fresh_owner();
        let prototype = Prototype::of(&head.kind.signature).unwrap_or_default();
        let mut body = head.kind.body.take().unwrap_or_default();
        Unmark.visit_block_mut(&mut body);
        let is_new = body.is_empty() && matches!(head.origin(), Origin::Rust(_));
        let original = (!is_new).then(|| head.kind.prototype());
        let mut symbols = Scopes::new();
        let parameters = symbols.enter_function(&head.kind);

        let (used, prologue, series, labels, prefixes, call_prototypes) = Default::default();
        let (empty, epilogue, returns) = (Vec::new(), Vec::new(), None);
        let mut draft = Self {
            head,
            prototype,
            original,
            extended: None,
            noted_files: FxHashSet::default(),
            used,
            id,
            prologue,
            body: empty,
            room: 0,
            epilogue,
            series,
            alignment: Alignment::default(),
            labels,
            symbols,
            prefixes,
            call_prototypes,
            returns,
            result_address: None,
        };
        let claimed = draft.claim(parameters).and_then(|()| body.iter().try_for_each(|inner| draft.declare(inner)));
        claimed.expect("no name has been generated that another could clash with");

        let leaves = |&last: &usize| unconditional(&body[last]).is_some_and(|effects| effects.intersects(ENDS));
        let end = body.iter().rposition(is_code).filter(leaves).unwrap_or(body.len());
        draft.epilogue = body.split_off(end);
        draft.body = body;
        draft
    }

    /// Notes the names that a statement of the user's declares.
    pub(super) fn declare(&mut self, statement: &Statement) -> Result<()> {
        if let StatementKind::CallPrototype(prototype) = &statement.kind {
            self.call_prototypes.insert(prototype.label.clone(), parameter_types(&prototype.signature));
        }
        let StatementKind::Block(statements) = &statement.kind else {
            let declared = self.symbols.declare_statement(statement);
            return self.claim(declared);
        };
        self.symbols.enter_block(&[]);
        let result = statements.iter().try_for_each(|inner| self.declare(inner));
        self.symbols.leave_block();
        result
    }

    /// Keeps the names in step with a walk over the old statements, which has come to this one.
    pub(super) fn follow(&mut self, depth: usize, statement: &Statement) {
        self.leave_blocks_to(depth);
        // The names outside nested blocks were declared at the start.
        if depth > 1 {
            self.symbols.declare_statement(statement);
        }
    }

    pub(super) fn leave_blocks_to(&mut self, depth: usize) {
        while self.symbols.depth() > depth {
            self.symbols.leave_block();
        }
    }

    pub(super) fn claim(&mut self, symbols: impl IntoIterator<Item = SymbolId>) -> Result<()> {
        symbols.into_iter().try_for_each(|id| self.prefixes.claim(&self.symbols[id]))
    }

    pub(super) fn take_statements(&mut self) -> Vec<Statement> {
        self.body.drain(..std::mem::take(&mut self.room));
        self.body.append(&mut self.epilogue);
        std::mem::take(&mut self.body)
    }

    /// Marks the builder's names in statements that leave the function, so that no other takes them for its own.
    pub(super) fn mark_own_names(&self, statements: &mut Vec<Statement>) {
        struct Marker<'a>(&'a Draft);

        impl VisitMut for Marker<'_> {
            fn visit_name_mut(&mut self, name: &mut Name) {
                if self.0.prefixes.made(name.as_str()) {
                    *name = Mark::Local(self.0.id).on(name);
                }
            }
        }
        if self.series.iter().any(Option::is_some) {
            Marker(self).visit_block_mut(statements);
        }
    }

    /// The number of statements in the body so far.
    pub(super) fn position(&self) -> usize {
        self.body.len() - self.room
    }

    /// Takes out the statements from a [position](Self::position) on.
    pub(super) fn take_from(&mut self, position: usize) -> Vec<Statement> {
        self.body.drain(self.body.len().min(self.room + position)..).collect()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, statement: Statement) {
        /// By then, most functions have all their parameters and kinds of register.
        const SETTLED: usize = 256;
        self.body.push(statement);
        if self.body.len() == SETTLED {
            self.make_room();
        }
    }

    /// Holds the place of the declarations and the prologue, so that a long body need not move for them at the end.
    #[cold]
    fn make_room(&mut self) {
        let room = self.series[..LABELS].iter().flatten().count() + self.prologue.len();
        self.body.splice(..self.room, vec![Statement::new(Comment::line("")); room]);
        self.room = room;
    }

    /// Whether execution may run past the last statement so far.
    pub(super) fn falls_through(&self) -> bool {
        let last = self.body.iter().rfind(|statement| is_code(statement));
        !last.and_then(unconditional).is_some_and(|effects| effects.intersects(Effects::LEAVING))
    }

    /// How the head of a resumed function has changed, if it has.
    pub fn change(&self) -> Option<Change> {
        let old = self.original.as_ref().filter(|&old| *old != self.head.kind)?.clone();
        Some(Change { old, new: self.head.kind.clone(), caller: self.extended })
    }

    pub fn finish(mut self, module: &mut Shared) -> Item {
        self.report_hidden_names(module);
        module.errors.extend(std::mem::take(&mut self.alignment).faults());
        self.body.append(&mut self.epilogue);
        for label in &self.labels {
            if let Some((error, stand_in)) = label.missing() {
                module.errors.push(error);
                self.body.push(stand_in);
            }
        }
        if let Some((caller, false)) = self.returns {
            let message = format!("`{}` has return values, but no call of `ret` gives them", self.head.kind.name);
            module.errors.push(Fault::new(codes::PARAMETER, message).at(caller));
        }
        let (origin, spacing) = (self.head.origin(), self.head.spacing());
        if self.falls_through() {
            // Without its values, a return would hand back whatever the registers hold.
            let directives = &self.head.kind.signature.directives;
            let traps = self.returns.is_some() || directives.iter().any(|it| it.kind == FunctionDirective::NoReturn);
            let end: Instruction = if traps { Trap::new().into() } else { Ret::new().into() };
            self.body.push(Statement::placed(end.into(), origin, Spacing::NewLine));
        }

        module.makers.note_function(&self.head.kind.name, self.id);
        let registers = self.series.into_iter().zip(REGISTER_CLASSES).filter_map(|(series, (ty, _))| {
            let (Series { prefix, count, .. }, caller) = series?;
            let declaration = Declaration::new(Storage::new(StateSpace::Reg, ty), Variable::range(prefix, count));
            Some(Statement::placed(declaration.into(), Origin::Rust(caller), Spacing::NewLine))
        });
        let (mut start, mut code): (Vec<_>, Vec<_>) =
            registers.chain(self.prologue).partition(|statement| statement.instruction().is_none());
        if let Some(first) = code.first_mut().or(self.body.get_mut(self.room)).filter(|_| !start.is_empty()) {
            first.set_spacing(Spacing::BlankLine);
        }
        start.append(&mut code);
        self.body.splice(..self.room, start);
        Item::placed(Function { body: Some(self.body), ..self.head.kind }.into(), origin, spacing)
    }

    /// A parameter or local variable would silently take the place of a function or variable of the same name.
    fn report_hidden_names(&self, module: &mut Shared) {
        let mut used: Vec<_> = self.used.iter().collect();
        used.sort();
        for (name, caller) in used {
            if let Some((_, symbol)) = self.symbols.lookup(name)
                && matches!(symbol.kind, SymbolKind::Variable(_) | SymbolKind::Label)
            {
                let message = format!("`{name}` of the module is hidden in `{}`", self.head.kind.name);
                let fault = Fault::new(codes::DUPLICATE, message).related(symbol.origin, "this has the same name");
                module.errors.push(fault.at(caller));
            }
        }
    }
}

const ENDS: Effects = Effects::RETURN.union(Effects::EXIT);

fn is_code(statement: &Statement) -> bool {
    !matches!(statement.kind, StatementKind::Trivia(_) | StatementKind::Loc(_))
}

/// The effects of an instruction that has no guard.
fn unconditional(statement: &Statement) -> Option<Effects> {
    let effects = statement.instruction().filter(|_| statement.guard().is_none())?.effects();
    (effects != Effects::UNKNOWN).then_some(effects)
}
