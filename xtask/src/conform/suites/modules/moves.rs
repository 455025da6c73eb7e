//! The changes that make a mutant of a module.

use std::ops::Range;

use fastrand::Rng;

use super::draft::{Draft, Statement, is_name};
use super::grammar::Grammar;

/// `None` if the module has no place for it.
type Move = fn(&mut Mutation) -> Option<()>;

/// Each move with its weight. Those that seldom leave a module valid have little.
const MOVES: &[(usize, Move)] = &[
    (4, |it| it.delete_tokens()),
    (1, |it| it.repeat_token()),
    (1, |it| it.swap_tokens()),
    (2, |it| it.put_any_token()),
    (16, |it| it.replace_by_its_like()),
    (8, |it| it.replace_everywhere()),
    (14, |it| it.add_beside()),
    (1, |it| it.delete_group()),
    (5, |it| it.edit_list()),
    (2, |it| it.change_header()),
    (2, |it| it.delete_statement()),
    (3, |it| it.move_statement()),
    (4, |it| it.copy_statement()),
    (1, |it| it.wrap_in_block()),
    (3, |it| it.unwrap_block()),
    (8, |it| it.add_prototype()),
    (3, |it| it.graft()),
    (14, |it| it.write_statement()),
];

/// A mutant of `parent`. `donor` is a module to take statements from.
pub fn mutant(parent: &Draft, donor: &Draft, grammar: &Grammar, rng: &mut Rng) -> Draft {
    let moves = if rng.u8(..5) == 0 { 2 } else { 1 };
    let mut mutation = Mutation { draft: parent.clone(), statements: Vec::new(), donor, grammar, rng };
    for _ in 0..moves {
        mutation.statements = mutation.draft.statements();
        // Writing a statement always succeeds, so this ends.
        while weighted(MOVES, |entry| entry.0, mutation.rng).and_then(|entry| entry.1(&mut mutation)).is_none() {}
    }
    mutation.draft
}

fn weighted<'a, T>(items: &'a [T], weight: impl Fn(&T) -> usize, rng: &mut Rng) -> Option<&'a T> {
    let mut left = rng.choice(0..items.iter().map(&weight).sum())?;
    items.iter().find(|item| left.checked_sub(weight(item)).map(|rest| left = rest).is_none())
}

/// Long declarations, directives and calls are the likeliest.
fn pick_statement(draft: &Draft, statements: &[Statement], rng: &mut Rng) -> Option<Statement> {
    let weight = |statement: &Statement| match draft.text(statement.head.start) {
        // The header has a move of its own, and most others only break it.
        ".version" | ".target" | ".address_size" => 1,
        // Other suites mutate these.
        _ if draft.is_instruction(statement) && !draft.excerpt(statement.whole()).contains("call") => 4,
        _ => 16 * statement.head.len().div_ceil(6).clamp(1, 4),
    };
    weighted(statements, weight, rng).cloned()
}

struct Mutation<'a> {
    draft: Draft,
    statements: Vec<Statement>,
    donor: &'a Draft,
    grammar: &'a Grammar,
    rng: &'a mut Rng,
}

impl Mutation<'_> {
    fn statement(&mut self) -> Option<Statement> {
        pick_statement(&self.draft, &self.statements, self.rng)
    }

    fn token(&mut self) -> Option<usize> {
        self.token_where(|_| true)
    }

    fn token_where(&mut self, fits: impl Fn(&str) -> bool) -> Option<usize> {
        let candidates: Vec<_> = self.statement()?.head.filter(|&index| fits(self.draft.text(index))).collect();
        self.rng.choice(candidates)
    }

    /// A position between two statements, and its depth.
    fn place(&mut self) -> (usize, usize) {
        match self.statement() {
            Some(statement) => (if self.rng.bool() { statement.head.start } else { statement.end }, statement.depth),
            None => (0, 0),
        }
    }

    /// A position that is, most of the time, inside a block only if `depth` is.
    fn place_like(&mut self, depth: usize) -> usize {
        let [any, others @ ..] = [(); 4].map(|()| self.place());
        others.into_iter().find(|place| (place.1 == 0) == (depth == 0)).unwrap_or(any).0
    }

    fn expand(&mut self, pattern: &str) -> String {
        let mut names = Vec::new();
        for statement in self.statements.iter().filter(|found| self.draft.text(found.head.start) != ".target") {
            let is_opcode = |index| index == statement.head.start && self.draft.text(index + 1) != ":";
            let words = statement.head.clone().filter(|&index| !is_opcode(index)).map(|index| self.draft.text(index));
            names.extend(words.filter(|word| is_name(word) && !word.contains('.')));
        }
        names.sort_unstable();
        names.dedup();
        self.grammar.expand(pattern, &names, self.rng)
    }

    fn replace(&mut self, range: Range<usize>, text: &str) -> Option<()> {
        self.draft.replace(range, text);
        Some(())
    }

    fn insert_line(&mut self, at: usize, text: &str) -> Option<()> {
        self.replace(at..at, &format!("\n{text}\n"))
    }

    fn delete_tokens(&mut self) -> Option<()> {
        let start = self.token()?;
        let end = start + self.rng.choice([1, 1, 1, 2, 2, 3])?;
        self.replace(start..end.min(self.draft.tokens.len()), "")
    }

    fn repeat_token(&mut self) -> Option<()> {
        let start = self.token()?;
        let end = (start + self.rng.usize(1..=2)).min(self.draft.tokens.len());
        self.replace(end..end, &self.draft.excerpt(start..end))
    }

    fn swap_tokens(&mut self) -> Option<()> {
        let first = self.token()?;
        let second = if self.rng.bool() { first + 1 } else { self.token()? };
        let texts = [self.draft.tokens.get(second)?.text.clone(), self.draft.text(first).to_owned()];
        self.replace(first..first + 1, &texts[0]);
        self.replace(second..second + 1, &texts[1])
    }

    fn put_any_token(&mut self) -> Option<()> {
        let (at, text) = (self.token()?, self.expand("TOKEN"));
        let end = at + self.rng.usize(..2);
        self.replace(at..end, &text)
    }

    /// The rules that can give a token. In an instruction, a name is an operand and the opcode is nothing.
    fn kinds_at(&self, at: usize) -> Vec<&'static str> {
        let mut instructions = self.statements.iter().filter(|statement| self.draft.is_instruction(statement));
        match instructions.find(|statement| statement.head.contains(&at)) {
            Some(instruction) if instruction.head.start == at => Vec::new(),
            Some(_) if is_name(self.draft.text(at)) => vec!["OPERAND"],
            _ => self.grammar.kinds_of(self.draft.text(at)),
        }
    }

    /// A token, and another of its kind.
    fn token_and_its_like(&mut self) -> Option<(usize, String)> {
        let at = self.token_where(|token| token.contains(char::is_alphanumeric))?;
        let kind = self.rng.choice(self.kinds_at(at))?;
        Some((at, self.expand(kind)))
    }

    fn replace_by_its_like(&mut self) -> Option<()> {
        let (at, text) = self.token_and_its_like()?;
        self.replace(at..at + 1, &text)
    }

    /// This keeps a prototype and its definition alike, and a name and its uses.
    fn replace_everywhere(&mut self) -> Option<()> {
        let (at, new) = self.token_and_its_like()?;
        let old = self.draft.text(at).to_owned();
        for index in (0..self.draft.tokens.len()).rev() {
            if self.draft.text(index) == old {
                self.replace(index..index + 1, &new);
            }
        }
        Some(())
    }

    fn add_beside(&mut self) -> Option<()> {
        let at = self.token()?;
        let kinds = self.kinds_at(at);
        let sides = kinds.iter().flat_map(|kind| [(at, format!("BEFORE_{kind}")), (at + 1, format!("AFTER_{kind}"))]);
        let (at, rule) = self.rng.choice(sides.filter(|(_, rule)| self.grammar.has(rule)).collect::<Vec<_>>())?;
        let text = self.expand(&rule);
        self.replace(at..at, &text)
    }

    /// Deletes something in brackets, with them or without.
    fn delete_group(&mut self) -> Option<()> {
        let open = self.token_where(|token| ["(", "[", "{", "<"].contains(&token))?;
        let (end, kept) = (self.draft.after_group(open), self.rng.usize(..2));
        self.replace(open + kept..(end - kept).max(open + kept), "")
    }

    /// Deletes, repeats or swaps parameters, arguments or initial values.
    fn edit_list(&mut self) -> Option<()> {
        let open = self.token_where(|token| ["(", "{"].contains(&token))?;
        let close = (self.draft.after_group(open) - 1).max(open + 1);
        let (mut elements, mut start, mut index) = (Vec::new(), open + 1, open + 1);
        while index <= close {
            if index == close || self.draft.text(index) == "," {
                elements.push(self.draft.excerpt(start..index));
                start = index + 1;
            }
            index =
                if ["(", "{"].contains(&self.draft.text(index)) { self.draft.after_group(index) } else { index + 1 };
        }
        let (one, other) = (self.rng.choice(0..elements.len())?, self.rng.choice(0..elements.len())?);
        match self.rng.u8(..3) {
            0 => _ = elements.remove(one),
            1 => elements.insert(other, elements[one].clone()),
            _ => elements.swap(one, other),
        }
        self.replace(open + 1..close, &elements.join(","))
    }

    fn change_header(&mut self) -> Option<()> {
        let choices = [(".version", "VERSION"), (".target", "ARCHITECTURE"), (".target", "ARCHITECTURE, OPTION")];
        let (directive, pattern) = self.rng.choice(choices)?;
        let at = (1..self.draft.tokens.len()).find(|&index| self.draft.text(index - 1) == directive)?;
        let text = self.expand(pattern);
        self.replace(at..at + 1, &text)
    }

    fn delete_statement(&mut self) -> Option<()> {
        let statement = self.statement()?;
        let end = if self.rng.u8(..8) == 0 { self.draft.tokens.len() } else { statement.end };
        self.replace(statement.head.start..end, "")
    }

    fn move_statement(&mut self) -> Option<()> {
        let statement = self.statement()?;
        let text = self.draft.excerpt(statement.whole());
        self.replace(statement.whole(), "");
        self.statements = self.draft.statements();
        let at = self.place_like(statement.depth);
        self.insert_line(at, &text)
    }

    /// Inserts a statement, half of the time with one token changed.
    fn insert_variation(&mut self, at: usize, text: &str) -> Option<()> {
        let mut copy = Draft::new(text);
        let index = self.rng.choice(0..copy.tokens.len())?;
        if self.rng.bool() {
            let mut words = (index..copy.tokens.len()).chain(0..index);
            let index = words.find(|&index| copy.text(index).contains(char::is_alphanumeric))?;
            let kind = self.rng.choice(self.grammar.kinds_of(copy.text(index)))?;
            copy.replace(index..index + 1, &self.expand(kind));
        }
        self.insert_line(at, copy.to_string().trim_end())
    }

    /// A copy of a declaration repeats its names, or in a block hides them.
    fn copy_statement(&mut self) -> Option<()> {
        let statement = self.statement()?;
        let at = if self.rng.bool() { statement.end } else { self.place().0 };
        let linkage = if statement.depth == 0 { self.expand("LINKAGE?") } else { String::new() };
        let skipped =
            !linkage.is_empty() && self.grammar.kinds_of(self.draft.text(statement.head.start)) == ["LINKAGE"];
        let text = self.draft.excerpt(statement.head.start + usize::from(skipped)..statement.end);
        self.insert_variation(at, &format!("{linkage} {text}"))
    }

    fn wrap_in_block(&mut self) -> Option<()> {
        let first = self.statement().filter(|first| first.depth > 0)?;
        let later = self.statements.iter().skip_while(|other| other.head.start < first.head.start);
        let siblings = later.take_while(|other| other.depth >= first.depth).filter(|other| other.depth == first.depth);
        let end = siblings.take(self.rng.usize(1..=4)).last()?.end;
        self.insert_line(end, "}");
        self.insert_line(first.head.start, "{")
    }

    fn unwrap_block(&mut self) -> Option<()> {
        let blocks: Vec<_> = self.statements.iter().filter(|it| it.head.is_empty() && it.end > it.head.end).collect();
        let block = self.rng.choice(blocks)?.whole();
        self.replace(block.clone(), &self.draft.excerpt(block.start + 1..block.end - 1))
    }

    /// Copies a function's head as a prototype, or drops its body.
    fn add_prototype(&mut self) -> Option<()> {
        let function = self.statement().filter(|it| it.depth == 0 && it.end > it.head.end)?;
        let at = match self.rng.u8(..6) {
            0 => return self.replace(function.head.end..function.end, ";"),
            1 | 2 => self.place().0,
            _ => function.head.start,
        };
        self.insert_variation(at, &(self.draft.excerpt(function.head) + ";"))
    }

    fn graft(&mut self) -> Option<()> {
        let statement = pick_statement(self.donor, &self.donor.statements(), self.rng)?;
        let at = self.place_like(statement.depth);
        self.insert_variation(at, &self.donor.excerpt(statement.whole()))
    }

    fn write_statement(&mut self) -> Option<()> {
        let (at, depth) = self.place();
        let mut owners = self.statements.iter().filter(|owner| owner.whole().contains(&at));
        let rule = match owners.next().map(|owner| self.draft.text(owner.head.start)) {
            _ if depth == 0 => "ITEM",
            Some(".section") => "ROW",
            _ => "STATEMENT",
        };
        let text = self.expand(rule);
        self.insert_line(at, &text)
    }
}
