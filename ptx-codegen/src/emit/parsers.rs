//! Emits the functions that move matched modifiers and operands into a struct.
//!
//! The including module provides `Instruction`, `Parts` and `instructions`.

use proc_macro2::TokenStream;
use ptx_tables::{FieldKind, InstructionInfo, Isa};
use quote::quote;

use super::{function_name, ident, number, quirk_fields};

pub(super) fn all(isa: &Isa) -> TokenStream {
    let functions = isa.instructions.iter().map(|info| instruction(info));
    let names = isa.instructions.iter().map(|info| function_name("parse", info));
    quote! {
        /// The parser of each instruction, by its index in the tables.
        pub(crate) static PARSERS: &[fn(&mut Parts, &mut Instruction)] = &[#(#names),*];

        #(#functions)*
    }
}

pub(super) fn instruction(info: &InstructionInfo) -> TokenStream {
    let modifiers = info.public_fields().map(|(index, field)| {
        let take = match field.kind {
            FieldKind::Flag(_) => "flag",
            FieldKind::Enum(_) if field.quirk.is_some() => "modifier_or_first",
            FieldKind::Enum(_) if field.required => "modifier",
            FieldKind::Enum(_) => "optional_modifier",
        };
        (field.name, field.required, take, index)
    });
    let operands = info.operands.iter().enumerate();
    let operands = operands.map(|(index, field)| {
        let take = match (field.required, field.boxed) {
            (true, _) => "operand",
            (false, false) => "optional_operand",
            (false, true) => "boxed_operand",
        };
        (field.name, field.required, take, index)
    });

    let (mut arguments, mut assignments) = (Vec::new(), Vec::new());
    for (name, required, take, index) in modifiers.chain(operands) {
        let (name, take, index) = (ident(name), ident(take), number(index));
        if required {
            arguments.push(quote!(parts.#take(#index)));
        } else {
            assignments.push(quote!(it.#name = parts.#take(#index);));
        }
    }
    let (function, name) = (function_name("parse", info), ident(info.type_name));
    let quirks = (!quirk_fields(info).is_empty()).then(|| quote!(parts.keep_quirks(place);));
    let parts =
        if arguments.is_empty() && assignments.is_empty() && quirks.is_none() { quote!(_) } else { quote!(parts) };
    let mutable = (!assignments.is_empty()).then(|| quote!(mut));
    quote! {
        fn #function(#parts: &mut Parts, place: &mut Instruction) {
            let #mutable it = instructions::#name::new(#(#arguments),*);
            #(#assignments)*
            Parts::fill(place, Instruction::from(it));
            #quirks
        }
    }
}
