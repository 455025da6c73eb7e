//! One spelling with one layout of operands, and what is known about it.

use std::collections::BTreeMap;
use std::fmt;

use ptx_oracle::Header;
use ptx_tables::{Accepts, Form, Mnemonic, OperandInfo, Shape, Version};

/// What stands for an operand in a line. Types have no dot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Register(&'static str),
    Vector(usize, &'static str),
    Integer(i64),
    /// A float, a variable or `_`.
    Other(&'static str),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(ty) => write!(f, "%{ty}_0"),
            Self::Vector(length, ty) => {
                write!(f, "{{{}}}", (0..*length).map(|index| format!("%{ty}_{index}")).collect::<Vec<_>>().join(", "))
            }
            Self::Integer(value) => value.fmt(f),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// An operand without parts, or a part.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub info: &'static OperandInfo,
    /// The operand that it is, or is a part of.
    pub operand: &'static OperandInfo,
}

/// Operands with a `$` in place of each leaf.
#[derive(Clone, Default)]
struct Template {
    text: String,
    leaves: Vec<Leaf>,
}

pub struct Case {
    /// The number of the draft's block that it comes from.
    pub block: usize,
    pub mnemonic: Mnemonic,
    pub spelling: String,
    pub form: &'static Form,
    template: String,
    pub leaves: Vec<Leaf>,
    /// The error of the nearest miss.
    pub message: String,
    /// Whether that error is one that no operands cure.
    pub is_refused: bool,
    /// A header and operands that ptxas takes.
    pub accepted: Option<(Header, Vec<Value>)>,
    /// The lowest version for each target that takes it, by the target's index.
    pub versions: BTreeMap<u8, Version>,
    /// For each leaf, what else ptxas takes in its place.
    pub alternatives: Vec<Vec<Value>>,
    /// The start of the spelling that ptxas reads as one token.
    pub token: String,
}

impl Case {
    /// A case for each layout of the form.
    pub fn all(block: usize, mnemonic: Mnemonic, form: &'static Form) -> impl Iterator<Item = Self> {
        templates(&mnemonic, form.operands, None, ", ").into_iter().map(move |Template { text, leaves }| Self {
            block,
            mnemonic,
            spelling: mnemonic.to_string(),
            form,
            template: text,
            leaves,
            message: String::new(),
            is_refused: false,
            accepted: None,
            versions: BTreeMap::new(),
            alternatives: Vec::new(),
            token: String::new(),
        })
    }

    pub fn line(&self, values: &[Value]) -> String {
        let values = values.iter().map(Value::to_string).chain([";".into()]);
        let operands: String =
            self.template.split('$').zip(values).map(|(text, value)| text.to_owned() + &value).collect();
        format!("{} {operands}", self.spelling)
    }

    /// The position among its leaves of the one with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.leaves.iter().position(|leaf| leaf.info.name == name)
    }

    /// The value that ptxas took for the leaf with this name.
    pub fn value(&self, name: &str) -> Option<Value> {
        Some(self.accepted.as_ref()?.1[self.position(name)?])
    }
}

fn templates(
    mnemonic: &Mnemonic,
    operands: &'static [&'static OperandInfo],
    whole: Option<&'static OperandInfo>,
    separator: &str,
) -> Vec<Template> {
    let spellings = |info: &'static OperandInfo| {
        let operand = whole.unwrap_or(info);
        let selector =
            info.selectors.iter().find(|it| info.accepts.contains(Accepts::NEEDS_SELECTOR) && !it.contains('['));
        let (open, inner, close) = match info.shape {
            Shape::Value => ("", "", selector.map_or("", |selector| selector)),
            Shape::Address | Shape::Tuple => ("[", ", ", "]"),
            Shape::Vector => ("{", ", ", "}"),
            Shape::List => ("(", "", ")"),
            _ => ("", "|", ""),
        };
        let insides = match info.parts {
            [] => vec![Template { text: "$".into(), leaves: vec![Leaf { info, operand }] }],
            parts => templates(mnemonic, parts, Some(operand), inner),
        };
        insides.into_iter().map(move |inside| Template { text: format!("{open}{}{close}", inside.text), ..inside })
    };
    let layout = |presence: u16| {
        let present = operands.iter().filter(move |operand| presence >> operand.field & 1 != 0);
        present.fold(vec![Template::default()], |starts, info| {
            let join = |start: &Template, end: Template| Template {
                text: [start.text.as_str(), if start.text.is_empty() { "" } else { separator }, &end.text].concat(),
                leaves: [&start.leaves[..], &end.leaves].concat(),
            };
            starts.iter().flat_map(|start| spellings(info).map(|end| join(start, end))).collect()
        })
    };
    mnemonic.layouts(operands).flat_map(layout).collect()
}
