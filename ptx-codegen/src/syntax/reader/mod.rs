//! Turns pest's pairs into a [`File`].

mod annotations;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use ptx_tables::{Accepts, Shape};

use super::{Block, Element, Entry, File, Form, MAX_FORMS, Operand, Scope, Set, Subject, Text};
use crate::{Source, SpecError};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/spec.pest"]
struct Grammar;

type Pair = pest::iterators::Pair<'static, Rule>;

/// Reads one spec file.
///
/// # Errors
/// If it does not follow the grammar.
pub fn parse(source: Source) -> Result<File, SpecError> {
    let mut reader = Reader { source, file: File::default() };
    if source.text.contains('\0') {
        return Err(SpecError::new(format!("{} has NUL bytes: a spec is UTF-8 text, not UTF-16", source.name)));
    }
    reader.refuse_deep_nesting()?;
    for pair in Grammar::parse(Rule::file, source.text).map_err(|error| reader.syntax_error(&error))? {
        match pair.as_rule() {
            Rule::annotation => reader.annotation(pair)?,
            Rule::set => reader.set(pair),
            Rule::form => reader.form(pair)?,
            _ => {}
        }
    }
    reader.file.entries.iter_mut().for_each(super::quirks::apply);
    Ok(reader.file)
}

struct Reader {
    source: Source,
    file: File,
}

fn children(pair: &Pair, rule: Rule) -> impl Iterator<Item = Pair> + use<> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

fn first_child(pair: &Pair) -> Pair {
    pair.clone().into_inner().next().expect("the grammar gives this rule a child")
}

impl Reader {
    fn at(&self, start: usize) -> Text {
        let length = self.source.text[start..].chars().next().map_or(0, char::len_utf8);
        Text { source: self.source, start, end: start + length }
    }

    /// Backtracking over nested brackets takes exponential time, and long chains of operators a deep stack.
    fn refuse_deep_nesting(&self) -> Result<(), SpecError> {
        const BRACKETS: usize = 8;
        const OPERATORS: usize = 256;
        let (mut depth, mut operators) = (0usize, None);
        for (offset, c) in super::code(self.source.text) {
            match c {
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth = depth.saturating_sub(1),
                '@' => operators = Some(0),
                ';' => operators = None,
                _ if "!?|&+-*/%<>=".contains(c) => operators = operators.map(|count| count + 1),
                _ => {}
            }
            if depth > BRACKETS || operators > Some(OPERATORS) {
                let message = format!("a statement may nest {BRACKETS} brackets and have {OPERATORS} operators");
                return Err(self.at(offset).error(message));
            }
        }
        Ok(())
    }

    fn syntax_error(&self, error: &pest::error::Error<Rule>) -> SpecError {
        let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
        let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
            return self.at(start).error(error.variant.message());
        };
        let mut expected: Vec<_> = positives.iter().filter_map(|&rule| describe(rule)).collect();
        expected.sort_unstable();
        expected.dedup();
        let expected =
            if expected.is_empty() { "a form, a set or an annotation".into() } else { expected.join(", or ") };
        self.at(start).error(format!("expected {expected}"))
    }

    fn text(&self, pair: &Pair) -> Text {
        let span = pair.as_span();
        let quotes = usize::from(pair.as_rule() == Rule::string);
        Text {
            source: self.source,
            start: span.start() + quotes,
            end: span.start() + pair.as_str().trim_end().len() - quotes,
        }
    }

    fn texts(&self, pair: &Pair, rule: Rule) -> Vec<Text> {
        pair.clone()
            .into_inner()
            .flatten()
            .filter(|inner| inner.as_rule() == rule)
            .map(|inner| self.text(&inner))
            .collect()
    }

    /// The scope that a set or annotation at this point belongs to.
    fn scope(&mut self) -> &mut Scope {
        match self.file.entries.last_mut() {
            None => &mut self.file.head,
            Some(entry) => entry.blocks.last_mut().map_or(&mut entry.head, |block| &mut block.scope),
        }
    }

    fn begin_entry(&mut self, subject: Subject) {
        self.file.entries.push(Entry { subject, head: Scope::default(), blocks: Vec::new() });
    }

    fn set(&mut self, pair: Pair) {
        let names = children(&pair, Rule::set_name).map(|name| self.text(&name)).collect();
        let set = Set { text: self.text(&pair), names, members: self.members(&pair) };
        self.scope().sets.push(set);
    }

    fn members(&self, parent: &Pair) -> Vec<Vec<Element>> {
        children(parent, Rule::members).flat_map(Pair::into_inner).map(|member| self.elements(&member)).collect()
    }

    fn elements(&self, pair: &Pair) -> Vec<Element> {
        pair.clone().into_inner().filter_map(|inner| self.element(inner)).collect()
    }

    fn element(&self, pair: Pair) -> Option<Element> {
        match pair.as_rule() {
            Rule::modifier => self.element(first_child(&pair)),
            Rule::suffix => Some(Element::Word { stem: self.text(&pair), suffixes: vec![String::new()] }),
            Rule::undotted => {
                let mut inner = pair.into_inner();
                let stem = self.text(&inner.next()?);
                let choice = inner.next();
                let optional = choice.as_ref().is_none_or(|choice| choice.as_rule() == Rule::optional_suffix);
                let written = choice.into_iter().flat_map(Pair::into_inner);
                let written = written.map(|suffix| format!("::{}", suffix.as_str().trim_start_matches("::")));
                Some(Element::Word { stem, suffixes: optional.then(String::new).into_iter().chain(written).collect() })
            }
            rule @ (Rule::optional | Rule::choice) => {
                let alternatives = pair.into_inner().map(|alternative| self.elements(&alternative)).collect();
                Some(Element::Group { optional: rule == Rule::optional, alternatives })
            }
            _ => None,
        }
    }

    fn form(&mut self, pair: Pair) -> Result<(), SpecError> {
        let (before, after) = self.source.text.split_at(pair.as_span().end());
        let ends_line = after.is_empty() || before.trim_end_matches([' ', '\t', '\u{a0}']).ends_with(['\n', '\r']);
        if !ends_line && children(&pair, Rule::end).next().is_none() {
            return Err(self.at(before.len()).error("expected `;` or `,`"));
        }
        let mut operands = Vec::new();
        children(&pair, Rule::operands).for_each(|list| self.operands(list, 0, &mut operands));
        let (text, opcode) = (self.text(&pair), self.text(&first_child(&pair)));
        let form = Form { text, opcode, elements: self.elements(&pair), operands, quirk: None };
        if !matches!(self.file.entries.last(), Some(Entry { subject: Subject::Instructions(_), .. })) {
            self.begin_entry(Subject::Instructions(Vec::new()));
        }
        let blocks = &mut self.file.entries.last_mut().ok_or_else(|| text.error("a form needs an entry"))?.blocks;
        if blocks.iter().map(|block| block.forms.len()).sum::<usize>() == MAX_FORMS {
            return Err(text.error(format!("an entry may have at most {MAX_FORMS} forms")));
        }
        match blocks.last_mut() {
            Some(block) if block.scope.sets.is_empty() && block.scope.annotations.is_empty() => block.forms.push(form),
            _ => blocks.push(Block { forms: vec![form], scope: Scope::default() }),
        }
        Ok(())
    }

    fn operands(&self, list: Pair, group: u8, found: &mut Vec<Operand>) {
        let fresh = |found: &[Operand]| found.iter().map(|other| other.group).fold(group, u8::max).saturating_add(1);
        for pair in list.into_inner() {
            match pair.as_rule() {
                Rule::leading => self.operands(pair, fresh(found), found),
                Rule::trailing => self.operands(first_child(&pair), fresh(found), found),
                _ => match self.operand(&pair) {
                    // Braces around one operand, or around an address, mean "optional" rather than "vector".
                    Operand { shape: Shape::Vector, parts, .. }
                        if parts.len() == 1 || parts.iter().any(|part| part.shape != Shape::Value) =>
                    {
                        let group = fresh(found);
                        found.extend(parts.into_iter().map(|part| Operand { group, ..part }));
                    }
                    operand => found.push(Operand { group, ..operand }),
                },
            }
        }
    }

    fn operand(&self, pair: &Pair) -> Operand {
        let has = |rule| children(pair, rule).next().is_some();
        let leaf = |name, shape| Operand {
            name,
            shape,
            parts: Vec::new(),
            group: 0,
            accepts: Accepts::empty(),
            selector: None,
        };
        let whole = |parts: Vec<Operand>, shape| Operand { parts: parts.clone(), ..leaf(parts[0].name, shape) };
        let parts = || {
            let mut parts = Vec::new();
            self.operands(first_child(pair), 0, &mut parts);
            parts
        };
        let mut operand = match pair.as_rule() {
            Rule::operand => {
                let first = self.operand(&first_child(pair));
                let Some(second) = pair.clone().into_inner().nth(1) else { return first };
                let group = u8::from(second.as_rule() == Rule::optional_second);
                whole(vec![first, Operand { group, ..self.operand(&first_child(&second)) }], Shape::Pair)
            }
            Rule::value => {
                let selector = self.texts(pair, Rule::word).pop();
                Operand { selector, ..leaf(self.texts(pair, Rule::operand_name)[0], Shape::Value) }
            }
            Rule::address => match parts() {
                parts if parts.len() == 1 => leaf(parts[0].name, Shape::Address),
                parts => whole(parts, Shape::Tuple),
            },
            Rule::braces => whole(parts(), Shape::Vector),
            Rule::list => leaf(self.text(&first_child(pair)), Shape::List),
            _ => leaf(self.text(pair), Shape::Value),
        };
        operand.accepts.set(Accepts::MINUS, has(Rule::minus));
        operand.accepts.set(Accepts::UNIFIED, has(Rule::unified));
        operand.accepts.set(Accepts::NEEDS_SELECTOR, has(Rule::word));
        operand
    }
}

/// What to call a rule in a syntax error. Rules that merely continue what came before go unmentioned.
fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::end => "`;`",
        Rule::name | Rule::names | Rule::dotted | Rule::operand_name | Rule::register => "a name",
        Rule::skip | Rule::skipped => "a modifier",
        Rule::word | Rule::words | Rule::modifier | Rule::undotted | Rule::stem | Rule::member => "a modifier",
        Rule::members => "a list of members in braces",
        Rule::operand | Rule::operands | Rule::value => "an operand",
        Rule::expr | Rule::binary | Rule::arguments => "an expression",
        Rule::version => "a version",
        Rule::integer => "a number",
        Rule::string => "a text in quotes",
        Rule::targets => "a target",
        _ => return None,
    })
}
