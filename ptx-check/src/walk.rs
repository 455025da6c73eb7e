//! Walks a module in order, and hands each part to the code that knows its rules.

use ptx_ast::names::SymbolKind;
use ptx_ast::{
    Declaration, Diagnostic, Function, Item, ItemKind, MAX_NESTING, Module, Statement, StatementKind, Trivia, features,
};

use crate::call::Calls;
use crate::debug::DebugInfo;
use crate::declaration::{Variables, declare_reserved_register};
use crate::directive::Owner;
use crate::instruction::{Instructions, Memory};
use crate::linkage::Functions;
use crate::needs::Needs;
use crate::pass::Pass;
use crate::pragma::{self, Place};
use crate::{Checker, codes, header, namesakes, printable, shared_memory, signature, unresolved};

/// The faults of a module. With `needs`, gates are collected there instead of being judged.
pub(crate) fn run(module: &Module, checker: Checker, needs: Option<Needs>) -> (Vec<Diagnostic>, Option<Needs>) {
    Memory::with(|memory| {
        let mut walk = Walk::new(module, checker, needs, memory);
        walk.first_part();
        walk.finish().finish()
    })
}

/// A walk between two parts of a module. It borrows neither a part nor the memory of a thread.
pub(crate) struct Paused(Walk<'static, ()>);

impl Paused {
    pub fn after_first(part: &Module, checker: Checker) -> Self {
        Memory::with(|memory| {
            let mut walk = Walk::new(part, checker, None, memory);
            walk.first_part();
            walk.pause()
        })
    }

    pub fn through(self, part: &Module) -> Self {
        Memory::with(|memory| {
            let mut walk = self.0.in_part(part, memory);
            walk.items(&part.items);
            walk.pause()
        })
    }

    /// The faults, unless the verdict needs all parts at once.
    pub fn finish(self, header: &Module) -> Option<Vec<Diagnostic>> {
        Some(self.0.in_part(header, ()).finish()).filter(|pass| pass.has_verdict()).map(|pass| pass.finish().0)
    }
}

fn is_comment(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Trivia(Trivia::Comment(_)))
}

/// `M` is the [`Memory`] of the thread, while there are instructions to check.
struct Walk<'m, M> {
    pass: Pass<'m>,
    variables: Variables,
    functions: Functions<'m>,
    calls: Calls,
    debug: DebugInfo,
    instructions: Instructions,
    memory: M,
}

impl<'m, M> Walk<'m, M> {
    fn in_part<Other>(self, part: &Module, memory: Other) -> Walk<'_, Other> {
        let Self { pass, variables, functions, calls, debug, instructions, memory: _ } = self;
        Walk { pass: pass.in_part(part), variables, functions: functions.detach(), calls, debug, instructions, memory }
    }

    fn pause(self) -> Paused {
        static NO_PART: Module = Module { items: Vec::new(), source: None };
        Paused(self.in_part(&NO_PART, ()))
    }

    /// Applies the rules that wait for the end of the module.
    fn finish(&mut self) -> &mut Pass<'m> {
        let Self { pass, variables, functions, calls, debug, instructions, memory: _ } = self;
        if pass.checker.is_complete {
            let undefined = functions.undefined_externs().chain(variables.undefined_externs(pass)).collect();
            unresolved::check(pass, undefined);
        }
        variables.finish(pass);
        functions.finish(pass);
        debug.finish(pass);
        calls.finish(pass);
        instructions.finish(pass);
        shared_memory::finish(pass);
        pass
    }
}

impl<'m, 't> Walk<'m, &'t mut Memory> {
    /// Inline, since a walk is too large to be moved for nothing.
    #[inline(always)]
    fn new(module: &'m Module, checker: Checker, needs: Option<Needs>, memory: &'t mut Memory) -> Self {
        let (variables, functions, calls, debug, instructions) = Default::default();
        Walk { pass: Pass::new(module, checker, needs), variables, functions, calls, debug, instructions, memory }
    }

    /// Walks the header and the items after it.
    fn first_part(&mut self) {
        let (items, rest) = (&self.pass.module.items, header::module_header(&mut self.pass));
        declare_reserved_register(&mut self.pass);
        for item in items[..items.len() - rest.len()].iter().filter(|item| !is_comment(item)) {
            self.printable_item(item, self.pass.diagnostics.len());
        }
        self.items(rest);
    }

    fn items(&mut self, items: &'m [Item]) {
        for item in items.iter().filter(|item| !is_comment(item)) {
            let known = self.pass.diagnostics.len();
            self.item(item);
            self.printable_item(item, known);
        }
    }

    /// Any other error in the item, which would be after the first `known` diagnostics, says more.
    #[inline]
    fn printable_item(&mut self, item: &Item, known: usize) {
        let before = self.pass.diagnostics.len();
        if !self.pass.has_errors_since(known) {
            self.pass.origin = item.origin();
            printable::item(&mut self.pass, item);
            self.pass.add_excerpts(before, item);
        }
    }

    fn item(&mut self, item: &'m Item) {
        let pass = &mut self.pass;
        pass.origin = item.origin();
        let known = pass.diagnostics.len();
        match &item.kind {
            ItemKind::Version(_) | ItemKind::Target(_) | ItemKind::AddressSize(_) => {
                header::misplaced_header(pass, &item.kind)
            }
            ItemKind::Declaration(declaration) => self.declaration(declaration),
            ItemKind::Function(function) => return self.function(function),
            ItemKind::Alias(alias) => self.functions.alias(pass, alias),
            ItemKind::Pragma(pragma) => pragma::check(pass, pragma, Place::Module),
            ItemKind::File(file) => self.debug.file(pass, file),
            ItemKind::Section(section) => return self.debug.sections.section(pass, section),
            ItemKind::IntermediateSource(blocks) => self.debug.intermediate_source(pass, blocks),
            ItemKind::Metadata(section) => self.debug.metadata.section(pass, section),
            ItemKind::Invalid(invalid) => pass.undeclared.excuse(invalid),
            ItemKind::Trivia(_) => {}
        }
        self.pass.add_excerpts(known, item);
    }

    fn function(&mut self, function: &'m Function) {
        let pass = &mut self.pass;
        let known = pass.diagnostics.len();
        self.functions.function_head(pass, function);
        let body = function.body.as_deref().unwrap_or_default();
        pass.function = Some(function);
        pass.scopes.enter_block(body);
        signature::check(pass, &function.signature, Owner::of(function), function.body.is_some());
        if pass.diagnostics.len() != known {
            pass.add_excerpts(known, &function.prototype());
        }
        self.instructions.enter_function(pass);
        pass.shared.enter_function();
        self.statements(body);
        self.pass.scopes.leave_block();
        self.pass.namesakes = Default::default();
        (self.pass.function, self.pass.statement) = (None, None);
    }

    fn statements(&mut self, statements: &'m [Statement]) {
        for statement in statements.iter().filter(|it| !matches!(it.kind, StatementKind::Trivia(Trivia::Comment(_)))) {
            let is_routine = self.instructions.is_routine(self.memory, &self.pass, &self.calls, statement);
            if is_routine && !cfg!(debug_assertions) {
                continue;
            }
            let known = self.pass.diagnostics.len();
            self.statement(statement);
            debug_assert!(!is_routine || self.pass.diagnostics.len() == known, "a routine statement has a fault");
        }
    }

    #[inline(never)]
    fn statement(&mut self, statement: &'m Statement) {
        let pass = &mut self.pass;
        (pass.origin, pass.statement) = (statement.origin(), Some(statement));
        let known = pass.diagnostics.len();
        match &statement.kind {
            StatementKind::Instruction { instruction, .. } => {
                self.instructions.check(self.memory, pass, &mut self.calls, &self.functions, statement, instruction);
                if !pass.namesakes.is_empty() {
                    namesakes::check(pass, instruction);
                }
            }
            StatementKind::Block(inner) => return self.block(inner),
            StatementKind::Loc(loc) => self.debug.loc(pass, loc),
            StatementKind::UnknownInstruction(unknown) => Instructions::refuse_unknown(pass, unknown),
            StatementKind::Label(name) => _ = pass.declare_name(name, SymbolKind::Label),
            StatementKind::Declaration(declaration) => self.declaration(declaration),
            StatementKind::LocIntermediate(_) => pass.require(features::LOC_INTERMEDIATE),
            StatementKind::Pragma(pragma) => pragma::check(pass, pragma, Place::Body),
            StatementKind::CallPrototype(prototype) => self.calls.call_prototype(pass, prototype),
            StatementKind::CallTargets(list) => self.calls.call_targets(pass, &self.functions, list),
            StatementKind::BranchTargets(list) => self.calls.branch_targets(pass, list),
            StatementKind::Function(function) => self.nested_prototype(function),
            StatementKind::Alias(alias) => self.functions.alias(pass, alias),
            StatementKind::Target(target) => {
                header::target_in_body(pass, target);
                self.instructions.update_setting(pass);
            }
            StatementKind::Invalid(invalid) => {
                pass.undeclared.excuse(invalid);
                self.instructions.update_setting(pass);
            }
            StatementKind::Trivia(_) => {}
        }
        if !statement.is_instruction() && !self.pass.has_errors_since(known) {
            printable::statement(&mut self.pass, statement);
        }
        if self.pass.diagnostics.len() != known {
            self.pass.add_excerpts(known, statement);
        }
    }

    fn block(&mut self, statements: &'m [Statement]) {
        if self.pass.scopes.depth() > MAX_NESTING {
            return self.pass.error(codes::LIMIT, format!("blocks nest more than {MAX_NESTING} deep"));
        }
        self.pass.scopes.enter_block(statements);
        self.statements(statements);
        self.pass.scopes.leave_block();
    }

    fn declaration(&mut self, declaration: &'m Declaration) {
        self.variables.declaration(&mut self.pass, declaration);
        for variable in &declaration.variables {
            self.calls.note_call_table(&self.pass, &self.functions, variable);
        }
    }

    fn nested_prototype(&mut self, function: &'m Function) {
        let pass = &mut self.pass;
        if function.body.is_some() {
            pass.error(codes::SYNTAX, format!("`{}` cannot be defined inside another function", function.name));
        }
        self.functions.function_head(pass, function);
        signature::check_nested(pass, function);
    }
}
