//! Emits the modifier enums, the instruction structs and the enum over them.

use proc_macro2::TokenStream;
use ptx_tables::{EnumInfo, Field, FieldKind, InstructionInfo, Isa, Role};
use quote::quote;

use super::{doc, ident, number, stored_fields};
use crate::naming::variant_name;

pub(super) fn all(isa: &Isa) -> TokenStream {
    let enums = isa.enums.iter().enumerate().map(|(index, info)| modifier_enum(isa, index, info));
    let structs = isa.instructions.iter().map(|info| instruction(isa, info));
    let (opcode, any) = (opcode_enum(isa), instruction_enum(isa));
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

        #opcode
        #any
    }
}

/// A summary stays text in rustdoc: it cannot open a link, a tag or a code block.
fn summary(text: &str, default: &str) -> String {
    let text = if text.is_empty() { default } else { text }.trim().replace("```", "`").replace("~~~", "~");
    // rustc refuses a carriage return or a change of text direction in a comment.
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ");
    let escape = |prose: &str| prose.replace('[', "\\[").replace('<', "\\<");
    let pieces =
        text.split('`').enumerate().map(|(index, piece)| if index % 2 == 0 { escape(piece) } else { piece.into() });
    pieces.collect::<Vec<String>>().join("`")
}

fn modifier_enum(isa: &Isa, index: usize, info: &EnumInfo) -> TokenStream {
    let (name, index) = (ident(info.name), number(index));
    let spellings: Vec<_> = info.members.iter().map(|&word| isa.text(word)).collect();
    let variants: Vec<_> = spellings.iter().map(|text| ident(&variant_name(info.name, text))).collect();
    let docs = spellings.iter().map(|text| doc(&format!("`{text}`")));
    let summary = doc(&summary(info.summary, "A choice of modifiers."));
    quote! {
        #summary
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name { #(#docs #variants),* }

        crate::glue::modifier_enum!(#name, #index, #(#variants #spellings)*);
    }
}

fn syntax_doc(info: &InstructionInfo) -> String {
    let mut lines: Vec<&str> = Vec::new();
    for (index, form) in info.forms.iter().enumerate() {
        lines.push(form.syntax);
        // As in the manual, a set stands after the last of the consecutive forms that use it.
        let next = info.forms.get(index + 1).map_or(&[][..], |next| next.sets);
        let ended = form.sets.iter().filter(|set| !next.contains(set));
        lines.extend(ended);
    }
    let indented = lines.iter().map(|line| if line.contains('=') { format!("    {line}") } else { (*line).into() });
    format!("```text\n{}\n```", indented.collect::<Vec<String>>().join("\n"))
}

fn modifier_doc(isa: &Isa, info: &InstructionInfo, index: usize, field: &Field) -> String {
    const SHOWN: usize = 16;
    let rows = || info.forms.iter().flat_map(|form| form.rows);
    let is_used = |value: &u8| rows().any(|row| info.choices[usize::from(row[index])].contains(value));
    let used =
        (1..=field.members().len() as u8).filter(is_used).map(|value| format!("`{}`", isa.text(field.word(value))));
    let used: Vec<_> = used.take(SHOWN + 1).collect();
    if used.len() > SHOWN { format!("{}, ...", used[..SHOWN].join(", ")) } else { used.join(", ") }
}

fn operand_doc(info: &InstructionInfo, index: usize) -> &'static str {
    let operand = info.forms.iter().flat_map(|form| form.operands).find(|operand| usize::from(operand.field) == index);
    match operand.map(|operand| (operand.shape, operand.role)) {
        Some((ptx_tables::Shape::Address | ptx_tables::Shape::Tuple, _)) => "An operand in square brackets.",
        Some((_, Role::Out)) => "An operand that is written.",
        Some((_, Role::InOut)) => "An operand that is read and written.",
        _ => "An operand that is read.",
    }
}

pub(super) fn instruction(isa: &Isa, info: &InstructionInfo) -> TokenStream {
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
    for (index, field) in stored_fields(info) {
        let (ty, argument) = match field.kind {
            FieldKind::Flag(_) => (quote!(bool), quote!()),
            FieldKind::Enum(modifiers) => {
                let name = ident(modifiers.name);
                (quote!(modifiers::#name), quote!(modifiers::#name))
            }
        };
        add(field.name, &modifier_doc(isa, info, index, field), field.required, ty, argument, quote!());
    }
    for (index, &(field, required)) in info.operands.iter().enumerate() {
        add(field, operand_doc(info, index), required, quote!(Operand), quote!(impl Into<Operand>), quote!(.into()));
    }

    let text = doc(&format!("`{}`: {}\n\n{}", info.name, summary(info.summary, "an instruction."), syntax_doc(info)));
    let payload = if info.inline { quote!(instruction) } else { quote!(Box::new(instruction)) };
    quote! {
        #text
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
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

fn opcode_enum(isa: &Isa) -> TokenStream {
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

fn instruction_enum(isa: &Isa) -> TokenStream {
    let names: Vec<_> = isa.instructions.iter().map(|info| ident(info.type_name)).collect();
    let variants = isa.instructions.iter().zip(&names).map(|(info, name)| {
        let text = doc(&format!("`{}`", info.name));
        if info.inline {
            quote!(#text #name(instructions::#name))
        } else {
            quote!(#text #name(Box<instructions::#name>))
        }
    });
    let modifiers = isa.instructions.iter().map(|info| {
        let values = info.fields.iter().map(|field| match (ident(field.name), field.kind, field.required) {
            (_, FieldKind::Flag(_), true) => quote!(1),
            (name, FieldKind::Flag(_), false) => quote!(it.#name.into()),
            (name, FieldKind::Enum(_), true) => quote!(it.#name as u8 + 1),
            (name, FieldKind::Enum(_), false) => quote!(encode(it.#name)),
        });
        quote!(pad_modifiers([#(#values),*]))
    });
    let operands = |borrow: TokenStream, optional: TokenStream| {
        isa.instructions.iter().map(move |info| {
            let values = info.operands.iter().map(|&(name, required)| match (ident(name), required) {
                (name, true) => quote!(Some(#borrow it.#name)),
                (name, false) => quote!(it.#name.#optional()),
            });
            quote!(pad_operands([#(#values),*]))
        })
    };
    let (shared, exclusive) = (operands(quote!(&), quote!(as_ref)), operands(quote!(&mut), quote!(as_mut)));
    quote! {
        use crate::glue::{encode, pad_modifiers, pad_operands};

        /// Any instruction, without its guard. The common ones need no allocation.
        #[derive(Debug, Eq, Hash)]
        #[allow(clippy::derived_hash_with_manual_eq, reason = "equality is what deriving would give")]
        #[non_exhaustive]
        pub enum Instruction { #(#variants),* }

        /// Not derived, so that each crate that uses it need not compile it again.
        impl Clone for Instruction {
            #[inline(never)]
            fn clone(&self) -> Self {
                match self { #(Self::#names(it) => Self::#names(it.clone())),* }
            }
        }

        /// Not derived, so that each crate that uses it need not compile it again.
        impl PartialEq for Instruction {
            #[inline(never)]
            fn eq(&self, other: &Self) -> bool {
                match self { #(Self::#names(it) => matches!(other, Self::#names(other) if it == other)),* }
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
        }
    }
}
