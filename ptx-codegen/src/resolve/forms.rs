//! Assembles an instruction's entry in the tables.

use ptx_tables::{self as tables, EffectRule, Effects, Form, Gate, GateKind, InstructionInfo, Rule, Stage, TargetSet};

use super::drafts::{Draft, DraftForm};
use super::expand::Expander;
use super::expr::Compiler;
use super::fields::Layout;
use super::header::Header;
use super::vocabulary::Vocabulary;
use super::{Result, leak, leak_all, operands, try_leak_all};
use crate::naming::field_name;
use crate::syntax::{Annotation, Entry, Expr, Operand, Text};

pub(super) fn instruction(
    index: u16,
    draft: &Draft<'_>,
    layout: &Layout,
    vocabulary: &Vocabulary,
    header: &Header,
) -> Result<InstructionInfo> {
    let names = operands::field_names(draft)?;
    let operands = operands::merge(draft, &names)?;
    let forms = draft.forms.iter().zip(&names).zip(&layout.rows).map(|((form, names), rows)| {
        let operand_names = operand_names(form.entry);
        let (layout, lenient, scopes) = (Some(layout), form.shared, &form.scopes);
        let compiler =
            Compiler { vocabulary, header, scopes, layout, operand_names: &operand_names, lenient, depth: 0 };
        let fields = names.iter().filter_map(|name| operands.iter().position(|field| field.0 == name));
        compiler.form(form, rows, fields)
    });
    let ignored =
        draft.annotations().flat_map(|found| if let Annotation::Ignored(words) = found { &words[..] } else { &[] });
    let ignored: std::collections::BTreeSet<_> = ignored.map(|word| word.as_str()).collect();
    Ok(InstructionInfo {
        index,
        name: draft.name.clone().leak(),
        type_name: draft.type_name.clone().leak(),
        summary: draft.summary,
        inline: draft.annotations().any(|annotation| matches!(annotation, Annotation::Inline)),
        ignored: leak_all(ignored),
        fields: layout.fields,
        operands,
        choices: layout.choices,
        forms: try_leak_all(forms)?,
    })
}

/// The names of all operands and parts in an entry.
fn operand_names(entry: &Entry) -> Vec<String> {
    let mut pending: Vec<&Operand> =
        entry.blocks.iter().flat_map(|block| &block.forms).flat_map(|form| &form.operands).collect();
    let mut written = std::collections::BTreeSet::new();
    while let Some(operand) = pending.pop() {
        written.insert(operand.name.as_str());
        pending.extend(&operand.parts);
    }
    written.into_iter().map(field_name).collect()
}

impl<'a> Compiler<'a> {
    fn form(
        &self,
        form: &'a DraftForm<'a>,
        rows: &'static [&'static [u8]],
        fields: impl Iterator<Item = usize>,
    ) -> Result<Form> {
        let mut expander = Expander::new(&form.scopes);
        expander.used.clone_from(&form.sets);
        let operands = form.syntax.operands.iter().zip(fields);
        let operands = try_leak_all(operands.map(|(operand, field)| self.operand(operand, field, &mut expander)))?;

        let (mut rules, mut gates, mut effects) = (Vec::new(), Vec::new(), Vec::new());
        for (text, annotation) in form.scopes.annotations() {
            match annotation {
                Annotation::Rule { holds, condition, reason } => {
                    let condition = self.number(condition)?;
                    let holds = if *holds { condition } else { leak(tables::Expr::Not(condition)) };
                    let reason = reason.map_or("", Text::as_str);
                    rules.push(leak(Rule { holds, stage: holds.stage(), reason, syntax: text.tidy().leak() }));
                }
                Annotation::Gate { kind, version, targets, when } => {
                    gates.push(self.gate(*text, *kind, *version, targets, when)?);
                }
                Annotation::Effects { names, when } => {
                    let when = when.as_ref().map(|when| self.over_modifiers(when, Self::number)).transpose()?;
                    effects
                        .push(EffectRule { effects: names.iter().copied().map(effect).collect::<Result<_>>()?, when });
                }
                Annotation::Operands { names, .. } => {
                    names.iter().try_for_each(|name| self.operand_name(*name).map(drop))?
                }
                _ => {}
            }
        }
        if effects.is_empty() {
            effects.push(EffectRule { effects: Effects::UNKNOWN, when: None });
        }

        let after_opcode = Text { start: form.syntax.opcode.end, ..form.syntax.text };
        let gap = if after_opcode.starts_with(char::is_whitespace) { " " } else { "" };
        let terminated = |text: String| &*format!("{};", text.trim_end_matches([';', ' '])).leak();
        Ok(Form {
            syntax: terminated(format!("{}{gap}{}", form.opcode, after_opcode.tidy())),
            sets: leak_all(expander.used.iter().map(|set| terminated(set.text.tidy()))),
            rows,
            operands,
            rules: rules.leak(),
            gates: gates.leak(),
            effects: effects.leak(),
        })
    }

    pub(super) fn gate(
        &self,
        text: Text,
        kind: GateKind,
        version: Option<Text>,
        targets: &[Text],
        when: &Option<Expr>,
    ) -> Result<&'static Gate> {
        let when = when.as_ref().map(|when| self.number(when)).transpose()?;
        Ok(leak(Gate {
            kind,
            version: version.map(|version| self.header.version(version)).transpose()?.unwrap_or_default(),
            targets: if targets.is_empty() {
                TargetSet::ALL
            } else {
                self.header.target_set(targets.iter().copied())?
            },
            when,
            stage: when.map_or(Stage::Modifiers, tables::Expr::stage),
            syntax: text.tidy().leak(),
        }))
    }
}

fn effect(name: Text) -> Result<Effects> {
    let known = if *name == *"none" { Some(Effects::empty()) } else { Effects::from_name(&name.to_ascii_uppercase()) };
    known.ok_or_else(|| {
        let names: Vec<_> = Effects::all().iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        name.error(format!("unknown effect; expected none, {}", names.join(", ")))
    })
}
