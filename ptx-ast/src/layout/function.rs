//! Modules, their items, and the signatures of functions.

use super::{Sink, Writer};
use crate::lexer::TokenKind;
use crate::{
    Alias, Function, FunctionDirective, ItemKind, Language, Modifier, Module, Node, Parameter, Pragma, Signature,
    Target,
};

impl<S: Sink> Writer<S> {
    pub(super) fn module(&mut self, module: &Module) {
        let mut follows_comment = false;
        for item in &module.items {
            if let ItemKind::Trivia(trivia) = &item.kind {
                follows_comment |= self.starts_line(trivia, item.spacing());
                self.placed_trivia(trivia, item.spacing());
                continue;
            }
            // A definition stands apart, with the comment above it.
            let is_definition = matches!(&item.kind, ItemKind::Function(function) if function.body.is_some());
            self.wants_blank |= is_definition && !follows_comment;
            self.start_line(item.spacing(), 0);
            self.item(&item.kind);
            (self.wants_blank, follows_comment) = (is_definition, false);
        }
        self.end_text();
    }

    pub(super) fn item(&mut self, item: &ItemKind) {
        match item {
            ItemKind::Version(version) => {
                self.directive(".version");
                self.displayed(TokenKind::Float, version);
            }
            ItemKind::Target(target) => self.target(target),
            ItemKind::AddressSize(bits) => {
                self.directive(".address_size");
                self.number(*bits);
            }
            ItemKind::Declaration(declaration) => self.declaration(declaration),
            ItemKind::Function(function) => self.function(function),
            ItemKind::Alias(alias) => self.alias(alias),
            ItemKind::Pragma(pragma) => self.pragma(pragma),
            ItemKind::File(file) => self.file(file),
            ItemKind::Section(section) => self.section(section),
            ItemKind::IntermediateSource(blocks) => self.intermediate_source(blocks),
            ItemKind::Metadata(section) => self.metadata_section(section),
            ItemKind::Trivia(trivia) => self.trivia(trivia),
            ItemKind::Invalid(_) => self.punct("?"),
        }
    }

    pub(super) fn target(&mut self, target: &Target) {
        self.directive(".target");
        self.separated(&target.entries, |this, entry| this.opcode(entry.as_str()));
    }

    pub(super) fn alias(&mut self, alias: &Alias) {
        self.directive(".alias");
        self.separated([&alias.name, &alias.aliasee], Self::name);
        self.punct(";");
    }

    pub(super) fn pragma(&mut self, pragma: &Pragma) {
        self.directive(".pragma");
        self.separated(&pragma.strings, Self::string);
        self.punct(";");
    }

    pub(super) fn function(&mut self, function: &Function) {
        self.function_head(function);
        if let Some(body) = &function.body {
            self.rest_of_block(body);
        }
    }

    /// A function up to and including its `{`, or the whole of a prototype.
    pub fn function_head(&mut self, function: &Function) {
        self.linkage(function.linkage);
        self.directive(if function.is_kernel() { ".entry" } else { ".func" });
        self.attributes(&function.attributes);
        self.results(&function.signature);
        self.name(&function.name);
        self.signature_end(&function.signature, true);
        match &function.body {
            Some(_) => {
                self.next_line(self.indent);
                self.open_braces();
            }
            None => self.punct(";"),
        }
    }

    pub(super) fn results(&mut self, signature: &Signature) {
        if !signature.results.is_empty() {
            self.parameters(&signature.results, false);
            self.space(" ");
        }
    }

    /// The parameters and directives, on lines of their own if `tall`.
    pub(super) fn signature_end(&mut self, signature: &Signature, tall: bool) {
        if !(signature.omits_parameters && signature.parameters.is_empty()) {
            self.space(if tall { "" } else { " " });
            self.parameters(&signature.parameters, tall);
        }
        for Node { kind: directive, .. } in &signature.directives {
            if tall {
                self.next_line(self.indent)
            } else {
                self.space(" ")
            }
            if let FunctionDirective::Pragma(pragma) = directive {
                self.pragma(pragma);
                continue;
            }
            self.dot_word(directive.name());
            if let FunctionDirective::Language(languages) = directive {
                self.space(" ");
                self.separated(languages, |this, language| match language {
                    Language::Name(name) => this.string(name),
                    Language::Code(code) => this.number(*code),
                });
            } else if !directive.numbers().is_empty() {
                self.space(" ");
                self.separated(directive.numbers().iter().copied(), Self::number);
            }
        }
    }

    fn parameters(&mut self, parameters: &[Node<Parameter>], tall: bool) {
        let trivia = parameters.iter().flat_map(|node| node.kind.leading_trivia.iter().chain(&node.kind.trivia));
        if parameters.is_empty() || !(tall || self.shows(trivia.map(|node| &node.kind))) {
            return self.enclosed(["(", ")"], parameters, |this, parameter| this.parameter(&parameter.kind));
        }
        self.punct("(");
        self.indent += 1;
        for (index, Node { kind: parameter, .. }) in parameters.iter().enumerate() {
            parameter.leading_trivia.iter().for_each(|node| self.placed_trivia(&node.kind, node.spacing()));
            self.next_line(self.indent);
            self.parameter(parameter);
            if index + 1 < parameters.len() {
                self.punct(",");
            }
            parameter.trivia.iter().for_each(|node| self.placed_trivia(&node.kind, node.spacing()));
        }
        self.indent -= 1;
        self.next_line(self.indent);
        self.punct(")");
    }

    pub(super) fn parameter(&mut self, parameter: &Parameter) {
        self.storage(&parameter.storage);
        if let Some(pointer) = parameter.pointer {
            if pointer.ptr {
                self.directive(".ptr");
            }
            if let Some(space) = pointer.space {
                self.state_space(space, pointer.bank);
            }
            if let Some(ty) = pointer.opaque {
                self.directive(ty.as_str());
            }
            self.align(pointer.align);
        }
        self.name(&parameter.name);
        self.dimensions(&parameter.dimensions);
    }
}
