//! Writes statements as Rust.

use std::ops::Range;

use proc_macro2::TokenStream;
use ptx_ast::{
    BranchTarget, CallPrototype, Declaration, FunctionDirective, Guard, ISA, Name, Node, Parameter, Statement,
    StatementKind, Storage, Variable,
};
use quote::quote;

use crate::error::{Error, Result};
use crate::expander::{Expander, converted, optional};
use crate::holes::Role;

impl Expander<'_> {
    /// The statements of a template. If it declares anything, they go in a block, so that each use has its own.
    pub fn top_level(&mut self, statements: Vec<Statement>) -> Result<Vec<TokenStream>> {
        let declares = |statement: &Statement| match &statement.kind {
            StatementKind::Label(name) => self.hole(name).is_none(),
            StatementKind::Block(_) | StatementKind::Pragma(_) | StatementKind::Trivia(_) => false,
            _ => !statement.is_instruction(),
        };
        if statements.iter().any(declares) {
            self.list(&[Statement::block(statements)])
        } else {
            self.list(&statements)
        }
    }

    fn list(&mut self, statements: &[Statement]) -> Result<Vec<TokenStream>> {
        let code = statements.iter().filter(|statement| !matches!(statement.kind, StatementKind::Trivia(_)));
        code.map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &Statement) -> Result<TokenStream> {
        let (root, place) = (self.root.clone(), statement.origin().span().map_or(0..0, |span| span.range()));
        self.scopes.declare_statement(statement);
        let kind = match &statement.kind {
            StatementKind::Instruction { instruction, .. } => {
                if let Some(word) = statement.dropped_modifier().map(|word| ISA.text(word)) {
                    let message = format!("`{word}` does nothing in `{}`", instruction.mnemonic());
                    return Err(Error::new(place, message).focus(word).help("leave it out"));
                }
                return Ok(self.guarded(statement.guard(), self.instruction(instruction)));
            }
            StatementKind::UnknownInstruction(unknown) => {
                return Ok(self.guarded(statement.guard(), self.open_instruction(unknown, place)?));
            }
            StatementKind::Label(name) => return self.label(name, place),
            StatementKind::Block(statements) => {
                self.scopes.enter_block(statements);
                let inner = self.list(statements)?;
                self.scopes.leave_block();
                return Ok(quote!(#root::ast::Statement::block([#(#inner),*])));
            }
            StatementKind::Declaration(declaration) => self.declaration(declaration, place)?,
            StatementKind::Pragma(pragma) => {
                let strings = pragma.strings.iter().map(|string| string.as_str());
                let strings = converted(quote!([#(#root::ast::StringLiteral::new(#strings)),*]));
                quote!(#root::ast::Pragma { strings: #strings })
            }
            StatementKind::BranchTargets(list) => {
                let (label, targets) =
                    (self.private_name(&list.label), list.targets.iter().flat_map(BranchTarget::names));
                let targets = self.names(targets);
                quote!(#root::emit::template::branch_targets(#label, #targets))
            }
            StatementKind::CallTargets(list) => {
                let (label, functions) = (self.private_name(&list.label), self.names(list.functions.iter().cloned()));
                quote!(#root::ast::CallTargets { label: #label, functions: #functions })
            }
            StatementKind::CallPrototype(prototype) => self.call_prototype(prototype, place)?,
            StatementKind::Loc(_) => return Err(unsupported(place, "`.loc`").help("use the builder's `loc`")),
            _ => return Err(unsupported(place, "this directive")),
        };
        Ok(quote!(#root::ast::Statement::new(#kind)))
    }

    fn guarded(&self, guard: Option<&Guard>, instruction: TokenStream) -> TokenStream {
        let (root, runtime) = (&self.root, &self.runtime);
        let Some(Guard { predicate, negated }) = guard else { return quote!(#root::ast::Statement::new(#instruction)) };
        let guard = match self.hole(predicate).map(|hole| self.arguments(hole)) {
            Some(arguments) => quote!(#runtime.guard(#arguments, #negated)),
            None => {
                let predicate = self.name(predicate);
                quote!(#root::ast::Guard { predicate: #predicate, negated: #negated })
            }
        };
        quote!(#root::ast::Statement::guarded(#guard, #instruction))
    }

    fn label(&self, name: &Name, place: Range<usize>) -> Result<TokenStream> {
        let (root, runtime) = (&self.root, &self.runtime);
        let Some(hole) = self.hole(name) else {
            let name = self.private_name(name);
            return Ok(quote!(#root::ast::Statement::label(#name)));
        };
        if self.scopes.depth() > 0 {
            let message = format!("`{}` would be hidden from the code around the template", hole.written);
            return Err(Error::new(place, message).help("place it in a template without braces or declarations"));
        }
        hole.is_filled.set(hole.index.is_none());
        let label = self.reference(&hole.variable);
        Ok(quote!(#runtime.place(#label)))
    }

    /// A `Vec<Name>`.
    fn names(&self, names: impl Iterator<Item = Name>) -> TokenStream {
        let runtime = &self.runtime;
        let parts = names.map(|name| match self.hole(&name).map(|hole| self.arguments(hole)) {
            Some(arguments) => quote!(#runtime.names(#arguments)),
            None => {
                let name = self.name(&name);
                quote!(::std::vec![#name])
            }
        });
        quote!([#(#parts),*].concat())
    }

    fn declaration(&self, declaration: &Declaration, place: Range<usize>) -> Result<TokenStream> {
        let root = &self.root;
        if declaration.linkage.is_some() || declaration.variables.iter().any(|variable| variable.initializer.is_some())
        {
            return Err(unsupported(place, "a linkage or an initial value").help("declare a `Data` with the builder"));
        }
        let variables = declaration.variables.iter().map(|Variable { name, range, dimensions, .. }| {
            let (name, range, dimensions) = (self.private_name(name), optional(*range), dimensions_of(dimensions));
            quote!(#root::ast::Variable { range: #range, dimensions: #dimensions, ..#root::ast::Variable::new(#name) })
        });
        let mut storage = self.storage(&declaration.storage, place.clone())?;
        if let Some(hole) =
            self.holes.all.iter().find(|hole| hole.role == Role::Type && place.contains(&hole.place.start))
        {
            hole.is_filled.set(true);
            let ty = self.reference(&hole.variable);
            storage = quote!(#root::ast::Storage { ty: #root::emit::template::declared_type(#ty), ..#storage });
        }
        let (linkage, variables) = (optional(None::<bool>), converted(quote!([#(#variables),*])));
        Ok(quote!(#root::ast::Declaration { linkage: #linkage, storage: #storage, variables: #variables }))
    }

    fn storage(&self, storage: &Storage, place: Range<usize>) -> Result<TokenStream> {
        if storage.bank.is_some() || !storage.attributes.is_empty() {
            return Err(unsupported(place, "a bank or an attribute"));
        }
        let (root, space, ty) = (&self.root, self.modifier(storage.space), self.modifier(storage.ty));
        let (align, vector) = (storage.align.iter(), storage.vector.iter().map(|&vector| self.modifier(vector)));
        Ok(quote!(#root::ast::Storage::new(#space, #ty)#(.align(#align))*#(.vector(#vector))*))
    }

    fn call_prototype(
        &self,
        CallPrototype { label, signature }: &CallPrototype,
        place: Range<usize>,
    ) -> Result<TokenStream> {
        let root = &self.root;
        let parameter = |Node { kind, .. }: &Node<Parameter>| {
            if kind.pointer.is_some() {
                return Err(unsupported(place.clone(), "`.ptr`"));
            }
            let (storage, name) = (self.storage(&kind.storage, place.clone())?, self.plain_name(kind.name.as_str()));
            let dimensions = dimensions_of(&kind.dimensions);
            let scalar = quote!(#root::ast::Parameter::with_storage(#storage, #name));
            Ok(quote!(#root::ast::Parameter { dimensions: #dimensions, ..#scalar }))
        };
        let directive = |node: &Node<FunctionDirective>| match node.kind {
            FunctionDirective::NoReturn => Ok(quote!(NoReturn)),
            FunctionDirective::AbiPreserve(count) => Ok(quote!(AbiPreserve(#count))),
            FunctionDirective::AbiPreserveControl(count) => Ok(quote!(AbiPreserveControl(#count))),
            _ => Err(unsupported(place.clone(), "this directive")),
        };
        let parameters = signature.parameters.iter().map(parameter).collect::<Result<Vec<_>>>()?;
        let results = signature.results.iter().map(parameter).collect::<Result<Vec<_>>>()?;
        let directives = signature.directives.iter().map(directive).collect::<Result<Vec<_>>>()?;
        let label = self.private_name(label);
        Ok(quote! {
            #root::ast::CallPrototype {
                label: #label,
                signature: #root::ast::Signature::new([#(#parameters),*])
                    #(.result(#results))*
                    #(.directive(#root::ast::FunctionDirective::#directives))*,
            }
        })
    }
}

fn dimensions_of(dimensions: &[Option<u64>]) -> TokenStream {
    let lengths = dimensions.iter().map(|&length| optional(length));
    converted(quote!([#(#lengths),*]))
}

fn unsupported(place: Range<usize>, what: &str) -> Error {
    Error::new(place, format!("{what} cannot stand in a template of `ptx!`")).help("use the builder's `asm` or `push`")
}
