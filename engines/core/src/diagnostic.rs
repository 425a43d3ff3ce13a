//! Messages that point into the text of a query or rule.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A refusal of some text, with the place and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// The bytes of the text that are at fault.
    pub place: Range<usize>,
    /// What to write instead.
    pub help: Option<String>,
    /// Whether the text is well formed but past a stated limit.
    pub is_limit: bool,
}

impl Diagnostic {
    /// A refusal without a fix.
    pub fn new(message: impl Into<String>, place: Range<usize>) -> Self {
        Self { message: message.into(), place, help: None, is_limit: false }
    }

    /// A refusal of text that is past a stated limit.
    pub fn limit(message: impl Into<String>, place: Range<usize>) -> Self {
        Self { is_limit: true, ..Self::new(message, place) }
    }

    /// Adds the fix.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Quotes `text`, which came from the file `path`, with the place marked.
    pub fn render(&self, path: &str, text: &str) -> String {
        let place = text.floor_char_boundary(self.place.start)..text.ceil_char_boundary(self.place.end);
        let snippet = Snippet::source(text).path(path).annotation(AnnotationKind::Primary.span(place));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).element(snippet).elements(help)])
    }
}
