//! The server's warnings.

use crate::fields::path::unquote;

/// The texts of a `Warning` header: `299 - "text" "date"`, or several of those with commas between.
pub(crate) fn in_header(header: &str) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut rest = header;
    while let Some((text, after)) = rest.find('"').and_then(|start| unquote(&rest[start..])) {
        warnings.push(text);
        rest = unquote(after.trim_start()).map_or(after, |(_date, after)| after);
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_no_warning() {
        let date = r#""Sat, 25 Aug 2012 23:34:45 GMT""#;
        assert_eq!(
            in_header(&format!(
                r#"299 - "a, \"b\"" {date}, 299 - "c",299 host "d" {date}"#
            )),
            [r#"a, "b""#, "c", "d"]
        );
    }
}
