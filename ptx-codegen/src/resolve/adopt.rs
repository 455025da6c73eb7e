//! Fits the operands of an added form into the fields that its instruction already has.

use ptx_tables::Shape;

use super::order::Order;
use crate::syntax::Operand;

/// An earlier form's operands, and the names of their fields.
pub(super) type Earlier<'a> = (&'a [Operand], &'a Vec<String>);

/// A pasted form calls `a` what the spec calls `address`, so it takes over the names of the most similar earlier form.
pub(super) fn adopt_names(names: &mut [String], operands: &[Operand], earlier: &[Earlier<'_>]) {
    let requires = |operands: &[Operand], names: &[String], field: &String| {
        operands.iter().zip(names).any(|(operand, name)| name == field && operand.group == 0)
    };
    let is_required = |field: &String| earlier.iter().all(|(operands, names)| requires(operands, names, field));
    let is_known = |name: &String| earlier.iter().any(|(_, names)| names.contains(name));
    let is_ordered = |names: &[String]| {
        let mut order = Order::new();
        earlier.iter().for_each(|(_, names)| _ = order.request(names));
        order.request(names)
    };
    if earlier.is_empty()
        || names.iter().all(is_known) && is_ordered(names) && {
            earlier[0].1.iter().filter(|field| is_required(field)).all(|field| requires(operands, names, field))
        }
    {
        return;
    }

    let alignments = earlier.iter().map(|&(model, fields)| {
        let score = |ours: usize, theirs: usize| {
            let (operand, other) = (&operands[ours], &model[theirs]);
            let keeps_required = operand.group == 0 && is_required(&fields[theirs]);
            let (same_name, same_group) = (names[ours] == fields[theirs], (operand.group == 0) == (other.group == 0));
            let same_brackets = is_bracketed(operand) == is_bracketed(other);
            // Only a form of the same length is likely to mean the same by an optional operand of another name.
            let is_plausible = same_name || same_brackets && (other.group == 0 || operands.len() == model.len());
            let weights = [(keeps_required, 64), (same_brackets, 16), (same_name, 8), (same_group, 2), (true, 1)];
            let total = weights.iter().filter(|weight| weight.0).map(|weight| weight.1).sum();
            if keeps_required || is_plausible { total } else { 0 }
        };
        let (total, pairs) = align(operands.len(), model.len(), score);
        ((total, operands.len() == model.len()), pairs, fields)
    });
    let Some((_, pairs, fields)) = alignments.rev().max_by_key(|alignment| alignment.0) else { return };

    let own = names.to_vec();
    names.fill(String::new());
    pairs.into_iter().for_each(|(ours, theirs)| names[ours].clone_from(&fields[theirs]));
    for (position, own) in own.into_iter().enumerate() {
        if names[position].is_empty() {
            let numbered = (2..).map(|number| format!("{own}_{number}"));
            for candidate in std::iter::once(own.clone()).chain(numbered) {
                names[position] = candidate;
                if is_ordered(&names.iter().filter(|name| !name.is_empty()).cloned().collect::<Vec<_>>()) {
                    break;
                } else if !is_known(&names[position]) && names.iter().filter(|n| **n == names[position]).count() == 1 {
                    // The earlier forms contradict each other, which is reported later.
                    break;
                }
            }
        }
    }
}

fn is_bracketed(operand: &Operand) -> bool {
    matches!(operand.shape, Shape::Address | Shape::Tuple)
}

/// Pairs positions of two lists, in order, for the highest total score. Among equals, earlier positions pair up.
fn align(ours: usize, theirs: usize, score: impl Fn(usize, usize) -> u32) -> (u32, Vec<(usize, usize)>) {
    let mut best = vec![vec![0; theirs + 1]; ours + 1];
    for (i, j) in (0..ours).rev().flat_map(|i| (0..theirs).rev().map(move |j| (i, j))) {
        best[i][j] = (score(i, j) + best[i + 1][j + 1]).max(best[i + 1][j]).max(best[i][j + 1]);
    }
    let (mut i, mut j, mut pairs) = (0, 0, Vec::new());
    while i < ours && j < theirs {
        if score(i, j) > 0 && best[i][j] == score(i, j) + best[i + 1][j + 1] {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    (best[0][0], pairs)
}
