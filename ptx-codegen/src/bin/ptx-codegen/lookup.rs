//! Asks a spec which spellings it has, and with which operands.

use std::collections::{BTreeSet, HashMap};

use ptx_codegen::syntax;
use ptx_tables::{Expr, Form, InstructionInfo, Isa, Mnemonic, Modifiers, OperandInfo, Operator, Shape, Stage, Word};

/// The ways in which operands can be written, with their names left out: `_, [_], _|_`.
pub type Layouts = BTreeSet<String>;

pub struct Lookup {
    pub isa: &'static Isa,
    words: HashMap<&'static str, Word>,
}

impl Lookup {
    pub fn new(isa: &'static Isa) -> Self {
        Self { isa, words: isa.words.iter().zip(0..).map(|(word, index)| (word.text, Word(index))).collect() }
    }

    /// The instruction that would parse this spelling.
    pub fn instruction(&self, opcode: &str, words: &[&str]) -> Option<&'static InstructionInfo> {
        Some(self.isa.longest_name(&[opcode, &words.concat()].concat())?.1)
    }

    /// The operands that go with this spelling; none if it is invalid. Unlike the parser, this skips no modifier.
    pub fn layouts(&self, opcode: &str, words: &[&str]) -> Layouts {
        self.layouts_where(opcode, words, |_| true)
    }

    /// Those of [`Lookup::layouts`] that are due to one form.
    pub fn layouts_in(&self, form: &Form, opcode: &str, words: &[&str]) -> Layouts {
        self.layouts_where(opcode, words, |other| std::ptr::eq(*other, form))
    }

    fn layouts_where(&self, opcode: &str, words: &[&str], counts: impl Fn(&&Form) -> bool) -> Layouts {
        let Some(mnemonic) = self.mnemonic(opcode, words) else { return Layouts::new() };
        mnemonic.forms().filter(counts).flat_map(|form| table_layouts(&mnemonic, form.operands, ", ")).collect()
    }

    fn mnemonic(&self, opcode: &str, words: &[&str]) -> Option<Mnemonic> {
        let info = self.instruction(opcode, words)?;
        let mut modifiers = Modifiers::default();
        for text in &words[info.name.matches('.').count().saturating_sub(opcode.matches('.').count())..] {
            let word = self.words.get(text)?;
            let mut free = info.fields.iter().zip(&mut modifiers.0).filter(|(_, value)| **value == 0);
            let (value, position) =
                free.find_map(|(field, value)| Some((value, field.members().iter().position(|other| other == word)?)))?;
            *value = position as u8 + 1;
        }
        Mnemonic { isa: self.isa, info, modifiers }.arranged()
    }

    /// Whether some form of the instruction has this modifier, or its name has.
    pub fn has_word(&self, info: &'static InstructionInfo, text: &str) -> bool {
        self.blank(info).ever_takes(text) || info.name.split('.').any(|piece| piece == &text[1..])
    }

    fn blank(&self, info: &'static InstructionInfo) -> Mnemonic {
        Mnemonic { isa: self.isa, info, modifiers: Modifiers::default() }
    }

    /// All that [`Lookup::layouts`] can learn about a modifier after `opcode`. Words that agree are interchangeable.
    pub fn signature(&self, opcode: &str, text: &str) -> Vec<i64> {
        let first_word = opcode.split('.').next();
        let family = self.isa.names.iter().filter(|entry| entry.0.split('.').next() == first_word);
        let mut signature = Vec::new();
        for (&(name, index), number) in family.zip(0..) {
            let info = self.isa.instructions[usize::from(index)];
            signature
                .extend(name.split('.').position(|piece| piece == &text[1..]).map(|at| -(number << 8 | at as i64)));
            if let Some(&word) = self.words.get(text).filter(|_| name == info.name) {
                self.sign(info, word, &mut signature);
            }
        }
        signature
    }

    fn sign(&self, info: &'static InstructionInfo, word: Word, signature: &mut Vec<i64>) {
        let before = signature.len();
        for (index, field) in info.fields.iter().enumerate() {
            let Some(position) = field.members().iter().position(|&other| other == word) else { continue };
            let choices = info.forms.iter().flat_map(|form| form.rows).map(|row| info.choices[usize::from(row[index])]);
            signature.extend([info.index.into(), index as i64]);
            signature.extend(choices.map(|values| i64::from(values.contains(&(position as u8 + 1)))));
        }
        if signature.len() == before {
            return;
        }

        let value = i64::from(word.0);
        let constant = &*Box::leak(Box::new(Expr::Const(value)));
        let mut visit = |expr: &Expr| match *expr {
            Expr::Has(other) => signature.push((other == word).into()),
            Expr::In(_, others) => signature.push(others.contains(&value).into()),
            Expr::Binary(Operator::Equal | Operator::NotEqual, left, right) => signature.push(match (left, right) {
                (Expr::Const(other), _) | (_, Expr::Const(other)) => (*other == value).into(),
                _ => value,
            }),
            Expr::Call(function, _) => signature.push(self.blank(info).eval(&Expr::Call(function, constant), &())),
            _ => {}
        };
        for form in info.forms {
            let rules = form.rules.iter().filter(|rule| rule.stage == Stage::Modifiers).map(|rule| rule.holds);
            let operands = form.operands.iter().flat_map(|operand| std::iter::once(operand).chain(operand.parts));
            rules.chain(operands.filter_map(|operand| operand.present)).for_each(|expr| expr.walk(&mut visit));
        }
    }
}

/// Each way to join one spelling of every operand.
fn join(operands: impl Iterator<Item = Layouts>, separator: &str) -> Layouts {
    operands.fold(Layouts::from([String::new()]), |starts, ends| {
        let glue = |start: &String| if start.is_empty() { "" } else { separator };
        starts.iter().flat_map(|start| ends.iter().map(move |end| [start, glue(start), end].concat())).collect()
    })
}

/// One operand. Braces do not show, since the manual writes most vectors as one name.
fn outline(shape: Shape, parts: impl FnOnce(&str) -> Layouts) -> Layouts {
    match shape {
        Shape::Value | Shape::Vector => ["_".into()].into(),
        Shape::Address => ["[_]".into()].into(),
        Shape::List => ["(_)".into()].into(),
        Shape::Pair => parts("|"),
        _ => parts(", ").iter().map(|inner| format!("[{inner}]")).collect(),
    }
}

fn table_layouts(mnemonic: &Mnemonic, operands: &'static [&'static OperandInfo], separator: &str) -> Layouts {
    let layout = |presence: u16| {
        let present = operands.iter().filter(|operand| presence >> operand.field & 1 != 0);
        join(present.map(|it| outline(it.shape, |inner| table_layouts(mnemonic, it.parts, inner))), separator)
    };
    mnemonic.layouts(operands).flat_map(layout).collect()
}

/// The layouts of a form as it is written, with every choice of its optional operands.
pub fn written_layouts(operands: &[syntax::Operand], separator: &str) -> Layouts {
    let last_group = operands.iter().map(|operand| operand.group).max().unwrap_or(0);
    let layout = |groups: u32| {
        let present = operands.iter().filter(|operand| (groups << 1 | 1) >> operand.group & 1 != 0);
        join(present.map(|it| outline(it.shape, |inner| written_layouts(&it.parts, inner))), separator)
    };
    (0..1 << last_group).flat_map(layout).collect()
}
