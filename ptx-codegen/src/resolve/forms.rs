//! Assembles an instruction's entry in the tables.

use ptx_tables::{
    self as tables, Convergence, EffectRule, Effects, Form, Gate, GateKind, InstructionInfo, QueueAction, QueueStep,
    Rule, Stage, TargetSet,
};

use super::drafts::{Draft, DraftForm};
use super::expand::Expander;
use super::expr::Compiler;
use super::fields::Layout;
use super::header::Header;
use super::vocabulary::Vocabulary;
use super::{Result, accesses, leak, leak_all, operands, try_leak_all};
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
        let fields = names.iter().filter_map(|name| operands.iter().position(|field| field.name == name));
        compiler.form(form, rows, fields)
    });
    if draft.forms.iter().all(|form| form.syntax.quirk.is_some()) {
        return Err(draft.place.error(format!("`{}` needs a form that is no quirk", draft.name)));
    }
    let ignored = || vocabulary.ignored.iter().filter(|list| list.instructions.contains(&draft.name));
    Ok(InstructionInfo {
        index,
        name: draft.name.clone().leak(),
        type_name: draft.type_name.clone().leak(),
        summary: draft.summary,
        inline: draft.annotations().any(|annotation| matches!(annotation, Annotation::Inline)),
        ignored: leak_all(ignored().map(|list| list.skipped)),
        never_ignored: leak_all(ignored().flat_map(|list| &list.exempt).copied()),
        fields: layout.fields,
        operands,
        choices: layout.choices,
        forms: try_leak_all(forms)?,
        __non_exhaustive: (),
    })
}

/// Hands the `@ignored` lists of an instruction's entries to the vocabulary, which has those that stand elsewhere.
pub(super) fn collect_ignored(draft: &Draft<'_>, vocabulary: &mut Vocabulary) {
    let mut seen = Vec::new();
    for annotation in draft.annotations() {
        if let Annotation::Ignored { words, reason } = annotation
            && !seen.contains(&std::ptr::from_ref(annotation))
        {
            seen.push(annotation);
            vocabulary.ignore(words, vec![draft.name.clone()], *reason);
        }
    }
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

        let has_operand =
            |name: &str| operands.iter().flat_map(|operand| operand.leaves()).any(|leaf| leaf.name == name);
        let (mut rules, mut overlooked_rules, mut gates) = (Vec::new(), Vec::new(), Vec::new());
        let (mut effects, mut accesses, mut queue_step) = (Vec::new(), Vec::new(), None);
        let (mut computations, mut convergence) = (Vec::new(), Vec::new());
        for (text, annotation) in form.scopes.annotations() {
            let mut step = |queue: &Text, action| queue_step = Some(QueueStep { queue: queue.as_str(), action });
            match annotation {
                Annotation::Rule { holds, condition, reason } => {
                    rules.push(self.rule(*text, *holds, condition, *reason)?)
                }
                Annotation::Miscompiled { condition, reason } => {
                    // ptxas takes these, so the parser must: the last stage leaves them to the checker.
                    let rule = self.rule(*text, false, condition, Some(*reason))?;
                    rules.push(leak(Rule { stage: tables::Stage::Operands, guards_against_ptxas: true, ..*rule }));
                }
                Annotation::Overlooked { condition, reason } => {
                    overlooked_rules.push(self.rule(*text, false, condition, Some(*reason))?);
                }
                Annotation::Access { kind, names, attributes, when } => {
                    for &name in names {
                        let access = self.access(name, *kind, attributes, when)?;
                        accesses.extend(has_operand(access.operand).then_some(access));
                    }
                }
                Annotation::Holds { names, queue } => {
                    step(queue, QueueAction::Hold(try_leak_all(names.iter().map(|&name| self.operand_name(name)))?));
                }
                Annotation::Computes { result, value, when } => {
                    let computation = self.computation(*result, value, when)?;
                    computations.extend(has_operand(computation.result).then_some(computation));
                }
                Annotation::Converges { mask, when } => convergence.push(Convergence {
                    mask: mask.map(|mask| self.operand_name(mask)).transpose()?,
                    when: when.as_ref().map(|when| self.over_modifiers(when, Self::number)).transpose()?,
                    __non_exhaustive: (),
                }),
                Annotation::Fences { queue } => step(queue, QueueAction::Fence),
                Annotation::Commits { queue } => step(queue, QueueAction::Commit),
                Annotation::Waits { queue, leaving: None } => step(queue, QueueAction::Wait),
                Annotation::Waits { queue, leaving: Some(name) } => {
                    step(queue, QueueAction::WaitLeaving(self.operand_name(*name)?));
                }
                Annotation::Changes { .. } => {
                    return Err(text.error("`@changes` and `@guarantee` belong to a `@feature`"));
                }
                Annotation::Gate { kind, version, targets, when } => {
                    gates.push(self.gate(*text, *kind, *version, targets, when)?);
                }
                Annotation::Effects { names, when } => {
                    let when = when.as_ref().map(|when| self.over_modifiers(when, Self::number)).transpose()?;
                    effects.push(EffectRule {
                        effects: names.iter().copied().map(effect).collect::<Result<_>>()?,
                        when,
                        __non_exhaustive: (),
                    });
                }
                Annotation::Operands { names, .. } => {
                    names.iter().try_for_each(|name| self.operand_name(*name).map(drop))?
                }
                _ => {}
            }
        }
        if effects.is_empty() && accesses.is_empty() {
            effects.push(EffectRule { effects: Effects::UNKNOWN, when: None, __non_exhaustive: () });
        }
        if convergence.is_empty() {
            convergence.extend(self.convergence_if_aligned());
        }
        if accesses.is_empty() {
            accesses = accesses::assumed(operands, &effects);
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
            accesses: accesses.leak(),
            queue_step,
            computations: computations.leak(),
            convergence: convergence.leak(),
            quirk: form.syntax.quirk.map(Text::as_str),
            overlooked_rules: overlooked_rules.leak(),
            __non_exhaustive: (),
        })
    }

    /// `.aligned` means the same on every instruction.
    fn convergence_if_aligned(&self) -> Option<Convergence> {
        let aligned = self.vocabulary.word(".aligned")?;
        let when = self.layout?.words.contains(&aligned).then(|| leak(tables::Expr::Has(aligned)))?;
        Some(Convergence { mask: None, when: Some(when), __non_exhaustive: () })
    }

    /// The rule that a condition holds, or that it does not.
    fn rule(&self, text: Text, holds: bool, condition: &Expr, reason: Option<Text>) -> Result<&'static Rule> {
        let condition = self.number(condition)?;
        let holds = if holds { condition } else { leak(tables::Expr::Not(condition)) };
        let (reason, syntax) = (reason.map_or("", Text::as_str), &*text.tidy().leak());
        Ok(leak(Rule {
            holds,
            stage: holds.stage(),
            reason,
            syntax,
            guards_against_ptxas: false,
            __non_exhaustive: (),
        }))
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
            __non_exhaustive: (),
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
