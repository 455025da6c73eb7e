//! What every part of the checker shares: the names so far, the header, and the diagnostics.

use ptx_ast::names::{Binding, Duplicate, Scopes, Symbol, SymbolId, SymbolKind};
use ptx_ast::tables::{Feature, Gate};
use ptx_ast::{Diagnostic, Function, Module, Name, Origin, StateSpace, Statement, Version};
use ptx_unparser::{Unparse, to_text};
use rustc_hash::FxHashMap;

use crate::namesakes::{self, Hidden};
use crate::needs::{Needs, Subject};
use crate::shared_memory::SharedBound;
use crate::support::{Header, Support};
use crate::undeclared::Undeclared;
use crate::{Checker, codes, faults};

/// One pass over a module.
pub(crate) struct Pass<'m> {
    /// The module, or a part of it. At the end of the parts, this is the header alone.
    pub module: &'m Module,
    extent: Extent,
    pub checker: Checker,
    pub scopes: Scopes,
    /// What gates are judged by; `None` while the header is at fault, which leaves them unjudged.
    pub header: Option<Header>,
    pub options: Options,
    /// If present, gates are collected here instead of being judged.
    pub needs: Option<Needs>,
    /// The node being checked.
    pub origin: Origin,
    /// The same, if it is a statement.
    pub statement: Option<&'m Statement>,
    /// The function whose body is being checked.
    pub function: Option<&'m Function>,
    /// Whether the module has something that makes ptxas drop the calling convention.
    pub lacks_convention: bool,
    /// The dimensions after the first, of the arrays that have several.
    pub inner_dimensions: FxHashMap<SymbolId, Box<[Option<u64>]>>,
    /// Where the address of a function is taken that ptxas supplies, unless the module defines it.
    pub supplied_addresses: Vec<(SymbolId, Origin)>,
    /// The current function's variables that ptxas mistakes for something else. Nearly always there are none.
    pub namesakes: FxHashMap<SymbolId, Hidden>,
    pub shared: SharedBound,
    pub diagnostics: Vec<Diagnostic>,
    pub undeclared: Undeclared,
}

/// How much of the module a pass has at a time.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    Part,
    /// A part, where a rule needed the whole.
    TooLittle,
}

/// What the header says besides the version and architecture.
#[derive(Default)]
pub(crate) struct Options {
    /// The `.version`, if it exists.
    pub version: Option<Version>,
    /// Whether samplers are independent of textures, once that is settled.
    pub independent_samplers: Option<bool>,
    /// The `.target` that has the option `debug`.
    pub debug: Option<Origin>,
    pub has_address_size: bool,
    /// Whether nothing follows the header.
    pub is_empty: bool,
    /// Whether 32-bit addresses pass: the release takes them, or the whole module has been reported as 32-bit code.
    pub narrow_addresses: bool,
    /// Whether the header has been reported as incomplete, so that a late part of it is the same fault.
    pub incomplete: bool,
}

impl<'m> Pass<'m> {
    #[inline(always)]
    pub fn new(module: &'m Module, checker: Checker, needs: Option<Needs>) -> Self {
        Self {
            module,
            extent: Extent::Whole,
            checker,
            scopes: Scopes::new(),
            header: None,
            options: Options::default(),
            needs,
            origin: Origin::Unknown,
            statement: None,
            function: None,
            lacks_convention: false,
            inner_dimensions: FxHashMap::default(),
            supplied_addresses: Vec::new(),
            namesakes: FxHashMap::default(),
            shared: SharedBound::default(),
            diagnostics: Vec::new(),
            undeclared: Undeclared::default(),
        }
    }

    /// Goes on, between items, with another part of the module.
    pub fn in_part(self, module: &Module) -> Pass<'_> {
        Pass {
            module,
            extent: Extent::Part,
            statement: None,
            function: None,
            checker: self.checker,
            scopes: self.scopes,
            header: self.header,
            options: self.options,
            needs: self.needs,
            origin: self.origin,
            lacks_convention: self.lacks_convention,
            inner_dimensions: self.inner_dimensions,
            supplied_addresses: self.supplied_addresses,
            namesakes: self.namesakes,
            shared: self.shared,
            diagnostics: self.diagnostics,
            undeclared: self.undeclared,
        }
    }

    /// For the rare rules that look at all of it again, at the end. A pass over parts then has no verdict.
    pub fn whole_module(&mut self) -> Option<&'m Module> {
        if self.extent != Extent::Whole {
            self.extent = Extent::TooLittle;
        }
        (self.extent == Extent::Whole).then_some(self.module)
    }

    pub fn has_verdict(&self) -> bool {
        self.extent != Extent::TooLittle
    }

    pub fn finish(&mut self) -> (Vec<Diagnostic>, Option<Needs>) {
        self.undeclared.explain(&self.scopes, &mut self.diagnostics);
        // A tree of mixed origins has no order but that of the walk.
        let offset = |diagnostic: &Diagnostic| {
            diagnostic.origin.span().filter(|span| Some(span.source) == self.module.source).map(|span| span.start)
        };
        if self.diagnostics.iter().all(|diagnostic| offset(diagnostic).is_some()) {
            self.diagnostics.sort_by_key(offset);
        }
        (std::mem::take(&mut self.diagnostics), self.needs.take())
    }

    /// What a name means. If it means nothing that can be judged, this has been reported.
    pub fn resolve(&mut self, name: &Name) -> Option<Binding> {
        match self.scopes.lookup(name) {
            Some((_, Symbol { kind: SymbolKind::Invalid, .. })) => None,
            Some((binding, _)) => Some(binding),
            None => {
                self.undeclared.report(name, self.origin, &self.scopes, &mut self.diagnostics);
                None
            }
        }
    }

    /// Gives the diagnostics from `first` on the printed node, if the module's text cannot show it.
    #[inline]
    pub fn add_excerpts(&mut self, first: usize, node: &impl Unparse) {
        if self.diagnostics.len() > first {
            self.print_excerpts(first, node);
        }
    }

    #[cold]
    fn print_excerpts(&mut self, first: usize, node: &impl Unparse) {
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

    /// Whether any but the first `known` diagnostics is an error.
    #[inline]
    pub fn has_errors_since(&self, known: usize) -> bool {
        self.diagnostics[known..].iter().any(Diagnostic::is_error)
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

    /// Warns of a word of the current node.
    #[cold]
    pub fn warning_at(&mut self, code: &'static str, focus: impl ToString, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(code, self.origin, message).with_focus(focus.to_string()));
    }

    /// An error at a name in the current node, which also shows the declaration of `symbol`.
    #[cold]
    pub fn error_about(&self, code: &'static str, name: &Name, symbol: &Symbol, message: String) -> Diagnostic {
        faults::error_about(self.origin, self.statement, code, name, symbol, message)
    }

    /// Whether the module's `.version` is known, and older than the one in which a feature came or went.
    pub fn predates(&self, feature: &Feature) -> bool {
        self.options.version.is_some_and(|version| feature.gates.iter().any(|gate| version < gate.version))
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

    /// Declares a variable or parameter in a state space.
    #[inline]
    pub fn declare_variable(&mut self, symbol: Symbol, space: StateSpace) -> Result<SymbolId, Duplicate> {
        let hidden =
            if symbol.range.is_none() { namesakes::hidden_by(&self.scopes, &symbol.name, space) } else { None };
        let id = self.scopes.declare(symbol)?;
        if let Some(hidden) = hidden {
            self.namesakes.insert(id, hidden);
        }
        Ok(id)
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
            _ if previous.name == Name::RESERVED_REGISTER && self.scopes.depth() == 0 => {
                format!("ptxas keeps the name `{name}` for a register of its own at module scope")
            }
            (_, Some(count)) => format!("`{name}` is already declared, by `{}<{count}>`", previous.name),
            _ => format!("`{}` is already declared in this scope", previous.name),
        };
        self.diagnostics.push(self.error_about(codes::DUPLICATE, name, previous, message));
    }

    /// Checks the spelling of a name that is being declared, which only the parser vouches for.
    #[inline]
    pub fn identifier(&mut self, name: &Name) {
        if !name.can_be_declared() {
            self.error(codes::BAD_NAME, format!("`{name}` is not a valid name"));
        }
    }
}
