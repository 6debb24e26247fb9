//! Why a text cannot be read.

use std::fmt::{self, Display, Formatter};

pub(crate) const HELM_HINT: &str = "this is a Helm template that has not been rendered; run `helm template` first, and pass its output";

/// A cause, and the line that has it.
#[derive(Debug)]
pub struct Error {
    /// Counted from 1. `None` if the fault is the whole text's.
    pub line: Option<usize>,
    /// Quotes nothing of the text.
    pub cause: String,
}

impl Error {
    pub(super) fn at(line: usize, cause: impl Display) -> Self {
        Self {
            line: Some(line),
            cause: cause.to_string(),
        }
    }

    /// Descriptions quote templates too, so this looks only where the parser stumbled.
    pub(super) fn or_helm_hint(self, text: &str) -> Self {
        let Some(line) = self.line else {
            return self;
        };
        let mut near = text.lines().zip(1..).skip(line.saturating_sub(3)).take(4);
        match near.find(|(text, _)| has_bare_template(text)) {
            Some((_, line)) => Self::at(line, HELM_HINT),
            None => self,
        }
    }
}

/// A template inside quotes or a comment is good YAML, and so is not the cause of an error.
fn has_bare_template(line: &str) -> bool {
    line.split_once("{{")
        .is_some_and(|(before, _)| !before.contains(['"', '\'', '#']))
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
