//! Reads what starts with `@`, and the expressions in it.

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};
use ptx_tables::{AccessKind, GateKind};

use super::{Pair, Reader, Rule, children, first_child};
use crate::SpecError;
use crate::syntax::{Annotation, Declaration, Entry, Expr, ExprKind, Heading, Subject};

static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    let levels = [left(Rule::or), left(Rule::and), left(Rule::compare) | Op::postfix(Rule::within), left(Rule::sum)];
    levels.into_iter().fold(PrattParser::new(), PrattParser::op).op(left(Rule::product)).op(Op::prefix(Rule::not))
});

impl Reader {
    fn expr(&self, pair: Pair) -> Expr {
        let node = |head: &Pair, kind, arguments| Expr { head: self.text(head), kind, arguments };
        let inner = |pair: &Pair| pair.clone().into_inner().map(|inner| self.expr(inner)).collect::<Vec<_>>();
        match pair.as_rule() {
            Rule::expr => match inner(&pair) {
                mut only if only.len() == 1 => only.remove(0),
                arms => node(&pair, ExprKind::If, arms),
            },
            Rule::binary => PRECEDENCE
                .map_primary(|term| self.expr(term))
                .map_prefix(|op, operand| node(&op, ExprKind::Not, vec![operand]))
                .map_postfix(|operand, op| node(&op, ExprKind::In, [vec![operand], inner(&op)].concat()))
                .map_infix(|left, op, right| node(&op, ExprKind::Binary, vec![left, right]))
                .parse(pair.into_inner()),
            Rule::call => {
                let arguments = children(&pair, Rule::arguments).flat_map(|list| inner(&list)).collect();
                node(&first_child(&pair), ExprKind::Call, arguments)
            }
            Rule::interval => node(&pair, ExprKind::Interval, inner(&pair)),
            Rule::word => node(&pair, ExprKind::Word, Vec::new()),
            Rule::version => node(&pair, ExprKind::Version, Vec::new()),
            Rule::integer => node(&pair, ExprKind::Integer, Vec::new()),
            _ => node(&pair, ExprKind::Name, Vec::new()),
        }
    }

    pub(super) fn annotation(&mut self, whole: Pair) -> Result<(), SpecError> {
        let (text, pair) = (self.text(&whole), first_child(&whole));
        let all = |rule| children(&pair, rule).map(|child| self.text(&child)).collect::<Vec<_>>();
        let one = |rule| all(rule).first().copied();
        let listed = |outer, rule| children(&pair, outer).flat_map(|list| self.texts(&list, rule)).collect::<Vec<_>>();
        let terms = |rules: &[Rule]| {
            let chosen = pair.clone().into_inner().filter(|child| rules.contains(&child.as_rule()));
            chosen.map(|child| self.expr(child)).collect::<Vec<_>>()
        };
        let (name, first) = (one(Rule::name), pair.clone().into_inner().next().map(|first| self.text(&first)));
        let (string, version, expr) = (one(Rule::string), one(Rule::version), terms(&[Rule::expr]).pop());
        let attributes = || terms(&[Rule::expr, Rule::word, Rule::call, Rule::name, Rule::version, Rule::integer]);
        let calls = || terms(&[Rule::call]);

        let annotation = match (pair.as_rule(), first, string, expr) {
            (Rule::operand_annotation, ..) => {
                Annotation::Operands { names: all(Rule::operand_name), attributes: attributes(), summary: string }
            }
            (Rule::long_names, ..) => Annotation::Names(all(Rule::dotted)),
            (Rule::inline, ..) => Annotation::Inline,
            (rule @ (Rule::require | Rule::forbid), _, reason, Some(condition)) => {
                Annotation::Rule { holds: rule == Rule::require, condition, reason }
            }
            (rule @ (Rule::since | Rule::removed), .., when) => {
                let kind = if rule == Rule::since { GateKind::Since } else { GateKind::Removed };
                Annotation::Gate { kind, version, targets: listed(Rule::targets, Rule::name), when }
            }
            (Rule::effects, .., when) => Annotation::Effects { names: listed(Rule::names, Rule::name), when },
            (Rule::definition, Some(name), _, Some(value)) => Annotation::Let { name, value },
            (Rule::field, ..) => match (listed(Rule::names, Rule::name), name, one(Rule::word), self.members(&pair)) {
                (names, _, Some(word), _) => Annotation::FlagField { name: names[0], word },
                (names, name, None, members) => {
                    let name = name.unwrap_or(text);
                    if !members.is_empty() {
                        let declaration =
                            Declaration::Enum { name, field: None, summary: None, members, extends: false };
                        self.file.declarations.push(declaration);
                    }
                    Annotation::EnumField { names, enum_name: name }
                }
            },
            (Rule::ignored, _, reason, _) if !self.file.entries.is_empty() && one(Rule::dotted).is_none() => {
                Annotation::Ignored { words: listed(Rule::skipped, Rule::skip), reason }
            }
            (Rule::miscompiled, _, Some(reason), Some(condition)) => Annotation::Miscompiled { condition, reason },
            (Rule::quirk, _, Some(reason), Some(condition)) => Annotation::Overlooked { condition, reason },
            (Rule::quirk, _, Some(reason), None) => Annotation::Quirk { modifiers: self.elements(&pair), reason },
            (rule @ (Rule::changes | Rule::guarantee), _, Some(reason), when) => {
                let is_guarantee = rule == Rule::guarantee;
                Annotation::Changes { instructions: all(Rule::dotted), when, reason, is_guarantee }
            }
            (Rule::access, Some(kind), _, when) => {
                let kind = match &*kind {
                    "@reads" => AccessKind::Read,
                    "@writes" => AccessKind::Write,
                    "@updates" => AccessKind::Update,
                    _ => AccessKind::Hint,
                };
                let attributes = terms(&[Rule::word, Rule::call, Rule::name, Rule::version, Rule::integer]);
                Annotation::Access { kind, names: listed(Rule::names, Rule::name), attributes, when }
            }
            (Rule::holds, ..) => {
                Annotation::Holds { names: listed(Rule::names, Rule::name), queue: name.unwrap_or(text) }
            }
            (Rule::computes, Some(result), ..) => {
                let mut parts = terms(&[Rule::expr]);
                Annotation::Computes { result, value: parts.remove(0), when: parts.pop() }
            }
            (Rule::converges, .., when) => Annotation::Converges { mask: name, when },
            (Rule::fences, Some(queue), ..) => Annotation::Fences { queue },
            (Rule::commits, Some(queue), ..) => Annotation::Commits { queue },
            (Rule::waits, Some(queue), ..) => Annotation::Waits { queue, leaving: all(Rule::name).get(1).copied() },
            (Rule::rare, ..) => Annotation::Rare(listed(Rule::names, Rule::name)),
            (Rule::instruction, Some(first), summary, _) => {
                self.heading(Heading { text, name: first, type_name: name, summary });
                return Ok(());
            }
            (Rule::special, Some(name), Some(summary), _) => {
                let (count, mut attributes) = (one(Rule::integer), attributes());
                attributes.retain(|attribute| attribute.kind != ExprKind::Integer);
                self.begin_entry(Subject::Special { name, count, attributes, summary });
                return Ok(());
            }
            (Rule::feature, Some(name), Some(summary), _) => {
                self.begin_entry(Subject::Feature { name, summary });
                return Ok(());
            }
            (rule, first, summary, _) => {
                let (name, last_name) = (first.unwrap_or(text), all(Rule::name).pop().unwrap_or(text));
                let declaration = match rule {
                    Rule::enumeration => {
                        let (field, extends) = (all(Rule::name).get(1).copied(), one(Rule::extends).is_some());
                        Declaration::Enum { name, field, summary, members: self.members(&pair), extends }
                    }
                    Rule::data_type => {
                        Declaration::Type { name, kind: last_name, bits: all(Rule::integer)[0], attributes: calls() }
                    }
                    Rule::repeatable => Declaration::Repeatable(listed(Rule::words, Rule::word)),
                    Rule::ignored => {
                        let (words, instructions) = (listed(Rule::skipped, Rule::skip), all(Rule::dotted));
                        Declaration::Ignored { words, instructions, reason: summary }
                    }
                    Rule::uniform => Declaration::Uniform(name),
                    Rule::glossary => Declaration::Operand {
                        names: listed(Rule::names, Rule::name),
                        summary: summary.unwrap_or(text),
                    },
                    Rule::versions => Declaration::Versions(all(Rule::version)),
                    Rule::target => Declaration::Target { name, since: all(Rule::version)[0], attributes: calls() },
                    Rule::release => Declaration::Release { number: name, attributes: calls() },
                    _ => Declaration::TargetList { name, targets: listed(Rule::targets, Rule::name) },
                };
                self.file.declarations.push(declaration);
                return Ok(());
            }
        };
        if self.file.entries.is_empty() && !matches!(annotation, Annotation::Let { .. }) {
            return Err(text.error("this annotation must follow an `@instruction` line or a form"));
        }
        self.scope().annotations.push((text, annotation));
        Ok(())
    }

    fn heading(&mut self, heading: Heading) {
        match self.file.entries.last_mut() {
            Some(Entry { subject: Subject::Instructions(headings), head, blocks })
                if blocks.is_empty() && head.sets.is_empty() && head.annotations.is_empty() =>
            {
                headings.push(heading);
            }
            _ => self.begin_entry(Subject::Instructions(vec![heading])),
        }
    }
}
