//! Prototypes, definitions and aliases of the same function.

use ptx_ast::{Alias, Attribute, Function, FunctionDirective, Linkage, Name, Node, Parameter, Signature, features};

use crate::codes;
use crate::pass::Pass;
use ptx_ast::names::{Duplicate, Symbol, SymbolId, SymbolKind, VariableInfo};

/// The functions that ptxas or the driver supplies, by name and by how their names start.
const SUPPLIED: [&str; 6] = ["vprintf", "vfprintf", "malloc", "free", "__assertfail", "__profile"];
const SUPPLIED_FAMILIES: [&str; 5] = ["__cuda_syscall", "__cuda_sm", "__cuda_reduxsync", "cnp", "cudaGraph"];

/// What a prototype and its definition must agree on. An alias need only agree on the first.
const CONVENTIONS: [&str; 3] = [".noreturn", ".abi_preserve", ".abi_preserve_control"];

/// What the module has said so far about its functions.
#[derive(Default)]
pub(crate) struct Functions<'m> {
    /// In the order of their first declarations, and so of their identities.
    known: Vec<(SymbolId, Definition)>,
    /// Those declarations, without statements, as far as they stood in earlier parts of the module.
    copied: Vec<Function>,
    /// The others.
    borrowed: Vec<&'m Function>,
}

#[derive(Clone, Copy)]
struct Declared<'a> {
    first: &'a Function,
    definition: Definition,
}

#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Missing,
    Body,
    Alias,
    /// A declaration is at fault, so the lack of a definition is no news.
    Doubtful,
}

impl<'m> Functions<'m> {
    /// Lets go of the current part of the module.
    pub fn detach(mut self) -> Functions<'static> {
        self.copied.extend(self.borrowed.into_iter().map(without_statements));
        Functions { known: self.known, copied: self.copied, borrowed: Vec::new() }
    }

    /// The first declaration of a function.
    pub fn get(&self, id: SymbolId) -> Option<&Function> {
        self.declared(id).map(|declared| declared.first)
    }

    fn position(&self, id: SymbolId) -> Option<usize> {
        self.known.binary_search_by_key(&id, |known| known.0).ok()
    }

    fn declared(&self, id: SymbolId) -> Option<Declared<'_>> {
        let position = self.position(id)?;
        let first = self.copied.get(position).unwrap_or_else(|| self.borrowed[position - self.copied.len()]);
        Some(Declared { first, definition: self.known[position].1 })
    }

    fn undefined(&self) -> impl Iterator<Item = (SymbolId, &Function)> {
        let all = self.known.iter().zip(self.copied.iter().chain(self.borrowed.iter().copied()));
        all.filter_map(|(&(id, definition), first)| (definition == Definition::Missing).then_some((id, first)))
    }

    fn define(&mut self, id: SymbolId, definition: Definition) {
        if let Some(position) = self.position(id) {
            self.known[position].1 = definition;
        }
    }

    pub fn function_head(&mut self, pass: &mut Pass, function: &'m Function) {
        let name = &function.name;
        pass.identifier(name);
        match function.linkage {
            Some(Linkage::Weak) => pass.require(features::WEAK),
            Some(Linkage::Common) => pass.error(codes::DECLARATION, "a function cannot be `.common`"),
            Some(Linkage::Extern) if function.body.is_some() => {
                pass.error_at(codes::DECLARATION, name, format!("`{name}` is `.extern`, so it cannot have a body"));
            }
            _ => {}
        }
        for attribute in &function.attributes {
            match attribute {
                _ if name.as_bytes().starts_with(b"%") => {
                    pass.error_at(
                        codes::SYNTAX,
                        name,
                        "the name of a function with an attribute cannot start with `%`",
                    );
                }
                Attribute::Unified(..) if function.attributes.len() == 1 => pass.require(features::UNIFIED),
                _ => pass.error(codes::DECLARATION, "a function takes one attribute, `.unified`"),
            }
        }
        self.declare_function(pass, function);
    }

    fn declare_function(&mut self, pass: &mut Pass, function: &'m Function) {
        let name = &function.name;
        let definition = if function.body.is_some() { Definition::Body } else { Definition::Missing };
        let previous = match pass.scopes.declare(Symbol::new(name, SymbolKind::Function(function.kind), pass.origin)) {
            Ok(id) => {
                self.known.push((id, definition));
                return self.borrowed.push(function);
            }
            Err(Duplicate { previous }) => previous,
        };
        let Some(Declared { first, definition: earlier }) = self.declared(previous) else {
            return pass.duplicate(name, Duplicate { previous });
        };

        let linkage =
            |function: &Function| function.linkage.map_or("without linkage".into(), |l| format!("`{}`", l.as_str()));
        let inherits = function.linkage.is_none() && first.linkage != Some(Linkage::Extern);
        let is_in_own_body = pass.function.is_some_and(|around| around.name == *name);
        let fault = match (earlier, definition) {
            (Definition::Body, Definition::Missing) if !is_in_own_body => {
                Some((codes::DUPLICATE, format!("a prototype of `{name}` cannot follow its definition")))
            }
            (Definition::Body | Definition::Alias, Definition::Body) => {
                Some((codes::DUPLICATE, format!("`{name}` is already defined")))
            }
            _ if first.kind != function.kind => {
                Some((codes::REDECLARATION, format!("`{name}` is declared both as `.entry` and as `.func`")))
            }
            _ if first.linkage != function.linkage && !inherits => {
                let message = format!("`{name}` was declared {}, and now {}", linkage(first), linkage(function));
                Some((codes::REDECLARATION, message))
            }
            _ if first.attributes.iter().zip(&function.attributes).any(|(old, new)| old != new) => {
                Some((codes::REDECLARATION, format!("`{name}` differs from its prototype in `.unified`")))
            }
            _ => difference(&first.signature, &function.signature)
                .map(|what| (codes::REDECLARATION, format!("`{name}` differs from its prototype in {what}"))),
        };
        if definition == Definition::Body {
            self.define(previous, Definition::Body);
        } else if fault.is_some() && earlier == Definition::Missing {
            self.define(previous, Definition::Doubtful);
        }
        if let Some((code, message)) = fault {
            pass.diagnostics.push(pass.error_about(code, name, &pass.scopes[previous], message));
        }
    }

    pub fn alias(&mut self, pass: &mut Pass, Alias { name, aliasee }: &Alias) {
        pass.require(features::ALIAS);
        let (new, old) = (self.aliased_function(pass, name), self.aliased_function(pass, aliasee));
        let Some((new, Declared { definition, .. })) = new.zip(new.and_then(|id| self.declared(id))) else { return };
        if definition == Definition::Missing {
            self.define(new, Definition::Alias);
        }
        let Some(old) = old else { return };
        let (Some(prototype), Some(target)) = (self.get(new), self.declared(old)) else { return };
        let (culprit, id, message) = match (definition, target.first.linkage) {
            _ if new == old => (name, new, "a function cannot be an alias of itself".into()),
            (Definition::Body | Definition::Alias, _) => (name, new, format!("`{name}` is already defined")),
            (_, Some(linkage @ (Linkage::Extern | Linkage::Weak))) => {
                (aliasee, old, format!("`{aliasee}` is `{}`, so it cannot have an alias", linkage.as_str()))
            }
            _ if target.definition == Definition::Alias => (aliasee, old, format!("`{aliasee}` is itself an alias")),
            _ => match difference_in(&prototype.signature, &target.first.signature, &CONVENTIONS[..1]) {
                Some(what) => (aliasee, old, format!("`{name}` differs from `{aliasee}` in {what}")),
                None => return,
            },
        };
        pass.diagnostics.push(pass.error_about(codes::DIRECTIVE, culprit, &pass.scopes[id], message));
    }

    fn aliased_function(&self, pass: &mut Pass, name: &Name) -> Option<SymbolId> {
        let id = pass.resolve(name)?.symbol;
        if self.get(id).is_some_and(|function| !function.is_kernel()) {
            return Some(id);
        }
        let symbol = &pass.scopes[id];
        let message = format!("`.alias` takes two `.func` names, but `{name}` is {}", symbol.describe());
        pass.diagnostics.push(pass.error_about(codes::DIRECTIVE, name, symbol, message));
        None
    }

    /// The `.extern` functions that neither the module nor the driver defines.
    pub fn undefined_externs(&self) -> impl Iterator<Item = SymbolId> {
        let is_lacking = |first: &Function| first.linkage == Some(Linkage::Extern) && !is_supplied(&first.name);
        self.undefined().filter_map(move |(id, first)| is_lacking(first).then_some(id))
    }

    /// Reports the functions that nothing has defined, unless text that failed to parse may have.
    pub fn finish(&self, pass: &mut Pass) {
        for (id, origin) in std::mem::take(&mut pass.supplied_addresses) {
            if let Some(Declared { first: Function { name, .. }, definition: Definition::Missing }) = self.declared(id)
            {
                pass.origin = origin;
                pass.error_at(codes::OPERAND_KIND, name, format!("ptxas supplies `{name}`, which has no address"));
            }
        }
        for (id, first) in self.undefined() {
            let name = &first.name;
            if first.linkage != Some(Linkage::Extern)
                && (first.is_kernel() || !is_supplied(name))
                && !pass.undeclared.has_excuses()
            {
                pass.origin = pass.scopes[id].origin;
                pass.error_at(codes::UNDEFINED, name, format!("`{name}` is never defined, and is not `.extern`"));
            }
        }
    }
}

pub(crate) fn without_statements(function: &Function) -> Function {
    Function { body: function.body.as_ref().map(|_| Vec::new()), ..function.prototype() }
}

fn is_supplied(name: &Name) -> bool {
    SUPPLIED.contains(&name.as_str()) || SUPPLIED_FAMILIES.iter().any(|start| name.as_str().starts_with(start))
}

/// Notes that the current node takes the address of a function.
pub(crate) fn address_taken(pass: &mut Pass, function: SymbolId) {
    if SUPPLIED.iter().any(|name| pass.scopes[function].name == *name) {
        pass.supplied_addresses.push((function, pass.origin));
    }
}

/// The first thing in which two signatures differ, names aside.
pub(crate) fn difference(a: &Signature, b: &Signature) -> Option<String> {
    difference_in(a, b, &CONVENTIONS)
}

/// [`difference`], with only some of the directives.
fn difference_in(a: &Signature, b: &Signature, directives: &[&str]) -> Option<String> {
    fn shape(node: &Node<Parameter>) -> VariableInfo {
        let mut info = VariableInfo::new(&node.kind.storage, &node.kind.dimensions, None);
        (info.align, info.unified) = (info.true_align(), false);
        info
    }
    fn directive<'a>(signature: &'a Signature, name: &str) -> Option<&'a FunctionDirective> {
        signature.directives.iter().map(|node| &node.kind).find(|directive| directive.name() == name)
    }
    for (noun, a, b) in [("return value", &a.results, &b.results), ("parameter", &a.parameters, &b.parameters)] {
        if a.len() != b.len() {
            return Some(format!("the number of {noun}s"));
        }
        if let Some(index) = a.iter().zip(b).position(|(a, b)| shape(a) != shape(b)) {
            return Some(format!("the space, type or alignment of {noun} {}", index + 1));
        }
    }
    directives.iter().find(|name| directive(a, name) != directive(b, name)).map(|name| format!("`{name}`"))
}
