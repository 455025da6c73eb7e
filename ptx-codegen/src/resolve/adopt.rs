//! Fits the operands of an added form into the fields that its instruction already has.

use ptx_tables::Shape;

use super::drafts::DraftForm;
use super::operands::is_nameless;
use super::order::Order;
use crate::syntax::Operand;

/// An earlier form, and the names of the fields of its operands.
pub(super) type Earlier<'a> = (&'a DraftForm<'a>, &'a Vec<String>);

/// A pasted form calls `a` what the spec calls `address`, so it takes over names of the most similar earlier form.
///
/// A field that every form has must be filled, and goes by position. Any other field means one particular thing, and
/// takes only an operand that is named like it.
pub(super) fn adopt_names(names: &mut [String], form: &DraftForm<'_>, earlier: &[Earlier<'_>]) {
    let Some(&(_, first_fields)) = earlier.first() else { return };
    let operands = &form.syntax.operands[..];
    for (position, _) in operands.iter().enumerate().filter(|(_, operand)| is_nameless(operand)) {
        names[position] = format!("operand_{}", position + 1);
    }
    let requires = |operands: &[Operand], names: &[String], field: &String| {
        operands.iter().zip(names).any(|(operand, name)| name == field && operand.group == 0)
    };
    let is_required =
        |field: &String| earlier.iter().all(|(form, names)| requires(&form.syntax.operands, names, field));
    let is_known = |name: &String| earlier.iter().any(|(_, names)| names.contains(name));
    let is_ordered = |names: &[String]| {
        let mut order = Order::new();
        earlier.iter().for_each(|(_, names)| _ = order.request(names));
        order.request(names)
    };
    let fills_required = first_fields.iter().filter(|it| is_required(it)).all(|it| requires(operands, names, it));
    if names.iter().all(is_known) && is_ordered(names) && fills_required {
        return;
    }

    // One author means different things by different words, and no program relies on the fields of a new instruction.
    let is_new_instruction = earlier.iter().all(|(other, _)| std::ptr::eq(other.entry, form.entry));
    let alignments = earlier.iter().map(|&(model, fields)| {
        let model = &model.syntax.operands;
        let same_brackets = |ours: usize, theirs: usize| is_bracketed(&operands[ours]) == is_bracketed(&model[theirs]);
        let same_name = |ours: usize, theirs: usize| {
            let is_alike = *operands[ours].name == *model[theirs].name || is_akin(&names[ours], &fields[theirs]);
            names[ours] == fields[theirs] || is_alike && same_brackets(ours, theirs)
        };
        let keeps_required = |ours: usize, theirs: usize| {
            let (operand, field) = (&operands[ours], &fields[theirs]);
            let fits = same_brackets(ours, theirs) && (!is_new_instruction || is_letter(field) || is_nameless(operand));
            operand.group == 0 && is_required(field) && (fits || same_name(ours, theirs))
        };
        // Pairs that give no name still tell where the others lie.
        let score = |ours: usize, theirs: usize| {
            let (operand, other) = (&operands[ours], &model[theirs]);
            let weights = [
                (keeps_required(ours, theirs), 64),
                (same_name(ours, theirs), 24),
                (is_letter(&names[ours]) && is_required(&fields[theirs]), 2),
                ((operand.group == 0) == (other.group == 0), 2),
                (true, 1),
            ];
            let total = weights.iter().filter(|weight| weight.0).map(|weight| weight.1).sum();
            if same_brackets(ours, theirs) || same_name(ours, theirs) { total } else { 0 }
        };
        let (total, mut pairs) = align(operands.len(), model.len(), score);
        pairs.retain(|&(ours, theirs)| keeps_required(ours, theirs) || same_name(ours, theirs));
        ((total, operands.len() == model.len()), pairs, fields)
    });
    let Some((_, pairs, fields)) = alignments.rev().max_by_key(|alignment| alignment.0) else { return };

    let own = names.to_vec();
    names.fill(String::new());
    pairs.into_iter().for_each(|(ours, theirs)| names[ours].clone_from(&fields[theirs]));
    for (position, own) in own.into_iter().enumerate() {
        if names[position].is_empty() {
            // The most similar form may lack a field that another has.
            let all = earlier.iter().flat_map(|(form, fields)| form.syntax.operands.iter().zip(*fields));
            let akin = all.filter(|(other, _)| is_bracketed(other) == is_bracketed(&operands[position]));
            let akin = akin.map(|(_, field)| field).filter(|field| !is_known(&own) && is_akin(&own, field));
            let numbered = (2..).map(|number| format!("{own}_{number}"));
            for candidate in akin.cloned().chain([own.clone()]).chain(numbered) {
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

/// A name such as `a` says nothing about its operand.
fn is_letter(name: &str) -> bool {
    name.len() == 1
}

/// Whether `name` is another spelling of `field`: `mbar` of `mbarrier`, or `imm_trans_a` of `transpose_a`.
fn is_akin(name: &str, field: &str) -> bool {
    /// These say how an operand is given, or for which variant, but not what it is.
    const FILLERS: [&str; 4] = ["imm", "mem", "tmem", "sp"];
    let abbreviates = |short: &str, word: &str| short == word || short.len() >= 3 && word.starts_with(short);
    let mut words = name.split('_').filter(|word| !FILLERS.contains(word));
    // One word in common is too little: `dst_size` is not `size`.
    let may_say_more = field.contains('_') || words.clone().count() == 1;
    (name, field) == ("a", "address")
        || name.replace('_', "") == field.replace('_', "")
        || may_say_more && field.split('_').all(|word| words.any(|short| abbreviates(short, word)))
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
