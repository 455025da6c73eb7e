//! The spec's expressions as data that needs no knowledge of its language.
//!
//! What the modifiers decide is worked out, and becomes a look-up by modifier. Only what depends on the header or the
//! operands stays a tree of operations.

use ptx::ast::tables::{
    Expr, Form, Formula, Function, Gate, InstructionInfo, Modifiers, Operator, Stage, TargetSet, ValueKind, Word,
};
use ptx::ast::{ISA, Mnemonic, Version};
use serde_json::{Value, json};

use super::list;
use crate::naming::variant_name;

/// A modifier, or `null` for none.
pub fn word(word: Word) -> Value {
    (word != Word::NONE).then(|| ISA.text(word)).into()
}

pub fn words(words: &[Word]) -> Value {
    list(words, |&it| word(it))
}

pub fn targets(set: TargetSet) -> Value {
    list(ISA.targets_in(set), |target| target.name.into())
}

/// Describes the expressions of one form.
#[derive(Clone, Copy)]
pub struct Values {
    info: &'static InstructionInfo,
    rows: &'static [&'static [u8]],
}

/// How a number is to be read; `None` is as true or false.
type Reading = Option<ValueKind>;

impl Values {
    pub fn of_form(info: &'static InstructionInfo, form: &Form) -> Self {
        Self { info, rows: form.rows }
    }

    /// For expressions that read no modifier, so that any instruction can evaluate them.
    pub fn without_modifiers() -> Self {
        Self { info: ISA.instructions[0], rows: &[] }
    }

    pub fn number(self, expr: &Expr) -> Value {
        self.value(expr, Some(ValueKind::Number))
    }

    pub fn word(self, expr: &Expr) -> Value {
        self.value(expr, Some(ValueKind::Word))
    }

    pub fn condition(self, expr: &Expr) -> Value {
        self.value(expr, None)
    }

    /// A condition, unless it never holds in this form. A missing one always does.
    pub fn possible(self, when: Option<&Expr>) -> Option<Value> {
        Some(when.map_or(true.into(), |when| self.condition(when))).filter(|when| *when != false)
    }

    pub fn gates(self, gates: &[&Gate]) -> Value {
        let gate = |gate: &&Gate| {
            Some(json!({
                "when": self.possible(gate.when)?,
                "kind": variant_name(gate.kind),
                "version": (gate.version != Version::default()).then(|| gate.version.to_string()),
                "targets": (ISA.targets_in(gate.targets).count() < ISA.targets.len()).then(|| targets(gate.targets)),
            }))
        };
        gates.iter().filter_map(gate).collect()
    }

    pub fn formula(self, formula: &Formula) -> Value {
        let step = |name: &str, arguments: Value| json!({"apply": name, "args": arguments});
        match *formula {
            Formula::Operand(name) => json!({"input": name}),
            Formula::Number(number) => self.number(number),
            Formula::If(condition, then, otherwise) => match self.condition(condition) {
                Value::Bool(known) => self.formula(if known { then } else { otherwise }),
                open => json!({"if": open, "then": self.formula(then), "else": self.formula(otherwise)}),
            },
            Formula::Apply(operation, arguments) => {
                step(&variant_name(operation), list(arguments, |argument| self.formula(argument)))
            }
            _ => step("unknown", json!([])),
        }
    }

    /// A look-up of what `result` gives, which may depend on the modifiers that `expr` reads.
    pub fn table(self, expr: &Expr, result: &dyn Fn(&Mnemonic) -> Value) -> Value {
        let blank = Mnemonic { isa: &ISA, info: self.info, modifiers: Modifiers::default() };
        switch(blank, &expr.fields(self.info), self.rows, result)
    }

    fn value(self, expr: &Expr, reading: Reading) -> Value {
        let operation = |name: &str, arguments: Vec<Value>| json!({"op": name, "args": arguments});
        match *expr {
            _ if expr.stage() == Stage::Modifiers => self.table(expr, &|it| constant(it.eval(expr, &()), reading)),
            Expr::Not(Expr::Not(inner)) if reading.is_none() => self.value(inner, inner.kind()),
            Expr::Not(inner) => match self.value(inner, inner.kind()) {
                Value::Bool(known) => (!known).into(),
                open => operation("not", vec![open]),
            },
            Expr::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let (decisive, sides) = (operator == Operator::Or, [left, right].map(|side| self.condition(side)));
                match sides {
                    _ if sides.contains(&decisive.into()) => decisive.into(),
                    [Value::Bool(_), other] | [other, Value::Bool(_)] if reading.is_none() => other,
                    _ => operation(&variant_name(operator), sides.into()),
                }
            }
            Expr::Binary(operator, left, right) => {
                let kind = left.kind().or(right.kind()).or(Some(ValueKind::Number));
                operation(&variant_name(operator), vec![self.value(left, kind), self.value(right, kind)])
            }
            Expr::If(condition, then, otherwise) => match self.condition(condition) {
                Value::Bool(known) => self.value(if known { then } else { otherwise }, reading),
                open => operation("if", vec![open, self.value(then, reading), self.value(otherwise, reading)]),
            },
            Expr::In(inner, members) => {
                let kind = inner.kind().or(Some(ValueKind::Number));
                let members = members.iter().map(|&member| constant(member, kind));
                operation("in", [self.value(inner, kind)].into_iter().chain(members).collect())
            }
            Expr::Call(Function::Is(kind), ty) => {
                operation("equal", vec![operation("kind", vec![self.word(ty)]), variant_name(kind).into()])
            }
            Expr::Call(Function::Number(nth), of) => operation("number", vec![self.word(of), nth.into()]),
            Expr::Call(function, ty) => operation(&variant_name(function), vec![self.word(ty)]),
            Expr::Target(set) => {
                let names = ISA.targets_in(set).map(|target| target.name.into());
                operation("in", [operation("target", Vec::new())].into_iter().chain(names).collect())
            }
            Expr::Operand(fact, name) => json!({"operand": name, "fact": variant_name(fact)}),
            _ => operation(&variant_name(expr), Vec::new()),
        }
    }
}

fn constant(value: i64, reading: Reading) -> Value {
    match reading {
        None => (value != 0).into(),
        Some(ValueKind::Number) => value.into(),
        Some(ValueKind::Word) => word(Word(value as u16)),
        Some(ValueKind::Version) => ISA.versions.iter().find(|it| it.ordinal() == value).map(Version::to_string).into(),
    }
}

/// Tries each value that the rows allow in the first of `fields`. Those with the same outcome share a case.
fn switch(mut mnemonic: Mnemonic, fields: &[usize], rows: &[&[u8]], result: &dyn Fn(&Mnemonic) -> Value) -> Value {
    let Some((&index, rest)) = fields.split_first() else { return result(&mnemonic) };
    let (info, field) = (mnemonic.info, &mnemonic.info.fields[index]);
    let mut cases: Vec<(Vec<Word>, Value)> = Vec::new();
    for value in 0..=field.members().len() as u8 {
        let allows = |row: &&[u8]| info.choices[usize::from(row[index])].contains(&value);
        let rows: Vec<_> = rows.iter().copied().filter(allows).collect();
        if rows.is_empty() {
            continue;
        }
        mnemonic.modifiers.0[index] = value;
        let outcome = switch(mnemonic, rest, &rows, result);
        match cases.iter_mut().find(|case| case.1 == outcome) {
            Some(case) => case.0.push(field.word(value)),
            None => cases.push((vec![field.word(value)], outcome)),
        }
    }
    if cases.len() == 1 {
        return cases.swap_remove(0).1;
    }
    let cases = list(cases, |(held, then)| Value::from_iter([("in", words(&held)), ("then", then)]));
    Value::from_iter([("switch", field.name.into()), ("cases", cases)])
}
