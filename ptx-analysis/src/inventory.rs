//! What a module has besides kernels, and what it needs from elsewhere.

use std::cmp::Reverse;

use ptx_ast::names::{Observer, Occurrence, Place, Scopes, Symbol, SymbolId, resolve_item};
use ptx_ast::tables::TypeKind;
use ptx_ast::{
    Declaration, Function, ItemKind, Linkage, Module, Name, Opcode, StateSpace, StatementKind, instructions,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The `.func` functions that a module defines, in source order.
pub fn device_functions(module: &Module) -> impl Iterator<Item = &Function> {
    module.functions().filter(|function| !function.is_kernel() && function.body.is_some())
}

/// How often each opcode occurs in these functions: the commonest first, and then by name.
///
/// An opcode is a name such as `ld` or `tcgen05.ld`. That of an instruction which the spec lacks is its first word.
pub fn count_opcodes<'a>(functions: impl IntoIterator<Item = &'a Function>) -> Vec<(&'a str, usize)> {
    let (mut known, mut by_name) = (FxHashMap::<Opcode, usize>::default(), FxHashMap::<&str, usize>::default());
    for statement in functions.into_iter().flat_map(instructions) {
        match &statement.kind {
            StatementKind::Instruction { instruction, .. } => *known.entry(instruction.opcode()).or_default() += 1,
            StatementKind::UnknownInstruction(unknown) => *by_name.entry(unknown.opcode.as_str()).or_default() += 1,
            _ => {}
        }
    }
    known.into_iter().for_each(|(opcode, count)| *by_name.entry(opcode.as_str()).or_default() += count);
    let mut counts: Vec<_> = by_name.into_iter().collect();
    counts.sort_unstable_by_key(|&(name, count)| (Reverse(count), name));
    counts
}

/// A name that a module uses and does not define.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UndefinedName<'a> {
    /// The name.
    pub name: &'a Name,
    /// Its prototype or `.extern` declaration. Without one, ptxas refuses the module.
    pub declaration: Option<Symbol>,
}

/// The names that a module uses and does not define, in order of first use.
///
/// Dynamic shared memory is not among them: it is `.extern`, but the launch provides it.
pub fn undefined_names(module: &Module) -> Vec<UndefinedName<'_>> {
    let (mut collector, mut scopes) = (Collector::default(), Scopes::new());
    for item in &module.items {
        collector.context = Context::Plain;
        match &item.kind {
            ItemKind::Function(function) if function.body.is_none() => collector.context = Context::Promise,
            ItemKind::Function(function) => _ = collector.defined.insert(&function.name),
            ItemKind::Alias(alias) => _ = collector.defined.insert(&alias.name),
            ItemKind::Declaration(declaration) => {
                collector.context = Context::of(declaration);
                if collector.context != Context::Promise {
                    collector.defined.extend(declaration.variables.iter().map(|variable| &variable.name));
                }
            }
            _ => {}
        }
        resolve_item(item, &mut scopes, &mut collector);
    }
    collector.used.retain(|used| !collector.defined.contains(used.name));
    collector.used
}

/// What the current item or statement is.
#[derive(Clone, Copy, Default, PartialEq)]
enum Context {
    #[default]
    Plain,
    /// A prototype or an `.extern` declaration, which leaves the definition to another.
    Promise,
    /// It has names that refer to nothing: the parameters of a `.callprototype`, or a sampler's `linear`.
    Placeholders,
}

impl Context {
    fn of(declaration: &Declaration) -> Self {
        match declaration.linkage {
            Some(Linkage::Extern) => Self::Promise,
            _ if declaration.storage.ty.kind() == TypeKind::Opaque => Self::Placeholders,
            _ => Self::Plain,
        }
    }
}

#[derive(Default)]
struct Collector<'a> {
    context: Context,
    /// By symbol, whether a [`Context::Promise`] declares it.
    is_promised: Vec<bool>,
    defined: FxHashSet<&'a Name>,
    used: Vec<UndefinedName<'a>>,
    listed: FxHashSet<&'a Name>,
}

impl<'a> Collector<'a> {
    fn promise(&mut self, id: SymbolId) {
        self.is_promised.resize(self.is_promised.len().max(id.index() + 1), false);
        self.is_promised[id.index()] = true;
    }

    fn list(&mut self, name: &'a Name, declaration: Option<&Symbol>) {
        if self.listed.insert(name) {
            self.used.push(UndefinedName { name, declaration: declaration.cloned() });
        }
    }
}

impl<'a> Observer<'a> for Collector<'a> {
    #[inline]
    fn statement(&mut self, place: &Place<'a, '_>) {
        self.context = match &place.statement.kind {
            StatementKind::Function(_) => Context::Promise,
            StatementKind::CallPrototype(_) => Context::Placeholders,
            StatementKind::Declaration(declaration) => Context::of(declaration),
            StatementKind::Alias(alias) => {
                self.defined.insert(&alias.name);
                Context::Plain
            }
            _ => Context::Plain,
        };
    }

    #[inline]
    fn name(&mut self, name: &'a Name, occurrence: Occurrence, scopes: &Scopes) {
        match (occurrence, self.context) {
            (Occurrence::Uses(used), _) if self.is_promised.get(used.symbol.index()) == Some(&true) => {
                self.list(name, Some(&scopes[used.symbol]));
            }
            (Occurrence::Nothing, Context::Plain) => self.list(name, None),
            (Occurrence::Declares(id), Context::Promise) if !is_dynamic_shared(&scopes[id]) => {
                self.promise(id);
            }
            _ => {}
        }
    }
}

fn is_dynamic_shared(symbol: &Symbol) -> bool {
    symbol.as_variable().is_some_and(|variable| variable.space.declared() == StateSpace::Shared && variable.size == 0)
}
