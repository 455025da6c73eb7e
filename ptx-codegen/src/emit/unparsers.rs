//! Emits the functions that write a struct to a token sink.
//!
//! The including module provides `Instruction`, `Sink`, `Writer` and `instructions`.

use proc_macro2::TokenStream;
use ptx_tables::{FieldKind, InstructionInfo, Isa};
use quote::quote;

use super::{function_name, ident, quirk_fields};

pub(super) fn all(isa: &Isa) -> TokenStream {
    // Only the tables can spell what a struct keeps in private.
    let plain = || isa.instructions.iter().filter(|info| quirk_fields(info).is_empty());
    let functions = plain().map(|info| instruction(isa, info));
    let variants = plain().map(|info| ident(info.type_name));
    let names = plain().map(|info| function_name("unparse", info));
    quote! {
        pub(crate) fn unparse(instruction: &Instruction, out: &mut Writer<impl Sink>) {
            match instruction {
                #(Instruction::#variants(it) => #names(it, out),)*
                _ => out.instruction_from_tables(instruction),
            }
        }

        #(#functions)*
    }
}

pub(super) fn instruction(isa: &Isa, info: &InstructionInfo) -> TokenStream {
    let modifiers = info.fields.iter().map(|field| match (ident(field.name), field.kind, field.required) {
        (name, FieldKind::Flag(word), required) => {
            let (text, present) = (isa.text(word), if required { quote!(true) } else { quote!(it.#name) });
            quote!(out.flag(#present, #text);)
        }
        (name, FieldKind::Enum(_), true) => quote!(out.modifier(Some(it.#name));),
        (name, FieldKind::Enum(_), false) => quote!(out.modifier(it.#name);),
    });
    let operands = info.operands.iter().map(|field| match (ident(field.name), field.required, field.boxed) {
        (name, true, _) => quote!(Some(&it.#name)),
        (name, false, false) => quote!(it.#name.as_ref()),
        (name, false, true) => quote!(it.#name.as_deref()),
    });
    let operands = (!info.operands.is_empty()).then(|| quote!(out.operand_fields(&[#(#operands),*]);));
    let (function, name, opcode) = (function_name("unparse", info), ident(info.type_name), info.name);
    let it = if operands.is_none() && info.public_fields().next().is_none() { quote!(_) } else { quote!(it) };
    quote! {
        fn #function(#it: &instructions::#name, out: &mut Writer<impl Sink>) {
            out.opcode(#opcode);
            #(#modifiers)*
            #operands
        }
    }
}
