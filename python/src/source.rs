//! A text that has been parsed, in which places can be looked up.

use std::ops::Deref;

use ptx::ast::{Origin, Position, SourceId, Span};
use ptx::binaries::Format;
use ptx::parser::Options;
use ptx::{Module, ParseError, Report, codes};
use ptx_tools::shared::{hidden_module, render_all};

use crate::failure::{Class, Diagnostic, Failure, Fallible};
use crate::text::{Text, escape, is_free_of_escapes, readable};

/// The name in messages of a text that has none.
pub const UNNAMED: &str = "<text>";

struct Named {
    name: String,
    text: Box<dyn Deref<Target = str> + Send + Sync>,
}

self_cell::self_cell! {
    /// A name and a text, with a report that keeps its index of lines from one look-up to the next.
    pub struct Source {
        owner: Named,
        #[covariant]
        dependent: Report,
    }
}

impl Source {
    fn of(name: &str, text: impl Deref<Target = str> + Send + Sync + 'static, id: Option<SourceId>) -> Self {
        let named = Named { name: name.into(), text: Box::new(text) };
        Self::new(named, |named| Report::new(&named.name, &named.text, id))
    }

    /// Parses a module, and keeps a copy of its text.
    pub fn parse(name: &str, bytes: &[u8], options: Options) -> Fallible<(Self, Module)> {
        let text = escape(bytes);
        let module = Self::tree_of(name, bytes, &text, options)?;
        Ok((Self::of(name, text.into_owned(), module.source), module))
    }

    /// The same, but a Python string is kept rather than copied.
    pub fn parse_argument(name: &str, text: Text, options: Options) -> Fallible<(Self, Module)> {
        match text {
            Text::Str(text) if is_free_of_escapes(&text) => {
                let module = Self::tree_of(name, text.as_bytes(), &text, options)?;
                Ok((Self::of(name, text, module.source), module))
            }
            other => Self::parse(name, other.as_ref(), options),
        }
    }

    fn tree_of(name: &str, bytes: &[u8], text: &str, options: Options) -> Fallible<Module> {
        if let Some(refusal) = refusal(bytes, text) {
            return Err(Self::of(name, String::new(), None).failure(Class::Parse, &[refusal]));
        }
        let parsed = options.parse_recovering(text);
        if parsed.errors.is_empty() {
            return Ok(parsed.module);
        }
        // A message must not name the character that stands for a byte.
        let plain = readable(bytes);
        let parsed = if plain == text { parsed } else { options.parse_recovering(&plain) };
        Err(Self::of(name, plain.into_owned(), parsed.module.source).failure(Class::Parse, &parsed.errors))
    }

    pub fn name(&self) -> &str {
        &self.borrow_owner().name
    }

    /// The text, [escaped](escape).
    pub fn text(&self) -> &str {
        &self.borrow_owner().text
    }

    pub fn report(&self) -> &Report<'_> {
        self.borrow_dependent()
    }

    /// Where a node starts, unless it was inserted.
    pub fn position(&self, span: Span) -> Option<Position> {
        self.report().position_of(Origin::Text(span))
    }

    pub fn diagnostic(&self, fault: &ptx::Diagnostic) -> Diagnostic {
        Diagnostic::new(self.name(), self.report(), fault)
    }

    pub fn failure(&self, class: Class, faults: &[ptx::Diagnostic]) -> Failure {
        let rendered = render_all(self.name(), faults, |fault| self.report().render(fault));
        Failure::rendered(class, rendered, faults.iter().map(|fault| self.diagnostic(fault)).collect())
    }
}

/// Why these bytes, which read as `text`, cannot be the module that was meant.
pub fn refusal(bytes: &[u8], text: &str) -> Option<ptx::Diagnostic> {
    let container = Format::of(bytes).map(|format| match format {
        Format::Cubin => "this cubin is machine code, not PTX text".into(),
        _ => format!("this {format} is not plain PTX; `unpack` gives the modules in it"),
    });
    let message = container.or_else(|| hidden_module(text))?;
    Some(ptx::Diagnostic::error(codes::SYNTAX, Origin::Unknown, message))
}

/// Parses text that is to go into a module.
pub fn parse_piece<T>(bytes: &[u8], parse: impl FnOnce(&str) -> Result<T, ParseError>) -> Fallible<T> {
    let text = escape(bytes);
    parse(&text).map_err(|error| {
        let id = error.diagnostic.origin.span().map(|span| span.source);
        Source::of("<inserted text>", text.into_owned(), id).failure(Class::Parse, &[*error.diagnostic])
    })
}
