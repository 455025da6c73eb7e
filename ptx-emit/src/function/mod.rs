//! The builder of a kernel or device function. Each file of this folder adds one group of its methods.

mod accesses;
mod admit;
mod arithmetic;
mod asm;
mod bits;
mod call;
mod compare;
mod control;
mod convert;
mod draft;
mod emitter;
mod floats;
mod guarded;
mod instrument;
mod logic;
mod loops;
mod memory;
mod pointers;
mod printf;
mod signature;
mod template;
mod threads;
mod warp;

use std::panic::Location;

use ptx_ast::names::SymbolKind;
use ptx_ast::{Comment, Instruction, Loc, Modifier, Name, Operand, Origin, Spacing, Statement, StatementKind, Type};
use ptx_check::codes;

use crate::error::{Fault, Result};
use crate::mark::Mark;
use crate::names::ShortName;
use crate::{ModuleBuilder, Reg, SourceFile, Value};
pub(crate) use admit::negative;
pub use call::Argument;
pub use compare::Relation;
pub use control::{If, Label};
pub(crate) use draft::Draft;
use emitter::Emitter;
pub(crate) use emitter::expect_type;
pub use guarded::Guarded;
pub use instrument::edit_with_builder;
pub(crate) use instrument::integer;
pub use loops::Loop;
pub use pointers::{Assign, Select};
pub use threads::Axis;
pub use warp::Warp;

/// Builds a kernel or device function. It is a handle that can be copied, so calls nest and closures share it.
///
/// Each operation appends its instructions and gives its result in a fresh register. Operands must have the same type:
/// see [`Value`] for constants. A mistake is kept for [`ModuleBuilder::finish`], and building goes on.
#[derive(Clone, Copy)]
pub struct FunctionBuilder<'m> {
    module: &'m ModuleBuilder,
    index: usize,
}

impl std::fmt::Debug for FunctionBuilder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("FunctionBuilder").field(&self.name()).finish()
    }
}

impl<'m> FunctionBuilder<'m> {
    pub(crate) fn new(module: &'m ModuleBuilder, index: usize) -> Self {
        Self { module, index }
    }

    /// Runs a step on behalf of the caller. The step must run none of the user's code, which may use the builder too.
    #[inline]
    #[track_caller]
    fn with<T>(self, step: impl FnOnce(&mut Emitter) -> T) -> T {
        let state = &mut *self.module.state.borrow_mut();
        step(&mut Emitter {
            module: &mut state.shared,
            draft: &mut state.drafts[self.index],
            caller: Location::caller(),
        })
    }

    /// Runs a step that may fail.
    #[inline]
    #[track_caller]
    fn attempt<T>(self, step: impl FnOnce(&mut Emitter) -> Result<T>) -> Option<T> {
        self.with(|emitter| {
            let result = step(emitter);
            emitter.report(result)
        })
    }

    /// Runs a step that gives a register. If it fails, a fresh `ty` stands in, so that no further errors follow.
    #[inline]
    #[track_caller]
    fn compute(self, ty: Type, step: impl FnOnce(&mut Emitter) -> Result<Reg>) -> Reg {
        self.with(|emitter| step(emitter).unwrap_or_else(|fault| emitter.recover(fault, ty)))
    }

    /// [`Self::compute`] for an operation on these values.
    #[inline]
    #[track_caller]
    fn operate(self, ty: Type, values: &[Value], step: impl FnOnce(&mut Emitter) -> Result<Reg>) -> Reg {
        self.compute(ty, |emitter| step(emitter).map_err(|fault| fault.among(values)))
    }

    /// [`Self::compute`] for a list of registers.
    #[track_caller]
    fn compute_all(self, types: &[Type], step: impl FnOnce(&mut Emitter) -> Result<Vec<Reg>>) -> Vec<Reg> {
        self.attempt(step).unwrap_or_else(|| self.with(|e| types.iter().map(|&ty| e.placeholder(ty)).collect()))
    }

    /// The builder of its module.
    pub fn module(self) -> &'m ModuleBuilder {
        self.module
    }

    /// Its name.
    pub fn name(self) -> Name {
        self.with(|emitter| Mark::Item(emitter.module.id).on(&emitter.draft.head.kind.name))
    }

    /// A fresh register that holds nothing yet, for the result of [`emit`](Self::emit) or [`asm`](Self::asm).
    #[inline]
    #[track_caller]
    pub fn reg(self, ty: Type) -> Reg {
        self.regs::<1>(ty)[0]
    }

    /// Several fresh registers.
    #[inline]
    #[track_caller]
    pub fn regs<const N: usize>(self, ty: Type) -> [Reg; N] {
        let made = self.attempt(|emitter| emitter.empty(ty));
        made.unwrap_or_else(|| self.with(|emitter| std::array::from_fn(|_| emitter.placeholder(ty))))
    }

    /// A fresh register that holds `value`: a variable with its first value.
    #[track_caller]
    pub fn var(self, ty: Type, value: impl Into<Value>) -> Reg {
        let value = value.into();
        self.compute(ty, |emitter| emitter.copy(ty, value))
    }

    /// The value in a register: its own if it is one, or else a fresh one of the constant's type.
    #[track_caller]
    pub fn to_reg(self, value: impl Into<Value>) -> Reg {
        let value = value.into();
        self.compute(value.ty(), |emitter| emitter.register(value.ty(), value))
    }

    /// Overwrites a register with a value, or a pointer with another of its type and state space.
    ///
    /// The pointers that `at`, `offset` and `cast` have made of that one move with it. A generic pointer takes any.
    #[inline]
    #[track_caller]
    pub fn assign<T>(self, place: impl Assign<T>, value: T) {
        place.assign_in(self, None, value);
    }

    /// Reads a special register, such as `%tid.x` or `%clock64`.
    #[track_caller]
    pub fn special(self, name: &str) -> Reg {
        self.compute(Type::U32, |emitter| emitter.special(name))
    }

    /// A register that the function had before it was resumed, with its declared type.
    ///
    /// During [`edit_with_builder`], this is the register that the name means at the cursor; otherwise, outside all
    /// nested blocks. It is an error if there is no such scalar register, or if its name has over 12 bytes.
    #[track_caller]
    pub fn existing_reg(self, name: impl Into<Name>) -> Reg {
        let name = name.into();
        self.compute(Type::B32, |emitter| {
            let name = emitter.own_name(&name)?;
            let found = emitter.draft.symbols.lookup(&name).and_then(|(_, symbol)| symbol.as_register());
            let missing = || Fault::new(codes::UNDECLARED, format!("the function has no scalar register `{name}`"));
            let ty = found.filter(|register| register.lanes == 0).ok_or_else(missing)?.ty;
            let help = "copy it with `emit` and `Mov`, which take any name";
            Ok(Reg::new(ShortName::new(&name).map_err(|fault| fault.help(help))?, ty, emitter.draft.id))
        })
    }

    /// Appends any instruction, made with its generated constructor and setters.
    ///
    /// A constant takes the type of its operand, a pointer brings its state space, and a load or store of a vector that
    /// the target lacks is packed or split. The checker judges the rest at the end.
    #[inline]
    #[track_caller]
    pub fn emit(self, instruction: impl Into<Instruction>) {
        let instruction = instruction.into();
        self.attempt(|emitter| emitter.admit(None, instruction));
    }

    /// Appends any statement, as [`emit`](Self::emit) does. One that has an origin keeps it.
    ///
    /// A statement of the code that was resumed is appended as it is.
    #[track_caller]
    pub fn push(self, statement: impl Into<Statement>) {
        let statement = statement.into();
        self.with(|emitter| emitter.adopt(statement, None));
    }

    /// Takes out all statements so far. A pass walks them, and [pushes](Self::push) those to keep among its new code.
    pub fn take_statements(self) -> Vec<Statement> {
        let mut statements = self.with(|emitter| emitter.draft.take_statements());
        self.with(|emitter| emitter.draft.mark_own_names(&mut statements));
        statements
    }

    /// Appends statements that [`take_statements`](Self::take_statements) gave out, each as [`push`](Self::push) does.
    #[track_caller]
    pub fn restore_statements(self, statements: Vec<Statement>) {
        self.with(|emitter| statements.into_iter().for_each(|statement| emitter.adopt(statement, None)));
    }

    /// Puts what `body` emits in braces, which limit the scope of its labels and of the declarations that it pushes.
    #[track_caller]
    pub fn block<T>(self, body: impl FnOnce() -> T) -> T {
        let start = self.with(|emitter| emitter.draft.position());
        let value = body();
        self.with(|emitter| emitter.enclose(start));
        value
    }

    /// Appends a comment. Whatever the text holds, it stays inside the comment.
    #[track_caller]
    pub fn comment(self, text: &str) {
        self.with(|emitter| emitter.statement(Comment::line(&format!(" {text}"))));
    }

    /// Says where in the source the following instructions come from.
    ///
    /// The first use of a file in a function gets its path as a comment, by which another module can find it.
    #[track_caller]
    pub fn loc(self, file: SourceFile, line: u32, column: u32) {
        self.attempt(|emitter| {
            let index = emitter.module.files.index(file)?;
            emitter.statement(StatementKind::Loc(Loc::new(index, line, column)));
            if emitter.draft.noted_files.insert(index)
                && let Some(note) = emitter.module.files.note(index)
            {
                emitter.draft.push(Statement::placed(note.into(), Origin::Rust(emitter.caller), Spacing::SameLine));
            }
            Ok(())
        });
    }
}

impl Emitter<'_> {
    pub fn special(&mut self, text: &str) -> Result<Reg> {
        let (name, component) = text.split_at(text.find('.').unwrap_or(text.len()));
        let found = self.draft.symbols.lookup(&name.into()).map(|(_, symbol)| symbol.kind);
        let Some(SymbolKind::Special(special)) = found else {
            return Err(Fault::new(codes::UNDECLARED, format!("{name:?} is not a special register in this function")));
        };
        let components: &[&str] = if special.lanes == 0 { &[""] } else { &[".x", ".y", ".z", ".w"] };
        if !components.contains(&component) {
            let fault = Fault::new(codes::OPERAND_KIND, format!("{text:?} is not a scalar special register"));
            return Err(fault.help(format!("write `{name}{}`", components[0])));
        }
        let ty = Type::from_word(special.ty).expect("the generator gives every special register a `Type`");
        let operand = if component.is_empty() { Name::new(name).into() } else { Operand::select(name, component) };
        self.result(ty, |d| ptx_ast::instructions::Mov::new(ty, d, operand))
    }
}
