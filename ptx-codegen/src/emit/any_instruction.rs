//! Emits the enums over all instructions.

use proc_macro2::TokenStream;
use ptx_tables::{FieldKind, FieldQuirk, InstructionInfo, Isa};
use quote::{format_ident, quote};

use super::{doc, function_name, ident, number, quirk_fields};

pub(super) fn opcode_enum(isa: &Isa) -> TokenStream {
    let names: Vec<_> = isa.instructions.iter().map(|info| ident(info.type_name)).collect();
    let docs = isa.instructions.iter().map(|info| doc(&format!("`{}`", info.name)));
    quote! {
        /// Which instruction an [`Instruction`] is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Opcode { #(#docs #names),* }

        impl Opcode {
            /// Every opcode, sorted by name.
            pub const ALL: &[Self] = &[#(Self::#names),*];
        }
    }
}

pub(super) fn instruction_enum(isa: &Isa) -> TokenStream {
    let names: Vec<_> = isa.instructions.iter().map(|info| ident(info.type_name)).collect();
    let variants = isa.instructions.iter().zip(&names).map(|(info, name)| {
        let text = doc(&format!("`{}`", info.name));
        if info.inline {
            quote!(#text #name(instructions::#name))
        } else {
            quote!(#text #name(Box<instructions::#name>))
        }
    });
    let modifiers = isa.instructions.iter().map(|info| modifier_values(info));
    let operands = |borrow: TokenStream, plain: TokenStream, boxed: TokenStream| {
        isa.instructions.iter().map(move |info| {
            let values = info.operands.iter().map(|field| match (ident(field.name), field.required, field.boxed) {
                (name, true, _) => quote!(Some(#borrow it.#name)),
                (name, false, false) => quote!(it.#name.#plain()),
                (name, false, true) => quote!(it.#name.#boxed()),
            });
            quote!(pad_operands([#(#values),*]))
        })
    };
    let shared = operands(quote!(&), quote!(as_ref), quote!(as_deref));
    let exclusive = operands(quote!(&mut), quote!(as_mut), quote!(as_deref_mut));
    let accessors = isa.instructions.iter().map(|info| accessors(info));
    let quirks = isa.instructions.iter().filter_map(|info| quirk_keeper(info));
    quote! {
        use crate::glue::{encode, pad_modifiers, pad_operands};

        /// Any instruction, without its guard. The common ones need no allocation.
        ///
        /// Which structs are boxed may change with the spec. [`Instruction::as_ld`] and its like give any of them in the same way.
        #[derive(Debug)]
        #[non_exhaustive]
        pub enum Instruction { #(#variants),* }

        /// Not derived, so that each crate that uses it need not compile it again.
        impl Clone for Instruction {
            #[inline(never)]
            fn clone(&self) -> Self {
                match self { #(Self::#names(it) => Self::#names(it.clone())),* }
            }
        }

        #[allow(unused_variables, reason = "some instructions have no fields")]
        impl Instruction {
            /// Which instruction it is.
            #[inline]
            pub fn opcode(&self) -> Opcode {
                match self { #(Self::#names(_) => Opcode::#names),* }
            }

            /// The values of its modifier fields: a small key that, with the opcode, identifies the mnemonic.
            pub fn modifiers(&self) -> ptx_tables::Modifiers {
                match self { #(Self::#names(it) => #modifiers),* }
            }

            /// Its operand fields.
            pub fn operand_fields(&self) -> crate::OperandFields<'_> {
                match self { #(Self::#names(it) => #shared),* }
            }

            /// Its operand fields, for editing.
            pub fn operand_fields_mut(&mut self) -> crate::OperandFieldsMut<'_> {
                match self { #(Self::#names(it) => #exclusive),* }
            }

            #[allow(clippy::single_match, clippy::match_single_binding, reason = "the spec decides how many arms there are")]
            pub(crate) fn keep_quirks(&mut self, modifiers: &ptx_tables::Modifiers) {
                match self { #(#quirks)* _ => {} }
            }

            #(#accessors)*
        }
    }
}

/// The value of each field of `it`, as `Modifiers` holds them.
fn modifier_values(info: &InstructionInfo) -> TokenStream {
    let quirks = quirk_fields(info);
    let values = info.fields.iter().enumerate().map(|(index, field)| {
        let (name, byte) = (ident(field.name), number(quirks.partition_point(|&other| other < index)));
        match (field.quirk, field.kind, field.required) {
            (Some(FieldQuirk::Omitted), ..) => quote!(encode((it.quirks[#byte] == 0).then_some(it.#name))),
            (Some(_), ..) => quote!(it.quirks[#byte]),
            (None, FieldKind::Flag(_), true) => quote!(1),
            (None, FieldKind::Flag(_), false) => quote!(it.#name.into()),
            (None, FieldKind::Enum(_), true) => quote!(it.#name as u8),
            (None, FieldKind::Enum(_), false) => quote!(encode(it.#name)),
        }
    });
    quote!(pad_modifiers([#(#values),*]))
}

/// The match arm that stores what [`modifier_values`] reads from the private bytes.
fn quirk_keeper(info: &InstructionInfo) -> Option<TokenStream> {
    let byte = |index: usize| match (info.fields[index].quirk, number(index)) {
        (Some(FieldQuirk::Omitted), index) => quote!((modifiers.0[#index] == 0).into()),
        (_, index) => quote!(modifiers.0[#index]),
    };
    let (name, bytes) = (ident(info.type_name), quirk_fields(info).into_iter().map(byte).collect::<Vec<_>>());
    (!bytes.is_empty()).then(|| quote!(Self::#name(it) => it.quirks = [#(#bytes),*],))
}

fn accessors(info: &InstructionInfo) -> TokenStream {
    let (name, shared) = (ident(info.type_name), function_name("as", info));
    let exclusive = format_ident!("{shared}_mut");
    let docs = ["", ", for editing"].map(|purpose| doc(&format!("The struct{purpose}, if this is `{}`.", info.name)));
    let [shared_doc, exclusive_doc] = docs;
    quote! {
        #shared_doc
        #[inline]
        pub fn #shared(&self) -> Option<&instructions::#name> {
            if let Self::#name(it) = self { Some(it) } else { None }
        }

        #exclusive_doc
        #[inline]
        pub fn #exclusive(&mut self) -> Option<&mut instructions::#name> {
            if let Self::#name(it) = self { Some(it) } else { None }
        }
    }
}
