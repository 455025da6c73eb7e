//! Cuts a large text between functions, so that its parts can be parsed one at a time or on several threads.

use ptx_ast::{Item, ItemKind, Module, SourceId, Spacing};

use crate::Options;
use crate::cursor::{Parser, without_final_nul};

/// The words with which a function starts.
const FUNCTION_STARTS: [&str; 5] = [".visible", ".entry", ".func", ".weak", ".extern"];

/// A text in parts; see [`Options::parts`]. Each but the last ends with the line of a function's `}`.
///
/// ```
/// let text = ".version 8.0\n.func f() {\n}\n.func g() {\n}\n";
/// let parts = ptx_parser::Options::default().parts(text, 1);
/// let modules: Option<Vec<_>> = (0..parts.count()).map(|index| parts.parse(index)).collect();
/// let items: Vec<_> = modules.unwrap().into_iter().flat_map(|part| part.items).collect();
/// assert_eq!((parts.count(), items), (2, ptx_parser::parse(text)?.items));
/// # Ok::<(), ptx_parser::ParseError>(())
/// ```
#[derive(Debug)]
pub struct Parts<'a> {
    /// `None` if the text is refused as a whole.
    text: Option<&'a str>,
    source: SourceId,
    options: Options,
    starts: Vec<usize>,
}

impl<'a> Parts<'a> {
    pub(crate) fn new(text: &'a str, size: usize, options: Options) -> Self {
        let source = SourceId::fresh();
        let text = without_final_nul(text, source).ok();
        let next = |&start: &usize| next_cut(text?, start.checked_add(size)?);
        Self { text, source, options, starts: std::iter::successors(Some(0), next).collect() }
    }

    /// How many parts there are. It is at least 1.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The items of a part, with spans in the whole text. If every part gives some, they are those of the module.
    ///
    /// `None` means that the text has a fault or, rarely, that a cut is not between functions. Parse it whole then.
    ///
    /// # Panics
    /// If there is no such part.
    pub fn parse(&self, index: usize) -> Option<Module> {
        let (text, cut, mut items) = (self.text?, self.starts.get(index + 1), Vec::new());
        let text = cut.map_or(text, |&cut| &text[..cut]);
        Parser::starting_at(self.starts[index], text, self.source, self.options).module(&mut items).ok()?;
        (cut.is_none() || ends_with_definition(&items)).then_some(Module { items, source: Some(self.source) })
    }
}

/// The end of the next line that seems to end a function and to come before another.
fn next_cut(text: &str, from: usize) -> Option<usize> {
    let braces = memchr::memchr_iter(b'}', text.as_bytes().get(from..)?).map(|offset| from + offset);
    braces.filter(|&brace| text[..brace].trim_end_matches([' ', '\t']).ends_with('\n')).find_map(|brace| {
        let (own, later) = text[brace + 1..].split_once('\n')?;
        let has_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
        let next = [own].into_iter().chain(later.lines()).map(str::trim).enumerate().find(|line| has_code(&line.1))?;
        let starts_function = next.0 > 0 && FUNCTION_STARTS.iter().any(|word| next.1.starts_with(word));
        starts_function.then_some(brace + 1 + own.len())
    })
}

fn ends_with_definition(items: &[Item]) -> bool {
    let is_afterword = |item: &&Item| matches!(item.kind, ItemKind::Trivia(_)) && item.spacing() == Spacing::SameLine;
    let last = items.iter().rfind(|item| !is_afterword(item));
    last.is_some_and(|item| matches!(&item.kind, ItemKind::Function(function) if function.body.is_some()))
}
