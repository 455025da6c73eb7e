use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::syntax::Text;

/// A fault in a spec. It displays with its file, line and excerpt.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.render())]
pub struct SpecError {
    /// The cause.
    pub message: String,
    /// The text at fault, if there is one place to blame.
    pub place: Option<Text>,
}

impl SpecError {
    /// A fault of the spec as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None }
    }

    fn render(&self) -> String {
        let excerpt = self.place.map(|place| {
            let annotation = AnnotationKind::Primary.span(place.start..place.end);
            Snippet::source(place.source.text).path(place.source.name).annotation(annotation)
        });
        Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).elements(excerpt)])
    }
}

impl Text {
    /// A fault at this text.
    pub fn error(self, message: impl Into<String>) -> SpecError {
        SpecError { message: message.into(), place: Some(self) }
    }
}
