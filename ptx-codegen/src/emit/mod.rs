//! The emitters. Each reads the resolved [`Isa`] and nothing else.

mod any_instruction;
mod docs;
mod parsers;
mod tables;
mod types;
mod unparsers;

use proc_macro2::{Ident, Literal, TokenStream};
use ptx_tables::{InstructionInfo, Isa};
use quote::{format_ident, quote};

/// One generated file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The enums and structs of `ptx-ast`.
    Types,
    /// The static tables of `ptx-ast`.
    Tables,
    /// The functions that move matched modifiers and operands into structs.
    Parsers,
    /// The functions that write structs to a token sink.
    Unparsers,
}

impl Output {
    /// Every output.
    pub const ALL: [Self; 4] = [Self::Types, Self::Tables, Self::Parsers, Self::Unparsers];

    /// The name of its file.
    pub fn file_name(self) -> &'static str {
        ["types.rs", "tables.rs", "parsers.rs", "unparsers.rs"][self as usize]
    }

    /// Its code.
    pub fn tokens(self, isa: &'static Isa) -> TokenStream {
        match self {
            Self::Types => types::all(isa),
            Self::Tables => tables::all(isa),
            Self::Parsers => parsers::all(isa),
            Self::Unparsers => unparsers::all(isa),
        }
    }
}

/// The struct, the parser and the unparser of one instruction.
pub fn instruction(isa: &'static Isa, info: &'static InstructionInfo) -> TokenStream {
    let unparser = quirk_fields(info).is_empty().then(|| unparsers::instruction(isa, info));
    [types::instruction(isa, info), parsers::instruction(info)].into_iter().chain(unparser).collect()
}

/// Lays generated code out for reading.
pub fn pretty(tokens: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(tokens).expect("the emitters write valid Rust"))
}

/// The indices of the fields in which quirks depart from the ISA. The struct keeps a private byte for each.
fn quirk_fields(info: &InstructionInfo) -> Vec<usize> {
    (0..info.fields.len()).filter(|&index| info.fields[index].quirk.is_some()).collect()
}

fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// The name of a generated function for an instruction, such as `parse_tcgen05_ld`.
fn function_name(verb: &str, info: &InstructionInfo) -> Ident {
    format_ident!("{verb}_{}", heck::AsSnakeCase(info.type_name).to_string())
}

/// Documentation, line by line as `///` would give it.
fn doc(text: &str) -> TokenStream {
    let lines = text.lines().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}
