//! Finds operands with which ptxas takes a spelling.
//!
//! ptxas seldom says which operand is wrong, so this tries combinations, the likeliest first. What works for one case
//! is the first guess for its neighbours, so only a few cases of a form need a wide search.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use ptx_oracle::Header;
use ptx_tables::{Accepts, Form, Mnemonic, OperandInfo, Shape, TypeKind};

use super::assembler::Assembler;
use super::case::{Case, Leaf, Value};

/// How many combinations a case gets in each round.
const ROUNDS: [usize; 8] = [NARROW, NARROW, 256, NARROW, NARROW, 4096, NARROW, NARROW];
/// In a wider round than this, only the pioneers take part.
const NARROW: usize = 12;
/// How many cases of a block may be pioneers at once.
const PIONEERS: usize = 3;

/// How near a line came to being taken.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    /// The operands match no signature.
    #[default]
    Signature,
    /// They match one, but something about one of them is wrong.
    Operand,
    /// The target lacks the instruction.
    Target,
    /// The modifiers are wrong.
    Modifiers,
}

impl Miss {
    fn of(message: &str) -> Self {
        let message = message.to_ascii_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| message.contains(word));
        match () {
            () if mentions(&["arguments mismatch", "parsing error", "crashes"]) => Self::Signature,
            () if mentions(&[".target"]) => Self::Target,
            () if mentions(&[
                "argument",
                "operand",
                "result",
                "value",
                "address",
                "register",
                "constant",
                "immediate",
            ]) =>
            {
                Self::Operand
            }
            () if mentions(&["vector"]) && !mentions(&["modifier", "qualifier"]) => Self::Operand,
            () => Self::Modifiers,
        }
    }
}

/// The state of the search for one case.
#[derive(Default)]
struct Search {
    /// An index into the headers that are searched.
    home: usize,
    tried: HashSet<Vec<Value>>,
    nearest: Option<(Miss, Vec<Value>)>,
}

pub fn find_operands(assembler: &Assembler<'_>, cases: &mut [Case]) -> Result<()> {
    // Between them, the `a` targets and the last plain one have every instruction. Newer ones have more.
    let mut targets: Vec<_> = assembler.targets.iter().filter(|target| target.suffix == Some('a')).collect();
    targets.sort_by_key(|target| std::cmp::Reverse(target.since));
    targets.extend(assembler.targets.iter().filter(|target| target.suffix.is_none()).max_by_key(|it| it.number));
    let homes: Vec<_> = targets.into_iter().map(|target| assembler.newest(target)).collect();
    let mut searches: Vec<_> = cases.iter().map(|_| Search::default()).collect();

    for budget in ROUNDS {
        let mut open: Vec<_> =
            (0..cases.len()).filter(|&it| cases[it].accepted.is_none() && !cases[it].is_refused).collect();
        if budget > NARROW {
            open = pioneers(cases, open);
        }
        let solved: Vec<_> = cases.iter().filter(|case| case.accepted.is_some()).collect();
        let mut trials = Vec::new();
        for index in open {
            let (case, search) = (&cases[index], &mut searches[index]);
            let fresh =
                combinations(&guesses(case, search, &solved)).filter(|values| search.tried.insert(values.clone()));
            trials.extend(fresh.take(budget).map(|values| (index, values)));
        }
        for (home, &header) in homes.iter().enumerate() {
            let here: Vec<_> = trials.extract_if(.., |trial| searches[trial.0].home == home).collect();
            trials.extend(try_at(assembler, header, home + 1 == homes.len(), here, cases, &mut searches)?);
        }
    }
    drop_impostors(cases);
    Ok(())
}

/// With `{, a}{, b}`, ptxas takes a lone `b` in the case that has only `a`. The case with both tells which is which.
fn drop_impostors(cases: &mut [Case]) {
    let solved = || cases.iter().enumerate().filter(|(_, case)| case.accepted.is_some());
    let strangeness = |case: &Case| {
        let others = solved().map(|it| it.1).filter(|it| std::ptr::eq(it.form, case.form));
        let fullest = others.max_by_key(|other| other.leaves.len());
        let optional = case.leaves.iter().filter(|leaf| leaf.operand.group != 0).map(|leaf| leaf.info.name);
        optional.filter(|name| fullest.is_some_and(|it| it.value(name) != case.value(name))).count()
    };
    let mut twins = HashMap::<_, Vec<(usize, usize)>>::new();
    for (index, case) in solved() {
        let key = (case.block, std::ptr::from_ref(case.form), &case.spelling, case.leaves.len());
        twins.entry(key).or_default().push((strangeness(case), index));
    }
    let is_outdone = |twins: &[(usize, usize)], strangeness| twins.iter().any(|twin| twin.0 < strangeness);
    let outdone = twins.values().flat_map(|it| it.iter().filter(|twin| is_outdone(it, twin.0)));
    let impostors: Vec<_> = outdone.map(|twin| twin.1).collect();
    impostors.into_iter().for_each(|index| cases[index].accepted = None);
}

/// Judges trials under one header, and returns those that must go on to the next.
fn try_at(
    assembler: &Assembler<'_>,
    header: Header,
    is_last: bool,
    mut trials: Vec<(usize, Vec<Value>)>,
    cases: &mut [Case],
    searches: &mut [Search],
) -> Result<Vec<(usize, Vec<Value>)>> {
    let lines: Vec<_> = trials.iter().map(|(index, values)| cases[*index].line(values)).collect();
    let mut moving = HashSet::new();
    for ((index, values), error) in trials.iter().zip(assembler.errors(header, &lines)?) {
        let (case, search) = (&mut cases[*index], &mut searches[*index]);
        let Some(message) = error else {
            case.accepted.get_or_insert_with(|| (header, values.clone()));
            continue;
        };
        let miss = Miss::of(&message);
        if miss == Miss::Target && !is_last {
            moving.insert(*index);
        } else if search.nearest.as_ref().is_none_or(|nearest| miss > nearest.0) {
            (search.nearest, case.message) = (Some((miss, values.clone())), message);
            case.is_refused = miss >= Miss::Target;
        }
    }
    moving.retain(|&index| cases[index].accepted.is_none() && !cases[index].is_refused);
    moving.iter().for_each(|&index| searches[index].home += 1);
    trials.retain(|trial| moving.contains(&trial.0));
    Ok(trials)
}

/// For each block, a few open cases that have something which no solved one has: an operand, or a modifier.
fn pioneers(cases: &[Case], mut open: Vec<usize>) -> Vec<usize> {
    let traits = |case: &Case| {
        let words = case.mnemonic.words().map(|word| case.mnemonic.isa.text(word));
        words.chain(case.leaves.iter().map(|leaf| leaf.info.name)).map(|text| (case.block, text)).collect::<Vec<_>>()
    };
    let mut explored: HashSet<_> = cases.iter().filter(|case| case.accepted.is_some()).flat_map(traits).collect();
    let started: HashSet<_> = cases.iter().filter(|case| case.accepted.is_some()).map(|case| case.block).collect();
    let mut counts = HashMap::new();
    // An optional operand often comes with an optional modifier, so the barest and the fullest cases are best.
    let ends = |&index: &usize| {
        let case = &cases[index];
        let size = (case.leaves.len() as isize, case.mnemonic.words().count() as isize);
        if started.contains(&case.block) { (size.0, -size.1) } else { size }
    };
    open.sort_by_cached_key(ends);
    open.retain(|&index| {
        let (count, traits) = (counts.entry(cases[index].block).or_insert(0), traits(&cases[index]));
        let is_pioneer = *count < PIONEERS && traits.iter().any(|it| !explored.contains(it));
        if is_pioneer {
            *count += 1;
            explored.extend(traits);
        }
        is_pioneer
    });
    open
}

/// For each leaf, the values to try, the likeliest first.
fn guesses(case: &Case, search: &Search, solved: &[&Case]) -> Vec<Vec<Value>> {
    let mut neighbours = solved.to_vec();
    neighbours.retain(|other| other.mnemonic.info.index == case.mnemonic.info.index);
    neighbours.sort_by_cached_key(|other| {
        let differences =
            other.mnemonic.modifiers.0.iter().zip(case.mnemonic.modifiers.0).filter(|(a, b)| *a != b).count();
        (other.block != case.block, differences)
    });
    let forms = forms_by_distance(&case.mnemonic);
    let nearest = search.nearest.as_ref().filter(|nearest| nearest.0 > Miss::Signature);
    let guess = |(position, leaf): (usize, &Leaf)| {
        let mut values = Vec::from_iter(nearest.map(|nearest| nearest.1[position]));
        values.extend(neighbours.iter().find_map(|other| other.value(leaf.info.name)));
        values.extend(like_other_forms(case, &forms, leaf));
        values.extend(solved.iter().find_map(|other| other.value(leaf.info.name)));
        values.extend(usual_values(&case.mnemonic, leaf.info));
        let mut seen = HashSet::new();
        values.retain(|value| {
            seen.insert(*value) && (leaf.info.shape != Shape::Address || matches!(value, Value::Register(_)))
        });
        match leaf.info.values.first() {
            _ if leaf.info.name == "_" => vec![Value::Other("_")],
            Some(&(low, _)) if !leaf.info.accepts.contains(Accepts::REG) => vec![Value::Integer(low)],
            _ => values,
        }
    };
    case.leaves.iter().enumerate().map(guess).collect()
}

/// The instruction's forms that say something about their operands, those with the most similar modifiers first.
fn forms_by_distance(mnemonic: &Mnemonic) -> Vec<&'static Form> {
    let mut forms: Vec<_> = mnemonic.info.forms.iter().collect();
    forms.retain(|form| form.operands.iter().any(|operand| operand.ty.is_some()));
    forms.sort_by_cached_key(|form| {
        let misses = |row: &&[u8]| {
            row.iter()
                .zip(mnemonic.modifiers.0)
                .filter(|(it, value)| !mnemonic.info.choices[usize::from(**it)].contains(value))
                .count()
        };
        form.rows.iter().map(misses).min()
    });
    forms
}

/// What these forms would put in this place, given these modifiers.
fn like_other_forms(Case { mnemonic, form, .. }: &Case, forms: &[&Form], leaf: &Leaf) -> Vec<Value> {
    // An operand with a field of its own may still be like the one at its position.
    let position = form.operands.iter().position(|operand| operand.field == leaf.operand.field);
    let as_long = forms.iter().filter(|other| other.operands.len() == form.operands.len());
    let at_position = as_long.filter_map(|other| other.operands.get(position?));
    let operands = forms.iter().flat_map(|form| form.operands).filter(|other| other.field == leaf.operand.field);
    let part = if leaf.operand.parts.is_empty() { 0 } else { leaf.info.field.into() };
    let value = |operand: &&'static OperandInfo| {
        let info = operand.parts.get(part).unwrap_or(operand);
        if info.accepts.contains(Accepts::IMM) && !info.accepts.contains(Accepts::REG) {
            return Some(Value::Integer(info.values.first().map_or(0, |range| range.0)));
        }
        let register = mnemonic.isa.type_info(mnemonic.eval_word(info.ty?))?.registers.first()?;
        let register = &mnemonic.isa.text(*register)[1..];
        Some(match info.lengths.first().map_or(0, |length| mnemonic.eval(length, &())) {
            length @ 1..=256 => Value::Vector(length as usize, register),
            _ => Value::Register(register),
        })
    };
    operands.chain(at_position).filter_map(value).take(3).collect()
}

fn usual_values(mnemonic: &Mnemonic, info: &OperandInfo) -> Vec<Value> {
    if info.shape == Shape::Address {
        return ["b64", "b32"].map(Value::Register).into();
    }
    let types = mnemonic.words().filter_map(|word| mnemonic.isa.type_info(word));
    let sizes = types.map(|ty| match ty.bits {
        _ if ty.kind == TypeKind::Pred => "pred",
        8 => "b8",
        16 => "b16",
        64 => "b64",
        128 => "b128",
        _ => "b32",
    });
    let own: Vec<_> = sizes.chain(["b32"]).collect();
    let texts = mnemonic.words().map(|word| mnemonic.isa.text(word));
    let stated = texts.filter_map(|text| text.strip_prefix(".v").or_else(|| text.strip_prefix(".x"))?.parse().ok());
    let stated: Vec<usize> = stated.filter(|&length| length <= 128).collect();
    let vectors = |lengths: &[usize]| -> Vec<_> {
        lengths.iter().flat_map(|&length| own.iter().map(move |&ty| Value::Vector(length, ty))).collect()
    };
    let constants = [0, -1, 1, 16, 128].map(Value::Integer).to_vec();
    let mut values = if info.name.starts_with("imm") { constants.clone() } else { Vec::new() };
    values.extend(vectors(&stated));
    values.extend(own.iter().copied().chain(["b64", "pred", "b16"]).map(Value::Register));
    values.extend([constants, vectors(&[2, 4]), ["b8", "b128"].map(Value::Register).into(), vectors(&[1, 8])].concat());
    values.extend(vectors(
        &stated.iter().flat_map(|&length| [2 * length, 4 * length]).filter(|&it| it <= 256).collect::<Vec<_>>(),
    ));
    values
}

/// Every combination of one value from each list, by the sum of their positions.
fn combinations(lists: &[Vec<Value>]) -> impl Iterator<Item = Vec<Value>> + use<> {
    fn with_sum(lists: &[Vec<Value>], sum: usize) -> Vec<Vec<Value>> {
        let Some((last, rest)) = lists.split_last() else {
            return if sum == 0 { vec![Vec::new()] } else { Vec::new() };
        };
        let endings = last.iter().take(sum + 1).enumerate();
        let extend = |(position, value): (usize, &Value)| {
            let value = *value;
            with_sum(rest, sum - position).into_iter().map(move |start| [start, vec![value]].concat())
        };
        endings.flat_map(extend).collect()
    }
    let (lists, most) = (lists.to_vec(), lists.iter().map(|list| list.len() - 1).sum());
    (0..=most).flat_map(move |sum| with_sum(&lists, sum))
}
