//! Finds what else ptxas takes for each operand, and the attributes that say so.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use ptx_tables::{FieldKind, Isa, Literals, Shape, TypeInfo, Word};

use super::assembler::Assembler;
use super::case::{Case, Leaf, Value};
use super::condition::{choice, condition, is_named};

const REGISTERS: [&str; 18] = [
    "pred", "b8", "u8", "s8", "b16", "u16", "s16", "f16", "b32", "u32", "s32", "f32", "f16x2", "b64", "u64", "s64",
    "f64", "b128",
];
const INTEGERS: [i64; 12] = [-1, 0, 1, 2, 3, 4, 5, 8, 16, 32, 128, 0xffff_ffff];
const FLOATS: [(Literals, &str); 2] = [(Literals::SINGLE, "0f3FC00000"), (Literals::DOUBLE, "1.5")];
const VARIABLES: [&str; 3] = ["global_var", "shared_var", "const_var"];
/// How many words after an instruction's name may still belong to its token.
const GLUED_WORDS: usize = 3;

fn alternatives(leaf: &Leaf, value: Value) -> Vec<Value> {
    match value {
        _ if !is_named(leaf.info.name) => Vec::new(),
        _ if leaf.info.shape == Shape::Address => {
            [Value::Register("b64")].into_iter().chain(VARIABLES.map(Value::Other)).collect()
        }
        Value::Vector(length, _) => REGISTERS.map(|ty| Value::Vector(length, ty)).into(),
        _ => {
            let constants = INTEGERS.map(Value::Integer).into_iter().chain(FLOATS.map(|float| Value::Other(float.1)));
            REGISTERS.map(Value::Register).into_iter().chain(constants).collect()
        }
    }
}

/// What a line asks.
enum Question {
    /// Whether this leaf may have this value.
    Operand(usize, Value),
    /// Whether a space may follow so many bytes of the spelling.
    Space(usize),
}

pub fn measure(assembler: &Assembler<'_>, cases: &mut [Case]) -> Result<()> {
    // Cases that differ in no type, state space or operand get the same answers.
    let mut groups = HashMap::<_, Vec<usize>>::new();
    for (index, case) in cases.iter().enumerate() {
        let words = ["Type", "StateSpace"].map(|name| fields_of(case, name).map(|field| field.1).collect::<Vec<_>>());
        let names: Vec<_> = case.leaves.iter().map(|leaf| leaf.info.name).collect();
        let start = (case.mnemonic.info.index, case.mnemonic.words().next());
        case.accepted.iter().for_each(|it| {
            groups.entry((case.block, start, words.clone(), names.clone(), it.clone())).or_default().push(index)
        });
    }

    let mut batches = HashMap::<_, (Vec<String>, Vec<(&[usize], Question)>)>::new();
    for ((.., (header, values)), members) in &groups {
        let (case, (lines, questions)) = (&cases[members[0]], batches.entry(*header).or_default());
        for (position, leaf) in case.leaves.iter().enumerate() {
            for value in alternatives(leaf, values[position]) {
                lines.push(case.line(&[&values[..position], &[value], &values[position + 1..]].concat()));
                questions.push((members, Question::Operand(position, value)));
            }
        }
        let dots = case.spelling.match_indices('.').map(|(at, _)| at).filter(|&at| at >= case.mnemonic.info.name.len());
        for dot in dots.take(GLUED_WORDS) {
            let mut line = case.line(values);
            line.insert(dot, ' ');
            lines.push(line);
            questions.push((members, Question::Space(dot)));
        }
    }

    cases.iter_mut().for_each(|case| case.alternatives = vec![Vec::new(); case.leaves.len()]);
    for (header, (lines, questions)) in batches {
        for ((members, question), error) in questions.iter().zip(assembler.errors(header, &lines)?) {
            match *question {
                Question::Operand(at, value) if error.is_none() => {
                    members.iter().for_each(|&it| cases[it].alternatives[at].push(value))
                }
                Question::Space(dot) if error.is_some() => {
                    let case = &mut cases[members[0]];
                    let end = case.spelling[dot + 1..].find('.').map_or(case.spelling.len(), |at| dot + 1 + at);
                    case.token = case.spelling[..end].into();
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// The names and values of a case's fields of one enum.
fn fields_of(case: &Case, name: &str) -> impl Iterator<Item = (&'static str, Word)> {
    let fields = case.mnemonic.info.fields.iter().enumerate();
    let fields = fields.filter(move |(_, field)| matches!(field.kind, FieldKind::Enum(info) if info.name == name));
    fields.map(|(index, field)| (field.name, case.mnemonic.field(index)))
}

/// `@names`, and an annotation for each operand that has none.
pub fn propose(cases: &[&Case], is_annotated: &dyn Fn(&str) -> bool) -> Vec<String> {
    let is_new = |case: &&&Case| !case.token.is_empty() && case.mnemonic.isa.instruction(&case.token).is_none();
    let tokens: BTreeSet<_> = cases.iter().filter(is_new).map(|case| &case.token).collect();
    let mut lines: Vec<_> = tokens.into_iter().map(|token| format!("@names {token};")).collect();

    let mut names = Vec::new();
    for name in cases.iter().flat_map(|case| &case.leaves).map(|leaf| leaf.info.name) {
        if is_named(name) && !is_annotated(name) && !names.contains(&name) {
            names.push(name);
        }
    }
    for name in names {
        let uses: Vec<_> =
            cases.iter().filter_map(|&case| Some(Use { case, position: case.position(name)? })).collect();
        let attributes = if uses[0].leaf().info.shape == Shape::Address { address(&uses) } else { value(&uses) };
        let presence = presence(cases, name).map(|condition| format!(" if({condition})"));
        if attributes.is_some() || presence.is_some() {
            lines.push(format!("@{name}: {}{};", attributes.unwrap_or("any".into()), presence.unwrap_or_default()));
        }
    }
    lines
}

/// An operand in one case.
struct Use<'a> {
    case: &'a Case,
    position: usize,
}

impl Use<'_> {
    fn leaf(&self) -> Leaf {
        self.case.leaves[self.position]
    }

    fn taken(&self) -> &[Value] {
        &self.case.alternatives[self.position]
    }

    fn registers(&self) -> BTreeSet<&'static str> {
        let ty = |value: &Value| if let Value::Register(ty) | Value::Vector(_, ty) = *value { Some(ty) } else { None };
        self.taken().iter().filter_map(ty).collect()
    }

    fn integers(&self) -> Vec<i64> {
        self.taken()
            .iter()
            .filter_map(|value| if let Value::Integer(value) = *value { Some(value) } else { None })
            .collect()
    }

    fn literals(&self) -> Literals {
        let floats = FLOATS.iter().filter(|float| self.taken().contains(&Value::Other(float.1))).map(|float| float.0);
        floats.chain(self.integers().first().map(|_| Literals::INT)).collect()
    }

    fn length(&self) -> usize {
        if let Some(Value::Vector(length, _)) = self.case.value(self.leaf().info.name) { length } else { 0 }
    }

    /// How many kinds of register and constant `ty` is wrong about.
    fn distance(&self, ty: &TypeInfo, wider: bool) -> usize {
        let isa: &Isa = self.case.mnemonic.isa;
        let words = ty.registers.iter().chain(if wider { ty.wider } else { &[] });
        let registers: BTreeSet<_> = words.map(|&word| &isa.text(word)[1..]).collect();
        let wrong =
            if self.registers().is_empty() { 0 } else { registers.symmetric_difference(&self.registers()).count() };
        let literals = if self.literals().is_empty() { Literals::empty() } else { ty.literals ^ self.literals() };
        wrong + literals.iter().count()
    }

    /// The type that says best what it takes, and its distance.
    fn ty(&self) -> (&'static str, usize) {
        let types =
            self.case.mnemonic.isa.words.iter().filter_map(|word| Some((word.text, self.distance(word.ty?, false))));
        let is_constant = self.registers().is_empty();
        types.min_by_key(|&(text, distance)| (distance, is_constant && text != ".u32")).unwrap_or((".b32", 0))
    }
}

fn address(uses: &[Use<'_>]) -> Option<String> {
    if uses.iter().all(|it| it.taken().is_empty()) {
        return Some(".u32 reg".into());
    }
    let decides = |name: &&str| {
        let fits = |it: &Use<'_>| {
            let word =
                fields_of(it.case, "StateSpace").find(|field| field.0 == *name).map_or(Word::NONE, |field| field.1);
            let space = it.case.mnemonic.isa.text(word).trim_start_matches('.').split(':').next().unwrap_or_default();
            VARIABLES
                .iter()
                .all(|&name| space.is_empty() || it.taken().contains(&Value::Other(name)) == name.starts_with(space))
        };
        uses.iter().all(fits)
    };
    let is_used = |name: &&str| {
        uses.iter().flat_map(|it| fields_of(it.case, "StateSpace")).any(|it| it.0 == *name && it.1 != Word::NONE)
    };
    fields_of(uses[0].case, "StateSpace")
        .map(|field| field.0)
        .filter(is_used)
        .find(decides)
        .map(|name| format!("space({name})"))
}

fn value(uses: &[Use<'_>]) -> Option<String> {
    let Use { case: first, position } = uses[0];
    let (isa, operand) = (first.mnemonic.isa, first.leaves[position].operand);
    let each = |value: &dyn Fn(&Use<'_>) -> String| choice(&Vec::from_iter(uses.iter().map(|it| (it.case, value(it)))));
    let errors = |&(name, wider): &(&str, bool)| {
        let distance = |it: &Use<'_>| {
            let ty = fields_of(it.case, "Type").find(|field| field.0 == name).and_then(|field| isa.type_info(field.1));
            ty.filter(|_| !it.registers().is_empty()).map(|ty| it.distance(ty, wider))
        };
        uses.iter().map(distance).sum::<Option<usize>>()
    };
    // A field is the best answer unless naming a type for each case makes fewer errors.
    let to_beat: usize = uses.iter().map(|it| it.ty().1).sum();
    let fields =
        [false, true].into_iter().flat_map(|wider| fields_of(first, "Type").map(move |field| (field.0, wider)));
    let ty = match fields.filter(|field| errors(field).is_some_and(|it| it <= to_beat)).min_by_key(errors) {
        Some((name, wider)) => format!("{name}{}", if wider { " wider" } else { "" }),
        None => each(&|it| it.ty().0.into()).map(|ty| if ty.contains('?') { format!("({ty})") } else { ty })?,
    };

    // ptxas does not tell roles. A first operand that cannot be a constant is nearly always a result.
    let takes_constants = uses.iter().any(|it| !it.literals().is_empty());
    let is_first = first.form.operands.first().is_some_and(|other| other.field == operand.field);
    let is_result = is_first && !takes_constants && operand.shape != Shape::Tuple;
    let mut attributes = Vec::from_iter(is_result.then(|| "out".to_owned()));
    attributes.push(ty);
    if uses.iter().all(|it| it.registers().is_empty()) {
        attributes.push("imm".into());
        let values: BTreeSet<_> = uses.iter().flat_map(Use::integers).collect();
        if (1..=4).contains(&values.len()) && !values.contains(&5) && first.leaves[position].info.values.is_empty() {
            attributes.push(format!("values({})", Vec::from_iter(values.iter().map(i64::to_string)).join(", ")));
        }
    } else if !takes_constants && !is_result && uses.iter().all(|it| it.length() == 0) {
        attributes.push("reg".into());
    }
    if uses.iter().any(|it| it.length() > 0) {
        let counts = |name: &&str| uses.iter().all(|it| it.length() == number_in(it.case, name));
        let field = first.mnemonic.info.fields.iter().map(|field| field.name).find(counts);
        let length = field.map(|name| format!("number({name})")).or_else(|| each(&|it| it.length().to_string()))?;
        attributes.push(format!("len({length})"));
    }
    Some(attributes.join(" "))
}

/// The number in a modifier such as `.v4` in the field with this name, or 0.
fn number_in(case: &Case, name: &str) -> usize {
    let index = case.mnemonic.info.fields.iter().position(|field| field.name == name);
    index.and_then(|index| case.mnemonic.isa.text(case.mnemonic.field(index)).get(2..)?.parse().ok()).unwrap_or(0)
}

/// The condition under which an optional operand is present, if the modifiers decide that.
fn presence(cases: &[&Case], name: &str) -> Option<String> {
    let is_optional_in = |case: &&&Case| {
        let operands = case.form.operands.iter().flat_map(|operand| operand.parts.iter().chain([operand]));
        operands.into_iter().any(|operand| operand.name == name && operand.group != 0)
    };
    let mut sides = BTreeMap::<bool, Vec<&Case>>::new();
    cases
        .iter()
        .filter(is_optional_in)
        .for_each(|case| sides.entry(case.position(name).is_some()).or_default().push(case));
    condition(sides.get(&true)?, sides.get(&false)?, false)
}
