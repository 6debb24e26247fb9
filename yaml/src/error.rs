//! Why a text cannot be read.

use std::fmt::{self, Display, Formatter};

/// What to say about a `{{` where a value should be.
pub const HELM_HINT: &str = "this is a Helm template that has not been rendered; run `helm template` first, and pass its output";

/// A cause, and the line that has it.
#[derive(Debug)]
pub struct Error {
    /// Counted from 1. `None` if the fault is the whole text's.
    pub(super) line: Option<usize>,
    /// Quotes nothing of the text.
    pub(super) cause: String,
}

impl Error {
    pub(super) fn at(line: usize, cause: impl Display) -> Self {
        Self {
            line: Some(line),
            cause: cause.to_string(),
        }
    }

    /// Names the real cause, if the parser stumbled near a Helm template's braces.
    pub(super) fn or_helm_hint(self, text: &str) -> Self {
        let Some(stumbled) = self.line else {
            return self;
        };
        let mut near = text
            .lines()
            .zip(1..)
            .skip(stumbled.saturating_sub(3))
            .take(4);
        near.find(|&(text, line)| is_template(text, line == stumbled))
            .map_or(self, |(_, line)| Self::at(line, HELM_HINT))
    }
}

fn is_template(line: &str, has_the_error: bool) -> bool {
    // Quotes and comments can hold anything, so they count only on the line of the error.
    match line.split_once(['"', '\'', '#']) {
        Some((bare, _)) if !has_the_error => bare.contains("{{"),
        _ => line.contains("{{"),
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Error {}
