//! Inserts, replaces and removes statements in one pass over a body.

use ptx_ast::{Function, Instruction, Item, ItemKind, Module, Spacing, Statement, StatementKind, Trivia};
use ptx_emit::FunctionBuilder;

use crate::body::{is_instruction, statements};

/// A place in a function's body, during [`edit`].
#[derive(Debug)]
pub struct Cursor<'a> {
    statement: &'a mut Statement,
    index: Option<usize>,
    change: &'a mut Change,
}

#[derive(Debug, Default)]
struct Change {
    before: Vec<Statement>,
    /// What stands in for the statement, unless it stays.
    replacement: Option<Vec<Statement>>,
    after: Vec<Statement>,
}

impl Cursor<'_> {
    /// The statement.
    pub fn statement(&self) -> &Statement {
        self.statement
    }

    /// The statement, for editing in place.
    pub fn statement_mut(&mut self) -> &mut Statement {
        self.statement
    }

    /// The instruction, if the statement is one that the spec knows.
    pub fn instruction(&self) -> Option<&Instruction> {
        self.statement.instruction()
    }

    /// For an instruction, the [index](crate::instructions) that it had before the pass began.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// Inserts statements directly before this one, and so after its labels.
    pub fn insert_before(&mut self, statements: impl IntoIterator<Item = impl Into<Statement>>) {
        self.change.before.extend(statements.into_iter().map(Into::into));
    }

    /// Inserts statements after this one and the comments on its line, and after any inserted earlier.
    pub fn insert_after(&mut self, statements: impl IntoIterator<Item = impl Into<Statement>>) {
        self.change.after.extend(statements.into_iter().map(Into::into));
    }

    /// Puts statements in the place of this one. They do not inherit its guard.
    pub fn replace(&mut self, statements: impl IntoIterator<Item = impl Into<Statement>>) {
        self.change.replacement = Some(statements.into_iter().map(Into::into).collect());
    }

    /// Removes the statement, and the comments on its line.
    pub fn remove(&mut self) {
        self.change.replacement = Some(Vec::new());
    }
}

/// Calls `visit` at each statement of a function in source order, and makes the changes that it asks for.
///
/// A block comes before the statements in it. New statements are not visited, nor are those of a block that was
/// removed or replaced. The pass takes linear time however much it changes.
pub fn edit(function: &mut Function, mut visit: impl FnMut(&mut Cursor<'_>)) {
    if let Some(body) = &mut function.body {
        edit_block(body, &mut 0, &mut visit);
    }
}

/// [`edit`] for a function that a builder has resumed. What `visit` emits with the builder goes before the statement.
///
/// To put it elsewhere, hand [`FunctionBuilder::take_statements`] to [`Cursor::insert_after`] or [`Cursor::replace`].
pub fn edit_with_builder(builder: FunctionBuilder<'_>, mut visit: impl FnMut(&mut Cursor<'_>)) {
    let mut body = builder.take_statements();
    edit_block(&mut body, &mut 0, &mut |cursor| {
        visit(cursor);
        cursor.insert_before(builder.take_statements());
    });
    builder.restore_statements(body);
}

/// The position in [`Module::items`] for something that all functions must see: after the line that ends the header.
pub fn end_of_header(module: &Module) -> usize {
    let header = module.header().enumerate();
    let directives = header.filter(|(_, kind)| !matches!(kind, ItemKind::Trivia(_)));
    let end = directives.last().map_or(0, |(position, _)| position + 1);
    let is_on_line = |item: &&Item| matches!(item.kind, ItemKind::Trivia(_)) && item.spacing() == Spacing::SameLine;
    end + module.items[end..].iter().take_while(is_on_line).count()
}

fn edit_block(block: &mut Vec<Statement>, next_index: &mut usize, visit: &mut impl FnMut(&mut Cursor<'_>)) {
    let (mut changes, mut change) = (Vec::new(), Change::default());
    for (position, statement) in block.iter_mut().enumerate() {
        let index = is_instruction(statement).then_some(*next_index);
        let was_block = matches!(statement.kind, StatementKind::Block(_));
        *next_index += usize::from(index.is_some());
        visit(&mut Cursor { statement, index, change: &mut change });
        match &mut statement.kind {
            StatementKind::Block(inner) if was_block && change.replacement.is_none() => {
                edit_block(inner, next_index, visit);
            }
            StatementKind::Block(inner) if was_block => {
                *next_index += statements(inner).filter(|statement| is_instruction(statement)).count();
            }
            _ => {}
        }
        if !change.before.is_empty() || !change.after.is_empty() || change.replacement.is_some() {
            changes.push((position, std::mem::take(&mut change)));
        }
    }
    if !changes.is_empty() {
        *block = apply(std::mem::take(block), changes);
    }
}

fn apply(block: Vec<Statement>, changes: Vec<(usize, Change)>) -> Vec<Statement> {
    let added =
        |change: &Change| change.before.len() + change.after.len() + change.replacement.iter().flatten().count();
    let capacity = block.len() + changes.iter().map(|(_, change)| added(change)).sum::<usize>();
    let mut output = Output { statements: Vec::with_capacity(capacity), owes_blank_line: false };
    let (mut old, mut changes) = (block.into_iter().enumerate().peekable(), changes.into_iter().peekable());

    while let Some((position, mut statement)) = old.next() {
        let Some((_, mut change)) = changes.next_if(|(changed, _)| *changed == position) else {
            output.push(statement);
            continue;
        };
        let mut comments = Vec::new();
        while let Some((position, comment)) = old.next_if(|(_, next)| is_comment_on(&statement, next)) {
            let own = changes.next_if(|(changed, _)| *changed == position).map(|(_, own)| own).unwrap_or_default();
            comments.extend(own.replacement.is_none().then_some(comment));
            change.after.extend(own.before.into_iter().chain(own.replacement.into_iter().flatten()).chain(own.after));
        }

        // The blank line above stays above whatever now comes first.
        if statement.spacing() == Spacing::BlankLine {
            statement.set_spacing(Spacing::NewLine);
            output.owes_blank_line = true;
        }
        change.before.into_iter().for_each(|new| output.push(new));
        match change.replacement {
            None => output.push(statement),
            Some(nothing) if nothing.is_empty() => comments.clear(),
            Some(replacement) => replacement.into_iter().for_each(|new| output.push(new)),
        }
        comments.into_iter().chain(change.after).for_each(|new| output.push(new));
    }
    output.statements
}

struct Output {
    statements: Vec<Statement>,
    owes_blank_line: bool,
}

impl Output {
    #[inline]
    fn push(&mut self, mut statement: Statement) {
        if std::mem::take(&mut self.owes_blank_line) {
            statement.set_spacing(Spacing::BlankLine);
        }
        self.statements.push(statement);
    }
}

/// Whether `next` is a comment at the end of `statement`'s line, or in its middle.
fn is_comment_on(statement: &Statement, next: &Statement) -> bool {
    let spans = statement.origin().span().zip(next.origin().span());
    let is_inside =
        spans.is_some_and(|(own, its)| own.source == its.source && own.range().contains(&its.range().start));
    matches!(next.kind, StatementKind::Trivia(Trivia::Comment(_))) && (next.spacing() == Spacing::SameLine || is_inside)
}
