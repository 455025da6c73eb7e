//! Writes an instruction as its generated struct, or leaves the choice of fields to run time where variables decide it.

use std::ops::Range;

use proc_macro2::TokenStream;
use ptx_ast::tables::{Brackets, FieldKind, FieldQuirk, InstructionInfo, Word};
use ptx_ast::{Instruction, Mnemonic, Operand, UnknownInstruction};
use quote::{format_ident, quote};

use crate::error::{Error, Result};
use crate::expander::Expander;
use crate::open_mnemonic::OpenMnemonic;

impl Expander<'_> {
    pub fn instruction(&self, instruction: &Instruction) -> TokenStream {
        let (mnemonic, operands) = (instruction.mnemonic(), instruction.operands().collect::<Vec<_>>());
        if !has_hidden_modifiers(&mnemonic) && !self.has_open_layout(instruction, &operands) {
            return self.generated_struct(instruction);
        }
        self.matched_later(mnemonic.info, mnemonic.words().map(|word| self.word(word)).collect(), operands)
    }

    /// An instruction that the parser has found no form for, which is right only if it has variables for modifiers.
    pub fn open_instruction(&self, unknown: &UnknownInstruction, place: Range<usize>) -> Result<TokenStream> {
        let hole = |text: &String| self.holes.behind(text.as_bytes());
        if !unknown.modifiers.iter().any(|text| hole(text).is_some()) {
            let error = ptx_parser::parse_statement(&self.holes.text[place.clone()]).err();
            return Err(error.map_or_else(
                || Error::new(place.clone(), "the spec lacks this instruction"),
                |error| Error::from_parser(place.start, error),
            ));
        }
        let written: Vec<_> = unknown.modifiers.iter().map(|text| (text.as_str(), hole(text).is_some())).collect();
        let open = OpenMnemonic::read(unknown.opcode.as_str(), &written, unknown.operands.len());
        let open = open.map_err(|diagnostic| Error::from_diagnostic(place, *diagnostic))?;

        let (root, mut holes) = (&self.root, unknown.modifiers.iter().filter_map(hole));
        let words = open.words.iter().filter_map(|word| {
            word.map(|word| self.word(word)).or_else(|| {
                let variable = self.reference(&holes.next().inspect(|hole| hole.is_filled.set(true))?.variable);
                Some(quote!(#root::emit::template::ModifierVariable::word(#variable)))
            })
        });
        Ok(self.matched_later(open.info, words.collect(), unknown.operands.iter().collect()))
    }

    fn generated_struct(&self, instruction: &Instruction) -> TokenStream {
        let Mnemonic { info, modifiers, .. } = instruction.mnemonic();
        let modifiers = info.public_fields().filter_map(|(index, field)| {
            let position = usize::from(modifiers.0[index].checked_sub(1)?);
            let value =
                if let FieldKind::Enum(members) = field.kind { self.variant(members, position) } else { quote!() };
            Some((field.name, field.required, value))
        });
        let operands = info.operands.iter().zip(instruction.operand_fields());
        let operands =
            operands.filter_map(|(field, operand)| Some((field.name, field.required, self.operand(operand?))));

        let (mut arguments, mut setters) = (Vec::new(), Vec::new());
        for (name, is_required, value) in modifiers.chain(operands) {
            let name = format_ident!("{name}");
            if is_required { arguments.push(value) } else { setters.push(quote!(.#name(#value))) }
        }
        let (root, name) = (&self.root, format_ident!("{}", info.type_name));
        quote!(#root::instructions::#name::new(#(#arguments),*)#(#setters)*)
    }

    fn matched_later(&self, info: &InstructionInfo, words: Vec<TokenStream>, operands: Vec<&Operand>) -> TokenStream {
        let (root, runtime, name) = (&self.root, &self.runtime, format_ident!("{}", info.type_name));
        let operands = operands.into_iter().map(|operand| self.operand(operand));
        quote!(#runtime.instruction(#root::ast::Opcode::#name, &[#(#words),*], [#(#operands),*]))
    }

    fn word(&self, Word(index): Word) -> TokenStream {
        let root = &self.root;
        quote!(#root::ast::tables::Word(#index))
    }

    /// Whether it matters to the fields if a variable is a scalar, an array or a pointer.
    fn has_open_layout(&self, instruction: &Instruction, operands: &[&Operand]) -> bool {
        let (mnemonic, presence) = (instruction.mnemonic(), instruction.presence());
        let mut layouts = mnemonic.forms().flat_map(|form| mnemonic.layouts(form.operands));
        let has_hole = |operand: &&Operand| {
            let mut found = false;
            operand.for_each_name(&mut |name| found |= self.hole(name).is_some());
            found && operand.brackets() == Brackets::None
        };
        operands.iter().any(has_hole)
            && layouts.any(|other| other != presence && other.count_ones() == presence.count_ones())
    }
}

/// Whether it is a quirk that the constructor and the setters cannot spell.
fn has_hidden_modifiers(mnemonic: &Mnemonic) -> bool {
    let mut fields = mnemonic.info.fields.iter().zip(mnemonic.modifiers.0);
    fields.any(|(field, value)| field.quirk.is_some_and(|quirk| (quirk == FieldQuirk::Omitted) == (value == 0)))
}
