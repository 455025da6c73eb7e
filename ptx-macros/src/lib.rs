//! The compile-time half of `ptx::ptx!`. Use that macro, through the feature `macros` of the crate `ptx`.
//!
//! Each `#name` is replaced by a stand-in that the parser takes, the text is parsed, and the tree is written out as the
//! Rust that builds it, with the variables in the places of their stand-ins.

mod error;
mod expander;
mod holes;
mod instruction;
mod open_mnemonic;
mod operand;
mod statement;

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Token};

use crate::expander::Expander;
use crate::holes::Holes;

/// Takes the path of the crate `ptx`, the builder as one token tree, and the template.
#[doc(hidden)]
#[proc_macro]
pub fn expand(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(Input::expand).unwrap_or_else(syn::Error::into_compile_error).into()
}

struct Input {
    root: TokenTree,
    target: TokenTree,
    template: LitStr,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (root, _, target, _) =
            (input.parse()?, input.parse::<Token![,]>()?, input.parse()?, input.parse::<Token![,]>()?);
        let not_literal = "`ptx!` takes a string literal; `asm` takes text that is made at run time";
        let template = input.parse().map_err(|error| syn::Error::new(error.span(), not_literal))?;
        Ok(Self { root, target, template })
    }
}

impl Input {
    fn expand(self) -> syn::Result<TokenStream> {
        let (text, span) = (self.template.value(), self.template.span());
        let holes = Holes::find(&text).map_err(|error| syn::Error::new(span, error.render(&text, str::to_owned)))?;
        let expansion = Expander::new(&holes, self.root, span).template(&self.target);
        expansion.map_err(|error| syn::Error::new(span, error.render(&holes.text, |part| holes.restore(part))))
    }
}
