//! A regular expression in Go's syntax.

use std::sync::OnceLock;

use regex_lite::Regex;

/// It is compiled when a value first meets it, since a large CRD has hundreds.
pub(super) struct Pattern<T = String> {
    pub source: T,
    compiled: OnceLock<Option<Regex>>,
}

impl<T: AsRef<str>> Pattern<T> {
    pub const fn new(source: T) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    /// `None` where Go's answer is not known.
    pub fn is_found_in(&self, text: &str) -> Option<bool> {
        let source = self.source.as_ref();
        // To Go these two are plain characters, and letters beyond ASCII have a case too.
        let is_read_otherwise = source.contains(r"\<")
            || source.contains(r"\>")
            || (source.contains("(?i") && !text.is_ascii());
        let regex = self.compiled.get_or_init(|| Regex::new(source).ok());
        Some(
            regex
                .as_ref()
                .filter(|_| !is_read_otherwise)?
                .is_match(text),
        )
    }
}
