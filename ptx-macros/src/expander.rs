//! What the writers of statements, instructions and operands share.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use ptx_ast::names::{Scopes, SymbolKind, split_member};
use ptx_ast::tables::EnumInfo;
use ptx_ast::{Modifier, Name};
use quote::{format_ident, quote, quote_spanned};

use crate::error::{Error, Result};
use crate::holes::{Hole, Holes, Index, Role};

pub struct Expander<'a> {
    pub holes: &'a Holes,
    /// The path of the crate `ptx`.
    pub root: TokenTree,
    /// The local that holds the run-time half of the template.
    pub runtime: Ident,
    /// What the template has declared so far.
    pub scopes: Scopes,
    /// That of the string. A variable gets it, and so means what it does where the string was written.
    span: Span,
}

impl<'a> Expander<'a> {
    pub fn new(holes: &'a Holes, root: TokenTree, span: Span) -> Self {
        Self { holes, root, runtime: Ident::new("__ptx_template", Span::mixed_site()), scopes: Scopes::new(), span }
    }

    /// The expression that appends the whole template to `target`.
    pub fn template(mut self, target: &TokenTree) -> Result<TokenStream> {
        let options = ptx_parser::Options::default().keep_unknown_instructions();
        let parsed = options.parse_statements(&self.holes.text).map_err(|error| Error::from_parser(0, error))?;
        let statements = self.top_level(parsed)?;
        if let Some(hole) = self.holes.all.iter().find(|hole| !hole.is_filled.get()) {
            return Err(Error::new(hole.place.clone(), format!("`{}` cannot stand here", hole.written)));
        }

        let operands = self.holes.all.iter().filter(|hole| matches!(hole.role, Role::Name | Role::Number));
        let mut names: Vec<_> = operands.map(|hole| &hole.variable).collect();
        names.sort();
        names.dedup();
        let variables = names.into_iter().map(|name| self.reference(name));
        let Self { root, runtime, .. } = &self;
        Ok(quote! {{
            let #runtime = <#root::emit::template::Template as ::core::default::Default>::default();
            #root::emit::template::Target::append(&#target, &#runtime, &mut [#(#statements),*], &[#(#variables),*])
        }})
    }

    /// A reference to a variable of the user's.
    pub fn reference(&self, name: &str) -> TokenStream {
        let is_keyword = name == "gen" || syn::parse_str::<syn::Ident>(name).is_err();
        let ident = if is_keyword { Ident::new_raw(name, self.span) } else { Ident::new(name, self.span) };
        quote_spanned!(self.span=> &#ident)
    }

    /// The hole that a name stands in for.
    pub fn hole(&self, name: &Name) -> Option<&'a Hole> {
        self.holes.behind(name.as_bytes())
    }

    /// The variable of a hole as an `Operand`.
    pub fn variable(&self, hole: &Hole) -> TokenStream {
        hole.is_filled.set(true);
        let (root, runtime, written) = (&self.root, &self.runtime, &hole.written);
        let operand = |reference| quote!(#root::emit::template::Variable::operand(#reference));
        let whole = operand(self.reference(&hole.variable));
        let index = match &hole.index {
            None => return whole,
            Some(Index::Number(number)) => operand(quote!(&#number)),
            Some(Index::Variable(name)) => operand(self.reference(name)),
        };
        quote!(#runtime.element(#written, #whole, #index))
    }

    /// The arguments with which the run-time half takes a hole that may not suit its place.
    pub fn arguments(&self, hole: &Hole) -> TokenStream {
        let (written, variable) = (&hole.written, self.variable(hole));
        quote!(#written, #variable)
    }

    /// A `Name` that is used.
    pub fn name(&self, name: &Name) -> TokenStream {
        let runtime = &self.runtime;
        match self.hole(name).map(|hole| self.arguments(hole)) {
            Some(arguments) => quote!(#runtime.name(#arguments)),
            None if self.is_private(name) => self.private_name(name),
            None if name.as_str().starts_with(['%', '$']) && split_member(name).is_some() => {
                let name = self.plain_name(name.as_str());
                quote!(#runtime.numbered(#name))
            }
            None => self.plain_name(name.as_str()),
        }
    }

    fn is_private(&self, name: &Name) -> bool {
        self.scopes.symbol(name).is_some_and(|symbol| !matches!(symbol.kind, SymbolKind::Special(_)))
    }

    /// A name that the template declares. It gets a spelling that hides none of the builder's or the user's.
    pub fn private_name(&self, name: &Name) -> TokenStream {
        let text = name.as_str();
        self.plain_name(&text.strip_prefix('%').map_or_else(|| format!("$${text}"), |rest| format!("%${rest}")))
    }

    pub fn plain_name(&self, text: &str) -> TokenStream {
        let root = &self.root;
        quote!(#root::ast::Name::new(#text))
    }

    pub fn modifier<M: Modifier>(&self, modifier: M) -> TokenStream {
        self.variant(M::info(), modifier.index())
    }

    pub fn variant(&self, info: &EnumInfo, index: usize) -> TokenStream {
        let (root, name, variant) =
            (&self.root, format_ident!("{}", info.name), format_ident!("{}", info.variants[index]));
        quote!(#root::modifiers::#name::#variant)
    }
}

/// The name of a variant without fields.
pub fn variant_of(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

pub fn boxed(value: TokenStream) -> TokenStream {
    quote!(::std::boxed::Box::new(#value))
}

/// `value` as whatever type its place has.
pub fn converted(value: TokenStream) -> TokenStream {
    quote!(::core::convert::From::from(#value))
}
