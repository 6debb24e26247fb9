//! The lines at which kubectl cuts a text into documents, before it reads any YAML.

use super::Error;

/// The text with each separator as YAML spells it. To YAML, a `---` with something glued to it starts a key.
pub(super) fn loosened(text: &str) -> Result<String, Error> {
    let mut loosened = String::with_capacity(text.len());
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        match line
            .strip_prefix("---")
            .filter(|rest| !rest.starts_with([' ', '\t', '\r', '\n']))
            .map(str::trim)
        {
            None => loosened += line,
            Some(rest) if rest.is_empty() || rest.starts_with('#') => loosened += "---\n",
            Some(_) => {
                return Err(Error::at(
                    number,
                    "only a comment can follow the `---` that separates two documents",
                ));
            }
        }
    }
    Ok(loosened)
}
