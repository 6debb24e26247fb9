//! The one error of the generator.

use std::fmt::{self, Debug, Display, Formatter};

/// Input that cannot be read or generated from, or output that cannot be written.
///
/// The message names the file, the line or schema path, and the cause.
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// An error at a place, such as a file or a path in it.
    pub(crate) fn at(place: impl Display, cause: impl Display) -> Self {
        Self(format!("{place}: {cause}"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A build script that returns the error from `main` shows this form.
impl Debug for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
