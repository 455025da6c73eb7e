//! Walks a module in order, and hands each part to the code that knows its rules.

use ptx_ast::tables::{Feature, Gate};
use ptx_ast::{
    Diagnostic, Expr, Function, Item, ItemKind, MAX_NESTING, Module, Name, Origin, Statement, StatementKind, Value,
    features,
};
use ptx_unparser::{Unparse, to_text};

use crate::call::Calls;
use crate::codes;
use crate::debug::DebugInfo;
use crate::header::Options;
use crate::instruction::{Context, Note, Signatures};
use crate::linkage::Functions;
use crate::pragma::Place;
use crate::requirements::{Needs, Subject};
use crate::scopes::{Duplicate, Scopes, Symbol, SymbolId, SymbolKind};
use crate::support::{Header, Support};
use crate::undeclared::Undeclared;

/// The state of one pass over a module.
pub(crate) struct Checker<'m> {
    pub module: &'m Module,
    pub scopes: Scopes,
    /// What gates are judged by; `None` while the header is at fault, which leaves them unjudged.
    pub header: Option<Header>,
    pub options: Options,
    /// If present, gates are collected here instead of being judged.
    pub needs: Option<Needs>,
    /// The node being checked.
    pub origin: Origin,
    /// The function whose body is being checked.
    pub function: Option<&'m Function>,
    pub context: Context,
    pub diagnostics: Vec<Diagnostic>,
    /// What the operands of the current instruction entail, if the form being tried turns out to be the right one.
    pub notes: Vec<Note>,
    pub undeclared: Undeclared,
    pub functions: Functions<'m>,
    pub calls: Calls<'m>,
    pub debug: DebugInfo<'m>,
    /// The size of the `.const` variables so far.
    pub constant_bytes: u64,
}

impl<'m> Checker<'m> {
    pub fn new(module: &'m Module, needs: Option<Needs>) -> Self {
        Self {
            module,
            scopes: Scopes::new(),
            header: None,
            options: Options::default(),
            needs,
            origin: Origin::Unknown,
            function: None,
            context: Context::default(),
            diagnostics: Vec::new(),
            notes: Vec::new(),
            undeclared: Undeclared::default(),
            functions: Functions::default(),
            calls: Calls::default(),
            debug: DebugInfo::default(),
            constant_bytes: 0,
        }
    }

    pub fn run(mut self) -> (Vec<Diagnostic>, Option<Needs>) {
        let rest = self.module_header();
        Signatures::with(|signatures| rest.iter().for_each(|item| self.item(item, signatures)));
        self.finish_functions();
        self.finish_debug_info();
        self.finish_calls();
        self.explain_undeclared();
        // A tree of mixed origins has no order but that of the walk.
        let offset = |diagnostic: &Diagnostic| {
            diagnostic.origin.span().filter(|span| Some(span.source) == self.module.source).map(|span| span.start)
        };
        if self.diagnostics.iter().all(|diagnostic| offset(diagnostic).is_some()) {
            self.diagnostics.sort_by_key(offset);
        }
        (self.diagnostics, self.needs)
    }

    fn item(&mut self, item: &'m Item, signatures: &mut Signatures) {
        self.origin = item.origin();
        let known = self.diagnostics.len();
        match &item.kind {
            ItemKind::Version(_) | ItemKind::Target(_) | ItemKind::AddressSize(_) => self.misplaced_header(&item.kind),
            ItemKind::Declaration(declaration) => self.declaration(declaration),
            ItemKind::Function(function) => return self.function(function, signatures),
            ItemKind::Alias(alias) => self.alias(alias),
            ItemKind::Pragma(pragma) => self.pragma(pragma, Place::Module),
            ItemKind::File(file) => self.file(file),
            ItemKind::Section(section) => return self.section(section),
            ItemKind::IntermediateSource(_) => self.require(features::INTERMEDIATE_SOURCE),
            ItemKind::Metadata(section) => self.metadata(section),
            ItemKind::Invalid(invalid) => self.undeclared.excuse(invalid),
            ItemKind::Trivia(_) => {}
        }
        self.add_excerpts(known, item);
    }

    pub fn statements(&mut self, statements: &'m [Statement], signatures: &mut Signatures) {
        for statement in statements {
            self.origin = statement.origin();
            let known = self.diagnostics.len();
            match &statement.kind {
                StatementKind::Instruction { guard, instruction } => {
                    self.instruction(guard.as_deref(), instruction, signatures);
                }
                StatementKind::Block(inner) => {
                    self.block(inner, signatures);
                    continue;
                }
                StatementKind::Loc(loc) => self.loc(loc),
                StatementKind::UnknownInstruction(unknown) => self.unknown_instruction(unknown),
                StatementKind::Label(name) => _ = self.declare_name(name, SymbolKind::Label),
                StatementKind::Declaration(declaration) => self.declaration(declaration),
                StatementKind::LocIntermediate(_) => self.require(features::LOC_INTERMEDIATE),
                StatementKind::Pragma(pragma) => self.pragma(pragma, Place::Body),
                StatementKind::CallPrototype(prototype) => self.call_prototype(prototype),
                StatementKind::CallTargets(list) => self.call_targets(list),
                StatementKind::BranchTargets(list) => self.branch_targets(list),
                StatementKind::Function(function) => self.nested_prototype(function),
                StatementKind::Alias(alias) => self.alias(alias),
                StatementKind::Target(target) => self.target_in_body(target),
                StatementKind::Invalid(invalid) => self.undeclared.excuse(invalid),
                StatementKind::Trivia(_) => {}
            }
            if self.diagnostics.len() != known {
                self.add_excerpts(known, statement);
            }
        }
    }

    fn block(&mut self, statements: &'m [Statement], signatures: &mut Signatures) {
        if self.scopes.depth() > MAX_NESTING {
            return self.error(codes::LIMIT, format!("blocks nest more than {MAX_NESTING} deep"));
        }
        self.scopes.enter_block(statements);
        self.statements(statements, signatures);
        self.scopes.leave_block();
    }

    /// Gives the diagnostics from `first` on the printed node, if the module's text cannot show it.
    pub fn add_excerpts(&mut self, first: usize, node: &impl Unparse) {
        const LONGEST: usize = 200;
        let is_shown = |origin: Origin| origin.span().is_some_and(|span| Some(span.source) == self.module.source);
        let mut excerpt = None;
        for diagnostic in self.diagnostics[first..].iter_mut().filter(|diagnostic| !is_shown(diagnostic.origin)) {
            let print = || {
                let mut line = to_text(node).split_whitespace().collect::<Vec<_>>().join(" ");
                if let Some((end, _)) = line.char_indices().nth(LONGEST) {
                    line.replace_range(end.., " ...");
                }
                line
            };
            diagnostic.excerpt = Some(excerpt.get_or_insert_with(print).clone());
        }
    }

    /// Reports an error at the current node.
    #[cold]
    pub fn error(&mut self, code: &'static str, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(code, self.origin, message));
    }

    /// Reports an error at a word of the current node.
    #[cold]
    pub fn error_at(&mut self, code: &'static str, focus: impl ToString, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(code, self.origin, message).with_focus(focus.to_string()));
    }

    /// An error at a name in the current node, which also shows the declaration of `symbol`.
    #[cold]
    pub fn error_about(&self, code: &'static str, name: &Name, symbol: &Symbol, message: String) -> Diagnostic {
        let error = Diagnostic::error(code, self.origin, message).with_focus(name.as_str());
        if symbol.origin == Origin::Unknown { error } else { error.with_related(symbol.origin, "declared here") }
    }

    /// Notes that the current node uses a feature.
    #[inline]
    pub fn require(&mut self, feature: &'static Feature) {
        self.pass_gates(Subject::Feature(feature), feature.gates);
    }

    #[inline]
    pub fn pass_gates(&mut self, subject: Subject, gates: &'static [&'static Gate]) {
        if self.needs.is_some() || self.header.is_some_and(|header| !header.passes(gates)) {
            self.limit_headers(subject, true, || Support::of(gates));
        }
    }

    /// Collects the support of the current node, or reports that the header is outside it.
    ///
    /// If it `is_constant`, the subject has the same support wherever it stands.
    pub fn limit_headers(&mut self, subject: Subject, is_constant: bool, support: impl FnOnce() -> Support) {
        match (&mut self.needs, self.header) {
            (Some(needs), _) => needs.add(subject, self.origin, is_constant, support),
            (None, Some(header)) => {
                let mut refusal = support().refusal(&subject.to_string(), header, self.origin);
                refusal.focus = subject.focus();
                self.diagnostics.push(refusal);
            }
            (None, None) => {}
        }
    }

    /// Declares a label or other name that has no storage.
    pub fn declare_name(&mut self, name: &Name, kind: SymbolKind) -> Option<SymbolId> {
        self.identifier(name);
        let declared = self.scopes.declare(Symbol::new(name.clone(), kind, self.origin));
        declared.map_err(|duplicate| self.duplicate(name, duplicate)).ok()
    }

    #[cold]
    pub fn duplicate(&mut self, name: &Name, Duplicate { previous }: Duplicate) {
        let previous = &self.scopes[previous];
        let message = match (previous.kind, previous.range) {
            (SymbolKind::Special(_), _) => {
                format!("`{name}` is a special register, which only a function can redeclare")
            }
            (_, Some(count)) => format!("`{name}` is already declared, by `{}<{count}>`", previous.name),
            _ => format!("`{}` is already declared in this scope", previous.name),
        };
        self.diagnostics.push(self.error_about(codes::DUPLICATE, name, previous, message));
    }

    /// Checks the spelling of a name that is being declared, which only the parser vouches for.
    pub fn identifier(&mut self, name: &Name) {
        if !is_identifier(name) {
            self.error(codes::BAD_NAME, format!("`{name}` is not a valid name"));
        } else if self.scopes.depth() == 0 && name == "A7" {
            self.error_at(codes::DUPLICATE, name, "ptxas keeps the name `A7` for itself at module scope");
        }
    }

    /// The value of a constant expression.
    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Box<Diagnostic>> {
        expr.evaluate().map_err(|error| Diagnostic::error(codes::CONSTANT, self.origin, error.to_string()).into())
    }

    /// Checks that an offset or index is an integer.
    #[inline]
    pub fn integer_offset(&self, offset: Option<&Expr>) -> Result<(), Box<Diagnostic>> {
        match offset {
            None | Some(Expr::Int(_)) => Ok(()),
            Some(expr) if self.evaluate(expr)?.as_integer().is_some() => Ok(()),
            Some(_) => Err(Diagnostic::error(codes::CONSTANT, self.origin, "an offset must be an integer").into()),
        }
    }
}

/// [`Name::is_identifier`], with a short cut for the usual spellings that relies on the few bytes a name can hold.
pub(crate) fn is_identifier(name: &Name) -> bool {
    let is_word = |rest: &[u8]| !rest.iter().fold(false, |found, &byte| found | (byte == b'%') | (byte == b'.'));
    match name.as_bytes() {
        [b'%' | b'$' | b'_', rest @ ..] if !rest.is_empty() && is_word(rest) => true,
        [first, rest @ ..] if first.is_ascii_alphabetic() && is_word(rest) => !Name::is_reserved(name.as_str()),
        _ => Name::is_identifier(name.as_str()),
    }
}
