//! Source files, and the `.loc` lines of functions that come from other modules.
//!
//! A `.loc` names its file by a number that means something only in its own module, and ptxas needs those numbers
//! without gaps. So the builder notes the path in a comment, which travels with the function, also as text.

use ptx_ast::{
    Comment, Diagnostic, File, Function, Name, Origin, SourcePosition, Statement, StatementKind, StringLiteral, Trivia,
    VisitMut, statements, visit_mut,
};
use ptx_check::codes;
use rustc_hash::FxHashMap;

use crate::error::{Caller, Fault, Result};

/// A `.file`, for [`FunctionBuilder::loc`](crate::FunctionBuilder::loc).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    index: u32,
    module: u32,
}

/// The paths that the numbers in a function's `.loc` lines stand for.
pub(super) type Paths = FxHashMap<u32, StringLiteral>;

#[derive(Debug)]
pub(crate) struct Files {
    module: u32,
    indices: FxHashMap<StringLiteral, u32>,
    entries: FxHashMap<u32, Entry>,
    /// An index above that of every `.file`.
    next: u32,
    doubtful: Vec<Doubt>,
}

#[derive(Debug)]
struct Entry {
    path: StringLiteral,
    origin: Origin,
    /// Whether the user has chosen the number, and so vouches for what it means.
    is_numbered: bool,
}

/// A number in a function from elsewhere, for which no path is known.
#[derive(Debug)]
struct Doubt {
    index: u32,
    origin: Origin,
    function: Name,
    caller: Caller,
}

impl Files {
    pub fn new(module: u32) -> Self {
        Self { module, indices: FxHashMap::default(), entries: FxHashMap::default(), next: 1, doubtful: Vec::new() }
    }

    pub(super) fn declare(&mut self, file: &File, origin: Origin, is_numbered: bool) {
        self.indices.insert(file.name.clone(), file.index);
        self.entries.insert(file.index, Entry { path: file.name.clone(), origin, is_numbered });
        self.next = self.next.max(file.index.saturating_add(1));
    }

    /// The file with a path, and the `.file` to declare if it is new.
    pub(super) fn find(&self, path: StringLiteral) -> (SourceFile, Option<File>) {
        let known = self.indices.get(&path).copied();
        let file = SourceFile { index: known.unwrap_or(self.next), module: self.module };
        (file, known.is_none().then(|| File::new(self.next, path)))
    }

    /// The number of a file of this module.
    pub fn index(&self, file: SourceFile) -> Result<u32> {
        if file.module == self.module { Ok(file.index) } else { Err(foreign_file()) }
    }

    /// The comment for the first `.loc` of a function that names a file, unless the path cannot stand on one line.
    pub fn note(&self, index: u32) -> Option<Comment> {
        let path = self.entries.get(&index)?.path.as_str();
        (!path.contains(['\n', '\r'])).then(|| Comment::line(&format!("{NOTE}{path}\"")))
    }

    /// Refuses a `.loc` whose note names another path than its number does here.
    pub fn expect_own(&self, loc: Option<&Statement>, note: &Statement) -> Result<()> {
        match loc.and_then(|loc| noted_path(loc, note)) {
            Some((index, path)) if self.entries.get(&index).is_none_or(|entry| entry.path != path) => {
                Err(foreign_file())
            }
            _ => Ok(()),
        }
    }

    /// Gives a function this module's numbers for the files that it has them for, and remembers the others.
    pub(super) fn renumber(&mut self, function: &mut Function, files: &FxHashMap<u32, SourceFile>, caller: Caller) {
        let mut unknown = FxHashMap::default();
        let mut renumber = Positions(|position: &mut SourcePosition, origin| match files.get(&position.file) {
            Some(file) => position.file = file.index,
            // Whoever writes a `.loc` as data picks the number for this module.
            None if origin == Origin::Unknown => {}
            None => _ = unknown.entry(position.file).or_insert(origin),
        });
        renumber.visit_function_mut(function);
        let doubt = |(index, origin)| Doubt { index, origin, function: function.name.clone(), caller };
        let start = self.doubtful.len();
        self.doubtful.extend(unknown.into_iter().map(doubt));
        self.doubtful[start..].sort_by_key(|doubt| doubt.index);
    }

    /// The numbers from elsewhere that would name a wrong file here. In a module without files, none does.
    pub(super) fn faults(&self) -> impl Iterator<Item = Diagnostic> {
        let source = |origin: Origin| origin.span().map(|span| span.source);
        let is_right = move |doubt: &Doubt| {
            let is_same_text = |entry: &Entry| source(entry.origin).is_some_and(|it| Some(it) == source(doubt.origin));
            self.entries.get(&doubt.index).is_some_and(|entry| entry.is_numbered || is_same_text(entry))
        };
        self.doubtful.iter().filter(move |doubt| !self.entries.is_empty() && !is_right(doubt)).map(|doubt| {
            let message = format!("`.loc` in `{}` names file {} of another module", doubt.function, doubt.index);
            Fault::new(codes::DEBUG_INFO, message)
                .help("`resume_function_from` brings the files along")
                .at(doubt.caller)
        })
    }
}

fn foreign_file() -> Fault {
    Fault::new(codes::DEBUG_INFO, "the source file was made for another module").help("call `file` on this one")
}

const NOTE: &str = " in \"";

/// The paths that the builder has noted in a function.
pub(super) fn noted_paths(function: &Function) -> Paths {
    let all = || statements(function.body.as_deref().unwrap_or_default());
    all().zip(all().skip(1)).filter_map(|(first, second)| noted_path(first, second)).collect()
}

/// The number and the path, if these are a `.loc` and its note.
fn noted_path(first: &Statement, second: &Statement) -> Option<(u32, StringLiteral)> {
    let (StatementKind::Loc(loc), StatementKind::Trivia(Trivia::Comment(comment))) = (&first.kind, &second.kind) else {
        return None;
    };
    Some((loc.position.file, comment.text().strip_circumfix(NOTE, '"')?.into()))
}

/// The numbers that a function uses, in order and with repeats.
pub(super) fn used_indices(function: &mut Function) -> Vec<u32> {
    let mut indices = Vec::new();
    Positions(|position: &mut SourcePosition, _| indices.push(position.file)).visit_function_mut(function);
    indices
}

/// Calls a closure with each place in a source file, and the origin of its statement.
struct Positions<F>(F);

impl<F: FnMut(&mut SourcePosition, Origin)> VisitMut for Positions<F> {
    fn visit_statement_mut(&mut self, statement: &mut Statement) {
        let origin = statement.origin();
        match &mut statement.kind {
            StatementKind::Loc(loc) => {
                self.0(&mut loc.position, origin);
                loc.inlined.iter_mut().for_each(|inlined| self.0(&mut inlined.at, origin));
            }
            StatementKind::LocIntermediate(position) => self.0(position, origin),
            StatementKind::Block(_) => visit_mut::visit_statement_mut(self, statement),
            _ => {}
        }
    }
}
