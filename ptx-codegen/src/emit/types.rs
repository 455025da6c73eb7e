//! Emits the modifier enums and the instruction structs.

use proc_macro2::TokenStream;
use ptx_tables::{EnumInfo, FieldKind, InstructionInfo, Isa};
use quote::quote;

use super::any_instruction::{instruction_enum, opcode_enum};
use super::docs::{self, summary};
use super::{doc, ident, number, quirk_fields};

pub(super) fn all(isa: &'static Isa) -> TokenStream {
    let enums = isa.enums.iter().enumerate().map(|(index, info)| modifier_enum(isa, index, info));
    let structs = isa.instructions.iter().map(|info| instruction(isa, info));
    let (types, opcode, any) = (type_facts(isa), opcode_enum(isa), instruction_enum(isa));
    quote! {
        /// The enums of modifiers. Many instructions share one, and each of their forms allows some of its members.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "the names follow the modifiers")]
        pub mod modifiers {
            #(#enums)*
        }

        /// One struct for each instruction. `new` takes what every form needs, and a setter adds each of the rest.
        #[allow(
            clippy::too_many_arguments,
            clippy::new_without_default,
            clippy::should_implement_trait,
            clippy::wrong_self_convention,
            reason = "the signatures follow the spec"
        )]
        pub mod instructions {
            use crate::{Operand, modifiers};
            #(#structs)*
        }

        #types
        #opcode
        #any
    }
}

fn modifier_enum(isa: &Isa, index: usize, info: &EnumInfo) -> TokenStream {
    let (name, index) = (ident(info.name), number(index));
    let spellings: Vec<_> = info.members.iter().map(|&word| isa.text(word)).collect();
    let variants: Vec<_> = info.variants.iter().map(|name| ident(name)).collect();
    let docs = spellings.iter().map(|text| doc(&format!("`{text}`")));
    // From 1, so that an optional field has the very byte that `Modifiers` holds for it.
    let values = (1..=variants.len()).map(number);
    let summary = doc(&summary(info.summary, "A choice of modifiers."));
    quote! {
        #summary
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum #name { #(#docs #variants = #values),* }

        crate::glue::modifier_enum!(#name, #index, #(#variants #spellings)*);
    }
}

/// The two facts about a type that are asked for all the time, without the way through the tables.
fn type_facts(isa: &Isa) -> TokenStream {
    let members = isa.enums.iter().filter(|info| info.name == "Type").flat_map(|info| info.members);
    let facts = members.filter_map(|&word| isa.type_info(word)).map(|info| {
        let (kind, bits) = (ident(&format!("{:?}", info.kind)), number(info.bits.into()));
        quote!((ptx_tables::TypeKind::#kind, #bits))
    });
    quote! {
        /// The kind and bits of each member of `Type`.
        pub(crate) const TYPE_FACTS: &[(ptx_tables::TypeKind, u16)] = &[#(#facts),*];
    }
}

pub(super) fn instruction(isa: &'static Isa, info: &'static InstructionInfo) -> TokenStream {
    let name = ident(info.type_name);
    let (mut fields, mut parameters, mut values, mut setters) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut add =
        |field: &str, text: &str, required: bool, ty: TokenStream, argument: TokenStream, value: TokenStream| {
            let (setter_doc, field, text) =
                (doc(&format!("Sets [`{field}`](field@Self::{field}).")), ident(field), doc(text));
            let is_flag = argument.is_empty();
            if required {
                fields.push(quote!(#text pub #field: #ty));
                parameters.push(quote!(#field: #argument));
                values.push(if value.is_empty() { quote!(#field) } else { quote!(#field: #field #value) });
                return;
            }
            let (ty, absent, parameter, present) = match is_flag {
                true => (ty, quote!(false), quote!(), quote!(true)),
                false => (quote!(Option<#ty>), quote!(None), quote!(, #field: #argument), quote!(Some(#field #value))),
            };
            fields.push(quote!(#text pub #field: #ty));
            values.push(quote!(#field: #absent));
            setters.push(quote! {
                #setter_doc
                #[inline]
                #[must_use]
                pub fn #field(mut self #parameter) -> Self {
                    self.#field = #present;
                    self
                }
            });
        };
    for (index, field) in info.public_fields() {
        let (ty, argument) = match field.kind {
            FieldKind::Flag(_) => (quote!(bool), quote!()),
            FieldKind::Enum(modifiers) => {
                let name = ident(modifiers.name);
                (quote!(modifiers::#name), quote!(modifiers::#name))
            }
        };
        add(field.name, &docs::modifier(isa, info, index, field), field.required, ty, argument, quote!());
    }
    for (index, field) in info.operands.iter().enumerate() {
        let (ty, conversion) = if field.boxed {
            (quote!(Box<Operand>), quote!(.into().into()))
        } else {
            (quote!(Operand), quote!(.into()))
        };
        add(field.name, &docs::operand(isa, info, index), field.required, ty, quote!(impl Into<Operand>), conversion);
    }
    if let count @ 1.. = quirk_fields(info).len() {
        let count = number(count);
        fields.insert(info.public_fields().count(), quote!(pub(crate) quirks: [u8; #count]));
        values.push(quote!(quirks: [0; #count]));
    }

    let text = doc(&format!("`{}`: {}\n\n{}", info.name, summary(info.summary, "an instruction."), docs::syntax(info)));
    let payload = if info.inline { quote!(instruction) } else { quote!(Box::new(instruction)) };
    // `repr(C)` keeps the modifiers in order, so that several are read at once.
    quote! {
        #text
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(C)]
        pub struct #name { #(#fields),* }

        impl #name {
            /// The instruction with only what every form has.
            #[inline]
            pub fn new(#(#parameters),*) -> Self {
                Self { #(#values),* }
            }

            #(#setters)*
        }

        impl From<#name> for crate::Instruction {
            #[inline]
            fn from(instruction: #name) -> Self {
                Self::#name(#payload)
            }
        }
    }
}
