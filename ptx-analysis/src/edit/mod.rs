//! Inserts, replaces and removes statements in one pass over a body.

mod view;

use ptx_ast::names::{Scopes, Symbol};
use ptx_ast::{
    Function, Instruction, Item, ItemKind, Module, Name, SourcePosition, Spacing, Statement, StatementKind, Trivia,
    statements,
};

use self::view::{Frame, View};

/// A place in a function's body, during [`edit`].
pub struct Cursor<'a> {
    statement: &'a mut Statement,
    index: Option<usize>,
    position: Option<SourcePosition>,
    change: &'a mut Change,
    frame: &'a Frame<'a>,
    view: &'a View<'a>,
}

impl std::fmt::Debug for Cursor<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cursor").field("statement", self.statement).field("index", &self.index).finish_non_exhaustive()
    }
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

    /// For an instruction, the [index](crate::instructions()) that it had before the pass began.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// The declaration that a name refers to here. What the pass has inserted, replaced or removed does not count.
    ///
    /// [`edit`] knows only the function's own names; [`edit_module`] knows those of the module too.
    pub fn lookup(&self, name: &Name) -> Option<Symbol> {
        self.view.lookup(self.frame, self.statement, name)
    }

    /// Where in the source the statement came from, by the last `.loc` so far in the function.
    pub fn position(&self) -> Option<SourcePosition> {
        self.position
    }

    /// 1 directly in the function, and one more in each nested block.
    pub fn depth(&self) -> usize {
        self.frame.depth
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
pub fn edit(function: &mut Function, visit: impl FnMut(&mut Cursor<'_>)) {
    edit_within(function, &|_| None, visit);
}

/// [`edit`] for every function of a module. `visit` also gets the function's name.
pub fn edit_module(module: &mut Module, mut visit: impl FnMut(&Name, &mut Cursor<'_>)) {
    let mut scopes = Scopes::new();
    for item in &mut module.items {
        scopes.declare_item(item);
        if let ItemKind::Function(function) = &mut item.kind {
            let name = function.name.clone();
            edit_within(function, &|name| scopes.symbol(name).cloned(), |cursor| visit(&name, cursor));
        }
    }
}

/// [`edit`], where `outside` looks up the names that the function does not declare.
pub fn edit_within(
    function: &mut Function,
    outside: &dyn Fn(&Name) -> Option<Symbol>,
    visit: impl FnMut(&mut Cursor<'_>),
) {
    if let Some(body) = &mut function.body {
        let view = View::new(&function.signature, outside);
        Pass { visit, view, instructions: 0, blocks: 0, position: None }.block(body, None);
    }
}

/// The position in [`Module::items`] for something that all functions must see: after the line that ends the header.
pub fn end_of_header(module: &Module) -> usize {
    let header = module.header().enumerate();
    let directives = header.filter(|(_, kind)| !matches!(kind, ItemKind::Trivia(_)));
    let end = directives.last().map_or(0, |(position, _)| position + 1);
    let is_on_line = |item: &&Item| matches!(item.kind, ItemKind::Trivia(_)) && item.spacing() == Spacing::SameLine;
    end + module.items[end..].iter().take_while(is_on_line).count()
}

struct Pass<'a, F> {
    visit: F,
    view: View<'a>,
    /// How many of each there have been.
    instructions: usize,
    blocks: usize,
    position: Option<SourcePosition>,
}

impl<F: FnMut(&mut Cursor<'_>)> Pass<'_, F> {
    fn block(&mut self, list: &mut Vec<Statement>, outer: Option<&Frame<'_>>) {
        self.blocks += 1;
        let (block, depth) = (self.blocks, outer.map_or(1, |outer| outer.depth + 1));
        let (mut changes, mut change) = (Vec::new(), Change::default());
        for place in 0..list.len() {
            let (before, [statement, after @ ..]) = list.split_at_mut(place) else { break };
            let frame = &Frame { before, after, block, depth, outer };
            let (index, was_block) = (self.pass_over(statement), matches!(statement.kind, StatementKind::Block(_)));
            (self.visit)(&mut Cursor {
                statement,
                index,
                position: self.position,
                change: &mut change,
                frame,
                view: &self.view,
            });
            match &mut statement.kind {
                StatementKind::Block(inner) if was_block && change.replacement.is_none() => {
                    self.block(inner, Some(frame))
                }
                StatementKind::Block(inner) if was_block => statements(inner).for_each(|it| _ = self.pass_over(it)),
                _ => {}
            }
            if !change.before.is_empty() || !change.after.is_empty() || change.replacement.is_some() {
                changes.push((place, std::mem::take(&mut change)));
            }
        }
        if !changes.is_empty() {
            *list = apply(std::mem::take(list), changes);
        }
    }

    /// Takes note of a statement, and gives its index if it is an instruction.
    #[inline]
    fn pass_over(&mut self, statement: &Statement) -> Option<usize> {
        if let StatementKind::Loc(loc) = &statement.kind {
            self.position = Some(loc.position);
        }
        let index = statement.is_instruction().then_some(self.instructions);
        self.instructions += usize::from(index.is_some());
        index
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
