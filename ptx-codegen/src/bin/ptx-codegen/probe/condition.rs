//! Finds a short expression that tells some cases from others.

use std::collections::{BTreeMap, BTreeSet};

use ptx_tables::{FieldKind, Word};

use super::case::Case;

/// The simple conditions that hold for a case.
fn facts(case: &Case, with_operands: bool) -> BTreeSet<String> {
    let (mnemonic, mut facts) = (&case.mnemonic, BTreeSet::new());
    for (index, field) in mnemonic.info.fields.iter().enumerate() {
        let word = mnemonic.field(index);
        if word == Word::NONE {
            continue;
        }
        facts.insert(mnemonic.isa.text(word).to_owned());
        if let FieldKind::Enum(_) = field.kind {
            facts.insert(field.name.to_owned());
            if mnemonic.info.fields.iter().filter(|other| other.members() == field.members()).count() > 1 {
                facts.insert(format!("{} == {}", field.name, mnemonic.isa.text(word)));
            }
        }
    }
    facts.extend(
        case.leaves
            .iter()
            .filter(|it| with_operands && it.info.name != "_" && is_named(it.info.name))
            .map(|it| format!("has({})", it.info.name)),
    );
    facts
}

/// Whether an operand has a name, unlike `_` and `16`.
pub fn is_named(operand: &str) -> bool {
    operand.starts_with(char::is_alphabetic)
}

/// An expression that holds for all of `yes` and none of `no`, if the modifiers, or else the operands, tell them apart.
pub fn condition(yes: &[&Case], no: &[&Case], with_operands: bool) -> Option<String> {
    let facts = |cases: &[&Case]| cases.iter().map(|case| facts(case, with_operands)).collect::<BTreeSet<_>>();
    let (yes, no) = (facts(yes), facts(no));
    let all: BTreeSet<_> = yes.iter().chain(&no).flatten().collect();
    let (mut uncovered, mut terms): (Vec<_>, _) = (yes.iter().collect(), Vec::new());
    while let Some(&seed) = uncovered.first() {
        let (mut kept, mut wrong): (Vec<_>, Vec<_>) = (uncovered.clone(), no.iter().collect());
        let mut term = Vec::new();
        while !wrong.is_empty() {
            let agreeing = |cases: &[&BTreeSet<String>], fact: &String| {
                cases.iter().filter(|it| it.contains(fact) == seed.contains(fact)).count()
            };
            let merit = |fact: &&String| {
                let gain = (wrong.len() - agreeing(&wrong, fact)) * agreeing(&kept, fact);
                (gain, !fact.starts_with("has("), seed.contains(*fact), fact.starts_with('.'))
            };
            let fact = all.iter().copied().max_by_key(merit).filter(|fact| merit(fact).0 > 0)?;
            [&mut kept, &mut wrong]
                .into_iter()
                .for_each(|cases| cases.retain(|it| it.contains(fact) == seed.contains(fact)));
            term.push(match seed.contains(fact) {
                true => fact.clone(),
                false if fact.contains("==") => fact.replace("==", "!="),
                false => format!("!{fact}"),
            });
        }
        uncovered.retain(|case| !kept.contains(case));
        terms.push(if term.is_empty() { "1".into() } else { term.join(" && ") });
    }
    Some(terms.join(" || "))
}

/// An expression with the given value for each case: `.a ? x : y`.
pub fn choice(values: &[(&Case, String)]) -> Option<String> {
    let mut groups = BTreeMap::<&String, Vec<&Case>>::new();
    values.iter().for_each(|(case, value)| groups.entry(value).or_default().push(case));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, cases)| cases.len());
    let (usual, mut others) = groups.pop()?;
    groups.into_iter().rev().try_fold(usual.clone(), |otherwise, (value, cases)| {
        let condition = condition(&cases, &others, false)?;
        others.extend(cases);
        Some(format!("{condition} ? {value} : {otherwise}"))
    })
}
